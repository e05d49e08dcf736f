"""Settling which cells are lacunae and which are omissions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mdltable.arrays import Bools
from mdltable.errors import listing
from mdltable.readers.collations.alignment import (
    EMPTY,
    FIRST_WORD,
    MISSING,
    OMITTED,
    Alignment,
    tidy,
)
from mdltable.readers.file import log
from mdltable.table.stemmata.gaps import SHORTEST_LACUNA, find_lacunae, runs

# Marks fewer than this share of the empty cells are strays, and say nothing about those.
_STRAYS = 0.01
# Marks must also number this share of the empty cells that look like what they mark.
_HABIT = 0.1


def read_marks(alignment: Alignment, marks: Sequence[str], meaning: int, usual: bool) -> Alignment:
    """Give the cells that hold one of the marks the code `meaning`.

    A `usual` mark, which the user did not ask for, gives way where it is plainly text.
    """
    wanted = {tidy(mark).casefold() for mark in marks}
    words, codes = alignment.words.tolist(), alignment.codes
    folded = enumerate(map(str.casefold, words[FIRST_WORD:]), start=FIRST_WORD)
    for code in [code for code, word in folded if word in wanted]:
        marked = codes == code
        if usual and words[code] == "?":
            marked &= ~_punctuation(alignment, marked)
        if count := np.count_nonzero(marked):
            kind = "a lacuna" if meaning == MISSING else "an omission"
            log.info("%s: %r marks %s in %s", alignment.place, words[code], kind, _cells(count))
            codes = np.where(marked, meaning, codes)
    return replace(alignment, codes=codes)


def _punctuation(alignment: Alignment, marked: Bools) -> Bools:
    """The cells in which "?" is the text's own: others have a stop there, and none has a word.

    Beside a "?" that stands for a word, it is part of that lacuna.
    """
    wordy = np.array([any(map(str.isalnum, word or "")) for word in alignment.words])
    stops = np.asarray(marked.any(axis=0))
    cells = alignment.codes[:, stops]
    stops[stops] = ~wordy[cells].any(axis=0) & ((cells >= FIRST_WORD).sum(axis=0) > 1)
    lost = np.pad(marked & ~stops, ((0, 0), (1, 1)))
    own: Bools = marked & stops & ~lost[:, :-2] & ~lost[:, 2:]
    return own


def mark_uncollated(alignment: Alignment) -> Alignment:
    """A witness that has a siglum and nothing else, as in a table not yet full, is all lacuna."""
    blank = (alignment.codes == EMPTY).all(axis=1)
    if not blank.any():
        return alignment
    names = listing((alignment.witnesses[row] for row in np.flatnonzero(blank).tolist()), 20)
    log.warning("%s: every cell is empty, so wholly a lacuna: %s", alignment.place, names)
    return replace(alignment, codes=np.where(blank[:, None], MISSING, alignment.codes))


def settle_empty(alignment: Alignment, empty: str) -> Alignment:
    """Make each empty cell a lacuna or an omission."""
    cells = alignment.codes == EMPTY
    if not (count := int(np.count_nonzero(cells))):
        return alignment
    if empty == "auto":
        lacunae, reason = _lacunae(alignment, cells)
    else:
        lacunae, reason = cells & (empty == "missing"), f"empty={empty!r}"
    n_lacunae = np.count_nonzero(lacunae)
    log.info(
        f"%s: of {_cells(count)} left empty, {n_lacunae:,} are lacunae and "
        f"{count - n_lacunae:,} omissions ({reason})",
        alignment.place,
    )
    # Arithmetic is several times as fast as assigning through a mask.
    codes = alignment.codes - cells * np.int8(EMPTY - OMITTED)
    codes -= lacunae * np.int8(OMITTED - MISSING)
    return replace(alignment, codes=codes)


def _lacunae(alignment: Alignment, empty: Bools) -> tuple[Bools, str]:
    missing = alignment.codes == MISSING
    if not (extant := ~missing.all(axis=1)).all():
        # A witness that is wholly lost says nothing about the gaps of the others.
        lacunae = np.zeros_like(empty)
        others = alignment.take(np.flatnonzero(extant).tolist())
        lacunae[extant], reason = _lacunae(others, empty[extant])
        return lacunae, reason
    count, n_lost = np.count_nonzero(empty), np.count_nonzero(missing)
    n_omitted = np.count_nonzero(alignment.codes == OMITTED)
    marks_lacunae, marks_omissions = n_lost > _STRAYS * count, n_omitted > _STRAYS * count
    # A locus that is empty in every witness, like a blank row, is evidence of nothing.
    blank = empty.all(axis=0)
    lacunae = np.broadcast_to(blank, empty.shape).copy()
    # Stemmaweb's mark belongs to a format in which an empty cell is an omission.
    if marks_lacunae and not marks_omissions and "#LACUNA#" in alignment.words:
        return lacunae, "the file marks its lacunae"
    if not n_lost and not alignment.literal and alignment.is_numbered():
        return empty, "in a coded matrix an omission has a code"
    judged = lacunae.copy()
    if not blank.any():
        judged = find_lacunae(empty, missing)
    elif not blank.all():
        judged[:, ~blank] = find_lacunae(empty[:, ~blank], missing[:, ~blank])
    n_long = np.count_nonzero(judged)
    if marks_omissions and not marks_lacunae and n_omitted >= _HABIT * (count - n_long):
        return empty, "the file marks its omissions"
    if marks_lacunae and not marks_omissions:
        # A few illegible words do not show that lost leaves would have been marked.
        _, start, stop = runs(missing)
        stretches = (stop - start)[stop - start >= 2 * SHORTEST_LACUNA].sum()
        if stretches >= _HABIT * n_long:
            return lacunae, "the file marks its lacunae"
    return judged, "judged by the gaps; set empty= to overrule"


def _cells(count: int | np.integer) -> str:
    return "1 cell" if count == 1 else f"{count:,} cells"


def report_ambiguous(place: object, count: int) -> None:
    """Say how many cells fit several readings, and so count as lacunae."""
    if count:
        log.info("%s: ambiguous readings in %s are taken for lacunae", place, _cells(count))
