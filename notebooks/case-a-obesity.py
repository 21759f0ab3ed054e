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
#     prerequisites: [08-imbalanced-classes, 10-classification-study]
#     summary: Reproduce an analysis, and then check whether its test score applies to real people.
# ---

# %% [markdown]
# # Case study A: Obesity
#
# An analysis in R found that everyday habits predict obesity with an accuracy of 77% on a test set,
# against a baseline of 55%. In [Lab 10](10-classification-study.ipynb), similar questions predict
# almost nothing. **Can we reproduce the result, and should we believe it?**
#
# By the end you can:
#
# - reproduce an analysis from a description of its methods;
# - find the rows of a data set that were made by a computer;
# - measure how much such rows raise a test score.
#
# New tools: none. You write much of the analysis yourself.
#
# **Core (90 minutes):** do every section that is not marked "(extension)". The extensions take
# about 80 minutes more.
#
# This case study **downloads its data once**, so its first run needs a network. The data are from
# Palechor and de la Hoz Manotas (2019), in the UCI Machine Learning Repository (CC BY 4.0).

# %% [markdown] tags=["notes"]
# The core takes 90 minutes, and works best in pairs: the data and the methods 10, the three
# exercises 25, the comparison with R 5, the artificial rows 8, the score on real people 19, the
# advice 20, the recap 3. The extensions take 80: the full model 22, more about the artificial rows
# 25, measuring the leak 28, "Without labkit" 5.
#
# Have everyone run the first two code cells before the class, for the download. Let the class match
# R's numbers before you raise any doubt. Weight is a sensitive subject, so discuss only the data.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

import labkit as lk

# %% [markdown]
# ## The data
#
# The rows describe people in Mexico, Peru and Colombia. This table explains the columns.

# %%
raw = lk.load("obesity")
lk.codebook("obesity")["meaning"].str.split(";").str[0].to_frame()

# %% [markdown]
# ## The methods
#
# Here is what the analysis did.
#
# 1. A person is `Obese` if their weight class starts with "Obesity", and otherwise `NotObese`.
# 2. `FCVC`, `CH2O`, `FAF` and `TUE` are rounded, and become ordered factors. `CALC` is ordered too.
#    `NCP` stays a number.
# 3. Height, weight and weight class are not used as predictors, since they define the outcome.
# 4. The test set is 40% of the rows, drawn with the seed 1759442669.
# 5. The models are logistic regressions: null, simple (only `NCP`), full, and three stepwise
#    searches by AIC. The threshold is 0.5.
#
# The first four steps are done for you, so that everyone starts from the same rows.

# %%
is_obese = raw["NObeyesdad"].str.startswith("Obesity")
people = raw.assign(Obese=pd.Categorical(np.where(is_obese, "Obese", "NotObese")))
for name in ["FCVC", "CH2O", "FAF", "TUE"]:
    people[name] = lk.order_levels(raw[name].round().astype(int))
study = people.drop(columns=["Height", "Weight", "NObeyesdad"])
study["Obese"].value_counts()

# %% [markdown]
# `Obese` is the second level in alphabetical order, so it is the event. labkit draws random numbers
# in the same way as R, so the same seed gives the same split.

# %% tags=["warns"]
study_train, study_test = lk.split(study, test=0.4, seed=1759442669)

# %% [markdown]
# Only one person answered `Always` for alcohol, and that person is in the test set. Normally we
# would merge such a rare level with another. But to reproduce an analysis we must follow its
# methods, so we note the problem and continue.

# %%
study_null = lk.glm("Obese ~ 1", study_train, family="binomial")
study_full = lk.glm("Obese ~ .", study_train, family="binomial")
print(f"{len(study_train):,} training rows and {len(study_test)} test rows")
print(f"The event is {study_full.event}")

# %% [markdown]
# ## Reproduce it
#
# Now do the fifth step yourself. R's results come after the exercises.

# %% [markdown] tags=["exercise"]
# ### The simple model
#
# Fit the simple model, as the methods describe it. Give the fitted model.

# %% tags=["solution"]
meals_fit = lk.glm("Obese ~ NCP", study_train, family="binomial")

lk.exercise(
    "meals_fit",
    mistakes={
        "lk.refit(meals_fit, data=study)": "That uses the test rows too. Fit to `study_train`.",
        "lk.glm('Obese ~ round(NCP)', study_train, 'binomial')": "The methods do not round `NCP`.",
    },
)

