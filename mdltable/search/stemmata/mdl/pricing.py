"""The ledger of any stemma, found or given, in the copying code."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.batches import batches_of
from mdltable.codes.stemmata.copying.blend import Blender, contamination_nats
from mdltable.codes.stemmata.copying.characters import Characters, characters_of
from mdltable.codes.stemmata.copying.generations import Generations
from mdltable.codes.stemmata.copying.inventory import lacunae_bits, readings_bits
from mdltable.codes.stemmata.copying.model import (
    Model,
    pattern_nats,
    swept,
    with_better_habits,
    with_generations,
)
from mdltable.codes.stemmata.copying.patterns import patterns_of
from mdltable.codes.stemmata.copying.reconstruction import Reconstruction
from mdltable.codes.stemmata.copying.scribes import Scribes
from mdltable.codes.stemmata.copying.shape import branching_nats
from mdltable.codes.stemmata.copying.tree import resolved
from mdltable.codes.stemmata.difference import bits_per_word
from mdltable.search.stemmata.mdl import effort
from mdltable.search.stemmata.mdl.fitting import NEVER, first_model, parsimonious
from mdltable.table.stemmata.collation import Collation
from mdltable.table.stemmata.forest import NO_PARENT, descendants, lineage, tops
from mdltable.table.stemmata.topology import Topology

READINGS, LACUNAE, STEMMA = "readings (estimate)", "lacunae", "stemma"
CONTAMINATION, HABITS = "contamination (estimate)", "traits of readings"
RATES, COPYING = "rates of scribes (estimate)", "copying (estimate)"
PARTS = READINGS, LACUNAE, STEMMA, CONTAMINATION, HABITS, RATES, COPYING


class Tradition:
    """A collation whose witnesses are in order of content, with the weight of each locus."""

    def __init__(self, collation: Collation, weights: Floats, sequences: bool) -> None:
        self.collation, self.weights, self.sequences = collation, weights, sequences
        self._characters: dict[object, Characters] = {}

    def batches(self, members: Ints) -> list[Ints]:
        """The loci of each batch, for these witnesses."""
        return batches_of(self.collation.take_witnesses(members), self.weights)

    def characters(self, members: Ints, loci: Ints, original: Mapping[int, str]) -> Characters:
        """The characters of some witnesses at some loci. The last asked for are remembered."""
        key = members.tobytes(), loci.tobytes(), len(original)
        if key not in self._characters:
            part = self.collation.take_loci(loci).take_witnesses(members)
            chosen = {
                place: original[at] for place, at in enumerate(loci.tolist()) if at in original
            }
            self._characters = {
                key: characters_of(part, self.weights[loci], chosen, self.sequences)
            }
        return self._characters[key]


@dataclass(frozen=True, eq=False)
class Account:
    """A stemma's ledger in bits, and how its part for copying falls on the loci."""

    ledger: dict[str, float]
    by_locus: Floats

    @property
    def bits(self) -> float:
        """The whole length."""
        return math.fsum(self.ledger.values())


def account_of(topology: Topology, tradition: Tradition) -> Account:
    """Each tree of the stemma is a text of its own, with its own list of readings."""
    collation, parents = tradition.collation, topology.parents
    n, top, word_bits = len(collation.witnesses), tops(parents), bits_per_word(collation)
    nats, by_locus = dict.fromkeys(PARTS, 0.0), np.zeros(len(collation.loci))
    nats[LACUNAE] = lacunae_bits(collation) * math.log(2)
    nats[CONTAMINATION] = contamination_nats(len(topology.contamination), n)
    for root in np.unique(top[:n]):
        nodes = np.flatnonzero(top == root)
        members, number = nodes[nodes < n], np.full(len(parents) + 1, NO_PARENT)
        number[nodes] = np.arange(len(nodes))
        nats[READINGS] += readings_bits(collation.take_witnesses(members), word_bits) * math.log(2)
        links = [(number[second], number[copy]) for second, copy in topology.contamination]
        own = Topology(
            number[parents[nodes]], len(members), [link for link in links if min(link) >= 0]
        )
        if len(members) > 1:
            _add_tree(own, members, tradition, nats, by_locus)
    nats[COPYING] = float(by_locus.sum())
    return Account(
        {part: each / math.log(2) for part, each in nats.items()}, by_locus / math.log(2)
    )


