"""Expectation and maximisation for many small mixtures at once.

Each row has a short list of candidate clusters. The whole table is one such mixture; so are all
the trial splits of a round together, with two candidates for each row.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.clusters.mixture.density import NONE, Density, student_bits
from mdltable.codes.clusters.mixture.prior import CROWDED_NUMBER_BITS, Prior, Whole
from mdltable.codes.clusters.mixture.shapes import ROWS_PER_COLUMN, flattened, own_shapes
from mdltable.codes.clusters.mixture.warps import Warped
from mdltable.codes.clusters.moments import Moments, cholesky
from mdltable.jit import kernel

DOFS = (2, 3, 4, 6, 8, 12, 20, 40, 400)

_LEAST_SHARE = 0.02
_HOPELESS = 12.0
# Among more rows than this, some share always moves by more than this.
_WATCHED_ROWS, _AT_REST = 2000, 0.05
# A row or two are outliers, and no cluster.
_FEW_ROWS_BITS = 60.0
_FORECAST_DOF = 20
_DOF_ROWS = 2000
_RESCALINGS = 2.0 ** np.linspace(-0.3, 0.3, 5)


@dataclass(frozen=True, eq=False)
class Rules:
    """What all clusters share. `floors` are the columns' least variances.

    Unless `shared`, the prior is not used and each cluster sends a shape of its own. That is
    shorter for thin manifolds with hardly more rows than columns, which need few loadings.
    """

    floors: Floats
    max_dim: int | None
    dof: float
    n_rows: float
    prior: Prior
    whole: Whole
    shared: bool = True


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows, how many each counts for, and what each would cost outside its candidates."""

    warped: Warped
    weights: Floats
    elsewhere: Floats

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, rows: Ints) -> "Rows":
        return Rows(self.warped[rows], self.weights[rows], self.elsewhere[rows])

    def totals(self, labels: Ints, amounts: Floats | float, n_clusters: int) -> Floats:
        """The weighted sum of the rows' amounts under each label but `NONE`."""
        return np.bincount(labels + 1, amounts * self.weights, n_clusters + 1)[1:].astype(float)


