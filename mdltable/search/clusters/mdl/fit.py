"""From rows to a finished mixture: found by search, fitted to given labels, or updated."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.clusters.mixture.density import Density
from mdltable.codes.clusters.mixture.dimensions import manifold_dimensions
from mdltable.codes.clusters.mixture.model import Mixture, unwarped
from mdltable.codes.clusters.mixture.numbers import Numbers
from mdltable.codes.clusters.mixture.outliers import Choice
from mdltable.codes.clusters.mixture.predictor import DOUBT_BITS, Predictor
from mdltable.codes.clusters.mixture.rounding import grid_steps
from mdltable.codes.clusters.mixture.rows import Manner, RowCode
from mdltable.codes.clusters.mixture.shapes import flattened, shortest_shapes
from mdltable.codes.clusters.mixture.spans import Spans
from mdltable.codes.clusters.mixture.warps import Warps
from mdltable.codes.clusters.moments import Moments
from mdltable.search.clusters.mdl.em import Clusters
from mdltable.search.clusters.mdl.sample import Sample, idle_columns, narrowed
from mdltable.search.clusters.mdl.schedule import Schedule
from mdltable.search.clusters.mdl.search import Found, Search
from mdltable.search.clusters.mdl.state import State
from mdltable.search.clusters.mdl.warping import Options
from mdltable.table.clusters.cells import canonical_order

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

# Clusters × columns², which bounds the memory of the model.
MOST_NUMBERS = 4_000_000

_WARMTH = 1.0


@dataclass(frozen=True, eq=False)
class Goal:
    """What the user asks of a mixture. `ranges` undoes the normalising of each column."""

    eps: float
    ranges: Floats
    n_clusters: int | None = None
    max_dim: int | None = None
    seed: int = 0


@cache
def _thread_pools() -> Any:
    # The kernels use SciPy's BLAS, which must be loaded before it can be limited.
    import scipy.linalg.cython_blas  # type: ignore[import-untyped,unused-ignore]  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_blas_thread(function: Callable[Arguments, Outcome]) -> Callable[Arguments, Outcome]:
    """The matrices are small, so threads would only cost time and change the rounding."""

    @wraps(function)
    def limited(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
        with _thread_pools().limit(limits=1, user_api="blas"):
            return function(*args, **kwargs)

    return limited


@dataclass(frozen=True, eq=False)
class _Draft:
    """Clusters in all the columns, with sizes for the whole table, before they are rounded."""

    moments: Moments
    factors: Floats
    forecast: tuple[Floats, Floats]
    leverages: Floats
    common: Floats
    idle: Bools
    warps: Warps
    dof: float
    stray_share: float

    @classmethod
    def of(cls, found: Found, sample: Sample, idle: Bools, steps: Floats) -> "_Draft":
        """Add the `idle` columns of `sample`, the same in every cluster, to what was found."""
        clusters, live = found.state.clusters, np.flatnonzero(~idle)
        numbers = list(Options.plainest_of(sample, steps, idle))
        for column, warp in zip(live, found.warps.numbers, strict=True):
            numbers[column] = warp
        warps = Warps(tuple(numbers), steps)
        centres, variances = np.zeros((len(clusters), len(idle))), np.zeros(len(idle))
        for column in np.flatnonzero(idle):
            rows = warps[np.array([column])].apply(sample.values[:, [column]], np.ones(1))
            values, weights = (
                np.nan_to_num(rows.values[:, 0]),
                sample.weights * rows.n_present + 1e-200,
            )
            centres[:, column] = np.average(values, weights=weights)
            variances[column] = np.average(
                (values - centres[0, column]) ** 2 + rows.noise[:, 0], weights=weights
            )

        def widened(matrices: Floats, diagonal: Floats) -> Floats:
            whole = np.tile(np.diag(diagonal), (len(matrices), 1, 1))
            whole[:, live[:, None], live] = matrices
            return whole

        centres[:, live], prior = clusters.moments.centres, clusters.rules.prior
        forecast = centres.copy()
        forecast[:, live], factors = clusters.by_least_squares(
            found.state.rows, found.state.candidates
        )
        return cls(
            Moments(
                clusters.moments.sizes / found.sample.share,
                centres,
                widened(clusters.moments.scatters, variances),
            ),
            widened(clusters.density.factors, np.sqrt(variances)),
            (forecast, widened(factors, np.sqrt(variances))),
            prior.own_shares(clusters.moments.sizes) / np.maximum(clusters.moments.sizes, 1),
            widened(prior.factor[None], np.sqrt(variances))[0],
            idle,
            warps,
            clusters.rules.dof,
            found.state.stray_share,
        )

    def __getitem__(self, clusters: Ints) -> "_Draft":
        return replace(
            self,
            moments=self.moments[clusters],
            factors=self.factors[clusters],
            forecast=(self.forecast[0][clusters], self.forecast[1][clusters]),
            leverages=self.leverages[clusters],
        )

    def predictor(self, spans: Spans) -> Predictor:
        sizes, n_live = np.maximum(self.moments.sizes, 0.5), np.count_nonzero(~self.idle)
        density = Density(
            np.log2(sizes.sum() / sizes), self.moments.centres, self.factors, self.dof
        )
        forecast = Density(density.label_bits, *self.forecast, self.dof)
        # The numbers that each row had a hand in fitting.
        fitted = np.average(self.leverages, weights=sizes) * n_live * (n_live + 3) / 2
        temperature = 1 + min(_WARMTH * float(fitted), 6)
        return Predictor(
            density,
            forecast,
            self.warps,
            spans,
            self.stray_share,
            temperature,
            DOUBT_BITS,
            self.leverages,
        )

    def rounded(self, spans: Spans, goal: Goal) -> Mixture:
        """The mixture, still without tallies."""
        moments, steps, live = self.moments, self.warps.steps, ~self.idle
        if goal.max_dim is not None:
            moments = replace(moments, scatters=flattened(moments.scatters, goal.max_dim))
        factors = unwarped(moments, self.warps)[1][:, live]
        dimensions = manifold_dimensions(factors, steps[live], goal.ranges[live]).clip(
            0, goal.max_dim
        )
        numbers = Numbers.of(moments, shortest_shapes(moments, self.factors, self.common, steps))
        dof = int(self.dof)
        blank = RowCode.blank(
            len(moments), Manner(min(2 * dof, 400), dof, 100, 100), steps, self.warps
        )
        return Mixture(
            self.moments,
            dimensions,
            self.idle,
            self.predictor(spans),
            replace(blank, numbers=numbers),
        )


@one_blas_thread
def find_mixture(
    values: Floats, goal: Goal, weights: Floats | None = None
) -> tuple[Mixture, Choice]:
    """Search for the shortest code of rows in canonical order. Largest cluster first."""
    steps, spans, whole = grid_steps(values, goal.eps), Spans.of(values), Sample.of(values, weights)
    idle = idle_columns(whole)
    sample = narrowed(values, weights, np.flatnonzero(~idle)) if idle.any() else whole
    if len(sample.values) < (goal.n_clusters or 1):
        sample, idle = whole, np.zeros(len(steps), bool)
    search = Search(sample, steps[~idle], spans.lengths[~idle], goal.max_dim)
    found = search.find(_most(goal, len(steps)), goal.n_clusters is not None, goal.seed)
    draft = _Draft.of(found, whole, idle, steps)
    while True:
        choice = draft.predictor(spans).choose(values)
        sizes = np.bincount(choice.labels, minlength=len(draft.moments))
        order = np.argsort(-sizes, kind="stable")
        draft, numbers = draft[order[sizes[order] > 0]], np.argsort(order)
        if sizes.all():
            choice = replace(
                choice,
                labels=numbers[choice.labels],
                voters=numbers.astype(np.int32)[choice.voters],
            )
            return _tallied(draft.rounded(spans, goal), values, choice), choice


@one_blas_thread
def labelled_mixture(values: Floats, labels: Ints, goal: Goal) -> tuple[Mixture, Choice]:
    """The code for rows in given clusters, which are numbered from 0 with none empty."""
    steps, spans = grid_steps(values, goal.eps), Spans.of(values)
    order = canonical_order(values, labels.astype(float))
    both = Sample.of(np.column_stack([values, labels])[order], None, len(values))
    sample, given = replace(both, values=both.values[:, :-1].copy()), both.values[:, -1].astype(int)
    constant = spans.lengths == 0
    idle = constant & ~constant.all()
    search = Search(
        replace(sample, values=sample.values[:, ~idle]), steps[~idle], spans.lengths[~idle], None
    )
    mixture = _Draft.of(search.given(given), sample, idle, steps).rounded(spans, goal)
    choice = mixture.predictor.choose(values, labels)
    return _tallied(mixture, values, choice), choice


@one_blas_thread
def updated_mixture(
    old: Mixture, values: Floats, goal: Goal, weights: Floats | None = None
) -> tuple[Mixture, Choice, Floats]:
    """Adapt a mixture to more rows. Its clusters keep their numbers, and new ones follow.

    Also returns an estimate of how the bits of each old cluster's earlier rows have changed.
    """
    before, steps, warps = old.predictor, old.code.steps, old.code.warps
    sample, spans = Sample.of(values, weights), before.spans.widened(values)
    # A cluster whose rows were all strays has neither size nor scatter.
    empty = (old.moments.sizes < 0.5)[:, None, None] * np.diag(steps**2 / 12)
    sizes = np.maximum(old.moments.sizes, 0.5) * sample.share
    held = Moments(sizes, old.moments.centres, old.moments.scatters + empty)
    table = warps.apply(sample.values, spans.lengths)
    floors = held.scatters.diagonal(axis1=1, axis2=2).min(axis=0)
    rules = Clusters.single(held.pooled(), floors, goal.max_dim, before.density.dof).rules
    rules = replace(rules, n_rows=rules.n_rows + sample.weights.sum())
    clusters = (
        Clusters.of(held, held, np.ones(len(held)), rules).with_best_prior().with_best_prior()
    )
    schedule = Schedule(sample.values.size, goal.seed)
    state = schedule.grow(
        State.start(table, sample.weights, clusters).screened(), _most(goal, len(steps))
    )
    found = Found(schedule.finish(state), warps, sample)
    draft = _Draft.of(found, sample, np.zeros(len(steps), bool), steps)
    share = max(draft.stray_share, before.stray_share * held.sizes.sum() / rules.n_rows)
    idle = old.idle & (spans.lengths == before.spans.lengths)
    draft = replace(draft, stray_share=share, idle=idle)
    mixture = draft.rounded(spans, goal)
    choice = mixture.predictor.choose(values)
    code = mixture.tallied(values, choice, steps)
    code = replace(
        code,
        manner=old.code.manner,
        kinds=code.kinds + old.code.kinds,
        gaps=code.gaps + old.code.gaps,
    )
    after, kept = mixture.predictor.density, slice(len(held))
    after = Density(after.label_bits[kept], after.centres[kept], after.factors[kept], after.dof)
    change = after.cross_bits(old.moments) - before.density.cross_bits(old.moments)
    change += old.moments.sizes * (after.label_bits - before.density.label_bits)
    return replace(mixture, code=code), choice, change


def _most(goal: Goal, n_columns: int) -> int:
    return goal.n_clusters or MOST_NUMBERS // n_columns**2


def _tallied(mixture: Mixture, values: Floats, choice: Choice) -> Mixture:
    code = mixture.tallied(values, choice, mixture.code.steps)
    return replace(mixture, code=code).with_best_manner(values, choice)
