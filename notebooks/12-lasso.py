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
#     minutes: 155
#     prerequisites: [06-interpreting-a-logistic-model, 09-stepwise-selection]
#     summary: Shrink coefficients with a penalty, and choose its size by cross-validation.
# ---

# %% [markdown]
# # Lab 12: The lasso
#
# A radar in Labrador sends pulses into the ionosphere. A "good" return shows structure in the
# ionosphere, and a "bad" one does not. **With 34 numbers for each return and only 351 returns, how
# can we separate good from bad without fitting the noise?**
#
# By the end you can:
#
# - explain how a penalty shrinks coefficients, and why the lasso sets some to zero;
# - read a coefficient path, and choose a penalty by AIC, BIC or cross-validation;
# - say how much that choice depends on the folds;
# - choose among the lasso, ridge and the elastic net.
#
# New tools: `lk.lasso`, `lk.cv_lasso`, `lk.repeat_cv_lasso`, `lk.plots.lasso_path` and
# `lk.plots.cv`.
#
# **Core (90 minutes):** every section whose heading does not end with "(extension)". The extensions
# take about 65 minutes more, and the core does not need them.

# %% [markdown] tags=["notes"]
# The core, with its exercises: the data 10 minutes, the penalty 25, the path 12, cross-validation
# 18, other folds and the recap 25. The extensions: AIC and BIC 10, ridge 10, the test rows 15, body
# fat 20, scikit-learn 10. Students read a path from left to right, but the predictors enter from
# right to left. Point this out more than once.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import labkit as lk

# %% [markdown]
# ## Radar returns
#
# The columns `V1` to `V34` describe the echo, each on a scale from -1 to 1, and `Class` says
# whether it is good or bad. Before modelling, let us see whether every column varies.

# %%
returns = lk.load("ionosphere")
print(f"{len(returns)} returns, of which {(returns['Class'] == 'good').mean():.1%} are good")
returns.drop(columns="Class").nunique().nsmallest(3).to_frame("distinct values")

# %% [markdown]
# Always saying "good" is right 64% of the time, which is our baseline. `V2` is a constant. It
# carries no information, and it cannot be standardised, since its standard deviation is 0. We drop
# it.

# %%
radar = returns.drop(columns="V2")
lk.plots.correlation(radar)

# %% [markdown]
# The alternating pattern shows that the odd-numbered columns are correlated with each other. They
# measure the same part of the signal at successive pulses.
#
# Let us list each pair once, and count the correlations that are stronger than 0.4. There is a
# mistake in the count. Can you see it from the figure?

# %%
pairs = radar.drop(columns="Class").corr().stack()
pairs = pairs[[first < second for first, second in pairs.index]]
print(f"{(pairs > 0.4).sum()} of {len(pairs)} pairs; the largest is {pairs.max():.2f}")

# %% [markdown]
# We missed the negative ones. A correlation of -0.49 is as strong as one of 0.49, so a search for
# correlated pairs must use the absolute value.

# %%
print(f"{(pairs.abs() > 0.4).sum()} of {len(pairs)} pairs; the most negative is {pairs.min():.2f}")
pairs.sort_values(key=abs, ascending=False).head(3).round(2).to_frame("correlation")

# %% [markdown] tags=["slide"]
# So we have many overlapping predictors and few rows. Ordinary logistic regression has another
# problem too, and gives a warning.

# %% tags=["warns"]
unpenalised = lk.glm("Class ~ .", radar, family="binomial")

# %% [markdown]
# This is **separation**, as in [Lab 6](06-interpreting-a-logistic-model.ipynb): the outcome of some
# rows can be predicted perfectly. All 38 returns with `V1` equal to 0 are bad, so the fit keeps
# improving as that coefficient grows without limit. A penalty can keep it finite.
#
# ## A penalty on the size of the coefficients
#
# AIC has a penalty for the *number* of coefficients. The **lasso** has a penalty for their *size*.
# It minimises
#
# $$\frac{\text{deviance}}{2n} + \lambda \sum_j |b_j|$$
#
# where $n$ is the number of rows and the $b_j$ are the slopes. The intercept has no penalty. We
# choose the number $\lambda$ (lambda), which is itself called the **penalty**. Each predictor is
# first **standardised**: we subtract its mean and divide by its standard deviation. Otherwise the
# result would depend on the units.
#
# Take the simplest case: a straight line with one predictor, whose deviance is the residual sum of
# squares. We write the quantity to minimise as a Python function. Functions are taught in
# [Lab 0](00-inference-by-simulation.ipynb).

