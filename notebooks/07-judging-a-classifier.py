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
#     minutes: 180
#     prerequisites: [05-logistic-regression]
#     summary: Score a classifier on new cases, choose its threshold, and check its probabilities.
# ---

# %% [markdown]
# # Lab 7: Judging a classifier
#
# A **classifier** is a rule that predicts a class, such as "Yes" or "No". A bank wants to know
# which customers will *default*, which means that they fail to repay their credit card debt. We
# will build a classifier that is right 97% of the time. **Is that a good result?**
#
# By the end you can:
#
# - read a confusion matrix, and compare each of its scores with a baseline;
# - choose a threshold from the costs of the two kinds of error;
# - judge whether probabilities put the cases in the right order, and whether they are accurate;
# - estimate a model's score on new cases, with a test set or by cross-validation.
#
# New tools: `lk.split`, `lk.classify`, `lk.confusion`, `lk.threshold_table`, `lk.auc`,
# `lk.log_loss`, `lk.brier`, `lk.compare_models`, `lk.folds`, `lk.cross_validate`, and four plots in
# `lk.plots`.
#
# **Core (90 minutes):** work from the start to the end of "Cross-validation", and then read the
# recap and the limits. The sections marked "(extension)" take about 90 minutes more.

# %% [markdown] tags=["notes"]
# The core takes 90 minutes: the customers and the split 10, the confusion matrix 7, four scores 15,
# the threshold and its two exercises 28, the AUC 8, log loss 7, cross-validation 12, the recap 3.
#
# The extensions take 90: F1 and kappa 15, precision 10, other costs 20, calibration 15, the wells
# 25, "Without labkit" 5. The wells are good homework. Assign the section on calibration if you will
# teach [Lab 8](08-imbalanced-classes.ipynb).
#
# Start with a vote on the opening question, and vote again after the no-information rate.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import labkit as lk

# %% [markdown]
# ## The customers
#
# These 10,000 customers are simulated. For each we know the balance (the debt on the card), the
# yearly income, and whether they are a student. The amounts are in dollars.

# %%
credit = lk.load("default")
credit.groupby("default", observed=True).agg(
    customers=("balance", "size"), mean_balance=("balance", "mean"), mean_income=("income", "mean")
).round().astype(int)

# %% [markdown]
# One customer in thirty defaults. We will call them *defaulters*, and the others *payers*.
# Defaulters owe about twice as much as payers, and have about the same income.
#
# ## Training and test sets
#
# The bank cares about its *future* customers. To represent them, we set aside 40% of the rows as a
# **test set**. We fit the model to the other rows, the **training set**. `lk.split` chooses the
# rows at random, and returns the training set first. With the same `seed`, everyone gets the same
# split. An extension of [Lab 2](02-linear-regression.ipynb) does this for a linear model.

# %%
credit_train, credit_test = lk.split(credit, test=0.4, seed=1)
credit_fit = lk.glm("default ~ balance + student", credit_train, family="binomial")
print(f"{len(credit_train)} training rows, {len(credit_test)} test rows")
print(f"The event is {credit_fit.event}")

# %% [markdown] tags=["slide"]
# Why do we not use every row for fitting? Let us make the mistake that a test set prevents. We add
# 30 columns of random numbers, and fit a model with all the columns to only 500 customers. A dot in
# a formula means "every other column".

# %%
noise = pd.DataFrame(np.random.RandomState(1).normal(size=(len(credit), 30))).add_prefix("noise")
few = credit_train.head(500).join(noise)
rivals = {
    "plain": lk.glm("default ~ balance + student", few, family="binomial"),
    "with noise": lk.glm("default ~ .", few, family="binomial"),
}

# %% [markdown]
# **Accuracy** is the share of customers whose class a model predicts correctly. Here each model
# predicts the class that it finds more probable. `lk.compare_models` scores several models on the
# rows that we give it.
#
# **Predict first:** which model is more accurate on those 500 customers? And on the test set?

# %%
on_few = lk.compare_models(rivals, few)["accuracy"]
on_test = lk.compare_models(rivals, credit_test.join(noise))["accuracy"]
pd.DataFrame({"its own 500 rows": on_few, "the test set": on_test}).round(3)

# %% [markdown]
# On its own rows, the model with noise makes a third as many errors as the plain model. On new rows
# it makes twice as many. It has learnt chance patterns in its sample. This is called
# **overfitting**.
#
# ## The confusion matrix
#
# We return to `credit_fit`. It gives each customer a probability of default, but the bank needs a
# decision. A first rule is to **flag** a customer (to predict "Yes") if the probability is above
# one half. That limit is the **threshold**.

