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
#     minutes: 150
#     prerequisites: [06-interpreting-a-logistic-model, 07-judging-a-classifier]
#     summary: See what rebalancing does to a classifier, and why moving the threshold is better.
# ---

# %% [markdown]
# # Lab 8: Imbalanced classes
#
# The class that we care about is often the smaller one, such as malignant tumours or unpaid debts.
# Common advice is to **rebalance**: to make the classes equally large before fitting. **Does
# rebalancing give a better model?**
#
# By the end you can:
#
# - split so that each class keeps its share, and decide how to code an ordered score;
# - rebalance a training set in five ways, and say what that does to the probabilities;
# - get the same benefit by moving the threshold;
# - keep resampling inside the folds of a cross-validation.
#
# New tools: `lk.split(..., stratify=)`, `lk.downsample`, `lk.upsample`, `lk.smote`, `lk.rose` and
# `lk.glm(..., weights=)`.
#
# **Core (90 minutes):** do every section that is not marked "(extension)". The extensions take
# about 60 minutes more.

# %% [markdown] tags=["notes"]
# The core takes 90 minutes: the biopsies and the split 7, a rare event and five ways to rebalance
# 17, what we gained 10, the threshold 9, standard errors 4, the leak 15, its two exercises 25, the
# recap 3. The extensions take 60: number or factor 20, correcting a model 15, intensive care 20,
# "Without labkit" 5.
#
# Ask who has been told that classes must be balanced. Let the class see the rise in sensitivity,
# and ask if they are convinced, before you show the AUC and the expected number of defaults.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import labkit as lk

# %% [markdown]
# ## The biopsies
#
# A biopsy is a small sample of tissue. Each of these breast tumours is *malignant* (cancer) or
# *benign* (not cancer), and has a score from 1 to 10 on nine features, `V1` to `V9`. We drop `ID`,
# which is not a measurement, and the 16 tumours that have a missing score.

# %%
biopsy = lk.load("biopsy").drop(columns="ID").dropna()
biopsy.groupby("class", observed=True).agg(
    tumours=("V1", "size"), clump_thickness=("V1", "mean"), cell_size=("V2", "mean")
).round(1)

# %% [markdown]
# About one tumour in three is malignant, and those have much higher scores.
#
# ## A stratified split
#
# In a random test set, the share of the smaller class varies by chance. A **stratified** split
# draws from each class separately. We ask for it with `stratify=` in `lk.split`, which made the
# training and test sets of [Lab 7](07-judging-a-classifier.ipynb). Let us try both kinds of split
# with 100 seeds.

# %%
for name, column in {"Plain": None, "Stratified": "class"}.items():
    tests = [lk.split(biopsy, test=0.4, seed=seed, stratify=column)[1] for seed in range(100)]
    found = [(rows["class"] == "malignant").sum() for rows in tests]
    print(f"{name}: from {min(found)} to {max(found)} malignant tumours in the test set")

# %% [markdown]
# Stratifying removes one source of chance. It does not *balance* the classes: both sets have the
# same shares as the original data.
#
# ## A score: number or factor? (extension)
#
# `V1` is the thickness of the clumps of cells. A score of 6 is more than a score of 5, but is that
# step the same size as the step from 1 to 2? As a **number**, the score gets one slope, and every
# step adds the same log-odds. As a **factor**, each of its ten values gets its own probability.
#
# **Predict first:** the factor assumes less. What could go wrong, with only about 400 tumours?

# %% tags=["warns"]
biopsy_train, biopsy_test = lk.split(biopsy, test=0.4, seed=1, stratify="class")
as_number = lk.glm("class ~ V1", biopsy_train, family="binomial")
as_factor = lk.glm("class ~ factor(V1)", biopsy_train, family="binomial")

# %% [markdown]
# No training tumour with a score of 7, 9 or 10 was benign, so the factor model gives those scores a
# probability of 1. This is called *separation*, and
# [Lab 6](06-interpreting-a-logistic-model.ipynb) says more about it.

