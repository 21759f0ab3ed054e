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
#     minutes: 175
#     prerequisites: [06-interpreting-a-logistic-model, 09-stepwise-selection]
#     summary: Take a survey from its raw columns to a comparison of six models on one test set.
# ---

# %% [markdown]
# # Lab 10: A classification study
#
# A national survey asked American high-school students about sleep, television and exercise.
# **Can those answers tell us which students have a high body mass index?**
#
# By the end you can:
#
# - derive an outcome, and keep the columns that define it out of the predictors;
# - read the coefficients of an ordered factor, and repair a rare level that stops prediction;
# - compare several models on one test set, and report a weak result honestly;
# - check whether a model's errors differ between groups of people.
#
# New tools: `lk.order_levels`, `lk.merge_levels`, and `lk.vif` for factors. We also use the scores
# of [Lab 7](07-judging-a-classifier.ipynb) and the searches of
# [Lab 9](09-stepwise-selection.ipynb).
#
# **Core (90 minutes):** work from the start to the end of "Six models, one test set", but leave out
# the section marked "(extension)". Then read the recap and the limits. The extensions take about 85
# minutes more.

# %% [markdown] tags=["notes"]
# The core takes 90 minutes: the outcome and the rows 13, the leak 12, ordered factors 17, the rare
# level 8, the searches 15, six models and the report 22, the recap 3. The extensions take 85: the
# trend and the GVIF 12, what the habits add 12, who is flagged 36, diabetes 20, "Without labkit" 5.
#
# Weight and race are sensitive subjects. Discuss only the survey, and do not ask students about
# themselves. At the start, ask them to write down the AUC that they expect.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

import labkit as lk

# %% [markdown]
# ## The survey

# %%
survey = lk.load("yrbss")
lk.describe(survey)[["type", "missing", "distinct"]]

# %% [markdown]
# Every column has missing values, and no column is the outcome that we want. So before we fit a
# model, we must derive the outcome and choose the rows. To see what each column means, run
# `lk.codebook("yrbss")`.
#
# ## Deriving the outcome
#
# The **body mass index** is $\text{BMI} = \text{weight} / \text{height}^2$, in kilograms and
# metres. It is usually given to one decimal. We will call 25 or more *high*, which is the limit for
# overweight in adults. This is a simplification: for teenagers, doctors use limits that depend on
# age and sex.

# %%
survey["bmi"] = (survey["weight"] / survey["height"] ** 2).round(1)
ax = sns.histplot(survey, x="bmi", bins=np.arange(13, 56))
ax.axvline(25, color="black", linestyle="--")
ax.set(xlabel="Body mass index (kg/m²)", ylabel="Students")
plt.show()

# %% [markdown]
# There is one peak, and no gap at the dashed line. Many students are just below it or just above
# it, and their habits cannot tell us on which side they are.
#
# Be careful with `bmi >= 25`. It is `False` where the BMI is missing, so it would put a thousand
# students with no BMI in the "no" class. `pd.cut` leaves them missing.

# %%
survey["high_bmi"] = pd.cut(
    survey["bmi"], [0, 25, np.inf], right=False, labels=["no", "yes"], ordered=False
)
survey["high_bmi"].value_counts(dropna=False)

# %% [markdown]
# ## Choosing the rows
#
# Models can be compared only on the same rows, so we choose the rows now. `race` has the most
# missing values. Which students would we lose if we dropped those rows?

# %%
survey["race"].isna().groupby(survey["hispanic"], observed=True).mean().round(2)

# %% [markdown]
# We would lose more than half of the Hispanic students, and few of the others. So we make "Not
# given" a level of `race`. Then we keep the complete rows from grades 9 to 12.

# %%
survey["race"] = survey["race"].astype("string").fillna("Not given")
students = survey.dropna().query("grade != 'other'")
share_high = (students["high_bmi"] == "yes").mean()
print(f"{len(students):,} of {len(survey):,} students remain; {share_high:.1%} have a high BMI")

# %% [markdown]
# ## A score that is too good
#
# Let us try a quick model, with four columns that seem useful.
#
# **Predict first:** always saying "no" is right 70% of the time. How accurate will this model be on
# new rows?

# %%
first_train, first_test = lk.split(students, test=0.4, seed=1)
quick = lk.glm("high_bmi ~ age + gender + height + weight", first_train, family="binomial")
lk.compare_models({"quick": quick}, first_test)[["accuracy", "auc"]].round(4)

