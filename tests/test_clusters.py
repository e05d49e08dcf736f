import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import mdltable as mdl
from mdltable.search.clusters.mdl import sample

METHODS = ["mdl", "lmclus", "kmeans"]


def agreement(cells, fit):
    return adjusted_rand_score(cells["label"], fit.assignments["cluster"])


@pytest.fixture(scope="module")
def cells():
    return mdl.simulate.manifolds(120, missing=0.1)


@pytest.mark.parametrize(("missing", "least"), [(0, 0.95), (0.2, 0.9)])
@pytest.mark.parametrize("seed", range(2))
def test_crossing_manifolds_and_their_dimensions_are_found(missing, least, seed):
    cells = mdl.simulate.manifolds(200, [1, 2, 3, 4, 5], crossing=True, missing=missing, seed=seed)
    fit = cells.mdl.cluster()
    assert sorted(fit.clusters["dimension"]) == [1, 2, 3, 4, 5]
    assert agreement(cells, fit) >= least


@pytest.mark.parametrize(
    "options",
    [
        {"dimensions": [0], "noise": 1, "sizes": 1000},
        {"dimensions": [1]},
        {"dimensions": [9]},
        {"dimensions": [1, 1], "n_columns": 3, "noise": 0},
        {"dimensions": [1, 2, 3], "sizes": 20},
        {"dimensions": [1, 2], "sizes": 25, "n_columns": 60},
    ],
)
def test_blobs_lines_and_small_or_wide_tables(options):
    cells = mdl.simulate.manifolds(**options)
    fit = cells.mdl.cluster()
    assert sorted(fit.clusters["dimension"]) == options["dimensions"]
    assert agreement(cells, fit) == 1
    assert not fit.assignments["outlier"].any()


@pytest.mark.parametrize("fields", [None, ["t*", "p*"]])
def test_noise_that_differs_between_fields_is_no_dimension(fields):
    fit = mdl.simulate.climate(step=4).mdl.cluster(fields=fields)
    assert fit.clusters["dimension"].tolist() == [1] * 5


def test_lines_are_found_where_no_single_split_pays():
    cells = mdl.simulate.climate(step=6)
    found = cells.mdl.cluster(fields=["t*", "p*"]).assignments["cluster"]
    assert adjusted_rand_score(cells["zone"], found) == 1


def test_repeated_rows_are_points_when_asked_for():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 4)).repeat(50, axis=0))
    fit = rows.mdl.cluster(n_clusters=3)
    assert fit.clusters[["size", "dimension"]].to_numpy().tolist() == [[50, 0]] * 3


def test_scattered_rows_are_outliers_and_not_a_cluster():
    cells = mdl.simulate.manifolds(outliers=0.1)
    fit = cells.mdl.cluster()
    assert sorted(fit.clusters["dimension"]) == [1, 2, 3]
    assert fit.assignments["outlier"].tolist() == (cells["label"] == "outlier").tolist()


def test_a_typo_is_flagged_and_moves_nothing():
    clean = mdl.simulate.climate(step=4)
    spoilt = clean.copy()
    spoilt.loc[7, "t07"] = 97
    before, after = (each.mdl.cluster(normalize=False, eps=0.5) for each in (clean, spoilt))
    assert after.assignments.index[after.assignments["outlier"]].tolist() == [7]
    assert adjusted_rand_score(before.assignments["cluster"], after.assignments["cluster"]) == 1
    assert np.sort(after.clusters["t07"]) == pytest.approx(np.sort(before.clusters["t07"]), abs=0.1)


@pytest.mark.parametrize("n_clusters", [1, 2, 7])
def test_n_clusters_is_met(cells, n_clusters):
    assert len(cells.mdl.cluster(n_clusters=n_clusters).clusters) == n_clusters


def test_max_dim_cuts_a_plane_into_lines():
    fit = mdl.simulate.manifolds(600, 2).mdl.cluster(max_dim=1)
    assert len(fit.clusters) > 1
    assert fit.clusters["dimension"].max() == 1


@pytest.mark.parametrize("method", METHODS)
def test_row_order_and_threads_change_nothing(cells, method, monkeypatch):
    kept = cells.copy()
    fit = cells.mdl.cluster(method)
    monkeypatch.setenv("MDLTABLE_THREADS", "1")
    other = cells.sample(frac=1, random_state=0).mdl.cluster(method)
    assert other.assignments.sort_index().equals(fit.assignments)
    assert other.bits == fit.bits
    assert cells.equals(kept)


def test_a_long_table_is_searched_on_a_sample(cells, monkeypatch):
    monkeypatch.setattr(sample, "SEARCHED_ROWS", 150)
    fit = cells.mdl.cluster()
    assert agreement(cells, fit) == 1
    assert 8 * len(fit.encode(cells)) == pytest.approx(fit.bits, abs=16)


def test_score_prices_labels_in_the_same_bits(cells):
    fit, true = cells.mdl.cluster(), cells.mdl.score("label")
    assert true.options["labels"] == ["c0-1d", "c1-2d", "c2-3d"]
    assert true.clusters["dimension"].tolist() == [1, 2, 3]
    assert true.bits == pytest.approx(fit.bits, rel=0.01)
    assert cells.mdl.score(fit).bits == pytest.approx(fit.bits, rel=0.01)
    assert cells.mdl.score(cells["label"].iloc[::-1]).bits == true.bits
    assert cells.mdl.score(labels=cells["label"].tolist()).bits == true.bits
    assert cells.mdl.score(np.arange(len(cells)) % 3).bits > 1.1 * true.bits
    assert cells.mdl.score("label", eps=0.01).bits < true.bits


