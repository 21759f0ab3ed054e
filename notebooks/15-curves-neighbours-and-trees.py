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
#     minutes: 190
#     prerequisites: [07-judging-a-classifier]
#     summary: Try splines, neighbours, trees and forests against a regression, on the same folds.
# ---

# %% [markdown]
# # Lab 15: Curves, neighbours and trees
#
# A regression has the shape that we write in its formula. Other methods learn the shape from the
# data. **Does a more flexible model predict better?**
#
# By the end you can:
#
# - fit a smooth curve with a spline;
# - explain how nearest neighbours, a tree and a forest make a prediction;
# - put scaling, imputation and tuning inside a scikit-learn pipeline;
# - compare any of these with a regression, on the same folds.
#
# New tools: `ns()` in formulas, and from scikit-learn `Pipeline`, `KNeighborsRegressor`,
# `DecisionTreeRegressor`, `RandomForestRegressor`, `GridSearchCV`, `SimpleImputer` and
# `learning_curve`.
#
# **Core (90 minutes):** from the start to the end of "A forest". The four extensions take about 100
# minutes, and end with a model of your own.

# %% [markdown] tags=["notes"]
# For students working alone: splines 20 minutes, scikit-learn 10, neighbours 35, the tree and the
# forest 25, tuning 20, missing values 15, learning curves 25, concrete 40. Presenting it takes
# about half as long. Open with a vote on which method will win on the diabetes data. Most choose
# the forest. It loses there, and wins on the concrete, so try to set that section as homework.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

import labkit as lk

# %% [markdown]
# ## Splines
#
# Households in Bangladesh were told that their well held arsenic, and some switched to another
# well. We cut the households into 12 equal groups by arsenic, and find the share who switched in
# each.

# %%
wells = lk.load("wells")
groups = wells.assign(switched=wells["switch"] == "yes", group=pd.qcut(wells["arsenic"], 12))
shares = groups.groupby("group", observed=True)[["arsenic", "switched"]].mean()
shares.iloc[[0, 3, 7, 11]].round(2)

# %% [markdown]
# These are four of the groups. The share rises quickly at first, and then slowly. A straight line
# in the log-odds may not follow that.
#
# A **spline** is a curve made of pieces, which join at points called **knots**. The simplest has
# straight pieces. For a knot at $c$, we add the column $\max(x - c, 0)$ to the model. It is zero up
# to the knot, so its coefficient is the *change* of slope there.

# %%
bent = wells.assign(above_knot=np.maximum(wells["arsenic"] - 1.5, 0))
first, change = lk.glm("switch ~ arsenic + above_knot", bent, family="binomial").coef.iloc[1:]
print(f"Slope of the log-odds: {first:.2f} below the knot at 1.5, {first + change:.2f} above it")

# %% [markdown]
# A **natural spline** uses the same idea with cubic pieces, which join smoothly. It continues as a
# straight line beyond the data. `ns(arsenic, 3)` makes three columns, and puts the knots at
# quantiles. That number of columns is its **degrees of freedom**: more of them allow more bends.

# %%
grid = pd.DataFrame({"arsenic": np.linspace(0.51, 6, 300)})
plt.scatter(shares["arsenic"], shares["switched"], color="black", zorder=3, label="The 12 groups")
for terms, style in [("arsenic", "--"), ("ns(arsenic, 3)", "-"), ("ns(arsenic, 20)", ":")]:
    curve = lk.glm(f"switch ~ {terms}", wells, family="binomial").predict(grid)
    plt.plot(grid["arsenic"], curve, style, label=terms)
plt.gca().set(xlabel="Arsenic (100 µg/L)", ylabel="Probability of switching")
plt.legend()
plt.show()

# %% [markdown]
# The plain model is too high at both ends. Three degrees of freedom follow the bend, and twenty
# follow the noise as well. Read a spline from its plot: its single coefficients have no useful
# meaning.
#
# Cross-validation, from [Lab 7](07-judging-a-classifier.ipynb), can choose between the curves. The
# same seed gives every model the same folds. Lower log loss is better.

