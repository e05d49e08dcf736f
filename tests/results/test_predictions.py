"""What a clustering says of rows, checked against truths that are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mdltable as mdl

SCATTER = np.array([[1, 0.8, 0.5], [0.8, 1, 0.4], [0.5, 0.4, 1]])


def normal(n_rows, seed):
    values = np.random.default_rng(seed).multivariate_normal(np.zeros(3), SCATTER, n_rows)
    return pd.DataFrame(values, columns=list("abc"))


@pytest.fixture(scope="module")
def blob():
    return normal(4000, 0).mdl.cluster()


@pytest.fixture(scope="module")
def climate():
    return mdl.simulate.climate(step=1.5)


@pytest.fixture(scope="module")
def fit(climate):
    return climate.iloc[::2].mdl.cluster(fields=["t*", "p*"])


def test_probabilities_are_those_of_bayes():
    rng = np.random.default_rng(0)
    side = np.where(rng.random(6000) < 0.7, 1, -1)
    table = pd.DataFrame(rng.normal(size=(6000, 2)) + np.outer(side, [2, 0]))
    fit, new = table.mdl.cluster(), pd.DataFrame({0: np.linspace(-1.5, 1.5, 7), 1: 0.0})
    chances = fit.probabilities(new)
    assert chances.columns.equals(fit.clusters.index)
    assert chances[0].to_numpy() == pytest.approx(1 / (1 + 3 / 7 * np.exp(-4 * new[0])), abs=0.06)
    assert fit.predict(new)["probability"].to_numpy() == pytest.approx(chances.max(axis=1))


@pytest.mark.parametrize("quantile", [None, 0.05, 0.5, 0.9])
def test_a_gap_gets_the_mean_or_quantile_of_its_conditional_distribution(blob, quantile):
    mean, spread = 0.8 * 1.5, np.sqrt(1 - 0.8**2)
    expected = mean if quantile is None else stats.norm.ppf(quantile, mean, spread)
    row = pd.DataFrame({"a": [np.nan], "b": [1.5], "c": [np.nan]})
    assert blob.impute(row, quantile)["a"][0] == pytest.approx(expected, abs=0.05)


def test_an_interval_holds_its_share_of_hidden_values(fit, climate):
    truth = climate.iloc[1::2][fit.columns]
    hidden = np.random.default_rng(0).random(truth.shape) < 0.2
    low, high = (fit.impute(truth.mask(hidden), quantile) for quantile in (0.05, 0.95))
    assert 0.87 <= ((low <= truth) & (truth <= high)).to_numpy()[hidden].mean() <= 0.93


def test_an_interval_from_no_rain_holds_no_rain():
    table = normal(1000, 0).assign(a=lambda rows: (37 * rows["a"]).clip(0).round(1))
    dry = pd.DataFrame({"a": np.nan, "b": [-3.0, -1, 0], "c": 0.0})
    assert table.mdl.cluster().impute(dry, 0.05)["a"].tolist() == [0, 0, 0]


@pytest.mark.parametrize("quantile", [0, 1, -0.1, "0.5", np.nan])
def test_a_bad_quantile_is_refused(blob, quantile):
    with pytest.raises(mdl.InputError, match="between 0 and 1"):
        blob.impute(normal(2, 0), quantile)


@pytest.mark.parametrize("method", ["mdl", "lmclus", "kmeans"])
def test_a_column_that_is_never_negative_is_never_made_so(method):
    table = normal(300, 0).assign(a=lambda rows: rows["a"] - rows["a"].min())
    fit = table.mdl.cluster(method, eps=0.1)
    dry = pd.DataFrame({"a": [np.nan], "b": [-4.5], "c": [np.nan]})
    assert fit.impute(dry, 0.01)["a"][0] == 0
    assert fit.impute(dry, 0.01)["c"][0] < 0
    assert mdl.decode(fit.encode(table))["a"].min() >= 0


def test_a_wrong_value_drags_no_prediction(fit, climate):
    row = climate.iloc[[101]][fit.columns].assign(t06=np.nan)
    right, wrong = (fit.impute(each)["t06"].item() for each in (row, row.assign(t07=250.0)))
    assert wrong == pytest.approx(right, abs=0.3)


def test_suspects_name_the_wrong_values_and_what_was_expected(fit, climate):
    truth = climate.iloc[1::2][fit.columns]
    spoilt, (one, other) = truth.copy(), truth.index[[5, 90]]
    spoilt.loc[one, "t07"] += 40
    spoilt.loc[other, "t02"] -= 8
    found = fit.suspects(spoilt)
    assert found.columns.tolist() == ["column", "value", "expected", "bits"]
    assert found["column"].head(2).to_dict() == {one: "t07", other: "t02"}
    assert found["value"].iloc[0] == spoilt.loc[one, "t07"]
    expected = [truth.loc[one, "t07"], truth.loc[other, "t02"]]
    assert found["expected"].head(2).tolist() == pytest.approx(expected, abs=1.5)
    assert found["bits"].is_monotonic_decreasing
    assert len(found) < 0.005 * truth.size


def test_a_suspects_bits_compare_an_even_chance_with_the_conditional_density(blob):
    found = blob.suspects(pd.DataFrame({"a": [2.7], "b": [0.0], "c": [0.0]}))
    spread = np.linalg.inv(SCATTER)[0, 0] ** -0.5
    expected = -np.log2(stats.norm.pdf(2.7, 0, spread) * blob.ranges["a"])
    assert found["column"].tolist() == ["a"]
    assert found["bits"].item() == pytest.approx(expected, rel=0.1)


def test_rows_past_the_end_of_a_manifold_are_novel_though_they_lie_on_it():
    rng = np.random.default_rng(0)

    def line(places):
        return pd.DataFrame(np.outer(places, [1, 2, -1]) + rng.normal(0, 0.02, (len(places), 3)))

    fit = line(rng.normal(size=1000)).mdl.cluster()
    assert fit.predict(line(rng.normal(size=1000)))["novel"].mean() < 0.02
    beyond = fit.predict(line([4.5]))
    assert beyond["novel"].item()
    assert not beyond["outlier"].item()


def test_a_warmed_climate_is_novel_until_the_fit_is_updated(fit, climate):
    rest = climate.iloc[1::2]
    tropics = rest.loc[rest["zone"] == "tropical", fit.columns]
    warmed = tropics + 8 * tropics.columns.str.startswith("t")
    assert fit.predict(rest)["novel"].mean() < 0.02
    assert fit.predict(warmed)["novel"].mean() > 0.9
    assert fit.update(warmed.iloc[::2]).predict(warmed.iloc[1::2])["novel"].mean() < 0.1
