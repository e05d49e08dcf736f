"""What a mixture says of rows: where they go, what their gaps hold, and which values are wrong."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.conditional import (
    bits_without_each,
    gap_moments,
    mixture_quantiles,
)
from mdltable.codes.clusters.mixture.density import Density
from mdltable.codes.clusters.mixture.outliers import Choice, misfits, screen, wild_values
from mdltable.codes.clusters.mixture.ranking import rank
from mdltable.codes.clusters.mixture.rows import blocks
from mdltable.codes.clusters.mixture.spans import Spans
from mdltable.codes.clusters.mixture.warps import Warped, Warps
from mdltable.codes.clusters.placement import VOTERS, chances_of
from mdltable.parallel import thread_map

# A value that is likelier to be anything than what it is, by this many bits, is a suspect.
SUSPECT_BITS = 2.0
# By this many, it is not used to predict others.
DOUBT_BITS = 12.0
# The tails and the other clusters already allow for much of what a small cluster cannot know.
_INTERVAL_WARMTH, _MOST_LEVERAGE = 0.1, 0.12


@dataclass(frozen=True, eq=False)
class Predictor:
    """Clusters before rounding, on the warped scale. Each row is judged whatever the others are.

    Attributes
    ----------
    forecast
        The same clusters fitted by least squares, which predict gaps better.
    stray_share
        The chance that a row is a stray.
    temperature
        Clusters fit their own rows better than new ones, and so are too sure. Differences between
        their bits are divided by this.
    doubt_bits
        The suspicion at which a value is set aside.
    leverages
        For each cluster, the share by which each value that a prediction uses widens its error.
    """

    density: Density
    forecast: Density
    warps: Warps
    spans: Spans
    stray_share: float
    temperature: float
    doubt_bits: float
    leverages: Floats

    def choose(self, values: Floats, labels: Ints | None = None) -> Choice:
        """How to send each row: in its best cluster, or in the one that `labels` gives."""

        def work(block: slice) -> Choice:
            return self._choose(
                self._warped(values[block]), None if labels is None else labels[block]
            )

        return Choice.join(thread_map(work, blocks(*values.shape), "assigning"))

    def votes(self, values: Floats) -> tuple[Ints, Floats]:
        """Each row's likeliest clusters, and their chances."""
        choice = self.choose(values)
        return choice.voters, choice.chances

    def complete(self, values: Floats, quantile: float | None = None) -> Floats:
        """A copy with each gap at its mean or a quantile, given the values that look right."""
        filled, gappy = values.copy(), np.flatnonzero(np.isnan(values).any(axis=1))

        def work(block: slice) -> None:
            given = values[gappy[block]]
            rows = self._warped(given)
            wrong = self._choose(rows, None).wild
            if self.doubt_bits < np.inf:
                wrong |= self._suspicions(rows.without(wrong), self.doubt_bits) > 0
            guesses = self._guesses(rows.without(wrong), quantile)
            filled[gappy[block]] = np.where(np.isnan(given), guesses, given)

        thread_map(work, blocks(len(gappy), values.shape[1]), "imputing")
        return filled

    def suspects(self, values: Floats) -> tuple[Floats, Floats]:
        """The bits against each value that looks wrong, or else 0, and what was expected there."""
        bits, expected = np.zeros((2, *values.shape))

        def work(block: slice) -> None:
            rows = self._warped(values[block])
            bits[block] = self._suspicions(rows, SUSPECT_BITS)
            odd = np.flatnonzero(bits[block].any(axis=1))
            expected[block][odd] = self._guesses(rows[odd].without(bits[block][odd] > 0), None)

        thread_map(work, blocks(*values.shape), "checking")
        return bits, expected

    def _warped(self, values: Floats) -> Warped:
        return self.warps.apply(values, self.spans.lengths)

    def _votes(self, rows: Warped) -> tuple[Ints, Floats]:
        voters, bits = rank(self.density, rows, min(VOTERS, len(self.density)))
        return voters, chances_of(bits / self.temperature)

    def _choose(self, rows: Warped, labels: Ints | None) -> Choice:
        voters, chances = self._votes(rows)
        if labels is None:
            labels, wild = screen(self.density, rows, voters[:, 0].copy())
        else:
            wild = wild_values(self.density, rows, labels)
        tame = rows.without(wild)
        if len(odd := np.flatnonzero(wild.any(axis=1))):
            voters[odd], chances[odd] = self._votes(tame[odd])
        stray, far = misfits(self.density, tame, labels, self.stray_share)
        return Choice(labels, wild, stray, far, voters.astype(np.int32), chances.astype(np.float32))

    def _guesses(self, rows: Warped, quantile: float | None) -> Floats:
        """Each gap's mean or quantile, over the row's likeliest clusters. Other places hold 0."""
        voters, bits = rank(self.forecast, rows, min(VOTERS, len(self.forecast)))
        warmth = 1 if quantile is None else _INTERVAL_WARMTH
        chances = chances_of(bits / (1 + warmth * (self.temperature - 1)))
        row, column = np.nonzero(np.isnan(rows.values))
        means, variances = gap_moments(self.forecast, rows.values, voters)
        # Given some of its values, a Student row is Student again, and wider the rougher they are.
        dofs = self.density.dof + rows.n_present
        widening = (self.density.dof + self.forecast.measure(rows, voters)[1]) / dofs[:, None]
        widening *= 1 + (self.leverages[voters] * (1 + rows.n_present[:, None])).clip(
            0, _MOST_LEVERAGE
        )
        spreads, chances = np.sqrt(variances * widening[row]), chances[row]
        if quantile is None:
            likely = chances > 1e-3
            columns = np.broadcast_to(column[:, None], means.shape)
            means[likely] = self.warps.straightened(
                means[likely], spreads[likely], columns[likely]
            )[0]
            means[~likely] = self.warps.undo(means[~likely], columns[~likely])
            found = (chances * means).sum(axis=1)
        else:
            found = mixture_quantiles(means, spreads, chances, dofs[row], quantile)
            found = self.warps.undo(found, column, smooth=True)
            # The step that holds a floor, such as no rain, is nearly all that one value.
            found[found < (self.spans.floors + 0.51 * self.warps.steps)[column]] = -np.inf
        guesses = np.zeros(rows.values.shape)
        guesses[row, column] = np.maximum(found, self.spans.floors[column])
        return guesses

    @cached_property
    def _anything_bits(self) -> Floats:
        """What a wrong value costs: it may be anywhere on its column's warped scale."""
        ends = np.array([self.spans.lows, self.spans.highs])
        warped = self._warped(ends)
        return np.asarray(
            np.log2(np.ptp(warped.values, axis=0) + np.sqrt(3 * warped.noise).sum(axis=0))
        )

    def _suspicions(self, rows: Warped, least: float) -> Floats:
        """The bits saved by taking values for wrong, worst first, while that saves over `least`.

        Every cluster is tried without each value, since a wrong one drags its row to a wrong
        cluster. At least half of a row is believed.
        """
        found = np.zeros(rows.values.shape)
        live = np.flatnonzero(rows.n_present > 1)
        while len(live):
            tame = rows[live].without(found[live] > 0)
            whole, without = bits_without_each(self.density, tame)
            savings = whole[:, None] - without - self._anything_bits
            worst, bits = savings.argmax(axis=1), savings.max(axis=1)
            found[live, worst] = np.where(bits > least, bits, found[live, worst])
            live = live[(bits > least) & (tame.n_present - 1 > (rows.n_present[live] + 1) // 2)]
        return found
