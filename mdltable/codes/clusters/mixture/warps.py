"""A rising map for each column, from its values to the scale on which clusters are fitted.

Without one, a skewed column pays for clusters along its tail, and a pile of equal values for a
cluster of its own. A value is then sent as the stretch of the warped scale that its step covers.

Every warp is a broken line. Its knots follow from a few whole numbers by + − × ÷ √ alone, so all
machines agree on them.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.clusters.mixture.coder import Tape, normal_quantiles, through
from mdltable.codes.clusters.mixture.tables import code_table
from mdltable.jit import kernel

# A warp's numbers are one of:
#   ()                                      the column as it is
#   (BENT, low, high, bend, under, over)    a shifted logarithm, and wider steps at the two ends
#   (RANKED, level, count, rise, count, …)  each level as wide as its share of a normal curve
Warp = tuple[int, ...]
BENT, RANKED = range(2)

# The middle of a step, by which its width is judged. An end step may reach out without bound.
_CORE = 0.6
_WITHIN_STEP = np.array([0, 0.5 - _CORE / 2, 0.5, 0.5 + _CORE / 2])
_KNOTS_PER_DOUBLING = 4
_POINTS = 32


@dataclass(frozen=True, eq=False)
class Warped:
    """Rows on the warped scale.

    Attributes
    ----------
    values, noise
        The values, with NaN for gaps, and the variance that rounding gives each.
    alone
        −log₂ of each value's density there if it were sent with no cluster; 0 for a gap.
    n_present
        How many values each row has.
    """

    values: Floats
    noise: Floats
    alone: Floats
    n_present: Ints

    @classmethod
    def of(cls, values: Floats, noise: Floats, alone: Floats) -> Self:
        """Count each row's values."""
        return cls(values, noise, alone, values.shape[1] - np.isnan(values).sum(axis=1))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Ints) -> "Warped":
        parts = self.values, self.noise, self.alone
        values, noise, alone = (part.take(rows, axis=0) for part in parts)
        return Warped(values, noise, alone, self.n_present[rows])

    @cached_property
    def has_gaps(self) -> bool:
        """Whether any value is missing."""
        return bool(self.n_present.sum() < self.values.size)

    @cached_property
    def stray_bits(self) -> Floats:
        """Each row's bits with all its values sent alone."""
        return self.alone @ np.ones(self.alone.shape[1])

    def without(self, hidden: Bools) -> "Warped":
        """The rows with more gaps."""
        if not hidden.any():
            return self
        return Warped.of(np.where(hidden, np.nan, self.values), self.noise, self.alone * ~hidden)


@dataclass(frozen=True, eq=False)
class Warps:
    """Each column's warp, and the grid on which its numbers count levels."""

    numbers: tuple[Warp, ...]
    steps: Floats

    @classmethod
    def plain(cls, steps: Floats) -> Self:
        """Every column as it is."""
        return cls(((),) * len(steps), steps)

    @cached_property
    def knots(self) -> tuple[Floats, Floats, Ints]:
        """The places of all knots before and after warping, and where each column's begin."""
        lines = [_line(warp) * step for warp, step in zip(self.numbers, self.steps, strict=True)]
        before, after = np.ascontiguousarray(np.hstack(lines))
        return before, after, np.cumsum([0, *(line.shape[1] for line in lines)])

    def __getitem__(self, columns: Ints) -> "Warps":
        return Warps(tuple(self.numbers[column] for column in columns), self.steps[columns])

    def apply(self, values: Floats, spans: Floats) -> Warped:
        """Warp rows. Alone, a value may be anywhere in a stretch as long as its column's span."""
        level_bits = np.log2(spans / self.steps + 1)
        span_bits, values = level_bits + np.log2(self.steps), np.ascontiguousarray(values)
        return Warped.of(*_warp(values, self.steps, level_bits, span_bits, *self.knots))

    @cached_property
    def _ends(self) -> Floats:
        """Each column's least and greatest value, where it has few levels or a pile there."""
        ends = np.tile([-np.inf, np.inf], (len(self.steps), 1))
        for column, warp in enumerate(self.numbers):
            if warp and warp[0] == RANKED:
                ends[column] = warp[1], sum(warp[1::2])
            elif warp:
                ends[column] = np.where(warp[4:], warp[1:3], ends[column])
        return np.asarray(ends * self.steps[:, None])

    def undo(self, values: Floats, columns: Ints, smooth: bool = False) -> Floats:
        """Warped values as they were. `columns` says which column each is from.

        They are rounded to the grid, or if `smooth`, only to ranked levels and to piles.
        """
        places = np.broadcast_to(columns, values.shape).flatten()
        loose = np.array([smooth and warp[:1] == (BENT,) for warp in self.numbers])
        plain = _unwarp(values.flatten(), places, self.steps, loose, self._ends, *self.knots)
        return plain.reshape(values.shape)

    def straightened(self, means: Floats, spreads: Floats, columns: Ints) -> tuple[Floats, Floats]:
        """For normal distributions of warped values: their means as they were, and the slopes."""
        plain, slopes = means.copy(), np.ones(means.shape)
        columns = np.broadcast_to(columns, means.shape)
        bent = (np.diff(self.knots[2]) > 0)[columns]
        if bent.any():
            points = normal_quantiles((np.arange(_POINTS) + 0.5) / _POINTS)
            points /= points.std()
            values = self.undo(
                means[bent][:, None] + spreads[bent][:, None] * points, columns[bent][:, None]
            )
            plain[bent] = values.mean(axis=1)
            slopes[bent] = (
                np.maximum(values @ points / _POINTS, self.steps[columns[bent]] / 100)
                / spreads[bent]
            )
        return plain, slopes

    @property
    def table(self) -> Ints:
        """A row for each column: how many numbers it has, and then those."""
        width = max(map(len, self.numbers))
        return np.array([(len(warp), *warp, *(0,) * (width - len(warp))) for warp in self.numbers])

    @classmethod
    def from_table(cls, table: Ints, steps: Floats) -> Self:
        """Undo `table`."""
        return cls(tuple(tuple(row[1 : 1 + row[0]]) for row in table.tolist()), steps)

    def code(self, tape: Tape) -> tuple["Warps", float]:
        """Measure, write or read the numbers. Return the warps and their bits."""
        lengths = self.table[:, :1].copy()
        bits = code_table(tape, lengths).sum()
        table = np.zeros((len(lengths), lengths.max()), np.int64)
        table[:, : self.table.shape[1] - 1] = self.table[:, 1:]
        bits += code_table(tape, table, lengths=lengths[:, 0].copy()).sum()
        return self.from_table(np.hstack([lengths, table]), self.steps), float(bits)


