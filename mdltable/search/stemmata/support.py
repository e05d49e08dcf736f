"""What a set of alternative stemmata says: how often they agree with each claim.

Only the witnesses of the set `counted` have a say in a claim. Fragments are left out of it, since
one that wanders would make every family look doubtful.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from mdltable.arrays import Floats
from mdltable.table.stemmata.forest import NO_PARENT, children_of, top_down
from mdltable.table.stemmata.sets import as_rows, as_set, members_of
from mdltable.table.stemmata.topology import Topology

Link = tuple[int, int]


def _splits(topology: Topology, counted: int) -> list[tuple[int, int]]:
    """For each node, the two sets into which the edge above it parts its tree, the lesser first."""
    sides = zip(topology.clades, topology.wholes, strict=True)
    pairs = ((clade & counted, (whole ^ clade) & counted) for clade, whole in sides)
    return [(one, other) if one < other else (other, one) for one, other in pairs]


def claims_of(topology: Topology, counted: int) -> dict[Link, list[Hashable]]:
    """What each edge says about the witnesses, from the weakest claim to the strongest.

    An edge splits its tree's witnesses in two, and which way it points is left aside. An edge
    between two witnesses also says that no lost copy stands between them. In a run of edges with
    one split, each above the lowest says that the run is so long. Contamination says that the
    witnesses below its child have a second source, and which witnesses lie on the side of it.
    """
    parents, below, n = topology.parents.tolist(), topology.clades, topology.n_witnesses
    claims: dict[Link, list[Hashable]] = {}
    splits, run = _splits(topology, counted), Counter[tuple[int, int]]()
    for node in reversed(top_down(topology.parents)):
        if (parent := parents[node]) != NO_PARENT:
            split = splits[node]
            claims[parent, node] = [(split, run[split])]
            run[split] += 1
            if parent < n and node < n:
                claims[parent, node].append((split, frozenset({parent, node})))
    for second, copy in topology.contamination:
        # Which of two exemplars is the main one can turn on a few loci, so both are claimed.
        mixed, sources = below[copy] & counted, (parents[copy], second)
        claims[second, copy] = [
            ("mixed", mixed, below[each] & ~mixed & counted) for each in sources
        ]
    return claims


def edge_support(
    topology: Topology, alternatives: Sequence[Topology], counted: int
) -> dict[Link, float]:
    """For each (parent, child), the share of the alternatives that make all of its claims."""
    votes = Counter[Hashable]()
    for other in alternatives:
        votes.update({claim for claims in claims_of(other, counted).values() for claim in claims})
    claimed = claims_of(topology, counted).items()
    return {link: votes[claims[-1]] / len(alternatives) for link, claims in claimed}


def family_support(
    topology: Topology, alternatives: Sequence[Topology], counted: int
) -> dict[int, float]:
    """The share of the alternatives that have each split, with two or more on each side.

    A split is named by the side that lies below it in `topology`, or else by the smaller. Witnesses
    that are not counted go with the side that has them more often.
    """
    seen: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    for other in alternatives:
        sides = zip(other.clades, other.wholes, strict=True)
        for split, side in dict(zip(_splits(other, counted), sides, strict=True)).items():
            seen[split].append(side)
    drawn = {clade & counted for clade in topology.clades}
    placed, support = members_of(~counted & (1 << topology.n_witnesses) - 1), {}
    for split, found in seen.items():
        if min(map(int.bit_count, split)) > 1:
            family = min(split, key=lambda side: (side not in drawn, side.bit_count(), side))
            full = [clade if clade & counted == family else whole ^ clade for clade, whole in found]
            family |= as_set(
                k for k in placed if 2 * sum(side >> k & 1 for side in full) > len(full)
            )
            support[family] = len(found) / len(alternatives)
    return support


def ancestry_chances(alternatives: Sequence[Topology]) -> dict[Link, float]:
    """For each (ancestor, descendant), the share of the alternatives that have it so."""
    n, lines = alternatives[0].n_witnesses, Counter[tuple[int, int]]()
    for other in alternatives:
        lines.update(pair for pair in enumerate(other.heirs[:n]) if pair[1].bit_count() > 1)
    votes = np.zeros((n, n), np.int32)
    rows = as_rows([line for _, line in lines], n)
    for ((ancestor, _), count), row in zip(lines.items(), rows, strict=True):
        votes[ancestor, row] += count
    np.fill_diagonal(votes, 0)
    pairs = np.argwhere(votes).tolist()
    return {(first, second): votes[first, second] / len(alternatives) for first, second in pairs}


def root_chances(topology: Topology, alternatives: Sequence[Topology], counted: int) -> Floats:
    """The shares of the alternatives that begin at each node, and in a lost copy just above it.

    A lost root is matched by its branches: to the edge that is most like its largest one.
    """
    n, chances = topology.n_witnesses, np.zeros((2, len(topology.parents)))
    roots = Counter[tuple[int, int, bool]]()
    for other in alternatives:
        for root in np.flatnonzero(other.parents == NO_PARENT).tolist():
            while root >= n and len(branches := _branches(other, root, counted)) == 1:
                root = branches[0]
            if root < n:
                chances[0, root] += 1
            elif branches:
                largest = max(
                    (other.clades[each] & counted for each in branches), key=int.bit_count
                )
                roots[other.clades[root] & counted, largest, len(branches) == 2] += 1

    above, below = topology.parents.tolist(), [clade & counted for clade in topology.clades]
    copies = children_of(above)
    passed = [
        node >= n and sum(bool(below[each]) for each in copies[node]) == 1 + (above[node] < 0)
        for node in range(len(above))
    ]
    edges = [
        node for node in top_down(topology.parents) if above[node] != NO_PARENT and not passed[node]
    ]
    for (whole, branch, within), count in roots.items():
        misfits = [
            ((below[node] ^ side).bit_count(), place, node, side == branch)
            for place, node in enumerate(edges)
            for side in (branch, whole ^ branch)
            if below[node] & whole
        ]
        if misfits:
            *_, node, faces_down = min(misfits)
            line = [above[node]]
            while passed[line[-1]] and above[line[-1]] != NO_PARENT:
                line.append(above[line[-1]])
            # A lost copy that the edge only passes through stands for any within it.
            on_the_way = [each for each in line if passed[each]]
            if within:
                chances[(0, on_the_way[-1]) if on_the_way else (1, node)] += count
            else:
                chances[0, line[-1] if faces_down else node] += count
    return chances / len(alternatives)


def _branches(topology: Topology, node: int, counted: int) -> list[int]:
    copies = np.flatnonzero(topology.parents == node).tolist()
    return [copy for copy in copies if topology.clades[copy] & counted]
