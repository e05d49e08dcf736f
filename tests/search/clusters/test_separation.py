import numpy as np
import pytest

from mdltable.search.clusters.separation import best_cut, best_trial


def slow_cut(distances, width):
    """Kittler and Illingworth's lowest criterion, and the goodness there."""
    bins = np.floor(distances / width)

    def criterion(sides):
        shares = [len(side) / len(bins) for side in sides]
        spreads = [np.sqrt(side.var() + 1 / 12) for side in sides]
        return 1 + 2 * sum(p * np.log(s / p) for p, s in zip(shares, spreads, strict=True))

    cuts = [(bins[bins <= place], bins[bins > place]) for place in range(int(bins.min()), 63)]
    curve = [criterion([bins]), *map(criterion, cuts), criterion([bins])]
    lowest = int(np.argmin(curve))
    near, far = cuts[lowest - 1]
    depth = min(max(curve[:lowest]), max(curve[lowest:])) - curve[lowest]
    return depth * (far.mean() - near.mean()) / np.sqrt(near.var() + far.var() + 1 / 6), len(near)


@pytest.mark.parametrize("seed", range(5))
def test_the_cut_is_the_minimum_of_the_criterion(seed):
    rng = np.random.default_rng(seed)
    distances = np.abs(np.append(rng.normal(1, 0.3, 300), rng.normal(5, 1.2, 500)))
    goodness, cut = best_cut(distances, 10, 1e-6)
    expected = slow_cut(distances, distances.max() / 64 * (1 + 1e-9))
    assert (goodness, (distances < cut).sum()) == pytest.approx(expected)


def test_a_peak_in_one_bin_is_separated():
    distances = np.append(np.zeros(50), np.linspace(0.1, 1, 50))
    goodness, cut = best_cut(distances, 10, 1e-6)
    assert goodness > 1
    assert 0 < cut < 0.1


def test_equal_distances_have_no_cut():
    assert best_cut(np.zeros(50), 5, 1e-6)[0] == 0


def test_the_best_trial_is_the_one_within_a_cluster():
    rng = np.random.default_rng(0)
    rows = np.vstack(
        [rng.normal(size=(100, 2)) @ rng.normal(size=(2, 5)), rng.normal(size=(99, 5))]
    )
    trials = np.array([[0, 150, 160], [0, 0, 0], [3, 4, 5], [120, 130, 140]])
    trial, _ = best_trial(np.ascontiguousarray(rows.T, dtype=np.float32), trials, 20, 1e-6)
    assert trial == 2
