"""Kernels that sum over the unknown texts of a tree (Felsenstein's pruning).

A copy is made in two steps. With odds m·fragility[a], the scribe mends state a to its source.
Then, with odds t·pull[b], the scribe writes state b. The rates t and m belong to the edge.

Arguments that the kernels share:

rows
    The layout of a vector over states; see `Characters`.
links
    The states whose source is not the home state. They arise from it with a pull of their own.
table
    float32, one line for each name below: the traits, then scratch space.
rates
    An edge's t and m for each rate group.
vectors
    Nodes × 3 × states: the likelihood of what lies below a node by its own state (`INSIDE`), the
    same by its parent's state (`UP`), and its posterior (`BELIEF`).
"""

import math

import numpy as np

from mdltable.arrays import Bools, Floats, Ints, Records
from mdltable.codes.stemmata.copying.layers import N_GROUPS, SUBSTANTIVE, UNKNOWN
from mdltable.codes.stemmata.copying.rates import CHANGE, FIXED_EDGE, MENDING
from mdltable.jit import kernel

INSIDE, UP, BELIEF = range(3)
# The state of the node that has every character's home state, whichever that is.
AT_HOME = -2
LINK = np.dtype([(name, np.uint32) for name in ("state", "source", "character")] + [("pull", "f4")])
# The first two lines are by state, and the next two by character.
PULL, FRAGILITY, TOTAL_PULL, WEIGHT, SUM, SOUND, SLIPPED, MENDED, CAVITY, N_LINES = range(10)

ZERO, ONE = np.float32(0), np.float32(1)
# Smaller numbers become zero before they become slow, subnormal ones.
TINY = np.float32(1e-20)
# No message is ever zero, so that it can be divided out again.
LEAK = np.float32(1e-10)

# Sums may be reordered so that they run in vector registers. Nothing here allocates.
vectorised = kernel(fastmath={"reassoc", "contract", "nsz"}, _nrt=False)


@vectorised
def copy(source: Floats, target: Floats) -> None:
    """Slice assignment, without the seconds that numba takes to compile it."""
    for i in range(len(source)):
        target[i] = source[i]


@vectorised
def observe(states: Ints, evidence: Floats, rows: Records) -> None:
    """1 for the states that a node may have, and 0 for the rest."""
    for row in rows:
        own, out = states[row["character"] :], evidence[row["start"] :]
        state = np.int8(row["state"])
        alias = np.int8(AT_HOME if row["start"] == row["home"] else UNKNOWN)
        for i in range(row["length"]):
            out[i] = ONE if (own[i] == state) | (own[i] == UNKNOWN) | (own[i] == alias) else ZERO


@vectorised
def likeliest(vector: Floats, least: float, states: Ints, rows: Records, table: Floats) -> None:
    """Each character's likeliest state, or `UNKNOWN` where none has more than `least`."""
    for row in rows:
        own, total = vector[row["start"] :], table[CAVITY, row["plain"] :]
        later = row["start"] != row["plain"]
        for i in range(row["length"]):
            total[i] = own[i] + (total[i] if later else ZERO)
    for row in rows:
        own, most = table[CAVITY, row["plain"] :], table[SUM, row["character"] :]
        out, state = states[row["character"] :], np.int8(row["state"])
        for i in range(row["length"] if row["start"] == row["plain"] else 0):
            lead = most[i] if state else np.float32(least)
            out[i] = state if own[i] > lead else (out[i] if state else np.int8(UNKNOWN))
            most[i] = own[i] if own[i] > lead else lead


