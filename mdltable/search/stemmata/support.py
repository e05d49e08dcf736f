"""What a set of alternative stemmata says: how often they agree with each claim."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.search.stemmata.descent import Topology
from mdltable.table.forest import NO_PARENT, children_of, descendants, top_down, tops
from mdltable.table.sets import as_rows, members_of

Link = tuple[int, int]


def _splits(parents: Ints, below: list[int], counted: int) -> list[frozenset[int]]:
    """For each node, the two sets into which the edge above it parts its tree's `counted`."""
    return [
        frozenset({clade & counted, below[top] & ~clade & counted})
        for clade, top in zip(below, tops(parents).tolist(), strict=True)
    ]


def claims_of(topology: Topology, n_witnesses: int, counted: int) -> dict[Link, list[Hashable]]:
    """What each edge says about the `counted` witnesses, from the weakest claim to the strongest.

    An edge splits its tree's witnesses in two, and which way it points is left aside. An edge
    between two witnesses also says that no lost copy stands between them. Contamination says
    that the witnesses below its child have a second source, and which witnesses lie on the side
    of it.
    """
    parents, below = topology.parents.tolist(), descendants(topology.parents, n_witnesses)
    claims: dict[Link, list[Hashable]] = {}
    for node, split in enumerate(_splits(topology.parents, below, counted)):
        if (parent := parents[node]) != NO_PARENT:
            direct = [(split, frozenset({parent, node}))] if max(parent, node) < n_witnesses else []
            claims[parent, node] = [split, *direct]
    for second, copy in topology.contamination:
        # Which of two exemplars is the main one can turn on a few loci, so both are claimed.
        mixed = below[copy] & counted
        sources = parents[copy], second
        claims[second, copy] = [(mixed, below[source] & ~mixed & counted) for source in sources]
    return claims


def edge_support(
    topology: Topology, alternatives: Sequence[Topology], n_witnesses: int, counted: int
) -> dict[Link, float]:
    """For each (parent, child), the share of the alternatives that make all of its claims."""
    votes = Counter[Hashable]()
    for other in alternatives:
        claimed = claims_of(other, n_witnesses, counted).values()
        votes.update({claim for claims in claimed for claim in claims})
    claimed_here = claims_of(topology, n_witnesses, counted).items()
    return {link: votes[claims[-1]] / len(alternatives) for link, claims in claimed_here}


def family_support(
    topology: Topology, alternatives: Sequence[Topology], n_witnesses: int, counted: int
) -> dict[int, float]:
    """The share of the alternatives that have each split, with two or more on each side.

    A split is named by the side that lies below it in `topology`, or else by the smaller. Witnesses
    that are not `counted` have no say, and go with the side that has them more often.
    """
    sides: dict[frozenset[int], list[int]] = defaultdict(list)
    below = descendants(topology.parents, n_witnesses)
    drawn = {clade & counted for clade in below}
    for other in alternatives:
        below, seen = descendants(other.parents, n_witnesses), {}
        splits = _splits(other.parents, below, counted)
        for clade, top, split in zip(below, tops(other.parents).tolist(), splits, strict=True):
            if len(split) == 2 and min(map(int.bit_count, split)) > 1:
                named = min(split, key=lambda side: (side not in drawn, side.bit_count(), side))
                seen[split] = clade if named == clade & counted else below[top] ^ clade
        for split, side in seen.items():
            sides[split].append(side)
    placed, support = members_of(~counted & (1 << n_witnesses) - 1), {}
    for found in sides.values():
        with_it = (
            each for each in placed if 2 * sum(side >> each & 1 for side in found) > len(found)
        )
        support[found[0] & counted | sum(1 << each for each in with_it)] = len(found) / len(
            alternatives
        )
    return support


def ancestry_chances(alternatives: Sequence[Topology], n_witnesses: int) -> dict[Link, float]:
    """For each (ancestor, descendant), the share of the alternatives in which one leads to the other."""
    lines = Counter[tuple[int, int]]()
    for other in alternatives:
        below = descendants(other.parents, n_witnesses, other.contamination)[:n_witnesses]
        lines.update(
            (each, line ^ 1 << each) for each, line in enumerate(below) if line != 1 << each
        )
    votes = np.zeros((n_witnesses, n_witnesses), np.int32)
    rows = as_rows([line for _, line in lines], n_witnesses)
    for ((ancestor, _), count), row in zip(lines.items(), rows, strict=True):
        votes[ancestor, row] += count
    pairs = np.argwhere(votes).tolist()
    return {(first, second): votes[first, second] / len(alternatives) for first, second in pairs}


def root_chances(
    parents: Ints, alternatives: Sequence[Ints], n_witnesses: int, counted: int
) -> Floats:
    """For each node, the share of the alternatives that begin at it, or in a lost copy just above.

    A lost root is matched by its branches: to the edge that is most like its largest one.
    """
    below = [clade & counted for clade in descendants(parents, n_witnesses)]
    above, top, copies = parents.tolist(), tops(parents).tolist(), children_of(parents.tolist())
    chances, roots = np.zeros(len(parents)), Counter[tuple[int, int, bool]]()
    for other in alternatives:
        lines, forks = descendants(other, n_witnesses), children_of(other.tolist())
        for root in forks[NO_PARENT]:
            while (
                root >= n_witnesses
                and len(branches := [c for c in forks[root] if lines[c] & counted]) == 1
            ):
                root = branches[0]
            if root < n_witnesses:
                chances[root] += 1
            elif branches:
                largest = max((lines[branch] & counted for branch in branches), key=int.bit_count)
                roots[lines[root] & counted, largest, len(branches) == 2] += 1
    for (whole, branch, on_edge), count in roots.items():
        edges = (
            node for node in top_down(parents) if above[node] != NO_PARENT and below[node] & whole
        )
        misfits = (
            ((below[node] ^ side).bit_count(), -place, node, side == branch)
            for place, node in enumerate(edges)
            for side in (branch, whole ^ branch)
        )
        if (best := min(misfits, default=None)) is None:
            continue
        *_, node, is_below = best
        fork = above[node]
        while above[fork] != NO_PARENT and below[fork] == below[node]:
            fork = above[fork]
        two_way = fork >= n_witnesses and sum(bool(below[copy]) for copy in copies[fork]) <= 2
        at_top = fork == top[node] and two_way
        chances[fork if (at_top if on_edge else is_below) else node] += count
    return chances / len(alternatives)


def likeliest_root(parents: Ints, alternatives: Sequence[Ints], n_witnesses: int) -> int:
    """The likeliest node of one tree. A witness without copies must be likelier than not."""
    chances = root_chances(parents, alternatives, n_witnesses, -1)
    return int(
        np.argmax(
            np.where(np.isin(np.arange(len(parents)), parents) | (chances > 0.5), chances, -1)
        )
    )
