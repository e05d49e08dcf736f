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
from mdltable.search.clusters.mdl.slices import unsliced
from mdltable.search.clusters.mdl.starts import (
    from_labels,
    from_means,
    given_clusters,
    ladder,
    one_cluster,
)
from mdltable.search.clusters.mdl.state import CROWD, State
from mdltable.search.clusters.mdl.warping import Options, warp_bits

_PILOT_ROWS = 1000
_RUNGS = (2, 3, 4, 5, 6, 7, 8, 10, 12)
# A table of more values than this is left to the moves sooner.
_LARGE, _LARGE_RUNGS = 50_000, (2, 3, 5, 8)
# While clusters double, each needs only so many rows.
_ROWS_TO_SPLIT = 120
# Warps are judged on about so many rows, in at least so many clusters.
_JUDGED_ROWS, _JUDGED_CLUSTERS = 2000, 12
# Rows that were placed under a warp favour it by about this much for each value.
_FAVOUR_BITS = 0.1
# Other warps are fitted if they promise this much for each value.
_WORTH_BITS = 0.005


@dataclass(frozen=True, eq=False)
class Found:
    """A state, the warps that it lives under, and the rows that it has."""

    state: State
    warps: Warps
    sample: Sample

    @property
    def total(self) -> float:
        """The estimated bits, with the warps'."""
        return self.state.total + self.sample.share * warp_bits(self.warps)


