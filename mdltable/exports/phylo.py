"""A stemma laid out as ape's `phylo` or `evonet`, and the way back.

Both R bridges and the Newick writer use this one layout. Every witness is a tip, and a surviving
ancestor hangs from its own node on a branch of length zero. Nodes are numbered as ape expects:
tips from 1, then the root, then the other nodes in preorder.
"""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mdltable.arrays import Floats, Ints
from mdltable.errors import InputError, check_choice, listing
from mdltable.results.stemma import Stemma
from mdltable.table.edges import CONTAMINATION, COPY

EDGE_COLUMNS = ["parent", "child", "kind"]


@dataclass(frozen=True, eq=False)
class Phylo:
    """The parts of ape's `phylo`.

    Attributes
    ----------
    edge
        Branches × (parent, child), as node numbers. `lay_out` gives them in preorder.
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

    def shape(self) -> str:
        """A digest of the tips and links, whatever the order of the branches."""
        links = [[] if part is None else sorted(part.tolist()) for part in self.links()]
        return hashlib.sha256(json.dumps([self.tip_label, links]).encode()).hexdigest()

    def links(self) -> tuple[Ints, Ints | None]:
        """The branches, then the reticulations."""
        return self.edge, self.reticulation


def witnesses_of(stemma: Stemma) -> list[str]:
    """A stemma's tips, in order of name."""
    return sorted(stemma.nodes.index[~stemma.nodes["lost"]])


def lay_out(
    edges: pd.DataFrame,
    witnesses: Iterable[str],
    *,
    lengths: str = "bits",
    labels: str = "auto",
    network: bool = False,
) -> Phylo:
    """Lay out a stemma's edges for ape.

    A run of lost generations becomes one branch, since much of ape and phangorn refuses nodes
    with one child. The trees of a forest hang from an unnamed root, each on a branch as long as
    the longest real one.

    Parameters
    ----------
    edges
        A stemma's `edges`.
    witnesses
        The tips, in order. Any other name in `edges` is a lost node.
    lengths
        The column that gives branch lengths: "bits" or "changes". An unknown length counts as 1.
    labels
        What labels the inner nodes: the "name" of a lost node, or the "support" of the branch
        above. "auto" is support if there is any.
    network
        Whether to carry contamination. Both ends of it get an inner node, even with one child.
    """
    check_choice("lengths", lengths, ("bits", "changes"))
    check_choice("labels", labels, ("auto", "name", "support"))
    tips = {name: number for number, name in enumerate(witnesses, 1)}
    copies = edges[edges["kind"] == COPY].set_index("child")
    carried = edges if network else edges[edges["kind"] == COPY]
    children = _surviving_lines(copies["parent"].to_dict(), tips)
    crossings = _crossings(carried, children)
    length = copies[lengths].astype(float).fillna(1.0).clip(lower=0).to_dict()
    branches, inner = _number(children, tips, length, {end for pair in crossings for end in pair})

    support = copies["support"].dropna()
    if labels == "support" or (labels == "auto" and len(support)):
        label = {name: f"{value:.4g}" for name, value in support.items()}
    else:
        label = {name: name for name in inner if name is not None and name not in tips}
    ends = [[inner[source], inner[recipient]] for source, recipient in crossings]
    tree = Phylo(
        edge=np.array([branch[:2] for branch in branches], dtype=np.int32),
        edge_length=np.array([branch[2] for branch in branches]),
        tip_label=list(tips),
        node_label=[label.get(name, "") for name in inner],
        reticulation=np.array(ends, dtype=np.int32).reshape(-1, 2) if network else None,
    )
    origin = {"shape": tree.shape(), "edges": carried[EDGE_COLUMNS].to_numpy().tolist()}
    return replace(tree, origin=json.dumps(origin))


# None stands for the parent of every root.
Children = dict[str | None, list[str]]


def _surviving_lines(parents: dict[object, str], witnesses: Iterable[str]) -> Children:
    """The children of each witness and each ancestor of one; lost dead ends are left out."""
    children: Children = {None: []}
    for witness in witnesses:
        line = []
        node: str | None = witness
        while node is not None and node not in children:
            children[node] = []
            line.append(node)
            node = parents.get(node)
        for node in line:
            children[parents.get(node)].append(node)
    return children


def _crossings(edges: pd.DataFrame, children: Children) -> list[tuple[str | None, str | None]]:
    """The ends of each contamination.

    A lost dead end is not in the tree. Its nearest ancestor gives in its place, and what it
    receives goes to those that it contaminates in turn.
    """
    is_copy = edges["kind"] == COPY
    parents = edges[is_copy].set_index("child")["parent"].to_dict()
    crossings, seen = edges.loc[~is_copy, ["parent", "child"]].to_numpy().tolist(), set()
    ends = []
    for source, recipient in crossings:
        while source not in children:
            source = parents.get(source)
        if (source, recipient) in seen:
            continue
        seen.add((source, recipient))
        if recipient in children:
            ends.append((source, recipient))
        else:
            crossings += [[source, heir] for heir in edges["child"][edges["parent"] == recipient]]
    return ends


def _number(
    children: Children, tips: dict[str, int], length: dict[object, float], kept: set[str | None]
) -> tuple[list[tuple[int, int, float]], dict[str | None, int]]:
    """The branches (parent, child, length) in preorder, and the number of each inner node."""
    branches: list[tuple[int, int, float]] = []
    inner: dict[str | None, int] = {}
    apart = max(length.values(), default=0.0) or 1.0
    stack: list[tuple[str | None, int, float]] = [(None, 0, 0.0)]
    while stack:
        node, above, reach = stack.pop()
        below = children[node]
        if node in tips and not below and node not in kept and above:
            branches.append((above, tips[node], reach))
            continue
        if node in tips or len(below) > 1 or node in kept:
            inner[node] = len(tips) + len(inner) + 1
            if above:
                branches.append((above, inner[node], reach))
            above, reach = inner[node], 0.0
            if node in tips:
                branches.append((above, tips[node], 0.0))
        stack += [(child, above, reach + length.get(child, apart)) for child in reversed(below)]
    return branches, inner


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
        if not label or uses[label] > 1 or numeric[number - n_tips - 1]:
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
