"""The CF conventions: what a NetCDF variable measures, in which units, and what is no value."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from mdltable.arrays import Bools, Floats
from mdltable.errors import InputError, import_extra
from mdltable.readers.climate.times import DAY_AT_MOST, TIMELESS, Pieces, Steps

if TYPE_CHECKING:
    import xarray as xr

TEMPERATURE, PRECIPITATION = "t", "p"
FREEZING_KELVIN = 273.15

_NAMES = {
    "t|tas|tmp|air|t2m|2t|tg|tavg|tmean|temp|temperature|air_temperature": TEMPERATURE,
    "pr|pre|tp|rr|ppt|prcp|prec|prect|prate|precip|precipitation|rain|rainfall": PRECIPITATION,
}
_STANDARD_NAMES = {
    "air_temperature": TEMPERATURE,
    "(lwe_)?(thickness_of_)?(precipitation|rainfall)_(flux|rate|amount)": PRECIPITATION,
}
_DIRECTIONS = {
    "degrees?_?n(orth)?|(nav_)?lat(itude)?": "lat",
    "degrees?_?e(ast)?|(nav_)?lon(g|gitude)?": "lon",
}
_EXTREME = re.compile("min|max|^t?m[nx]|^t[nx]$")

# The scale and offset that give degrees Celsius.
_THERMOMETERS = {
    "k|kelvins?": (1.0, -FREEZING_KELVIN),
    "c|celsius|centigrade": (1.0, 0.0),
    "f|fahrenheit": (5 / 9, -160 / 9),
}
_MILLIMETRES = {"mm|millimet(er|re)s?|kg(/m2|m-2)": 1.0, "cm": 10.0, "m": 1e3, "in(ch(es)?)?": 25.4}
_PER_DAY = {"s|sec(ond)?": 86_400.0, "h|hr|hour": 24.0, "d|day": 1.0}
_MONTH = "mo|mon|month"

# In standard names, and among the methods of CF's appendix E.
_DIFFERENCES = re.compile("anomaly|difference|change_|depression|standard_error|_bias")
_SPREADS = ("range", "standard_deviation", "sum")
_METHOD = re.compile(r"((?:\w+:\s*)+)(\w+)((?:\s+\w+\b(?!:))*)")
# Fill values that a file forgot to declare, such as CMIP's 1e20.
_IMPOSSIBLE = 1e19


@dataclass(frozen=True)
class Measure:
    """How a variable's values become a month's: `scale` × value + `offset`, in °C or mm.

    If `per` is None, the month's value is the mean of its steps. If not, it is a total, and each
    value is the amount for that long.
    """

    scale: float = 1.0
    offset: float = 0.0
    per: Literal["step", "day", "month"] | None = None

    def factors(self, pieces: Pieces) -> Floats:
        """For each piece, what turns its step's value into that of a whole month like it."""
        days = (
            1
            if self.per == "day"
            else pieces.step_days
            if self.per == "step"
            else pieces.month_days
        )
        factors: Floats = self.scale * (pieces.month_days / days)
        return factors


@dataclass(frozen=True)
class Validity:
    """The least and greatest values that are data, and a range between them that is fill."""

    low: float
    high: float
    fill: tuple[float, float]

    def absent(self, values: Floats) -> Bools:
        """Which values are no data."""
        filled = (self.fill[0] <= values) & (values <= self.fill[1])
        return filled | (values < self.low) | (values > self.high)

    def holds(self, least: float, most: float) -> bool:
        """Whether everything from `least` to `most` is data."""
        return self.low <= least <= most <= self.high and (
            most < self.fill[0] or self.fill[1] < least
        )


def direction(variable: "xr.DataArray | xr.Variable", name: object) -> str | None:
    """Whether a variable is "lat" or "lon", by its units, standard name or name."""
    said = [variable.attrs.get("units"), variable.attrs.get("standard_name"), name]
    return next(filter(None, (_lookup(_DIRECTIONS, _word(text)) for text in said)), None)


def linked(variable: "xr.DataArray | xr.Variable", key: str) -> list[str]:
    """The variables that an attribute such as `bounds` names. xarray may have moved it."""
    return str(variable.attrs.get(key, variable.encoding.get(key) or "")).split()


def validity(variable: "xr.DataArray") -> Validity:
    """What CF 2.5.1 and 8.1 call missing, but xarray leaves in, as unpacked values.

    That is whatever lies outside `valid_range`, and the library's default fill where the variable
    declares none. A range that the file's own `actual_range` contradicts would lose data, and is
    passed over.
    """
    attrs, encoding = variable.attrs, variable.encoding
    stored = np.dtype(encoding.get("dtype", variable.dtype))
    scale, offset = float(encoding.get("scale_factor") or 1), float(encoding.get("add_offset", 0))
    unsigned = str(encoding.get("_Unsigned")).lower() == "true"

    def unpacked(value: float) -> tuple[float, float]:
        """The least and greatest that a stored value may become, in single precision."""
        slack = (stored.kind in "iu") * (0.5 + 2e-7 * (abs(offset / scale) + abs(value)))
        first, second = sorted((value + side * slack) * scale + offset for side in (-1, 1))
        return first, second

    stated = list(np.ravel(attrs.get("valid_range", [])))
    stated = stated if len(stated) == 2 else [attrs.get("valid_min"), attrs.get("valid_max")]
    low, high = -_IMPOSSIBLE, _IMPOSSIBLE
    for upper, limit in enumerate(map(np.ravel, stated)):
        if limit.dtype.kind == "f" and stored.kind != "f":
            # A float beside packed integers is in unpacked units, as in NOAA's older files.
            ends = limit[0] - abs(scale) / 2, limit[0] + abs(scale) / 2
        # Arithmetic in xarray forgets the packing, and so what a range of integers meant.
        elif limit.dtype.kind == "f" or (limit.dtype.kind in "iu" and "dtype" in encoding):
            ends = unpacked(float(limit[0]) % 256**stored.itemsize if unsigned else float(limit[0]))
            upper = upper != (scale < 0)
        else:
            continue
        low, high = (low, min(high, ends[1])) if upper else (max(low, ends[0]), high)
    actual = np.ravel(attrs.get("actual_range", []))
    if low > high or (actual.dtype.kind == "f" and ((actual < low) | (actual > high)).any()):
        low, high = -_IMPOSSIBLE, _IMPOSSIBLE
    fill = (np.inf, np.inf)
    if (
        stored.kind in "iu"
        and stored.itemsize > 1
        and not unsigned
        and "_FillValue" not in encoding
    ):
        default = import_extra("netCDF4", "netcdf").default_fillvals[stored.str[1:]]
        fill = unpacked(default)
    return Validity(low, high, fill)


