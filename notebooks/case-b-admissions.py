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
#     prerequisites: [06-interpreting-a-logistic-model]
#     summary: Reproduce a standard analysis of graduate admissions, question it, and write it up.
# ---

# %% [markdown]
# # Case study B: Admissions
#
# A graduate school says that it admits students on their scores and grades. **With the same scores
# and grades, does it matter which college you came from?**
#
# This study downloads its data once, so the first run needs a network. The 400 applicants are
# hypothetical: they are an example from UCLA's statistical consulting group.
#
# By the end you can:
#
# - reproduce an analysis made in other software, and track down a disagreement;
# - choose the test or the summary that answers a question put in plain words;
# - write up a logistic model for a reader who has never heard of log-odds.
#
# New tools: none. We fit the model together, and then the analysis is yours. The methods are those
# of [Lab 6](06-interpreting-a-logistic-model.ipynb).
#
# **Core (90 minutes):** from the start to the end of "The report". The three extensions take about
# 60 minutes more. "Would another model say otherwise?" uses the probit model, and "Could it do the
# committee's job?" uses McFadden's R².

# %% [markdown] tags=["notes"]
# The core takes 90 minutes: the data and the reproduction 15, tests 15, the odds ratio 15,
# probabilities and their plot 25, the report 20. The extensions take 60: other models 30,
# prediction 10, intensive care 20. Have everyone load the data before the class. The prompts name
# no functions, on purpose, but the hints do. When a student cannot start, ask "Is that a test, an
# estimate or a prediction?" before you point to [Lab 6](06-interpreting-a-logistic-model.ipynb).
# The solutions quote R's figures.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import labkit as lk

# %% [markdown]
# ## The applicants
#
# `admit` is 1 for an applicant who was admitted. `gre` is an entrance test score, on a scale of 200
# to 800, and `gpa` is a grade point average, out of 4. `rank` is the prestige of the applicant's
# college, from 1 (the highest) to 4.

# %%
applicants = lk.load("admissions")
print(f"{len(applicants)} applicants; baseline: {applicants['admit'].mean():.2%} were admitted")
applicants.groupby("rank", observed=True)[["admit", "gre", "gpa"]].mean().round(2)

# %% [markdown]
# More than half of those from rank 1 were admitted, and fewer than a fifth of those from rank 4.
# But rank 1 also has the best scores and grades, so this table cannot answer our question.
#
# Before modelling, count the outcomes at each rank with `lk.crosstab`. A count of 0, called an
# *empty cell* of the table, would give the model an infinite coefficient. An extension of
# [Lab 6](06-interpreting-a-logistic-model.ipynb) shows why.

# %%
lk.crosstab(applicants, "rank", "admit")

# %% [markdown]
# No cell is empty.
#
# Next, see which scores and grades are rare.

# %%
_, (left, right) = plt.subplots(1, 2, figsize=(8, 3.2), layout="constrained")
left.hist(applicants["gre"], bins=np.arange(170, 811, 40), edgecolor="white")
left.set(xlabel="GRE score (points)", ylabel="Applicants")
right.hist(applicants["gpa"], bins=np.linspace(2.205, 4.005, 13), edgecolor="white")
right.set(xlabel="Grade point average", ylabel="Applicants")
plt.show()

# %% [markdown]
# Few applicants score below 400 or have grades below 2.7, so predictions for such applicants will
# depend more on the model's assumptions than on the data.
#
# ## Reproduce before you interpret
#
# The standard analysis of these data is a logistic regression of `admit` on the other three
# columns. In R it has a log-likelihood of **-229.25875**. One figure like this is a good check,
# because it changes if any row or term changes.
#
# In the original file every column is a number. We start with the data in that form, as
# `lk.read_table` or `pd.read_csv` would give them.

# %%
as_read = applicants.astype({"rank": int})
first_try = lk.glm("admit ~ gre + gpa + rank", as_read, family="binomial")
print(f"Log-likelihood: {lk.glance(first_try)['loglik']:.5f}")
first_try.coef.round(4)

# %% [markdown]
# The log-likelihood is close to R's, and the signs are sensible. But it is not equal, so something
# differs.
#
# **Predict first:** the rows are right and so are the column names. What is different?

# %%
admit_fit = lk.glm("admit ~ gre + gpa + rank", applicants, family="binomial")
admit_fit.summary()

# %% [markdown]
# Our first try treated `rank` as a number, which forces three equal steps from rank 1 to rank 4. In
# `applicants` it is a factor, and each rank has its own coefficient.
#
# Now we compare the log-likelihood again. The log-likelihood adds up the logarithm of the
# probability that the model gave to each applicant's real outcome. It is minus half the deviance.

