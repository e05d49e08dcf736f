"""Ranking clusters for rows, with a way out for what no cluster explains.

A *wild* value is sent on its own and is a gap to its row's cluster, so a typo neither moves the
row nor bends the cluster. A *stray* row is sent wholly so.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.clusters.mixture.density import Density
from mdltable.codes.clusters.mixture.ranking import rank
from mdltable.codes.clusters.mixture.warps import Warped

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


@dataclass(frozen=True, eq=False)
class Choice:
    """Each row's cluster, its wild values, and whether it is a stray, whose cluster is not sent.

    A row that is `far` from its cluster is an outlier too, however it is sent. `voters` are its
    likeliest clusters, and `chances` theirs.
    """

    labels: Ints
    wild: Bools
    stray: Bools
    far: Bools
    voters: Ints
    chances: Floats

    def __getitem__(self, rows: Ints | slice) -> "Choice":
        return Choice(*(part[rows] for part in vars(self).values()))

    @classmethod
    def join(cls, parts: list["Choice"]) -> "Choice":
        """The rows of all the parts, in order."""
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def kinds(self) -> Ints:
        """For each row `PLAIN`, `TYPO` if it has a wild value, or `STRAY`."""
        return np.where(self.stray, STRAY, np.where(self.wild.any(axis=1), TYPO, PLAIN))


def misfits(
    density: Density, tame: Warped, labels: Ints, stray_share: float
) -> tuple[Bools, Bools]:
    """Which rows are strays, and which are far from their cluster."""
    bits, squares = (each[:, 0] for each in density.measure(tame, labels[:, None]))
    stray = tame.stray_bits + stray_toll(stray_share) < bits
    return stray, squares > _FAR_SQUARE * (tame.n_present + 1)


def stray_toll(share: Any) -> Any:
    """The bits for being a stray if `share` of rows are, with a margin where they are rare."""
    return -2 * np.log2(np.minimum(share, _MOST_STRAYS)) - 2


def wild_bits(rows: Warped, wild: Bools) -> Floats:
    """What each row's wild values cost."""
    row, column = np.divmod(np.flatnonzero(wild), wild.shape[1])
    bits = np.bincount(row, _MARK_BITS + rows.alone[row, column], len(rows)).astype(float)
    bits[row] += _TYPO_BITS
    return bits


def screen(density: Density, rows: Warped, labels: Ints) -> tuple[Ints, Bools]:
    """Each row's cluster and wild values, given the best cluster for the row as it stands.

    A typo drags its row to some broad cluster. Without it, the row may do far better elsewhere.
    """
    wild, labels = wild_values(density, rows, labels, margin=-_TYPO_BITS), labels.copy()
    if not wild.any():
        return labels, wild
    odd = np.flatnonzero(wild.any(axis=1))
    whole = rows[odd]
    before = density.measure(whole, labels[odd, None])[0][:, 0]
    others, after = (each[:, 0] for each in rank(density, whole.without(wild[odd]), 1))
    pays = after + wild_bits(whole, wild[odd]) + _MARGIN_BITS < before
    wild[odd[~pays]], odd = False, odd[pays]
    labels[odd] = others[pays]
    wild[odd] = wild_values(density, rows[odd], labels[odd], margin=0)
    return labels, wild


def wild_values(
    density: Density, rows: Warped, labels: Ints, margin: float = _MARGIN_BITS
) -> Bools:
    """The values that are cheaper alone than in their cluster, by `margin` bits for a row.

    A row's most surprising values are hidden one by one, up to half of them, since one typo can
    hide behind another. The count that makes the row shortest stands.
    """
    wild = np.zeros(rows.values.shape, dtype=bool)
    surprises = density.surprises(rows.values, labels)
    odd = np.unique(np.flatnonzero(surprises > _SUSPECT_SQUARE) // surprises.shape[1])
    if not len(odd := odd[rows.n_present[odd] > 1]):
        return wild
    whole, surprises, own = rows[odd], surprises[odd], labels[odd, None]
    hidden, surcharge = np.zeros(surprises.shape, bool), np.full(len(odd), _TYPO_BITS + margin)
    least, live = density.measure(whole, own)[0][:, 0], np.arange(len(odd))
    while len(live):
        gone = hidden[live] | np.isnan(whole.values[live])
        worst = np.where(gone, -1, surprises[live]).argmax(axis=1)
        hidden[live, worst] = True
        surcharge[live] += _MARK_BITS + whole.alone[live, worst]
        tame = whole[live].without(hidden[live])
        bits = density.measure(tame, own[live])[0][:, 0] + surcharge[live]
        better = live[bits < least[live]]
        wild[odd[better]] = hidden[better]
        least[live] = np.minimum(least[live], bits)
        surprises[live] = density.surprises(tame.values, own[live, 0])
        more = tame.n_present > np.maximum(whole.n_present[live] // 2, 1)
        live = live[more & (surprises[live].max(axis=1) > _SUSPECT_SQUARE)]
    return wild
