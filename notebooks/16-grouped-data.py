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
#     minutes: 140
#     prerequisites: [04-factors-and-interactions]
#     summary: Model repeated measurements of people, with mixed models or clustered errors.
# ---

# %% [markdown]
# # Lab 16: Grouped data
#
# For a week, 18 people were allowed only three hours in bed each night. Every day their reaction
# time was measured. **How much does each short night slow a person down, and how sure can we be,
# when many rows come from only 18 people?**
#
# By the end you can:
#
# - explain why rows from one group are not independent, and what that does to a test;
# - compare complete pooling, no pooling and partial pooling;
# - fit and read a mixed model, with random intercepts and random slopes;
# - choose between a mixed model and clustered standard errors.
#
# New tools: statsmodels' `mixedlm`, and seaborn's `lmplot` for a grid of small plots.
#
# **Core (90 minutes):** from the start to the end of "Random slopes". The extensions, on prediction
# and on clustered errors, take about 25 minutes each.

# %% [markdown] tags=["notes"]
# For students working alone: the data and the false discoveries 20 minutes, pooling 15, random
# intercepts and shrinkage 30, random slopes 25, prediction 25, clustered errors 25. Presenting it
# takes about half as long. Start by asking for grouped data in the students' own subjects: pupils
# in schools, plots in fields, patients in hospitals. The point that they most often miss is that a
# random intercept alone does not protect a slope.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
import statsmodels.formula.api as smf
from scipy import stats

import labkit as lk

# %% [markdown]
# ## Eighteen people
#
# Days 0 and 1 were for training, so we leave them out. Day 2 came after the last normal night. We
# count the short `nights` from there. `Reaction` is in milliseconds (ms), and higher is slower.

# %%
sleep = lk.load("sleepstudy").query("Days >= 2")
sleep = sleep.assign(nights=sleep["Days"] - 2)
print(f"{len(sleep)} rows, from {sleep['Subject'].nunique()} people")
sleep.head(3).round(1)

# %%
grid = sns.lmplot(sleep, x="nights", y="Reaction", col="Subject", col_wrap=6, height=1.8, ci=None)
grid.set_titles("Person {col_name}").set_axis_labels("Short nights", "Reaction (ms)")
plt.show()

# %% [markdown]
# Most people stay close to a line of their own. The lines differ in height: person 309 is always
# fast. They also differ in slope: person 337 slows quickly, and person 335 does not slow at all.
#
# ## Rows that are not independent
#
# Rows are **independent** if one row's error tells us nothing about another's. Here, a person who
# is slower than average today will probably be slower tomorrow too. Does that matter?
#
# Let us invent a treatment that does nothing. We choose nine people at random, call them "treated",
# and compare their 72 rows with the other 72 by a t test. We repeat this 1,000 times.
#
# **Predict first:** a correct test gives p < 0.05 in 5% of such trials. How often will this one?

# %%
by_person = sleep.pivot_table(index="Subject", columns="nights", values="Reaction").to_numpy()
rng = np.random.default_rng(1)
trials = np.array([rng.permutation(by_person) for _ in range(1000)])  # trial, person, night
treated, others = trials[:, :9], trials[:, 9:]
p_from_rows = stats.ttest_ind(treated.reshape(1000, 72), others.reshape(1000, 72), axis=1).pvalue
print(f"False discoveries: {(p_from_rows < 0.05).mean():.0%}")

# %% [markdown]
# The useless treatment "works" in about one trial in three. The test believes that it has 144
# separate pieces of evidence, but we chose only 18 people. This mistake is called
# **pseudoreplication**.
#
# The simplest repair is to reduce each person to one number, and test those.

# %%
p_from_people = stats.ttest_ind(treated.mean(axis=2), others.mean(axis=2), axis=1).pvalue
print(f"False discoveries, with one mean for each person: {(p_from_people < 0.05).mean():.0%}")

# %% [markdown] tags=["exercise"]
# ### Where to spend the money
#
# You plan a real trial, in which each person gets either a drug or a placebo. People differ as much
# as they do here. Which plan gives the most precise estimate of the drug's effect?

# %% tags=["solution"]
best_plan = "c"

lk.exercise(
    "best_plan",
    choices=[
        "10 people, each measured 40 times",
        "20 people, each measured 10 times",
        "50 people, each measured twice",
    ],
    mistakes={
        '"a"': "That has the most rows. But how many people would be in each group?",
        '"b"': "More measurements of one person cannot average out the differences between people.",
    },
)

