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
#     minutes: 145
#     prerequisites: [04-factors-and-interactions, 12-lasso]
#     summary: Search many interactions while keeping the main effects that they need.
# ---

# %% [markdown]
# # Lab 13: Interactions and marginality
#
# A model with only main effects adds up a separate effect for each predictor. But in diabetes, a
# high body mass might matter more when blood pressure is high too. **Among the 45 pairs of ten
# measurements, which ones interact?**
#
# By the end you can:
#
# - explain why an interaction needs its main effects, and distinguish strong heredity from weak;
# - fit a hierarchical lasso, and choose its penalty by cross-validation;
# - run RAMP, and read its EBIC curve;
# - explain why the two methods disagree, and test whether either predicts better.
#
# New tools: `lk.hier_lasso`, `lk.cv_hier_lasso`, `lk.ramp`, `lk.plots.interaction_map` and
# `lk.plots.ramp`.
#
# **Core (90 minutes):** every section whose heading does not end with "(extension)". The extensions
# take about 55 minutes more, and the core does not need them.

# %% [markdown] tags=["notes"]
# The core, with its exercises: one interaction 20 minutes, marginality and heredity 15, the plain
# lasso 5, the hierarchical lasso 15, RAMP 10, the disagreement and the recap 25. The extensions:
# the weak rule 5, EBIC by hand 15, wells 25, scikit-learn 10. Students who type `diabetes.map` get
# a pandas method, not blood pressure: it has to be `diabetes["map"]`.

# %%
import math

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import labkit as lk

# %% [markdown]
# ## One interaction
#
# As in [Lab 9](09-stepwise-selection.ipynb), `y` scores how far the disease progressed in a year.
# Split the patients at the median of body mass index (`bmi`) and of blood pressure (`map`), and
# take the mean of `y` in each group.

# %%
diabetes = lk.load("diabetes")
halves = [pd.qcut(diabetes[name], 2, labels=["low", "high"]) for name in ["map", "bmi"]]
means = diabetes.groupby(halves, observed=True)["y"].mean().unstack()
means.assign(difference=means["high"] - means["low"]).round(1)

# %% [markdown]
# A high BMI goes with faster progression in both rows, but by more where blood pressure is high.
# This is an **interaction**, as in [Lab 4](04-factors-and-interactions.ipynb). In a model it is the
# **product** `bmi:map`. We call the main effects `bmi` and `map` its **parents**. The model is
#
# $$\hat y = b_0 + b_1 \, \text{bmi} + b_2 \, \text{map} + b_3 \, \text{bmi} \times \text{map}$$

# %%
pair = lk.lm("y ~ bmi * map", diabetes)
ax = lk.plots.interaction(pair, "bmi", "map", at=[80, 110])
ax.set(xlabel="Body mass index (kg/m²)", ylabel="Progression (points)")
ax.get_legend().set_title("Blood pressure (mm Hg)")

# %% [markdown]
# The line is steeper at the higher pressure. The product's coefficient is the change in that slope
# for each extra mm Hg.

# %%
lk.tidy(pair)[["estimate", "std_error", "p_value"]].round(3)

# %% [markdown] tags=["exercise"]
# ### The slope at one blood pressure
#
# According to `pair`, how many points of progression go with one more unit of BMI, for a patient
# whose blood pressure is 110 mm Hg? Give one number.

# %% tags=["solution"]
slope_at_110 = pair.coef["bmi"] + 110 * pair.coef["bmi:map"]

lk.exercise(
    "slope_at_110",
    mistakes={
        "pair.coef['bmi']": "That is the slope at a blood pressure of zero.",
        "110 * pair.coef['bmi:map']": "That is the product's part. Add the main effect of `bmi`.",
        "pair.coef['bmi'] + pair.coef['bmi:map']": "That is the slope at 1 mm Hg, not at 110.",
    },
)

# %% [markdown] tags=["solution"]
# Two terms contain `bmi`, so its slope is its own coefficient plus blood pressure times that of the
# product. The negative main effect is the slope at a pressure of zero, which no living patient has.

