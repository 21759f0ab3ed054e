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
#     minutes: 230
#     prerequisites: [04-factors-and-interactions, 05-logistic-regression]
#     summary: Test a logistic model's terms, and report their effects as probabilities.
# ---

# %% [markdown]
# # Lab 6: Interpreting a logistic model
#
# Families in Bangladesh were told that their well held unsafe levels of arsenic. A few years later,
# only some had switched to another. **What goes with switching, and by how much?**
#
# By the end you can:
#
# - test one coefficient, a whole factor, or the difference between two levels;
# - report effects as probabilities, and compare them between kinds of model;
# - check a model's shape, and deal with separation and small samples;
# - correct the standard errors when rows come in clusters.
#
# New tools: `lk.wald_test`, `lk.margins`, `lk.plots.margins`, `lk.marginal_effects`,
# `link="probit"`, `lk.crosstab`, `lk.firth`, `lk.exact_logistic` and `lk.tidy(..., cluster=)`.
#
# **Core (90 minutes):** from the start to the end of "Marginal effects". The six extensions take
# about 140 minutes more, and each can be done without the others.

# %% [markdown] tags=["notes"]
# The core takes 90 minutes: the model 5, two tests 20, the factor 10, contrasts 10, probabilities
# 20, marginal effects and the written answer 25. The extensions take 140: other links 15, pseudo-R²
# 20, binned residuals 30, the empty cell 35, sample size 15, clusters 25. For a second class,
# choose binned residuals, the empty cell and clusters. For practice, set
# [case study B](case-b-admissions.ipynb), which uses the core, probit and pseudo-R².

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import labkit as lk

# %% [markdown]
# ## The households
#
# `arsenic` is in hundreds of micrograms per litre, and anything above 0.5 is unsafe. `distance` is
# the walk to the nearest safe well, in metres.

# %%
wells = lk.load("wells")
wells.describe().round(2)

# %% [markdown]
# `education` is the number of years that the head of the household spent at school. We group it
# into four stages, so that each stage can have its own effect: none, 1 to 5 years, 6 to 10, and
# more.

# %%
stages = ["none", "primary", "secondary", "higher"]
wells["schooling"] = pd.cut(wells["education"], [-1, 0, 5, 10, 20], labels=stages, ordered=False)
wells["switched"] = (wells["switch"] == "yes").astype(int)
print(f"Baseline: {wells['switched'].mean():.1%} of all households switched")
wells.groupby("schooling", observed=True)["switched"].agg(["size", "mean"]).round(3)

# %% [markdown]
# Switching is commonest where there is most schooling. But those households may also have worse
# wells, or shorter walks. A model lets us compare households that have the same arsenic and the
# same walk.

# %%
switch_fit = lk.glm("switch ~ arsenic + distance + schooling", wells, family="binomial")
switch_fit.summary()

# %% [markdown]
# More arsenic goes with more switching, and a longer walk with less. Each `schooling` row compares
# one stage with the reference level, `none`.
#
# ## Two tests of one coefficient
#
# Could the slope of `distance` be zero? The **Wald test** counts how many standard errors the
# estimate lies from zero. That is the summary's `z value`. Its square is the Wald statistic:
#
# $$W = \left(\frac{\text{estimate}}{\text{standard error}}\right)^2$$
#
# If the true slope is zero, $W$ has approximately a **chi-squared distribution** with one degree of
# freedom. With $k$ degrees of freedom, this is the distribution of the sum of $k$ squared,
# independent standard normal values, and its mean is $k$. Chi-squared tests are introduced in
# [Lab 0](00-inference-by-simulation.ipynb).

# %%
row = lk.tidy(switch_fit).loc["distance"]
print(f"By hand: {(row['estimate'] / row['std_error']) ** 2:.2f}")
print(f"lk.wald_test: {lk.wald_test(switch_fit, 'distance')['statistic']:.2f}")

# %% [markdown]
# The **likelihood-ratio test** fits the model again without the term, and asks how much the
# deviance $D$ rises. Its statistic is $D_{\text{without}} - D_{\text{with}}$, and is compared with
# the same chi-squared distribution. `lk.anova` does the subtraction, as it did for the F tests of
# [Lab 4](04-factors-and-interactions.ipynb).

# %%
no_distance = lk.glm("switch ~ arsenic + schooling", wells, family="binomial")
rise = lk.glance(no_distance)["deviance"] - lk.glance(switch_fit)["deviance"]
print(f"By hand: {rise:.2f}")
print(f"lk.anova: {lk.anova(no_distance, switch_fit)['statistic'].iloc[-1]:.2f}")

# %% [markdown]
# If distance made no difference, either statistic would exceed 3.84 in only 5% of samples. Both are
# above 70. In a large sample the two tests are close. Where they disagree, trust the likelihood
# ratio. The section "An empty cell" shows a case in which the Wald test fails.

# %% [markdown] tags=["exercise"]
# ### Community life
#
# `association` says whether someone in the household is active in a community organisation. Fit a
# logistic regression of `switch` on `arsenic`, `distance`, `schooling` and `association`. Give the
# fitted model.