# %%
chance = admit_fit.predict(applicants)
given_to_truth = np.where(applicants["admit"] == 1, chance, 1 - chance)
print(
    f"By hand: {np.log(given_to_truth).sum():.5f}; lk.glance: {lk.glance(admit_fit)['loglik']:.5f}"
)

# %% [markdown]
# It matches to the last digit. From here on, use `admit_fit` and `applicants`.

# %% [markdown] tags=["notes"]
# Collect possible causes before you show the answer: other rows, another event, another link,
# another coding. The first try is a different model, not a foolish one, and the exercise "Was the
# first try wrong?" returns to it.

# %% [markdown] tags=["no-slide"]
# ## What is the evidence?
#
# The summary has six p-values, and none of them answers the questions that a reader asks first.

# %% [markdown] tags=["exercise"]
# ### Three questions
#
# Each test below has a **statistic** that is compared with a chi-squared distribution, as in
# [Lab 6](06-interpreting-a-logistic-model.ipynb). Give the three statistics, in a dict with these
# keys.
#
# - `model`: is the model better than giving everyone the same chance? Use the likelihood ratio.
# - `rank`: given scores and grades, does the college matter at all? Use a Wald test.
# - `two_three`: given scores and grades, do ranks 2 and 3 differ? Use a Wald test.

# %% tags=["solution"]
evidence = {
    "model": lk.glance(admit_fit)["null_deviance"] - lk.glance(admit_fit)["deviance"],
    "rank": lk.wald_test(admit_fit, "rank")["statistic"],
    "two_three": lk.wald_test(admit_fit, "rank2 = rank3")["statistic"],
}

lk.exercise(
    "evidence",
    points=3,
    mistakes={
        "{'model': lk.glance(admit_fit)['deviance']}": "That is the deviance. How far did it fall?",
        "{'rank': lk.anova(admit_fit).loc['rank', 'statistic']}": (
            "That is the likelihood-ratio statistic. It is a good test, but we asked for Wald's.",
            0.5,
        ),
        "{'two_three': lk.wald_test(admit_fit, ['rank2 = 0', 'rank3 = 0'])['statistic']}": (
            "That tests whether both equal rank 1. Test whether they equal each other."
        ),
        "{'two_three': np.sqrt(evidence['two_three'])}": ("That is a z value. Square it.", 0.5),
    },
    hints=[
        "The first compares two deviances, the second is a joint test, and the third a contrast.",
        "`lk.glance` has both deviances. `lk.wald_test` takes a factor's name, or an equation "
        "between two names from `admit_fit.coef`.",
    ],
)

# %% [markdown] tags=["solution"]
# The first is the drop from the null deviance, the second a joint test and the third a contrast. R
# gives 41.459 on 5 degrees of freedom, 20.895 on 3 and 5.505 on 1. The first two p-values are well
# below 0.001, and the third is 0.019. So the college matters, and not only at the very top.

# %% [markdown]
# ## How large are the effects?
#
# Here are the odds ratios, in the form that most reports would print.

# %%
ax = lk.plots.coefficients(admit_fit, exponentiate=True)
ax.set_xlabel("Odds ratio of admission, with 95% interval")
plt.show()

# %% [markdown]
# The odds at ranks 2, 3 and 4 are about a half, a quarter and a fifth of the odds at rank 1. The
# odds ratio for the GRE is almost exactly 1, as if the score did not matter. But that row is for a
# single point, on a scale that spans 600.

# %% [markdown] tags=["exercise"]
# ### A useful step for the GRE
#
# Give the odds ratio of admission for **100 more GRE points**, with its 95% profile interval, as a
# dict with the keys `estimate`, `low` and `high`. The profile interval is the one that `lk.tidy`
# gives by default. An extension of [Lab 5](05-logistic-regression.ipynb) explains it.

# %% tags=["solution"]
per_point = lk.tidy(admit_fit, conf_int=True).loc["gre", ["estimate", "conf_low", "conf_high"]]
gre_ratio = dict(zip(["estimate", "low", "high"], np.exp(100 * per_point)))

