"""What surrounds every call that a user makes: advice on R's arguments, and one BLAS thread."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from labkit.habits import explains_arguments

Function = TypeVar("Function", bound=Callable[..., Any])
_thread_pools = cache(ThreadpoolController)


def user_call(function: Function) -> Function:
    """One thread is quicker here: numpy's and scipy's compete when their small calls alternate."""

    @wraps(function)
    def call(*args: Any, **options: Any) -> Any:
        with _thread_pools().limit(limits=1, user_api="blas"):
            return function(*args, **options)

    return explains_arguments(call)
