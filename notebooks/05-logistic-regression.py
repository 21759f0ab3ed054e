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
#     minutes: 170
#     prerequisites: [02-linear-regression, 04-factors-and-interactions]
#     summary: Model the probability of a yes-or-no outcome, and read odds ratios correctly.
# ---

# %% [markdown]
# # Lab 5: Logistic regression
#
# Adelie and Chinstrap penguins are about the same size. **Given only a bird's measurements, how
# sure can we be which of the two it is?**
#
# By the end you can:
#
# - move between probability, odds and log-odds;
# - fit a logistic regression, and say which outcome it models;
# - report an odds ratio with its interval, and say what it does not mean;
# - predict probabilities, and judge a model by its deviance.
#
# New tools: `lk.glm`, `lk.tidy(..., exponentiate=True)`, `fit.predict(..., scale="link")` and
# `lk.plots.logistic`.
#
# **Core (90 minutes):** from the start to the end of "Deviance". The extensions take about 80
# minutes more. They cover profile intervals, a second predictor, a missing prediction, and practice
# on other data.

# %% [markdown] tags=["notes"]
# The core takes 90 minutes: the data and the line 10, the three scales 10, the model, its plot and
# its event 20, odds ratios 30, predictions 5, deviance 15. The extensions take 80: profile
# intervals 25, a second predictor 30, the missing prediction 10, the engines 15. "A missing
# prediction" uses the model from "A second predictor". If time is short, keep the section on what
# an odds ratio is not, and set the plot as homework.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import labkit as lk

# %% [markdown]
# ## Two species
#
# We leave out the Gentoos, so that the response has two possible values.

# %%
penguins = lk.load("penguins").query("species != 'Gentoo'")
penguins.groupby("species", observed=True)["flipper_length_mm"].describe().round(1)

# %% [markdown]
# Chinstraps have flippers about 6 mm longer on average, but the two ranges overlap a great deal. So
# a flipper's length is evidence about the species, but it cannot make us certain.
#
# One of the 152 Adelies was never measured. We keep it in `penguins`, to see later what a model
# does with it. We use the `measured` birds for calculations by hand.

# %%
measured = penguins.dropna(subset="flipper_length_mm")
measured = measured.assign(chinstrap=(measured["species"] == "Chinstrap").astype(int))
overall_share = measured["chinstrap"].mean()
print(f"{len(measured)} measured birds; the proportion of Chinstraps is {overall_share:.3f}")

# %% [markdown]
# The mean of a column of 0s and 1s is a proportion. If we had no measurements, we would give every
# bird that proportion as its probability. This is the **baseline**: a useful model must do better.
#
# ## Why not a line?
#
# A linear regression models a mean, and this mean is a probability. So why not use `lk.lm`?
#
# **Predict first:** what will a straight line say about the birds with the shortest flippers?

# %%
line = lk.lm("chinstrap ~ flipper_length_mm", measured)
lengths = pd.DataFrame({"flipper_length_mm": np.arange(170, 216)})

plt.scatter(measured["flipper_length_mm"], measured["chinstrap"], alpha=0.15)
plt.plot(lengths["flipper_length_mm"], line.predict(lengths), color="black")
plt.axhspan(-0.25, 0, color="grey", alpha=0.15)
plt.gca().set(xlabel="Flipper length (mm)", ylabel="Chinstrap (1) or Adelie (0)", ylim=(-0.25, 1.1))
plt.show()

# %% [markdown]
# Darker dots are several birds in one place. At the left, the line runs into the grey zone: it
# gives real penguins a negative probability.
#
# Let us count them.

# %%
on_line = line.predict(measured)
print(f"{(on_line < 0).sum()} birds get a probability below 0; the lowest is {on_line.min():.2f}")

# %% [markdown]
# ## Probability, odds and log-odds
#
# A line can take any value, but a probability $p$ must lie between 0 and 1. So we draw the line on
# another scale, which has no limits. The **odds** are the probability that something happens,
# divided by the probability that it does not. The **log-odds**, or *logit*, are the natural
# logarithm of the odds.
#
# $$\text{odds} = \frac{p}{1 - p} \qquad\qquad \text{log-odds} = \log\frac{p}{1 - p}$$

