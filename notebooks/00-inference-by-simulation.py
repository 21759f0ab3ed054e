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
#     prerequisites: []
#     summary: See what standard errors, intervals and p-values mean, by drawing many samples.
# ---

# %% [markdown]
# # Lab 0: Inference by simulation
#
# In a study of penguins, the females of one species were 158 g heavier than those of another, on
# average. Other birds would have given another number. **How can one sample tell us whether a
# difference is more than chance?**
#
# By the end you can:
#
# - explain a standard error, and what the 95% of a confidence interval means;
# - measure uncertainty with the bootstrap, and test a difference by shuffling;
# - run the classical tests in scipy: t, chi-squared, Fisher, ANOVA and Tukey;
# - write a Python function, with `def` or `lambda`.
#
# New tools: `lk.load`, `lk.check`, `lk.bootstrap`, numpy's random numbers and `scipy.stats`.
#
# **Core (90 minutes):** from the start to the end of "The t test". The two extensions, on counts
# and on three groups, take about 30 minutes each.

# %% [markdown] tags=["notes"]
# This lab is a refresher, and the others do not depend on its answers. For students working alone:
# sampling and functions 25 minutes, intervals 20, the bootstrap 15, shuffling and the t test 30,
# counts 30, three groups 30. Presenting it takes about half as long. Students who have never used a
# notebook should first read the opening two sections of [Lab 1](01-looking-at-data.ipynb).
# The usual trouble in Python is a function that prints its result and does not return it.

# %% [markdown]
# Run each cell with **Shift+Enter**, in order from the top. In an exercise, replace the `...` with
# your code and run the cell: `lk.check` tells you whether you are right.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from scipy import stats

import labkit as lk

# %% [markdown]
# ## Samples vary
#
# A **population** is everyone whom we want to describe. A **sample** is the part that we measure.
# We almost never see the population, so we cannot see how wrong a sample is.
#
# Today we can. `yrbss` is a survey of American high-school students. We shall pretend that the
# students who gave their weight are the whole population.

# %%
survey = lk.load("yrbss")
population = survey["weight"].dropna()
true_mean = population.mean()
print(f"{len(population):,} students; mean {true_mean:.1f} kg")
print(f"Standard deviation {population.std():.1f} kg")

# %% [markdown]
# Now we play a researcher who can weigh only 50 students, chosen at random. `rng` makes the random
# choices. Its **seed**, here 1, makes them the same each time the cell runs.

# %%
rng = np.random.default_rng(1)
for number in [1, 2, 3]:
    print(f"Study {number}: mean {rng.choice(population, size=50).mean():.1f} kg")

# %% [markdown]
# Three correct studies give three different answers. This is **sampling variation**. To see its
# shape, we repeat the study 2,000 times. Each row of `studies` is one study, and `axis=1` tells
# pandas to take the mean along each row.

# %%
studies = pd.DataFrame(np.random.default_rng(2).choice(population, size=(2000, 50)))
means = studies.mean(axis=1)
means.head(3).round(1)

# %% [markdown]
# **Predict first:** the weights have a long tail on the right. Will the 2,000 means have one too?

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.5), sharex=True, layout="constrained")
left.hist(population, bins=33)
left.set(xlabel="Weight of one student (kg)", ylabel="Students")
right.hist(means, bins=20)
right.set(xlabel="Mean weight of 50 students (kg)", ylabel="Studies")
plt.show()

# %% [markdown]
# The means are much closer together than the weights, and their shape is almost a symmetric bell.
# The **central limit theorem** says that means of large samples have this *normal* shape, even when
# the single values do not.
#
# The right-hand histogram shows the **sampling distribution** of the mean. Its standard deviation
# is the **standard error**: the typical distance between a study's estimate and the truth. For $n$
# values from a population with standard deviation $\sigma$,
#
# $$\text{standard error of the mean} = \frac{\sigma}{\sqrt{n}}$$