# %% [markdown]
# It is nearly perfect, even on a test set. When you see such a result, look for a mistake.

# %%
ax = sns.scatterplot(first_test, x="height", y="weight", hue="high_bmi", style="high_bmi", s=15)
heights = np.linspace(1.25, 2.15, 50)
ax.plot(heights, 25 * heights**2, "k--", label="25 × height²")
ax.set(xlabel="Height (m)", ylabel="Weight (kg)")
ax.legend(title="High BMI")
plt.show()

# %% [markdown]
# The classes meet exactly at the dashed curve. The model has only learnt our own definition. This
# is **leakage**: a predictor contains information about the outcome that we would not have in real
# use. A test set cannot reveal this leak, because the test rows have the same columns.
#
# Ask about each column: *would I have this when I need the prediction?* If we knew a student's
# height and weight, we would not need a model. We remove both, and `bmi`, so that `~ .` cannot use
# them.

# %%
study = students.drop(columns=["height", "weight", "bmi"])

# %% [markdown] tags=["exercise"]
# ### Find the leak
#
# A hospital wants to predict, on the day that a patient arrives, who will stay for more than a
# week. Its records have these columns. Which of them leak? Give a list of letters.

# %% tags=["solution"]
leaking = ["b", "d"]

lk.exercise(
    "leaking",
    choices=[
        "Age",
        "The number of meals served during the stay",
        "The length of the patient's previous stay",
        "The final bill",
    ],
    mistakes={
        '["b"]': ("That is one. Which other column is known only when the patient leaves?", 0.5),
        '["d"]': ("That is one. Which other column is known only when the patient leaves?", 0.5),
        '["b", "c", "d"]': "A strong predictor is not always a leak. What is known on day one?",
    },
)

# %% [markdown] tags=["solution"]
# The meals and the bill are results of the stay, and are not known on the first day. The previous
# stay may predict well, but it is already in the records, so we can use it.

# %% [markdown]
# ## Ordered factors
#
# Television time goes from "do not watch" to "5+" hours. The answers have an order, but they are
# not exact numbers. Such a column is an **ordered factor**. Grade is another. So is age, because
# the survey's lowest and highest answers mean "12 or younger" and "18 or older".

# %%
survey_ages = lk.order_levels(students["age"].astype(int))
study["age"] = survey_ages
study["grade"] = lk.order_levels(study["grade"], ["9", "10", "11", "12"])

# %% [markdown] tags=["slide"]
# Now we split the rows for the study. We chose this seed to show you a problem that happens in
# about one split in sixteen. Read the warning. We will ignore it for now, to see what goes wrong.

# %% tags=["warns"]
bmi_train, bmi_test = lk.split(study, test=0.4, seed=21)

# %% [markdown] tags=["slide"]
# Our **simple** model has one predictor, television.

# %%
bmi_simple = lk.glm("high_bmi ~ hours_tv_per_school_day", bmi_train, family="binomial")
lk.tidy(bmi_simple)[["estimate", "std_error", "statistic"]].round(2)

# %% [markdown]
# Seven levels get six coefficients, as usual, but these do not compare levels with a reference
# level. They describe the *shape* of the log-odds across the levels. `.L` is the linear trend, `.Q`
# is a quadratic curve, `.C` is a cubic curve, and so on. Of the six, only the trend is more than
# two standard errors from 0.
#
# `.L` is *not* the change per level, so its exponential is not a useful odds ratio. To report an
# ordered factor, show the probabilities:

# %%
ax = lk.plots.margins(lk.margins(bmi_simple, at="hours_tv_per_school_day"))
ax.set(xlabel="Television on a school day (hours)", ylabel="Probability of a high BMI")
plt.show()

# %% [markdown]
# The probability rises from about a quarter to more than a third. That is a clear association. But
# at every level, most students do not have a high BMI.

# %% [markdown] tags=["exercise"]
# ### From none to five hours
#
# According to `bmi_simple`, what is the odds ratio for a high BMI, comparing students who watch
# `"5+"` hours with those who answer `"do not watch"`? Give one number.

# %% tags=["solution"]
extremes = pd.DataFrame({"hours_tv_per_school_day": ["do not watch", "5+"]})
least, most = bmi_simple.predict(extremes, scale="link")
tv_ratio = np.exp(most - least)

