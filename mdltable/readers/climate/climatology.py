"""A variable's monthly climatology: each month of each year, and then the mean over the years."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from mdltable import limits
from mdltable.arrays import Bools, Floats, Ints
from mdltable.errors import InputError, listing
from mdltable.parallel import progress
from mdltable.readers.climate import cf, marks
from mdltable.readers.climate.sources import VERSION, Source
from mdltable.readers.climate.times import TIMELESS, Pieces, as_series

_BLOCK_VALUES = 2_000_000
# The most days that a month may lack: for a mean by WMO-No. 1203, and for a total by NOAA's
# Global Summary of the Month.
_MAY_LACK_FOR_MEAN, _MAY_LACK_FOR_TOTAL = 10, 5
# Nothing on Earth is this cold, so values in kelvin that all lie below it are differences.
_COLDEST_KELVIN = 100

# A month; for each place the sum of value × share of the month, and of the shares; the least
# share that makes a month. A step that is a whole month has shares of True and False.
Sums = tuple[int, Floats, Floats | Bools, float]


def climatology(
    sources: list[Source], period: tuple[int, int] | None, missing: Sequence[float] | None
) -> dict[int, Floats]:
    """For each calendar month held, from 0, the mean of the years in which it is nearly whole."""
    sources = _in_order(sources)
    runs = (
        run
        for source, pieces in zip(sources, _within(sources, period), strict=True)
        for run in (_layers if source.stations is None else _stations)(source, pieces, missing)
    )
    size = sources[0].places.size
    totals: dict[int, Floats] = {}
    years: dict[int, Ints] = {}
    label = f"months of {sources[0].variable.name}"
    for month, parts in progress(groupby(runs, key=itemgetter(0)), label):
        _, total, share, least = next(parts)
        for _, more, more_share, _ in parts:
            total, share = total + more, np.add(share, more_share, dtype=float)
        if (month := month % 12) not in totals:
            totals[month], years[month] = np.zeros(size), np.zeros(size, dtype=np.int32)
        whole: Any = share if share.dtype == bool else share >= least
        totals[month] += total if share.dtype == bool else total * whole / np.maximum(share, least)
        years[month] += whole
    return {m: totals[m] / np.where(years[m] > 0, years[m], np.nan) for m in sorted(totals)}


def _in_order(sources: list[Source]) -> list[Source]:
    """One variable's files by date, once they are known to fit together."""
    if len(sources) > 1 and all(
        len(s.steps.months) == 1 and s.steps is not TIMELESS for s in sources
    ):
        series = as_series([source.steps for source in sources])
        sources = [replace(each, steps=steps) for each, steps in zip(sources, series, strict=True)]
    sources = sorted(sources, key=lambda source: source.steps.span()[0])
    for earlier, later in pairwise(sources):
        both = f"{earlier.place} and {later.place}"
        if not earlier.places.same_as(later.places):
            raise InputError(f"{both} hold one quantity at different places. Read them apart.")
        if earlier.steps.span()[1] >= later.steps.span()[0]:
            raise InputError(f"{both} hold one quantity for the same dates. Leave one out.")
    return sources


