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
#     prerequisites: [09-stepwise-selection]
#     summary: Search every subset of the predictors, and see how uncertain the best one is.
# ---

# %% [markdown]
# # Lab 11: Best subsets
#
# We have the crime rates of 47 US states in 1960, and fifteen facts about each state. A stepwise
# search would try about a hundred of the possible models. **If we try them all, do we find a better
# one?**
#
# By the end you can:
#
# - find the best models of every size, and choose among sizes by AIC, BIC, $C_p$ or adjusted $R^2$;
# - explain how a stepwise search can miss the best model;
# - show how uncertain the chosen model is, and say what its coefficients do not mean;
# - score the search fairly by cross-validation.
#
# New tools: `lk.best_subsets` and `lk.plots.subsets`.
#
# **Core (90 minutes):** every section whose heading does not end with "(extension)". The extensions
# take about 50 minutes more, and the core does not need them.

# %% [markdown] tags=["notes"]
# The core, with its exercises: the data and every pair 10 minutes, every subset 10, choosing a size
# 5, coefficients 15, stepwise beside exhaustive 15, uncertainty 10, prediction and the recap 25.
# The extensions: Cp and adjusted R² 20, replacing a predictor 5, diabetes 15, statsmodels 10. These
# are rates for whole states, from one year. If students begin to discuss why people commit crimes,
# ask what such data could show.

# %%
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

import labkit as lk

# %% [markdown]
# ## Forty-seven states
#
# The response `y` is the crime rate, in the source's rescaled units. Among the predictors are
# police spending in 1960 and 1959 (`Po1`, `Po2`), schooling (`Ed`), income inequality (`Ineq`), the
# chance of imprisonment (`Prob`), the share of young men (`M`), the share of non-white residents
# (`NW`), and unemployment among younger and older men (`U1`, `U2`). `lk.codebook("uscrime")` has
# the rest.

# %%
crime = lk.load("uscrime")
crime.corr()["y"].drop("y").sort_values().plot.barh()
plt.gca().set(xlabel="Correlation with the crime rate", ylabel="Predictor")
plt.show()

# %% [markdown]
# Police spending has the strongest correlation with crime, and it is positive. So we must not read
# causes from these data: states with more crime may hire more police.

# %%
print(f"Crime rate: mean {crime['y'].mean():.0f}, standard deviation {crime['y'].std():.0f}")
print(f"Correlation of Po1 with Po2: {crime['Po1'].corr(crime['Po2']):.3f}")

# %% [markdown]
# The two years of spending carry almost the same information. We also have only three rows for each
# predictor. So we can expect many models to fit about equally well.
#
# ## Every pair, by hand
#
# Models of the same **size**, or number of predictors, have the same penalty here. So the best of
# them is simply the one with the lowest residual sum of squares (RSS).
#
# `combinations(predictors, 2)` lists every pair. `def` defines a function, as taught in
# [Lab 0](00-inference-by-simulation.ipynb).


# %%
def rss_of(terms):
    return lk.glance(lk.lm("y ~ " + " + ".join(terms), crime))["deviance"]


predictors = crime.columns.drop("y")
pairs = pd.Series({" + ".join(pair): rss_of(pair) for pair in combinations(predictors, 2)})

# %% [markdown]
# **Predict first:** `Po1` and `Po2` are the two best single predictors. Will they be the best pair?

# %%
print(f"{len(pairs)} pairs. Po1 + Po2 is in place {pairs.rank()['Po1 + Po2']:.0f}.")
pairs.nsmallest(3).round().astype(int).to_frame("rss")

# %% [markdown]
# No, because `Po2` adds almost nothing to `Po1`. The best partner for `Po1` is `Ineq`, which looked
# weak in the bar chart. The predictors that are best together need not be the best alone.
#
# ## Every subset
#
# Each predictor is in or out, which makes $2^{15} = 32{,}768$ models. `lk.best_subsets` finds the
# best of each size without fitting them all. Dropping a predictor never lowers the RSS, so when a
# large model already fits badly, all of its subsets can be skipped.
#
# We ask for the 50 best of each size. The result's `.table` has one row for each.

