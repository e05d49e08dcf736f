"""Sets of witnesses as Python integers, with a bit for each."""

from collections.abc import Iterable, Sequence

import numpy as np

from mdltable.arrays import Bools


def as_set(members: Iterable[int]) -> int:
    """The set of the witnesses with these numbers."""
    return sum(1 << member for member in {*map(int, members)})


def as_sets(rows: Bools) -> list[int]:
    """The set that each row marks."""
    packed = np.packbits(rows, axis=1, bitorder="little")
    data, size = packed.tobytes(), packed.shape[1]
    return [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]


def as_rows(sets: Sequence[int], n_witnesses: int) -> Bools:
    """Undo `as_sets`."""
    size = -(-n_witnesses // 8)
    packed = np.frombuffer(b"".join(each.to_bytes(size, "little") for each in sets), np.uint8)
    rows = np.unpackbits(packed.reshape(-1, size), axis=1, count=n_witnesses, bitorder="little")
    return rows.view(bool)


def first_member(members: int) -> int:
    """The lowest number in a set."""
    return (members & -members).bit_length() - 1


def members_of(members: int) -> list[int]:
    """The numbers in a set, from the lowest."""
    return [number for number, bit in enumerate(reversed(f"{members:b}")) if bit == "1"]