# %%
p = np.array([0.01, 0.1, 0.2, 0.5, 0.8, 0.9, 0.99])
odds = p / (1 - p)
pd.DataFrame({"probability": p, "odds": odds, "log_odds": np.log(odds)}).round(2)

# %% [markdown]
# A probability of 0.8 is odds of 4: four Chinstraps for each Adelie. Odds can be any positive
# number, and log-odds can be any number at all. Log-odds of 0 mean a probability of one half, which
# is called an *even chance*.
#
# Any number $z$ on the log-odds scale leads back to a probability, by $p = 1 / (1 + e^{-z})$. We
# write this as a function: `def` gives it a name and its inputs, and `return` gives its result.
# There is more about writing functions in [Lab 0](00-inference-by-simulation.ipynb).


# %%
def to_probability(log_odds):
    return 1 / (1 + np.exp(-log_odds))


to_probability(np.log(odds)).round(2)

# %% [markdown] tags=["exercise"]
# ### Odds from counts
#
# Among the `measured` birds whose flipper is 200 mm or longer, what are the odds of being a
# Chinstrap? Give one number.

# %% tags=["solution"]
long_share = measured.query("flipper_length_mm >= 200")["chinstrap"].mean()
long_odds = long_share / (1 - long_share)

lk.exercise(
    "long_odds",
    mistakes={
        "long_share": "That is the probability. Odds set Chinstraps against Adelies only.",
        "1 / long_odds": "Those are the odds of being an Adelie. Chinstraps go on top.",
        "np.log(long_odds)": "Those are the log-odds. Stop one step earlier.",
        "(lambda q: q / (1 - q))(measured.query('flipper_length_mm > 200').chinstrap.mean())": (
            "Nearly: include the birds whose flipper is exactly 200 mm."
        ),
    },
)

# %% [markdown] tags=["solution"]
# Take the share of Chinstraps in the group and divide it by the share of Adelies. Dividing the two
# counts gives the same number, because the size of the group cancels.

# %% [markdown]
# ## The logistic model
#
# Logistic regression is a straight line for the log-odds:
#
# $$\log\frac{p}{1 - p} = b_0 + b_1 \times \text{flipper length}$$
#
# It is one of the *generalised linear models*. `family="binomial"` says that the response has two
# outcomes. The response can stay a factor: we need not make the 0s and 1s ourselves.

# %%
flipper_fit = lk.glm("species ~ flipper_length_mm", penguins, family="binomial")
flipper_fit.summary()

# %% [markdown]
# Read the heading first: the unmeasured bird was dropped, and the model is for Chinstrap. Each
# extra millimetre of flipper adds about 0.13 to the log-odds. The `z value` is the estimate divided
# by its standard error, like the `t value` of a linear model. We come to the two deviances later in
# this lab, and to AIC in [Lab 9](09-stepwise-selection.ipynb). You do not need the other lines
# below the table.

# %%
ax = lk.plots.logistic(flipper_fit)
ax.set_xlabel("Flipper length (mm)")
plt.show()

# %% [markdown]
# On the probability scale the line has become part of an S-shaped curve, which stays between 0 and
# 1. It passes one half near 199 mm. The band is a 95% confidence interval for the curve.

# %% [markdown] tags=["exercise"]
# ### Do the data follow the curve?
#
# It is hard to compare a curve with dots at 0 and 1. Proportions are easier. For each flipper
# length in `measured`, compute the proportion of birds that are Chinstraps. Draw a scatter plot
# with one point for each length: the length on the x axis and the proportion on the y axis. Label
# both axes, and give the Axes.

# %% tags=["solution"]
by_length = measured.groupby("flipper_length_mm", as_index=False)["chinstrap"].mean()
share_plot = by_length.plot.scatter(
    "flipper_length_mm", "chinstrap", xlabel="Flipper length (mm)", ylabel="Proportion Chinstrap"
)

