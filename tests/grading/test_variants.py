import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import labkit as lk
from labkit.course.variants import KINDS, Variation, vary_frame
from labkit.grading.supplying import Data
from tests.grading.course import trees


@settings(max_examples=25)
@given(
    st.sampled_from(["penguins", "mtcars", "icu", "uscrime", "bacteria", "biopsy"]),
    st.sampled_from(KINDS),
    st.integers(0, 10**9),
)
def test_a_variant_keeps_types_levels_and_missing_patterns(name, kind, seed):
    frame = lk.load(name)
    varied = vary_frame(frame, kind, np.random.default_rng(seed))
    assert varied.dtypes.equals(frame.dtypes) and varied.index.is_unique
    for column in frame.select_dtypes("category"):
        assert set(varied[column].dropna()) == set(frame[column].dropna())
    assert set(map(tuple, varied.isna().values)) == set(map(tuple, frame.isna().values))
    if kind != "fewer":
        assert varied.isna().equals(frame.isna())


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_keeps_its_promise(kind):
    penguins, fat = lk.load("penguins"), lk.load("bodyfat")
    varied = vary_frame(penguins, kind, np.random.default_rng(1))
    assert varied.body_mass_g.mean() != penguins.body_mass_g.mean()
    assert varied.species.equals(penguins.species) == (kind == "alike")
    assert varied.duplicated().any() == (kind != "fewer")
    # The man recorded as 29.5 inches tall is what a lab on outliers is about.
    assert vary_frame(fat, kind, np.random.default_rng(1)).height.min() == fat.height.min()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("top", "options"),
    [
        ("", {"sep": ","}),
        ("", {"sep": "\t", "encoding": "utf-8-sig"}),
        ("", {"sep": " "}),
        ("Our trees;;\n\n", {"sep": ";", "decimal": ",", "encoding": "cp1252"}),
    ],
)
def test_a_file_is_varied_in_its_own_format(kind, top, options):
    content = io.BytesIO()
    trees().to_csv(content, index=False, **options)
    data = Data({}, {"t.csv": top.encode() + content.getvalue(), "notes.md": b"# Notes"})
    files = Variation(kind, [2]).data(data).files
    varied = pd.read_csv(io.BytesIO(files["t.csv"]), skiprows=top.count("\n"), **options)
    assert files["t.csv"].startswith(top.encode()) and files["notes.md"] == b"# Notes"
    assert varied.dtypes.equals(trees().dtypes) and varied.id.is_unique
    assert set(zip(varied.kind, varied.height)) < set(zip(trees().kind, trees().height))


def test_a_workbook_is_varied():
    content = io.BytesIO()
    trees().to_excel(content, index=False)
    data = Variation("mixed", [2]).data(Data({}, {"t.xlsx": content.getvalue()}))
    varied = pd.read_excel(io.BytesIO(data.files["t.xlsx"]))
    assert varied.id.equals(trees().id) and set(varied.height) < set(trees().height)
