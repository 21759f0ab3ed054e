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
#     minutes: 360
#     prerequisites: [03-checking-a-model, 07-judging-a-classifier]
#     summary: Answer a question of your own with a model, and predict rows that you cannot see.
# ---

# %% [markdown]
# # Project: A study of your own
#
# In the labs, someone else chose the question and the steps. **What can you find out when you
# choose them yourself?**
#
# By the end you can:
#
# - turn an interest into a question that data can answer;
# - choose a model, check it, and test it on held-out rows;
# - report the answer, with its uncertainty and its limits.
#
# There are no new tools. The project has two parts: a study, on data that you choose, and a
# prediction task that is the same for everyone. A person marks the study.
#
# **Core (90 minutes):** choose your data, and make a first draft of "Your question", "Your figure"
# and "Your model". That is one class. The whole project takes about six hours, and all of it is
# marked.

# %% [markdown] tags=["notes"]
# Allow two weeks. For students working alone: data and question 45 minutes, the figure 30, the
# model 45, checks 45, the held-out test 30, the report 75, the prediction task 90. Use the first
# class to approve each question. The usual faults are a question with no response column, a
# predictor that is computed from the response, and a claim of cause. The solutions show one study
# of the loans. They are an example of the standard, and other choices can earn full marks.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

import labkit as lk

# %% [markdown]
# ## Choose your data
#
# You can use any of the course's data sets, if you ask a question that no lab has answered.
# `lk.codebook(name)` explains a set's columns, and `lk.datasets().loc[name, "origin"]` gives its
# source.

# %%
pd.set_option("display.max_colwidth", None)  # show long descriptions in full
lk.datasets().query("rows >= 200 and not download")[["title", "rows", "columns"]]

# %% [markdown]
# Or bring your own table. Put the file beside this notebook, read it with `lk.read_table`, and hand
# it in with the notebook. Choose one with at least 200 rows and several possible predictors. Do not
# use private data about people.
#
# If you have no preference, use `loans`, which is also the data of the prediction task. Each row is
# an application for a loan, and `bad` says whether it was classed as a bad risk.

# %%
loans = lk.load("loans")
lk.codebook("loans")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
sns.histplot(loans, x="income", bins=40, ax=left)
left.set(xlabel="Income (1,000 pesetas)", ylabel="Applications")
loans.isna().sum().loc[lambda gaps: gaps > 0].sort_values().plot.barh(ax=right)
right.set(xlabel="Applications with this value missing")
plt.show()

# %% [markdown]
# Like most real data, these need some decisions. Income has a long tail, and several columns have
# gaps.
#
# ## Part 1: Your study
#
# Add as many code cells as you need. Before you hand in, restart the kernel and run all the cells,
# to make sure that they work in order.
#
# | Exercise | One point for each |
# |---|---|
# | Your question | An answerable question; the data described; the rows left out, with reasons |
# | Your figure | A suitable plot; readable labels; a title that the plot supports |
# | Your model | A suitable kind of model; reasons for its terms; a correct reading; an interval |
# | Your checks | Two suitable checks; a correct reading of them; one alternative tried |
# | Your held-out test | Unused test rows; a score beside a baseline; what the score means |
# | Your report | A plain answer with a size; its uncertainty; care about causes; two limits |
#
# **Before you explore, set a test set aside** with `lk.split`, and do not look at it until "Your
# held-out test". If your rows come in groups or over time, hold out whole groups or the latest
# rows.

# %% [markdown] tags=["exercise"]
# ### Your question
#
# State one question, and say who would want the answer. Describe the data: their source, what one
# row is, the response, and the predictors that you will use. Say which rows you leave out, and why.
# Write about 100 words.

# %% tags=["solution"]
loans_train, loans_test = lk.split(loans.dropna(subset="job"), test=0.3, seed=1, stratify="bad")
print(f"{len(loans_train)} to train on, {len(loans_test)} to test on")
loans_train["bad"].value_counts(normalize=True).round(3)