# %% [markdown] tags=["solution"]
# The comparison is between people, and people differ more than one person's days do. So the number
# of people matters most, although this plan has the fewest rows.

# %% [markdown]
# ## One line, or eighteen?
#
# We know two ways to model these data. **Complete pooling** ignores the people, and fits one line.

# %%
pooled = lk.lm("Reaction ~ nights", sleep)
lk.tidy(pooled)[["estimate", "std_error"]].round(2)

# %% [markdown]
# Reaction time starts at about 268 ms, and rises by 11.4 ms a night. But this model gives everyone
# the same line, and its standard errors assume independent rows.
#
# **No pooling** fits a separate line to each person. `groupby` and `apply` run a function on each
# person's rows.


# %%
def own_line(rows):
    return lk.lm("Reaction ~ nights", rows).coef


separate = sleep.groupby("Subject")[["Reaction", "nights"]].apply(own_line)
separate.agg(["min", "mean", "max", "std"]).round(1)

# %% [markdown]
# The slopes run from -4 to 23 ms a night. But each comes from only eight rows, so some of that
# variation is noise. And this model can say nothing about a nineteenth person.

# %% [markdown] tags=["exercise"]
# ### One slope for each person
#
# The people are independent of each other, so the 18 slopes in `separate` are an ordinary sample.
# To find one number for each person, and then analyse those numbers, is a **two-stage analysis**.
#
# What is the **standard error** of the mean slope? Give one number, in ms per night.

# %% tags=["solution"]
mean_slope_error = separate["nights"].std() / np.sqrt(len(separate))

lk.exercise(
    "mean_slope_error",
    hints=["The standard error of a mean is the standard deviation, divided by the root of n."],
    mistakes={
        "separate['nights'].std()": "That is how much people differ. We want the mean's error.",
        "separate['nights'].std() / np.sqrt(len(sleep))": "Here n counts the people, not the rows.",
        "separate['nights'].std(ddof=0) / np.sqrt(len(separate))": (
            "`np.std` divides by n. For a sample, use the `.std()` of pandas, which uses n - 1.",
            0.5,
        ),
    },
)

# %% [markdown] tags=["solution"]
# It is about 1.85 ms a night. This two-stage analysis is simple and valid, and we shall use it
# to judge other methods. Here the pooled model's standard error is almost the same, but only by
# luck: ignoring the groups can make a standard error too small or too large.

# %% [markdown]
# ## Random intercepts
#
# A **mixed model** lies between the two. It gives each person their own line, and also says that
# the people come from one population. We start by letting only the height differ. For person $j$,
#
# $$\text{Reaction} = \beta_0 + u_j + \beta_1 \, \text{nights} + \varepsilon
# \qquad u_j \sim \text{Normal}(0, \tau^2) \qquad \varepsilon \sim \text{Normal}(0, \sigma^2)$$
#
# The **fixed effects**, $\beta_0$ and $\beta_1$, describe the average person. The **random
# intercept** $u_j$ is how much slower person $j$ is than that. The model estimates two variances:
# $\tau^2$ between people, and $\sigma^2$ between the days of one person.

# %%
intercepts = smf.mixedlm("Reaction ~ nights", sleep, groups="Subject").fit()
intercepts.summary().tables[1]

# %% [markdown]
# The first two rows are the fixed effects, and `Subject Var` is $\tau^2$. (Ignore the standard
# error beside a variance.) statsmodels keeps $\tau^2$ in `cov_re`, and calls $\sigma^2$ the
# `scale`.
#
# The share of the variance that lies between people is the **intraclass correlation**, or ICC. It
# is also the correlation between two rows of the same person, after allowing for the fixed effects.
#
# $$\text{ICC} = \frac{\tau^2}{\tau^2 + \sigma^2}$$

# %%
between, within = intercepts.cov_re.iloc[0, 0], intercepts.scale
print(f"Standard deviation between people {np.sqrt(between):.1f} ms")
print(f"Standard deviation within a person {np.sqrt(within):.1f} ms")
print(f"ICC {between / (between + within):.2f}")

