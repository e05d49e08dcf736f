"""Chainable cleaning of a collation. Each function returns a new frame."""

import logging
import unicodedata
from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from mdltable.arrays import Bools
from mdltable.errors import InputError, check_share, listing
from mdltable.table.columns import Patterns, data_columns, locus_columns
from mdltable.table.mask import read_mask, with_mask
from mdltable.table.numbering import as_text
from mdltable.table.stemmata.collation import Collation

log = logging.getLogger("mdltable")

# The accents of Latin, Greek and Cyrillic, and the pointing of Hebrew, Arabic and Syriac. The
# vowel signs of Indic scripts are letters, and stay.
_DIACRITIC_BLOCKS = [
    (0x300, 0x36F),
    (0x483, 0x489),
    (0x591, 0x74A),
    (0x1AB0, 0x1AFF),
    (0x1DC0, 0x1DFF),
]


def fold_case(frame: pd.DataFrame, *, columns: Patterns | None = None) -> pd.DataFrame:
    """Put the readings in small letters, so that case makes no variant. ς becomes σ, and ß ss."""
    return _fold(frame, str.casefold, columns)


def fold_punctuation(frame: pd.DataFrame, *, columns: Patterns | None = None) -> pd.DataFrame:
    """Remove punctuation. A reading of nothing else becomes an omission; & and ⁊ are words."""

    def bare(reading: str) -> str:
        return "".join(c for c in reading if unicodedata.category(c)[0] != "P" or c in "&⁊")

    return _fold(frame, bare, columns)


def fold_diacritics(frame: pd.DataFrame, *, columns: Patterns | None = None) -> pd.DataFrame:
    """Remove accents, breathings and pointing: ä becomes a, and ᾧ ω. Indic vowel signs stay."""

    def bare(reading: str) -> str:
        return "".join(c for c in unicodedata.normalize("NFD", reading) if not _is_diacritic(c))

    return _fold(frame, bare, columns)


def _is_diacritic(character: str) -> bool:
    point = ord(character)
    combining = unicodedata.category(character) == "Mn"
    return combining and any(first <= point <= last for first, last in _DIACRITIC_BLOCKS)


def _fold(
    frame: pd.DataFrame, fold: Callable[[str], str], columns: Patterns | None
) -> pd.DataFrame:
    loci = locus_columns(frame, columns)
    missing = _missing(frame, loci)
    cells = np.full(missing.shape, None, dtype=object)
    if len(attested := np.flatnonzero(~missing.all(axis=1))):
        collation = Collation.from_frame(frame.iloc[attested], None if columns is None else loci)
        folded = {
            reading: " ".join(unicodedata.normalize("NFC", fold(reading)).split())
            for reading in set(collation.readings)
        }
        readings = np.array([folded[reading] for reading in collation.readings], dtype=object)
        cells[attested] = replace(collation, readings=readings).cells(None)
    every = data_columns(frame)
    cleaned = pd.DataFrame(cells, frame.index, loci, dtype=object)
    if len(loci) < len(every):
        cleaned = pd.concat([cleaned, frame[every.drop(loci)]], axis=1)[every]
        missing = _missing(frame, every)
    return with_mask(cleaned, missing, every)


def drop_fragments(
    frame: pd.DataFrame, min_coverage: float = 0.5, *, columns: Patterns | None = None
) -> pd.DataFrame:
    """Drop the witnesses that have less than `min_coverage` of the loci, from 0 to 1.

    Each is listed with its coverage in a warning to the logger "mdltable", which Python prints
    by default. A witness with no reading at all is always dropped.
    """
    check_share("min_coverage", min_coverage)
    coverage = (~_missing(frame, locus_columns(frame, columns))).mean(axis=1)
    dropped: Bools = (coverage < min_coverage) | (coverage == 0)
    if dropped.all():
        raise InputError(
            f"No witness has {min_coverage:.0%} of the loci; the fullest has "
            f"{coverage.max(initial=0):.0%}. Lower min_coverage."
        )
    if dropped.any():
        pairs = zip(frame.index[dropped], coverage[dropped], strict=True)
        fragments = ", ".join(f"{siglum} ({share:.0%})" for siglum, share in pairs)
        log.warning("Dropped, with under %g%% of the loci: %s", 100 * min_coverage, fragments)
    return frame[~dropped].copy()


def mark_lacuna(
    frame: pd.DataFrame, witness: Hashable, first: Hashable = None, last: Hashable = None
) -> pd.DataFrame:
    """Make a stretch of a witness a lacuna, from locus `first` to `last`, both included.

    They are names of loci, and default to the ends of the text. Use this for damage that the
    collation tool could not be told about.
    """
    loci = data_columns(frame)
    start = 0 if first is None else _place(loci, first, "first", "locus")
    stop = len(loci) if last is None else _place(loci, last, "last", "locus") + 1
    if start >= stop:
        raise InputError(f"Locus {first!r} comes after {last!r}. Swap first and last.")
    missing = _missing(frame, loci)
    missing[_place(frame.index, witness, "witness", "witness"), start:stop] = True
    cells = np.where(missing, None, frame[loci].to_numpy(dtype=object))  # type: ignore[call-overload]
    return with_mask(pd.DataFrame(cells, frame.index, loci, dtype=object), missing, loci)


def _place(names: pd.Index, name: Hashable, argument: str, kind: str) -> int:
    """Names are compared as text, so that 12 finds the locus "12"."""
    texts = [as_text(each) for each in names]
    if as_text(name) not in texts:
        raise InputError(f"{argument}={name!r} is no {kind}. Choose from {listing(texts)}.")
    return texts.index(as_text(name))


def _missing(frame: pd.DataFrame, loci: pd.Index) -> Bools:
    missing: Bools = frame[loci].isna().to_numpy(dtype=bool) | read_mask(frame, loci)
    return missing
