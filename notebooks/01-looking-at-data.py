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
#     minutes: 125
#     prerequisites: []
#     summary: Get to know a table before modelling it, and learn how the exercises work.
# ---

# %% [markdown]
# # Lab 1: Looking at data
#
# Over three summers, researchers at Palmer Station in Antarctica measured 344 penguins. **How do
# the three species differ, and what in this table could mislead us?**
#
# By the end you can:
#
# - tell numbers from factors, and summarise each;
# - read box plots, pairs plots and correlations;
# - find the missing values, and say what dropping their rows would cost;
# - answer an exercise and check it yourself, and read a file of your own.
#
# New tools: `lk.load`, `lk.codebook`, `lk.describe`, `lk.check`, `lk.read_table`, and the plots
# `lk.plots.missing`, `lk.plots.pairs` and `lk.plots.correlation`.
#
# **Core (90 minutes):** from the start to the end of "Missing values". The two extensions, on
# another measure of spread and on your own files, take about 35 minutes.

# %% [markdown] tags=["notes"]
# For students working alone: running cells and the first exercise 10 minutes, types and summaries
# 15, groups and plots 20, correlation 30, missing values 15, Gini's mean difference 20, reading a
# file 15. Presenting it takes about half as long. Do not move on until everyone has seen both a
# hint and a tick from `lk.check`. The usual trouble is a cell that was skipped.

# %% [markdown]
# ## Getting started
#
# This page is a notebook: text, with cells of code that you can run and change. Click the cell
# below and press **Shift+Enter**. It loads our tools, and shows nothing. Run the cells in order,
# from the top, each time you open a lab.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

import labkit as lk

# %% [markdown]
# `lk` is labkit, the course's own small package. It comes with the data, as pandas data frames.

# %%
penguins = lk.load("penguins")
penguins.head()

# %% [markdown]
# Each row is one bird. The fourth has `NaN` in most columns, which is how pandas marks a missing
# value. We shall come back to it. First, what do the columns mean, and in what units?

# %%
lk.codebook("penguins")

# %% [markdown]
# The bill is the beak. Its length runs from the face to the tip, and its depth from top to bottom.
# A flipper is a penguin's wing.
#
# ## How the exercises work
#
# Under each exercise is a cell with `...` in it. Replace the dots with your code, and run the cell.
# Its last line, `lk.check`, tells you whether you are right. If it recognises your mistake, it
# gives a hint.
#
# - Check as often as you like. Trying costs nothing, and nothing leaves your computer.
# - Use as many lines as you need, but keep the name of the answer's variable.
# - Give anything else that you make a new name. If you overwrite `penguins`, later cells change.
# - Answer with code, not with a number copied from the screen. If you round, do it only at the end.
# - The harder exercises have hints. Open them one at a time.
# - If you cannot solve one, go on to the next section. Nothing later depends on your answer.
#
# Here is all the pandas that you need for the first one: pick a column, and take its mean.

# %%
mean_flipper = penguins["flipper_length_mm"].mean()
print(f"The mean flipper length is {mean_flipper:.1f} mm")

# %% [markdown] tags=["exercise"]
# ### Your first check
#
# What is the penguins' mean body mass, in **kilograms**? Give one number.
#
# First give a wrong answer, to see what happens: replace the dots with
# `penguins["body_mass_g"].mean()` and run the cell. Then read the hint and correct your answer.

# %% tags=["solution"]
mean_kg = penguins["body_mass_g"].mean() / 1000

lk.exercise(
    "mean_kg",
    mistakes={
        "1000 * mean_kg": "That is in grams. Divide by the number of grams in a kilogram.",
        "1e6 * mean_kg": "A kilogram is the larger unit, so divide instead of multiplying.",
        "penguins['body_mass_g'].median() / 1000": "That is the median. Use `.mean()`.",
    },
)

# %% [markdown] tags=["solution"]
# The column is in grams, as the codebook says. `.mean()` skips the birds that were not weighed.

# %% [markdown]
# Two more things will help. `lk.describe?` in a cell shows a function's help, and that works for
# any function. And if the notebook behaves strangely, choose **Kernel**, then **Restart Kernel and
# Run All Cells**. Your answers stay. Do this, and save, before you hand in a lab.
#
# ## Numbers and factors
#
# A **number** measures something, so sums and means make sense. A **factor** puts each row into one
# of a few groups, called its **levels**. pandas calls a factor a `category`.

# %%
penguins.dtypes

