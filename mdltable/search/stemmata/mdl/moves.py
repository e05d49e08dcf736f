"""The local changes worth pricing around one node."""

from collections.abc import Iterator, Set

import numpy as np

from mdltable.arrays import Ints
from mdltable.codes.stemmata.copying import messages
from mdltable.codes.stemmata.copying.genealogy import Genealogy
from mdltable.codes.stemmata.copying.messages import INSIDE
from mdltable.codes.stemmata.copying.pedigree import NO_NODE
from mdltable.jit import kernel
from mdltable.search.stemmata.mdl.patch import NEW, Move

# The chance at which a state counts as settled.
SURE = 0.7
# The edges by which one move may shift the root.
ROOT_REACH = 3
BARRED = np.iinfo(np.int32).max
# The places that are priced for a node: under this many others, and beside this many. None may
# leave more unexplained than its present place does, but for some slack.
N_EXEMPLARS, N_SIBLINGS = 2, 3
SLACK, SLACK_SHARE = 4, 0.25


def moves_around(tree: Genealogy, node: int) -> Iterator[Move]:
    """Changes of the node's place among its neighbours, then moves to the likeliest new places."""
    parent, children = tree.parent[node], tree.children[node]
    above, tap = tree.parent[parent], node in tree.blend_of
    if tree.is_lost(node) and above != NO_NODE:
        yield dict.fromkeys(children, parent)  # there was no such copy
    if node < tree.home and children:
        # The witness is only a sibling of its copies.
        yield {NEW: parent, node: NEW, **dict.fromkeys(children, NEW)}
    if above == NO_NODE and not tap:
        return
    if above != NO_NODE and not tap:
        yield {node: above, parent: node}  # exemplar and copy change places
        if node < tree.home and len(tree.children[parent]) > 1:
            # The witness takes over its siblings too.
            siblings = dict.fromkeys(tree.children[parent], node)
            yield {**siblings, node: above, parent: node}
    if above != tree.home:
        yield from rootings(tree, node, ROOT_REACH)
    yield from _regrafts(tree, node)


def rootings(tree: Genealogy, node: int, reach: int) -> Iterator[Move]:
    """The moves that make a node near the root the root, or a new lost exemplar just above it."""
    path = [node]
    while tree.parent[path[-1]] != NO_NODE:
        path.append(tree.parent[path[-1]])
    if path.pop() == tree.home and 0 < len(path) - 1 <= reach and node not in tree.blend_of:
        turned = dict(zip(path[1:], path, strict=False))
        yield {**turned, node: tree.home}
        yield {**turned, NEW: tree.home, node: NEW, path[1]: NEW}


def possible_exemplars(tree: Genealogy, node: int) -> Ints:
    """The copies in the node's own family that do not descend from it."""
    family: Set[int] = tree.parent.keys()
    if len(tree.children[tree.home]) > 1:
        family = next(kin for kin in map(tree.descendants, tree.children[tree.home]) if node in kin)
    barred = {tree.home, *tree.taps, *tree.blend_of, *tree.descendants(node)}
    return np.fromiter(family - barred, dtype=np.int64)


def sure_states(tree: Genealogy, node: int) -> Ints:
    """The node's states, where it and its descendants settle them without the rest."""
    states: Ints = np.empty_like(tree.texts[node])
    messages.likeliest(tree.vectors[node, INSIDE], SURE, states, tree.rows, tree.table)
    return states


def mismatches(tree: Genealogy, own: Ints, places: Ints) -> tuple[Ints, Ints]:
    """By node: the states in `own` that it lacks, and that its parent lacks too; or `BARRED`."""
    under, beside = np.full((2, len(tree.edges)), BARRED)
    _unexplained(own, tree.texts, places, tree.edges["parent"].copy(), under, beside)
    return under, beside


def _regrafts(tree: Genealogy, node: int) -> Iterator[Move]:
    """Places where few of the node's readings are unexplained: under a node, or beside one."""
    parent = tree.parent[node]
    under, beside = mismatches(tree, sure_states(tree, node), possible_exemplars(tree, node))
    limit = under[parent] * (1 + SLACK_SHARE) + SLACK
    lone = tree.is_lost(parent) and len(tree.children[parent]) == 2
    # A new lost exemplar can only pay if the node and its sibling share something.
    beside[beside >= under[tree.edges["parent"]]] = BARRED
    under[parent] = BARRED
    if lone:
        beside[[parent, *tree.children[parent]]] = BARRED
    for place in np.argsort(under, kind="stable")[:N_EXEMPLARS].tolist():
        if under[place] <= limit:
            yield {node: place}
    for place in np.argsort(beside, kind="stable")[:N_SIBLINGS].tolist():
        if beside[place] <= limit - SLACK:
            yield {NEW: tree.parent[place], place: NEW, node: NEW}


@kernel(_nrt=False)
def _unexplained(
    own: Ints, texts: Ints, places: Ints, parents: Ints, under: Ints, beside: Ints
) -> None:
    """Count the states in `own` that each place lacks, and that its parent lacks too.

    A home state counts half, since it may have been mended.
    """
    for place in places:
        text, above = texts[place], texts[parents[place]]
        alone, both = np.int32(0), np.int32(0)
        for i in range(len(own)):
            weight = np.int8(np.int8(own[i] >= 0) + np.int8(own[i] > 0))
            weight = weight if own[i] != text[i] else np.int8(0)
            alone = np.int32(alone + weight)
            both = np.int32(both + (weight if own[i] != above[i] else np.int8(0)))
        under[place], beside[place] = alone, both
