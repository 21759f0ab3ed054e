# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: labkit
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   labkit:
#     format: 2
#     minutes: 160
#     prerequisites: [01-looking-at-data]
#     summary: Fit a line by least squares, read its summary, and test it on new data.
# ---

# %% [markdown]
# # Lab 2: Linear regression
#
# Suppose that you are in Antarctica with a ruler, and nothing to weigh with. **How well can you
# tell a penguin's mass from the length of its flipper?**
#
# By the end you can:
#
# - fit a line by least squares, and explain its coefficients in the data's units;
# - read a regression summary: standard errors, residual error, R² and F;
# - choose between a confidence interval and a prediction interval;
# - measure a model's error on data that it has not seen.
#
# New tools: `lk.lm`, `lk.tidy`, `lk.glance`, `lk.augment`, a model's `predict`, `lk.plots.line`,
# `lk.plots.coefficients`, `lk.split` and `lk.rmse`.
#
# **Core (90 minutes):** every section that is not marked as an extension. The three extensions take
# about 70 minutes.

# %% [markdown] tags=["notes"]
# For students working alone: least squares 20 minutes, the summary 30, several predictors 10, the
# two intervals 30; then standardised coefficients 20, the test set 35, residual plots 15.
# Presenting it takes about half as long. The two surprises, the interval's coverage and the noise
# model, deserve the most time.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from scipy import stats

import labkit as lk

# %% [markdown]
# ## The data, and a baseline
#
# We shall use sex and all four measurements, so we keep the complete rows. As we saw in
# [Lab 1](01-looking-at-data.ipynb), this costs only 11 birds. Every model here then describes the
# same penguins.

# %%
penguins = lk.load("penguins").dropna()
flipper, mass = penguins["flipper_length_mm"], penguins["body_mass_g"]
print(f"{len(penguins)} birds, with a mean mass of {mass.mean():.0f} g")

# %%
units = {"xlabel": "Flipper length (mm)", "ylabel": "Body mass (g)"}
plt.scatter(flipper, mass, alpha=0.5)
plt.axhline(mass.mean(), color="black", linestyle="--", label="The mean mass")
plt.gca().set(**units)
plt.legend()
plt.show()

# %% [markdown]
# With no ruler, we would guess the mean for every bird: the dashed line. That is our baseline. It
# is too high on the left and too low on the right, so a sloping line should do better.
#
# ## Least squares by hand
#
# A line predicts $b_0 + b_1 \times \text{flipper length}$, where $b_0$ is its **intercept** and
# $b_1$ its **slope**. A bird's **residual** is its real mass minus that prediction. To score a
# line, we square the residuals and add them up: the **residual sum of squares**, or RSS.
#
# $$\text{RSS} = \sum (y - b_0 - b_1 x)^2$$
#
# Here $x$ is the flipper length and $y$ is the mass. We shall score several lines, so we write a
# function: `def` names it and its inputs, and `return` gives its result. There is more about
# functions in [Lab 0](00-inference-by-simulation.ipynb).


# %%
def rss(intercept, slope):
    residuals = mass - (intercept + slope * flipper)
    return (residuals**2).sum()


print(f"The flat line at the mean: {rss(mass.mean(), 0):11,.0f}")
print(f"A line drawn by eye:       {rss(-4000, 40):11,.0f}")

# %% [markdown]
# Smaller is better. Try a few lines of your own in that cell. The **least squares** line is the one
# with the smallest RSS, and there is a formula for it. A bar marks a mean.
#
# $$b_1 = \frac{\sum (x - \bar x)(y - \bar y)}{\sum (x - \bar x)^2} \qquad\qquad
# b_0 = \bar y - b_1 \bar x$$

# %%
dx, dy = flipper - flipper.mean(), mass - mass.mean()
b1 = (dx * dy).sum() / (dx**2).sum()
b0 = mass.mean() - b1 * flipper.mean()
print(f"Intercept {b0:.1f}, slope {b1:.2f}, RSS {rss(b0, b1):,.0f}")

