"""Latitude and longitude, under their usual spellings."""

import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from mdltable.arrays import Floats
from mdltable.table.index import levels_of

_UNIT = r"([\W_]*(°|deg(rees?)?|dd)?[\W_]*(n|e|north|east)?\W*)"
_NAME = re.compile(rf"(decimal_?)?((?P<lat>lat|lats|latitude)|lon|lons|long|lng|longitude){_UNIT}")


def coordinate(name: Hashable) -> str | None:
    """Whether a column is "lat" or "lon": Latitude, lon_deg, "Lat (°N)", decimalLongitude."""
    found = _NAME.fullmatch(str(name).strip().lower())
    return None if found is None else "lat" if found["lat"] else "lon"


def coordinate_names(names: Iterable[Hashable]) -> list[Hashable]:
    """The names of latitude and longitude, in that order, or none unless there are both."""
    found = {coordinate(name): name for name in sorted(names, key=_is_word)[::-1]}
    return [found["lat"], found["lon"]] if "lat" in found and "lon" in found else []


def place_columns(frame: pd.DataFrame) -> list[Hashable]:
    """The columns that are coordinates and no measurements.

    `long` is a length, unless the table has a latitude and no other longitude.
    """
    pair = coordinate_names([*frame.index.names, *frame.columns])
    return [
        name for name in frame.columns if name in pair or (coordinate(name) and not _is_word(name))
    ]


def _is_word(name: Hashable) -> bool:
    return str(name).strip().lower() == "long"


def coordinates(frame: pd.DataFrame) -> tuple[Floats, Floats] | None:
    """Each row's latitude and longitude, from the index or else the columns."""
    levels = list(frame.index.names)
    names = coordinate_names(levels) or coordinate_names([*frame.columns, *levels])
    if not names:
        return None
    lat, lon = (
        pd.Series(levels_of(frame.index)[levels.index(name)] if name in levels else frame[name])
        for name in names
    )
    return _degrees(lat), _degrees(lon)


def _degrees(column: "pd.Series[Any]") -> Floats:
    return pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
