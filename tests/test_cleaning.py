import pandas as pd
import pytest

import mdltable as mdl


@pytest.fixture
def frame():
    rows = [["Ὁ", "λόγος,", "&", "कु"], ["ὁ", "ΛΟΓΟΣ", "—", "क"], [None, None, "Ä", "hidden"]]
    frame = pd.DataFrame(rows, index=["A", "B", "C"], columns=["1", "2", "3", "4"], dtype=object)
    return frame.assign(mask=[[], [], ["4"]])


def cells(frame):
    return frame.drop(columns="mask").to_numpy().tolist()


def test_folds_chain_and_leave_the_input_alone(frame):
    before = frame.copy()
    folded = frame.mdl.fold_case().mdl.fold_punctuation().mdl.fold_diacritics()
    assert cells(folded) == [
        ["ο", "λογοσ", "&", "कु"],
        ["ο", "λογοσ", "", "क"],
        [None, None, "a", None],
    ]
    assert list(folded["mask"]) == [[], [], ["1", "2", "4"]]
    pd.testing.assert_frame_equal(frame, before)


def test_a_fold_keeps_the_columns_that_it_is_not_given(frame):
    folded = frame.mdl.fold_case(columns="1")
    assert cells(folded)[0] == ["ὁ", "λόγος,", "&", "कु"]
    assert folded.loc["C", "mask"] == ["1", "2", "4"]


def test_fragments_are_dropped_and_listed(frame, caplog):
    assert list(frame.mdl.drop_fragments(0.25).index) == ["A", "B", "C"]
    assert list(frame.mdl.drop_fragments().index) == ["A", "B"]
    assert "C (25%)" in caplog.text


def test_a_witness_with_no_reading_can_be_cleaned_away(frame):
    blank = frame.mdl.mark_lacuna("B")
    assert list(blank.mdl.fold_case().mdl.drop_fragments(0).index) == ["A", "C"]


def test_a_lacuna_is_marked_by_the_names_of_loci(frame):
    marked = frame.mdl.mark_lacuna("A", 2, "3")
    assert cells(marked)[0] == ["Ὁ", None, None, "कु"]
    assert marked.loc["A", "mask"] == ["2", "3"]


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("drop_fragments", [50], "from 0 to 1"),
        ("mark_lacuna", ["Z"], "witness='Z'"),
        ("mark_lacuna", ["A", "9"], "first='9'"),
        ("mark_lacuna", ["A", "3", "2"], "Swap"),
    ],
)
def test_faults_are_named(frame, method, arguments, message):
    with pytest.raises(mdl.InputError, match=message):
        getattr(frame.mdl, method)(*arguments)