# %% tags=["solution"]
wider = lk.glm("switch ~ arsenic + distance + schooling + association", wells, family="binomial")

lk.exercise(
    "wider",
    mistakes={
        "lk.glm('switch ~ association', wells, 'binomial')": "Keep the other three predictors too.",
        "lk.glm('switch ~ arsenic + distance + education + association', wells, 'binomial')": (
            "That uses years of `education`. Use the four stages in `schooling`.",
            0.5,
        ),
    },
)

# %% [markdown] tags=["solution"]
# This is `switch_fit` with one more term, so a likelihood-ratio test can compare the two.

# %% [markdown] tags=["exercise"]
# ### Does it add anything?
#
# Does `wider` fit better than `switch_fit` by more than chance would explain? Give the
# likelihood-ratio **statistic**, as one number.

# %% tags=["solution"]
association_statistic = lk.anova(switch_fit, wider)["statistic"].iloc[-1]

lk.exercise(
    "association_statistic",
    mistakes={
        "lk.anova(switch_fit, wider)['p_value'].iloc[-1]": (
            "That is the p-value. Give the statistic.",
            0.5,
        ),
        "lk.glance(wider)['statistic']": (
            "That tests all four predictors against none. Compare the new model with `switch_fit`."
        ),
        "association_statistic / 2": (
            "That is the gain in log-likelihood. The test uses the deviance, which is -2 times it."
        ),
        "lk.glance(lk.glm('switch ~ association', wells, 'binomial'))['statistic']": (
            "That tests `association` on its own. Keep the other three predictors in both models."
        ),
    },
)

# %% [markdown] tags=["solution"]
# Subtract the two deviances. The drop is below 3.84, so it is
# no more than chance often gives. That does not show that community life has no effect, only that
# these data do not establish one.

# %% [markdown]
# ## Testing a whole factor
#
# Here is a tempting argument: "`schoolingprimary` has a p-value of 0.17, so the evidence about
# schooling is mixed." **Predict first:** if we make `higher` the reference level, will any row of
# `schooling` still have a large p-value?

# %%
relevelled = wells.assign(schooling=lk.relevel(wells["schooling"], "higher"))
from_higher = lk.glm(switch_fit.formula, relevelled, family="binomial")
lk.coef_table({"against none": switch_fit, "against higher": from_higher})

# %% [markdown]
# `lk.coef_table` puts models side by side. (Its last two rows, AIC and BIC, are explained in
# [Lab 9](09-stepwise-selection.ipynb).) Now every stage has stars, which mark p-values below 0.05.
# Yet it is the same model, with the same predictions. The argument was a mistake: a row tests one
# *pair* of levels, and the choice of pairs was ours.
#
# The repair is a **joint test** that all three coefficients are zero. Its chi-squared statistic has
# three degrees of freedom (`df`), one for each coefficient, and does not depend on the reference.

# %%
no_schooling = lk.glm("switch ~ arsenic + distance", wells, family="binomial")
tests = {
    "Wald, against none": lk.wald_test(switch_fit, "schooling"),
    "Wald, against higher": lk.wald_test(from_higher, "schooling"),
    "Likelihood ratio": lk.anova(no_schooling, switch_fit).iloc[-1],
}
for name, test in tests.items():
    print(f"{name}: {test['statistic']:.2f} on {test['df']:.0f} df, p = {test['p_value']:.1g}")

# %% [markdown]
# The evidence is not mixed at all. Among households with the same arsenic and the same walk,
# switching differs with schooling.
#
# ## Contrasts
#
# Does `higher` differ from `primary`? No row of the summary answers this. Both are measured from
# `none`, so the gap between them is the difference of their coefficients: a **contrast**.

# %%
gap = switch_fit.coef["schoolinghigher"] - switch_fit.coef["schoolingprimary"]
print(f"Difference in log-odds {gap:.4f}, which is an odds ratio of {np.exp(gap):.2f}")

# %% [markdown]
# Standard errors cannot be subtracted like that. Write the hypothesis as an equation, and
# `lk.wald_test` works out the error of the left side minus the right.

# %%
lk.wald_test(switch_fit, "schoolinghigher = schoolingprimary")

# %% [markdown]
# The estimate is the difference that we computed, and its interval does not include 0. Apart from
# the sign, it is also the `schoolingprimary` row of the model that had `higher` as its reference.

# %% [markdown] tags=["exercise"]
# ### From primary to secondary
#
# From `switch_fit`, compute the **odds ratio** of switching for `secondary` schooling against
# `primary`. Give one number.

# %% tags=["solution"]
secondary_ratio = np.exp(
    lk.wald_test(switch_fit, "schoolingsecondary = schoolingprimary")["estimate"]
)

lk.exercise(
    "secondary_ratio",
    mistakes={
        "np.exp(switch_fit.coef['schoolingsecondary'])": "That compares `secondary` with `none`.",
        "np.log(secondary_ratio)": "That is the difference in log-odds. Make it an odds ratio.",
        "1 / secondary_ratio": ("That is `primary` against `secondary`. Reverse the order.", 0.5),
        "np.subtract(*np.exp(switch_fit.coef[['schoolingsecondary', 'schoolingprimary']]))": (
            "Log-odds subtract, but odds ratios divide. Subtract before you exponentiate."
        ),
    },
)