def test_score_takes_numbered_null_and_single_labels(cells):
    zones = cells.assign(zone=np.r_[np.nan, 7, np.arange(len(cells) - 2) % 2])
    scored = zones.mdl.score("zone")
    assert scored.options["labels"] == [0, 1, 7, None]
    assert "zone" not in scored.columns
    assert scored.assignments["cluster"].tolist()[:3] == [3, 2, 0]


def test_default_columns_and_fields():
    cells = mdl.simulate.climate(step=8).assign(station=lambda t: t.index.astype(str), wet=True)
    fit = cells.mdl.cluster("kmeans", fields=["t*"], n_clusters=2)
    assert fit.columns == cells.filter(regex=r"^[tp]\d").columns.tolist()
    assert fit.ranges["t01"] == np.ptp(cells.filter(regex=r"^t\d").to_numpy())
    assert fit.ranges["p01"] == np.ptp(cells["p01"])
    assert fit.places.equals(cells[["lat", "lon"]])


def test_a_masked_value_is_missing_whatever_it_holds(cells):
    stuffed = cells.fillna(-999)
    flags = cells.filter(like="x").isna().to_numpy().tolist()
    expected = cells.mdl.cluster("kmeans").assignments
    for table in stuffed, stuffed.assign(mask=flags), cells.drop(columns="mask").convert_dtypes():
        assert table.mdl.cluster("kmeans").assignments.equals(expected)


def table(**columns):
    return pd.DataFrame({"a": [1.0, 2, 4], "b": [3.0, 1, 2], **columns}, index=["x", "y", "z"])


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (table(b=[1, "oops", 2]), {}, "Row 'y', column 'b' holds 'oops'"),
        (table(b=["1", "2", "n/a"]), {}, "Row 'z', column 'b' holds 'n/a'"),
        (table(c=list("pqr")), {"columns": ["a", "c"]}, "column 'c' holds 'p'"),
        (table(b=[1, 2, np.inf]), {}, "Row 'z', column 'b' is inf"),
        (table(a=[1, None, 2], b=[1, None, 3]), {}, "No values in row 'y'"),
        (table(b=np.nan), {}, "No values in column 'b'"),
        (table(mask=[[True]] * 3), {}, "row 'x' has 1 booleans"),
        (table().rename(index={"y": "x"}), {}, "Two rows share a name: 'x'"),
        (table().rename(columns={"b": "a"}), {}, "Two columns share a name: 'a'"),
        (table().iloc[:0], {}, "no rows"),
        (table(a="p", b="q"), {}, "No numeric column"),
        (table(), {"fields": ["*", "a"]}, "two fields"),
        (table(), {"fields": ["t*"]}, "matches no column"),
        (table(), {"method": "gmm"}, "unknown"),
        (table(), {"n_clusters": 4}, "exceeds the 3 rows"),
        (table(), {"max_dim": -1}, "max_dim=-1"),
        (table(), {"best_bound": 0.4}, "lmclus"),
        (table(), {"normalize": "no"}, "True or False"),
        (table(), {"eps": 1e-20}, "too fine"),
        *((table(), {"eps": eps}, "above 0") for eps in (0, -1, np.nan, np.inf, "0.1", None)),
        (pd.DataFrame(np.eye(2, 501)), {}, "takes 500"),
    ],
)
def test_bad_input_names_the_place(frame, options, message):
    with pytest.raises(mdl.InputError, match=message):
        frame.mdl.cluster(**options)


@pytest.mark.parametrize("labels", ["zone", [1, 2], pd.Series([1, 2, 3], index=list("xyw"))])
def test_bad_labels_are_refused(labels):
    with pytest.raises(mdl.InputError, match="labels"):
        table().mdl.score(labels)


def test_the_lmclus_test_data_has_dimensions_2_2_1(data):
    rows = pd.read_csv(data / "climate" / "lmclus_test_data.csv", header=None)
    fit = rows.iloc[:, :10].mdl.cluster()
    assert sorted(fit.clusters["dimension"]) == [1, 2, 2]
    assert adjusted_rand_score(rows[10], fit.assignments["cluster"]) == 1


def test_the_climate_takes_under_109_bits_a_cell(data):
    cells = mdl.read_cells(data / "climate" / "climate_1deg.parquet")
    fit = cells.mdl.cluster(fields=["t*", "p*"])
    assert 8 * len(fit.encode(cells, index=False)) == pytest.approx(fit.bits, rel=1e-4)
    assert fit.bits < 109 * len(cells)


def test_every_station_is_assigned_and_gross_errors_are_flagged(data):
    stations = mdl.read_cells(data / "climate" / "stations_climat_2019.csv")
    found = stations.mdl.cluster(fields=["t*", "p*"]).assignments
    heat, rain = (stations.filter(regex=rf"^{field}\d").max(axis=1) for field in "tp")
    assert (found["cluster"] >= 0).all()
    assert found["outlier"][(heat > 45) | (rain > 5000)].all()
    assert found["outlier"].mean() < 0.05
