"""Where the nodes of an unrooted stemma go. Needs no matplotlib.

Each tree spreads from its middle. Seen from a node, each of its branches fills a sector of its
own, with equal daylight between them (Felsenstein's idea), so nothing crosses or touches. Edges are
only as long as that needs, and mean nothing.

Points are complex numbers, and lengths are in typographic points.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mdltable.arrays import Floats, Ints
from mdltable.plots.stemmata.layout import families, place_nodes
from mdltable.results.stemmata.stemma import Stemma
from mdltable.table.stemmata.forest import NO_PARENT, top_down

Points = NDArray[np.complex128]

# A node's branches share this angle. The rest is left to the edge that leads to it.
WIDEST_FAN = np.radians(250)
MOST_DAYLIGHT = np.radians(25)
SHORTEST_EDGE, BETWEEN_TREES = 9, 14
# An edge takes up room as a string of beads with this radius.
BEAD = 3
NO_NODE = -1
CLEARANCE = 4
# Sliding compares every disc with every other, so vast branches stay where their sectors put them.
_MOST_PAIRS = 10_000_000
# What may be added to an edge, and the lengths that a radian may be worth.
_EXTRA_LENGTHS = np.append(0, np.geomspace(2, 1e6, 100))
_PRICES = np.append(1e-9, np.geomspace(1, 1e9, 200))


@dataclass(frozen=True, eq=False)
class Branch:
    """Discs that cover a subtree, whose top is at 0 and whose stem comes from the left."""

    centres: Points
    radii: Floats
    nodes: Ints

    @staticmethod
    def joined(parts: "list[Branch]") -> "Branch":
        """The discs of all the parts."""
        return Branch(
            np.concatenate([part.centres for part in parts]),
            np.concatenate([part.radii for part in parts]),
            np.concatenate([part.nodes for part in parts]),
        )

    def on_stem(self, start: float, length: float, turn: complex) -> "Branch":
        """Moved out to `length` on a stem that begins at `start`, and turned about 0."""
        beads = np.arange(start + BEAD, length - self.radii[0], 2 * BEAD)
        return Branch(
            turn * np.append(self.centres + length, beads),
            np.append(self.radii, np.full(len(beads), BEAD)),
            np.append(self.nodes, np.full(len(beads), NO_NODE)),
        )

    def nearest(self, length: float, others: "Branch", turn: complex) -> float:
        """The length to which a stem can shrink before the branch comes near the `others`."""
        apart = (others.centres / turn)[:, None] - self.centres
        reach = (others.radii[:, None] + self.radii + CLEARANCE) ** 2 - apart.imag**2
        ahead = (reach > 0) & (apart.real < length)
        return min(length, float(np.max(apart.real[ahead] + np.sqrt(reach[ahead]), initial=0)))

    def sectors(self, lengths: Floats, clear: float) -> tuple[Floats, Floats]:
        """The angles between which it is seen from the far end of a stem of each length.

        They are infinite if it comes within `clear` of that end.
        """
        seen = self.centres + lengths[:, None]
        distances, angles = np.abs(seen), np.angle(seen)
        half = np.arcsin(self.radii / np.maximum(distances, self.radii))
        half[distances < self.radii + clear] = np.inf
        return (angles - half).min(axis=1), (angles + half).max(axis=1)


def spread_nodes(stemma: Stemma, radii: Floats, numbers: Floats) -> tuple[Points, Points]:
    """The centre of each node, and of the number on the edge from its exemplar.

    `radii` and `numbers` are the room that the two need; 0 where there is no number.
    """
    parents, children = families(stemma)
    turn = place_nodes(stemma)["order"].to_numpy()
    around = [
        [parent] * (parent != NO_PARENT) + sorted(brood, key=turn.__getitem__)
        for parent, brood in zip(parents, children, strict=False)
    ]
    sizes = np.ones(len(parents), dtype=np.int64)
    for node in reversed(top_down(np.array(parents))):
        sizes[node] += sizes[children[node]].sum()
    trees = []
    for root in sorted(children[-1], key=lambda root: -sizes[root]):
        middle = root
        while heavy := [each for each in children[middle] if 2 * sizes[each] > sizes[root]]:
            middle = heavy[0]
        trees.append(_lying(_grown(middle, around, parents, radii, numbers)))
    places = np.zeros(2 * len(parents), dtype=complex)
    for tree, shift in zip(trees, _shelved(trees), strict=True):
        places[tree.nodes] = tree.centres + shift
    return places[: len(parents)], places[len(parents) :]


def _grown(
    middle: int, around: list[list[int]], parents: list[int], radii: Floats, numbers: Floats
) -> Branch:
    """One tree's labels, from its leaves inwards. The number above node i counts as node i + n."""
    walk = [(middle, NO_NODE, around[middle])]
    for node, _, outer in walk:
        for each in outer:
            back = around[each].index(node)
            walk.append((each, node, around[each][back + 1 :] + around[each][:back]))
    branches: dict[int, Branch] = {}
    for node, inner, outer in reversed(walk):
        parts = [Branch(np.zeros(1, complex), radii[[node]], np.array([node]))]
        if outer:
            parts += _fanned([branches.pop(each) for each in outer], radii[node], node == middle)
        copy = node if parents[node] == inner else inner
        if node != middle and numbers[copy]:
            centre = -radii[node] - BEAD - numbers[[copy]] + 0j
            parts.append(Branch(centre, numbers[[copy]], np.array([copy + len(parents)])))
        branches[node] = Branch.joined(parts)
    tree = branches[middle]
    named = tree.nodes != NO_NODE
    return Branch(tree.centres[named], tree.radii[named], tree.nodes[named])