# %% [markdown] tags=["solution"]
# The only predictor is `NCP`, the number of main meals a day. It is a number, so it has one slope.

# %% [markdown] tags=["exercise"]
# ### The results of the simple model
#
# Use `meals_fit` to give a dict of three numbers: the `probability` of obesity when `NCP` is 3, and
# the model's `accuracy` and `sensitivity` on the test set.

# %% tags=["solution"]
three_meals = pd.DataFrame({"NCP": [3]})
meals_scores = lk.compare_models({"simple": meals_fit}, study_test).iloc[0]
simple_results = {
    "probability": meals_fit.predict(three_meals).iloc[0],
    "accuracy": meals_scores["accuracy"],
    "sensitivity": meals_scores["sensitivity"],
}

lk.exercise(
    "simple_results",
    points=3,
    mistakes={
        "{'probability': meals_fit.predict(three_meals, scale='link').iloc[0]}": (
            "Those are log-odds. Give a probability."
        ),
        "{'sensitivity': meals_scores['specificity']}": (
            "That uses `NotObese` as the event. Which class are we trying to find?"
        ),
        "{'accuracy': lk.compare_models({0: meals_fit}, study_train)['accuracy'].iloc[0]}": (
            "That is on the training set. Score the test set."
        ),
    },
    hints=[
        "For the probability, predict for a data frame with one row. `lk.compare_models` or "
        "`lk.confusion` gives both scores."
    ],
)

# %% [markdown] tags=["solution"]
# The probability is just under one half at three meals, and is above one half only near four. So
# the model flags few people, and finds only 1 of the 378 with obesity. Its accuracy is below the
# baseline of 55%.

# %% [markdown] tags=["exercise"]
# ### Three searches
#
# Run the three searches: forward from `study_null`, backward from `study_full`, and in both
# directions from `study_null`. Give the AIC of each chosen model, as a dict with the keys
# `forward`, `backward` and `both`. Look at the `.steps` too. Did the searches find different
# models?

# %% tags=["solution"]
searches = {
    "forward": lk.step(study_null, direction="forward", scope=study_full),
    "backward": lk.step(study_full, direction="backward"),
    "both": lk.step(study_null, direction="both", scope=study_full),
}
for direction, search in searches.items():
    print(f"{direction}: {' '.join(search.steps['move'].iloc[1:])}")
final_aic = {direction: lk.glance(search.fit)["aic"] for direction, search in searches.items()}

lk.exercise(
    "final_aic",
    points=3,
    mistakes={
        "dict.fromkeys(['forward', 'both'], lk.glance(study_null)['aic'])": (
            "That is the null model's AIC. Use `scope` to say which terms the search may add."
        ),
        "dict.fromkeys(final_aic, lk.glance(study_full)['aic'])": (
            "That is the full model's AIC. Check the start and the direction, and use `.fit`."
        ),
        "{key: lk.glance(search.fit)['deviance'] for key, search in searches.items()}": (
            "That is the deviance. AIC adds 2 for each coefficient.",
            0.5,
        ),
    },
    hints=[
        "A search that starts from the null model needs `scope=study_full`.",
        'The chosen model is `search.fit`, and `lk.glance(search.fit)["aic"]` is its AIC.',
    ],
)

# %% [markdown] tags=["solution"]
# The two searches from the null model add the same nine terms. The backward search drops the other
# five of the fourteen. The formulas list the terms in different orders, but they are the same
# model, so the three AICs are equal.

# %% [markdown]
# ## The full model (extension)

# %% [markdown] tags=["exercise"]
# ### Related predictors
#
# When predictors are related to each other, their coefficients have larger standard errors. The
# generalised variance inflation factor (GVIF) measures this; an extension of
# [Lab 10](10-classification-study.ipynb) explains it. By what factor are each term's standard
# errors typically multiplied in `study_full`? Give a Series with one value for each term.

# %% tags=["solution"]
comparable = lk.vif(study_full)["adjusted"]

lk.exercise(
    "comparable",
    mistakes={
        "lk.vif(study_full)['gvif']": (
            "The GVIF grows with a factor's number of levels. Use the adjusted value."
        ),
        "comparable**2": ("Those multiply the variances. We want the standard errors.", 0.5),
    },
    hints=["`lk.vif` gives a table with a row for each term. You need one of its columns."],
)