def quantity(variable: "xr.DataArray") -> str | None:
    """`TEMPERATURE` or `PRECIPITATION` for the mean near the surface, else None."""
    name = _word(variable.name)
    extreme = _EXTREME.search(name) or {"minimum", "maximum"} >= {*_methods(variable)} > set()
    standard = "" if extreme else _word(variable.attrs.get("standard_name"))
    kind: str | None = _lookup(_NAMES, name) or _lookup(_STANDARD_NAMES, standard)
    return kind


def measure(variable: "xr.DataArray", steps: Steps, place: str) -> Measure:
    """Read the units and `cell_methods`. Kelvin and Fahrenheit are converted in any variable."""
    kind = None if steps is TIMELESS else quantity(variable)
    units, methods = str(variable.attrs.get("units", "")).strip(), _methods(variable)
    spelt = re.sub(r"[\s_*^.()]", "", units.lower())
    per = None if steps is TIMELESS else _summed_over(methods)
    if kind == PRECIPITATION:
        found = _rainfall(variable, spelt, per, steps)
    elif thermometer := _lookup(_THERMOMETERS, re.sub("^(deg(rees?)?|°)", "", spelt)):
        scale, offset = thermometer
        # In kelvin the values themselves tell an anomaly. In Fahrenheit only its title can.
        titled = scale != 1 and "anomal" in _word(variable.attrs.get("long_name"))
        found = Measure(scale, 0.0 if titled or _is_difference(variable) else offset, per)
    else:
        found = None if kind == TEMPERATURE else Measure(per=per)
    if found is None:
        example = "degC" if kind == TEMPERATURE else "m/day" if units == "m" else "mm/day"
        how = f" with cell_methods {variable.attrs['cell_methods']!r}" if methods else ""
        also = ", or '/month' for a month's totals" if kind == PRECIPITATION else ""
        raise InputError(
            f"{place}: the units {units!r}{how} are unknown or ambiguous. "
            f"State them, as in units={{{variable.name!r}: {example!r}}}{also}."
        )
    return found


def _methods(variable: "xr.DataArray") -> dict[str, str]:
    """The methods that were applied in time within a year, in order, each with its qualifier."""
    text = re.sub(r"\(.*?\)", "", _word(variable.attrs.get("cell_methods")))
    return {
        method: qualifier.strip()
        for names, method, qualifier in _METHOD.findall(text)
        if re.search(r"time\w*:|\b(t|date|days?|months?):", names) and "over years" not in qualifier
    }


def _summed_over(methods: dict[str, str]) -> Literal["step", "day"] | None:
    """What a value is the total of, if it is one."""
    if "sum" not in methods:
        return None
    return "day" if methods["sum"] == "within days" and list(methods)[-1] != "sum" else "step"


def _is_difference(variable: "xr.DataArray") -> bool:
    """Whether a temperature is a difference, which has no zero to move (CF 3.1.2)."""
    if (declared := _word(variable.attrs.get("units_metadata"))).endswith(("difference", "scale")):
        return declared.endswith("difference")
    spread = any(method in _SPREADS for method in _methods(variable))
    return spread or bool(_DIFFERENCES.search(_word(variable.attrs.get("standard_name"))))


def _rainfall(
    variable: "xr.DataArray", spelt: str, per: Literal["step", "day"] | None, steps: Steps
) -> Measure | None:
    """Precipitation in mm, or None if it is unclear over what time it fell."""
    for depth, millimetres in _MILLIMETRES.items():
        if re.fullmatch(f"({depth})((/|per)({_MONTH})|({_MONTH})-1)", spelt):
            return Measure(millimetres, per="month")
        for time, per_day in _PER_DAY.items():
            if re.fullmatch(f"({depth})((/|per)({time})|({time})-1)", spelt):
                # A month's sum of rates depends on how many were summed.
                unclear = per == "step" and steps.monthly.all()
                return None if unclear else Measure(millimetres * per_day, per="day")
        if re.fullmatch(depth, spelt):
            # CF makes an amount the total between its bounds. ERA5's metres have neither, and are
            # per hour or day whatever the step. A mean of amounts does not say of which.
            amount = _word(variable.attrs.get("standard_name")).endswith("_amount")
            mean = "mean" in _methods(variable) and (steps.spacing > DAY_AT_MOST).all()
            clear = not mean and (depth != "m" or (amount and steps.widths is not None))
            return Measure(millimetres, per=per or "step") if per or clear else None
    return None


def _word(text: object) -> str:
    return "" if text is None else str(text).strip().lower()


def _lookup(table: dict[str, Any], text: str) -> Any:
    """The entry whose key, a regular expression, matches all of the text."""
    return next((entry for key, entry in table.items() if re.fullmatch(key, text)), None)