# %% [markdown] tags=["solution"]
# Subtract the two coefficients, so that the reference cancels, and exponentiate. The odds are about
# 46% higher with secondary schooling. Refitting with `primary` as the reference gives the same.

# %% [markdown]
# ## From odds to probabilities
#
# A health worker wants to know how many households in a hundred will switch. That depends on all
# the predictors, so to compare stages of schooling we must choose values for the other two.
#
# One way is to hold them **at their means**, and predict for that one imaginary household.

# %%
typical = pd.DataFrame({"schooling": stages})
typical["arsenic"] = wells["arsenic"].mean()
typical["distance"] = wells["distance"].mean()
typical.assign(probability=switch_fit.predict(typical)).round(3)

# %% [markdown]
# The other way keeps the real households. Give every one of them the same schooling, leave their
# wells and walks as they are, and **average the predictions**.

# %%
for stage in stages:
    print(f"{stage:>9}: {switch_fit.predict(wells.assign(schooling=stage)).mean():.3f}")

# %% [markdown]
# `lk.margins` does both, with intervals. It averages unless you ask for `others="means"`.

# %%
averaged = lk.margins(switch_fit, at="schooling")
at_means = lk.margins(switch_fit, at="schooling", others="means")
averaged.assign(estimate_at_means=at_means["estimate"]).round(3)

# %% [markdown]
# The model expects 56 households in a hundred to switch with no schooling, and 70 with higher.
#
# The two methods differ because the curve bends. Two households with log-odds of 0 and 4 have
# probabilities of 0.50 and 0.98, which average 0.74. At their mean log-odds, 2, the probability is
# 0.88. Our gap is small, but always say which method you used.
#
# For a numeric predictor, give `at` the values that you want.

# %%
by_walk = lk.margins(switch_fit, at={"distance": range(0, 301, 10), "arsenic": [0.6, 3]})
ax = lk.plots.margins(by_walk)
ax.set(xlabel="Walk to a safe well (m)", ylabel="Averaged probability of switching", ylim=(0, 1))
ax.get_legend().set_title("Arsenic (100 µg/L)")
plt.show()

# %% [markdown]
# Both curves fall as the walk lengthens. A household with high arsenic (3) and a walk of about 130
# m is as likely to switch as one with low arsenic (0.6) and no walk at all. The bands widen to the
# right, where there are few households.

# %% [markdown] tags=["exercise"]
# ### A safe well nearby
#
# According to `switch_fit`, how much higher is the **averaged** probability of switching if every
# household is 10 m from a safe well than if every household is 100 m from one? Give the difference
# of the two probabilities, as one number between 0 and 1.

# %% tags=["solution"]
near, far = lk.margins(switch_fit, at={"distance": [10, 100]})["estimate"]
nearby_gain = near - far

lk.exercise(
    "nearby_gain",
    points=2,
    mistakes={
        "np.subtract(*lk.margins(switch_fit, {'distance': [10, 100]}, others='means').estimate)": (
            "That is for one household at the means. Average over the real households instead.",
            0.5,
        ),
        "-90 * switch_fit.coef['distance']": "That is the change in log-odds, not in probability.",
        "near / far": "That is the ratio of the two probabilities. Give their difference.",
        "near": "That is the probability at 10 m. Subtract the one at 100 m.",
    },
    hints=[
        "You need two averaged probabilities, one for each distance.",
        "Give `lk.margins` both distances in `at`. Or predict for `wells.assign(distance=10)` and "
        "take the mean, and then do the same for 100.",
    ],
)

# %% [markdown] tags=["solution"]
# Set every distance to 10, predict and average; do the same at 100; subtract. The answer is about
# 18 more households in a hundred.

# %% [markdown]
# ## Marginal effects
#
# A **marginal effect** is a slope on the probability scale. To find it, add a very small amount $h$
# to one predictor $x$, and divide the change in the probability $p$ by $h$. In a logistic model
# where $x$ appears once, with coefficient $b$, the result is:
#
# $$\frac{p(x + h) - p(x)}{h} \approx b\,p\,(1 - p)$$

# %%
shifted = wells.assign(arsenic=wells["arsenic"] + 0.0001)
slopes = (switch_fit.predict(shifted) - switch_fit.predict(wells)) / 0.0001

plt.scatter(switch_fit.predict(wells), slopes, s=8)
plt.axhline(slopes.mean(), color="black", linestyle="--")
plt.gca().set(xlabel="Probability of switching", ylabel="Change in probability per 100 µg/L")
plt.show()

# %% [markdown]
# One coefficient gives many slopes. The slope is largest for a household whose probability is 0.5,
# where it is a quarter of the coefficient. It is small where the probability is near 0 or 1. The
# dashed line is their mean, the **average marginal effect**.

# %%
print(f"By hand, for arsenic: {slopes.mean():.4f}")
lk.marginal_effects(switch_fit)[["estimate", "conf_low", "conf_high"]].round(4)

