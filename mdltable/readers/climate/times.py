"""A NetCDF variable's time steps (CF 4.4 and 7.1), and the part of a month that each covers."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from mdltable import limits
from mdltable.arrays import Bools, Floats, Ints
from mdltable.errors import InputError, import_extra

if TYPE_CHECKING:
    import xarray as xr

# In days.
DAY_AT_MOST, SHORTEST_MONTH, MEAN_MONTH, LONGEST_MONTH = 1.5, 27, 30.4375, 32
_MOST_MONTHS = 12 * 20_000
_MONTH_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_CALENDARS = {"360": "360_day", "365": "365_day", "none": "standard", "": "standard"}
_COUNTED = re.compile(r"(month|year)s? since (?:(\d+)(?:-(\d+))?|([a-z]{3})[a-z]* (\d+))")


class Pieces(NamedTuple):
    """The parts that months make of steps, by month.

    A piece is the share `of_month` of its month, which has `month_days`. Its whole step is
    `step_days` long.
    """

    step: Ints
    month: Ints
    of_month: Floats
    month_days: Floats
    step_days: Floats

    def take(self, chosen: Ints | Bools | slice) -> "Pieces":
        """Some of the pieces."""
        return Pieces(*(part[chosen] for part in self))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Steps:
    """A variable's time steps.

    Attributes
    ----------
    months
        12 × year + month − 1.
    days
        How far into its month each step's stamp lies, or the middle of its bounds.
    spacing
        For each step, the usual days between the steps of its series.
    widths
        The days between each step's bounds, if it has any.
    averaged
        Whether the file holds a climatology already, so that its years mean nothing.
    """

    months: Ints
    days: Floats
    spacing: Floats
    widths: Floats | None = None
    calendar: str = "standard"
    averaged: bool = False

    @property
    def monthly(self) -> Bools:
        """Which steps stand for their whole month."""
        return self.spacing >= SHORTEST_MONTH

    def span(self) -> tuple[float, float]:
        """Numbers that order the first and last step among those of other files."""
        dates = LONGEST_MONTH * self.months + self.days * ~self.monthly
        return dates.min(), dates.max()

    def pieces(self) -> Pieces:
        """The steps, cut in two where one of several days runs into another month."""
        month_days = _month_days(self.months, self.calendar)
        step_days, start = self._extents(month_days)
        long = (step_days > DAY_AT_MOST) & ~self.monthly
        before = long * np.maximum(-start, 0)
        after = long * np.maximum(start + step_days - month_days, 0)
        days = np.stack([before, step_days - before - after, after])
        side, step = np.nonzero(days > 1e-6)
        month = self.months[step] + side - 1
        lengths = _month_days(month, self.calendar)
        pieces = Pieces(step, month, days[side, step] / lengths, lengths, step_days[step])
        return pieces.take(np.lexsort((step, month)))

    def _extents(self, month_days: Floats) -> tuple[Floats, Floats]:
        """Each step's length, and the day of its month on which it starts."""
        if self.widths is not None:
            # Monthly bounds are often a day or so out. Only a much shorter step is part of a month.
            whole = self.monthly & (self.widths > 0.8 * np.median(self.widths))
            return np.where(whole, month_days, self.widths), self.days - self.widths / 2
        count = np.maximum(np.rint(30 / self.spacing), 1)
        # Pentads, dekads and halves divide each month alike, and so fall on few dates.
        few_dates = len(np.unique(self.days.astype(int))) <= 2 * count
        dividing = self.monthly | (np.isin(np.rint(self.spacing), (5, 10, 15)) & few_dates)
        return np.where(dividing, month_days / count, self.spacing), self.days * ~dividing


# The one step of a variable, such as height, that has no time.
TIMELESS = Steps(np.array([12]), np.zeros(1), np.array([MEAN_MONTH]), averaged=True)


def is_time(variable: "xr.DataArray") -> bool:
    """Whether a variable holds times, or the months of a year."""
    named = str(variable.name).lower() in ("time", "date", "month")
    dated = variable.dtype.kind == "M" or (variable.dtype == object and _calendar_of(variable))
    return bool(named or dated or " since " in str(variable.attrs.get("units", "")))