# %%
grid = pd.DataFrame({"V1": range(1, 11)})
figure, ax = plt.subplots()
ax.plot(grid["V1"], as_number.predict(grid), label="As a number: 2 coefficients")
ax.plot(grid["V1"], as_factor.predict(grid), "o", label="As a factor: 10 coefficients")
ax.set(xlabel="Clump thickness (score)", ylabel="Probability of malignant", xticks=grid["V1"])
ax.legend()
plt.show()

# %% [markdown]
# The dots follow the curve, but unevenly: they even make a score of 8 safer than a score of 7.
#
# Do the eight extra coefficients improve the model? One measure is the **AIC**, which is the
# deviance plus 2 for each coefficient. Lower is better. And in the test set, is every tumour with a
# probability near 1 really malignant?

# %%
for name, each in {"Number": as_number, "Factor": as_factor}.items():
    certain = biopsy_test[each.predict(biopsy_test) > 0.9999]
    wrong = (certain["class"] == "benign").sum()
    print(f"{name}: AIC {lk.glance(each)['aic']:.1f}; certain of {len(certain)}, wrong on {wrong}")

# %% [markdown]
# The two AICs are nearly equal, so the extra coefficients bring no clear gain. Also, the factor
# model is certain about one patient and is wrong. Use a factor when the log-odds clearly do not
# follow a line, and every level has enough rows of *both* classes. Here we keep the numbers.

# %% [markdown] tags=["exercise"]
# ### All nine scores
#
# Fit a logistic regression of `class` on all nine scores, as numbers, to `biopsy_train`. Give the
# fitted model.

# %% tags=["solution"]
nine_fit = lk.glm("class ~ .", biopsy_train, family="binomial")

lk.exercise(
    "nine_fit",
    mistakes={
        "lk.refit(nine_fit, data=biopsy)": "That uses the test rows too. Fit to `biopsy_train`.",
    },
)

# %% [markdown] tags=["solution"]
# We dropped `ID` earlier, so the dot stands for the nine scores.

# %% [markdown] tags=["exercise"]
# ### How many does it find?
#
# On `biopsy_test`, at a threshold of 0.5, what share of the malignant tumours does `nine_fit` find?
# Give one number between 0 and 1.

# %% tags=["solution"]
nine_scores = lk.compare_models({"nine": nine_fit}, biopsy_test).iloc[0]
share_found = nine_scores["sensitivity"]

lk.exercise(
    "share_found",
    mistakes={
        "nine_scores['precision']": (
            "That is a share of the flagged tumours. Divide by the number that are malignant."
        ),
        "nine_scores['specificity']": "That is a share of the benign tumours.",
        "nine_scores['accuracy']": "That is the accuracy, which counts the benign tumours too.",
    },
)

# %% [markdown] tags=["solution"]
# This is the sensitivity. It is about 0.96, while always predicting the larger class would score 0.
# We did not rebalance. When the predictors are strong, unequal classes cause no difficulty.

# %% [markdown]
# ## A rare event
#
# For a harder case, we return to the bank of [Lab 7](07-judging-a-classifier.ipynb). A *defaulter*
# is a customer who does not repay, and a *payer* is one who does.

# %%
credit = lk.load("default")
credit_train, credit_test = lk.split(credit, test=0.4, seed=1, stratify="default")
credit_truth = credit_test["default"]
credit_formula = "default ~ balance + student"
credit_fit = lk.glm(credit_formula, credit_train, family="binomial")
lk.confusion(credit_truth, lk.classify(credit_fit.predict(credit_test))).table

# %% [markdown]
# The model misses two defaulters in three. The training set has 29 payers for each defaulter, and
# it is natural to think that this is the cause.
#
# ## Five ways to rebalance
#
# **Down-sampling** removes rows of the larger class at random. **Up-sampling** repeats rows of the
# smaller class. Each takes one line of pandas.

# %%
defaulters, payers = credit_train.query("default == 'Yes'"), credit_train.query("default == 'No'")
fewer = pd.concat([defaulters, payers.sample(len(defaulters), random_state=1)])
more = pd.concat([payers, defaulters.sample(len(payers), replace=True, random_state=1)])
pd.DataFrame({"down": fewer["default"].value_counts(), "up": more["default"].value_counts()})

