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
#     minutes: 210
#     prerequisites: [05-logistic-regression, 06-interpreting-a-logistic-model]
#     summary: Model counts, rates, and responses with three or more classes, ordered or not.
# ---

# %% [markdown]
# # Lab 14: Beyond two classes
#
# How often did you see a doctor? Does the government do too little for the poor, about enough, or
# too much? Surveys are full of such questions. **How do we compare groups of people when the answer
# is a count, or one of several choices?**
#
# By the end you can:
#
# - describe linear, logistic and Poisson regression as one kind of model;
# - fit a Poisson model, read its rate ratios, and allow for overdispersion;
# - model a rate, with an offset;
# - fit multinomial and ordinal models, and check whether the simpler one will do.
#
# New tools: `family="poisson"`, `"quasipoisson"` and `"negbin"`, `offset()`, `lk.multinomial` and
# `lk.ordinal`.
#
# **Core (90 minutes):** from the start to the end of "Three answers". It covers counts,
# overdispersion, rates and the multinomial model. The extensions take about 120 minutes more. Do
# "Using the order" before the two sections that follow it.

# %% [markdown] tags=["notes"]
# The core takes 90 minutes: Poisson and the common frame 20, overdispersion 20, offsets 25,
# multinomial 25. The extensions take 120: the negative binomial 30, probabilities for each class
# 20, one model for each class 10, the ordinal model 20, its check 25, ordering health 15. For two
# classes, teach counts with the negative binomial first, and start the second class at "Three
# answers". Ask the same two things about each model: what is a straight line here, and what does
# exp(b) multiply?

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import labkit as lk

# %% [markdown]
# ## Counting visits
#
# In 1987 and 1988, 4,406 older Americans reported their `visits` to a doctor's office. We also know
# their self-rated `health`, their number of `chronic` conditions, and whether they had private
# `insurance`.

# %%
people = lk.load("nmes1988")
print(f"Baseline: {people['visits'].mean():.2f} visits each; the most is {people['visits'].max()}")
by_health = people.groupby("health", observed=True)["visits"].agg(["size", "mean", "var"])
by_health.round(2)

# %% [markdown]
# A count is never negative, and its variance grows with its mean. A linear model allows negative
# means, and assumes a constant variance. **Poisson regression** draws the line for the logarithm of
# the mean count $\mu$:
#
# $$\log \mu = b_0 + b_1 x_1 + \dots$$
#
# Adding $b_1$ to a logarithm multiplies the mean by $e^{b_1}$, which is called a **rate ratio**.
# With one factor in the model, that is just one group's mean divided by the reference group's.

# %%
health_only = lk.glm("visits ~ health", people, family="poisson")
print(f"By hand: {by_health.loc['poor', 'mean'] / by_health.loc['average', 'mean']:.3f}")
print(f"exp(coefficient): {np.exp(health_only.coef['healthpoor']):.3f}")

# %% [markdown]
# People in poor health make about 1.6 times as many visits as those in average health. Unlike an
# odds ratio, a rate ratio does mean "times as many". Now we add the other two predictors.

# %%
poisson = lk.glm("visits ~ health + chronic + insurance", people, family="poisson")
SHOWN = ["estimate", "conf_low", "conf_high"]
lk.tidy(poisson, conf_int=True, exponentiate=True)[SHOWN].round(3)

# %% [markdown]
# The first row is a mean: 3.4 visits for someone in average health, with no conditions and no
# private insurance. Each condition multiplies that by 1.18, and insurance by 1.32.
#
# ### One frame for three models
#
# Linear, logistic and Poisson regression are all **generalised linear models**. Each is made by two
# choices. The **link** is the function $g$ of the mean that is a straight line:
# $g(\mu) = b_0 + b_1 x_1 + \dots$ The **family** is the distribution of the response around that
# mean.
#
# | Family | Response | Usual link $g(\mu)$ | Variance |
# |---|---|---|---|
# | Normal (`"gaussian"`) | Any number | $\mu$ | $\sigma^2$ |
# | Binomial | 0 or 1 | $\log(\mu / (1 - \mu))$ | $\mu(1 - \mu)$ |
# | Poisson | A count | $\log \mu$ | $\mu$ |
#
# All three distributions belong to the **exponential family**. This means that the logarithm of
# their probability, or density, can be written as
#
# $$\log f(y) = \frac{y\,\eta - A(\eta)}{\phi} + c(y, \phi)$$
#
# Here $\eta$ depends only on the mean, $\phi$ scales the variance, and $A$ and $c$ are functions
# that differ between families. The Poisson probability of a count $y$ is $e^{-\mu} \mu^y / y!$,
# whose logarithm is $y \log\mu - \mu - \log y!$. So $\eta = \log\mu$ and $\phi = 1$. In each row of
# the table, the usual link is that family's $\eta$. Because of this shared form, one function,
# `lk.glm`, fits them all, and deviances and tests work in the same way.