# %% [markdown]
# Independent rows would have an ICC of 0. Ours is about two thirds, which explains all those false
# discoveries.
#
# ### Shrinkage
#
# What is $u_j$ for person 309, the fastest? We could take their mean residual from the average
# line. But part of an extreme mean is usually luck. So the model multiplies it by a weight below 1,
# which depends on the person's number of rows, $n_j$:
#
# $$\hat u_j = \frac{\tau^2}{\tau^2 + \sigma^2 / n_j} \times \text{mean residual of person } j$$

# %%
fastest = sleep.query("Subject == '309'")
mean_residual = (fastest["Reaction"] - intercepts.predict(fastest)).mean()
weight = between / (between + within / len(fastest))
print(f"Mean residual {mean_residual:.1f} ms, weight {weight:.2f}")
print(f"By hand:     {weight * mean_residual:.1f} ms")
print(f"statsmodels: {intercepts.random_effects['309'].iloc[0]:.1f} ms")

# %% [markdown]
# The estimate moves towards the average person. This is **shrinkage**, or **partial pooling**. A
# weight of 0 would be complete pooling, and a weight of 1 no pooling. Eight rows tell us a lot
# about a person's level, so here the move is small.

# %% [markdown] tags=["exercise"]
# ### A new volunteer
#
# Write a function `shrunk(residuals, tau, sigma)`. It takes a list of one person's residuals from
# the average line, and the two **standard deviations**. It returns the estimate $\hat u_j$.
#
# Then try it: is a person who is 60 ms slow on one day treated like one who is 60 ms slow on eight?


# %% tags=["solution"]
def shrunk(residuals, tau, sigma):
    return tau**2 / (tau**2 + sigma**2 / len(residuals)) * np.mean(residuals)


lk.exercise(
    "shrunk",
    points=2,
    compare="[shrunk([60], 42, 30), shrunk([60] * 8, 42, 30), shrunk([-20, 5, -30], 10, 25)]",
    hints=[
        "Use `len(residuals)` for the number of rows, and `np.mean(residuals)` for their mean.",
        "The formula needs variances, so square `tau` and `sigma` with `**2`.",
    ],
    mistakes={
        "lambda r, tau, sigma: tau / (tau + sigma / len(r)) * np.mean(r)": (
            "`tau` and `sigma` are standard deviations. The formula needs their squares."
        ),
        "lambda r, tau, sigma: tau**2 / (tau**2 + sigma**2) * np.mean(r)": (
            "That weight is the ICC, which is right for one row only. Use the number of rows."
        ),
        "lambda r, tau, sigma: tau**2 / (tau**2 + sigma**2 / len(r))": (
            "That is the weight. Multiply it by the mean residual."
        ),
    },
)

# %% [markdown] tags=["solution"]
# With our standard deviations of 42 and 30 ms, one day at 60 ms gives an estimate of 40 ms, and
# eight days give 56 ms. The less we know about a person, the more we rely on the others.

# %% [markdown]
# ## Random slopes
#
# The model above gives the slope a standard error of 1.10. The two-stage analysis gives about 1.85.
# It is tempting to prefer the smaller one, but we have made a mistake. We told the model that
# everyone has the *same* slope, and our first plot shows that they do not.
#
# A **random slope** $v_j$ lets each person's slope differ from the average:
#
# $$\text{Reaction} = (\beta_0 + u_j) + (\beta_1 + v_j) \, \text{nights} + \varepsilon$$
#
# `re_formula` lists what differs between people. The intercept is included automatically.

# %%
slopes = smf.mixedlm("Reaction ~ nights", sleep, groups="Subject", re_formula="~ nights").fit()
print(f"Converged: {slopes.converged}")
pd.DataFrame({"estimate": slopes.fe_params, "std_error": slopes.bse_fe}).round(2)

# %% [markdown]
# The estimate has not changed, but its standard error now agrees with the two-stage analysis. (They
# agree exactly because everyone was measured on the same nights. A mixed model also works when they
# were not.) A 95% interval, on 17 degrees of freedom for 18 people, is about 7.5 to 15.3 ms a
# night.
#
# `cov_re` is now a table, with the variances of the intercepts and slopes on its diagonal.

# %%
intercept_sd, slope_sd = np.sqrt(np.diag(slopes.cov_re))
print(f"Standard deviation of the intercepts: {intercept_sd:.1f} ms")
print(f"Standard deviation of the slopes:     {slope_sd:.1f} ms a night")
print(f"Standard deviation within a person:   {np.sqrt(slopes.scale):.1f} ms")