# %% [markdown] tags=["exercise"]
# ### The slope at every blood pressure
#
# Draw a line that shows the slope of BMI in `pair` (vertical) against blood pressure (horizontal),
# for pressures from 0 to 130 mm Hg. Label both axes, and give the Axes. Where on your line is the
# coefficient of `bmi`?

# %% tags=["solution"]
pressures = np.linspace(0, 130, 27)
_, slope_plot = plt.subplots()
slope_plot.plot(pressures, pair.coef["bmi"] + pair.coef["bmi:map"] * pressures)
slope_plot.set(xlabel="Blood pressure (mm Hg)", ylabel="Slope of BMI (points per kg/m²)")
plt.show()

lk.exercise(
    "slope_plot",
    points=2,
    mistakes={
        "pd.Series(pair.coef['bmi:map'] * pressures, pressures).plot(xlabel='x', ylabel='y')": (
            "That is only the product's part. Add the main effect of `bmi`."
        ),
    },
    hints=[
        "Make an array of pressures with `np.linspace`. Compute the slope at each, as for 110.",
        "Start with `figure, slope_plot = plt.subplots()`. Then call `slope_plot.plot(x, y)` "
        "and `slope_plot.set(xlabel=..., ylabel=...)`.",
    ],
)

# %% [markdown] tags=["solution"]
# The coefficient of `bmi` is the height of the line at a pressure of zero. The patients' pressures
# run from 62 to 133, and there the slope is always positive. So that coefficient, and its p-value,
# describe a point far outside the data.

# %% [markdown]
# ## Marginality
#
# In the table of coefficients, both parents have large p-values. So let us remove them, and keep
# only the product. This is a mistake, and the next cell shows why.
#
# **Predict first:** a second clinic records blood pressure as the amount above 100 mm Hg. Will its
# models fit as well as ours?

# %%
shifted = diabetes.assign(map=diabetes["map"] - 100)
for formula in ["y ~ bmi:map", "y ~ bmi + map + bmi:map"]:
    ours, theirs = (lk.glance(lk.lm(formula, data))["r_squared"] for data in [diabetes, shifted])
    print(f"{formula:24} R² here {ours:.3f}, at the second clinic {theirs:.3f}")

# %% [markdown]
# The patients are the same, but the model with only the product has lost half of its $R^2$. This
# equation shows the reason:
#
# $$\text{bmi} \times (\text{map} - 100) = \text{bmi} \times \text{map} - 100 \times \text{bmi}$$
#
# Changing the zero of one predictor adds a main effect of the other. A model that has the parents
# only changes their coefficients, and fits as before. A model without them claims that BMI has no
# effect at exactly the pressure that we happen to call zero.
#
# The repair is the **principle of marginality**: keep a product's parents, whatever their p-values.
# `lk.step` and `lk.drop1` follow it, and will not even offer to drop them.

# %%
lk.drop1(pair)[["df", "aic"]].round(2)

# %% [markdown]
# ### Strong and weak heredity
#
# For a search, the principle becomes a rule about which models are allowed. The rule is called
# **heredity**, or hierarchy.
#
# | Rule | `a:b` may be in the model only with |
# |---|---|
# | Strong | both `a` and `b` |
# | Weak | at least one of `a` and `b` |
#
# Only strong heredity makes a least-squares fit independent of where the zeros are. Weak heredity
# loses this property, but it can find a predictor that matters only in a product.

# %% [markdown] tags=["exercise"]
# ### Which rule?
#
# Which of these models obeys weak heredity, but not strong?

# %% tags=["solution"]
weak_only = "c"

