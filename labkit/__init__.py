"""Regression and classification with R's numbers: ``import labkit as lk``.

The public names are listed in ``__init__.pyi``. Each loads on first use, so importing is quick.
"""

import lazy_loader

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name not in __all__ and not name.startswith("_"):
        from labkit.habits import advice

        if remedy := advice(name):
            raise AttributeError(f"There is no lk.{name}. {remedy}")
    return _load(name)