lk.exercise(
    "share_plot",
    points=2,
    mistakes={
        "measured.plot.scatter('flipper_length_mm', 'chinstrap')": (
            "That has a point for each bird. First take the mean for each flipper length."
        ),
    },
    hints=[
        "The mean of the 0/1 column `chinstrap` is a proportion. You need it for each length.",
        "`groupby(..., as_index=False)` keeps the lengths as a column. A table's "
        "`.plot.scatter(x, y)` returns the Axes.",
    ],
)

# %% [markdown] tags=["solution"]
# The proportions rise with length, roughly as the curve does. They vary most at the two ends, where
# a point may stand for only one or two birds.

# %% [markdown]
# ## Which level is the event?
#
# The outcome whose probability we model is the **event**. Unless you say otherwise it is the second
# level: `Chinstrap` after `Adelie`, `yes` after `no`, 1 after 0.
#
# **Predict first:** what happens to the coefficients if we make Adelie the event?

# %%
adelie_fit = lk.glm("species ~ flipper_length_mm", penguins, family="binomial", event="Adelie")
pd.DataFrame({flipper_fit.event: flipper_fit.coef, adelie_fit.event: adelie_fit.coef}).round(3)

# %% [markdown]
# Every sign changes, and the sizes stay the same. Both models are right. But if you read one as if
# it were the other, your conclusion is the opposite of the truth. Name the event whenever you
# report a model.
#
# ## Odds ratios
#
# Log-odds are hard to interpret, so we return to the odds. Adding $b_1$ to the log-odds multiplies
# the odds by $e^{b_1}$. To check this, we compute the odds at 190 mm and at 191 mm, and divide.

# %%
intercept, slope = flipper_fit.coef
odds_190 = np.exp(intercept + slope * 190)
odds_191 = np.exp(intercept + slope * 191)
print(f"Odds at 190 mm: {odds_190:.4f}, and at 191 mm: {odds_191:.4f}")
print(f"Their ratio: {odds_191 / odds_190:.3f}; exp(slope): {np.exp(slope):.3f}")

# %% [markdown]
# This is the **odds ratio**. Each extra millimetre multiplies the odds of being a Chinstrap by
# about 1.14, wherever we start. An odds ratio of 1 would mean no association.
#
# `lk.tidy` agrees, and adds a 95% interval, which lies entirely above 1.

# %%
ratios = lk.tidy(flipper_fit, conf_int=True, exponentiate=True)
ratios.loc[["flipper_length_mm"], ["estimate", "conf_low", "conf_high"]].round(3)

# %% [markdown] tags=["exercise"]
# ### A centimetre of flipper
#
# One millimetre is a small step. From `flipper_fit`, compute the odds ratio for a flipper that is
# 10 mm longer. Give one number.

# %% tags=["solution"]
ratio_10mm = np.exp(10 * flipper_fit.coef["flipper_length_mm"])

lk.exercise(
    "ratio_10mm",
    mistakes={
        "np.exp(slope)": "That is the odds ratio for 1 mm. The question asks about 10 mm.",
        "10 * np.exp(slope)": "Each of the ten steps multiplies the odds again. Use a power.",
        "1 + 10 * (np.exp(slope) - 1)": "The increases do not add. Each one multiplies the odds.",
        "10 * slope": "That is the change in the log-odds. One more step makes it an odds ratio.",
        "round(np.exp(slope), 2) ** 10": (
            "The method is right, but a power enlarges a rounding error. Round only at the end.",
            0.5,
        ),
    },
)

# %% [markdown] tags=["solution"]
# Ten millimetres add $10 b_1$ to the log-odds, and so multiply the odds by $e^{10 b_1}$. That is
# the odds ratio for 1 mm raised to the power 10.

# %% [markdown]
# ### What an odds ratio is not
#
# It is tempting to read an odds ratio of 2 as "twice as likely". Let us try it: double the odds,
# from several starting points, and see what happens to the probability.

# %%
before = np.array([0.01, 0.2, 0.5, 0.9])
doubled_odds = 2 * before / (1 - before)
after = doubled_odds / (1 + doubled_odds)
pd.DataFrame({"before": before, "after": after, "times_as_likely": after / before}).round(3)

# %% [markdown]
# "Twice as likely" is nearly true of a rare event, and far from true of a common one. Say "twice
# the odds", or give the two probabilities.