# %%
crime_subsets = lk.best_subsets("y ~ .", crime, nbest=50)
crime_table = crime_subsets.table
crime_table.query("size == 2").head(3)[["size", "rank", "rss", "terms"]].round()

# %% [markdown]
# These are the three pairs that we found by hand.

# %% [markdown] tags=["exercise"]
# ### The second-best model
#
# Among the models with four predictors, how much larger is the RSS of the second best than that of
# the best? Give the gap as a percentage of the best one's RSS: one number, in per cent.

# %% tags=["solution"]
fours = crime_table.query("size == 4").set_index("rank")["rss"]
runner_up_gap = 100 * (fours[2] - fours[1]) / fours[1]

lk.exercise(
    "runner_up_gap",
    mistakes={
        "fours[2] - fours[1]": ("That is the gap. What percentage of the best RSS is it?", 0.5),
        "100 * (fours[3] / fours[2] - 1)": "Ranks count from 1, but positions in Python from 0.",
        "100 * fours[2] / fours[1]": (
            "That is the second model's whole RSS as a percentage. How much is the extra part?",
            0.5,
        ),
    },
)

# %% [markdown] tags=["solution"]
# Keep the rows of size 4, and compare the RSS at rank 2 with the RSS at rank 1. The gap is less
# than one per cent. With 47 states, we cannot say which of the two models is really better.

# %% [markdown]
# ## Choosing a size
#
# RSS cannot choose between sizes, since it always favours the largest. For that we need a penalty,
# as in [Lab 9](09-stepwise-selection.ipynb).

# %%
lk.plots.subsets(crime_subsets)

# %% [markdown]
# Each grey dot is a model, and the line joins the best of each size. RSS falls quickly at first,
# and then slowly. BIC rises after six predictors, because a further one improves the fit by less
# than its penalty.

# %%
winners = crime_table.query("rank == 1 and size <= 9").set_index("size")
winners[["aic", "bic", "terms"]].round(2)

# %% [markdown]
# AIC has a smaller penalty, and is lowest at eight predictors. `best` fits the choice of either
# criterion, and `best(size=3)` would fit the best model of one size.

# %%
by_aic, bic_six = crime_subsets.best("aic"), crime_subsets.best("bic")
lk.coef_table({"AIC": by_aic, "BIC": bic_six}, stars=False)

# %% [markdown]
# AIC keeps BIC's six, and adds `U1` and the ratio of males to females, `M.F`. We have turned off
# the significance stars: after so large a search, the p-values and standard errors are too small.

# %% [markdown]
# ## Mallows' $C_p$ and adjusted $R^2$ (extension)
#
# Many books use two other criteria for linear models. Take a model with $k$ coefficients, including
# the intercept, fitted to $n$ rows. Then
#
# $$C_p = \frac{\text{RSS}}{s^2} + 2k - n \qquad\qquad
# R^2_\text{adj} = 1 - \frac{\text{RSS} / (n - k)}{\text{TSS} / (n - 1)}$$
#
# Here $s^2$ is the residual variance of the model with all fifteen predictors, and TSS is the sum
# of squares of the response about its mean.
#
# **Mallows' $C_p$** estimates the prediction error, so lower is better. It is about $k$ for a model
# that omits nothing important. **Adjusted $R^2$** is the share of the variance that the model
# explains, corrected for the number of coefficients, so higher is better. Let us compute both for
# the model that BIC chose.

# %%
n, k = len(crime), len(bic_six.coef)
rss = (bic_six.resid**2).sum()
full_variance = lk.glance(lk.lm("y ~ .", crime))["sigma"] ** 2
print(f"Cp {rss / full_variance + 2 * k - n:.3f}")
print(f"Adjusted R² {1 - rss / (n - k) / crime['y'].var():.3f}")

# %% [markdown]
# The table has the same numbers in its row for size 6.

# %%
winners.loc[4:, ["aic", "bic", "cp", "adj_r_squared"]].round(3)

