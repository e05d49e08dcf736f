import numpy as np
import pytest
from scipy import stats

from mdltable.codes.clusters.mixture.prior import Prior, Whole
from mdltable.codes.clusters.moments import Moments, whiteners_of


def clusters(scatters, size, seed=0):
    rng, zero = np.random.default_rng(seed), np.zeros(len(scatters[0]))
    return Moments.join(*(Moments.of(rng.multivariate_normal(zero, s, size)) for s in scatters))


def test_a_shapes_bits_are_the_inverse_wishart_evidence_less_the_fitted_rows_bits():
    rows = np.random.default_rng(0).normal(size=(12, 3))
    shape, strength, volume = np.diag([1.0, 2, 3]) + 0.5, 7.0, 1.5
    prior, squares = Prior(shape, strength, 0, number_bits=0), rows.T @ rows
    # One more row would have told the centre.
    moments = Moments(np.array([13.0]), np.zeros((1, 3)), squares[None] / 13)
    factors = prior.fitted(moments, np.array([volume]))
    scatter, scale = factors[0] @ factors[0].T, strength * volume * shape
    assert scatter == pytest.approx((squares + scale) / (12 + strength))
    # Bayes: evidence / likelihood = prior / posterior, at any scatter.
    nats = stats.invwishart(strength + 12, scale + squares).logpdf(scatter)
    nats -= stats.invwishart(strength, scale).logpdf(scatter)
    nats += (np.log(1 + 3 * 12 * strength / (12 + strength) / 2) + np.log(volume) ** 2) / 2
    bits = prior.priced(moments.sizes, np.array([volume]), whiteners_of(factors))[0]
    assert bits == pytest.approx([nats / np.log(2)])


def test_the_common_shape_counts_for_as_much_as_the_clusters_are_alike():
    roots = np.random.default_rng(1).normal(size=(6, 4, 4))
    scatters, volumes = roots @ roots.mT, np.array([1.0, 1, 1, 4, 4, 4])
    floors, ones = np.full(4, 1e-9), np.ones(6)
    alike, found = Prior.of(clusters(scatters[[0] * 6] * volumes[:, None, None], 200), ones, floors)
    assert alike.strength > 100
    assert found / found[:3].mean() == pytest.approx(volumes, rel=0.2)
    assert Prior.of(clusters(scatters, 200), ones, floors)[0].strength < 10


def test_a_centre_costs_a_bit_a_column_for_four_times_the_rows():
    whole = Whole(np.zeros(3), np.eye(3))
    moments = Moments(np.array([16.0, 64]), np.zeros((2, 3)), np.zeros((2, 3, 3)))
    assert whole.centre_bits(moments, np.zeros(2)) == pytest.approx([6, 9])
