"""The code of RHM (Roos, Heikkilä and Myllymäki): a text in blocks of ten words, under deflate.

Case is folded. A block that copies its exemplar exactly, or is missing, costs nothing. A lost node
takes, in each block, the text of some witness. Nothing is charged for saying which blocks are
free, so the lengths are estimates.
"""

import zlib
from collections import Counter
from dataclasses import dataclass

import numpy as np

from mdltable.arrays import Ints, Objects
from mdltable.codes.stemmata.deflate import spelled
from mdltable.parallel import progress
from mdltable.table.stemmata.collation import Collation

BLOCK_LOCI = 10
# A lost node chooses among this many of a block's commonest texts, which bounds time and memory.
MOST_TEXTS = 48
NEVER = 1 << 28


@dataclass(frozen=True, eq=False)
class BlockCosts:
    """Bits for every choice, in int32 arrays whose last axis runs over the blocks.

    Attributes
    ----------
    alone
        [t]: a root with text t. `NEVER` where the block has no such text.
    lost
        [s, t]: a lost node with text t, given an exemplar with text s.
    surviving
        [w, s]: witness w, given an exemplar with text s.
    holders
        [t]: a witness that has text t.
    """

    alone: Ints
    lost: Ints
    surviving: Ints
    holders: Ints


def block_costs(collation: Collation) -> BlockCosts:
    """Compress every pair of texts that a block has."""
    lines = spelled(collation, fold_case=True)
    starts = range(0, lines.shape[1], BLOCK_LOCI)
    blocks = [_texts(lines[:, start : start + BLOCK_LOCI]) for start in starts]
    # Empty blocks cost nothing, and round the count up to a whole number of vector registers.
    blocks += [[b""] * len(lines)] * (-len(blocks) % 32)
    choices = [_commonest(texts) for texts in blocks]
    k, n = max(map(len, choices)), len(lines)
    alone = np.full((k, len(blocks)), NEVER, np.int32)
    lost = np.full((k, k, len(blocks)), NEVER, np.int32)
    surviving, holders = np.zeros((n, k, len(blocks)), np.int32), np.zeros(alone.shape, np.int32)
    for block in progress(range(len(blocks)), "compressing"):
        texts, exemplars = blocks[block], choices[block]
        size = len(exemplars)
        places = {text: place for place, text in enumerate(dict.fromkeys(exemplars + texts))}
        alone[:size, block] = [_bits(text) for text in exemplars]
        given = np.array([_given(exemplar, list(places)) for exemplar in exemplars])
        lost[:size, :size, block] = given[:, :size]
        surviving[:, :size, block] = given.T[[places[text] for text in texts]]
        holders[:size, block] = [texts.index(text) for text in exemplars]
    return BlockCosts(alone, lost, surviving, holders)


def _texts(lines: Objects) -> list[bytes]:
    return [b"".join(row) for row in lines.tolist()]


def _commonest(texts: list[bytes]) -> list[bytes]:
    return [text for text, _ in Counter(filter(None, texts)).most_common(MOST_TEXTS)] or [b""]


def _given(exemplar: bytes, copies: list[bytes]) -> list[int]:
    known = _bits(exemplar)
    return [
        max(_bits(exemplar + copy) - known, 0) if copy and copy != exemplar else 0
        for copy in copies
    ]


def _bits(text: bytes) -> int:
    """Clearing deflate's usual tables would take longer than compressing so short a text."""
    window = min(max((len(text) + 262).bit_length(), 9), zlib.MAX_WBITS)
    stream = zlib.compressobj(9, zlib.DEFLATED, -window, window - 6)
    return 8 * (len(stream.compress(text)) + len(stream.flush())) if text else 0