# %% [markdown] tags=["slide"]
# **SMOTE** makes new, artificial rows. It takes a defaulter $x$ and a *neighbour* $x'$, which is
# one of the five most similar defaulters. The new row is $x + u(x' - x)$, where $u$ is a random
# number between 0 and 1. So it lies on the line between the two. Here is one with $u = 0.3$.

# %%
numbers = defaulters[["balance", "income"]]
distance = (((numbers - numbers.iloc[0]) / numbers.std()) ** 2).sum(axis=1)
one, neighbour = numbers.iloc[0], numbers.loc[distance.nsmallest(2).index[1]]
pd.DataFrame({"one": one, "neighbour": neighbour, "new": one + 0.3 * (neighbour - one)}).round()

# %% [markdown] tags=["slide"]
# **ROSE** copies a defaulter and adds a little random noise to the numbers. These four methods are
# kinds of **resampling**, and labkit has a function for each.

# %%
balanced = {
    "down": lk.downsample(credit_train, "default", seed=1),
    "up": lk.upsample(credit_train, "default", seed=1),
    "SMOTE": lk.smote(credit_train, "default", seed=1),
    "ROSE": lk.rose(credit_train, "default", seed=1),
}
pd.DataFrame({name: rows["default"].value_counts() for name, rows in balanced.items()})

# %% [markdown]
# The counts agree with ours. What do the thousands of extra defaulters look like?

# %%
figure, axes = plt.subplots(1, 3, figsize=(10, 3.6), sharex=True, sharey=True, layout="constrained")
for ax, name in zip(axes, ["up", "SMOTE", "ROSE"]):
    rows = balanced[name].query("default == 'Yes'")
    ax.scatter(rows["balance"], rows["income"], s=4, alpha=0.3, linewidths=0)
    ax.set(title=f"{name}: {len(rows):,} defaulters", xlabel="Balance (dollars)")
axes[0].set_ylabel("Income (dollars)")
plt.show()

# %% [markdown]
# Up-sampling puts all its copies on the 200 real points. SMOTE fills the lines between those
# points. ROSE spreads rows around them, and even makes some negative incomes. None of the three
# adds any information to the 200 real defaulters.
#
# The fifth way does not change the rows. It gives them **weights**, so that each defaulter counts
# 29 times in the fit. We now fit a model in each way.

# %%
credit_ratio = len(payers) / len(defaulters)
credit_weights = np.where(credit_train["default"] == "Yes", credit_ratio, 1)
credit_models = {"original": credit_fit}
for name, rows in balanced.items():
    credit_models[name] = lk.glm(credit_formula, rows, family="binomial")
credit_models["weights"] = lk.glm(
    credit_formula, credit_train, family="binomial", weights=credit_weights
)

# %% [markdown]
# ## What did we gain?
#
# We do not rebalance the test set, because it must be like the bank's future customers.

# %%
with_null = {"null": lk.glm("default ~ 1", credit_train, family="binomial")} | credit_models
credit_scores = lk.compare_models(with_null, credit_test)
credit_scores[["sensitivity", "specificity", "precision"]].round(3)

# %% [markdown]
# With every method, the sensitivity rises from a third to about 0.9. Many reports show only this.
# But the specificity and the precision fall. (The null model flags no one, so its precision is not
# defined.)
#
# **Predict first:** what has happened to the AUC? Also, the sum of a model's probabilities is the
# number of defaults that it expects. Will that be near the real number?

# %%
expected = pd.Series({name: each.predict(credit_test).sum() for name, each in with_null.items()})
print(f"Defaults in the test set: {(credit_truth == 'Yes').sum()}")
credit_scores[["auc", "log_loss"]].round(3).assign(expected_defaults=expected.round())

# %% [markdown]
# The AUC has not changed, so the customers are in no better order. And the rebalanced models expect
# about six times as many defaults as there are. By log loss, all five are **worse than the null
# model**.
#
# A **calibration plot** groups the customers by their probability, and shows the share of each
# group who really defaulted. If the probabilities are right, the points lie near the diagonal:

