"""The search from end to end: warps and a start on a few rows, then moves on all."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.outliers import wild_values
from mdltable.codes.clusters.mixture.warps import Warps
from mdltable.search.clusters.mdl.em import Rows
from mdltable.search.clusters.mdl.sample import Sample
from mdltable.search.clusters.mdl.schedule import Schedule
from mdltable.search.clusters.mdl.starts import (
    from_labels,
    from_means,
    given_clusters,
    ladder,
    one_cluster,
)
from mdltable.search.clusters.mdl.state import State
from mdltable.search.clusters.mdl.warping import Options, warp_bits

_PILOT_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Found:
    """A state, the warps that it lives under, and the share of the table's rows that it has."""

    state: State
    warps: Warps
    share: float

    @property
    def total(self) -> float:
        """The estimated bits, with the warps'."""
        return self.state.total + self.share * warp_bits(self.warps)


class Search:
    """Fits of one table, whose columns have these `steps` and `spans`."""

    def __init__(self, sample: Sample, steps: Floats, spans: Floats, max_dim: int | None) -> None:
        self.sample, self.spans, self.max_dim = sample, spans, max_dim
        self.options = Options.of(sample, steps)

    def find(self, most: int, exactly: bool, seed: int) -> Found:
        """Up to `most` clusters, or `exactly` so many."""
        schedule, pilot = Schedule(self.sample.values.size, seed), self.sample.first(_PILOT_ROWS)
        # Skew may be a column's own, or come of its clusters. Only trying both tells.
        starts = self.options.plainest, self.options.best(np.zeros(len(pilot.values), int))
        found = _shortest(
            Found(ladder(self._single(pilot, warps), most, schedule.rng), warps, pilot.share)
            for warps in {each.numbers: each for each in starts}.values()
        )
        found = self._rewarped(found, pilot, self.options.sets(found.state.labels))
        state = found.state
        if len(pilot.values) < len(self.sample.values):
            table = found.warps.apply(self.sample.values, self.spans)
            state = State.start(
                table, self.sample.weights, state.clusters.scaled(self.sample.share / pilot.share)
            )
        grow = schedule.exactly if exactly else schedule.leap
        found = Found(grow(state.screened(), most), found.warps, self.sample.share)
        if exactly and len(found.state) < most:
            # Splits melt back into their parent where there are hardly more rows than clusters.
            state = from_means(self._single(self.sample, found.warps, False), most, schedule.rng)
            return replace(found, state=max(schedule.finish(found.state), state, key=len))
        # Flat clusters that were too many for the ladder may have passed for skew.
        other = self._rewarped(found, self.sample, [self.options.plainest])
        state = found.state if other is found else grow(other.state, most)
        return Found(schedule.finish(state), other.warps, other.share)

    def given(self, labels: Ints) -> Found:
        """The clusters for anyone's labels, numbered from 0, with no row moved."""
        return _shortest(self._held(warps, labels) for warps in self.options.sets(labels))

    def _held(self, warps: Warps, labels: Ints) -> Found:
        state = self._single(self.sample, warps, screened=False)
        clusters, rows, own = given_clusters(state, labels), state.rows, labels[:, None]
        for _ in range(3):
            clusters = (
                clusters.improved(rows, own, 3).with_best_prior().with_best_tails(rows, labels)
            )
            wild = wild_values(clusters.density, state.table, labels)
            rows = Rows(state.table.without(wild), rows.weights, rows.elsewhere)
        state = state.moved(
            clusters.improved(rows, own, 3), np.zeros(len(clusters), int), own.copy()
        )
        return Found(state, warps, self.sample.share)

    def _single(self, sample: Sample, warps: Warps, screened: bool = True) -> State:
        table = warps.apply(sample.values, self.spans)
        state = one_cluster(table, sample.weights, table.noise.min(axis=0), self.max_dim)
        return state.screened() if screened else state

    def _rewarped(self, found: Found, sample: Sample, sets: list[Warps]) -> Found:
        """The best of these warps for the clusters that were found."""
        others = (
            Found(
                from_labels(self._single(sample, warps), found.state.labels).screened(),
                warps,
                sample.share,
            )
            for warps in sets
            if warps.numbers != found.warps.numbers
        )
        return _shortest([found, *others])


def _shortest(tried: Iterable[Found]) -> Found:
    return min(tried, key=lambda each: each.total)
