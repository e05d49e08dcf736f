"""How much each row counts in a fit."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from mdltable.arrays import Floats
from mdltable.errors import InputError, listing
from mdltable.table.clusters.cells import row_name
from mdltable.table.clusters.coordinates import coordinates
from mdltable.table.clusters.labels import row_labels


def weight_columns(frame: pd.DataFrame, weights: Any) -> list[Hashable]:
    """The column that `weights` names, if it does."""
    return [weights] if isinstance(weights, str | int) and weights in frame.columns else []


def row_weights(frame: pd.DataFrame, weights: Any) -> Floats | None:
    """A weight for each row, from a column's name, "area", a Series or a list."""
    if weights is None:
        return None
    if weight_columns(frame, weights):
        weights = frame[weights].to_numpy()
    elif isinstance(weights, str) and weights == "area":
        if not (places := coordinates(frame)):
            raise InputError("weights='area' needs lat and lon, in the index or as columns.")
        weights = np.where(np.abs(places[0]) <= 90, np.cos(np.radians(places[0])), np.nan)
    elif not pd.api.types.is_list_like(weights):
        raise InputError(
            f"weights={weights!r} is neither 'area' nor a column among {listing(frame, 30)}."
        )
    try:
        given = row_labels(weights, frame.index)
    except InputError as error:
        raise InputError(
            str(error).replace("labels", "weights").replace("label", "weight")
        ) from error
    numbers: Floats = pd.to_numeric(given, errors="coerce").to_numpy(float, na_value=np.nan)
    if len(bad := np.flatnonzero(~(np.isfinite(numbers) & (numbers >= 0)))):
        raise InputError(
            f"The weight of row {row_name(frame.index, bad[0])} is {given.tolist()[bad[0]]!r}. "
            "Give each row a number, 0 or more."
        )
    return numbers