# %%
print(f"From the 2,000 studies: {means.std():.2f} kg")
print(f"From the formula:       {population.std() / np.sqrt(50):.2f} kg")

# %% [markdown]
# They agree closely. Because of the square root, half the error needs four times as many students.

# %% [markdown] tags=["exercise"]
# ### The sampling distribution of a median
#
# Every statistic has a sampling distribution. Find the **median** weight in each of the 2,000
# `studies`, and draw a histogram of these medians with 20 bins. Label both axes.
#
# Start with `figure, median_plot = plt.subplots()`, and draw on `median_plot` as we drew on
# `right`.

# %% tags=["solution"]
figure, median_plot = plt.subplots()
median_plot.hist(studies.median(axis=1), bins=20)
median_plot.set(xlabel="Median weight of 50 students (kg)", ylabel="Studies")

lk.exercise(
    "median_plot",
    mistakes={
        "plt.Figure().subplots().hist(means, bins=20)[2][0].axes": (
            "Those are the means. Take the median of each study."
        ),
        "plt.Figure().subplots().hist(studies.median(), bins=20)[2][0].axes": (
            "Those are the medians of the 50 columns. A study is a row, so use `axis=1`."
        ),
    },
)

# %% [markdown] tags=["solution"]
# This is roughly a bell too. It is uneven because many students reported the same round weights.
# Its centre is near 65 kg, below that of the means, because a few very heavy students raise a mean
# but not a median.

# %% [markdown]
# ## Writing a function
#
# We shall repeat some calculations many times, so we give them names. `def` starts a **function**.
# The names in brackets are its **arguments**, the inputs. The indented lines do the work, and
# `return` hands back the result.


# %%
def weight_range(values):
    largest, smallest = values.max(), values.min()
    return largest - smallest


study = studies.iloc[0]
print(f"The first study: {weight_range(study):.1f} kg")
print(f"The population: {weight_range(population):.1f} kg")

# %% [markdown]
# Inside the function, `values` stands for whatever we pass in. So one definition serves any data.
#
# `lambda` writes a short function in one line, with no name and no `return`. It is useful when one
# function needs another as its input. Here, `apply` calls our function on each row.

# %%
studies.head(3).apply(lambda values: values.max() - values.min(), axis=1).round(1)

# %% [markdown] tags=["exercise"]
# ### A standard error from one sample
#
# A real researcher does not know $\sigma$, and uses the sample's standard deviation in its place.
# Write a function `standard_error(values)` that takes a pandas Series with no missing values, and
# returns the estimated standard error of its mean. It must work for a Series of any length.


# %% tags=["solution"]
def standard_error(values):
    return values.std() / np.sqrt(len(values))


lk.exercise(
    "standard_error",
    points=2,
    compare="[standard_error(pd.Series(x)) for x in ([61.0, 70, 55, 93], [2.0, 3, 5, 7, 11, 13])]",
    hints=[
        "Start with `def standard_error(values):`, and end with a line that begins `return`.",
        "You need `values.std()`, `len(values)` and `np.sqrt`.",
    ],
    mistakes={
        "lambda values: values.std()": "That is the standard deviation. Use the sample size too.",
        "lambda values: values.std() / len(values)": "Divide by the square root of the size.",
        "lambda values: values.std() / np.sqrt(50)": "Not every sample has 50 values. Use `len`.",
        "lambda values: np.std(values) / np.sqrt(len(values))": (
            "Nearly. `np.std` divides by n, but a sample's standard deviation divides by n - 1. "
            "Use `values.std()`.",
            0.5,
        ),
    },
)

# %% [markdown] tags=["solution"]
# The function uses only its argument, and not `study` or the number 50, so it works on any data.
# scipy has the same function, as `stats.sem`.

# %% [markdown]
# ## What the 95% means
#
# In a normal distribution, 95% of the values are within 1.96 standard deviations of the centre. So
# in about 95% of studies, the mean is within 1.96 standard errors of the truth. This suggests a
# **95% confidence interval**, where $s$ is the sample's standard deviation:
#
# $$\bar x \pm 1.96 \, \frac{s}{\sqrt{n}}$$
#
# Each of our studies gets its own interval. Here are the first 100.

