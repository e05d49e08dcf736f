"""Numbers that stand for a gap, such as -9999, where a file does not declare them."""

from collections.abc import Sequence

import numpy as np

from mdltable.arrays import Bools, Floats
from mdltable.errors import InputError

# For each mark, how near to it the other values may come, as a share of it, if it is to be
# taken for one. The likelier a number is as a measurement, the farther they must stay.
_NINES = (-99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -99999.9)
_CODES = (-99999.99, -999999, -8888, -7777, -6666, -5555, -32767, -32768)
_SURE = dict.fromkeys(_NINES + _CODES, 0.9) | dict.fromkeys((9999.9, 9999.99, 99999.9), 0.7)
_LIKELY = (
    dict.fromkeys((-99, 999.9, 999.99), 0.8)
    | dict.fromkeys((99.9, 99.99, 9999, 99999, 999999, 32767, 65535), 0.6)
    | dict.fromkeys((99, 999), 0.25)
)
# Fill values of floats, such as 1e20 and 9.97e36, are all too large to be anything else.
_MARKS = _SURE | _LIKELY | dict.fromkeys((1e20, -1e20, 1e30, -1e30, 1e36, 9.96921e36), 1e-6)


def among(values: Floats, marks: Sequence[float]) -> Bools:
    """Which values are one of the marks, to within single precision."""
    found = np.zeros(np.shape(values), dtype=bool)
    for mark in marks:
        found |= np.abs(values - mark) <= 1e-7 * abs(mark)
    return found


def strays(
    values: Floats,
    least: float,
    most: float,
    declared: Sequence[float] | None,
    surest: bool = False,
) -> list[float]:
    """The usual marks that are the extremes of a column, far from all its other values.

    If some marks are `declared`, only the surest are looked for; if none are (`[]`), no marks.
    """
    if declared is not None and not len(declared):
        return []
    usual = _SURE if surest or declared else _MARKS
    found: list[float] = []
    for extreme, farthest in (least, np.fmin), (most, np.fmax):
        run, sign = [], -1 if farthest is np.fmin else 1
        while (mark := _mark(extreme, usual)) is not None and sign * mark > 0:
            run.append(mark)
            values = np.where(among(values, [mark]), np.nan, values)
            extreme = farthest.reduce(values, axis=None)
            # A column of nothing else holds a mark only if that is one of the surest.
            if extreme / mark < usual[mark] or (np.isnan(extreme) and mark in _SURE):
                found, run = found + run, []
    return found


def suspects(extremes: Floats) -> Bools:
    """Which columns' least or greatest values are usual marks, so that `strays` need look."""
    usual = np.array(list(_MARKS))
    near: Bools = (np.abs(extremes[..., None] - usual) <= 1e-7 * np.abs(usual)).any(axis=(0, 2))
    return near


def _mark(value: float, usual: dict[float, float]) -> float | None:
    return next((mark for mark in usual if abs(value - mark) <= 1e-7 * abs(mark)), None)


def refusal(place: str, found: Sequence[float], declared: Sequence[float] | None) -> InputError:
    """The error for stray marks, of which the first stands at `place`."""
    every = [f"{mark:.7g}" for mark in dict.fromkeys([*(declared or ()), *found])]
    option = every[0] if len(every) == 1 else f"[{', '.join(every)}]"
    return InputError(
        f"{place} holds {found[0]:.7g}, far from the other values. Pass missing={option} if that "
        "marks a gap, or missing=[] if it is a measurement."
    )
