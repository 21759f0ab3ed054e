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
#     prerequisites: [03-checking-a-model, 07-judging-a-classifier]
#     summary: Choose predictors one at a time by AIC or BIC, and learn how far to trust the choice.
# ---

# %% [markdown]
# # Lab 9: Stepwise selection
#
# A clinic took ten measurements from each of 442 people with diabetes, and a year later recorded
# how far the disease had progressed. **Which of the ten do we need in order to predict that?**
#
# By the end you can:
#
# - compare models by AIC and BIC;
# - run a backward, forward or both-way search, and read its trace;
# - compare a search with simple models, and see how much its choice depends on chance;
# - explain why the p-values of a selected model are too small.
#
# New tools: `lk.drop1`, `lk.add1`, `lk.step`, `lk.selection_frequencies`, `lk.plots.steps` and
# `lk.plots.selection_frequencies`.
#
# **Core (90 minutes):** every section whose heading does not end with "(extension)". The extensions
# take about 60 minutes more, and the core does not need them.

# %% [markdown] tags=["notes"]
# The core, with its exercises: the data 5 minutes, AIC and BIC 15, one move and backward selection
# 15, forward selection 10, cross-validation 15, the bootstrap 5, p-values and the recap 25. The
# extensions: both directions 15, the bootstrap with BIC 5, body fat 30, statsmodels 10. Do not
# leave out the random columns: students who stop before them trust the method too much.

# %%
import numpy as np
import pandas as pd

import labkit as lk

# %% [markdown]
# ## Ten measurements
#
# The response `y` is a score of progression, from 25 to 346 points. The predictors are age, sex,
# body mass index (`bmi`), blood pressure (`map`) and six blood tests, which
# `lk.codebook("diabetes")` describes.

# %%
diabetes = lk.load("diabetes")
lk.plots.correlation(diabetes)

# %% [markdown]
# In the row for `y`, `bmi` and `ltg` stand out. Notice too how the blood tests overlap: total
# cholesterol (`tc`) and `ldl` have a correlation of 0.90, so they carry nearly the same
# information.
#
# ## A penalty for each coefficient
#
# Why not keep whichever model fits best? Let us fit four, from the **null** model with no
# predictors to the **full** one. In a formula, the dot means "every other column".

# %%
null = lk.lm("y ~ 1", diabetes)
two = lk.lm("y ~ bmi + ltg", diabetes)
six = lk.lm("y ~ sex + bmi + map + tc + ldl + ltg", diabetes)
full = lk.lm("y ~ .", diabetes)
models = {"null": null, "two": two, "six": six, "full": full}

# %% [markdown] tags=["slide"]
# A linear model's deviance is its residual sum of squares, RSS. We count its coefficients too,
# including the intercept, and call that $k$.

# %%
rss = pd.Series({name: lk.glance(model)["deviance"] for name, model in models.items()})
k = pd.Series({name: len(model.coef) for name, model in models.items()})
pd.DataFrame({"k": k, "rss": rss.round().astype(int)})

# %% [markdown]
# The full model has the lowest RSS, and it always will. Least squares could give a new predictor a
# coefficient of zero, so adding one can never raise the RSS, however useless it is.
#
# The remedy is to add a **penalty** for each coefficient. An **information criterion** is a measure
# of the lack of fit plus such a penalty. The two usual ones are Akaike's (AIC) and the Bayesian
# (BIC). With $n$ rows and natural logarithms, they are
#
# $$\text{AIC} = n \log\frac{\text{RSS}}{n} + 2k \qquad\qquad
# \text{BIC} = n \log\frac{\text{RSS}}{n} + k \log n$$

# %%
n = len(diabetes)
lack_of_fit = n * np.log(rss / n)
criteria = pd.DataFrame(
    {"lack_of_fit": lack_of_fit, "aic": lack_of_fit + 2 * k, "bic": lack_of_fit + np.log(n) * k}
)
criteria.round(2)

# %% [markdown]
# Lower is better. The last four predictors reduce the lack of fit by less than 3. Their penalty is
# 8 in AIC. In BIC it is $\log 442 = 6.1$ for each, or about 24. Both prefer the model with six.
#
# AIC aims at the model that will predict best. BIC aims at the true model, if one of the candidates
# is true, and tends to choose a smaller one.