# %% [markdown]
# On average, the probability of switching rises at a rate of about 11 percentage points per 100
# µg/L, and falls at 0.2 points per metre. For a factor, the effect is the difference between two
# averaged probabilities: `higher` is about 14 points above `none`, as we found above.

# %% [markdown] tags=["notes"]
# Ask for the difference between "11 percentage points" and "11 per cent". Then ask whether arsenic
# matters fifty times as much as distance. It does not: one unit is 100 µg/L and the other a metre.

# %% [markdown] tags=["exercise"]
# ### Tell the health worker
#
# A draft report says: "The odds ratio for higher schooling is 1.87, so keeping people at school
# would make them 87% more likely to switch." Say what is wrong with it, and write a better version
# from the output above. Use three or four sentences in all.

# %% [markdown] tags=["solution"]
# The 87% applies to the odds, not the probability, and a survey cannot show what keeping people at
# school would do. Better: "Comparing households with the same arsenic and the same walk, about 70
# in a hundred switch where the head has higher schooling, against 56 where the head has none. The
# gap is 14 percentage points (95% interval 7 to 20). These households may differ in other ways,
# such as wealth."

# %% tags=["solution"]
lk.exercise(
    "health_worker",
    written=True,
    rubric={
        "Says that the 87% applies to the odds, not to the probability": 1,
        "Gives probabilities or percentage points, and names the two groups compared": 1,
        "Says that the survey does not show what more schooling would cause": 1,
    },
)

# %% [markdown]
# ## Probit and the straight line (extension)
#
# The logistic curve is not the only S-shaped curve. A **probit** model uses
# $p = \Phi(b_0 + b_1 x_1 + \dots)$, where $\Phi(z)$ is the probability that a standard normal value
# is below $z$. The **linear probability model** is the straight line through the 0s and 1s that we
# tried in [Lab 5](05-logistic-regression.ipynb): $p = b_0 + b_1 x_1 + \dots$

# %%
models = {
    "logit": switch_fit,
    "probit": lk.glm(switch_fit.formula, wells, family="binomial", link="probit"),
    "linear": lk.lm("switched ~ arsenic + distance + schooling", wells),
}
pd.DataFrame({name: model.coef for name, model in models.items()}).round(4)

# %% [markdown]
# The logit's slopes are about 1.6 times the probit's, and four or five times the line's.
#
# **Predict first:** how far apart will their average marginal effects be?

# %%
effects = {name: lk.marginal_effects(model)["estimate"] for name, model in models.items()}
pd.DataFrame(effects).round(4)

# %% [markdown]
# They are almost the same. The coefficients were on three different scales; these are all on one.
# Only the logit's coefficients turn into odds ratios, so never exponentiate a probit's.
#
# The line's coefficients *are* its marginal effects, so they are easy to read. But it still gives
# impossible predictions.

# %%
on_line = models["linear"].predict(wells)
print(f"{(on_line > 1).sum()} households get a probability above 1, up to {on_line.max():.2f}")

# %% [markdown]
# The line has a second problem. Ordinary standard errors assume that every row has the same
# variance, but a 0/1 outcome has variance $p(1 - p)$, which changes with $p$. **Robust standard
# errors** drop that assumption: they estimate each row's variance from its own squared residual.
# Ask for them with `robust=True`.

# %%
line_errors = {
    "ordinary": lk.tidy(models["linear"])["std_error"],
    "robust": lk.tidy(models["linear"], robust=True)["std_error"],
}
pd.DataFrame(line_errors).round(5)

# %% [markdown]
# Here they differ little, because most of the probabilities are near one half, where $p(1 - p)$ is
# almost constant. Report the robust ones for any linear probability model.
#
# ## Pseudo-R² (extension)
#
# A logistic model has no R², but there are several substitutes. McFadden's is the share of the null
# deviance that the model removes:
#
# $$R^2_{\text{McFadden}} = 1 - \frac{D}{D_{\text{null}}}$$
#
# Tjur's is the mean predicted probability of the rows with the event, minus that of the rows
# without it. Both are 0 for the baseline and 1 for a perfect model.

# %%
figures = lk.glance(switch_fit)
print(f"McFadden, by hand: {1 - figures['deviance'] / figures['null_deviance']:.3f}")
figures[["mcfadden", "tjur", "cox_snell", "nagelkerke"]]

# %% [markdown]
# The other two are Cox and Snell's $1 - e^{-(D_{\text{null}} - D)/n}$, for $n$ rows, and
# Nagelkerke's, which divides that by its largest possible value. The largest of the four is nearly
# twice the smallest. Say which you report.

# %% [markdown] tags=["exercise"]
# ### Tjur's R² for any model
#
# Write a function `tjur(outcome, probability)` that returns Tjur's R². Both inputs are pandas
# Series: `outcome` holds 0s and 1s, and `probability` holds the predicted probabilities of a 1. To
# test it, compare `tjur(wells["switched"], switch_fit.fitted)` with the output above.


# %% tags=["solution"]
def tjur(outcome, probability):
    return probability[outcome == 1].mean() - probability[outcome == 0].mean()


