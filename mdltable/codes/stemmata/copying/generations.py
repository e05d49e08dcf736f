"""The number of copies on each edge of a tree: its code, and its chances given the edges' rates.

Before it is normalised, the chance of a choice of numbers is a product of

- for an edge with g ≥ 1 copies, the geometric chance of g;
- for an edge with none, 1 if it leads to a witness, and otherwise the bushiness;
- for each manuscript with copies, the loss if it is lost, and else 1 − loss.

No manuscript is two witnesses. The sums over all choices are done from the leaves up, by whether
the manuscript at a node has its witness below that node.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.scribes import Scribes, run_chances
from mdltable.codes.stemmata.copying.tree import Tree
from mdltable.jit import in_place

# The weight of a choice that is not allowed. It is not 0, so that there is always some answer.
BARRED = 1e-100


@dataclass(frozen=True, eq=False)
class Generations:
    """The posterior of the numbers of copies, and of the guesses at the tradition.

    Attributes
    ----------
    bare
        Noises × edges: the likelihood of no copy.
    copied
        Paces × edges × generations: that of each other number.
    """

    tree: Tree
    guesses: Scribes
    bare: Floats
    copied: Floats

    @classmethod
    def of(
        cls, tree: Tree, guesses: Scribes, bare: Floats, copied: Floats, allowed: Bools
    ) -> "Generations":
        """From the likelihoods, and the numbers, edges × (1 + generations), that are allowed."""
        kept = np.where(allowed, 1, BARRED)
        return cls(tree, guesses, bare * kept[:, 0], copied * kept[:, 1:])

    @cached_property
    def _sums(self) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """By guess: the weights of no copy and of some, the loss, the sums, and their log."""
        guesses, forks = self.guesses, np.arange(self.bare.shape[1]) >= self.tree.n_leaves
        joined = np.where(forks, constants.BUSHINESS[guesses.bushiness, None], 1)
        copied = (self.copied @ run_chances().mT)[guesses.pace, :, guesses.loss]
        weights = self.bare[guesses.noise] * joined, copied, constants.LOSS[guesses.loss]
        sums, logs = np.empty((2, 2, *copied.shape)), np.zeros((2, len(copied)))
        _sum_up(self.tree.children, self.tree.order, *weights, sums[0], logs[0])
        free = joined, np.ones_like(copied), weights[2], np.empty_like(sums[0])
        _sum_up(self.tree.children, self.tree.order, *free, logs[1])
        return *weights, sums[0], logs[0] - logs[1] + np.log(guesses.prior)

    @property
    def nats(self) -> float:
        """Minus the log of the likelihood, summed over all numbers and guesses."""
        return -float(np.logaddexp.reduce(self._sums[-1]))

    @cached_property
    def scribes(self) -> Scribes:
        """The guesses with their new chances."""
        return replace(self.guesses, chance=np.exp(self._sums[-1] + self.nats))

    def _shares(self, guesses: Ints) -> Floats:
        """Guesses × edges × generations: the chance of each number, if there is any copy."""
        runs = run_chances()[self.guesses.pace[guesses], self.guesses.loss[guesses], None]
        weights = self.copied[self.guesses.pace[guesses]] * runs
        return np.asarray(weights / weights.sum(axis=-1, keepdims=True))

    @cached_property
    def chances(self) -> Floats:
        """Edges × (1 + generations)."""
        chance = self.scribes.chance
        guesses = np.flatnonzero(chance > 1e-3 * chance.max())
        n_edges = self.bare.shape[1]
        bare, scratch = np.zeros((len(guesses), n_edges)), np.empty((n_edges, 2))
        _sum_down(self.tree.children, self.tree.order, *self._sums[:-1], guesses, scratch, bare)
        chance = chance[guesses] / chance[guesses].sum()
        copied = np.einsum("he,heg->eg", chance[:, None] * (1 - bare), self._shares(guesses))
        return np.column_stack([chance @ bare, copied])

    def draw(self, n_draws: int, rng: np.random.Generator) -> Ints:
        """Draws × edges, from the posterior."""
        chance = self.scribes.chance
        guesses = rng.choice(len(chance), n_draws, p=chance / chance.sum())
        uniform = rng.random((4, n_draws, self.bare.shape[1]))
        below = np.cumsum(self._shares(guesses)[..., :-1], axis=-1) < uniform[-1, ..., None]
        drawn, has = 1 + below.sum(axis=-1), np.zeros(self.bare.shape[1], np.int64)
        _draw(self.tree.children, self.tree.order, *self._sums[:-1], guesses, uniform, has, drawn)
        return np.asarray(drawn)


@in_place(inner=True)
def _inside(children: Ints, node: int, sums: Floats, guess: int) -> tuple[float, float]:
    """The weight below a node, if its manuscript has no witness there, and if it has."""
    left, right = children[node, 0], children[node, 1]
    if left < 0:
        return 0.0, 1.0
    none_left, none_right = sums[0, guess, left], sums[0, guess, right]
    one = none_left * sums[1, guess, right] + sums[1, guess, left] * none_right
    return none_left * none_right, one


@in_place()
def _sum_up(
    children: Ints,
    order: Ints,
    bare: Floats,
    copied: Floats,
    loss: Floats,
    sums: Floats,
    logs: Floats,
) -> None:
    """`sums[k]` is the weight of an edge and all below it, if it brings k witnesses up."""
    for guess in range(len(loss)):
        product = 1.0
        for step in range(len(order) - 1, -1, -1):
            node = order[step]
            none, one = _inside(children, node, sums, guess)
            whole = 1.0 if children[node, 0] < 0 else none * loss[guess] + one * (1 - loss[guess])
            none = none * bare[guess, node] + whole * copied[guess, node]
            one *= bare[guess, node]
            sums[0, guess, node], sums[1, guess, node] = none / (none + one), one / (none + one)
            product *= none + one if step else whole
            if step == 0 or not 1e-30 < product < 1e30:
                logs[guess] += math.log(product)
                product = 1.0


@in_place()
def _sum_down(
    children: Ints,
    order: Ints,
    bare: Floats,
    copied: Floats,
    loss: Floats,
    sums: Floats,
    guesses: Ints,
    outside: Floats,
    out: Floats,
) -> None:
    """The chance that each edge has no copy. `outside` is to the rest what `sums` is to it."""
    for row in range(len(guesses)):
        guess = guesses[row]
        for step in range(len(order)):
            node, leaf = order[step], children[order[step], 0] < 0
            joined_none = outside[node, 0] * bare[guess, node] if step else 0.0
            joined_one = outside[node, 1] * bare[guess, node] if step else 0.0
            parted = outside[node, 0] * copied[guess, node] if step else 1.0
            lacks = joined_none + parted * loss[guess]
            has = joined_one + parted * (1.0 if leaf else 1 - loss[guess])
            none, one = _inside(children, node, sums, guess)
            out[row, node] = (joined_none * none + joined_one * one) / (lacks * none + has * one)
            for slot in range(0 if leaf else 2):
                child, other = children[node, slot], children[node, 1 - slot]
                none = lacks * sums[0, guess, other] + has * sums[1, guess, other]
                one = has * sums[0, guess, other]
                outside[child, 0], outside[child, 1] = none / (none + one), one / (none + one)


@in_place()
def _draw(
    children: Ints,
    order: Ints,
    bare: Floats,
    copied: Floats,
    loss: Floats,
    sums: Floats,
    guesses: Ints,
    uniform: Floats,
    brings: Ints,
    drawn: Ints,
) -> None:
    """Set to 0 the edges that are drawn to have no copy."""
    for row in range(len(guesses)):
        guess = guesses[row]
        for step in range(len(order)):
            node, left, right = order[step], children[order[step], 0], children[order[step], 1]
            none, one = _inside(children, node, sums, guess)
            lost, survives = none * loss[guess], one * (1 - loss[guess])
            joined = none * bare[guess, node]
            parted = (lost + survives) * copied[guess, node]
            if step == 0 or brings[node] or uniform[0, row, node] * (joined + parted) < joined:
                drawn[row, node] = 0
            has = brings[node] > 0
            if step == 0 or drawn[row, node]:
                has = uniform[1, row, node] * (lost + survives) < survives
            if left >= 0:
                on_left = uniform[2, row, node] * one < sums[1, guess, left] * sums[0, guess, right]
                brings[left], brings[right] = has and on_left, has and not on_left