# %% [markdown]
# People's true slopes have a standard deviation of about 6.8 ms a night. The separate lines gave
# 7.8, because they include noise. A person's own line is the fixed effects plus their random
# effects.

# %%
effects = pd.DataFrame(slopes.random_effects).T.set_axis(["intercept", "slope"], axis=1)
partial = effects + slopes.fe_params.to_numpy()
for person in separate.index:
    plt.plot(*np.transpose([separate.loc[person], partial.loc[person]]), color="grey", zorder=0)
plt.scatter(separate["(Intercept)"], separate["nights"], marker="x", color="C1", label="No pooling")
plt.scatter(partial["intercept"], partial["slope"], color="C0", label="Partial pooling")
plt.scatter(*pooled.coef, marker="*", s=200, color="black", label="Complete pooling")
plt.gca().set(xlabel="Intercept (ms)", ylabel="Slope (ms a night)")
plt.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
plt.show()

# %% [markdown]
# Each grey line joins one person's two estimates. The mixed model's estimates are closer together:
# most have moved towards the star, which is the average person.

# %% [markdown] tags=["notes"]
# Ask who moves furthest, and whether it is fair to change one person's estimate because of other
# people's data. The section on prediction gives an answer. The lines do not all point at the star,
# because the errors in one person's intercept and slope are negatively correlated.

# %% [markdown] tags=["exercise"]
# ### The next person
#
# By the model `slopes`, the true slopes of 95% of **people** lie within 1.96 standard deviations of
# the average slope. Give that range in ms a night, as a dict with the keys `low` and `high`.

# %% tags=["solution"]
average_slope = slopes.fe_params["nights"]
slope_range = {"low": average_slope - 1.96 * slope_sd, "high": average_slope + 1.96 * slope_sd}

