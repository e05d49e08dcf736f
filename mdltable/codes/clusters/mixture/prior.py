"""What the clusters' shapes have in common, and the bits that a cluster takes given that.

Each scatter matrix is drawn from an inverse Wishart distribution about a multiple of one common
shape, which counts for as many rows as the clusters' likeness warrants. At one extreme they share
a shape, which is all that a small table can pay for; at the other each has its own. The common
shape is drawn likewise about its diagonal.

A cluster's bits are then its rows' marginal likelihood, less what they cost under its fitted shape.
The search steers by this estimate; `shapes` picks the forms in which the result travels.
"""

from dataclasses import dataclass
from functools import cached_property
from math import lgamma, log, pi

import numpy as np

from mdltable.arrays import Floats
from mdltable.codes.clusters.moments import Moments, cholesky, whiteners_of
from mdltable.jit import kernel

# The rows that a common shape may count for, beside one for each column.
_STRENGTHS = np.array([-0.5, 1, 5, 15, 40, 100, 300, 1000, 100_000])
# A number of a cluster's own travels rounded, which the marginal likelihood leaves out. The figure
# errs on the high side, since real clusters are never quite flat and would be cut at their bends.
_NUMBER_BITS = 2.2
# Among dozens of clusters, each hints at the next one's numbers, and bends are cut up anyway.
CROWDED_NUMBER_BITS = 1.0
_CENTRE_DOF = 30


@dataclass(frozen=True, eq=False)
class Prior:
    """The common `shape`, the rows that it counts for, and its own bits."""

    shape: Floats
    strength: float
    bits: float
    number_bits: float = _NUMBER_BITS

    @classmethod
    def of(cls, moments: Moments, volumes: Floats, floors: Floats) -> tuple["Prior", Floats]:
        """The likeliest prior, and each cluster's multiple of it, given a guess at those.

        `floors` are the least variances of the columns.
        """
        n_columns, free = len(floors), _free(moments.sizes)
        scatters = moments.scatters * (moments.sizes / free)[:, None, None]
        # What a cluster says of the common shape grows ever slower with its rows.
        weights = np.sqrt(free * np.minimum(free, 4 * n_columns))
        volumes = volumes / np.exp(weights @ np.log(volumes) / weights.sum())
        pooled = np.tensordot(weights / volumes / weights.sum(), scatters, 1)
        spreads = np.sqrt(np.maximum(pooled.diagonal(), floors))
        units = np.outer(spreads, spreads)
        ratios = np.linalg.eigvalsh(np.concatenate([pooled[None], scatters]) / units)
        strengths = _STRENGTHS + n_columns
        nats, volumes = _evidence(ratios[1:], free, strengths)
        best = nats.argmin()
        least, strength, volume = nats[best], strengths[best], volumes[best]
        shape, bits = np.diag(spreads**2), 0.0
        if len(free) > 1:
            for _ in range(2):
                told = (free * strength / (free + strength)).sum(keepdims=True)
                own, scales = _evidence(ratios[:1], told, strengths)
                pull = strengths[own.argmin()]
                floor, share = scales[own.argmin(), 0], told[0] / (told[0] + pull)
                shared = share * pooled + np.diag((1 - share) * floor * spreads**2)
                levels = share * np.maximum(ratios[0], 1e-14) + (1 - share) * floor
                cost = own.min() - told[0] / 2 * np.sum(
                    np.log(2 * pi * levels) + ratios[0] / levels
                )
                white = whiteners_of(cholesky(shared[None]))[0]
                nats, volumes = _evidence(
                    np.linalg.eigvalsh(white.T @ scatters @ white), free, strengths
                )
                best = nats.argmin()
                if (total := nats[best] + cost + free.sum() / 2 * np.log(levels).sum()) < least:
                    least, shape, bits, volume = total, shared, cost / log(2), volumes[best]
                    if strength == (strength := strengths[best]):
                        break
                else:
                    break
        # One shape must be sent in any case, so the first cluster's rounding is not counted.
        bits -= _NUMBER_BITS * _own_numbers(free, strength, n_columns).mean()
        return cls(shape, float(strength), float(bits)), volume

    @cached_property
    def factor(self) -> Floats:
        """The Cholesky factor of the shape."""
        return np.asarray(cholesky(self.shape[None])[0])

    def own_shares(self, sizes: Floats) -> Floats:
        """How much of each cluster's shape comes from its own rows."""
        return _free(sizes) / (_free(sizes) + self.strength)

    def fitted(self, moments: Moments, volumes: Floats) -> Floats:
        """The Cholesky factor of each cluster's likeliest scatter."""
        total = _free(moments.sizes) + self.strength
        scatters = moments.scatters * (moments.sizes / total)[:, None, None]
        scatters += (self.strength * volumes / total)[:, None, None] * self.shape
        return cholesky(scatters)

    def priced(self, sizes: Floats, volumes: Floats, whiteners: Floats) -> tuple[Floats, Floats]:
        """The bits of the `fitted` shapes with these whiteners, and better `volumes`."""
        free = _free(sizes)
        bits, volumes = _price(free, volumes, whiteners, self.factor, self.strength)
        bits += _own_numbers(free, self.strength, len(self.shape)) * self.number_bits
        return bits, volumes