# %%
margins = 1.96 * studies.std(axis=1) / np.sqrt(50)
covers = (means - true_mean).abs() <= margins
plt.figure(figsize=(10, 4))
for hit, style, label in [(True, "C0o", "Contains it"), (False, "C1s", "Misses it")]:
    shown = np.flatnonzero(covers.head(100) == hit)
    plt.errorbar(shown + 1, means[shown], margins[shown], fmt=style, markersize=4, label=label)
plt.axhline(true_mean, color="black", label="The true mean")
plt.gca().set(xlabel="Study", ylabel="Mean weight (kg), with its 95% interval")
plt.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
plt.show()

# %% [markdown]
# The truth stays still, and the intervals move. **The 95% describes the method**: about 95 in 100
# of the intervals that it makes contain the true value. A researcher has only one interval, and
# cannot know whether it is one of those that miss.
#
# The share that contain the truth is called the **coverage**. We can count it.
#
# **Predict first:** will the coverage still be near 95% if each study weighs only five students?

# %%
small = studies.iloc[:, :5]
small_misses = (small.mean(axis=1) - true_mean).abs()
small_errors = small.std(axis=1) / np.sqrt(5)
print(f"50 students: {covers.mean():.1%}")
print(f" 5 students: {(small_misses <= 1.96 * small_errors).mean():.1%}")

# %% [markdown]
# With 50 students the coverage is a little low. With five it is far too low, so using 1.96 was a
# mistake. When there are few values, $s$ is itself a poor estimate, and is often too small.
#
# The **t distribution** allows for that with a larger multiplier. It depends on the **degrees of
# freedom**, here $n - 1$. `ppf(0.975)` gives the point that has 2.5% of the distribution above it.

# %%
multiplier = stats.t.ppf(0.975, df=4)
print(f"For 5 students the multiplier is {multiplier:.2f}")
print(f"The coverage is now {(small_misses <= multiplier * small_errors).mean():.1%}")

# %% [markdown]
# That is much better. It is still a little below 95%, because the t interval is exact only for a
# normal population, and our weights have a long tail.
#
# Here is the t interval for our first study of 50, by hand and then from scipy.

# %%
margin = stats.t.ppf(0.975, df=49) * study.std() / np.sqrt(50)
print(f"By hand: {study.mean() - margin:.1f} to {study.mean() + margin:.1f} kg")
low, high = stats.t.interval(0.95, df=49, loc=study.mean(), scale=stats.sem(study))
print(f"scipy:   {low:.1f} to {high:.1f} kg")

# %% [markdown] tags=["exercise"]
# ### Reading an interval
#
# Another study of 50 students reports a 95% confidence interval for the mean of 63 to 72 kg. Which
# statement is correct? Answer with its letter in quotes, like `"e"`.

# %% tags=["solution"]
interval_meaning = "c"

lk.exercise(
    "interval_meaning",
    choices=[
        "About 95% of all students weigh between 63 and 72 kg",
        "About 95% of new studies will get a mean between 63 and 72 kg",
        "About 95% of the intervals that are made in this way contain the population's mean",
        "We are 95% sure that the mean of these 50 students is between 63 and 72 kg",
    ],
    mistakes={
        '"a"': "Look at the histogram of the weights. The interval is for a mean, not a student.",
        '"b"': "New means gather around the true mean, and this interval may be far from it.",
        '"d"': "We know the mean of these 50 exactly. It is the centre of the interval.",
    },
)

# %% [markdown] tags=["solution"]
# The 95% is the method's rate of success over many samples. We may read 63 to 72 kg as the values
# of the population's mean that agree reasonably well with this sample.

# %% [markdown] tags=["notes"]
# Take a vote on the four statements before anyone runs the check. Many choose (b). Point to an
# orange interval in the plot, and ask how many of the other studies' means lie inside it.