# %%
good = (radar["Class"] == "good").astype(int)
z = (radar["V3"] - radar["V3"].mean()) / radar["V3"].std(ddof=0)


def objective(slope, penalty):
    residuals = good - good.mean() - slope * z
    return (residuals**2).mean() / 2 + penalty * abs(slope)


# %% [markdown]
# **Predict first:** as the penalty grows, will the best slope reach zero, or only approach it?

# %%
slopes = np.linspace(-0.1, 0.4, 501)
for penalty, style in [(0, "-"), (0.1, "--"), (0.3, ":")]:
    heights = [objective(slope, penalty) for slope in slopes]
    plt.plot(slopes, heights, style, label=f"lambda = {penalty}")
    plt.plot(slopes[np.argmin(heights)], min(heights), "ko")
plt.gca().set(xlabel="Slope for one standard deviation of V3", ylabel="Lack of fit plus penalty")
plt.legend()
plt.show()

# %% [markdown]
# The dots mark the lowest points. The absolute value puts a corner in the curve at zero, and with a
# large enough penalty the corner is the lowest point. That is how the lasso drops a predictor.
#
# With one predictor there is a simple rule: move the least-squares slope towards zero by $\lambda$,
# and stop if it reaches zero. This rule is called **soft thresholding**. `lk.lasso` agrees with it.

# %%
one = pd.DataFrame({"good": good, "z": z})
least_squares = lk.lm("good ~ z", one).coef["z"]
for penalty in [0.1, 0.2, 0.3]:
    by_rule = max(least_squares - penalty, 0)
    by_lasso = lk.lasso("good ~ z", one).at(penalty).coef["z"]
    print(f"lambda {penalty}: rule {by_rule:.3f}, lk.lasso {by_lasso:.3f}")

# %% [markdown] tags=["exercise"]
# ### Shrinking by hand
#
# In another straight-line fit with one standardised predictor, the least-squares slope is -0.8.
# What is the lasso's slope at $\lambda = 0.3$? Give one number.

# %% tags=["solution"]
shrunk_slope = -0.5

lk.exercise(
    "shrunk_slope",
    mistakes={
        "-1.1": "That is further from zero. The penalty moves a negative slope upwards.",
        "0.0": "The slope stops at zero only if it reaches zero. How far does it move?",
        "-0.56": "The lasso removes a fixed amount, not a share of the slope.",
    },
)

# %% [markdown] tags=["solution"]
# The slope keeps its sign and loses 0.3 of its size. It would be exactly zero for any penalty of
# 0.8 or more.

# %% [markdown] tags=["exercise"]
# ### The rule as a function
#
# Write a function `soft_threshold(slope, penalty)`. It takes a least-squares slope and a penalty,
# each one number, and returns the lasso's slope. It must work for positive and negative slopes, and
# for slopes that reach zero.


# %% tags=["solution"]
def soft_threshold(slope, penalty):
    return np.sign(slope) * max(abs(slope) - penalty, 0)


lk.exercise(
    "soft_threshold",
    points=2,
    compare="[soft_threshold(b, size) for b in (-2.0, -0.4, 0.0, 0.1, 0.9) for size in (0.2, 0.5)]",
    mistakes={
        "lambda b, size: max(b - size, 0)": (
            "That is right for a positive slope. Try your function on a large negative one.",
            0.5,
        ),
        "lambda b, size: max(abs(b) - size, 0)": (
            "The size is right, but a negative slope must keep its sign.",
            0.5,
        ),
        "lambda b, size: np.sign(b) * (abs(b) - size)": (
            "A small slope passes zero and changes its sign. It should stop at zero.",
            0.5,
        ),
        "lambda b, size: b if abs(b) > size else 0.0": (
            "Small slopes become zero, which is right. Large slopes must also move towards zero."
        ),
    },
    hints=[
        "There are three cases: the slope is above `penalty`, below `-penalty`, or between them.",
        "Use `if` for the three cases. Or shrink `abs(slope)`, and multiply by `np.sign(slope)`.",
    ],
)