# %% [markdown] tags=["solution"]
# Age has the largest value, about 1.5. `MTRANS` has nearly as large a GVIF, but it has four
# coefficients, so its adjusted value is only 1.1. None of these is large enough to be a problem.

# %% [markdown] tags=["exercise"]
# ### Repair the full model
#
# `study_full.predict(study_test)` fails, because of the person who answered `Always`. In a copy of
# `study`, merge the `CALC` levels `Frequently` and `Always`. Make the same split, and fit the full
# model again. Give its log loss on the whole test set.

# %% tags=["solution"]
merged = study.assign(CALC=lk.merge_levels(study["CALC"], {"Often": ["Frequently", "Always"]}))
merged_train, merged_test = lk.split(merged, test=0.4, seed=1759442669)
repaired = lk.glm("Obese ~ .", merged_train, family="binomial")
full_loss = lk.log_loss(merged_test["Obese"], repaired.predict(merged_test))

lk.exercise(
    "full_loss",
    points=2,
    mistakes={
        "lk.log_loss(merged_train.Obese, repaired.predict(merged_train))": (
            "That is on the training set. Score the test set.",
            0.5,
        ),
        "lk.compare_models({0: lk.refit(repaired, data=merged)}, merged_test).log_loss.iloc[0]": (
            "That model was fitted to the test rows too. Fit to only the training set."
        ),
    },
    hints=[
        '`lk.merge_levels(column, {"new level": ["old level", "other old level"]})` returns the '
        "merged column.",
        "Merge before you split, so that both sets have the new level. Use the same seed.",
    ],
)

# %% [markdown] tags=["solution"]
# The training set had no `Always`, so the fit is the same as before. But now the model can predict
# for that person, as one of the frequent drinkers. The log loss is about 0.44, against about 0.69
# for the null model.

# %% [markdown]
# ## Do we match R?
#
# The analysis ended with these nine terms. Compare them with your searches.

# %%
study_chosen = lk.glm(
    "Obese ~ family_history_with_overweight + CAEC + FAVC + FCVC + FAF + SCC + MTRANS + Age + CH2O",
    study_train,
    family="binomial",
)
reproduced = lk.confusion(study_test["Obese"], lk.classify(study_chosen.predict(study_test)))
reproduced.table

# %% [markdown]
# R counted 322 true positives, 140 false positives, 56 false negatives and 326 true negatives. Here
# are its scores beside ours. [Lab 7](07-judging-a-classifier.ipynb) defines them all. Kappa and F1
# each summarise the matrix in one number, for which 1 is perfect.

# %%
in_r = {"accuracy": 0.7678, "no_information_rate": 0.5521, "kappa": 0.5401, "f1": 0.7667}
in_r |= {"sensitivity": 0.8519, "specificity": 0.6996, "precision": 0.697}
pd.DataFrame({"R": in_r, "ours": reproduced.metrics[list(in_r)]}).round(4)

# %% [markdown]
# Every digit agrees. You can compare your own answers too. R's simple model gave a probability of
# 0.479 and an accuracy of 0.501, and each search ended at an AIC of 1180.75. If you did the
# extension on the full model, R's largest adjusted GVIF was 1.52.
#
# So the calculations are right. That does not show that the conclusion is right.
#
# ## Why do the answers have fractions?
#
# Look again at step 2 of the methods. `FAF` was a question with four possible answers, coded from
# 0 to 3. Why did it need rounding?

# %%
ax = sns.histplot(raw, x="FAF", bins=np.arange(-0.025, 3.05, 0.05))
ax.set(xlabel="Physical activity, FAF (score)", ylabel="Rows", xticks=range(4))
plt.show()

# %% [markdown]
# The four tall bars are the four possible answers. No person gave the values between them. They
# come from SMOTE, which makes an **artificial** row on the line between two similar people, as in
# [Lab 8](08-imbalanced-classes.ipynb). The authors of the data used it to balance the weight
# classes, and say that it made 77% of the rows. Rounding hid the evidence.
#
# No column marks those rows. But a fraction in an age or a coded answer shows that a row is
# artificial. (`x % 1` is the part of `x` after the decimal point.)