lk.exercise(
    "tv_ratio",
    mistakes={
        "np.exp(bmi_simple.coef.iloc[1])": (
            "`.L` describes all seven levels. Predict for these two levels instead."
        ),
        "np.exp(6 * bmi_simple.coef.iloc[1])": (
            "`.L` is not the change per level. Predict for these two levels instead."
        ),
        "(1 + np.exp(-least)) / (1 + np.exp(-most))": (
            "That is a ratio of probabilities. Use the odds."
        ),
        "most - least": ("That is the difference in log-odds. Turn it into an odds ratio.", 0.5),
        "1 / tv_ratio": ("The ratio is inverted. Divide the odds for `5+` by the other odds.", 0.5),
    },
    hints=[
        "No single coefficient gives this. Make a data frame with a row for each of the two "
        "answers, and predict for it.",
        '`predict(..., scale="link")` gives log-odds. Their difference is a log odds ratio.',
    ],
)

# %% [markdown] tags=["solution"]
# Predict the log-odds at both levels, subtract, and take the exponential. This works for any coding
# of the factor, because the coding changes the coefficients but not the predictions.

# %% [markdown]
# ## A rare level
#
# The **full** model uses every column. Let us fit it, and predict for the test set. The next cell
# is meant to fail, so read its error.

# %% tags=["raises-exception"]
lk.glm("high_bmi ~ .", bmi_train, family="binomial").predict(bmi_test)

# %% [markdown]
# This is the problem that the warning described. Count the ages in each set.

# %%
pd.DataFrame(
    {"train": bmi_train["age"].value_counts(), "test": bmi_test["age"].value_counts()}
).sort_index()

# %% [markdown]
# All three 12-year-olds are in the test set, so the model knows nothing about that level. Another
# seed would only hide the problem. So would dropping those rows, because there will be 12-year-olds
# in future data too.
#
# The remedy is to **merge** a rare level with the level next to it. The 13-year-olds are also too
# few. We decide this from the counts, without looking at the outcome, and make the same split
# again.

# %%
study["age"] = lk.merge_levels(survey_ages, {"14 or under": [12, 13, 14]})
bmi_train, bmi_test = lk.split(study, test=0.4, seed=21)
bmi_full = lk.glm("high_bmi ~ .", bmi_train, family="binomial")
print(f"{len(bmi_full.coef)} coefficients")
print(f"{bmi_full.predict(bmi_test).count():,} of {len(bmi_test):,} test rows are predicted")

# %% [markdown] tags=["notes"]
# Before the repair, ask the class for remedies. Someone will suggest a new seed. Ask how reliable
# the estimate would be if two of the three were in the training set, and what happens when the
# model is used next year.

# %% [markdown]
# ## The trend and the GVIF, by hand (extension)
#
# Where does `.L` come from? Let $\ell_j$ be the log-odds at level $j$, and let $d_j$ be the
# position of that level, counted from the middle: $-3, -2, \ldots, 3$. Then
#
# $$L = \frac{\sum_j d_j \ell_j}{\sqrt{\sum_j d_j^2}}.$$

# %%
is_high = bmi_train["high_bmi"] == "yes"
shares = is_high.groupby(bmi_train["hours_tv_per_school_day"], observed=True).mean()
positions = np.arange(-3, 4)
trend = (positions * np.log(shares / (1 - shares))).sum() / np.sqrt((positions**2).sum())
print(f"By hand {trend:.3f}; from the model {bmi_simple.coef['hours_tv_per_school_day.L']:.3f}")

# %% [markdown] tags=["slide"]
# Next we check whether the predictors are strongly related to each other. The variance inflation
# factor (VIF) measures how much the other predictors increase a coefficient's variance. A VIF of 1
# means no increase, and one above 5 or 10 is usually called large. An extension of
# [Lab 3](03-checking-a-model.ipynb) says more. A factor has several coefficients, so it gets one
# **generalised VIF** (GVIF) for all of them.

# %%
inflation = lk.vif(bmi_full)
inflation.round(2)

# %% [markdown]
# A GVIF grows with the number of coefficients, `df`, so do not compare it with the usual limits of
# 5 or 10. The column `adjusted` allows for this. It is $\text{GVIF}^{1 / (2\,\text{df})}$.

