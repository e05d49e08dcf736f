"""The code for rows: a label, a mask, then each value given those before it.

Values are rounded on their own axes, not the cluster's, so a gap is simply never sent. The first
few fix the row's place on its manifold, and the rest are residuals. The spread that a value is
expected to have follows the misses before it in its row.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.coder import (
    LARGEST,
    Bytes,
    Tape,
    box_curve,
    code_number,
    code_symbol,
    student_curve,
    symbol_bounds,
    through,
)
from mdltable.codes.clusters.mixture.numbers import Numbers, fold
from mdltable.codes.clusters.mixture.outliers import STRAY, TYPO, Choice
from mdltable.codes.clusters.mixture.warps import Warps
from mdltable.jit import in_place, kernel

PARTS = ("labels", "mask", "on manifolds", "residuals", "outliers")
_LABEL, _MASK, _ON, _OFF, _OUTLIER = range(len(PARTS))

PRESENT, GAP, WILD = range(3)
# A gap's chance depends on its column, and on whether the row has had none so far, had one
# earlier, or had one just before.
_CONTEXTS = 3
_BLOCK_VALUES = 1 << 17


def blocks(n_rows: int, n_columns: int) -> list[slice]:
    """The runs of rows that are coded on their own, so that cores can share them. At least one."""
    length = max(_BLOCK_VALUES // n_columns // (1 + n_columns // 64), 1)
    return [slice(start, start + length) for start in range(0, max(n_rows, 1), length)]


class Manner(NamedTuple):
    """How a value's spread follows the misses before it, as whole numbers.

    `tails` is the degrees of freedom of a miss. `inertia` is how many misses the cluster's own
    spread counts for. `memory` is the percentage of a miss that lasts to the next value, and
    `gain` a percentage for all spreads.
    """

    tails: int
    inertia: int
    memory: int
    gain: int


@dataclass(frozen=True, eq=False)
class Symbols:
    """Rows as they travel: their kinds and labels, and each value's mark and place on the grid."""

    kinds: Ints
    labels: Ints
    marks: Ints
    levels: Ints

    @classmethod
    def of(cls, values: Floats, steps: Floats, choice: Choice) -> Self:
        """Round the rows. Every value of a stray is wild."""
        gaps, wild, stray = np.isnan(values), choice.wild, choice.stray
        marks = np.where(gaps, GAP, (wild | stray[:, None]) * WILD).astype(np.int8)
        levels = (
            np.rint(np.where(gaps, 0, values) / steps)
            .clip(1 - LARGEST, LARGEST - 1)
            .astype(np.int64)
        )
        return cls(choice.kinds, choice.labels.copy(), marks, levels)

    @classmethod
    def blank(cls, n_rows: int, n_columns: int) -> Self:
        """Zeros, for a reader to fill."""
        kinds, labels = np.zeros((2, n_rows), np.int64)
        shape = n_rows, n_columns
        return cls(kinds, labels, np.zeros(shape, np.int8), np.zeros(shape, np.int64))

    def values(self, steps: Floats) -> Floats:
        """The rows, rounded, with NaN for gaps."""
        return np.where(self.marks == GAP, np.nan, self.levels * steps)


def gap_counts(values: Floats) -> Ints:
    """For each column, how many values are present and missing in each context."""
    gaps, counts, context = np.isnan(values), [], np.zeros(len(values), np.int8)
    if not gaps.any():
        return np.tile(len(values) * (np.arange(2 * _CONTEXTS) == 0), (values.shape[1], 1))
    for gap in gaps.T:
        counts.append(np.bincount(2 * context + gap, minlength=2 * _CONTEXTS))
        context = np.where(gap, 2, np.minimum(context, 1))
    return np.array(counts)


@dataclass(frozen=True, eq=False)
class RowCode:
    """All that a reader knows before the first row.

    Attributes
    ----------
    steps, spans
        Each column's grid, and its least and greatest level on it.
    kinds, gaps
        How many rows are of each kind, as one row, and the table of `gap_counts`.
    warps
        The scale on which `numbers` describe the clusters.
    """

    numbers: Numbers
    manner: Manner
    steps: Floats
    spans: Ints
    kinds: Ints
    gaps: Ints
    warps: Warps

    @classmethod
    def blank(cls, n_clusters: int, manner: Manner, steps: Floats, warps: Warps) -> Self:
        """Zeros, for a reader to fill."""
        shapes = (len(steps), 2), (1, 3), (len(steps), 2 * _CONTEXTS)
        spans, kinds, gaps = (np.zeros(shape, np.int64) for shape in shapes)
        return cls(Numbers.blank(n_clusters, len(steps)), manner, steps, spans, kinds, gaps, warps)

    def code(self, tape: Tape, symbols: Symbols, dimensions: Ints) -> Floats:
        """Measure, write or read rows. Return their bits by `PARTS`, which `dimensions` divides."""
        n_columns = len(self.steps)
        tails, inertia, memory, gain = self.manner
        before, after, starts = self.warps.knots
        units = self.steps.repeat(np.diff(starts))
        return _code_rows(
            tape.registers,
            tape.data,
            symbols.kinds,
            symbols.labels,
            symbols.marks,
            symbols.levels,
            symbol_bounds(self.kinds[0]),
            symbol_bounds(self.numbers.sizes),
            symbol_bounds(self.gaps.reshape(n_columns, _CONTEXTS, 2)),
            symbol_bounds(np.array([n_columns, 1])),
            *self.numbers.geometry,
            dimensions,
            self.steps,
            (before / units, after / units, starts),
            self.spans,
            student_curve(tails),
            box_curve(),
            np.array([inertia, memory / 100, gain / 100]),
        )


