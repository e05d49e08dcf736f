"""Telling DNA and proteins from texts."""

from dataclasses import replace

import numpy as np

from mdltable.table.stemmata.collation import LACUNA, Collation

BASES, AMINO_ACIDS = "ACGT", "ACDEFGHIKLMNPQRSTVWY"
# Gaps, unknowns and IUPAC's ambiguous bases and amino acids.
_UNSURE = {BASES: "-?.NXRYSWKMBDHV", AMINO_ACIDS: "-?.*XBZJUO"}
# In a collation whose readings are coded a, b, c, one letter has most cells and few have any.
_MOST_UNSURE, _COMMONEST, _FEWEST = 0.1, {BASES: 0.6, AMINO_ACIDS: 0.3}, {BASES: 4, AMINO_ACIDS: 14}
_NAMES = {BASES: "DNA", AMINO_ACIDS: "protein"}


def as_sequences(collation: Collation) -> tuple[str | None, Collation]:
    """Whether the rows are "DNA" or "protein", and the collation, then without unsure sites."""
    if any(len(reading) > 1 for reading in collation.readings):
        return None, collation
    letters = np.char.upper(collation.readings.astype("U1"))
    places = collation.codes + collation.starts[:-1]
    counts = np.bincount(places[collation.codes != LACUNA], minlength=len(letters))
    for alphabet, name in _NAMES.items():
        read = np.where(letters == "U", "T", letters) if alphabet == BASES else letters
        sure = np.isin(read, [*alphabet])
        shares = np.array([counts[read == letter].sum() for letter in alphabet]) / counts.sum()
        ambiguous = counts[~sure & np.char.isalpha(read) & ~np.isin(read, ["N", "X"])].sum()
        if (
            np.isin(read[~sure], ["", *_UNSURE[alphabet]]).all()
            and ambiguous < _MOST_UNSURE * counts[sure].sum()
            and np.count_nonzero(shares) >= _FEWEST[alphabet]
            and shares.max() < _COMMONEST[alphabet] * shares.sum()
        ):
            codes = np.where(sure[places], collation.codes, LACUNA).astype(np.int16)
            known = replace(collation, codes=codes, readings=read.astype(object))
            return name, known.take_witnesses(np.arange(len(codes)))
    return None, collation