lk.exercise(
    "tjur",
    points=2,
    compare=(
        "[tjur(pd.Series(y), pd.Series([0.9, 0.2, 0.6, 0.4, 0.75]))"
        " for y in ([1, 0, 1, 0, 1], [1, 0, 0, 1, 0])]"
    ),
    mistakes={
        "lambda y, p: p[y == 0].mean() - p[y == 1].mean()": (
            "Subtract the other way: the rows with the event come first.",
            0.5,
        ),
        "lambda y, p: p[y == 1].mean() - p.mean()": "Take the second mean over the 0s only.",
    },
    hints=[
        "You need two means of `probability`, each over some of the rows.",
        "`probability[outcome == 1]` keeps the rows that have the event.",
    ],
)

# %% [markdown] tags=["solution"]
# Split the probabilities by the real outcome, and subtract the two means. The function needs only
# outcomes and probabilities, so it works for any model that predicts a probability.

# %% [markdown] tags=["exercise"]
# ### Tiny p-values, tiny R²
#
# Each predictor in `switch_fit`, tested as a whole, has a p-value far below 0.001. Yet McFadden's
# R² is about 0.05. What follows?

# %% tags=["solution"]
small_r2 = "b"

lk.exercise(
    "small_r2",
    choices=[
        "The model predicts only 5% of the households correctly",
        "The associations are clear, but one household's choice is hard to predict",
        "The model fits so poorly that its estimates are too uncertain to report",
        "The p-values show that the model predicts well, whatever the R² says",
    ],
    mistakes={
        '"a"': "Always guessing `yes` is right more than half the time. What is 5% a share of?",
        '"c"': "Uncertainty is shown by the intervals. Look at the one for arsenic.",
        '"d"': "With 3,020 rows, even a weak association gets a small p-value.",
    },
)

# %% [markdown] tags=["solution"]
# A p-value measures the evidence that there is an association. A pseudo-R² measures how well the
# model separates the individuals who switch from those who do not. A gap of 14 points matters to a
# district, but most households still have a probability that is not far from one half.

# %% [markdown]
# ## Binned residuals (extension)
#
# Our model assumes that the log-odds are a straight line in each predictor. To check this we look
# at the residuals, $y - p$. But $y$ is 0 or 1, so a plot of single residuals shows two bands and
# little else.
#
# A **binned residual** is the mean of $y - p$ in a group, or *bin*, of similar rows. It is the
# share that really switched, minus the share that the model expects. `pd.qcut` makes bins with
# about equal numbers of rows, here by distance.

# %%
checked = wells.assign(residual=wells["switched"] - switch_fit.fitted)
by_distance = checked.groupby(pd.qcut(checked["distance"], 20), observed=True)
ax = by_distance[["distance", "residual"]].mean().plot.scatter("distance", "residual")
ax.axhline(0, color="grey")
ax.set(xlabel="Mean walk in the bin (m)", ylabel="Mean residual", ylim=(-0.25, 0.25))
plt.show()

# %% [markdown]
# A bin has about 150 households, so chance alone gives its mean a standard error of about
# $\sqrt{0.25 / 150} = 0.04$. If the model is right, about 95% of the points lie within 0.08 of
# zero, with no pattern. Here two or three points are slightly further out, but there is no clear
# curve. So we keep the term for distance as it is.
#
# For a two-class response, the second panel of `lk.plots.diagnostics` shows binned residuals too.
# Its bins are made from the fitted probability, so they can hide a fault in one predictor. Check
# each predictor as well.

# %% [markdown] tags=["exercise"]
# ### Check the arsenic term
#
# Divide the rows of `checked` into 20 bins of `arsenic` with `pd.qcut`. Draw one point for each
# bin, with its mean arsenic on the x axis and its mean residual on the y axis. Label both axes, and
# give the Axes.

# %% tags=["solution"]
arsenic_bins = checked.groupby(pd.qcut(checked["arsenic"], 20), observed=True)
bin_means = arsenic_bins[["arsenic", "residual"]].mean()
binned_plot = bin_means.plot.scatter(
    "arsenic", "residual", xlabel="Mean arsenic in the bin (100 µg/L)", ylabel="Mean residual"
)

lk.exercise(
    "binned_plot",
    points=2,
    mistakes={
        "checked.plot.scatter('arsenic', 'residual')": (
            "That has a point for each household. Take the means of the bins first."
        ),
    },
    hints=["Copy the cell above. `distance` must change in three places, and so must the label."],
)

# %% [markdown] tags=["solution"]
# The points form an arch: below zero at both ends and above it in the middle. In the lowest bin, 22
# fewer households in a hundred switch than the model expects. So the log-odds are not a straight
# line in arsenic.

# %% [markdown]
# A logarithm lets the log-odds rise quickly at low levels of arsenic and slowly at high ones. The
# next cell tries it, with `log()` in the formula, as in an extension of
# [Lab 3](03-checking-a-model.ipynb). It also checks whether our results for schooling depend on
# this choice.

# %%
logged = lk.glm("switch ~ log(arsenic) + distance + schooling", wells, family="binomial")
for name, candidate in {"arsenic": switch_fit, "log(arsenic)": logged}.items():
    shares = lk.margins(candidate, at="schooling")["estimate"].round(2).tolist()
    print(f"{name:>12}: deviance {lk.glance(candidate)['deviance']:.0f}, by schooling {shares}")