# %% [markdown]
# ## The bootstrap
#
# Many statistics have no simple formula for their standard error, and we cannot repeat a real study
# 2,000 times. The **bootstrap** uses the sample in place of the population. It draws new samples of
# the same size from it, **with replacement**: a student can be drawn twice, or not at all.

# %%
rng = np.random.default_rng(3)
resampled = pd.Series([rng.choice(study, size=50, replace=True).mean() for _ in range(2000)])
print(f"Bootstrap standard error: {resampled.std():.2f} kg; by formula: {stats.sem(study):.2f} kg")
print(f"The middle 95%: {resampled.quantile(0.025):.1f} to {resampled.quantile(0.975):.1f} kg")

# %% [markdown]
# The square brackets repeat the calculation 2,000 times and collect the results. With no formula,
# we get almost the same standard error. The middle 95% of the results is the **percentile
# interval**, and it is close to the t interval.
#
# `lk.bootstrap` runs this loop for any function that we give it. It makes its own random draws, so
# its figures differ a little from ours.

# %%
lk.bootstrap(study, lambda values: values.mean(), repeats=2000).table.round(2)

# %% [markdown]
# Now we turn to real samples, where nobody knows the truth. These are penguins of three species,
# measured in Antarctica. `query` picks rows.

# %%
penguins = lk.load("penguins").dropna()
females = penguins.query("sex == 'female'")
males = penguins.query("sex == 'male'")
females.groupby("species", observed=True)["body_mass_g"].agg(["size", "mean", "std"]).round()

# %% [markdown] tags=["exercise"]
# ### How sure is a correlation?
#
# The correlation of two columns is `rows["a"].corr(rows["b"])`. Use the bootstrap to find the
# **standard error** of the correlation between `flipper_length_mm` and `body_mass_g` in `males`.
# Give one number.
#
# Use `lk.bootstrap` or your own loop, with at least 1,000 repeats. Any seed will do: the check
# allows for chance.

# %% tags=["solution"]
male_draws = lk.bootstrap(
    males, lambda rows: rows["flipper_length_mm"].corr(rows["body_mass_g"]), repeats=2000
)
correlation_error = male_draws.table["std_error"].iloc[0]

lk.exercise(
    "correlation_error",
    points=2,
    tolerance=0.12,
    replay=False,
    hints=[
        "Resample whole rows of `males`, so that each bird keeps its own flipper and mass.",
        "Give `lk.bootstrap` the data frame and `lambda rows: ...`. The result's `.table` has a "
        "column `std_error`.",
    ],
    mistakes={
        "male_draws.table['estimate'].iloc[0]": (
            "That is the correlation. Give the standard deviation of its bootstrap values."
        ),
        "correlation_error / np.sqrt(len(males))": (
            "The standard deviation of the bootstrap values is already the standard error. "
            "Do not divide it again."
        ),
    },
)

# %% [markdown] tags=["solution"]
# The correlation is about 0.87, and another sample of males would typically move it by about 0.016.
# More repeats would make that figure more exact, but not smaller. Only more birds can do that.

# %% [markdown]
# ## A test by shuffling
#
# Now for our opening question. The table above shows that the female Chinstraps are heavier than
# the female Adelies, on average.

# %%
adelie = females.query("species == 'Adelie'")["body_mass_g"]
chinstrap = females.query("species == 'Chinstrap'")["body_mass_g"]
observed = chinstrap.mean() - adelie.mean()
print(f"{len(chinstrap)} Chinstraps and {len(adelie)} Adelies differ by {observed:.0f} g")

# %% [markdown]
# A test starts from a **null hypothesis**: here, that mass has the same distribution in both
# species. If so, the species' names are only labels, and we can shuffle them. A **permutation
# test** does this many times, to see what differences chance alone can make.

# %%
rng = np.random.default_rng(4)
together = np.concatenate([chinstrap, adelie])
differences = np.zeros(5000)
for i in range(5000):
    shuffled = rng.permutation(together)
    differences[i] = shuffled[: len(chinstrap)].mean() - shuffled[len(chinstrap) :].mean()

