"""What differs between traditions: how unequal the scribes are, and how many copies are lost."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.tree import Tree
from mdltable.jit import in_place

# A guess that is this much less likely than the best is dropped, as is any after the likeliest few.
NEGLIGIBLE, MOST_GUESSES = 1e-5, 300


@dataclass(frozen=True, eq=False)
class Scribes:
    """Guesses at a tradition, each a point on the grids of `constants`.

    Attributes
    ----------
    pace
        The place in `USUAL_RATES` × `EVENNESS`.
    loss, bushiness, noise
        The place in each of those.
    prior, chance
        Before the collation is seen, and after.
    """

    pace: Ints
    loss: Ints
    bushiness: Ints
    noise: Ints
    prior: Floats
    chance: Floats

    @classmethod
    def unknown(cls) -> "Scribes":
        """Every guess."""
        grids = copy_densities(), constants.LOSS, constants.BUSHINESS, constants.NOISE
        pace, loss, bushiness, noise = np.indices([*map(len, grids)]).reshape(4, -1)
        even = pace % len(constants.EVENNESS) == 0
        prior = np.exp(-constants.SURVIVAL_NATS * constants.LOSS[loss] - constants.EVEN_NATS * even)
        return cls(pace, loss, bushiness, noise, prior / prior.sum(), prior / prior.sum())

    def likely(self) -> "Scribes":
        """Without the guesses that the collation has ruled out."""
        kept = np.argsort(-self.chance, kind="stable")[:MOST_GUESSES]
        kept = kept[self.chance[kept] > NEGLIGIBLE * self.chance.max()]
        return Scribes(*(column[kept] for column in vars(self).values()))

    def mean(self, column: Ints, table: Floats) -> Floats:
        """The expected row of `table`, given each guess's place in it."""
        chances = np.bincount(column, self.chance, len(table)) / self.chance.sum()
        return np.tensordot(chances, table, 1)

    @property
    def log_usual_rate(self) -> float:
        """The expected log rate of one copy."""
        return float(self.mean(self.pace // len(constants.EVENNESS), constants.USUAL_RATES))

    def mendings(self, log_rates: Floats) -> Floats:
        """The rates, and the mending that goes with each: without a copy, and with one."""
        relative = np.exp(log_rates - self.log_usual_rate)
        mending = np.minimum(relative, 1), relative**constants.MENDING_POWER
        return np.array([np.exp(log_rates), *mending])


@cache
def copy_densities() -> Floats:
    """Paces × generations × rates: the chance of an edge's rate, if it holds copies.

    The rate of one copy is gamma, so that of g copies is gamma with g times the shape.
    """
    generations = np.arange(1, constants.MOST_GENERATIONS + 1)[:, None]
    relative = constants.LOG_RATES - constants.USUAL_RATES[:, None, None, None]
    logs = constants.EVENNESS[:, None, None] * (generations * relative - np.exp(relative))
    density = np.exp(logs - np.logaddexp.reduce(logs, axis=-1, keepdims=True))
    density = (1 - constants.WILD) * density + constants.WILD * density[:, -1:] + 1e-7
    return np.asarray(density.reshape(-1, *density.shape[2:]))


def run_chances() -> Floats:
    """Paces × losses × generations: the geometric chance of each number of copies on an edge."""
    by_pace = np.tile(constants.RUNS, len(constants.USUAL_RATES))
    goes_on = np.outer(by_pace, np.sqrt(constants.LOSS))[..., None]
    return np.asarray((1 - goes_on) * goes_on ** np.arange(constants.MOST_GENERATIONS))


def noise_densities(tree: Tree, rate: Floats) -> Floats:
    """Noises × edges × rates: the gamma chance of an edge's rate, if it holds no copy."""
    around, down, up = np.ones((3, len(rate)))
    _surroundings(tree.children, tree.order, rate, down, up, around)
    forks = np.arange(len(rate)) >= tree.n_leaves
    scale = np.log(around + constants.NOISE_FLOOR * ~forks) + constants.FORK_NOISE * forks
    relative = constants.LOG_RATES - scale[:, None] - constants.NOISE[:, None, None]
    density = np.exp(constants.NOISE_SHAPE * (relative - np.exp(relative))) + 1e-30
    # The lowest rate stands for all below it.
    density[..., 0] /= -np.expm1(-constants.NOISE_SHAPE * np.diff(constants.LOG_RATES)[0])
    return np.asarray(density / density.sum(axis=-1, keepdims=True))


@in_place()
def _surroundings(
    children: Ints, order: Ints, rate: Floats, down: Floats, up: Floats, out: Floats
) -> None:
    """How much chance agreement there can be across each edge.

    Two branches agree by chance no more than the shorter one changes. So at each end of the edge,
    take ab / (a + b) for the distances a and b to the nearest witness by its two other branches.
    """
    for step in range(len(order) - 1, 0, -1):
        node = order[step]
        left, right = children[node, 0], children[node, 1]
        down[node] = rate[node] + (0.0 if left < 0 else min(down[left], down[right]))
        out[node] = 0.0 if left < 0 else 1 / (1 / down[left] + 1 / down[right])
    for step in range(len(order)):
        fork = order[step]
        for slot in range(2 if children[fork, 0] >= 0 else 0):
            node, sibling = children[fork, slot], children[fork, 1 - slot]
            across = 1 / (1 / up[fork] + 1 / down[sibling]) if step else down[sibling] / 2
            up[node] = rate[node] + (min(up[fork], down[sibling]) if step else down[sibling])
            out[node] += across
