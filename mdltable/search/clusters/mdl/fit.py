"""From rows to a finished mixture: found by search, fitted to given labels, or updated."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from typing import ParamSpec, TypeVar

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.model import Mixture
from mdltable.codes.clusters.mixture.numbers import Numbers
from mdltable.codes.clusters.mixture.outliers import Choice
from mdltable.codes.clusters.mixture.rounding import grid_steps
from mdltable.codes.clusters.mixture.rows import Manner, RowCode
from mdltable.codes.clusters.mixture.shapes import fit_shapes, manifold_dimensions
from mdltable.codes.clusters.mixture.spans import Spans
from mdltable.search.clusters.mdl.em import Clusters, Rules
from mdltable.search.clusters.mdl.schedule import Schedule, given_clusters, one_cluster
from mdltable.search.clusters.mdl.state import State

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

# The search sees the first rows of a larger table, and the others are only assigned.
SEARCHED_ROWS = 1 << 16
# Clusters × columns², which bounds the memory of the model.
MOST_NUMBERS = 4_000_000

_FIRST_DOF = 6


@dataclass(frozen=True, eq=False)
class Goal:
    """What the user asks of a mixture. `ranges` undoes the normalising of each column."""

    eps: float
    ranges: Floats
    n_clusters: int | None = None
    max_dim: int | None = None
    seed: int = 0


def _one_blas_thread(function: Callable[Arguments, Outcome]) -> Callable[Arguments, Outcome]:
    """The matrices are small, so threads would only cost time and change the rounding."""

    @wraps(function)
    def limited(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
        # The kernels use SciPy's BLAS, which must be loaded before it can be limited.
        import scipy.linalg.cython_blas  # type: ignore[import-untyped,unused-ignore]  # noqa: F401
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1, "blas"):
            return function(*args, **kwargs)

    return limited


@_one_blas_thread
def find_mixture(values: Floats, goal: Goal) -> tuple[Mixture, Choice]:
    """Search for the shortest code of rows that come in random order. Largest cluster first."""
    sample, steps, spans = values[:SEARCHED_ROWS], grid_steps(values, goal.eps), Spans.of(values)
    start = one_cluster(sample, Rules(steps, goal.max_dim, _FIRST_DOF, len(sample)))
    state = _searched(State.start(sample, spans.bits(steps), start).screened(), goal)
    mixture = _rounded(state.clusters, len(values) / len(sample), spans, state.stray_share, goal)
    while True:
        choice = mixture.choose(values)
        sizes = np.bincount(choice.labels, minlength=len(mixture.moments))
        order = np.argsort(-sizes, kind="stable")
        mixture = mixture.subset(order[sizes[order] > 0])
        if sizes.all():
            choice = replace(choice, labels=np.argsort(order)[choice.labels])
            return _tallied(mixture, values, choice), choice


@_one_blas_thread
def labelled_mixture(values: Floats, labels: Ints, goal: Goal) -> tuple[Mixture, Choice]:
    """The code for rows in given clusters, which are numbered from 0 with none empty."""
    steps, spans = grid_steps(values, goal.eps), Spans.of(values)
    rules = Rules(steps, None, _FIRST_DOF, len(values))
    clusters = given_clusters(values, labels, spans.bits(steps), rules)
    mixture = _rounded(clusters, 1, spans, 0.5 / len(values), goal)
    choice = mixture.choose(values, labels)
    return _tallied(mixture, values, choice), choice


@_one_blas_thread
def updated_mixture(old: Mixture, values: Floats, goal: Goal) -> tuple[Mixture, Choice, Floats]:
    """Adapt a mixture to more rows. Its clusters keep their numbers, and new ones follow.

    Also returns an estimate of how the bits of each old cluster's earlier rows have changed.
    """
    sample, steps, spans = values[:SEARCHED_ROWS], old.code.steps, old.spans.widened(values)
    scale = len(values) / len(sample)
    held = replace(old.moments, sizes=old.moments.sizes / scale)
    rules = Rules(steps, goal.max_dim, old.dof, held.sizes.sum() + len(sample))
    state = State.start(sample, spans.bits(steps), Clusters.of(held, held, rules)).screened()
    state = _searched(state, goal)
    share = max(state.stray_share, old.stray_share * held.sizes.sum() / rules.n_rows)
    mixture = _rounded(state.clusters, scale, spans, share, goal)
    choice = mixture.choose(values)
    code = mixture.tallied(values, choice, steps)
    code = replace(
        code,
        manner=old.code.manner,
        kinds=code.kinds + old.code.kinds,
        gaps=code.gaps + old.code.gaps,
    )
    kept = np.arange(len(held))
    after = old.moments.cross_bits(mixture.subset(kept).density)
    relabelling = old.moments.sizes * (mixture.density.label_bits[kept] - old.density.label_bits)
    return (
        replace(mixture, code=code),
        choice,
        after - old.moments.cross_bits(old.density) + relabelling,
    )


def _searched(state: State, goal: Goal) -> State:
    schedule = Schedule(state.values.size, goal.seed)
    most = goal.n_clusters or MOST_NUMBERS // state.values.shape[1] ** 2
    if state.clusters.held.sizes.any():
        return schedule.finish(schedule.grow(state, most))
    return schedule.finish((schedule.exactly if goal.n_clusters else schedule.leap)(state, most))


def _rounded(
    clusters: Clusters, scale: float, spans: Spans, stray_share: float, goal: Goal
) -> Mixture:
    """The clusters as a mixture, still without tallies, for `scale` times their rows."""
    rules = clusters.rules
    shapes = fit_shapes(clusters.moments, rules.steps, rules.max_dim)
    moments = replace(clusters.moments, sizes=clusters.moments.sizes * scale)
    dimensions = manifold_dimensions(shapes.factors, rules.steps, goal.ranges)
    if goal.max_dim is not None:
        dimensions = np.minimum(dimensions, goal.max_dim)
    dof = int(rules.dof)
    blank = RowCode.blank(len(moments), Manner(2 * dof, dof, 100, 100), rules.steps)
    code = replace(blank, numbers=Numbers.of(moments, shapes))
    return Mixture(moments, dimensions, code, spans, dof, stray_share)


def _tallied(mixture: Mixture, values: Floats, choice: Choice) -> Mixture:
    code = mixture.tallied(values, choice, mixture.code.steps)
    return replace(mixture, code=code).with_best_manner(values, choice)