def _fanned(branches: list[Branch], radius: float, all_round: bool) -> list[Branch]:
    """The branches around a node, on the shortest stems at which their sectors fit."""
    room = 2 * np.pi if all_round else WIDEST_FAN
    lengths = np.array([radius + SHORTEST_EDGE + b.radii[0] + _EXTRA_LENGTHS for b in branches])
    sectors = np.array(
        [b.sectors(own, radius + BEAD) for b, own in zip(branches, lengths, strict=True)]
    )
    spans, each = np.diff(sectors, axis=1)[:, 0], np.arange(len(branches))
    bulk = np.array([len(branch.nodes) for branch in branches])
    # A large branch on a long stem costs more paper than a small one.
    paper = np.sqrt(bulk)[:, None] * lengths
    for price in _PRICES:
        chosen = np.argmin(paper + price * spans, axis=1)
        if spans[each, chosen].sum() <= room:
            break
    stems, (low, high) = lengths[each, chosen], sectors[each, :, chosen].T
    spare = room - np.sum(high - low)
    daylight = spare / len(each) if all_round else min(spare / max(len(each) - 1, 1), MOST_DAYLIGHT)
    angles = np.cumsum(high - low + daylight) - high
    # The bulk of the fan points straight on, as far as its room allows.
    angles -= np.average(angles, weights=bulk)
    angles += max(-room / 2 - (angles + low)[0], 0) - max((angles + high)[-1] - room / 2, 0)
    return _drawn_in(branches, stems, lengths[:, 0], np.exp(1j * angles), radius, all_round)


def _drawn_in(
    branches: list[Branch],
    stems: Floats,
    least: Floats,
    turns: Points,
    radius: float,
    all_round: bool,
) -> list[Branch]:
    """Sectors waste room, so each branch slides back along its stem until something is near."""
    placed = [
        branch.on_stem(radius, stem, turn)
        for branch, stem, turn in zip(branches, stems, turns, strict=True)
    ]
    pairs = sum(len(b.nodes) for b in placed) * sum(len(b.nodes) for b in branches)
    if len(placed) == 1 or pairs > _MOST_PAIRS:
        return placed
    fixed = [Branch(np.zeros(1, complex), np.array([radius + BEAD]), np.array([NO_NODE]))]
    if not all_round:
        fixed.append(fixed[0].on_stem(radius, max(np.abs(b.centres).max() for b in placed), -1))
    for one in sorted(range(len(placed)), key=lambda one: len(branches[one].nodes)):
        others = Branch.joined([*fixed, *placed[:one], *placed[one + 1 :]])
        stem = max(least[one], branches[one].nearest(stems[one], others, turns[one]))
        placed[one] = branches[one].on_stem(radius, stem, turns[one])
    return placed


def _lying(tree: Branch) -> Branch:
    """The tree, turned to take the least paper while wider than tall, with its corner at 0."""
    turned = np.exp(1j * np.radians(np.arange(0, 180, 3)))[:, None] * tree.centres
    width, height = np.ptp(turned.real, axis=1), np.ptp(turned.imag, axis=1)
    best = turned[np.argmin(width * height + height**2)]
    corner = complex(np.min(best.real - tree.radii), np.min(best.imag - tree.radii))
    return Branch(best - corner, tree.radii, tree.nodes)


def _shelved(trees: list[Branch]) -> list[complex]:
    """A corner for each tree, in rows of about the same width."""
    widths = np.array([np.max(t.centres.real + t.radii) for t in trees]) + BETWEEN_TREES
    heights = np.array([np.max(t.centres.imag + t.radii) for t in trees]) + BETWEEN_TREES
    page = max(widths.max(), np.sqrt(2 * widths @ heights))
    corners, x, y, floor = [], 0.0, 0.0, 0.0
    for width, height in zip(widths, heights, strict=True):
        if x + width > page:
            x, y = 0.0, floor
        corners.append(complex(x, y))
        x, floor = x + width, max(floor, y + height)
    return corners
