"""What to write in labkit for a name or an argument that is a habit from R or statsmodels."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from labkit.errors import LabkitError

_ADVICE = {
    "summary predict": "Write fit.{}().",
    "coef vcov fitted resid nobs": "Write fit.{}.",
    "confint conf_int params coefficients bse pvalues": "Use lk.tidy(fit, conf_int=True).",
    "aic bic AIC BIC llf logLik r_squared rsquared sigma theta": "Look in lk.glance(fit).",
    "residuals": "Write fit.resid, or lk.augment(fit) for other kinds.",
    "update": "Write lk.refit(fit, '. ~ . + x').",
    "subset": "Filter the data instead, as in data[data['age'] > 30].",
    "offset": "Put it in the formula, as in 'y ~ x + offset(log(t))'.",
    "family": "For a family, write lk.glm('y ~ x', data, 'binomial').",
    "type": "Write scale='response' (the default) or scale='link'. For classes, use lk.classify.",
    "newdata se_fit": "Write fit.predict(new), with interval='confidence' for its uncertainty.",
    "k": "Write criterion= with 'aic', 'bic' or a penalty. A number of folds is folds=.",
    "trace steps": "A search has .steps and .trace(). To stop it early, write max_steps=.",
    "nvmax force_in": "The options of lk.best_subsets are max_size= and force=.",
    "lambda lambda_ lam s": "Write lambdas= to fit a lasso, and penalty= to predict.",
    "nfolds foldid type_measure": "Write folds=, with a count or labels, and measure=.",
}


def advice(name: str) -> str:
    return "".join(text.format(name) for names, text in _ADVICE.items() if name in names.split())


def explains_arguments(function: Callable[..., Any]) -> Any:
    """Make a call with the wrong arguments say what to write."""
    signature = inspect.signature(function)

    @wraps(function)
    def checked(*args: Any, **options: Any) -> Any:
        try:
            signature.bind(*args, **options)
        except TypeError as error:
            known = [name for name in signature.parameters if name != "self"]
            remedy = " ".join(filter(None, map(advice, options.keys() - known)))
            remedy = remedy or f"In order, its arguments are: {', '.join(known)}."
            raise LabkitError(f"{function.__name__}: {error}. {remedy}") from None
        return function(*args, **options)

    return checked