# %%
shown = {name: credit_models[name].predict(credit_test) for name in ["original", "down", "SMOTE"]}
lk.plots.calibration(credit_truth, shown, bins=5)

# %% [markdown]
# The original model is close to the diagonal. But among the customers to whom a rebalanced model
# gives about 0.7, fewer than one in ten default. That model was fitted to data in which half of all
# customers default.
#
# ## Move the threshold instead
#
# The coefficients show what really changed.

# %%
pd.DataFrame({name: each.coef for name, each in credit_models.items()}).T.round(4)

# %% [markdown]
# The slopes change only a little. The exception is the slope for students after down-sampling,
# which removed 93% of the rows. But every intercept rises by 3 or 4. If rebalancing multiplies the
# number of defaulters *for each payer* by $r$, it multiplies every customer's odds by about $r$:
#
# $$\text{rebalanced log-odds} \approx \text{original log-odds} + \log r.$$
#
# Here $r = 29$ and $\log 29 \approx 3.4$. So a rebalanced probability of one half means original
# odds of 1 to 29. That is a probability of 1/30, the training set's rate of default. We can simply
# use that as the threshold of the original model.

# %%
default_rate = (credit_train["default"] == "Yes").mean()
moved = lk.compare_models({"original, at 1/30": credit_fit}, credit_test, threshold=default_rate)
columns = ["sensitivity", "specificity", "precision", "log_loss"]
pd.concat([moved, credit_scores.loc[["SMOTE", "weights"]]])[columns].round(3)

# %% [markdown]
# We get almost the same sensitivity and specificity, and the probabilities are still right.
# Rebalancing was an indirect way to say that a miss costs as much as 29 false alarms. If you know
# the real costs, calculate the threshold from them, as in [Lab 7](07-judging-a-classifier.ipynb).

# %% [markdown] tags=["exercise"]
# ### Smaller standard errors
#
# After up-sampling, the standard error of the `balance` slope is about a third of what it was. What
# should we conclude?

# %% tags=["solution"]
smaller_error = "b"

lk.exercise(
    "smaller_error",
    choices=[
        "The slope is now known about three times as precisely",
        "The new standard error is wrong, because it counts each copy as a new customer",
        "The old standard error was wrong, because logistic regression assumes equal classes",
    ],
    mistakes={
        '"a"': "Then copying the rows would make any study precise. Does a copy add information?",
        '"c"': "It does not assume that. The intercept adjusts to the shares of the classes.",
    },
)

# %% [markdown] tags=["solution"]
# Standard errors assume independent rows. There are still only 200 real defaulters. So after
# up-sampling, SMOTE, ROSE or these class weights, the intervals are too narrow and the p-values are
# too small.

# %% [markdown]
# ## Correcting a rebalanced model (extension)
#
# Sometimes you receive a rebalanced model and cannot refit it. If you know $r$, you can use the
# formula above to correct its probabilities.

# %% [markdown] tags=["exercise"]
# ### A function for the correction
#
# Write a function `corrected(p, r)`. `p` is a probability, or a Series of them, from a model that
# was fitted after the number of defaulters for each payer was multiplied by `r`. Return the
# probability with that effect removed. For example, `corrected(0.5, 29)` is 1/30.


# %% tags=["solution"]
def corrected(p, r):
    odds = p / (1 - p) / r
    return odds / (1 + odds)


lk.exercise(
    "corrected",
    points=2,
    compare="[corrected(p, r) for p, r in [(0.5, 29), (0.9, 29), (0.2, 4), (0.7, 1)]]",
    mistakes={
        "lambda p, r: p / r": "Rebalancing multiplies the odds, not the probability.",
        "lambda p, r: p / (1 - p) / r": (
            "Those are the corrected odds. Turn them into a probability.",
            0.5,
        ),
        "lambda p, r: corrected(p, 1 / r)": "That multiplies the odds by `r` again. Divide them.",
        "lambda p, r: corrected(p, np.exp(r))": (
            "The odds were multiplied by `r`. What did that add to the log-odds?"
        ),
        "lambda p, r: corrected(p, 29)": ("The ratio is not always 29. Use the argument `r`.", 0.5),
    },
    hints=[
        "There are three steps: turn `p` into odds, correct the odds, and turn them back.",
        "The odds are `p / (1 - p)`, and the probability is `odds / (1 + odds)`.",
    ],
)

