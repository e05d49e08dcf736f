"""The CF conventions: what a NetCDF variable measures, in which units, and when."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.errors import InputError, import_extra

if TYPE_CHECKING:
    import xarray as xr

TEMPERATURE, PRECIPITATION = "t", "p"

_NAMES = {
    "t|tas|tmp|air|t2m|2t|tg|tavg|tmean|temp|temperature|air_temperature": TEMPERATURE,
    "pr|pre|tp|rr|ppt|prcp|prec|prect|prate|precip|precipitation|rain|rainfall": PRECIPITATION,
}
_STANDARD_NAMES = {
    "air_temperature": TEMPERATURE,
    "(lwe_)?(thickness_of_)?precipitation_(flux|rate|amount)": PRECIPITATION,
}
_DIRECTIONS = {
    "degrees?_?n(orth)?|(nav_)?lat(itude)?": "lat",
    "degrees?_?e(ast)?|(nav_)?lon(g|gitude)?": "lon",
}
_EXTREME = re.compile("min|max|^t?m[nx]|^t[nx]$")

# The scale and offset that give degrees Celsius.
_THERMOMETERS = {
    "k|kelvins?": (1.0, -273.15),
    "c|celsius|centigrade": (1.0, 0.0),
    "f|fahrenheit": (5 / 9, -160 / 9),
}
_MILLIMETRES = {"mm|millimet(er|re)s?|kg(/m2|m-2)": 1.0, "cm": 10.0, "m": 1e3, "in(ch(es)?)?": 25.4}
_PER_DAY = {"s|sec(ond)?": 86_400.0, "h|hr|hour": 24.0, "d|day": 1.0}
_MONTH = "mo|mon|month"
_SHORTEST_MONTH, _LONGEST_MONTH = 27, 32


@dataclass(frozen=True, eq=False)
class Steps:
    """A variable's time steps.

    Attributes
    ----------
    months
        12 × year + month − 1.
    days
        How far into its month each step lies.
    month_days
        The length of its month, in the file's calendar.
    spacing
        The usual days between steps.
    averaged
        Whether the file holds a climatology already, so that its years mean nothing.
    """

    months: Ints
    days: Floats
    month_days: Floats
    spacing: float
    averaged: bool

    def span(self) -> tuple[tuple[int, float], tuple[int, float]]:
        """The first and last step, as month and day. Monthly steps stand for their whole month."""
        days = self.days * (self.spacing < _SHORTEST_MONTH)
        dates = list(zip(self.months.tolist(), days.tolist(), strict=True))
        return min(dates), max(dates)


# The one step of a variable, such as height, that has no time.
TIMELESS = Steps(np.zeros(1, dtype=int), np.zeros(1), np.ones(1), 30, True)


def spacing_of(singles: Sequence[Steps]) -> float:
    """The usual days between files that hold one step each."""
    return _usual_gap(np.array([31 * each.months[0] + each.days[0] for each in singles]), 30)


def direction(variable: "xr.DataArray") -> str | None:
    """Whether a variable is "lat" or "lon", by its units, standard name or name."""
    said = [variable.attrs.get("units"), variable.attrs.get("standard_name"), variable.name]
    return next(filter(None, (_lookup(_DIRECTIONS, str(text).lower()) for text in said)), None)


def valid_range(variable: "xr.DataArray") -> tuple[float, float]:
    """The least and greatest values that are data.

    Packed files disagree on whether the range is packed too, and some files' own `actual_range`
    contradicts it. It is then passed over, since obeying it would lose data.
    """
    attrs, encoding = variable.attrs, variable.encoding
    stated = attrs.get(
        "valid_range", (attrs.get("valid_min", -np.inf), attrs.get("valid_max", np.inf))
    )
    limits = np.append(stated, attrs.get("actual_range", []))
    packed = encoding.get("scale_factor", 1) != 1 or encoding.get("add_offset", 0) != 0
    if packed or limits.dtype.kind not in "fiu" or np.size(stated) != 2:
        return -np.inf, np.inf
    low, high = limits[:2]
    return (low, high) if low == limits.min() and high == limits.max() else (-np.inf, np.inf)


def quantity(variable: "xr.DataArray") -> str | None:
    """`TEMPERATURE` or `PRECIPITATION` for the mean near the surface, else None."""
    name = str(variable.name).lower()
    standard = "" if _EXTREME.search(name) else str(variable.attrs.get("standard_name", ""))
    kind: str | None = _lookup(_NAMES, name) or _lookup(_STANDARD_NAMES, standard)
    return kind


def conversion(kind: str | None, units: str, steps: Steps) -> tuple[Floats, float] | None:
    """A scale for each step and an offset, to °C or mm a month; None if the units are unclear.

    Any variable in kelvin or Fahrenheit is converted. Other quantities keep their units.
    """
    ones, spelt = np.ones(len(steps.months)), re.sub(r"[\s_*^.()]", "", units.lower())
    if kind != PRECIPITATION:
        scale = _lookup(_THERMOMETERS, re.sub("^(deg(rees?)?|°)", "", spelt))
        if scale is None:
            return None if kind == TEMPERATURE else (ones, 0.0)
        return ones * scale[0], scale[1]
    for depth, millimetres in _MILLIMETRES.items():
        if re.fullmatch(f"({depth})((/|per)({_MONTH})|({_MONTH})-1)", spelt):
            return ones * millimetres, 0.0
        for time, per_day in _PER_DAY.items():
            if re.fullmatch(f"({depth})((/|per)({time})|({time})-1)", spelt):
                return steps.month_days * millimetres * per_day, 0.0
        # A bare depth is a step's total. Bare metres are ERA5's, per hour or day whatever the step.
        if re.fullmatch(depth, spelt) and depth != "m":
            monthly = steps.spacing >= _SHORTEST_MONTH
            return millimetres * (ones if monthly else steps.month_days / steps.spacing), 0.0
    return None


def is_time(coordinate: "xr.DataArray") -> bool:
    """Whether a dimension counts time, or the months of a year."""
    named = str(coordinate.name).lower() in ("time", "month")
    return named or " since " in str(coordinate.attrs.get("units", ""))


def read_steps(dataset: "xr.Dataset", dimension: str, place: str) -> Steps:
    """Decode a time axis. A step with bounds lies at their middle, wherever its stamp is."""
    axis = dataset[dimension]
    units, numbers = str(axis.attrs.get("units", "")), axis.to_numpy()
    if not len(numbers):
        raise InputError(f"{place} has no time steps. Fetch the file again.")
    if " since " not in units:
        first = 0 if dimension not in dataset.coords else 1
        if numbers.tolist() == list(range(first, first + 12)):
            return Steps(np.arange(12), np.zeros(12), _month_lengths(np.arange(12) + 12), 30, True)
        raise InputError(
            f"{place}: {dimension!r} is neither the months 1 to 12 nor a CF time. "
            "Give it units such as 'days since 1900-01-01'."
        )
    averaged = "climatology" in axis.attrs
    if (bounds := axis.attrs.get("bounds")) in dataset.variables and not averaged:
        ends = dataset[bounds].transpose(dimension, ...).to_numpy().astype(float)
        if np.isfinite(ends).all() and (ends[:, 1] > ends[:, 0]).all():
            # Bounds that overlap span many years each, as a climatology's do.
            averaged = len(ends) > 1 and bool(ends[0, 0] < ends[1].mean() < ends[0, 1])
            numbers = numbers if averaged else ends.mean(axis=1)
    try:
        steps = _decoded(numbers, units, str(axis.attrs.get("calendar", "standard")), averaged)
    except (ValueError, OverflowError, TypeError, AttributeError) as error:
        raise InputError(
            f"{place}: cannot read times in {units!r} ({error}). Mend the time's attributes."
        ) from error
    if steps.spacing > _LONGEST_MONTH:
        raise InputError(
            f"{place} has steps of {steps.spacing:.0f} days. "
            "A monthly climatology needs monthly or finer data."
        )
    return steps


def _decoded(numbers: Floats, units: str, calendar: str, averaged: bool) -> Steps:
    if origin := re.match(r"months? since (\d+)-(\d+)", units):
        # cftime refuses months of unequal length, but files that count them mean calendar months.
        months = 12 * int(origin[1]) + int(origin[2]) - 1 + np.floor(numbers).astype(int)
        lengths = np.full(len(months), 30.0) if calendar == "360_day" else _month_lengths(months)
        spacing = 30.0 * _usual_gap(months, 1)
        return Steps(months, np.zeros(len(months)), lengths, spacing, averaged)
    dates = import_extra("cftime", "netcdf").num2date(numbers, units, calendar.lower())
    months = np.array([12 * date.year + date.month - 1 for date in dates])
    days = np.array([date.day - 1 + date.hour / 24 + date.minute / 1440 for date in dates])
    elapsed = np.array([(date - dates[0]).total_seconds() / 86_400 for date in dates])
    lengths = np.array([date.daysinmonth for date in dates], dtype=float)
    return Steps(months, days, lengths, _usual_gap(elapsed, 30), averaged)


def _usual_gap(times: Floats | Ints, default: float) -> float:
    gaps = np.diff(np.unique(times))
    return float(np.quantile(gaps, 0.5, method="lower")) if len(gaps) else default


def _month_lengths(months: Ints) -> Floats:
    starts = (months - 12 * 1970).astype("datetime64[M]")
    days: Floats = ((starts + 1).astype("datetime64[D]") - starts).astype(float)
    return days


def _lookup(table: dict[str, Any], text: str) -> Any:
    """The entry whose key, a regular expression, matches all of the text."""
    return next((entry for key, entry in table.items() if re.fullmatch(key, text)), None)
