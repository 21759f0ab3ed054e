"""Whether several fits describe the same observations, so that their likelihoods compare."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from labkit.errors import listing
from labkit.models.fit import Fit


def why_incomparable(fits: Iterable[Fit]) -> str:
    """Why these fits' likelihoods cannot be compared, or nothing if they can.

    The values are compared and the index is not, so a frame may have had its index reset.
    """
    for one, two in pairwise(fit.problem for fit in fits):
        same_frame = one.data.index.equals(two.data.index)
        if len(one.y) != len(two.y) or (same_frame and (one.design.rows != two.design.rows).any()):
            gappy = one.gaps_outside(two.design) + two.gaps_outside(one.design)
            cause = f", because {listing(gappy)} has missing values" if gappy else ""
            return f"fitted to different rows ({len(one.y):,} and {len(two.y):,}){cause}"
        # Another event or reference class numbers the same classes otherwise.
        is_renumbered = one.levels and set(one.levels) == set(two.levels or ())
        codes = [(two.levels or ()).index(level) for level in one.levels or () if is_renumbered]
        y = np.array(codes)[one.y.astype(int)] if is_renumbered else one.y
        if not np.allclose(y, two.y, rtol=1e-12, atol=0):
            return "fitted to different responses or rows"
        if not np.allclose(one.weights, two.weights, rtol=1e-12, atol=0):
            return "fitted with different weights"
        if one.family.is_continuous != two.family.is_continuous:
            return "a density cannot be compared with a probability"
    return ""
