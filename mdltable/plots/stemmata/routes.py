"""How a line gets from one node to another without crossing a label. Lengths are in points."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.plots.stemmata.layout import edge_ends, families, place_nodes
from mdltable.results.stemma import Stemma
from mdltable.table.edges import COPY

# The room between one row and the next grows with the width of its forks.
LEAST_DROP, MOST_DROP, DROP_PER_WIDTH = 16, 44, 0.2
# A fork with more copies than this, or a flatter line, would be a smear, so it is drawn as a rake.
MOST_IN_FAN, FLATTEST_FAN = 8, 0.1
RAKE_TEETH = 9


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

    def forks(self, stemma: Stemma) -> list[Floats]:
        """The lines from every exemplar to its copies, each as its corners."""
        broods = enumerate(families(stemma)[1][:-1])
        return [line for parent, brood in broods if brood for line in self._fork(parent, brood)]

    def _fork(self, parent: int, children: list[int]) -> list[Floats]:
        x, row, ends = self.x[parent], self.row[parent], self.x[children]
        knot, ceiling = self.floors[row], self.ceilings[row + 1]
        if len(ends) <= MOST_IN_FAN and ceiling - knot >= FLATTEST_FAN * np.ptp(ends) / 2:
            lines = [[(x, knot), (end, ceiling)] for end in ends]
        else:
            knot = ceiling - RAKE_TEETH
            lines = [[(end, knot), (end, ceiling)] for end in ends]
            lines.append([(ends.min(), knot), (ends.max(), knot)])
        return [np.array(line) for line in ([(x, self._foot(parent)), (x, knot)], *lines)]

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