lk.exercise(
    "weak_only",
    choices=[
        "`y ~ age + bmi + map + bmi:map`",
        "`y ~ age + bmi:map`",
        "`y ~ bmi + map + bmi:map + age:bmi`",
        "`y ~ bmi + bmi:map + age:sex`",
    ],
    mistakes={
        '"a"': "Both parents are there, so it obeys the strong rule too.",
        '"b"': "`age` is not a parent of `bmi:map`. How many of its parents are there?",
        '"d"': "The rule must hold for every product. Check the second one.",
    },
)

# %% [markdown] tags=["solution"]
# In the third model `bmi:map` has both parents, and `age:bmi` has only one. The first model is
# strong, and the other two each have a product with no parent at all.

# %% [markdown]
# ## The plain lasso breaks the rule
#
# The formula `y ~ .^2` offers all ten main effects and their 45 products. The lasso of
# [Lab 12](12-lasso.ipynb) can choose among so many terms. We standardise the predictors first, so
# that zero is the mean of each.

# %%
measurements = diabetes.drop(columns="y")
standardised = (measurements - measurements.mean()) / measurements.std()
plain = lk.cv_lasso("y ~ .^2", standardised.assign(y=diabetes["y"])).best()


# %% [markdown] tags=["slide"]
# For each product that it keeps, let us look for the parents. We put the steps in a function, as
# taught in [Lab 0](00-inference-by-simulation.ipynb), so that we can use them again.


# %%
def check_parents(model):
    kept = model.coef.index[model.coef != 0]
    for product in kept[kept.str.contains(":")]:
        missing = [parent for parent in product.split(":") if parent not in kept]
        print(f"{product:8} missing parents: {', '.join(missing) or 'none'}")


check_parents(plain)

# %% [markdown]
# The lasso treats a product like any other column. Four of these five lack a parent, and one lacks
# both.
#
# ## The hierarchical lasso
#
# The **hierarchical lasso** changes the penalty. Let $b_j$ be the main effect of predictor $j$, and
# let $t_j$ be the sum of the absolute coefficients of all its products. Under strong heredity, the
# penalty is
#
# $$\lambda \sum_j \left( \max(|b_j|, t_j) + \frac{t_j}{2} \right)$$
#
# Once a product is in the model, each parent can grow to the size $t_j$ with no further penalty. So
# the parents enter with the product. We give the main effects only; the function standardises them
# and forms the products.

# %%
path = lk.hier_lasso("y ~ .", diabetes, hierarchy="strong")
path.table.iloc[::3].round(1)

# %% [markdown]
# Main effects enter first, and products follow as the penalty falls. These penalties look large
# because the lack of fit here is a sum over the patients, not a mean. We choose one as in
# [Lab 12](12-lasso.ipynb).

# %%
strong = lk.cv_hier_lasso("y ~ .", diabetes, hierarchy="strong")
lk.plots.cv(strong)

# %% [markdown]
# The error falls from about 6,000, which is the baseline of predicting the mean, to about 3,000.
# The curve is almost flat near its minimum: models of very different sizes predict about equally
# well.

# %%
lk.plots.interaction_map(strong.best("1se"))

# %% [markdown]
# Main effects are on the diagonal, and products below it. `bmi` and `ltg` are the largest, and the
# two products are small. `glu` is exactly as large as `bmi:glu`: up to that size, it adds nothing
# to the penalty.

# %%
check_parents(strong.best("1se"))

# %% [markdown]
# No parent is missing. The coefficients are in points per standard deviation, and a model's
# `.interactions` lists those of its products.

# %% [markdown] tags=["exercise"]
# ### At the lowest error
#
# Take the model of `strong` at `lambda_min`. Give the coefficients of the products that are in it,
# as a Series labelled by term.

# %% tags=["solution"]
products_at_min = strong.best("min").interactions

lk.exercise(
    "products_at_min",
    mistakes={
        "strong.best('1se').interactions": "That is `lambda_1se`, the default. Ask for the other.",
        "strong.best('min').coef": "That has the main effects and the zeros too.",
        "strong.best('min').coef.filter(like=':')": (
            "That lists every product. Keep those that are not zero.",
            0.5,
        ),
    },
)

