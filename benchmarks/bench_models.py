"""Reading data and fitting models.

glum is a peer if it is installed, and the obesity row runs if that file is at hand.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import statsmodels.formula.api as smf

import labkit as lk
from benchmarks.harness import Case, R
from benchmarks.simulated import logistic, size, survey
from labkit.data.catalog import is_available


def obesity_training_set() -> pd.DataFrame:
    """The case study's training rows. Its ordered factors span what plain ones do."""
    data = lk.load("obesity")
    for name in ("FCVC", "CH2O", "FAF", "TUE"):
        data[name] = "level" + data[name].round().astype(int).astype(str)
    data["y"] = data.pop("NObeyesdad").str.startswith("Obesity").astype(int)
    return lk.split(data.drop(columns=["Height", "Weight"]), test=0.4, seed=1759442669)[0]


def glum(data: pd.DataFrame) -> dict:
    """glum's unpenalised logistic fit from the same table. It computes no standard errors."""
    if not find_spec("glum"):
        return {}
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(family="binomial", alpha=0, drop_first=True)
    return {"glum": partial(model.fit, data.drop(columns="y"), data["y"])}


def first_fit() -> Case:
    def python(code: str) -> partial:
        frame = "import pandas as pd; d = pd.DataFrame({'x': [1, 2, 3], 'y': [1, 3, 4]})"
        return partial(subprocess.run, [sys.executable, "-c", f"{frame}; {code}"], check=True)

    ours = python("import labkit as lk; lk.lm('y ~ x', d)")
    theirs = python("import statsmodels.formula.api as smf; smf.ols('y ~ x', d).fit()")
    return Case("Import and a first fit", "", ours, {"statsmodels": theirs}, in_process=False)


def cases() -> Iterator[Case]:
    yield first_fit()

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "survey.csv")
        survey(1_000_000).to_csv(path, index=False)
        peers = {"pandas": partial(pd.read_csv, path)}
        yield Case("`read_table`", "1,000,000 x 5", partial(lk.read_table, path), peers, 1 / 4)

    penguins, formula = lk.load("penguins"), "body_mass_g ~ flipper_length_mm + sex"
    peers = {
        "statsmodels": lambda: smf.ols(formula, penguins).fit().summary2().tables[1],
        "R": R(f"summary(lm({formula}, d))", penguins),
    }
    yield Case("`lm` to `tidy`", "penguins", lambda: lk.tidy(lk.lm(formula, penguins)), peers)

    tall = logistic(500_000, 30)
    fit = partial(lk.glm, "y ~ .", tall, "binomial")
    yield Case("Logistic fit", size(tall), fit, {"R": R("glm(y ~ ., binomial, d)", tall)}, 5)
    if peers := glum(tall):
        yield Case("Logistic fit, beside glum", size(tall), fit, peers)

    levels = logistic(200_000, 30, levels=200)
    fit = partial(lk.glm, "y ~ .", levels, "binomial")
    yield Case("Logistic fit with a 200-level factor", size(levels), fit, glum(levels))

    if is_available("obesity"):
        train = obesity_training_set()
        intervals = partial(lk.tidy, lk.glm("y ~ .", train, "binomial"), conf_int=True)
        peer = R("confint(fit)", train, "fit <- glm(y ~ ., binomial, d)")
        yield Case("Profile intervals, obesity", size(train), intervals, {"R": peer}, 10)