# %%
credit_truth = credit_test["default"]
credit_risk = credit_fit.predict(credit_test)
credit_class = lk.classify(credit_risk, threshold=0.5)
credit_counts = pd.crosstab(credit_class, credit_truth, rownames=["predicted"])
credit_counts

# %% [markdown]
# This is the **confusion matrix**. A prediction is *positive* if it flags the customer, and *true*
# if it is correct. This gives each of the four cells a name:
#
# | | Really a payer | Really a defaulter |
# |---|---|---|
# | **Not flagged** | True negative, TN | False negative, FN: a **miss** |
# | **Flagged** | False positive, FP: a **false alarm** | True positive, TP |
#
# With $n$ customers in all, $\text{accuracy} = (TP + TN) / n$.

# %%
tp, fp = credit_counts.loc["Yes", "Yes"], credit_counts.loc["Yes", "No"]
fn, tn = credit_counts.loc["No", "Yes"], credit_counts.loc["No", "No"]
print(f"{tp} defaulters found, {fn} misses, {fp} false alarms")
print(f"Accuracy {(tp + tn) / len(credit_test):.4f}")

# %% [markdown]
# This is the 97% from the introduction.
#
# **Predict first:** how accurate is a rule that ignores the data, and always says "No"?

# %%
print(f"Always saying No: {(credit_truth == 'No').mean():.4f}")

# %% [markdown]
# The share of the most common class is the **no-information rate**. It is the **baseline** for
# accuracy: the score that we can get without a model. Our model is less than one percentage point
# above it. When an event is rare, accuracy mostly measures how rare it is.
#
# ## Four scores that say more
#
# Each of these divides one correct cell by the total of its column or of its row.
#
# | Score | In words | Formula |
# |---|---|---|
# | **Sensitivity**, or **recall** | The share of the defaulters whom we flag | $TP / (TP + FN)$ |
# | **Specificity** | The share of the payers whom we do not flag | $TN / (TN + FP)$ |
# | **Precision** | The share of those flagged who default | $TP / (TP + FP)$ |
# | **Negative predictive value** | The share of those not flagged who pay | $TN / (TN + FN)$ |

# %%
print(f"Sensitivity               {tp / (tp + fn):.3f}")
print(f"Specificity               {tn / (tn + fp):.3f}")
print(f"Precision                 {tp / (tp + fp):.3f}")
print(f"Negative predictive value {tn / (tn + fn):.3f}")

# %% [markdown]
# Most flags are correct, but we miss two defaulters in three. Accuracy did not show that. Always
# saying "No" has a sensitivity of 0 and a specificity of 1, so always report these two together.

# %% [markdown] tags=["slide"]
# `lk.confusion` makes the matrix, and keeps its scores in `.metrics`. Always check which class is
# the event: with the other class as the event, sensitivity and specificity change places.

# %%
credit_result = lk.confusion(credit_truth, credit_class)
print(f"The event is {credit_result.event}")
credit_result.metrics[["sensitivity", "specificity", "precision", "neg_pred_value"]].round(3)

# %% [markdown] tags=["notes"]
# Students confuse sensitivity and precision more than any other pair. Have them say the denominator
# aloud: "of the defaulters", "of those flagged". Warn them that scikit-learn prints this matrix
# with the truth in the rows.

# %% [markdown] tags=["exercise"]
# ### The students
#
# Does the model work equally well for students? Among the **students** in `credit_test`, compute
# the sensitivity and the precision of `credit_fit` at a threshold of 0.5. Give a dict of two
# proportions, with the keys `sensitivity` and `precision`.

# %% tags=["solution"]
students = credit_test.query("student == 'Yes'")
student_class = lk.classify(credit_fit.predict(students))
student_metrics = lk.confusion(students["default"], student_class).metrics
student_scores = student_metrics[["sensitivity", "precision"]].to_dict()

lk.exercise(
    "student_scores",
    points=2,
    mistakes={
        "credit_result.metrics[['sensitivity', 'precision']].to_dict()": (
            "That is for all the test customers. Keep only the students first."
        ),
        "{'sensitivity': student_scores['precision'], 'precision': student_metrics['recall']}": (
            "The two are swapped. Sensitivity is a share of the defaulters, and precision is a "
            "share of those flagged.",
            0.5,
        ),
        "{'sensitivity': student_metrics['specificity']}": (
            "That is a share of the payers. The event is `Yes`."
        ),
    },
    hints=["Keep the rows of `credit_test` where `student` is `Yes`, and predict for those rows."],
)

