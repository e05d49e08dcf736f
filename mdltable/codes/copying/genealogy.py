"""A stemma under the copying code: its nodes, its messages, and the habits fitted to it."""

import math
from collections.abc import Iterator
from copy import copy

import numpy as np

from mdltable.arrays import Bools, Floats, Ints, Records
from mdltable.codes.copying import messages
from mdltable.codes.copying.blend import BLEND_NATS, Blend, best_blend
from mdltable.codes.copying.characters import AT_HOME, N_GROUPS, UNKNOWN, Characters
from mdltable.codes.copying.habits import Events, Habits
from mdltable.codes.copying.messages import BELIEF, INSIDE, UP
from mdltable.codes.copying.rates import (
    EDGE,
    FIXED_EDGE,
    MOST_GENERATIONS,
    ROOT_EDGE,
    Scribes,
    refit_edges,
)
from mdltable.codes.copying.shape import shape_nats, size_nats
from mdltable.tune import T

NO_NODE = -1


class Genealogy:
    """Nodes are the witnesses in their order, then `home`, then lost copies and helpers.

    `home` is the text of home states, of which each root is sent as a copy. A run of lost copies
    without branches is one edge of several generations.

    A contaminated copy hangs from a *blend*, a node without a parent that mixes two exemplars.
    Under each exemplar the blend has a *tap*: a leaf that reads its text, and that passes up what
    the contaminated copy says of it.
    """

    def __init__(self, characters: Characters, n_loci: int, capacity: int) -> None:
        self.characters, self.rows, self.n_loci = characters, characters.rows, n_loci
        self.owner = characters.owner[characters.role]
        self.home = n_witnesses = len(characters.states)
        self.children: dict[int, list[int]] = {node: [] for node in range(n_witnesses + 1)}
        self.parent: dict[int, int] = dict.fromkeys(self.children, NO_NODE)
        self.taps: dict[int, tuple[int, int]] = {}
        self.blend_of: dict[int, int] = {}
        self.tap_evidence: dict[int, Floats] = {}
        self.blends: dict[int, Blend] = {}
        self.spare = list(range(capacity - 1, n_witnesses, -1))

        self.states = np.full((capacity, characters.states.shape[1]), UNKNOWN, dtype=np.int8)
        self.states[:n_witnesses], self.states[self.home] = characters.states, AT_HOME
        self.texts = np.zeros_like(self.states)
        self.edges = np.zeros(capacity, dtype=EDGE)
        self.edges["parent"] = NO_NODE
        self.vectors = np.empty((capacity, 3, len(characters.role)), dtype=np.float32)
        self.scribes = Scribes.usual(n_witnesses)
        self.use(Habits.usual(characters))

    def fork(self) -> "Genealogy":
        """A genealogy to experiment on. The two share their messages, so refresh on switching."""
        twin = copy(self)
        for name in "parent", "taps", "blend_of", "tap_evidence", "blends", "spare", "edges":
            setattr(twin, name, copy(getattr(self, name)))
        twin.children = {node: children.copy() for node, children in self.children.items()}
        return twin

    def use(self, habits: Habits) -> None:
        """Adopt new habits. The messages are out of date until the next `refresh`."""
        self.habits = habits
        self.table, self.listed_nats = habits.table(self.characters)
        self.sources = habits.sources(self.characters)

    def add_node(self) -> int:
        """A new node, not yet attached."""
        node = self.spare.pop()
        self.children[node], self.parent[node] = [], NO_NODE
        self.edges[node] = np.zeros((), EDGE)
        self.edges["parent"][node] = NO_NODE
        return node

    def drop_node(self, node: int) -> None:
        """Remove a node that has no children."""
        self.attach(node, NO_NODE)
        del self.children[node], self.parent[node]
        self.spare.append(node)

    def attach(self, node: int, parent: int, generations: int | None = None) -> None:
        """Give a node its parent, and with `generations` a fresh edge."""
        if self.parent[node] != NO_NODE:
            self.children[self.parent[node]].remove(node)
        if parent != NO_NODE:
            self.children[parent].append(node)
        self.parent[node] = self.edges["parent"][node] = parent
        if generations is not None:
            generations = ROOT_EDGE if parent == self.home else generations
            self.edges["generations"][node] = generations
            self.edges["rates"][node] = self.scribes.rates * (generations != FIXED_EDGE)

    def add_blend(self, first: int, second: int) -> int:
        """A blend of two nodes, as yet without a child."""
        blend, *taps = (self.add_node() for _ in range(3))
        self.taps[blend] = taps[0], taps[1]
        for tap, exemplar in zip(taps, (first, second), strict=True):
            self.attach(tap, exemplar, FIXED_EDGE)
            self.blend_of[tap] = blend
        return blend

    def drop_blend(self, blend: int) -> None:
        """Remove a blend that has no child, and its taps."""
        for tap in self.taps.pop(blend):
            del self.blend_of[tap]
            self.tap_evidence.pop(tap, None)
            self.drop_node(tap)
        self.blends.pop(blend, None)
        self.drop_node(blend)

    def prune(self, node: int) -> None:
        """Remove a lost copy that is left with one child or none, and so on upward."""
        while node in self.parent and self.is_lost(node) and len(self.children[node]) < 2:
            parent = self.parent[node]
            if parent in self.taps and not self.children[node]:
                return
            for child in self.children[node].copy():
                self.attach(child, parent, FIXED_EDGE if child in self.blend_of else 1)
            self.drop_node(node)
            node = parent

    def is_lost(self, node: int) -> bool:
        """Whether the node is a lost copy, rather than a witness or a helper."""
        return node > self.home and node not in self.taps and node not in self.blend_of

    def below(self, top: int) -> list[int]:
        """A node and its descendants as far as any tap, parents first."""
        order = [top]
        for node in order:
            order.extend(self.children[node])
        return order

    def descendants(self, node: int) -> set[int]:
        """A node and all that descends from it, through contamination too."""
        tops, found = [node], set()
        for top in tops:
            found.update(part := self.below(top))
            tops += {self.blend_of[tap] for tap in self.blend_of.keys() & part} - {*tops}
        return found

    def parts(self) -> Iterator[list[int]]:
        """The nodes below `home` and below each blend, each part after those that it taps."""
        tops, reached = [self.home], set()
        for top in tops:
            yield (order := self.below(top))
            for tap in (node for node in order if node in self.blend_of):
                reached.add(tap)
                if reached.issuperset(self.taps[self.blend_of[tap]]):
                    tops.append(self.blend_of[tap])

    def order(self) -> Ints:
        """Every node, after all that it descends from."""
        return np.array([node for part in self.parts() for node in part])

    @property
    def n_lost(self) -> int:
        """Lost copies, with those inside edges of several generations."""
        generations = self.edges["generations"][list(self.parent)]
        branching = len(self.parent) - self.home - 1 - 3 * len(self.taps)
        return branching + int(np.maximum(generations - 1, 0).sum())

    @property
    def lost_nats(self) -> float:
        """What one more lost copy adds to the cost of the shape."""
        n_named, n_lost = self.home + len(self.taps), self.n_lost
        return T("lostc", 1.0) + (size_nats(n_named, n_lost + 2) - size_nats(n_named, n_lost)) / 2

    @property
    def blend_nats(self) -> float:
        """What naming a contaminated copy and its way of blending costs."""
        return math.log(2 * (self.home + self.n_lost)) + BLEND_NATS

    def prior(self) -> Records:
        """The prior of an edge's rates and generations; see `Scribes.prior`."""
        most = max(MOST_GENERATIONS, int(self.edges["generations"].max()))
        return self.scribes.prior(most, self.lost_nats)

    def cavity(self, node: int) -> Floats:
        """The belief about a node's parent, without what the node itself says."""
        belief = self.vectors[self.parent[node], BELIEF].copy()
        messages.absorb(belief, self.vectors[node, UP], True, self.rows, self.table)
        return belief

    def agreement(self, belief: Floats, likelihood: Floats) -> Floats:
        """For each character, the chance of some evidence under a belief."""
        return np.bincount(self.owner, belief * likelihood)

    def by_locus(self, chances: Floats) -> Floats:
        """The weighted log of the characters' chances, summed for each locus."""
        weight = self.table[messages.WEIGHT, : len(chances)]
        return np.bincount(self.characters.locus, weight * np.log(chances), self.n_loci)

    def refresh(self, *, feedback: bool = True) -> float:
        """Recompute every message and tally, and return the log-likelihood.

        Without `feedback`, taps pass nothing up. Each part is then sent given the parts before
        it, and the result is the length of a code.
        """
        parts = [np.array(part) for part in self.parts()]
        arrays = self.edges, self.vectors, self.sources, self.rows, self.table
        wanted, total = np.ones(len(self.edges), dtype=np.bool_), 0.0
        for node in self.parent:
            messages.observe(self.states[node], self.vectors[node, INSIDE], self.rows)
        for tap, evidence in self.tap_evidence.items() if feedback else ():
            self.vectors[tap, INSIDE] = evidence
        for part in parts:
            total += messages.rise(part, *arrays)
            if part[0] != self.home:
                total += self._mix(part[0])
            messages.descend(part, wanted, *arrays)
        for node in self.parent:
            self.reconstruct(node)
        return total

    def reconstruct(self, node: int) -> None:
        """Bring the node's line of `texts` up to date with its belief."""
        messages.likeliest(self.vectors[node, BELIEF], 0.0, self.texts[node], self.rows, self.table)

    def _mix(self, blend: int) -> float:
        """Give a blend the belief of its exemplars, and return the log-likelihood of its part."""
        owner, inside = self.owner, self.vectors[blend, INSIDE]
        cavities = [self.cavity(tap) for tap in self.taps[blend]]
        chances = [self.agreement(cavity, inside) for cavity in cavities]
        first, second = map(self.by_locus, chances)
        found = self.blends[blend] = best_blend(second - first)
        locus = self.characters.locus[owner]
        share, taken = (chance.astype(np.float32)[locus] for chance in (found.expected, found.taken))
        # Each exemplar hears the copy in proportion to its part in it, so nothing counts twice.
        for tap, part in zip(self.taps[blend], (1 - taken, taken), strict=True):
            self.tap_evidence[tap] = (inside + messages.LEAK) ** part
        mixture = (1 - share) * cavities[0] + share * cavities[1] + messages.LEAK
        messages.absorb(inside, mixture, False, self.rows, self.table)
        return float(first.sum()) + found.gain

    def settle(self, *, free: bool) -> None:
        """Refit the edges to their last tallies, and refresh. `free` edges choose generations."""
        prior = self.prior()
        refit_edges(self.order(), self.edges, prior, free, prior.copy())
        self.refresh()

    def learn(self, *, free: bool) -> None:
        """One round of fitting everything but the shape, from fresh messages to fresh messages."""
        order = self.order()
        copies = order[self.edges["generations"][order] > 0]
        for _ in range(T("em", 2)):
            self.scribes = self.scribes.refitted(self.edges[copies], self.prior(), free=free)
        prior = self.prior()
        refit_edges(order, self.edges, prior, free, prior.copy())
        # Rates of change are shares of all the tradition's changes, so they sum to 1.
        scale = np.ones(2 * N_GROUPS)
        scale[:N_GROUPS] = 1 / self.edges["rates"][order, :N_GROUPS].sum(axis=0)
        self.edges["rates"] *= scale
        self.scribes = Scribes(
            self.scribes.means + np.log(scale).reshape(2, 2), self.scribes.covariances
        )
        self.use(Habits.fitted(self.characters, self._events(order)))
        self.refresh()
        self.settle(free=free)

    def told(self) -> Bools:
        """Nodes × characters: whether the node, or a witness below it, has the character."""
        told = self.states[: max(self.parent) + 1] != UNKNOWN
        for node in self.order()[::-1].tolist():
            if self.parent[node] != NO_NODE:
                told[self.parent[node]] |= told[node]
        return told

    def _events(self, order: Ints) -> Events:
        """Count what happens along the edges of the likeliest texts, where a witness can tell."""
        characters, told = self.characters, self.told()
        nodes = order[
            (self.edges["generations"][order] != FIXED_EDGE) & (self.edges["parent"][order] >= 0)
        ]
        roles = self.texts[order]
        roles ^= (roles < 2) & (self.texts[self.home] == 1)
        line = np.empty(len(self.edges), dtype=np.int64)
        line[order] = np.arange(len(order))
        before, after = roles[line[self.edges["parent"][nodes]]], roles[line[nodes]]
        told = told[nodes]
        n_states = len(characters.owner)
        # A change to a state that the family line had before is a mend; any other is an origin.
        edge, character = np.nonzero(told & (before != after))
        old, new = (characters.place[character, text[edge, character]] for text in (before, after))
        _, first = np.unique(new, return_index=True)
        source = characters.owner.copy()
        source[new[first]] = old[first]
        source[: len(characters.tier)] = np.arange(len(characters.tier))
        back = (source[old] == new) & (source[new] != old) | (after[edge, character] == 0)
        arose = np.bincount(new[~back], minlength=n_states)
        mended = np.bincount(old[back], minlength=n_states)
        # Back from roles to the states themselves.
        swapped = np.flatnonzero(self.texts[self.home] == 1)
        actual = np.arange(n_states)
        actual[swapped], actual[characters.place[swapped, 1]] = characters.place[swapped, 1], swapped
        source = np.where(actual == np.arange(n_states), actual[source], characters.owner)
        edge, character = np.nonzero(told & (before > 0))
        place = characters.place[character, before[edge, character]]
        met = np.bincount(place, minlength=n_states)
        rates = self.edges["rates"][nodes[edge], N_GROUPS + characters.group[character]]
        rate = (np.bincount(place, rates, n_states) + 1e-3) / (met + 1e-3)
        return Events(arose.astype(float), mended, met - mended, rate, source)

    def nats(self) -> dict[str, float]:
        """The length of the code by part, with the rates and habits as they stand."""
        copying = self.listed_nats - self.refresh(feedback=False)
        order = self.order()
        n_children = (len(self.children[node]) for node in order if node != self.home)
        return {
            "shape": shape_nats(self.home + len(self.taps), self.n_lost, n_children),
            "contamination": len(self.taps) * self.blend_nats + math.log(2),
            "habits": self.habits.nats,
            "rates": float(self.edges["nats"][order].sum()) + self.scribes.nats(len(order)),
            "copying": copying,
        }
