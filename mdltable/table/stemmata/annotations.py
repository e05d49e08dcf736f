"""What an editor adds to a collation: dates for witnesses, and weights for loci."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from mdltable.arrays import Floats
from mdltable.errors import InputError, listing


def checked_dates(dates: Any, witnesses: pd.Index) -> dict[int, tuple[float, float]]:
    """The earliest and latest year of each dated witness, by its number.

    `dates` maps a siglum to a year, or to a pair of years of which either may be null.
    """
    if not isinstance(dates, Mapping | pd.Series):
        raise InputError("dates must map each siglum to a year, or to (earliest, latest).")
    spans = {}
    for witness, (siglum, date) in zip(
        places_of("dates", dates.keys(), witnesses), dates.items(), strict=True
    ):
        try:
            years = np.broadcast_to(
                pd.Series(date).astype("Float64").to_numpy(float, na_value=np.nan), 2
            )
        except (TypeError, ValueError) as error:
            raise InputError(
                f"dates: {siglum!r} has {date!r}. Give a year, or (earliest, latest), as numbers."
            ) from error
        earliest, latest = np.where(np.isnan(years), [-np.inf, np.inf], years).tolist()
        if earliest > latest:
            raise InputError(f"dates: {siglum!r} has {date!r}. Give the earlier year first.")
        spans[witness] = earliest, latest
    return dict(sorted(spans.items()))


def checked_weights(weights: Any, loci: pd.Index) -> Floats:
    """One weight for each locus, from a list of them all, or a mapping in which the rest have 1."""
    if isinstance(weights, pd.Series) and weights.index.equals(pd.RangeIndex(len(loci))):
        weights = weights if loci.isin(weights.index).all() else weights.tolist()
    if isinstance(weights, Mapping | pd.Series):
        places = places_of("weights", weights.keys(), loci)
        given = [value for _, value in weights.items()]
    elif np.shape(weights) == (len(loci),):
        places, given = list(range(len(loci))), list(weights)
    else:
        raise InputError(
            f"weights has shape {np.shape(weights)}, for {len(loci):,} loci. Give one weight for "
            "each locus, or map the names of loci to weights."
        )
    full = np.ones(len(loci))
    full[places] = pd.to_numeric(pd.Series(given, dtype=object), errors="coerce")
    if (bad := ~(np.isfinite(full) & (full >= 0))).any():
        raise InputError(f"weights: {listing(loci[bad])} must have a finite number, 0 or more.")
    if not full.any():
        raise InputError("weights are all 0. Give some locus a positive weight.")
    return full


def places_of(argument: str, given: Iterable[object], names: pd.Index) -> list[int]:
    """Where the names that an argument gives stand among the witnesses or the loci."""
    keys = pd.Index([*map(str, given)], dtype=str)
    places = pd.Index([*map(str, names)] if len(keys) else [], dtype=str).get_indexer(keys)
    if (places < 0).any():
        raise InputError(
            f"{argument} names {listing(keys[places < 0])}, which the table lacks. "
            f"Choose from {listing(names)}."
        )
    return [int(place) for place in places]