lk.exercise(
    "gre_ratio",
    points=2,
    mistakes={
        "{key: ratio**0.01 for key, ratio in gre_ratio.items()}": "That is for a single point.",
        "{key: 100 * ratio**0.01 for key, ratio in gre_ratio.items()}": (
            "Multiply by 100 on the log-odds scale, before you exponentiate."
        ),
        "{key: np.log(ratio) for key, ratio in gre_ratio.items()}": (
            "That is on the log-odds scale. One more step makes it an odds ratio."
        ),
        "{'high': np.exp(100 * lk.tidy(admit_fit, True, method='wald').loc['gre', 'conf_high'])}": (
            "That is the Wald limit. Ask for the profile interval.",
            0.5,
        ),
    },
    hints=[
        "Start on the log-odds scale, with `lk.tidy(admit_fit, conf_int=True)`.",
        "A step of 100 points multiplies the slope and both of its limits by 100.",
    ],
)

# %% [markdown] tags=["solution"]
# Multiply the slope and both limits by 100, then exponentiate. A hundred points multiply the odds
# by about 1.25, though the data allow anything from almost no gain to about 1.56. Refitting with
# the score in hundreds gives the same.

# %% [markdown]
# ## What are an applicant's chances?
#
# An applicant wants probabilities. This figure shows one way to give them, for grades.

# %%
by_grade = lk.margins(admit_fit, at={"gpa": np.linspace(2.6, 4, 15), "rank": ["1", "4"]})
ax = lk.plots.margins(by_grade)
ax.set(xlabel="Grade point average", ylabel="Averaged probability of admission", ylim=(0, 1))
plt.show()

# %% [markdown]
# Better grades help at both ranks. Yet a perfect 4.0 from a college of rank 4 has a lower estimated
# chance than a 2.6 from rank 1. Both bands are wide there, so that comparison is uncertain.

# %% [markdown] tags=["exercise"]
# ### One applicant, four colleges
#
# Imagine an applicant with exactly the mean GRE score and the mean grades. What is the probability
# of admission from a college of each rank? Give four numbers in a list or Series, rank 1 first.

# %% tags=["solution"]
rank_chances = lk.margins(admit_fit, at="rank", others="means").set_index("rank")["estimate"]

lk.exercise(
    "rank_chances",
    points=2,
    mistakes={
        "lk.margins(admit_fit, at='rank')['estimate'].tolist()": (
            "Those are averaged over all the applicants. We asked about one, at the means.",
            0.5,
        ),
        "applicants.groupby('rank', observed=True)['admit'].mean().tolist()": (
            "Those are the raw rates, in which scores and grades differ between the ranks."
        ),
        "np.log(rank_chances / (1 - rank_chances))": "Those are log-odds. Give probabilities.",
    },
    hints=["Predict for a table of four rows, or look at the `others` option of `lk.margins`."],
)

# %% [markdown] tags=["solution"]
# For one imaginary applicant, use predictions at the means. R gives 0.5166, 0.3523, 0.2186 and
# 0.1847. The raw rates ran from 0.54 to 0.18, so scores and grades explain little of the gap.

# %% [markdown] tags=["exercise"]
# ### All the applicants, seven scores
#
# Suppose that every applicant kept their own grades and college, but all had the same GRE score.
# What share does the model expect to be admitted, for scores of 200, 300, and so on up to 800? Give
# seven numbers between 0 and 1 in a list or Series, the lowest score first.

# %% tags=["solution"]
scores = {"gre": range(200, 801, 100)}
pool_shares = lk.margins(admit_fit, at=scores).set_index("gre")["estimate"]

lk.exercise(
    "pool_shares",
    points=2,
    mistakes={
        "lk.margins(admit_fit, at=scores, others='means')['estimate'].tolist()": (
            "Those are for one applicant at the means. Predict for everyone, then average.",
            0.5,
        ),
        "lk.margins(lk.glm('admit ~ gre', applicants, 'binomial'), scores).estimate.tolist()": (
            "That model leaves out grades and college. Use `admit_fit`."
        ),
    },
    hints=["For one score, predict for `applicants.assign(gre=200)` and take the mean."],
)

# %% [markdown] tags=["solution"]
# A share of all the applicants is an average of predictions. R gives 0.1667, 0.1985, 0.2344,
# 0.2743, 0.3178, 0.3647 and 0.4141: about four percentage points for each 100 GRE points. Nobody
# scored as low as 200, so the first figure is an extrapolation.

# %% [markdown] tags=["exercise"]
# ### A figure for the report
#
# The head of the school wants one simple figure. Draw a bar chart with one bar for each rank. Its
# height is the probability of admission from `admit_fit`, **averaged** over the scores and grades
# of all the applicants. Label both axes, and give the Axes.

# %% tags=["solution"]
by_rank = lk.margins(admit_fit, at="rank").set_index("rank")["estimate"]
rank_plot = by_rank.plot.bar(
    rot=0, xlabel="Rank of college (1 is the highest)", ylabel="Averaged probability of admission"
)

