"""The chance of each pattern on a tree, by Felsenstein's pruning.

On an edge, a reading that is still original becomes the innovation with the chance

    gain = rate × recurrence,

and the innovation goes back with the chance

    loss = gain + mending × fragility.

The root has the original. A message is one number for each side of each pattern: the odds of the
witnesses below a point if the innovation is there, against if it is not.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mdltable.arrays import Floats, Ints
from mdltable.jit import in_place

Single = np.float32
# The odds of a witness that has the innovation, and the least and most that a chance may be. They
# keep the product of three messages within single precision.
CERTAIN, LEAST_GAIN, MOST_GAIN, MOST_LOSS = 1e12, 1e-8, 0.45, 0.9
# A product of chances goes into its log after this many, before it can underflow.
FACTORS = 24


@intrinsic  # type: ignore[untyped-decorator]
def _bits(typing_context: Any, number: Any) -> Any:
    return types.int32(number), lambda _, code, __, given: code.bitcast(given[0], ir.IntType(32))


@intrinsic  # type: ignore[untyped-decorator]
def _number(typing_context: Any, bits: Any) -> Any:
    return types.float32(bits), lambda _, code, __, given: code.bitcast(given[0], ir.FloatType())


@in_place(fastmath=True)
def quick_log(number: Any) -> Any:
    """The log in single precision. numba calls libm for its own, which stops a loop vectorising."""
    bits = _bits(number)
    power = np.int32(np.int32(bits - np.int32(0x3F3504F3)) >> np.int32(23))  # from √½
    rest = _number(np.int32(bits - np.int32(power << np.int32(23))))
    z = (rest - Single(1)) / (rest + Single(1))
    square = z * z
    series = Single(2 / 3) + square * (Single(2 / 5) + square * Single(2 / 7))
    return Single(power) * Single(math.log(2)) + z * (Single(2) + square * series)


@in_place(fastmath=True)
def gain_of(rate: Any, recurrence: Any) -> Any:
    """The chance that the innovation arises on an edge."""
    gain = Single(rate) * recurrence + Single(LEAST_GAIN)
    return gain if gain < Single(MOST_GAIN) else Single(MOST_GAIN)


@in_place(fastmath=True)
def chances(rate: Any, mending: Any, recurrence: Any, fragility: Any) -> tuple[Any, Any]:
    """The gain and the loss."""
    gain = gain_of(rate, recurrence)
    loss = gain + Single(mending) * fragility
    return gain, loss if loss < Single(MOST_LOSS) else Single(MOST_LOSS)


@in_place(fastmath=True)
def lift(
    left: Floats, right: Floats, rate: float, mending: float, traits: Floats, out: Floats
) -> None:
    """The message at the top of an edge, from the two at its foot.

    `traits` is the recurrence and the fragility of each side.
    """
    for side in range(len(out)):
        gain, loss = chances(rate, mending, traits[0, side], traits[1, side])
        odds = left[side] * right[side]
        out[side] = (loss + (Single(1) - loss) * odds) / (Single(1) - gain + gain * odds)


@in_place(fastmath=True)
def prune(
    odds: Floats,
    children: Ints,
    order: Ints,
    rate: Floats,
    mending: Floats,
    traits: Floats,
    up: Floats,
    product: Floats,
    logs: Floats,
) -> None:
    """Fill `up` with each edge's message, and add each side's log chance to `logs`.

    The last row of `up`, which is the root's, and `product` must be ones.
    """
    for step in range(len(order) - 1, 0, -1):
        node = order[step]
        leaf = node < len(odds)
        left = odds[node] if leaf else up[children[node, 0]]
        right = up[children[node, 1]]
        lift(left, right, rate[node], mending[node], traits, up[node])
        own = rate[node]
        for side in range(len(logs)):
            gain = gain_of(own, traits[0, side])
            below = left[side] * right[side]
            held = leaf and below > Single(1)
            product[side] *= gain if held else Single(1) - gain + gain * below
        if (step - 1) % FACTORS == 0:
            for side in range(len(logs)):
                logs[side] += math.log(product[side])
                product[side] = 1.0
