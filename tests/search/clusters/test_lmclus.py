import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from mdltable.codes.clusters.subspace import NOISE, assign
from mdltable.search.clusters.lmclus import lmclus
from mdltable.simulate.manifolds import manifolds


def dimensions(partition):
    return sorted(manifold.dimension for manifold in partition.manifolds)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sizes": 20},
        {"sizes": [2000, 200, 40]},
        {"sizes": 1000, "dimensions": 5, "noise": 0.1},
        {"sizes": 100, "dimensions": [1, 1], "n_columns": 3, "noise": 0},
        {"dimensions": [0, 0, 0], "n_columns": 3, "noise": 0.1},
        {"dimensions": [3, 3, 3], "crossing": True},
        {"dimensions": [10, 12], "n_columns": 30},
        {"outliers": 0.1},
        {"missing": 0.5},
        {"missing": 0.3, "crossing": True},
    ],
    ids=str,
)
def test_simulated_manifolds_are_recovered_with_defaults(options):
    cells = manifolds(**options, seed=7)
    partition = lmclus(cells.filter(like="x").to_numpy(), eps=0.001)
    assert adjusted_rand_score(cells["label"], partition.labels) > 0.93
    assert dimensions(partition) == np.ravel(options.get("dimensions", [1, 2, 3])).tolist()


def test_no_row_need_be_complete():
    cells = manifolds()
    values = cells.filter(like="x").to_numpy(copy=True)
    values[np.arange(900), np.arange(900) % 10] = np.nan
    assert adjusted_rand_score(cells["label"], lmclus(values, eps=0.001).labels) > 0.99


def test_labels_are_what_assign_gives_and_repeat_with_the_seed():
    values = manifolds(outliers=0.1, missing=0.1).filter(like="x").to_numpy()
    partition = lmclus(values, eps=0.001, seed=5)
    nearest, _, outlier = assign(values, partition.manifolds)
    assert np.array_equal(partition.labels, np.where(outlier, NOISE, nearest))
    assert np.array_equal(partition.labels, lmclus(values, eps=0.001, seed=5).labels)


def test_limits_on_count_and_dimension_hold():
    partition = lmclus(manifolds().filter(like="x").to_numpy(), eps=0.001, n_clusters=2, max_dim=1)
    assert len(partition.manifolds) == 2
    assert max(dimensions(partition)) == 1


@pytest.mark.parametrize("shape", [(1, 3), (2, 3), (3, 1), (10, 200), (500, 5)])
@pytest.mark.parametrize("scale", [0, 1])
def test_rows_without_structure_are_one_cluster(shape, scale):
    partition = lmclus(scale * np.random.default_rng(0).normal(size=shape), eps=0.001)
    assert dimensions(partition) == [0]
    assert np.mean(partition.labels == 0) > 0.99


def test_the_test_data_of_lmclus_jl(data):
    table = np.loadtxt(data / "climate" / "lmclus_test_data.csv", delimiter=",")
    values = table[:, :10] / np.ptp(table[:, :10], axis=0)
    partition = lmclus(values, eps=0.001)
    assert adjusted_rand_score(table[:, 10], partition.labels) > 0.999
    assert dimensions(partition) == [1, 2, 2]


def test_climate_clusters_follow_koppen(data):
    cells = pd.read_parquet(data / "climate" / "climate_1deg.parquet")
    fields = [cells.filter(regex=rf"^{field}\d").to_numpy(float) for field in "tp"]
    values = np.hstack([field / np.ptp(field) for field in fields])
    partition = lmclus(
        values, eps=0.001, n_clusters=34, best_bound=0.4, sampling_factor=0.1, min_cluster_size=150
    )
    assert normalized_mutual_info_score(cells["koppen"].astype(str), partition.labels) >= 0.49
