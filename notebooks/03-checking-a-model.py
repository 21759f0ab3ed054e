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
#     minutes: 180
#     prerequisites: [02-linear-regression]
#     summary: Read a model's residuals, find the rows that influence it, and decide what to repair.
# ---

# %% [markdown]
# # Lab 3: Checking a model
#
# Measuring body fat properly means weighing someone under water. A tape measure is cheaper, and a
# regression can predict body fat from its measurements. **But can we trust that regression?**
#
# By the end you can:
#
# - read residual, Q-Q and scale-location plots;
# - find unusual rows by leverage, studentised residuals and Cook's distance, and decide what to do;
# - see where one coefficient comes from, in an added-variable plot;
# - use a logarithm for a curve or an uneven spread, and measure collinearity.
#
# New tools: `lk.plots.diagnostics` and `lk.plots.added_variable`; the `hat`, `student_resid` and
# `cooksd` columns of `lk.augment`; `log()` in a formula; `lk.vif`; and `lk.coef_table`, to show
# models side by side.
#
# **Core (90 minutes):** from the start to the end of "Two men, two decisions". The four extensions
# take about 90 minutes more. You may do any of them without the others.

# %% [markdown] tags=["notes"]
# For students working alone: the model and its plots 25 minutes; leverage, outliers and influence
# 30; added-variable plots 20; the two men 15. Then the logarithm of a predictor 20, that of the
# response 30, VIF 25, the diabetes data 15. Presenting it takes about half as long. The main point
# is that the two men need different treatment. Students will ask for a rule for deleting rows; do
# not give them one.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import labkit as lk

# %% [markdown]
# ## A model that looks fine
#
# We have 252 men. `brozek` is body fat as a percentage of weight, from the underwater weighing.
# `abdom` is the distance round the abdomen in centimetres, and `height` is in inches.

# %%
men = lk.load("bodyfat")
men[["brozek", "abdom", "height"]].agg(["min", "mean", "max"]).round(1)

# %% [markdown]
# Two values in that table are hard to believe. Can you find them? For now we ignore them and fit a
# model, which is a common mistake.

# %%
tape_fit = lk.lm("brozek ~ abdom + height", men)
tape_fit.summary()

# %%
print(f"Residual error: {lk.glance(tape_fit)['sigma']:.2f} percentage points of fat")
print(f"Baseline, guessing the mean for everyone: {men['brozek'].std():.2f}")

# %% [markdown]
# On average, a man with a larger abdomen has more fat. Of two men with the same abdomen, the taller
# has less. The p-values of both slopes are tiny, and the residual standard error (or **residual
# error**, for short) is well below the baseline's. But the summary depends on four assumptions. (An
# **error** is the difference between a man's body fat and the true mean for men of his size. His
# residual estimates it.)
#
# 1. the mean is a straight line in each predictor;
# 2. the errors have the same spread everywhere;
# 3. the errors are roughly normal;
# 4. the rows are independent.
#
# The residuals let us check the first three. The last depends on how the data were collected.
#
# ## Is it straight?
#
# If the model describes the pattern well, its residuals have no pattern. Plot each residual against
# its fitted value, and look for a level band of points around zero.

# %%
tape_rows = lk.augment(tape_fit)
plt.scatter(tape_rows["fitted"], tape_rows["resid"], s=15)
plt.axhline(0, color="grey")
plt.gca().set(xlabel="Fitted body fat (%)", ylabel="Residual (percentage points)")
plt.show()

# %% [markdown]
# Most of the plot shows no pattern. At the far right most points lie below zero, and one man has
# about 17 points less fat than the model says.
#
# ## Is it normal?
#
# A **Q-Q plot** sorts the residuals, and plots them against the values that a normal sample of the
# same size would typically have. We use `std_resid`: each residual divided by its own standard
# error, so that about 95% should lie between -2 and 2. `stats.norm.ppf` gives the value below which
# a given share of a normal distribution lies.

# %%
shares = (np.arange(len(tape_rows)) + 0.5) / len(tape_rows)
expected = stats.norm.ppf(shares)