# %% [markdown] tags=["solution"]
# In symbols, a least-squares slope $b$ becomes $\text{sign}(b) \max(|b| - \lambda, 0)$. The rule
# does two things: it sets small slopes to zero, and it shrinks the others. With many predictors, a
# common algorithm applies this rule to one coefficient after another until none changes.

# %% [markdown]
# ## The path
#
# Now for the logistic model, with all 33 predictors. `lk.lasso` fits the model at many penalties,
# and this sequence of models is the **path**. It standardises for us, and reports the coefficients
# in the data's own units.

# %%
radar_path = lk.lasso("Class ~ .", radar, family="binomial")
lk.plots.lasso_path(radar_path, labels=8)

# %% [markdown]
# Read it from right to left. At the largest penalty every slope is zero. As the penalty falls,
# predictors enter and their coefficients grow. The coefficient of `V1` keeps growing after the
# others have stopped, because only the penalty keeps it finite.
#
# `at` gives the model at one penalty. Its `coef` lists every term, so we hide the zeros.

# %%
sparse = radar_path.at(0.1)
sparse.coef[sparse.coef != 0].round(3).to_frame()

# %% [markdown]
# At this penalty only a few predictors are in the model. The coefficients are changes in the
# log-odds of a good return, and they are deliberately shrunk. We accept some **bias** (estimates
# that are too near zero on average) to get less **variance** (estimates that change less from one
# sample to another).

# %% [markdown] tags=["exercise"]
# ### Which predictors are in the model?
#
# Which predictors have a coefficient that is not zero at $\lambda = 0.05$? Give a list or set of
# their names, without the intercept.

# %% tags=["solution"]
slopes_at_005 = radar_path.at(0.05).coef.drop("(Intercept)")
survivors = set(slopes_at_005.index[slopes_at_005 != 0])

lk.exercise(
    "survivors",
    replay=False,
    mistakes={
        "set(slopes_at_005.index[slopes_at_005 > 0])": "A negative coefficient is not zero either.",
        "set(slopes_at_005.index)": "`coef` lists every term. Keep those that are not zero.",
    },
)

# %% [markdown] tags=["solution"]
# Take the model at that penalty, drop the intercept and keep the entries that are not zero. Halving
# the penalty has added two more predictors.

# %% [markdown]
# ## AIC and BIC on the path (extension)
#
# The path offers about a hundred models, and we can choose one by the criteria of
# [Lab 9](09-stepwise-selection.ipynb). For a logistic model with $k$ coefficients, AIC is the
# deviance plus $2k$, and BIC is the deviance plus $k \log n$. For the lasso, the number of slopes
# that are not zero is used as the count, and the intercept adds one. Here are the criteria for one
# of the models.

# %%
row = radar_path.table.iloc[20]
k = row["nonzero"] + 1  # with the intercept
print(f"Deviance {row['deviance']:.1f}, with {k:.0f} coefficients")
print(f"AIC by hand {row['deviance'] + 2 * k:.1f}, in the table {row['aic']:.1f}")
print(f"BIC by hand {row['deviance'] + np.log(len(radar)) * k:.1f}, in the table {row['bic']:.1f}")

# %%
for criterion, style in [("aic", "-"), ("bic", "--")]:
    values = radar_path.table[criterion]
    plt.plot(np.log(radar_path.table["lambda"]), values, style, label=criterion.upper())
    plt.plot(np.log(radar_path.best(criterion).penalty), values.min(), "ko")
plt.gca().set(xlabel="log(lambda)", ylabel="Criterion (lower is better)")
plt.legend()
plt.show()

# %% [markdown]
# Each small jump is a predictor entering or leaving. The two lowest points are far apart.

# %%
radar_path