# %% [markdown]
# $C_p$ is lowest at six predictors, with eight close behind. It is closely related to AIC, and the
# two often agree. Adjusted $R^2$ is highest at eight. It has the weakest penalty: it rises whenever
# the new term has a $t$ statistic above 1 in size. `best("cp")` and `best("adj_r_squared")` fit
# these two choices.

# %% [markdown] tags=["exercise"]
# ### Draw the $C_p$ plot
#
# Take the rows of `crime_table` that have rank 1 or 2 and at least four predictors. Draw a scatter
# plot of their $C_p$ (vertical) against their size (horizontal), with pandas, seaborn or
# matplotlib. Label both axes, and give the Axes. Is one model clearly the lowest?

# %% tags=["solution"]
leading = crime_table.query("rank <= 2 and size >= 4")
cp_plot = leading.plot.scatter("size", "cp", xlabel="Number of predictors", ylabel="Mallows' Cp")

lk.exercise(
    "cp_plot",
    points=2,
    mistakes={
        "leading.query('rank == 1').plot.scatter('size', 'cp')": (
            "That shows only the best model of each size. Add the second best.",
            0.5,
        ),
        "crime_table.query('rank <= 2').plot.scatter('size', 'cp')": (
            "The smallest models make the others hard to compare. Start at four predictors.",
            0.5,
        ),
    },
    hints=[
        "Choose the rows first. `query` accepts two conditions joined by `and`.",
        "A data frame's `plot.scatter(x, y)` takes two column names, and returns the Axes.",
    ],
)

# %% [markdown] tags=["solution"]
# No. Several models with six to eight predictors are within about 1 of the lowest. The best values
# are below $k$, because a search finds the models whose $C_p$ is low by chance too. At size 15,
# $C_p$ is exactly 16: for the full model it always equals $k$.

# %% [markdown]
# ## What a coefficient does not mean
#
# A search can select any column that helps it to predict. One of ours, `NW`, is the number of
# non-white residents per 1,000. Before we meet it in a selected model, let us see how its
# coefficient depends on the other predictors.

# %%
formulas = {
    "no other predictor": "y ~ NW",
    "Po1 and Ineq": "y ~ NW + Po1 + Ineq",
    "all but police spending": "y ~ . - Po1 - Po2",
    "all": "y ~ .",
}
nw_rows = {name: lk.tidy(lk.lm(f, crime), conf_int=True).loc["NW"] for name, f in formulas.items()}
pd.DataFrame(nw_rows).T[["estimate", "conf_low", "conf_high"]].round(2)

# %% [markdown]
# The coefficient changes in size and in sign. Whatever its value, it does **not** show that race
# causes crime, or that non-white people commit more crimes. There are three reasons.
#
# - The rows are states, and the data do not say who committed any crime. To draw a conclusion about
#   individuals from rates for groups is the **ecological fallacy**.
# - `NW` is correlated with being a southern state (0.77), with inequality (0.68) and with schooling
#   (-0.66). In 1960, many states enforced racial segregation by law. The coefficient can reflect
#   any such difference between states that the model omits or measures badly.
# - The response counts recorded crimes. It also depends on what people report and the police
#   record.
#
# The same caution applies to every coefficient in this lab. A model like this one should not be
# used to judge a person or a group.

# %% [markdown] tags=["exercise"]
# ### Without the police
#
# Police spending may be a result of crime. Leave out both `Po1` and `Po2`, and find the subset of
# the other thirteen predictors with the lowest BIC. Give the fitted model.

# %% tags=["solution"]
no_police = lk.best_subsets("y ~ . - Po1 - Po2", crime)
no_police_fit = no_police.best("bic")

lk.exercise(
    "no_police_fit",
    mistakes={
        "lk.best_subsets('y ~ . - Po1', crime).best('bic')": (
            "`Po2` has replaced `Po1`. Leave out both."
        ),
        "lk.lm(bic_six.formula + ' - Po1 - Po2', crime)": (
            "You removed `Po1` from the old model. Search again: other terms may now do better."
        ),
        "no_police.best('aic')": ("That is the choice of AIC. Ask for BIC.", 0.5),
    },
)

