"""The way through a profile that codes a text in the fewest bits: Viterbi's, within a corridor."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.jit import kernel
from mdltable.search.alignment.profile import KEPT, Profile
from mdltable.search.alignment.spellings import (
    ALPHABET,
    UNLIKE,
    Spellings,
    likeness,
    mark_letters,
    odds,
)

# A step reads a word at a locus, omits a locus, adds a word, or passes over either in a long gap.
READ, OMIT, ADD, GAP = range(4)
# The chances that an omission starts, and goes on, where no other text has one.
OMISSION, LONGER_OMISSION = 0.05, 0.5
# The bits to start an addition and a long gap, and for each of their steps after that.
ADDITION_BITS, LONGER_ADDITION_BITS = 8.0, 2.0
GAP_BITS, LONGER_GAP_BITS = 16.0, 0.02
# The bits for a text that starts late or ends early.
END_BITS = 6.0
# Breaks ties. A scribe copies a passage before repeating it, or skipping to its like.
EARLIER = 1e-8
# The chances above count for as much as this many texts.
PRIOR_TEXTS = 2.0


def best_path(text: Ints, profile: Profile, spellings: Spellings, least: Ints, most: Ints) -> Ints:
    """For each word, 2·l + 1 if it belongs at locus l, or 2·l if at a new locus before l."""
    rows = np.concatenate([[0], np.cumsum(most - least + 1)])
    choices, path = np.empty(rows[-1], np.uint8), np.empty(len(text), np.int64)
    bits = np.full((2, len(profile.names) + 2, 4), np.inf)
    _fill(
        text, spellings, profile.spellings, profile.counts, _step_bits(profile),
        least, most, np.zeros(ALPHABET, np.int64), bits, choices,
    )  # fmt: skip
    ending = bits[len(text) % 2, -1] + [0, 0, 0, END_BITS - GAP_BITS]
    _trace(choices, rows[:-1] - least, int(ending.argmin()), len(profile.names), path)
    return path


def _step_bits(profile: Profile) -> Floats:
    """For each locus from 1, the bits to read it and to omit it after a word, then after none.

    The texts that have the rarer of two neighbouring loci are taken to have the other too.
    """
    here = np.concatenate([[profile.n_texts], profile.present])
    before = np.concatenate([[profile.n_texts], here[:-1]])
    leaving, returning = np.maximum(before - here, 0), np.maximum(here - before, 0)
    omit = (leaving + PRIOR_TEXTS * OMISSION) / (before + PRIOR_TEXTS)
    resume = (returning + PRIOR_TEXTS * (1 - LONGER_OMISSION)) / (
        profile.n_texts - before + PRIOR_TEXTS
    )
    return np.ascontiguousarray(-np.log2([1 - omit, omit, resume, 1 - resume]).T)


@kernel(inline="always")
def _least(read: float, omit: float, add: float, gap: float) -> tuple[float, int]:
    bits, step = read, READ
    if omit < bits:
        bits, step = omit, OMIT
    if add < bits:
        bits, step = add, ADD
    if gap < bits:
        bits, step = gap, GAP
    return bits, step


@kernel
def _fill(
    text: Ints,
    spellings: Spellings,
    found: Ints,
    counts: Ints,
    steps: Floats,
    least: Ints,
    most: Ints,
    places: Ints,
    bits: Floats,
    choices: Ints,
) -> None:
    """Find the bits for each count of words and of loci, and each kind of last step.

    They are counted from the cost of the words with no profile. `bits` holds two rows, and a
    choice holds the step before each kind of step, in two bits.
    """
    letters, starts, _, word_bits = spellings
    cell = 0
    for row in range(len(text) + 1):
        now, above = bits[row % 2], bits[1 - row % 2]
        word = text[max(row - 1, 0)]
        length, same = starts[word + 1] - starts[word], np.exp2(word_bits[word])
        mark_letters(spellings, word, places)
        for kind in range(4):
            now[least[row], kind] = np.inf
        for locus in range(least[row], most[row] + 1):
            read, before_read = _least(
                above[locus, READ] + steps[locus, 0],
                above[locus, OMIT] + steps[locus, 2],
                above[locus, ADD] + steps[locus, 0],
                above[locus, GAP],
            )
            if read < np.inf:
                total, weight = 0.0, 0
                for slot in range(KEPT):
                    other, count = found[locus - 1, slot], counts[locus - 1, slot]
                    if not count:
                        break
                    weight += count
                    if other == word:
                        total += count * same
                    else:
                        alike = likeness(letters, starts[other], starts[other + 1], places, length)
                        total += count * odds(alike, word_bits[word])
                read += EARLIER * (row + locus) - np.log2(total / weight if weight else UNLIKE)
            omit, before_omit = _least(
                now[locus, READ] + steps[locus, 1],
                now[locus, OMIT] + steps[locus, 3],
                now[locus, ADD] + steps[locus, 1],
                np.inf,
            )
            add, before_add = _least(
                above[locus + 1, READ] + ADDITION_BITS,
                above[locus + 1, OMIT] + ADDITION_BITS,
                above[locus + 1, ADD] + LONGER_ADDITION_BITS,
                np.inf,
            )
            # A gap starts after a word is read. Its choice says so, and which way it then goes.
            opening = END_BITS if row + locus == 1 else GAP_BITS
            gap, before_gap = _least(
                now[locus, READ] + opening,
                now[locus, GAP] + LONGER_GAP_BITS,
                above[locus + 1, READ] + opening,
                above[locus + 1, GAP] + LONGER_GAP_BITS,
            )
            now[locus + 1, READ] = read if row + locus else 0.0
            now[locus + 1, OMIT], now[locus + 1, ADD], now[locus + 1, GAP] = omit, add, gap
            choices[cell] = before_read | before_omit << 2 | before_add << 4 | before_gap << 6
            cell += 1
        mark_letters(spellings, word, places)


@kernel
def _trace(choices: Ints, rows: Ints, step: int, locus: int, path: Ints) -> None:
    """Follow the choices back from the end."""
    row = len(path)
    while row:
        before = choices[rows[row] + locus] >> 2 * step & 3
        if step == GAP:
            step, before = (ADD if before & 2 else OMIT), (GAP if before & 1 else READ)
        if step != ADD:
            locus -= 1
        if step != OMIT:
            row -= 1
            path[row] = 2 * locus + (step == READ)
        step = before