# %% [markdown] tags=["solution"]
# The smaller penalty admits seven products in place of two, though three of them are tiny. The
# largest is still `bmi:map`, and the next is a new one, `age:sex`.

# %% [markdown]
# ### Under the weak rule (extension)
#
# **Predict first:** `age` is absent from the strong model above. Can it appear in a product under
# the weak rule?

# %%
weak = lk.cv_hier_lasso("y ~ .", diabetes, hierarchy="weak")
lk.plots.interaction_map(weak.best("1se"))

# %% [markdown]
# It can. The diagonal cell for `age` is blank, yet it has three products, each allowed because its
# other parent is in the model. The cross-validated errors give us no reason to prefer either rule.

# %%
pd.DataFrame({"strong": strong.choices.loc["1se"], "weak": weak.choices.loc["1se"]}).T.round()

# %% [markdown]
# ## RAMP
#
# **RAMP**, the regularisation algorithm under the marginality principle, works differently. It
# follows a lasso path from large penalties to small ones, and considers a product, or a square,
# only once the parents have entered. Each model on the path is then refitted by least squares, with
# no shrinkage.

# %%
diabetes_ramp = lk.ramp("y ~ .", diabetes, hierarchy="strong")
visited = diabetes_ramp.table.drop_duplicates("terms").head(6)
visited[["lambda", "df", "ebic", "terms"]].round(1)

# %% [markdown]
# `bmi:map` appears some time after both its parents. To choose among these models, RAMP uses the
# **extended BIC**:
#
# $$\text{EBIC} = n \log\frac{\text{RSS}}{n} + d \log n + 2 \log \binom{c}{d}$$
#
# Here $n$ counts the rows, $d$ the slopes, and $c$ the candidate terms. The number $\binom{c}{d}$,
# read as "$c$ choose $d$", counts the ways to pick $d$ terms from $c$. So the last part is a
# penalty for the search: with more possible models, it is more likely that one fits well by chance.
# Here is the EBIC along the whole path.

# %%
lk.plots.ramp(diabetes_ramp)

# %% [markdown]
# From the right, EBIC falls as the strong predictors enter, and then rises as many weak terms
# enter. The flat parts are penalties that give the same terms, and so the same refit. Models with
# $\sqrt{n}$ slopes or more are excluded as too large.
#
# The choice, `diabetes_ramp.fit`, is an ordinary fit in the data's own units.

# %%
diabetes_ramp.fit.coef.round(3).to_frame()

# %% [markdown]
# ### EBIC by hand (extension)
#
# The chosen model has five main effects and one product. So its candidates were the ten main
# effects, the ten products of those five, and their five squares. `math.comb(c, d)` computes
# $\binom{c}{d}$.

# %%
n, d, c = len(diabetes), 6, 10 + 10 + 5
rss = lk.glance(lk.lm("y ~ sex + bmi + map + hdl + ltg + bmi:map", diabetes))["deviance"]
bic = n * np.log(rss / n) + d * np.log(n)
searching = 2 * np.log(math.comb(c, d))
print(f"BIC {bic:.1f} + penalty for the search {searching:.1f} = EBIC {bic + searching:.1f}")

# %% [markdown]
# That agrees with the last row of RAMP's table above.

# %% [markdown] tags=["exercise"]
# ### A model that RAMP did not try (extension)
#
# Add `age` and `age:sex` to RAMP's model, to get
# `y ~ age + sex + bmi + map + hdl + ltg + bmi:map + age:sex`. Compute its EBIC under strong
# heredity, counting the candidates as we did above. Give one number.

# %% tags=["solution"]
larger = lk.lm("y ~ age + sex + bmi + map + hdl + ltg + bmi:map + age:sex", diabetes)
larger_bic = n * np.log(lk.glance(larger)["deviance"] / n) + 8 * np.log(n)
larger_ebic = larger_bic + 2 * np.log(math.comb(10 + 15 + 6, 8))