plt.scatter(expected, np.sort(tape_rows["std_resid"]), s=15)
plt.axline((0, 0), slope=1, color="grey")
plt.gca().set(xlabel="Expected of a normal sample", ylabel="Standardised residual, sorted")
plt.show()

# %% [markdown]
# Normal errors follow the line. A curve would mean **skew**: more extreme values on one side than
# on the other. Points below the line at the left and above it at the right would mean **heavy
# tails**: too many extreme values on both sides. Our points follow the line well. The highest few
# are a little below it, which is harmless, and the lowest is far too low.
#
# ## Four plots at once
#
# `lk.plots.diagnostics` draws those two plots and two more, and labels extreme rows by their index.
# The orange lines follow the trend of the points.

# %%
lk.plots.diagnostics(tape_fit)
plt.show()

# %% [markdown]
# The **scale-location** plot, at the lower left, shows the size of each residual without its sign.
# A rising trend means a growing spread. Ours is level wherever there are many men. Do not trust a
# trend line where it depends on only two or three points.
#
# In the last panel, rows 38 and 41 stand far from the rest. The next sections explain its axes.

# %% [markdown] tags=["exercise"]
# ### Name the fault
#
# A model of house prices has residuals that are centred on zero all the way along, but their spread
# grows from left to right. Its scale-location plot rises steadily. What should you distrust most?

# %% tags=["solution"]
fan_fault = "c"

lk.exercise(
    "fan_fault",
    choices=[
        "The straight line: the mean must be curved",
        "The independence of the houses",
        "The prediction intervals: too wide for cheap houses, and too narrow for expensive ones",
        "The prediction intervals: too narrow for cheap houses, and too wide for expensive ones",
    ],
    mistakes={
        '"a"': "A curve would pull the residuals above zero in some places and below it in others.",
        '"b"': "These plots say little about independence. What changes from left to right?",
        '"d"': "The model uses one spread for every house. Where is the real spread above that?",
    },
)

# %% [markdown] tags=["solution"]
# The residuals are centred, so the line is right. But the model gives every house the same average
# spread, which is too much for cheap houses and too little for expensive ones. The standard errors
# of the coefficients are unreliable too.

# %% [markdown]
# ## Leverage: unusual predictors
#
# A row's **leverage** says how strongly its own response affects its fitted value. We can measure
# that directly: add 1 to one man's body fat, refit, and see how far his own fitted value moves.
# That distance is his leverage, $h_i$.
#
# **Predict first:** each man is one of 252. How far will the fitted value of the shortest man move?

# %%
shortest = men["height"].idxmin()
changed = men.copy()
changed.loc[shortest, "brozek"] += 1
moved = lk.lm(tape_fit.formula, changed).fitted - tape_fit.fitted
print(f"Row {shortest}: the fit moves by {moved[shortest]:.3f}")
hat = tape_rows["hat"]
print(f"His `hat` is {hat[shortest]:.3f}; the average is {hat.mean():.3f}")

# %% [markdown]
# It moves by half of the change. His own body fat has as much weight in his prediction as that of
# all the other men together. `lk.augment` calls leverage `hat`. It depends only on the predictors,
# and its average is the number of coefficients divided by the number of rows. Look at any row with
# more than two or three times the average.
#
# ## Studentised residuals: an unusual response
#
# An **outlier** is a row whose response is far from its prediction. It increases the residual
# error, and so makes itself look less extreme. The **studentised residual** judges each man by the
# error of a model fitted *without* him, $s_{(i)}$. It also allows for his leverage $h_i$, since a
# row that pulls the fit close has a smaller residual $e_i$.
#
# $$t_i = \frac{e_i}{s_{(i)} \sqrt{1 - h_i}}$$

# %%
widest = men["abdom"].idxmax()
his = tape_rows.loc[widest]
without_widest = lk.lm(tape_fit.formula, men.drop(index=widest))
by_hand = his["resid"] / (lk.glance(without_widest)["sigma"] * np.sqrt(1 - his["hat"]))
print(f"Row {widest}: by hand {by_hand:.2f}, and `student_resid` {his['student_resid']:.2f}")

