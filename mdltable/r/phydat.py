"""A collation as the states of phangorn's `phyDat`, and the way back. Both bridges use this."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mdltable.arrays import Ints
from mdltable.table.collation import LACUNA, Collation
from mdltable.table.mask import with_mask

# The `loci`, `locus` and `reading` of `States`.
Key = tuple[Sequence[str], Sequence[int], Sequence[str]]


@dataclass(frozen=True, eq=False)
class States:
    """What `phangorn::phyDat` needs, and the key to it. Numbers count from 1, as in R.

    Attributes
    ----------
    codes
        Witnesses × loci: places in `levels`. A lacuna is one past the last.
    levels
        The states "1", "2", ... Each locus numbers its own readings.
    locus, state, reading
        The key, with an entry for each reading. `locus` is a place in `loci`.
    """

    codes: Ints
    witnesses: list[str]
    levels: list[str]
    loci: list[str]
    locus: Ints
    state: Ints
    reading: list[str]


def to_states(collation: Collation) -> States:
    """Number the readings of each locus."""
    sizes = np.diff(collation.starts)
    # With one state, phangorn could not tell it from the ambiguity of all states.
    n_levels = max(2, int(sizes.max()))
    locus = np.repeat(np.arange(len(sizes)), sizes)
    return States(
        codes=np.where(collation.codes == LACUNA, n_levels, collation.codes).astype(np.int32) + 1,
        witnesses=list(collation.witnesses),
        levels=[str(level + 1) for level in range(n_levels)],
        loci=[str(name) for name in collation.loci.tolist()],
        locus=locus + 1,
        state=np.arange(len(locus)) - collation.starts[locus] + 1,
        reading=list(collation.readings),
    )


def from_states(
    witnesses: Sequence[str],
    patterns: Ints,
    weight: Ints,
    index: Ints | None,
    tokens: Sequence[str],
    n_states: Ints,
    key: Key | None,
) -> pd.DataFrame:
    """The table of readings that a `phyDat` holds.

    Parameters
    ----------
    patterns
        Distinct loci × witnesses: places in `tokens`.
    weight, index
        How often each pattern counts, and the pattern at each locus. Where they disagree, as in
        a bootstrap sample, the weights win.
    n_states
        How many states each token fits. A token that fits several is a lacuna.
    key
        What `to_states` made, if the loci are still as they were then. Without it the tokens
        are the readings.
    """
    places = np.array([] if index is None else index, dtype=int) - 1
    if not np.array_equal(np.bincount(places, minlength=len(weight)), weight):
        places, key = np.repeat(np.arange(len(weight)), weight), None
    codes = patterns[places] - 1
    missing = n_states[codes] != 1
    loci, words = [str(place + 1) for place in range(len(places))], tokens
    if key is not None:
        loci, words = list(key[0]), key[2]
        codes += np.searchsorted(key[1], np.arange(len(loci)) + 1)[:, None]
    codes[missing] = -1
    values = np.array([*words, None], dtype=object)[codes]
    frame = pd.DataFrame(values.T, index=list(witnesses), columns=loci, dtype=object, copy=False)
    # Only a mask can say that a witness is wholly lost. Otherwise the nulls say all, and sooner.
    return with_mask(frame, missing.T, frame.columns) if missing.all(axis=0).any() else frame