lk.exercise(
    "larger_ebic",
    points=2,
    digits=5,
    hints=[
        "Fit the model, and take its RSS from `lk.glance`. Then you need `d` and `c`.",
        "The candidates are all ten main effects, every pair of the main effects that are in this "
        "model, and one square for each of those.",
    ],
    mistakes={
        "larger_bic": "That is the BIC. Add the penalty for the search.",
        "larger_bic + 2 * np.log(math.comb(25, 8))": (
            "A sixth main effect brings new products and a square. Count the candidates again.",
            0.5,
        ),
        "larger_bic + np.log(n) + 2 * np.log(math.comb(31, 9))": (
            "Here `d` counts the slopes only, and not the intercept.",
            0.5,
        ),
    },
)

# %% [markdown] tags=["solution"]
# There are eight slopes. Six main effects have 15 products and 6 squares, so $c = 31$. By plain BIC
# this model is about as good as RAMP's choice. Its EBIC is clearly higher, because it needs a wider
# search.

# %% [markdown]
# ## Why they disagree
#
# We have asked one question in several ways. Let us compare the answers.

# %%
answers = {
    "strong lasso, 1se": strong.best("1se"),
    "strong lasso, min": strong.best("min"),
    "strong RAMP": diabetes_ramp.fit,
    "weak RAMP": lk.ramp("y ~ .", diabetes, hierarchy="weak").fit,
}

# %% [markdown]
# **Predict first:** will RAMP keep more products under the weak rule, or fewer?

# %%
for name, model in answers.items():
    products = [term for term in model.coef.index[model.coef != 0] if ":" in term]
    print(f"{name:19}{' '.join(products) or 'none'}")

# %% [markdown]
# Fewer: it keeps none. The weak rule offers more candidates, so EBIC has a larger penalty for the
# search. The methods differ in three ways.
#
# - **The criterion.** Cross-validation accepts a small term that does no harm. EBIC accepts a term
#   only if it clearly improves the fit.
# - **Shrinkage.** The lasso can keep a term with a very small coefficient. RAMP gives a term its
#   full least-squares coefficient, or leaves it out.
# - **The order of entry.** In the hierarchical lasso a product and its parents can enter together.
#   In strong RAMP the parents must enter first, without help from the product.
#
# Because of the third difference, RAMP can miss a product. Here are the products that add most to
# the model with all ten main effects.

# %%
additions = lk.add1(lk.lm("y ~ .", diabetes), "~ .^2")
additions.sort_values("aic")[["sum_sq", "aic"]].head(3).round(1)

# %% [markdown]
# The best is `age:sex`. But `age` has almost no main effect, so it enters the path late. Strong
# RAMP cannot offer that product until the models are far too large. Heredity is an assumption, and
# it can hide a real interaction.
#
# ### Do the products improve the predictions?
#
# We cross-validate each whole procedure, with its search inside every fold. The main comparison is
# with the model that has no products. As in [Lab 9](09-stepwise-selection.ipynb), each
# `lambda train: ...` is a function from training rows to a model.

# %%
procedures = {
    "mean only": lambda train: lk.lm("y ~ 1", train),
    "main effects": lambda train: lk.lm("y ~ .", train),
    "all 45 products": lambda train: lk.lm("y ~ .^2", train),
    "hierarchical lasso, min": lambda train: lk.cv_hier_lasso("y ~ .", train).best("min"),
    "RAMP": lambda train: lk.ramp("y ~ .", train).fit,
}

# %%
for name, procedure in procedures.items():
    scores = lk.cross_validate(procedure, diabetes).scores
    print(f"{name:24} RMSE {scores['rmse']:.1f} points")

# %% [markdown]
# Fitting every product does harm, and both searches avoid most or all of it. Neither is better than
# the main effects alone. A gap of one point is small enough for other random folds to reverse it.
# When many models predict equally well, small differences between the methods decide which one is
# chosen. That is the main reason for the disagreement.

