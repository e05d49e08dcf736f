"""A stemma as a tree whose tips are the witnesses, as Newick and ape have it.

A surviving ancestor hangs from its own node on a branch of length zero. A run of lost generations
is one branch, since much of ape and phangorn refuses nodes with one child. The trees of a forest
hang from an unnamed root. Nodes are numbered as ape expects: tips from 1, then the root, then the
other nodes in preorder.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mdltable.results.stemmata.stemma import Stemma
from mdltable.table.stemmata.edges import CONTAMINATION, COPY

# None stands for the parent of every root.
Children = dict[str | None, list[str]]
# The share of the alternatives that have each split; see `_splits`.
Shares = Mapping[int, float]


class _Branch(NamedTuple):
    """`run` holds the stemma's nodes along the branch, and `node` is the one that it ends in."""

    parent: int
    child: int
    node: str | None
    run: list[str]


def witnesses_of(stemma: Stemma) -> list[str]:
    """A stemma's tips, in order of name."""
    return sorted(stemma.nodes.index[~stemma.nodes["lost"]])


def lay_out(
    edges: pd.DataFrame,
    witnesses: Sequence[str],
    shares: Shares | None = None,
    *,
    network: bool = False,
    unroot: bool = False,
) -> pd.DataFrame:
    """The branches of a stemma's tree.

    Parameters
    ----------
    edges
        A stemma's `edges`.
    witnesses
        The tips, in order. Any other name in `edges` is a lost node.
    shares
        From `lay_out_alternatives`.
    network
        Whether to carry contamination. Both ends of it get an inner node, even with one child.
    unroot
        Whether to join the two branches of a root that has no more, as ape does to mark a tree as
        unrooted. Contamination has a direction, so a network keeps its root.

    Returns
    -------
    DataFrame
        A row for each node in preorder, the root first with the `parent` 0, and then one for each
        contamination. `parent`, `child` and `kind` give the branch. `bits` and `changes` are its
        lengths: 1 for each edge of unknown length, and the longest edge's above a forest's tree.
        `name` is a lost node's. `support` is the share of the clade below an inner node. `hybrid`
        is the mark of a contaminated node in extended Newick.
    """
    copies = edges[edges["kind"] == COPY]
    children = _surviving_lines(
        dict(zip(copies["child"], copies["parent"], strict=True)), witnesses
    )
    crossings = _crossings(edges, children) if network else []
    branches = _branches(children, witnesses, {end for pair in crossings for end in pair})
    if unroot and not crossings:
        branches = _unrooted(branches, len(witnesses))
    inner = {each.node: each.child for each in branches if each.child > len(witnesses)}
    ends = [(inner[source], inner[recipient]) for source, recipient in crossings]
    marks = {node: f"#H{n}" for n, node in enumerate(sorted({end for _, end in ends}), 1)}
    surviving = set(witnesses)
    tree = {
        "bits": _lengths(branches, copies, "bits"),
        "changes": _lengths(branches, copies, "changes"),
        "name": ["" if each.node in surviving else each.node or "" for each in branches],
        "support": _supports(branches, len(witnesses), shares or {}),
        "hybrid": [marks.get(each.child, "") for each in branches],
    }
    links = np.array([each[:2] for each in branches] + ends, np.int32)
    kinds = [COPY] * len(branches) + [CONTAMINATION] * len(ends)
    table = pd.DataFrame({"parent": links[:, 0], "child": links[:, 1], "kind": kinds})
    return table.join(pd.DataFrame(tree))


def lay_out_alternatives(stemma: Stemma) -> tuple[pd.DataFrame, Shares]:
    """Their branches (`draw`, `parent`, `child`, `generations`), and their clades' shares."""
    copies = stemma.alternatives[stemma.alternatives["kind"] == COPY]
    draws: dict[int, dict[str, str]] = {draw: {} for draw in stemma.alternatives["draw"].unique()}
    for draw, child, parent in zip(
        *(copies[column].tolist() for column in ("draw", "child", "parent")), strict=True
    ):
        draws[draw][child] = parent
    witnesses, rooted = witnesses_of(stemma), stemma.rooted
    rows, votes = list[int](), Counter[int]()
    for draw, parents in draws.items():
        branches = _branches(_surviving_lines(parents, witnesses), witnesses, set())
        branches = branches if rooted else _unrooted(branches, len(witnesses))
        votes.update(set(_splits(branches, len(witnesses))))
        for parent, child, _, run in branches[1:]:
            rows += (draw, parent, child, len(run))
    columns = ["draw", "parent", "child", "generations"]
    table = pd.DataFrame(np.array(rows, np.int32).reshape(-1, 4), columns=columns)
    return table, {split: count / len(draws) for split, count in votes.items()}


def _surviving_lines(parents: Mapping[str, str], witnesses: Iterable[str]) -> Children:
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


def _branches(children: Children, witnesses: Sequence[str], kept: set[str | None]) -> list[_Branch]:
    """The branches in preorder. Each `kept` node is an inner node, however few its children."""
    tips = {name: number for number, name in enumerate(witnesses, 1)}
    branches, last = [], len(tips)
    stack: list[tuple[str | None, int, list[str]]] = [(None, 0, [])]
    while stack:
        node, above, run = stack.pop()
        below = children[node]
        if node in tips and not below and node not in kept and above:
            branches.append(_Branch(above, tips[node], node, run))
            continue
        if node in tips or len(below) > 1 or node in kept:
            last += 1
            branches.append(_Branch(above, last, node, run if above else []))
            above, run = last, []
            if node in tips:
                branches.append(_Branch(above, tips[node], node, []))
        stack += [(child, above, [*run, child]) for child in reversed(below)]
    return branches


def _unrooted(branches: list[_Branch], n_tips: int) -> list[_Branch]:
    """Where the root has two branches, the first inner node below it takes its place."""
    root = n_tips + 1
    pair = [each for each in branches if each.parent == root]
    if len(pair) != 2 or n_tips < 3:
        return branches
    heir, other = pair if pair[0].child > root else pair[::-1]
    # In preorder the heir is the next inner node, so all later ones move up by one.
    return [
        _Branch(0, root, heir.node, []),
        *(
            _Branch(parent - (parent > root), child - (child > root), node, run)
            if child != other.child
            else _Branch(root, child - (child > root), node, run + heir.run)
            for parent, child, node, run in branches[1:]
            if child != heir.child
        ),
    ]


def _lengths(branches: list[_Branch], copies: pd.DataFrame, column: str) -> list[float]:
    known = copies[column].astype(float).fillna(1.0).clip(lower=0)
    length = dict(zip(copies["child"], known, strict=True))
    apart = max(length.values(), default=0.0) or 1.0
    return [sum((length.get(node, apart) for node in each.run), 0.0) for each in branches]


def _splits(branches: list[_Branch], n_tips: int) -> list[int]:
    """How each branch parts the tips: the side without the first, with a bit for each tip."""
    below = [0, *(1 << tip for tip in range(n_tips)), *[0] * (len(branches) - n_tips)]
    for parent, child, _, _ in reversed(branches):
        below[parent] |= below[child]
    sides = (below[each.child] for each in branches)
    return [side ^ below[0] if side & 1 else side for side in sides]


def _supports(branches: list[_Branch], n_tips: int, shares: Shares) -> list[float]:
    """As ape's `prop.clades` has it, one tip against the rest is no clade, and all of them are."""
    return [
        shares.get(split, 0.0) if shares and split.bit_count() not in (1, n_tips - 1) else np.nan
        for split in _splits(branches, n_tips)
    ]
