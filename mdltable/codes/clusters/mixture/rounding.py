"""The grid that values are rounded to, which is where all of the code's error comes from."""

import numpy as np
import pandas as pd

from mdltable.arrays import Floats
from mdltable.codes.clusters.inexact import bin_width
from mdltable.errors import InputError
from mdltable.jit import kernel

_MOST_STEPS = 2.0**44
_LEAST_EPS = 1e-100
_PROBED_ROWS = 20_000
_SHRINK = 1 - 2**-9


def check_reach(values: Floats, eps: float, columns: pd.Index) -> None:
    """Refuse normalised values that doubles cannot round to `eps` with room to spare."""
    if not _LEAST_EPS <= eps <= 1 / _LEAST_EPS:
        raise InputError(f"eps={eps:g} is too far from 1 for doubles. Rescale the columns.")
    largest = max(np.fmax.reduce(values, None, initial=0), -np.fmin.reduce(values, None, initial=0))
    if largest > _MOST_STEPS * bin_width(eps, len(columns)):
        sizes = np.fmax.reduce(np.abs(values))
        raise InputError(
            f"eps={eps:g} is too fine for column {columns[sizes.argmax()]!r}, where a value lies "
            f"{sizes.max():.3g} from the usual. Correct that value, or raise eps."
        )


def grid_steps(values: Floats, eps: float) -> Floats:
    """A step for each column, at which rows err by at most `eps` (root mean square) and √3·`eps`.

    The even step of `bin_width` promises the second bound, and the first on average; it shrinks
    until these rows meet it. A column that was measured more coarsely keeps its own grid, so it
    is exact, and its ties do not pass for thin clusters.
    """
    width = bin_width(eps, values.shape[1]) * _SHRINK
    resolutions = np.array([_resolution(column, width) for column in values.T])
    while True:
        steps: Floats = np.maximum(resolutions, width)
        if is_fine_enough(values, steps, eps):
            return steps
        width *= _SHRINK


def is_fine_enough(values: Floats, steps: Floats, eps: float) -> bool:
    """Whether rounding to `steps` keeps these rows within both bounds."""
    total, worst = _squared_errors(np.ascontiguousarray(values), steps)
    return bool(total <= len(values) * eps**2 * _SHRINK and worst <= 3 * eps**2 * _SHRINK)


@kernel
def _squared_errors(values: Floats, steps: Floats) -> tuple[float, float]:
    """The sum and the greatest of the rows' squared errors."""
    total = worst = 0.0
    for row in range(len(values)):
        square = 0.0
        for column, step in enumerate(steps):
            error = values[row, column] - np.rint(values[row, column] / step) * step
            square += 0.0 if np.isnan(error) else error * error
        total, worst = total + square, max(worst, square)
    return total, worst


def _resolution(column: Floats, width: float) -> float:
    """The step of the grid that a column's values lie on, if it is wider than `width`, or 0."""
    if np.any(((apart := np.abs(np.diff(column[:_PROBED_ROWS]))) > 0) & (apart <= width)):
        return 0.0
    levels = np.unique(column[~np.isnan(column)])
    if len(levels) < 2 or (nearest := np.diff(levels).min()) <= width:
        return 0.0
    n_steps = np.rint(np.ptp(levels) / nearest)
    step = float(np.ptp(levels) / n_steps)
    exact = np.abs(_errors(levels, step)).max() < width / 100
    return step if exact else 0.0


def _errors(column: Floats, step: float) -> Floats:
    errors: Floats = column - np.rint(column / step) * step
    return errors