# %% [markdown] tags=["solution"]
# Are people who have been longer in their job less often classed as a bad risk, when they are alike
# in age, kind of job, records and size of loan? A lender would want to know whether this is worth
# asking. The data are `loans`, from the R package modeldata. One row is one application. The
# response is `bad`, which is `yes` for about 28%, and the main predictor is `seniority`, in years.
# I adjust for age because older people have had more time in a job. I leave out the one application
# with no `job` recorded, and keep 30% of the rest (935 rows) as a test set.

# %% tags=["solution"]
lk.exercise(
    "question",
    points=3,
    written=True,
    rubric={
        "Asks one question that these data can answer": 1,
        "Names the source, the unit of a row, the response and the predictors": 1,
        "Says how many rows are left out or held out, and why": 1,
    },
)

# %% [markdown] tags=["exercise"]
# ### Your figure
#
# Draw one figure that shows the data behind your question. A reader should understand it without
# reading your code. Start with `study_figure, ax = plt.subplots()`, and put what it shows in its
# title.

# %% tags=["solution"]
study_figure, ax = plt.subplots()
band_names = ["0-1", "2-4", "5-9", "10-19", "20+"]
bands = pd.cut(loans_train["seniority"], [-1, 1, 4, 9, 19, 50], labels=band_names)
banded = loans_train.assign(band=bands, percent=100 * (loans_train["bad"] == "yes"))
sns.pointplot(
    banded, x="band", y="percent", hue="records", markers=["o", "s"], errorbar=("se", 1.96), ax=ax
)
ax.set(xlabel="Years in the present job", ylabel="Classed as a bad risk (%), with 95% interval")
ax.set(title="Bad risks are rarer after more years in a job", ylim=(0, 100))
ax.get_legend().set_title("Has records")

lk.exercise(
    "study_figure",
    points=3,
    rubric={
        "Shows the response against the main predictor, in a form that suits their types": 1,
        "Has readable labels with units, and a legend if it needs one": 1,
        "Has a title that says what the figure shows, and the figure supports it": 1,
    },
)

# %% [markdown] tags=["solution"]
# A scatter plot of a yes-or-no response would be two rows of dots, so this shows shares in bands.
# The bands get wider, yet the share falls by similar steps, which suggests a logarithm.

# %% [markdown] tags=["exercise"]
# ### Your model
#
# Fit a model to your training rows, and show its estimates. Explain why this kind of model suits
# the response, and how you chose its terms. Interpret the estimate that answers your question, with
# an interval.

# %% tags=["solution"]
others = "age + job + records + log(amount)"
study_fit = lk.glm(f"bad ~ log2(seniority + 1) + {others}", loans_train, family="binomial")
lk.tidy(study_fit, conf_int=True, exponentiate=True)[["estimate", "conf_low", "conf_high"]].round(2)

# %% [markdown] tags=["solution"]
# The response is yes or no, so I use logistic regression. I chose the terms from my question, and
# not by their p-values. The figure suggested a logarithm of seniority, and adding 1 allows for zero
# years. Each doubling of (years + 1), as from 1 year to 3 or from 3 to 7, multiplies the odds of a
# bad risk by 0.67 (95% interval 0.61 to 0.73), among applicants who are alike in the other terms.
# The interval ignores that I chose the logarithm after seeing the data, so it may be slightly too
# narrow.

# %% tags=["solution"]
lk.exercise(
    "model_choice",
    points=4,
    written=True,
    rubric={
        "The kind of model suits the response and the way that the rows were collected": 1,
        "Gives reasons for the terms, and uses no predictor that is computed from the response": 1,
        "Interprets the main estimate correctly, on its own scale": 1,
        "Gives an interval, and notes any selection of terms that makes it too narrow": 1,
    },
)

# %% [markdown] tags=["exercise"]
# ### Your checks
#
# What could make your answer wrong? Make at least two checks that suit your model, and say what
# each shows. Then try one reasonable alternative, and say whether your answer changes.

# %% tags=["solution"]
lk.plots.calibration(loans_train["bad"], study_fit.predict(loans_train))
plt.show()

