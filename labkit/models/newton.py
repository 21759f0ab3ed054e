"""Newton's method, for the likelihoods that are not a GLM's."""

from collections.abc import Callable

import numpy as np

from labkit.errors import LabkitError
from labkit.models.families import Array


@np.errstate(all="ignore")  # a step may go too far; it is then halved
def minimise(evaluate: Callable, start: Array, tolerance: float) -> tuple[Array, float, Array]:
    """Descend from ``start``. ``evaluate`` gives a point's deviance and the step to take from it.

    Returns the lowest point, its deviance and the last step taken.
    """
    point, (deviance, step) = start, evaluate(start)
    for _ in range(20_000):  # near separation, Firth's likelihood can take thousands
        slack = tolerance * (abs(deviance) + 1)
        for _ in range(60):
            new_deviance, next_step = evaluate(point + step)
            if new_deviance < deviance + slack:
                break
            step = step / 2
        if abs(new_deviance - deviance) < slack:
            return point + step, new_deviance, step
        if not np.isfinite(new_deviance):
            break
        point, deviance, step = point + step, new_deviance, next_step
    raise LabkitError("The fit did not converge. Try a simpler model, or merge rare levels.")
