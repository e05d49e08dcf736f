from dataclasses import replace
from math import comb, log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from mdltable.codes.clusters.inexact import (
    _histogram_bits,
    _integer_bits,
    _rounded_axes,
    bin_width,
    price,
)
from mdltable.codes.clusters.subspace import Partition
from mdltable.search.clusters.lmclus import lmclus
from mdltable.search.clusters.principal import Fitter, Moments
from mdltable.simulate.manifolds import manifolds


def simulated(*args, **options):
    return manifolds(*args, **options).filter(like="x").to_numpy()


def bits(values, eps, dimension=None):
    manifold = Fitter(values, eps, values.shape[1] - 1).manifold(Moments.of(values))
    if dimension is not None:
        manifold = replace(manifold, dimension=dimension)
    return sum(
        price(values, Partition(np.zeros(len(values), int), (manifold,)), eps).ledger.values()
    )


@pytest.mark.parametrize("eps", [0.1, 0.01, 0.001])
@pytest.mark.parametrize("seed", range(3))
def test_the_code_is_shortest_at_the_true_dimension(eps, seed):
    values = simulated(1000, 5, noise=0.1, seed=seed)
    assert np.argmin([bits(values, eps, dimension) for dimension in range(10)]) == 5


def test_a_gaussian_cluster_costs_a_little_over_its_entropy():
    spreads = np.repeat([1, 0.1], 5)
    floor = np.log2(spreads * np.sqrt(2 * np.pi * np.e) / bin_width(0.01, 10)).sum()
    assert floor < bits(simulated(5000, 5, noise=0.1), 0.01) / 5000 < 1.02 * floor


def test_halving_eps_costs_a_bit_a_value():
    values = simulated(1000, 2)
    assert bits(values, 0.001) - bits(values, 0.002) == pytest.approx(values.size, rel=0.02)


@pytest.mark.parametrize("n_sent", [0, 3, 10])
@pytest.mark.parametrize("precision", [2, 30])
def test_rows_come_back_within_eps_however_the_axes_are_rounded(n_sent, precision):
    values, width = simulated(2000, 3), bin_width(0.01, 10)
    sent = np.linalg.svd(values, full_matrices=False).Vh[:n_sent]
    basis = _rounded_axes(sent, precision)
    errors = np.linalg.norm(np.rint(values @ basis.T / width) * width @ basis - values, axis=1)
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(0.01, rel=0.02)
    assert errors.max() <= np.sqrt(3) * 0.01
    if precision == 30:
        assert np.abs(basis[:n_sent]) == pytest.approx(np.abs(sent), abs=1e-7)


@given(st.lists(st.integers(-300, 300), min_size=1, max_size=80))
def test_a_histogram_costs_its_table_and_its_entropy(numbers):
    low, high, size = min(numbers), max(numbers), len(numbers)
    span, lengths = (high - low).bit_length(), []
    for shift in range(max(span - size.bit_length(), 0), span + 1):
        counts = np.bincount([(number - low) >> shift for number in numbers])
        tables = comb(size + len(counts) - 1, size)
        lengths.append(log2(tables) + size * (entropy(counts, base=2) + shift))
    heading = _integer_bits(low) + _integer_bits(high) + log2(span + 1)
    table, rows = _histogram_bits(np.array([numbers, numbers[::-1]]))
    assert table + rows.sum() == pytest.approx(2 * (heading + min(lengths)))
    assert rows[0].tolist() == rows[1, ::-1].tolist()


def test_the_integer_code_meets_krafts_inequality():
    assert np.sum(2.0 ** -_integer_bits(np.arange(-5000, 5000))) <= 1


def test_small_clusters_are_not_free():
    values = simulated(600, 2)
    fitter, labels = Fitter(values, 0.001, 9), np.arange(600) % 100
    shards = tuple(fitter.manifold(Moments.of(values[labels == each])) for each in range(100))
    assert sum(price(values, Partition(labels, shards), 0.001).ledger.values()) > bits(
        values, 0.001
    )


def test_the_shares_of_clusters_and_noise_make_up_the_ledger():
    values = simulated(missing=0.1, outliers=0.05)
    partition = lmclus(values, eps=0.01)
    priced = price(values, partition, 0.01)
    assert all(part > 0 for part in priced.ledger.values())
    shares = priced.cluster_bits.sum() + priced.row_bits[partition.labels < 0].sum()
    shared_by_all = sum(priced.ledger.values()) - shares
    assert 64 * 24 < shared_by_all < 64 * 24 + 200
