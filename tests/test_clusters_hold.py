"""What must not make clusters, and what must not change them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score

import mdltable as mdl

NO_GROUPS = {
    "rounded to half a deviation": lambda rng, shape: np.rint(2 * rng.normal(size=shape)),
    "rounded to a deviation": lambda rng, shape: np.rint(rng.normal(size=shape)),
    "rounded to two": lambda rng, shape: np.rint(rng.normal(size=shape) / 2),
    "Poisson(0.5)": lambda rng, shape: rng.poisson(0.5, shape),
    "Poisson(10)": lambda rng, shape: rng.poisson(10, shape),
    "log-normal": lambda rng, shape: rng.lognormal(size=shape),
    "Likert": lambda rng, shape: rng.choice(5, shape, p=[0.1, 0.15, 0.2, 0.35, 0.2]) + 1,
}


def labels(fit):
    return fit.assignments["cluster"]


@pytest.mark.parametrize("shape", [(300, 5), (5000, 3)])
@pytest.mark.parametrize("name", NO_GROUPS)
def test_a_table_with_no_groups_is_one_cluster(name, shape):
    table = pd.DataFrame(NO_GROUPS[name](np.random.default_rng(7), shape))
    assert len(table.mdl.cluster().clusters) == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.assign(coin=np.random.default_rng(0).integers(2, size=len(table))),
        lambda table: table.assign(constant=7.0),
        lambda table: pd.concat([table] * 3, ignore_index=True),
    ],
    ids=["coin", "constant", "threefold"],
)
def test_idle_columns_and_repeats_change_nothing(change):
    cells = mdl.simulate.manifolds(80, [1, 2], n_columns=5)
    before, after = cells.mdl.cluster(), change(cells).mdl.cluster()
    assert adjusted_rand_score(labels(before), labels(after)[: len(cells)]) == 1
    assert sorted(after.clusters["dimension"]) == [1, 2]


def test_a_column_of_two_levels_that_goes_with_others_is_kept():
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=300)
    table = pd.DataFrame(rng.normal(size=(300, 3)) + 3 * group[:, None]).assign(flag=group)
    assert adjusted_rand_score(group, labels(table.mdl.cluster())) == 1


def test_skewed_groups_are_found_on_a_warped_scale():
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=600)
    table = pd.DataFrame(np.exp(0.5 * rng.normal(size=(600, 3)) + 2 * group[:, None]))
    assert adjusted_rand_score(group, labels(table.mdl.cluster())) > 0.97


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_small_tables_pay_for_their_classes_by_sharing_a_shape(load):
    values, classes = load(return_X_y=True)
    assert adjusted_rand_score(classes, labels(pd.DataFrame(values).mdl.cluster())) > 0.85


def test_repeated_rows_cost_a_pointer_each():
    once = mdl.simulate.manifolds(64, [1, 2]).filter(like="x")
    twice = pd.concat([once] * 2, ignore_index=True)
    fit = twice.mdl.cluster()
    # Each row says whether it is new, and each repeat which of 128 rows it is.
    repeats = fit.ledger.set_index("part")["bits"]["repeats"]
    assert repeats == pytest.approx(256 + 128 * 7, rel=0.03)
    blob = fit.encode(twice)
    assert 8 * len(blob) == pytest.approx(fit.bits, abs=32)
    back = mdl.decode(blob)[once.columns].to_numpy()
    assert back == pytest.approx(twice.to_numpy(), abs=0.001 * fit.ranges.max())


def test_many_flat_clusters_in_a_large_table_stay_flat_and_whole():
    cells = mdl.simulate.manifolds(150, [1, 2] * 20, n_columns=12)
    fit = cells.mdl.cluster()
    assert adjusted_rand_score(cells["label"], labels(fit)) > 0.99
    assert sorted(fit.clusters["dimension"]) == [1] * 20 + [2] * 20


@pytest.mark.parametrize(("size", "n_columns"), [(60, 24), (100, 40)])
def test_a_manifold_with_a_few_rows_for_each_column_is_not_halved(size, n_columns):
    cells = mdl.simulate.manifolds(size, [1, 2, 3, 1], n_columns=n_columns)
    assert adjusted_rand_score(cells["label"], labels(cells.mdl.cluster())) == 1


@pytest.mark.parametrize("n_groups", [1, 2])
def test_a_long_cloud_is_not_sliced(n_groups):
    rng, group = np.random.default_rng(0), np.arange(300) % n_groups
    values = rng.normal(size=(300, 40)) + rng.normal(size=(300, 1))
    values[:, :2] += 6 * group[:, None]
    assert adjusted_rand_score(group, labels(pd.DataFrame(values).mdl.cluster())) == 1


def test_groups_that_differ_a_little_in_every_column_are_no_slices():
    rng, group = np.random.default_rng(0), np.arange(100) % 2
    table = pd.DataFrame(rng.normal(size=(100, 40)) + group[:, None])
    assert adjusted_rand_score(group, labels(table.mdl.cluster())) > 0.9
