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
#     minutes: 200
#     prerequisites: [02-linear-regression]
#     summary: Put groups, changing slopes and curves into a linear model, and test them.
# ---

# %% [markdown]
# # Lab 4: Factors and interactions
#
# In [Lab 2](02-linear-regression.ipynb), we used one line for all the penguins. But there are three
# species. **Does a millimetre of flipper mean the same number of grams in each?**
#
# By the end you can:
#
# - read a factor's coefficients, whatever its reference level and coding;
# - fit, plot and interpret an interaction, and centre a predictor to make that easier;
# - fit a curve with a linear model;
# - compare nested models with an F test.
#
# New tools: `lk.relevel`, `lk.anova`, `lk.pairwise`, `lk.plots.interaction`, and in formulas `*`,
# `:`, `0 +`, `I()`, `poly()` and `factor()`.
#
# **Core (90 minutes):** from the start to the end of "Do the slopes really differ?". The six
# extensions take about 110 minutes more. You may do any of them without the others.

# %% [markdown] tags=["notes"]
# For students working alone: factors and reference levels 20 minutes, the interaction 20, centring
# 30, the F test 20. Then pairs of levels 15, sum coding 20, no intercept 10, two numbers 20, curves
# 30, the cars 15. Presenting it takes about half as long. Ask the same two questions of every
# coefficient: "Which two things does it compare? At what values of the other predictors?"

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import labkit as lk

# %% [markdown]
# ## A factor as a predictor
#
# We use the complete rows again. Short names will keep the formulas readable: mass is in grams, and
# flipper length and bill depth are in millimetres.

# %%
short = {"body_mass_g": "mass", "flipper_length_mm": "flipper", "bill_depth_mm": "depth"}
penguins = lk.load("penguins").dropna().rename(columns=short)
means = penguins.groupby("species", observed=True)["mass"].mean()
means.round(1)

# %% [markdown]
# A model cannot multiply "Gentoo" by a coefficient. So a factor is turned into **indicator**
# columns of 0s and 1s, one for each level except the first. Here is one bird of each species.

# %%
indicators = pd.get_dummies(penguins["species"], drop_first=True, dtype=int)
coded = penguins.join(indicators)
coded[["species", "Chinstrap", "Gentoo"]].drop_duplicates()

# %% [markdown]
# Adelie needs no column, since it is the row of zeros. It is the **reference level**. We can fit
# these two columns like any other numbers, or name the factor and let the formula make them.

# %%
by_species = lk.lm("mass ~ species", penguins)
by_hand = lk.lm("mass ~ Chinstrap + Gentoo", coded)
pd.DataFrame({"formula": by_species.coef, "by hand": by_hand.coef.to_numpy()}).round(1)

# %% [markdown]
# Compare these with the three means. The intercept is the mean for Adelies. Each other coefficient
# is a **difference from the reference**: Gentoos are 1,386 g heavier than Adelies, on average.
#
# ### Choosing the reference
#
# **Predict first:** Chinstrap's coefficient is about 27 g. If we make Gentoo the reference, what
# will it be? Will the predicted masses change?

# %%
regrouped = penguins.assign(species=lk.relevel(penguins["species"], "Gentoo"))
from_gentoo = lk.lm("mass ~ species", regrouped)
print("Same predictions:", np.allclose(from_gentoo.fitted, by_species.fitted))
from_gentoo.coef.round(1)

# %% [markdown]
# The coefficient is now the difference between Chinstraps and Gentoos. The predictions are the
# same, so it is the same model. A coefficient and its p-value belong to one comparison, so choose
# the reference that gives the comparisons you want.

# %% [markdown] tags=["exercise"]
# ### Another reference
#
# Using `penguins`, model `mass` by `island` alone, with **Dream** as the reference level. Give the
# fitted model.

# %% tags=["solution"]
from_dream = penguins.assign(island=lk.relevel(penguins["island"], "Dream"))
island_fit = lk.lm("mass ~ island", from_dream)