# %% tags=["solution"]
influence = lk.augment(study_fit)["cooksd"]
alternatives = {
    "My model": study_fit,
    "Without the 10 most influential rows": lk.glm(
        study_fit.formula, loans_train.drop(influence.nlargest(10).index), family="binomial"
    ),
    "With income and housing": lk.glm(
        f"{study_fit.formula} + log(income) + home", loans_train, family="binomial"
    ),
}
for label, alternative in alternatives.items():
    print(f"{label}: odds ratio {np.exp(alternative.coef.iloc[1]):.2f}")

# %% [markdown] tags=["solution"]
# In the calibration plot every group's interval reaches the diagonal, so the shape of
# the model seems adequate. Removing the ten rows with the largest Cook's distance moves the odds
# ratio only from 0.67 to 0.66. As an alternative I added income and housing, which loses the rows
# where they are missing. The odds ratio is still 0.67, so my answer does not change.

# %% tags=["solution"]
lk.exercise(
    "model_checks",
    points=3,
    written=True,
    rubric={
        "Makes two checks that suit the model": 1,
        "Reads the checks correctly, and repairs or reports any problem": 1,
        "Tries an alternative, and says whether the answer changes": 1,
    },
)

# %% [markdown] tags=["exercise"]
# ### Your held-out test
#
# Now use your test set, once. Report a score that suits your response, for your model and for a
# trivial baseline. Say whether the model is good enough to be useful. A poor score, honestly
# reported, loses no marks.

# %% tags=["solution"]
no_predictors = lk.glm("bad ~ 1", loans_train, family="binomial")
tested = lk.compare_models({"Baseline": no_predictors, "My model": study_fit}, loans_test)
tested[["accuracy", "sensitivity", "auc", "log_loss"]].round(2)

# %% [markdown] tags=["solution"]
# On the 935 test rows the AUC is 0.79, against 0.50 for a model with no predictors, and the log
# loss falls from 0.60 to 0.49. So, given one bad and one good risk, the model puts them in the
# right order about four times in five. Accuracy rises only from 72% to 75%, and a threshold of one
# half finds just 40% of the bad risks. The model could choose applications for a closer look, but
# should not decide alone.

# %% tags=["solution"]
lk.exercise(
    "held_out_test",
    points=3,
    written=True,
    rubric={
        "The test rows played no part in choosing or fitting the model": 1,
        "Reports a suitable score beside a baseline": 1,
        "Says what the score means for someone who would use the model": 1,
    },
)

# %% [markdown] tags=["exercise"]
# ### Your report
#
# Write 150 to 250 words for the person who wanted the answer. They know no statistics, and will
# read nothing else. Tell them what you found, how sure you are, and what your study cannot show.

# %% tags=["solution"]
lk.margins(study_fit, at={"seniority": [0, 3, 10]}).round(2)

# %% [markdown] tags=["solution"]
# Applicants who have been longer in their job are much less often classed as a bad risk. We studied
# about 2,200 applications, and compared people of the same age and kind of job, with similar
# records and loans.
#
# Among people who have just started a job, we estimate that 46 in 100 are bad risks. After three
# years the figure is 30 in 100, and after ten years it is 21. Each figure could be wrong by about
# two to five either way. The first years matter most. It is therefore worth asking this question on
# the form. But it is not enough for a decision: even among those who have just started, about half
# are good risks.
#
# The study does not show that staying in a job *makes* a person safer. People who stay may differ
# in ways that we did not measure. We also do not know how the risks were classed. If they are the
# lender's own opinions, we may have found only that the lender likes long service. Finally, the
# data are old, and may not describe today's applicants.

# %% tags=["solution"]
lk.exercise(
    "report",
    points=4,
    written=True,
    rubric={
        "Answers the question in plain words, with a size in the data's units": 1,
        "Says how uncertain the answer is, and agrees with the outputs": 1,
        "Claims a cause only if the design supports one": 1,
        "Names two limits that are particular to this study": 1,
    },
)

# %% [markdown]
# ## Part 2: The prediction task
#
# We have kept back 1,336 more loan applications. They are a random part of the same data, so they
# have the same columns, and gaps in the same proportions. Your model must give a prediction for
# every one.
#
# Here is the *form* of an answer, with a weak model. The function fills the gaps with a value from
# the training data, and then predicts.

