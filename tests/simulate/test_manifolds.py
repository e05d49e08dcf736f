import numpy as np
import pandas as pd
import pytest

from mdltable.errors import InputError
from mdltable.simulate.manifolds import climate, manifolds


def test_each_cluster_has_its_size_and_dimension():
    cells = manifolds([200, 300], [1, 4], noise=0.01, outliers=0.1)
    assert cells["label"].value_counts().to_dict() == {"c0-1d": 200, "c1-4d": 300, "outlier": 50}
    for label, dimension in [("c0-1d", 1), ("c1-4d", 4)]:
        rows = cells[cells["label"] == label].filter(like="x")
        spreads = np.sqrt(np.linalg.eigvalsh(rows.cov()))[::-1]
        assert spreads == pytest.approx([1] * dimension + [0.01] * (10 - dimension), rel=0.3)


def test_crossing_manifolds_share_a_centre():
    centres = manifolds(2000, crossing=True).drop(columns="mask").groupby("label").mean()
    assert centres.abs().max(axis=None) < 0.25


@pytest.mark.parametrize("simulate", [manifolds, climate])
def test_hiding_values_changes_no_others_and_leaves_no_row_empty(simulate):
    whole, gappy = simulate(seed=3), simulate(seed=3, missing=0.8)
    data = gappy.filter(regex=r"\d")
    assert data.isna().mean(axis=None) == pytest.approx(0.8, abs=0.03)
    assert data.notna().any(axis=1).all()
    assert gappy["mask"].tolist() == [data.columns[row].tolist() for row in data.isna().to_numpy()]
    pd.testing.assert_frame_equal(data.fillna(whole), whole[data.columns])
    assert not whole.equals(simulate(seed=4))


def test_the_climate_is_colder_towards_the_pole():
    cells = climate()
    assert cells["zone"].nunique() == 5
    assert not cells.duplicated(["lat", "lon"]).any()
    assert cells["t01"].corr(cells["lat"]) < -0.9


@pytest.mark.parametrize(
    "options",
    [{"sizes": [5, 5]}, {"dimensions": 11}, {"missing": 1}, {"noise": -1}, {"sizes": 2.5}],
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))[:-1]):
        manifolds(**options)