# %% [markdown] tags=["solution"]
# Take the two columns out of the formula, or out of the data, and search again. The new model has
# lost `M` and `U2`, and gained `GDP` and `NW`. The best terms depend on which others are available.
#
# `NW` has a positive coefficient here, but this says nothing about the behaviour of any group of
# people. Its correlation with the crime rate is only 0.03. It was selected after we removed the
# strongest predictor, and beside the six terms that BIC first chose, its coefficient is almost
# zero.

# %% [markdown]
# ## Exhaustive against stepwise
#
# An **exhaustive** search considers every subset. Does it find a better model than a stepwise
# search? Here is the AIC of a forward search, beside that of the best subset. There is a mistake in
# this cell. What makes the result impossible?

# %%
null, full = lk.lm("y ~ 1", crime), lk.lm("y ~ .", crime)
forward = lk.step(null, "forward", scope=full)
print(f"Forward search: {forward.steps['aic'].iloc[-1]:.2f}")
print(f"Best subset:    {crime_table['aic'].min():.2f}")

# %% [markdown]
# No model can have a lower AIC than the best of all the models. We have mixed two of the AIC scales
# from [Lab 9](09-stepwise-selection.ipynb): a stepwise trace leaves out a constant that this table
# includes. The repair is to score every fitted model with one function, `lk.glance`.

# %%
chosen = {}
for criterion in ["aic", "bic"]:
    chosen[criterion, "forward"] = lk.step(null, "forward", full, criterion).fit
    chosen[criterion, "backward"] = lk.step(full, "backward", full, criterion).fit
    chosen[criterion, "exhaustive"] = crime_subsets.best(criterion)

# %%
for (criterion, method), fit in chosen.items():
    terms = " ".join(sorted(fit.coef.index.drop("(Intercept)")))
    print(f"{criterion.upper()} {method:11}{lk.glance(fit)[criterion]:.2f}  {terms}")

# %% [markdown]
# Under BIC, all three agree. Under AIC, the backward search finds the best model and the forward
# search stops without `U1` and `M.F`.
#
# Why did it not add them?

# %%
for extra in ["", " + U1", " + M.F", " + U1 + M.F"]:
    aic = lk.glance(lk.lm(forward.fit.formula + extra, crime))["aic"]
    print(f"{'Six terms' + extra:21} AIC {aic:.2f}")

# %% [markdown]
# Either term alone makes the AIC worse, and the two together make it better. The forward search
# stopped at a **local minimum**: a model that is better than all of its neighbours, but is not the
# best of all.

# %% [markdown] tags=["notes"]
# Ask for an example of two predictors that help only as a pair. A difference is the usual one:
# income and spending each say little about debt. Then ask whether a gain of less than 1 in AIC was
# worth finding, which is the subject of the next section.

# %% [markdown] tags=["exercise"]
# ### What is guaranteed?
#
# You run a stepwise search and an exhaustive one, with the same data, candidates and criterion.
# Which statement must be true of the exhaustive search's model?

# %% tags=["solution"]
guarantee = "c"

lk.exercise(
    "guarantee",
    choices=[
        "It predicts new data at least as well",
        "It contains every term of the stepwise model",
        "Its criterion is at least as low",
        "Its RSS is at least as low",
    ],
    mistakes={
        '"a"': "Neither search has seen the new data. What does each of them minimise?",
        '"b"': "A term that looks best at the first move need not be in the best subset.",
        '"d"': "That holds for two models of one size. What if the stepwise model is larger?",
    },
)

# %% [markdown] tags=["solution"]
# The stepwise model is one of the subsets, so the best subset cannot have a higher criterion. It
# may be smaller, with a higher RSS and other terms, and it may predict worse.

# %% [markdown]
# ## How certain is the chosen model?
#
# Other models may be almost as good as the best. A common rule is that the data do not distinguish
# a model from the best if its criterion is within about 2.

# %%
behind = crime_table.assign(behind=crime_table["aic"] - crime_table["aic"].min()).sort_values(
    "behind"
)
close = behind.query("behind < 2")
print(f"{len(close)} models are within 2 of the lowest AIC. The first five:")
close[["size", "behind", "terms"]].head().round(2)

# %% [markdown]
# Many models are about equally good. It is tempting to trust the terms that they all share.