# %%
has_fraction = (raw[["Age", "FCVC", "NCP", "CH2O", "FAF", "TUE"]] % 1 != 0).any(axis=1)
origin = has_fraction.map({False: "real", True: "artificial"}).rename("origin")
print(f"Rows with a fraction: {has_fraction.mean():.1%}")
pd.crosstab(raw["NObeyesdad"], origin, margins=True)

# %% [markdown]
# We find nearly all of the 77%. A few artificial rows must have only whole numbers, so our "real"
# group includes them. The heaviest class has over 300 rows, and at most 3 of them are real people.
#
# ## The score on real people
#
# **Predict first:** we score `study_chosen` separately on the artificial and the real test rows.
# Which of its scores will be lower on the real rows?

# %%
real_test = study_test.loc[origin == "real"]
parts = {"all": study_test, "artificial": study_test.loc[origin == "artificial"], "real": real_test}
wanted = ["prevalence", "accuracy", "no_information_rate", "sensitivity", "precision"]
by_origin = {}
for name, rows in parts.items():
    risk = study_chosen.predict(rows)
    by_origin[name] = lk.confusion(rows["Obese"], lk.classify(risk)).metrics[wanted]
    by_origin[name]["auc"] = lk.auc(rows["Obese"], risk)
pd.DataFrame(by_origin).round(2)

# %% [markdown]
# Accuracy is *higher* on the real rows, but its baseline is higher still. On real people, the model
# is less accurate than always saying `NotObese`. It finds under half of the people with obesity,
# and three flags in four are wrong. The AUC falls less, so the model still puts real people in a
# better order than guessing does.
#
# There are three reasons why the whole test set is misleading.
#
# ### Obesity is more common in the artificial rows
#
# The **prevalence**, which is the share of rows with obesity, is more than five times as high in
# the artificial rows. In the test set, that raises the precision. In the training set, it makes the
# model's probabilities too high for real people:

# %%
print(f"Real people in the test set: {len(real_test)}")
print(f"Expected to have obesity:    {study_chosen.predict(real_test).sum():.0f}")
print(f"Really have obesity:         {(real_test['Obese'] == 'Obese').sum()}")

# %% [markdown]
# ### The artificial rows are too similar to each other
#
# Prevalence cannot explain the lower sensitivity, because sensitivity uses only the rows with
# obesity. So we compare those rows, on the first three terms that the forward search added.

# %%
typical = pd.DataFrame({"overweight relative": raw["family_history_with_overweight"] == "yes"})
typical["snacks sometimes"] = raw["CAEC"] == "Sometimes"
typical["high-calorie food"] = raw["FAVC"] == "yes"
typical["all three"] = typical.all(axis=1)
typical[is_obese].groupby(origin).mean().round(3)

# %% [markdown]
# Real people with obesity give varied answers. Nearly all of the artificial rows give the same
# three answers. The probable reason is that many versions of SMOTE give a new row the most common
# category among its neighbours. The model has learnt this pattern, which only about a third of the
# real people with obesity have.
#
# ### The test rows are not independent of the training rows
#
# SMOTE was used before anyone split the data. So rows that were made from the same person are in
# both sets, which is a leak. Even the real test rows are affected, because rows that were made from
# them are in the training set.
#
# ## More about the artificial rows (extension)

# %% [markdown] tags=["exercise"]
# ### Draw the heaviest class
#
# Keep the rows of `raw` in which `NObeyesdad` is `"Obesity_Type_III"`. Draw a scatter plot of
# `Weight` (on the y-axis) against `Height`. Label both axes, with their units (kilograms and
# metres), and give the Axes. Do these points look like 324 different people?

# %% tags=["solution"]
heaviest = raw.query("NObeyesdad == 'Obesity_Type_III'")
class_plot = sns.scatterplot(heaviest, x="Height", y="Weight", s=15)
class_plot.set(xlabel="Height (m)", ylabel="Weight (kg)")

lk.exercise(
    "class_plot",
    points=2,
    hints=["`sns.scatterplot(rows, x=..., y=...)` draws the points and returns the Axes."],
)

# %% [markdown] tags=["solution"]
# They do not. The points form a few tight clusters and narrow bands, as we expect of rows that were
# made between a very small number of real people.

# %% [markdown] tags=["exercise"]
# ### An odds ratio among real people
#
# In all of `study`, the model `Obese ~ FAVC` gives an odds ratio of about 12 for often eating
# high-calorie food. What is the odds ratio in only the real rows of `study` (`origin == "real"`)?
# Give one number.

