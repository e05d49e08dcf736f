"""Pricing a local change to a stemma, on the few nodes that it touches."""

from collections.abc import Mapping

import numpy as np

from mdltable.arrays import Ints, Records
from mdltable.codes.copying import messages
from mdltable.codes.copying.genealogy import NO_NODE, Genealogy
from mdltable.codes.copying.messages import BELIEF, INSIDE, UP
from mdltable.codes.copying.rates import FIXED_EDGE, ROOT_EDGE, refit_edges
from mdltable.codes.copying.shape import orders_nats
from mdltable.tune import T

# A move gives some nodes new parents. NEW stands for a lost copy that does not exist yet.
Move = Mapping[int, int]
NEW, DROPPED = -2, -3
# By how many nats a patch may trail, after each round of fitting its edges, and be fitted further.
PATIENCE = T("patience", (6.0, 2.0, 0.5, 0.0))
SETTLED = 0.05


class Patch:
    """A move, with the connected nodes that it touches and the evidence that reaches them.

    Attributes
    ----------
    nodes
        Parents before children, as they stand after the move; then the nodes that it drops.
    gain
        The nats that the move saves, once `fit` has run.
    """

    def __init__(self, tree: Genealogy, move: Move) -> None:
        self.tree, self.gain = tree, -np.inf
        self.move, self.n_children = _tidied(tree, move)
        self.old_parent = _spanned(tree, self.move)
        self.parent = {**self.old_parent, **self.move}
        kept = [node for node, parent in self.parent.items() if parent == NO_NODE]
        self.tops = kept.copy()
        for node in kept:
            kept.extend(child for child, parent in self.parent.items() if parent == node)
        self.n_kept = len(kept)
        self.nodes = kept + [node for node, parent in self.move.items() if parent == DROPPED]

    def fit(self, prior: Records, needed: float) -> float:
        """Fit the edges and return the gain; or give up, if it will not reach `needed`."""
        tree, kept = self.tree, self.nodes[: self.n_kept]
        before = self._excise() + self._structure_nats(prior)
        self.edges = edges = tree.edges[kept]
        slot = {node: place for place, node in enumerate(kept)}
        parents = [slot.get(self.parent[node], NO_NODE) for node in kept]
        edges["parent"] = parents
        for node, parent in self.move.items():
            if tree.parent.get(parent) == node:  # an edge turned round keeps its rates
                edges["rates"][slot[node]] = tree.edges["rates"][parent]
                edges["generations"][slot[node]] = 1
            elif parent != DROPPED and node not in tree.blend_of:
                edge = edges[slot[node]]
                if node == NEW or edge["generations"] == ROOT_EDGE or parent == tree.home:
                    edge["rates"] = tree.scribes.rates
                edge["generations"] = ROOT_EDGE if parent == tree.home else 1
        self.order = order = np.arange(len(kept))
        inner = np.zeros(len(kept), dtype=np.bool_)
        inner[[parent for parent in parents if parent >= 0]] = True
        self.vectors = np.empty((len(kept), *tree.vectors.shape[1:]), dtype=np.float32)
        for patience in PATIENCE:
            likelihood = self._pass(inner)
            step, cost = refit_edges(order, edges, prior, True, prior.copy())
            self.gain = likelihood + step - cost - before
            if self.gain < needed - patience - T("stepw", 0.2) * abs(step) or abs(step) < SETTLED:
                break
        return self.gain

    def _pass(self, wanted: Ints) -> float:
        arrays = self.edges, self.vectors, self.tree.sources, self.tree.rows, self.tree.table
        self.vectors[:, INSIDE] = self.evidence[: self.n_kept]
        likelihood = messages.rise(self.order, *arrays)
        messages.descend(self.order, wanted, *arrays)
        return likelihood

    def _excise(self) -> float:
        """Find what reaches each node from outside. Returns the log-likelihood as things stand."""
        tree, total = self.tree, 0.0
        vectors, rows, table = tree.vectors, tree.rows, tree.table
        self.evidence = np.empty((len(self.nodes), vectors.shape[2]), dtype=np.float32)
        for node, evidence in zip(self.nodes, self.evidence, strict=True):
            if node == NEW:
                evidence[:] = 1
                continue
            inside = [child for child, parent in self.old_parent.items() if parent == node]
            if node not in self.tops and 0 < len(inside) == len(tree.children[node]):
                messages.observe(tree.states[node], evidence, rows)
                product = evidence.copy()
                for child in inside:
                    total += messages.absorb(product, vectors[child, UP], False, rows, table)
            else:
                evidence[:] = vectors[node, BELIEF if node in self.tops else INSIDE]
                for child in inside:
                    total -= messages.absorb(evidence, vectors[child, UP], True, rows, table)
        return total

    def _structure_nats(self, prior: Records) -> float:
        """What the move adds to the shape, less what the edges that it refits cost now."""
        tree, lost_nats = self.tree, -prior["log"][2, 0]
        old = tree.edges[[node for node, parent in self.old_parent.items() if parent != NO_NODE]]
        n_lost = (NEW in self.move) - (len(self.nodes) - self.n_kept)
        n_lost -= sum(count - 1 for count in old["generations"].tolist() if count > 1)
        orders = sum(
            orders_nats(count) - orders_nats(len(tree.children.get(node, ())))
            for node, count in self.n_children.items()
            if node != tree.home
        )
        return float(n_lost * lost_nats - orders - sum(old["nats"].tolist()))

    def apply(self) -> list[int]:
        """Make the move, and return the nodes whose surroundings have changed."""
        tree = self.tree
        self._pass(np.ones(self.n_kept, dtype=np.bool_))
        number = {node: tree.add_node() if node == NEW else node for node in self.nodes}
        for place, node in enumerate(self.nodes[: self.n_kept]):
            if node in self.tops:
                continue
            tree.edges[number[node]] = self.edges[place]
            tree.attach(number[node], number[self.parent[node]])
            tree.vectors[number[node]] = self.vectors[place]
        for node in self.nodes[self.n_kept :]:
            tree.attach(node, NO_NODE)
        for node in self.nodes[self.n_kept :]:
            tree.drop_node(node)
        for place, top in enumerate(self.tops):
            tree.vectors[top, BELIEF] = self.vectors[place, BELIEF]
            _pass_up(tree, top)
        kept = [number[node] for node in self.nodes[: self.n_kept]]
        for node in kept:
            tree.reconstruct(node)
        return kept