# %%
gvif, degrees = inflation.loc["age", ["gvif", "df"]]
print(f"Adjusted GVIF of age, by hand: {gvif ** (1 / (2 * degrees)):.2f}")

# %% [markdown]
# The adjusted value is the typical factor by which that term's standard errors are multiplied. Its
# *square* can be compared with a VIF, and no square here is much above 2. Age and grade are closely
# related, so a search may keep only one of them.
#
# ## Three searches
#
# The **null** model is our baseline, and a stepwise search can start from it. Every search uses
# only the training set. A logistic model's AIC is its deviance plus 2 for each coefficient. BIC
# adds $\log n$ for each coefficient instead, where $n$ is the number of rows.

# %%
bmi_null = lk.glm("high_bmi ~ 1", bmi_train, family="binomial")
bmi_searches = {
    "forward": lk.step(bmi_null, direction="forward", scope=bmi_full),
    "backward": lk.step(bmi_full, direction="backward"),
    "both": lk.step(bmi_null, direction="both", scope=bmi_full),
}

# %%
lk.plots.steps(bmi_searches["forward"])

# %% [markdown]
# Age and race lower the AIC the most, and the last few terms lower it very little. Age is useful
# partly because of our definition: BMI rises as teenagers grow, and we used one limit for all ages.
#
# The result for race needs care too. It shows that the groups in this survey differ, and not why
# they differ. Race is a social category. It is related to things that we did not measure, such as
# family income and neighbourhood, so its coefficients are not effects of race itself.
#
# **Predict first:** will the three searches end at three different models?

# %%
for name, search in bmi_searches.items():
    left_out = [column for column in study if column not in search.fit.formula.split()]
    print(f"{name:9} leaves out {', '.join(left_out)}")

# %% [markdown]
# They reach the same model. That happens often, but not always. It does not prove that the model is
# right, because all three used the same rows and the same criterion.

# %% [markdown] tags=["exercise"]
# ### A stricter search
#
# Search backward from `bmi_full` by **BIC**. Give the fitted model that the search chooses.

# %% tags=["solution"]
strict_fit = lk.step(bmi_full, direction="backward", criterion="bic").fit

lk.exercise(
    "strict_fit",
    mistakes={
        "bmi_searches['backward'].fit": "That is the model that AIC chooses. Set `criterion`.",
        "lk.step(lk.refit(bmi_full, data=study), 'backward', criterion='bic').fit": (
            "That search used the test set too. Use only the training rows."
        ),
    },
)

# %% [markdown] tags=["solution"]
# With over 6,000 rows, BIC adds nearly 9 for each coefficient, where AIC adds 2. A factor is kept
# or dropped with all of its coefficients. So race and television are dropped, although television
# has a clear trend.

# %% [markdown]
# ## Six models, one test set
#
# We have made our choices, so we can now score the models on the test set.

# %%
bmi_models = {"null": bmi_null, "simple": bmi_simple, "full": bmi_full}
for name, search in bmi_searches.items():
    bmi_models[name] = search.fit
bmi_scores = lk.compare_models(bmi_models, bmi_test)
bmi_scores[["aic", "accuracy", "sensitivity", "auc", "log_loss"]].round(3)

# %% [markdown]
# No model is clearly more accurate than always saying "no", because very few students get a
# probability above one half. The AUC and the log loss do improve a little. The stepwise model
# scores as well as the full model, with fewer terms.

# %%
bmi_chosen = bmi_models["forward"]
bmi_risk = bmi_chosen.predict(bmi_test)
curves = {"Stepwise": bmi_risk, "Television only": bmi_simple.predict(bmi_test)}
lk.plots.roc(bmi_test["high_bmi"], curves)

# %% [markdown]
# Both curves are near the diagonal. Take one student with a high BMI and one without. Our best
# model gives the first student the higher probability about 6 times in 10. Guessing would do so 5
# times in 10.

# %% [markdown] tags=["exercise"]
# ### The report
#
# A school nurse asks: "Could we use this questionnaire instead of weighing the students? And should
# we tell parents that television causes weight gain?" Answer in four or five sentences, with a
# score and its baseline.

# %% [markdown] tags=["solution"]
# The questionnaire cannot replace weighing. On 4,158 test students the model's AUC was about 0.6,
# against 0.5 for guessing, and its accuracy was 70%, the same as saying "no" to everyone. A high
# BMI is more common among students who watch the most television: over a third, against about a
# quarter of those who watch none. But a survey taken at one time cannot show a cause. Weight may
# affect habits, or something else may affect both.

