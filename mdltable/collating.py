"""`collate`: from plain transcriptions to a collation."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mdltable import limits
from mdltable.arrays import Bools, Ints
from mdltable.atomic import PathLike
from mdltable.errors import InputError, listing
from mdltable.readers.collations.alignment import (
    FIRST_WORD,
    MISSING,
    OMITTED,
    Alignment,
    numbered,
    tidy,
)
from mdltable.readers.collations.transcriptions import read_transcriptions
from mdltable.readers.file import log
from mdltable.search.alignment.progressive import align
from mdltable.search.alignment.spellings import list_spellings
from mdltable.table.columns import check_unique
from mdltable.table.stemmata.gaps import LONG_SHARE, SHORTEST_LACUNA, find_lacunae

Text = str | Sequence[str]

# A witness that agrees with another in less than this share of its words may be another work.
_STRANGER = 0.2


def collate(
    texts: "Mapping[Any, Text] | pd.Series[Any] | PathLike", *, encoding: str | None = None
) -> pd.DataFrame:
    """Align transcriptions word by word.

    Near spellings come together, whatever their case, accents and punctuation. The order of
    words is kept, so a transposition is an omission and an addition. The result does not depend
    on the order or the names of the witnesses.

    Parameters
    ----------
    texts
        The text of each siglum, or a folder with a .txt file for each, named by siglum. A text
        is cut into words at white space. To cut it otherwise, give a list of its words.
    encoding
        The files' encoding, should it be detected wrongly.

    Returns
    -------
    DataFrame
        As from `read_variants`, with loci named "1", "2" and so on. A witness's readings are its
        words as written, in Unicode NFC. A fragment's missing ends and long gaps are lacunae
        (None), and other gaps are omissions ("").

    Examples
    --------
    >>> collate({"A": "In principio erat uerbum", "B": "in principio verbum"}).loc["B"].tolist()
    ['in', 'principio', '', 'verbum', []]
    """
    if isinstance(texts, str | os.PathLike):
        texts = read_transcriptions(texts, encoding)
    sigla = _sigla(texts)
    copies, vocabulary = _number(_words(siglum, text) for siglum, text in texts.items())
    limits.check_collation("The collation", len(copies), max(map(len, copies)))
    spellings = list_spellings(vocabulary, np.bincount(np.concatenate(copies)))
    loci = align(copies, spellings)
    codes = np.full((len(copies), max(own[-1] for own in loci) + 1), OMITTED, np.int32)
    for row, (copy, own) in enumerate(zip(copies, loci, strict=True)):
        codes[row, own] = copy + FIRST_WORD
    codes[_lacunae(codes == OMITTED)] = MISSING
    _warn_of_strangers(sigla, [spellings.bare[copy] for copy in copies], loci)
    log.info(f"Collated {len(sigla):,} witnesses × {codes.shape[1]:,} loci")
    words = np.array([None, "", "", *vocabulary], dtype=object)
    return Alignment("The collation", sigla, numbered(codes.shape[1]), codes, words).to_frame()


def _sigla(texts: object) -> list[str]:
    if not isinstance(texts, Mapping | pd.Series) or not len(texts):
        raise InputError(
            "collate takes the text of each siglum, as in {'A': 'In principio', 'B': …}, or a "
            "folder of .txt files."
        )
    limits.check_limit("The collation", len(texts), limits.WITNESSES, "witnesses")
    sigla = ["" if siglum is None else str(siglum) for siglum in texts.keys()]  # noqa: SIM118
    if not all(map(str.strip, sigla)):
        raise InputError("A text has no siglum. Name it or drop it.")
    check_unique(pd.Index(sigla), "witnesses")
    return sigla


def _words(siglum: Hashable, text: Any) -> list[str]:
    if isinstance(text, str):
        words = tidy(text).split()
    elif isinstance(text, list | tuple | np.ndarray) and all(
        isinstance(word, str) for word in text
    ):
        words = [word for word in map(tidy, text) if word]
    else:
        raise InputError(
            f"Witness {siglum!r} is a {type(text).__name__}. Give its text as a string, or as a "
            "list of strings."
        )
    if not words:
        raise InputError(f"Witness {siglum!r} has no words. Give its text, or drop it.")
    return words


def _number(texts: Iterable[list[str]]) -> tuple[list[Ints], list[str]]:
    """Each text as places in a sorted vocabulary, which is the same in any order of the texts."""
    numbers: dict[str, int] = {}
    copies = [np.array([numbers.setdefault(word, len(numbers)) for word in text]) for text in texts]
    vocabulary = sorted(numbers)
    ranks = np.argsort([numbers[word] for word in vocabulary]).astype(np.int32)
    return [ranks[copy] for copy in copies], vocabulary


def _lacunae(empty: Bools) -> Bools:
    """Long gaps, an end at which another witness has several words, and both ends of a fragment."""
    (start, lead), (end, tail) = _first_gap(empty), _first_gap(empty[:, ::-1])
    lacking = lead + tail
    fragment = (lacking > 1) & (lacking >= LONG_SHARE * ((~empty).sum(axis=1) + lacking))
    start *= fragment | (lead >= SHORTEST_LACUNA)
    end *= fragment | (tail >= SHORTEST_LACUNA)
    loci = np.arange(empty.shape[1])
    return find_lacunae(empty) | (loci < start[:, None]) | (loci[::-1] < end[:, None])


def _first_gap(empty: Bools) -> tuple[Ints, Ints]:
    """The loci before each witness's first word, and the most words that another has there."""
    gaps = empty.argmin(axis=1)
    most = np.cumsum(~empty[:, : gaps.max()], axis=1, dtype=np.int32).max(axis=0)
    return gaps, np.concatenate([[0], most])[gaps]


def _warn_of_strangers(sigla: Sequence[str], texts: Sequence[Ints], loci: Sequence[Ints]) -> None:
    """Name the texts that are hardly like any other, such as notes left in the folder."""
    cells = pd.Series(np.concatenate(loci) << 32 | np.concatenate(texts))
    sizes = np.array([len(text) for text in texts])
    agreeing = np.add.reduceat(cells.duplicated(keep=False).to_numpy(int), np.cumsum(sizes) - sizes)
    strangers = np.flatnonzero(agreeing < _STRANGER * sizes)
    if len(strangers) and len(sigla) > 1:
        names = listing(sigla[row] for row in strangers.tolist())
        log.warning("Hardly a word agrees with another witness, so check the text of %s", names)
