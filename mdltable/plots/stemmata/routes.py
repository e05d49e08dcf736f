"""How a line gets from one node to another without crossing a label. Lengths are in points."""

from dataclasses import dataclass
from itertools import product
from operator import itemgetter
from typing import Self

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.plots.stemmata.layout import edge_ends, families, place_nodes
from mdltable.results.stemmata.stemma import Stemma
from mdltable.table.stemmata.edges import COPY

# The room between one row and the next grows with the width of its forks.
LEAST_DROP, MOST_DROP, DROP_PER_WIDTH = 16, 44, 0.2
# A fork with more copies than this, or a flatter line, would be a smear, so it is drawn as a rake.
MOST_IN_FAN, FLATTEST_FAN = 8, 0.1
RAKE_TEETH = 9
# How far the two handles of a curve may stand off its chord, as shares of that.
_BOWS = [*product([-1.2, -0.7, -0.4, -0.15, 0.15, 0.4, 0.7, 1.2], repeat=2)]
# A curve is tried at points this far apart, and needs this length to show its dashes and arrow.
_STEP, _SHORTEST_CURVE = 3, 20
# The detour that is worth taking to keep one point of length off a line, and off a label.
_LINE_HARM, _LABEL_HARM = 4, 200


@dataclass(frozen=True, eq=False)
class Boxes:
    """The nodes' boxes, with y running down. Each hangs from the ceiling of its row.

    No label lies between one row's floor and the next row's ceiling, nor on the side of a box.
    """

    x: Floats
    row: Ints
    widths: Floats
    heights: Floats
    ceilings: Floats
    floors: Floats

    @classmethod
    def around(cls, stemma: Stemma, widths: Floats, heights: Floats) -> Self:
        """Place a box of the given size for each node. A row is as tall as its tallest."""
        places = place_nodes(stemma, widths)
        x, row = places["x"].to_numpy(), places["generation"].to_numpy()
        tall, reach = np.zeros((2, row.max() + 1))
        np.maximum.at(tall, row, heights)
        parent, child = edge_ends(stemma, COPY).T
        np.maximum.at(reach, row[parent], np.abs(x[parent] - x[child]))
        drops = np.clip(LEAST_DROP / 2 + DROP_PER_WIDTH * reach, LEAST_DROP, MOST_DROP)
        ceilings = np.concatenate([[0], np.cumsum(tall + drops)])
        return cls(x, row, widths, heights, ceilings, ceilings[:-1] + tall)

    @property
    def span(self) -> float:
        """The width of the whole."""
        return float(np.max(self.x + self.widths / 2))

    def forks(self, stemma: Stemma) -> list[tuple[Floats, list[int]]]:
        """The lines from every exemplar, each as its corners and the copies to which it leads."""
        broods = enumerate(families(stemma)[1][:-1])
        return [line for parent, brood in broods if brood for line in self._fork(parent, brood)]

    def _fork(self, parent: int, children: list[int]) -> list[tuple[Floats, list[int]]]:
        x, row, ends = self.x[parent], self.row[parent], self.x[children]
        knot, ceiling = self.floors[row], self.ceilings[row + 1]
        if len(ends) <= MOST_IN_FAN and ceiling - knot >= FLATTEST_FAN * np.ptp(ends) / 2:
            own, shared = [[(x, knot), (end, ceiling)] for end in ends], []
        else:
            knot = ceiling - RAKE_TEETH
            own = [[(end, knot), (end, ceiling)] for end in ends]
            shared = [[(ends.min(), knot), (ends.max(), knot)]]
        if knot > self._foot(parent):
            shared.append([(x, self._foot(parent)), (x, knot)])
        lines = [(np.array(line), [child]) for line, child in zip(own, children, strict=True)]
        return lines + [(np.array(line), children) for line in shared]

    def detour(self, source: int, target: int) -> Floats:
        """The corners of a line between any two nodes, as straight as the labels allow."""
        first, last = self.row[source], self.row[target]
        if first > last:
            return self.detour(target, source)[::-1]
        side = np.copysign(0.25, self.x[target] - self.x[source])
        start, end = self.x[[source, target]] + side * self.widths[[source, target]] * [1, -1]
        corners = [(start, self._foot(source)), (start, self.floors[first])]
        if first == last:
            room = self.ceilings[first + 1] - self.floors[first]
            sag = self.floors[first] + min(0.65 * room, 7 + abs(end - start) / 3)
            bend = np.copysign(min(abs(end - start) / 3, 12), side)
            corners += [(start + bend, sag), (end - bend, sag), (end, self.floors[first])]
            corners.append((end, self._foot(target)))
        else:
            for row in range(first + 1, last):
                (x, y), across = corners[-1], [self.ceilings[row], self.floors[row]]
                aims = np.interp(across, [y, self.ceilings[last]], [x, end])
                corners += zip(aims.clip(*self._opening(row, aims.mean())), across, strict=True)
            end = (
                self.x[target]
                - np.copysign(side, self.x[target] - corners[-1][0]) * self.widths[target]
            )
            corners.append((end, self.ceilings[last]))
        return np.array(list(dict.fromkeys(corners)))

    def _foot(self, node: int) -> float:
        return float(self.ceilings[self.row[node]] + self.heights[node])

    def _opening(self, row: int, aim: float) -> tuple[float, float]:
        """The sides of the gap in a row's boxes that is nearest to `aim`."""
        x, half = self.x[self.row == row], self.widths[self.row == row] / 2
        return (x + half)[x < aim].max(initial=-np.inf), (x - half)[x >= aim].min(initial=np.inf)