# %% [markdown] tags=["exercise"]
# ### One patient
#
# According to `poisson`, how many visits do we expect of someone in `poor` health, with 3 chronic
# conditions, whose `insurance` is `yes`? Give one number, which need not be whole.

# %% tags=["solution"]
patient = pd.DataFrame({"health": ["poor"], "chronic": [3], "insurance": ["yes"]})
expected_visits = poisson.predict(patient).iloc[0]

lk.exercise(
    "expected_visits",
    mistakes={
        "np.log(expected_visits)": "That is the logarithm of the mean. Exponentiate it.",
        "np.exp(expected_visits)": "`predict` already gives visits, so do not exponentiate it.",
        "poisson.predict(patient.assign(chronic=1))": "That allows for only one condition.",
        "expected_visits / np.exp(poisson.coef.iloc[0])": (
            "That is a rate ratio. Multiply it by the mean of the reference group.",
            0.5,
        ),
    },
    hints=["Make a table with one row for this person, and give it to `poisson.predict`."],
)

# %% [markdown] tags=["solution"]
# `predict` gives the mean count. To do it by hand, take the values in `poisson.coef`: add the
# intercept, the coefficient for poor health, three times that of `chronic`, and that of insurance.
# Then exponentiate, and round only at the end. The printed rate ratios are rounded, and multiplying
# them enlarges their rounding errors.

# %% [markdown]
# ## Overdispersion
#
# The intervals for the rate ratios of `poisson` were very narrow. They depend on a strong
# assumption of the Poisson distribution: that the variance *equals* the mean. We can simulate the
# counts that the model expects, and compare.
#
# **Predict first:** the model has the right mean. Will it have the right number of zeros?

# %%
mean_visits = poisson.predict(people)
simulated = np.random.RandomState(1).poisson(mean_visits)
bins = np.arange(-0.5, 26)
plt.hist(people["visits"].clip(upper=25), bins, color="lightgrey", label="Observed")
plt.hist(simulated.clip(max=25), bins, histtype="step", linewidth=2, label="Simulated from the fit")
plt.gca().set(xlabel="Visits (the last bar is 25 or more)", ylabel="People")
plt.legend()
plt.show()

# %% [markdown]
# Far more people never go than the model expects, and far more go very often. This extra spread is
# **overdispersion**. To measure it, we use the **Pearson residual**, which is a residual divided by
# the standard deviation that the model assumes. The **dispersion** is the sum of their squares,
# divided by the residual degrees of freedom. With $n$ rows and $k$ coefficients:
#
# $$\hat\phi = \frac{1}{n - k} \sum_i \frac{(y_i - \mu_i)^2}{\mu_i}$$
#
# For true Poisson counts, it is close to 1.

# %%
squares = (people["visits"] - mean_visits) ** 2 / mean_visits
dispersion = squares.sum() / lk.glance(poisson)["df_residual"]
print(f"Dispersion {dispersion:.2f}, and its square root {np.sqrt(dispersion):.2f}")

# %% [markdown]
# The variance is seven times what we assumed. The **quasi-Poisson** family keeps the same model for
# the mean, and estimates this factor from the data.

# %%
quasi = lk.glm(poisson.formula, people, family="quasipoisson")
print(f"Dispersion, from lk.glance: {lk.glance(quasi)['dispersion']:.2f}")
lk.tidy(quasi, conf_int=True, exponentiate=True)[SHOWN].round(3)

# %% [markdown]
# The estimates have not moved, but every standard error has grown by the square root of the
# dispersion. Insurance goes with 22% to 44% more visits, where the Poisson model claimed 28% to
# 36%. Check the dispersion of every count model that you fit.

# %% [markdown] tags=["exercise"]
# ### Stays in hospital
#
# `hospital` counts each person's stays in hospital. Model it by `health`, `chronic` and
# `insurance`. By what factor must the Poisson model's **standard errors** be multiplied to allow
# for overdispersion? Give one number.

