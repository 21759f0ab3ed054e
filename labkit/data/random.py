"""R's random numbers: what ``set.seed(seed)`` and then ``sample()`` draw."""

import secrets
from numbers import Integral
from typing import Any

import numpy as np

from labkit.errors import LabkitError

# R scrambles the seed by s -> 69069 s + 1 (mod 2^32). After k steps that is
# _POWERS[k] * s + _SUMS[k - 1], and unsigned 32-bit arithmetic supplies the modulus.
_POWERS = np.cumprod([1] + [69069] * 675, dtype=np.uint32)
_SUMS = np.cumsum(_POWERS, dtype=np.uint32)


class RStream:
    """R's generator after ``set.seed(seed)``. Each draw continues the stream, as in R.

    ``seed=None`` takes a new seed from the operating system, for a fresh draw.

    >>> stream = RStream(1)
    >>> stream.permutation(5) + 1, stream.integers(10, 3) + 1
    (array([1, 4, 3, 5, 2]), array([7, 2, 3]))
    """

    def __init__(self, seed: int | None) -> None:
        seed = secrets.randbelow(2**31) if seed is None else seed
        if isinstance(seed, bool) or not isinstance(seed, Integral) or abs(int(seed)) >= 2**31:
            raise LabkitError(f"seed must be None, or a whole number under 2**31, not {seed!r}.")
        key = _POWERS[52:] * np.uint32(int(seed) % 2**32) + _SUMS[51:-1]
        self._generator: Any = np.random.MT19937(0)
        state = {"key": key.tolist(), "pos": 624}
        self._generator.state = {"bit_generator": "MT19937", "state": state}

    def integers(self, n: int, size: int) -> np.ndarray:
        """R's ``sample(n, size, replace = TRUE)``, counting from zero."""
        drawn = np.empty(0, dtype=np.int64)
        while len(drawn) < size:
            candidates = self._candidates(int(n - 1).bit_length(), size - len(drawn))
            drawn = np.append(drawn, candidates[candidates < n])
        return drawn

    def permutation(self, n: int, size: int | None = None) -> np.ndarray:
        """R's ``sample(n, size)``, counting from zero: the start of ``sample(n)``, or all of it."""
        pool, drawn = list(range(n)), list[int]()
        while lacking := (n if size is None else size) - len(drawn):
            bits = (len(pool) - 1).bit_length()
            same_bits = len(pool) - 2**bits // 2  # draws until the pool needs one bit fewer
            for pick in self._candidates(bits, min(lacking, same_bits)).tolist():
                if pick < len(pool):
                    drawn.append(pool[pick])
                    pool[pick] = pool[-1]
                    pool.pop()
        return np.array(drawn, dtype=np.int64)

    def _candidates(self, bits: int, count: int) -> np.ndarray:
        """Numbers below ``2**bits``, joined from the top 16 bits of the generator's outputs.

        Callers never ask for more than they will use, so the stream stays level with R's.
        """
        chunks = self._generator.random_raw((count, bits // 16 + 1)).view(np.int64) >> 16
        joined = chunks[:, 0]
        for chunk in chunks.T[1:]:
            joined = joined << 16 | chunk
        return joined & (2**bits - 1)
