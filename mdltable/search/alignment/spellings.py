"""How alike two spellings are, and the bits that one saves in coding the other."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mdltable.arrays import Floats, Ints
from mdltable.jit import kernel

# Spellings are compared on this many letters, one for each bit of an integer.
LETTERS = 62
# Letters are told apart by their code point modulo this.
ALPHABET = 1 << 12
# No word is taken to be rarer than one in this many.
RAREST = 10_000
# The odds for a word that has nothing in common with the one that it stands for.
UNLIKE = 0.18
# Words that share this part of their letters, in order, may do so by chance.
CHANCE_LIKENESS = 0.4
# Winkler's rule: each of up to this many shared first letters makes up this part of the rest.
STEM, STEM_WEIGHT = 4, 0.1
# A respelling that keeps nearly every letter earns this part of the bits of the same spelling.
RESPELT = 0.95


class Spellings(NamedTuple):
    """A vocabulary, in which words are numbered.

    Attributes
    ----------
    letters, starts
        The bare letters of word `w` are `letters[starts[w] : starts[w + 1]]`.
    bare
        A number that is equal for words with the same bare letters.
    bits
        What each word costs when nothing predicts it.
    """

    letters: Ints
    starts: Ints
    bare: Ints
    bits: Floats


def list_spellings(words: Sequence[str], counts: Ints) -> Spellings:
    """The arrays for words that occur `counts` times."""
    stripped = [_bare(word)[:LETTERS] for word in words]
    letters = np.fromiter(map(ord, "".join(stripped)), np.int32) % ALPHABET
    starts = np.cumsum([0, *map(len, stripped)])
    bare = pd.factorize(np.array(stripped, dtype=object))[0]
    # The spare words keep those of a very short text from seeming common.
    shares = np.bincount(bare, counts)[bare] / (counts.sum() + 100)
    return Spellings(letters.astype(np.uint16), starts, bare, -np.log2(shares + 1 / RAREST))


def _bare(word: str) -> str:
    """A word without case, accents or punctuation, unless that would leave nothing."""
    letters = unicodedata.normalize("NFKD", word).casefold()
    if letters.isalnum():
        return letters
    return "".join(c for c in letters if c.isalnum() or unicodedata.category(c) == "Mc") or word


@kernel(inline="always")
def mark_letters(spellings: Spellings, spelling: int, places: Ints) -> None:
    """Flip the bit of each place in the spelling, in the entry of `places` for its letter."""
    start = spellings.starts[spelling]
    for place in range(spellings.starts[spelling + 1] - start):
        places[spellings.letters[start + place]] ^= 1 << place


@kernel(inline="always")
def likeness(letters: Ints, start: int, stop: int, places: Ints, length: int) -> float:
    """The share of two spellings' letters that are in their longest common subsequence.

    Shared first letters raise it. One spelling is `letters[start:stop]`; the other has `length`
    letters, marked in `places`. This is Hyyrö's bit-parallel recurrence, which rapidfuzz has but
    cannot offer inside a kernel.
    """
    every = unmatched = (1 << length) - 1
    for at in range(start, stop):
        matched = unmatched & places[letters[np.uint64(at)]]
        unmatched = ((unmatched + matched) | (unmatched - matched)) & every
    common = length
    while unmatched:
        unmatched &= unmatched - 1
        common -= 1
    shared = 0
    while shared < min(STEM, stop - start) and places[letters[start + shared]] >> shared & 1:
        shared += 1
    share = 2 * common / (length + stop - start)
    return share + (1 - share) * shared * STEM_WEIGHT


@kernel(inline="always")
def odds(alike: float, bits: float) -> float:
    """How much likelier a word of `bits` becomes, given another spelling that is so `alike`."""
    if alike <= CHANCE_LIKENESS:
        return UNLIKE
    share = RESPELT * (alike - CHANCE_LIKENESS) / (1 - CHANCE_LIKENESS)
    return float(UNLIKE * np.exp2(share * (bits - np.log2(UNLIKE))))