def _within(sources: list[Source], period: tuple[int, int] | None) -> list[Pieces]:
    """For each file, the pieces of its steps that lie in the period."""
    every = [source.steps.pieces() for source in sources]
    if period is None or sources[0].steps is TIMELESS:
        return every
    first, last = period
    if any(source.steps.averaged for source in sources):
        raise InputError(
            f"{sources[0].place} is a climatology already, so it has no years. Leave period= out."
        )
    held = np.unique(np.concatenate([source.steps.months // 12 for source in sources]))
    if absent := sorted(set(range(first, last + 1)) - set(held.tolist())):
        raise InputError(
            f"{sources[0].place} runs from {held.min()} to {held.max()} and lacks "
            f"{listing(absent, 3)}. Narrow period={first}-{last}, or add the other files."
        )
    return [each.take((first <= each.month // 12) & (each.month // 12 <= last)) for each in every]


def _layers(source: Source, pieces: Pieces, missing: Sequence[float] | None) -> Iterator[Sums]:
    """The sums of a variable whose places share their times. A block of steps is held at a time."""
    variable, size = source.variable, source.places.size
    # A stored chunk is unpacked whole, so a block takes all of its steps if memory allows.
    chunks = variable.encoding.get("preferred_chunks", {})
    chunk = chunks.get(variable.dims[0], 1) if variable.ndim else 1
    length = max(_BLOCK_VALUES // size, min(chunk, limits.CELLS // 4 // size), 1)
    for start in range(0, len(pieces.step), length):
        block = pieces.take(slice(start, start + length))
        values, offset = _read(source, block.step, missing)
        present = ~np.isnan(values)
        complete = present.all()
        values = values if complete else np.where(present, values, 0)
        weights = source.measure.factors(block) * block.of_month
        for month, run in _months(block):
            shares = block.of_month[run]
            if shares.tolist() == [1]:
                share, total = present[run.start], weights[run.start] * values[run.start]
            else:
                share = shares.sum() if complete else _weighted(shares, present[run])
                total = _weighted(weights[run], values[run])
            if offset:
                total += offset * share
            yield month, total, share, _least_share(source, block.month_days[run.start])


def _weighted(weights: Floats, layers: Floats) -> Floats:
    """Unlike a matrix product, this makes no copy of the layers in double precision."""
    total: Floats = np.einsum("s,sp->p", weights, layers)
    return total


def _stations(source: Source, pieces: Pieces, missing: Sequence[float] | None) -> Iterator[Sums]:
    """The sums of stations that have times of their own."""
    assert source.stations is not None
    values, offset = _read(source, np.arange(source.variable.size), missing)
    values, stations = values[pieces.step, 0], source.stations[pieces.step]
    shares = np.where(np.isnan(values), 0, pieces.of_month)
    amounts = shares * (np.nan_to_num(values) * source.measure.factors(pieces) + offset)
    for month, run in _months(pieces):
        total, share = (
            np.bincount(stations[run], x[run], source.places.size) for x in (amounts, shares)
        )
        yield (
            month,
            total.astype(float),
            share.astype(float),
            _least_share(source, pieces.month_days[run.start]),
        )


def _months(pieces: Pieces) -> Iterator[tuple[int, slice]]:
    months, starts = np.unique(pieces.month, return_index=True)
    runs = map(slice, starts, [*starts[1:], len(pieces.month)])
    return zip(months.tolist(), runs, strict=True)


def _least_share(source: Source, month_days: float) -> float:
    may_lack = _MAY_LACK_FOR_MEAN if source.measure.per is None else _MAY_LACK_FOR_TOTAL
    return 1 - (may_lack + 0.5) / month_days


def _read(source: Source, steps: Ints, missing: Sequence[float] | None) -> tuple[Floats, float]:
    """Steps × places, with NaN for every kind of gap, and the offset to °C that they need."""
    variable = source.variable
    if variable.dims[:1] not in ((), (VERSION,), source.places.dimensions[:1]):
        consecutive = (np.diff(steps) == 1).all()
        variable = variable[slice(steps[0], steps[-1] + 1) if consecutive else steps]
    try:
        values = variable.to_numpy()
    except (OSError, RuntimeError) as error:
        raise InputError(f"{source.place} is damaged ({error}). Fetch it again.") from error
    size = source.places.size if source.stations is None else 1
    values = values.reshape(-1, variable.sizes.get(VERSION, 1), size)
    valid, (least, most) = cf.validity(variable), _extremes(values)
    if missing or not valid.holds(least, most):
        values = np.where(valid.absent(values) | marks.among(values, missing or ()), np.nan, values)
        least, most = _extremes(values)
    unknown = cf.quantity(source.variable) is None
    if strays := marks.strays(values, least, most, missing, surest=unknown):
        raise marks.refusal(source.place, strays, missing)
    layers = values[:, 0]
    for version in range(1, values.shape[1]):
        layers = np.where(np.isnan(layers), values[:, version], layers)
    differences = source.measure.offset == -cf.FREEZING_KELVIN and most < _COLDEST_KELVIN
    return np.broadcast_to(
        layers, (len(steps), size)
    ), 0.0 if differences else source.measure.offset


def _extremes(values: Floats) -> tuple[float, float]:
    return float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))
