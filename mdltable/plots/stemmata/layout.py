"""Where a stemma's nodes go. Needs no matplotlib."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mdltable.arrays import Floats, Ints
from mdltable.results.stemmata.stemma import Stemma
from mdltable.table.stemmata.edges import CONTAMINATION, COPY
from mdltable.table.stemmata.forest import NO_PARENT, children_of, lineage

# Cousins stand this much further apart than siblings, in widths of the narrowest node.
COUSINS_APART = 0.25


def place_nodes(stemma: Stemma, widths: Sequence[float] | Floats | None = None) -> pd.DataFrame:
    """Lay a stemma out in rows, with each exemplar centred over its copies.

    Subtrees are pushed together until they touch (Reingold and Tilford, 1981), and siblings are
    ordered so as to keep the two ends of a contamination edge close.

    Parameters
    ----------
    stemma
        A tree or a forest.
    widths
        The room that each row of `stemma.nodes` needs; by default 1. No two nodes overlap.

    Returns
    -------
    DataFrame
        In the order of `stemma.nodes`: `x`, the centre, in the units of `widths` from the left
        edge; `generation`, 0 for a root; and `order`, the node's turn in a walk down the tree
        from left to right.
    """
    room = np.ones(len(stemma.nodes)) if widths is None else np.asarray(widths, dtype=float)
    parents, children = families(stemma)
    _face_contamination(parents, children, edge_ends(stemma, CONTAMINATION))
    walk = _walk(children)
    shifts = _shifts(children, walk, room)
    x, generation = np.zeros(len(children)), np.full(len(children), -1)
    for node in walk[1:]:
        x[node] = x[parents[node]] + shifts[node]
        generation[node] = generation[parents[node]] + 1
    places = {
        "x": x[:-1] - np.min(x[:-1] - room / 2),
        "generation": generation[:-1],
        "order": np.argsort(walk[1:]),
    }
    return pd.DataFrame(places, index=stemma.nodes.index)


def edge_ends(stemma: Stemma, kind: str) -> Ints:
    """The parent and child of each edge of one kind, as rows of `stemma.nodes`."""
    edges = stemma.edges[stemma.edges["kind"] == kind]
    find = stemma.nodes.index.get_indexer
    return np.column_stack([find(pd.Index(edges[end])) for end in ("parent", "child")])


def families(stemma: Stemma) -> tuple[list[int], list[list[int]]]:
    """Each node's parent and children. One more node, `NO_PARENT`, stands above the roots."""
    parents = [NO_PARENT] * len(stemma.nodes)
    for parent, child in edge_ends(stemma, COPY).tolist():
        parents[child] = parent
    return parents, children_of(parents)


def _walk(children: list[list[int]]) -> list[int]:
    walk, stack = [], [len(children) - 1]
    while stack:
        walk.append(stack.pop())
        stack += reversed(children[walk[-1]])
    return walk


def _face_contamination(parents: list[int], children: list[list[int]], pairs: Ints) -> None:
    """From the top down, move each branch to the side on which its partners lie."""
    partners: list[list[int]] = [[] for _ in children]
    for pair in pairs.tolist():
        lines = [[*lineage(parents, node), NO_PARENT] for node in pair]
        for own, other in (lines, lines[::-1]):
            for node in set(own) - set(other):
                if parents[node] not in other:
                    partners[node].append(other[0])
    for node in _walk(children):
        if any(partners[child] for child in children[node]):
            turn = np.argsort(_walk(children))
            children[node].sort(key=lambda child: np.sign(turn[partners[child]] - turn[node]).sum())


def _shifts(children: list[list[int]], walk: list[int], widths: Floats) -> Floats:
    """Each node's place relative to its parent's."""
    shifts, apart = np.zeros(len(children)), COUSINS_APART * widths.min()
    # A subtree's outline is its left and right edge in each generation, relative to its top.
    outlines: dict[int, Floats] = {}
    for node, half in zip(walk[::-1], np.append(widths, 0)[walk[::-1]] / 2, strict=True):
        outline = np.array([[-half, half]])
        if brood := children[node]:
            below = [outlines.pop(child) for child in brood]
            # Packed from both sides and averaged, small subtrees spread evenly between large ones.
            mirrored = [-each[:, ::-1] for each in reversed(below)]
            places = (_packed(below, apart) - _packed(mirrored, apart)[::-1]) / 2
            shifts[brood] = places - (places[0] + places[-1]) / 2
            edges = np.tile([np.inf, -np.inf], (max(map(len, below)), 1))
            for each, shift in zip(below, shifts[brood], strict=True):
                left, right = edges[: len(each)].T
                np.minimum(left, each[:, 0] + shift, out=left)
                np.maximum(right, each[:, 1] + shift, out=right)
            outline = np.vstack([outline, edges])
        outlines[node] = outline
    return shifts


def _packed(outlines: list[Floats], apart: float) -> Floats:
    """The leftmost place for each outline that clears those before it."""
    right, places = np.full(max(map(len, outlines)), -np.inf), np.zeros(len(outlines))
    for turn, outline in enumerate(outlines):
        needed = right[: len(outline)] - outline[:, 0]
        needed[1:] += apart
        places[turn] = needed.max() if turn else 0
        right[: len(outline)] = outline[:, 1] + places[turn]
    return places
