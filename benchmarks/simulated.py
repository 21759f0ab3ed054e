"""Seeded tables for the helper's benchmarks. The response of each is ``y``."""

import numpy as np
import pandas as pd


def linear(n: int, p: int, share: float = 0.25, chain: float = 0) -> pd.DataFrame:
    """``share`` of the columns matter, and each has the correlation ``chain`` with the next."""
    rng = np.random.default_rng(7)
    x = rng.normal(size=(n, p))
    for j in range(1, p):
        x[:, j] = chain * x[:, j - 1] + np.sqrt(1 - chain**2) * x[:, j]
    slopes = rng.normal(size=p)
    slopes[rng.random(p) >= share] = 0
    return pd.DataFrame(x).add_prefix("x").assign(y=x @ slopes + 2 * rng.normal(size=n))


def logistic(n: int, p: int, levels: int = 0) -> pd.DataFrame:
    """Every column matters a little, and so does each of the ``levels`` of a factor ``g``."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=(n, p))
    data, eta = pd.DataFrame(x).add_prefix("x"), x @ rng.normal(size=p) / np.sqrt(p)
    if levels:
        codes = rng.integers(levels, size=n)
        data["g"] = pd.Categorical.from_codes(codes, [f"g{k:03}" for k in range(levels)])
        eta += rng.normal(size=levels)[codes] / 2
    return data.assign(y=(eta + rng.logistic(size=n) > 0).astype(int))


def survey(n: int) -> pd.DataFrame:
    """Three numbers to two decimals, a factor, and a class."""
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(50, 10, (n, 3)).round(2), columns=["a", "b", "c"])
    return data.assign(g=rng.choice(list("pqrst"), n), y=rng.choice(["no", "yes"], n))


def size(data: pd.DataFrame) -> str:
    return f"{len(data):,} x {data.shape[1] - 1:,}"