# %% tags=["solution"]
lk.exercise(
    "nurse_report",
    written=True,
    rubric={
        "Gives a test score and its baseline": 1,
        "Concludes that the questionnaire cannot replace weighing": 1,
        "Says that the association with television does not show a cause, and why": 1,
    },
)

# %% [markdown]
# This is the end of the core. You can go to the recap now, or continue with the extensions.
#
# ## What do the habits add? (extension)
#
# Our question was about habits. Perhaps the model uses mainly who the students are, and not how
# they live. A model without the habits is a better baseline for that question than the null model.

# %% [markdown] tags=["exercise"]
# ### A model without habits
#
# Fit a logistic regression of `high_bmi` on `age`, `gender`, `hispanic` and `race`, on the same
# rows as our other models. Give the fitted model.

# %% tags=["solution"]
background_fit = lk.glm("high_bmi ~ age + gender + hispanic + race", bmi_train, family="binomial")

lk.exercise(
    "background_fit",
    mistakes={
        "lk.refit(background_fit, data=study)": "That uses the test rows too. Fit to `bmi_train`.",
    },
)

# %% [markdown] tags=["solution"]
# It is fitted to `bmi_train`, so that both models can be scored on the same new rows.

# %% [markdown] tags=["exercise"]
# ### The gain in AUC
#
# By how much is the test AUC of `bmi_chosen` higher than that of `background_fit`? Give one number.

# %% tags=["solution"]
pair = {"background": background_fit, "chosen": bmi_chosen}
pair_auc = lk.compare_models(pair, bmi_test)["auc"]
auc_gain = pair_auc["chosen"] - pair_auc["background"]

lk.exercise(
    "auc_gain",
    tolerance=0.005,
    mistakes={
        "lk.compare_models(pair, bmi_train)['auc'].diff().iloc[1]": (
            "That is on the training set, which favours the larger model. Use `bmi_test`."
        ),
        "pair_auc['background']": (
            "That is the AUC of the smaller model. Subtract it from the AUC of `bmi_chosen`.",
            0.5,
        ),
    },
)

# %% [markdown] tags=["solution"]
# The habits add less than 0.02. So most of the model's small gain over guessing needs no question
# about habits.

# %% [markdown]
# ## Who is flagged? (extension)
#
# At a threshold of 0.5 the model flags almost no one. Suppose that a school wants to find more of
# the students with a high BMI. It flags everyone whose probability is above the training set's
# share of high BMIs.

# %%
bmi_threshold = (bmi_train["high_bmi"] == "yes").mean()
print(f"The threshold is {bmi_threshold:.3f}")

# %% [markdown] tags=["exercise"]
# ### A lower threshold
#
# What are the sensitivity and the specificity of `bmi_chosen` on `bmi_test` at this threshold? Give
# a dict of two proportions, with the keys `sensitivity` and `specificity`.

# %% tags=["solution"]
at_share = lk.compare_models({"chosen": bmi_chosen}, bmi_test, threshold=bmi_threshold).iloc[0]
screening = at_share[["sensitivity", "specificity"]].to_dict()

lk.exercise(
    "screening",
    points=2,
    mistakes={
        "bmi_scores.loc['forward', ['sensitivity', 'specificity']].to_dict()": (
            "That is at a threshold of 0.5. Use `bmi_threshold`."
        ),
        "{'sensitivity': at_share['precision']}": (
            "That is the precision. Sensitivity is a share of the students who have a high BMI."
        ),
    },
)

# %% [markdown] tags=["solution"]
# We now find more than half of the students with a high BMI, but we also flag nearly half of the
# others. A threshold chooses a point on the ROC curve. It does not improve the curve.

# %% [markdown] tags=["slide"]
# Every student has the same threshold, but that does not make the rule fair. The model uses race,
# so two students whose other answers are the same can get different decisions. Let us compute the
# sensitivity in each group:

# %%
decisions = bmi_test[["race", "high_bmi"]].assign(flagged=bmi_risk > bmi_threshold)
with_high_bmi = decisions.query("high_bmi == 'yes'")
with_high_bmi.groupby("race")["flagged"].agg(students="size", sensitivity="mean").round(2)

