import numpy as np
import pytest
from scipy import stats

from mdltable.codes.clusters.mixture.coder import Tape
from mdltable.codes.clusters.mixture.conditional import (
    bits_without_each,
    gap_moments,
    mixture_quantiles,
)
from mdltable.codes.clusters.mixture.density import NONE, Density
from mdltable.codes.clusters.mixture.numbers import Numbers, fold
from mdltable.codes.clusters.mixture.ranking import rank
from mdltable.codes.clusters.mixture.shapes import SHARED, TRIANGULAR, own_shapes, shortest_shapes
from mdltable.codes.clusters.mixture.warps import Warped
from mdltable.codes.clusters.moments import Moments


@pytest.fixture
def case():
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(3, 5, 9))
    scatters = roots @ roots.mT
    factors = np.linalg.cholesky(scatters)
    density = Density(np.array([1.0, 2, 2]), rng.normal(size=(3, 5)), factors, 4)
    values = rng.normal(size=(150, 5)) * 3
    values[:, 1:][rng.random((150, 4)) < 0.3] = np.nan
    return density, scatters, values


def exact(values, noise=0.0):
    return Warped.of(values, np.full(values.shape, noise), np.zeros(values.shape))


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
    best, bits = rank(density, exact(values), 4)
    assert (best[:, :3] == expected.argsort(axis=1)).all()
    assert (best[:, 3] == NONE).all()
    assert bits[:, :3] == pytest.approx(np.sort(expected, axis=1))


def test_rounding_adds_its_mean_square_to_a_distance(case):
    density, scatters, _ = case
    rows, labels = np.ones((1, 5)), np.zeros((1, 1), int)
    plain, blurred = (density.measure(exact(rows, noise), labels)[1] for noise in (0.0, 0.3))
    assert blurred - plain == pytest.approx(0.3 * np.trace(np.linalg.inv(scatters[0])))


def test_offsets_and_moments_are_conditional_ones(case):
    density, scatters, values = case
    rng = np.random.default_rng(1)
    labels, (shares, squares) = rng.integers(3, size=len(values)), rng.random((2, len(values), 1))
    weights = shares[:, 0] * (4 + (~np.isnan(values)).sum(axis=1)) / (4 + squares[:, 0])
    firsts, seconds, offsets = np.zeros((3, 5)), np.zeros((3, 5, 5)), []
    for row, label, share, weight in zip(values, labels, shares, weights, strict=True):
        offset, covariance = conditional(row, density.centres[label], scatters[label])
        firsts[label] += weight * offset
        seconds[label] += weight * (np.outer(offset, offset) + np.diag(0.2 * ~np.isnan(row)))
        seconds[label] += share * covariance
        offsets.append(offset)
    assert density.offsets(values, labels) == pytest.approx(np.array(offsets))
    found = density.moments(exact(values, 0.2), labels[:, None], shares, squares)
    masses = np.bincount(labels, weights)[:, None]
    shifts = firsts / masses
    assert found.sizes == pytest.approx(np.bincount(labels, shares[:, 0]))
    assert found.centres == pytest.approx(density.centres + shifts)
    assert found.scatters == pytest.approx(
        seconds / masses[:, None] - shifts[:, None] * shifts[:, :, None]
    )


def test_a_gap_has_its_conditional_mean_and_variance(case):
    density, scatters, values = case
    means, variances = gap_moments(density, values, np.tile([2, 0], (len(values), 1)))
    pairs = [conditional(row, density.centres[0], scatters[0]) for row in values]
    gaps = np.isnan(values)
    assert means[:, 1] == pytest.approx((density.centres[0] + [each[0] for each in pairs])[gaps])
    assert variances[:, 1] == pytest.approx(np.array([each[1].diagonal() for each in pairs])[gaps])


def test_bits_without_a_value_are_those_of_the_row_with_a_gap_there(case):
    density, _, values = case

    def bits(rows):
        return -np.log2(np.exp2(-rank(density, exact(rows), 3)[1]).sum(axis=1))

    whole, without = bits_without_each(density, exact(values))
    has = ~np.isnan(values[:, 2])
    assert whole == pytest.approx(bits(values), abs=0.01)
    assert without[has, 2] == pytest.approx(bits(values * [1, 1, np.nan, 1, 1])[has], abs=0.01)


@pytest.mark.parametrize("quantile", [0.01, 0.3, 0.95])
def test_a_quantile_has_its_share_of_the_mixture_under_it(quantile):
    means, spreads, chances = np.array([[[0.0, 9]], [[1, 2]], [[0.25, 0.75]]])
    found = mixture_quantiles(means, spreads, chances, np.array([5]), quantile)
    assert np.sum(chances * stats.t(5, means, spreads).cdf(found)) == pytest.approx(
        quantile, abs=1e-4
    )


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


def test_moments_add_as_their_rows_do():
    rows = np.random.default_rng(0).normal(size=(50, 3)) + np.arange(50)[:, None]
    both, whole = Moments.of(rows[:10]) + Moments.of(rows[10:]), Moments.of(rows)
    assert both.centres == pytest.approx(whole.centres)
    assert both.scatters == pytest.approx(whole.scatters)
    assert whole.scatters[0] == pytest.approx(np.cov(rows.T, ddof=0))
    assert Moments.join(
        Moments.of(rows[:10]), Moments.of(rows[10:])
    ).pooled().scatters == pytest.approx(whole.scatters)


@pytest.mark.parametrize(("size", "form"), [(14, 1), (3000, TRIANGULAR)])
def test_rounding_a_thin_cluster_costs_about_a_bit_a_number(size, form):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(size, 1)) * rng.normal(size=12) + rng.normal(5, 0.001, (size, 12))
    moments = Moments.of(rows)
    shapes = own_shapes(moments, np.full(12, 1e-13), rows_per_column=2)
    numbers = Numbers.of(moments, shapes)
    assert shapes.ranks[0] == form
    exact, rounded = (
        Density(np.zeros(1), *geometry, 400).cross_bits(moments)[0]
        for geometry in ((moments.centres, shapes.factors), numbers.geometry)
    )
    assert rounded - exact < 1.5 * np.count_nonzero(numbers.slopes) + 24 + size * 0.03
    numbers.code(tape := Tape.writing(300))
    (read := Numbers.blank(1, 12)).code(Tape.reading(tape.finish()))
    assert (read.geometry[1] == numbers.geometry[1]).all()


def test_like_clusters_send_one_triangle():
    rng = np.random.default_rng(0)
    common = np.linalg.cholesky(np.cov(rng.normal(size=(8, 10))))
    parts = (Moments.of(rng.normal(size=(40, 8)) @ common.T + place) for place in range(4))
    moments = Moments.join(*parts)
    shapes = shortest_shapes(
        moments, np.linalg.cholesky(moments.scatters), common, np.full(8, 1e-6)
    )
    assert (shapes.ranks == SHARED).all()
    numbers = Numbers.of(moments, shapes)
    bits = numbers.code(Tape.measuring())
    assert bits[1:].max() < bits[0] / 2
    numbers.code(tape := Tape.writing(400))
    (read := Numbers.blank(4, 8)).code(Tape.reading(tape.finish()))
    assert (read.geometry[1] == numbers.geometry[1]).all()
    assert read.geometry[1][3] == pytest.approx(common, abs=0.25)
