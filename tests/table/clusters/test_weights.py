import numpy as np
import pandas as pd
import pytest

import mdltable as mdl


@pytest.fixture(scope="module")
def cells():
    rng = np.random.default_rng(0)
    lat = rng.uniform(0, 89, 1500)
    values = rng.normal(size=(1500, 2)) + lat[:, None] / 60
    return pd.DataFrame(values, columns=["a", "b"]).assign(lat=lat, lon=0.0)


def test_area_gives_the_mean_weighted_by_the_cosine_of_latitude(cells):
    fit = cells.mdl.cluster(weights="area")
    expected = np.average(cells["a"], weights=np.cos(np.radians(cells["lat"])))
    assert expected < cells["a"].mean() - 0.15
    assert fit.clusters["a"].tolist() == pytest.approx([expected], abs=0.02)
    assert fit.clusters["size"].tolist() == [len(cells)]


def test_weights_come_as_a_column_a_series_or_a_list_and_only_their_ratios_count(cells):
    weights = np.cos(np.radians(cells["lat"]))
    expected = cells.mdl.cluster(weights="area").clusters
    for table, given in (
        (cells.assign(w=weights), "w"),
        (cells, 4 * weights.iloc[::-1]),
        (cells, weights.tolist()),
    ):
        pd.testing.assert_frame_equal(table.mdl.cluster(weights=given).clusters, expected)


def test_rows_of_no_weight_are_assigned_and_make_no_cluster():
    cells = mdl.simulate.manifolds(100)
    fit = cells.mdl.cluster(weights=(cells["label"] != "c2-3d").astype(float))
    assert sorted(fit.clusters["dimension"]) == [1, 2]
    assert fit.assignments.index.equals(cells.index)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "area"}, "needs lat and lon"),
        ({"weights": "size"}, "neither 'area' nor a column"),
        ({"weights": [1, -1, 1]}, "weight of row 1 is -1"),
        ({"weights": [1, None, 1]}, "weight of row 1"),
        ({"weights": [1, 1]}, "weights"),
        ({"weights": [0, 0, 0]}, "Every weight is 0"),
        ({"weights": [1, 1, 1], "method": "kmeans"}, "method='mdl' only"),
    ],
)
def test_bad_weights_are_refused(options, message):
    with pytest.raises(mdl.InputError, match=message):
        pd.DataFrame({"a": [1.0, 2, 4]}).mdl.cluster(**options)