# %% [markdown]
# The rule finds about 70% of the Black students who have a high BMI, 46% of the White students, and
# none of the 24 Asian students. The overall sensitivity did not show this. Three of the groups are
# small, so their values are uncertain.

# %% [markdown] tags=["exercise"]
# ### False alarms in each group
#
# The **false positive rate** is the share of the students *without* a high BMI who are flagged. Use
# `decisions` to draw a bar chart of this rate, as a proportion, with a bar for each level of
# `race`. Label both axes, and give the Axes.

# %% tags=["solution"]
alarm_rates = decisions.query("high_bmi == 'no'").groupby("race")["flagged"].mean()
alarm_plot = alarm_rates.sort_values().plot.barh(xlabel="False positive rate", ylabel="Race")

lk.exercise(
    "alarm_plot",
    points=2,
    mistakes={
        "decisions.groupby('race')['flagged'].mean()"
        ".plot.barh(ax=plt.subplots()[1], xlabel='Rate', ylabel='Race')": (
            "That uses all the students. Keep only those without a high BMI."
        ),
        "(1 - alarm_rates).plot.barh(ax=plt.subplots()[1], xlabel='Rate', ylabel='Race')": (
            "Those bars show the specificity. Draw the share who are flagged.",
            0.5,
        ),
    },
    hints=[
        "Change the cell above so that it keeps the other students. The mean of `flagged` in a "
        "group is the share who are flagged.",
        "A Series draws horizontal bars with `.plot.barh(xlabel=..., ylabel=...)`, which returns "
        "the Axes.",
    ],
)

# %% [markdown] tags=["solution"]
# Among students without a high BMI, the rule flags about two in three Black students, one in three
# White students, and almost no Asian students.

# %% [markdown] tags=["slide"]
# **Predict first:** we remove `race` and `hispanic` from the model. Will the false positive rate
# now be the same in every group?

# %%
without_race = lk.glm(bmi_chosen.formula + " - race - hispanic", bmi_train, family="binomial")
print(f"Test AUC {lk.auc(bmi_test['high_bmi'], without_race.predict(bmi_test)):.3f}")
not_high = bmi_test.query("high_bmi == 'no'")
false_alarm = without_race.predict(not_high) > bmi_threshold
false_alarm.groupby(not_high["race"]).agg(students="size", false_positive_rate="mean").round(2)

# %% [markdown]
# The AUC is almost unchanged, and most groups now have similar rates. But the rate is still 64% for
# Black students, against 40% for White students. Other predictors in the model are related to race,
# so removing the column does not remove the difference.

# %% [markdown] tags=["exercise"]
# ### Is the rule fair?
#
# The school would send a letter to the parents of each flagged student. Its director says: "The
# rule is fair, because every student has the same threshold. If anyone objects, we will remove race
# from the model." Reply in four or five sentences, with numbers from this section.

# %% [markdown] tags=["solution"]
# The same threshold does not give the same errors. Among students without a high BMI, 66% of Black
# students would get a letter, against 35% of White students, and the rule misses all 24 Asian
# students who do have a high BMI. Without race in the model the first two rates are still 64% and
# 40%, because other answers are related to race. A wrong letter can upset a student, and a model
# with an AUC of 0.6 would send very many. I would not use this rule, and would offer every student
# a private measurement instead.

# %% tags=["solution"]
lk.exercise(
    "fair_rule",
    written=True,
    rubric={
        "Compares an error rate between groups, with numbers": 1,
        "Explains that a difference remains without race, because other predictors relate to it": 1,
        "Gives advice that considers the harm of a wrong letter or of a missed student": 1,
    },
)

# %% [markdown] tags=["notes"]
# Fairness has several definitions, such as equal error rates and equal precision. When the groups
# differ in prevalence, an imperfect classifier generally cannot meet them all. Ask which error does
# more harm here, and who should decide. Give the marks for the reasoning, whatever the advice.

# %% [markdown]
# ## Your turn: diabetes (extension)
#
# In the diabetes data, `y` measures how far the disease progressed in a year. The other columns
# were measured at the start of that year. Call the progress *fast* if `y` is above 200. Exactly 200
# is not fast.

# %%
patients = lk.load("diabetes")

# %% [markdown] tags=["exercise"]
# ### Choose a model
#
# Add a column `fast` that is `True` for fast progress, and remove any column that leaks. Split with
# `test=0.4, seed=1`. Fit the full logistic model to the training set, and search backward by AIC.
# Give the fitted model that the search chooses.

