"""Which warps are worth trying. The search prices each set whole, and keeps the shortest."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.clusters.mixture.warps import BENT, RANKED, Warp, Warps
from mdltable.search.clusters.mdl.sample import FEW_LEVELS, Sample

_MOST_LEVELS = 24
_BENDS = (-4, -2, 1, 2, 3, 4, 6, 8, 11)
_PILES = (4, 8, 16, 32)
_PILE_SHARE = 0.05
_REACH = 3
_STRONG_BEND = 3
_PROBED_ROWS = 1000
_LEVEL_BITS, _BEND_BITS = 8.0, 12.0


def warp_bits(warps: Warps) -> float:
    """An estimate of what the warps take."""
    return sum(map(_bits, warps.numbers))


def _bits(warp: Warp) -> float:
    return 0 if not warp else _LEVEL_BITS * len(warp) / 2 if warp[0] == RANKED else _BEND_BITS


@dataclass(frozen=True, eq=False)
class Options:
    """The warps that each column may take, the plainest first, and the first rows under each."""

    warps: list[list[Warp]]
    steps: Floats
    sample: Sample
    powers: Floats
    savings: Floats

    @classmethod
    def of(cls, sample: Sample, steps: Floats) -> Self:
        """The options for these rows."""
        warps = [
            _options(np.rint(column / step), sample.weights)
            for column, step in zip(sample.values.T, steps, strict=True)
        ]
        columns, few = np.arange(len(steps)).repeat([*map(len, warps)]), sample.first(_PROBED_ROWS)
        every = Warps(tuple(warp for each in warps for warp in each), steps[columns])
        rows = every.apply(few.values[:, columns], np.zeros(len(columns)))
        present, values = ~np.isnan(rows.values), np.nan_to_num(rows.values)
        powers = (
            np.array([present, values, (values**2 + rows.noise) * present]) * few.weights[:, None]
        )
        savings = few.weights @ rows.alone - few.share * np.array([*map(_bits, every.numbers)])
        return cls(warps, steps, few, powers, savings)

    @staticmethod
    def plainest_of(sample: Sample, steps: Floats, wanted: Bools) -> list[Warp]:
        """The plainest warp of each `wanted` column."""
        return [
            _options(np.rint(column / step), sample.weights)[0] if want else ()
            for column, step, want in zip(sample.values.T, steps, wanted, strict=True)
        ]

    @property
    def plainest(self) -> Warps:
        """No warp but for the columns of few levels."""
        return Warps(tuple(each[0] for each in self.warps), self.steps)

    def best(self, labels: Ints) -> Warps:
        """For each column on its own, the warp under which these clusters are most like normal."""
        labels = labels[: self.powers.shape[1]]
        sizes, sums, squares = (labels == np.unique(labels)[:, None]) @ self.powers
        squares = np.maximum(squares - sums**2 / np.maximum(sizes, 1e-9), 1e-280)
        usual = squares.sum(axis=0) / np.maximum(sizes.sum(axis=0), 1e-9)
        bits = (sizes * np.log2((squares + 3 * usual) / (sizes + 3))).sum(axis=0) / 2 - self.savings
        parts = np.split(bits, np.cumsum([*map(len, self.warps)])[:-1])
        picked = (each[part.argmin()] for each, part in zip(self.warps, parts, strict=True))
        return Warps(tuple(picked), self.steps)

    def sets(self, labels: Ints) -> list[Warps]:
        """Sets to try for these clusters.

        Columns that move together stay on a line only if they are bent alike or not at all. So
        the `best` is also tried with the slight bends left out, and the strong ones made equal.
        """
        best, plain = self.best(labels), self.plainest
        strong = [
            bool(warp) and warp[0] == BENT and warp[3] >= _STRONG_BEND for warp in best.numbers
        ]
        pairs = list(zip(best.numbers, plain.numbers, strong, strict=True))
        bends = Counter(warp[3] for warp, _, bent in pairs if bent).most_common(1)
        only = tuple(warp if bent else first for warp, first, bent in pairs)
        alike = tuple(
            (*warp[:3], bends[0][0], 0, 0) if bent else first for warp, first, bent in pairs
        )
        sets = dict.fromkeys([plain.numbers, best.numbers, only, alike])
        return [Warps(each, self.steps) for each in sets]


def _options(levels: Floats, weights: Floats) -> list[Warp]:
    present = ~np.isnan(levels)
    distinct, places = np.unique(levels[present].astype(np.int64), return_inverse=True)
    counts = np.maximum(np.rint(np.bincount(places, weights[present])), 1).astype(np.int64)
    options: list[Warp] = [()]
    if len(distinct) < 2:
        return options
    if len(distinct) <= _MOST_LEVELS and 3 * len(distinct) <= counts.sum():
        ranked = _ranked(distinct, counts)
        if len(ranked) // 2 <= FEW_LEVELS:
            return [ranked]
        options.append(ranked)
    if len(distinct) > FEW_LEVELS:
        under, over = (
            (0, *_PILES) if counts[end] > max(_PILE_SHARE * counts.sum(), 4) else (0,)
            for end in (0, -1)
        )
        # The bend stops short of typos, which would otherwise be drawn in among the other values.
        low, middle, high = distinct[
            np.searchsorted(counts.cumsum(), counts.sum() * np.array([0.02, 0.5, 0.98]))
        ]
        reach = _REACH * (high - low) + FEW_LEVELS
        ends = BENT, int(max(distinct[0], middle - reach)), int(min(distinct[-1], middle + reach))
        options += [
            (*ends, bend, pile, 0) for bend in _BENDS for pile in (under if bend > 0 else (0,))
        ]
        options += [(*ends, 0, one, other) for one in under for other in over if one or other]
    return options


def _ranked(levels: Ints, counts: Ints) -> Warp:
    """A lone level far out, such as 99 among marks from 1 to 5, is left to be an outlier."""
    rises = np.diff(levels)
    far = np.append(rises > 4 * np.sort(rises)[(len(rises) - 1) // 2], False)
    rare = counts <= 1 + counts.sum() // 200
    kept = slice(int(far[0] and rare[0]), len(levels) - int(far[-2] and rare[-1]))
    return (
        RANKED,
        *np.column_stack([np.diff(levels[kept], prepend=0), counts[kept]]).ravel().tolist(),
    )