lk.exercise(
    "rank_plot",
    points=2,
    mistakes={
        "applicants.groupby('rank', observed=True)['admit'].mean().plot.bar()": (
            "Those are the raw rates, in which scores and grades differ between the ranks."
        ),
        "lk.margins(admit_fit, at='rank', others='means').plot.bar('rank', 'estimate')": (
            "Those are for one applicant at the means. Average over all the applicants.",
            0.5,
        ),
    },
    hints=["`lk.margins` gives the four heights. A table's `.plot.bar(x, y)` returns the Axes."],
)

# %% [markdown] tags=["solution"]
# The bars fall from 0.52 to 0.19. In a real report, add the intervals too: `lk.plots.margins` draws
# them.

# %% [markdown] tags=["no-slide"]
# ## The report
#
# A report needs the gap between two ranks with its interval. That is the average marginal effect of
# a level of `rank`. Add a code cell and compute it before you write.

# %% [markdown] tags=["exercise"]
# ### Write to the head of the school
#
# Answer the opening question for the head of the school, in 120 words or fewer, with no log-odds.
# Give the size of the gap between colleges and its uncertainty, say what was held equal, and say
# what the study cannot show.

# %% [markdown] tags=["solution"]
# "Among 400 applicants, the college mattered even between people with the same test scores and
# grades. Our model expects about half to be admitted from the most prestigious colleges, and a
# fifth from the least, averaging over these applicants' scores and grades. The gap is 32 percentage
# points (95% interval 16 to 48), far more than chance would explain. By comparison, 100 more GRE
# points go with about 4 points more. This does not show that the committee favours famous names: we
# did not see references or research experience, which may differ between colleges."

# %% tags=["solution"]
lk.exercise(
    "report",
    written=True,
    rubric={
        "Gives the gap between ranks as probabilities or percentage points, with an interval": 1,
        "Says that test scores and grades were held equal": 1,
        "Says that the study cannot show a cause, as other things may differ between colleges": 1,
    },
)

# %% [markdown] tags=["no-slide"]
# ## Would another model say otherwise? (extension)
#
# We chose a link, and a coding for `rank`. A finding that depends on such choices is a weak one.

# %% [markdown] tags=["exercise"]
# ### Another curve
#
# Fit the same formula as a **probit** model. Give the fitted model.

# %% tags=["solution"]
probit_fit = lk.glm(admit_fit.formula, applicants, family="binomial", link="probit")

lk.exercise(
    "probit_fit",
    insist="event",
    mistakes={
        "admit_fit": "That is the logit model. Change the link.",
        "lk.glm(admit_fit.formula, as_read, 'binomial', 'probit')": (
            "That treats `rank` as a number. Use `applicants`, in which it is a factor.",
            0.5,
        ),
    },
)

# %% [markdown] tags=["solution"]
# The family is still binomial. Only the link changes.

# %% [markdown] tags=["exercise"]
# ### Does the gap change?
#
# According to `probit_fit`, by how much does the averaged probability of admission change from rank
# 1 to rank 3? Give the probability for rank 3 minus that for rank 1.

# %% tags=["solution"]
probit_check = lk.marginal_effects(probit_fit).loc["rank3", "estimate"]

lk.exercise(
    "probit_check",
    mistakes={
        "probit_fit.coef['rank3']": "That is on the probit scale, not a probability.",
        "lk.marginal_effects(probit_fit, others='means').loc['rank3', 'estimate']": (
            "That is the change at the means. Average over the applicants.",
            0.5,
        ),
    },
)

# %% tags=["solution"]
lk.coef_table({"logit": admit_fit, "probit": probit_fit}, digits=4)

# %% [markdown] tags=["solution"]
# R's probit coefficients are the ones above, with a log-likelihood of -229.2066. They are about 0.6
# of the logit's, but only the scale has changed: both models put rank 3 about 29 percentage points
# below rank 1.

# %% [markdown] tags=["exercise"]
# ### Was the first try wrong?
#
# `first_try` is a special case of `admit_fit`: the one in which the steps between ranks are equal.
# Test it against `admit_fit` by the likelihood ratio. Give a dict with the keys `statistic` and
# `p_value`.

# %% tags=["solution"]
steps_test = lk.anova(first_try, admit_fit).iloc[-1]
equal_steps = {"statistic": steps_test["statistic"], "p_value": steps_test["p_value"]}

