"""The bits of a given stemma. Found stemmata and editors' own are priced by this one routine."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.stemmata.copying import messages
from mdltable.codes.stemmata.copying.genealogy import Genealogy
from mdltable.codes.stemmata.copying.graph import Exemplars, genealogy_of, oldest_first
from mdltable.codes.stemmata.copying.inventory import lacunae_bits, readings_bits
from mdltable.codes.stemmata.copying.layers import UNKNOWN
from mdltable.codes.stemmata.copying.reconstruction import likeliest_readings
from mdltable.codes.stemmata.copying.volumes import Volume
from mdltable.parallel import progress
from mdltable.search.stemmata.descent import Contamination, Descent
from mdltable.search.stemmata.parsimony import fewest_changes
from mdltable.table.collation import LACUNA
from mdltable.table.forest import NO_PARENT, top_down

LEARNING_ROUNDS = 4
BITS_PER_NAT = 1 / math.log(2)
PART_NAMES = {
    "shape": "stemma",
    "contamination": "contamination",
    "traits": "traits of readings",
    "rates": "rates of scribes (estimate)",
    "copying": "copying (estimate)",
}


@dataclass(frozen=True, eq=False)
class Priced:
    """A stemma with its rates and traits fitted to one volume, from a fixed start."""

    exemplars: Exemplars
    tree: Genealogy
    chains: dict[int, list[int]]
    parts: dict[str, float]

    @property
    def nats(self) -> float:
        """The length of the code, less the parts that no stemma changes."""
        return sum(self.parts.values())


def price(exemplars: Exemplars, volume: Volume) -> Priced:
    """Fit everything but the stemma itself, which must be in canonical order."""
    tree, chains = genealogy_of(exemplars, volume.characters, len(volume.places))
    tree.refresh()
    tree.settle(free=False)
    for _ in progress(range(LEARNING_ROUNDS), "pricing"):
        tree.learn(free=False)
    parts = tree.nats()
    if tree.taps:
        tree.refresh()
    return Priced(exemplars, tree, chains, parts)


class Account:
    """The bits and the texts of one stemma, gathered volume by volume."""

    def __init__(self, exemplars: Exemplars, volumes: list[Volume]) -> None:
        self.exemplars, self.collation = exemplars, volumes[0].whole
        self.parents = np.array([[*sources, NO_PARENT][0] for sources in exemplars])
        codes = self.collation.codes
        if sum(len(volume.places) for volume in volumes) < codes.shape[1]:
            self.texts = fewest_changes(codes, self.parents)  # for the loci of no weight
        else:
            self.texts = np.empty((len(exemplars), codes.shape[1]), dtype=np.int16)
        self.bits = np.zeros(len(exemplars))
        self.ledger: dict[str, float] = defaultdict(float)
        self.taken: dict[tuple[int, int], Bools] = {
            (source, copy): np.zeros(codes.shape[1], dtype=bool)
            for copy, sources in enumerate(exemplars)
            for source in sources[1:]
        }

    def enter(self, priced: Priced, volume: Volume) -> None:
        """Add one volume."""
        tree, collation = priced.tree, volume.collation
        self.ledger["readings (estimate)"] += readings_bits(collation, volume.characters)
        self.ledger["lacunae"] += lacunae_bits(collation)
        for part, nats in priced.parts.items():
            earlier = 0.0 if part == "shape" else self.ledger[PART_NAMES[part]]
            self.ledger[PART_NAMES[part]] = earlier + nats * BITS_PER_NAT
        nodes = list(priced.chains)
        copies = [chain[-1] for chain in priced.chains.values()]
        self.texts[np.array(copies)[:, None], volume.places] = likeliest_readings(
            tree, collation, nodes
        )
        self.bits[copies] += _edge_nats(tree, nodes) * BITS_PER_NAT
        self.lost_bits, self.blend_bits = (
            nats * BITS_PER_NAT for nats in (tree.lost_nats, tree.blend_nats)
        )
        self.chains = list(priced.chains.values())
        for node, chain in priced.chains.items():
            blend, left = tree.parent[node], np.ones(len(volume.places), dtype=bool)
            for source in self.exemplars[chain[0]][:0:-1]:
                taken = left & tree.mixtures[blend].second
                self.taken[source, chain[0]][volume.places] = taken
                blend, left = tree.parent[tree.taps[blend][0]], left & ~taken

    def descent(self, root_margin: float | None = None) -> Descent:
        """The whole account.

        Nothing shows which of a run of lost copies made a change, so all are put on its last edge.
        """
        texts, bits = self.texts.copy(), self.bits.copy()
        unbranched = {copy for chain in self.chains for copy in chain[:-1]}
        for copy in (copy for copy in oldest_first(self.exemplars) if copy in unbranched):
            texts[copy], bits[copy] = texts[self.parents[copy]], self.lost_bits
            for source in self.exemplars[copy][1:]:
                np.copyto(texts[copy], texts[source], where=self.taken[source, copy])
        texts[~_attested(self.collation.codes, self.parents)] = LACUNA
        contamination = []
        for (source, copy), taken in self.taken.items():
            differs = (texts[copy] != texts[self.parents[copy]]) & (texts[copy] == texts[source])
            loci = np.flatnonzero(taken & differs)
            contamination.append(Contamination(source, copy, self.blend_bits, loci))
        return Descent(self.parents, bits, dict(self.ledger), contamination, texts, root_margin)


def account_of(exemplars: Exemplars, volumes: list[Volume]) -> Account:
    """Price a stemma in every volume."""
    account = Account(exemplars, volumes)
    for volume in progress(volumes, "volumes"):
        account.enter(price(exemplars, volume), volume)
    return account


def _edge_nats(tree: Genealogy, nodes: list[int]) -> Floats:
    """What each node's rates cost, and its likeliest text given what is known of its parent."""
    told, nats = tree.told(), tree.edges["nats"][nodes]
    evidence = np.empty_like(tree.vectors[0, 0])
    for place, node in enumerate(nodes):
        messages.observe(np.where(told[node], tree.texts[node], UNKNOWN), evidence, tree.rows)
        up = tree.lifted(evidence, tree.edges["rates"][node])
        nats[place] -= tree.absorb(up, tree.vectors[tree.parent[node], messages.BELIEF])
    return np.asarray(np.maximum(nats, 0))


def _attested(codes: Ints, parents: Ints) -> Bools:
    """Nodes × loci: whether any witness in the node's tree has the locus."""
    root = np.arange(len(parents))
    for node in top_down(parents):
        root[node] = node if parents[node] == NO_PARENT else root[parents[node]]
    attested = np.zeros((len(parents), codes.shape[1]), dtype=bool)
    for witness, text in enumerate(codes):
        attested[root[witness]] |= text != LACUNA
    return attested[root]