# %% [markdown] tags=["exercise"]
# ### BIC by hand
#
# Fit `y ~ bmi + ltg + map` to `diabetes`, and compute its BIC from the formula above. Give one
# number.

# %% tags=["solution"]
three = lk.lm("y ~ bmi + ltg + map", diabetes)
three_lack = n * np.log(lk.glance(three)["deviance"] / n)
three_bic = three_lack + np.log(n) * len(three.coef)

lk.exercise(
    "three_bic",
    digits=4,
    mistakes={
        "three_lack + 3 * np.log(n)": ("The intercept also counts as a coefficient.", 0.5),
        "three_lack + 2 * 4": "That is the AIC. BIC has a larger penalty for each coefficient.",
        "lk.glance(three)['bic']": (
            "That is `lk.glance`'s BIC, which adds a constant. Use the formula above."
        ),
    },
)

# %% [markdown] tags=["solution"]
# Three slopes and an intercept make $k = 4$. The result lies between the BICs of `two` and `six`:
# blood pressure improves the fit by more than its penalty, and further predictors improve it again.

# %% [markdown]
# ### One model, more than one AIC
#
# **Predict first:** will `lk.glance` report the AIC that we computed?

# %%
reported = pd.Series({name: lk.glance(model)["aic"] for name, model in models.items()})
pd.DataFrame(
    {"ours": criteria["aic"], "glance": reported, "gap": reported - criteria["aic"]}
).round(2)

# %% [markdown]
# No, but the gap is the same for every model, so the ranking is too. `lk.glance` keeps some
# constants from the likelihood that our formula leaves out. The search tools below use our formula.
#
# One AIC alone means nothing. Only differences matter, between models that have the same response,
# are fitted to the same rows and are scored by the same function. If the difference is below 2, the
# two models are about equally good.
#
# ## One move
#
# Ten predictors make $2^{10} = 1024$ possible models. Stepwise selection looks only at the
# **neighbours** of the current model, which have one term more or one term fewer. A **move** is a
# change to a neighbour. Here are two neighbours of the full model.

# %%
for term in ["age", "bmi"]:
    without = lk.lm(f"y ~ . - {term}", diabetes)
    aic = n * np.log(lk.glance(without)["deviance"] / n) + 2 * len(without.coef)
    print(f"Without {term}: AIC = {aic:.2f}")

# %% [markdown] tags=["slide"]
# `lk.drop1` does that for every term. The row `<none>` is the model left as it is, and `sum_sq` is
# how much the RSS would rise.

# %%
lk.drop1(full).sort_values("aic")[["sum_sq", "rss", "aic"]].round(2)

# %% [markdown]
# Each of the four rows above `<none>` would improve the AIC, and dropping `age` improves it most.
# We drop only that one and then look again, because the other terms may be more useful or less
# useful without it.
#
# ## Backward selection
#
# `lk.step` repeats the move until no row has a lower AIC than `<none>`. Its **trace** shows the
# table of each step, with the best move first. To keep the output short, we stop this search after
# one move.

# %%
lk.step(full, "backward", max_steps=1).trace()

# %% [markdown]
# Read each block from the top: the current model and its AIC, then the possible moves. The top row
# of the first block has become the model of the second. Now let the search run to its end.

# %%
backward_search = lk.step(full, "backward")
backward_search

# %% [markdown]
# Four predictors have gone, and we are left with the model that we called `six`. The result's
# `.fit` is that model, ready for `predict` or `lk.tidy`.

# %% [markdown] tags=["exercise"]
# ### Reading a trace
#
# In some other search, the current block of the trace is this. What happens next?
#
# | Move | AIC |
# |---|---|
# | `- a` | 210.3 |
# | `- b` | 210.9 |
# | `<none>` | 212.1 |
# | `- c` | 230.4 |

# %% tags=["solution"]
next_move = "b"

lk.exercise(
    "next_move",
    choices=[
        "`a` and `b` are dropped together",
        "`a` is dropped, and `b` may or may not go later",
        "`c` is dropped",
        "The search stops",
    ],
    mistakes={
        '"a"': "Each row is for one change alone. What if `a` and `b` are near copies?",
        '"c"': "A row gives the AIC of the model without that term. Is high or low better?",
        '"d"': "The search stops only when `<none>` is at the top.",
    },
)

