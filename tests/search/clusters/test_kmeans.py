import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from mdltable.search.clusters.kmeans import kmeans
from mdltable.simulate.manifolds import climate, manifolds


def test_the_squared_error_matches_scikit_learns():
    values = climate().filter(regex=r"\d").to_numpy()
    partition = kmeans(values, eps=0.001, n_clusters=8)
    centres = np.array([manifold.centre for manifold in partition.manifolds])
    error = ((values - centres[partition.labels]) ** 2).sum()
    assert error == pytest.approx(
        KMeans(8, n_init=10, random_state=0).fit(values).inertia_, rel=0.02
    )


@pytest.mark.parametrize("missing", [0, 0.3])
def test_code_length_finds_the_number_of_balls(missing):
    cells = manifolds(100, [0] * 5, noise=0.3, missing=missing)
    partition = kmeans(cells.filter(like="x").to_numpy(), eps=0.001)
    assert adjusted_rand_score(cells["label"], partition.labels) > 0.99
    assert [manifold.dimension for manifold in partition.manifolds] == [0] * 5


def test_there_are_no_more_clusters_than_distinct_rows():
    partition = kmeans(np.repeat(np.eye(3), [3, 4, 5], axis=0), eps=0.001, n_clusters=5)
    assert partition.labels.tolist() == [2] * 3 + [1] * 4 + [0] * 5
