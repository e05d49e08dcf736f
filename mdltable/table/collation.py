"""A table of readings as an array of codes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mdltable.arrays import Ints, Objects
from mdltable.errors import InputError, listing
from mdltable.table.columns import Patterns, check_unique, data_columns, match_columns
from mdltable.table.mask import read_mask, with_mask

LACUNA = -1
OMISSION = ""


@dataclass(frozen=True, eq=False)
class Collation:
    """Witnesses × loci, with each reading replaced by its number at its locus.

    Attributes
    ----------
    witnesses
        The sigla, as text.
    loci
        The column labels.
    codes
        int16, witnesses × loci. `LACUNA` where there is no evidence.
    readings, starts
        Code `c` at locus `l` stands for `readings[starts[l] + c]`. `starts` has a last entry
        for the end.
    """

    witnesses: pd.Index
    loci: pd.Index
    codes: Ints
    readings: Objects
    starts: Ints

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, columns: Patterns | None = None) -> "Collation":
        """Check a table of readings, and number each locus's readings as they first appear."""
        loci = data_columns(frame)
        if columns is not None:
            loci = match_columns(loci, columns)
        witnesses = pd.Index([str(name) for name in frame.index], name=frame.index.name)
        check_unique(witnesses, "witnesses")
        values = frame[loci].to_numpy(dtype=object, copy=True)
        values[read_mask(frame, loci)] = None
        codes = np.empty(values.shape, dtype=np.int16)
        readings = []
        for locus in range(len(loci)):
            codes[:, locus], distinct = pd.factorize(values[:, locus])
            readings.append(distinct.astype(str).astype(object))
        if len(blank := witnesses[(codes == LACUNA).all(axis=1)]):
            raise InputError(f"No locus has a reading for {listing(blank)}. Drop such witnesses.")
        starts = np.cumsum([0, *map(len, readings)])
        return cls(witnesses, loci, codes, np.concatenate(readings), starts)

    def sorted(self) -> "Collation":
        """The collation with its witnesses in order of name, whatever order they came in."""
        frame = self.to_frame()
        return Collation.from_frame(frame.iloc[self.witnesses.argsort()])

    def take_loci(self, places: Ints) -> "Collation":
        """The collation of the loci at `places`, which may repeat."""
        sizes = np.diff(self.starts)[places]
        starts = np.concatenate([[0], np.cumsum(sizes)])
        kept = np.repeat(self.starts[places] - starts[:-1], sizes) + np.arange(starts[-1])
        codes = np.ascontiguousarray(self.codes[:, places])
        return Collation(self.witnesses, self.loci[places], codes, self.readings[kept], starts)

    def to_frame(self) -> pd.DataFrame:
        """The table of readings, with nulls and a mask for the lacunae."""
        missing = self.codes == LACUNA
        values = np.append(self.readings, np.array([None]))[
            np.where(missing, -1, self.codes + self.starts[:-1])
        ]
        frame = pd.DataFrame(values, index=self.witnesses, columns=self.loci)
        return with_mask(frame, missing, self.loci)