lk.exercise(
    "equal_steps",
    points=2,
    mistakes={
        "{'statistic': equal_steps['statistic'] / 2}": (
            "That is the gap in log-likelihood. The test uses the gap in deviance."
        ),
        "{'p_value': lk.tidy(first_try).loc['rank', 'p_value']}": (
            "That asks whether rank matters at all. Compare the two models."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The factor uses three coefficients and the number uses one, so there are 2 degrees of
# freedom. Two useless coefficients lower the deviance by 2 on average, and these lower it by less
# (p = 0.63). So the data do not contradict equal steps. The first try was a reasonable model, but
# not the one that we wanted to reproduce.

# %% [markdown]
# ## Could it do the committee's job? (extension)
#
# The evidence is strong and the gaps are large. So let the model decide: admit whoever has a
# probability above one half.
#
# **Predict first:** how often will it agree with the real decisions?

# %%
agrees = (admit_fit.predict(applicants) > 0.5) == (applicants["admit"] == 1)
print(f"The model agrees on {agrees.mean():.2%} of the applicants")
print(f"Baseline, rejecting everyone: {1 - applicants['admit'].mean():.2%}")
print(f"McFadden's R²: {lk.glance(admit_fit)['mcfadden']:.3f}")

# %% [markdown]
# It is only slightly better than rejecting everyone, even on the rows that it learnt from. The
# model describes groups of applicants. Most of what decides one application is not in these three
# columns.

# %% [markdown] tags=["no-slide"]
# ## The same question elsewhere (extension)
#
# "Does the group matter, between people who are otherwise alike?" is a question in many other
# fields too.

# %% [markdown] tags=["exercise"]
# ### Another kind of admission
#
# In `lk.load("icu")`, `admit` says whether a patient came to intensive care as an `Elective` or an
# `Emergency` case. We want to compare the two kinds among patients of the same `age` and the same
# `cancer` status. Fit a logistic model of `died` that does this, with no interactions. Give the
# fitted model.

# %% tags=["solution"]
icu = lk.load("icu")
icu_fit = lk.glm("died ~ admit + age + cancer", icu, family="binomial")

lk.exercise(
    "icu_fit",
    insist="event",
    mistakes={
        "lk.glm('died ~ admit', icu, 'binomial')": (
            "That compares all patients. Add `age` and `cancer`, to compare similar ones."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The predictors are the group that we compare and the two things that we hold equal.

# %% [markdown] tags=["exercise"]
# ### The gap for emergencies
#
# According to `icu_fit`, and averaged over the patients, how much higher is the probability of
# dying for an emergency case? Give one number between 0 and 1.

# %% tags=["solution"]
emergency_gap = lk.marginal_effects(icu_fit).loc["admitEmergency", "estimate"]

lk.exercise(
    "emergency_gap",
    points=2,
    mistakes={
        "lk.marginal_effects(icu_fit, others='means').loc['admitEmergency', 'estimate']": (
            "That is the gap at the means. Average over the patients.",
            0.5,
        ),
        "np.exp(icu_fit.coef['admitEmergency'])": "That is the odds ratio, not a difference.",
    },
)

# %% [markdown] tags=["solution"]
# The method is the same: model the outcome on the group and on what must be held equal, then take
# the group's average marginal effect. Here the gap is *larger* than the raw gap, because elective
# patients are older and more often have cancer.

# %% [markdown]
# ## Recap
#
# - Reproduce one exact figure before you trust the rest. If it is only close, look for a difference
#   in the data or the model.
# - A code such as 1 to 4 can be a number or a factor. Make that choice yourself.
# - For one typical applicant, predict at the means. For a whole group, average the predictions.
# - Give an odds ratio for a step that a reader cares about. Try a second model before you report.
#
# ## Limits of the method
#
# - The data are hypothetical, and say nothing about any real school.
# - We held equal only what was recorded. And we see only those who chose to apply.
# - The model gives grades the same odds ratio at every rank. With 400 rows, a test of that
#   interaction would detect only a large one.
#
# ## Without labkit
#
# In a statsmodels formula, `C(rank)` turns the numbers into a factor.

# %%
import statsmodels.formula.api as smf

plain = smf.logit("admit ~ gre + gpa + C(rank)", as_read).fit(disp=False)
print(f"Log-likelihood: {plain.llf:.5f}")
pd.DataFrame({"statsmodels": plain.params, "labkit": admit_fit.coef}).loc[["gre", "gpa"]].round(6)

# %% [markdown]
# In R, with the data saved as `admissions.csv` by `applicants.to_csv("admissions.csv")`:
#
# ```r
# applicants <- read.csv("admissions.csv")
# applicants$rank <- factor(applicants$rank)
# fit <- glm(admit ~ gre + gpa + rank, binomial, applicants)
# logLik(fit)
# exp(cbind(coef(fit), confint(fit)))
# ```