# %% tags=["solution"]
food_fit = lk.glm("Obese ~ FAVC", study[origin == "real"], family="binomial")
food_ratio = np.exp(food_fit.coef["FAVCyes"])

lk.exercise(
    "food_ratio",
    points=2,
    mistakes={
        "np.log(food_ratio)": (
            "That is a difference in log-odds. Turn it into an odds ratio.",
            0.5,
        ),
        "np.exp(lk.refit(food_fit, data=study).coef.iloc[1])": "That includes the artificial rows.",
        "np.exp(lk.refit(food_fit, data=study_train.loc[origin == 'real']).coef.iloc[1])": (
            "That uses only the training set. We need no test set here, so use every real row.",
            0.5,
        ),
    },
)

# %% [markdown] tags=["solution"]
# In the whole file, the odds of obesity are about 12 times as high for people who often eat
# high-calorie food. Among real people the estimate is close to 1, although it is not precise.
# Artificial rows can change a finding as well as a score.

# %% [markdown]
# ## Measuring the leak (extension)
#
# How much does the leak alone raise a score? We start from the real people and run SMOTE ourselves,
# either before the split or after it. We compare AUCs, because they do not depend on the
# prevalence.
#
# The samples are small, so we use a shorter list of predictors with no rare levels. Height and
# weight help SMOTE to find similar people, but they are not in the model.

# %%
kept = ["Age", "Height", "Weight", "FCVC", "NCP", "CH2O", "FAF", "TUE", "FAVC"]
real_people = raw[kept].assign(relative=raw["family_history_with_overweight"], Obese=study["Obese"])
real_people = real_people[origin == "real"]

# %% [markdown] tags=["slide"]
# This function does the experiment once, and returns the test AUC. See
# [Lab 0](00-inference-by-simulation.ipynb) if functions are new to you.


# %%
def split_auc(data, seed, smote_first):
    if smote_first:
        data = lk.smote(data, "Obese", seed=seed)
    train, test = lk.split(data, test=0.4, seed=seed, stratify="Obese")
    if not smote_first:
        train = lk.smote(train, "Obese", seed=seed)
    fit = lk.glm("Obese ~ . - Height - Weight", train, family="binomial")
    return lk.auc(test["Obese"], fit.predict(test), event="Obese")


# %% [markdown] tags=["slide"]
# With so few people, the score depends a lot on the split. So we try twenty splits.

# %%
aucs = pd.DataFrame(index=range(1, 21))
aucs["SMOTE, then split"] = [split_auc(real_people, seed, True) for seed in aucs.index]
aucs["Split, then SMOTE"] = [split_auc(real_people, seed, False) for seed in aucs.index]
aucs.agg(["mean", "std"]).round(2)

# %%
ax = aucs.plot(style=["o", "^"], xlabel="Seed", ylabel="Test AUC", ylim=(0.45, 1))
ax.axhline(0.5, color="grey", linestyle="--", label="Guessing")
ax.set_xticks([1, 5, 10, 15, 20])
ax.legend(loc="upper left")
plt.show()

# %% [markdown]
# The people and the formula are the same, but the circle is nearly always above the triangle. The
# circles also vary less. So the wrong order gives a score that seems both better and more certain.
#
# The triangles are the valid estimates, because they come from real people whom SMOTE did not use.
# They are better than guessing, but far too low for a diagnosis.

# %% [markdown] tags=["notes"]
# Ask how we could get a valid test from the original file. The only way is to drop the artificial
# rows before splitting. Students may conclude that SMOTE is bad. The better lesson is that a test
# set must be real, and must be set aside first.

# %% [markdown] tags=["slide"]
# Someone might say that SMOTE has only made a real pattern easier to find. To test that, we remove
# every real pattern. This function gives the outcomes to the people in a random order.


# %%
def shuffled(seed):
    return real_people.assign(Obese=real_people["Obese"].sample(frac=1, random_state=seed).array)


# %% [markdown] tags=["exercise"]
# ### A score with no real pattern
#
# Repeat the experiment with the seeds 1 to 20. Each time, use `shuffled(seed)` as the data, and
# pass the same seed to `split_auc`. Give the mean test AUC for each order, as a dict with the keys
# `smote_first` and `split_first`.