# %% [markdown]
# BIC keeps 16 predictors, and AIC 29 of the 33. `radar_path.best("bic")` is the first of those
# models. The two criteria disagree widely, so it is useful to measure the prediction error
# directly.
#
# ## Cross-validation
#
# We must choose one penalty from the path. To score a penalty, we cross-validate as in
# [Lab 7](07-judging-a-classifier.ipynb): fit without a fold, and predict that fold. The score is
# the mean deviance per return, which is twice the log loss.
#
# In the next cell, `lambda train: ...` is Python's short way to write a function of `train`. It has
# no connection with the penalty $\lambda$.

# %%
held_out = lk.cross_validate(
    lambda train: lk.lasso("Class ~ .", train, family="binomial").at(0.05), radar
)
print(f"lk.cross_validate: {2 * held_out.scores['log_loss']:.4f}")

# %%
at_one = lk.cv_lasso("Class ~ .", radar, family="binomial", lambdas=0.05)
print(f"lk.cv_lasso: {at_one.table['error'].iloc[0]:.4f}")
print(f"Baseline, no predictors: {2 * lk.log_loss(good, np.full(len(good), good.mean())):.4f}")

# %% [markdown]
# They agree, and are well below the baseline. Without `lambdas`, `lk.cv_lasso` scores the whole
# path.

# %%
radar_cv = lk.cv_lasso("Class ~ .", radar, family="binomial")
lk.plots.cv(radar_cv)

# %% [markdown]
# On the right the model is too simple, and on the left it fits noise. The bars reach one standard
# error above and below each point. They show that many penalties have an error close to the lowest.
#
# So there are two usual choices. `lambda_min` has the lowest error. `lambda_1se` is the largest
# penalty whose error is within one standard error of that: the simplest model that comes close.

# %%
lowest = radar_cv.table.loc[radar_cv.table["error"].idxmin()]
about_as_good = radar_cv.table[radar_cv.table["error"] <= lowest["error"] + lowest["se"]]
print(f"By hand: min {lowest['lambda']:.4f}, 1se {about_as_good['lambda'].max():.4f}")
radar_cv.choices.round(4)

# %% [markdown]
# The two results agree. `radar_cv.predict` and `radar_cv.coef` use `lambda_1se`. For the other,
# take `radar_cv.best("min")`, which is a model with its own `predict`.

# %% [markdown] tags=["exercise"]
# ### One return
#
# According to the model at `lambda_min`, what is the probability that the first row of `radar` is a
# **good** return? Give one number between 0 and 1.

# %% tags=["solution"]
first_good = radar_cv.best("min").predict(radar).iloc[0]

lk.exercise(
    "first_good",
    mistakes={
        "radar_cv.predict(radar).iloc[0]": ("That is at `lambda_1se`, which is the default.", 0.5),
        "radar_cv.best('min').predict(radar, scale='link').iloc[0]": "Those are the log-odds.",
        "radar_cv.best('min').predict(radar).iloc[1]": "That is the second row. Count from 0.",
    },
)

# %% [markdown] tags=["solution"]
# Choose the model, then predict. Good is the second level, so it is the event. The larger penalty,
# `lambda_1se`, gives a less extreme probability for this return.

# %% [markdown]
# ## How much do the folds matter?
#
# The rows were divided into folds at random. Let us divide them again, with other seeds.
#
# **Predict first:** the data stay exactly the same. Will the number of predictors stay the same
# too?

# %%
for seed in [1, 2, 3, 4]:
    again = lk.cv_lasso("Class ~ .", radar, family="binomial", seed=seed)
    print(f"Seed {seed}: {again.choices.loc['1se', 'nonzero']} predictors at lambda_1se")

# %% [markdown]
# It will not. `lk.repeat_cv_lasso` repeats the cross-validation, and returns a row for each run. We
# try 3, 5 and 10 folds, 25 times each.

# %%
runs = lk.repeat_cv_lasso("Class ~ .", radar, family="binomial", folds=[3, 5, 10], repeats=25)
panels = runs.boxplot(["lambda_min", "lambda_1se"], by="folds", grid=False, figsize=(8, 4))
for panel in panels:
    panel.set(xlabel="Number of folds", ylabel="Chosen penalty (lambda)")