# %% [markdown] tags=["solution"]
# Dividing the odds by $r$ is the same as subtracting $\log r$ from the log-odds. With $r = 1$,
# nothing changes.

# %% [markdown] tags=["exercise"]
# ### Correct the down-sampled model
#
# Correct the probabilities of `credit_models["down"]` for `credit_test`, with `credit_ratio` as
# $r$. How many defaults does the model now expect? Give one number, with its decimals.

# %% tags=["solution"]
inflated = credit_models["down"].predict(credit_test)
repaired_total = corrected(inflated, credit_ratio).sum()

lk.exercise(
    "repaired_total",
    mistakes={
        "inflated.sum()": "That is the total before the correction.",
        "inflated.sum() / credit_ratio": "Rebalancing multiplies the odds, not the probabilities.",
        "corrected(inflated, 1 / credit_ratio).sum()": (
            "That multiplies the odds by the ratio again. Divide them."
        ),
        "(corrected(inflated, credit_ratio) > 0.5).sum()": (
            "That counts the customers who are flagged. Add up the probabilities instead."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The total falls from about 800 to about 150, and the real number is 133. The correction cannot
# bring back the rows that were removed, so the coefficients are still less precise than the
# original model's.

# %% [markdown]
# ## Resample inside the folds
#
# If you do resample, the order of the steps matters. To show this, we make a problem with a known
# answer: 600 customers, and 20 predictors that are only random numbers. No model can have a true
# AUC above 0.5.

# %%
noise = pd.DataFrame(np.random.RandomState(1).normal(size=(600, 20))).add_prefix("noise")
noise_only = noise.assign(default=credit_train["default"].head(600).array)
noise_only["default"].value_counts()

# %% [markdown] tags=["slide"]
# In place of a fit, `lk.cross_validate` can take a **procedure**: a function that receives the
# training rows and returns a fit. It calls the procedure once for each fold. `fit_all` is such a
# procedure, and `cv_auc` gives any procedure's mean AUC over five folds.


# %%
def fit_all(rows):
    return lk.glm("default ~ .", rows, family="binomial")


def cv_auc(procedure, data):
    result = lk.cross_validate(procedure, data, folds=5, seed=1, stratify="default")
    return result.table["auc"].mean()


# %% [markdown]
# **Predict first:** we balance the data with SMOTE, and then cross-validate. What AUC will we get?

# %%
print(f"SMOTE, then cross-validate: {cv_auc(fit_all, lk.smote(noise_only, 'default')):.2f}")

# %% [markdown]
# The score is good, although the predictors are useless. Each held-out defaulter is very similar to
# some rows in the training folds, because they were made from the same few real customers. So
# information about the held-out rows has reached the model. This is called a **leak**.
#
# The remedy is to make SMOTE part of the procedure. It then uses only the training folds, and the
# held-out rows are all real. `lambda rows: ...` is a short way to write a function of `rows`; see
# [Lab 0](00-inference-by-simulation.ipynb).

# %%
smote_inside = cv_auc(lambda rows: fit_all(lk.smote(rows, "default")), noise_only)
print(f"SMOTE inside the folds: {smote_inside:.2f}")
print(f"No resampling:          {cv_auc(fit_all, noise_only):.2f}")

# %% [markdown]
# Both are near 0.5, as they should be. The same rule applies to a single test set: split first, and
# resample only the training rows.

# %% [markdown] tags=["notes"]
# Draw five boxes on the board, and spread among them thirty rows that were made from one defaulter.
# Students often think that a leak needs exact copies, but similar rows are enough. The same rule
# applies to selection in [Lab 9](09-stepwise-selection.ipynb). The public data set in
# [case study A](case-a-obesity.ipynb) was balanced before it was published.

# %% [markdown] tags=["exercise"]
# ### Do copies leak too?
#
# Use `cv_auc`, `fit_all` and `noise_only` to try **up-sampling** in both orders, with `lk.upsample`
# and its default seed. Give a dict of two AUCs: `before` for up-sampling before the folds are
# drawn, and `inside` for up-sampling inside them.

# %% tags=["solution"]
upsampled_auc = {
    "before": cv_auc(fit_all, lk.upsample(noise_only, "default")),
    "inside": cv_auc(lambda rows: fit_all(lk.upsample(rows, "default")), noise_only),
}

lk.exercise(
    "upsampled_auc",
    points=2,
    mistakes={
        "{'before': upsampled_auc['inside'], 'inside': upsampled_auc['before']}": (
            "These are swapped. In which case can a copy of a held-out row be used for training?",
            0.5,
        ),
        "{'inside': cv_auc(fit_all, noise_only)}": (
            "That has no resampling. Up-sample `rows` inside the procedure."
        ),
    },
    hints=[
        "`cv_auc` takes a procedure and the data. For `before`, change the data. For `inside`, "
        "change the procedure.",
        "Copy the two calls that use `lk.smote` above, and put `lk.upsample` in its place.",
    ],
)

# %% [markdown] tags=["solution"]
# Up-sampling first puts copies of each defaulter in every fold, so the score is too good, as it was
# with SMOTE. With up-sampling inside the folds, the AUC is near 0.5 again.

# %% [markdown] tags=["exercise"]
# ### Review a paper
#
# A paper says: "Only 4% of the patients became ill again, so we applied SMOTE to the data and then
# held out 30% for testing. Sensitivity rose from 0.31 to 0.88. Our logistic model tells each
# patient their risk." Give three objections, in a sentence or two each. For each, say what you
# would ask the authors to do.

# %% [markdown] tags=["solution"]
# First, SMOTE came before the split, so the test set has artificial patients who are very similar
# to training rows. I would ask for a test set of real patients, set aside first. Second, a higher
# sensitivity does not show that the model is better, since a lower threshold gives that too. I
# would ask for the specificity and the AUC. Third, the model was fitted to data in which half of
# the patients became ill again, so its risks are far too high. I would ask for a calibration plot.

# %% tags=["solution"]
lk.exercise(
    "review",
    written=True,
    rubric={
        "SMOTE before the split is a leak; asks for a real test set, set aside first": 1,
        "Sensitivity alone shows no improvement; asks for specificity, AUC or a moved threshold": 1,
        "The risks are too high after rebalancing; asks for calibration or a correction": 1,
    },
)

# %% [markdown]
# ## Your turn: intensive care (extension)
#
# Of these 200 patients, one in five died. Here is a model without weights, which uses age and
# systolic blood pressure (the pressure during a heartbeat).

# %%
icu = lk.load("icu")
icu_fit = lk.glm("died ~ age + systolic", icu, family="binomial")
icu["died"].value_counts()

# %% [markdown] tags=["exercise"]
# ### A weighted model
#
# Fit the same model to `icu` with weights. Give each survivor a weight of 1. Give each patient who
# died the weight that makes the two classes count equally, and compute it from the data. Give the
# fitted model.

# %% tags=["solution"]
died = icu["died"] == "Yes"
death_weight = (~died).sum() / died.sum()


def fit_with(weight):
    return lk.glm("died ~ age + systolic", icu, "binomial", weights=np.where(died, weight, 1))


weighted_fit = fit_with(death_weight)

lk.exercise(
    "weighted_fit",
    mistakes={
        "icu_fit": "That model has no weights. Pass one for each row, with `weights=`.",
        "fit_with(1 / death_weight)": "The ratio is inverted. The deaths need the larger weight.",
        "fit_with(1 / died.mean())": (
            "Divide the number of survivors, not of all patients, by the number of deaths.",
            0.5,
        ),
        "fit_with(credit_ratio)": "That is the bank's ratio. Compute it for these patients.",
    },
    hints=[
        "The weights of all the deaths must add up to the number of survivors.",
        '`np.where(icu["died"] == "Yes", weight, 1)` gives a weight for each row.',
    ],
)

# %% [markdown] tags=["solution"]
# There are four survivors for each death, so the weight is 4.

# %% [markdown] tags=["exercise"]
# ### Two risks for one patient
#
# A patient is 70 years old and has a systolic pressure of 120. What probability of death do
# `icu_fit` and `weighted_fit` give? Give a dict with the keys `plain` and `weighted`.

# %% tags=["solution"]
patient = pd.DataFrame({"age": [70], "systolic": [120]})
two_risks = {
    "plain": icu_fit.predict(patient).iloc[0],
    "weighted": weighted_fit.predict(patient).iloc[0],
}

lk.exercise(
    "two_risks",
    points=2,
    mistakes={
        "{key: np.log(risk / (1 - risk)) for key, risk in two_risks.items()}": (
            "Those are log-odds. Give probabilities."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The weights multiply the odds by about 4. The plain model says that this patient will probably
# live, and the weighted model says that they will probably die. Only the plain model estimates the
# real risk.

# %% [markdown] tags=["exercise"]
# ### Two risks for every patient
#
# Draw a scatter plot with a point for each patient in `icu`. Put the probability of death from
# `icu_fit` on the x-axis, and the probability from `weighted_fit` on the y-axis. Label both axes,
# and give the Axes.

# %% tags=["solution"]
risk_plot = plt.subplots()[1]
risk_plot.scatter(icu_fit.predict(icu), weighted_fit.predict(icu), s=12)
risk_plot.axline((0, 0), slope=1, color="grey", linestyle="--")
risk_plot.set(xlabel="Probability of death, plain", ylabel="Probability of death, weighted")

lk.exercise(
    "risk_plot",
    points=2,
    hints=["Start with `figure, risk_plot = plt.subplots()`, and use `risk_plot.scatter(x, y)`."],
)

# %% [markdown] tags=["solution"]
# Every point is above the dashed line of equal probabilities, so the weights raise every patient's
# risk. The points lie close to one rising curve, so the order of the patients hardly changes.

# %% [markdown]
# ## Recap
#
# - Logistic regression does not need balanced classes. Stratify the split, and fit as usual.
# - Rebalancing mainly raises the intercept. The order of the cases stays about the same, and the
#   probabilities become too high.
# - To find more of a rare class, lower the threshold.
# - Never resample a test set, and never resample before splitting.
#
# ## Limits of the method
#
# - The real difficulty is a small *number* of events, not a small share. Resampling cannot solve
#   that.
# - Down-sampling can save time on a very large data set. Correct the intercept afterwards.
# - Rebalancing can change the order of the cases in other models, such as trees, or in a logistic
#   model that fits badly. To see if it helps, cross-validate it against a moved threshold.
#
# ## Without labkit (extension)
#
# In scikit-learn, `class_weight` gives the weights. For resampling, the imbalanced-learn package
# has `make_pipeline(SMOTE(), model)`, which keeps that step inside the folds.

# %%
from sklearn.linear_model import LogisticRegression

x = credit_train[["balance"]].assign(student=credit_train["student"] == "Yes")
plain = LogisticRegression(C=np.inf, class_weight="balanced", solver="newton-cholesky", tol=1e-8)
plain.fit(x, credit_train["default"])
found = [*plain.intercept_, *plain.coef_[0]]
pd.DataFrame({"scikit-learn": found, "labkit": credit_models["weights"].coef}).round(4)

# %% [markdown]
# In R, with the same stratified split, after `credit.to_csv("default.csv", index=False)`:
#
# ```r
# credit <- read.csv("default.csv", stringsAsFactors = TRUE)
# set.seed(1)
# shuffled <- sample(nrow(credit))
# by_class <- split(shuffled, credit$default[shuffled])
# train <- credit[-unlist(lapply(by_class, function(i) head(i, round(0.4 * length(i))))), ]
# glm(default ~ balance + student, binomial, train, weights = ifelse(default == "Yes", 29, 1))
# table(caret::downSample(train[-1], train$default)$Class)
# ```