@dataclass(frozen=True, eq=False)
class Clusters:
    """Clusters fitted to `moments`, of which `held` are those of rows no longer at hand.

    `volumes` are their multiples of the common shape.
    """

    moments: Moments
    held: Moments | None
    volumes: Floats
    shape_bits: Floats
    density: Density
    rules: Rules

    @classmethod
    def of(
        cls, moments: Moments, held: Moments | None, volumes: Floats, rules: Rules
    ) -> "Clusters":
        """The shapes that suit the moments, from a guess at the volumes, which it improves."""
        if not rules.shared:
            shapes = own_shapes(_allowed(moments, rules), rules.floors)
            return cls(
                moments, held, volumes, shapes.bits, _density(moments, shapes.factors, rules), rules
            )
        factors = rules.prior.fitted(_allowed(moments, rules), volumes)
        density = _density(moments, factors, rules)
        bits, volumes = rules.prior.priced(moments.sizes, volumes, density.whiteners)
        return cls(moments, held, volumes, bits, density, rules)

    @classmethod
    def single(
        cls, moments: Moments, floors: Floats, max_dim: int | None, dof: float
    ) -> "Clusters":
        """One cluster, with the rules that it sets."""
        prior, volumes = Prior.of(moments, np.ones(1), floors)
        rules = Rules(floors, max_dim, dof, moments.sizes[0], prior, Whole.of(moments))
        return cls.of(moments, None, volumes, rules)

    def __len__(self) -> int:
        return len(self.moments)

    def __getitem__(self, picked: Ints) -> "Clusters":
        moments, held = self.moments[picked], self.held and self.held[picked]
        density = _density(moments, self.density.factors[picked], self.rules)
        return Clusters(
            moments, held, self.volumes[picked], self.shape_bits[picked], density, self.rules
        )

    def join(self, other: "Clusters") -> "Clusters":
        """These clusters, then the other's."""
        moments = Moments.join(self.moments, other.moments)
        factors = np.concatenate([self.density.factors, other.density.factors])
        return Clusters(
            moments,
            self.held and other.held and Moments.join(self.held, other.held),
            np.append(self.volumes, other.volumes),
            np.append(self.shape_bits, other.shape_bits),
            _density(moments, factors, self.rules),
            self.rules,
        )

    @property
    def held_sizes(self) -> Floats:
        """How many earlier rows each cluster answers for."""
        return self.held.sizes if self.held else np.zeros(len(self))

    def holding(self, kept: Bools) -> "Clusters":
        """The same clusters, of which only the `kept` answer for the rows that they hold."""
        return replace(self, held=self.held and replace(self.held, sizes=self.held.sizes * kept))

    @cached_property
    def overhead(self) -> Floats:
        """Each cluster's bits beside those of the rows at hand."""
        bits = self.shape_bits + self.rules.whole.centre_bits(
            self.moments, self.density.log_volumes
        )
        bits += np.log2(self.rules.n_rows + 1) / 2 + _FEW_ROWS_BITS / np.maximum(
            self.moments.sizes, 1
        )
        if self.held:
            bits += self.held.sizes * self.density.label_bits + self.density.cross_bits(self.held)
        return bits

    def measure(self, rows: Rows, candidates: Ints) -> tuple[Floats, Floats]:
        """The bits and squared distances of rows in their candidates."""
        return self.density.measure(rows.warped, candidates)

    def refitted(self, rows: Rows, candidates: Ints, shares: Floats, squares: Floats) -> "Clusters":
        """The clusters fitted to their shares of the rows, which lie at these squared distances."""
        chosen = np.where(shares > _LEAST_SHARE, candidates, NONE)
        moments = self.density.moments(rows.warped, chosen, shares * rows.weights[:, None], squares)
        return self.of(
            self.held + moments if self.held else moments, self.held, self.volumes, self.rules
        )

    def improved(self, rows: Rows, candidates: Ints, n_steps: int) -> "Clusters":
        """The clusters after some steps of EM, or fewer once no row changes its cluster."""
        clusters, last = self, None
        for _ in range(n_steps):
            bits, squares = clusters.measure(rows, candidates)
            shares = shares_of(bits, rows.elsewhere)
            clusters = clusters.refitted(rows, candidates, shares, squares)
            if last is not None and np.abs(shares - last).max(initial=0) < _AT_REST:
                break
            last = shares if shares.shape[1] > 1 and len(shares) < _WATCHED_ROWS else None
        return clusters

    def scaled(self, factor: float) -> "Clusters":
        """The same clusters for a table with `factor` times the rows."""
        moments = replace(self.moments, sizes=self.moments.sizes * factor)
        return replace(
            self, moments=moments, rules=replace(self.rules, n_rows=self.rules.n_rows * factor)
        )

    def with_best_prior(self) -> "Clusters":
        """The clusters with what they have in common learnt afresh."""
        prior, volumes = Prior.of(
            _allowed(self.moments, self.rules), self.volumes, self.rules.floors
        )
        shared = self.of(
            self.moments, self.held, volumes, replace(self.rules, prior=prior, shared=True)
        )
        are_thin = self.moments.sizes.mean() < ROWS_PER_COLUMN * len(self.rules.floors)
        # Else two halves, each with a shape of its own, would beat a whole that may not have one.
        if (len(self) > 1 and are_thin) or not self.rules.shared:
            apart = self.of(self.moments, self.held, volumes, replace(shared.rules, shared=False))
            return min(shared, apart, key=lambda each: each._gaussian_bits)
        return shared

    def crowded(self) -> "Clusters":
        """The clusters at the price that each has among many."""
        prior = replace(self.rules.prior, number_bits=CROWDED_NUMBER_BITS)
        return self.of(self.moments, self.held, self.volumes, replace(self.rules, prior=prior))

    def by_least_squares(self, rows: Rows, candidates: Ints) -> tuple[Floats, Floats]:
        """Centres and factors for which far rows count in full, and the common shape for less."""
        density, (bits, squares) = self.density, self.measure(rows, candidates)
        shares = shares_of(bits, rows.elsewhere) * rows.weights[:, None]
        full = replace(density, dof=_FORECAST_DOF * density.dof).moments(
            rows.warped, candidates, shares, squares
        )
        full = self.held + full if self.held else full
        sizes = [
            (density.precisions * each.scatters).sum(axis=(1, 2)) for each in (self.moments, full)
        ]
        own = self.rules.prior.own_shares(full.sizes) * self.rules.shared
        scatters = (own * sizes[0] / np.maximum(sizes[1], 1e-9))[:, None, None] * full.scatters
        scatters += (1 - own)[:, None, None] * (density.factors @ density.factors.mT)
        return full.centres, cholesky(scatters)

    @property
    def common_bits(self) -> float:
        """The bits of what the clusters share."""
        return self.rules.prior.bits if self.rules.shared else 0.0

    @property
    def _gaussian_bits(self) -> float:
        return (
            float(np.sum(self.overhead + self.density.cross_bits(self.moments))) + self.common_bits
        )

    def with_best_tails(self, rows: Rows, labels: Ints) -> "Clusters":
        """The clusters with the degrees of freedom that suit the rows, unless some are gone."""
        picked = np.flatnonzero(labels != NONE)[:_DOF_ROWS]
        if self.held or not len(picked):
            return self
        rows = rows[picked]
        n_present, weights = rows.warped.n_present, rows.weights
        squares = self.measure(rows, labels[picked, None])[1].T / _RESCALINGS[:, None]
        volumes = weights @ n_present / 2 * np.log2(_RESCALINGS)
        costs = [
            (
                student_bits(squares, n_present, dof, len(self.rules.floors)) @ weights + volumes
            ).min()
            for dof in DOFS
        ]
        if (dof := DOFS[np.argmin(costs)]) == self.rules.dof:
            return self
        return replace(
            self, rules=replace(self.rules, dof=dof), density=replace(self.density, dof=dof)
        )


def _density(moments: Moments, factors: Floats, rules: Rules) -> Density:
    label_bits = np.log2(rules.n_rows / np.maximum(moments.sizes, 0.5))
    return Density(label_bits, moments.centres, factors, rules.dof)


def _allowed(moments: Moments, rules: Rules) -> Moments:
    if rules.max_dim is None:
        return moments
    return replace(moments, scatters=flattened(moments.scatters, rules.max_dim))


@kernel
def shares_of(bits: Floats, elsewhere: Floats) -> Floats:
    """The chance that each candidate made its row."""
    shares = np.zeros(bits.shape)
    for row in range(len(bits)):
        least = elsewhere[row]
        for slot in range(bits.shape[1]):
            least = min(least, bits[row, slot])
        total = np.exp2(least - elsewhere[row]) if elsewhere[row] < least + _HOPELESS else 0.0
        for slot in range(bits.shape[1]):
            if bits[row, slot] < least + _HOPELESS:
                shares[row, slot] = np.exp2(least - bits[row, slot])
                total += shares[row, slot]
        for slot in range(bits.shape[1]):
            shares[row, slot] /= max(total, 1.0)
    return shares
