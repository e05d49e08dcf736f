"""The rules of the station files of NOAA's National Centers for Environmental Information."""

import re
from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd

from mdltable.errors import listing
from mdltable.readers.file import log

_TEXT = re.compile(r"date|frshtt|.*_attributes|(meas|comp)_flag_.*", re.IGNORECASE)
_NORMAL = re.compile(
    r"(ann|mly|dly|hly|mtd|ytd|djf|mam|jja|son)-[a-z]{4}-\w+(-\w+)*", re.IGNORECASE
)
# In the Climate Normals, -7777 is an amount that rounds to zero. The others are of values that
# are missing, undefined, inconsistent, or dates that are not defined or fall all year round.
_NORMAL_CODES = {-7777.0: 0.0, **dict.fromkeys((-9999.0, -8888, -6666, -5555, -4444), np.nan)}
# The marks for a gap in the Global Summary of the Day, which is known by its column FRSHTT.
_SUMMARY_GAPS = {
    **dict.fromkeys(("TEMP", "DEWP", "SLP", "MAX", "MIN"), 9999.9),
    **dict.fromkeys(("STP", "VISIB", "WDSP", "MXSPD", "GUST", "SNDP"), 999.9),
    "PRCP": 99.99,
}


def text_columns(names: Collection[Hashable]) -> list[Hashable]:
    """In a table with a column STATION, the dates and flags, which may look like numbers."""
    stations = any(str(name).lower() == "station" for name in names)
    return [name for name in names if stations and _TEXT.fullmatch(str(name))]


def decoded(frame: pd.DataFrame, place: object, declared: Collection[float] | None) -> pd.DataFrame:
    """The table with NOAA's codes as what they stand for, unless `declared` says otherwise."""
    if declared is not None and not declared:
        return frame
    changed: dict[tuple[float, str], list[Hashable]] = {}
    summary = "FRSHTT" in frame.columns
    for name in frame.columns:
        codes = _NORMAL_CODES if _NORMAL.fullmatch(str(name)) else {}
        codes = {_SUMMARY_GAPS[name]: np.nan} if summary and name in _SUMMARY_GAPS else codes
        for code, meaning in codes.items():
            if code not in (declared or ()) and (coded := frame[name] == code).any():
                frame[name] = frame[name].mask(coded, meaning)
                said = "a trace, 0" if meaning == 0 else "a gap"
                changed.setdefault((code, said), []).append(name)
    for (code, said), names in changed.items():
        log.warning("%s: NOAA's code %g is read as %s, in %s", place, code, said, listing(names))
    return frame
