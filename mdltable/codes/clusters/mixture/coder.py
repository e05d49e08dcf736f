"""A range coder that measures, writes and reads by the same calls, so the three cannot disagree.

Whatever sets a probability, here and in the kernels that call these, uses only integers and
IEEE's correctly rounded operations (+ − × ÷ √) in a fixed order: no BLAS, no libm, no fastmath.
A stream therefore decodes alike on every machine. Logarithms only report bits.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from mdltable.arrays import Floats, Ints
from mdltable.jit import in_place

Bytes = NDArray[np.uint8]
# The arguments of `through` that give a broken line.
Line = tuple[Floats, Floats, int, int]

MEASURE, WRITE, READ = range(3)
# Numbers must be smaller than this in size.
LARGEST = 1 << 50

_MODE, _LOW, _RANGE, _PLACE = range(4)
_CHANCE_BITS = 31
_TOTAL = 1 << _CHANCE_BITS
_TOP, _BOTTOM = 1 << 56, 1 << 48
# A number falls in one of twice this many buckets round its prediction, or is spelt out.
_BUCKETS = 2048
_HALF = _TOTAL // 2 - _BUCKETS - 1
_KNOTS = 1024
_MOST_BYTES = 20


class Tape:
    """The registers and bytes of one run of the coder."""

    def __init__(self, mode: int, data: Bytes) -> None:
        self.registers, self.data = np.array([mode, 0, _TOP, 0]), data

    @classmethod
    def measuring(cls) -> "Tape":
        """A tape that only counts bits."""
        return cls(MEASURE, np.zeros(0, np.uint8))

    @classmethod
    def writing(cls, n_numbers: int) -> "Tape":
        """A tape with room for so many numbers, each with its flags."""
        return cls(WRITE, np.zeros(_MOST_BYTES * (n_numbers + 1), np.uint8))

    @classmethod
    def reading(cls, data: bytes) -> "Tape":
        """A tape at the start of what `finish` returned."""
        tape = cls(READ, np.frombuffer(data, np.uint8).copy())
        tape.registers[[_LOW, _PLACE]] = int.from_bytes(data[:7].ljust(7, b"\0")), 7
        return tape

    def finish(self) -> bytes:
        """What was written. A reader supplies zeros past the end, so one more byte settles it."""
        low, place = int(self.registers[_LOW]), int(self.registers[_PLACE])
        written = int.from_bytes(self.data[:place].tobytes())
        return ((written << 8) + -(-low // _BOTTOM)).to_bytes(place + 1)


@cache
def student_curve(dof: int) -> Ints:
    """Half of Student's distribution function, for `code_number`."""
    root = 1 / np.sqrt(1 + _middles() * _middles() / dof)
    heights = np.ones(_KNOTS)
    for _ in range(dof + 1):
        heights *= root
    return _curve(heights)


@cache
def box_curve() -> Ints:
    """The same for a distribution that is flat within one scale, and has thin, long tails."""
    return _curve(np.where(_middles() < 1.07, 1.0, 0.003 / (_middles() * _middles())))


def normal_quantiles(shares: Floats) -> Floats:
    """The deviations under which these shares of an all but normal distribution lie."""
    curve, halves = student_curve(400), np.abs(2 * shares - 1) * _HALF
    knots = np.searchsorted(curve, halves).clip(1, _KNOTS) - 1
    places = (knots + (halves - curve[knots]) / (curve[knots + 1] - curve[knots])) / _KNOTS
    return np.asarray(np.sign(shares - 0.5) * 2 * places / (1 - places))


def _middles() -> Floats:
    """The deviations t midway between the knots, which are evenly spaced in t / (2 + t)."""
    places = (np.arange(_KNOTS) + 0.5) / _KNOTS
    return np.asarray(2 * places / (1 - places))


def _curve(heights: Floats) -> Ints:
    widths = 2 + _middles()
    masses = np.append(0, np.cumsum(heights * widths * widths))
    curve = (masses / masses[-1] * _HALF).astype(np.int64)
    return np.append(curve, curve[-1])


@in_place()
def code_number(
    registers: Ints,
    data: Bytes,
    curve: Ints,
    number: int,
    mean: float,
    scale: float,
    line: Line | None = None,
) -> tuple[int, float]:
    """Code a whole number that is `scale` times the curve from `mean`. Return it and its bits.

    With a `line`, that holds of the number's image `through` it.
    """
    mean, scale = min(max(mean, -LARGEST), LARGEST), min(scale, LARGEST)
    centre, shift = math.floor(mean + 0.5), _shift(scale)
    if line is not None:
        before, after, first, stop = line
        middle = through(after, before, first, stop, mean)
        centre = math.floor(min(max(middle, -LARGEST), LARGEST) + 0.5)
        # Buckets of many levels would blur a pile, so they are no wider than the line needs.
        shift = _shift((before[stop - 1] - before[first]) / 64)
        if shift:
            reach = through(after, before, first, stop, mean + scale)
            reach -= through(after, before, first, stop, mean - scale)
            shift = min(shift, _shift(reach / 2))
    edge, stride = (centre - 0.5 - mean) / scale, (1 << shift) / scale

    def below(bucket: int) -> int:
        if line is None:
            return _below(curve, bucket, edge + bucket * stride)
        level = centre - 0.5 + bucket * float(1 << shift)
        return _below(curve, bucket, (through(*line, level) - mean) / scale)

    bucket = (number - centre) >> shift
    if registers[_MODE] == READ:
        target, bucket, above = _target(registers), -_BUCKETS - 1, _BUCKETS
        while above - bucket > 1:
            half = (above + bucket) >> 1
            if below(half) <= target:
                bucket = half
            else:
                above = half
    if -_BUCKETS <= bucket < _BUCKETS:
        start, end, base = below(bucket), below(bucket + 1), centre + (bucket << shift)
    else:
        start, end, base, shift = 0, below(-_BUCKETS), -LARGEST, 51
    return _code_bucket(registers, data, number, start, end, base, shift)