# %% [markdown] tags=["solution"]
# The best single move is made, and the table is computed again. If `a` and `b` are near copies,
# either one can be dropped while the other is there. Then `b` becomes necessary once `a` has gone.

# %% [markdown]
# ## Forward selection
#
# We can also start from nothing and add. `lk.add1` needs a **scope**: the largest model that we
# would allow.

# %%
lk.add1(null, scope=full).sort_values("aic")[["sum_sq", "aic"]].round(2)

# %% [markdown]
# The best single predictor is `bmi`. In the last row, `sex` alone has a higher AIC than the null
# model.
#
# **Predict first:** will a forward search ever add `sex`?

# %%
forward = lk.step(null, "forward", scope=full)
lk.plots.steps(forward)

# %% [markdown]
# It does, at the fifth move: sex is informative among people who are alike in the first four
# measurements. Notice also that the first two moves make most of the gain.

# %% [markdown] tags=["exercise"]
# ### One more measurement
#
# A small clinic uses the model `y ~ bmi + hdl`, and can afford one more of the ten measurements. By
# how much would the best addition lower the AIC? Give one positive number.

# %% tags=["solution"]
offers = lk.add1(lk.lm("y ~ bmi + hdl", diabetes), scope=full)["aic"]
best_gain = offers["<none>"] - offers.drop("<none>").min()

lk.exercise(
    "best_gain",
    hints=[
        "Fit the clinic's model, and give it to `lk.add1` with `scope=full`.",
        "In the `aic` column, subtract the smallest value from the value in the row `<none>`.",
    ],
    mistakes={
        "offers.min()": ("That is the new AIC. How far is it below the `<none>` row?", 0.5),
        "offers.max() - offers.min()": "Measure from the `<none>` row, not from the worst one.",
        "lk.add1(lk.lm('y ~ bmi + hdl', diabetes), full)['sum_sq'].max()": (
            "That is the fall in the RSS. Use the `aic` column."
        ),
    },
)

# %% [markdown] tags=["solution"]
# `lk.add1` scores every addition, and `<none>` is the clinic's own model. The best addition is
# `ltg`. It lowers the AIC by much more than 2, so it is a clear improvement.

# %% [markdown]
# ## Both directions (extension)
#
# A forward search can never remove a term that it has added. With `"both"`, every step considers
# additions and removals. Let us start it from a poor model.

# %%
both = lk.step(lk.lm("y ~ age + tch + glu", diabetes), "both", scope=full)
both

# %% [markdown]
# It adds better predictors, and discards all three that it began with. So we have three searches.
# Have they found three models?

# %%
searches = {"backward": backward_search, "forward": forward, "both": both}
for name, search in searches.items():
    print(f"{name:9}{search.fit.formula}")

# %% [markdown]
# The formulas look different, but the order of the terms only shows when each one entered. Let us
# compare the coefficients by name.

# %%
pd.DataFrame({name: search.fit.coef for name, search in searches.items()}).round(2)

# %% [markdown]
# All three searches chose the same model. Searches do not always agree, and
# [Lab 11](11-best-subsets.ipynb) has an example.
#
# A scope can be a pair, such as `scope=("~ sex", full)`, whose first part names the terms that must
# stay.

# %% [markdown] tags=["exercise"]
# ### Terms that must stay
#
# The doctors will not accept a model without `age` and `hdl`. Run a backward search by AIC from
# `full`, in which those two cannot be dropped. Give the chosen model, the search's `.fit`.

# %% tags=["solution"]
doctors_fit = lk.step(full, "backward", scope=("~ age + hdl", full)).fit