# %% [markdown] tags=["solution"]
# Filter the test set, predict for those rows, and count again. The model is not refitted. The
# sensitivity is about the same as for all customers, and the precision is a little lower. But only
# 25 students were flagged, so that difference could easily be chance.

# %% [markdown]
# ## Choosing a threshold
#
# The threshold does not have to be one half. The same probabilities give a different classifier at
# every threshold.

# %%
lk.plots.threshold(credit_truth, credit_risk, metrics=["sensitivity", "specificity", "precision"])

# %% [markdown]
# With a lower threshold we find more defaulters, but more of our flags are wrong. At the far right,
# precision is unstable because very few customers are flagged.
#
# The best threshold depends on what the errors cost. Suppose that a miss costs 900 dollars and a
# false alarm costs 100. For a customer with probability $p$, not flagging costs $900p$ on average,
# and flagging costs $100(1 - p)$. So flagging is cheaper when
#
# $$p > \frac{\text{cost of a false alarm}}{\text{cost of a false alarm} + \text{cost of a miss}}
# = \frac{100}{100 + 900} = 0.1.$$

# %%
errors = lk.threshold_table(credit_truth, credit_risk, [0, 0.02, 0.1, 0.3, 0.5, 1])
errors["cost_per_customer"] = (900 * errors["fn"] + 100 * errors["fp"]) / len(credit_test)
errors[["fn", "fp", "accuracy", "cost_per_customer"]].round(3)

# %% [markdown]
# The first and last rows are the baselines: flag everyone, and flag no one. The threshold of 0.1 is
# the cheapest here, although its accuracy is *below* the no-information rate.
#
# We calculated 0.1 from the costs, before we saw this table. If you search for a threshold instead,
# search on the training set. A test set that was used for a choice gives too good a score.
#
# The next exercise asks for a function. `def name(arguments):` starts one, and `return` gives its
# result; [Lab 0](00-inference-by-simulation.ipynb) explains this with examples.

# %% [markdown] tags=["exercise"]
# ### A function for the cost
#
# Write a function `average_cost(truth, probability, threshold, miss_cost)`. `truth` is a Series of
# `"Yes"` and `"No"`, and `probability` is a Series for the same customers. A customer is flagged if
# their probability is above `threshold`. A miss costs `miss_cost` dollars, and a false alarm costs
# 100. The function returns the cost per customer, as one number.
#
# Try to use only pandas. `average_cost(credit_truth, credit_risk, 0.1, 900)` should agree with the
# table above.


# %% tags=["solution"]
def average_cost(truth, probability, threshold, miss_cost):
    is_flagged = probability > threshold
    misses = ((truth == "Yes") & ~is_flagged).sum()
    false_alarms = ((truth == "No") & is_flagged).sum()
    return (miss_cost * misses + 100 * false_alarms) / len(truth)


lk.exercise(
    "average_cost",
    points=3,
    compare=(
        "[average_cost(credit_truth.head(n), credit_risk.head(n), threshold, cost)"
        " for n, threshold, cost in [(4000, 0.1, 900), (4000, 0.4, 500), (1000, 0.2, 2000)]]"
    ),
    mistakes={
        "lambda y, p, t, c: average_cost(y, p, t, c) * len(y)": (
            "That is the total cost. Divide it by the number of customers.",
            0.5,
        ),
        "lambda y, p, t, c: average_cost(y, p, t, c) * len(y) / 4000": (
            "Divide by the length of `truth`, so that the function works for any customers.",
            0.5,
        ),
        "lambda y, p, t, c: average_cost(credit_truth, credit_risk, t, c)": (
            "Inside the function, use its arguments `truth` and `probability`.",
            0.5,
        ),
        "lambda y, p, t, c: average_cost(y, p, t, 900)": (
            "The cost of a miss is not always 900. Use the argument `miss_cost`.",
            0.5,
        ),
        "lambda y, p, t, c: average_cost(y, p, 0.5, c)": (
            "That always uses a threshold of 0.5. Use the argument `threshold`."
        ),
        "lambda y, p, t, c: average_cost(y, p, t, 100 * 100 / c) * c / 100": (
            "The two costs are swapped. A miss is a defaulter who is not flagged."
        ),
    },
    hints=[
        "`probability > threshold` is `True` for each flagged customer.",
        "For Series of `True` and `False`, `&` means *and*, `~` means *not*, and `.sum()` counts "
        "the `True` values. Put each comparison in parentheses.",
        'The number of misses is `((truth == "Yes") & (probability <= threshold)).sum()`.',
    ],
)

