"""The likelihood of each edge's rate, with the other edges held still.

An edge has four messages around it: from `above` its upper end, from `beside` it, and from the
`left` and `right` at its foot. Swapping the one beside with one at the foot is a nearest-neighbour
interchange, so the same sums price the two other ways to join those four.
"""

import math

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.pruning import Single, chances, gain_of, lift, quick_log
from mdltable.jit import in_place

# The log rates at which the likelihood is computed. It is smooth between them.
KNOTS = np.arange(-6.0, 4.1)
# A pattern whose chance an edge moves by less than this share, beyond what it does to an invariant
# one, is taken to be linear in the edge's rate. In a large tree nearly all are.
FAINT = 0.02
# Rows of the scratch arrays.
ABOVE, BESIDE, LEFT, RIGHT, RECURRENCE, FRAGILITY, SHARE, WEIGHT = range(8)


def _interpolation() -> Floats:
    """Rates × knots: exact for a + bx + cx² + d·exp(x), which holds any Poisson log likelihood."""
    matrix = np.zeros((len(constants.LOG_RATES), len(KNOTS)))
    for row, x in zip(matrix, constants.LOG_RATES, strict=True):
        first = int(np.clip(np.floor(x - KNOTS[0]) - 1, 0, len(KNOTS) - 4))
        near = KNOTS[first : first + 4] - x
        row[first : first + 4] = np.linalg.solve(
            [near**0, near, near**2, np.exp(near)], [1, 0, 0, 1]
        )
    return matrix


INTERPOLATION = _interpolation()


@in_place(fastmath=True, inner=True)
def _local(
    above: Floats,
    beside: Floats,
    left: Floats,
    right: Floats,
    rate: float,
    mending: float,
    recurrence: Floats,
    fragility: Floats,
    share: Floats,
    out: Floats,
) -> None:
    """`share` times each side's chance, up to a factor that this edge has no part in."""
    for side in range(len(out)):
        gain, loss = chances(rate, mending, recurrence[side], fragility[side])
        top, foot = above[side] * beside[side], left[side] * right[side]
        kept = top * (loss + (Single(1) - loss) * foot)
        out[side] = share[side] * (Single(1) - gain + gain * foot + kept)


@in_place(fastmath=True)
def log_likelihood(sides: Floats, weight: Floats) -> float:
    """The weighted log likelihood, where each pattern's chance is the sum of its two sides."""
    total, second = Single(0), sides[len(weight) :]
    for pattern in range(len(weight)):
        total += weight[pattern] * quick_log(sides[pattern] + second[pattern])
    return float(total)


@in_place(fastmath=True, inner=True)
def _profile(
    above: Floats,
    beside: Floats,
    left: Floats,
    right: Floats,
    traits: Floats,
    share: Floats,
    weight: Floats,
    rate: float,
    knots: Floats,
    scratch: Floats,
    chosen: Ints,
    logs: Floats,
) -> None:
    """The log likelihood at each knot, without a copy and with one.

    `share` must scale each pattern's chance to 1 at the edge's present state. `knots` holds the
    rates, and the mending of each without a copy and with one.
    """
    n, far, none, faint = len(weight), scratch[ABOVE], scratch[BESIDE], scratch[LEFT]
    rate = max(rate, 1.0)
    _local(above, beside, left, right, rate, 1.0, traits[0], traits[1], share, far)
    _local(above, beside, left, right, 0.0, 0.0, traits[0], traits[1], share, none)
    for side in range(2 * n):
        gain = gain_of(rate, traits[0, side])
        faint[side] = abs(far[side] - none[side] * (Single(1) - gain))
    count, rest = 0, scratch[WEIGHT, :n]
    for pattern in range(n):
        moved = faint[pattern] + faint[n + pattern]
        strong = moved > Single(FAINT) * (none[pattern] + none[n + pattern])
        rest[pattern] = Single(0) if strong else weight[pattern]
        chosen[count] = pattern
        count += strong
    start = log_likelihood(none, rest)
    slope = (log_likelihood(far, rest) - start) / rate

    few = scratch[:, : 2 * count]
    for place in range(2 * count):
        side = chosen[place] if place < count else n + chosen[place - count]
        few[ABOVE, place] = above[side] * beside[side]
        few[LEFT, place] = left[side] * right[side]
        few[BESIDE, place] = 1
        few[RECURRENCE, place], few[FRAGILITY, place] = traits[0, side], traits[1, side]
        few[SHARE, place], few[WEIGHT, place] = share[side], weight[side % n]
    top, ones, foot = scratch[ABOVE], scratch[BESIDE], scratch[LEFT]
    out = scratch[RIGHT][: 2 * count]
    for copied in range(2):
        for knot in range(knots.shape[1]):
            at, mending = knots[0, knot], knots[1 + copied, knot]
            recurrence, fragility = scratch[RECURRENCE], scratch[FRAGILITY]
            _local(top, ones, foot, ones, at, mending, recurrence, fragility, scratch[SHARE], out)
            logs[copied, knot] = start + slope * at + log_likelihood(out, scratch[WEIGHT][:count])


