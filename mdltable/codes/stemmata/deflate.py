"""Code lengths from deflate: L(copy | exemplar) = L(exemplar, copy) − L(exemplar).

Deflate sees only 32 KiB back, so a long text goes in blocks that cover the same loci in every
witness, and the blocks' lengths are summed.
"""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np

from mdltable.arrays import Floats, Objects
from mdltable.parallel import thread_map
from mdltable.table.stemmata.collation import LACUNA, Collation

BLOCK_BYTES = 16_000
_RAW = -zlib.MAX_WBITS  # no header and no checksum


def deflated_bytes(text: bytes) -> int:
    """The length of a text under deflate."""
    return len(zlib.compress(text, wbits=_RAW))


def joint_bytes(first: bytes, seconds: Iterable[bytes]) -> Iterator[int]:
    """The deflated length of `first` followed by each of `seconds`. No text is compressed twice."""
    begun = zlib.compressobj(wbits=_RAW)
    written = len(begun.compress(first))

    @cache
    def joint(second: bytes) -> int:
        stream = begun.copy()
        return written + len(stream.compress(second)) + len(stream.flush())

    return map(joint, seconds)


def spelled(collation: Collation, fold_case: bool = False) -> Objects:
    """Each cell as a line of UTF-8, witnesses × loci. A lacuna has no line."""
    readings = map(str.casefold, collation.readings) if fold_case else collation.readings
    lines = [f"{reading}\n".encode(errors="surrogatepass") for reading in readings]
    return replace(collation, readings=np.array(lines, dtype=object)).cells(lacuna=b"")


def ncd_distances(collation: Collation) -> Floats:
    """Normalised compression distance: (L(AB) − min(L(A), L(B))) / max(L(A), L(B)).

    The texts are taken as they survive, so damage biases it. A is the one whose siglum sorts
    first, and the diagonal is zero.
    """
    order = np.argsort(collation.witnesses.to_numpy(dtype=object))
    lines = spelled(collation)
    texts = [[b"".join(row) for row in lines[order, block]] for block in _blocks(lines)]
    alone = np.array([[deflated_bytes(text) if text else 0 for text in block] for block in texts])
    sizes = alone.sum(axis=0)

    def row(i: int) -> Floats:
        joint = np.zeros(len(order) - i - 1)
        for block, lengths in zip(texts, alone, strict=True):
            later = block[i + 1 :]
            joint += list(joint_bytes(block[i], later)) if block[i] else lengths[i + 1 :]
        others = sizes[i + 1 :]
        with np.errstate(invalid="ignore"):  # two witnesses without any text are at NaN
            return np.asarray((joint - np.minimum(sizes[i], others)) / np.maximum(sizes[i], others))

    distances = np.zeros((len(order), len(order)))
    for i, values in enumerate(thread_map(row, range(len(order)), "compressing")):
        distances[order[i], order[i + 1 :]] = distances[order[i + 1 :], order[i]] = values
    return distances


def deflate_code_lengths(collation: Collation) -> Floats:
    """Estimated bits for witness i given witness j at [i, j], and for witness i alone at [i, i].

    Damage is corrected by compressing only the loci that both have, and scaling to all loci. A
    witness that shares no locus with i is of no help, so i then costs what it does alone.
    """
    lines, present = spelled(collation), collation.codes != LACUNA
    blocks, (n, n_loci) = _blocks(lines), present.shape

    def column(j: int, rows: range) -> Floats:
        shared = present[rows] & present[j]
        total = np.zeros(len(rows))
        for block in blocks:
            # Copies that have the same loci see the same exemplar, which is compressed once.
            alike: dict[bytes, list[int]] = {}
            for place in np.flatnonzero(shared[:, block].any(axis=1)).tolist():
                alike.setdefault(shared[place, block].tobytes(), []).append(place)
            for places in alike.values():
                kept = block.start + np.flatnonzero(shared[places[0], block])
                exemplar, *copies = (
                    b"".join(lines[i].take(kept).tolist()) for i in [j, *(rows[p] for p in places)]
                )
                alone, *joint = joint_bytes(exemplar, [b"", *copies])
                given = np.maximum(np.array(joint) - alone, 1)
                total[places] += np.where(np.take(rows, places) == j, alone, given)
        with np.errstate(invalid="ignore"):
            return np.asarray(8 * total * n_loci / shared.sum(axis=1))

    # Short tasks let Ctrl-C through.
    tasks = [(j, range(top, min(top + 256, n))) for j in range(n) for top in range(0, n, 256)]
    parts = thread_map(lambda task: column(*task), tasks, "compressing")
    lengths = np.concatenate(parts).reshape(n, n).T
    return np.ascontiguousarray(np.where(np.isnan(lengths), lengths.diagonal()[:, None], lengths))


def _blocks(lines: Objects) -> list[slice]:
    """Runs of loci over which no witness has much more than `BLOCK_BYTES`."""
    longest = [max(map(len, locus)) for locus in lines.T.tolist()]
    cuts = np.flatnonzero(np.diff(np.cumsum(longest) // BLOCK_BYTES)) + 1
    return [slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(longest)])]