# %% [markdown]
# Species, island and sex are factors. We summarise a factor by counting, and two factors by
# counting their combinations.

# %%
pd.crosstab(penguins["species"], penguins["island"], margins=True)

# %% [markdown]
# Look at the zeros. All the Gentoos here are from Biscoe, and all the Chinstraps from Dream. So any
# difference between islands may really be a difference between species.
#
# The type that a column is stored in does not decide how we use it. `year` is stored as a number,
# but with three values it could as well be a factor. That choice is yours, and depends on your
# question.

# %% [markdown] tags=["exercise"]
# ### A factor stored as a number
#
# Every column of the `mtcars` data is stored as a number. Read `lk.codebook("mtcars")` in a new
# cell (the **+** button adds one). Which of these columns is really a factor? Answer with its
# letter in quotes, like `"e"`.

# %% tags=["solution"]
disguised = "c"

lk.exercise(
    "disguised",
    choices=["`hp`", "`qsec`", "`am`", "`wt`"],
    mistakes={
        '"a"': "Power comes in whole numbers here, but it is an amount: 200 hp is twice 100 hp.",
        '"b"': "That is a time in seconds. Look for numbers that only stand for names.",
        '"d"': "That is a weight. Look for numbers that only stand for names.",
    },
)

# %% [markdown] tags=["solution"]
# In `am`, 0 and 1 stand for "automatic" and "manual". Any other two codes would do as well.

# %% [markdown]
# ## A summary table
#
# For a number we want a centre and a spread. One pair is the **mean** $\bar x$ of the $n$ values,
# and the **standard deviation** $s$, which is their typical distance from the mean:
#
# $$\bar x = \frac{1}{n} \sum x \qquad\qquad s = \sqrt{\frac{\sum (x - \bar x)^2}{n - 1}}$$
#
# Another pair comes from sorting the values and cutting them into four equal parts, at the
# **quartiles**. The middle cut is the **median**, and the other two show the spread.

# %%
mass = penguins["body_mass_g"]
q1, median, q3 = mass.quantile([0.25, 0.5, 0.75])
print(f"Mean {mass.mean():.0f} g, standard deviation {mass.std():.0f} g")
print(f"Median {median:.0f} g; the middle half weigh from {q1:.0f} g to {q3:.0f} g")

# %% [markdown]
# `lk.describe` does this for every column at once. Find the same figures in the `body_mass_g` row.

# %%
lk.describe(penguins).round(1)

# %% [markdown]
# Read `min` and `max` first, since typing errors often appear there. A penguin of 2.7 kg is
# believable, and so is one of 6.3 kg. Then read `missing`: two birds lack each measurement, and 11
# lack a sex. The last column is another measure of spread, **Gini's mean difference**: two birds
# picked at random differ by about 900 g on average. `NaN` here means only that a factor has no
# mean.
#
# ## Comparing groups
#
# One mean for three species hides a lot. `groupby` splits the rows by a factor and summarises each
# part. (`observed=True` leaves out any level that has no rows.)

# %%
penguins.groupby("species", observed=True)["body_mass_g"].mean().round()

# %% [markdown]
# Gentoos are about 1.4 kg heavier than the other two.
#
# Means say nothing about overlap, though, and a **box plot** does. Its box runs between the
# quartiles, with a line at the median. The thin lines, called whiskers, reach the furthest birds
# within 1.5 box-lengths, and any beyond are drawn as points.

# %%
ax = sns.boxplot(penguins, x="species", y="body_mass_g", hue="sex", palette="Purples")
ax.set(xlabel="Species", ylabel="Body mass (g)")
plt.show()

# %% [markdown]
# Males are heavier in every species. Adelies and Chinstraps overlap so much that sex tells us more
# about their mass than species does.

# %% [markdown] tags=["exercise"]
# ### Flippers by species
#
# Find the **median** flipper length of each species, in millimetres. Give a Series with one value
# for each species.

# %% tags=["solution"]
median_flippers = penguins.groupby("species", observed=True)["flipper_length_mm"].median()

lk.exercise(
    "median_flippers",
    mistakes={
        "penguins.groupby('species', observed=True)['flipper_length_mm'].mean()": (
            "Those are the means. The question asks for medians.",
            0.5,
        ),
        "penguins['flipper_length_mm'].median()": "That is for all the birds. Use `groupby` first.",
        "penguins.groupby('species', observed=True)['body_mass_g'].median()": (
            "Those are masses. Change the column too."
        ),
    },
)

