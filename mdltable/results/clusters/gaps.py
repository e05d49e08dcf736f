"""Predictions put into the frame that they were made for."""

from contextlib import suppress

import numpy as np
import pandas as pd

from mdltable.arrays import Bools, Floats
from mdltable.errors import InputError
from mdltable.table.clusters.cells import measurements
from mdltable.table.columns import MASK, data_columns
from mdltable.table.mask import read_mask, with_mask

_EXACT_IN_DOUBLES = 2**53


def filled_frame(
    frame: pd.DataFrame, columns: pd.Index, gaps: Bools, guesses: Floats
) -> pd.DataFrame:
    """A copy with the guesses in its gaps. A column with no gap is not touched."""
    filled = frame.copy()
    for place in np.flatnonzero(gaps.any(axis=0)).tolist():
        name, gap = columns[place], gaps[:, place]
        given = pd.to_numeric(frame[name].mask(gap), errors="coerce").to_numpy(
            float, na_value=np.nan
        )
        if frame[name].dtype.kind in "iu" and (np.abs(given) >= _EXACT_IN_DOUBLES).any():
            # Doubles would round the integers that are there, so the guesses are rounded instead.
            column, kind = frame[name].copy(), np.iinfo(f"{frame[name].dtype.kind}8")
            column.iloc[gap] = [
                min(max(round(guess), kind.min), kind.max) for guess in guesses[gap, place].tolist()
            ]
            filled[name] = column
        else:
            filled[name] = np.where(gap, guesses[:, place], given)
    if MASK not in frame.columns:
        return filled
    every = data_columns(frame)
    still = np.zeros((len(frame), len(every)), dtype=bool)
    # Booleans for the fit's columns alone say nothing of the others.
    with suppress(InputError):
        still = read_mask(frame, every) & ~every.isin(columns)
    return with_mask(filled, still, every).reindex(columns=frame.columns)


def tidied(guesses: Floats, precisions: Floats) -> Floats:
    """Guesses without the dust of arithmetic, so that an interval from 0 or 3 holds that value."""
    decimals = 5 - np.floor(np.log10(precisions + 1e-300))
    units = 10.0 ** decimals.clip(0, 22)
    return np.where(decimals <= 22, np.rint(guesses * units) / units, guesses)


def suspect_table(
    frame: pd.DataFrame, columns: pd.Index, bits: Floats, expected: Floats
) -> pd.DataFrame:
    """A row for each value with bits against it, worst first."""
    row, place = np.nonzero(bits)
    facts = {
        "column": columns.to_flat_index()[place],
        "value": measurements(frame, columns)[row, place],
        "expected": expected[row, place],
        "bits": bits[row, place],
    }
    return pd.DataFrame(facts, index=frame.index[row]).sort_values(
        "bits", ascending=False, kind="stable"
    )
