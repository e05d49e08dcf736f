"""From many clusters to a few, and from those to words."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import mdltable as mdl


@pytest.fixture(scope="module")
def cells():
    """Six blobs in three pairs."""
    places = np.array([0, 8, 100, 108, 300, 308]).repeat(60)
    noise = np.random.default_rng(0).normal(size=(360, 3))
    return pd.DataFrame(noise + np.outer(places, [1, 1, 0]), columns=list("abc"))


@pytest.fixture(scope="module", params=["mdl", "kmeans"])
def fit(request, cells):
    return cells.mdl.cluster(request.param, fields=["*"], n_clusters=6)


def test_merging_joins_the_nearest_clusters_first(fit, cells):
    merged = fit.merge(3)
    assert merged.clusters["size"].tolist() == [120] * 3
    assert sorted(merged.clusters["a"]) == pytest.approx([4, 104, 304], abs=0.5)
    assert merged.clusters["dimension"].tolist() == [1] * 3
    assert merged.bits == fit.bits
    assert merged.clusters["bits"].sum() == pytest.approx(fit.clusters["bits"].sum())
    assert merged.predict(cells)["cluster"].equals(merged.assignments["cluster"])


def test_merges_are_nested_and_any_count_is_reached_by_way_of_another(fit):
    fits = [fit.merge(count) for count in range(6, 0, -1)]
    for finer, coarser in pairwise(fits):
        assert ((finer.crosstab(coarser.assignments["cluster"]) > 0).sum(axis=1) == 1).all()
        again = finer.merge(len(coarser.clusters))
        assert (again.crosstab(coarser.assignments["cluster"]) > 0).to_numpy().sum() == len(
            coarser.clusters
        )


def test_a_merged_cluster_has_the_chances_of_its_parts(fit, tmp_path):
    between = pd.DataFrame({"a": [4.0], "b": [4.0], "c": [0.0]})
    fit.merge(3).save(tmp_path)
    assert fit.predict(between)["probability"].item() < 0.99
    assert mdl.load(tmp_path).predict(between)["probability"].item() == pytest.approx(1)


@pytest.mark.parametrize("count", [0, 7, 2.5])
def test_a_count_that_merging_cannot_reach_is_refused(fit, count):
    with pytest.raises(mdl.InputError, match="n_clusters"):
        fit.merge(count)


def test_describe_speaks_in_the_units_of_the_input():
    rng = np.random.default_rng(0)
    height = rng.normal(0, 500, 2000)
    table = pd.DataFrame({"height": 2000 + height, "heat": 10 - height / 125, "wind": 5.0})
    told = (table + rng.normal(0, [5, 0.04, 0], (2000, 3))).mdl.cluster().describe().iloc[0]

    def numbers(text):
        return {name: float(number) for name, number in re.findall(r"(\w+) ([-+.\d]+)", text)}

    assert numbers(told["lies"]) == pytest.approx({"height": 2000, "heat": 10, "wind": 5}, rel=0.03)
    step = numbers(told["changes"])
    assert step.keys() == {"height", "heat"}
    assert abs(step["height"]) == pytest.approx(500, rel=0.05)
    assert step["heat"] / step["height"] == pytest.approx(-1 / 125, rel=0.02)


def test_describe_tells_months_by_their_ends_and_a_place_across_the_date_line():
    cells = mdl.simulate.climate(step=6)
    cells = cells.assign(lat=0.0, lon=np.resize([170.0, 180, -170], len(cells)))
    told = cells.mdl.cluster(fields=["t*", "p*"]).describe()
    assert told["lon"].eq(180).all()
    assert told["lies"].str.fullmatch(r"t\d\d \S+ to t\d\d \S+, p\d\d \S+ to p\d\d \S+").all()
