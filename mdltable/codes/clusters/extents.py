"""Where a fit has seen rows, so that it can say when a row is unlike them all.

A cluster's density cannot tell. A climate warmed by 8 K is only a few deviations out along one of
24 axes, which its tails allow, but it lies far outside anything that was measured.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.clusters.placement import Placement
from mdltable.codes.clusters.subspace import Manifold
from mdltable.jit import kernel

# The share of rows like the fitted ones that may be called novel.
_FALSE_ALARMS = 0.005
_PROBED_ROWS, _MOST_OVERHANGING = 20_000, 0.15
# A manifold runs closer to the rows that it was fitted to than to new ones.
_ROOM = 1.5


@dataclass(frozen=True, eq=False)
class Extents:
    """The box round each cluster's rows, outliers aside.

    `least` and `most` have a place for each column, and a last for the distance from the manifold.
    A row is novel if it lies more than `reach` outside every box, or outside its own in that last.
    """

    least: Floats
    most: Floats
    reach: float

    @classmethod
    def of(cls, values: Floats, placement: Placement, n_clusters: int, eps: float) -> Self:
        """The boxes, with a reach that few rows would pass if each were left out in turn."""
        labels = np.where(placement.outlier, -1, placement.cluster)
        # By cluster, column and side: the two greatest of the values, and of their negatives.
        ends = np.full((n_clusters, values.shape[1] + 1, 2, 2), -np.inf)
        overhangs = _overhangs(values, placement.distance, labels, ends)
        least, most = -ends[:, :, 0, 0], ends[:, :, 1, 0].copy()
        seen = np.flatnonzero(labels >= 0)[:_PROBED_ROWS]
        if not len(seen):
            return cls(least, most, 2 * eps)
        # Only a row far outside its own box can be among the farthest from all.
        floor = float(np.quantile(overhangs[seen], 1 - _MOST_OVERHANGING))
        apart = _nearest_boxes(values[seen], labels[seen], overhangs[seen], least, most, floor)
        reach = np.quantile(apart, 1 - _FALSE_ALARMS, method="higher")
        return cls(least, most, max(float(reach), 2 * eps))

    @classmethod
    def around(cls, manifolds: Sequence[Manifold], eps: float) -> Self:
        """Boxes of three deviations, for a saved fit that has none."""
        centres = np.array([[*each.centre, 0] for each in manifolds])
        spreads = np.sqrt(
            [
                [*each.spreads**2 @ each.axes**2, np.sum(each.spreads[each.dimension :] ** 2)]
                for each in manifolds
            ]
        )
        reach = max(float(np.median(spreads[:, -1])), 2 * eps)
        return cls(centres - 3 * spreads, centres + 3 * spreads, reach)

    def including(self, earlier: "Extents") -> "Extents":
        """The boxes round the first clusters' earlier rows too, with their reach."""
        least, most, count = self.least.copy(), self.most.copy(), len(earlier.least)
        least[:count], most[:count] = (
            np.fmin(least[:count], earlier.least),
            np.fmax(most[:count], earlier.most),
        )
        return Extents(least, most, earlier.reach)

    def novel(self, values: Floats, placement: Placement) -> Bools:
        """Whether each row lies where none was seen."""
        own = np.where(placement.cluster < 0, placement.voters[:, 0], placement.cluster)
        unknown, boxes = np.full(len(values), np.nan), (self.least, self.most)
        apart = _nearest_boxes(values, own.astype(np.int64), unknown, *boxes, self.reach)
        outside = apart > self.reach
        return np.asarray(outside | (placement.distance > _ROOM * self.most[own, -1] + self.reach))


@kernel
def _overhangs(values: Floats, distances: Floats, labels: Ints, ends: Floats) -> Floats:
    """Fill in the `ends`. Return how far each row lies outside the box of its cluster's others."""
    n_columns, overhangs = values.shape[1], np.zeros(len(values))
    for row, cluster in enumerate(labels):
        for column in range(n_columns + 1 if cluster >= 0 else 0):
            for side in range(2):
                value = (values[row, column] if column < n_columns else distances[row]) * (
                    2 * side - 1
                )
                if value > ends[cluster, column, side, 1]:
                    ends[cluster, column, side, 1] = min(value, ends[cluster, column, side, 0])
                    ends[cluster, column, side, 0] = max(value, ends[cluster, column, side, 0])
    for row, cluster in enumerate(labels):
        square = 0.0
        for column in range(n_columns if cluster >= 0 else 0):
            for side in range(2):
                over = values[row, column] * (2 * side - 1) - ends[cluster, column, side, 1]
                square += over * over if 0 < over < np.inf else 0.0
        overhangs[row] = np.sqrt(square)
    return overhangs


@kernel
def _nearest_boxes(
    values: Floats, own: Ints, known: Floats, least: Floats, most: Floats, enough: float
) -> Floats:
    """Each row's distance from the nearest box, or `enough` if it is less.

    Its distance from its `own` is `known`, unless that is NaN.
    """
    apart = np.zeros(len(values))
    for row in range(len(values)):
        is_known = not np.isnan(known[row])
        nearest = known[row] * known[row] if is_known else np.inf
        for turn in range(1 if is_known else 0, len(least)):
            if nearest <= enough * enough:
                break
            cluster = (own[row] + turn) % len(least)
            square = 0.0 if most[cluster, -1] >= 0 else np.inf
            for column in range(values.shape[1]):
                value = values[row, column]
                over = max(least[cluster, column] - value, value - most[cluster, column])
                # A cluster that never had a value in a column has no box there.
                square += over * over if 0 < over < np.inf else 0.0
                if square > nearest:
                    break
            nearest = min(nearest, square)
        apart[row] = enough if nearest <= enough * enough else np.sqrt(nearest)
    return apart
