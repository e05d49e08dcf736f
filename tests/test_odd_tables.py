"""Whatever the table, a cluster method gives a sound answer or an MdltableError."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import mdltable as mdl

COLUMNS = {
    "normal": lambda rng, n, _: rng.normal(size=n),
    "constant": lambda rng, n, _: np.full(n, 3.0),
    "nearly constant": lambda rng, n, _: 1 + 1e-15 * rng.integers(3, size=n),
    "sum": lambda rng, n, others: sum(others[-2:], np.zeros(n)),
    "copy": lambda rng, n, others: others[-1] if others else np.zeros(n),
    "tiny": lambda rng, n, _: 1e-200 * rng.normal(size=n),
    "huge": lambda rng, n, _: 1e140 * rng.normal(size=n),
    "far from 0": lambda rng, n, _: 1e15 + rng.integers(100, size=n),
    "coin": lambda rng, n, _: rng.integers(2, size=n),
    "mostly 0": lambda rng, n, _: rng.exponential(size=n) * (rng.random(n) < 0.1),
    "one spike": lambda rng, n, _: np.append(rng.normal(size=n - 1), 1e12),
    "wild tails": lambda rng, n, _: rng.standard_cauchy(n) ** 3,
}
INDEXES = (
    lambda n: pd.RangeIndex(1001, 1001 + n),
    lambda n: pd.Index([f"r{row}" for row in range(n)], name="cluster"),
    lambda n: pd.date_range("2000", periods=n, tz="UTC"),
    lambda n: pd.MultiIndex.from_arrays([np.arange(n) % 2, np.arange(n)]),
    lambda n: pd.CategoricalIndex(np.arange(n)),
)


def odd_table(rng):
    n_rows, columns = rng.choice([1, 2, 3, 5, 12, 40, 150]), []
    for kind in rng.choice(list(COLUMNS), rng.integers(1, 7)):
        columns.append(COLUMNS[kind](rng, n_rows, columns))
    table = pd.DataFrame(dict(enumerate(columns)))
    if rng.random() < 0.3:
        table = table.iloc[rng.integers(1 + n_rows // 10, size=n_rows)]
    table = table.set_axis(INDEXES[rng.integers(len(INDEXES))](n_rows))
    return table.mask(rng.random(table.shape) < rng.choice([0, 0.3])).dropna(how="all")


def check_answers(fit, table):
    found = fit.predict(table)
    assert found.index.equals(table.index)
    assert np.isfinite(found[["distance", "bits"]]).all(axis=None)
    assert found["probability"].between(0, 1).all()
    assert fit.probabilities(table).sum(axis=1).to_numpy() == pytest.approx(1)
    for quantile in None, 0.1:
        assert np.isfinite(fit.impute(table, quantile)).all(axis=None)
    assert np.isfinite(fit.suspects(table)[["expected", "bits"]]).all(axis=None)
    assert len(fit.coordinates(table)) == len(table)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(100))
def test_an_odd_table_gives_an_answer_or_our_own_error(seed):
    rng = np.random.default_rng(seed)
    table, method = odd_table(rng), rng.choice(["mdl", "mdl", "mdl", "lmclus", "kmeans"])
    options = {
        "eps": rng.choice([1e-250, 1e-12, 1e-3, 1e-3, 1e-3, 10, 1e90]),
        "normalize": bool(rng.random() < 0.8),
        "n_clusters": rng.choice([None, None, 2, 5]),
        "max_dim": rng.choice([None, None, None, 0, 1]),
    }
    try:
        fit = table.mdl.cluster(str(method), **options)
    except mdl.MdltableError:
        return
    assert np.isfinite(fit.bits)
    assert len(fit.merge(1).describe()) == 1
    check_answers(fit, table)
    with suppress(mdl.MdltableError):
        assert mdl.decode(fit.encode(table)).index.equals(table.index)
    with suppress(mdl.MdltableError):
        assert np.isfinite(table.mdl.score(rng.integers(3, size=len(table))).bits)
    other = table * rng.choice([1, 1.8, 1000, 1e9]) + rng.choice([0, 273.15])
    with suppress(mdl.MdltableError):
        check_answers(fit, other)
        check_answers(fit.update(other), table)


@pytest.mark.parametrize("eps", [1e-3, 1e-9, 1e-13])
@pytest.mark.parametrize("method", ["mdl", "lmclus", "kmeans"])
def test_a_column_that_is_the_sum_of_two_others_is_fitted_at_any_eps(method, eps):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
    table["sum"] = table["a"] + table["b"]
    fit = table.mdl.cluster(method, eps=eps, n_clusters=1)
    if method != "kmeans":
        assert fit.clusters["dimension"].tolist() == [2]
    filled = fit.impute(table.assign(sum=np.nan))["sum"]
    assert filled.to_numpy() == pytest.approx(table["sum"].to_numpy(), abs=0.02)


@pytest.mark.parametrize(("factor", "shift"), [(1, 273.15), (1000, 0), (1e7, 0)])
def test_update_with_rows_in_other_units_keeps_the_old_clusters(factor, shift):
    cells = mdl.simulate.manifolds(100, [1, 2], n_columns=5).filter(like="x")
    fit = cells.mdl.cluster()
    grown = fit.update(cells * factor + shift)
    assert grown.assignments.eval("outlier or cluster >= 2").all()
    assert grown.predict(cells)["cluster"].equals(fit.assignments["cluster"])


@pytest.mark.parametrize("kind", ["int64", "Int64", "uint64"])
def test_impute_leaves_large_integers_as_they_are(kind):
    rng = np.random.default_rng(0)
    large = pd.array(2**60 + rng.integers(2**40, size=50), dtype=kind)
    table = pd.DataFrame({"id": large, "a": rng.normal(size=50), "b": rng.normal(size=50)})
    table.loc[3, "a"] = np.nan
    fit = table.mdl.cluster()
    pd.testing.assert_series_equal(fit.impute(table)["id"], table["id"])
    filled = fit.impute(table.assign(mask=[["id"]] + [[]] * 49))["id"]
    pd.testing.assert_series_equal(filled[1:], table["id"][1:])
    assert table["id"].min() < filled[0] < table["id"].max()