# %% [markdown] tags=["solution"]
# Count each kind of error, multiply each count by its cost, and divide the total by the number of
# customers. The function uses only its arguments, so it works for any model and any set of rows.

# %% [markdown] tags=["exercise"]
# ### A note to the manager
#
# The manager writes: "At a threshold of 0.1, your model is less accurate than flagging nobody. Why
# should I use it?" Reply in three or four sentences, with numbers from this lab.

# %% [markdown] tags=["solution"]
# Flagging nobody is 96.5% accurate only because default is rare, and it misses all 140 defaulters
# in the test set. At 0.1 the model finds about three in four of them, with about 200 false alarms.
# Accuracy counts the two errors equally, but a miss costs us nine times as much as a false alarm.
# With those costs, the model lowers the cost per customer from 31.50 dollars to about 13.

# %% tags=["solution"]
lk.exercise(
    "manager_note",
    written=True,
    rubric={
        "Explains that flagging nobody is accurate only because default is rare": 1,
        "Argues from the unequal costs, and compares the cost or the misses of the two rules": 1,
    },
)

# %% [markdown]
# ## Every threshold at once
#
# Even if the costs are unknown, we can ask whether a model puts the customers in the right *order*.
# Choose one defaulter and one payer at random. The **AUC** is the chance that the defaulter has the
# higher probability. A tie counts as one half:
#
# $$\text{AUC} = P(p_\text{defaulter} > p_\text{payer})
# + \tfrac{1}{2} P(p_\text{defaulter} = p_\text{payer}).$$
#
# Guessing scores 0.5, and a perfect order scores 1. To compute it by hand, we compare every pair.

# %%
of_defaulters = credit_risk[credit_truth == "Yes"].to_numpy()
of_payers = credit_risk[credit_truth == "No"].to_numpy()
gaps = np.subtract.outer(of_defaulters, of_payers)  # one difference for each pair
print(f"By hand: {(gaps > 0).mean() + (gaps == 0).mean() / 2:.4f}, from {gaps.size:,} pairs")
print(f"lk.auc:  {lk.auc(credit_truth, credit_risk):.4f}")

# %% [markdown] tags=["slide"]
# AUC stands for "area under the curve". The curve is the **ROC curve**, which has a point for each
# threshold. It shows the sensitivity against the **false positive rate**, $1 - \text{specificity}$,
# which is the share of the payers whom we flag.

# %%
lk.plots.roc(credit_truth, credit_risk)

# %% [markdown]
# Guessing gives the diagonal, and a perfect model reaches the top left corner. Ours is near that
# corner: it can find 80% of the defaulters while it flags only about 7% of the payers.
#
# ## Log loss
#
# The AUC uses only the order of the probabilities. **Log loss** also uses their size. Let $q_i$ be
# the probability that the model gave to the class that customer $i$ really has. Then
#
# $$\text{log loss} = -\frac{1}{n} \sum_{i=1}^n \log q_i.$$
#
# Lower is better, and a confident wrong prediction adds a lot. This is the deviance of
# [Lab 5](05-logistic-regression.ipynb), divided by $2n$.

# %%
given_to_truth = np.where(credit_truth == "Yes", credit_risk, 1 - credit_risk)
print(f"Log loss by hand: {-np.log(given_to_truth).mean():.4f}")

# %% [markdown] tags=["slide"]
# This number needs a baseline too. The **null model** has no predictors, so it gives every customer
# the training set's rate of default.

# %%
credit_null = lk.glm("default ~ 1", credit_train, family="binomial")
test_scores = lk.compare_models({"null": credit_null, "balance + student": credit_fit}, credit_test)
test_scores[["accuracy", "auc", "log_loss"]].round(4)

# %% [markdown]
# The two models have almost the same accuracy, but ours has about half the log loss.
#
# ## Cross-validation
#
# Should `income` be in the model? If we tried every idea on the test set and kept the best, its
# test score would be too good. We need to compare the ideas using only the training set.
#
# **Cross-validation** does that. Divide the training rows at random into five parts, called
# **folds**. *Hold out* one fold: fit to the other four, and score the predictions for that fold.
# Repeat for each fold. With `stratify`, every fold gets about the same share of defaulters.