@dataclass(frozen=True, eq=False)
class Whole:
    """All the rows as one cluster, which is where a centre is expected."""

    centre: Floats
    whitener: Floats

    @classmethod
    def of(cls, moments: Moments) -> "Whole":
        """From one cluster. Its thin axes are believed only as far as its rows outnumber them."""
        scatter, n_columns = moments.scatters[0], moments.centres.shape[1]
        doubt = n_columns / (n_columns + moments.sizes[0])
        scatter = (1 - doubt) * scatter + doubt * np.diag(scatter.diagonal())
        return cls(moments.centres[0], whiteners_of(cholesky(scatter[None]))[0])

    def centre_bits(self, moments: Moments, log_volumes: Floats) -> Floats:
        """The bits of centres that are as precise as their rows make them."""
        n_columns = len(self.centre)
        squares = (((moments.centres - self.centre) @ self.whitener) ** 2).sum(axis=1)
        narrower = n_columns / 2 * np.log2(np.maximum(moments.sizes, 1)) - log_volumes
        narrower -= np.log2(self.whitener.diagonal()).sum()
        apart = (_CENTRE_DOF + n_columns) / 2 * np.log2(1 + squares / _CENTRE_DOF)
        return np.asarray(np.maximum(narrower, 0) + apart)


def _free(sizes: Floats) -> Floats:
    """The rows that are left to tell a scatter once they have told the centre."""
    return np.maximum(sizes - 1, 0.01)


def _own_numbers(free: Floats, strength: float, n_columns: int) -> Floats:
    return np.asarray(n_columns * (n_columns + 1) / 2 * (free / (free + strength)) ** 2)


@kernel
def _gammas(size: float, strength: float, n_columns: int) -> float:
    """Ln Γ_D((strength + size) / 2) − ln Γ_D(strength / 2)."""
    total = 0.0
    for column in range(n_columns):
        total += lgamma((strength + size - column) / 2) - lgamma((strength - column) / 2)
    return total


@kernel
def _next_volume(
    volume: float, taken: float, size: float, strength: float, n_columns: int
) -> tuple[float, float]:
    """A step towards the likeliest multiple, and its nats. Its logarithm has a unit normal prior.

    `taken` is how many columns' worth of the fitted shape come from the common one.
    """
    told = n_columns * size * strength / (size + strength) / 2
    ratio = strength * max(n_columns - taken, 1e-14) / (size * max(taken, 1e-14))
    return (volume * ratio) ** (told / (told + 1)), (log(1 + told) + log(volume) ** 2) / 2


@kernel
def _evidence(ratios: Floats, sizes: Floats, strengths: Floats) -> tuple[Floats, Floats]:
    """For each strength: the nats of all rows, and each cluster's multiple.

    `ratios` are the eigenvalues of each cluster's scatter in units of the common shape.
    """
    n_clusters, n_columns = ratios.shape
    nats, volumes = np.zeros(len(strengths)), np.zeros((len(strengths), n_clusters))
    for cluster, size in enumerate(sizes):
        volume, cost = max(ratios[cluster].mean(), 1e-14), 0.0
        for place in range(len(strengths) - 1, -1, -1):
            strength = strengths[place]
            for _ in range(4):
                taken = 0.0
                for ratio in ratios[cluster]:
                    taken += 1 / (1 + size * max(ratio, 0.0) / (strength * volume))
                volume, cost = _next_volume(volume, taken, size, strength, n_columns)
            cost += size * n_columns / 2 * log(pi * strength * volume)
            for ratio in ratios[cluster]:
                cost += (
                    (strength + size) / 2 * log(1 + size * max(ratio, 0.0) / (strength * volume))
                )
            nats[place] += cost - _gammas(size, strength, n_columns)
            volumes[place, cluster] = volume
    return nats, volumes


@kernel(fastmath={"reassoc", "contract"})
def _price(
    sizes: Floats, volumes: Floats, whiteners: Floats, factor: Floats, strength: float
) -> tuple[Floats, Floats]:
    n_columns = len(factor)
    bits, better, relative = np.zeros(len(sizes)), np.zeros(len(sizes)), np.zeros(factor.shape)
    for cluster, size in enumerate(sizes):
        total, taken, wider = size + strength, 0.0, 0.0
        np.dot(whiteners[cluster].T, factor, relative)
        for column in range(n_columns):
            wider -= log(relative[column, column])
            for other in range(n_columns):
                taken += relative[column, other] ** 2
        taken *= strength * volumes[cluster] / total
        better[cluster], nats = _next_volume(volumes[cluster], taken, size, strength, n_columns)
        nats += strength * (wider + n_columns / 2 * log(total / (strength * volumes[cluster])))
        nats += size * n_columns / 2 * log(total / 2) - _gammas(size, strength, n_columns)
        bits[cluster] = (nats - total / 2 * (n_columns - taken)) / log(2)
    return bits, better