# %% tags=["solution"]
stays = lk.glm("hospital ~ health + chronic + insurance", people, family="quasipoisson")
error_factor = np.sqrt(lk.glance(stays)["dispersion"])

lk.exercise(
    "error_factor",
    tolerance=0.002,
    mistakes={
        "error_factor**2": ("That factor is for the variances, not the standard errors.", 0.5),
        "1.0": "The Poisson family fixes the dispersion at 1. Use a family that estimates it.",
        "np.sqrt(dispersion)": "That is the factor for `visits`. Fit a model for `hospital`.",
        "np.sqrt(lk.glance(stays)['deviance'] / lk.glance(stays)['df_residual'])": (
            "The deviance misleads when most counts are 0. Use the squared residuals, as above."
        ),
    },
    hints=["Find the dispersion first. How did the standard errors for `visits` depend on it?"],
)

# %% [markdown] tags=["solution"]
# Take the square root of the dispersion, or divide a quasi-Poisson standard error by the matching
# Poisson one. Stays are overdispersed too, but much less so than visits.

# %% [markdown]
# ## Rates and offsets
#
# Each row of our next table is a group of a car insurer's customers, with the number of `Claims`
# that they made in three months. Which drivers are the riskiest? `Age` is stored as an *ordered*
# factor, whose coefficients describe trends across its levels. `lk.relevel` makes it a plain
# factor, so that each age is compared with the drivers under 25.

# %%
policies = lk.load("insurance")
policies["Age"] = lk.relevel(policies["Age"], "<25")
no_offset = lk.glm("Claims ~ Age", policies, family="poisson")
np.exp(no_offset.coef).round(2)

# %% [markdown]
# Drivers over 35 make nine times as many claims as the youngest. Should they pay nine times as
# much? There is a mistake here, and the totals show it.

# %%
totals = policies.groupby("Age", observed=True)[["Claims", "Holders"]].sum()
rate = totals["Claims"] / totals["Holders"]
totals.assign(rate=rate, rate_ratio=rate / rate["<25"]).round(3)

# %% [markdown]
# There are fifteen times as many drivers over 35. We wanted claims *per policyholder*. The number
# of holders is the **exposure**, and a line for the log of the rate rearranges like this:
#
# $$\log\frac{\mu}{\text{holders}} = b_0 + b_1 x \qquad\qquad
# \log\mu = b_0 + b_1 x + \log(\text{holders})$$
#
# The last term has no coefficient to estimate. That is an **offset**, and it must be the logarithm
# of the exposure.

# %%
rates = lk.glm("Claims ~ Age + offset(log(Holders))", policies, family="poisson")
np.exp(rates.coef).round(3)

# %% [markdown]
# These are the table's figures, and the conclusion is reversed. The youngest make 0.2 claims
# each, and the oldest claim at about 0.6 times that rate.
#
# This is a count model, so we must check its dispersion before we trust its intervals.

# %%
quasi_rates = lk.glm(rates.formula, policies, family="quasipoisson")
print(f"Dispersion: {lk.glance(quasi_rates)['dispersion']:.1f}")
oldest = {
    "Poisson": lk.tidy(rates, conf_int=True, exponentiate=True).loc["Age>35"],
    "quasi-Poisson": lk.tidy(quasi_rates, conf_int=True, exponentiate=True).loc["Age>35"],
}
pd.DataFrame(oldest).loc[SHOWN].round(2)

# %% [markdown]
# The dispersion is 2.8, so the Poisson interval is too narrow, and we report the wider one.
# Overdispersion is often a sign of missing predictors. Groups of the same age also differ in their
# district and their engine size, and this model ignores both.

# %% [markdown] tags=["notes"]
# Let the students set the premiums before you show the totals. Ask for other exposures: years of
# follow-up, kilometres driven, the area of a field. The usual slip is an offset without its log.

# %% [markdown] tags=["exercise"]
# ### City drivers
#
# In `policies`, `District` 4 is the major cities, and `Group` is the engine size. Fit a Poisson
# model for the **rate** of claims per holder, with `District`, `Age` and `Group` as predictors.
# Give the fitted model. (`Group` is an ordered factor, so its coefficients have names such as
# `Group.L`. You do not need to read them.)

# %% tags=["solution"]
city_formula = "Claims ~ District + Age + Group"
city_fit = lk.glm(city_formula + " + offset(log(Holders))", policies, family="poisson")