# %% [markdown] tags=["notes"]
# Before showing the table, ask: "Something has a 90% chance, and becomes twice as likely. What is
# its chance now?" Let the students find that the sentence cannot be right.

# %% [markdown] tags=["exercise"]
# ### From an odds ratio to a probability
#
# Write a function `new_probability(p, ratio)`. It takes a probability `p` and an odds ratio, and
# returns the probability after the odds have been multiplied by `ratio`. For example, the table
# above shows that `new_probability(0.2, 2)` should be about 0.333.


# %% tags=["solution"]
def new_probability(p, ratio):
    new_odds = ratio * p / (1 - p)
    return new_odds / (1 + new_odds)


lk.exercise(
    "new_probability",
    points=2,
    compare="[new_probability(p, r) for p, r in [(0.1, 4), (0.6, 0.5), (0.9, 5), (0.3, 1)]]",
    mistakes={
        "lambda p, ratio: p * ratio": "That multiplies the probability. Multiply the odds instead.",
        "lambda p, ratio: ratio * p / (1 - p)": (
            "Those are the new odds. Turn them back into a probability.",
            0.5,
        ),
        "lambda p, ratio: 2 * p / (1 + p)": "That always doubles the odds. Use `ratio`.",
        "lambda p, ratio: to_probability(ratio * p / (1 - p))": (
            "`to_probability` takes log-odds, and you gave it odds.",
            0.5,
        ),
    },
    hints=[
        "There are three steps: from the probability to odds, multiply, and back to a probability.",
        "Begin with `def new_probability(p, ratio):` and end with a `return` line. Odds of 4 are a "
        "probability of 4 / (1 + 4).",
    ],
)

# %% [markdown] tags=["solution"]
# Turn the probability into odds, multiply, and turn the result back. The answer stays below 1
# however large the ratio is. You can use this function to explain any published odds ratio, if you
# know the probability in the reference group.

# %% [markdown] tags=["exercise"]
# ### Reading a report
#
# A study of nests reports: "For hatching, sheltered nests had an odds ratio of 3 against exposed
# ones (p = 0.02)". In exposed nests, half of the eggs hatch. Which statement follows?

# %% tags=["solution"]
nest_claim = "c"

lk.exercise(
    "nest_claim",
    choices=[
        "An egg in a sheltered nest is three times as likely to hatch",
        "There is a 2% probability that shelter makes no difference",
        "An estimated 75% of the eggs in sheltered nests hatch",
        "An estimated 25% of the eggs in sheltered nests hatch",
    ],
    mistakes={
        '"a"': "Three times a probability of one half is more than 1. What is it that triples?",
        '"b"': "A p-value assumes that there is no difference, so it cannot be the chance of that.",
        '"d"': "Check the event. An odds ratio above 1 makes it more probable.",
    },
)

# %% [markdown] tags=["solution"]
# A probability of one half is odds of 1. Tripled, the odds are 3, which is a probability of 3 / (1
# + 3). The p-value says how often chance alone would give a ratio at least this far from 1, if
# shelter made no difference.

# %% [markdown]
# ## Predictions on two scales
#
# To predict by hand, find the height of the line and turn it into a probability.

# %%
intercept, slope = flipper_fit.coef
log_odds = intercept + slope * 205
print(f"At 205 mm: log-odds {log_odds:.3f}, probability {to_probability(log_odds):.3f}")

# %% [markdown]
# `predict` gives either. The log-odds are the **link** scale, on which the model is a line. The
# probability is the **response** scale, and is the default. (R's default is the link.)

# %%
birds = pd.DataFrame({"flipper_length_mm": [175, 185, 195, 205]})
birds.assign(
    log_odds=flipper_fit.predict(birds, scale="link"), probability=flipper_fit.predict(birds)
).round(3)

# %% [markdown]
# Each 10 mm adds the same amount to the log-odds. The probability rises by about 0.10 over the
# first step and 0.31 over the last: on this scale, the effect depends on where you start.