@kernel
def _code_rows(
    registers: Ints,
    data: Bytes,
    kinds: Ints,
    labels: Ints,
    marks: Ints,
    levels: Ints,
    kind_bounds: Ints,
    label_bounds: Ints,
    gap_bounds: Ints,
    wild_bounds: Ints,
    centres: Floats,
    factors: Floats,
    dimensions: Ints,
    steps: Floats,
    knots: tuple[Floats, Floats, Ints],
    spans: Ints,
    curve: Ints,
    box: Ints,
    manner: Floats,
) -> Floats:
    bits, spare = np.zeros((len(kinds), len(PARTS))), np.zeros(factors.shape[1:])
    for row in range(len(kinds)):
        kinds[row], bits[row, _LABEL] = code_symbol(registers, data, kind_bounds, kinds[row])
        _code_marks(registers, data, gap_bounds, wild_bounds, kinds[row], marks[row], bits[row])
        whole = True
        for column in range(len(steps)):
            whole &= marks[row, column] == PRESENT
            if marks[row, column] == WILD:
                low, high = spans[column, 0], spans[column, 1]
                levels[row, column], cost = code_number(
                    registers,
                    data,
                    box,
                    levels[row, column],
                    (low + high) / 2,
                    (high - low + 1) / 2,
                )
                bits[row, _OUTLIER] += cost
        if kinds[row] != STRAY:
            label, cost = code_symbol(registers, data, label_bounds, labels[row])
            labels[row] = label
            bits[row, _LABEL] += cost
            factor = factors[label] if whole else _marginal(factors[label], marks[row], spare)
            bits[row, _ON], bits[row, _OFF] = _code_values(
                registers, data, curve, manner, steps, knots, marks[row], levels[row],
                centres[label].copy(), factor, dimensions[label],
            )  # fmt: skip
    return bits


@in_place()
def _code_marks(
    registers: Ints,
    data: Bytes,
    gap_bounds: Ints,
    wild_bounds: Ints,
    kind: int,
    marks: Ints,
    bits: Floats,
) -> None:
    context = 0
    for column in range(len(marks)):
        bounds = gap_bounds[column, context]
        gap, cost = code_symbol(registers, data, bounds, int(marks[column] == GAP))
        bits[_MASK] += cost
        wild = int(kind == STRAY)
        if kind == TYPO and not gap:
            wild, cost = code_symbol(registers, data, wild_bounds, int(marks[column] == WILD))
            bits[_OUTLIER] += cost
        marks[column] = GAP if gap else wild * WILD
        context = 2 if gap else min(context, 1)


@kernel
def _marginal(factor: Floats, marks: Ints, narrowed: Floats) -> Floats:
    """The factor for the values that are present: each other column is folded into later ones."""
    direction = np.zeros(len(marks))
    for row in range(len(marks)):
        for column in range(row + 1):
            narrowed[row, column] = factor[row, column]
    for column in range(len(marks)):
        if marks[column] != PRESENT:
            for row in range(column + 1, len(marks)):
                direction[row] = narrowed[row, column]
            fold(narrowed, direction, column + 1)
    return narrowed


@in_place()
def _code_values(
    registers: Ints,
    data: Bytes,
    curve: Ints,
    manner: Floats,
    steps: Floats,
    knots: tuple[Floats, Floats, Ints],
    marks: Ints,
    levels: Ints,
    expected: Floats,
    factor: Floats,
    dimension: int,
) -> tuple[float, float]:
    """Code a row's present values. Return the bits of the first `dimension`, and of the rest."""
    inertia, memory, gain = manner[0], manner[1], manner[2]
    before, after, starts = knots
    on = off = squares = count = 0.0
    for column in range(len(marks)):
        if marks[column] == PRESENT:
            spread, step = factor[column, column], steps[column]
            scale = gain * spread / step * np.sqrt((inertia + squares) / (inertia + count))
            mean, line = (
                expected[column] / step,
                (before, after, starts[column], starts[column + 1]),
            )
            if starts[column] == starts[column + 1]:
                # The spread includes the rounding, which the coder's buckets would add again.
                scale = np.sqrt(max(scale * scale - 0.1, 0.1 * scale * scale))
                level, cost = code_number(registers, data, curve, levels[column], mean, scale)
            else:
                level, cost = code_number(registers, data, curve, levels[column], mean, scale, line)
            levels[column] = level
            on, off = (on + cost, off) if dimension > 0 else (on, off + cost)
            dimension -= 1
            miss = (through(*line, float(level)) * step - expected[column]) / spread
            squares, count = squares * memory + miss * miss, count * memory + 1
            for later in range(column + 1, len(marks)):
                expected[later] += miss * factor[later, column]
    return on, off