# %%
plt.hist(differences, bins=40)
plt.axvline(observed, color="black", label="The real difference")
plt.axvline(-observed, color="black", linestyle="--", label="As large, in the other direction")
plt.gca().set(xlabel="Chinstrap mean minus Adelie mean, after shuffling (g)", ylabel="Shuffles")
plt.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
plt.show()

# %% [markdown]
# Few shuffles go beyond the lines. The **p-value** is the probability, *if the null hypothesis is
# true*, of a result at least as extreme as ours. We count both directions, because either would
# have interested us. We also count the real data as one more shuffle, so that p is never zero.

# %%
extreme = (np.abs(differences) >= abs(observed)).sum()
print(f"{extreme} of 5,000 shuffles; p = {(extreme + 1) / (5000 + 1):.4f}")

# %% [markdown]
# Chance alone makes a difference this large less than once in 100 tries. That is good evidence that
# the species differ. A p-value below 0.05 is often called **statistically significant**.
#
# The p-value is *not* the probability that the null hypothesis is true: we assumed that hypothesis
# in order to calculate it. And it does not say whether 158 g is enough to matter.

# %% [markdown] tags=["exercise"]
# ### Shuffle the males
#
# Do the same test for the body mass of the **male** Chinstraps and Adelies. Count both directions,
# and use at least 5,000 shuffles with any seed. Give the p-value.

# %% tags=["solution"]
male_adelie = males.query("species == 'Adelie'")["body_mass_g"]
male_chinstrap = males.query("species == 'Chinstrap'")["body_mass_g"]
male_gap = male_chinstrap.mean() - male_adelie.mean()
male_masses, first = np.concatenate([male_chinstrap, male_adelie]), len(male_chinstrap)
male_rng = np.random.default_rng(5)
male_gaps = np.zeros(10_000)
for j in range(10_000):
    mixed = male_rng.permutation(male_masses)
    male_gaps[j] = mixed[:first].mean() - mixed[first:].mean()
male_p = ((np.abs(male_gaps) >= abs(male_gap)).sum() + 1) / (10_000 + 1)

lk.exercise(
    "male_p",
    points=2,
    tolerance=0.18,
    replay=False,
    hints=[
        "Copy the cells above into one, and change `females` to `males`.",
        "The real difference is negative this time. Compare absolute values on both sides.",
    ],
    mistakes={
        "male_p / 2": "That counts one direction only. Compare absolute values.",
        "1 - male_p / 2": "The real difference is negative here. Compare absolute values.",
        "1.0": "Every shuffle was counted. Take the absolute value of the real difference too.",
    },
)

# %% [markdown] tags=["solution"]
# The male Chinstraps are about 105 g *lighter*, and about one shuffle in six gives a difference as
# large. So chance could explain it. This does not show that the two means are equal.

# %% [markdown]
# ## The t test
#
# The **t test** gets much the same answer from a formula. It divides the difference by its standard
# error, and compares the result with the t distribution.
#
# $$t = \frac{\bar x_1 - \bar x_2}{\sqrt{s_1^2 / n_1 + s_2^2 / n_2}}$$
#
# This is Welch's version, which lets the groups have different standard deviations. In scipy, ask
# for it with `equal_var=False`. We return to the females.

# %%
adelie = females.query("species == 'Adelie'")["body_mass_g"]
chinstrap = females.query("species == 'Chinstrap'")["body_mass_g"]
observed = chinstrap.mean() - adelie.mean()
difference_error = np.sqrt(chinstrap.var() / len(chinstrap) + adelie.var() / len(adelie))
welch = stats.ttest_ind(chinstrap, adelie, equal_var=False)
print(f"t by hand {observed / difference_error:.2f}; by scipy {welch.statistic:.2f}")
print(f"p = {welch.pvalue:.4f}")
low, high = welch.confidence_interval()
print(f"95% interval for the difference: {low:.0f} to {high:.0f} g")