plt.suptitle("")
plt.show()

# %% [markdown]
# Both penalties vary from run to run, most of all with three folds. Three folds also tend to choose
# a larger penalty: each model learns from only two thirds of the rows, and so needs more shrinkage.

# %%
runs.groupby("folds")[["nonzero_min", "nonzero_1se"]].agg(["min", "median", "max"]).astype(int)

# %% [markdown]
# Even with ten folds, `lambda_1se` keeps from 8 to 15 predictors. Use ten folds, report
# the seed, and never search for a seed that gives the answer you like.

# %% [markdown] tags=["notes"]
# Give each student a different seed, and collect their counts on the board before showing the
# table. Then ask: what else would vary if we also had different radar returns?

# %% [markdown] tags=["exercise"]
# ### A more stable penalty
#
# One remedy is to take the median of several runs. Use `lk.repeat_cv_lasso` on `radar` for five
# runs of ten folds, with the default seed. Give the model on `radar_path` at their median
# `lambda_1se`.

# %% tags=["solution"]
five_runs = lk.repeat_cv_lasso("Class ~ .", radar, family="binomial", folds=[10], repeats=5)
steady_model = radar_path.at(five_runs["lambda_1se"].median())

lk.exercise(
    "steady_model",
    hints=[
        "Pass `folds=[10]` and `repeats=5`. The result is a table with a column `lambda_1se`.",
        "Take the median of that column, and give it to `radar_path.at`.",
    ],
    mistakes={
        "radar_path.at(five_runs['lambda_min'].median())": (
            "That is the median of `lambda_min`. Use the other penalty."
        ),
        "radar_path.at(five_runs['lambda_1se'].mean())": "Take the median, not the mean.",
    },
)

# %% [markdown] tags=["solution"]
# The path is fitted to all the rows and does not depend on the folds. The folds only decide which
# penalty we use. The median of five choices depends less on chance than one choice does.

# %% [markdown] tags=["exercise"]
# ### Do exactly thirteen signals matter?
#
# An engineer reads the model of `radar_cv` at `lambda_1se` and writes: "Exactly 13 of the signals
# are related to the quality of a return. The rest have zero coefficients, so they are noise." Reply
# in three or four sentences, with evidence from this lab.

# %% [markdown] tags=["solution"]
# Thirteen is the result of one rule and one random set of folds. Other seeds keep from 8 to 15
# signals, and `lambda_min` keeps more. A zero means that a signal did not improve the fit enough at
# this penalty, given the other signals. Many signals are strongly correlated, so a dropped one may
# be related to quality while a similar one takes its place. We can say that about twelve signals
# are enough to predict well.

# %% tags=["solution"]
lk.exercise(
    "thirteen_signals",
    written=True,
    rubric={
        "Shows, with a number from the lab, that the count depends on the folds or the rule": 1,
        "Explains that a signal with a zero coefficient can still be related to quality": 1,
    },
)

# %% [markdown]
# ## Ridge and the elastic net (extension)
#
# **Ridge** regression has the penalty $b^2 / 2$ in place of $|b|$. The **elastic net** mixes the
# two, with a weight $\alpha$ (alpha) between 0 and 1. Its penalty is
#
# $$\lambda \sum_j \left( \alpha |b_j| + (1 - \alpha) \frac{b_j^2}{2} \right)$$
#
# So `alpha=1` is the lasso, and `alpha=0` is ridge.
#
# **Predict first:** a square has no corner at zero. What will ridge's path look like?

# %%
ridge_path = lk.lasso("Class ~ .", radar, family="binomial", alpha=0)
lk.plots.lasso_path(ridge_path, labels=8)

# %% [markdown]
# Every coefficient shrinks smoothly, and all 33 stay in. The methods differ most when predictors
# are almost copies of each other, as two years of police spending are in the US crime data
# (correlation 0.99).

# %%
crime = lk.load("uscrime")
alphas = {"lasso": 1, "elastic net": 0.5, "ridge": 0}
fits = {name: lk.cv_lasso("y ~ .", crime, alpha=a).best("min") for name, a in alphas.items()}
pd.DataFrame({name: fit.coef[["Po1", "Po2"]] for name, fit in fits.items()}).round(2)

