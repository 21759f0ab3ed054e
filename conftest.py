import sys

import pytest


@pytest.fixture(autouse=True)
def close_figures():
    """Here rather than in tests/, so that it covers the examples in docstrings too."""
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