# %% [markdown] tags=["solution"]
# Split the rows by species, pick the column, and take the median. The flippers of Gentoos are 2 to
# 3 cm longer than the others.

# %% [markdown] tags=["exercise"]
# ### Your first plot
#
# Draw a box plot of `bill_length_mm` for each species, with the species along the x axis and one
# box for each. Label both axes, and give the unit.
#
# Store the plot under the name `bill_plot`, as we stored ours under `ax`. The check looks at the
# data that you drew, so the colours are your choice.

# %% tags=["solution"]
bill_plot = sns.boxplot(penguins, x="species", y="bill_length_mm", color="lightblue")
bill_plot.set(xlabel="Species", ylabel="Bill length (mm)")

lk.exercise(
    "bill_plot",
    hints=[
        "Copy the cell with `sns.boxplot`. Change `y`, and remove `hue` and `palette`.",
        "Write `bill_plot = sns.boxplot(...)`, and then `bill_plot.set(xlabel=..., ylabel=...)`.",
    ],
    mistakes={
        "sns.boxplot(penguins, x='species', y='bill_depth_mm', ax=plt.Figure().gca())": (
            "That is the bill's depth. The question asks about its length."
        ),
        "sns.boxplot(penguins, x='island', y='bill_length_mm', ax=plt.Figure().gca())": (
            "Those boxes are for the islands. Group by species."
        ),
    },
)

# %% [markdown] tags=["solution"]
# Adelies and Chinstraps have almost the same mass, but their bills are very different. The bills of
# Chinstraps are about 1 cm longer.

# %% [markdown]
# ## Two measurements at a time
#
# A **pairs plot** draws each measurement against each of the others. The diagonal shows each one
# alone, as a histogram.

# %%
measurements = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
lk.plots.pairs(penguins, measurements, hue="species")
plt.show()

# %% [markdown]
# Gentoos form a separate group of points, with long flippers and shallow bills. Only bill length
# separates the Adelies from the Chinstraps. And mass rises with flipper length along something
# close to a line.
#
# ## Correlation
#
# A **correlation** says how closely two numbers follow a line, from -1 (falling) through 0 (no
# linear trend) to 1 (rising). To compute it, express each value in standard deviations ($s$) from
# its mean. Then multiply the two for each of the $n$ birds, and average:
#
# $$r = \frac{1}{n - 1} \sum \frac{x - \bar x}{s_x} \cdot \frac{y - \bar y}{s_y}$$

# %%
pair = penguins[["flipper_length_mm", "body_mass_g"]].dropna()
z = (pair - pair.mean()) / pair.std()
by_hand = (z["flipper_length_mm"] * z["body_mass_g"]).sum() / (len(z) - 1)
by_pandas = penguins["flipper_length_mm"].corr(penguins["body_mass_g"])
print(f"By hand: {by_hand:.3f}; by pandas: {by_pandas:.3f}")

# %% [markdown]
# A bird that is above average on both, or below on both, adds a positive product. Most birds do, so
# the correlation is high.
#
# `penguins[measurements].corr()` gives a table of all the pairs, and labkit draws it.

# %%
lk.plots.correlation(penguins, columns=measurements)
plt.show()

# %% [markdown]
# Flipper length and mass have the strongest correlation. Bill depth is different: it has a negative
# correlation with everything else. It seems that longer bills are shallower.
#
# **Predict first:** among the Adelies alone, will bill length and bill depth have a correlation
# that is negative, near zero or positive?

# %%
for species, birds in penguins.groupby("species", observed=True):
    print(f"{species:<10} {birds['bill_length_mm'].corr(birds['bill_depth_mm']):5.2f}")
print(f"{'Together':<10} {penguins['bill_length_mm'].corr(penguins['bill_depth_mm']):5.2f}")

# %% [markdown]
# It is positive in every species. "Longer bills are shallower" was a mistake, and a plot shows how
# we made it.

# %%
bills = {"x": "bill_length_mm", "y": "bill_depth_mm"}
ax = sns.scatterplot(penguins, **bills, hue="species", style="species", palette="colorblind")
sns.regplot(penguins, **bills, scatter=False, ci=None, color="black", label="Trend, all birds")
ax.set(xlabel="Bill length (mm)", ylabel="Bill depth (mm)")
ax.legend(loc="lower left")
plt.show()