def _line(warp: Warp) -> Floats:
    """The knots before and after, in steps. Past the outer ones a line runs straight on."""
    if not warp:
        return np.zeros((2, 0))
    if warp[0] == BENT:
        return _bent(*warp[1:])
    return _ranked(np.cumsum(warp[1::2]), np.array(warp[2::2]))


def _bent(low: int, high: int, bend: int, under: int, over: int) -> Floats:
    """A line whose slope halves `bend` times from `low` to `high`, or doubles if that is negative.

    The steps at `low` and `high` are widened to `under` and `over` 32nds of the whole. The line
    runs straight on for half its length, and then shrinks nothing, so that a typo stays far out.
    """
    span, shares = high - low - 1, _bent_shares(bend)
    before = low + 0.5 + span * shares
    after = low + 0.5 + span * np.arange(len(shares)) / (len(shares) - 1)
    first = float((after[1] - after[0]) / (before[1] - before[0]))
    last = float((after[-1] - after[-2]) / (before[-1] - before[-2]))
    below = after[0] - max(under * span / 32, first)
    above = after[-1] + max(over * span / 32, last)
    half = span / 2
    under_half, over_half = below - half * first, above + half * last
    line = np.empty((2, len(shares) + 6))
    line[0, :3] = low - 1.5 - half, low - 0.5 - half, low - 0.5
    line[1, :3] = under_half - max(first, 1), under_half, below
    line[0, 3:-3], line[1, 3:-3] = before, after
    line[0, -3:] = high + 0.5, high + 0.5 + half, high + 1.5 + half
    line[1, -3:] = above, over_half, over_half + max(last, 1)
    return line


@cache
def _bent_shares(bend: int) -> Floats:
    """The places of the knots, from 0 to 1."""
    ratio = np.sqrt(np.sqrt(2.0))
    places = np.cumsum(np.cumprod(np.full(max(_KNOTS_PER_DOUBLING * abs(bend), 1), ratio)))
    places = np.append(0, places / places[-1])
    return places if bend >= 0 else 1 - places[::-1]


def _ranked(levels: Ints, counts: Ints) -> Floats:
    """Levels as an ordinal probit model has them, with a little room for any between or beyond."""
    apart = np.append(np.diff(levels) > 1, True)
    masses = counts + 0.25 * apart
    tops = np.cumsum(masses) + 0.25
    within = np.append(_WITHIN_STEP, 1)
    kept = (within < 1) | apart[:, None]
    before = (levels[:, None] - 0.5 + within)[kept]
    after = normal_quantiles(((tops - masses)[:, None] + counts[:, None] * within)[kept] / tops[-1])
    span = before[-1] - before[0]
    before = np.array([before[0] - span, *before, before[-1] + span])
    return np.array([before, np.array([after[0] - 4, *after, after[-1] + 4]) * span / 4])


@kernel
def _warp(
    values: Floats,
    steps: Floats,
    level_bits: Floats,
    plain_bits: Floats,
    before: Floats,
    after: Floats,
    starts: Ints,
) -> tuple[Floats, Floats, Floats]:
    warped, noise, alone = np.empty(values.shape), np.empty(values.shape), np.empty(values.shape)
    for row in range(len(values)):
        for column in range(len(steps)):
            first, stop, step = starts[column], starts[column + 1], steps[column]
            value, width, bits = values[row, column], step, plain_bits[column]
            if np.isnan(value):
                bits = 0.0
            elif stop > first:
                value = np.rint(value / step) * step
                width = through(before, after, first, stop, value + step * _CORE / 2)
                width -= through(before, after, first, stop, value - step * _CORE / 2)
                width = max(width / _CORE, step * 1e-6)
                value = through(before, after, first, stop, value)
                bits = level_bits[column] + np.log2(width)
            warped[row, column], noise[row, column] = value, width * width / 12
            alone[row, column] = bits
    return warped, noise, alone


@kernel
def _unwarp(
    values: Floats,
    columns: Ints,
    steps: Floats,
    loose: Bools,
    ends: Floats,
    before: Floats,
    after: Floats,
    starts: Ints,
) -> Floats:
    for place, column in enumerate(columns):
        if starts[column] < starts[column + 1]:
            value = through(after, before, starts[column], starts[column + 1], values[place])
            level = np.rint(value / steps[column]) * steps[column]
            if loose[column] and ends[column, 0] < level < ends[column, 1]:
                values[place] = value
            else:
                values[place] = min(max(level, ends[column, 0]), ends[column, 1])
    return values