def read_steps(
    axis: "xr.DataArray", bounds: "xr.DataArray | None", place: str, series: Ints | None = None
) -> Steps:
    """Decode times. `series` tells each one's station, if the stations have times of their own."""
    if not axis.size:
        raise InputError(f"{place} has no time steps. Fetch the file again.")
    numbers, units, calendar = _numbers(axis)
    averaged, ends = "climatology" in axis.attrs | axis.encoding, None
    if bounds is not None and not averaged:
        ends = np.sort(_numbers(bounds.transpose(*axis.dims, ...))[0].reshape(len(numbers), -1))
        if " since " not in units or not (ends[:, -1] > ends[:, 0]).all():
            ends = None
    try:
        months, days, elapsed = _decoded(numbers, units, calendar)
        widths, hole = None, 0.0
        if ends is not None:
            first, last = (_decoded(ends[:, side], units, calendar)[2] for side in (0, -1))
            # Bounds that span years and overlap are a climatology's.
            averaged = len(first) > 1 and last[0] - first[0] > 360 and first[1] < last[0] - 1
            if not averaged:
                months, days, elapsed = _decoded(ends.mean(axis=1), units, calendar)
                widths, hole = last - first, _usual_hole(first, last, series)
    except (ValueError, OverflowError, TypeError) as error:
        raise InputError(
            f"{place}: cannot read the times of {axis.name!r} in {units!r} ({error}). "
            "Give them units such as 'days since 1900-01-01'."
        ) from error
    spacing = _spacing(elapsed, series)
    if widths is not None:
        # Steps a month apart are monthly. Else bounds tell their length, as of one January a year.
        apart = (spacing >= SHORTEST_MONTH) & (len(spacing) > 1)
        widths, days = widths + ~apart * hole, days + ~apart * hole / 2
        spacing = np.maximum(widths, apart * MEAN_MONTH)
    if (length := spacing.min()) > LONGEST_MONTH:
        raise InputError(
            f"{place} has steps of {length:.0f} days. "
            "A monthly climatology needs monthly or finer data."
        )
    return Steps(months, days, spacing, widths, calendar, averaged or months.max() < 12)


def as_series(singles: Sequence[Steps]) -> list[Steps]:
    """Files of one step each, spaced as they are from one another."""
    dates = np.array([31 * each.months[0] + each.days[0] for each in singles])
    spacing = _spacing(dates, None)[:1]
    daily = spacing[0] <= DAY_AT_MOST
    return [
        replace(each, spacing=spacing, widths=None) if daily or each.widths is None else each
        for each in singles
    ]


def _calendar_of(variable: "xr.DataArray") -> str | None:
    """The calendar of times that xarray has decoded with cftime."""
    first = variable[(0,) * variable.ndim].item() if variable.size else None
    return getattr(first, "calendar", None)


