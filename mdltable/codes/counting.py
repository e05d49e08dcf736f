"""How many ways there are to choose."""

import numpy as np

from mdltable.arrays import Floats, Ints


def log_choose(n: Ints | int, k: Ints | int) -> Floats:
    """The natural log of C(n, k)."""
    log_factorial = np.zeros(np.max(n) + 1)
    np.log(np.arange(1, len(log_factorial))).cumsum(out=log_factorial[1:])
    return np.asarray(log_factorial[n] - log_factorial[k] - log_factorial[n - k])