lk.exercise(
    "city_fit",
    points=2,
    also=["lk.glm(city_fit.formula, policies, 'quasipoisson')"],
    mistakes={
        "lk.glm(city_formula, policies, 'poisson')": (
            "That models counts, and the cities have fewer customers. Allow for the exposure."
        ),
        "lk.glm(city_formula + ' + log(Holders)', policies, 'poisson')": (
            "That estimates a slope for the exposure. Fix it at 1, with `offset`.",
            0.5,
        ),
        "lk.glm('Claims ~ District + offset(log(Holders))', policies, 'poisson')": (
            "Put `Age` and `Group` in the model too, so that it compares similar drivers."
        ),
    },
)

# %% [markdown] tags=["solution"]
# Add the two factors to the model `rates`, and keep its offset.

# %% [markdown] tags=["exercise"]
# ### Read it and check it
#
# From `city_fit`, give a dict with two keys. `ratio` is the claim rate of district 4 divided by
# that of district 1, for drivers of the same age and engine size. `dispersion` is the dispersion,
# estimated from the Pearson residuals.

# %% tags=["solution"]
city_residuals = lk.augment(city_fit)["pearson_resid"]
city_ratio = {
    "ratio": np.exp(city_fit.coef["District4"]),
    "dispersion": (city_residuals**2).sum() / lk.glance(city_fit)["df_residual"],
}

lk.exercise(
    "city_ratio",
    points=2,
    mistakes={
        "{'ratio': city_fit.coef['District4']}": "That is the logarithm of the rate ratio.",
        "{'dispersion': 1.0}": "The Poisson family assumes 1. Estimate it from the data.",
        "{'dispersion': lk.glance(city_fit)['deviance'] / lk.glance(city_fit)['df_residual']}": (
            "That uses the deviance. Use the squared Pearson residuals.",
            0.5,
        ),
    },
    hints=["For the dispersion, fit `city_fit.formula` again with the quasi-Poisson family."],
)

# %% [markdown] tags=["solution"]
# City drivers claim at a rate about a quarter higher than similar drivers in district 1. The
# dispersion has fallen from 2.8 to 0.9. So the missing predictors explained the extra spread, and
# Poisson intervals are suitable for this model.

# %% [markdown] tags=["exercise"]
# ### Choose the model
#
# You count the birds seen at 80 sites, some watched for one hour and some for five. Among similar
# sites watched equally long, the variance is about four times the mean. Where would you start?

# %% tags=["solution"]
bird_model = "d"

lk.exercise(
    "bird_model",
    choices=[
        "Poisson, with `offset(log(hours))`",
        "Quasi-Poisson, with `offset(hours)`",
        "Multinomial, with a class for each count",
        "Quasi-Poisson, with `offset(log(hours))`",
    ],
    mistakes={
        '"a"': "The estimates would be valid. What does the variance do to the standard errors?",
        '"b"': "The offset is added on the scale of the line. What scale is that?",
        '"c"': "That ignores both the order of the counts and their size.",
    },
)

# %% [markdown] tags=["solution"]
# The sites were watched for different times, so the log of the hours is needed as an offset. A
# dispersion of 4 would make the Poisson standard errors half of what they should be.

# %% [markdown]
# ## Three answers
#
# In the 1990s, people in four countries were asked whether their government did too little for
# people in poverty, about the right amount, or too much.

# %%
survey = lk.load("wvs")
observed = pd.crosstab(survey["country"], survey["poverty"], normalize="index")
observed.round(3)

# %% [markdown]
# Hardly anyone in Norway or Sweden says "Too Much". A third of Americans do.
#
# A **multinomial** model picks one answer as the reference, and fits a line for the log-odds of
# each other answer $k$ against it:
#
# $$\log\frac{P(\text{answer} = k)}{P(\text{answer} = \text{reference})} =
# b_{0k} + b_{1k} x_1 + \dots$$
#
# By hand, here are the odds of "Too Much" against "Too Little", and
# their ratio to Australia's.

# %%
odds = observed["Too Much"] / observed["Too Little"]
by_country = lk.multinomial("poverty ~ country", survey)
print(f"USA against Australia, by hand: {odds['USA'] / odds['Australia']:.3f}")
print(f"exp(coefficient): {np.exp(by_country.coef['Too Much:countryUSA']):.3f}")

# %% [markdown] tags=["slide"]
# A coefficient is named for its answer and its term. With three answers there are two full sets.

# %%
multi = lk.multinomial("poverty ~ country + age + gender", survey)
multi.summary()