def _numbers(times: "xr.DataArray") -> tuple[Floats, str, str]:
    """Times as numbers, with their units and calendar, even if xarray has decoded them."""
    values, epoch = times.to_numpy().ravel(), "days since 1970-01-01"
    if values.dtype.kind == "M":
        days = (values.astype("M8[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "D")
        return days, epoch, "proleptic_gregorian"
    if values.dtype == object and (calendar := _calendar_of(times)):
        days = import_extra("cftime", "netcdf").date2num(values, epoch, calendar)
        return days.astype(float), epoch, calendar
    numbers = np.asarray(pd.to_numeric(values, errors="coerce"), dtype=float)
    units, calendar = times.attrs.get("units", ""), times.attrs.get("calendar", "standard")
    calendar = _CALENDARS.get(spelt := str(calendar).strip().lower(), spelt)
    # COARDS puts a climatology in the year 0, which the standard calendar lacks.
    if calendar in ("standard", "gregorian") and re.search("since 0+-", str(units)):
        calendar = "proleptic_gregorian"
    return numbers, str(units).strip(), calendar


def _decoded(numbers: Floats, units: str, calendar: str) -> tuple[Ints, Floats, Floats]:
    """Each time's month, the days since that month began, and the days since a fixed moment."""
    if not np.isfinite(numbers).all():
        raise ValueError("some are missing")
    if " since " not in units:
        months, days = _spelt_dates(numbers)
    elif counted := _COUNTED.match(units.lower()):
        # cftime refuses these units, but files that use them mean the calendar's months and years.
        unit, year, month, month_name, named_year = counted.groups()
        month = _MONTH_NAMES.index(month_name) + 1 if month_name else int(month or 1)
        passed = numbers * (12 if unit == "year" else 1)
        # As a share of its year, the first of a month lies up to two days from an even twelfth.
        stepping = np.diff(np.unique(passed)).min(initial=1) > 0.8
        whole = np.floor(passed + (0.07 if stepping else 1e-4))
        months = 12 * int(year or named_year) + month - 1 + whole.astype(int)
        days = np.maximum(passed - whole, 0) * _month_days(months, calendar)
    else:
        return _in_units(numbers, units, calendar)
    return months, days, _month_starts(months, calendar) + days


def _spelt_dates(numbers: Floats) -> tuple[Ints, Floats]:
    """The months of a year, counted from 1 or all twelve from 0, or dates such as 20010131."""
    whole = numbers.astype(int)
    if whole.tolist() == list(range(12)) or (
        np.isin(numbers, range(1, 13)).all() and _rising(whole)
    ):
        return whole - (whole[0] > 0), np.zeros(len(whole))
    year, month, day = whole // 10_000, whole // 100 % 100, whole % 100
    if not ((year >= 1000) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all():
        raise ValueError("they are neither the months 1 to 12 nor dates")
    return 12 * year + month - 1, numbers % 100 - 1


def _rising(numbers: Ints) -> bool:
    return bool((np.diff(numbers) > 0).all())


def _in_units(numbers: Floats, units: str, calendar: str) -> tuple[Ints, Floats, Floats]:
    """Only the extremes go through cftime, which takes microseconds over each date."""
    cftime = import_extra("cftime", "netcdf")
    least, most = cftime.num2date([numbers.min(), numbers.max()], units, calendar)
    per_day = cftime.date2num(least + timedelta(days=1), units, calendar)
    per_day = float(f"{per_day - cftime.date2num(least, units, calendar):.6g}")
    first, last = (12 * date.year + date.month - 1 for date in (least, most))
    limits.check_limit("The time axis", last - first, _MOST_MONTHS, "months")
    starts = _month_starts(np.arange(first, last + 1), calendar)
    into = least.day - 1 + (least.hour + (least.minute + least.second / 60) / 60) / 24
    elapsed = starts[0] + into + (numbers - numbers.min()) / per_day
    # Within a second of midnight is midnight.
    place = np.searchsorted(starts, elapsed + 1e-5, side="right") - 1
    return first + place, np.maximum(elapsed - starts[place], 0), elapsed


def _month_starts(months: Ints, calendar: str) -> Floats:
    """The day on which each month begins, from some moment that is fixed for the calendar."""
    cftime = import_extra("cftime", "netcdf")
    places, distinct = pd.factorize(months)
    with warnings.catch_warnings():
        # A climatology is often put in the year 0 or 1.
        warnings.simplefilter("ignore", cftime.CFWarning)
        starts = [
            cftime.datetime(year, month + 1, 1, calendar=calendar, has_year_zero=True).toordinal()
            for year, month in (divmod(each, 12) for each in distinct.tolist())
        ]
    return np.array(starts, dtype=float)[places]


def _month_days(months: Ints, calendar: str) -> Floats:
    return _month_starts(months + 1, calendar) - _month_starts(months, calendar)


def _spacing(elapsed: Floats, series: Ints | None) -> Floats:
    """For each time, the usual gap between the distinct times of its series."""
    series = np.zeros(len(elapsed), int) if series is None else series
    order = np.lexsort((elapsed, series))
    gaps, owners = np.diff(elapsed[order]), series[order]
    within = (np.diff(owners) == 0) & (gaps > 0)
    usual = np.full(series.max() + 1, np.median(gaps[within]) if within.any() else MEAN_MONTH)
    medians = pd.Series(gaps[within]).groupby(owners[1:][within]).quantile(0.5, "lower")
    usual[medians.index] = medians
    return usual[series]


def _usual_hole(first: Floats, last: Floats, series: Ints | None) -> float:
    """The usual days between one step's end and the next one's start.

    Many files end a step at its last sample, such as 23:00, though it stands for the whole day.
    Longer holes are missing steps, and give 0.
    """
    order = np.lexsort((first,) if series is None else (first, series))
    holes = first[order][1:] - last[order][:-1]
    hole = max(float(np.median(holes)), 0) if len(holes) else 0
    return hole if hole < 1 or hole < np.median(last - first) / 3 else 0