# %% [markdown]
# ## Deviance
#
# A good model gives a high probability to what really happened. Let $q_i$ be the probability that
# the model gives to the true species of bird $i$. The **likelihood** $L$ is the product of all the
# $q_i$, so the **log-likelihood** is $\log L = \sum_i \log q_i$.
#
# The best possible fit comes from the **saturated model**, which has one coefficient for each row
# and reproduces the data exactly. The **deviance** $D$ measures how much worse our model fits:
#
# $$D = 2\,(\log L_{\text{saturated}} - \log L)$$
#
# When each row is a 0 or a 1, the saturated model has every $q_i = 1$, so its log-likelihood is 0.
# Then $D = -2 \sum_i \log q_i$. A smaller deviance means a closer fit.


# %%
def deviance_of(probability):
    given_to_truth = np.where(measured["chinstrap"] == 1, probability, 1 - probability)
    return -2 * np.log(given_to_truth).sum()


print(f"Saturated model: {abs(deviance_of(measured['chinstrap'])):.2f}")
print(f"With flipper length: {deviance_of(flipper_fit.predict(measured)):.2f}")
print(f"Baseline, the same probability for all: {deviance_of(overall_share):.2f}")

# %% [markdown]
# Deviance has the same role as the residual sum of squares in a linear model. `lk.glm` finds the
# coefficients that make it smallest, which is called *maximum likelihood*. The baseline's figure is
# the **null deviance**.

# %%
figures = lk.glance(flipper_fit)
print(f"Deviance {figures['deviance']:.2f}, null deviance {figures['null_deviance']:.2f}")
print(f"The drop is {figures['statistic']:.2f}, with a p-value of {figures['p_value']:.1g}")

# %% [markdown]
# Flipper length lowers the deviance by about 33. A predictor with no association would lower it by
# 1 on average, and by more than 3.84 in only 5% of samples. These figures come from the
# **chi-squared distribution** with one degree of freedom, which is the distribution of the square
# of a standard normal value ($1.96^2 = 3.84$). Chi-squared tests are introduced in
# [Lab 0](00-inference-by-simulation.ipynb). So the evidence of an association is strong, although
# most of the deviance remains.
#
# ## Profile intervals (extension)
#
# The familiar interval, the estimate ± 1.96 standard errors, is called a **Wald** interval. In a
# small sample it can be poor. Take 32 cars, and model whether the gearbox is manual (`am` is 1) by
# weight in thousands of pounds.

# %%
cars = lk.load("mtcars")
gearbox = lk.glm("am ~ wt", cars, family="binomial")
intervals = {m: lk.tidy(gearbox, conf_int=True, method=m).loc["wt"] for m in ["wald", "profile"]}
pd.DataFrame(intervals).loc[["estimate", "conf_low", "conf_high"]].round(2)

# %% [markdown]
# Heavier cars are less often manual, but the two intervals disagree about how much less.
#
# The **profile** interval keeps every slope that fits nearly as well as the best one: its deviance
# is at most 3.84 higher. We can find those slopes by hand. An `offset` is a term whose coefficient
# is fixed at 1, so it lets us choose the slope ourselves and estimate only the intercept.


# %%
def extra_deviance(forced_slope):
    forced = lk.glm(f"am ~ 1 + offset({forced_slope} * wt)", cars, family="binomial")
    return lk.glance(forced)["deviance"] - lk.glance(gearbox)["deviance"]


# %%
slopes = np.linspace(-8.5, -1.2, 40)
plt.plot(slopes, [extra_deviance(value) for value in slopes])
plt.axhline(3.84, color="grey", linestyle="--")
plt.plot(intervals["profile"][["conf_low", "conf_high"]], [3.84, 3.84], "ko")
plt.gca().set(xlabel="Forced slope (log-odds per 1,000 lb)", ylabel="Deviance above the best fit")
plt.show()

# %% [markdown]
# The curve crosses the dashed line at the two dots, which are `lk.tidy`'s profile limits. The curve
# is steeper on the right than on the left, but a Wald interval assumes that it is symmetric. That
# is why profile intervals are the default.

# %% [markdown] tags=["exercise"]
# ### A model for the bill
#
# Return to `penguins`. Fit a logistic regression of `species` on `bill_length_mm` alone, with
# Chinstrap as the event. Give the fitted model.