# %% [markdown]
# The deviance falls by 32 with no extra coefficient, so the logarithm fits better, and a report
# about arsenic should use it. The probabilities for schooling hardly change. The logarithm does not
# repair everything: where arsenic is just above 0.5, fewer households switch than the model
# predicts.

# %% [markdown]
# ## An empty cell (extension)
#
# These data come from an intensive care unit. `coma` records the state of each of 200 patients on
# arrival: no coma, a stupor (nearly unconscious), or a coma. Before fitting a model, count the
# outcomes in each group.

# %%
icu = lk.load("icu")
lk.crosstab(icu, "coma", "died")

# %% [markdown]
# All five patients in a stupor died.
#
# **Predict first:** what are their odds of dying, and so what will their coefficient be?

# %% tags=["warns"]
separated = lk.glm("died ~ coma", icu, family="binomial")
separated.coef.round(2)

# %% [markdown]
# Their odds are 5 to 0, and labkit is right to warn us. The larger the coefficient, the better the
# fit, so there is no best value. This is **separation**: the predictors predict the outcome of some
# rows perfectly. It is called *complete* if this is true of all the rows, and *quasi-complete*
# otherwise.
#
# Most software just stops at some large number. Here is what statsmodels reports, with no warning.

# %%
import statsmodels.api as sm

zero_one = icu.assign(died=(icu["died"] == "Yes").astype(int))
unwarned = sm.GLM.from_formula("died ~ coma", zero_one, family=sm.families.Binomial()).fit()
print(f"Wald p-value for a stupor: {unwarned.pvalues['coma[T.Stupor]']:.2f}")

# %% [markdown]
# This p-value suggests that there is no evidence about the state with the worst outcome in the
# unit. That is wrong. As the estimate grows, its standard error grows even faster, so the Wald
# statistic falls to zero.
#
# The likelihood-ratio test needs only the deviances, and still works.

# %%
no_coma = lk.glm("died ~ 1", icu, family="binomial")
test = lk.anova(no_coma, separated).iloc[-1]
print(f"coma: {test['statistic']:.1f} on {test['df']:.0f} df, p = {test['p_value']:.1g}")

# %% [markdown]
# So keep the predictor. But five deaths do not prove that death is certain, and we want an estimate
# that says so. An old remedy is to add half a patient to every cell of the table.

# %%
padded = lk.crosstab(icu, "coma", "died").table + 0.5
padded_odds = padded["Yes"] / padded["No"]
(padded_odds / padded_odds["None"]).round(2)

# %% [markdown]
# **Firth's method** extends that idea to any logistic model, by a small penalty on extreme
# coefficients. With a single factor it gives exactly our odds ratios.

# %%
firth = lk.firth("died ~ coma", icu)
ratios = lk.tidy(firth, conf_int=True, exponentiate=True)
ratios.loc[["comaStupor", "comaComa"], ["estimate", "conf_low", "conf_high"]].round(2)

# %% [markdown]
# Report the interval, and not only the estimate. Against patients with no coma, those in a stupor
# have at least about 7 times the odds of dying, and five patients can say very little about the
# upper end. Another remedy is to merge `Stupor` with `Coma`, if a doctor agrees that they belong
# together.
#
# Firth's intervals are still approximate. **Exact logistic regression** uses no large-sample
# approximation. It keeps the total number of deaths fixed, and counts all the ways in which they
# could be shared among the patients. For a table with two rows and two columns, this is Fisher's
# exact test from [Lab 0](00-inference-by-simulation.ipynb).

# %%
exact = lk.tidy(lk.exact_logistic("died ~ coma", icu), conf_int=True, exponentiate=True)
exact[["estimate", "conf_low", "conf_high", "p_value"]].round(5)

# %% [markdown]
# The estimate for a stupor is infinite again, but the lower limit and the p-value are valid: the
# odds ratio is at least about 5. Exact intervals cover the true value *at least* 95% of the time,
# so they tend to be wider than others. The counting is practical only for small samples with few
# predictors. Use Firth's method when you need predictions.

# %% [markdown] tags=["notes"]
# Stop at the Wald p-value, and ask who would have dropped the term. Students also propose deleting
# the five patients; ask what the model would then say about the next patient in a stupor.

# %% [markdown] tags=["exercise"]
# ### Five gears
#
# In `lk.load("mtcars")`, every car with five gears has a manual gearbox (`am` is 1). Fit
# `am ~ factor(gear)` by Firth's method. (`factor()` treats the numbers as groups, as in an
# extension of [Lab 4](04-factors-and-interactions.ipynb).) What probability of being manual does it
# give a car with `gear` equal to 5? Give one number between 0 and 1.

# %% tags=["solution"]
gear_fit = lk.firth("am ~ factor(gear)", lk.load("mtcars"))
five_gears = pd.DataFrame({"gear": [5]})
manual_chance = gear_fit.predict(five_gears).iloc[0]

