"""A small model with uneven parameters, and the likelihood written out from docs/codes.md."""

import itertools
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from mdltable.codes.stemmata.copying.characters import characters_of
from mdltable.codes.stemmata.copying.model import Model
from mdltable.codes.stemmata.copying.patterns import patterns_of
from mdltable.codes.stemmata.copying.tree import Tree
from mdltable.simulate import tradition
from mdltable.table.stemmata.collation import Collation

# Omission and addition undo each other, and so on; the rest undo themselves.
REVERSE = {1: 2, 2: 1, 4: 5, 5: 4, 6: 7, 7: 6}


def chance(model, states, change):
    """Of one character's states, where 1 is the innovation: a sum over the states of all forks."""
    parents, n = model.tree.parents, len(states)
    recurrence, fragility = np.exp(model.habits.logs[:, change])
    total = 0.0
    for forks in itertools.product([0, 1], repeat=n - 2):
        has, product = [*np.maximum(states, 0), *forks, 0], 1.0
        for node in (node for node in range(2 * n - 2) if node >= n or states[node]):
            gain = min(model.rate[node] * recurrence + 1e-8, 0.45)
            loss = min(gain + model.mending[node] * fragility, 0.9)
            product *= [[1 - gain, gain], [loss, 1 - loss]][has[parents[node]]][has[node]]
        total += product
    return total


def nats(model, characters):
    """What each character of whole witnesses costs: either way round, given that it shows."""
    n, share = characters.states.shape[1], model.habits.count / model.habits.count.sum()
    shows = [1 - chance(model, [-1] * n, change) for change in range(len(share))]
    return [
        -np.log(
            sum(
                share[kind] * chance(model, way * states, kind) / shows[kind]
                for way, kind in ((1, change), (-1, REVERSE.get(change, change)))
            )
        )
        for states, change in zip(characters.states, characters.change, strict=True)
    ]


@pytest.fixture(scope="session")
def slow():
    return SimpleNamespace(chance=chance, nats=nats)


@pytest.fixture(scope="session")
def small():
    """Five witnesses on the tree ((0, 1), (2, (3, 4)))."""
    collation = Collation.from_frame(tradition(5, 150, damage=0, seed=3).variants)
    characters = characters_of(collation, np.ones(150), {}, False)
    tree = Tree(np.array([[-1, -1]] * 5 + [[0, 1], [3, 4], [2, 6], [5, 7]]))
    rng = np.random.default_rng(0)
    model = Model.start(tree, rng.uniform(0.3, 2, 9), np.ones((9, 7), bool), False)
    habits = replace(model.habits, count=rng.uniform(2, 9, 11))
    model = replace(model, mending=rng.uniform(0.2, 1.5, 9), habits=habits)
    return SimpleNamespace(model=model, characters=characters, patterns=patterns_of(characters))