# %% [markdown]
# The lasso keeps one of the two, and ridge gives them similar coefficients. The elastic net lies
# between: it can drop predictors, but tends to keep correlated ones together.
#
# ## Which method predicts best? (extension)
#
# The lowest point of a cross-validation curve is a little optimistic, because we picked it for
# being low. For a fair comparison we set test rows aside, and choose each `lambda_1se` without
# them. `lk.split` divides the rows at random into a training set and a test set, as in
# [Lab 7](07-judging-a-classifier.ipynb). With `stratify`, both get about the same share of good
# returns.

# %%
train, test = lk.split(radar, test=0.3, stratify="Class")
models = {"baseline": lk.glm("Class ~ 1", train, family="binomial")}
models["tiny penalty"] = lk.lasso("Class ~ .", train, family="binomial").at(0.0001)
for name, alpha in {"lasso": 1, "elastic net": 0.5, "ridge": 0}.items():
    models[name] = lk.cv_lasso("Class ~ .", train, family="binomial", alpha=alpha)

# %% [markdown]
# **Predict first:** which model will do best on the training rows, and which on the test rows?

# %%
scores = {
    name: lk.compare_models(models, rows)[["accuracy", "log_loss"]]
    for name, rows in {"train": train, "test": test}.items()
}
pd.concat(scores, axis="columns").round(3)

# %% [markdown]
# The tiny penalty is the best on the training rows. On the test rows its log loss is worse than the
# baseline's, because it gives probabilities near 0 or 1 even when it is wrong. The three
# cross-validated models have about the same log loss, and 106 test rows are too few to rank them.

# %% [markdown] tags=["exercise"]
# ### Choosing a method
#
# Each measurement in a new study is expensive, so you want a model that needs only a few. Which
# statement is right?

# %% tags=["solution"]
method_choice = "b"

lk.exercise(
    "method_choice",
    choices=[
        "Use ridge with a large penalty, which removes the weak predictors",
        "Use the lasso at `lambda_1se`, which usually keeps fewer than `lambda_min`",
        "Use the lasso at the penalty with the lowest training deviance",
        "Use the lasso, and record the expensive measurements in larger units to remove them",
    ],
    mistakes={
        '"a"': "Look at the counts along the top of the ridge path.",
        '"c"': "Training deviance is lowest at the smallest penalty. What is in that model?",
        '"d"': "The predictors are standardised first. What does that do to their units?",
    },
)

# %% [markdown] tags=["solution"]
# Ridge makes coefficients small, but you would still have to measure everything. The lasso makes
# them zero, and the one-standard-error rule accepts a little more error to get a shorter list.

# %% [markdown]
# ## Your turn: body fat (extension)
#
# The lasso works for a numeric response too: leave out `family`, and the error is the mean squared
# error. As in [Lab 9](09-stepwise-selection.ipynb), we predict `brozek`, the percentage of body
# fat, from simple measurements. We first correct the height that was found to be wrong in
# [Lab 3](03-checking-a-model.ipynb).

# %%
men = lk.load("bodyfat").drop(columns=["siri", "density", "free"])
men["height"] = men["height"].replace(29.5, 69.5)

# %% [markdown] tags=["exercise"]
# ### A lasso for the gym
#
# Cross-validate a lasso for `brozek` on all the other columns of `men`, with the default folds and
# seed. Give the model at `lambda_1se`.

# %% tags=["solution"]
fat_cv = lk.cv_lasso("brozek ~ .", men)
fat_model = fat_cv.best("1se")

lk.exercise(
    "fat_model",
    points=2,
    mistakes={
        "fat_cv.best('min')": ("That is at `lambda_min`. Use the one-standard-error rule.", 0.5),
        "lk.cv_lasso('brozek ~ .', men, alpha=0).best()": "`alpha=0` is ridge, not the lasso.",
    },
)

# %% [markdown] tags=["solution"]
# It keeps age, height, abdomen and wrist. The search by BIC in [Lab 9](09-stepwise-selection.ipynb)
# also kept four, and shares only abdomen and wrist with this list. Overlapping predictors allow
# many short models.