# %% [markdown]
# The points of each species slope upwards. But the Gentoos, with long and shallow bills, sit at the
# lower right and pull the overall trend down. A trend that reverses when groups are put together is
# called **Simpson's paradox**. The repair is to compare birds of the same species.

# %% [markdown] tags=["notes"]
# Ask the class to vote before running the correlations by species. Afterwards, ask whether the
# pooled figure is *wrong*. It is not: it describes a mixture of species. The mistake was to read it
# as a statement about how a penguin's bill grows.

# %% [markdown] tags=["exercise"]
# ### Within one species
#
# Over all the birds, bill depth and body mass have a negative correlation. What is their
# correlation among the **Gentoos** alone? Give one number. `corr` skips missing values itself, so
# drop no rows.
#
# To pick rows, write for example `penguins.query("island == 'Dream'")`.

# %% tags=["solution"]
gentoos = penguins.query("species == 'Gentoo'")
gentoo_correlation = gentoos["bill_depth_mm"].corr(gentoos["body_mass_g"])

lk.exercise(
    "gentoo_correlation",
    mistakes={
        "penguins['bill_depth_mm'].corr(penguins['body_mass_g'])": (
            "That is for all three species together. Pick out the Gentoos first."
        ),
        "gentoos['bill_depth_mm'].corr(gentoos['bill_length_mm'])": (
            "That is bill depth with bill length. The question asks about body mass."
        ),
        "gentoos[['bill_depth_mm', 'body_mass_g']].corr()": (
            "The answer is in that table. Pick it out with `.loc[row, column]`."
        ),
        "gentoos['bill_length_mm'].corr(gentoos['body_mass_g'])": (
            "That is the bill's length. The question asks about its depth."
        ),
    },
)

# %% [markdown] tags=["solution"]
# Pick the rows first, and then correlate. The sign reverses here too: a heavier Gentoo tends to
# have a deeper bill.

# %% [markdown] tags=["exercise"]
# ### A misleading headline
#
# A newspaper reports: "The heavier the penguin, the shallower its bill". In two or three sentences,
# explain where that came from and why it misleads. The pairs plot will help.
#
# This answer is in words, so there is no check. Write in the text cell below, and press
# Shift+Enter when you have finished.

# %% [markdown] tags=["solution"]
# Over all the birds the correlation is negative, because Gentoos are the heaviest species and also
# have the shallowest bills. Within each species, heavier birds tend to have deeper bills. The
# headline treats a difference between species as a rule about individual penguins.

# %% tags=["solution"]
lk.exercise(
    "headline",
    written=True,
    rubric={
        "Says that the trend comes from a difference between the species": 1,
        "Says that heavier birds have deeper bills within a species": 1,
    },
)

# %% [markdown] tags=["exercise"]
# ### What goes with fuel economy?
#
# Load the `mtcars` data. Which **three** other columns have the strongest correlation with `mpg`?
# Give a list of their names, each in quotes, in any order. You may read them from a table or plot.

# %% tags=["solution"]
with_mpg = lk.load("mtcars").corr()["mpg"].drop("mpg")
strongest = with_mpg.abs().nlargest(3).index.tolist()

lk.exercise(
    "strongest",
    points=2,
    replay=False,
    hints=[
        "`lk.load('mtcars').corr()` is the table of all pairs. Pick its `mpg` column.",
        "Ignore the signs, with `.abs()`. Then sort, with `.sort_values()`.",
    ],
    mistakes={
        "list(with_mpg.nlargest(3).index)": (
            "Those are the most positive. A correlation of -0.9 is stronger than one of 0.7."
        ),
        "['mpg', *strongest[:2]]": "Its correlation with itself is always 1. Leave out `mpg`.",
    },
)

# %% [markdown] tags=["solution"]
# Strength is distance from zero, so rank the absolute values. All three are negative: heavy cars
# with big engines go fewer miles on a gallon.

# %% [markdown]
# ## Missing values
#
# We have counted the gaps in each column. It also matters whether they fall in the same rows.

# %%
lk.plots.missing(penguins)
plt.show()

# %% [markdown]
# Two birds lack all four measurements and their sex. Nine more lack only their sex.
#
# The quick remedy is `dropna()`, which drops every row that has a gap *anywhere*. With `subset`, it
# looks only at the columns that you name.

# %%
print("All rows:", len(penguins))
print("Complete rows:", len(penguins.dropna()))
print("With mass and flipper:", len(penguins.dropna(subset=["body_mass_g", "flipper_length_mm"])))

