"""What the user knows and a stemma must respect: its root, and the dates of witnesses."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

from mdltable.codes.stemmata.copying.genealogy import Genealogy

# The earliest and the latest year in which a witness can have been written.
Dates = Mapping[int, tuple[float, float]]
UNDATED = -math.inf, math.inf


@dataclass(frozen=True)
class Constraints:
    """A root, if one is given, and the dates of some witnesses."""

    root: int | None = None
    dates: Dates = field(default_factory=dict)

    def allow(self, tree: Genealogy) -> bool:
        """Whether the genealogy respects the root and the dates."""
        return (self.root is None or tree.parent[self.root] == tree.home) and self.in_order(
            tree, {}
        )

    def in_order(self, tree: Genealogy, move: Mapping[int, int]) -> bool:
        """Whether, after the move, no witness would descend from one that is surely younger."""
        if not self.dates:
            return True
        sources = {node: [parent] for node, parent in {**tree.parent, **move}.items()}
        sources |= {blend: list(taps) for blend, taps in tree.taps.items()}
        not_before: dict[int, float] = {}
        for node in TopologicalSorter(sources).static_order():
            earliest, latest = self.dates.get(node, UNDATED)
            not_before[node] = max([earliest, *(not_before[s] for s in sources.get(node, ()))])
            if not_before[node] > latest:
                return False
        return True

    def put_in_order(self, tree: Genealogy) -> None:
        """Hand the copies of each witness that is too young for them to a lost exemplar."""
        for witness, (earliest, _) in self.dates.items():
            if any(self.dates.get(node, UNDATED)[1] < earliest for node in tree.below(witness)):
                lost = tree.add_node()
                tree.attach(lost, tree.parent[witness], 1)
                for child in [witness, *tree.children[witness]]:
                    tree.attach(child, lost, 1)