# %% [markdown]
# `lk.lm`, for *linear model*, does the same. It takes a **formula**, with the **response** on the
# left and the **predictor** on the right. Read `~` as "is modelled by". The intercept is included
# automatically.

# %%
flipper_fit = lk.lm("body_mass_g ~ flipper_length_mm", penguins)
flipper_fit

# %% [markdown]
# Birds whose flippers are 1 mm longer are about 50 g heavier, on average. The intercept is the mass
# at a flipper length of zero. No such penguin exists, so its impossible value does no harm: it only
# sets the height of the line.

# %%
plt.vlines(flipper, flipper_fit.fitted, mass, color="lightgrey", zorder=0)
plt.scatter(flipper, mass, s=12)
plt.axline((200, b0 + b1 * 200), slope=b1, color="black")
plt.gca().set(**units)
plt.show()

# %% [markdown]
# The line's predictions for our own birds are the **fitted values**, `flipper_fit.fitted`. The grey
# lines are the residuals, `flipper_fit.resid`. They are vertical, because it is the mass that we
# are trying to predict. No other line makes the sum of their squares smaller.

# %% [markdown] tags=["slide"]
# `lk.plots.line` draws the points and the line in one step. Its narrow band shows how uncertain the
# line is, which we explain below.

# %%
ax = lk.plots.line(flipper_fit)
ax.set(**units)
plt.show()

# %% [markdown] tags=["slide"]
# The coefficients are in `flipper_fit.coef`, a Series. To predict, pass a data frame of new birds.

# %%
new_bird = pd.DataFrame({"flipper_length_mm": [210]})
by_hand = flipper_fit.coef["(Intercept)"] + flipper_fit.coef["flipper_length_mm"] * 210
by_predict = flipper_fit.predict(new_bird).iloc[0]
print(f"At 210 mm: {by_hand:.0f} g by hand, {by_predict:.0f} g from predict")

# %% [markdown] tags=["exercise"]
# ### Another predictor
#
# Using `penguins`, fit a line that predicts body mass from `bill_length_mm`. Give the fitted model.

# %% tags=["solution"]
bill_fit = lk.lm("body_mass_g ~ bill_length_mm", penguins)

lk.exercise(
    "bill_fit",
    mistakes={
        "lk.lm('bill_length_mm ~ body_mass_g', penguins)": (
            "The two sides are swapped. What you predict goes on the left of `~`."
        ),
        "lk.lm('body_mass_g ~ bill_depth_mm', penguins)": "Use the length of the bill.",
    },
)

# %% [markdown] tags=["solution"]
# The response is the same as before, so only the right side of the formula changes.

# %% [markdown] tags=["exercise"]
# ### Five millimetres of bill
#
# By how many grams do the predictions of your `bill_fit` differ for two birds whose bills differ by
# **5 mm**? Give one positive number.

# %% tags=["solution"]
extra_grams = 5 * bill_fit.coef["bill_length_mm"]

