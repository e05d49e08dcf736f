"""The finished model of the "mdl" method: clusters, and the code that prices rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.clusters.mixture.coder import Tape
from mdltable.codes.clusters.mixture.density import Density
from mdltable.codes.clusters.mixture.numbers import Numbers
from mdltable.codes.clusters.mixture.outliers import Choice
from mdltable.codes.clusters.mixture.predictor import Predictor
from mdltable.codes.clusters.mixture.repeats import NEW, code_pointers, pointers_of
from mdltable.codes.clusters.mixture.rows import PARTS, Manner, RowCode, Symbols, blocks, gap_counts
from mdltable.codes.clusters.mixture.shapes import ROWS_PER_COLUMN, own_shapes
from mdltable.codes.clusters.mixture.spans import Spans
from mdltable.codes.clusters.mixture.warps import Warps
from mdltable.codes.clusters.moments import Moments
from mdltable.codes.clusters.placement import Placement, members
from mdltable.codes.clusters.subspace import Manifold, manifolds_of
from mdltable.parallel import thread_map

_MANNERS = {
    "tails": (3, 5, 8, 12, 20, 40, 400),
    "inertia": (1, 2, 4, 8, 16, 40, 400),
    "memory": (70, 80, 90, 100),
    "gain": (80, 90, 100, 105, 110, 120),
}
_MANNER_VALUES = 20_000
_REPEATS_HEADER_BITS = 80
_NUMBERS = ("heads", "spreads", "slopes", "offsets")


@dataclass(frozen=True, eq=False)
class Mixture:
    """Clusters with their code.

    Attributes
    ----------
    moments
        The clusters' rows on the warped scale, from which they can be updated.
    idle
        The columns that are the same in every cluster, and no part of a manifold.
    code
        The rounded clusters, and the tallies of the rows that they were fitted to.
    """

    moments: Moments
    dimensions: Ints
    idle: Bools
    predictor: Predictor
    code: RowCode

    @cached_property
    def manifolds(self) -> tuple[Manifold, ...]:
        """Each cluster's centre and principal axes, in normalised units."""
        centres, factors = unwarped(self.moments, self.code.warps)
        factors[:, self.idle] *= 1e-6
        return manifolds_of(centres, factors @ factors.mT, self.dimensions)

    @property
    def cluster_bits(self) -> Floats:
        """The bits of each cluster's numbers."""
        return self.code.numbers.code(Tape.measuring())

    def tallied(self, values: Floats, choice: Choice, steps: Floats) -> RowCode:
        """The code with a grid, and with the tallies that suit these rows."""
        kinds = np.bincount(choice.kinds, minlength=3)[None]
        spans = self.predictor.spans.levels(steps)
        return replace(self.code, steps=steps, spans=spans, kinds=kinds, gaps=gap_counts(values))

    def with_best_manner(self, values: Floats, choice: Choice) -> Self:
        """The mixture with the `Manner` that codes the first rows shortest, found step by step."""
        first = slice(_MANNER_VALUES // values.shape[1])
        symbols, code = Symbols.of(values[first], self.code.steps, choice[first]), self.code

        @cache
        def bits(manner: Manner) -> float:
            tried = replace(code, manner=manner)
            return float(tried.code(Tape.measuring(), symbols, self.dimensions).sum())

        manner = code.manner
        for part, options in _MANNERS.items():
            place = int(np.abs(np.subtract(options, getattr(manner, part))).argmin())
            for onward in options[place + 1 :], options[:place][::-1]:
                start = manner
                for option in onward:
                    if bits(tried := manner._replace(**{part: option})) >= bits(manner):
                        break
                    manner = tried
                if manner != start:
                    break
        return replace(self, code=replace(code, manner=manner))

    def price(self, values: Floats, choice: Choice) -> tuple[Placement, dict[str, float]]:
        """The rows' placement, with the bits that the stream gives them, and their sum by part."""
        distances, row_bits = np.empty((2, len(values)))
        groups, cuts = members(choice.labels, len(self.manifolds)), blocks(*values.shape)

        def measure(clusters: range) -> None:
            for cluster in clusters:
                if len(inside := groups[cluster]):
                    distances[inside] = self.manifolds[cluster].distances(
                        values.take(inside, axis=0)
                    )

        def work(block: slice) -> Floats:
            symbols = Symbols.of(values[block], self.code.steps, choice[block])
            bits = self.code.code(Tape.measuring(), symbols, self.dimensions)
            row_bits[block] = np.einsum("ij->i", bits)
            return np.asarray(np.einsum("ij->j", bits))

        shares = [range(first, len(groups), len(cuts)) for first in range(len(cuts))]
        thread_map(measure, shares, "measuring")
        totals = np.sum(thread_map(work, cuts, "pricing"), axis=0)
        outlier = (choice.kinds > 0) | choice.far
        placement = Placement(
            choice.labels, distances, row_bits, outlier, choice.voters, choice.chances
        )
        return placement, dict(zip(PARTS, totals.tolist(), strict=True))

    def pointers(self, values: Floats, choice: Choice) -> tuple[Ints, dict[str, float]]:
        """Pointers for the repeated rows, if that is shorter, and the change in bits by part."""
        pointers = pointers_of(values)
        if len(again := np.flatnonzero(pointers != NEW)):
            bits = code_pointers(Tape.measuring(), pointers, len(values) - len(again))
            parts = self.price(values[again], choice[again])[1]
            if bits + _REPEATS_HEADER_BITS < sum(parts.values()):
                return pointers, {**{part: -each for part, each in parts.items()}, "repeats": bits}
        return np.full(len(values), NEW), {}

    def place(self, values: Floats) -> Placement:
        """Assign rows, each whatever the others are."""
        return self.price(values, self.predictor.choose(values))[0]

    def votes(self, values: Floats) -> tuple[Ints, Floats]:
        """Each row's likeliest clusters, and their chances."""
        return self.predictor.votes(values)

    def complete(self, values: Floats) -> Floats:
        """A copy with each gap at its expected value."""
        return self.predictor.complete(values)

    def arrays(self) -> dict[str, Floats]:
        """All that `from_arrays` needs."""
        code, predictor = self.code, self.predictor
        density = predictor.density
        return {
            **vars(self.moments),
            **vars(predictor.spans),
            **{name: getattr(code.numbers, name) for name in _NUMBERS},
            **{
                name: np.array(getattr(code, name)) for name in ("manner", "steps", "kinds", "gaps")
            },
            "dimensions": self.dimensions.astype(float),
            "idle": self.idle.astype(float),
            "warps": code.warps.table.astype(float),
            "label_bits": density.label_bits,
            "fitted_centres": density.centres,
            "factors": density.factors,
            "forecast_centres": predictor.forecast.centres,
            "forecast_factors": predictor.forecast.factors,
            "leverages": predictor.leverages,
            "odds": np.array(
                [density.dof, predictor.stray_share, predictor.temperature, predictor.doubt_bits]
            ),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        """Undo `arrays`, of this release or the first."""
        numbers = Numbers(*(arrays[name].astype(np.int64) for name in _NUMBERS))
        if "warps" not in arrays:
            arrays = _migrated(arrays, numbers)
        manner, kinds, gaps, dimensions, table = (
            arrays[name].astype(np.int64)
            for name in ("manner", "kinds", "gaps", "dimensions", "warps")
        )
        spans, steps = Spans(arrays["lows"], arrays["highs"], arrays["floors"]), arrays["steps"]
        warps, (dof, stray_share, temperature, doubt_bits) = (
            Warps.from_table(table, steps),
            arrays["odds"].tolist(),
        )
        density = Density(arrays["label_bits"], arrays["fitted_centres"], arrays["factors"], dof)
        forecast = replace(
            density, centres=arrays["forecast_centres"], factors=arrays["forecast_factors"]
        )
        return cls(
            Moments(arrays["sizes"], arrays["centres"], arrays["scatters"]),
            dimensions,
            arrays["idle"].astype(bool),
            Predictor(
                density,
                forecast,
                warps,
                spans,
                stray_share,
                temperature,
                doubt_bits,
                arrays["leverages"],
            ),
            RowCode(
                numbers, Manner(*manner.tolist()), steps, spans.levels(steps), kinds, gaps, warps
            ),
        )


def unwarped(moments: Moments, warps: Warps) -> tuple[Floats, Floats]:
    """The clusters' means in normalised units, and factors of the flats that touch them there."""
    factors = own_shapes(moments, warps.steps**2 / 12, ROWS_PER_COLUMN).factors
    spreads, columns = np.linalg.norm(factors, axis=2), np.arange(len(warps.steps))
    centres, slopes = warps.straightened(moments.centres, spreads, columns)
    return centres, factors * slopes[:, :, None]


def _migrated(arrays: Mapping[str, Floats], numbers: Numbers) -> dict[str, Floats]:
    """A model of the first release, which predicted from its rounded clusters and had no warps."""
    steps, sizes, (centres, factors) = arrays["steps"], numbers.sizes, numbers.geometry
    temperature = 1 + min(numbers.code(Tape.measuring()).sum() / arrays["sizes"].sum(), 18) / 3
    return {
        **arrays,
        "scatters": arrays["scatters"] + np.diag(steps**2 / 12),
        "idle": np.zeros(len(steps)),
        "warps": np.zeros((len(steps), 1)),
        "label_bits": np.log2(sizes.sum() / sizes),
        "fitted_centres": centres,
        "factors": factors,
        "forecast_centres": centres,
        "forecast_factors": factors,
        "leverages": 1 / np.maximum(sizes, len(steps)),
        "odds": np.append(arrays["odds"], [temperature, np.inf]),
    }
