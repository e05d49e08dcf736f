import numpy as np
import pytest
from scipy.stats import multivariate_normal

from mdltable.codes.clusters.subspace import NOISE, Manifold, Partition, assign

SPREADS = np.array([2, 1, 0.1, 0.1, 0.05, 0.02])


@pytest.fixture
def plane():
    rng = np.random.default_rng(0)
    return Manifold(rng.normal(size=6), np.linalg.qr(rng.normal(size=(6, 6))).Q, SPREADS, 2)


@pytest.fixture
def rows():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(60, 6))
    values[10:, 1:][rng.random((50, 5)) < 0.4] = np.nan
    return values


def covariance(manifold):
    return manifold.axes.T @ np.diag(manifold.spreads**2) @ manifold.axes


def test_distances_are_least_squares_residuals_on_the_values_present(plane, rows):
    for row, distance in zip(rows, plane.distances(rows), strict=True):
        seen = ~np.isnan(row)
        charge = np.diag(np.sqrt(np.mean(SPREADS[2:] ** 2)) / SPREADS[:2]) * (not seen.all())
        design = np.vstack([plane.axes[:2, seen].T, charge])
        target = np.append((row - plane.centre)[seen], [0, 0])
        residual = target - design @ np.linalg.lstsq(design, target)[0]
        assert distance == pytest.approx(np.linalg.norm(residual), abs=1e-7)


def test_gaps_get_the_conditional_mean(plane, rows):
    full = covariance(plane)
    for row, filled in zip(rows, plane.complete(rows), strict=True):
        seen = ~np.isnan(row)
        weights = np.linalg.solve(full[seen][:, seen], (row - plane.centre)[seen])
        assert filled == pytest.approx(plane.centre + full[:, seen] @ weights)


def test_drawn_gaps_have_the_covariance_of_the_cluster(plane):
    drawn = plane.complete(np.full((20_000, 6), np.nan), np.random.default_rng(0))
    assert ((drawn - plane.centre) @ plane.axes.T).std(axis=0) == pytest.approx(SPREADS, rel=0.03)


def test_surprise_is_scipys_marginal_density(plane, rows):
    for row, nats in zip(rows, plane.surprise(rows), strict=True):
        seen = ~np.isnan(row)
        marginal = multivariate_normal(plane.centre[seen], covariance(plane)[seen][:, seen])
        assert nats + seen.sum() * np.log(2 * np.pi) / 2 == pytest.approx(
            -marginal.logpdf(row[seen])
        )


def test_assign_follows_a_line_beyond_its_rows_but_not_into_another_cluster():
    spreads = np.array([1, 0.1])
    across = Manifold(np.zeros(2), np.eye(2), spreads, 1, threshold=0.5)
    upright = Manifold(np.array([10.0, 0]), np.eye(2)[::-1], spreads, 1, threshold=0.5)
    values = np.array([[50, 0.1], [10.2, 0], [4, 3], [9.9, np.nan]])
    labels, distances, outlier = assign(values, [across, upright])
    assert labels.tolist() == [0, 1, 0, 1]
    assert distances == pytest.approx([0.1, 0.2, 3, 0.1])
    assert outlier.tolist() == [False, False, True, False]


def test_renumbering_drops_empty_clusters_and_keeps_noise(plane):
    ordered = Partition(np.array([0, 2, NOISE, 2]), ("small", "empty", "large")).largest_first()
    assert ordered.labels.tolist() == [1, 0, NOISE, 0]
    assert ordered.manifolds == ("large", "small")
