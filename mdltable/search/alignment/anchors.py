"""The corridor in which a text's alignment must lie, found from the phrases that it shares."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.jit import kernel

# The words of a phrase.
PHRASE = 3
# A phrase that recurs is tried at this many places, those nearest to where it is expected.
PLACES = 16
# In shared phrases: what a chain pays to skip words on one side alone.
JUMP = 1.5
# The words on either side of an anchor that stay free to move.
MARGIN = 10
# Where anchors are lacking, the corridor has up to this many cells, and this many more a word.
CELLS, CELLS_A_WORD = 1_000_000, 200


def phrases(text: Ints) -> Ints:
    """A hash of the phrase that starts at each word. A collision is only a stray anchor."""
    count = max(len(text) - PHRASE + 1, 0)
    hashes = np.zeros(count, np.int64)
    for offset in range(PHRASE):
        hashes = hashes * 2_097_169 + text[offset : offset + count]
    return hashes


def corridor(text: Ints, guide: Ints, loci: Ints, n_loci: int) -> tuple[Ints, Ints]:
    """For each count of words from 0, the least and the most loci that they may have passed.

    `guide` is the usual text, and `loci` holds the place of each of its words.
    """
    words, anchors = _anchors(phrases(text), phrases(guide))
    middle = PHRASE // 2
    rows = np.concatenate([[0], words + middle, [len(text)]])
    columns = np.concatenate([[0], loci[anchors + middle], [n_loci]])
    passed = np.arange(len(text) + 1)
    # The last anchor at or before each word, and the first at or after it.
    before = np.repeat(columns, np.diff(rows, append=len(text) + 1))
    after = np.repeat(columns, np.diff(rows, prepend=-1))
    line = np.interp(passed, rows, columns).astype(np.int64)
    reach = max((CELLS + CELLS_A_WORD * len(text)) // (2 * n_loci + 1), MARGIN)
    least = np.maximum(
        before.take(passed - MARGIN, mode="clip"), line.take(passed - reach, mode="clip")
    )
    most = np.minimum(
        after.take(passed + MARGIN, mode="clip"), line.take(passed + reach, mode="clip")
    )
    return least, most


def _anchors(own: Ints, guide: Ints) -> tuple[Ints, Ints]:
    """The best chain of equal phrases, as places in each text."""
    # Sorting by phrase and then by place, in one key, leaves the hashes their low bits.
    size = 1 << len(guide).bit_length()
    keys = np.sort(guide * size + np.arange(len(guide)))
    wanted = own * size
    order = np.argsort(wanted)
    first, last, expected = np.empty((3, len(own)), np.int64)
    for found, place in (
        (first, 0),
        (last, size - 1),
        (expected, order * len(guide) // max(len(own), 1)),
    ):
        found[order] = np.searchsorted(keys, wanted[order] + place)
    counts = np.minimum(last - first, PLACES)
    first = np.clip(expected - PLACES // 2, first, last - counts)
    words = np.repeat(np.arange(len(own)), counts)
    # A word's places run backwards, so that no chain takes two of them.
    places = keys[np.repeat(first + np.cumsum(counts) - 1, counts) - np.arange(len(words))] % size
    links = np.empty(len(words), np.int64)
    leaders, diagonals = np.full(size + 1, -1), np.full(len(own) + len(guide), -1)
    chain = links[_chain(words, places, leaders, diagonals, np.zeros(len(words) + 1), links) :]
    return words[chain], places[chain]


@kernel
def _chain(
    words: Ints, places: Ints, leaders: Ints, diagonals: Ints, scores: Floats, links: Ints
) -> int:
    """Chain the matches; the best chain ends up in `links`, from the returned place on.

    `leaders` is a Fenwick tree of the best match before each place, and `diagonals` holds the last
    match with each offset between the texts. Match −1 is none, and scores 0.
    """
    best = -1
    for match in range(len(words)):
        leader, node = -1, places[match]
        while node:
            if scores[leaders[node]] > scores[leader]:
                leader = leaders[node]
            node &= node - 1
        offset = places[match] - words[match]
        straight, diagonals[offset] = diagonals[offset], match
        if scores[straight] >= scores[leader] - JUMP:
            links[match], scores[match] = straight, scores[straight] + 1
        else:
            links[match], scores[match] = leader, scores[leader] + 1 - JUMP
        node = places[match] + 1
        while node < len(leaders) and scores[match] > scores[leaders[node]]:
            leaders[node] = match
            node += node & -node
        if scores[match] > scores[best]:
            best = match
    start = len(links)
    while best >= 0:
        start -= 1
        following = links[best]
        links[start], best = best, following
    return start