# %% [markdown]
# The p-value is close to the one from shuffling. The interval tells us more: the true difference
# may be as small as about 40 g, or as large as about 275 g. Report it whenever you report a test.

# %% [markdown] tags=["exercise"]
# ### Correct the report
#
# A report says: "Female Chinstraps are heavier than female Adelies (p = 0.008). So there is only a
# 0.8% probability that the species have the same mean mass, and the difference is very large."
#
# In three or four sentences, say what is wrong and write a better report. The females of these
# species weigh about 3,400 g.

# %% [markdown] tags=["solution"]
# The p-value assumes that the means are equal, so it cannot be the probability that they are. It
# says that, with equal means, about 0.8% of samples would show a difference at least this large.
# Nor does it measure the size of the difference. A better report is: "Female Chinstraps were 158 g
# heavier on average (95% interval 42 to 275 g), which is about 5% of their mass."

# %% tags=["solution"]
lk.exercise(
    "better_report",
    points=3,
    written=True,
    rubric={
        "Says that p is the chance of so extreme a result if the means are equal": 1,
        "Says that a small p-value does not mean a large difference": 1,
        "Reports the difference in grams, with its interval": 1,
    },
)

# %% [markdown]
# ## Tables of counts (extension)
#
# Back to the survey, now as a sample of all American students. Is sleeping eight hours or more
# related to gender? Both variables are categories, so we count.

# %%
answered = survey.dropna(subset=["gender", "school_night_hours_sleep"])
rested = answered["school_night_hours_sleep"].isin(["8", "9", "10+"]).rename("eight_hours")
counts = pd.crosstab(answered["gender"], rested)
counts.assign(share=counts[True] / counts.sum(axis=1)).round(3)

# %% [markdown]
# About 29% of the girls and 32% of the boys sleep that long. The null hypothesis is that the two
# variables are **independent**: the true share is the same in each row. Then the **expected count**
# of a cell is its row's total times its column's share of all the students.
#
# The **chi-squared statistic** measures how far the observed counts $O$ are from the expected $E$:
#
# $$\chi^2 = \sum \frac{(O - E)^2}{E}$$
#
# Under the null hypothesis it follows, approximately, a **chi-squared distribution** with
# (rows - 1) × (columns - 1) degrees of freedom. Its mean is then that number, here 1.

# %%
expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(answered)
statistic = ((counts.to_numpy() - expected) ** 2 / expected).sum()
print(f"By hand: chi-squared {statistic:.2f}, p = {stats.chi2.sf(statistic, df=1):.1e}")
result = stats.chi2_contingency(counts, correction=False)
print(f"scipy:   chi-squared {result.statistic:.2f}, p = {result.pvalue:.1e}")

# %% [markdown]
# `sf` gives the probability above a value, and `e-06` means "divided by a million". So the p-value
# is tiny, although the difference is under four percentage points. A large sample can detect a
# small difference. (Without `correction=False`, scipy makes the statistic of a 2 × 2 table a little
# smaller, as R does.)
#
# The approximation needs expected counts of about five or more. Let us ask the same question of the
# 13-year-olds alone.

# %%
few = pd.crosstab(answered.query("age == 13")["gender"], rested)
rough = stats.chi2_contingency(few, correction=False)
print(f"Smallest expected count: {rough.expected_freq.min():.1f}")
few

# %% [markdown]
# These counts are too small. **Fisher's exact test** needs no approximation. It is a permutation
# test that considers every possible shuffle, and so every table with these row and column totals.

# %%
print(f"Chi-squared: p = {rough.pvalue:.2f}; Fisher: p = {stats.fisher_exact(few).pvalue:.2f}")

# %% [markdown]
# Fisher's is the one to report. A p-value of 1 says that no table with these totals is closer to
# independence. It does not prove independence: 16 students could miss even a large difference.