class Search:
    """Fits of one table, whose columns have these `steps` and `spans`."""

    def __init__(self, sample: Sample, steps: Floats, spans: Floats, max_dim: int | None) -> None:
        self.sample, self.spans, self.max_dim = sample, spans, max_dim
        self.options = Options.of(sample, steps)

    def find(self, most: int, exactly: bool, seed: int) -> Found:
        """Up to `most` clusters, or `exactly` so many."""
        schedule = Schedule(self.sample.values.size, seed)
        start, outgrown = self._start(most, schedule.rng)
        if outgrown:
            start = self._rewarped(self._spread(start, most, schedule))
        start = self._widened(start, len(self.sample.values))
        grow = schedule.exactly if exactly else schedule.leap
        found = replace(start, state=grow(start.state.screened(), most))
        if exactly and len(found.state) < most:
            # Splits melt back into their parent where there are hardly more rows than clusters.
            state = from_means(self._single(self.sample, found.warps), most, schedule.rng)
            return replace(found, state=max(schedule.finish(found.state), state, key=len))
        if len(found.state) != len(start.state) and len(start.state) < 2 * CROWD:
            other = self._rewarped(found)
            found = found if other is found else replace(other, state=grow(other.state, most))
        if not exactly and (whole := self._unsliced(found)) is not found:
            # The long axis that drew the slices may have hidden groups that lie across it.
            single = self._single(self.sample, found.warps).screened()
            across = ladder(single, (count for count in _RUNGS if count <= most), schedule.rng, 1)
            found = _shortest([whole, self._unsliced(replace(found, state=across))])
        return replace(found, state=schedule.finish(found.state))

    def given(self, labels: Ints) -> Found:
        """The clusters for anyone's labels, numbered from 0, with no row moved."""
        return _shortest(self._held(warps, labels) for warps in self.options.sets(labels))

    def _start(self, most: int, rng: np.random.Generator) -> tuple[Found, bool]:
        """The best fit to the first rows on the ladder, and whether the table outgrows that."""
        pilot, is_large = self.sample.first(_PILOT_ROWS), self.sample.values.size > _LARGE
        rungs = _LARGE_RUNGS if is_large else _RUNGS

        def climbed(warps: Warps) -> Found:
            counts = (count for count in rungs if count <= most)
            return Found(ladder(self._single(pilot, warps).screened(), counts, rng), warps, pilot)

        # Skew may be a column's own, or come of its clusters. Only trying both tells.
        plain, bent = self.options.plainest, self.options.best(np.zeros(len(pilot.values), int))
        found = climbed(bent)
        if is_large and len(found.state) >= rungs[-1] - 1:
            # Too few clusters make any table look skewed, so warps wait until there are enough.
            return self._refitted(found, plain), True
        found = self._rewarped(found)
        if plain.numbers != bent.numbers and (
            found.warps.numbers == plain.numbers or len(found.state) == 1
        ):
            other = climbed(plain)
            found = self._rewarped(other) if other.total < found.total else found
        return found, False

    def _unsliced(self, found: Found) -> Found:
        """The fit with any slices of one cloud joined, or else `found` itself."""
        state = found.state
        if not (1 < len(state) <= CROWD and state.clusters.rules.shared):
            return found
        labels = unsliced(state)
        if len(np.unique(labels)) == len(np.unique(state.labels)):
            return found
        single = self._single(found.sample, found.warps).screened()
        return replace(found, state=from_labels(single, labels))

    def _spread(self, found: Found, most: int, schedule: Schedule) -> Found:
        """Split clusters while most splits pay: on a quarter of the rows, and then on all."""
        n_rows = len(self.sample.values)
        for count, cap in (n_rows // 4, n_rows // 4 // _ROWS_TO_SPLIT), (n_rows, most):
            if cap > len(found.state):
                found = self._widened(found, count)
                found = replace(found, state=schedule.spread(found.state, min(cap, most)))
        return found

    def _widened(self, found: Found, n_rows: int) -> Found:
        """The same clusters on the first `n_rows` rows."""
        if n_rows <= len(found.sample.values):
            return found
        sample = self.sample.first(n_rows)
        clusters = found.state.clusters.scaled(sample.share / found.sample.share)
        table = found.warps.apply(sample.values, self.spans)
        return Found(State.start(table, sample.weights, clusters), found.warps, sample)

    def _single(self, sample: Sample, warps: Warps) -> State:
        table = warps.apply(sample.values, self.spans)
        return one_cluster(table, sample.weights, table.noise.min(axis=0), self.max_dim)

    def _held(self, warps: Warps, labels: Ints) -> Found:
        state = self._single(self.sample, warps)
        clusters, rows, own = given_clusters(state, labels), state.rows, labels[:, None]
        for _ in range(3):
            clusters = clusters.improved(rows, own, 3).with_best_prior()
            clusters = clusters.with_best_tails(rows, labels)
            wild = wild_values(clusters.density, state.table, labels)
            rows = Rows(state.table.without(wild), rows.weights, rows.elsewhere)
        clusters = clusters.improved(rows, own, 3)
        state = state.moved(clusters, np.zeros(len(clusters), int), own.copy())
        return Found(state, warps, self.sample)

    def _rewarped(self, found: Found) -> Found:
        """The clusters that were found, under the best of the warps that they suggest."""
        sets = self.options.sets(found.state.labels)
        sets = [warps for warps in sets if warps.numbers != found.warps.numbers]
        if not sets:
            return found
        # Fitting is dear, so only the set that does best with no row moved is fitted.
        own, *others = (self._rough_bits(found, warps) for warps in [found.warps, *sets])
        if min(others) > own - _WORTH_BITS * len(self.spans):
            return found
        refit = self._carried if found.sample.values.size > _LARGE else self._refitted
        return _shortest([found, refit(found, sets[np.argmin(others)])])

    def _refitted(self, found: Found, warps: Warps) -> Found:
        """The fit that EM reaches from the same labels under other warps."""
        single = self._single(found.sample, warps).screened()
        return Found(from_labels(single, found.state.labels).screened(), warps, found.sample)

    def _carried(self, found: Found, warps: Warps) -> Found:
        """Like `_refitted`, but rows keep their candidates and their wild values."""
        state, single = found.state, self._single(found.sample, warps)
        wild = np.isnan(state.rows.warped.values) & ~np.isnan(state.table.values)
        single = replace(single, rows=replace(single.rows, warped=single.table.without(wild)))
        labels = state.candidates[:, 0]
        clusters = given_clusters(single, labels, len(state)).with_best_tails(single.rows, labels)
        moved = single.moved(clusters, np.zeros(len(state), int), state.candidates.copy())
        return Found(moved.screened().settled(3, np.random.default_rng(0)), warps, found.sample)

    def _rough_bits(self, found: Found, warps: Warps) -> float:
        """The bits of a row under other warps, judged on some clusters after a little EM."""
        labels, sizes = found.state.labels, found.state.clusters.moments.sizes
        stride = max(int(min(sizes.sum() // _JUDGED_ROWS, len(sizes) // _JUDGED_CLUSTERS)), 1)
        picked = np.flatnonzero((labels >= 0) & (labels % stride == 0))[: 2 * _JUDGED_ROWS]
        if not len(picked):
            return 0.0
        sample = Sample(self.sample.values[picked], self.sample.weights[picked], 1.0)
        single, own = self._single(sample, warps), labels[picked] // stride
        clusters = given_clusters(single, own).with_best_tails(single.rows, own)
        clusters = clusters.improved(single.rows, own[:, None], 2)
        total = single.moved(clusters, single.tries, own[:, None].copy()).total
        pairs = zip(warps.numbers, found.warps.numbers, strict=True)
        favour = _FAVOUR_BITS * sum(bool(one and other) for one, other in pairs)
        return (total + warp_bits(warps)) / float(sample.weights.sum()) + favour


def _shortest(tried: Iterable[Found]) -> Found:
    return min(tried, key=lambda each: each.total)
