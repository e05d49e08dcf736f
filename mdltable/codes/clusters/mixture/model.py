"""The finished model of the "mdl" method: it places, completes and prices rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.coder import Tape
from mdltable.codes.clusters.mixture.density import Density
from mdltable.codes.clusters.mixture.numbers import Numbers
from mdltable.codes.clusters.mixture.outliers import Choice, choose, rank
from mdltable.codes.clusters.mixture.rows import PARTS, Manner, RowCode, Symbols, blocks, gap_counts
from mdltable.codes.clusters.mixture.shapes import Moments, fit_shapes, principal_axes
from mdltable.codes.clusters.mixture.spans import Spans
from mdltable.codes.clusters.placement import Placement
from mdltable.codes.clusters.subspace import Manifold
from mdltable.parallel import thread_map

_MANNERS = {
    "tails": (3, 5, 8, 12, 20, 40, 400),
    "inertia": (1, 2, 4, 8, 16, 40, 400),
    "memory": (70, 80, 90, 100),
    "gain": (80, 90, 100, 105, 110, 120),
}
_MANNER_VALUES = 20_000
# A gap is predicted by this many of its row's best clusters, each by its chance.
_VOTERS = 8
_NUMBERS = ("heads", "spreads", "slopes", "offsets")


@dataclass(frozen=True, eq=False)
class Mixture:
    """Clusters with their code.

    Attributes
    ----------
    moments
        The clusters before rounding, from which they can be updated.
    code
        The rounded clusters, and the tallies of the rows that they were fitted to.
    dof, stray_share
        With `code` and `spans`, what decides where a row goes.
    """

    moments: Moments
    dimensions: Ints
    code: RowCode
    spans: Spans
    dof: float
    stray_share: float

    @cached_property
    def density(self) -> Density:
        """The rounded clusters, for ranking."""
        sizes, numbers = self.code.numbers.sizes, self.code.numbers
        return Density(np.log2(sizes.sum() / sizes), *numbers.geometry, self.dof, self.code.steps)

    @cached_property
    def manifolds(self) -> tuple[Manifold, ...]:
        """Each cluster's centre and principal axes."""
        factors = fit_shapes(self.moments, self.code.steps, None).factors
        variances, columns = principal_axes(factors @ factors.mT)
        largest = np.take_along_axis(columns, np.abs(columns).argmax(axis=1)[:, None, :], axis=1)
        axes = np.ascontiguousarray((columns * np.sign(largest)).mT)
        parts = self.moments.centres, axes, np.sqrt(variances), self.dimensions.tolist()
        return tuple(Manifold(*each) for each in zip(*parts, strict=True))

    @property
    def cluster_bits(self) -> Floats:
        """The bits of each cluster's numbers."""
        return self.code.numbers.code(Tape.measuring())

    def subset(self, clusters: Ints) -> Self:
        """The mixture of some of the clusters, in the order given."""
        code = replace(self.code, numbers=self.code.numbers[clusters])
        return replace(
            self, moments=self.moments[clusters], dimensions=self.dimensions[clusters], code=code
        )

    def choose(self, values: Floats, labels: Ints | None = None) -> Choice:
        """How to send each row: in its best cluster, or in the one that `labels` gives."""
        density, span_bits = self.density, self.spans.bits(self.code.steps)

        def work(block: slice) -> Choice:
            given = None if labels is None else labels[block]
            return choose(density, values[block], span_bits, self.stray_share, given)

        return Choice.join(thread_map(work, blocks(*values.shape), "assigning"))

    def tallied(self, values: Floats, choice: Choice, steps: Floats) -> RowCode:
        """The code with a grid, and with the tallies that suit these rows."""
        kinds = np.bincount(choice.kinds, minlength=3)[None]
        spans = self.spans.levels(steps)
        return replace(self.code, steps=steps, spans=spans, kinds=kinds, gaps=gap_counts(values))

    def with_best_manner(self, values: Floats, choice: Choice) -> Self:
        """The mixture with the `Manner` that codes the first rows shortest, found part by part."""
        first = slice(_MANNER_VALUES // values.shape[1])
        symbols, code = Symbols.of(values[first], self.code.steps, choice[first]), self.code
        for part, options in _MANNERS.items():
            codes = [replace(code, manner=code.manner._replace(**{part: each})) for each in options]
            bits = [each.code(Tape.measuring(), symbols, self.dimensions).sum() for each in codes]
            code = codes[np.argmin(bits)]
        return replace(self, code=code)

    def price(self, values: Floats, choice: Choice) -> tuple[Placement, dict[str, float]]:
        """The rows' placement, with the bits that the stream gives them, and their sum by part."""
        distances, row_bits = np.empty((2, len(values)))
        manifolds = self.manifolds

        def work(block: slice) -> Floats:
            rows, labels = values[block], choice.labels[block]
            for cluster in np.unique(labels):
                inside = np.flatnonzero(labels == cluster)
                distances[block][inside] = manifolds[cluster].distances(rows[inside])
            symbols = Symbols.of(rows, self.code.steps, choice[block])
            bits = self.code.code(Tape.measuring(), symbols, self.dimensions)
            row_bits[block] = bits.sum(axis=1)
            return np.asarray(bits.sum(axis=0))

        totals = np.sum(thread_map(work, blocks(*values.shape), "pricing"), axis=0)
        placement = Placement(choice.labels, distances, row_bits, (choice.kinds > 0) | choice.far)
        return placement, dict(zip(PARTS, totals.tolist(), strict=True))

    def place(self, values: Floats) -> Placement:
        """Assign rows, each whatever the others are."""
        return self.price(values, self.choose(values))[0]

    def complete(self, values: Floats) -> Floats:
        """A copy with each gap predicted from the row's values, but for the wild ones."""
        density, filled = self.density, values.copy()
        gappy = np.flatnonzero(np.isnan(values).any(axis=1))
        wild = self.choose(values[gappy]).wild
        # The more of the model each row paid for, the surer its cluster is of it than it should be.
        temperature = 1 + min(self.cluster_bits.sum() / self.moments.sizes.sum(), 18) / 3

        def work(block: slice) -> None:
            rows = values[gappy[block]]
            tame = np.where(wild[block], np.nan, rows)
            voters, bits = rank(density, tame, min(_VOTERS, len(density)))
            odds, guess = np.exp2((bits[:, :1] - bits) / temperature), np.zeros(rows.shape)
            for labels, chances in zip(voters.T.copy(), odds.T / odds.sum(axis=1), strict=True):
                guess += chances[:, None] * (
                    density.offsets(tame, labels) + density.centres[labels]
                )
            filled[gappy[block]] = np.where(
                np.isnan(rows), np.maximum(guess, self.spans.floors), rows
            )

        thread_map(work, blocks(len(gappy), values.shape[1]), "imputing")
        return filled

    def arrays(self) -> dict[str, Floats]:
        """All that `from_arrays` needs."""
        code = self.code
        return {
            **vars(self.moments),
            **vars(self.spans),
            **{name: getattr(code.numbers, name) for name in _NUMBERS},
            **{
                name: np.array(getattr(code, name)) for name in ("manner", "steps", "kinds", "gaps")
            },
            "dimensions": self.dimensions.astype(float),
            "odds": np.array([self.dof, self.stray_share]),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        """Undo `arrays`."""
        whole = {
            name: arrays[name].astype(np.int64)
            for name in (*_NUMBERS, "manner", "kinds", "gaps", "dimensions")
        }
        spans, steps = Spans(arrays["lows"], arrays["highs"], arrays["floors"]), arrays["steps"]
        numbers = Numbers(*(whole[name] for name in _NUMBERS))
        manner = Manner(*whole["manner"].tolist())
        code = RowCode(numbers, manner, steps, spans.levels(steps), whole["kinds"], whole["gaps"])
        moments = Moments(arrays["sizes"], arrays["centres"], arrays["scatters"])
        return cls(moments, whole["dimensions"], code, spans, *arrays["odds"].tolist())