# %% tags=["solution"]
bill_fit = lk.glm("species ~ bill_length_mm", penguins, family="binomial")

lk.exercise(
    "bill_fit",
    insist="event",
    mistakes={
        "lk.glm('species ~ bill_depth_mm', penguins, 'binomial')": (
            "That uses the depth of the bill. Use its length."
        ),
        "lk.glm('species ~ bill_length_mm', penguins, 'binomial', event='Adelie')": (
            "That models the probability of Adelie. Make Chinstrap the event.",
            0.5,
        ),
    },
)

# %% [markdown] tags=["solution"]
# Chinstrap is the second level, so it is the event by default.

# %% [markdown] tags=["exercise"]
# ### An interval for the bill
#
# From `bill_fit`, give the 95% profile interval of the **odds ratio** for 1 mm of bill, as a dict
# with the keys `low` and `high`.

# %% tags=["solution"]
bill_row = lk.tidy(bill_fit, conf_int=True, exponentiate=True).loc["bill_length_mm"]
bill_interval = {"low": bill_row["conf_low"], "high": bill_row["conf_high"]}

lk.exercise(
    "bill_interval",
    points=2,
    mistakes={
        "{end: np.log(limit) for end, limit in bill_interval.items()}": (
            "That limit is on the log-odds scale. The question asks about the odds ratio.",
            0.5,
        ),
        "lk.tidy(bill_fit, True, True, method='wald').iloc[1, -2:].tolist()": (
            "That is the Wald limit. Ask for the profile interval.",
            0.5,
        ),
    },
    hints=["`lk.tidy` gave an odds ratio and its interval for the flipper. Use the same options."],
)

# %% [markdown] tags=["solution"]
# `conf_int=True` gives the profile interval for the slope, and `exponentiate=True` converts both
# limits to the odds scale. Even at the lower limit, one millimetre of bill doubles the odds.

# %% [markdown]
# ## A second predictor (extension)
#
# Predictors are added with `+`, as in a linear model. Chinstraps have longer bills as well as
# longer flippers. `lk.coef_table` shows two models side by side.
#
# **Predict first:** with bill length in the model, what will happen to the flipper's coefficient?

# %%
both = lk.glm("species ~ flipper_length_mm + bill_length_mm", penguins, family="binomial")
lk.coef_table({"flipper": flipper_fit, "flipper and bill": both})

# %% [markdown]
# It changes sign. The coefficient now compares birds *with the same bill length*, and that is a
# different question.
#
# A picture helps. The model gives an even chance where the log-odds are 0, which is a straight line
# through the two measurements.

# %%
b0, b_flipper, b_bill = both.coef
for (name, group), marker in zip(measured.groupby("species", observed=True), "o^"):
    plt.scatter(group["flipper_length_mm"], group["bill_length_mm"], marker=marker, label=name)
plt.plot(lengths, -(b0 + b_flipper * lengths) / b_bill, "k--", label="Even chance")
plt.gca().set(xlabel="Flipper length (mm)", ylabel="Bill length (mm)")
plt.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
plt.show()

# %% [markdown]
# Bill length alone separates the species almost completely. Now start at the left at a bill of 44
# mm, and move to the right. You cross from the Chinstrap side of the line to the Adelie side. That
# bill is long for a small bird, but it is less unusual for a large bird.
#
# The deviance shows how much the bill adds.

# %%
print(f"Baseline deviance: {deviance_of(overall_share):.1f}")
print(f"Flipper:           {deviance_of(flipper_fit.predict(measured)):.1f}")
print(f"Flipper and bill:  {deviance_of(both.predict(measured)):.1f}")

# %% [markdown] tags=["notes"]
# Collect predictions before running the model. Few students expect a change of sign. Ask
# which of the two flipper coefficients is "the true one". Neither is: they answer two questions.

# %% [markdown] tags=["exercise"]
# ### A bird on the beach
#
# A new bird has a flipper of 200 mm and a bill of 46 mm. According to `both`, what is the
# probability that it is an **Adelie**? Give one number between 0 and 1.