# %%
in_close = close["terms"].str.get_dummies(" + ").mean()  # the share that has each term
print("In every close model:", *in_close.index[in_close == 1])

# %% [markdown]
# These are the six terms that BIC chose. But all the close models were fitted to the same 47
# states, so their agreement does not show what other data would give. For that we use the
# bootstrap, as in [Lab 9](09-stepwise-selection.ipynb), and repeat the whole search in each sample.
#
# **Predict first:** in how many of 200 samples will BIC choose exactly our six terms?

# %%
choices = []
for seed in range(200):
    resampled = crime.sample(len(crime), replace=True, random_state=seed)
    found = lk.best_subsets("y ~ .", resampled).table
    choices.append(found.loc[found["bic"].idxmin(), "terms"])
our_six = crime_table.loc[crime_table["bic"].idxmin(), "terms"]
print(f"{len(set(choices))} different models. Ours was chosen {choices.count(our_six)} times.")

# %%
shares = pd.Series(choices).str.get_dummies(" + ").mean().sort_values(ascending=False)
in_ours = np.where(shares.index.isin(bic_six.coef.index), "In our six", "Not in our six")
ax = sns.barplot(x=shares.to_numpy(), y=shares.index, hue=in_ours, palette="colorblind")
ax.set(xlabel="Share of bootstrap samples in which BIC keeps it", ylabel="Predictor", xlim=(0, 1))
plt.show()

# %% [markdown]
# Our six are the most frequent terms, but none is certain. `Ineq` is kept in about 90% of the
# samples, and `U2` in only 56%. When `Po1` is missing, `Po2` nearly always replaces it.
#
# So we can say that police spending, and probably inequality, help to predict the crime rate. We
# cannot say that these six are the right predictors. Report the frequencies with the model.

# %% [markdown] tags=["notes"]
# One of `Po1` and `Po2` is in 99% of the samples. The frequencies are a rough guide, and not
# probabilities that a term is real. A bootstrap sample repeats rows, which tends to favour larger
# models: the median size here is seven.

# %% [markdown] tags=["exercise"]
# ### With only last year's spending (extension)
#
# Suppose that this year's police spending, `Po1`, is not yet published. By how much does the lowest
# BIC rise if the search may use every predictor but that one? Give one number.

# %% tags=["solution"]
last_year = lk.best_subsets("y ~ . - Po1", crime).table
bic_rise = last_year["bic"].min() - crime_table["bic"].min()