# %%
for terms in ["1", "arsenic", "log(arsenic)", "ns(arsenic, 3)", "ns(arsenic, 20)"]:
    candidate = lk.glm(f"switch ~ {terms}", wells, family="binomial")
    loss = lk.cross_validate(candidate, wells, folds=5, seed=1).scores["log_loss"]
    print(f"{terms:<16} {loss:.4f}")

# %% [markdown]
# The small spline beats both the line and the large spline. A model that is too stiff has **bias**:
# it misses the true shape. One that is too flexible has **variance**: it changes a lot from sample
# to sample. Every method in this lab has a setting that trades one against the other.
#
# The logarithm does as well as the spline, with one coefficient. A spline can suggest a simpler
# model.

# %% [markdown] tags=["exercise"]
# ### Does distance need a curve?
#
# Fit the logistic model `switch ~ log(arsenic) + distance` to `wells`. Fit a second model, in which
# `distance` has a natural spline with 3 degrees of freedom. The first is a special case of the
# second, so `lk.anova(first_model, second_model)` can compare them. Give the test's p-value.

# %% tags=["solution"]
straight = lk.glm("switch ~ log(arsenic) + distance", wells, family="binomial")
curved = lk.glm("switch ~ log(arsenic) + ns(distance, 3)", wells, family="binomial")
curve_p = lk.anova(straight, curved)["p_value"].iloc[-1]

