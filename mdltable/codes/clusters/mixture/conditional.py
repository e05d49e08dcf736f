"""One value of a row given the others."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.density import (
    Density,
    add_gap_scatter,
    fill_gaps,
    student_peaks,
)
from mdltable.codes.clusters.mixture.warps import Warped
from mdltable.jit import kernel

_KNOTS = 2048
# A cluster this many bits behind the best adds nothing to a row's chance.
_HOPELESS = 12.0


def gap_moments(density: Density, values: Floats, voters: Ints) -> tuple[Floats, Floats]:
    """For each gap, row by row, and each of its row's clusters: its Gaussian mean and variance."""
    n_gaps = int(np.count_nonzero(np.isnan(values)))
    return _gap_moments(values, n_gaps, voters, density.centres, density.precisions)


def bits_without_each(density: Density, rows: Warped) -> tuple[Floats, Floats]:
    """Each row's bits in the whole mixture, and those without each of its values in turn."""
    return _bits_without_each(
        rows.values,
        rows.noise,
        rows.n_present,
        density.centres,
        density.precisions,
        density.label_bits + density.log_volumes,
        student_peaks(density.dof, rows.values.shape[1]),
        float(density.dof),
    )


def mixture_quantiles(
    means: Floats, spreads: Floats, chances: Floats, dofs: Ints | Floats, quantile: float
) -> Floats:
    """For each row, a quantile of its mixture of Student distributions."""
    from scipy.special import stdtr, stdtrit

    kinds, kind = np.unique(dofs.astype(np.float64), return_inverse=True)
    places = np.linspace(-1, 1, _KNOTS + 1).clip(1e-9 - 1, 1 - 1e-9)
    curves = stdtr(kinds[:, None], 2 * places / (1 - np.abs(places)))
    # It lies between the least and the greatest of the parts' own quantiles.
    own = means + spreads * stdtrit(kinds, quantile)[kind, None]
    return _bisect(
        own.min(axis=1), own.max(axis=1), means, spreads, chances, curves, kind, quantile
    )


@kernel
def _bisect(
    lows: Floats,
    highs: Floats,
    means: Floats,
    spreads: Floats,
    chances: Floats,
    curves: Floats,
    kinds: Ints,
    quantile: float,
) -> Floats:
    for row, kind in enumerate(kinds):
        for _ in range(26):
            middle, below = (lows[row] + highs[row]) / 2, 0.0
            for part in range(means.shape[1]):
                deviation = (middle - means[row, part]) / spreads[row, part]
                place = (1 + deviation / (2 + abs(deviation))) * _KNOTS / 2
                knot = min(max(int(place), 0), _KNOTS - 1)
                rise = curves[kind, knot + 1] - curves[kind, knot]
                below += chances[row, part] * (curves[kind, knot] + (place - knot) * rise)
            if below < quantile:
                lows[row] = middle
            else:
                highs[row] = middle
    return highs


@kernel
def _gap_moments(
    values: Floats, n_gaps: int, voters: Ints, centres: Floats, precisions: Floats
) -> tuple[Floats, Floats]:
    n_columns, done = values.shape[1], 0
    means, variances = np.zeros((n_gaps, voters.shape[1])), np.zeros((n_gaps, voters.shape[1]))
    offset, scatter = np.zeros(n_columns), np.zeros((n_columns, n_columns))
    gaps, block = np.empty(n_columns, np.int64), np.zeros((n_columns + 1, n_columns))
    for row in range(len(values)):
        count = 0
        for slot, cluster in enumerate(voters[row]):
            count = 0
            for column in range(n_columns):
                offset[column] = values[row, column] - centres[cluster, column]
                scatter[column, column] = 0.0
                count += np.isnan(values[row, column])
            fill_gaps(offset, precisions[cluster], gaps, block)
            add_gap_scatter(scatter, 1.0, block, gaps, count)
            for gap, column in enumerate(gaps[:count]):
                means[done + gap, slot] = centres[cluster, column] + offset[column]
                variances[done + gap, slot] = scatter[column, column]
        done += count
    return means, variances


@kernel
def _either(one: float, other: float) -> float:
    """The bits of the sum of two chances."""
    if abs(one - other) > _HOPELESS:
        return min(one, other)
    return float(min(one, other) - np.log2(1 + np.exp2(-abs(one - other))))


@kernel(fastmath={"reassoc", "contract"})
def _bits_without_each(
    values: Floats,
    noise: Floats,
    n_present: Ints,
    centres: Floats,
    precisions: Floats,
    base_bits: Floats,
    peaks: Floats,
    dof: float,
) -> tuple[Floats, Floats]:
    n_columns = values.shape[1]
    whole, without = np.full(len(values), np.inf), np.full(values.shape, np.inf)
    offset, stiffness, parts = np.zeros(n_columns), np.zeros(n_columns), np.zeros(n_columns)
    gaps, block = np.empty(n_columns, np.int64), np.zeros((n_columns + 1, n_columns))
    pulls = np.zeros((n_columns, n_columns))
    for row, count in enumerate(n_present):
        for cluster in range(len(centres)):
            for column in range(n_columns):
                offset[column] = values[row, column] - centres[cluster, column]
                stiffness[column] = precisions[cluster, column, column]
            base = base_bits[cluster] + fill_gaps(offset, precisions[cluster], gaps, block)
            # What the gaps could explain is taken out of each value's precision.
            for gap in range(n_columns - count):
                for column in range(n_columns):
                    pull = precisions[cluster, gaps[gap], column]
                    for earlier in range(gap):
                        pull -= block[gap, earlier] * pulls[earlier, column]
                    pulls[gap, column] = pull * block[gap, gap]
                    stiffness[column] -= pulls[gap, column] ** 2
            square = most = 0.0
            for column in range(n_columns):
                if not np.isnan(values[row, column]):
                    pull = 0.0
                    for other in range(n_columns):
                        pull += precisions[cluster, column, other] * offset[other]
                    stiffness[column] = max(
                        stiffness[column], 1e-14 * precisions[cluster, column, column]
                    )
                    blur = noise[row, column] * stiffness[column]
                    square += pull * offset[column] + blur
                    parts[column] = pull * pull / stiffness[column] + blur
                    most = max(most, parts[column])
            if (
                base + peaks[count] + (dof + count) / 2 * np.log2(1 + max(square - most, 0.0) / dof)
                > whole[row] + _HOPELESS
            ):
                continue
            whole[row] = _either(
                whole[row],
                base + peaks[count] + (dof + count) / 2 * np.log2(1 + max(square, 0.0) / dof),
            )
            for column in range(n_columns):
                if not np.isnan(values[row, column]):
                    bits = (dof + count - 1) * np.log2(1 + max(square - parts[column], 0.0) / dof)
                    bits = base + peaks[count - 1] + (bits + np.log2(stiffness[column])) / 2
                    without[row, column] = _either(without[row, column], bits)
    return whole, without