# %% [markdown]
# Among 252 normal errors we expect about a dozen beyond ±2, and perhaps one beyond ±3. A value
# beyond ±4 would appear in only about one such study in fifty.
#
# ## Cook's distance: does it matter?
#
# A row is **influential** if leaving it out changes the fit. **Cook's distance** adds up the
# squared changes in all the fitted values, and divides by the number of coefficients $p$ times the
# squared residual error $s^2$. Here $\hat y_j$ is the fitted value of man $j$, and $\hat y_{j(i)}$
# is the same from a fit without man $i$.
#
# $$D_i = \frac{\sum_j (\hat y_j - \hat y_{j(i)})^2}{p \, s^2}$$

# %%
change = tape_fit.fitted - without_widest.predict(men)
cook = (change**2).sum() / (len(tape_fit.coef) * lk.glance(tape_fit)["sigma"] ** 2)
print(f"Row {widest}, by hand: {cook:.3f}")
tape_rows.nlargest(4, "cooksd")[["abdom", "height", "hat", "student_resid", "cooksd"]].round(3)

# %% [markdown]
# To be influential, a row needs both leverage and a large residual. These two men have both: row 41
# the greater leverage, and row 38 the greater residual. Investigate any distance above 0.5, or any
# that is far above the rest. The dashed and dotted curves in the fourth diagnostic panel mark 0.5
# and 1.

# %% [markdown] tags=["exercise"]
# ### Weight in place of the abdomen
#
# Using `men`, model `brozek` by `weight` and `height`. Give the fitted model.

# %% tags=["solution"]
scales_fit = lk.lm("brozek ~ weight + height", men)

lk.exercise(
    "scales_fit",
    mistakes={
        "tape_fit": "That model has `abdom`. Use `weight` in its place.",
        "lk.lm('brozek ~ abdom + weight + height', men)": "Leave `abdom` out of this model.",
    },
)

# %% [markdown] tags=["solution"]
# Its residual error is 5.7 percentage points, so weight predicts less well than the abdomen does.

# %% [markdown] tags=["exercise"]
# ### Without the most influential man
#
# Fit your `scales_fit` again, without the one row that has the largest Cook's distance in it. Give
# the coefficient of `height` in each fit, as a dict with the keys `all` and `without`. Let your
# code find the row.

# %% tags=["solution"]
scales_rows = lk.augment(scales_fit)
scales_refit = lk.lm(scales_fit.formula, men.drop(index=scales_rows["cooksd"].idxmax()))
height_slopes = {"all": scales_fit.coef["height"], "without": scales_refit.coef["height"]}

lk.exercise(
    "height_slopes",
    points=2,
    hints=[
        "`lk.augment(scales_fit)` has a column `cooksd`. Its `.idxmax()` is the label of the row.",
        "`men.drop(index=label)` is the table without that row. Fit the same formula to it.",
    ],
    mistakes={
        "{'all': tape_fit.coef['height']}": "That is from `tape_fit`. Use `scales_fit`.",
        "{'without': lk.lm(scales_fit.formula, men.drop(index=widest)).coef['height']}": (
            "That leaves out the widest man. Look for the largest `cooksd` in this model."
        ),
        "{'without': scales_fit.coef['height']}": (
            "Nothing was left out. `drop` returns a new table: pass that one to `lk.lm`."
        ),
        "{'without': lk.lm(scales_fit.formula, men.drop(index=[shortest, widest])).coef.height}": (
            "That leaves out two men. Drop only the one with the largest `cooksd`."
        ),
    },
)

# %% [markdown] tags=["solution"]
# Take `idxmax` of the new model's `cooksd`, drop that row and refit. The slope nearly doubles when
# we leave out one man of 252, so the first estimate depended greatly on him.

# %% [markdown]
# ## Added-variable plots: one coefficient at a time
#
# Cook's distance says that a row changes the fit. It does not say which coefficient changes. An
# **added-variable plot** shows the data behind one coefficient. To **regress** `y` on `x` means to
# fit `y ~ x`. For `height`, there are three steps:
#
# 1. Regress body fat on the other predictors, and keep the residuals.
# 2. Regress height on the other predictors, and keep the residuals.
# 3. Plot the first residuals against the second.
#
# Each axis then shows only what the abdomen does not explain.
#
# **Predict first:** if we fit a line to these residuals, what will its slope be?

