"""A stemma under the copying code: its messages, and the rates and traits fitted to it."""

import math

import numpy as np

from mdltable.arrays import Bools, Floats, Records
from mdltable.codes.stemmata.copying import messages
from mdltable.codes.stemmata.copying.blend import BLEND_NATS, best_blend
from mdltable.codes.stemmata.copying.characters import Characters
from mdltable.codes.stemmata.copying.events import Events, count_events
from mdltable.codes.stemmata.copying.layers import SUBSTANTIVE, UNKNOWN
from mdltable.codes.stemmata.copying.messages import AT_HOME, BELIEF, INSIDE, UP, WEIGHT
from mdltable.codes.stemmata.copying.pedigree import NO_NODE, Mixture, Pedigree
from mdltable.codes.stemmata.copying.rates import (
    CHANGE,
    FIXED_EDGE,
    MENDING,
    MOST_GENERATIONS,
    refit_edges,
)
from mdltable.codes.stemmata.copying.shape import run_nats, shape_nats, size_nats
from mdltable.codes.stemmata.copying.traits import Traits


class Genealogy(Pedigree):
    """A pedigree with a text at each node.

    Attributes
    ----------
    states, texts
        Nodes × characters: what is observed, and what is likeliest.
    vectors, rows, links, table
        See `messages`.
    """

    def __init__(self, characters: Characters, n_loci: int, capacity: int) -> None:
        super().__init__(len(characters.states), capacity)
        self.characters, self.rows, self.n_loci = characters, characters.rows, n_loci
        self.owner = characters.owner[characters.role]
        self.states = np.full((capacity, len(characters.locus)), UNKNOWN, dtype=np.int8)
        self.states[: self.home], self.states[self.home] = characters.states, AT_HOME
        self.texts = np.zeros(self.states.shape, dtype=np.int8)
        self.vectors = np.empty((capacity, 3, len(characters.role)), dtype=np.float32)
        self.use(Traits.usual(characters))

    def use(self, traits: Traits) -> None:
        """Adopt new traits. The messages are out of date until the next `refresh`."""
        self.traits = traits
        self.table, self.links = traits.table(), traits.links

    @property
    def lost_nats(self) -> float:
        """What one more lost copy adds to the cost of the shape."""
        n_named, n_lost = self.home + len(self.taps), self.n_lost
        return (size_nats(n_named, n_lost + 2) - size_nats(n_named, n_lost)) / 2

    @property
    def blend_nats(self) -> float:
        """What naming a contaminated copy and its way of blending costs."""
        return math.log(2 * (self.home + self.n_lost)) + BLEND_NATS

    def prior(self) -> Records:
        """The prior of an edge's rates and generations; see `Scribes.prior`."""
        most = max(MOST_GENERATIONS, int(self.edges["generations"].max()))
        return self.scribes.prior(most, self.lost_nats)

    def absorb(self, vector: Floats, message: Floats, *, undo: bool = False) -> float:
        """Multiply a vector by a message, or divide; see `messages.absorb`."""
        return messages.absorb(vector, message, undo, self.rows, self.table)

    def lifted(self, inside: Floats, rates: Floats) -> Floats:
        """A likelihood, carried up an edge."""
        up = np.empty_like(inside)
        messages.lift(inside, rates, up, self.links, self.rows, self.table)
        return up

    def cavity(self, node: int) -> Floats:
        """The belief about a node's parent, without what the node itself says."""
        belief: Floats = self.vectors[self.parent[node], BELIEF].copy()
        self.absorb(belief, self.vectors[node, UP], undo=True)
        return belief

    def agreement(self, belief: Floats, likelihood: Floats) -> Floats:
        """For each character, the chance of some evidence under a belief. It is never zero."""
        return np.asarray(np.bincount(self.owner, belief * likelihood) + messages.TINY, float)

    def by_locus(self, chances: Floats) -> Floats:
        """The weighted log of the characters' chances, summed for each locus."""
        weight = self.table[WEIGHT, : len(chances)]
        logs = np.bincount(self.characters.locus, weight * np.log(chances), self.n_loci)
        return np.asarray(logs, float)

    def refresh(self, *, feedback: bool = True) -> float:
        """Recompute every message and tally, and return the log-likelihood.

        Without `feedback`, taps pass nothing up. Each part is then sent given the parts before
        it, and the result is the length of a code.
        """
        parts = [np.array(part) for part in self.parts()]
        arrays = self.edges, self.vectors, self.links, self.rows, self.table
        wanted, total = np.ones(len(self.edges), dtype=np.bool_), 0.0
        for node in self.parent:
            messages.observe(self.states[node], self.vectors[node, INSIDE], self.rows)
        for blend, mixture in self.mixtures.items() if feedback else ():
            self.vectors[list(self.taps[blend]), INSIDE] = mixture.evidence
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
        inside, locus = self.vectors[blend, INSIDE], self.characters.locus
        cavities = [self.cavity(tap) for tap in self.taps[blend]]
        chances = [self.agreement(cavity, inside) for cavity in cavities]
        first, second = map(self.by_locus, chances)
        found = best_blend(second - first)
        words = self.table[WEIGHT, : len(locus)] * (self.characters.group == SUBSTANTIVE)
        mixed = chances[0] + found.expected[locus] * (chances[1] - chances[0])
        lead = min(words @ np.log(mixed / chance) for chance in chances)
        # Each exemplar hears the copy in proportion to its part in it, so nothing counts twice.
        taken = found.taken.astype(np.float32)[locus[self.owner]]
        evidence = [(inside + messages.LEAK) ** part for part in (1 - taken, taken)]
        self.mixtures[blend] = Mixture(found.taken > 0.5, lead, evidence)
        share = found.expected.astype(np.float32)[locus[self.owner]]
        self.absorb(inside, (1 - share) * cavities[0] + share * cavities[1] + messages.LEAK)
        return float(first.sum()) + found.gain

    def settle(self, *, free: bool) -> None:
        """Refit the edges to their last tallies, and refresh. `free` edges choose generations."""
        self._refit_edges(free=free)
        self.refresh()

    def learn(self, *, free: bool) -> None:
        """One round of fitting everything but the shape, from fresh messages to fresh messages."""
        order = self.order()
        copies = self.edges[order[self.edges["generations"][order] > 0]]
        for _ in range(2):
            self.scribes = self.scribes.refitted(copies, self.prior(), free=free)
        self._refit_edges(free=free)
        # Rates of change are shares of all the tradition's changes, so they sum to 1.
        factors = 1 / self.edges["rates"][order, CHANGE].sum(axis=0)
        self.edges["rates"][:, CHANGE] *= factors
        self.scribes = self.scribes.scaled(factors)
        self.use(self.traits.refitted(self._events()))
        self.refresh()
        self.settle(free=free)

    def _refit_edges(self, *, free: bool) -> None:
        prior = self.prior()
        refit_edges(self.order(), self.edges, prior, free, np.empty_like(prior))

    def _events(self) -> Events:
        order = self.order()
        edges = self.edges[order]
        copied = (edges["generations"] != FIXED_EDGE) & (edges["parent"] != NO_NODE)
        nodes, edges = order[copied], edges[copied]
        ends = self.texts[edges["parent"]], self.texts[nodes], self.told()[nodes]
        return count_events(
            self.characters, self.texts[self.home], *ends, edges["rates"][:, MENDING]
        )

    def told(self) -> Bools:
        """Nodes × characters: whether the node, or a witness below it, has the character."""
        told = self.states[: max(self.parent) + 1] != UNKNOWN
        for node in self.order()[::-1].tolist():
            if self.parent[node] != NO_NODE:
                told[self.parent[node]] |= told[node]
        return np.asarray(told)

    def nats(self) -> dict[str, float]:
        """The length of the code by part, with the rates and traits as they stand."""
        copying = self.traits.listing_nats - self.refresh(feedback=False)
        order, groups = self.order(), np.unique(self.rows["group"])
        n_children = (len(self.children[node]) for node in order if node != self.home)
        runs = sum(map(run_nats, self.edges["generations"][order].tolist()))
        return {
            "shape": shape_nats(self.home + len(self.taps), self.n_lost, n_children) + runs,
            "contamination": len(self.taps) * self.blend_nats + math.log(2),
            "traits": self.traits.nats,
            "rates": float(self.edges["nats"][order].sum()) + self.scribes.nats(len(order), groups),
            "copying": copying,
        }

    def total_nats(self) -> float:
        """The sum of `nats`."""
        return sum(self.nats().values())

    def words_nats(self) -> float:
        """The length of the code without accidentals, and without the naming of blends."""
        words = self.fork()
        words.table = self.table.copy()
        words.table[WEIGHT, np.flatnonzero(self.characters.group != SUBSTANTIVE)] = 0
        return words.total_nats() - len(self.taps) * self.blend_nats