def _pass_up(tree: Genealogy, node: int) -> None:
    """Renew the messages from a node to the top of its part. Beliefs aside wait for a refresh."""
    vectors, rows, table = tree.vectors, tree.rows, tree.table
    messages.observe(tree.states[node], vectors[node, INSIDE], rows)
    for child in tree.children[node]:
        messages.absorb(vectors[node, INSIDE], vectors[child, UP], False, rows, table)
    while (parent := tree.parent[node]) != NO_NODE:
        change = vectors[node, UP].copy()
        messages.lift(
            vectors[node, INSIDE], tree.edges["rates"][node], vectors[node, UP], tree.sources, rows, table
        )
        change /= vectors[node, UP]
        for line in INSIDE, BELIEF:
            messages.absorb(vectors[parent, line], change, True, rows, table)
        node = parent


def _tidied(tree: Genealogy, move: Move) -> tuple[dict[int, int], dict[int, int]]:
    """The move, with lost copies dropped that it leaves one child or none; and children counts."""
    tidy = dict(move)
    affected = [tree.parent[node] for node in move if node != NEW] + list(move.values())

    def children(node: int) -> list[int]:
        stayed = [child for child in tree.children.get(node, ()) if child not in tidy]
        return stayed + [child for child, parent in tidy.items() if parent == node]

    for node in affected:
        if (node == NEW or tree.is_lost(node)) and tidy.get(node) != DROPPED:
            if len(left := children(node)) < 2:
                above = tidy[node] if node in tidy else tree.parent[node]
                tidy.update(dict.fromkeys(left, above))
                tidy[node] = DROPPED
                affected.append(above)
    counts = {node: len(children(node)) for node in affected}
    if tidy.get(NEW) == DROPPED:
        del tidy[NEW]
    return {node: to for node, to in tidy.items() if to != tree.parent.get(node)}, counts


def _spanned(tree: Genealogy, move: Move) -> dict[int, int]:
    """The nodes that a move touches and the paths between them, each with its parent among them."""
    touched = {node for pair in move.items() for node in pair if node >= 0}
    touched |= {tree.parent[node] for node in move if node != NEW}
    paths: dict[int, list[list[int]]] = {}
    for node in sorted(touched):
        path = [node]
        while (node := tree.parent[node]) != NO_NODE:
            path.append(node)
        paths.setdefault(path[-1], []).append(path[::-1])
    spanned = {}
    for part in paths.values():
        depth = sum(len(set(level)) == 1 for level in zip(*part, strict=False))
        if T("wide", 1) and depth > 1 and tree.is_lost(part[0][depth - 1]):
            depth -= 1
        spanned[part[0][depth - 1]] = NO_NODE
        spanned.update((node, tree.parent[node]) for path in part for node in path[depth:])
    return spanned