lk.exercise(
    "manual_chance",
    points=2,
    mistakes={
        "1.0": "That is the ordinary fit, which is certain after five cars. Use `lk.firth`.",
        "manual_chance / (1 - manual_chance)": "Those are the odds. Turn them into a probability.",
        "1 / (1 + np.exp(-gear_fit.coef.iloc[-1]))": "The log-odds need the intercept too.",
        "lk.firth('am ~ gear', lk.load('mtcars')).predict(five_gears)": (
            "That treats `gear` as a number. Write `factor(gear)` in the formula."
        ),
        "np.exp(gear_fit.coef.iloc[-1])": (
            "That is an odds ratio against three gears. Use `predict` for a probability."
        ),
    },
)

# %% [markdown] tags=["solution"]
# Five manual cars and no automatic ones become 5.5 and 0.5, so the probability is 5.5 / 6. That is
# high, but it allows that a five-gear car could be automatic.

# %% [markdown]
# ## How many rows are enough? (extension)
#
# Separation is most common in small samples, and it is not their only problem. Let us treat our
# 3,020 households as a population, in which the slope of arsenic is 0.46 in the model below. We
# draw 100 samples of each of three sizes, and fit the model to each.
#
# **Predict first:** can a sample of 30 households give a slope with the wrong sign?


# %%
def arsenic_slope(rows, seed):
    sample = wells.sample(rows, replace=True, random_state=seed)
    return lk.glm("switch ~ arsenic + distance", sample, family="binomial").coef["arsenic"]


sampled = {rows: [arsenic_slope(rows, seed) for seed in range(100)] for rows in [30, 100, 1000]}
pd.DataFrame(sampled).quantile([0.05, 0.5, 0.95]).round(2)

# %% [markdown]
# Yes. Each column is a sample size, and the rows are the 5th, 50th and 95th percentiles of the
# slopes. With 30 households, more than 5% of the slopes are negative, and more than 5% are over
# four times too large. Small samples also tend to give slopes that are too far from zero.
#
# What matters most is the number of rows in the **rarer** class. A common rough rule asks for at
# least 10 of them for each coefficient other than the intercept. The 200 intensive care patients
# include only 40 deaths, which is enough for about four coefficients. The rule is a minimum: it
# does not promise narrow intervals. To plan a study, simulate it as we did here.

# %% [markdown] tags=["exercise"]
# ### Plan a study
#
# About 5% of patients return to a hospital within a week. You plan a logistic model with age as a
# number and region as a factor with four levels. By the rough rule above, how many patients do you
# need? Give one whole number.

# %% tags=["solution"]
patients_needed = 800

lk.exercise(
    "patients_needed",
    mistakes={
        "40": ("That is the number who must return. How many patients does that take?", 0.5),
        "400": "A factor with four levels needs more than one coefficient.",
        "1000": ("Count neither the intercept nor the reference level.", 0.5),
    },
    hints=["Count the coefficients first, then the patients who must return, then all patients."],
)

# %% [markdown] tags=["solution"]
# Age has one coefficient and region has three. Four coefficients need 40 patients who return, and
# 40 is 5% of 800.

# %% [markdown]
# ## Clustered rows (extension)
#
# Every standard error so far has assumed that the rows are independent. No warning appears when
# they are not. To see what happens, we enter each household four times.
#
# **Predict first:** what happens to the standard errors?

# %%
copies = pd.concat([wells.assign(household=wells.index)] * 4)
repeated = lk.glm(switch_fit.formula, copies, family="binomial")
errors = {
    "original": lk.tidy(switch_fit)["std_error"],
    "four copies": lk.tidy(repeated)["std_error"],
    "copies, clustered": lk.tidy(repeated, cluster="household")["std_error"],
}
pd.DataFrame(errors).round(4)

# %% [markdown]
# They halve, although we have no new information. A **cluster** is a group of rows that may
# resemble each other. **Clustered standard errors** treat each cluster, and not each row, as the
# independent unit. Here they are close to the original errors.
#
# Real data often have clusters that are harder to notice. In a trial, 50 children were each tested
# for bacteria up to five times. The column `y` is `y` (yes) if bacteria were found and `n` if not.
# `ap` is `a` for the active drug or `p` for a placebo (a treatment with no drug in it), and `ID` is
# the child. The coefficient `app` is for `ap` at its level `p`.

# %%
bacteria = lk.load("bacteria")
trial = lk.glm("y ~ ap + week", bacteria, family="binomial")
placebo = {
    "independent rows": lk.tidy(trial).loc["app"],
    "clustered by child": lk.tidy(trial, cluster="ID").loc["app"],
}
pd.DataFrame(placebo).round(3)

# %% [markdown]
# Children on the placebo have higher odds of carrying the bacteria, and the estimate does not move.
# But the evidence comes from 50 children, not 220 tests. The standard error grows by more than a
# quarter, and the p-value goes from 0.02 to 0.07.

# %% [markdown] tags=["exercise"]
# ### Three treatments
#
# In `bacteria`, `trt` has three levels: the placebo, and two groups on the drug that differ in how
# regularly the children took it. Fit a logistic regression of `y` on `trt` and `week`, with `week`
# as a number. Give the fitted model.

# %% tags=["solution"]
three_arms = lk.glm("y ~ trt + week", bacteria, family="binomial")

