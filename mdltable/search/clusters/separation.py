"""Trial manifolds through sampled rows, judged by Kittler and Illingworth's threshold."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.jit import kernel


@kernel(fastmath=True)
def best_trial(columns: Floats, trials: Ints, least: int, floor: float) -> tuple[int, float]:
    """The trial whose manifold separates the rows best, and the distance at which to cut.

    `columns` holds complete rows, transposed. Each of `trials` lists the rows that span one
    manifold. The trial is −1 if none separates. See `best_cut` for `least` and `floor`.
    """
    n_columns, n_rows = columns.shape
    n_axes = trials.shape[1] - 1
    basis = np.empty((n_axes, n_columns), columns.dtype)
    squared, along = np.empty(n_rows, columns.dtype), np.empty(n_rows, columns.dtype)
    distances = np.empty(n_rows)
    best, best_goodness, cut = -1, 0.0, 0.0
    for trial in range(len(trials)):
        _span(columns, trials[trial], basis)
        origin = trials[trial, 0]
        for row in range(n_rows):
            squared[row] = 0
        for column in range(n_columns):
            start = columns[column, origin]
            for row in range(n_rows):
                offset = columns[column, row] - start
                squared[row] += offset * offset
        for axis in range(n_axes):
            for row in range(n_rows):
                along[row] = 0
            for column in range(n_columns):
                start, weight = columns[column, origin], basis[axis, column]
                for row in range(n_rows):
                    along[row] += (columns[column, row] - start) * weight
            for row in range(n_rows):
                squared[row] -= along[row] * along[row]
        for row in range(n_rows):
            distances[row] = np.sqrt(max(squared[row], 0.0))
        # The spanning rows lie on the manifold by construction, and would make a false peak.
        for row in trials[trial]:
            distances[row] = -1.0
        goodness, threshold = best_cut(distances, max(least - n_axes - 1, 2), floor)
        if goodness > best_goodness:
            best, best_goodness, cut = trial, goodness, threshold
    return best, cut


@kernel
def _span(columns: Floats, rows: Ints, basis: Floats) -> None:
    """Gram-Schmidt on the offsets from the first row. A dependent offset gives a zero axis."""
    n_axes, n_columns = basis.shape
    for axis in range(n_axes):
        length = 0.0
        for column in range(n_columns):
            basis[axis, column] = columns[column, rows[axis + 1]] - columns[column, rows[0]]
            length += basis[axis, column] ** 2
        for earlier in range(axis):
            shared = 0.0
            for column in range(n_columns):
                shared += basis[axis, column] * basis[earlier, column]
            for column in range(n_columns):
                basis[axis, column] -= shared * basis[earlier, column]
        left = 0.0
        for column in range(n_columns):
            left += basis[axis, column] ** 2
        scale = 1 / np.sqrt(left) if left > 1e-10 * length else 0.0
        for column in range(n_columns):
            basis[axis, column] *= scale


@kernel(fastmath=True)
def best_cut(distances: Floats, least: int, floor: float) -> tuple[float, float]:
    """The goodness and place of the deepest minimum of 1 + 2·Σ Pᵢ·ln(sᵢ / Pᵢ) over a histogram.

    At least `least` rows lie under the cut, bins are at least `floor` wide, and negative
    distances are left out. Each side has at least the variance of one bin, so a noise-free peak
    counts. The curve begins and ends at its value for no cut, so a cut after the first bin can
    be a minimum. Goodness is depth × |m₁ − m₂| / √(s₁² + s₂²), or 0 if there is no minimum.
    """
    n_bins = min(max(len(distances) // 4, 16), 64)
    farthest = 0.0
    for distance in distances:
        farthest = max(farthest, distance)
    width = max(farthest / n_bins * (1 + 1e-9), floor)
    counts = np.zeros(n_bins)
    for distance in distances:
        if distance >= 0:
            counts[int(distance / width)] += 1
    size = first = second = 0.0
    for place in range(n_bins):
        size += counts[place]
        first += counts[place] * place
        second += counts[place] * place**2
    if size <= least:
        return 0.0, 0.0
    uncut = np.log(second / size - (first / size) ** 2 + 1 / 12)
    criterion, contrast = np.empty(n_bins), np.zeros(n_bins)
    under = under_first = under_second = 0.0
    for place in range(n_bins):
        under += counts[place]
        under_first += counts[place] * place
        under_second += counts[place] * place**2
        criterion[place] = uncut
        if 0 < under < size:
            near, far = under_first / under, (first - under_first) / (size - under)
            inner = under_second / under - near**2 + 1 / 12
            outer = (second - under_second) / (size - under) - far**2 + 1 / 12
            share = under / size
            criterion[place] = share * np.log(inner / share**2)
            criterion[place] += (1 - share) * np.log(outer / (1 - share) ** 2)
            contrast[place] = (far - near) / np.sqrt(inner + outer) if under >= least else 0.0
    place, depth = _deepest(criterion, contrast, uncut)
    # Across empty bins the criterion is level: cut in the middle.
    end = place + 1
    while end < n_bins - 1 and counts[end] == 0:
        end += 1
    return depth * contrast[place], (place + 1 + end) / 2 * width


@kernel
def _deepest(curve: Floats, allowed: Floats, ends: float) -> tuple[int, float]:
    """The allowed local minimum that lies furthest below the lower of the peaks on its sides."""
    right = np.empty(len(curve))
    peak = ends
    for place in range(len(curve) - 1, -1, -1):
        right[place] = peak
        peak = max(peak, curve[place])
    best, best_depth, peak, previous = 0, 0.0, ends, ends
    for place in range(len(curve) - 1):
        depth = min(peak, right[place]) - curve[place]
        lowest = curve[place] < previous and curve[place] <= curve[place + 1]
        if allowed[place] > 0 and lowest and depth > best_depth:
            best, best_depth = place, depth
        peak, previous = max(peak, curve[place]), curve[place]
    return best, best_depth