# %% tags=["solution"]
beach_bird = pd.DataFrame({"flipper_length_mm": [200], "bill_length_mm": [46]})
adelie_chance = 1 - both.predict(beach_bird).iloc[0]

lk.exercise(
    "adelie_chance",
    mistakes={
        "1 - adelie_chance": ("That is the probability of the event. Look at `both.event`.", 0.5),
        "both.predict(beach_bird, scale='link')": "Those are log-odds. Use the response scale.",
        "1 - flipper_fit.predict(beach_bird)": "That model ignores the bill. Use `both`.",
    },
)

# %% [markdown] tags=["solution"]
# `predict` gives the probability of the event, Chinstrap. There are only two species here, so the
# probability of Adelie is 1 minus that.

# %% [markdown] tags=["exercise"]
# ### Two signs
#
# A colleague is worried: "One model says that long flippers suggest Chinstrap, and the other says
# Adelie. One of them must be wrong." Reply in three or four sentences, and interpret the flipper's
# odds ratio in each model.

# %% [markdown] tags=["solution"]
# Neither is wrong. Among all the birds, each extra millimetre of flipper multiplies the odds of
# Chinstrap by about 1.14, because long flippers go with long bills, and long bills are typical of
# Chinstraps. Among birds with the same bill length, it multiplies those odds by about 0.84. The
# longer flipper then means a larger bird, for which that bill is less unusual.

# %% tags=["solution"]
lk.exercise(
    "two_signs",
    written=True,
    rubric={
        "Gives both odds ratios (about 1.14 and 0.84 per mm), as odds of a named species": 1,
        "Says that neither is wrong, as the second compares birds with the same bill length": 1,
    },
)

# %% [markdown]
# ## A missing prediction (extension)
#
# Let us use the model `both` to guess each bird's species: Chinstrap if its probability is above
# one half, and otherwise Adelie. There is a mistake in this cell. Can you see it from the table?

# %%
probability = both.predict(penguins)
guess = np.where(probability > 0.5, "Chinstrap", "Adelie")
pd.crosstab(guess, penguins["species"], rownames=["guess"], margins=True)

# %% [markdown]
# We have a guess for 220 birds, but only 219 were measured. `predict` returns one value for every
# row, with `NaN` where a predictor is missing. But `NaN > 0.5` is `False`, so our code called that
# bird an Adelie. That guess happens to be right, but it did not come from the model.

# %%
unknown = probability.isna()
penguins.assign(probability=probability, guess=guess).loc[
    unknown, ["flipper_length_mm", "bill_length_mm", "probability", "guess"]
]

# %% [markdown]
# The repair is to score only the birds that have a prediction, and to say how many have none.

# %%
correct = (guess == penguins["species"])[~unknown]
print(f"Right for {correct.mean():.1%} of {len(correct)} birds; {unknown.sum()} not predicted")
print(f"Baseline, always saying Adelie: {1 - overall_share:.1%}")

# %% [markdown]
# That is far above the baseline. It is also a little optimistic, since we scored the model on the
# birds that it learnt from. A fair score needs new rows, which is the subject of
# [Lab 7](07-judging-a-classifier.ipynb).

# %% [markdown]
# ## Practice on other data (extension)
#
# The last two exercises use 32 cars. Their fuel economy, `mpg`, is in miles per gallon.

# %%
cars = lk.load("mtcars")
cars.groupby("vs")["mpg"].agg(["size", "mean"]).round(1)

# %% [markdown] tags=["exercise"]
# ### A model for V engines
#
# In `cars`, `vs` is 0 for a V-shaped engine and 1 for a straight one. Fit a logistic regression for
# the probability that the engine is **V-shaped**, with fuel economy (`mpg`) as the only predictor.
# Give the fitted model.

# %% tags=["solution"]
engine_fit = lk.glm("vs ~ mpg", cars, family="binomial", event=0)

lk.exercise(
    "engine_fit",
    points=2,
    insist="event",
    mistakes={
        "lk.glm('vs ~ mpg', cars, family='binomial')": (
            "This models straight engines, since 1 is the event by default. Name the other event.",
            0.5,
        ),
        "lk.lm('vs ~ mpg', cars)": "That is a straight line. Use `lk.glm` and the binomial family.",
    },
)

