"""Lloyd's algorithm from greedy k-means++ starts, on the values that rows have.

scikit-learn's takes no gaps, is only an extra here, and rounds by the number of threads.
"""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.jit import kernel

_MOST_ROUNDS = 100
_TILE_ROWS = 256


def best_centres(
    values: Floats, count: int, n_starts: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """The labels and centres of the start with the least squared error. Columns have mean 0.

    There are fewer centres than `count` only if there are fewer distinct rows.
    """
    gaps = np.isnan(values)
    # With the marks of presence beside the values, a squared distance is one dot product.
    rows = np.hstack([np.where(gaps, 0, values), ~gaps if gaps.any() else np.ones((len(gaps), 1))])
    rows = np.ascontiguousarray(rows)
    lengths = np.einsum("ij,ij->i", *(rows[:, : gaps.shape[1]],) * 2)
    runs = []
    for draws in rng.random((n_starts, count, 2 + int(np.log(count)))):
        runs.append(_lloyd(rows, lengths, _spread_centres(rows, lengths, gaps.shape[1], draws)))
    return min(runs, key=lambda run: run[0])[1:]


@kernel
def _probes(centres: Floats, width: int) -> Floats:
    """A row times these is its squared distance from each centre, less its own squared length."""
    n_columns = centres.shape[1]
    probes = np.zeros((width, len(centres)))
    for cluster in range(len(centres)):
        for column in range(n_columns):
            probes[column, cluster] = -2 * centres[cluster, column]
            probes[min(n_columns + column, width - 1), cluster] += centres[cluster, column] ** 2
    return probes


@kernel
def _spread_centres(rows: Floats, lengths: Floats, n_columns: int, draws: Floats) -> Floats:
    """Of a few rows drawn by squared distance, take the most helpful, again and again."""
    centres, drawn = np.zeros((len(draws), n_columns)), np.zeros((draws.shape[1], n_columns))
    nearest, reach = np.zeros(len(rows)), np.zeros(len(rows))
    after = np.zeros((len(rows), len(drawn)))
    for row in range(len(rows)):
        nearest[row], reach[row] = np.inf, row + 1
    for cluster in range(len(draws)):
        for trial in range(len(drawn)):
            # numba's searchsorted takes a second to compile.
            row, count = 0, len(rows)
            while count > 1:
                half = count // 2
                row += half * (reach[row + half - 1] < draws[cluster, trial] * reach[-1])
                count -= half
            for column in range(n_columns):
                drawn[trial, column] = rows[row, column]
        errors = np.zeros(len(drawn))
        np.dot(rows, _probes(drawn, rows.shape[1]), after)
        for row in range(len(rows)):
            for trial in range(len(drawn)):
                after[row, trial] = min(max(after[row, trial] + lengths[row], 0.0), nearest[row])
                errors[trial] += after[row, trial]
        best, total, farthest = 0, 0.0, 0.0
        for trial in range(len(drawn)):
            best = trial if errors[trial] < errors[best] else best
        for column in range(n_columns):
            centres[cluster, column] = drawn[best, column]
        for row in range(len(rows)):
            nearest[row] = after[row, best]
            total, farthest = (
                total + nearest[row],
                max(farthest, nearest[row] - 1e-12 * lengths[row]),
            )
            reach[row] = total
        if farthest <= 0:
            return centres[: cluster + 1]
    return centres


@kernel(fastmath={"reassoc", "contract"})
def _lloyd(rows: Floats, lengths: Floats, centres: Floats) -> tuple[float, Ints, Floats]:
    """Assign and average in turns until the error stops falling."""
    (count, n_columns), width = centres.shape, rows.shape[1]
    labels, sums, error = np.full(len(rows), -1), np.zeros((count, width)), np.inf
    scores = np.zeros((_TILE_ROWS, count))
    for _ in range(_MOST_ROUNDS):
        previous, error, probes = error, 0.0, _probes(centres, width)
        for first in range(0, len(rows), _TILE_ROWS):
            tile = rows[first : first + _TILE_ROWS]
            np.dot(tile, probes, scores[: len(tile)])
            for line in range(len(tile)):
                old = best = labels[first + line]
                least = scores[line, old] if old >= 0 else np.inf
                for cluster in range(count):
                    if scores[line, cluster] < least:
                        best, least = cluster, scores[line, cluster]
                error += least + lengths[first + line]
                labels[first + line] = best
                for column in range(width if best != old else 0):
                    sums[best, column] += tile[line, column]
                    sums[max(old, 0), column] -= tile[line, column] * (old >= 0)
        for cluster in range(count):
            for column in range(n_columns):
                size = sums[cluster, min(n_columns + column, width - 1)]
                if size > 0:
                    centres[cluster, column] = sums[cluster, column] / size
        if previous - error <= 1e-4 * abs(error):
            break
    return error, labels, centres
