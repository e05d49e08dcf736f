"""The code for a copy of two exemplars, which follows one or the other at each character.

With the copy taken out, the rest of the tree gives the chance of each reading at each node. The
copy's likelihood is linear in that chance. So a blend of two exemplars is a weighted mean of their
likelihoods, and so is a lost exemplar part of the way along an edge.
"""

import math

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.model import Model, messages
from mdltable.codes.stemmata.copying.patterns import Patterns
from mdltable.codes.stemmata.copying.pruning import Single, chances, lift
from mdltable.codes.stemmata.copying.reconstruction import Reconstruction
from mdltable.jit import in_place
from mdltable.table.stemmata.forest import lineage


class Blender:
    """Prices exemplars for the copies of one fitted tree.

    Attributes
    ----------
    weight
        What each character says about borrowing. A borrowed reading arises twice on a tree; one
        that arises more often is the sort that scribes hit on, and counts for less.
    """

    def __init__(self, model: Model, patterns: Patterns, texts: Reconstruction) -> None:
        self.model, self.patterns = model, patterns
        self.weight = texts.characters.weight / np.maximum(texts.again, 1)
        self._share, self._up = messages(model, patterns, patterns.pooled(self.weight))[1:]

    def odds(self, copy: int) -> Floats:
        """Nodes × patterns: the likelihood if `copy` were made from a node, over that as it is."""
        model, tree, odds = self.model, self.model.tree, self.patterns.odds
        up, traits = self._up.copy(), model.habits.traits(self.patterns)
        own = odds[copy] if copy < len(odds) else np.prod(up[tree.children[copy]], axis=0)
        ones, (lacks, has) = up[-1], np.empty((2, len(own)), np.float32)
        _follow(own, model.rate[copy], model.mending[copy], traits, lacks, has)
        up[copy] = ones
        for fork in lineage(tree.parents.tolist(), copy)[1:-1]:
            left, right = tree.children[fork]
            lift(up[left], up[right], model.rate[fork], model.mending[fork], traits, up[fork])
        sides = np.zeros_like(up)
        edges = tree.children, tree.order, tree.parents, model.rate, model.mending
        _presences(odds, traits, *edges, up, sides)
        sides *= has - lacks
        sides += lacks
        sides *= self._share / sides[tree.parents[copy]]
        variable = sides.reshape(len(sides), 2, -1)[..., : self.patterns.n_variable]
        return np.asarray(variable[:, 0] + variable[:, 1] + Single(1e-12))

    def alone(self, exemplar: Floats, weight: Floats) -> Floats:
        """The nats that each character saves under one exemplar, given as a row of `odds`."""
        return np.asarray(weight * np.log(exemplar)[self.patterns.of_character])

    def blend(self, main: Floats, second: Floats, weight: Floats) -> Floats:
        """The same under two exemplars: mixed throughout or in stretches, whichever is shorter."""
        ways = [self.alone(main + share * (second - main), weight) for share in constants.BORROWED]
        pattern = self.patterns.of_character
        tempered = main[pattern] ** weight, second[pattern] ** weight
        ways.append(np.empty(len(weight)))
        afresh = min(constants.SWITCHES / (len(weight) + 1), 1.0)
        _in_stretches(*tempered, constants.BORROWED[1], afresh, ways[-1])
        return max(ways, key=np.sum)

    def borrowed(self, main: Floats, second: Floats) -> Ints:
        """The characters at which the copy clearly sides with the second exemplar."""
        return np.flatnonzero((second > constants.SIDING * main)[self.patterns.of_character])


def contamination_nats(n_links: int, n_witnesses: int) -> float:
    """The cost of so many second exemplars. Each is named only as far as its neighbourhood.

    The first costs more, since most traditions have none, and one that has any has several.
    """
    name = math.log1p(n_witnesses / constants.NEIGHBOURHOOD)
    return n_links * name + constants.FIRST_MIXTURE_NATS * (n_links > 0)


@in_place(fastmath=True)
def _follow(
    odds: Floats, rate: float, mending: float, traits: Floats, lacks: Floats, has: Floats
) -> None:
    """The likelihood of a copy's witnesses if its exemplar lacks the innovation, and if it has."""
    for side in range(len(odds)):
        gain, loss = chances(rate, mending, traits[0, side], traits[1, side])
        lacks[side] = Single(1) - gain + gain * odds[side]
        has[side] = loss + (Single(1) - loss) * odds[side]


@in_place(fastmath=True)
def _presences(
    odds: Floats,
    traits: Floats,
    children: Ints,
    order: Ints,
    parents: Ints,
    rate: Floats,
    mending: Floats,
    up: Floats,
    out: Floats,
) -> None:
    """The chance that each node has each side's innovation. `out` must be zeros."""
    for step in range(1, len(order)):
        node = order[step]
        parent, own, mends = parents[node], rate[node], mending[node]
        above, beside = out[parent], up[children[parent, 0] + children[parent, 1] - node]
        for side in range(len(above)):
            gain, loss = chances(own, mends, traits[0, side], traits[1, side])
            top = above[side] * beside[side]
            out[node, side] = (gain + (Single(1) - loss) * top) / (Single(1) - gain + loss * top)
    for node in range(len(order)):
        left = odds[node] if node < len(odds) else up[children[node, 0]]
        right = up[children[node, 1]]
        for side in range(len(left)):
            both = out[node, side] * left[side] * right[side]
            out[node, side] = both / (Single(1) + both)


@in_place()
def _in_stretches(main: Floats, second: Floats, share: float, afresh: float, logs: Floats) -> None:
    """A hidden Markov chain, in which the exemplar is drawn `afresh` with that chance."""
    prior = share
    for place in range(len(logs)):
        total = prior * second[place] + (1 - prior) * main[place]
        logs[place] = math.log(total)
        prior = (1 - afresh) * prior * second[place] / total + afresh * share