# %%
credit_folds = lk.folds(credit_train, k=5, seed=1, stratify="default")
for k in range(1, 6):
    held_out, others = credit_train[credit_folds == k], credit_train[credit_folds != k]
    fold_fit = lk.glm("default ~ balance + student", others, family="binomial")
    print(f"Fold {k}: log loss {lk.log_loss(held_out['default'], fold_fit.predict(held_out)):.4f}")

# %% [markdown] tags=["slide"]
# Every row has been predicted once, by a model that was not fitted to it. `lk.cross_validate` runs
# this loop for us. Its `.table` has the scores in each fold, and its `.scores` has the scores of
# all the held-out predictions together. Let us compare four models. `1` is the null model.

# %%
losses = {}
for terms in ["1", "balance", "balance + student", "balance + student + income"]:
    candidate = lk.glm(f"default ~ {terms}", credit_train, family="binomial")
    losses[terms] = lk.cross_validate(candidate, credit_train, folds=credit_folds).table["log_loss"]
by_fold = pd.DataFrame(losses).T
by_fold.assign(mean=by_fold.mean(axis=1)).round(4)

# %% [markdown]
# The third row agrees with our loop. Balance gives nearly all of the improvement over the null
# model. Being a student helps a little on average, though not in every fold, and income does not
# help. The folds differ from each other far more than the last three models do. So give every model
# the same folds, and compare within a column.
#
# This is the end of the core. You can go to the recap now, or continue with the extensions.
#
# ## F1, kappa and other scores (extension)
#
# Three scores summarise a confusion matrix in one number. For each, 1 is perfect.
#
# **Balanced accuracy** is the mean of sensitivity and specificity. It treats the two classes as
# equally important, whatever their sizes. Always saying "No" scores 0.5.
#
# **F1** is the harmonic mean of precision and sensitivity. It is high only if both are high, and it
# ignores the true negatives.
#
# $$F_1 = \frac{2 \times \text{precision} \times \text{sensitivity}}
# {\text{precision} + \text{sensitivity}}$$

# %%
(tn, fn), (fp, tp) = credit_counts.to_numpy()
sensitivity, specificity, precision = tp / (tp + fn), tn / (tn + fp), tp / (tp + fp)
print(f"Balanced accuracy {(sensitivity + specificity) / 2:.4f}")
print(f"F1                {2 * precision * sensitivity / (precision + sensitivity):.4f}")

# %% [markdown] tags=["slide"]
# **Kappa** compares our accuracy with that of a rule that flags the same number of customers, but
# chooses them at random. Let $f$ be the share of customers who are flagged, and $d$ the share who
# default, which is called the **prevalence**. On average, the random rule has the accuracy
# $a_0 = fd + (1 - f)(1 - d)$. Then
#
# $$\kappa = \frac{\text{accuracy} - a_0}{1 - a_0}.$$
#
# Kappa is 0 if we make as many errors as the random rule, and 1 if we make none.

# %%
n = tn + fn + fp + tp
share_flagged, prevalence = (tp + fp) / n, (tp + fn) / n
by_chance = share_flagged * prevalence + (1 - share_flagged) * (1 - prevalence)
print(f"Accuracy of the random rule {by_chance:.4f}")
print(f"Kappa {((tp + tn) / n - by_chance) / (1 - by_chance):.4f}")

# %% [markdown]
# So we make 45% fewer errors than the random rule. The full result of `lk.confusion` agrees:

# %%
credit_result

# %% [markdown]
# It has a few more lines:
#
# | Line | Meaning |
# |---|---|
# | `accuracy_low`, `accuracy_high` | A 95% confidence interval for the accuracy |
# | `accuracy_p_value` | Small if the accuracy is clearly above the no-information rate |
# | `mcnemar_p_value` | Small if misses and false alarms are clearly not equally common |
# | `pos_pred_value` | Positive predictive value, another name for precision |
# | `detection_prevalence` | The share of all customers who are flagged, $(TP + FP) / n$ |
# | `detection_rate` | The share of all customers who default and are flagged, $TP / n$ |
#
# ## Precision when the event is rare (extension)
#
# The **precision-recall curve** shows precision against recall (sensitivity), with a point for each
# threshold. **Average precision** (AP) summarises it. Use each defaulter's probability in turn as
# the lowest that is flagged, and take the mean of those precisions. Guessing gives a precision, and
# an AP, near the share of customers who default.

# %%
lk.plots.precision_recall(credit_truth, credit_risk)

# %% [markdown]
# At a recall of 80%, only about three flags in ten are correct. We flag only 7% of the payers
# there, but the payers are so many that their false alarms are most of the flags. The ROC curve
# does not show this, so look at both curves when the event is rare.