# %%
fat_left = lk.lm("brozek ~ abdom", men).resid
height_left = lk.lm("height ~ abdom", men).resid
leftover_fit = lk.lm("fat ~ height", pd.DataFrame({"fat": fat_left, "height": height_left}))
print(f"Slope of the residuals:  {leftover_fit.coef['height']:.4f}")
print(f"Coefficient in tape_fit: {tape_fit.coef['height']:.4f}")

# %% [markdown]
# It is exactly the coefficient of `height`. This is what "among men with the same abdomen" means in
# a regression.
#
# `lk.plots.added_variable` draws this plot for every predictor. Read `height | others` as "height,
# after allowing for the other predictors".

# %%
lk.plots.added_variable(tape_fit)
plt.show()

# %% [markdown]
# On the left, the points follow the line closely, so many men support the slope of `abdom`. Row 38
# is far to the right and below the line: he makes it a little less steep.
#
# On the right, row 41 is about 40 inches away from everyone else. He pulls the left end of the line
# down towards himself, so this one man makes the slope of `height` much less steep.

# %% [markdown] tags=["exercise"]
# ### Would the wrist add anything?
#
# The same plot can show a predictor that is not yet in the model. Draw the added-variable plot for
# adding `wrist` (the distance round the wrist, in cm) to `tape_fit`. Use `men`, follow the three
# steps, and label both axes.
#
# Start with `figure, wrist_plot = plt.subplots()`, and draw with `wrist_plot.scatter(x, y)`.

# %% tags=["solution"]
wrist_left = lk.lm("wrist ~ abdom + height", men).resid
figure, wrist_plot = plt.subplots()
wrist_plot.scatter(wrist_left, tape_fit.resid, s=15)
wrist_plot.set(xlabel="Wrist | others (cm)", ylabel="Body fat | others (percentage points)")

