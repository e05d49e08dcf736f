"""Months moved so that both hemispheres have their summer in the same columns."""

import numpy as np
import pandas as pd

from mdltable.errors import InputError, listing
from mdltable.table.clusters.coordinates import coordinates
from mdltable.table.clusters.series import find_series, month_of
from mdltable.table.columns import MASK, Patterns, data_columns, match_columns
from mdltable.table.mask import read_mask, with_mask


def align_seasons(frame: pd.DataFrame, columns: Patterns | None = None) -> pd.DataFrame:
    """A copy in which the months of rows south of the equator are moved by six.

    The January column of such a row then holds its July, so that a southern summer can match a
    northern one. The mask moves with the values. A second call undoes the first.

    Parameters
    ----------
    frame
        Cells with lat and lon, and runs of twelve months such as t01 to t12, or jan to dec.
    columns
        Names or glob patterns of the columns to move. By default, every such run.
    """
    every = data_columns(frame)
    picked = every if columns is None else match_columns(every, columns)
    years = [sorted(picked[places], key=month_of) for places in find_series(list(picked)).values()]
    years = [names for names in years if [*map(month_of, names)] == [*range(1, 13)]]
    if not years:
        raise InputError(
            f"No run of twelve months among {listing(picked, 30)}. Name them as in t01 to t12."
        )
    if not (places := coordinates(frame)):
        raise InputError("align_seasons needs lat and lon, in the index or as columns.")
    if len(unknown := frame.index[np.isnan(places[0])]):
        raise InputError(f"Row {listing(unknown)} has no latitude. Give it one, or drop the row.")
    south, aligned = places[0] < 0, frame.copy()
    partners = {name: names[month - 6] for names in years for month, name in enumerate(names)}
    for name, partner in partners.items():
        both = pd.concat([frame[name], frame[partner]]).array
        aligned[name] = both.take(np.arange(len(frame)) + south * len(frame))
    if MASK not in frame.columns:
        return aligned
    gaps = read_mask(frame, every)
    gaps = np.where(
        south[:, None],
        gaps[:, every.get_indexer(every.map(lambda name: partners.get(name, name)))],
        gaps,
    )
    return with_mask(aligned, gaps, every).reindex(columns=frame.columns)
