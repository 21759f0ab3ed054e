"""Reading, describing, splitting and resampling"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTENC, RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from scipy.stats import bootstrap
from sklearn.model_selection import KFold, train_test_split

import labkit as lk
from benchmarks.harness import Case, R
from labkit.data.catalog import raw_frame
from labkit.paths import DATA


def survey(n: int) -> pd.DataFrame:
    """Three numbers, a factor, and a class that is 3% of the rows."""
    rng = np.random.default_rng(n)
    data = pd.DataFrame(rng.normal(50, 10, (n, 3)).round(2), columns=["a", "b", "c"])
    data["g"] = pd.Categorical(rng.choice(list("pqrst"), n, p=[0.5, 0.3, 0.19, 0.005, 0.005]))
    data["y"] = pd.Categorical(rng.choice(["no", "yes"], n, p=[0.97, 0.03]))
    return data


def first_load(name: str) -> pd.DataFrame:
    raw_frame.cache_clear()
    return lk.load(name)


def frame_cases(data: pd.DataFrame, folder: str) -> Iterator[Case]:
    n, size = len(data), f"{len(data):,} x 5"
    g, y, numbers = data["g"], data["y"], data[["a", "b", "c"]]
    x = data.drop(columns="y")
    path = Path(folder, "survey.csv")
    data.to_csv(path, index=False)
    jobs = {
        "read_table": (
            lambda: lk.read_table(path),
            {"pandas": lambda: pd.read_csv(path), "R": R('read.csv("d.csv")', data)},
        ),
        "split": (lambda: lk.split(data), {"scikit-learn": lambda: train_test_split(data)}),
        "split, stratified": (
            lambda: lk.split(data, stratify="y"),
            {"scikit-learn": lambda: train_test_split(data, stratify=y)},
        ),
        "folds": (
            lambda: lk.folds(n),
            {"scikit-learn": lambda: list(KFold(10, shuffle=True, random_state=1).split(data))},
        ),
        "describe": (lambda: lk.describe(data), {"pandas": lambda: data.describe(include="all")}),
        "crosstab": (lambda: lk.crosstab(data, "g", "y"), {"pandas": lambda: pd.crosstab(g, y)}),
        "order_levels, relevel, merge_levels and lump_levels": (
            lambda: lk.lump_levels(
                lk.merge_levels(lk.relevel(lk.order_levels(g, list("pqrst")), "q"), {"p": "r"})
            ),
            {},
        ),
        "downsample": (
            lambda: lk.downsample(data, "y"),
            {"imbalanced-learn": lambda: RandomUnderSampler().fit_resample(x, y)},
        ),
        "upsample": (
            lambda: lk.upsample(data, "y"),
            {"imbalanced-learn": lambda: RandomOverSampler().fit_resample(x, y)},
        ),
        "smote": (
            lambda: lk.smote(data, "y"),
            {"imbalanced-learn": lambda: SMOTENC(["g"]).fit_resample(x, y)},
        ),
        "rose": (
            lambda: lk.rose(data, "y"),
            {"imbalanced-learn": lambda: RandomOverSampler(shrinkage=1).fit_resample(numbers, y)},
        ),
    }
    for work, (run, peers) in jobs.items():
        yield Case(work, size, run, peers, target=2 if peers else None)
    repeats = 1000 if n <= 1000 else 20
    a = data["a"]
    scipy_peer = partial(bootstrap, [a], np.median, n_resamples=repeats, method="percentile")
    yield Case(
        f"bootstrap of a median, {repeats:,} draws",
        f"{n:,} rows",
        lambda: lk.bootstrap(a, np.median, repeats=repeats),
        {
            "scipy": scipy_peer,
            "R": R(f"replicate({repeats}, median(sample(d$a, replace = TRUE)))", data[["a"]]),
        },
        target=2,
    )


def awkward_files(n: int, folder: str) -> Iterator[Case]:
    """Files unlike the survey: numbers that never repeat and have gaps, and a name in each row."""
    rng = np.random.default_rng(n)
    numbers = pd.DataFrame(rng.normal(size=(n, 5)), columns=list("abcde"))
    numbers.loc[::20, "a"] = np.nan
    names = survey(n).assign(name=[f"Person {i:x}, Esq." for i in range(n)])
    for label, data in {"17 digits and NA": numbers, "quoted names": names}.items():
        path = Path(folder, "awkward.csv")
        data.to_csv(path, index=False, na_rep="NA")
        peers = {"pandas": partial(pd.read_csv, path), "R": R('read.csv("d.csv")', data)}
        size = f"{n:,} x {data.shape[1]}"
        yield Case(f"read_table, {label}", size, partial(lk.read_table, path), peers, target=2)


def cases() -> Iterator[Case]:
    for name in ("penguins", "yrbss"):
        peers = {"pandas": partial(pd.read_csv, DATA / f"{name}.csv")}
        yield Case("load, first time", name, partial(first_load, name), peers)
        yield Case("load, again", name, partial(lk.load, name), peers, target=2)
    yield Case("datasets and codebook", "yrbss", lambda: (lk.datasets(), lk.codebook("yrbss")))
    with tempfile.TemporaryDirectory() as folder:
        for n in (1000, 1_000_000):
            yield from frame_cases(survey(n), folder)
        yield from awkward_files(200_000, folder)
    cars = lk.load("mtcars")
    yield Case(
        "bootstrap of a regression, 1,000 draws",
        "mtcars",
        lambda: lk.bootstrap(cars, lambda rows: lk.lm("mpg ~ wt + hp", rows).coef),
        {"R": R("replicate(1000, coef(lm(mpg ~ wt + hp, d[sample(32, replace = TRUE), ])))", cars)},
        target=2,
    )