@in_place(fastmath=True, inner=True)
def _settle(logs: Floats, matrix: Floats, prior: Floats, out: Floats) -> float:
    """Interpolate into `out`, scaled to a peak of 1. Returns the log of its mean under `prior`."""
    peak, mean = -1e300, 0.0
    for copied in range(2):
        for level in range(len(matrix)):
            value = 0.0
            for knot in range(matrix.shape[1]):
                value += matrix[level, knot] * logs[copied, knot]
            out[copied, level] = value
            peak = max(peak, value)
    for copied in range(2):
        for level in range(len(matrix)):
            out[copied, level] = math.exp(max(out[copied, level] - peak, -200.0))
            mean += out[copied, level] * prior[copied, level]
    return peak + math.log(mean)


@in_place(fastmath=True)
def sweep(
    odds: Floats,
    traits: Floats,
    weight: Floats,
    share: Floats,
    children: Ints,
    rate: Floats,
    mending: Floats,
    up: Floats,
    knots: Floats,
    levels: Floats,
    matrix: Floats,
    prior: Floats,
    handicaps: Floats,
    profiles: Floats,
    down: Floats,
    scratch: Floats,
    chosen: Ints,
    path: Ints,
    seen: Bools,
    logs: Floats,
    trial: Floats,
) -> None:
    """Visit each edge from the top down, and set it to its posterior mean under `prior`.

    Each inner edge first takes the likeliest of its three joins, after `handicaps`, nodes × 3, in
    nats. `share` is each side's share in its pattern's chance, and is kept so. `levels` is to the
    rates of `profiles` what `knots` is to its own. The arguments from `down` on are scratch.
    """
    n, depth, ones, now = len(weight), 0, up[-1], scratch[-1]
    path[0] = len(children) - 1
    while depth >= 0:
        fork = path[depth]
        slot = 1 if seen[children[fork, 0]] else 0
        node, sibling = children[fork, slot], children[fork, 1 - slot]
        if seen[node]:
            if depth:
                lift(up[node], up[sibling], rate[fork], mending[fork], traits, up[fork])
            depth -= 1
            continue
        seen[node], leaf, above = True, node < len(odds), down[depth]
        left, right = odds[node] if leaf else up[children[node, 0]], up[children[node, 1]]
        beside, recurrence, fragility = up[sibling], traits[0], traits[1]
        _local(
            above, beside, left, right, rate[node], mending[node], recurrence, fragility, ones, now
        )
        for side in range(2 * n):
            share[side] /= now[side]

        best, join = -1e300, 0
        for way in range(3):
            if handicaps[node, way] < 1e30:
                one = (beside, left, right)[way]
                two, three = beside if way == 1 else left, beside if way == 2 else right
                around = above, one, two, three
                _profile(*around, traits, share, weight, rate[node], knots, scratch, chosen, logs)
                value = _settle(logs, matrix, prior[node], trial[way]) - handicaps[node, way]
                if value > best:
                    best, join = value, way
        if join:
            children[fork, 1 - slot], children[node, join - 1] = children[node, join - 1], sibling
            beside = up[children[fork, 1 - slot]]
            left, right = up[children[node, 0]], up[children[node, 1]]

        total = new_rate = new_mending = 0.0
        for copied in range(2):
            for level in range(len(matrix)):
                profiles[node, copied, level] = trial[join, copied, level]
                chance = trial[join, copied, level] * prior[node, copied, level]
                total += chance
                new_rate += chance * levels[0, level]
                new_mending += chance * levels[1 + copied, level]
        rate[node], mending[node] = new_rate / total, new_mending / total
        _local(
            above, beside, left, right, rate[node], mending[node], recurrence, fragility, share, now
        )
        for pattern in range(n):
            both = now[pattern] + now[n + pattern]
            share[pattern], share[n + pattern] = now[pattern] / both, now[n + pattern] / both

        if leaf:
            lift(left, right, rate[node], mending[node], traits, up[node])
            continue
        depth += 1
        path[depth], below, own, mends = node, down[depth], rate[node], mending[node]
        for side in range(2 * n):
            gain, loss = chances(own, mends, recurrence[side], fragility[side])
            top = above[side] * beside[side]
            below[side] = (gain + (Single(1) - loss) * top) / (Single(1) - gain + loss * top)