# %% [markdown] tags=["notes"]
# Before this table, ask the class to vote for the method that will predict best. Then ask what
# they would tell the clinic. "No gain" is a finding, and `bmi:map` is a question for a new study.

# %% [markdown] tags=["exercise"]
# ### Which one is right?
#
# A doctor asks: "One search found seven interactions, another found one, and a third found none.
# Which is right, and what should I believe?" Answer in three or four sentences.

# %% [markdown] tags=["solution"]
# None is simply right, because they need different amounts of evidence. The hierarchical lasso
# keeps small, shrunken terms if they do not harm prediction, while RAMP keeps a term only if it
# improves the fit by more than the penalty of EBIC. BMI with blood pressure appears in three of our
# four answers, so it is the best candidate to test on new patients. For prediction, the main
# effects alone do as well, with an RMSE of about 55 points.

# %% tags=["solution"]
lk.exercise(
    "which_is_right",
    written=True,
    rubric={
        "Explains one real difference: the criterion, shrinkage or the order of entry": 1,
        "Draws a cautious conclusion from the methods' agreement or from the cross-validation": 1,
    },
)

# %% [markdown]
# ## Your turn: wells (extension)
#
# Both methods take `family="binomial"`. In Bangladesh, 3,020 households with arsenic in their well
# were advised to `switch` to another. The predictors are the well's level of `arsenic`, the
# `distance` to a safe well, the years of `education` of the head of the household, and whether
# anyone in it is active in a community `association`. Does distance discourage all households
# equally?

# %%
wells = lk.load("wells")
wells_ramp = lk.ramp("switch ~ .", wells, family="binomial")
print(wells_ramp.fit.formula)

# %% [markdown]
# RAMP keeps two products and two squares. The squares say that an effect is curved.

# %%
ax = lk.plots.interaction(wells_ramp.fit, "distance", "education", at=[0, 12], points=False)
ax.set(xlabel="Distance to a safe well (m)", ylabel="Probability of switching")
ax.get_legend().set_title("Schooling (years)")

# %% [markdown]
# Where the head of the household had no schooling, the probability of switching falls quickly with
# distance. With twelve years of schooling, distance makes much less difference. The bands take no
# account of the search.

# %% [markdown] tags=["exercise"]
# ### The same question with the hierarchical lasso
#
# Cross-validate a **strong** hierarchical lasso for `switch` on all the other columns of `wells`.
# Pass `measure="deviance"`, and keep the default folds and seed. At `lambda_1se`, what is the
# coefficient of `distance:education`? Give one number.

# %% tags=["solution"]
wells_cv = lk.cv_hier_lasso("switch ~ .", wells, family="binomial", measure="deviance")
schooling_product = wells_cv.best("1se").coef["distance:education"]

lk.exercise(
    "schooling_product",
    points=2,
    hints=[
        'Call `lk.cv_hier_lasso` with `family="binomial"` and the `measure`.',
        'Take the model with `.best("1se")`, and look up the product in its `.coef`.',
    ],
    mistakes={
        "wells_cv.best('min').coef['distance:education']": "That is the model at `lambda_min`.",
        "lk.cv_hier_lasso('switch ~ .', wells, 'binomial').coef['distance:education']": (
            "That penalty was chosen by misclassification, the default. Set the `measure`.",
            0.5,
        ),
        "wells_ramp.fit.coef['distance:education']": (
            "That is RAMP's coefficient, in the data's units. Fit the hierarchical lasso."
        ),
    },
)

# %% [markdown] tags=["solution"]
# It is positive, and the other products are close to zero. With more schooling, the slope of
# distance is less negative. The number is not RAMP's, because it is shrunk and is for standardised
# predictors. But with 3,020 rows, the two methods agree on the main finding.

# %% [markdown] tags=["exercise"]
# ### An interaction, or the wrong scale?
#
# Arsenic levels are skewed, and RAMP kept their square. Run strong RAMP for `switch` again, with
# `log(arsenic)` in the formula in place of `arsenic`, and the other three predictors as they are.
# Give the chosen model, the result's `.fit`, and notice which terms have gone.