# %% [markdown] tags=["solution"]
# V-shaped is the first level, so it has to be named with `event=0`. The slope is negative: the
# further a car goes on a gallon, the lower the odds of a V engine.

# %% [markdown] tags=["exercise"]
# ### An even chance
#
# According to `engine_fit`, at what fuel economy are the two kinds of
# engine equally probable? Compute it from the coefficients, and give one number in miles per
# gallon.

# %% tags=["solution"]
vs_intercept, vs_slope = engine_fit.coef
even_mpg = -vs_intercept / vs_slope

lk.exercise(
    "even_mpg",
    points=2,
    mistakes={
        "(0.5 - vs_intercept) / vs_slope": (
            "The line gives log-odds, not probability. What are the log-odds of an even chance?"
        ),
        "-vs_slope / vs_intercept": "The fraction is upside down. Solve the equation for `mpg`.",
        "(0.5 + vs_intercept) / -vs_slope": (
            "At an even chance the probability is 0.5, but the log-odds are not. What are they?"
        ),
    },
    hints=[
        "What are the odds when both kinds are equally probable? What are the log-odds?",
        "Set the intercept plus the slope times `mpg` equal to those log-odds. Solve for `mpg`.",
    ],
)

# %% [markdown] tags=["solution"]
# An even chance is log-odds of 0, so solve $b_0 + b_1 x = 0$ to get $x = -b_0 / b_1$. The choice of
# event does not matter here, because it changes both signs.

# %% [markdown]
# ## Recap
#
# - Logistic regression is a line for the log-odds of the event. Always check which level that is.
# - $e^{b}$ is an odds ratio. It multiplies the odds, not the probability.
# - A coefficient compares cases that are alike in the model's other predictors.
# - The fit makes the deviance as small as it can. Read it beside the null deviance.
# - A row with a missing predictor has a missing prediction. Do not let it turn into a class.
#
# ## Limits of the method
#
# - The log-odds must be close to a line in each predictor, and the rows must be independent.
# - The probabilities reflect the proportions of the species in the sample. On a beach with few
#   Chinstraps, ours would be too high. A Gentoo would be called one of the two species that the
#   model knows.
# - If a predictor splits the classes perfectly, there is no finite estimate. There is a remedy in
#   [Lab 6](06-interpreting-a-logistic-model.ipynb).
#
# ## Without labkit
#
# Give statsmodels a response of 0s and 1s. With a text response, its `glm` models the *first*
# level, and every sign changes. Its intervals are Wald intervals.

# %%
import statsmodels.formula.api as smf

both = lk.glm("species ~ flipper_length_mm + bill_length_mm", penguins, family="binomial")
plain = smf.logit("chinstrap ~ flipper_length_mm + bill_length_mm", measured).fit(disp=False)
pd.DataFrame({"statsmodels": plain.params.to_numpy(), "labkit": both.coef}).round(4)

# %% [markdown]
# By default, scikit-learn's `LogisticRegression` applies a penalty that moves the slopes towards
# zero. A very large `C` removes the penalty, and a small `tol` makes the search for the best fit
# more exact.

# %%
from sklearn.linear_model import LogisticRegression

predictors = measured[["flipper_length_mm", "bill_length_mm"]]
for name, c in {"default penalty": 1, "almost no penalty": 1e9}.items():
    learner = LogisticRegression(C=c, tol=1e-8, max_iter=1000)
    print(f"{name}: slopes {learner.fit(predictors, measured['chinstrap']).coef_[0].round(3)}")

# %% [markdown]
# Only the second pair of slopes agrees with ours. In R, after
# `lk.load("penguins").to_csv("penguins.csv", index=False)`:
#
# ```r
# penguins <- read.csv("penguins.csv", stringsAsFactors = TRUE)
# penguins <- droplevels(subset(penguins, species != "Gentoo"))
# both <- glm(species ~ flipper_length_mm + bill_length_mm, binomial, penguins)
# exp(cbind(coef(both), confint(both)))
# predict(both, penguins, type = "response")
# ```