lk.exercise(
    "curve_p",
    hints=["The p-value is in the table's last row: `table['p_value'].iloc[-1]`."],
    mistakes={
        "lk.wald_test(curved, 'ns(distance, 3)')['p_value']": (
            "That tests whether distance matters at all. Compare the curve with the straight line."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The p-value is about 0.06, so the evidence for a curve is weak. The test has two degrees of
# freedom, for the spline's two extra columns. A spline is still a regression, so all our usual
# tests work.

# %% [markdown]
# ## The same folds in scikit-learn
#
# Now for many predictors. For 442 patients with diabetes we have ten measurements, and `y`, a score
# of how far the disease had progressed a year later. `bmi` is the body mass index, and `map` is
# blood pressure. The six columns from `tc` to `glu` are blood tests, which
# `lk.codebook("diabetes")` describes.
#
# scikit-learn has no formulas. It takes a table of predictors, `X`, and the response, `y`. Every
# model learns with `.fit(X, y)` and predicts with `.predict(X)`.

# %%
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_score

diabetes = lk.load("diabetes")
X, y = diabetes.drop(columns="y"), diabetes["y"]
diabetes.agg(["mean", "std"]).round(1)

# %% [markdown]
# We fix five folds, and write one function that scores any model on them. scikit-learn reports
# minus the RMSE, so that higher is always better. We change the sign back. `DummyRegressor` is the
# baseline, which always predicts the mean.

# %%
fold = lk.folds(diabetes, k=5, seed=1)
scoring = {"cv": PredefinedSplit(fold), "scoring": "neg_root_mean_squared_error"}


def cv_rmse(model, predictors=X):
    return -cross_val_score(model, predictors, y, **scoring).mean()


scores = {"Baseline": cv_rmse(DummyRegressor()), "Regression": cv_rmse(LinearRegression())}
pd.Series(scores).round(1)

# %% [markdown]
# `**scoring` passes the dict's two entries as arguments. The regression's 54.4 is the score to
# beat, and labkit gives the same figure.

# %%
by_labkit = lk.cross_validate(lk.lm("y ~ .", diabetes), diabetes, folds=fold)
print(f"{by_labkit.table['rmse'].mean():.1f}")

# %% [markdown]
# ## Nearest neighbours
#
# To predict for a new patient, find the $k$ most similar patients and take the mean of their
# responses. This is **k nearest neighbours**, or KNN. Similar means a small **Euclidean distance**,
# summed over the predictors $j$:
#
# $$\text{distance}(a, b) = \sqrt{\sum_j (a_j - b_j)^2}$$
#
# Let us treat the first patient as new, and find their five neighbours among the others.

# %%
from sklearn.neighbors import KNeighborsRegressor

distances = np.sqrt(((X.iloc[1:] - X.iloc[0]) ** 2).sum(axis=1))
nearest = distances.nsmallest(5).index
knn = KNeighborsRegressor(n_neighbors=5).fit(X.iloc[1:], y.iloc[1:])
print(f"By hand {y[nearest].mean():.1f}; by scikit-learn {knn.predict(X.head(1))[0]:.1f}")

# %% [markdown] tags=["exercise"]
# ### Neighbours of your own
#
# Turn that into a function, `knn_predict(known, responses, new, k)`. `known` is a data frame of
# predictors, and `responses` is a Series with the same index. `new` is a Series of one new case's
# predictors. Return the mean response of its `k` nearest neighbours, without using scikit-learn.


# %% tags=["solution"]
def knn_predict(known, responses, new, k):
    squared = ((known - new) ** 2).sum(axis=1)
    return responses[squared.nsmallest(k).index].mean()


lk.exercise(
    "knn_predict",
    points=2,
    compare="[knn_predict(X.head(300), y.head(300), X.iloc[-k], k) for k in (1, 4, 9, 20)]",
    replay=False,
    hints=[
        "Copy the two lines that make `distances` and `nearest` into the function.",
        "Replace `X.iloc[1:]`, `X.iloc[0]`, `5` and `y` with the function's four arguments.",
    ],
    mistakes={
        "lambda known, responses, new, k: knn_predict(known, responses, new, 5)": (
            "That always uses five neighbours. Use the argument `k`."
        ),
        "lambda a, r, new, k: r[((a - new) ** 2).sum(axis=1).nlargest(k).index].mean()": (
            "Those are the furthest cases. Take the smallest distances."
        ),
        "lambda a, r, new, k: r[(a - new).abs().sum(axis=1).nsmallest(k).index].mean()": (
            "That adds absolute differences. The Euclidean distance adds their squares.",
            0.5,
        ),
    },
)

# %% [markdown] tags=["solution"]
# The square root does not change which cases are nearest, so we may leave it out. KNN estimates no
# coefficients: the model is simply the training data.

# %% [markdown]
# **Predict first:** `ltg` is one of the best predictors here, and its standard deviation is 0.5.
# That of `tc` is 35. Which of them will decide who is a neighbour?

# %%
(X.var() / X.var().sum()).sort_values(ascending=False).round(3)

# %% [markdown]
# These are the predictors' shares of the average squared distance. Two cholesterol measurements
# make up three quarters of it, only because their numbers are large. We forgot to **standardise**:
# to subtract each column's mean, and divide by its standard deviation.
#
# Those means and standard deviations must come from the training folds only. A **pipeline** joins
# the steps into one model, so that cross-validation repeats all of them inside each fold.

# %%
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler


def scaled_knn(k):
    return Pipeline([("scale", StandardScaler()), ("knn", KNeighborsRegressor(n_neighbors=k))])


scores["10 neighbours, raw"] = cv_rmse(KNeighborsRegressor(n_neighbors=10))
scores["10 neighbours, scaled"] = cv_rmse(scaled_knn(10))
pd.Series(scores).round(1)

# %% [markdown]
# Scaling removes about half of the gap between KNN and the regression.

# %% [markdown] tags=["exercise"]
# ### How many neighbours?
#
# Draw a line of the cross-validated RMSE of `scaled_knn(k)` against `k`, for k = 1, 3, 10, 20, 50,
# 100 and 200. Label both axes. Before you draw it, guess its shape.
#
# Start with `figure, k_plot = plt.subplots()`, and draw on `k_plot`. Do not reuse the names `X` and
# `y`, which we still need.

# %% tags=["solution"]
sizes = [1, 3, 10, 20, 50, 100, 200]
size_errors = [cv_rmse(scaled_knn(k)) for k in sizes]
figure, k_plot = plt.subplots()
k_plot.plot(sizes, size_errors)
k_plot.set(xlabel="Number of neighbours, k", ylabel="Cross-validated RMSE")

lk.exercise(
    "k_plot",
    points=2,
    hints=[
        "`cv_rmse(scaled_knn(3))` gives one point. Collect all seven in a list.",
        "Write `[cv_rmse(scaled_knn(k)) for k in ...]`, and give both lists to `k_plot.plot`.",
    ],
    mistakes={
        "plt.Figure().gca().plot(sizes, [cv_rmse(scaled_knn(k)[1]) for k in sizes])[0].axes": (
            "Those neighbours were found without scaling. Use `scaled_knn`."
        ),
    },
)

# %% [markdown] tags=["solution"]
# One neighbour has high variance, and is no better than the baseline. Two hundred have high bias,
# because they are more than half of the training rows. The best values are around 20, and none
# beats the regression.

# %% [markdown]
# ## A tree
#
# A **regression tree** asks a yes-or-no question, such as "is `ltg` at most 4.6?". It splits the
# rows by the answer, and predicts the mean in each part. It chooses the question that leaves the
# smallest sum of squared errors. Here is that search, for one predictor.


# %%
def error_after_split(cut):
    means = y.groupby(X["ltg"] <= cut).transform("mean")
    return ((y - means) ** 2).sum()


best_cut = min(X["ltg"].unique(), key=error_after_split)
print(f"The best question is ltg <= {best_cut:.2f}")
y.groupby(X["ltg"] <= best_cut).agg(["size", "mean"]).round(1)

# %% [markdown]
# A tree tries every predictor in this way, and then splits each part again. Its **depth** is the
# most questions that it asks about one patient. The final parts are its **leaves**.

# %%
from sklearn.tree import DecisionTreeRegressor, plot_tree

small_tree = DecisionTreeRegressor(max_depth=2, random_state=1).fit(X, y)
plt.figure(figsize=(9, 4))
plot_tree(small_tree, feature_names=list(X), impurity=False, precision=1, fontsize=11)
plt.show()

# %% [markdown]
# The first question is the one that we found. Go left if the answer is yes. In each box, `value` is
# the prediction, and patients with high `ltg` and high `bmi` get the highest. A tree needs no
# scaling, because it uses only the order of each predictor's values.
#
# **Predict first:** with no limit on the depth, what will the training error be? And the
# cross-validated error?

# %%
deep_tree = DecisionTreeRegressor(random_state=1).fit(X, y)
print(f"Training RMSE of the deep tree: {lk.rmse(y, deep_tree.predict(X)):.1f}")
scores["Tree, depth 2"], scores["Tree, no limit"] = cv_rmse(small_tree), cv_rmse(deep_tree)
pd.Series(scores).round(1)

# %% [markdown]
# The deep tree splits until every leaf is perfect, so it has memorised its patients. On new ones it
# is worse than the baseline.
#
# ## A forest
#
# The mean of many noisy predictions is less noisy. A **random forest** grows many trees and
# averages them. To make the trees differ, each gets a bootstrap sample: rows drawn at random with
# replacement. Each split may also be limited to a random share of the predictors, here a third.

# %%
from sklearn.ensemble import RandomForestRegressor

forest = RandomForestRegressor(100, max_features=1 / 3, min_samples_leaf=5, random_state=1)
scores["Forest of 100 trees"] = cv_rmse(forest)
pd.Series(scores).sort_values(ascending=False).plot.barh()
plt.xlabel("Cross-validated RMSE (lower is better)")
plt.show()

# %% [markdown]
# The forest is far better than one tree. But the plain regression is still the best, by about two
# points. In these data the true shape is close to a line, so flexibility adds variance and removes
# little bias.

# %% [markdown] tags=["notes"]
# Return to the opening vote. Ask whether two points is more than chance, and show `cross_val_score`
# fold by fold for the two models. Then ask what data would favour the forest: more rows, strong
# curves, or interactions.

# %% [markdown] tags=["exercise"]
# ### Outside the data
#
# The highest `bmi` in these data is about 42. We fit the forest to all the rows. Two new patients
# are alike, except that one has a `bmi` of 45 and the other of 60. What does the forest predict?

# %% tags=["solution"]
beyond_data = "b"

lk.exercise(
    "beyond_data",
    choices=[
        "A higher value for the second, because it continues the trend",
        "Exactly the same value for both",
        "Nothing: it raises an error",
    ],
    mistakes={
        '"a"': "A regression would. Follow both patients down a tree: where do their paths part?",
        '"c"': "Every question in a tree still has an answer for these patients.",
    },
)

# %% [markdown] tags=["solution"]
# Every cut lies inside the range of the training data, so the two patients reach the same leaf of
# every tree. A forest never continues a trend, and gives no warning that a case is unusual.

# %% [markdown]
# ## Tuning (extension)
#
# A setting such as $k$, which we choose and the model does not estimate, is a **hyperparameter**.
# `GridSearchCV` cross-validates each value in a list, and refits the best to all the rows. In a
# pipeline, a setting's name is the step's name, two underscores, and the argument's name.

# %%
from sklearn.model_selection import GridSearchCV

settings = {"knn__n_neighbors": [5, 10, 15, 20, 30, 50]}
search = GridSearchCV(scaled_knn(5), settings, **scoring).fit(X, y)
print(f"Best: {search.best_params_}, with RMSE {-search.best_score_:.1f}")

# %% [markdown]
# That score is the best of six tries on the same folds, so it tends to be too good. For a fair
# score, we treat the whole search as one model and cross-validate *that*. Each training set then
# chooses its own $k$, with inner folds. This is **nested cross-validation**.

# %%
inner_search = GridSearchCV(scaled_knn(5), settings, cv=5, scoring="neg_root_mean_squared_error")
print(f"Nested RMSE: {cv_rmse(inner_search):.1f}")

# %% [markdown]
# The fair score is a little worse. With hundreds of settings, the gap can be large.

# %% [markdown] tags=["exercise"]
# ### Tune a tree
#
# Tune `DecisionTreeRegressor(random_state=1)` on our five folds, by RMSE. Try `max_depth` of 2, 3
# and 4, with `min_samples_leaf` of 10, 20 and 40: nine combinations. Give the best one's RMSE, as a
# positive number.

# %% tags=["solution"]
tree_settings = {"max_depth": [2, 3, 4], "min_samples_leaf": [10, 20, 40]}
tree_search = GridSearchCV(DecisionTreeRegressor(random_state=1), tree_settings, **scoring)
tuned_rmse = -tree_search.fit(X, y).best_score_

lk.exercise(
    "tuned_rmse",
    points=2,
    hints=[
        "Put both settings in one dict. With no pipeline, their names need no prefix.",
        "Pass `**scoring` to `GridSearchCV`, as we did for `search`.",
    ],
    mistakes={
        "-tuned_rmse": "scikit-learn reports minus the RMSE. Change the sign.",
        "lk.rmse(y, tree_search.predict(X))": "That is the training error. Use `best_score_`.",
    },
)

# %% [markdown] tags=["solution"]
# Tuning helps the tree, but it stays behind the forest and the regression. A few flat steps are a
# poor way to describe a smooth trend.

# %% [markdown]
# ## Missing values (extension)
#
# Real records have gaps, and most models refuse them. To practise, we delete a tenth of our
# measurements at random.

# %%
gappy = X.mask(np.random.default_rng(1).random(X.shape) < 0.1)
print(f"{len(gappy.dropna())} of {len(gappy)} rows are still complete")

# %% [markdown]
# Dropping rows would lose about two thirds of the patients, and we could not predict for such
# patients later. **Imputation** fills each gap with an estimate, such as the column's median. Like
# scaling, it learns from the data, so it belongs in the pipeline.

# %%
from sklearn.impute import SimpleImputer

filled = Pipeline([("fill", SimpleImputer(strategy="median")), ("line", LinearRegression())])
print(f"With gaps {cv_rmse(filled, gappy):.1f}; without gaps {scores['Regression']:.1f}")

# %% [markdown]
# We lose a little accuracy, and keep every patient. This is good enough for prediction. It is not
# good enough for standard errors, which would treat the filled values as real measurements.

# %% [markdown] tags=["exercise"]
# ### Three steps
#
# Build a pipeline that fills gaps with the **median**, then standardises, and then uses 20 nearest
# neighbours. Give its cross-validated RMSE on `gappy`, with our five folds.

# %% tags=["solution"]
steps = [("fill", SimpleImputer(strategy="median")), *scaled_knn(20).steps]
gappy_rmse = cv_rmse(Pipeline(steps), gappy)

lk.exercise(
    "gappy_rmse",
    points=2,
    mistakes={
        "cv_rmse(Pipeline(steps))": "That uses `X`, which has no gaps. Pass `gappy` too.",
        "cv_rmse(Pipeline([steps[0], steps[2]]), gappy)": "The scaling step is missing.",
    },
)

# %% [markdown] tags=["solution"]
# The steps run in the order of the list. In each fold, the medians and the scales come from the
# training rows, and are then applied to the held-out rows.

# %% [markdown]
# ## Learning curves (extension)
#
# Would more patients help? A **learning curve** fits a model to more and more rows. It shows the
# error on those rows, and on the held-out fold.

# %%
from sklearn.model_selection import learning_curve

tree = DecisionTreeRegressor(max_depth=4, random_state=1)
rivals = {"Regression": LinearRegression(), "Tree, depth 4": tree}
figure, axes = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True, layout="constrained")
for ax, (name, model) in zip(axes, rivals.items()):
    n, seen, unseen = learning_curve(model, X, y, train_sizes=[30, 60, 120, 240, 350], **scoring)
    ax.plot(n, -unseen.mean(axis=1), "o-", label="Held-out rows")
    ax.plot(n, -seen.mean(axis=1), "s--", label="Training rows")
    ax.set(title=name, xlabel="Number of training rows", ylabel="RMSE")
axes[0].legend()
plt.show()

# %% [markdown]
# The regression's two curves have almost met. It has little variance left, so more rows will hardly
# help it. The tree's curves are still far apart: it is overfitting, and more rows would help.

# %% [markdown] tags=["exercise"]
# ### Advice for the clinic
#
# The clinic's director writes: "A tree predicted our patients with no error, so let us use it. If
# it is not good enough, we can pay for 400 more patients with the same measurements." Reply in four
# or five sentences, with figures from this lab.

# %% [markdown] tags=["solution"]
# The tree has no error only on the patients that it has memorised. On new patients its RMSE is
# about 80, which is worse than predicting the mean for everyone (77). I would use the linear
# regression: it had the lowest cross-validated RMSE, 54, and it is the easiest to explain. Its
# learning curves have almost met, so 400 more patients would improve it very little. New kinds of
# measurement are more likely to help.

# %% tags=["solution"]
lk.exercise(
    "clinic_advice",
    points=3,
    written=True,
    rubric={
        "Rejects the training error, and quotes the tree's held-out error": 1,
        "Recommends a model by its cross-validated error, beside a rival or the baseline": 1,
        "Uses the learning curve to say what more patients would do": 1,
    },
)

# %% [markdown]
# ## A model of your own (extension)
#
# The strength of concrete depends on its seven ingredients, in kg per cubic metre, and on its age.
# It is measured in megapascals (MPa).

# %%
concrete = lk.load("concrete")
ax = sns.scatterplot(concrete, x="age", y="strength", hue="cement", palette="viridis", alpha=0.7)
ax.set(xlabel="Age (days)", ylabel="Strength (MPa)")
sns.move_legend(ax, "upper left", bbox_to_anchor=(1, 1), title="Cement (kg/m³)")
plt.show()

# %% [markdown]
# Strength rises steeply in the first month, and then levels off. More cement helps. This time the
# shape is far from a line.
#
# Many mixtures were tested at several ages, so they have several rows. We want to predict *new*
# mixtures, so each fold must hold whole mixtures. Otherwise the scores would be too good.

# %%
ingredients, strength = concrete.drop(columns="strength"), concrete["strength"]
mixture = concrete.groupby(list(ingredients.columns.drop("age"))).ngroup()
mixture_folds = PredefinedSplit(lk.folds(mixture.nunique(), k=5, seed=1)[mixture])


def concrete_rmse(model):
    options = {"cv": mixture_folds, "scoring": "neg_root_mean_squared_error"}
    return -cross_val_score(model, ingredients, strength, **options).mean()


print(f"Baseline {concrete_rmse(DummyRegressor()):.1f} MPa")
print(f"Regression {concrete_rmse(LinearRegression()):.1f} MPa")

# %% [markdown] tags=["exercise"]
# ### Predict new mixtures
#
# Build the best model of `strength` that you can. Compare your ideas by cross-validation, and then
# fit the best to all of `concrete`. Give the **fitted** model: a scikit-learn model, a labkit fit,
# or a function that takes a data frame of the eight predictors and returns strengths in MPa.
#
# It will be marked by its RMSE on mixtures that are not in this notebook. The baseline earns
# nothing, and a good flexible model earns full marks. The check says only whether your model can
# predict.
#
# Grading runs your code again, and may stop a cell after 30 seconds. So do any long search in a
# cell of its own. Then type the settings that it chose into the answer's cell, and fit there.

# %% tags=["solution"]
strength_model = RandomForestRegressor(60, max_features=0.5, random_state=1)
strength_model.fit(ingredients, strength)

lk.exercise(
    "strength_model",
    points=4,
    holdout="holdout/concrete.csv",
    outcome="strength",
    score="rmse",
    hints=[
        "Try each kind of model from this lab in `concrete_rmse`. In a formula, try `log(age)`.",
        "A forest can find both curves and interactions. With so little noise, small leaves work "
        "well. Remember to call `.fit(ingredients, strength)` at the end.",
    ],
)

# %% [markdown] tags=["solution"]
# On our folds this forest has an RMSE of about 6 MPa, against 10.6 for the plain regression. Here
# flexibility wins, because the curves are strong and the noise is small. But a regression with
# `log(age)` reaches about 7.3, and it can be explained. Knowing the shape gives most of the gain.

# %% [markdown]
# ## Recap
#
# - A spline lets one predictor bend, and keeps all the tools of regression.
# - Neighbours average similar cases, and need scaled predictors. A tree averages within its leaves,
#   and a forest averages many trees.
# - More flexibility lowers bias and raises variance. Only held-out rows show which matters more.
# - Every step that learns from data belongs inside the folds: imputation, scaling and tuning.
# - Always put a plain regression in the comparison. Sometimes it wins.
#
# ## Limits of the method
#
# - Neighbours and forests give no coefficients or standard errors. They say what to expect, but not
#   why.
# - They cannot continue a trend beyond the data. A spline can, but only by assuming a straight
#   line.
# - Neighbours work badly with many useless predictors, because each one adds noise to the distance.
# - Five folds of 442 rows give noisy scores. Do not trust a difference of a point or so.
#
# ## Without labkit
#
# Most of this lab was plain scikit-learn. For a yes-or-no response, use `KNeighborsClassifier` and
# the other classifiers in the same way. In statsmodels, `cr` makes a natural spline. Given the same
# knots, it gives the same curve as `ns`.

# %%
import statsmodels.formula.api as smf

knots = wells["arsenic"].quantile([1 / 3, 2 / 3]).to_numpy()
outcome = wells.assign(switched=(wells["switch"] == "yes").astype(int))
plain = smf.logit("switched ~ 0 + cr(arsenic, knots=knots)", outcome).fit(disp=False)
ours = lk.glm("switch ~ ns(arsenic, 3)", wells, family="binomial")
print(f"Deviance: {-2 * plain.llf:.2f} by statsmodels, {lk.glance(ours)['deviance']:.2f} by labkit")

# %% [markdown]
# In R, after saving `wells` and `diabetes` with `.to_csv(..., index=False)`:
#
# ```r
# wells <- read.csv("wells.csv", stringsAsFactors = TRUE)
# glm(switch ~ splines::ns(arsenic, 3), binomial, wells)
# diabetes <- read.csv("diabetes.csv")
# caret::train(y ~ ., diabetes, method = "knn", preProcess = c("center", "scale"))
# rpart::rpart(y ~ ., diabetes, maxdepth = 2)
# randomForest::randomForest(y ~ ., diabetes, ntree = 100)
# ```
