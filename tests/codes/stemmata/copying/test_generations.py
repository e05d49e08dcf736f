"""The numbers of copies on the edges, beside a list of every choice."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.generations import Generations
from mdltable.codes.stemmata.copying.scribes import Scribes, copy_densities
from mdltable.codes.stemmata.copying.shape import branching_nats
from mdltable.codes.stemmata.copying.tree import Tree, resolved

TREE = Tree(np.array([[-1, -1]] * 3 + [[0, 1], [3, 2]]))
# Two guesses: even scribes with half of the forks lost, and uneven ones with nearly all lost.
GUESSES = Scribes(*np.array([[0, 1], [3, 5], [0, 1], [0, 2]]), *np.array([[0.3, 0.7]] * 2))
LOSS, BUSHINESS, GOES_ON = (0.5, 0.95), (0.25, 0.7), (0.6 * 0.5**0.5, 0.02 * 0.95**0.5)


def prior(copies, guess):
    """The product in the docstring of `generations`, with the tail of a run left to be summed."""
    top = [3 if copies[0] == 0 else 0, 3 if copies[1] == 0 else 1, 4 if copies[2] == 0 else 2]
    top = [4 if each == 3 and copies[3] == 0 else each for each in top]
    if len({*top}) < 3:
        return 0.0
    forks = {4, 3 if copies[3] else 4}
    product = math.prod(1 - LOSS[guess] if fork in top else LOSS[guess] for fork in forks)
    runs = ((1 - GOES_ON[guess]) * GOES_ON[guess] ** (g - 1) for g in copies if g)
    return product * math.prod(runs) * (1 if copies[3] else BUSHINESS[guess])


@pytest.fixture(scope="module")
def both():
    rng = np.random.default_rng(0)
    bare, copied = rng.random((3, 5)), rng.random((75, 5, 6))
    chances = Counter()
    for guess, noise in enumerate([0, 2]):
        whole = sum(
            prior(copies, guess) / (1 - GOES_ON[guess]) ** sum(copies)
            for copies in itertools.product([0, 1], repeat=4)
        )
        for copies in itertools.product(range(7), repeat=4):
            fits = (copied[guess, k, g - 1] if g else bare[noise, k] for k, g in enumerate(copies))
            chances[copies] += GUESSES.prior[guess] * prior(copies, guess) / whole * math.prod(fits)
    return Generations(TREE, GUESSES, bare, copied), chances


def test_the_sum_and_the_chances_are_those_of_every_choice(both):
    generations, chances = both
    assert generations.nats == pytest.approx(-math.log(chances.total()))
    expected = np.zeros((4, 7))
    for copies, chance in chances.items():
        expected[range(4), copies] += chance / chances.total()
    assert generations.chances[:4] == pytest.approx(expected)


def test_draws_follow_the_chances(both):
    generations, chances = both
    drawn = Counter(map(tuple, generations.draw(20_000, np.random.default_rng(0))[:, :4].tolist()))
    assert all(chances[copies] for copies in drawn)
    for copies, chance in chances.most_common(12):
        assert drawn[copies] / 20_000 == pytest.approx(chance / chances.total(), abs=0.008)


def test_a_run_of_copies_has_the_sum_of_their_gamma_rates():
    rates = np.exp(constants.LOG_RATES)
    parts = (stats.gamma(2 * shape, scale=math.e / shape).pdf(rates) * rates for shape in (8, 0.5))
    even, wild = (each / each.sum() for each in parts)
    pace = 5 * constants.USUAL_RATES.tolist().index(1)
    assert copy_densities()[pace, 1] == pytest.approx(0.95 * even + 0.05 * wild, abs=1e-6)


def test_a_stemma_stands_for_every_binary_tree_that_resolves_it():
    assert branching_nats(5, [2, 2, 2, 2]) == pytest.approx(math.log(105))
    assert branching_nats(5, [3, 3]) == pytest.approx(math.log(105 / 9))
    assert branching_nats(5, [5]) == pytest.approx(0)


def test_edges_without_a_copy_join_manuscripts():
    assert TREE.contracted(np.array([0, 1, 2, 1, 0])).tolist() == [3, 0, 4, -1, 3]
    assert sorted(resolved(np.array([3, 0, 4, -1, 3]), 3).clades) == sorted(TREE.clades)
    turned = TREE.rerooted(0)[0]
    assert sorted(turned.clades) == [0b001, 0b010, 0b100, 0b110, 0b111]
    assert sorted(TREE.outside(3)) == [2, 4]