lk.exercise(
    "three_arms",
    mistakes={"trial": "That uses `ap`, which has two levels. Use `trt`."},
)

# %% [markdown] tags=["solution"]
# The clusters do not change the fit. They change only the standard errors and the tests.

# %% [markdown] tags=["exercise"]
# ### Do the treatments differ?
#
# In `three_arms`, give the p-value of the **joint** Wald test of `trt`, allowing for the repeated
# tests of each child. `lk.wald_test` takes `cluster=` too.

# %% tags=["solution"]
treatment_p = lk.wald_test(three_arms, "trt", cluster="ID")["p_value"]

# %% [markdown] tags=["solution"]
# The same test in statsmodels follows. Programs differ in the small-sample correction that they
# apply to clustered errors, so their p-values differ a little. All three of these are accepted.

# %% tags=["solution"]
from statsmodels.formula.api import logit


def statsmodels_p(corrected):
    rows = bacteria.assign(positive=(bacteria["y"] == "y").astype(int))
    clusters = {"groups": rows["ID"].factorize()[0], "use_correction": corrected}
    unfitted = logit("positive ~ trt + week", rows)
    result = unfitted.fit(disp=False, cov_type="cluster", cov_kwds=clusters)
    return float(result.wald_test_terms(scalar=True).table.loc["trt", "pvalue"])


print(f"labkit: {treatment_p:.3f}")
print(f"statsmodels: {statsmodels_p(True):.3f}, or {statsmodels_p(False):.3f} with no correction")

lk.exercise(
    "treatment_p",
    points=2,
    also=["statsmodels_p(True)", "statsmodels_p(False)"],
    hints=[
        "Give `lk.wald_test` the model, the factor's name, and the column that names the child."
    ],
    mistakes={
        "lk.wald_test(three_arms, 'trt')['p_value']": (
            "That counts every test as a new child. Name the column that marks the clusters."
        ),
        "lk.tidy(three_arms, cluster='ID').loc['trtdrug', 'p_value']": (
            "That row compares one level with the placebo. Test the whole factor."
        ),
        "lk.wald_test(three_arms, 'trt', cluster='ID')['statistic']": (
            "That is the statistic. Give the p-value.",
            0.5,
        ),
        "lk.wald_test(three_arms, 'trt', cluster='week')['p_value']": (
            "The repeated tests belong to a child, not to a week. Which column names the child?"
        ),
    },
)

# %% [markdown] tags=["solution"]
# Naming the factor tests both of its coefficients, and `cluster="ID"` counts children. Once more a
# p-value below 0.05 rises above it. It has to be a Wald test here, because the likelihood-ratio
# test assumes independent rows.

# %% [markdown]
# ## Recap
#
# - Test a factor as a whole, then use contrasts for the pairs that you care about.
# - Report probabilities or marginal effects, and say whether they are averaged or at the means.
# - Logit, probit and linear coefficients are on different scales. Compare their marginal effects.
# - Check the shape of each numeric term with binned residuals.
# - An empty cell gives an infinite estimate. Use the likelihood ratio, and Firth's or exact
#   methods.
# - The rarer class limits how many coefficients you can estimate.
# - When rows share a person or a place, cluster the errors.
#
# ## Limits of the method
#
# - A marginal "effect" is a comparison. It is a cause only if nothing else differs between groups.
# - Try enough contrasts and one will look significant. Choose them before you see the estimates.
# - Clustered errors need several dozen clusters. They correct the standard errors, but not the
#   estimates. Models for the clusters themselves are the subject of
#   [Lab 16](16-grouped-data.ipynb).
# - Neighbours share wells and advice, and `wells` does not say who lives where. Our own intervals
#   are probably too narrow.
#
# ## Without labkit
#
# In statsmodels, `get_margeff` gives average marginal effects. It does not know that a factor's 0/1
# columns belong together, so we compare only the two slopes.

# %%
import statsmodels.formula.api as smf

plain = smf.logit("switched ~ arsenic + distance + schooling", wells).fit(disp=False)
print(f"Joint Wald test: {plain.wald_test_terms(scalar=True).table.statistic['schooling']:.2f}")
plain_effects = plain.get_margeff().summary_frame()["dy/dx"]
our_effects = lk.marginal_effects(switch_fit)["estimate"]
pd.DataFrame({"statsmodels": plain_effects, "labkit": our_effects}).dropna().round(4)

# %% [markdown]
# In R, after `lk.load("wells").to_csv("wells.csv", index=False)`:
#
# ```r
# wells <- read.csv("wells.csv", stringsAsFactors = TRUE)
# stages <- c("none", "primary", "secondary", "higher")
# wells$schooling <- cut(wells$education, c(-1, 0, 5, 10, 20), stages)
# fit <- glm(switch ~ arsenic + distance + schooling, binomial, wells)
# drop1(fit, test = "LRT")
# car::linearHypothesis(fit, "schoolinghigher = schoolingprimary")
# mean(predict(fit, transform(wells, schooling = "higher"), type = "response"))
# ```
#
# R's `logistf` package fits Firth's model, and `sandwich::vcovCL` gives clustered errors.
