import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdltable import InputError
from mdltable.table import numbering
from mdltable.table.stemmata.collation import LACUNA, Collation

# Words that differ only past the first 8 or 16 bytes, in length, or after a zero byte.
WORDS = [None, "", "a", "a\0", "a\0b", "NA", "01", "1", "ä", "λόγος", "𐌰", "x" * 8, "x" * 16]
WORDS += [f"{'x' * size}{end}" for size in (7, 8, 15, 16, 23, 200) for end in "yz"]


def frame_of(rows):
    return pd.DataFrame(rows, index=[f"w{row}" for row in range(len(rows))], dtype=object)


def obvious(frame):
    readings = [list(dict.fromkeys(frame[locus].dropna())) for locus in frame]
    codes = [
        [
            LACUNA if cell is None else seen.index(cell)
            for cell, seen in zip(row, readings, strict=True)
        ]
        for row in frame.to_numpy()
    ]
    return codes, [reading for seen in readings for reading in seen]


def contents(collation):
    return collation.codes.tolist(), collation.readings.tolist()


@pytest.fixture(params=["few cells", "many cells"])
def either_size(request, monkeypatch):
    if request.param == "many cells":
        monkeypatch.setattr(numbering, "SAMPLE", 16)
        monkeypatch.setattr(numbering, "BATCH_CELLS", 200)


def copied(cell):
    return float("nan") if cell is None else cell.encode().decode()


STORAGES = {
    "shared": lambda frame: frame,
    "distinct by rows": lambda frame: frame_of([[*map(copied, row)] for row in frame.to_numpy()]),
    "distinct by columns": lambda frame: frame_of(
        np.array([[*map(copied, column)] for column in frame.to_numpy().T], dtype=object).T
    ),
    "python": lambda frame: frame.astype("string[python]"),
    "arrow": lambda frame: frame.astype("string[pyarrow]"),
    "short offsets": lambda frame: frame.astype(pd.ArrowDtype(pa.string())),
    "dictionary": lambda frame: frame.astype(pd.ArrowDtype(pa.dictionary(pa.int32(), pa.string()))),
    "sliced chunks": lambda frame: pd.concat(
        [frame.astype("string[pyarrow]")[:n] for n in (3, 99)]
    ).iloc[3:],
    "category": lambda frame: frame.astype(pd.CategoricalDtype(WORDS[1:])),
    "mixed": lambda frame: frame.astype(dict.fromkeys(frame.columns[::3], "string[pyarrow]")),
}


@pytest.mark.parametrize("storage", STORAGES)
def test_every_storage_gives_the_obvious_codes(storage, either_size):
    frame = frame_of(np.random.default_rng(0).choice(np.array(WORDS, dtype=object), (40, 23)))
    assert contents(Collation.from_frame(STORAGES[storage](frame))) == obvious(frame)


def test_numbers_are_compared_as_text(either_size):
    frame = pd.DataFrame(
        {
            "floats": [1.0, np.nan, 2.5, 1.0],
            "nullable": pd.array([1, None, 2, 1], dtype="Int64"),
            "objects": np.array([1, 1.0, "1", True], dtype=object),
            "odd": pd.Series(["\ud800", np.str_("a"), "a", pd.NaT], dtype=object),
        }
    )
    collation = Collation.from_frame(frame)
    assert collation.readings.tolist() == ["1", "2.5", "1", "2", "1", "True", "\ud800", "a"]
    assert collation.codes.T.tolist() == [[0, -1, 1, 0], [0, -1, 1, 0], [0, 0, 0, 1], [0, 1, 1, -1]]


def test_a_locus_may_have_hundreds_of_readings(either_size):
    frame = frame_of([[f"reading {row % 700}", "et"] for row in range(900)])
    assert contents(Collation.from_frame(frame)) == obvious(frame)


def test_a_masked_reading_leaves_no_trace():
    frame = frame_of([["x", "b"], ["a", "b"]]).assign(mask=[[0], []])
    assert contents(Collation.from_frame(frame)) == ([[-1, 0], [0, 0]], ["a", "b"])
    assert frame.loc["w0", 0] == "x"


tables = st.lists(st.lists(st.sampled_from(WORDS[:5]), min_size=3, max_size=3), min_size=1)


@given(tables, st.randoms())
def test_sorting_forgets_the_order_of_rows(rows, random):
    frame = frame_of([["et", *row] for row in rows])
    shuffled = frame.iloc[random.sample(range(len(rows)), len(rows))]
    collation = Collation.from_frame(shuffled).sorted()
    assert collation.witnesses.tolist() == sorted(frame.index)
    assert contents(collation) == obvious(frame.sort_index())


@given(tables)
def test_a_frame_comes_back_with_nulls_and_a_mask(rows):
    frame = frame_of([["et", *row] for row in rows])
    back = Collation.from_frame(frame).to_frame()
    assert back.drop(columns="mask").to_numpy().tolist() == frame.to_numpy().tolist()
    assert back["mask"].tolist() == [
        np.flatnonzero(row).tolist() for row in frame.isna().to_numpy()
    ]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame(columns=["a"]), "no witnesses"),
        (pd.DataFrame({"mask": [[]]}), "no loci"),
        (pd.DataFrame({"a": ["x", "y"]}, index=["A", None]), "Row 2 has no siglum"),
        (pd.DataFrame({"a": ["x", "y"]}, index=[1, "1"]), "witnesses share a name: '1'"),
        (pd.DataFrame([["x", "y"]], columns=["a", "a"]), "columns share a name: 'a'"),
        (pd.DataFrame({"a": ["x", None]}, index=["A", "B"]), "reading for 'B'"),
        (pd.DataFrame({"a": ["x", ["y"]]}, index=["A", "B"]), "'B' has a list at locus 'a'"),
        (pd.DataFrame({"a": ["x", ("y",)]}, index=["A", "B"]), "'B' has a tuple at locus 'a'"),
        (pd.DataFrame({"a": pd.array([["x"]], pd.ArrowDtype(pa.list_(pa.string())))}), "locus 'a'"),
        (pd.DataFrame({"id": range(33_000)}), "'id' has over 32,767 readings"),
    ],
)
def test_bad_tables_are_refused_by_place(frame, message, either_size):
    with pytest.raises(InputError, match=message):
        Collation.from_frame(frame)


def test_sigla_left_in_a_column_are_not_taken_for_a_locus():
    frame = pd.DataFrame({"Witness": ["A", "B"], "1": ["in", "in"]})
    with pytest.raises(InputError, match=r"set_index\('Witness'\)"):
        frame.mdl.distances()
    assert frame.set_index("Witness").mdl.distances().loc["A", "B"] == 0
    assert frame.set_axis(["x", "y"]).mdl.distances().loc["x", "y"] == 0.5
