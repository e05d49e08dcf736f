from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mdltable as mdl


@pytest.fixture(scope="module")
def truth():
    return mdl.simulate.manifolds(150)


@pytest.fixture(scope="module")
def cells():
    return mdl.simulate.manifolds(150, missing=0.2)


@pytest.fixture(scope="module", params=["mdl", "lmclus"])
def fit(request, cells):
    return cells.mdl.cluster(request.param)


def test_tables_have_their_shape(fit, cells):
    assert fit.assignments.columns.tolist() == [
        "cluster",
        "distance",
        "bits",
        "outlier",
        "probability",
        "novel",
    ]
    assert fit.clusters.columns.tolist() == ["size", "dimension", "bits", *fit.columns]
    assert fit.axes.columns.tolist() == ["cluster", "axis", "spread", *fit.columns]
    assert fit.axes.groupby("cluster").size().tolist() == fit.clusters["dimension"].tolist()
    assert fit.clusters["size"].is_monotonic_decreasing
    means = cells[fit.columns].groupby(fit.assignments["cluster"]).mean().loc[0:]
    assert fit.clusters[fit.columns].to_numpy() == pytest.approx(means.to_numpy(), abs=0.15)
    assert "3 clusters" in repr(fit)
    assert "'x10'" in repr(fit)


def test_predict_agrees_with_the_fit_row_by_row(fit, cells):
    shown = ["cluster", "distance", "outlier", "probability", "novel"] + ["bits"] * (
        fit.options["method"] == "mdl"
    )
    some = cells.iloc[::-7, ::-1]
    pd.testing.assert_frame_equal(fit.predict(some)[shown], fit.assignments.loc[some.index, shown])
    assert fit.predict(some.iloc[:0]).empty
    assert fit.predict(some[fit.columns] + 5)["outlier"].all()
    with pytest.raises(mdl.InputError, match="lacks the fit's columns 'x03'"):
        fit.predict(cells.drop(columns="x03"))


def test_impute_fills_gaps_alone(fit, cells, truth):
    filled, gaps = fit.impute(cells), cells[fit.columns].isna()
    assert filled[fit.columns].mask(gaps).equals(cells[fit.columns])
    assert filled["label"].equals(cells["label"])
    assert not any(filled["mask"])
    errors = (filled[fit.columns] - truth[fit.columns]).to_numpy()[gaps]
    assert np.sqrt(np.mean(errors**2)) < 0.12


def test_impute_keeps_the_mask_of_other_columns(fit, cells):
    masks = [[*mask, "label"] for mask in cells["mask"]]
    assert fit.impute(cells.assign(mask=masks))["mask"].tolist() == [["label"]] * len(cells)


def test_impute_predicts_no_less_than_no_rain():
    rng = np.random.default_rng(0)
    wet = rng.normal(size=(400, 1))
    rain = pd.DataFrame(np.maximum(3 + 2 * wet + rng.normal(0, 0.3, (400, 2)), 0)).assign(wet=wet)
    dry = pd.DataFrame({0: [np.nan], 1: [np.nan], "wet": [-2.5]})
    assert 0 <= rain.mdl.cluster(n_clusters=1).impute(dry).iloc[0, 0] < 0.02


def test_coordinates_rebuild_the_rows(fit, truth):
    along = fit.coordinates(truth)
    for cluster, axes in fit.axes.groupby("cluster"):
        rows = along["cluster"] == cluster
        places = along[rows].dropna(axis=1).drop(columns="cluster").to_numpy()
        offsets = places @ axes[fit.columns].to_numpy() * fit.ranges.to_numpy()
        rebuilt = offsets + fit.clusters.loc[cluster, fit.columns].to_numpy(float)
        assert rebuilt == pytest.approx(truth.loc[rows, fit.columns].to_numpy(), abs=0.3)
        assert places.std(axis=0) == pytest.approx(axes["spread"], rel=0.15)


def test_crosstab_matches_labels_by_index(fit, cells):
    counts = fit.crosstab(cells["label"].iloc[::-1])
    assert counts.to_numpy().sum() == len(cells)
    assert (fit.crosstab(cells["label"], normalize=True).loc[0:].max(axis=1) == 1).all()