# %% [markdown]
# Every row is a comparison with "Too Little", and that makes them easy to misread.
#
# **Predict first:** `About Right:countryUSA` is almost exactly 0. Is an American as likely to say
# "About Right" as an Australian of the same age and gender?

# %%
women = pd.DataFrame({"country": ["Australia", "USA"], "age": 45, "gender": "female"})
multi.predict(women.set_axis(women["country"])).round(3)

# %% [markdown]
# No. The *ratio* of the first two columns is the same in both countries, which is all that the zero
# says. But "Too Much" takes a larger share in the USA, so both of the others shrink. To say what is
# more or less likely, always compute the probabilities.

# %% [markdown] tags=["exercise"]
# ### The missing comparison
#
# According to `multi`, by what factor are the odds of "Too Much" against **"About Right"**
# multiplied for someone who is 10 years older? Give one number.

# %% tags=["solution"]
age_gap = multi.coef["Too Much:age"] - multi.coef["About Right:age"]
decade_ratio = np.exp(10 * age_gap)

lk.exercise(
    "decade_ratio",
    points=2,
    mistakes={
        "np.exp(10 * multi.coef['Too Much:age'])": "That is against the reference, Too Little.",
        "np.exp(age_gap)": ("That is for one year. The question asks about ten.", 0.5),
        "1 / decade_ratio": "That is About Right against Too Much. Subtract the other way.",
        "10 * age_gap": "That is the change in log-odds. One more step makes it a factor.",
    },
    hints=[
        "Both slopes of `age` are measured against Too Little. What does their difference compare?",
        "Find the change in log-odds for ten years first, and exponentiate last.",
    ],
)

# %% [markdown] tags=["solution"]
# Both slopes are against "Too Little", so their difference compares the other two answers. Multiply
# it by 10 and exponentiate. Refitting with `reference="About Right"` gives the same.

# %% [markdown]
# ## The negative binomial (extension)
#
# We return to the visits to a doctor. Quasi-Poisson corrects the standard errors, but it is not a
# distribution, so it cannot give the probability of a count. The **negative binomial** distribution
# can. It describes Poisson counts whose means also vary between people, for reasons that the
# predictors do not record. Its variance is
#
# $$\mu + \frac{\mu^2}{\theta}$$
#
# The number $\theta$ (theta) is estimated from the data. A small $\theta$ means much
# overdispersion, and a very large one gives the Poisson distribution.

# %%
negbin = lk.glm("visits ~ health + chronic + insurance", people, family="negbin")
print(f"theta: {lk.glance(negbin)['theta']:.2f}")
lk.tidy(negbin, conf_int=True, exponentiate=True)[SHOWN].round(3)

# %% [markdown]
# The link is still the logarithm, so these are still rate ratios. The intervals are about as wide
# as the quasi-Poisson ones. The estimates move a little, because this model gives less weight to
# people with large means.
#
# The Poisson model predicted too few zeros. Its probability of a zero is $e^{-\mu}$. For the
# negative binomial it is
#
# $$P(0) = \left(\frac{\theta}{\theta + \mu}\right)^{\theta}$$

# %%
print(f"Observed share with no visits: {(people['visits'] == 0).mean():.3f}")
print(f"Expected by the Poisson model: {np.exp(-poisson.fitted).mean():.3f}")

# %% [markdown] tags=["exercise"]
# ### The expected share of zeros
#
# Write a function `zero_share(means, theta)`. `means` is a Series or array with each person's mean
# count. The function returns one number: the share of these people who are expected to have a count
# of zero, under the negative binomial distribution. Try it on `negbin.fitted` with the theta of
# `negbin`.


# %% tags=["solution"]
def zero_share(means, theta):
    return ((theta / (theta + means)) ** theta).mean()


print(f"{zero_share(negbin.fitted, lk.glance(negbin)['theta']):.3f}")

lk.exercise(
    "zero_share",
    replay=False,
    points=2,
    compare="[zero_share(pd.Series([0.5, 2.0, 9.0]), theta) for theta in (0.5, 3.0)]",
    mistakes={
        "lambda means, theta: (theta / (theta + means.mean())) ** theta": (
            "That is the probability at the average mean. Find each person's, and then average.",
            0.5,
        ),
        "lambda means, theta: ((theta / (theta + means)) ** theta).sum()": (
            "That is the expected number of zeros. Give their share.",
            0.5,
        ),
        "lambda means, theta: np.exp(-means).mean()": "That is the Poisson formula. Use theta.",
    },
    hints=[
        "Apply the formula for P(0) to all of `means` at once. In Python, a power is `**`.",
        "The expected share is the mean of those probabilities.",
    ],
)