lk.exercise(
    "slope_range",
    points=2,
    tolerance=0.005,
    mistakes={
        "slopes.conf_int().loc['nights'].tolist()": (
            "That is the confidence interval for the average slope. How much do people differ?"
        ),
        "[average_slope + z * slope_sd**2 for z in (-1.96, 1.96)]": (
            "`cov_re` holds variances. Take the square root."
        ),
        "[average_slope + z * separate['nights'].std() for z in (-1.96, 1.96)]": (
            "The separate slopes include noise. Use the mixed model's standard deviation."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The range is about -2 to 25 ms a night. We are sure that people slow down on average, yet a few
# may not slow at all. More volunteers would narrow the confidence interval, but not this range.

# %% [markdown] tags=["exercise"]
# ### Check the model
#
# A mixed model needs checking like any other. Draw a scatter plot of the residuals of `slopes` (on
# the y axis) against its fitted values, and label both axes. They are in `slopes.resid` and
# `slopes.fittedvalues`, and both allow for each person's own line.
#
# Start with `figure, residual_plot = plt.subplots()`, and draw on `residual_plot`.

# %% tags=["solution"]
figure, residual_plot = plt.subplots()
residual_plot.scatter(slopes.fittedvalues, slopes.resid)
residual_plot.set(xlabel="Fitted reaction time (ms)", ylabel="Residual (ms)")

lk.exercise(
    "residual_plot",
    mistakes={
        "plt.Figure().subplots().scatter(intercepts.fittedvalues, intercepts.resid).axes": (
            "That is the model with random intercepts only. Use `slopes`."
        ),
        "plt.Figure().subplots().scatter(sleep['Reaction'], slopes.resid).axes": (
            "Put the fitted values on the x axis. Residuals always rise with the observed values."
        ),
    },
)

# %% [markdown] tags=["solution"]
# Most residuals are within about 40 ms of zero, with no curve. Three are near or beyond 100 ms,
# which is too far for a normal distribution with a standard deviation of 26 ms. A careful report
# would check that the conclusion holds without those days.

# %% [markdown] tags=["exercise"]
# ### Advice for a hospital
#
# A hospital asks what a week of short nights does to its doctors' reactions. A colleague wants to
# report the model `intercepts`, "because its standard error is smaller". In four or five sentences,
# say which model you would report and why, and give the hospital your findings.

# %% [markdown] tags=["solution"]
# I would report the model with random slopes. The other assumes that everyone slows at the same
# rate, which the plots contradict, so its standard error is too small. On average, each short night
# adds about 11 ms (95% interval 7.5 to 15), or 80 ms in a week, to a reaction time of about 270 ms.
# People differ a lot: some hardly slow, and others slow twice as fast as the average. These were 18
# volunteers in a laboratory, so doctors at work may differ.

# %% tags=["solution"]
lk.exercise(
    "hospital_advice",
    points=3,
    written=True,
    rubric={
        "Chooses random slopes, because slopes differ and the smaller error ignores that": 1,
        "Gives the average effect, with its units and its uncertainty": 1,
        "Says separately how much people differ from that average": 1,
    },
)

# %% [markdown]
# ## Does shrinkage predict better? (extension)
#
# Suppose that the study had stopped after three short nights. We fit each kind of model to those
# rows, and predict the same people's last four days.
#
# One trap: statsmodels' `predict` uses the fixed effects only, so it predicts for an average
# person. For a person whom we know, we must add their random effects.

# %%
early, late = sleep.query("nights <= 3"), sleep.query("nights > 3")
mixed = smf.mixedlm("Reaction ~ nights", early, groups="Subject", re_formula="~ nights").fit()
u, v = pd.DataFrame(mixed.random_effects)[late["Subject"]].to_numpy()
forecasts = {
    "Baseline: the early mean": pd.Series(early["Reaction"].mean(), late.index),
    "Complete pooling": lk.lm("Reaction ~ nights", early).predict(late),
    "No pooling": lk.lm("Reaction ~ nights * factor(Subject)", early).predict(late),
    "Partial pooling": mixed.predict(late) + u + v * late["nights"],
}

# %% [markdown]
# **Predict first:** no pooling fits the early rows best. Will it also predict the late rows best?

# %%
for name, forecast in forecasts.items():
    print(f"{name:<25} RMSE {lk.rmse(late['Reaction'], forecast):.1f} ms")

# %% [markdown]
# Partial pooling has the smallest error. Complete pooling misses the real differences between
# people. No pooling trusts a slope from four noisy points. Shrinkage accepts a little bias, in
# return for less noise.
#
# This test was of new days for *known* people. To test predictions for *new* people, hold out whole
# people. Otherwise the model has already met everyone in the test set.

# %% [markdown] tags=["exercise"]
# ### Predicting for a stranger
#
# For each person in turn, fit `Reaction ~ nights` with `lk.lm` to the **other 17** people, and
# predict that person's eight rows. What is the RMSE of all 144 predictions together? Give one
# number, in ms.

# %% tags=["solution"]
by_stranger = lk.cross_validate(pooled, sleep, folds=sleep["Subject"])
stranger_rmse = by_stranger.scores["rmse"]

lk.exercise(
    "stranger_rmse",
    points=2,
    hints=[
        "This is cross-validation in which each person is one fold.",
        "Loop over `sleep['Subject'].unique()`, or give `lk.cross_validate` a label for each row "
        "as its `folds`.",
    ],
    mistakes={
        "lk.rmse(sleep['Reaction'], pooled.predict(sleep))": (
            "That model has seen the person whom it predicts. Refit it without them."
        ),
        "by_stranger.table['rmse'].mean()": (
            "That is the mean of 18 RMSEs. Put all the errors together, and take one RMSE.",
            0.5,
        ),
    },
)

# %% [markdown] tags=["solution"]
# We miss a stranger by about 53 ms, twice the 26 ms by which people vary around their own lines. A
# mixed model would do no better, because it knows nothing of a stranger's random effects.

# %% [markdown]
# ## Clustered errors (extension)
#
# Sometimes we want only the average effect. Then we can keep the pooled model, and repair its
# standard errors. **Clustered errors**, which we met in
# [Lab 6](06-interpreting-a-logistic-model.ipynb), let the rows of one group be correlated in any
# way.

# %%
errors = {
    "Pooled": lk.tidy(pooled)["std_error"].to_numpy(),
    "Pooled, clustered": lk.tidy(pooled, cluster="Subject")["std_error"].to_numpy(),
    "Random intercepts": intercepts.bse_fe.to_numpy(),
    "Random slopes": slopes.bse_fe.to_numpy(),
}
pd.DataFrame(errors, index=["Intercept", "nights"]).T.round(2)

# %% [markdown]
# Clustered errors and random slopes agree closely. The plain pooled errors are near them too, but
# we could not have known that in advance: for our invented treatment they were badly wrong.
#
# | | Clustered errors | Mixed model |
# |---|---|---|
# | Gives the average effect | Yes | Yes |
# | Says how groups differ, and predicts for each | No | Yes |
# | Needs the right random effects | No | Yes |
# | Number of groups | Best with 40 or more | Can work with fewer |
#
# Clustering also works for a yes-or-no response, where `mixedlm` does not. In the `bacteria` trial,
# 50 children were tested up to five times. `y` says whether bacteria were found, and `ap` is `a`
# for the active drug or `p` for a placebo.

# %%
bacteria = lk.load("bacteria")
trial = lk.glm("y ~ ap + week", bacteria, family="binomial")
plain, clustered = lk.tidy(trial), lk.tidy(trial, cluster="ID")
pd.DataFrame({"plain": plain["std_error"], "clustered": clustered["std_error"]}).round(3)

# %% [markdown]
# The error of `app`, the placebo's coefficient, grows by more than a quarter. That of `week` falls
# a little. Treatment differs only *between* children, so repeated tests add little evidence about
# it. The week changes *within* each child. Ignoring the groups is most dangerous for the first kind
# of predictor.

# %% [markdown] tags=["exercise"]
# ### One number for each child
#
# Check the trial with a two-stage analysis. For each child, find the share of their tests in which
# `y` is `"y"`. Then compare the shares of the two `ap` groups by Welch's t test, which is
# `stats.ttest_ind(first, second, equal_var=False)`. Give the p-value.

# %% tags=["solution"]
tests = bacteria.assign(found=bacteria["y"] == "y")
shares = tests.groupby(["ap", "ID"], observed=True)["found"].mean()
child_p = stats.ttest_ind(shares["a"], shares["p"], equal_var=False).pvalue

lk.exercise(
    "child_p",
    points=2,
    hints=[
        "The mean of a column of True and False is the share that are True.",
        "Group by both `ap` and `ID`, with `observed=True`. You should get 50 shares.",
    ],
    mistakes={
        "stats.ttest_ind(*[1.0 * tests.found[tests.ap == g] for g in 'ap'], equal_var=False)[1]": (
            "That compares tests, not children. First reduce each child to one share."
        ),
        "stats.ttest_ind(shares['a'], shares['p']).pvalue": (
            "That assumes equal variances. Add `equal_var=False`.",
            0.5,
        ),
    },
)

# %% [markdown] tags=["solution"]
# Like the clustered test, this gives weaker evidence than the plain logistic regression, whose
# p-value is 0.02. It counts 50 children, and not 220 tests.

# %% [markdown]
# ## Recap
#
# - Rows from one group are alike. Count the groups as well as the rows.
# - A mixed model has fixed effects for the average, and variances for how groups differ.
# - Partial pooling moves each group towards the average, and most when it has few rows.
# - If an effect differs between groups, give it a random slope, or its standard error is too small.
# - For an average effect alone, clustered errors or one summary for each group will often do.
#
# ## Limits of the method
#
# - With fewer than about ten groups, the variances are poorly estimated. The fit may then warn that
#   it did not converge, or that a variance is at the boundary of zero. Do not ignore such a
#   warning.
# - statsmodels' p-values and intervals use the normal distribution. With few groups they are too
#   optimistic, and so are clustered errors.
# - The model assumes that the random effects are unrelated to the predictors. That fails if, for
#   example, the slower people were given more short nights.
# - The default method of fitting, REML, suits variances. To compare the likelihoods of models with
#   different fixed effects, use `.fit(reml=False)`.
#
# ## Without labkit
#
# The mixed models were already plain statsmodels. It can cluster the errors too.

# %%
people = {"groups": pd.factorize(sleep["Subject"])[0]}
smf.ols("Reaction ~ nights", sleep).fit(cov_type="cluster", cov_kwds=people).bse.round(2)

# %% [markdown]
# In R, the package lme4 writes the random effects in brackets. It gives the same figures as
# `slopes`, to all the digits that we printed. Its `predict` does include a known person's random
# effects.
#
# ```r
# library(lme4)
# sleep <- transform(subset(sleepstudy, Days >= 2), nights = Days - 2)
# intercepts <- lmer(Reaction ~ nights + (1 | Subject), sleep)
# slopes <- lmer(Reaction ~ nights + (nights | Subject), sleep)
# summary(slopes)
# coef(slopes)  # each person's own line
# glmer(y ~ ap + week + (1 | ID), MASS::bacteria, family = binomial)  # a yes-or-no response
# ```
