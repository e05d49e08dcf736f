import numpy as np
import pytest

from mdltable.codes.clusters.inexact import price
from mdltable.codes.clusters.moments import Moments
from mdltable.codes.clusters.subspace import Partition
from mdltable.search.clusters.principal import Fitter, merge
from mdltable.simulate.manifolds import manifolds


@pytest.fixture(scope="module")
def plane():
    return manifolds(2000, 2).filter(like="x").to_numpy()


def test_the_estimate_is_close_to_the_code(plane):
    fitter, moments = Fitter(plane, 0.001, 8), Moments.of(plane)
    partition = Partition(np.zeros(2000, int), (fitter.manifold(moments),))
    coded = price(plane, partition, 0.001).cluster_bits[0]
    assert fitter.bits(moments) == pytest.approx(coded, rel=0.01)


def test_the_threshold_keeps_members_and_ignores_outliers(plane):
    fitter = Fitter(plane, 0.001, 8)
    manifold = fitter.manifold(Moments.of(plane))
    threshold = fitter.bounded(manifold, np.vstack([plane, plane[:100] + 5])).threshold
    assert 1 < threshold / manifold.distances(plane).max() < 1.6


def test_pieces_of_one_manifold_merge_and_others_stay_apart(plane):
    values = np.vstack([plane, plane + 3])
    pieces = [*np.split(np.argsort(plane[:, 0]), 20), np.arange(2000, 4000)]
    merged = merge(pieces, values, Fitter(values, 0.001, 8), most=21)
    assert sorted((rows.min(), len(rows)) for rows in merged) == [(0, 2000), (2000, 2000)]