# %% tags=["solution"]
cohort = patients.assign(fast=patients["y"] > 200).drop(columns="y")
cohort_train, cohort_test = lk.split(cohort, test=0.4, seed=1)
cohort_full = lk.glm("fast ~ .", cohort_train, family="binomial")
fast_fit = lk.step(cohort_full, direction="backward").fit

lk.exercise(
    "fast_fit",
    points=2,
    mistakes={
        "cohort_full": ("That is the full model. Search backward from it.", 0.5),
        "lk.step(lk.refit(cohort_full, data=cohort), 'backward').fit": (
            "That search used the test set too. Use only the training rows."
        ),
        "lk.step(lk.glm('fast ~ . - bmi', cohort_train, 'binomial'), 'backward').fit": (
            "Here `bmi` does not leak, because it is known at the start of the year. Keep it.",
            0.5,
        ),
    },
    hints=[
        "A warning about separation means that a column predicts the outcome perfectly. Which "
        "column did you use to define `fast`?",
        "The steps use `.assign`, `.drop`, `lk.split`, `lk.glm` and `lk.step`, in that order.",
    ],
)

# %% [markdown] tags=["solution"]
# `y` defines the outcome, so we remove it. Here we can keep `bmi`, because it was measured at the
# start of the year. Whether a column leaks depends on the question.

# %% [markdown] tags=["exercise"]
# ### Score it
#
# What is the AUC of `fast_fit` on your test set? Give one number.

# %% tags=["solution"]
fast_auc = lk.auc(cohort_test["fast"], fast_fit.predict(cohort_test))

lk.exercise(
    "fast_auc",
    mistakes={
        "1.0": "A perfect score suggests a leak. Which column did the outcome come from?",
        "lk.auc(cohort_train.fast, fast_fit.predict(cohort_train))": (
            "That is the AUC on the training set. Score the test set."
        ),
        "lk.auc(cohort_test.fast, cohort_full.predict(cohort_test))": (
            "That is for the full model. Score the model that the search chose."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The AUC is about 0.85, against 0.5 for guessing. The steps were the same as for the survey, but
# these predictors say much more about their outcome.

# %% [markdown]
# ## Recap
#
# A study has these steps:
#
# 1. Define the outcome, and remove the columns that leak it.
# 2. Choose the rows, and see who is lost. Count each factor's levels, and merge the rare ones.
# 3. Split. Fit, check and select with only the training set.
# 4. Score every model on the same test set, and compare it with the null model.
# 5. Report what you found, even if the predictions are poor.
#
# ## Limits of the method
#
# - Dividing BMI into two classes loses information. A linear model of BMI itself would keep it.
# - The students reported their own answers, and we left out nearly a quarter of them. We also
#   ignored that the survey sampled whole schools, so our shares are not national estimates.
# - The p-values of a stepwise model are too small, as [Lab 9](09-stepwise-selection.ipynb) shows.
#   Its test score is still valid.
# - An overall score can hide large differences between groups. Before a model is used for decisions
#   about people, check its errors in each group.
#
# ## Without labkit (extension)
#
# statsmodels compares each level of a factor with the first, unless you ask for `Poly`. The two
# codings give different coefficients and the same predictions.

# %%
import statsmodels.formula.api as smf

rows = bmi_train.assign(high=(bmi_train["high_bmi"] == "yes").astype(int))
plain = smf.logit("high ~ C(hours_tv_per_school_day, Poly)", rows).fit(disp=False)
pd.DataFrame({"statsmodels": plain.params.to_numpy(), "labkit": bmi_simple.coef}).round(4)

# %% [markdown]
# statsmodels has no stepwise search or GVIF. In R, after saving our rows with
# `bmi_train.to_csv("train.csv", index=False)`:
#
# ```r
# train <- read.csv("train.csv", stringsAsFactors = TRUE)
# hours <- c("do not watch", "<1", "1", "2", "3", "4", "5+")
# train$hours_tv_per_school_day <- ordered(train$hours_tv_per_school_day, hours)
# train$grade <- ordered(train$grade)
# glm(high_bmi ~ hours_tv_per_school_day, binomial, train)
# full <- glm(high_bmi ~ ., binomial, train)
# car::vif(full)
# step(full, direction = "backward")
# ```
