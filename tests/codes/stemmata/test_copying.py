"""The copying code's kernels, each beside a slow and obvious twin."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad

from mdltable.codes.stemmata.copying import messages, rates
from mdltable.codes.stemmata.copying.blend import DRAWS, SHARES, best_blend
from mdltable.codes.stemmata.copying.characters import characters_of
from mdltable.codes.stemmata.copying.graph import genealogy_of
from mdltable.codes.stemmata.copying.layers import SPELLING, SUBSTANTIVE, UNKNOWN
from mdltable.codes.stemmata.copying.rates import CHANGE, MENDING
from mdltable.codes.stemmata.copying.shape import LOST_NATS, shape_nats
from mdltable.codes.stemmata.copying.spelling import Kind, split_reading
from mdltable.simulate import tradition
from mdltable.table.collation import Collation

# Witnesses 0 to 4 under the lost copies 5 and 6, with 2 a surviving ancestor.
EXEMPLARS = [[5], [6], [6], [2], [2], [], [5]]


def characters(frame):
    collation = Collation.from_frame(frame)
    return characters_of(collation, np.ones(len(collation.loci)))


@pytest.fixture(scope="module")
def tree():
    found = characters(tradition(5, 60, error_rate=0.3, damage=0.2, seed=2).variants)
    tree, _ = genealogy_of(EXEMPLARS, found, 60)
    tree.refresh()
    tree.learn(free=False)
    return tree


def transition(tree, node, places):
    """P(copy | exemplar) among the places of one character under one home, which comes first."""
    character = tree.owner[places[0]]
    t, m = tree.edges["rates"][node][:, tree.characters.group[character]]
    pull, fragility = tree.table[messages.PULL, places], tree.table[messages.FRAGILITY, places]
    links = [link for link in tree.links if link["state"] in places]
    source = {link["state"]: places.index(link["source"]) for link in links}
    mend = np.diag(1 / (1 + m * fragility))
    for state, place in enumerate(places):
        mend[state, source.get(place, 0)] += 1 - 1 / (1 + m * fragility[state])
    matrix = mend @ (np.eye(len(places)) + t * pull) / (1 + t * pull.sum())
    for link in links:
        odds, line = t * link["pull"], matrix[source[link["state"]]]
        line[places.index(link["state"])] += odds
        line /= 1 + odds
    return matrix


def enumerated_likelihood(tree):
    """Sum over every state of every unknown node."""
    found, total = tree.characters, 0.0
    nodes = tree.order().tolist()[1:]
    for character in range(len(found.locus)):
        own = np.flatnonzero(tree.owner == character)
        chance = 0.0
        for places in filter(len, (own[own < len(found.owner)], own[own >= len(found.owner)])):
            places = places.tolist()
            states = [found.place[character].tolist().index(found.plain[p]) for p in places]
            matrices = {node: transition(tree, node, places) for node in nodes}
            seen = tree.states[nodes, character]
            choices = [range(len(places)) if s == UNKNOWN else [states.index(s)] for s in seen]
            for history in itertools.product(*choices):
                at = {tree.home: 0, **dict(zip(nodes, history, strict=True))}
                chance += math.prod(matrices[n][at[tree.parent[n]], at[n]] for n in nodes)
        total += tree.table[messages.WEIGHT, character] * math.log(chance)
    return total


def test_pruning_equals_the_sum_over_all_histories(tree):
    assert len(tree.links)
    assert tree.refresh() == pytest.approx(enumerated_likelihood(tree), abs=0.02)


@pytest.mark.parametrize("side", [CHANGE, MENDING])
def test_a_tally_is_the_gradient_of_the_likelihood(tree, side):
    tree.refresh()
    edge, rate = tree.edges[3].copy(), (side, SUBSTANTIVE)
    gradient = edge["counts"][rate] - edge["exposures"][rate] * edge["rates"][rate]
    heights = []
    for step in -0.1, 0.1:
        fork = tree.fork()
        fork.edges["rates"][3][rate] *= math.exp(step)
        heights.append(fork.refresh())
    assert gradient == pytest.approx((heights[1] - heights[0]) / 0.2, abs=0.3)


@pytest.mark.parametrize(("count", "exposure"), [(0, 3.0), (4, 3.0), (30, 10.0), (200, 20.0)])
def test_a_rate_costs_its_marginal_likelihood(count, exposure):
    def density(u):
        return math.exp(count * u - exposure * math.exp(u) - u * u / 0.4) / math.sqrt(0.4 * math.pi)

    exact = -math.log(quad(density, -4, 4, points=[0, 1, 2])[0])
    assert rates._posterior(float(count), exposure, 0.0, 0.2)[2] == pytest.approx(exact, abs=0.03)


@pytest.mark.parametrize(("n_named", "n_lost"), [(3, 0), (4, 0), (3, 1), (2, 2)])
def test_the_shapes_of_one_size_have_the_chance_of_that_size(n_named, n_lost):
    n, total = n_named + n_lost, 0.0
    for parents in itertools.product(range(-1, n), repeat=n):
        tops = list(range(n))
        for _ in range(n):
            tops = [top if top < 0 else parents[top] for top in tops]
        counts = [parents.count(node) for node in range(n)]
        if parents.count(-1) == 1 and max(tops) < 0 and all(counts[n_named:]):
            total += math.exp(-shape_nats(n_named, n_lost, counts)) / math.factorial(n_lost)
    assert total == pytest.approx(math.exp(-LOST_NATS * n_lost) * (1 - math.exp(-LOST_NATS)))


def test_a_blend_equals_the_sum_over_all_choices():
    advantage = np.array([3.0, 2.5, 0.0, 4.0, -3.0, -5.0, 0.3, -2.0])
    choices = np.array(list(itertools.product([0, 1], repeat=len(advantage))))
    settings = []
    for draws, share in itertools.product(DRAWS, SHARES):
        keep, drawn = math.exp(-draws / len(advantage)), np.where(choices, share, 1 - share)
        steps = keep * (choices[:, 1:] == choices[:, :-1]) + (1 - keep) * drawn[:, 1:]
        chance = drawn[:, 0] * steps.prod(axis=1) * np.exp(choices @ advantage)
        settings.append((math.log(chance.sum()), chance @ choices / chance.sum()))
    gain, taken = max(settings, key=lambda setting: setting[0])
    blend = best_blend(advantage)
    assert blend.gain == pytest.approx(gain)
    assert blend.taken == pytest.approx(taken)


def test_the_parts_of_a_reading_tell_readings_apart():
    readings = [
        "word",
        "Word",
        "WORD",
        "wOrd",
        "word,",
        '"Word',
        "-",
        ",",
        "λόγος·",
        "İ",
        "a\u0301",
    ]
    assert len({split_reading(reading) for reading in readings}) == len(readings)
    assert split_reading('"Word,') == ("word", "capital", '"_,')


def test_an_omitted_run_is_one_character():
    words = ["in", "the", "year", "when", "the", "river", "stood", "still"]
    frame = pd.DataFrame([words, words, words, [*words[:2], *[""] * 5, words[-1]]])
    assert np.count_nonzero(characters(frame).kind == Kind.OMISSION) == 2  # kept, or omitted


def test_a_habit_of_spelling_is_no_substantive_error():
    words = [f"w{a}{b}" for a in "abcd" for b in "efgh"]
    others = [f"{a}{b}{c}" for a in "pq" for b in "rst" for c in "xyz"]
    respelled = [word.replace("w", "v") for word in words]
    frame = pd.DataFrame([words + others] * 3 + [respelled + [word[::-1] * 2 for word in others]])
    found = characters(frame)
    groups = found.group[found.kind[: len(found.group)] != Kind.UNSEEN]
    assert np.count_nonzero(groups == SPELLING) == len(words)
    assert np.count_nonzero(groups == SUBSTANTIVE) == len(others)


def test_a_count_without_exposure_gives_a_finite_rate():
    departure, _, _ = rates._posterior(500.0, 0.0, 0.0, 1.0)
    assert 3 < departure < 7
