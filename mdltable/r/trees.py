"""ape's `phylo` and `evonet`: the parts from which R builds them, and the way back to edges."""

import hashlib
import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mdltable.arrays import Floats, Ints
from mdltable.errors import InputError, listing
from mdltable.exports.stemmata.phylo import Shares, lay_out, witnesses_of
from mdltable.results.stemmata.stemma import Stemma
from mdltable.table.stemmata.edges import CONTAMINATION, COPY

EDGE_COLUMNS = ["parent", "child", "kind"]


@dataclass(frozen=True, eq=False)
class Phylo:
    """The parts of ape's `phylo`.

    Attributes
    ----------
    edge
        Branches × (parent, child), as node numbers.
    edge_length
        One for each branch.
    tip_label
        The names of nodes 1 to n.
    node_label
        Labels of nodes n + 1 onwards; "" where there is none.
    reticulation
        Contamination × (source, recipient), as node numbers. Only an `evonet` has it.
    origin
        JSON that holds the stemma's own edges, which `to_edges` prefers as long as the tree
        keeps its shape. A tree alone cannot show runs of lost generations, or a forest.
    """

    edge: Ints
    edge_length: Floats | None
    tip_label: list[str]
    node_label: list[str]
    reticulation: Ints | None = None
    origin: str | None = None

    @classmethod
    def from_vectors(
        cls, edge: Any, lengths: Any, tips: list[str], nodes: list[str], crossings: Any, origin: Any
    ) -> "Phylo":
        """The tree that `phylo_parts` in objects.R took apart. What it lacks is empty."""
        edge, crossings = (np.array(x, int).reshape((2, -1)).T for x in (edge, crossings))
        lengths = np.array(lengths) if len(lengths) else None
        return cls(edge, lengths, tips, nodes, crossings, "".join(origin))

    def shape(self) -> str:
        """A digest of the tips and links, whatever the order of the branches."""
        links = [[] if part is None else sorted(part.tolist()) for part in self.links()]
        return hashlib.sha256(json.dumps([self.tip_label, links]).encode()).hexdigest()

    def links(self) -> tuple[Ints, Ints | None]:
        """The branches, then the reticulations."""
        return self.edge, self.reticulation


def tree_parts(
    stemma: Stemma, shares: Shares, network: bool
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The `branches` and `facts` that `build_tree` in objects.R takes."""
    tips = witnesses_of(stemma)
    branches = lay_out(stemma.edges, tips, shares, network=network, unroot=not stemma.rooted)
    links, is_copy = branches[["parent", "child"]].to_numpy(), branches["kind"] == COPY
    shape = Phylo(links[is_copy][1:], None, tips, [], links[~is_copy]).shape()
    carried = stemma.edges if network else stemma.edges[stemma.edges["kind"] == COPY]
    origin = {"shape": shape, "edges": carried[EDGE_COLUMNS].to_numpy().tolist()}
    return branches, {
        "tips": tips,
        "rooted": bool(stemma.rooted),
        "network": network,
        "origin": json.dumps(origin),
    }


def to_edges(tree: Phylo) -> pd.DataFrame:
    """The stemma that a tree stands for, as `parent`, `child` and `kind`.

    A tip on a branch of length zero takes the place of its parent; of several, the first does.
    Other inner nodes are lost, and keep their labels unless these are numbers or repeat.
    """
    _check(tree)
    if tree.origin and (origin := json.loads(tree.origin))["shape"] == tree.shape():
        return pd.DataFrame(origin["edges"], columns=EDGE_COLUMNS)
    names = _node_names(tree)
    rows = [
        (names[parent], names[child], kind)
        for kind, links in zip((COPY, CONTAMINATION), tree.links(), strict=True)
        for parent, child in ([] if links is None else links.tolist())
        if names[parent] != names[child]
    ]
    return pd.DataFrame(rows, columns=EDGE_COLUMNS)


def _node_names(tree: Phylo) -> dict[int, str]:
    n_tips = len(tree.tip_label)
    names = dict(enumerate(tree.tip_label, 1))
    if tree.edge_length is not None and tree.edge_length.any():
        for parent, tip in tree.edge[(tree.edge_length == 0) & (tree.edge[:, 1] <= n_tips)]:
            names.setdefault(parent, names[tip])
    # The mark keeps two trees from seeming to share their unnamed nodes.
    mark = tree.shape()[:6]
    uses = Counter([*tree.tip_label, *tree.node_label])
    numeric = pd.to_numeric(pd.Series(tree.node_label, dtype=object), errors="coerce").notna()
    for number, label in enumerate(tree.node_label, n_tips + 1):
        if label in ("", "NA") or uses[label] > 1 or numeric[number - n_tips - 1]:
            label = f"node {number} ({mark})"
        names.setdefault(number, label)
    return names


def _check(tree: Phylo) -> None:
    """Refuse what is not a tree; ape's own check only prints."""
    if repeated := [name for name, count in Counter(tree.tip_label).items() if count > 1]:
        raise InputError(f"Two tips of the tree share a name: {listing(repeated)}. Rename one.")
    n_tips, n_nodes = len(tree.tip_label), len(tree.tip_label) + len(tree.node_label)
    children = defaultdict(list)
    for parent, child in tree.edge.tolist():
        children[parent].append(child)
    inner = sorted(children)
    reached = [n_tips + 1]
    for node in reached:
        reached += children.pop(node, [])
    nodes = range(1, n_nodes + 1)
    if (
        sorted(reached) != list(nodes)
        or inner != list(nodes[n_tips:])
        or (tree.edge_length is not None and len(tree.edge_length) != len(tree.edge))
        or (tree.reticulation is not None and not np.isin(tree.reticulation, nodes).all())
    ):
        raise InputError(
            f"The tree's edges do not join its {n_tips} tips and {n_nodes - n_tips} inner nodes "
            "into one tree. ape::checkValidPhylo shows the fault."
        )