lk.exercise(
    "wrist_plot",
    points=2,
    hints=[
        "The other predictors are `abdom` and `height`. So step 1 gives `tape_fit.resid`.",
        "For step 2, fit a model with `wrist` as its response. Its `.resid` goes on the x axis.",
    ],
    mistakes={
        "plt.Figure().gca().scatter(men['wrist'], tape_fit.resid).axes": (
            "The x axis shows the wrist itself. It needs the residuals of step 2."
        ),
        "plt.Figure().gca().scatter(wrist_left, men['brozek']).axes": (
            "The y axis shows body fat itself. It needs the residuals of step 1."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The points slope gently downwards, so the wrist would add something. Among men of the same abdomen
# and height, those with larger wrists have less fat. The trend comes from many men, and not from
# one or two.

# %% [markdown]
# ## Two men, two decisions
#
# It would be easy to delete rows 41 and 38. But a diagnostic only says where to look. Let us
# read the rest of their records.

# %%
men.loc[[shortest, widest], ["height", "weight", "adipos", "abdom", "chest", "hip"]]

# %% [markdown]
# Row 41 weighs 205 lb and is 29.5 inches tall, which is 75 cm. Luckily `adipos`, the body mass
# index, was recorded too. It is 703 × weight / height², so we can calculate the height from it.

# %%
implied = np.sqrt(703 * men["weight"] / men["adipos"])
pd.DataFrame({"recorded": men["height"], "implied": implied}).loc[[shortest, widest]].round(2)

# %% [markdown]
# So 29.5 is almost surely a typing error for 69.5, and fitting it was our mistake. We correct it,
# in a copy and in code, so that the change is recorded.

# %%
corrected = men.assign(height=men["height"].replace(29.5, 69.5))
corrected_fit = lk.lm(tape_fit.formula, corrected)
pd.DataFrame({"as recorded": tape_fit.coef, "corrected": corrected_fit.coef}).round(3)

# %% [markdown]
# One wrong digit had hidden more than a third of the slope of height.
#
# Row 38 is different. His measurements all agree: he is a real man, and a very large one. If the
# model cannot fit him, the model may be wrong. So we keep him, and we report how much the result
# depends on him.

# %%
without_him = lk.lm(tape_fit.formula, corrected.drop(index=widest))
pd.DataFrame({"with row 38": corrected_fit.coef, "without": without_him.coef}).round(3)

# %% [markdown]
# Without him, the slope of `abdom` rises from 0.61 to 0.65 points per cm. The conclusion is the
# same, but the straight line is doubtful for very large men.

# %% [markdown] tags=["notes"]
# Take a vote on deleting each man before showing the records, and again afterwards. Then go back to
# the first table: the minimum height was already there. So was a body fat of 0%, which is discussed
# under "Limits of the method".

# %% [markdown] tags=["exercise"]
# ### A note for the report
#
# A colleague suggests: "Just delete every row with a Cook's distance above 0.5. The residual error
# goes down." In three or four sentences, say what we did with rows 41 and 38 instead, and why.

# %% [markdown] tags=["solution"]
# Row 41 had an impossible height, and his weight and body mass index showed what it should be, so
# we corrected it. Row 38 is a real man, so we kept him and also reported the fit without him.
# Deleting badly fitted rows nearly always lowers the residual error, but it does not improve the
# predictions. The model would still be used for such men, and its intervals would be too narrow.

# %% tags=["solution"]
lk.exercise(
    "outlier_note",
    written=True,
    rubric={
        "Says that row 41 was an error, which other columns let us correct": 1,
        "Says that row 38 is real, so he is kept and his effect is reported": 1,
        "Explains why a lower residual error is no reason to delete rows": 1,
    },
)

# %% [markdown]
# ## Transforming a predictor (extension)
#
# A percentage cannot rise in a straight line for ever. Perhaps each extra centimetre adds less than
# the one before. A logarithm has that shape, and we can write it in the formula. `log` is the
# natural logarithm.

# %%
log_fit = lk.lm("brozek ~ log(abdom) + height", corrected)
log_fit.coef.round(2)

# %%
grid = pd.DataFrame({"abdom": np.arange(68, 151), "height": corrected["height"].mean()})
plt.scatter(corrected["abdom"], corrected["brozek"], s=12, color="grey")
plt.plot(grid["abdom"], corrected_fit.predict(grid), linestyle="--", label="abdom")
plt.plot(grid["abdom"], log_fit.predict(grid), label="log(abdom)")
plt.gca().set(xlabel="Abdomen (cm)", ylabel="Body fat (%)")
plt.legend(title="At the mean height")
plt.show()

# %% [markdown]
# The two fits agree where most of the men are, and the curve bends towards the widest man. It still
# passes well above him, so we should not trust either fit for such large men.

# %%
for model in [corrected_fit, log_fit]:
    error, largest = lk.glance(model)["sigma"], lk.augment(model)["cooksd"].max()
    print(f"{model.formula}: residual error {error:.2f}, largest Cook's distance {largest:.2f}")

# %% [markdown]
# The error is a little smaller and no Cook's distance is above 0.5, although we kept every man. The
# slope is now about *proportional* changes: multiplying the abdomen by $k$ adds the slope times
# $\log k$.

# %% [markdown] tags=["exercise"]
# ### An abdomen that is 10% larger
#
# Two men are equally tall, and one measures 10% more round the abdomen. According to `log_fit`, how
# many percentage points more body fat does he have? Give one number, from the rule above or from
# two predictions.

# %% tags=["solution"]
log_slope = log_fit.coef["log(abdom)"]
extra_fat = log_slope * np.log(1.1)

lk.exercise(
    "extra_fat",
    hints=[
        "10% more means multiplying by 1.1. That is the $k$ of the rule.",
        "The slope is `log_fit.coef['log(abdom)']`, and the logarithm is `np.log`.",
    ],
    mistakes={
        "log_slope * 0.1": ("That is an approximation for small changes. Use the logarithm.", 0.5),
        "log_slope * 1.1": "The slope multiplies the logarithm of the ratio, not the ratio.",
        "log_slope * np.log10(1.1)": "A formula's `log` is the natural logarithm, `np.log`.",
        "log_slope * np.log(10)": "That is ten times as wide. What does 10% more multiply by?",
        "log_slope * np.log(0.1)": "That is a tenth as wide. What does 10% more multiply by?",
    },
)

# %% [markdown] tags=["solution"]
# The two logarithms differ by $\log 1.1$ whatever the smaller man measures, so going from 80 to 88
# cm adds as much as going from 100 to 110.

# %% [markdown]
# ## Transforming the response (extension)
#
# Our men had an even spread. To see an uneven one, take the crime rate `y` of 47 US states against
# their spending on police, `Po1`, and draw the scale-location plot with and without logarithms.

# %%
states = lk.load("uscrime")
_, panels = plt.subplots(1, 2, figsize=(8, 3.5), sharey=True, layout="constrained")
responses = {"y ~ Po1": "crime rate", "log(y) ~ log(Po1)": "log of the crime rate"}
for ax, (formula, unit) in zip(panels, responses.items()):
    checked = lk.augment(lk.lm(formula, states))
    ax.scatter(checked["fitted"], np.sqrt(checked["std_resid"].abs()), s=15)
    ax.set(title=formula, xlabel=f"Fitted {unit}", ylabel="√|standardised residual|")
plt.show()

# %% [markdown]
# On the left the errors grow with the rate. On the right they grow much less. The logarithm helps
# when errors are a *proportion* of the response, which must be above zero. The residual error and
# R² of such a model are on the log scale, so they cannot be compared with those of the first model.
# Its predictions are logarithms too, and `np.exp` brings them back to crime rates.
#
# **Predict first:** the fitted values of a linear model have the same mean as its response. Will
# that still be true after `np.exp`?

# %%
crime_fit = lk.lm("log(y) ~ log(Po1)", states)
rates = np.exp(crime_fit.fitted)
print(f"Mean of the real rates: {states['y'].mean():.0f}")
print(f"Mean of the predicted rates: {rates.mean():.0f}")

# %% [markdown]
# The predictions are about 4% too low on average. **`np.exp` of a predicted logarithm estimates the
# median, and not the mean.**
#
# Take the logarithms 1, 2 and 3, whose mean and median are both 2. `np.exp` turns them into 2.7,
# 7.4 and 20.1. The order is the same, so the median is $e^2 = 7.4$. But the largest value has grown
# the most, so the mean is 10.1. The same happens whenever the errors are symmetric on the log
# scale.
#
# The median is a good prediction for one typical state. For a mean or a total, multiply it by the
# mean of $e^{\text{residual}}$. This is called the **smearing** correction, and it assumes an even
# spread on the log scale.

# %%
smearing = np.exp(crime_fit.resid).mean()
print(f"Multiplied by {smearing:.3f}, the predicted rates have mean {smearing * rates.mean():.0f}")

# %% [markdown]
# That is close to the real mean. The ends of a prediction interval need no correction: use `np.exp`
# on each.

# %% [markdown] tags=["exercise"]
# ### Power and fuel economy
#
# In `lk.load("mtcars")`, look at the diagnostics of `mpg ~ hp`: the residuals form a U. Take the
# logarithm of **both** variables inside the formula, refit, and look again. Give the new model.

# %% tags=["solution"]
cars = lk.load("mtcars")
power_fit = lk.lm("log(mpg) ~ log(hp)", cars)

lk.exercise(
    "power_fit",
    mistakes={
        "lk.lm('mpg ~ log(hp)', cars)": "Take the logarithm of `mpg` too.",
        "lk.lm('log(mpg) ~ hp', cars)": "Take the logarithm of `hp` too.",
    },
)

# %% [markdown] tags=["solution"]
# Most of the U has gone. With logarithms on both sides, the slope compares percentages: 1% more
# power goes with about 0.5% fewer miles per gallon.

# %% [markdown] tags=["exercise"]
# ### A car of 200 hp
#
# According to your `power_fit`, what is the **median** fuel economy of cars of 200 hp? Give one
# number, in miles per gallon.

# %% tags=["solution"]
strong_car = pd.DataFrame({"hp": [200]})
economy = np.exp(power_fit.predict(strong_car).iloc[0])

lk.exercise(
    "economy",
    hints=[
        "Give `predict` a data frame with a column `hp`. The formula takes the logarithm for you.",
        "The prediction is a logarithm. Use `np.exp` on it.",
    ],
    mistakes={
        "np.log(economy)": "That is a logarithm. Bring it back to miles per gallon.",
        "np.exp(power_fit.predict(np.log(strong_car)))": (
            "The formula takes the logarithm for you. Give `predict` the power in hp."
        ),
        "economy * np.exp(power_fit.resid).mean()": (
            "That estimates the mean. The median needs no smearing correction.",
            0.5,
        ),
        "lk.lm('mpg ~ hp', cars).predict(strong_car)": "That is the straight line's prediction.",
    },
)

# %% [markdown] tags=["solution"]
# `predict` applies the logarithm to `hp`, but you must undo the one on `mpg` yourself. We expect
# half of such cars to be above the result and half below. Their mean is a little higher.

# %% [markdown]
# ## Predictors that overlap (extension)
#
# We return to the men. We also know their weight and body mass index, so let us add those.
#
# **Predict first:** with more information in the model, will the standard error of `height` shrink?

# %%
crowded = lk.lm("brozek ~ abdom + height + weight + adipos", corrected)
lk.coef_table({"two predictors": corrected_fit, "four predictors": crowded})

# %% [markdown]
# The standard errors are in brackets. (AIC and BIC are explained in
# [Lab 9](09-stepwise-selection.ipynb).) The standard error of `height` is nearly five times as
# large, and its slope has changed sign. A coefficient compares men who are alike in the other
# predictors. But men of the same weight and body mass index have the same height, so there is
# almost nothing left to compare. Such overlap between predictors is called **collinearity**.
#
# The **variance inflation factor** (VIF) measures this. Regress one predictor on the others, and
# take $1 / (1 - R^2)$.

# %%
overlap = lk.glance(lk.lm("height ~ abdom + weight + adipos", corrected))["r_squared"]
print(f"Height, by hand: R² is {overlap:.3f}, so the VIF is {1 / (1 - overlap):.2f}")
lk.vif(crowded).round(2)

# %% [markdown]
# The `gvif` column is the VIF. `adjusted` is its square root: how many times larger the standard
# error is than it would be with unrelated predictors. A VIF of 1 is ideal, and one above 5 or 10
# is a sign to read that coefficient with care.
#
# Collinearity makes the coefficients uncertain, but does little harm to predictions for similar
# men. This model's adjusted R² is even a little higher than the smaller one's. If you need the
# coefficients, leave out a predictor that the others already determine.

# %% [markdown] tags=["exercise"]
# ### Four measurements with a tape
#
# Using `corrected`, model `brozek` by `abdom`, `chest`, `hip` and `wrist`. Give the fitted model.

# %% tags=["solution"]
girth_fit = lk.lm("brozek ~ abdom + chest + hip + wrist", corrected)

lk.exercise(
    "girth_fit",
    mistakes={"lk.lm(girth_fit.formula + ' + height', corrected)": "Leave `height` out."},
)

# %% [markdown] tags=["solution"]
# Large men are large in all four places, so we should expect these predictors to overlap.

# %% [markdown] tags=["exercise"]
# ### How much do they overlap?
#
# Give the VIFs of the predictors in your `girth_fit`, as a Series indexed by their names.

# %% tags=["solution"]
girth_vifs = lk.vif(girth_fit)["gvif"]

lk.exercise(
    "girth_vifs",
    mistakes={
        "np.sqrt(girth_vifs)": ("Those are the square roots of the VIFs.", 0.5),
        "1 - 1 / girth_vifs": "Those are the R² values. One more step turns each into a VIF.",
    },
)

# %% [markdown] tags=["solution"]
# The abdomen, chest and hip give much of the same information, and the abdomen overlaps most. The
# wrist has the smallest VIF: it depends mostly on the bones, which the others do not.

# %% [markdown]
# ## Check another model (extension)
#
# The `diabetes` data describe 442 patients. `y` is the progress of the disease after a year, `bmi`
# is body mass index, and `ltg` is a blood measurement.

# %% [markdown] tags=["exercise"]
# ### A model for the patients
#
# Using `lk.load("diabetes")`, model `y` by `bmi` and `ltg`. Look at its diagnostic plots, and give
# the fitted model.

# %% tags=["solution"]
patient_fit = lk.lm("y ~ bmi + ltg", lk.load("diabetes"))

lk.exercise(
    "patient_fit",
    mistakes={"lk.lm('y ~ bmi', lk.load('diabetes'))": "Add the second predictor, with `+`."},
)

# %% [markdown] tags=["solution"]
# No patient is far from all the others, as our two men were.

# %% [markdown] tags=["exercise"]
# ### How many have high leverage?
#
# In your `patient_fit`, how many patients have a leverage above **twice the average** leverage?
# Give a whole number.

# %% tags=["solution"]
patients = lk.augment(patient_fit)
high_leverage = int((patients["hat"] > 2 * patients["hat"].mean()).sum())

lk.exercise(
    "high_leverage",
    hints=[
        "The leverages are the `hat` column of `lk.augment(patient_fit)`.",
        "A comparison such as `column > limit` gives True or False. `.sum()` counts the Trues.",
    ],
    mistakes={
        "int((patients['hat'] > 4 / len(patients)).sum())": (
            "The average leverage counts three coefficients: the intercept is one of them."
        ),
        "int((patients['hat'] > patients['hat'].mean()).sum())": "Use twice the average.",
        "int((patients['cooksd'] > 2 * patients['cooksd'].mean()).sum())": (
            "That is Cook's distance. Leverage is in the `hat` column."
        ),
    },
)

# %% [markdown] tags=["solution"]
# Compare `hat` with twice its mean, and count. The rule picks out dozens of patients, but no Cook's
# distance is near 0.5. Such a rule picks out some rows of nearly any data set.

# %% [markdown]
# ## Recap
#
# - A summary cannot show that a model is right. Plot the residuals, and look for a curve or a
#   growing spread.
# - Leverage is about the predictors, a studentised residual about the response, and Cook's distance
#   about both.
# - An added-variable plot shows which rows support one coefficient.
# - Correct an error. Keep a real extreme value, and report how much it changes the result.
# - The logarithm of a predictor bends the line. That of the response also changes the spread, and
#   `np.exp` of its predictions gives medians.
# - A high VIF makes a coefficient uncertain, but does little harm to predictions.
#
# ## Limits of the method
#
# - These measures leave out one row at a time. Two similar outliers can hide each other.
# - A wrong value that suits the model will not be noticed. One man's body fat is recorded as 0%,
#   which is impossible, but he was not extreme in any plot. Nor do the plots reveal dependent rows.
# - We chose the logarithm after seeing the data, so it may fit new men a little less well. And the
#   data include only adult men.
#
# ## Without labkit
#
# In statsmodels the same measures come from `get_influence`.

# %%
import statsmodels.formula.api as smf

plain = smf.ols("brozek ~ abdom + height", men).fit().get_influence().summary_frame()
plain.nlargest(4, "cooks_d")[["hat_diag", "student_resid", "cooks_d"]].round(3)

# %% [markdown]
# These are the figures that `lk.augment` gave. In R, where rows count from 1, our two men are 42
# and 39. After `lk.load("bodyfat").to_csv("bodyfat.csv", index=False)`:
#
# ```r
# men <- read.csv("bodyfat.csv")
# fit <- lm(brozek ~ abdom + height, men)
# plot(fit)
# car::avPlots(fit)
# cbind(hatvalues(fit), rstudent(fit), cooks.distance(fit))[c(42, 39), ]
# men$height[42] <- 69.5
# car::vif(lm(brozek ~ abdom + height + weight + adipos, men))
# ```