# %% [markdown]
# For a study of mass and flippers, plain `dropna()` throws away nine good birds. That is a small
# loss here.
#
# It need not be small: `yrbss` is a survey of American high-school students, who could skip any
# question.

# %%
survey = lk.load("yrbss")
survey.isna().mean().sort_values(ascending=False).head(4).round(3)

# %% [markdown]
# These are the shares missing in its four worst columns. Only one is above a tenth.
#
# **Predict first:** what share of the students will `dropna()` remove? Will those who remain be
# like those we began with?

# %%
complete = survey.dropna()
lost = 1 - len(complete) / len(survey)
print(f"{len(complete):,} of {len(survey):,} remain: {lost:.0%} are lost")
for name, rows in {"Before": survey, "After": complete}.items():
    shares = rows["hispanic"].value_counts(normalize=True)
    print(f"{name}: {shares['hispanic']:.0%} Hispanic")

# %% [markdown]
# Small gaps in many columns add up. Worse, the share of Hispanic students has halved.
#
# One column explains most of that.

# %%
survey["race"].isna().groupby(survey["hispanic"], observed=True).mean().round(2)

# %% [markdown]
# Race is missing for most Hispanic students, and for few of the others. So dropping rows costs two
# things: **precision**, because fewer rows remain, and perhaps **bias**, because those that remain
# are different. Drop rows only for the columns that you need, and check which rows were dropped.

# %% [markdown] tags=["notes"]
# Ask why the race question might be left blank so often. Its five levels have no "Hispanic", which
# is a separate question. Then ask whether a survey ten times the size would cure the bias. It would
# not.

# %% [markdown] tags=["exercise"]
# ### Keep what you can
#
# You plan to study only `height`, `weight` and `physically_active_7d`. How many rows of `survey`
# have all three? Give a whole number.

# %% tags=["solution"]
needed = ["height", "weight", "physically_active_7d"]
usable_rows = len(survey.dropna(subset=needed))

lk.exercise(
    "usable_rows",
    points=2,
    hints=["Give `dropna` a list of the three names as its `subset`. `len` counts the rows."],
    mistakes={
        "len(complete)": "That drops rows for gaps in columns that you do not need. Use `subset`.",
        "len(survey) - usable_rows": "Those are the rows that you lose. Count those that remain.",
        "len(survey) - survey[needed].isna().sum().sum()": (
            "That counts gaps, not rows: a student who skipped two questions is subtracted twice."
        ),
        "survey[needed].count().min()": (
            "That is for the worst column alone. A row needs all three."
        ),
    },
)

# %% [markdown] tags=["solution"]
# Naming the three columns keeps about 4,000 students whom plain `dropna()` would have thrown away.

# %% [markdown]
# ## Another measure of spread (extension)
#
# Gini's mean difference is the average distance between two different rows. For $n$ values, there
# are $n(n - 1)$ ordered pairs:
#
# $$G = \frac{1}{n(n - 1)} \sum_{i \ne j} |x_i - x_j|$$
#
# `np.subtract.outer` makes the table of all the differences. Here it is for three birds.

# %%
three = penguins["body_mass_g"].head(3).to_numpy()
distances = np.abs(np.subtract.outer(three, three))
print(distances)
print(f"Gini's mean difference: {distances.sum() / (3 * 2):.1f} g")

# %% [markdown]
# The zeros on the diagonal compare a bird with itself, so we do not count them as pairs.
#
# To use a calculation again, make it a **function**. `def` gives it a name and its inputs, and
# `return` gives the result. There is more about functions in
# [Lab 0](00-inference-by-simulation.ipynb). This one finds the distance between the quartiles.


# %%
def quartile_range(column):
    return column.quantile(0.75) - column.quantile(0.25)


mass = penguins["body_mass_g"]
print(f"The middle half of the masses covers {quartile_range(mass):.0f} g")

# %% [markdown] tags=["exercise"]
# ### Your first function
#
# Write a function `gini(column)` that returns Gini's mean difference of a pandas Series. It must
# leave out missing values. Try it on `mass`, and compare the result with the summary table.


# %% tags=["solution"]
def gini(column):
    values = column.dropna().to_numpy()
    n = len(values)
    return np.abs(np.subtract.outer(values, values)).sum() / (n * (n - 1))


