import numpy as np
import pandas as pd
import pytest

import mdltable as mdl

MONTHS = [f"t{month:02}" for month in range(1, 13)]


@pytest.fixture
def cells():
    months = pd.DataFrame(np.tile(np.arange(1.0, 13), (3, 1)), columns=MONTHS)
    return months.assign(lat=[10.0, 0, -10], lon=0.0, height=[1, 2, 3], mask=[["t01"]] * 3)


def test_southern_months_move_by_six_with_their_mask(cells):
    aligned = cells.mdl.align_seasons()
    assert aligned.iloc[:2].equals(cells.iloc[:2])
    assert aligned.loc[2, MONTHS].tolist() == [7, 8, 9, 10, 11, 12, 1, 2, 3, 4, 5, 6]
    assert list(aligned.loc[2, "mask"]) == ["t07"]
    assert aligned["height"].equals(cells["height"])
    assert aligned.mdl.align_seasons().equals(cells)


def test_months_go_by_their_names_and_not_their_places(cells):
    assert cells.iloc[:, ::-1].mdl.align_seasons().loc[2, "t02"] == 8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda cells: cells.drop(columns="t05"), "No run of twelve months"),
        (lambda cells: cells.drop(columns="lat"), "needs lat and lon"),
        (lambda cells: cells.assign(lat=[1, np.nan, 2]), "Row '1' has no latitude"),
    ],
)
def test_what_cannot_be_aligned_is_refused(cells, change, message):
    with pytest.raises(mdl.InputError, match=message):
        change(cells).mdl.align_seasons()
