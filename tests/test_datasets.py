import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import mdltable as mdl
from mdltable import datasets


@pytest.fixture(scope="module")
def cells():
    return mdl.simulate.manifolds(400, missing=0.05).assign(lat=1.0, lon=2.0)


def write_parts(cells, folder, n_parts):
    folder.mkdir()
    for part, rows in enumerate(np.array_split(np.arange(len(cells)), n_parts)):
        cells.iloc[rows].to_parquet(folder / f"{part}.parquet")
    return folder


def test_a_dataset_is_fitted_on_a_sample_and_assigned_whole(cells, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets, "_BATCH_ROWS", 170)
    out = tmp_path / "out.parquet"
    fit = mdl.cluster_parquet(write_parts(cells, tmp_path / "parts", 3), out, sample=300)
    found = pd.read_parquet(out)
    assert 300 <= len(fit.assignments) <= 320
    assert fit.ranges.tolist() == (cells[fit.columns].max() - cells[fit.columns].min()).tolist()
    assert adjusted_rand_score(cells["label"], found["cluster"]) == 1
    pd.testing.assert_frame_equal(found, cells[["lat", "lon"]].join(fit.predict(cells)))
    shuffled = write_parts(cells.sample(frac=1, random_state=0), tmp_path / "shuffled", 2)
    assert mdl.cluster_parquet(shuffled, sample=300).bits == fit.bits


def test_a_bad_dataset_is_refused_and_nothing_is_written(cells, tmp_path):
    fit, out = cells.mdl.cluster("kmeans"), tmp_path / "out.parquet"
    spoilt = cells.drop(columns="mask").assign(x01=np.where(cells.index == 1100, np.inf, 0))
    folder = write_parts(spoilt, tmp_path / "parts", 2)
    with pytest.raises(mdl.InputError, match="Row 1100, column 'x01'"):
        mdl.predict_parquet(fit, folder, out)
    assert not out.exists()
    with pytest.raises(mdl.InputError, match="part of the dataset"):
        mdl.cluster_parquet(folder, folder / "out.parquet")
    with pytest.raises(mdl.InputError, match="as Parquet"):
        mdl.cluster_parquet(tmp_path / "absent")


def test_dask_assigns_by_partition_on_a_local_cluster(cells):
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    fit, lazy = cells.mdl.cluster(), dd.from_pandas(cells, npartitions=3)
    settings = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**settings) as local, Client(local):
        assert fit.predict(lazy).npartitions == 3
        pd.testing.assert_frame_equal(fit.predict(lazy).compute(), fit.assignments)
        filled = fit.impute(lazy).compute()
    pd.testing.assert_frame_equal(filled[fit.columns], fit.impute(cells)[fit.columns])