# %% [markdown] tags=["exercise"]
# ### A safer bank
#
# Suppose that a classifier keeps its sensitivity and its specificity, but is used at a bank where
# default is ten times rarer. What happens to its precision?

# %% tags=["solution"]
rarer_default = "c"

lk.exercise(
    "rarer_default",
    choices=["It stays the same", "It rises", "It falls"],
    mistakes={
        '"a"': "Precision uses both columns of the matrix. Divide the `Yes` column by ten.",
        '"b"': "Accuracy may rise. But which become fewer: the correct flags, or the false alarms?",
    },
)

# %% [markdown] tags=["solution"]
# There are a tenth as many true positives, and about as many false alarms as before. With our
# counts, 48 correct flags in 66 would become about 5 in 23. So precision depends on the population
# as well as on the model.

# %% [markdown]
# ## Other costs (extension)
#
# At another bank a miss costs 1,900 dollars, and a false alarm still costs 100. Your function
# `average_cost` can help with both of these exercises.

# %% [markdown] tags=["exercise"]
# ### The cost at the best threshold
#
# Calculate the best threshold from these two costs. What is the cost per customer of using it on
# the test set, with the probabilities `credit_risk`? Give one number, in dollars.

# %% tags=["solution"]
cost_each = average_cost(credit_truth, credit_risk, 100 / (100 + 1900), 1900)

lk.exercise(
    "cost_each",
    mistakes={
        "average_cost(credit_truth, credit_risk, 0.1, 1900)": (
            "That keeps the threshold of 0.1. When a miss costs more, the threshold changes."
        ),
        "average_cost(credit_truth, credit_risk, 0.5, 1900)": (
            "That uses a threshold of 0.5, which is best only when the two costs are equal."
        ),
        "cost_each * len(credit_test)": (
            "That is the total. Divide it by the number of customers.",
            0.5,
        ),
        "average_cost(credit_truth, credit_risk, 0.05, 100 / 19) * 19": (
            "The costs are swapped. A miss is a false negative, `fn`."
        ),
        "average_cost(credit_truth, credit_risk, 1 / 19, 1900)": (
            "For the threshold, divide by the sum of the two costs.",
            0.5,
        ),
        "0.05": "That is the threshold. Now find the cost of the errors at that threshold.",
        "average_cost(credit_truth, credit_risk, 0.05, 900)": (
            "The threshold is right, but that uses the first bank's cost of a miss.",
            0.5,
        ),
    },
)

# %% [markdown] tags=["solution"]
# The threshold is 100 / (100 + 1,900) = 0.05. The more a miss costs, the lower the threshold is.

# %% [markdown] tags=["exercise"]
# ### Draw the cost curve
#
# Would a search find a similar threshold? A search must use the **training** set. For each
# threshold in `np.linspace(0.01, 0.5, 50)`, compute this bank's cost per customer on
# `credit_train`, with probabilities from `credit_fit`. Draw the cost against the threshold as a
# line, and label both axes. Give the Axes.

# %% tags=["solution"]
cutoffs = np.linspace(0.01, 0.5, 50)
train_risk = credit_fit.predict(credit_train)
train_costs = [average_cost(credit_train["default"], train_risk, t, 1900) for t in cutoffs]
cost_curve = plt.subplots()[1]
cost_curve.plot(cutoffs, train_costs)
cost_curve.set(xlabel="Threshold", ylabel="Cost per customer (dollars)")

lk.exercise(
    "cost_curve",
    points=2,
    mistakes={
        "pd.Series({t: average_cost(credit_truth, credit_risk, t, 1900) for t in cutoffs})"
        ".plot(ax=plt.subplots()[1], xlabel='Threshold', ylabel='Cost')": (
            "That curve is for the test set. Search on `credit_train`.",
            0.5,
        ),
    },
    hints=[
        "Predict for `credit_train`. Then make a list of 50 costs, one for each threshold.",
        "Start with `figure, cost_curve = plt.subplots()`. Then use `cost_curve.plot(x, y)` and "
        "`cost_curve.set(xlabel=..., ylabel=...)`.",
    ],
)

# %% [markdown] tags=["solution"]
# The curve is lowest near the calculated threshold of 0.05. It is uneven there, so its exact lowest
# point is partly chance. At a threshold of 0.5 the cost is more than twice as high.

