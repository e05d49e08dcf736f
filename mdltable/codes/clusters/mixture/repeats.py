"""A row that repeats an earlier one may be sent as a pointer to it."""

import numpy as np
import pandas as pd

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.coder import (
    Bytes,
    Tape,
    box_curve,
    code_number,
    code_symbol,
    symbol_bounds,
)
from mdltable.jit import kernel
from mdltable.table.clusters.cells import row_hashes

NEW = -1


def pointers_of(values: Floats) -> Ints:
    """For each row `NEW`, or which of the new rows it repeats."""
    numbers = pd.factorize(row_hashes(values))[0]
    new = np.diff(np.maximum.accumulate(numbers), prepend=-1) > 0
    again = np.flatnonzero(~new)
    one, other = values[again], values[np.flatnonzero(new)[numbers[again]]]
    collided = not np.array_equal(one, other, equal_nan=True)
    return np.where(new | collided, NEW, numbers)


def code_pointers(tape: Tape, pointers: Ints, n_new: int) -> float:
    """Measure, write or read the pointers, in place. Return their bits."""
    bounds = symbol_bounds(np.array([n_new, len(pointers) - n_new]))
    return _code_pointers(tape.registers, tape.data, bounds, box_curve(), pointers, n_new)


@kernel
def _code_pointers(
    registers: Ints, data: Bytes, bounds: Ints, box: Ints, pointers: Ints, n_new: int
) -> float:
    bits = 0.0
    for row in range(len(pointers)):
        again, cost = code_symbol(registers, data, bounds, int(pointers[row] != NEW))
        bits += cost
        if again:
            pointers[row], cost = code_number(
                registers, data, box, pointers[row], (n_new - 1) / 2, n_new / 2
            )
            bits += cost
    return bits