# %% [markdown] tags=["solution"]
# The negative binomial expects 14.1% of people to make no visit. That is close to the observed
# 15.5%, where the Poisson model expected under 1%.

# %% [markdown]
# ## Probabilities for each class (extension)
#
# The coefficients of `multi` are hard to explain. The averaged probabilities and marginal effects
# of [Lab 6](06-interpreting-a-logistic-model.ipynb) work here too, with one row for each class.

# %%
by_gender = lk.margins(multi, at="gender")
by_gender.round(3)

# %%
of_gender = lk.marginal_effects(multi).loc["gendermale"]
of_gender[["class", *SHOWN]].round(3)

# %% [markdown]
# At the same age and in the same country, men say "Too Little" about 4.5 percentage points less
# often than women. Most of the difference goes to "About Right". The three effects add up to zero,
# because the three probabilities must add up to one.

# %% [markdown] tags=["exercise"]
# ### Answers by age
#
# Draw the **averaged** probability of each answer against age, according to `multi`, for ages 20,
# 30, and so on up to 90. Draw three lines in one plot, with age on the x axis. Label both axes, and
# give the Axes.

# %% tags=["solution"]
by_age = lk.margins(multi, at={"age": range(20, 91, 10)})
age_plot = lk.plots.margins(by_age)
age_plot.set(xlabel="Age (years)", ylabel="Averaged probability")

lk.exercise(
    "age_plot",
    points=2,
    mistakes={
        "lk.plots.margins(lk.margins(multi, {'age': range(20, 91, 10)}, others='means'))": (
            "Those are for one person at the means. Average over the real people.",
            0.5,
        ),
    },
    hints=[
        "Give `lk.margins` a dict that holds the ages.",
        "`lk.plots.margins` draws that table. So does seaborn's `lineplot`, with `hue='class'`.",
    ],
)

# %% [markdown] tags=["solution"]
# "Too Little" becomes less probable with age, and the other two answers become more probable. One
# survey cannot tell whether people change as they grow older, or whether generations differ.

# %% [markdown]
# ## One model for each class (extension)
#
# There is another way to handle several classes. **One-vs-rest** fits a separate logistic
# regression for each class, against all the other classes together.
#
# **Predict first:** will a person's three probabilities add up to 1?

# %%
separate = {}
for answer in survey["poverty"].cat.categories:
    this_or_rest = survey.assign(chosen=survey["poverty"] == answer)
    separate[answer] = lk.glm("chosen ~ country + age + gender", this_or_rest, "binomial").fitted
sums = pd.DataFrame(separate).sum(axis=1)
print(f"One-vs-rest: the sums run from {sums.min():.2f} to {sums.max():.2f}")

# %% [markdown]
# No, because nothing connects the three fits. scikit-learn's `OneVsRestClassifier` divides the
# probabilities by their sum afterwards. That is often enough for choosing the most probable class.
# The multinomial model fits all the classes together, so its probabilities always add up to 1, and
# it has one likelihood for tests. Prefer it when you want to interpret the model.
#
# ## Using the order (extension)
#
# The three answers have an order, which the multinomial model ignores. An **ordinal** model uses
# it. Cut the scale after any answer $k$, and you have a logistic regression, low against high:
#
# $$\log\frac{P(\text{answer} \le k)}{P(\text{answer} > k)} = t_k - (b_1 x_1 + b_2 x_2 + \dots)$$
#
# Each cut has its own **threshold** $t_k$, but all share the same slopes. That assumption is called
# **proportional odds**. Because of the minus sign, a positive slope moves people up the scale.

# %%
ordinal = lk.ordinal("poverty ~ country + age + gender", survey)
ordinal.coef.round(3)

# %% [markdown]
# Seven numbers replace twelve. At either cut, a man's odds of the higher side are $e^{0.163}$, or
# 1.18, times a woman's.
#
# Let us predict by hand for the Australian woman of 45, who is at the reference levels, so only the
# term for age remains. The formula gives her probability of being at or below each cut, and the
# gaps between those give each answer.

# %%
thresholds = ordinal.coef[["Too Little|About Right", "About Right|Too Much"]]
at_or_below = 1 / (1 + np.exp(-(thresholds - 45 * ordinal.coef["age"])))
print("By hand:", np.diff([0, *at_or_below, 1]).round(3))
ordinal.predict(women.set_axis(women["country"])).round(3)