# %% tags=["solution"]
from_nothing = {
    key: np.mean([split_auc(shuffled(seed), seed, first) for seed in range(1, 21)]).round(3)
    for key, first in {"smote_first": True, "split_first": False}.items()
}

lk.exercise(
    "from_nothing",
    points=2,
    tolerance=0.003,
    mistakes={
        "dict(zip(from_nothing, aucs.mean()))": (
            "Those are for `real_people`. Use `shuffled(seed)`."
        ),
        "dict(zip(from_nothing, reversed(from_nothing.values())))": (
            "These are swapped. Check the argument `smote_first`.",
            0.5,
        ),
    },
    hints=[
        "Copy the two lines that fill `aucs`, and change the data that `split_auc` receives.",
        "`range(1, 21)` gives the seeds 1 to 20, and `np.mean` gives the mean of a list.",
    ],
)

# %% [markdown] tags=["solution"]
# When we split first, the AUC is near 0.5, as it should be. With SMOTE first, the model seems
# better than guessing, although there is no pattern to learn. The whole difference comes from the
# leak. A more flexible model, which can memorise single rows, would gain even more.

# %% [markdown]
# ## The conclusion

# %% [markdown] tags=["exercise"]
# ### Advise the clinic
#
# A clinic has read about the 77%, and wants to use `study_chosen` to find obesity among its
# visitors. Write a paragraph of advice. Say whether you could reproduce the result, what the clinic
# should expect and why, how sure you are, and what should be done next. Give scores with their
# baselines.

# %% [markdown] tags=["solution"]
# I reproduced the result exactly, but it describes the file and not your visitors. Three quarters
# of the test rows were made by SMOTE. They have obesity more often than real people, they are more
# similar to each other, and they are not independent of the training rows. On the 216 real test
# rows the accuracy is 81%, against 90% for flagging no one. The sensitivity falls from 85% to 43%.
# Only 23% of the flags are correct, against 10% for random flags. These numbers come from only 21
# people with obesity, so they are uncertain. Do not use this model. Fit one to real people and test
# it on visitors like yours, or simply measure each visitor's height and weight.

# %% tags=["solution"]
lk.exercise(
    "advice",
    written=True,
    rubric={
        "Says that the result can be reproduced, but does not apply to real people": 1,
        "Gives a score on the real rows, with its baseline": 1,
        "Gives two of the three reasons: higher prevalence, similar rows, the leak": 1,
        "Says that the real sample is small, and recommends a next step": 1,
    },
)

# %% [markdown]
# ## Recap
#
# - The same data, methods and seed give the same numbers. That checks only the calculations.
# - Three searches that list their terms in different orders may have found the same model.
# - Look at the raw columns before you clean them, and ask where each row came from.
# - Artificial rows can make a test score misleading. They change the prevalence, they are too
#   similar to each other, and they are not independent of the training rows. Test on real cases
#   that were set aside before any resampling.
#
# ## Limits of the method
#
# - We inferred which rows are real, and the real test rows include only 21 people with obesity.
# - Our version of SMOTE is not the one that made the file. The extension shows how the leak works,
#   but not its exact size in that file.
# - The real rows come from one survey. They may differ from any clinic's visitors.
#
# ## Without labkit (extension)
#
# Here is the chosen model in statsmodels, scored by scikit-learn:

# %%
import statsmodels.formula.api as smf
from sklearn.metrics import accuracy_score

rows = study_train.assign(Obese=(study_train["Obese"] == "Obese").astype(int))
plain = smf.logit(study_chosen.formula, rows).fit(disp=False)
accuracy = accuracy_score(study_test["Obese"] == "Obese", plain.predict(study_test) > 0.5)
print(f"AIC {plain.aic:.2f}, test accuracy {accuracy:.4f}")

# %% [markdown]
# In R, after saving our rows with `study.to_csv("study.csv", index=False)`:
#
# ```r
# study <- read.csv("study.csv", stringsAsFactors = TRUE)
# for (name in c("FCVC", "CH2O", "FAF", "TUE")) study[[name]] <- ordered(study[[name]])
# set.seed(1759442669)
# rows <- sample(nrow(study), 844)
# chosen <- step(glm(Obese ~ ., binomial, study[-rows, ]), direction = "backward")
# table(predict(chosen, study[rows, ], type = "response") > 0.5, study$Obese[rows])
# ```
