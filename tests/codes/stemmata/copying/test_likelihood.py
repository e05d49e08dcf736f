"""The kernels of the copying code, each beside a slow twin."""

from dataclasses import replace

import numpy as np
import pytest

from mdltable.codes.stemmata.copying import constants, habits
from mdltable.codes.stemmata.copying.blend import Blender, contamination_nats
from mdltable.codes.stemmata.copying.model import pattern_nats, prune, swept
from mdltable.codes.stemmata.copying.pruning import quick_log
from mdltable.codes.stemmata.copying.reconstruction import Reconstruction
from mdltable.codes.stemmata.copying.roots import root_logs
from mdltable.codes.stemmata.copying.tree import Tree


def log_likelihood(model, patterns, fixed):
    """Of all patterns, the unseen too, with their weights and priors as under the model `fixed`."""
    logs = prune(fixed, patterns)[0]
    weight = habits.pattern_weights(patterns, fixed.habits, logs, np.ones(patterns.n_variable))
    sides = habits.side_logs(patterns, fixed.habits, logs)
    return weight @ np.logaddexp(*sides + (prune(model, patterns)[0] - logs).reshape(2, -1))


def test_the_quick_log_is_the_log():
    numbers = np.geomspace(1e-30, 1e30, 101, dtype=np.float32)
    assert [*map(quick_log, numbers)] == pytest.approx(np.log(numbers), abs=2e-5)


def test_pruning_is_the_sum_over_all_lost_texts(small, slow):
    found = pattern_nats(small.model, small.patterns)[small.patterns.of_character]
    assert found == pytest.approx(slow.nats(small.model, small.characters), rel=1e-4)


def test_a_lacuna_is_summed_over(small, slow):
    patterns = replace(small.patterns, odds=small.patterns.odds.copy())
    patterns.odds[3] = 1
    states = small.characters.states[0] * [1, 1, 1, 0, 1]
    expected = np.log(slow.chance(small.model, states, small.characters.change[0]))
    assert prune(small.model, patterns)[0][0] == pytest.approx(expected, rel=1e-4)


def test_an_edges_profile_is_the_likelihood_at_each_rate(small):
    """Edge 5 is the first that a sweep visits, so the others are still as they were."""
    model, patterns = small.model, small.patterns
    still = np.tile([0, 1e31, 1e31], (9, 1))
    profile = np.log(swept(model, patterns, np.ones(patterns.n_variable), still)[1][5, 1])
    rates, _, mendings = model.scribes.mendings(constants.LOG_RATES)
    levels, expected = [20, 27, 33, 38], []
    for level in levels:
        rate, mending = model.rate.copy(), model.mending.copy()
        rate[5], mending[5] = rates[level], mendings[level]
        expected.append(log_likelihood(replace(model, rate=rate, mending=mending), patterns, model))
    assert np.diff(profile[levels]) == pytest.approx(np.diff(expected), abs=0.15)


def test_original_readings_weigh_a_root_as_rerooting_would(small):
    """Where the editor has judged every character, only the likelihood tells the roots apart."""
    model, half = small.model, len(small.patterns.change) // 2
    patterns = replace(small.patterns, overruled=np.arange(2 * half) >= half)
    weight = np.ones(patterns.n_variable)
    found = root_logs(model, patterns, weight)[:-1] - root_logs(model, patterns, 0 * weight)[:-1]

    def told(model):
        sides = prune(model, patterns)[0].reshape(2, -1)[:, : len(weight)]
        return np.logaddexp(sides[0], sides[1] - constants.OVERRULING_NATS).sum()

    for node in 0, 2, 6:
        gain = told(model.rerooted(node, 0.5)) - told(model.rerooted(node, 0.25))
        assert found[node, 1] - found[node, 0] == pytest.approx(gain, abs=0.1 * abs(gain) + 0.3)


def test_a_copys_odds_are_those_of_hanging_it_elsewhere(small, slow):
    """Witness 2 under the fork of 0 and 1 is the tree in which a new fork lies just above that."""
    model, characters, patterns = small.model, small.characters, small.patterns
    children = np.array([[-1, -1]] * 5 + [[0, 1], [3, 4], [2, 5], [7, 6]])
    model = replace(model, rate=model.rate * (np.arange(9) != 7))
    model = replace(model, mending=model.mending * (np.arange(9) != 7))
    order = [0, 1, 2, 3, 4, 7, 6, 5, 8]
    moved = replace(
        model, tree=Tree(children), rate=model.rate[order], mending=model.mending[order]
    )
    blender = Blender(model, patterns, Reconstruction(characters, model.tree.parents))
    saved = np.subtract(slow.nats(model, characters), slow.nats(moved, characters))
    found = np.log(blender.odds(2)[5])[patterns.of_character]
    assert found == pytest.approx(saved, abs=0.02)
    assert blender.odds(2)[7] == pytest.approx(1)


def test_a_blend_is_mixed_or_in_stretches_whichever_is_shorter(small):
    texts = Reconstruction(small.characters, small.model.tree.parents)
    patterns = replace(small.patterns, of_character=np.arange(40) % 2)
    blender, ones = Blender(small.model, small.patterns, texts), np.ones(40)
    blender.patterns, main, second = patterns, np.ones(2), np.array([21, 0.01])
    mixed = 20 * np.log(0.5 + 0.5 * 21) + 20 * np.log(0.5 + 0.5 * 0.01)
    assert blender.blend(main, second, ones).sum() == pytest.approx(mixed)
    blender.patterns = replace(patterns, of_character=np.arange(40) // 20)
    assert 20 * np.log(21) - 8 < blender.blend(main, second, ones).sum() < 20 * np.log(21)
    assert blender.borrowed(main, second).tolist() == [*range(20)]


def test_the_first_second_exemplar_costs_more():
    costs = [contamination_nats(k, 18) for k in range(3)]
    assert costs == pytest.approx([0, 5 + np.log(5), 5 + 2 * np.log(5)])