lk.exercise(
    "doctors_fit",
    mistakes={
        "backward_search.fit": "This search could drop `age` and `hdl`. Give the scope as a pair.",
        "lk.lm(backward_search.fit.formula + ' + age + hdl', diabetes)": (
            "You put the two back afterwards. Keep them in during the search."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The lower scope protects the two terms at every step. That is not the same as adding them at the
# end: with `hdl` in the model, the search makes a different choice among the other blood tests.

# %% [markdown]
# ## Does the chosen model predict better?
#
# To find out, we cross-validate, as in [Lab 7](07-judging-a-classifier.ipynb). A **procedure** is a
# function that takes training rows and returns a model. `lk.cross_validate` divides the rows into
# ten folds. It runs the procedure without each fold in turn, and predicts that fold.
#
# `lambda train: ...` is a short way to write a function whose argument is `train`. Functions and
# `lambda` are taught in [Lab 0](00-inference-by-simulation.ipynb).

# %% [markdown] tags=["slide"]
# We compare the search with the mean, the best single predictor (one forward move) and the full
# model. A scope can also be a formula, as it is here.
#
# **Predict first:** how much lower will the error of the search be than that of the full model?

# %%
procedures = {
    "mean only": lambda train: lk.lm("y ~ 1", train),
    "best single": lambda train: lk.step(lk.lm("y ~ 1", train), scope="y ~ .", max_steps=1).fit,
    "stepwise": lambda train: lk.step(lk.lm("y ~ .", train), "backward").fit,
    "full": lambda train: lk.lm("y ~ .", train),
}
for name, procedure in procedures.items():
    scores = lk.cross_validate(procedure, diabetes).scores
    print(f"{name:12} RMSE {scores['rmse']:.1f} points")

# %% [markdown]
# The two errors are almost equal. The search is clearly better than one predictor. But with 442
# rows, four unnecessary coefficients did little harm. What we gained is a shorter list of
# measurements.

# %% [markdown] tags=["exercise"]
# ### Write a procedure
#
# Write a function `search_by_bic(train)`. It gets some rows of `diabetes`, runs a backward search
# from the model of `y` on every other column, and returns the search's `.fit`. To use BIC in place
# of AIC, give `lk.step` the argument `criterion="bic"`.


# %% tags=["solution"]
def search_by_bic(train):
    start = lk.lm("y ~ .", train)
    return lk.step(start, "backward", criterion="bic").fit


lk.exercise(
    "search_by_bic",
    points=2,
    compare="[search_by_bic(diabetes.head(m)).predict(diabetes).iloc[-1] for m in (60, 120, 300)]",
    mistakes={
        "lambda train: lk.step(lk.lm('y ~ .', train), 'backward').fit": (
            "That search uses AIC, which is the default. Set the `criterion`.",
            0.5,
        ),
        "lambda train: lk.step(full, 'backward', criterion='bic').fit": (
            "That search uses all 442 rows. Fit the starting model to `train`, inside the function."
        ),
        "lambda train: lk.lm(lk.step(full, 'backward', criterion='bic').fit.formula, train)": (
            "The terms were chosen with all 442 rows. The search must use only `train`."
        ),
    },
    hints=[
        "Begin with `def search_by_bic(train):`, and end with a line that starts with `return`.",
        "Inside the function, fit `y ~ .` to `train`. Give that fit to `lk.step`.",
    ],
)

# %% [markdown] tags=["solution"]
# The function must use only its argument. `full` was fitted to every row, so a search that starts
# from it has already seen the held-out rows. `lk.cross_validate(search_by_bic, diabetes)` now gives
# a fair score for the search.

# %% [markdown]
# ## Would other patients give the same model?
#
# We cannot recruit another 442 patients, but the **bootstrap** of
# [Lab 0](00-inference-by-simulation.ipynb) imitates that. It draws 442 rows from ours with
# replacement, so that some appear more than once and others not at all. Then we search again.

# %%
for seed in range(5):
    resampled = diabetes.sample(n, replace=True, random_state=seed)
    print(lk.step(lk.lm("y ~ .", resampled), "backward").fit.formula)

# %% [markdown]
# The model changes from sample to sample. `lk.selection_frequencies` takes the arguments of
# `lk.step`, does this `repeats` times, and returns a table with each term's `frequency`.

# %%
frequencies = lk.selection_frequencies(full, "backward", repeats=200)
lk.plots.selection_frequencies(frequencies)

# %% [markdown]
# Four predictors are chosen nearly every time. The cholesterol measures replace one another. Our
# model has `ldl`, but about a third of the samples leave it out. Our model does not have `tch`, but
# four samples in ten keep it.

# %% [markdown] tags=["exercise"]
# ### The bootstrap with BIC (extension)
#
# Repeat that bootstrap with BIC in place of AIC: backward from `full`, with 200 repeats and the
# default seed. In what share of the samples is `ldl` kept? Give one number between 0 and 1.

# %% tags=["solution"]
bic_frequencies = lk.selection_frequencies(full, "backward", criterion="bic", repeats=200)
ldl_share = bic_frequencies.loc["ldl", "frequency"]

lk.exercise(
    "ldl_share",
    mistakes={
        "frequencies.loc['ldl', 'frequency']": "That is the share under AIC. Set the `criterion`.",
        "lk.selection_frequencies(full, 'backward', criterion='bic').loc['ldl', 'frequency']": (
            "That is from the default of 100 samples. Set `repeats`."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The penalty for a term is about 6 in BIC and 2 in AIC, so a term with weak evidence is kept less
# often. With other patients, the search could easily have left `ldl` out.

# %% [markdown]
# ## P-values after selection
#
# It is natural to finish by reporting the chosen model's p-values. Here is the one for `ldl`,
# before and after the search.

# %%
for name, model in {"full": full, "selected": backward_search.fit}.items():
    row = lk.tidy(model).loc["ldl"]
    print(f"{name:9}{row['estimate']:.2f} (SE {row['std_error']:.2f}), p = {row['p_value']:.2g}")

# %% [markdown]
# The data are the same, but the evidence now looks very strong. The standard error is smaller
# because the predictors that overlap with `ldl` have gone. The second line assumes that the dropped
# terms are known to be zero, and that we chose this model before seeing the data.
#
# To see how much that can matter, take 100 patients and replace their measurements with 40 columns
# of random numbers.


# %%
def make_noise(seed):
    columns = np.random.default_rng(seed).normal(size=(100, 40))
    return pd.DataFrame(columns).add_prefix("x").assign(y=diabetes["y"])


def search_forward(train):
    return lk.step(lk.lm("y ~ 1", train), "forward", scope="y ~ .").fit


# %% [markdown]
# **Predict first:** none of these columns has anything to do with `y`. How many will be chosen?

# %%
noise = make_noise(seed=1)
found = search_forward(noise)
found.summary()

# %% [markdown]
# This looks like a discovery, but there is no real relation. The search kept the columns that
# matched `y` by chance, and the tests take no account of the columns that it rejected.
#
# Were we unlucky? When there is no relation, a valid test at the 5% level is significant one time
# in twenty. Such a result is a **false positive**. Let us try the model's overall F test on 100
# sets of random columns, which we call noise.

# %%
noise_sets = [make_noise(seed) for seed in range(100)]
before = [lk.glance(lk.lm("y ~ .", data))["p_value"] < 0.05 for data in noise_sets]
after = [lk.glance(search_forward(data))["p_value"] < 0.05 for data in noise_sets]
print(f"False positives in 100: {sum(before)} in the full model, {sum(after)} after selection")

# %% [markdown]
# The test is valid for a model that was fixed in advance, and useless after this search. For
# p-values that you can trust, choose the model on one part of the data and test it on another.

# %% [markdown] tags=["notes"]
# Show the summary of `found` before saying what its columns are, if you can, and ask whether the
# class would publish it. AIC admits a term at about p < 0.16, so roughly one noise column in six
# gets in, and more when the rows are few.

# %% [markdown]
# ### Does cross-validation detect the problem?
#
# Held-out rows should show that the noise model is useless. If we give `lk.cross_validate` a fit in
# place of a procedure, it fits the same formula again in each fold. There is a mistake in this
# cell. Can you find it?

# %%
leaky = lk.cross_validate(found, noise).scores["rmse"]
baseline = lk.cross_validate(lk.lm("y ~ 1", noise), noise).scores["rmse"]
print(f"RMSE of the noise model {leaky:.1f}, and of the mean alone {baseline:.1f}")

# %% [markdown]
# Random numbers seem to predict better than the mean! We refitted the coefficients in each fold,
# but the terms of `found` were chosen with all 100 rows, including the held-out ones. This mistake
# is called **leakage**. The repair is to put the whole search inside the procedure, as we did for
# the real measurements.

# %%
repaired = lk.cross_validate(search_forward, noise).scores["rmse"]
print(f"RMSE with the search inside each fold: {repaired:.1f}")

# %% [markdown]
# This score is fair. A search among random columns predicts worse than the mean does.

# %% [markdown] tags=["exercise"]
# ### A draft report
#
# A draft says: "Stepwise selection identified the six factors that drive progression. LDL is one of
# them (p < 0.001), whereas HDL has no relation to it." In three or four sentences, say what is
# wrong, using evidence from this lab, and what the authors could fairly claim.

# %% [markdown] tags=["solution"]
# The p-value ignores the search: in the full model it is 0.16, and about a third of bootstrap
# samples drop `ldl`. Being left out does not make `hdl` unrelated, for its correlation with `y` is
# -0.39; it only adds little to the blood tests that were kept. "Drive" claims a cause, which
# selection cannot show. They could say that six measurements predict about as well as all ten, with
# an RMSE near 55 points against 77 for the mean.

# %% tags=["solution"]
lk.exercise(
    "draft_report",
    written=True,
    rubric={
        "Says that the p-value ignores the search, or that `ldl` is often dropped": 1,
        "Says that a dropped predictor, such as `hdl`, can still be related to the response": 1,
        "Replaces the claim about causes with a fair claim about prediction": 1,
    },
)

# %% [markdown]
# ## Your turn: body fat (extension)
#
# `brozek` is a man's percentage of body fat. We want to predict it with scales and a tape measure,
# so we remove the three other columns that come from weighing him under water. We also correct the
# height that was found to be wrong in [Lab 3](03-checking-a-model.ipynb): 29.5 inches should be
# 69.5.

# %%
men = lk.load("bodyfat").drop(columns=["siri", "density", "free"])
men["height"] = men["height"].replace(29.5, 69.5)
print(f"{len(men)} men:", ", ".join(men.columns))

# %% [markdown] tags=["exercise"]
# ### A short list for the gym
#
# Run a forward search by **BIC** for `brozek`, from the null model, with every other column of
# `men` in the scope. Give the chosen model, the search's `.fit`.

# %% tags=["solution"]
gym_fit = lk.step(lk.lm("brozek ~ 1", men), "forward", scope="brozek ~ .", criterion="bic").fit

lk.exercise(
    "gym_fit",
    points=2,
    mistakes={
        "lk.step(lk.lm('brozek ~ 1', men), 'forward', scope='brozek ~ .').fit": (
            "That is the choice of AIC, which is the default. Ask for BIC.",
            0.5,
        ),
        "lk.lm('brozek ~ 1', men)": "The search never moved. Give it a `scope` to add from.",
    },
)

# %% [markdown] tags=["solution"]
# BIC keeps four of the fourteen predictors: abdomen, weight, wrist and forearm. AIC has a smaller
# penalty, and would keep eight.

# %% [markdown] tags=["exercise"]
# ### One influential man
#
# Cook's distance, from [Lab 3](03-checking-a-model.ipynb), measures how much one row changes a fit.
# Find the man who has the largest Cook's distance in `gym_fit`. Run the same search without him,
# and give the chosen model. Which term is no longer chosen?

# %% tags=["solution"]
most_influential = lk.augment(gym_fit)["cooksd"].idxmax()
other_men = men.drop(index=most_influential)
others_null = lk.lm("brozek ~ 1", other_men)
others_fit = lk.step(others_null, "forward", scope="brozek ~ .", criterion="bic").fit

lk.exercise(
    "others_fit",
    points=2,
    mistakes={
        "gym_fit": "This model still uses every man. `drop` returns a new table: search in that.",
        "lk.lm(gym_fit.formula, other_men)": (
            "You left out the right man, but kept the old terms. Run the search again.",
            0.5,
        ),
    },
    hints=[
        "`lk.augment(gym_fit)` has a column `cooksd`. Its `idxmax()` is the label of the row.",
        "Remove that row with `men.drop(index=...)`. Fit the null model to the rows that remain.",
    ],
)

# %% [markdown] tags=["solution"]
# `forearm` is no longer chosen. Row 38 is a man of 363 lb whose forearm is of ordinary size. His
# Cook's distance is 0.49, and the next largest is 0.04. Leaving out any other man does not change
# the four terms.
#
# His measurements agree with his great weight in most other columns, so we have no reason to delete
# him. But a report should say that `forearm` was selected only because of this one man. Check the
# diagnostics of a selected model, as you would for any other.

# %% [markdown] tags=["exercise"]
# ### A fair score
#
# Use `lk.cross_validate` on all of `men`, with the default folds and seed, to score two ways of
# predicting `brozek`: a forward search by BIC from the null model, and a line on `abdom` alone.
# Give a dict with the keys `search` and `abdomen`. Each value is the `rmse` in `.scores`.


# %% tags=["solution"]
def search_men(train):
    return lk.step(lk.lm("brozek ~ 1", train), "forward", "brozek ~ .", criterion="bic").fit


fat_scores = {
    "search": lk.cross_validate(search_men, men).scores["rmse"],
    "abdomen": lk.cross_validate(lk.lm("brozek ~ abdom", men), men).scores["rmse"],
}

lk.exercise(
    "fat_scores",
    points=2,
    mistakes={
        "{'search': lk.cross_validate(search_men(men), men).scores['rmse']}": (
            "The terms were chosen with every row. Run the search inside the procedure."
        ),
        "{'search': lk.rmse(men['brozek'], search_men(men).predict(men))}": (
            "That is the error on the training rows. Cross-validate a procedure that uses `train`."
        ),
    },
    hints=[
        "The search needs a procedure. The line has no search, so its fit is enough.",
        "Copy `search_forward`, and change its response and its criterion.",
    ],
)

# %% [markdown] tags=["solution"]
# The search belongs inside the function, so that each fold makes its own choice. Its error is only
# 0.4 percentage points below that of one tape measurement. Always compare with a simple model.

# %% [markdown]
# ## Recap
#
# - RSS always favours the larger model. The penalty for each coefficient is 2 in AIC, and $\log n$
#   in BIC.
# - Compare criteria only for the same response, the same rows and the same function.
# - A stepwise search makes the best single move until none helps. Two formulas with the same terms
#   in a different order are the same model.
# - The bootstrap shows which choices are stable. P-values after a search are too small.
# - To score a search, repeat it inside every fold, and compare it with simple models.
#
# ## Limits of the method
#
# - It tries few of the possible models, and can miss the best. The method of
#   [Lab 11](11-best-subsets.ipynb) searches them all.
# - A term is either in or out, so a small change in the data can make a large change in the model.
#   Even one row can decide. The coefficients of the lasso, in [Lab 12](12-lasso.ipynb), change
#   gradually.
# - It chooses for prediction. It may drop a confounder, which is a common cause of a predictor and
#   the response. It may also keep a column that is not yet known when the prediction is needed.
#
# ## Without labkit (extension)
#
# statsmodels has no stepwise search, but backward selection is a short loop. This one suits
# predictors without interactions.

# %%
import statsmodels.formula.api as smf


def ols(terms):
    return smf.ols("y ~ " + " + ".join(["1", *terms]), diabetes).fit()


# %%
kept = list(diabetes.columns.drop("y"))
while True:
    options = [kept] + [[term for term in kept if term != dropped] for dropped in kept]
    best = min(options, key=lambda terms: ols(terms).aic)
    if best == kept:
        break
    kept = best
pd.DataFrame(
    {"statsmodels": ols(kept).params.to_numpy(), "labkit": backward_search.fit.coef}
).round(4)

# %% [markdown]
# It is the same model. Its AIC is a third number, 2 below `lk.glance`'s, because statsmodels
# does not count the residual variance as a parameter.

# %%
print(f"lk.step, like R's step:  {backward_search.steps['aic'].iloc[-1]:.2f}")
print(f"lk.glance, like R's AIC: {lk.glance(backward_search.fit)['aic']:.2f}")
print(f"statsmodels:             {ols(kept).aic:.2f}")

# %% [markdown]
# In R, `k` is the penalty for each coefficient. After
# `diabetes.to_csv("diabetes.csv", index=False)`:
#
# ```r
# diabetes <- read.csv("diabetes.csv")
# full <- lm(y ~ ., diabetes)
# drop1(full)
# step(full, direction = "backward")
# step(lm(y ~ 1, diabetes), formula(full), direction = "forward", k = log(nrow(diabetes)))
# ```
