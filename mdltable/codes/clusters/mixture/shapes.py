"""The form in which each cluster's shape travels.

*Triangular*: each column's regression on those before it, which can describe any scatter.
*Loadings*: a few directions, and a spread for each column, which is all that a cluster with few
rows can pay for. *Shared*: a spread for each column, and one triangle for all such clusters.
"""

from dataclasses import dataclass

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.density import Density
from mdltable.codes.clusters.moments import Moments, cholesky, principal_axes

TRIANGULAR, SHARED = -1, -2

# With fewer rows than this for each column, a scatter matrix is too rough to take as it is.
ROWS_PER_COLUMN = 2
# Past `max_dim`, no axis may be more than this much wider than the next.
_RESIDUAL_RATIO = 1.3
# Sets the estimate of a number's bits to about what `tables` spends on it.
_NUMBER_SCALE = 40
# Rounding a number to the step that suits its cluster costs the rows this much.
_ROUNDING_BITS = 0.6
_SPREAD_BITS = 4.5


@dataclass(frozen=True, eq=False)
class Shapes:
    """Each cluster's Cholesky factor, its form, and an estimate of its bits.

    `ranks` counts the loadings, or is `TRIANGULAR` or `SHARED`. `loadings` holds them, with each
    column's spread, for the clusters that have them.
    """

    factors: Floats
    ranks: Ints
    loadings: dict[int, tuple[Floats, Floats]]
    bits: Floats


def fineness(sizes: Floats | Ints) -> Floats:
    """Steps to a spread at which a number of the model and its rounding cost least together."""
    return np.sqrt(np.maximum(sizes, 1) / 12)


def own_shapes(moments: Moments, floors: Floats, rows_per_column: float = np.inf) -> Shapes:
    """The shorter of the first two forms for each cluster. `floors` are the least variances.

    Loadings are tried for the clusters with fewer than `rows_per_column`.
    """
    sizes, n_columns = np.maximum(moments.sizes, 1), len(floors)
    scatters, diagonal = moments.scatters, np.arange(n_columns)
    floors = np.minimum(floors, scatters[:, diagonal, diagonal])
    factors = cholesky(scatters)
    ranks = np.full(len(sizes), TRIANGULAR)
    bits = _triangle_bits(factors, sizes)
    loadings = {}
    if len(few := np.flatnonzero(sizes < rows_per_column * n_columns)):
        counts, loads, own = _loadings(scatters[few], sizes[few], floors[few] + 1e-280)
        thin = cholesky(loads @ loads.mT + own[:, :, None] ** 2 * np.eye(n_columns))
        each = _number_bits(loads / own[:, :, None], sizes[few])
        thin_bits = (each.sum(axis=1) * (diagonal < counts[:, None])).sum(axis=1)
        totals = [
            model + _row_bits(moments[few], shape)
            for model, shape in ((thin_bits, thin), (bits[few], factors[few]))
        ]
        # So few rows fit a triangle exactly, which says nothing of where the next will lie.
        for place in np.flatnonzero((totals[0] < totals[1]) | (sizes[few] < n_columns + 3)):
            cluster, rank = few[place], counts[place]
            factors[cluster], ranks[cluster], bits[cluster] = thin[place], rank, thin_bits[place]
            loadings[int(cluster)] = loads[place, :, :rank], own[place]
    return Shapes(factors, ranks, loadings, bits + n_columns * _SPREAD_BITS)