# %% [markdown]
# ## Calibration (extension)
#
# The **Brier score** is another score for probabilities. It is their mean squared error, where the
# outcome $y_i$ is 1 for a defaulter and 0 for a payer. Lower is better.
#
# $$\text{Brier score} = \frac{1}{n} \sum_{i=1}^n (y_i - p_i)^2$$

# %%
defaulted = (credit_truth == "Yes").astype(int)
print(f"By hand:        {((defaulted - credit_risk) ** 2).mean():.4f}")
print(f"lk.brier:       {lk.brier(credit_truth, credit_risk):.4f}")
print(f"The null model: {lk.brier(credit_truth, credit_null.predict(credit_test)):.4f}")

# %% [markdown] tags=["slide"]
# **Predict first:** someone divides all of our probabilities by three. What happens to the AUC, the
# log loss and the Brier score?

# %%
versions = {"Our model": credit_risk, "Divided by 3": credit_risk / 3}
for name, values in versions.items():
    auc = lk.auc(credit_truth, values)
    loss, brier = lk.log_loss(credit_truth, values), lk.brier(credit_truth, values)
    print(f"{name:13} AUC {auc:.4f}, log loss {loss:.4f}, Brier {brier:.4f}")

# %% [markdown]
# The order is the same, so the AUC does not change. The other two scores get worse. To see what is
# wrong, group the customers by their probability, and count how many really defaulted. Here is one
# group, for our model:

# %%
in_group = credit_risk.between(0.2, 0.4)
print(f"{in_group.sum()} customers have a probability from 0.2 to 0.4")
print(f"Their mean probability:          {credit_risk[in_group].mean():.2f}")
print(f"The share of them who defaulted: {defaulted[in_group].mean():.2f}")

# %% [markdown] tags=["slide"]
# A model is **calibrated** if these two numbers agree in every group, apart from chance. A
# calibration plot has a point for each group, with a vertical line for its 95% confidence interval.

# %%
ax = lk.plots.calibration(credit_truth, versions, bins=5)
ax.legend(loc="lower right")
plt.show()

# %% [markdown]
# For our model, every 95% interval includes the diagonal. After dividing by three, the points lie
# above it: default is more common than the probabilities say. This matters, because our formula for
# the threshold assumes that the probabilities are right.
#
# ## Your turn: wells (extension)
#
# Households in Bangladesh were told that the water in their well contained arsenic, a poison.
# `switch` says whether they changed to another well. `arsenic` is the level in their own well, and
# `distance` is the distance to the nearest safe well, in metres.

# %%
wells = lk.load("wells")
wells_train, wells_test = lk.split(wells, test=0.4, seed=1)
wells_train["switch"].value_counts()

# %% [markdown] tags=["exercise"]
# ### A model for the wells
#
# Fit a logistic regression of `switch` on `arsenic` and `distance`, so that it can be tested fairly
# on `wells_test`. Give the fitted model.

# %% tags=["solution"]
wells_fit = lk.glm("switch ~ arsenic + distance", wells_train, family="binomial")

lk.exercise(
    "wells_fit",
    mistakes={
        "lk.refit(wells_fit, data=wells)": "That uses the test rows too. Fit to `wells_train`.",
        "lk.refit(wells_fit, data=wells_test)": "That uses the test rows. Fit to `wells_train`.",
    },
)

# %% [markdown] tags=["solution"]
# The model is fitted to the training rows only, so the test rows are new to it.

# %% [markdown] tags=["exercise"]
# ### Better than the baseline?
#
# Score `wells_fit` on `wells_test`. Give a dict of three numbers between 0 and 1: its `accuracy` at
# a threshold of 0.5, the test set's no-information rate as `baseline`, and its `auc`.

# %% tags=["solution"]
wells_row = lk.compare_models({"wells": wells_fit}, wells_test).iloc[0]
wells_scores = {
    "accuracy": wells_row["accuracy"],
    "baseline": wells_test["switch"].value_counts(normalize=True).max(),
    "auc": wells_row["auc"],
}

lk.exercise(
    "wells_scores",
    points=3,
    mistakes={
        "lk.compare_models({0: wells_fit}, wells_train).iloc[0][['accuracy', 'auc']].to_dict()": (
            "That is the score on the training set. Predict for `wells_test`."
        ),
        "{'baseline': 1 - wells_scores['baseline']}": (
            "The baseline always predicts the most common class. Which class is that here?"
        ),
        "{'auc': lk.auc(wells_test.switch, (wells_fit.predict(wells_test) > 0.5) * 1.0)}": (
            "The AUC needs the probabilities, not the predicted classes."
        ),
        "{'baseline': wells_train['switch'].value_counts(normalize=True).max()}": (
            "That is the training set's rate. Use `wells_test`."
        ),
    },
)