@in_place()
def _shift(scale: float) -> int:
    """log₂ of the numbers in a bucket."""
    shift = 0
    while scale >= 32 << shift:
        shift += 1
    return shift


@in_place()
def _code_bucket(
    registers: Ints, data: Bytes, number: int, start: int, stop: int, base: int, shift: int
) -> tuple[int, float]:
    """Code a bucket's interval, then the `shift` bits by which the number exceeds its `base`."""
    bits, rest = _narrow(registers, data, start, stop - start) + shift, 0
    while shift > 0:
        count = min(shift, 24)
        shift -= count
        size, part = _TOTAL >> count, ((number - base) >> shift) & ((1 << count) - 1)
        if registers[_MODE] == READ:
            part = _target(registers) // size
        _narrow(registers, data, part * size, size)
        rest += part << shift
    return base + rest, bits


@in_place()
def through(before: Floats, after: Floats, first: int, stop: int, value: float) -> float:
    """A value's image on the broken line with the knots from `first` to `stop`, if there are any.

    np.interp neither runs on past the ends nor promises the same bits on every machine.
    """
    if first == stop:
        return value
    count = stop - first - 1
    while count > 1:
        half = count >> 1
        first += half * (before[first + half] <= value)
        count -= half
    share = (value - before[first]) / (before[first + 1] - before[first])
    image = after[first] + share * (after[first + 1] - after[first])
    # Rounding must not lift a value above the next stretch, or a bucket would lose its chance.
    return float(min(image, after[first + 1]) if share <= 1 else max(image, after[first + 1]))


@in_place()
def code_symbol(registers: Ints, data: Bytes, bounds: Ints, symbol: int) -> tuple[int, float]:
    """Code one of the symbols that `symbol_bounds` laid out. Return it and its bits."""
    if registers[_MODE] == READ:
        target, symbol = _target(registers), 0
        while symbol + 2 < len(bounds) and bounds[symbol + 1] <= target:
            symbol += 1
    return symbol, _narrow(registers, data, bounds[symbol], bounds[symbol + 1] - bounds[symbol])


def symbol_bounds(counts: Ints) -> Ints:
    """Each symbol's interval, along the last axis, from its count and a half."""
    doubled = np.cumsum(2 * counts.astype(np.int64) + 1, axis=-1)
    n_symbols = counts.shape[-1]
    tops = (doubled / doubled[..., -1:] * (_TOTAL - n_symbols)).astype(np.int64)
    zeros = np.zeros_like(tops[..., :1])
    return np.concatenate([zeros, tops + np.arange(1, n_symbols + 1)], axis=-1)


@in_place()
def _below(curve: Ints, bucket: int, deviation: float) -> int:
    """The chances under a bucket whose lower edge is at `deviation`. Each gets at least one."""
    place = (1 - 2 / (2 + abs(deviation))) * _KNOTS
    knot = int(place)
    half = curve[knot] + int((place - knot) * (curve[knot + 1] - curve[knot]))
    return int(_HALF + (half if deviation > 0 else -half) + bucket + _BUCKETS + 1)


@in_place()
def _target(registers: Ints) -> int:
    return int(min(registers[_LOW] // (registers[_RANGE] >> _CHANCE_BITS), _TOTAL - 1))


@in_place()
def _narrow(registers: Ints, data: Bytes, start: int, size: int) -> float:
    """Step into an interval. To a reader, `_LOW` is how far the stream lies above its bottom."""
    if registers[_MODE] == MEASURE:
        return _CHANCE_BITS - math.log2(size)
    unit, place = registers[_RANGE] >> _CHANCE_BITS, registers[_PLACE]
    span, writing = unit * size, registers[_MODE] == WRITE
    low = registers[_LOW] + (unit * start if writing else -unit * start)
    if writing and low >= _TOP:
        low, carried = low - _TOP, place - 1
        while data[carried] == 255:
            data[carried] = 0
            carried -= 1
        data[carried] += 1
    while span < _BOTTOM:
        if writing:
            data[place] = low >> 48
        low = (low & (_BOTTOM - 1)) << 8
        if not writing and place < len(data):
            low += data[place]
        span, place = span << 8, place + 1
    registers[_LOW], registers[_RANGE], registers[_PLACE] = low, span, place
    return 0.0
