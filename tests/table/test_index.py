"""Every index, through every format that holds one."""

import datetime
import json
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mdltable as mdl
from mdltable.exports.clusters.cells import cell_text, write_cells
from mdltable.readers.arrow import parquet_frames
from mdltable.results import store
from mdltable.table.index import index_from_json, index_to_json

N = 6
LETTERS = list("fbcdea")
DAYS = pd.date_range("2001-03-23", periods=N, name="day")
# Those that Parquet and Arrow files hold as they are.
TYPED = {
    "ids": pd.RangeIndex(1001, 1001 + N),
    "named count": pd.RangeIndex(N, name="plot"),
    "falling": pd.RangeIndex(2 * N, 0, -2, name="plot"),
    "floats from 0": pd.Index(np.arange(float(N))),
    "huge": pd.Index(2**64 - 1 - np.arange(N, dtype=np.uint64)),
    "text": pd.Index(["01", "NA", "", "=1", "α", "1"]),
    "a column's name": pd.Index(LETTERS, name="bits"),
    "days": DAYS,
    "zoned": DAYS.tz_localize("Europe/Oslo"),
    "dates": pd.Index(DAYS.date),
    "durations": DAYS - DAYS[0],
    "months": pd.period_range("2001-01", periods=N, freq="M"),
    "intervals": pd.interval_range(0, N),
    "categories": pd.CategoricalIndex(LETTERS, [*LETTERS, "z"], ordered=True),
    "decimals": pd.Index([Decimal(n) / 2 for n in range(N)]),
    "bytes": pd.Index([bytes([n, 255]) for n in range(N)]),
    "places": pd.MultiIndex.from_product([[0.5, 1.5], [3.0, 2.0, 1.0]], names=["lat", "lon"]),
    "unnamed levels": pd.MultiIndex.from_arrays([LETTERS, range(N)]),
    "station and day": pd.MultiIndex.from_arrays([["A"] * N, DAYS], names=["station", "day"]),
}
ODD = {
    "nullable": pd.Index([2**62 + 1, None, 2, 3, 4, 5], dtype="Int64"),
    "text with a null": pd.Index([None, *LETTERS[1:]], dtype="string"),
    "mixed": pd.Index([1, "b", 2.5, None, DAYS[0], UUID(int=7)], dtype=object),
    "past 64 bits": pd.Index([10**30 + n for n in range(N)]),
    "tuples": pd.Index([("a", n) for n in range(N)], tupleize_cols=False),
    "one level": pd.MultiIndex.from_arrays([LETTERS], names=["only"]),
    "odd level names": pd.MultiIndex.from_arrays([LETTERS, DAYS], names=[np.int64(7), ("a", 2)]),
    "twin level names": pd.MultiIndex.from_arrays([LETTERS, range(N)], names=["x", "x"]),
    "gappy level": pd.MultiIndex.from_arrays([LETTERS, [1, "b", None, 4, 5, 6]]),
    "binned": pd.CategoricalIndex(pd.cut(range(N), N)),
}
INDEXES = TYPED | ODD


def cells(index):
    values = np.random.default_rng(0).normal(size=(len(index), 2))
    return pd.DataFrame(values, index, ["a", "b"])


def assert_same(found, wanted):
    pd.testing.assert_index_equal(found, wanted, exact="equiv")


@pytest.mark.parametrize("name", INDEXES)
def test_a_clustering_and_its_stream_keep_the_index(name, tmp_path):
    table = cells(INDEXES[name])
    fit = table.mdl.cluster("kmeans", n_clusters=1)
    fit.save(tmp_path)
    pd.testing.assert_frame_equal(mdl.load(tmp_path).assignments, fit.assignments)
    assert_same(fit.assignments.index, table.index)
    assert_same(mdl.decode(fit.encode(table)).index, table.index)