# %% [markdown] tags=["solution"]
# Here the most common class is `yes`, so the baseline predicts that everyone switches. The model is
# only a few percentage points more accurate, as the bank's model was. But this time the AUC is low
# too, so the model really is weak.

# %% [markdown] tags=["exercise"]
# ### Ten folds
#
# Cross-validate `wells_fit` on `wells_train`, with the folds `lk.folds(wells_train, k=10, seed=1)`.
# Each fold has its own AUC. Give the mean of the ten AUCs.

# %% tags=["solution"]
wells_cv = lk.cross_validate(wells_fit, wells_train, folds=lk.folds(wells_train, k=10, seed=1))
wells_cv_auc = wells_cv.table["auc"].mean()

lk.exercise(
    "wells_cv_auc",
    points=2,
    mistakes={
        "lk.auc(wells_train.switch, wells_fit.predict(wells_train))": (
            "That model was fitted to the rows that it is scored on. Refit it without each fold."
        ),
        "wells_cv.table['accuracy'].mean()": "That is the accuracy. Use the AUC.",
        "wells_cv.scores['auc']": (
            "That is one AUC for all the held-out predictions together. Use the ten in `.table`.",
            0.5,
        ),
    },
    hints=["`lk.cross_validate` takes the fit, the data and `folds=`. Look at its `.table`."],
)

# %% [markdown] tags=["solution"]
# Each of ten fits is scored on the fold that it did not use. The mean is close to the test set's
# AUC, and we did not need the test set to get it.

# %% [markdown]
# ## Recap
#
# - Score a model on rows that it was not fitted to, and compare the score with a baseline.
# - Sensitivity is a share of the real events. Precision is a share of the flagged cases.
# - The best threshold depends on the costs. One half is best only when the two costs are equal.
# - The AUC judges the order of the probabilities. Log loss also judges their size.
# - Choose between models by cross-validation, and use the test set only at the end.
#
# ## Limits of the method
#
# - Our test set has only 140 defaulters, so the 95% interval for the sensitivity is about 8
#   percentage points on each side. The number of events matters more than the number of rows.
# - A random split assumes that future cases will be like past ones. If the rows come in groups or
#   over time, hold out whole groups, or the latest rows.
# - We used the test set many times in order to learn the scores. A real study makes all its choices
#   first.
#
# ## Without labkit (extension)
#
# By default, scikit-learn's `LogisticRegression` shrinks the coefficients towards zero with a
# penalty. `C=np.inf` turns that off.

# %%
from sklearn import linear_model, metrics, model_selection

x_train = credit_train[["balance"]].assign(student=credit_train["student"] == "Yes")
x_test = credit_test[["balance"]].assign(student=credit_test["student"] == "Yes")
plain = linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8)
plain_risk = plain.fit(x_train, credit_train["default"]).predict_proba(x_test)[:, 1]
print(metrics.confusion_matrix(credit_truth, plain.predict(x_test)))
print(f"AUC {metrics.roc_auc_score(credit_truth, plain_risk):.4f}")
print(f"Log loss {metrics.log_loss(credit_truth, plain_risk):.4f}")

# %% [markdown]
# The numbers agree with ours, but this matrix has the truth in its *rows*.
#
# `cross_val_score` cross-validates, and `PredefinedSplit` gives it our folds. In scikit-learn a
# higher score is always better, so it reports the negative of the log loss:

# %%
splits = model_selection.PredefinedSplit(credit_folds)
model_selection.cross_val_score(
    plain, x_train, credit_train["default"], cv=splits, scoring="neg_log_loss"
).round(4)

# %% [markdown]
# In R the same seed gives the same split. Save the data with
# `credit.to_csv("default.csv", index=False)`. Name the event, because the caret package would
# otherwise use the first level:
#
# ```r
# credit <- read.csv("default.csv", stringsAsFactors = TRUE)
# set.seed(1)
# rows <- sample(nrow(credit), 4000)
# fit <- glm(default ~ balance + student, binomial, credit[-rows, ])
# p <- predict(fit, credit[rows, ], type = "response")
# predicted <- factor(ifelse(p > 0.5, "Yes", "No"))
# caret::confusionMatrix(predicted, credit$default[rows], positive = "Yes")
# pROC::auc(credit$default[rows], p, direction = "<")
# ```
