"""Hill climbing: local moves, in turn with refitting the rates and habits."""

from collections.abc import Iterable

import numpy as np

from mdltable.codes.copying.genealogy import NO_NODE, Genealogy
from mdltable.parallel import progress
from mdltable.search.mdl_stemma.constraints import Constraints
from mdltable.search.mdl_stemma.moves import moves_around
from mdltable.search.mdl_stemma.patch import Patch
from mdltable.tune import T

LEAST_GAIN = 0.1
MOST_LAPS = T("laps", 10)


def climb(tree: Genealogy, constraints: Constraints, rng: np.random.Generator) -> None:
    """Improve a refreshed genealogy until a visit to every node changes little or nothing."""
    nodes = set(tree.parent)
    for _ in range(MOST_LAPS):
        visited_all = len(nodes) == len(tree.parent)
        nodes = sweep(tree, nodes, constraints, rng)
        tree.learn(free=True)
        if not nodes and visited_all:
            return
        nodes = nodes or set(tree.parent)


def sweep(
    tree: Genealogy, nodes: Iterable[int], constraints: Constraints, rng: np.random.Generator
) -> set[int]:
    """Make the best move around each node, and refresh. Returns the nodes worth another visit."""
    prior, changed = tree.prior(), set()
    for node in progress(rng.permutation(sorted(nodes)).tolist(), "stemma"):
        if tree.parent.get(node, NO_NODE) == NO_NODE:
            continue
        best, needed = None, LEAST_GAIN
        for move in moves_around(tree, node):
            patch = Patch(tree, move)
            if not patch.move or constraints.root in patch.move:
                continue
            if patch.fit(prior, needed) > needed and constraints.in_order(tree, patch.move):
                best, needed = patch, patch.gain
        if best:
            changed.update(best.apply())
    if changed:
        tree.refresh()
    changed &= tree.parent.keys()
    return changed | {child for node in changed for child in tree.children[node]}