lk.exercise(
    "island_fit",
    insist="coding",
    hints=["Make a new table as we made `regrouped`, but change its `island` column."],
    mistakes={
        "lk.lm('mass ~ island', penguins)": (
            "Biscoe is still the reference. `lk.relevel` returns a new column: put it in the data."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The intercept is now Dream's mean. Torgersen's birds are almost the same, and Biscoe's are about a
# kilogram heavier. The island need not be the cause: all the Gentoos are on Biscoe.

# %% [markdown]
#
# ## A factor and a number
#
# With `+`, each species gets its own intercept, and all have the same slope.

# %%
units = {"xlabel": "Flipper length (mm)", "ylabel": "Body mass (g)"}
parallel = lk.lm("mass ~ flipper + species", penguins)
lk.plots.interaction(parallel, "flipper", "species").set(**units)
plt.show()

# %% [markdown]
# The bands are 95% confidence intervals. The lines are parallel because this formula allows only
# one slope.
#
# To let the slope depend on the species, we add an **interaction**: new columns that are the
# flipper length *times* each indicator. With $x$ for flipper length, and $C$ and $G$ for the two
# indicators:
#
# $$\text{mean mass} = b_0 + b_1 x + b_2 C + b_3 G + b_4 x C + b_5 x G$$
#
# For an Adelie, $C$ and $G$ are 0, so the slope is $b_1$. For a Chinstrap, it is $b_1 + b_4$.

# %%
products = coded.assign(
    flipper_chinstrap=coded["flipper"] * coded["Chinstrap"],
    flipper_gentoo=coded["flipper"] * coded["Gentoo"],
)
by_hand = lk.lm("mass ~ flipper + species + flipper_chinstrap + flipper_gentoo", products)

# %% [markdown]
# In a formula, `flipper:species` makes those products. `flipper * species` is short for
# `flipper + species + flipper:species`: the two **main effects** and their interaction.

# %%
separate = lk.lm("mass ~ flipper * species", penguins)
pd.DataFrame({"formula": separate.coef, "by hand": by_hand.coef.to_numpy()}).round(1)

# %% [markdown]
# `flipper` is now the slope for the reference level only: about 33 g per mm in Adelies. Each
# interaction coefficient is a **difference in slope** from that.

# %%
lk.plots.interaction(separate, "flipper", "species").set(**units)
plt.show()

# %% [markdown]
# The Adelie and Chinstrap lines are still almost parallel. The Gentoo line is steeper. Read each
# line only where it has points: elsewhere it is a guess.

# %% [markdown] tags=["exercise"]
# ### The Gentoo slope
#
# According to `separate`, what is the slope of mass on flipper length for **Gentoos**, in grams per
# millimetre? Compute it from `separate.coef`, and give one number.

# %% tags=["solution"]
gentoo_slope = separate.coef["flipper"] + separate.coef["flipper:speciesGentoo"]

lk.exercise(
    "gentoo_slope",
    mistakes={
        "separate.coef['flipper:speciesGentoo']": (
            "That is how much steeper the Gentoo line is. Add the slope that it is compared with."
        ),
        "separate.coef['flipper']": "That is the slope for the reference level, Adelie.",
        "separate.coef['flipper'] + separate.coef['speciesGentoo']": (
            "`speciesGentoo` moves the line up or down. Which coefficient changes its slope?"
        ),
    },
)

# %% [markdown] tags=["solution"]
# Add the Gentoos' difference in slope to the reference slope. A line fitted to the Gentoos alone
# has exactly this slope.

# %% [markdown]
# ## Centring
#
# Look again at `speciesGentoo` in that table. It seems to say that Gentoos are about 4 kg *lighter*
# than Adelies, which is more than an Adelie weighs.
#
# The mistake is in the reading. Lines that are not parallel have a different gap at every flipper
# length, and the coefficient is the gap **at a flipper length of zero**. At 205 mm, where both
# species have birds, the gap is very different.

# %%
gap = separate.coef["speciesGentoo"] + 205 * separate.coef["flipper:speciesGentoo"]
print(f"Gentoo minus Adelie, at 205 mm: {gap:.1f} g")

# %% [markdown]
# The repair is to **centre** the predictor: subtract a value that matters, so that zero means
# something. The mean is a common choice. We use 205 mm.

# %%
shifted = penguins.assign(flipper=penguins["flipper"] - 205)
centred = lk.lm("mass ~ flipper * species", shifted)
pd.DataFrame({"zero at 0 mm": separate.coef, "zero at 205 mm": centred.coef}).round(1)

# %% [markdown]
# The slopes and the fitted masses have not changed. But the intercept is now the mass
# of an Adelie with a 205 mm flipper, and `speciesGentoo` is the gap that we calculated by hand.
#
# A main effect and its p-value depend on where zero is. So while an interaction is in the model,
# keep its main effects, even if their p-values are large.

# %% [markdown] tags=["notes"]
# Sketch two lines that cross, and slide the vertical axis along them. The main effect is the gap
# at the axis: it can be made positive, negative or zero, and its p-value changes too.

# %% [markdown] tags=["exercise"]
# ### A line for each sex
#
# Model `mass` with a separate line in flipper length for each `sex`, leaving species out. Centre
# the flipper so that the coefficient `sexmale` is the gap between the sexes at **200 mm**. Give the
# fitted model. Do not change `penguins` itself.

# %% tags=["solution"]
from_200 = penguins.assign(flipper=penguins["flipper"] - 200)
sex_lines = lk.lm("mass ~ flipper * sex", from_200)

lk.exercise(
    "sex_lines",
    points=2,
    insist="coding",
    also=["lk.lm('mass ~ sex * I(flipper - 200)', penguins)"],
    hints=[
        "Make a new table as we made `shifted`, but subtract another number.",
        "Separate lines need an interaction. Join the two predictors with `*`.",
    ],
    mistakes={
        "lk.lm('mass ~ flipper * sex', penguins)": (
            "The lines are right, but `sexmale` is their gap at 0 mm. Centre the flipper.",
            0.5,
        ),
        "lk.lm('mass ~ flipper * sex', shifted)": ("That is centred at 205 mm.", 0.5),
        "lk.lm('mass ~ flipper + sex', from_200)": "Those lines are parallel. Add the interaction.",
    },
)

# %% [markdown] tags=["solution"]
# At 200 mm, females weigh about 3,990 g on average, and males about 350 g more. You can also centre
# inside the formula, with `I(flipper - 200)`.

# %% [markdown] tags=["exercise"]
# ### A draft to correct
#
# A classmate writes, of `separate`: "Gentoos weigh 4,166 g less than Adelies, and each millimetre
# of flipper adds 32.7 g to a penguin's mass." Explain what is wrong with each half of the sentence,
# and write a better one.

# %% [markdown] tags=["solution"]
# The 4,166 g is the gap between two lines at a flipper length of zero, far from any bird. The
# 32.7 g is the slope for Adelies only. Better: "Mass rises by about 33 g per millimetre of flipper
# in Adelies, and about 54 g in Gentoos. At a flipper length of 205 mm, Gentoos are about 240 g
# heavier on average."

# %% tags=["solution"]
lk.exercise(
    "draft",
    written=True,
    rubric={
        "Says that 4,166 g is the gap at a flipper length of zero": 1,
        "Says that 32.7 g is the slope for Adelies only": 1,
        "The new sentence gives a species for each slope and a flipper length for any gap": 1,
    },
)

# %% [markdown]
# ## Do the slopes really differ?
#
# If we set the two interaction coefficients of `separate` to zero, it becomes `parallel`. Such
# models are **nested**. The larger one always fits at least as well, so the question is whether it
# gains more than chance would give.
#
# We use the F statistic of [Lab 2](02-linear-regression.ipynb), with the smaller model as the
# baseline. It divides the fall in RSS per added coefficient by the RSS that is left per degree of
# freedom (df). With $q$ added coefficients:
#
# $$F = \frac{(\text{RSS}_\text{small} - \text{RSS}_\text{large}) / q}
# {\text{RSS}_\text{large} / \text{df}_\text{large}}$$
#
# `lk.glance` calls the RSS `deviance`.

# %%
small, large = lk.glance(parallel), lk.glance(separate)
added = small["df_residual"] - large["df_residual"]
gain = (small["deviance"] - large["deviance"]) / added
print(f"F = {gain / (large['deviance'] / large['df_residual']):.3f}, for {added:.0f} coefficients")

# %% [markdown]
# `lk.anova` agrees, and adds the p-value. Both models must be fitted to the same rows.

# %%
f_test = lk.anova(parallel, separate)
f_test[["df_residual", "df", "statistic", "p_value"]].round(4)

# %% [markdown]
# If the true slopes were all equal, only about 5 samples in 1,000 would give an F at least this
# large. So we have good evidence that they differ. Unlike the t tests of single coefficients, this
# test takes the whole term at once, and does not depend on the reference level.
#
# A small p-value does not mean that the difference is large. How much smaller is the typical error?

# %%
baseline = lk.lm("mass ~ 1", penguins)
one_line = lk.lm("mass ~ flipper", penguins)
models = {"baseline": baseline, "one line": one_line, "parallel": parallel, "separate": separate}
pd.Series({name: lk.glance(model)["sigma"] for name, model in models.items()}).round()

# %% [markdown]
# The interaction lowers it by only about 5 g, from about 370 g. It tells us something about
# penguins, but it hardly improves our predictions.

# %% [markdown] tags=["exercise"]
# ### A slope for each sex?
#
# Test whether the flipper's slope differs between the sexes: compare your `sex_lines` with a
# smaller model that has parallel lines. Give the **p-value** of the F test. In the table that
# `lk.anova` makes from two models, `["p_value"].iloc[-1]` picks it out.

# %% tags=["solution"]
same_slope = lk.lm("mass ~ flipper + sex", penguins)
sex_p_value = lk.anova(same_slope, sex_lines)["p_value"].iloc[-1]

lk.exercise(
    "sex_p_value",
    points=2,
    hints=[
        "The smaller model has the same two predictors, joined by `+`.",
        "Give both models to `lk.anova`, the smaller one first.",
    ],
    mistakes={
        "lk.anova(same_slope, sex_lines)['statistic'].iloc[-1]": (
            "That is the F statistic. The question asks for its p-value.",
            0.5,
        ),
        "lk.anova(one_line, sex_lines)['p_value'].iloc[-1]": (
            "That tests sex and the interaction together. Keep `sex` in the smaller model."
        ),
        "lk.glance(sex_lines)['p_value']": (
            "That compares the whole model with the mean alone. Compare two nested models."
        ),
        "lk.anova(one_line, same_slope)['p_value'].iloc[-1]": (
            "That tests whether the lines differ in height. The larger model needs the interaction."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The two models differ only in `flipper:sex`. The p-value is large: males are heavier, but there is
# no sign that their line is steeper. As only one coefficient was added, its t test gives the same
# p-value.

# %% [markdown]
# ## Comparing every pair of levels (extension)
#
# The coefficients compare each level with the reference. To compare Chinstraps with Gentoos, we had
# to change the reference. `lk.pairwise` gives all the differences at once.

# %%
species_fit = lk.lm("mass ~ species", penguins)
shown = ["estimate", "conf_low", "conf_high", "p_value"]
lk.pairwise(species_fit, "species")[shown].round(2)

# %% [markdown]
# Gentoos are about 1.4 kg heavier than each of the other species. (A p-value shown as 0.00 is below
# 0.005.) The mean of Adelies could be anything from 186 g below that of Chinstraps to 132 g above
# it.
#
# Each extra comparison is another chance of a false finding. So `lk.pairwise` uses **Tukey's
# adjustment**: it widens the intervals until, in 95% of samples, *all* of them contain their true
# differences. It raises the p-values to match. There is more about this in
# [Lab 0](00-inference-by-simulation.ipynb).
#
# Here is the same table without the adjustment:

# %%
lk.pairwise(species_fit, "species", adjust="none")[shown].round(2)

# %% [markdown]
# The estimates are the same, and the intervals are narrower. Use these only for a comparison that
# you chose before you saw the data.

# %% [markdown] tags=["exercise"]
# ### Birds with the same flipper
#
# Adelies and Chinstraps have almost the same mean mass, but Chinstraps have longer flippers. Use
# the model `mass ~ flipper + species` to compare birds with the **same flipper length**.
#
# For Adelie minus Chinstrap, give a dict of the `estimate` and the `low` and `high` ends of its 95%
# interval, in grams. Use Tukey's adjustment.

# %% tags=["solution"]
same_flipper = lk.lm("mass ~ flipper + species", penguins)
pair = lk.pairwise(same_flipper, "species").loc["Adelie - Chinstrap"]
adelie_gap = {"estimate": pair["estimate"], "low": pair["conf_low"], "high": pair["conf_high"]}

lk.exercise(
    "adelie_gap",
    points=3,
    hints=[
        "Give that model to `lk.pairwise`, with the name of the factor.",
        "Pick one value from the table with `.loc['Adelie - Chinstrap', 'conf_low']`.",
    ],
    mistakes={
        "lk.pairwise(species_fit, 'species').iloc[0][shown[:3]].tolist()": (
            "That model ignores flipper length."
        ),
        "lk.pairwise(same_flipper, 'species', adjust='none').iloc[0][shown[:3]].tolist()": (
            "That interval has no adjustment for the three comparisons."
        ),
    },
)

# %% [markdown] tags=["solution"]
# At the same flipper length, Adelies are about 205 g heavier, and the interval does not include
# zero. This does not contradict the first table. The two models answer different questions.

# %% [markdown]
# ## Coding with -1 and 1 (extension)
#
# Indicators of 0 and 1 are not the only way to code a factor. Let us code females as 1 and males as
# -1, which is called **sum coding** because the codes add up to zero. `contrasts="sum"` does the
# same.

# %%
signed = penguins.assign(sign=np.where(penguins["sex"] == "female", 1, -1))
codings = {
    "0/1": lk.lm("mass ~ sex", penguins),
    "-1/1 by hand": lk.lm("mass ~ sign", signed),
    "contrasts='sum'": lk.lm("mass ~ sex", penguins, contrasts="sum"),
}
pd.DataFrame({k: m.coef.to_numpy() for k, m in codings.items()}, ["intercept", "sex"]).round(1)

# %% [markdown]
# With 0/1, the intercept is the females' mean and the coefficient is the whole gap to the males.
# With -1/1, the intercept is midway between the two means, and the coefficient is *half* the gap:
# females are about 342 g below that midpoint. Both predict the same two means.
#
# With more levels, the intercept is the average of the group means. Each coefficient is one group's
# difference from that average. The last level has no coefficient, because the differences add up to
# zero.

# %% [markdown] tags=["exercise"]
# ### Three species, with sum coding
#
# Using `penguins`, model `mass` by `species` with sum coding. Give the fitted model. Before you
# look at it, decide whether its intercept will equal the mean mass of all the birds.

# %% tags=["solution"]
summed = lk.lm("mass ~ species", penguins, contrasts="sum")

lk.exercise(
    "summed",
    insist="coding",
    mistakes={"lk.lm('mass ~ species', penguins)": "That is 0/1 coding. Set `contrasts`."},
)

# %% [markdown] tags=["solution"]
# The intercept is 4,177 g, and the mean of all the birds is 4,207 g. They differ because the
# intercept gives each species the same weight, however many birds it has.

# %% [markdown] tags=["exercise"]
# ### Someone else's coding
#
# A paper on another species codes sex as -1 for females and 1 for males. It reports an intercept of
# 5,000 g and a coefficient of 300 g. Give a dict of the mean mass of a `female`, and the `gap` by
# which males are heavier, both in grams.

# %% tags=["solution"]
paper = {"female": 5000 - 300, "gap": 2 * 300}

lk.exercise(
    "paper",
    replay=False,
    mistakes={
        "{'female': 5000}": "That would be true for 0/1 coding. Put -1 into the paper's equation.",
        "{'female': 5300}": "In this paper it is the males who are coded 1.",
        "{'gap': 300}": "How many units is it from -1 to 1?",
    },
)

# %% [markdown] tags=["solution"]
# Females are at 5,000 - 300 and males at 5,000 + 300. A reader who assumed 0/1 coding would find
# only half of the real gap.

# %% [markdown]
# ## Leaving out the intercept (extension)
#
# `0 +` removes the intercept. A factor then gets a column for every level, and its coefficients are
# simply the group means.

# %%
lk.lm("mass ~ 0 + species", penguins).coef.round(1)

# %% [markdown]
# That is the same model as `mass ~ species`. But with a number as the predictor, `0 +` changes the
# model: the line must pass through the **origin**, where both variables are zero. This may sound
# sensible, as a penguin with no flipper should have no mass.
#
# **Predict first:** will R² go up or down?

# %%
one_line = lk.lm("mass ~ flipper", penguins)
through_zero = lk.lm("mass ~ 0 + flipper", penguins)
for model in [one_line, through_zero]:
    figures = lk.glance(model)
    print(f"{model.formula:<20} R² {figures['r_squared']:.3f}, sigma {figures['sigma']:.0f} g")

# %% [markdown]
# R² rises greatly, but the typical error, `sigma`, has grown by over 170 g. Without an intercept,
# R² changes its baseline from "guess the mean" to "guess 0 g", which is a very poor guess.
#
# Here is R² against the usual baseline.

# %%
baseline = lk.lm("mass ~ 1", penguins)
fair = 1 - lk.glance(through_zero)["deviance"] / lk.glance(baseline)["deviance"]
print(f"R² through the origin, against guessing the mean: {fair:.3f}")

# %% [markdown]
# That is much worse than the line with an intercept. Keep the intercept, even when zero seems to
# make sense: our data are far from zero.

# %% [markdown]
# ## Two numbers (extension)
#
# Numbers can interact too. The new column is their product, and it lets the slope of each change
# steadily with the other. We centre both at their means first.

# %%
columns = ["flipper", "depth"]
deviations = penguins.copy()
deviations[columns] = penguins[columns] - penguins[columns].mean()
two_numbers = lk.lm("mass ~ flipper * depth", deviations)
two_numbers.coef.round(2)

# %% [markdown]
# `flipper` is the slope for a bird of average bill depth.
#
# Each extra millimetre of depth lowers that slope by about 9 g per mm.

# %%
for extra_depth in [-2, 0, 2]:
    slope = two_numbers.coef["flipper"] + extra_depth * two_numbers.coef["flipper:depth"]
    print(f"Bill depth {extra_depth:+d} mm from the mean: {slope:.1f} g per mm of flipper")

# %%
ax = lk.plots.interaction(two_numbers, "flipper", "depth", at=[-2, 0, 2])
ax.set(xlabel="Flipper length (mm from the mean)", ylabel="Body mass (g)")
ax.get_legend().set_title("Bill depth\n(mm from the mean)")
plt.show()

# %% [markdown]
# The three lines cross, and the one for shallow bills is steepest.
#
# But the birds with shallow bills are the Gentoos. Is there still evidence of this interaction when
# species is in the model?

# %%
for others in ["", " + species"]:
    smaller = lk.lm("mass ~ flipper + depth" + others, deviations)
    larger = lk.lm("mass ~ flipper * depth" + others, deviations)
    print(f"{larger.formula}: p = {lk.anova(smaller, larger)['p_value'].iloc[-1]:.2g}")

# %% [markdown]
# There is not. The product seemed useful because it partly described the species, which we had left
# out.

# %% [markdown] tags=["exercise"]
# ### The other slope
#
# An interaction also makes the slope of bill depth depend on flipper length. According to
# `two_numbers`, what is the slope of mass on **bill depth**, for a bird whose flipper is 10 mm
# *shorter* than the mean? Give one number, in grams per millimetre.

# %% tags=["solution"]
depth_slope = two_numbers.coef["depth"] - 10 * two_numbers.coef["flipper:depth"]

lk.exercise(
    "depth_slope",
    points=2,
    hints=[
        "Write out the model's equation. Which two terms contain `depth`?",
        "The flipper is centred, so its value for this bird is -10.",
    ],
    mistakes={
        "two_numbers.coef['depth']": "That is the slope at the mean flipper length.",
        "two_numbers.coef['depth'] + 10 * two_numbers.coef['flipper:depth']": (
            "That is for a flipper 10 mm longer than the mean. Shorter is negative."
        ),
        "-10 * two_numbers.coef['flipper:depth']": (
            "That is the change in the slope. Add it to the slope at the mean."
        ),
        "two_numbers.coef['flipper'] - 10 * two_numbers.coef['flipper:depth']": (
            "That starts from the flipper's slope. Start from that of `depth`."
        ),
    },
)

# %% [markdown] tags=["solution"]
# Collect the terms that contain depth: its slope is its own coefficient, plus the interaction
# coefficient times the centred flipper length, which is -10. Among small birds, a deeper bill goes
# with more mass.

# %% [markdown]
# ## Curves (extension)
#
# If we add the square of a predictor, its slope can change along its own range. A sum of powers,
# such as $b_0 + b_1 x + b_2 x^2$, is a **polynomial**, and its highest power is its **degree**. The
# result is a curve, though still a *linear* model, since it is a sum of coefficients times columns.
#
# Arithmetic in a formula goes inside `I()`. That matters here: `^` has another meaning in formulas,
# and a bare `flipper^2` does not square anything.

# %%
squared = lk.lm("mass ~ flipper + I(flipper^2)", penguins)
squared.coef.round(3)

# %% [markdown]
# The square's coefficient is positive, so the curve bends upwards. Do not read the negative
# `flipper` as "longer is lighter": once again, it is the slope at zero.
#
# `poly(flipper, 2)` fits the same curve from two rescaled columns that are uncorrelated. Its
# coefficients are harder to read, but it stays accurate at high degrees.

# %%
curves = {degree: lk.lm(f"mass ~ poly(flipper, {degree})", penguins) for degree in [1, 2, 8]}
print("Same predictions:", np.allclose(curves[2].fitted, squared.fitted))

# %% [markdown]
# **Predict first:** we have fitted degrees 1, 2 and 8. Which would you trust for a flipper of 238
# mm, just beyond the longest in the data?

# %%
grid = pd.DataFrame({"flipper": np.linspace(165, 240, 200)})
plt.scatter(penguins["flipper"], penguins["mass"], s=10, color="lightgrey")
for (degree, curve), style in zip(curves.items(), [":", "-", "--"]):
    plt.plot(grid["flipper"], curve.predict(grid), style, label=f"Degree {degree}")
plt.gca().set(**units, ylim=(1500, 7500))
plt.legend(loc="upper center")
plt.show()

# %% [markdown]
# Among the birds, the three curves stay close. Beyond them, the one of degree 8 changes very fast,
# to masses that make no sense. Keep the degree low, and do not use a polynomial outside its data.
#
# Polynomials of rising degree are nested, so an F test can say whether a bend is needed.

# %%
bend = lk.anova(curves[1], curves[2]).iloc[-1]
print(f"Degree 2 against degree 1: F = {bend['statistic']:.1f}, p = {bend['p_value']:.1g}")

# %% [markdown]
# There is strong evidence of a bend. It is partly our earlier finding in another form, since the
# birds with long flippers are the Gentoos, whose line is steeper.

# %% [markdown] tags=["exercise"]
# ### Draw a curve
#
# In `lk.load("mtcars")`, draw `mpg` against `hp` as points. Add the curve of a polynomial of degree
# 2, from the smallest `hp` to the largest. Label both axes.
#
# Start with `figure, curve_plot = plt.subplots()`. Draw with `curve_plot.scatter(x, y)` and
# `curve_plot.plot(x, y)`.

# %% tags=["solution"]
cars = lk.load("mtcars")
power_fit = lk.lm("mpg ~ poly(hp, 2)", cars)
powers = pd.DataFrame({"hp": np.linspace(cars["hp"].min(), cars["hp"].max(), 100)})
figure, curve_plot = plt.subplots()
curve_plot.scatter(cars["hp"], cars["mpg"], color="grey")
curve_plot.plot(powers["hp"], power_fit.predict(powers))
curve_plot.set(xlabel="Power (hp)", ylabel="Fuel economy (miles per gallon)")

lk.exercise(
    "curve_plot",
    points=2,
    also=[
        "cars.assign(fit=power_fit.fitted).sort_values('hp').plot('hp', 'fit', ylabel='mpg', "
        "ax=plt.Figure().gca()).scatter(cars['hp'], cars['mpg']).axes"
    ],
    hints=[
        "Fit the model first. Then make a table like `grid`, with 100 values of `hp` in order.",
        "Plot the `hp` column of that table against the model's predictions for it.",
    ],
    mistakes={
        "lk.plots.line(lk.lm('mpg ~ hp', cars), ax=plt.Figure().gca())": (
            "That is a straight line. Add the square of `hp` to the model."
        ),
        "cars.assign(fit=power_fit.fitted).plot('hp', 'fit', ylabel='mpg', "
        "ax=plt.Figure().gca()).scatter(cars['hp'], cars['mpg']).axes": (
            "The line joins the cars in the order of the table. Sort them by `hp` first.",
            0.5,
        ),
    },
)

# %% [markdown] tags=["solution"]
# The curve fits the steep fall on the left. But it rises on the right, where there are only two
# cars. A polynomial of degree 2 must turn somewhere, so this is no evidence that more power saves
# fuel.

# %% [markdown]
# ## From penguins to cars (extension)
#
# In `mtcars`, the `cyl` column is 4, 6 or 8 cylinders. It is stored as a number, so a formula would
# give it one slope. `factor(cyl)` in a formula treats it as three groups.

# %% [markdown] tags=["exercise"]
# ### A line for each engine
#
# Load `mtcars`. Model `mpg` with a **separate line** in weight (`wt`) for each of the three groups.
# Give the fitted model.

# %% tags=["solution"]
cars = lk.load("mtcars")
per_group = lk.lm("mpg ~ wt * factor(cyl)", cars)

lk.exercise(
    "per_group",
    mistakes={
        "lk.lm('mpg ~ wt * cyl', cars)": "That treats `cyl` as a number. Put it in `factor()`.",
        "lk.lm('mpg ~ wt + factor(cyl)', cars)": "Those lines are parallel. Let the slopes differ.",
        "lk.lm('mpg ~ wt + wt:factor(cyl)', cars)": (
            "Those lines share one intercept. `*` adds the main effects, and `:` does not."
        ),
    },
)

# %% [markdown] tags=["solution"]
# Three lines need six coefficients. The line for four cylinders is the steepest.

# %% [markdown] tags=["exercise"]
# ### Is one line enough?
#
# Test your `per_group` against a **single line** in weight for all the cars. Give the F statistic.

# %% tags=["solution"]
single = lk.lm("mpg ~ wt", lk.load("mtcars"))
cylinder_f = lk.anova(single, per_group)["statistic"].iloc[-1]

lk.exercise(
    "cylinder_f",
    hints=["Fit `mpg ~ wt`, and give both models to `lk.anova`. F is in the `statistic` column."],
    mistakes={
        "lk.anova(lk.lm('mpg ~ wt + factor(cyl)', cars), per_group)['statistic'].iloc[-1]": (
            "Your smaller model has three parallel lines. It should have a single line."
        ),
        "lk.glance(per_group)['statistic']": (
            "That tests against the mean alone. Your smaller model should be a line in `wt`."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The larger model adds four coefficients: two differences in intercept and two in slope. The F test
# takes all four together, and finds that one line is not enough. It does not say which of them
# matter.

# %% [markdown]
# ## Recap
#
# - A factor's coefficients are differences from its reference level. Another reference or coding
#   changes the coefficients, and not the predictions.
# - An interaction lets one predictor's slope depend on another. A main effect then holds only where
#   the other is zero, so centre it, and plot the model.
# - Keep the intercept, and keep the main effects of any interaction.
# - `I(x^2)` and `poly(x, 2)` bend a line.
# - An F test compares nested models that were fitted to the same rows.
# - When you compare every pair of levels, adjust for the number of comparisons.
#
# ## Limits of the method
#
# - Differences in slope are estimated much less precisely than slopes. A large p-value may only
#   mean that the sample is small.
# - If you try many interactions, one will look significant by chance. We search among many in
#   [Lab 13](13-interactions-and-marginality.ipynb).
# - An interaction or a bend may appear only because a predictor is missing. It may also disappear
#   on a log scale.
# - The F test assumes independent errors with the same spread in every group.
#
# ## Without labkit
#
# statsmodels reads `*` and `:` in the same way. Write a square there as `I(flipper**2)`, and a
# factor as `C(cyl)`.

# %%
import statsmodels.formula.api as smf

plain_small = smf.ols("mass ~ flipper + species", penguins).fit()
plain_large = smf.ols("mass ~ flipper * species", penguins).fit()
statistic, p_value, _ = plain_large.compare_f_test(plain_small)
print(f"F = {statistic:.3f}, p = {p_value:.4f}")
plain_large.params.round(1)

# %% [markdown]
# These are our F test and the coefficients of `separate`, in another order. In R, after
# `lk.load("penguins").to_csv("penguins.csv", index=False)`:
#
# ```r
# penguins <- na.omit(read.csv("penguins.csv", stringsAsFactors = TRUE))
# parallel <- lm(body_mass_g ~ flipper_length_mm + species, penguins)
# separate <- lm(body_mass_g ~ flipper_length_mm * species, penguins)
# coef(separate)
# anova(parallel, separate)
# pairs(emmeans::emmeans(parallel, "species"))
# ```