@vectorised
def absorb(
    x: Floats, message: Floats, undo: bool | np.bool_, rows: Records, table: Floats
) -> float:
    """Multiply x by a message, or divide, and normalise. Returns the weighted log of the scale."""
    n_characters = 0
    for row in rows:
        own, other, total = (
            x[row["start"] :],
            message[row["start"] :],
            table[SUM, row["character"] :],
        )
        later = row["start"] != row["character"]
        for i in range(row["length"]):
            own[i] = own[i] / other[i] if undo else own[i] * other[i]
            total[i] = own[i] + (total[i] if later else ZERO)
        n_characters += 0 if later else row["length"]

    # ln from a float's exponent and a series in its mantissa, since math.log is not vectorised.
    total, weight, logarithm = table[SUM], table[WEIGHT], ZERO
    for i in range(n_characters):
        raw = np.float32(total[i]).view(np.int32)
        exponent = np.int32(np.int32(raw - 0x3F3504F3) >> 23)
        mantissa = np.int32(raw - np.int32(exponent << 23)).view(np.float32)
        z = (mantissa - ONE) / (mantissa + ONE)
        series = np.float32(2 / 3) + z * z * (np.float32(2 / 5) + z * z * np.float32(2 / 7))
        whole = np.float32(exponent) * np.float32(math.log(2))
        logarithm += weight[i] * (whole + z * (np.float32(2) + z * z * series))
        total[i] = ONE / total[i]

    for row in rows:
        own, scale = x[row["start"] :], table[SUM, row["character"] :]
        for i in range(row["length"]):
            share = own[i] * scale[i]
            own[i] = share if share > TINY else ZERO
    return float(logarithm)


@vectorised
def _gather(inside: Floats, links: Records, rows: Records, table: Floats) -> None:
    """Put Σ pull·inside of each home into `SUM`, and the inside of each source into `SOUND`."""
    for row in rows:
        start, later = row["start"], row["start"] != row["home"]
        own, home, pull = inside[start:], inside[row["home"] :], table[PULL, start:]
        pulled, sound = table[SUM, row["home"] :], table[SOUND, start:]
        for i in range(row["length"]):
            pulled[i] = own[i] * pull[i] + (pulled[i] if later else ZERO)
            sound[i] = home[i]
    for link in links:
        table[SOUND, link["state"]] = inside[link["source"]]


@vectorised
def lift(
    inside: Floats, rates: Floats, up: Floats, links: Records, rows: Records, table: Floats
) -> None:
    """Carry a likelihood up an edge."""
    _gather(inside, links, rows, table)
    for row in rows:
        t, m = np.float32(rates[CHANGE, row["group"]]), np.float32(rates[MENDING, row["group"]])
        own, out, sound = inside[row["start"] :], up[row["start"] :], table[SOUND, row["start"] :]
        fragility, pull = table[FRAGILITY, row["start"] :], table[TOTAL_PULL, row["character"] :]
        pulled = table[SUM, row["home"] :]
        for i in range(row["length"]):
            odds = m * fragility[i]
            kept = own[i] + odds * sound[i] + (ONE + odds) * t * pulled[i]
            out[i] = kept / ((ONE + odds) * (ONE + t * pull[i])) + LEAK
    for link in links:
        odds = rates[CHANGE, SUBSTANTIVE] * link["pull"]
        up[link["source"]] *= 1 / (1 + odds)
        up[link["source"]] += odds / (1 + odds) * inside[link["state"]]


@vectorised
def push(
    cavity: Floats, rates: Floats, down: Floats, links: Records, rows: Records, table: Floats
) -> None:
    """Carry a belief down an edge, up to a factor for each character."""
    for row in rows:
        m, later = np.float32(rates[MENDING, row["group"]]), row["start"] != row["home"]
        own, out = cavity[row["start"] :], down[row["start"] :]
        total, mended = table[SUM, row["home"] :], table[MENDED, row["start"] :]
        fragility = table[FRAGILITY, row["start"] :]
        for i in range(row["length"]):
            out[i] = own[i] / (ONE + m * fragility[i])
            total[i] = own[i] + (total[i] if later else ZERO)
            mended[i] = m * fragility[i] * out[i]
    for link in links:
        down[link["source"]] += table[MENDED, link["state"]]
        table[MENDED, link["state"]] = ZERO
        odds = rates[CHANGE, SUBSTANTIVE] * link["pull"]
        down[link["source"]] *= 1 / (1 + odds)
        down[link["state"]] += odds / (1 + odds) * cavity[link["source"]]
    for row in rows:
        t, out, home = (
            np.float32(rates[CHANGE, row["group"]]),
            down[row["start"] :],
            down[row["home"] :],
        )
        total, mended = table[SUM, row["home"] :], table[MENDED, row["start"] :]
        pull = table[PULL, row["start"] :]
        for i in range(row["length"]):
            out[i] += t * pull[i] * total[i] + LEAK
        for i in range(row["length"]):
            home[i] += mended[i]


