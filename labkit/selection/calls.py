"""What surrounds every call that a user makes: advice on R's arguments, and one BLAS thread."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar, cast

from threadpoolctl import ThreadpoolController

from labkit.errors import LabkitError

Function = TypeVar("Function", bound=Callable[..., Any])

_ADVICE = {
    "k": "Write criterion= with 'aic', 'bic' or a penalty. A number of folds is folds=.",
    "trace steps": "The result has .steps and .trace(). To stop early, write max_steps=.",
    "nvmax force_in method": "The search is exhaustive. Its options are max_size= and force=.",
    "lambda lambda_ lam lambd s": "Write lambdas= to fit, and penalty= to predict.",
    "nfolds foldid cv": "Write folds=, with a count or a label for each row.",
    "type_measure": "Write measure=.",
    "type newx newdata": "Write predict(new, scale='response') or scale='link'.",
}
_thread_pools = cache(ThreadpoolController)


def user_call(function: Function) -> Function:
    """One thread is quicker here: numpy's and scipy's compete when their small calls alternate."""

    @wraps(function)
    def call(*args: Any, **options: Any) -> Any:
        for names, advice in _ADVICE.items():
            if wrong := options.keys() & names.split():
                raise LabkitError(f"{function.__name__} has no argument {min(wrong)}=. {advice}")
        with _thread_pools().limit(limits=1, user_api="blas"):
            return function(*args, **options)

    return cast(Function, call)