# %% [markdown] tags=["exercise"]
# ### The error in the data's units
#
# Cross-validate a **ridge** regression for `brozek` on all the other columns of `men`, with the
# default folds and seed. What is its cross-validated RMSE at `lambda_min`? Give one number, in
# percentage points of body fat.

# %% tags=["solution"]
ridge_errors = lk.cv_lasso("brozek ~ .", men, alpha=0).choices["error"]
ridge_rmse = np.sqrt(ridge_errors["min"])

lk.exercise(
    "ridge_rmse",
    points=2,
    hints=[
        "`alpha=0` gives ridge. The result's `.choices` has a row for each of the two penalties.",
        "The column `error` is a mean squared error. The RMSE is its square root.",
    ],
    mistakes={
        "ridge_errors['min']": ("That is the mean squared error. Convert it to an RMSE.", 0.5),
        "np.sqrt(ridge_errors['1se'])": "That is at `lambda_1se`. Use the row for the minimum.",
        "np.sqrt(lk.cv_lasso('brozek ~ .', men).choices.loc['min', 'error'])": (
            "That is the lasso's. Set `alpha`."
        ),
        "lk.rmse(men.brozek, lk.cv_lasso('brozek ~ .', men, alpha=0).best('min').predict(men))": (
            "That is the error on the training rows. The cross-validated one is in `.choices`."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The `error` is a mean squared error, so take its square root. A typical error is about 4.4
# percentage points, against nearly 8 for guessing the mean.

# %% [markdown]
# ## Recap
#
# - A penalty on size shrinks coefficients, and keeps them finite even under separation.
# - The lasso sets some to exactly zero, ridge none, and the elastic net lies between.
# - Choose the penalty by cross-validation: `lambda_min` to predict, `lambda_1se` for a short list.
# - The choice depends on the folds. Repeat it before you draw conclusions from the number of
#   predictors.
# - Score the finished model on rows that played no part in choosing the penalty.
#
# ## Limits of the method
#
# - The coefficients are biased towards zero, and come with no standard errors. Refitting the chosen
#   predictors with `lk.glm` gives p-values that are too small, as in
#   [Lab 9](09-stepwise-selection.ipynb).
# - Among correlated predictors, chance partly decides which one is kept.
# - Each column is judged alone, so the lasso can keep part of a factor, or an interaction without
#   its main effects. The methods of [Lab 13](13-interactions-and-marginality.ipynb) keep the main
#   effects.
#
# ## Without labkit (extension)
#
# In scikit-learn you standardise the columns yourself, and give the penalty as
# $C = 1 / (n \lambda)$. The names differ: its `l1_ratio` is our `alpha`, and the `alpha` of its
# `Lasso` is our $\lambda$.

# %%
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

x = radar.drop(columns="Class")
scaler = StandardScaler().fit(x)
c = 1 / (len(x) * radar_cv.lambda_1se)
plain = LogisticRegression(C=c, l1_ratio=1, solver="saga", tol=1e-8, max_iter=5000, random_state=1)
plain = plain.fit(scaler.transform(x), radar["Class"])

# %% [markdown] tags=["slide"]
# Dividing by the standard deviations brings its coefficients back to the data's units.

# %%
both = pd.DataFrame(
    {"scikit-learn": plain.coef_[0] / scaler.scale_, "labkit": radar_cv.coef.iloc[1:]}
)
both[both.any(axis="columns")].round(3)

# %% [markdown]
# In R, glmnet makes the same folds from the same seed, and chooses the same two penalties. By
# default it stops iterating early, which shifts the coefficients at the smallest penalties. After
# `radar.to_csv("radar.csv", index=False)`:
#
# ```r
# library(glmnet)
# radar <- read.csv("radar.csv", stringsAsFactors = TRUE)
# x <- as.matrix(subset(radar, select = -Class))
# set.seed(1)
# cv <- cv.glmnet(x, radar$Class, family = "binomial")
# c(cv$lambda.min, cv$lambda.1se)
# coef(cv, s = "lambda.1se")
# ```
