"""Expectation and maximisation for many small mixtures at once.

Each row has a short list of candidate clusters. The whole table is one such mixture; so are all
the trial splits of a round together, with two candidates for each row.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.clusters.mixture.density import NONE, Density, count_present, student_bits
from mdltable.codes.clusters.mixture.shapes import Moments, fit_shapes

DOFS = (2, 3, 4, 6, 8, 12, 20, 40, 400)

_LEAST_SHARE = 0.02
_DOF_ROWS = 2000
_RESCALINGS = 2.0 ** np.linspace(-0.3, 0.3, 5)


@dataclass(frozen=True, eq=False)
class Rules:
    """What all clusters share: the grid, the constraint, the tails, and the count of rows."""

    steps: Floats
    max_dim: int | None
    dof: float
    n_rows: float


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows, how many values each has, and what each would cost outside its candidates."""

    values: Floats
    n_present: Ints
    elsewhere: Floats

    @classmethod
    def of(cls, values: Floats, elsewhere: Floats) -> "Rows":
        """Rows with their values counted."""
        return cls(values, count_present(values), elsewhere)

    def __getitem__(self, rows: Ints) -> "Rows":
        return Rows(self.values[rows], self.n_present[rows], self.elsewhere[rows])


@dataclass(frozen=True, eq=False)
class Clusters:
    """Clusters fitted to `moments`, of which `held` are those of rows no longer at hand."""

    moments: Moments
    held: Moments
    factors: Floats
    shape_bits: Floats
    rules: Rules

    @classmethod
    def of(cls, moments: Moments, held: Moments, rules: Rules) -> "Clusters":
        """The shapes that suit the moments."""
        shapes = fit_shapes(moments, rules.steps, rules.max_dim)
        return cls(moments, held, shapes.factors, shapes.bits, rules)

    def __len__(self) -> int:
        return len(self.moments)

    def __getitem__(self, picked: Ints) -> "Clusters":
        parts = self.moments[picked], self.held[picked], self.factors[picked]
        return Clusters(*parts, self.shape_bits[picked], self.rules)

    def join(self, other: "Clusters") -> "Clusters":
        """These clusters, then the other's."""
        return Clusters(
            Moments.join(self.moments, other.moments),
            Moments.join(self.held, other.held),
            np.concatenate([self.factors, other.factors]),
            np.concatenate([self.shape_bits, other.shape_bits]),
            self.rules,
        )

    def holding(self, kept: Bools) -> "Clusters":
        """The same clusters, of which only the `kept` answer for the rows that they hold."""
        return replace(self, held=replace(self.held, sizes=self.held.sizes * kept))

    @cached_property
    def density(self) -> Density:
        """The clusters as a mixture."""
        label_bits = np.log2(self.rules.n_rows / np.maximum(self.moments.sizes, 0.5))
        return Density(
            label_bits, self.moments.centres, self.factors, self.rules.dof, self.rules.steps
        )

    @property
    def overhead(self) -> Floats:
        """Each cluster's bits beside those of the rows at hand."""
        if not self.held.sizes.any():
            return self.shape_bits
        labels = self.held.sizes * self.density.label_bits
        return self.shape_bits + labels + self.held.cross_bits(self.density)

    def measure(self, rows: Rows, candidates: Ints) -> tuple[Floats, Floats]:
        """The bits and squared distances of rows in their candidates."""
        return self.density.measure(rows.values, rows.n_present, candidates)

    def refitted(self, rows: Rows, candidates: Ints, shares: Floats, squares: Floats) -> "Clusters":
        """The clusters fitted to their shares of the rows. A far row weighs little."""
        chosen = np.where(shares > _LEAST_SHARE, candidates, NONE)
        dof = self.rules.dof
        weights = shares * (dof + rows.n_present[:, None]) / (dof + squares)
        firsts, seconds = self.density.sums(rows.values, rows.n_present, chosen, shares, weights)
        sizes, masses = (totals(chosen, each, len(self)) for each in (shares, weights))
        # Dividing by the weights, not the sizes, converges sooner (Kent, Tyler and Vardi).
        masses = np.maximum(masses, 1e-300)[:, None]
        shifts = firsts / masses
        scatters = seconds / masses[:, :, None] - shifts[:, :, None] * shifts[:, None, :]
        moments = Moments(sizes, self.moments.centres + shifts, scatters)
        return self.of(
            self.held + moments if self.held.sizes.any() else moments, self.held, self.rules
        )

    def improved(self, rows: Rows, candidates: Ints, n_steps: int) -> "Clusters":
        """The clusters after some steps of EM."""
        clusters = self
        for _ in range(n_steps):
            bits, squares = clusters.measure(rows, candidates)
            clusters = clusters.refitted(rows, candidates, shares_of(bits, rows.elsewhere), squares)
        return clusters

    def with_best_tails(self, rows: Rows, labels: Ints) -> "Clusters":
        """The clusters with the degrees of freedom that suit the rows, unless some are gone."""
        picked = np.flatnonzero(labels != NONE)[:_DOF_ROWS]
        if self.held.sizes.any() or not len(picked):
            return self
        n_present = rows.n_present[picked, None]
        squares = self.measure(rows[picked], labels[picked, None])[1] / _RESCALINGS
        volumes = n_present.sum() / 2 * np.log2(_RESCALINGS)
        costs = [
            (student_bits(squares, n_present, dof).sum(axis=0) + volumes).min() for dof in DOFS
        ]
        return replace(self, rules=replace(self.rules, dof=DOFS[np.argmin(costs)]))


def shares_of(bits: Floats, elsewhere: Floats) -> Floats:
    """The chance that each candidate made its row."""
    # By columns, which numpy reduces far faster than short rows.
    table = np.vstack([bits.T, elsewhere])
    odds = np.exp2(np.maximum(table.min(axis=0) - table, -60))
    return np.ascontiguousarray((odds[:-1] / odds.sum(axis=0)).T)


def totals(labels: Ints, amounts: Floats, n_clusters: int) -> Floats:
    """The sum of the amounts under each label but `NONE`."""
    return np.bincount(labels.ravel() + 1, amounts.ravel(), n_clusters + 1)[1:].astype(float)