# %% [markdown]
# The first row agrees with our calculation. `lk.margins` and `lk.marginal_effects` also take an
# ordinal model.

# %%
lk.marginal_effects(ordinal).loc["gendermale", ["class", "estimate"]].round(3)

# %% [markdown]
# One positive slope moves probability from the lowest answer towards the highest: men say "Too
# Little" about 4 percentage points less often, and each other answer about 2 points more often.

# %% [markdown] tags=["exercise"]
# ### At least about right
#
# According to `ordinal`, what is the probability that a `male` of 60 in `Norway` answers "About
# Right" **or higher**? Give one number between 0 and 1.

# %% tags=["solution"]
norwegian = pd.DataFrame({"country": ["Norway"], "age": [60], "gender": ["male"]})
his_answers = ordinal.predict(norwegian).iloc[0]
at_least_right = his_answers["About Right"] + his_answers["Too Much"]

lk.exercise(
    "at_least_right",
    mistakes={
        "his_answers['About Right']": "That is one answer alone. Include the one above it.",
        "his_answers['Too Little']": "That is the probability below the cut. We want the rest.",
        "1 - his_answers['Too Much']": "That is About Right or lower. Go up the scale instead.",
        "1 - multi.predict(norwegian)['Too Little']": "That is from `multi`. Use `ordinal`.",
    },
)

# %% [markdown] tags=["solution"]
# "About Right or higher" is everything above the first cut. Add the two upper probabilities, or
# subtract the lowest from 1.

# %% [markdown]
# ## Are the odds proportional? (extension)
#
# We can check the assumption by making each cut ourselves, and fitting two separate logistic
# regressions. If it holds, their slopes will differ only by chance.

# %%
slopes = {"ordinal": ordinal.coef}
for cut in ["Too Little", "About Right"]:
    halves = survey.assign(above=survey["poverty"] > cut)
    slopes[f"above {cut}"] = lk.glm("above ~ country + age + gender", halves, "binomial").coef
pd.DataFrame(slopes).dropna().round(3)

# %% [markdown]
# The slope of age is fairly steady. Those of the countries are not: Norway is close to Australia at
# the first cut, and far below it at the second. Here is what that does to the predictions.

# %%
models = {"Multinomial": multi, "Ordinal": ordinal}
too_much = pd.DataFrame({name: model.predict(survey)["Too Much"] for name, model in models.items()})
shares = too_much.groupby(survey["country"], observed=True).mean()
ax = shares.plot.bar(rot=0, xlabel="Country", ylabel='Share who say "Too Much"')
ax.plot(observed["Too Much"].to_numpy(), "k_", markersize=55, label="Observed")
ax.legend(markerscale=0.4)
plt.show()

# %% [markdown]
# The multinomial model matches the observed shares, as it must with a coefficient for every country
# and answer. The ordinal model gives Norway and Sweden more than three times their real share.
#
# Does the better fit justify five more coefficients? Akaike's information criterion,
# $\text{AIC} = -2 \log L + 2k$, adds a penalty for each of the $k$ coefficients to the deviance. A
# lower value is better. The baseline gives everyone the same three probabilities.

# %%
baseline = lk.multinomial("poverty ~ 1", survey)
for name, model in {"Baseline": baseline, **models}.items():
    print(f"{name:>11}: {len(model.coef):2} coefficients, AIC {lk.glance(model)['aic']:.0f}")

# %% [markdown]
# Both models are better than the baseline. The multinomial model has by far the lowest AIC, even
# after the penalty for its extra coefficients.

# %% [markdown] tags=["exercise"]
# ### Which would you report?
#
# A colleague says: "The answers are ordered, so the ordinal model must be the right one." Reply in
# three or four sentences. Use one country as your evidence, and say when you would agree.

# %% [markdown] tags=["solution"]
# An order makes the ordinal model possible, but it also assumes that each predictor shifts every
# cut by the same amount. Norwegians say "Too Little" about as often as Australians, yet only 3% say
# "Too Much", against 16%. One slope cannot describe both facts, so the ordinal model overstates
# that share, and its AIC is about 360 worse. I would report the multinomial model's probabilities
# here, and prefer the ordinal model where the slopes at the separate cuts were alike.

# %% tags=["solution"]
lk.exercise(
    "which_model",
    written=True,
    rubric={
        "States the assumption: each predictor has the same slope at every cut": 1,
        "Gives evidence against it from a named country": 1,
        "Would agree if the slopes at the separate cuts were similar, or the AIC no worse": 1,
    },
)