# %%
typical = {"income": loans["income"].median()}
income_only = lk.glm("bad ~ income", loans.fillna(typical), family="binomial")


def weak_model(applications):
    return income_only.predict(applications.fillna(typical))


weak_model(loans.head(3)).round(2)

# %% [markdown] tags=["exercise"]
# ### Predict the bad risks
#
# Use all of `loans` to build a model of the **probability** that `bad` is `yes`. Any method is
# allowed. Give a function like `weak_model`, a fitted scikit-learn pipeline, or a labkit fit whose
# predictors have no gaps.
#
# It will be marked by its AUC on the applications that we kept back. An AUC of 0.5 earns nothing,
# and the AUC of a careful logistic regression earns full marks. The check says only whether your
# model can predict, so use cross-validation to compare your ideas.
#
# Grading runs your code again, and may stop a cell after 30 seconds. So do any long search in a
# cell of its own. Then type the settings that it chose into the answer's cell, and fit there.

# %% tags=["solution"]
usual = loans.drop(columns="bad").mode().iloc[0].to_dict()
usual |= loans.median(numeric_only=True).to_dict()


def prepared(applications):
    return applications.assign(no_income=applications["income"].isna()).fillna(usual)


risk_fit = lk.glm(
    "bad ~ log1p(seniority) + job + records + home + log(income) + no_income + expenses"
    " + log(amount) + log(price)",
    prepared(loans),
    family="binomial",
)


def risk_model(applications):
    return risk_fit.predict(prepared(applications))


lk.exercise(
    "risk_model",
    points=5,
    holdout="holdout/loans.csv",
    outcome="bad",
    score="auc",
    hints=[
        "Start with a logistic regression on most of the columns. Fill the gaps in numbers with "
        "the median, and in factors with the commonest level.",
        "Try logarithms of the amounts of money. Compare the share of bad risks among those whose "
        "income is missing with the share among the rest.",
    ],
)

# %% [markdown] tags=["solution"]
# Cross-validation gives this model an AUC of about 0.83. A missing income is itself a warning: 59%
# of those applications are bad risks, against 26% of the others. So the model records that the
# value was missing before it fills the gap. The values that fill the gaps come from the training
# data, and never from the new rows.

# %% [markdown]
# ## Before you hand in
#
# - The notebook runs from top to bottom after a restart.
# - Every number in your text appears in an output.
# - Every score stands beside a baseline, and every main estimate has an interval.
# - You have named your data's source, and any help that you used.
#
# ## Limits of the method
#
# - One test set gives one noisy score. Two models whose AUCs differ by 0.01 may be equally good.
# - A model that predicts past decisions also copies any unfairness in them. A real lender must ask
#   which predictors it is right, and legal, to use. Age and marital status often are not.
#
# ## Without labkit
#
# You may do the whole project in statsmodels or scikit-learn. A pipeline can treat numbers and
# factors separately, and so take the data frame as it is. Here is a small one, with one number and
# one factor.

# %%
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

columns = make_column_transformer(
    (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), ["income"]),
    (OneHotEncoder(handle_unknown="ignore"), ["marital"]),
)
plain = make_pipeline(columns, LogisticRegression(solver="newton-cholesky"))
plain_auc = cross_val_score(plain, loans.drop(columns="bad"), loans["bad"], scoring="roc_auc")
print(f"Cross-validated AUC {plain_auc.mean():.2f}; guessing gives 0.50")

# %% [markdown]
# `LogisticRegression` is penalised by default. That is fine for prediction, but use an unpenalised
# fit for intervals. In R, after `loans.to_csv("loans.csv", index=False)`, `weak_model` starts like
# this:
#
# ```r
# loans <- read.csv("loans.csv", stringsAsFactors = TRUE, na.strings = "")
# loans$income[is.na(loans$income)] <- median(loans$income, na.rm = TRUE)
# income_only <- glm(bad ~ income, binomial, loans)
# predict(income_only, head(loans, 3), type = "response")
# ```