def shortest_shapes(moments: Moments, fitted: Floats, common: Floats, steps: Floats) -> Shapes:
    """The shortest form for each cluster, given its `fitted` factor and the `common` one."""
    own, sizes = own_shapes(moments, steps**2 / 12), np.maximum(moments.sizes, 1)
    # Shared slopes are in units of each row's spread, so a cluster can still stretch its columns.
    lengths = np.linalg.norm(fitted, axis=2) / np.linalg.norm(common, axis=1)
    even = np.exp(np.log(fitted.diagonal(axis1=1, axis2=2) / common.diagonal()).mean(axis=1))
    forms = np.array(
        [own.factors, fitted, lengths[:, :, None] * common, even[:, None, None] * common]
    )
    bits = np.array([_row_bits(moments, factors) for factors in forms])
    bits[0] += own.bits - len(steps) * _SPREAD_BITS
    bits[1] += _triangle_bits(fitted, sizes)
    best = bits.argmin(axis=0)
    saving = np.sum(bits[:2].min(axis=0) - bits.min(axis=0))
    if saving <= _triangle_bits(common[None], sizes[best > 1].sum(keepdims=True))[0]:
        best = bits[:2].argmin(axis=0)
    ranks, every = np.choose(best, [own.ranks, TRIANGULAR, SHARED, SHARED]), np.arange(len(best))
    loadings = {cluster: each for cluster, each in own.loadings.items() if best[cluster] == 0}
    factors = forms[best, every]
    return Shapes(factors, ranks, loadings, bits[best, every] - _row_bits(moments, factors))


def _row_bits(moments: Moments, factors: Floats) -> Floats:
    return Density(moments.sizes, moments.centres, factors, np.inf).cross_bits(moments)


def _triangle_bits(factors: Floats, sizes: Floats) -> Floats:
    rows, columns = np.tril_indices(factors.shape[1], -1)
    return np.asarray(
        _number_bits(factors[:, rows, columns] / factors[:, rows, rows], sizes).sum(axis=1)
    )


def _number_bits(numbers: Floats, sizes: Floats) -> Floats:
    """What numbers cost, in units of their spread."""
    steps = (numbers.T * fineness(sizes)).T
    bits: Floats = np.log2(1 + _NUMBER_SCALE * steps**2) / 2 + _ROUNDING_BITS
    return bits


def _loadings(scatters: Floats, sizes: Floats, floors: Floats) -> tuple[Ints, Floats, Floats]:
    """How many principal axes pay for themselves, their loadings, and the spread left over."""
    variances, axes = principal_axes(scatters)
    n_columns, size = scatters.shape[1], sizes[:, None]
    sent = np.arange(n_columns)
    rest = mean_of_rest(variances) * size / np.maximum(size - sent - 1, 0.5)
    logs = np.log2(variances)
    bits = size / 2 * (logs.cumsum(axis=1) - logs + (n_columns - sent) * np.log2(rest))
    widest = np.sqrt(variances.cumsum(axis=1) - variances) / np.sqrt(
        np.maximum(sent, 1) * n_columns
    )
    bits += sent * n_columns * _number_bits(widest / np.sqrt(rest), sizes)
    counts = np.where(2 * sent < size, bits, np.inf).argmin(axis=1)
    noise, kept = np.take_along_axis(rest, counts[:, None], axis=1), sent < counts[:, None]
    loads = axes * np.sqrt(np.maximum(variances - noise, 0) * kept)[:, None, :]
    left = (axes**2 * np.where(kept, noise, variances)[:, None, :]).sum(axis=2)
    own = (size * left + 2 * noise) / (size + 2)
    return counts, loads, np.sqrt(np.maximum(own, floors))


def flattened(scatters: Floats, max_dim: int) -> Floats:
    """Scatters in which no axis past `max_dim` stands clear of the residuals."""
    variances, axes = principal_axes(scatters)
    # Each residual axis is widened until the one before it is within the ratio.
    slope = 2 * np.log(_RESIDUAL_RATIO) * np.arange(variances[:, max_dim:].shape[1])
    lifted = np.maximum.accumulate(np.log(variances[:, max_dim:]) + slope, axis=1)
    variances[:, max_dim:] = np.exp(lifted - slope)
    return (axes * variances[:, None, :]) @ axes.mT


def mean_of_rest(variances: Floats) -> Floats:
    """For each axis, the mean of its variance and all the smaller ones."""
    counts = np.arange(1, variances.shape[1] + 1)
    means: Floats = (variances[:, ::-1].cumsum(axis=1) / counts)[:, ::-1]
    return means