@vectorised
def _tally(
    above: Floats, below: Floats, edge: Records, links: Records, rows: Records, table: Floats
) -> None:
    """Sum the characters' gradients in ln t and ln m, from the parent's belief `above`.

    The rising ones are the count, and the falling ones the exposure, of a Poisson likelihood.
    """
    rates, counts, exposures = edge["rates"], edge["counts"], edge["exposures"]
    _gather(below[INSIDE], links, rows, table)
    for row in rows:
        start, first = row["start"], row["character"]
        m, later = np.float32(rates[MENDING, row["group"]]), start != first
        belief, up, own = above[start:], below[UP, start:], below[INSIDE, start:]
        pulled, sound = table[SUM, row["home"] :], table[SOUND, start:]
        fragility, slipped, mended = (
            table[FRAGILITY, start:],
            table[SLIPPED, first:],
            table[MENDED, first:],
        )
        for i in range(row["length"]):
            odds = m * fragility[i]
            share = belief[i] / (up[i] * (ONE + odds) ** 2)
            slipped[i] = share * (ONE + odds) ** 2 * pulled[i] + (slipped[i] if later else ZERO)
            mended[i] = share * odds * (sound[i] - own[i]) + (mended[i] if later else ZERO)
    for link in links:
        state, source = link["state"], link["source"]
        pulled_away = link["pull"] * (below[INSIDE, state] / below[UP, source] - 1)
        table[SLIPPED, link["character"]] += above[source] * pulled_away
    for group in range(N_GROUPS):
        for side in range(2):
            counts[side, group] = exposures[side, group] = 0.0
    for row in rows:
        first, slip, mend = row["character"], (CHANGE, row["group"]), (MENDING, row["group"])
        if row["start"] != first:
            break
        slipped, mended = table[SLIPPED, first:], table[MENDED, first:]
        pull, weight, t = table[TOTAL_PULL, first:], table[WEIGHT, first:], np.float32(rates[slip])
        slips, no_slips, mends, no_mends = ZERO, ZERO, ZERO, ZERO
        for i in range(row["length"]):
            scale = weight[i] / (ONE + t * pull[i])
            gradient = scale * t * (slipped[i] - pull[i])
            slips += gradient if gradient > ZERO else ZERO
            no_slips -= gradient if gradient < ZERO else ZERO
            gradient = scale * mended[i]
            mends += gradient if gradient > ZERO else ZERO
            no_mends -= gradient if gradient < ZERO else ZERO
        counts[slip] += slips
        counts[mend] += mends
        exposures[slip] += no_slips / rates[slip]
        exposures[mend] += no_mends / rates[mend]


@vectorised
def rise(
    order: Ints, edges: Records, vectors: Floats, links: Records, rows: Records, table: Floats
) -> float:
    """Pass messages from the leaves up, and return the log-likelihood.

    `order` has parents first, and `INSIDE` starts as each node's own evidence.
    """
    total = 0.0
    for place in range(len(order) - 1, -1, -1):
        node = order[place]
        parent = edges[node]["parent"]
        if parent >= 0:
            lift(vectors[node, INSIDE], edges[node]["rates"], vectors[node, UP], links, rows, table)
            total += absorb(vectors[parent, INSIDE], vectors[node, UP], np.False_, rows, table)
    return total


@vectorised
def descend(
    order: Ints,
    wanted: Bools,
    edges: Records,
    vectors: Floats,
    links: Records,
    rows: Records,
    table: Floats,
) -> None:
    """Pass beliefs down, to the nodes that are `wanted`, and tally every edge on the way."""
    for node in order:
        edge, own = edges[node], vectors[node]
        if edge["parent"] < 0:
            copy(own[INSIDE], own[BELIEF])
            continue
        above = vectors[edge["parent"], BELIEF]
        if edge["generations"] != FIXED_EDGE:
            _tally(above, own, edge, links, rows, table)
        if wanted[node]:
            copy(above, table[CAVITY])
            absorb(table[CAVITY], own[UP], np.True_, rows, table)
            push(table[CAVITY], edge["rates"], own[BELIEF], links, rows, table)
            absorb(own[BELIEF], own[INSIDE], np.False_, rows, table)
