"""Anyone's labels for the rows of a table."""

from typing import Any

import numpy as np
import pandas as pd

from mdltable.errors import InputError, listing


def row_labels(labels: Any, index: pd.Index) -> "pd.Series[Any]":
    """One label for each row of `index`: a Series is matched by index, a list by position."""
    if isinstance(labels, pd.DataFrame) and (labels.shape[1] == 1 or "cluster" in labels):
        labels = labels["cluster"] if "cluster" in labels else labels.iloc[:, 0]
    if isinstance(labels, pd.Series):
        if labels.index.equals(index):
            return labels
        if labels.index.is_unique and index.isin(labels.index).all():
            return labels.reindex(index)
        # A Series that was never given an index is a list.
        if not labels.index.equals(pd.RangeIndex(len(index))):
            raise InputError(
                f"labels has no single entry for row {listing(index.difference(labels.index))}. "
                "Give it the table's index, or pass a list in the table's order."
            )
    if np.ndim(labels) != 1 or len(labels) != len(index):
        raise InputError(
            f"labels has shape {np.shape(labels)}, and the table has {len(index):,} rows. "
            "Give one label for each row."
        )
    return pd.Series(labels).set_axis(index)