# %% [markdown]
# ## An order of your own (extension)
#
# A factor's stored order is not always its natural order. Look at `people["health"].cat.categories`
# before you start.

# %% [markdown] tags=["exercise"]
# ### Ordering health
#
# In `people`, model self-rated `health` by `chronic` and `school` (years of schooling) with an
# ordinal model, in which a positive slope means **better** health. Give the fitted model.
# `lk.order_levels(column, [lowest, ..., highest])` declares an order.

# %% tags=["solution"]
worst_first = ["poor", "average", "excellent"]
rated = people.assign(health=lk.order_levels(people["health"], worst_first))
health_fit = lk.ordinal("health ~ chronic + school", rated)
backwards = people.assign(health=lk.order_levels(people["health"], worst_first[::-1]))
stored_order = people["health"].cat.categories
as_stored = people.assign(health=lk.order_levels(people["health"], stored_order))

lk.exercise(
    "health_fit",
    points=2,
    insist="event",
    mistakes={
        "lk.ordinal(health_fit.formula, backwards)": (
            "The order is reversed. Start at the worst.",
            0.5,
        ),
        "lk.ordinal(health_fit.formula, as_stored)": (
            "The stored order starts at `average`. List the levels from worst to best."
        ),
        "lk.multinomial(health_fit.formula, people)": "That model ignores the order.",
    },
    hints=["Replace `health` by its ordered version with `people.assign`, and fit to that table."],
)

# %% [markdown] tags=["solution"]
# The stored order starts at `average`, which is a good reference but not the bottom of the scale.
# With the order declared, chronic conditions move people down and schooling moves them up. A fit by
# statsmodels' `OrderedModel` with `distr="logit"` is the same model, and is accepted too.

# %% [markdown]
# ## Recap
#
# | Response | Model | $e^b$ multiplies |
# |---|---|---|
# | A count | Poisson; if overdispersed, quasi-Poisson or negative binomial | the mean count |
# | A count with an exposure | The same, with `offset(log(exposure))` | the rate |
# | Classes | Multinomial | the odds of one class against the reference |
# | Ordered classes | Ordinal, if the odds are proportional | the odds of being above any cut |
#
# ## Limits of the method
#
# - Quasi-Poisson has no likelihood, and so no AIC. If even the negative binomial predicts too few
#   zeros, try a *hurdle* model, which has a separate logistic regression for zero against the rest.
# - A multinomial model needs plenty of rows in every class. An empty cell causes separation.
# - These are comparisons, not causes. People who expect to need a doctor may buy more insurance.
#
# ## Without labkit
#
# In statsmodels, `scale="X2"` makes a Poisson fit quasi-Poisson. Its multinomial model needs the
# classes as numbers, and its ordinal model is `OrderedModel`.

# %%
import statsmodels.api as sm
from statsmodels.miscmodels.ordinal_model import OrderedModel

plain = sm.GLM.from_formula(poisson.formula, people, family=sm.families.Poisson()).fit(scale="X2")
print(f"Insurance: rate ratio {np.exp(plain.params['insurance[T.yes]']):.3f}")
print(f"Dispersion: {plain.scale:.2f}")

# %%
coded = survey.assign(poverty=survey["poverty"].cat.codes)
plain_multi = sm.MNLogit.from_formula(multi.formula, coded).fit(disp=False)
plain_ordinal = OrderedModel.from_formula(multi.formula, survey, distr="logit")
print(f"Multinomial AIC: {plain_multi.aic:.0f}")
print(f"Ordinal AIC: {plain_ordinal.fit(method='newton', disp=False).aic:.0f}")

# %% [markdown]
# All four figures agree with ours. The negative binomial is `sm.NegativeBinomial`, whose `alpha` is
# $1 / \theta$. For R, save each of the three tables first, as in
# `people.to_csv("people.csv", index=False)`:
#
# ```r
# people <- read.csv("people.csv")
# summary(glm(visits ~ health + chronic + insurance, quasipoisson, people))
# MASS::glm.nb(visits ~ health + chronic + insurance, people)
# glm(Claims ~ Age + offset(log(Holders)), poisson, read.csv("policies.csv"))
#
# survey <- read.csv("survey.csv")
# survey$poverty <- ordered(survey$poverty, c("Too Little", "About Right", "Too Much"))
# nnet::multinom(poverty ~ country + age + gender, survey)
# MASS::polr(poverty ~ country + age + gender, survey)
# ```
