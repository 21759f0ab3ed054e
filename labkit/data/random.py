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
_SMALL_POOL = 1024  # up to this size, a plain loop is quicker than array operations
_BLOCK = 16384  # candidates handled at once: few enough to stay in the processor's cache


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
            raise LabkitError(
                f"seed must be None or a whole number within 2,147,483,647 of zero, not {seed!r}."
            )
        key = _POWERS[52:] * np.uint32(int(seed) % 2**32) + _SUMS[51:-1]
        self._generator: Any = np.random.MT19937(0)
        state = {"key": key.tolist(), "pos": 624}
        self._generator.state = {"bit_generator": "MT19937", "state": state}

    def integers(self, n: int, size: int) -> np.ndarray:
        """R's ``sample(n, size, replace = TRUE)``, counting from zero."""
        if n < 1 <= size:
            raise LabkitError("There are no rows to draw from.")
        drawn, count = np.empty(size, dtype=np.int64), 0
        while count < size:
            candidates = self._candidates(int(n - 1).bit_length(), min(size - count, _BLOCK))
            kept = candidates.compress(candidates < n)
            drawn[count : count + len(kept)] = kept
            count += len(kept)
        return drawn

    def permutation(self, n: int, size: int | None = None) -> np.ndarray:
        """R's ``sample(n, size)``, counting from zero: the start of ``sample(n)``, or all of it."""
        from scipy.linalg.lapack import dlaswp

        n, size = int(n), int(n if size is None else size)
        if size == 0:
            return np.arange(0)
        # R takes the picked item and fills its place with the pool's last. With the pool written
        # backwards, step i swaps item i with the picked one: LAPACK's row interchanges do that.
        pool = np.arange(n - 1, -1, -1.0)[:, None]
        swapped = dlaswp(pool, n - 1 - self._picks(n, n - size), overwrite_a=True)
        return swapped[:size, 0].astype(np.int64)

    def _picks(self, size: int, left: int) -> np.ndarray:
        """A position in a pool of ``size``, then of ``size - 1``, until only ``left`` remain."""
        blocks = []
        while size > max(_SMALL_POOL, left):
            bits = (size - 1).bit_length()
            count = min(size - 2 ** (bits - 1), size - left, size // 8, _BLOCK)
            candidates = self._candidates(bits, count)
            # A candidate is kept if it is below the pool's size, which depends on how many
            # earlier ones were kept. Guess, and correct the guess until it stands.
            keep, guess = candidates < size, None
            while guess is None or (keep != guess).any():
                guess = keep
                keep = candidates + guess.cumsum() - guess < size
            blocks.append(candidates.compress(keep))
            size -= len(blocks[-1])
        rest = []
        while size > left:
            for candidate in self._candidates(15, size - left).tolist():
                candidate &= (1 << (size - 1).bit_length()) - 1
                if candidate < size:
                    rest.append(candidate)
                    size -= 1
        return np.concatenate([*blocks, np.array(rest, dtype=np.int64)])

    def _candidates(self, bits: int, count: int) -> np.ndarray:
        """Numbers below ``2**bits``, joined from the top 16 bits of the generator's outputs.

        Callers never ask for more than they will use, so the stream stays level with R's.
        """
        chunks = self._generator.random_raw((count, bits // 16 + 1)).view(np.int64) >> 16
        joined = chunks[:, 0]
        for chunk in chunks.T[1:]:
            joined = joined << 16 | chunk
        return joined & (2**bits - 1)