def clipped(start: Floats, start_half: Floats, end: Floats, end_half: Floats) -> Floats:
    """The part of a straight line that lies between two boxes, given by centre and half size."""
    leg = end - start
    first, last = (1 / np.max(np.abs(leg) / half) for half in (start_half, end_half))
    return np.array([start + first * leg, end - last * leg])


def bowed(pairs: Ints, centres: Floats, halves: Floats, lines: list[Floats]) -> list[Floats]:
    """For each pair of boxes, a gentle curve that clears the other boxes and shuns the lines."""
    if not len(pairs):
        return []
    from scipy.spatial import KDTree

    boxes = KDTree(centres)
    beads = [np.linspace(a, b, 2 + int(np.hypot(*(b - a)) / _STEP)) for a, b in lines]
    drawn = KDTree(np.vstack([centres, *beads]))

    def tried(ends: Ints, first: float, second: float) -> tuple[float, Floats]:
        start, leg = centres[ends[0]], centres[ends[1]] - centres[ends[0]]
        t = np.linspace(0, 1, 30 + int(np.hypot(*leg) / _STEP))[:, None]
        aside = 3 * t * (1 - t) * (first * (1 - t) + second * t)
        curve = start + t * leg + aside * leg[::-1] * [1, -1]
        curve = curve[(np.abs(curve[:, None] - centres[ends]) > halves[ends]).any(2).all(1)]
        if len(curve) < 2:
            return np.inf, curve
        near = boxes.query(curve, k=range(1, min(len(centres), 4) + 1))[1]
        inside = (np.abs(curve[:, None] - centres[near]) < halves[near] + _STEP / 2).all(axis=2)
        length = np.hypot(*np.diff(curve, axis=0).T).sum()
        harm = _LABEL_HARM * (inside & ~np.isin(near, ends)).any(axis=1)
        harm += _LINE_HARM * (drawn.query(curve)[0] < _STEP)
        shortfall = _LINE_HARM * max(_SHORTEST_CURVE - length, 0)
        return length * (1 + harm.mean()) + shortfall, curve

    return [min((tried(ends, *bow) for bow in _BOWS), key=itemgetter(0))[1] for ends in pairs]
