import numpy as np
import pytest
from scipy import stats

from mdltable.codes.clusters.mixture.coder import Tape
from mdltable.codes.clusters.mixture.density import NONE, Density, count_present
from mdltable.codes.clusters.mixture.numbers import Numbers, fold
from mdltable.codes.clusters.mixture.outliers import rank
from mdltable.codes.clusters.mixture.shapes import TRIANGULAR, Moments, fit_shapes


@pytest.fixture
def case():
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(3, 5, 9))
    scatters = roots @ roots.mT
    factors = np.linalg.cholesky(scatters)
    density = Density(np.array([1.0, 2, 2]), rng.normal(size=(3, 5)), factors, 4, np.zeros(5))
    values = rng.normal(size=(150, 5)) * 3
    values[:, 1:][rng.random((150, 4)) < 0.3] = np.nan
    return density, scatters, values


def conditional(row, centre, scatter):
    """The row's expected offset, and its covariance."""
    has = ~np.isnan(row)
    gain = scatter[:, has] @ np.linalg.inv(scatter[np.ix_(has, has)])
    return gain @ (row - centre)[has], scatter - gain @ scatter[has]


def test_bits_are_scipys_marginal_densities(case):
    density, scatters, values = case
    expected = np.tile(density.label_bits, (len(values), 1))
    for (row, cluster), _ in np.ndenumerate(expected):
        has = ~np.isnan(values[row])
        shape = density.centres[cluster, has], scatters[cluster][np.ix_(has, has)]
        expected[row, cluster] -= stats.multivariate_t(*shape, 4).logpdf(values[row, has]) / np.log(
            2
        )
    best, bits = rank(density, values, 4)
    assert (best[:, :3] == expected.argsort(axis=1)).all()
    assert (best[:, 3] == NONE).all()
    assert bits[:, :3] == pytest.approx(np.sort(expected, axis=1))


def test_offsets_and_sums_are_conditional_moments(case):
    density, scatters, values = case
    rng = np.random.default_rng(1)
    labels, (shares, weights) = rng.integers(3, size=len(values)), rng.random((2, len(values), 1))
    firsts, seconds, offsets = np.zeros((3, 5)), np.zeros((3, 5, 5)), []
    for row, label, share, weight in zip(values, labels, shares, weights, strict=True):
        offset, covariance = conditional(row, density.centres[label], scatters[label])
        firsts[label] += weight * offset
        seconds[label] += weight * np.outer(offset, offset) + share * covariance
        offsets.append(offset)
    assert density.offsets(values, labels) == pytest.approx(np.array(offsets))
    found = density.sums(values, count_present(values), labels[:, None], shares, weights)
    assert found[0] == pytest.approx(firsts)
    assert found[1] == pytest.approx(seconds)


def test_a_surprise_is_the_squared_miss_given_the_rest(case):
    density, scatters, _ = case
    row = np.arange(5.0)
    offset, covariance = conditional(
        np.where(row == 2, np.nan, row), density.centres[0], scatters[0]
    )
    miss = 2 - density.centres[0, 2] - offset[2]
    assert density.surprises(row[None], np.array([0]))[0, 2] == pytest.approx(
        miss**2 / covariance[2, 2]
    )


def test_folding_is_a_rank_one_update(case):
    density, scatters, _ = case
    factor, direction = density.factors[0].copy(), np.arange(5.0)
    fold(factor, direction.copy(), 0)
    assert factor == pytest.approx(np.linalg.cholesky(scatters[0] + np.outer(direction, direction)))


def moments_of(rows):
    return Moments(np.array([len(rows)], float), rows.mean(0)[None], np.cov(rows.T, ddof=0)[None])


def test_moments_add_as_their_rows_do():
    rows = np.random.default_rng(0).normal(size=(50, 3)) + np.arange(50)[:, None]
    both, whole = moments_of(rows[:10]) + moments_of(rows[10:]), moments_of(rows)
    assert both.centres == pytest.approx(whole.centres)
    assert both.scatters == pytest.approx(whole.scatters)


@pytest.mark.parametrize(("size", "form"), [(14, 1), (3000, TRIANGULAR)])
def test_rounding_a_thin_cluster_costs_about_a_bit_a_number(size, form):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(size, 1)) * rng.normal(size=12) + rng.normal(5, 0.001, (size, 12))
    moments, steps = moments_of(rows), np.full(12, 1e-6)
    shapes = fit_shapes(moments, steps, None)
    numbers = Numbers.of(moments, shapes)
    assert shapes.ranks[0] == form
    exact, rounded = (
        moments.cross_bits(Density(np.zeros(1), *geometry, 400, steps))[0]
        for geometry in ((moments.centres, shapes.factors), numbers.geometry)
    )
    assert rounded - exact < 1.5 * np.count_nonzero(numbers.slopes) + 24 + size * 0.03
    numbers.code(tape := Tape.writing(300))
    (read := Numbers.blank(1, 12)).code(Tape.reading(tape.finish()))
    assert (read.geometry[1] == numbers.geometry[1]).all()
