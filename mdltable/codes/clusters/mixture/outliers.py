"""Ranking clusters for rows, with a way out for what no cluster explains.

A *wild* value is sent on its own and is a gap to its row's cluster, so a typo neither moves the
row nor bends the cluster. A *stray* row is sent wholly so.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.clusters.mixture.density import Density, count_present

PLAIN, TYPO, STRAY = range(3)

# About what it costs to say that a row has wild values, and to mark each of them.
_TYPO_BITS, _MARK_BITS = 8.0, 5.0
# A row is an outlier only if that saves this much: the tail of a cluster is no error.
_MARGIN_BITS = 8.0
# Heavy tails can hold a row that is wrong all over. Past this mean square, it is flagged anyway.
_FAR_SQUARE = 25.0
_SUSPECT_SQUARE = 25.0
# Else an even spread of rows could all be called outliers.
_MOST_STRAYS = 1 / 4
_BLOCK_PAIRS = 1 << 17


@dataclass(frozen=True, eq=False)
class Choice:
    """Each row's cluster, its wild values, and whether it is a stray, whose cluster is not sent.

    A row that is `far` from its cluster is an outlier too, however it is sent.
    """

    labels: Ints
    wild: Bools
    stray: Bools
    far: Bools

    def __getitem__(self, rows: slice) -> "Choice":
        return Choice(*(part[rows] for part in vars(self).values()))

    @classmethod
    def join(cls, parts: list["Choice"]) -> "Choice":
        """The rows of all the parts, in order."""
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def kinds(self) -> Ints:
        """For each row `PLAIN`, `TYPO` if it has a wild value, or `STRAY`."""
        return np.where(self.stray, STRAY, np.where(self.wild.any(axis=1), TYPO, PLAIN))


def choose(
    density: Density,
    values: Floats,
    span_bits: Floats,
    stray_share: float,
    labels: Ints | None = None,
) -> Choice:
    """The shortest way to send each row, in its best cluster or the one that `labels` gives."""
    if labels is None:
        labels, wild = screen(density, values, rank(density, values, 1)[0][:, 0], span_bits)
    else:
        wild = wild_values(density, values, labels, span_bits)
    tame = np.where(wild, np.nan, values)
    n_present = count_present(tame)
    bits, squares = (each[:, 0] for each in density.measure(tame, n_present, labels[:, None]))
    stray = ~np.isnan(tame) @ span_bits + stray_toll(stray_share) < bits
    return Choice(labels, wild, stray, squares > _FAR_SQUARE * (n_present + 1))


def stray_toll(share: Any) -> Any:
    """The bits for being a stray if `share` of rows are, with a margin where they are rare."""
    return -2 * np.log2(np.minimum(share, _MOST_STRAYS)) - 2


def wild_bits(wild: Bools, span_bits: Floats) -> Floats:
    """What each row's wild values cost."""
    bits: Floats = wild @ (_MARK_BITS + span_bits) + _TYPO_BITS * wild.any(axis=1)
    return bits


def screen(density: Density, values: Floats, labels: Ints, span_bits: Floats) -> tuple[Ints, Bools]:
    """Each row's cluster and wild values, given the best cluster for the row as it stands.

    A typo drags its row to some broad cluster. Without it, the row may do far better elsewhere.
    """
    wild = wild_values(density, values, labels, span_bits, margin=-_TYPO_BITS)
    labels = labels.copy()
    rows = np.flatnonzero(wild.any(axis=1))
    whole = values[rows]
    before = density.measure(whole, count_present(whole), labels[rows, None])[0][:, 0]
    others, after = (each[:, 0] for each in rank(density, np.where(wild[rows], np.nan, whole), 1))
    pays = after + wild_bits(wild[rows], span_bits) + _MARGIN_BITS < before
    wild[rows[~pays]], rows = False, rows[pays]
    labels[rows] = others[pays]
    wild[rows] = wild_values(density, values[rows], labels[rows], span_bits, margin=0)
    return labels, wild


def rank(density: Density, values: Floats, width: int) -> tuple[Ints, Floats]:
    """Each row's `width` best clusters, best first, and its bits in them."""
    n_rows = max(_BLOCK_PAIRS // len(density), 1)

    def block(start: int) -> tuple[Ints, Floats]:
        rows = values[start : start + n_rows]
        every = np.tile(np.arange(len(density)), (len(rows), 1))
        return shortlist(every, density.measure(rows, count_present(rows), every)[0], width)

    blocks = [block(start) for start in range(0, max(len(values), 1), n_rows)]
    return np.vstack([each[0] for each in blocks]), np.vstack([each[1] for each in blocks])


def shortlist(candidates: Ints, bits: Floats, width: int) -> tuple[Ints, Floats]:
    """The `width` candidates of each row with the fewest bits, best first."""
    rows, left = np.arange(len(bits)), bits.copy()
    shape = len(bits), width
    best, least = np.empty(shape, np.int64), np.empty(shape)
    for place in range(shape[1]):
        slots = left.argmin(axis=1)
        best[:, place], least[:, place] = candidates[rows, slots], left[rows, slots]
        left[rows, slots] = np.inf
    return np.where(least < np.inf, best, -1), least


def wild_values(
    density: Density, values: Floats, labels: Ints, span_bits: Floats, margin: float = _MARGIN_BITS
) -> Bools:
    """The values that are cheaper alone than in their cluster, by `margin` bits for a row.

    A row's most surprising values are hidden one by one, up to half of them, since one typo can
    hide behind another. The count that makes the row shortest stands.
    """
    wild = np.zeros(values.shape, dtype=bool)
    surprises = density.surprises(values, labels)
    rows = np.flatnonzero(surprises.max(axis=1) > _SUSPECT_SQUARE)
    tame, surprises, own = values[rows], surprises[rows], labels[rows, None]
    n_present, surcharge = count_present(tame), np.full(len(rows), _TYPO_BITS + margin)
    least, fewest = density.measure(tame, n_present, own)[0][:, 0], np.maximum(n_present // 2, 1)
    live = np.flatnonzero(n_present > fewest)
    while len(live):
        worst = np.where(np.isnan(tame[live]), -1, surprises[live]).argmax(axis=1)
        tame[live, worst] = np.nan
        n_present[live] -= 1
        surcharge[live] += _MARK_BITS + span_bits[worst]
        bits = density.measure(tame[live], n_present[live], own[live])[0][:, 0] + surcharge[live]
        better = live[bits < least[live]]
        wild[rows[better]] = np.isnan(tame[better])
        least[live] = np.minimum(least[live], bits)
        surprises[live] = density.surprises(tame[live], own[live, 0])
        live = live[(surprises[live].max(axis=1) > _SUSPECT_SQUARE) & (n_present > fewest)[live]]
    return wild & ~np.isnan(values)