lk.exercise(
    "bic_rise",
    hints=[
        "Run a new search with the formula `y ~ . - Po1`.",
        "Take the minimum of the `bic` column in the new table, and in `crime_table`. Subtract.",
    ],
    mistakes={
        "last_year['bic'].min()": "That is the new BIC. Subtract the lowest of the full search.",
        "last_year['aic'].min() - crime_table['aic'].min()": "That is the rise in AIC. Use BIC.",
        "lk.glance(lk.lm(bic_six.formula + ' - Po1', crime))['bic'] - crime_table['bic'].min()": (
            "You dropped `Po1` from the old model. Search again, so that a term can replace it."
        ),
        "lk.best_subsets('y ~ . - Po1 - Po2', crime).table.bic.min() - crime_table.bic.min()": (
            "That leaves out `Po2` as well. Last year's figures are still available."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The new search puts `Po2` in the place of `Po1`, and the BIC rises by only about 4. So `Po2` was
# left out because it is almost a copy of `Po1`, and not because it is unrelated to crime.

# %% [markdown]
# ## How well does the chosen model predict?
#
# The best of 32,768 models fits well partly by chance. To measure that part, we shuffle the crime
# rates among the states, so that no real relation remains. Then we take the best six predictors.
#
# **Predict first:** our six have an $R^2$ of 0.77. What will the best six reach on shuffled rates?

# %%
rng = np.random.default_rng(1)
lucky = []
for _ in range(100):
    shuffled = crime.assign(y=rng.permutation(crime["y"]))
    lucky.append(lk.glance(lk.best_subsets("y ~ .", shuffled).best(size=6))["r_squared"])
print(f"Median R² on shuffled rates {np.median(lucky):.2f}, highest {max(lucky):.2f}")

# %%
plt.hist(lucky, bins=np.linspace(0, 1, 21), label="Shuffled")
plt.axvline(lk.glance(bic_six)["r_squared"], color="black", linestyle="--", label="Real")
plt.gca().set(xlabel="R² of the best six predictors", ylabel="Number of shuffles")
plt.legend(title="Crime rates", loc="upper right")
plt.show()

# %% [markdown]
# Chance alone typically gives an $R^2$ above 0.25. The real $R^2$ is higher than that of every
# shuffle, so there is a real relation. But the search has made the real $R^2$ too high as well.
#
# For a fair score, the search goes inside the cross-validation, as in
# [Lab 9](09-stepwise-selection.ipynb). With so few states the folds may matter, so we try five
# random splits into ten folds. We also try **leave-one-out**, in which each state is a fold of its
# own.

# %%
schemes = {f"split {seed}": lk.folds(crime, 10, seed) for seed in range(1, 6)}
schemes["one out"] = np.arange(len(crime))


def cv_rmse(procedure):
    return {
        name: round(lk.cross_validate(procedure, crime, folds=labels).scores["rmse"])
        for name, labels in schemes.items()
    }


# %%
procedures = {
    "mean only": lambda train: lk.lm("y ~ 1", train),
    "Po1 only": lambda train: lk.lm("y ~ Po1", train),
    "all fifteen": lambda train: lk.lm("y ~ .", train),
    "best subset by BIC": lambda train: lk.best_subsets("y ~ .", train).best("bic"),
    "our six, chosen with every state": lambda train: lk.lm(bic_six.formula, train),
}
pd.DataFrame({name: cv_rmse(procedure) for name, procedure in procedures.items()}).T

# %% [markdown]
# The last row has the lowest RMSE in every column, but that is leakage: each held-out state helped
# to choose those six. The fair score for the search is in the row above it. The search is always
# better than the mean.
#
# Is it better than the other two models? **That depends on the folds.** In splits 2, 3 and 4 it is
# better than both. In splits 1 and 5 it is worse than the full model, and even worse than `Po1`
# alone. With one state out it is clearly better. Removing one state seldom changes the chosen six,
# but removing five often does.
#
# No column is the single right one, and 47 states are too few to decide. Report the range, and not
# only the column that you like best.

# %% [markdown] tags=["notes"]
# Give each group one column, and ask whether the search was useful. It finds our six again in 43 of
# the 47 leave-one-out fits, but in only 20 of the 50 ten-fold fits. Over forty random splits its
# mean RMSE is 274, against 280 for the full model, and it is the better of the two in 24.
# Leave-one-out trains on nearly all the rows, which is in its favour, but its 47 searches are
# almost the same search.

# %% [markdown] tags=["exercise"]
# ### The best possible model
#
# A newspaper writes: "A computer tested every possible model, and proved that six factors cause
# 77% of crime. More police is the biggest." Write a correction in four or five sentences, with
# evidence from this lab.

# %% [markdown] tags=["solution"]
# The computer compared only linear models of fifteen chosen columns, and its choice is unstable:
# only 6 of 200 bootstrap samples give the same six terms. The 77% is the share of the variance
# between states that the model fits, and the search makes it too high, since shuffled rates often
# reach 30%. On held-out states the RMSE is about 240 to 310, and in two of five splits police
# spending alone predicts better. None of this shows a cause: for example, more crime may lead to
# more police spending.

# %% tags=["solution"]
lk.exercise(
    "newspaper",
    written=True,
    rubric={
        "Says that the six terms are uncertain, citing the close models or the bootstrap": 1,
        "Says that the 77% is too optimistic, citing the shuffles or the cross-validation": 1,
        "Says that an association between states does not show a cause": 1,
    },
)

# %% [markdown]
# ## Your turn: diabetes again (extension)
#
# In [Lab 9](09-stepwise-selection.ipynb), every stepwise search chose the same six predictors of
# `y`. That does not prove that no better subset exists.

# %%
diabetes = lk.load("diabetes")

# %% [markdown] tags=["exercise"]
# ### The model that stepwise selection missed
#
# Find the subset of the ten predictors in `diabetes` with the lowest BIC. Give the fitted model.

# %% tags=["solution"]
diabetes_best = lk.best_subsets("y ~ .", diabetes).best("bic")

lk.exercise(
    "diabetes_best",
    points=2,
    mistakes={
        "lk.step(lk.lm('y ~ .', diabetes), criterion='bic').fit": (
            "That is the choice of a stepwise search, or of AIC. Search all the subsets, by BIC."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The best subset has five predictors: `hdl` takes the place of both `tc` and `ldl`. That is three
# moves away from the stepwise model. A backward search dropped `hdl` at its second move.

# %% [markdown] tags=["exercise"]
# ### By how much?
#
# For `diabetes`, take the BIC of the model chosen by a backward search by BIC from the full model,
# and subtract the BIC of `diabetes_best`. Give one number.

# %% tags=["solution"]
stepped = lk.step(lk.lm("y ~ .", diabetes), "backward", criterion="bic")
lowest_bic = lk.glance(diabetes_best)["bic"]
bic_margin = round(lk.glance(stepped.fit)["bic"] - lowest_bic, 9)  # exactly 0 if they agree

lk.exercise(
    "bic_margin",
    points=2,
    mistakes={
        "stepped.steps['bic'].iloc[-1] - lowest_bic": (
            "No model has a lower BIC than the best subset. Are both BICs on the same scale?",
            0.5,
        ),
    },
    hints=[
        "A search's trace and `lk.glance` use different scales.",
        "Call `lk.glance` on the search's `.fit`, and on `diabetes_best`.",
    ],
)

# %% [markdown] tags=["solution"]
# Score the stepwise fit with `lk.glance`, which is the table's scale. The difference is below 1.
# The exhaustive search chose other cholesterol measures, but the two models are about equally good.

# %% [markdown]
# ## Recap
#
# - Within a size, the best model has the lowest RSS. Between sizes, use a criterion with a penalty:
#   AIC, BIC, $C_p$ or adjusted $R^2$.
# - An exhaustive search is sure to find the lowest criterion. A stepwise one can stop at a local
#   minimum.
# - Compare fitted models with one function, since traces and tables use different scales.
# - Even a term that all the close models share can be unstable. Repeat the search on bootstrap
#   samples before you make a claim about a term.
# - A wider search finds more patterns that are due to chance. Cross-validate the search itself, and
#   compare it with one good predictor.
#
# ## Limits of the method
#
# - Each new predictor doubles the number of subsets. `lk.best_subsets` takes up to 50 terms, or 25
#   for a logistic model. Beyond that, use the lasso of [Lab 12](12-lasso.ipynb).
# - "Best" means best on these rows, among these columns. It does not mean true, or causal.
# - With 47 rows, even the cross-validated errors are rough. Try other folds before you rank models.
#
# ## Without labkit (extension)
#
# Neither statsmodels nor scikit-learn has this search. In a small problem we can simply fit every
# model. Here are all 5,005 subsets of six. To choose the size too, repeat for each and compare
# their `bic`.

# %%
import statsmodels.api as sm

x, y = sm.add_constant(crime[predictors]).to_numpy(), crime["y"].to_numpy()
sixes = ([0, *columns] for columns in combinations(range(1, 16), 6))  # 0 is the intercept
best_six = min(sixes, key=lambda columns: np.linalg.lstsq(x[:, columns], y)[1][0])  # by RSS
plain = sm.OLS(y, x[:, best_six]).fit()
pd.DataFrame({"statsmodels": plain.params, "labkit": bic_six.coef}).round(3)

# %% [markdown]
# In R, the leaps package does the search. Its BIC differs from ours by a constant, and
# picks the same model. After `crime.to_csv("uscrime.csv", index=False)`:
#
# ```r
# crime <- read.csv("uscrime.csv")
# subsets <- leaps::regsubsets(y ~ ., crime, nbest = 50, nvmax = 15, really.big = TRUE)
# coef(subsets, which.min(summary(subsets)$bic))
# ```
