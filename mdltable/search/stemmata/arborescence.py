"""The cheapest way to write each witness either alone or given one exemplar."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.stemmata.difference import difference_code_lengths
from mdltable.jit import kernel
from mdltable.search.stemmata.descent import Descent, priced_forest
from mdltable.table.stemmata.collation import Collation
from mdltable.table.stemmata.forest import NO_PARENT, centres, rerooted


def arborescence(collation: Collation, root: int | None, seed: int) -> Descent:
    """The forest that is shortest in the difference code. Each of its trees is a cluster.

    `root` is written alone. Any other tree costs the same from each of its nodes, and hangs from
    its centre. Nothing is random, and `seed` is unused.
    """
    lengths = difference_code_lengths(collation)
    if root is not None:
        lengths[root, np.arange(len(lengths)) != root] = np.inf
    parents = minimum_arborescence(lengths)
    least = _bits(lengths, parents).sum()
    for centre in centres(parents):
        if parents[centre] != NO_PARENT:
            turned = rerooted(parents, centre)
            if _bits(lengths, turned).sum() <= least * (1 + 1e-12):
                parents = turned
    return priced_forest(parents, _bits(lengths, parents))


def _bits(lengths: Floats, parents: Ints) -> Floats:
    nodes = np.arange(len(parents))
    return lengths[nodes, np.where(parents == NO_PARENT, nodes, parents)]


def minimum_arborescence(lengths: Floats) -> Ints:
    """Each node's parent in the forest of least cost, in O(n²) (Chu, Liu, Edmonds; Tarjan).

    `lengths[i, j]` is the cost of i as a child of j, and `lengths[i, i]`, which must be finite, is
    its cost as a root. A node that gains nothing from a parent is a root.
    """
    n = len(lengths)
    groups = _Groups(lengths)
    settled = {NO_PARENT}
    for start in range(n):
        # Follow the cheapest edges upwards. The path is a dict for its order and its quick lookup.
        path: dict[int, None] = {}
        group = int(groups.outermost[start])
        while group not in settled:
            if group in path:
                cycle = [path.popitem()[0]]
                while cycle[-1] != group:
                    cycle.append(path.popitem()[0])
                group = groups.contract(cycle)
            path[group] = None
            group = groups.choose(group)
        settled.update(path)
    return groups.expand()


class _Groups:
    """The nodes, and the cycles that have been contracted, numbered in order of making.

    Attributes
    ----------
    offers
        For each outermost group: the cost of an edge to it from each node, the member that such an
        edge enters, the cost of making it a root, and the member that then is one.
    chosen
        Each group's cheapest edge: its cost, the node that it enters, and that node's parent.
    """

    def __init__(self, lengths: Floats) -> None:
        n = len(lengths)
        self.outermost = np.arange(n)
        self.enclosing = [NO_PARENT] * n
        self.members = {node: np.array([node]) for node in range(n)}
        selves = np.broadcast_to(np.arange(n, dtype=np.int32)[:, None], (n, n))
        self.offers = {i: (lengths[i], selves[i], float(lengths[i, i]), i) for i in range(n)}
        self.chosen: dict[int, tuple[float, int, int]] = {}

    def choose(self, group: int) -> int:
        """Take the group's cheapest edge, and return the group that it comes from."""
        costs, entered, alone, root = self.offers[group]
        parent = int(costs.argmin())
        if alone <= costs[parent]:
            self.chosen[group] = (alone, root, NO_PARENT)
            return NO_PARENT
        self.chosen[group] = (float(costs[parent]), int(entered[parent]), parent)
        return int(self.outermost[parent])

    def contract(self, cycle: list[int]) -> int:
        """Make one group of a cycle. An edge into it costs what it adds to the edge it replaces."""
        group, n = len(self.enclosing), len(self.outermost)
        self.enclosing.append(NO_PARENT)
        costs, entered, as_root = np.full(n, np.inf), np.empty(n, np.int32), (np.inf, 0)
        for part in cycle:
            part_costs, part_entered, alone, root = self.offers.pop(part)
            paid = self.chosen[part][0]
            _keep_cheaper(costs, entered, part_costs, part_entered, paid)
            as_root = min(as_root, (alone - paid, root))
            self.enclosing[part] = group
        inside = self.members[group] = np.concatenate([self.members.pop(part) for part in cycle])
        costs[inside], self.outermost[inside] = np.inf, group
        self.offers[group] = (costs, entered, *as_root)
        return group

    def expand(self) -> Ints:
        """Open the cycles, outermost first. An edge displaces those of the groups it enters."""
        parents = np.empty(len(self.outermost), np.int64)
        done = {NO_PARENT}
        for group in reversed(range(len(self.enclosing))):
            if group not in done:
                _, node, parent = self.chosen[group]
                parents[node] = parent
                while node not in done:
                    done.add(node)
                    node = self.enclosing[node]
        return parents


@kernel
def _keep_cheaper(costs: Floats, entered: Ints, offered: Floats, into: Ints, paid: float) -> None:
    for node in range(len(costs)):
        cost = offered[node] - paid
        cheaper = cost < costs[node]
        entered[node] = into[node] if cheaper else entered[node]
        costs[node] = cost if cheaper else costs[node]