# %% tags=["solution"]
log_formula = "switch ~ log(arsenic) + distance + education + association"
log_fit = lk.ramp(log_formula, wells, family="binomial").fit

lk.exercise(
    "log_fit",
    points=2,
    mistakes={
        "wells_ramp.fit": "This model still has arsenic on its raw scale. Write out the formula.",
        "lk.glm(log_formula, wells, family='binomial')": (
            "That has the main effects only. Let `lk.ramp` search, and give its `.fit`."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The square of arsenic has gone, and so has `arsenic:education`, while `distance:education` stays.
# Whether a product is needed can depend on the scale of a parent. So choose the scales before you
# search.

# %% [markdown]
# ## Recap
#
# - Without its parents, a product's fit depends on where the zeros are. Keep the parents.
# - Strong heredity asks for both parents, and weak for one. The plain lasso follows neither rule.
# - The hierarchical lasso builds the rule into its penalty, and is tuned by cross-validation.
# - RAMP admits products after their parents, refits, and chooses by EBIC.
# - A product that several methods choose is a good candidate for a new study. Always compare the
#   predictions with those of the main effects alone.
#
# ## Limits of the method
#
# - Both look only at products of two predictors, and can miss one whose parents are weak.
# - Interactions need far more rows than main effects. Finding none does not show that there are
#   none.
# - An interaction depends on the scale. A model with no interaction in the log-odds can still have
#   one in the probability.
# - The p-values of RAMP's model ignore the search, as in [Lab 9](09-stepwise-selection.ipynb).
#
# ## Without labkit (extension)
#
# Neither statsmodels nor scikit-learn has these searches. RAMP's chosen model is an ordinary
# regression, so statsmodels can refit it, though it could not have found it.

# %%
import statsmodels.formula.api as smf

refitted = smf.ols("y ~ sex + bmi + map + hdl + ltg + bmi:map", diabetes).fit()
pd.DataFrame({"statsmodels": refitted.params.to_numpy(), "labkit": diabetes_ramp.fit.coef}).round(4)

# %% [markdown] tags=["slide"]
# For a rough substitute, search in two stages: a lasso of the main effects, then another with the
# products of the predictors that the first kept. Finally, put back any parent that the second stage
# dropped. `LassoLarsIC("bic")` is a lasso whose penalty is chosen by BIC, and `PolynomialFeatures`
# makes the products.

# %%
from sklearn.linear_model import LassoLarsIC
from sklearn.preprocessing import PolynomialFeatures

first = LassoLarsIC("bic").fit(standardised, diabetes["y"])
mains = standardised.columns[first.coef_ != 0]
expand = PolynomialFeatures(interaction_only=True, include_bias=False)
second = LassoLarsIC("bic").fit(expand.fit_transform(standardised[mains]), diabetes["y"])
terms = expand.get_feature_names_out()[second.coef_ != 0]
print("Main effects:", *sorted({parent for term in terms for parent in term.split()}))
print("Products:", *[term.replace(" ", ":") for term in terms if " " in term])

# %% [markdown]
# This obeys strong heredity and finds `bmi:map` too. It is a different method, so it may choose
# differently among the weaker terms. In R, the methods' authors provide the packages hierNet and
# RAMP. After `diabetes.to_csv("diabetes.csv", index=False)`:
#
# ```r
# diabetes <- read.csv("diabetes.csv")
# x <- as.matrix(diabetes[names(diabetes) != "y"])
# y <- as.numeric(diabetes$y)
# path <- hierNet::hierNet.path(x, y, strong = TRUE, diagonal = FALSE)
# set.seed(1)
# hierNet::hierNet.cv(path, x, y, nfolds = 10)
# RAMP::RAMP(x, y, hier = "Strong", tune = "EBIC")
# lm(y ~ sex + bmi + map + hdl + ltg + bmi:map, diabetes)
# ```