lk.exercise(
    "extra_grams",
    mistakes={
        "extra_grams / 5": ("That is the difference for 1 mm. The question asks about 5 mm.", 0.5),
        "5 * b1": "That uses the flipper's slope. Use the slope in `bill_fit`.",
        "bill_fit.coef.iloc[0] + extra_grams": (
            "That is the prediction for a 5 mm bill. In a difference, the intercept cancels."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The slope is in grams per millimetre, so we multiply it by 5. The result is the same wherever on
# the line we start.

# %% [markdown]
# ## Reading the summary
#
# The summary holds a lot. We shall read it in parts, and calculate its main figures ourselves.

# %%
flipper_fit.summary()

# %% [markdown]
# ### A row for each coefficient
#
# Another sample of penguins would give another slope. The **standard error** says by about how much
# it would vary. `lk.tidy` gives that part of the summary as a data frame, and can add 95%
# confidence intervals, which reach about two standard errors each way.

# %%
terms = lk.tidy(flipper_fit, conf_int=True)
terms[["estimate", "std_error", "conf_low", "conf_high"]].round(2)

# %% [markdown]
# Slopes from about 47 to 53 g per mm are compatible with these data. **The 95% describes the
# method.** If we took many samples and made an interval from each, about 95 in 100 of those
# intervals would contain the true slope. We cannot know whether ours is one of them. You can see
# this in a simulation in [Lab 0](00-inference-by-simulation.ipynb).
#
# The summary's `t value` is the estimate divided by its standard error. `Pr(>|t|)` is the
# **p-value**: if the true slope were zero, how often would a sample give a t value at least this
# far from zero? Here, almost never. It is *not* the probability that the slope is zero.
#
# ### A row for each bird
#
# `lk.augment` adds each bird's `fitted` value and residual to the data. Its other new columns are
# explained in [Lab 3](03-checking-a-model.ipynb).

# %%
rows = lk.augment(flipper_fit)
rows[["species", "flipper_length_mm", "body_mass_g", "fitted", "resid"]].head(3).round()

# %% [markdown]
# The first bird is about 540 g heavier than its flipper suggests, and the third about 660 g
# lighter.

# %% [markdown] tags=["exercise"]
# ### Residuals by sex
#
# Find the mean residual of `flipper_fit` for each **sex**, in grams. Give a Series with two values.

# %% tags=["solution"]
resid_by_sex = lk.augment(flipper_fit).groupby("sex", observed=True)["resid"].mean()

lk.exercise(
    "resid_by_sex",
    mistakes={
        "-resid_by_sex": "A residual is the real mass minus the prediction, in that order.",
        "rows.groupby('sex', observed=True)['fitted'].mean()": (
            "Those are the mean predictions. The residuals are in `resid`."
        ),
        "rows.groupby('species', observed=True)['resid'].mean()": "Group by sex, not by species.",
    },
)

# %% [markdown] tags=["solution"]
# Males lie above the line on average, and females below it. A pattern in the residuals is
# information that the model has not used, so sex should be a useful second predictor.

# %% [markdown]
# ### Figures for the whole model
#
# The **residual standard error** is the size of a typical error. It is the square root of the RSS
# per *degree of freedom*: the number of birds $n$, minus the two coefficients that we estimated.
#
# **R²** compares our RSS with the baseline's. It is the share of the baseline's squared error that
# the line removes. The baseline's RSS is called the total sum of squares, TSS.
#
# $$\text{residual standard error} = \sqrt{\frac{\text{RSS}}{n - 2}} \qquad\qquad
# R^2 = 1 - \frac{\text{RSS}}{\text{TSS}}$$

# %%
left, total = (flipper_fit.resid**2).sum(), ((mass - mass.mean()) ** 2).sum()
df_residual = len(penguins) - 2
print(f"Residual standard error: {np.sqrt(left / df_residual):.1f} g")
print(f"The baseline's, which is the standard deviation: {mass.std():.1f} g")
print(f"R²: {1 - left / total:.4f}")

# %% [markdown]
# The ruler halves our typical error, from about 800 g to about 400 g. Half the error is a quarter
# of the squared error, which is why R² is about three quarters.
#
# The **F statistic** asks whether the model improves on the baseline by more than chance would. It
# divides the squared error removed, per slope, by the squared error left, per degree of freedom.
# With useless predictors it would be near 1. For a model with $k$ slopes:
#
# $$F = \frac{(\text{TSS} - \text{RSS}) / k}{\text{RSS} / (n - k - 1)}$$

# %%
slopes = 1
print(f"F: {((total - left) / slopes) / (left / df_residual):.1f}")

# %% [markdown]
# `lk.glance` collects such figures in a Series. Find our three: `sigma`, `r_squared` and
# `statistic`. The RSS is there too, as `deviance`. You do not need the rest yet.

# %%
lk.glance(flipper_fit)

# %% [markdown]
# ## More than one predictor
#
# Join predictors with `+`. A factor with two levels becomes a column of 0s and 1s: `sexmale` is 1
# for a male. There is more about factors in [Lab 4](04-factors-and-interactions.ipynb).

# %%
with_sex = lk.lm("body_mass_g ~ flipper_length_mm + sex", penguins)
with_sex

# %% [markdown]
# Each coefficient now compares birds that are **alike in the other predictors**. A male is about
# 350 g heavier than a female *with the same flipper length*. Among birds of one sex, those whose
# flippers are 1 mm longer are about 47 g heavier. Let us add the bill as well.

# %%
full_formula = "body_mass_g ~ flipper_length_mm + sex + bill_length_mm + bill_depth_mm"
full = lk.lm(full_formula, penguins)
full.summary()

# %% [markdown]
# The typical error is down to about 340 g. **Adjusted R²** is R² with a penalty for each
# coefficient, since plain R² never falls when a predictor is added. It is
# $1 - (1 - R^2)(n - 1) / (n - k - 1)$.
#
# Bill depth has a negative coefficient. As in [Lab 1](01-looking-at-data.ipynb), that comes from
# mixing the species: Gentoos are heavy and have shallow bills.

# %% [markdown] tags=["exercise"]
# ### A large p-value
#
# In `full`, bill length has a p-value of 0.62. What does that tell us? Answer with a letter.

# %% tags=["solution"]
large_p = "d"

lk.exercise(
    "large_p",
    choices=[
        "There is a 62% probability that its true coefficient is zero",
        "Birds with long bills are no heavier, on average, than birds with short ones",
        "Bill length explains 62% of the variation in body mass",
        "There is no clear sign that bill length adds to the other three predictors",
    ],
    mistakes={
        '"a"': "A p-value assumes that the coefficient is zero. It is not the chance of that.",
        '"b"': "Their correlation is about 0.6. What does a coefficient in `full` hold fixed?",
        '"c"': "That describes R², which belongs to a whole model.",
    },
)

# %% [markdown] tags=["solution"]
# By itself, bill length does predict mass. But it adds little once we know flipper length, sex and
# bill depth. Nor does a large p-value prove that the coefficient is zero.

# %% [markdown]
# ## Two kinds of interval
#
# We return to `flipper_fit`, which uses the flipper alone. A prediction should come with a range,
# and `predict` can add one.

# %%
flipper_fit.predict(new_bird, interval="confidence").round()

# %% [markdown]
# Does this mean that a penguin with a flipper of 210 mm weighs 4,660 g, plus or minus 50 g? We can
# test that claim, since we know every bird's real mass.
#
# **Predict first:** what share of the birds lie inside their own 95% confidence interval?

# %%
band = flipper_fit.predict(penguins, interval="confidence")
print(f"{mass.between(band['conf_low'], band['conf_high']).mean():.0%} are inside")

# %% [markdown]
# We asked for the wrong interval. A **confidence interval** is for the *mean* mass of all penguins
# with that flipper: it says how well we know the line. One bird also differs from the line by its
# own residual.
#
# A **prediction interval** allows for both errors. If SE is the standard error of the line at that
# point, and $\sigma$ is the residual standard error, it reaches $t \sqrt{\text{SE}^2 + \sigma^2}$
# each way. For 95%, the multiplier $t$ comes from the t distribution, and is close to 2. The
# confidence interval reaches $t \times \text{SE}$ each way, so the code takes that part from it.

# %%
sigma = lk.glance(flipper_fit)["sigma"]
centre, low, high = flipper_fit.predict(new_bird, interval="confidence").iloc[0]
multiplier = stats.t.ppf(0.975, len(penguins) - 2)
margin = np.sqrt((high - centre) ** 2 + (multiplier * sigma) ** 2)
print(f"By hand: {centre - margin:.0f} g to {centre + margin:.0f} g")
flipper_fit.predict(new_bird, interval="prediction").round()

# %% [markdown]
# For one bird, the right answer is plus or minus nearly 800 g. (The ends are called `conf_low` and
# `conf_high` for both kinds of interval.) What share of the birds are inside this interval?

# %%
band = flipper_fit.predict(penguins, interval="prediction")
print(f"{mass.between(band['conf_low'], band['conf_high']).mean():.0%} are inside")

# %%
grid = pd.DataFrame({"flipper_length_mm": np.arange(170, 234)})
plt.scatter(flipper, mass, s=10, color="grey")
for kind, alpha in [("prediction", 0.15), ("confidence", 0.7)]:
    ends = flipper_fit.predict(grid, interval=kind)[["conf_low", "conf_high"]].to_numpy().T
    plt.fill_between(grid["flipper_length_mm"], *ends, color="C0", alpha=alpha, label=f"95% {kind}")
plt.gca().set(**units)
plt.legend()
plt.show()

# %% [markdown]
# The dark band is for the line, and the pale one for the birds. More data would shrink the dark
# band towards nothing. The pale one would stay, because penguins really do differ.

# %% [markdown] tags=["notes"]
# Most of the class will predict 95%. After the surprise, ask which interval a vet needs to dose one
# bird, and which an ecologist needs to estimate the mass of a colony.

# %% [markdown] tags=["exercise"]
# ### One female
#
# You catch one female, with a flipper of 195 mm. Use `with_sex` to give a 95% interval for **her**
# mass in grams, as a dict with the keys `low` and `high`. Her data frame needs a `sex` column too.

# %% tags=["solution"]
female = pd.DataFrame({"flipper_length_mm": [195], "sex": ["female"]})
her_row = with_sex.predict(female, interval="prediction").iloc[0]
her_mass = {"low": her_row["conf_low"], "high": her_row["conf_high"]}

lk.exercise(
    "her_mass",
    points=2,
    hints=[
        "Make a data frame like `new_bird`, with one more column: `'sex': ['female']`.",
        "`predict` with an `interval` returns a table. Pick a value with `.loc[0, 'conf_low']`.",
    ],
    mistakes={
        "with_sex.predict(female, interval='confidence').iloc[0, 1:].tolist()": (
            "That is for the mean of all such females. The question is about one bird."
        ),
        "flipper_fit.predict(female, interval='prediction').iloc[0, 1:].tolist()": (
            "That model ignores her sex. Use `with_sex`."
        ),
    },
)

# %% [markdown] tags=["solution"]
# One bird needs a prediction interval. Knowing her sex moves it down and narrows it a little, but
# it is still about 1.4 kg wide.

# %% [markdown] tags=["exercise"]
# ### A note for the field team
#
# The team would like to stop weighing birds, and use `flipper_fit`. They want (1) the mean mass of
# a large colony, and (2) to find birds that are 300 g underweight for their size. In three or four
# sentences, say what the slope means, and whether the ruler is good enough for each job.

# %% [markdown] tags=["solution"]
# Birds with flippers 1 mm longer are about 50 g heavier on average. For a mix of birds like ours,
# the ruler should give the mean: the errors for single birds average out, and near the middle the
# line is known to about 50 g. (A colony of one species could have a larger error, as we shall see
# in [Lab 4](04-factors-and-interactions.ipynb).) It cannot find underweight birds. The line gives
# the same mass to all birds with one flipper length, and real ones lie up to about 800 g either
# side of it.

# %% tags=["solution"]
lk.exercise(
    "field_note",
    written=True,
    rubric={
        "Gives the slope in grams per millimetre, as a difference on average": 1,
        "Says that the line can estimate a mean, because single errors average out": 1,
        "Says that it cannot find underweight birds, because single birds vary around it": 1,
    },
)

# %% [markdown]
# ## Standardised coefficients (extension)
#
# In `full`, bill depth's coefficient is more than twice the size of the flipper's. Does it matter
# twice as much? No: 1 mm is a large difference between two bill depths, and a small one between two
# flipper lengths.
#
# A **standardised coefficient** measures both the predictor and the response in standard
# deviations: it is $b \times s_x / s_y$.

# %%
for name in ["flipper_length_mm", "bill_depth_mm"]:
    sd = penguins[name].std()
    standardised = full.coef[name] * sd / mass.std()
    print(f"{name}: standard deviation {sd:.1f} mm, standardised {standardised:.3f}")

# %% [markdown]
# A flipper one standard deviation longer goes with about 0.68 standard deviations more mass. On
# this scale, the coefficient of the flipper is three times the size of that of bill depth.
#
# `lk.tidy` does this for every coefficient, and agrees.

# %%
lk.tidy(full, standardize=True)["estimate"].round(3)

# %%
lk.plots.coefficients(full, standardize=True)
plt.show()

# %% [markdown]
# Each dot is an estimate, and each bar its 95% interval. Only the bar for bill length crosses zero.
# Sex is easier to read in grams, since no bird is one standard deviation more male than another.

# %% [markdown] tags=["exercise"]
# ### From penguins to cars
#
# Load `mtcars`, and model fuel economy (`mpg`) by weight (`wt`) and power (`hp`) together, using
# all the cars. Give the fitted model.

# %% tags=["solution"]
car_fit = lk.lm("mpg ~ wt + hp", lk.load("mtcars"))

lk.exercise(
    "car_fit",
    mistakes={"lk.lm('mpg ~ wt', lk.load('mtcars'))": "Add the second predictor, with `+`."},
)

# %% [markdown] tags=["solution"]
# Both slopes are negative: heavier cars and more powerful cars go fewer miles on a gallon.

# %% [markdown] tags=["exercise"]
# ### Weight or power?
#
# For your `car_fit`, give a dict of its `r_squared` and the **standardised** coefficients of `wt`
# and `hp`.

# %% tags=["solution"]
car_slopes = lk.tidy(car_fit, standardize=True)["estimate"]
car_figures = {
    "r_squared": lk.glance(car_fit)["r_squared"],
    "wt": car_slopes["wt"],
    "hp": car_slopes["hp"],
}

lk.exercise(
    "car_figures",
    points=3,
    hints=[
        "`lk.glance(model)` holds `r_squared`.",
        "`lk.tidy(model, standardize=True)` has a row for each term, and a column `estimate`.",
    ],
    mistakes={
        "car_figures | dict(car_fit.coef[['wt', 'hp']])": (
            "That coefficient is in the data's own units. Standardise it."
        ),
        "car_figures | {'r_squared': lk.glance(car_fit)['adj_r_squared']}": (
            "That is the adjusted R². Give the plain one."
        ),
        "car_figures | dict(lk.load('mtcars').corr()['mpg'][['wt', 'hp']])": (
            "That is for the predictor alone. Put both in one model."
        ),
    },
)

# %% [markdown] tags=["solution"]
# In raw units, weight's coefficient is over 100 times that of power, but it is per 1,000 lb and the
# other is per single horsepower. In standard deviations, the coefficient of weight is a little
# under twice that of power.

# %% [markdown]
# ## Testing on new birds (extension)
#
# So far we have scored each model on the birds that it was fitted to. A fairer test hides some. We
# fit to a **training set**, and measure the error on a **test set**. The seed makes the random
# split the same for everyone.

# %%
train, test = lk.split(penguins, test=0.4, seed=1)
print(f"{len(train)} birds to learn from, {len(test)} to test on")

# %% [markdown]
# The usual score is the **root mean squared error**, or RMSE. Square the errors, take their mean,
# and then take the square root. It is in grams, like the response. With $\hat y$ for a prediction:
#
# $$\text{RMSE} = \sqrt{\frac{1}{n} \sum (y - \hat y)^2}$$

# %%
predicted = lk.lm("body_mass_g ~ flipper_length_mm", train).predict(test)
errors = test["body_mass_g"] - predicted
print(f"By hand: {np.sqrt((errors**2).mean()):.1f} g")
print(f"lk.rmse: {lk.rmse(test['body_mass_g'], predicted):.1f} g")

# %% [markdown]
# To see why a test set is needed, let us give every bird 100 more "measurements", which are only
# random numbers, and add them all to `full`'s formula. The formula `~ 1`, an intercept alone, is
# our baseline.

# %%
numbers = np.random.default_rng(1).normal(size=(len(penguins), 100))
noise = pd.DataFrame(numbers, index=penguins.index).add_prefix("noise")
formulas = {
    "baseline": "body_mass_g ~ 1",
    "flipper": "body_mass_g ~ flipper_length_mm",
    "full": full_formula,
    "full and noise": full_formula + " + " + " + ".join(noise.columns),
}

# %% [markdown]
# **Predict first:** which model will have the smallest error on the training birds? And on the test
# birds?

# %%
noisy_train, noisy_test = train.join(noise), test.join(noise)
for name, text in formulas.items():
    model = lk.lm(text, noisy_train)
    seen = lk.rmse(train["body_mass_g"], model.predict(noisy_train))
    unseen = lk.rmse(test["body_mass_g"], model.predict(noisy_test))
    print(f"{name:<15} training RMSE {seen:.0f} g, test RMSE {unseen:.0f} g")

# %% [markdown]
# The model with noise has the smallest training error, because least squares has used the noise to
# fit those particular birds. On new birds it does worse than the flipper alone. This is
# **overfitting**, and the training error gives no warning of it. (The other three do a little
# better on the test set. That happened by chance: as the baseline shows, the birds in this test set
# vary less.)

# %% [markdown] tags=["exercise"]
# ### A model for the test
#
# Fit body mass on flipper length and sex, so that we can score the model fairly on `test`. Give the
# fitted model.

# %% tags=["solution"]
trained = lk.lm("body_mass_g ~ flipper_length_mm + sex", train)

lk.exercise(
    "trained",
    mistakes={
        "with_sex": "That model was fitted to all the birds, including the test birds.",
        "lk.lm(trained.formula, test)": "That model was fitted to the birds that will test it.",
    },
)

# %% [markdown] tags=["solution"]
# The test birds must not be used in the fit. So we fit to `train`, and cannot use `with_sex`.

# %% [markdown] tags=["exercise"]
# ### Its score on new birds
#
# What is the RMSE of your model `trained` on `test`? Give one number, in grams.

# %% tags=["solution"]
honest_rmse = lk.rmse(test["body_mass_g"], trained.predict(test))

lk.exercise(
    "honest_rmse",
    hints=["Use `trained.predict(test)`. Give the real masses and those predictions to `lk.rmse`."],
    mistakes={
        "lk.rmse(train['body_mass_g'], trained.predict(train))": (
            "That is the error on the training birds. Predict for `test`."
        ),
        "lk.rmse(test['body_mass_g'], with_sex.predict(test))": (
            "That model was fitted to all the birds, including the test birds. Use `trained`."
        ),
        "lk.rmse(test['body_mass_g'], lk.lm(trained.formula, test).predict(test))": (
            "That model was fitted to `test`. It must learn from `train` only."
        ),
        "honest_rmse**2": ("That is the mean squared error. Take its square root.", 0.5),
    },
)

# %% [markdown] tags=["solution"]
# The score falls between those of the flipper alone and the full model, and is less than half the
# baseline's.

# %% [markdown] tags=["exercise"]
# ### R² for new birds
#
# R² can score a test set too. Write a function `r_squared(actual, predicted)` for two Series. It
# should return $1 - \text{RSS} / \text{TSS}$, where the TSS is the sum of squares of `actual`
# around its own mean. The function `rss`, near the top of this lab, shows the form.
#
# A question to think about, which is not marked: can your function return a negative number?


# %% tags=["solution"]
def r_squared(actual, predicted):
    return 1 - ((actual - predicted) ** 2).sum() / ((actual - actual.mean()) ** 2).sum()


lk.exercise(
    "r_squared",
    points=2,
    compare="[r_squared(pd.Series([3.0, 5, 6, 10]), pd.Series([4.0, 4, x, 8])) for x in (7, 12)]",
    hints=[
        "Start with `def r_squared(actual, predicted):`, and end with a `return` line.",
        "The RSS is `((actual - predicted) ** 2).sum()`. The TSS puts the mean in place of the "
        "predictions.",
    ],
    mistakes={
        "lambda actual, predicted: actual.corr(predicted) ** 2": (
            "The squared correlation equals R² only on a model's own training data. Use the RSS."
        ),
        "lambda actual, predicted: 1 - r_squared(actual, predicted)": (
            "That is the share of the squared error that is left. Subtract it from 1."
        ),
        "lambda actual, predicted: r_squared(predicted, actual)": (
            "The TSS is that of the actual values, not of the predictions."
        ),
    },
)

# %% [markdown] tags=["solution"]
# It can be negative. On new data a model can predict worse than their mean does. The RSS is then
# larger than the TSS, and R² is negative.

# %% [markdown]
# ## What the line misses (extension)
#
# A score says how large the errors are. A plot says where they are. `flipper_fit.resid` holds each
# bird's residual, so we can compare the groups that the model ignored.

# %%
ax = sns.stripplot(x=flipper_fit.resid, y=penguins["species"], jitter=False, alpha=0.3)
ax.axvline(0, color="black")
ax.set(xlabel="Residual (g)", ylabel="Species")
plt.show()

# %% [markdown]
# Most Chinstraps are to the left of zero: they are lighter than their flippers suggest.

# %% [markdown] tags=["exercise"]
# ### Residuals against fitted values
#
# Draw a scatter plot of the residuals of `with_sex`, on the y axis, against its fitted values.
# Label both axes.
#
# Start with `figure, residual_plot = plt.subplots()`, and draw with `residual_plot.scatter(x, y)`.

# %% tags=["solution"]
figure, residual_plot = plt.subplots()
residual_plot.scatter(with_sex.fitted, with_sex.resid, alpha=0.5)
residual_plot.axhline(0, color="black")
residual_plot.set(xlabel="Fitted mass (g)", ylabel="Residual (g)")

lk.exercise(
    "residual_plot",
    hints=["Add the labels with `residual_plot.set(xlabel=..., ylabel=...)`."],
    mistakes={
        "plt.Figure().gca().scatter(flipper_fit.fitted, flipper_fit.resid).axes": (
            "That is the model with the flipper alone. Use `with_sex`."
        ),
        "plt.Figure().gca().scatter(mass, with_sex.resid).axes": (
            "Those are the real masses. Put the fitted values on the x axis."
        ),
    },
)

# %% [markdown] tags=["solution"]
# A good model leaves a level band with no pattern. This band is slightly curved: it is lower in the
# middle than at the ends. So the model has still missed something, and species is a likely cause.

# %% [markdown]
# ## Recap
#
# - Least squares picks the coefficients that make the sum of squared residuals smallest.
# - A coefficient is a difference in the mean response, between cases alike in the other predictors.
# - `tidy` has a row per coefficient, `augment` a row per case, and `glance` describes the model.
# - A confidence interval is for a mean. A prediction interval is for one new case.
# - Judge predictions on a test set, beside a baseline.
# - Plot the residuals. A pattern shows something that the model has missed.
#
# ## Limits of the method
#
# - The intervals assume independent cases, scattered evenly about a line. Prediction intervals also
#   need roughly normal residuals. We check these in [Lab 3](03-checking-a-model.ipynb).
# - The line holds only where there were data. It gives a chick with a 100 mm flipper a negative
#   mass.
# - A slope is a comparison, not a cause. Stretching a flipper would not add 50 g.
# - One split gives one noisy score. Another seed could reorder two close models.
#
# ## Without labkit
#
# statsmodels reads the same formula. It names and orders the terms in its own way.

# %%
import statsmodels.formula.api as smf

plain = smf.ols("body_mass_g ~ flipper_length_mm + sex", penguins).fit()
print(f"R²: {plain.rsquared:.4f} by statsmodels, {lk.glance(with_sex)['r_squared']:.4f} by labkit")
plain.params.round(2)

# %% [markdown]
# Those are the coefficients of `with_sex`. In R, after
# `lk.load("penguins").to_csv("penguins.csv", index=False)`:
#
# ```r
# penguins <- na.omit(read.csv("penguins.csv", stringsAsFactors = TRUE))
# with_sex <- lm(body_mass_g ~ flipper_length_mm + sex, penguins)
# summary(with_sex)
# predict(with_sex, data.frame(flipper_length_mm = 210, sex = "male"), interval = "prediction")
# ```
