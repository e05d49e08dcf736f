"""The nodes and edges of a stemma, in the form that the search changes."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.stemmata.copying.rates import EDGE, FIXED_EDGE, ROOT_EDGE, Scribes

NO_NODE = -1


@dataclass(frozen=True, eq=False)
class Mixture:
    """How a blend mixes its exemplars.

    Attributes
    ----------
    second
        The loci at which it follows the second.
    lead
        The nats by which its words fit better than they do either exemplar alone.
    evidence
        What each of its taps passes up.
    """

    second: Bools
    lead: float
    evidence: list[Floats]


class Pedigree:
    """Nodes are the witnesses in their order, then `home`, then lost copies and helpers.

    `home` is the text of home states, of which each root is sent as a copy. A run of lost copies
    without branches is one edge of several generations. `edges` has the edge above each node.

    A contaminated copy hangs from a *blend*, a node without a parent that mixes two exemplars.
    Under each exemplar the blend has a *tap*: a leaf that reads its text, and that passes up what
    the contaminated copy says of it. So every move that suits a tree suits a contaminated one.
    """

    def __init__(self, n_witnesses: int, capacity: int) -> None:
        self.home = n_witnesses
        self.children: dict[int, list[int]] = {node: [] for node in range(n_witnesses + 1)}
        self.parent: dict[int, int] = dict.fromkeys(self.children, NO_NODE)
        self.taps: dict[int, tuple[int, int]] = {}
        self.blend_of: dict[int, int] = {}
        self.mixtures: dict[int, Mixture] = {}
        self.spare = list(range(capacity - 1, n_witnesses, -1))
        self.edges = np.zeros(capacity, dtype=EDGE)
        self.edges["parent"] = NO_NODE
        self.scribes = Scribes.usual(n_witnesses)

    def fork(self) -> Self:
        """A twin to experiment on. Genealogies share their messages, so refresh on switching."""
        twin = copy(self)
        for name in "parent", "taps", "blend_of", "mixtures", "spare", "edges":
            setattr(twin, name, copy(getattr(self, name)))
        twin.children = {node: children.copy() for node, children in self.children.items()}
        return twin

    def add_node(self) -> int:
        """A new node, not yet attached."""
        node = self.spare.pop()
        self.children[node], self.parent[node] = [], NO_NODE
        self.edges[node] = np.zeros((), EDGE)
        self.edges["parent"][node] = NO_NODE
        return node

    def drop_node(self, node: int) -> None:
        """Remove a node that has no children."""
        self.attach(node, NO_NODE)
        del self.children[node], self.parent[node]
        self.spare.append(node)

    def attach(self, node: int, parent: int, generations: int | None = None) -> None:
        """Give a node its parent, and with `generations` a fresh edge."""
        if self.parent[node] != NO_NODE:
            self.children[self.parent[node]].remove(node)
        if parent != NO_NODE:
            self.children[parent].append(node)
        self.parent[node] = self.edges["parent"][node] = parent
        self.edges["blended"][node] = parent in self.taps
        if generations is not None:
            generations = ROOT_EDGE if parent == self.home else generations
            self.edges["generations"][node] = generations
            self.edges["rates"][node] = self.scribes.rates * (generations != FIXED_EDGE)

    def add_blend(self, first: int, second: int) -> int:
        """A blend of two nodes, as yet without a child."""
        blend, *taps = (self.add_node() for _ in range(3))
        self.taps[blend] = taps[0], taps[1]
        for tap, exemplar in zip(taps, (first, second), strict=True):
            self.attach(tap, exemplar, FIXED_EDGE)
            self.blend_of[tap] = blend
        return blend

    def drop_blend(self, blend: int) -> None:
        """Remove a blend that has no child, and its taps."""
        for tap in self.taps.pop(blend):
            del self.blend_of[tap]
            self.drop_node(tap)
        self.mixtures.pop(blend, None)
        self.drop_node(blend)

    def prune(self, node: int) -> None:
        """Remove a lost copy that is left with one child or none, and so on upward."""
        while node in self.parent and self.is_lost(node) and len(self.children[node]) < 2:
            parent = self.parent[node]
            if self.parent[parent] == NO_NODE and self.blend_of.keys() >= {*self.children[node]}:
                return  # a root or a blend's copy must stay one
            for child in self.children[node].copy():
                self.attach(child, parent, FIXED_EDGE if child in self.blend_of else 1)
            self.drop_node(node)
            node = parent

    def is_lost(self, node: int) -> bool:
        """Whether the node is a lost copy, rather than a witness or a helper."""
        return node > self.home and node not in self.taps and node not in self.blend_of

    def below(self, top: int) -> list[int]:
        """A node and its descendants as far as any tap, parents first."""
        order = [top]
        for node in order:
            order.extend(self.children[node])
        return order

    def descendants(self, node: int) -> set[int]:
        """A node and all that descends from it, through contamination too."""
        tops, found = [node], set()
        for top in tops:
            found.update(part := self.below(top))
            tops += {self.blend_of[tap] for tap in self.blend_of.keys() & part} - {*tops}
        return found

    def parts(self) -> Iterator[list[int]]:
        """The nodes below `home` and below each blend, each part after those that it taps."""
        tops, reached = [self.home], set()
        for top in tops:
            yield (order := self.below(top))
            for tap in (node for node in order if node in self.blend_of):
                reached.add(tap)
                if reached.issuperset(self.taps[self.blend_of[tap]]):
                    tops.append(self.blend_of[tap])

    def order(self) -> Ints:
        """Every node, after all that it descends from."""
        return np.array([node for part in self.parts() for node in part])

    @property
    def n_lost(self) -> int:
        """Lost copies that branch, and runs of those that do not."""
        generations = self.edges["generations"][list(self.parent)]
        branching = len(self.parent) - self.home - 1 - 3 * len(self.taps)
        return branching + int(np.count_nonzero(generations > 1))

    def is_copy(self, node: int) -> bool:
        """Whether the node is a witness or a lost copy."""
        return node in self.parent and (node < self.home or self.is_lost(node))

    def exemplars(self, blend: int) -> list[int]:
        """The two nodes that a blend mixes, the main one first."""
        exemplars = [self.parent[tap] for tap in self.taps[blend]]
        return exemplars[::-1] if self.mixtures[blend].second.mean() > 0.5 else exemplars