lk.exercise(
    "gini",
    points=2,
    compare="[gini(pd.Series(x)) for x in ([3.0, 8, 4, 20], [1.5, None, 2, 7, 3.5, 9])]",
    hints=[
        "Start with `values = column.dropna().to_numpy()` and `n = len(values)`.",
        "Copy the calculation for the three birds, with `values` for `three` and `n` for 3.",
    ],
    mistakes={
        "lambda x: gini(x) * (x.count() - 1) / x.count()": (
            "That mean includes the zeros on the diagonal. Divide the sum by n(n - 1).",
            0.5,
        ),
        "lambda x: gini(x) * x.count() * (x.count() - 1) / (len(x) * (len(x) - 1))": (
            "Count the values after you have dropped the missing ones.",
            0.5,
        ),
    },
)

# %% [markdown] tags=["solution"]
# `gini(mass)` is about 900 g, as in the table. This measure does not square the distances, so one
# extreme value changes it less than it changes the standard deviation.

# %% [markdown]
# ## A file of your own (extension)
#
# Your own data will come as a file. This cell saves a small one with invented birds, in the form
# that a spreadsheet in much of Europe uses: `;` between the cells, and a comma as the decimal mark.

# %%
lines = ["bird;sex;bill_mm", "1;female;39,5", "2;male;41,0", "3;female;-99", "4;male;43,5"]
example = Path("example-birds.csv")
example.write_text("\n".join(lines), encoding="utf-8")
pd.read_csv(example)

# %% [markdown]
# pandas expected commas between the cells. It gave no error, but the table is nonsense. Always look
# at a table after you read it.
#
# `lk.read_table` finds the separator and the decimal mark itself. It also reads Excel and Stata
# files. To read your own file, put it in the same folder as this notebook, and give its name in
# quotes: `lk.read_table("my-data.xlsx")`.

# %%
my_birds = lk.read_table(example)
lk.describe(my_birds).round(1)

# %% [markdown]
# Now there are three columns. But look at the smallest bill. No program can know what -99 means:
# whoever typed this file used it for "not measured".

# %% [markdown] tags=["exercise"]
# ### A code for a missing value
#
# Read `example` again, so that -99 becomes a missing value. Run `lk.read_table?` to find the
# argument that does this. A warning will list what it changed. What is the mean bill length now?
# Give one number, in mm.

# %% tags=["solution", "warns"]
mean_bill = lk.read_table(example, missing=["-99"])["bill_mm"].mean()

lk.exercise(
    "mean_bill",
    replay=False,
    hints=["The argument `missing` takes a list of texts, each in quotes."],
    mistakes={
        "my_birds['bill_mm'].mean()": "That still counts -99 as a length.",
        "my_birds['bill_mm'].replace(-99, 0).mean()": "A missing value is not a zero.",
    },
)

# %% [markdown] tags=["solution"]
# The mean of the three measured bills is 41.3 mm. One unnoticed code had made it 6.25 mm. This is
# why we read `min` and `max` first.

# %% [markdown]
# ## Recap
#
# - Start with the codebook and a summary table: units, types, extremes and gaps.
# - Count factors. Give numbers a centre and a spread.
# - The strength of a correlation is its distance from zero, whatever its sign.
# - A trend over all the rows can reverse within groups. Colour your plots by the factors.
# - Dropping incomplete rows loses data, and can change whom the data describe.
# - Read your own file with `lk.read_table`, and then check its summary table.
#
# ## Limits of the method
#
# - A correlation sees only straight lines, and one extreme value can change it greatly. It does not
#   show that one thing causes another.
# - Look at enough plots and some pattern will appear by chance. Treat it as an idea to test.
# - The table cannot tell you what the missing values would have been, or which birds were never
#   caught.
#
# ## Without labkit
#
# pandas has a summary table of its own, with the same figures. By default it leaves out the
# factors, and `count` is the number of values that are present.

# %%
penguins[measurements].describe().T.round(1)

# %% [markdown]
# `penguins.isna().sum()` counts the gaps, and `sns.pairplot(penguins, hue="species")` draws a pairs
# plot. For our small file, pandas needs
# `pd.read_csv(example, sep=";", decimal=",", na_values=[-99])`.
#
# Each lab ends with the same work in R, for those who know it. Save the data for R
# first, with `lk.load("penguins").to_csv("penguins.csv", index=False)`:
#
# ```r
# penguins <- read.csv("penguins.csv", stringsAsFactors = TRUE)
# summary(penguins)
# boxplot(body_mass_g ~ sex + species, penguins)
# pairs(penguins[3:6], col = penguins$species)
# cor(penguins[3:6], use = "pairwise.complete.obs")
# ```
