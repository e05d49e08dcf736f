import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mdltable as mdl
from mdltable.exports.clusters.grid import to_dataset, write_grid


@pytest.fixture
def cells():
    return mdl.simulate.climate(step=5)


def written(tmp_path, clustered, **options):
    fit = clustered.mdl.cluster("kmeans", n_clusters=4)
    write_grid(fit, tmp_path / "clusters.nc", **options)
    return fit, xr.load_dataset(tmp_path / "clusters.nc")


def test_xarray_reads_the_map_back(tmp_path, cells):
    fit, grid = written(tmp_path, cells.set_index(["lat", "lon"]))
    back = grid[list(fit.assignments.columns)].to_dataframe().dropna(how="all")
    pd.testing.assert_frame_equal(back, fit.assignments.astype(float), check_dtype=False)
    assert grid["cluster_size"].values.tolist() == fit.clusters["size"].tolist()
    assert grid["centre"].sel(column="t01").values.tolist() == fit.clusters["t01"].tolist()


def test_a_latitude_with_no_cells_stays_in_the_grid(tmp_path, cells):
    _, grid = written(tmp_path, cells[cells["lat"] != 42.5].set_index(["lat", "lon"]))
    assert np.unique(np.diff(grid["lat"])).tolist() == [5]
    assert grid["cluster"].sel(lat=42.5).isnull().all()


def test_stations_are_points_under_their_own_names(tmp_path, cells):
    cells[["lat", "lon"]] += np.random.default_rng(0).random((len(cells), 2))
    cells.index = ["01001", "=Sévérac, l'Église", *map(str, range(2, len(cells)))]
    fit, points = written(tmp_path, cells.drop(columns="lat"), cells=cells[::-1])
    assert points["cell"].values.tolist() == cells.index.tolist()
    assert points["lat"].values.tolist() == cells["lat"].tolist()
    assert points["cluster"].values.tolist() == fit.assignments["cluster"].tolist()


def test_without_coordinates_nothing_is_written(tmp_path, cells):
    with pytest.raises(mdl.InputError, match="latitude and longitude"):
        written(tmp_path, cells.drop(columns="lat"))
    assert not list(tmp_path.iterdir())


def test_ordered_ids_stay_numbers_and_the_dataset_is_what_is_written(tmp_path, cells):
    cells[["lat", "lon"]] += np.random.default_rng(0).random((len(cells), 2))
    cells.index += 1001
    fit, points = written(tmp_path, cells)
    assert points["cell"].values.tolist() == cells.index.tolist()
    xr.testing.assert_identical(to_dataset(fit), points)