@pytest.mark.parametrize("method", ["mdl", "lmclus", "kmeans"])
def test_a_saved_fit_does_all_that_the_fit_does(cells, method, tmp_path):
    cells = cells.drop(columns="mask").rename(columns={"x01": "size", "x02": 2, "x03": "spread"})
    cells = cells.assign(lat=1.0, lon=2.0).set_axis([f"r{row}" for row in cells.index])
    fit = cells.mdl.cluster(method, fields=["x*"])
    fit.save(tmp_path)
    loaded = mdl.load(tmp_path)
    assert loaded.options == fit.options
    assert "size_" in loaded.clusters
    for name in "assignments", "clusters", "axes", "places", "ledger":
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(fit, name))
    for name in "predict", "impute", "coordinates", "probabilities", "suspects":
        pd.testing.assert_frame_equal(getattr(loaded, name)(cells), getattr(fit, name)(cells))
    assert loaded.encode(cells) == fit.encode(cells)
    if method == "mdl":
        assert loaded.update(cells).bits == fit.update(cells).bits
    else:
        with pytest.raises(mdl.InputError, match="cannot be updated"):
            loaded.update(cells)


def test_update_opens_a_cluster_only_when_it_pays(cells):
    old = cells[cells["label"] != "c1-2d"].iloc[:200]
    fit = old.mdl.cluster()
    rest = cells.drop(old.index)
    alike = fit.update(rest[rest["label"] != "c1-2d"])
    assert len(alike.clusters) == len(fit.clusters) == 2
    assert len(fit.update(rest.iloc[:1]).clusters) == 2
    grown = fit.update(rest)
    assert grown.assignments.index.equals(rest.index)
    assert grown.clusters["size"].tolist() == [150] * 3
    assert grown.clusters["dimension"][2] == 2
    assert grown.predict(old)["cluster"].equals(fit.assignments["cluster"])
    assert 8 * len(grown.encode(cells)) == pytest.approx(grown.bits, rel=0.02)
    assert len(old.mdl.cluster(n_clusters=2).update(rest).clusters) == 2


def test_update_weighs_old_rows_with_new():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(900, 4)))
    rows.iloc[600:] += 0.3
    fit = rows.iloc[:600].mdl.cluster().update(rows.iloc[600:])
    assert fit.clusters[fit.columns].to_numpy()[0] == pytest.approx(rows.mean(), abs=0.02)


def test_a_fit_saved_in_format_1_opens_whole():
    fit = mdl.load(Path(__file__).parent / "saved" / "clustering1")
    cells = mdl.simulate.manifolds(30, [1, 2], n_columns=4, missing=0.1)
    pd.testing.assert_frame_equal(fit.predict(cells).iloc[:, :4], fit.assignments)
    assert 8 * len(fit.encode(cells)) == pytest.approx(fit.bits, abs=64)
    assert fit.update(cells).clusters["size"].sum() == 120


KEPT = Path(__file__).parent / "saved" / "clusters-format-1"


@pytest.mark.parametrize("method", ["mdl", "lmclus", "kmeans"])
def test_a_fit_of_the_first_release_gives_the_values_that_it_gave(method, tmp_path):
    """Never write these files again: they stand for those that users have."""
    cells, gave = (pd.read_csv(KEPT / f"{name}.csv", index_col=0) for name in ("cells", method))
    mdl.load(KEPT / method).save(tmp_path)
    for fit in mdl.load(KEPT / method), mdl.load(tmp_path):
        parts = fit.predict(cells), fit.impute(cells), fit.coordinates(cells).iloc[:, 1:]
        pd.testing.assert_frame_equal(pd.concat(parts, axis=1)[gave.columns], gave, rtol=1e-7)
        assert fit.merge(2).assignments["cluster"].max() == 1
        assert fit.predict(cells + 100)["novel"].all()


def test_a_stream_of_the_first_release_gives_the_values_that_it_gave():
    gave = pd.read_csv(KEPT / "decoded.csv", index_col=0, dtype=str).astype(float)
    decoded = mdl.decode((KEPT / "stream.mdl").read_bytes())
    np.testing.assert_array_equal(decoded[gave.columns], gave)
