"""Hill climbing: local moves, in turn with refitting the rates and traits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from mdltable.codes.stemmata.copying.genealogy import Genealogy
from mdltable.codes.stemmata.copying.pedigree import NO_NODE
from mdltable.parallel import progress
from mdltable.search.stemmata.mdl.constraints import Constraints
from mdltable.search.stemmata.mdl.moves import moves_around
from mdltable.search.stemmata.mdl.patch import Move, Patch

LEAST_GAIN = 0.1
MOST_LAPS, MOST_FULL_LAPS = 8, 2


@dataclass(frozen=True)
class Climber:
    """Makes the moves that shorten the code and that the constraints allow, in a seeded order."""

    constraints: Constraints
    rng: np.random.Generator

    def climb(self, tree: Genealogy) -> None:
        """Improve a refreshed genealogy: visit every node, then those near a change, and again."""
        nodes, full_laps = set[int](), 0
        for _ in progress(range(MOST_LAPS), "stemma"):
            full = not nodes
            full_laps += full
            nodes = self.sweep(tree, nodes or tree.parent)
            tree.learn(free=True)
            if not nodes and (full or full_laps == MOST_FULL_LAPS):
                return

    def sweep(self, tree: Genealogy, nodes: Iterable[int]) -> set[int]:
        """Make the best move around each node, and refresh. Returns the nodes to visit again."""
        prior, changed = tree.prior(), set()
        for node in progress(self.rng.permutation(sorted(nodes)).tolist(), "nodes"):
            if tree.parent.get(node, NO_NODE) == NO_NODE:
                continue
            best, needed = None, LEAST_GAIN
            for patch in self.patches(tree, moves_around(tree, node)):
                if patch.fit(prior, needed) > needed and self.constraints.in_order(
                    tree, patch.move
                ):
                    best, needed = patch, patch.gain
            if best:
                changed.update(best.apply())
        if changed:
            tree.refresh()
        changed &= tree.parent.keys()
        return changed | {child for node in changed for child in tree.children[node]}

    def patches(self, tree: Genealogy, moves: Iterable[Move]) -> Iterator[Patch]:
        """The moves that are possible and leave a given root alone. Dates are checked later."""
        for move in moves:
            patch = Patch(tree, move)
            if patch.possible and self.constraints.root not in patch.move:
                yield patch