def _add_tree(
    topology: Topology,
    members: Ints,
    tradition: Tradition,
    nats: dict[str, float],
    by_locus: Floats,
) -> None:
    """The model is fitted to the first batch, and prices them all."""
    model = None
    for loci in tradition.batches(members):
        characters = tradition.characters(members, loci, {})
        patterns = patterns_of(characters)
        if model is None:
            model = _fitted(topology.parents, characters, tradition.sequences, nats)
        cost = characters.weight * pattern_nats(model, patterns)[patterns.of_character]
        if topology.contamination:
            blender = Blender(model, patterns, Reconstruction(characters, model.tree.parents))
            cost -= _saved(blender, topology)
        by_locus[loci] += np.bincount(characters.locus, cost, len(loci))


def _fitted(
    parents: Ints, characters: Characters, sequences: bool, nats: dict[str, float]
) -> Model:
    """The model of a stemma that is held still, whose costs are added to `nats`."""
    n = characters.states.shape[1]
    below = descendants(parents, n)
    copies = Counter(clade for clade in below if 0 < clade < (1 << n) - 1)
    tree = parsimonious(resolved(parents, n), [characters], sorted(copies), 0)
    generations = np.array([copies[clade] for clade in tree.clades])
    numbers = np.arange(1 + constants.MOST_GENERATIONS)
    allowed = np.minimum(generations, numbers[-1])[:, None] == numbers
    model, patterns = first_model(tree, characters, allowed, sequences), patterns_of(characters)
    weight, still = (
        patterns.pooled(characters.weight),
        np.tile([0, NEVER, NEVER], (len(allowed), 1)),
    )
    for turn in range(effort.ROUNDS - 1):
        model = with_better_habits(model, patterns, weight)
        model, likelihoods = swept(model, patterns, weight, still)
        model, posterior = with_generations(model, likelihoods, allowed)
        model = replace(model, scribes=model.scribes.likely()) if turn else model

    flat = np.ones_like(posterior.bare), np.ones_like(posterior.copied)
    shape = Generations.of(tree, Scribes.unknown(), *flat, allowed).nats
    degrees = np.bincount(parents[(parents != NO_PARENT) & [*map(bool, below)]], minlength=n)
    degrees[:n] += 1
    longer = np.maximum(generations - numbers[-1], 0).sum() * -math.log(constants.RUNS[0])
    nats[STEMMA] += branching_nats(n, degrees.tolist()) + shape + longer
    nats[RATES] += posterior.nats - shape
    nats[HABITS] += model.habits.nats()
    return model


def _saved(blender: Blender, topology: Topology) -> Floats:
    """What the second exemplars save at each character, the one that saves most being first."""
    tree, above, n = blender.model.tree, topology.parents.tolist(), topology.n_witnesses
    node_of = {clade: node for node, clade in enumerate(tree.clades)}
    main, seconds = np.ones(blender.patterns.n_variable, np.float32), []
    for second, copy in topology.contamination:
        if 0 < (heirs := topology.clades[copy]) < tree.clades[-1]:
            # A lost lender is known only by the nearest of its line that has other witnesses.
            line = (each for each in lineage(above, second) if topology.clades[each] & ~heirs)
            lender = next(line)
            node = lender if lender < n else node_of[topology.clades[lender]]
            seconds.append(blender.odds(node_of[heirs])[node].copy())
    weight, saved = blender.weight.copy(), np.zeros(len(blender.weight))
    for odds in sorted(seconds, key=lambda odds: -blender.blend(main, odds, weight).sum()):
        saved += blender.blend(main, odds, weight)
        weight[blender.borrowed(main, odds)] = 0
    return saved
