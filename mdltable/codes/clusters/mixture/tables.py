"""An adaptive code for a table of whole numbers whose rows are alike."""

from dataclasses import dataclass

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.coder import Bytes, Tape, code_number, student_curve
from mdltable.jit import kernel

GAIN = -1

_TAILS = 4


@dataclass(frozen=True, eq=False)
class Hints:
    """For each place in a row, an earlier place whose number may foretell it, or `GAIN`.

    The hint is multiplied by the row's entry of `ratios` for the place's group, and by a slope
    that the group has learnt so far.
    """

    places: Ints
    groups: Ints
    ratios: Floats


def code_table(
    tape: Tape,
    table: Ints,
    gains: Floats | None = None,
    lengths: Ints | None = None,
    hints: Hints | None = None,
) -> Floats:
    """Measure, write or read the first `lengths` numbers of each row, in place. Return its bits.

    Over its row's gain, what the hint leaves of a number is expected near the mean of those above
    it. It is expected as far off as they were, and as those before it in the row were.
    """
    n_rows, width = table.shape
    if hints is None:
        hints = Hints(np.full(width, GAIN), np.zeros(width, np.int64), np.zeros((n_rows, 1)))
    return _code_table(
        tape.registers,
        tape.data,
        student_curve(_TAILS),
        table,
        np.ones(n_rows) if gains is None else gains,
        np.full(n_rows, width) if lengths is None else lengths,
        hints.places,
        hints.groups,
        hints.ratios,
    )


@kernel
def _code_table(
    registers: Ints,
    data: Bytes,
    curve: Ints,
    table: Ints,
    gains: Floats,
    lengths: Ints,
    places: Ints,
    groups: Ints,
    ratios: Floats,
) -> Floats:
    n_rows, width = table.shape
    counts, sums, misses = np.zeros(width), np.zeros(width), np.zeros(width)
    products, squares = np.zeros(ratios.shape[1]), np.zeros(ratios.shape[1])
    bits, recent = np.zeros(n_rows), 8.0
    for row in range(n_rows):
        gain, excess = gains[row], 1.0
        for place in range(lengths[row]):
            group = groups[place]
            hint = (gain if places[place] == GAIN else table[row, places[place]]) * ratios[
                row, group
            ]
            hinted = hint * products[group] / (squares[group] + 3)
            mean = hinted + gain * sums[place] / (counts[place] + 1)
            usual = (misses[place] * gain + recent) / (counts[place] + 1) + 0.1
            number, cost = code_number(
                registers, data, curve, table[row, place], mean, 0.85 * usual * excess + 0.05
            )
            table[row, place], miss = number, abs(number - mean)
            bits[row] += cost
            recent += (miss - recent) * 0.15
            excess += (min(miss / usual, 6.0) * 0.7 + 0.3 - excess) * 0.15
            counts[place] += 1
            sums[place] += (number - hinted) / gain
            misses[place] += miss / gain
            weight = 1 / (usual * usual + miss * miss)
            products[group] += weight * hint * number
            squares[group] += weight * hint * hint
    return bits
