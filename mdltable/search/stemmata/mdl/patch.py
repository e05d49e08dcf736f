"""Pricing a local change to a stemma, on the few nodes that it touches."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from mdltable.arrays import Bools, Floats, Records
from mdltable.codes.stemmata.copying import messages
from mdltable.codes.stemmata.copying.genealogy import Genealogy
from mdltable.codes.stemmata.copying.messages import BELIEF, INSIDE, UP
from mdltable.codes.stemmata.copying.pedigree import NO_NODE
from mdltable.codes.stemmata.copying.rates import ROOT_EDGE, refit_edges
from mdltable.codes.stemmata.copying.shape import orders_nats, run_nats

# A move gives some nodes new parents. NEW stands for a lost copy that does not exist yet.
Move = Mapping[int, int]
NEW, DROPPED = -2, -3
# After each round of fitting its edges, a patch may trail by these nats, and by a share of what
# that round gained, and still be fitted further.
PATIENCE, MOMENTUM, SETTLED = (6.0, 2.0, 0.5, 0.0), 0.2, 0.05


class Patch:
    """A move, with the connected nodes that it touches and the evidence that reaches them.

    Attributes
    ----------
    move
        The move, with the lost copies `DROPPED` that it leaves without a purpose.
    kept
        The nodes, parents before children as they stand after the move. The `tops` come first.
    gain
        The nats that the move saves, once `fit` has run.
    """

    def __init__(self, tree: Genealogy, move: Move) -> None:
        self.tree, self.gain = tree, -np.inf
        self.move, self.n_children = _tidied(tree, move)
        self.old_parent = _spanned(tree, self.move)
        self.parent = self.old_parent | self.move
        children = _children(self.parent)
        self.tops, self.dropped = children[NO_NODE], children[DROPPED]
        self.kept = self.tops.copy()
        for node in self.kept:
            self.kept += children[node]

    @property
    def possible(self) -> bool:
        """Whether the move changes anything, and leaves each root and blend a copy of its own."""
        tree = self.tree
        for node, count in self.n_children.items():
            if tree.parent.get(node) == NO_NODE and count != len(tree.children[node]):
                return False
        taps = self.move.keys() & tree.blend_of.keys()
        return bool(self.move) and all(tree.parent.get(self.move[tap]) != NO_NODE for tap in taps)

    def fit(self, prior: Records, needed: float) -> float:
        """Fit the edges and return the gain; or give up, if it will not reach `needed`."""
        before = self._excise() + self._structure_nats(prior)
        self.edges, self.order = self._first_edges(), np.arange(len(self.kept))
        inner = np.zeros(len(self.kept), dtype=np.bool_)
        inner[self.edges["parent"][len(self.tops) :]] = True
        self.vectors = np.empty((len(self.kept), *self.tree.vectors.shape[1:]), dtype=np.float32)
        for patience in PATIENCE:
            likelihood = self._pass(inner)
            step, cost = refit_edges(self.order, self.edges, prior, True, np.empty_like(prior))
            self.gain = likelihood + step - cost - before
            if self.gain < needed - patience - MOMENTUM * abs(step) or abs(step) < SETTLED:
                break
        return self.gain

    def rewire(self, tree: Genealogy) -> list[int]:
        """Give the genealogy, or a fork of it, the fitted edges. Returns the nodes of `kept`."""
        number = {node: tree.add_node() if node == NEW else node for node in self.kept}
        for node, edge in list(zip(self.kept, self.edges, strict=True))[len(self.tops) :]:
            tree.edges[number[node]] = edge
            tree.attach(number[node], number[self.parent[node]])
        for node in self.dropped:
            tree.attach(node, NO_NODE)
        for node in self.dropped:
            tree.drop_node(node)
        return list(number.values())

    def apply(self) -> list[int]:
        """Make the move, with its messages. Returns the nodes whose surroundings have changed."""
        tree, n_tops = self.tree, len(self.tops)
        self._pass(np.ones(len(self.kept), dtype=np.bool_))
        nodes = self.rewire(tree)
        tree.vectors[nodes[n_tops:]] = self.vectors[n_tops:]
        tree.vectors[self.tops, BELIEF] = self.vectors[:n_tops, BELIEF]
        for top in self.tops:
            _pass_up(tree, top)
        for node in nodes:
            tree.reconstruct(node)
        return nodes

    def _first_edges(self) -> Records:
        """The edges after the move, numbered within the patch, with rates to start from."""
        tree, slot = self.tree, {node: place for place, node in enumerate(self.kept)}
        edges = tree.edges.take(self.kept)
        edges["parent"] = [slot.get(self.parent[node], NO_NODE) for node in self.kept]
        rates, generations = edges["rates"], edges["generations"]
        for node, parent in self.move.items():
            if parent == DROPPED or node in tree.blend_of:
                continue
            if tree.parent.get(parent) == node:  # an edge turned round keeps its rates
                rates[slot[node]] = tree.edges["rates"][parent]
            elif node == NEW or tree.home in (parent, tree.parent[node]):
                rates[slot[node]] = tree.scribes.rates
            edges["blended"][slot[node]] = parent in tree.taps
            generations[slot[node]] = ROOT_EDGE if parent == tree.home else 1
        return edges

    def _pass(self, wanted: Bools) -> float:
        tree = self.tree
        arrays = self.edges, self.vectors, tree.links, tree.rows, tree.table
        self.vectors[:, INSIDE] = self.evidence[: len(self.kept)]
        likelihood = messages.rise(self.order, *arrays)
        messages.descend(self.order, wanted, *arrays)
        return likelihood

    def _excise(self) -> float:
        """Find what reaches each node from outside. Returns the log-likelihood as things stand."""
        tree, total, nodes = self.tree, 0.0, self.kept + self.dropped
        children = _children(self.old_parent)
        self.evidence: Floats = np.empty((len(nodes), tree.vectors.shape[2]), dtype=np.float32)
        for node, evidence in zip(nodes, self.evidence, strict=True):
            if node == NEW:
                evidence[:] = 1
            elif node not in self.tops and 0 < len(children[node]) == len(tree.children[node]):
                messages.observe(tree.states[node], evidence, tree.rows)
                product = evidence.copy()
                for child in children[node]:
                    total += tree.absorb(product, tree.vectors[child, UP])
            else:
                evidence[:] = tree.vectors[node, BELIEF if node in self.tops else INSIDE]
                for child in children[node]:
                    total -= tree.absorb(evidence, tree.vectors[child, UP], undo=True)
        return total

    def _structure_nats(self, prior: Records) -> float:
        """What the move adds to the shape, less what the edges that it refits cost now."""
        tree = self.tree
        old = [node for node, parent in self.old_parent.items() if parent != NO_NODE]
        run_costs, generations = prior["nats"].tolist(), tree.edges["generations"][old].tolist()
        nats = ((NEW in self.move) - len(self.dropped)) * (run_costs[2] - run_nats(2))
        nats -= sum(run_costs[count] for count in generations if count > 1)
        nats -= sum(tree.edges["nats"][old].tolist())
        for node, count in self.n_children.items():
            nats -= orders_nats(count) - orders_nats(len(tree.children.get(node, ())))
        return float(nats)


def _children(parents: Mapping[int, int]) -> defaultdict[int, list[int]]:
    children = defaultdict(list)
    for node, parent in parents.items():
        children[parent].append(node)
    return children


def _pass_up(tree: Genealogy, node: int) -> None:
    """Renew the messages from a node to the top of its part. Beliefs aside wait for a refresh."""
    vectors = tree.vectors
    messages.observe(tree.states[node], vectors[node, INSIDE], tree.rows)
    for child in tree.children[node]:
        tree.absorb(vectors[node, INSIDE], vectors[child, UP])
    while (parent := tree.parent[node]) != NO_NODE:
        renewed = tree.lifted(vectors[node, INSIDE], tree.edges["rates"][node])
        for line in INSIDE, BELIEF:
            tree.absorb(vectors[parent, line], renewed / vectors[node, UP])
        vectors[node, UP], node = renewed, parent


def _tidied(tree: Genealogy, move: Move) -> tuple[dict[int, int], dict[int, int]]:
    """The move, dropping lost copies that it leaves one child or none; and counts of children."""
    tidy: dict[int, int] = {}
    counts: dict[int, int] = {}

    def put(node: int, parent: int) -> None:
        for end, change in (tidy.get(node, tree.parent.get(node, DROPPED)), -1), (parent, 1):
            if end != DROPPED:
                counts[end] = counts.get(end, len(tree.children.get(end, ()))) + change
        tidy[node] = parent

    def needless(node: int) -> bool:
        lost = node == NEW or tree.is_lost(node)
        return counts[node] < 2 and lost and tidy.get(node) != DROPPED

    for node, parent in move.items():
        put(node, parent)
    while (lost := next(filter(needless, counts), None)) is not None:
        for node in {*tree.children.get(lost, ()), *tidy}:
            if tidy.get(node, lost) == lost:
                put(node, tidy[lost] if lost in tidy else tree.parent[lost])
        put(lost, DROPPED)
    return {node: to for node, to in tidy.items() if to != tree.parent.get(node, DROPPED)}, counts


def _spanned(tree: Genealogy, move: Move) -> dict[int, int]:
    """The nodes that a move touches and the paths between them, each with its parent among them.

    If the topmost is lost, its parent comes too, so that the edge between them can adapt.
    """
    touched = {node for pair in move.items() for node in pair if node >= 0}
    touched |= {tree.parent[node] for node in move if node != NEW}
    spanned: dict[int, int] = {}
    for node in sorted(touched):
        while node != NO_NODE and node not in spanned:
            spanned[node] = tree.parent[node]
            node = tree.parent[node]
    children = _children(spanned)
    for top in children[NO_NODE]:
        while top not in touched and len(children[top]) == 1:
            (child,) = children[top]
            if tree.is_lost(child) and (child in touched or len(children[child]) > 1):
                break
            del spanned[top]
            top, spanned[child] = child, NO_NODE
    return spanned
