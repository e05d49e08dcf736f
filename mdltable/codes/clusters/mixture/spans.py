"""The extent of each column, within which an outlier is sent."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.coder import LARGEST

# A least value that this many rows share, and this share of them, is a floor.
_PILE_ROWS, _PILE_SHARE = 5, 0.002


@dataclass(frozen=True, eq=False)
class Spans:
    """Each column's least and greatest value, and a floor for predictions, such as no rain."""

    lows: Floats
    highs: Floats
    floors: Floats

    @classmethod
    def of(cls, values: Floats) -> Self:
        """The spans of rows. A column with no value spans only 0."""
        lows, highs = np.nan_to_num([np.fmin.reduce(values), np.fmax.reduce(values)])
        piled = (values == lows).sum(axis=0) >= max(_PILE_ROWS, _PILE_SHARE * len(values))
        # The margin keeps a floor of 0 from coming out just under it in the input's units.
        return cls(lows, highs, np.where(piled, lows + 1e-12 * (highs - lows), -np.inf))

    def widened(self, values: Floats) -> "Spans":
        """The spans of these rows too."""
        lows = np.fmin(self.lows, np.fmin.reduce(values))
        highs = np.fmax(self.highs, np.fmax.reduce(values))
        return Spans(lows, highs, np.where(lows < self.lows, -np.inf, self.floors))

    @property
    def lengths(self) -> Floats:
        """From each column's least value to its greatest."""
        return self.highs - self.lows

    def levels(self, steps: Floats) -> Ints:
        """For each column, both ends on the grid."""
        ends = np.column_stack([self.lows, self.highs]) / steps[:, None]
        levels: Ints = np.rint(ends).clip(1 - LARGEST, LARGEST - 1).astype(np.int64)
        return levels
