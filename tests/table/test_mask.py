import numpy as np
import pandas as pd
import pytest

from mdltable import InputError
from mdltable.table.columns import match_columns
from mdltable.table.mask import list_in, read_mask, with_mask

COLUMNS = pd.Index(["a", "b", "c"])


def masked_by(entry, columns=COLUMNS):
    frame = pd.DataFrame("x", index=["A", "B"], columns=columns)
    return frame.assign(mask=pd.Series([None, entry], index=frame.index, dtype=object))


@pytest.mark.parametrize(
    "entry",
    [
        ["a", "c"],
        ("c", "dropped", "a", None),
        {"a", "c"},
        np.array(["a", "c"]),
        [True, False, True],
        np.array([True, False, True]),
        [np.True_, np.False_, np.True_],
    ],
)
def test_names_and_booleans_mean_the_same(entry):
    frame = masked_by(entry)
    assert read_mask(frame, COLUMNS).tolist() == [[False] * 3, [True, False, True]]
    assert read_mask(frame, COLUMNS[1:]).tolist() == [[False] * 2, [False, True]]


@pytest.mark.parametrize("entry", [[1], [1.0], ["1"]])
def test_a_name_may_have_changed_type(entry):
    for columns in pd.RangeIndex(2), pd.Index(["0", "1"]):
        assert read_mask(masked_by(entry, columns), columns)[1].tolist() == [False, True]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ([True, False], "has 2 booleans for 3"),
        ([True, "b", False], "mixes booleans"),
        ([0, 1, 0], "holds 0, which names no column"),
        ([["a"]], "names no column"),
        ("a", "not a list"),
    ],
)
def test_bad_masks_are_refused_by_row(entry, message):
    with pytest.raises(InputError, match=f"row 'B' .*{message}"):
        read_mask(masked_by(entry), COLUMNS)


def test_a_new_mask_replaces_the_old_in_a_copy():
    frame, missing = masked_by(["b"]), np.array([[True, False, True], [False] * 3])
    assert with_mask(frame, missing, COLUMNS)["mask"].tolist() == [["a", "c"], []]
    assert frame["mask"].tolist() == [None, ["b"]]


def test_an_exact_name_is_no_pattern():
    available = pd.Index(["t1", "t*", "p1"])
    assert match_columns(available, "t*").tolist() == ["t*"]
    assert match_columns(available, ["p?", "t1"]).tolist() == ["t1", "p1"]
    with pytest.raises(InputError, match="'q' matches no column"):
        match_columns(available, "q")


@pytest.mark.parametrize(
    "entry", [["a", "it's", "True", ""], [True, False], [np.True_], [1, -2.5], [np.int64(7)], []]
)
def test_the_text_of_a_mask_is_a_list_again(entry):
    wanted = [item if isinstance(item, bool | np.bool_) else str(item) for item in entry]
    assert list_in(str(entry)) == wanted
