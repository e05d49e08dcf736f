"""An index as plain Arrow columns, and what it takes to restore it from them."""

import pandas as pd


def counts_rows(index: pd.Index) -> bool:
    """Whether an index is only 0, 1, 2, … under no name. 1001, 1002, … are ids, however held."""
    return (
        index.names == [None]
        and index.dtype.kind == "i"
        and index.equals(pd.RangeIndex(len(index)))
    )
