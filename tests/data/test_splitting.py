import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labkit as lk
from labkit.data.random import RStream
from labkit.data.splitting import draw_folds
from tests.support import from_r, outside_file, published


def digest(drawn):
    weights = np.arange(1, len(drawn) + 1) % 1009
    return {"head": (drawn[:5] + 1).tolist(), "sum": (drawn + 1) @ weights % 1000003}


@pytest.mark.parametrize("expected", from_r("data")["streams"], ids=lambda case: str(case["seed"]))
def test_successive_draws_are_rs(expected):
    stream = RStream(expected["seed"])
    for draw in expected["draws"]:
        assert digest(stream.permutation(draw["n"])) == draw["permutation"]
        assert digest(stream.integers(draw["n"], draw["n"] + 3)) == draw["integers"]


def test_split_and_folds_are_rs():
    train, test = lk.split(lk.load("mtcars"), seed=3)
    assert {"train": list(train.index), "test": list(test.index)} == from_r("data")["split"]
    assert lk.folds(32, k=5, seed=4).tolist() == from_r("data")["foldid"]


def test_the_obesity_split_names_its_stranded_level():
    outside_file("obesity")
    with pytest.warns(lk.LabkitWarning, match="CALC = Always"):
        _, test = lk.split(lk.load("obesity"), seed=1759442669)
    assert list(test.index + 1) == published("obesity")["test_rows_one_based"]


@pytest.mark.parametrize("dtype", ["str", "category", "object", "string[pyarrow]"])
def test_a_level_only_in_the_test_set_is_named(dtype):
    data = pd.DataFrame({"g": pd.Series(["rare", "a", "a", None, "a"], dtype=dtype)})
    with pytest.warns(lk.LabkitWarning, match=r"has g = rare\."):
        lk.split(data)  # R's first two rows for this seed are 1 and 4


def test_identifiers_bring_no_warning():
    assert len(lk.split(lk.load("biopsy"))[1]) == 280


@given(st.lists(st.integers(4, 30), min_size=1, max_size=4), st.integers(-99, 99))
def test_stratifying_shares_out_every_class(sizes, seed):
    labels = np.repeat([np.nan, 1, 2, 3][: len(sizes)], sizes)
    data = pd.DataFrame({"g": labels, "row": range(len(labels))}, index=[7] * len(labels))
    train, test = lk.split(data, 0.3, seed, "g")
    assert sorted([*train["row"], *test["row"]]) == list(data["row"])
    assert test["g"].fillna(0).value_counts().sort_index().tolist() == [
        round(0.3 * size) for size in sizes
    ]
    counts = pd.crosstab(np.nan_to_num(labels), lk.folds(data, 3, seed, labels))
    assert list(counts) == [1, 2, 3]
    assert np.ptp(counts.to_numpy(), axis=1).max() <= 1 and np.ptp(counts.sum().to_numpy()) <= 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: lk.split(d, test=40), "fraction"),
        (lambda d: lk.split(d, test=0.001), "empty"),
        (lambda d: lk.split(d[:0], stratify="am"), "empty"),
        (lambda d: lk.split(d, seed=2**31), "seed"),
        (lambda d: lk.split(d, seed=1.5), "seed"),
        (lambda d: lk.split(d, stratify="amm"), "Did you mean 'am'"),
        (lambda d: lk.split(d, stratify="qsec"), "too many to be classes"),
        (lambda d: lk.split(d, stratify=d["am"][::-1]), "different index"),
        (lambda d: lk.split(d, stratify=["am", "vs"]), "one column"),
        (lambda d: lk.folds(d, k=33), "fewer folds"),
        (lambda d: lk.folds(d, k=1), "2 or more"),
    ],
)
def test_bad_arguments_are_explained(call, message):
    with pytest.raises(lk.LabkitError, match=message):
        call(lk.load("mtcars"))


@pytest.mark.parametrize(("n", "size"), [(9, 0), (9, 4), (1500, 100), (1500, 900), (70_000, 9000)])
def test_a_short_sample_is_the_start_of_the_permutation(n, size):
    assert RStream(3).permutation(n, size).tolist() == RStream(3).permutation(n)[:size].tolist()


def test_one_stratum_deals_a_permutation_round_the_folds():
    # set.seed(1); sample(5) is 1 4 3 5 2
    assert draw_folds(5, 3, RStream(1), np.zeros(5)).tolist() == [1, 2, 3, 2, 1]


@pytest.mark.parametrize(
    "draw",
    [
        lambda d: lk.split(d, seed=None)[1].index,
        lambda d: lk.folds(d, seed=None),
        lambda d: lk.downsample(d, "switch", seed=None).index,
        lambda d: lk.bootstrap(d["arsenic"], np.mean, repeats=3, seed=None).draws["statistic"],
    ],
)
def test_no_seed_gives_a_fresh_draw(draw):
    wells = lk.load("wells")
    assert list(draw(wells)) != list(draw(wells))