# %% [markdown] tags=["exercise"]
# ### Does sleep change through school?
#
# Keep the students of `answered` who are in grades 9 to 12. The grades are stored as text, and one
# is `"other"`. Test whether sleeping eight hours or more is independent of `grade`.
#
# Give a dict with the chi-squared `statistic` and its degrees of freedom, `df`. A dict holds values
# under names, like `{"statistic": ..., "df": ...}`.

# %% tags=["solution"]
by_grade = pd.crosstab(answered["grade"], rested)
grade_result = stats.chi2_contingency(by_grade.drop("other"))
grade_test = {"statistic": grade_result.statistic, "df": int(grade_result.dof)}

lk.exercise(
    "grade_test",
    points=2,
    hints=[
        "Make the table with `pd.crosstab`, as we made `counts`. Remove a row with `.drop(name)`.",
        "The result of `stats.chi2_contingency` has `.statistic` and `.dof`.",
    ],
    mistakes={
        "{'statistic': stats.chi2_contingency(by_grade).statistic, 'df': 4}": (
            "That table still has the row for `other`."
        ),
        "{'statistic': grade_result.pvalue}": "That is the p-value. Give the statistic.",
    },
)

# %% [markdown] tags=["solution"]
# Four rows and two columns give 3 degrees of freedom. Chance would give a statistic near 3, and
# ours is over 200. The test does not say *how* the grades differ, but the table does: the share
# falls from 40% in grade 9 to 23% in grade 12.

# %% [markdown]
# ## Three groups (extension)
#
# There is a third species, the Gentoo. A **box plot** shows each group's median as a line, and the
# middle half of its values as a box.

# %%
ax = sns.boxplot(females, x="species", y="body_mass_g", color="lightblue")
ax.set(xlabel="Species", ylabel="Body mass of females (g)")
plt.show()

# %% [markdown]
# The Gentoos are far heavier than the other two. We could run a t test on every pair of groups, but
# there is a danger. To see it, we draw five groups from the *same* population of students, test all
# ten pairs, and repeat this 2,000 times.
#
# **Predict first:** how often will at least one pair have a p-value below 0.05?

# %%
from itertools import combinations

same = np.random.default_rng(6).choice(population, size=(5, 2000, 30))
pair_p = np.array([stats.ttest_ind(a, b, axis=1).pvalue for a, b in combinations(same, 2)])
print(f"One chosen pair: {(pair_p[0] < 0.05).mean():.0%}")
print(f"At least one of the ten: {(pair_p.min(axis=0) < 0.05).mean():.0%}")

# %% [markdown]
# More than one study in four finds a difference that does not exist. Each test has its own 5% risk,
# and the risks build up. This is the problem of **multiple comparisons**.
#
# One-way **analysis of variance**, or ANOVA, makes a single test of whether all the means are
# equal. For $k$ groups and $n$ values in all, its statistic compares the variation between the
# groups with the variation within them:
#
# $$F = \frac{\sum (\text{group mean} - \text{overall mean})^2 \,/\, (k - 1)}
# {\sum (\text{value} - \text{group mean})^2 \,/\, (n - k)}$$
#
# Both sums have one term for each bird. If the true means are equal, $F$ is usually near 1.

# %%
mass = females["body_mass_g"]
group_mean = mass.groupby(females["species"], observed=True).transform("mean")
between = ((group_mean - mass.mean()) ** 2).sum() / (3 - 1)
within = ((mass - group_mean) ** 2).sum() / (len(mass) - 3)
gentoo = females.query("species == 'Gentoo'")["body_mass_g"]
anova = stats.f_oneway(adelie, chinstrap, gentoo)
print(f"F by hand {between / within:.1f}; by scipy {anova.statistic:.1f}, p = {anova.pvalue:.0e}")

# %% [markdown]
# The means are clearly not all equal. To learn *which* differ, use **Tukey's comparisons**. They
# widen each interval, so that in 95% of studies all the intervals contain their true values
# together. scipy numbers the groups 0, 1 and 2, in the order that we give them.

