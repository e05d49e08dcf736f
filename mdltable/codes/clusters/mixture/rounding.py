"""The grid that values are rounded to, which is where all of the code's error comes from."""

import numpy as np
import pandas as pd

from mdltable.arrays import Floats
from mdltable.codes.clusters.inexact import bin_width
from mdltable.errors import InputError

# A column with fewer steps than this is not taken for one measured to a resolution.
_FEWEST_STEPS = 10
_MOST_STEPS = 2.0**44
_SHRINK = 1 - 2**-9


def check_reach(values: Floats, eps: float, columns: pd.Index) -> None:
    """Refuse normalised values that doubles cannot round to `eps` with room to spare."""
    sizes = np.fmax.reduce(np.abs(values), initial=0)
    if sizes.max() > _MOST_STEPS * bin_width(eps, len(columns)):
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
        squares = sum(np.nansum(_errors(*each) ** 2) for each in zip(values.T, steps, strict=True))
        if squares <= len(values) * eps**2 * _SHRINK:
            return steps
        width *= _SHRINK


def _resolution(column: Floats, width: float) -> float:
    """The step of the grid that a column's values lie on, if it is wider than `width`, or 0."""
    levels = np.unique(column[~np.isnan(column)])
    if len(levels) < 2 or (nearest := np.diff(levels).min()) <= width:
        return 0.0
    n_steps = np.rint(np.ptp(levels) / nearest)
    step = float(np.ptp(levels) / n_steps)
    exact = np.abs(_errors(levels, step)).max() < width / 100
    return step if exact and n_steps >= _FEWEST_STEPS else 0.0


def _errors(column: Floats, step: float) -> Floats:
    errors: Floats = column - np.rint(column / step) * step
    return errors