@pytest.mark.parametrize("name", ["ids", "days", "unnamed levels", "station and day", "tuples"])
def test_a_stemma_keeps_its_sigla(name, tmp_path):
    readings = np.random.default_rng(0).choice(["x", "y"], (N, 9))
    stemma = pd.DataFrame(readings, INDEXES[name]).mdl.stemma("mst")
    stemma.save(tmp_path)
    pd.testing.assert_frame_equal(mdl.load(tmp_path).nodes, stemma.nodes)
    pd.testing.assert_frame_equal(mdl.load(tmp_path).texts(), stemma.texts())


@pytest.mark.parametrize("suffix", [".parquet", ".arrow"])
@pytest.mark.parametrize("name", INDEXES)
def test_a_written_table_keeps_the_index(name, suffix, tmp_path):
    table = cells(INDEXES[name])
    write_cells(table, path := tmp_path / f"cells{suffix}")
    found = mdl.read_cells(path).index
    if name in TYPED:
        assert (found.tolist(), found.names) == (table.index.tolist(), table.index.names)
    assert (len(found), found.nlevels) == (N, table.index.nlevels) or name == "tuples"


@pytest.mark.parametrize("name", ["ids", "named count", "falling"])
def test_ids_that_pandas_keeps_in_the_metadata_are_read(name, tmp_path):
    table, path = cells(INDEXES[name]), tmp_path / "cells.parquet"
    table.to_parquet(path)
    assert_same(mdl.read_cells(path).index, table.index)
    assert_same(pd.concat(parquet_frames([path], 4)).index, table.index)
    table.astype(str).to_parquet(path)
    sigla = mdl.read_variants(path, witnesses="rows").index
    assert sigla.tolist() == [str(each) for each in table.index]


def test_levels_named_by_numbers_keep_their_places():
    index = pd.MultiIndex.from_arrays([LETTERS, range(N)], names=[1, 0])
    found = store.to_frame(store.to_table(cells(index), {})).index
    assert (found.tolist(), found.names) == (index.tolist(), [1, 0])


@pytest.mark.parametrize("name", [name for name in INDEXES if name != "one level"])
def test_columns_keep_their_names_as_json(name):
    found = index_from_json(json.loads(json.dumps(index_to_json(INDEXES[name]), allow_nan=False)))
    assert (found.names, repr(found.tolist())) == (
        INDEXES[name].names,
        repr(INDEXES[name].tolist()),
    )


def test_nameless_rows_are_numbered_through_a_dataset(tmp_path):
    cells(pd.RangeIndex(N)).to_parquet(path := tmp_path / "cells.parquet")
    assert_same(pd.concat(parquet_frames([path, path], 4)).index, pd.RangeIndex(2 * N))


def test_ids_come_back_from_csv_as_ids(tmp_path):
    write_cells(cells(TYPED["ids"]), tmp_path / "cells.csv")
    found = mdl.read_cells(tmp_path / "cells.csv")
    assert (found.index[0], found.columns.tolist()) == ("1001", ["a", "b", "mask"])
    assert cell_text(cells(pd.Index(range(N)))).startswith('"a","b"\n')


ATOMS = st.one_of(
    st.integers(),
    st.floats(allow_nan=False),
    st.text(),
    st.binary(),
    st.dates(),
    st.times(),
    st.datetimes(datetime.datetime(1700, 1, 1), datetime.datetime(2200, 1, 1)),
    st.uuids(),
)
NAMES = st.one_of(ATOMS, st.tuples(ATOMS, ATOMS))


@given(st.lists(NAMES, min_size=1, max_size=4), NAMES)
def test_any_names_survive_as_arrow(names, title):
    index = pd.Index(names, name=title, tupleize_cols=False)
    assert_same(store.to_frame(store.to_table(cells(index), {})).index, index)


def test_the_index_of_format_1_is_read():
    """Never write this folder again: it stands for those that users have."""
    old = mdl.load(Path(__file__).parents[1] / "results" / "saved" / "index-format-1")
    assert old.assignments.index.names == ["station", None]
    assert old.assignments.index.tolist() == [("01", day) for day in DAYS]