# %%
tukey = stats.tukey_hsd(adelie, chinstrap, gentoo)
limits = tukey.confidence_interval()
names = ["Adelie", "Chinstrap", "Gentoo"]
for a, b in [(1, 0), (2, 0), (2, 1)]:
    ends = f"{limits.low[a, b]:.0f} to {limits.high[a, b]:.0f} g"
    print(f"{names[a]} minus {names[b]}: {ends}, p = {tukey.pvalue[a, b]:.3f}")

# %% [markdown]
# All three pairs differ. (A p-value printed as 0.000 is below 0.0005.) The interval for Chinstraps
# and Adelies is wider than the t test's, and its p-value is larger. That is the cost of asking
# three questions.

# %% [markdown] tags=["exercise"]
# ### Bills of the males
#
# Compare the `bill_depth_mm` of the three species in `males`. Give a dict with the ANOVA's `f`
# statistic, and Tukey's p-value `p` for Chinstrap against Adelie.

# %% tags=["solution"]
depths = [rows["bill_depth_mm"] for _, rows in males.groupby("species", observed=True)]
bill_tests = {"f": stats.f_oneway(*depths).statistic, "p": stats.tukey_hsd(*depths).pvalue[1, 0]}

lk.exercise(
    "bill_tests",
    points=2,
    hints=[
        "Make one Series for each species, as we made `adelie`, `chinstrap` and `gentoo`.",
        "Give all three to `stats.tukey_hsd`. Its `.pvalue` is a table: pick one row and column.",
    ],
    mistakes={
        "{'p': stats.ttest_ind(*depths[:2]).pvalue}": (
            "That tests one pair alone. Give all three species to Tukey's method."
        ),
        "{'p': stats.ttest_ind(*depths[:2], equal_var=False).pvalue}": (
            "That is a t test, which does not allow for the other comparisons."
        ),
        "{'f': stats.f_oneway(*depths[:2]).statistic}": "The ANOVA needs all three species.",
    },
)

# %% [markdown] tags=["solution"]
# F is very large, yet there is no clear difference between Chinstraps and Adelies. The Gentoos,
# with their shallow bills, cause the large F. An ANOVA says that *some* means differ, not that all
# do.

# %% [markdown]
# ## Recap
#
# - A standard error is the standard deviation of an estimate, over repeated samples.
# - The 95% of an interval is how often the method captures the true value.
# - The bootstrap resamples the rows, to measure uncertainty. A permutation test shuffles the
#   labels, to see what chance alone can do.
# - A p-value assumes the null hypothesis. It measures neither its probability nor an effect's size.
# - Many tests give many chances of a false discovery. Allow for all that you ran.
#
# ## Limits of the method
#
# - All these methods assume independent rows. The real survey chose whole school classes, so our
#   p-values for it are probably too small. [Lab 16](16-grouped-data.ipynb) is about such data.
# - None of them repairs a biased sample. Students who did not give their weight may differ from
#   those who did.
# - The bootstrap is unreliable for very small samples, and for extremes such as a maximum.
# - ANOVA and Tukey's method assume that the groups have similar standard deviations.
#
# ## Without labkit
#
# Only the data and `lk.bootstrap` came from labkit. scipy has a bootstrap too, and
# `stats.permutation_test` for shuffling.

# %%
plain = stats.bootstrap([study], np.mean, method="percentile", rng=np.random.default_rng(7))
low, high = plain.confidence_interval
print(f"Standard error {plain.standard_error:.2f} kg; interval {low:.1f} to {high:.1f} kg")

# %% [markdown]
# Apart from chance, these are our figures. In R, after
# `females.to_csv("females.csv", index=False)`:
#
# ```r
# females <- read.csv("females.csv")
# t.test(body_mass_g ~ species, subset(females, species != "Gentoo"))
# fit <- aov(body_mass_g ~ species, females)
# summary(fit)
# TukeyHSD(fit)
# counts <- table(females$species, females$year)
# chisq.test(counts)
# fisher.test(counts)
# ```
