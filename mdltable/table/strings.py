"""Numbering millions of short strings, several times as fast as pandas or Arrow do."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from mdltable.arrays import Bools, Ints, Objects
from mdltable.jit import kernel

# Strings are read two 8-byte words at a time, which may run this far past the last one.
PADDING = 16
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64).view(np.int64)
_MIX = 0x2545F4914F6CDD1D


def number_strings(chunks: Sequence[pa.Array]) -> tuple[Ints, list[str | None]]:
    """Number the cells of Arrow string arrays of one type, and list what the numbers stand for."""
    strings = pa.concat_arrays([*chunks, pa.array([" " * PADDING], chunks[0].type)])
    strings = strings.cast(pa.large_string())
    n = len(strings) - 1
    _, offsets, text = strings.buffers()
    validity = np.frombuffer(strings.is_valid().buffers()[1], np.uint8)
    present = np.unpackbits(validity, count=n, bitorder="little").view(bool)
    numbers, firsts = _number(np.frombuffer(offsets, np.int64), text, present)
    return numbers, strings.take(firsts).to_pylist()


def number_objects(columns: Sequence[Objects]) -> tuple[Ints, list[str | None]] | None:
    """The same for object arrays of one length; None if they hold more than strings and nulls."""
    # The bytes of an object array are its objects' addresses. Taking them touches no object.
    addresses = np.frombuffer(b"".join([column.tobytes() for column in columns]), np.intp)
    grid = addresses.reshape(len(columns), -1)
    # Visiting the objects in the order of their making spares a cache miss for each.
    by_rows = min(grid.shape) > 1 and _spread(grid[:, 0]) < _spread(grid[0])
    addresses = (grid.T if by_rows else grid).flatten()
    offsets, present = np.zeros(len(addresses) + 1, np.int64), np.empty(len(addresses), bool)
    known = tuple(map(id, (str, float, "", None, pd.NA, np.nan)))
    text, size = np.empty(0, np.uint8), 16 * len(addresses)
    while size + PADDING > len(text):
        text = np.empty(size + PADDING, np.uint8)
        size = _copy_text(addresses, known, offsets, _words(text), present)
        if size < 0:
            return None
    numbers, firsts = _number(offsets, text, present)
    spans = zip(offsets[firsts].tolist(), offsets[firsts + 1].tolist(), strict=True)
    distinct = [
        str(text.data[start:end], "utf-8") if there else None
        for (start, end), there in zip(spans, present[firsts].tolist(), strict=True)
    ]
    return (numbers.reshape(-1, len(columns)).T.ravel() if by_rows else numbers), distinct


def _spread(addresses: Ints) -> float:
    return float(np.median(np.abs(np.diff(addresses[:64]))))


def _words(text: Any) -> Ints:
    """The 8-byte word that starts at each byte."""
    return np.ndarray(len(text) - 7, np.int64, text, strides=(1,))


def _number(offsets: Ints, text: Any, present: Bools) -> tuple[Ints, Ints]:
    """Each string's number, and the place at which each number first occurs."""
    n = len(present)
    numbers, entries = np.empty(n, np.int32), np.empty((n, 4), np.int64)
    slots = np.full(2 << n.bit_length(), -1, np.int32)
    count = _hash_strings(offsets, _words(text), present, slots, entries, numbers)
    return numbers, entries[:count, 3]


@kernel
def _hash_strings(
    offsets: Ints, words: Ints, present: Bools, slots: Ints, entries: Ints, numbers: Ints
) -> int:
    """Fill an open hash table. An entry is a string's first two words, size, and first place.

    Strings of up to 16 bytes take no branch that depends on their size or on their being null.
    """
    count, wrap = 0, len(slots) - 1
    for cell in range(len(numbers)):
        start = offsets[cell]
        size = (offsets[cell + 1] - start) * present[cell]
        head = words[np.uint64(start)] & _LOW_BYTES[np.uint64(min(size, 8))]
        neck = words[np.uint64(start + 8)] & _LOW_BYTES[np.uint64(max(min(size, 16) - 8, 0))]
        size += present[cell] - 1
        mixed = head * _MIX
        mixed = ((mixed ^ mixed >> 32) + neck + size) * _MIX
        at = 16
        while at < size:
            mixed = ((mixed ^ mixed >> 32) + words[start + min(at, size - 8)]) * _MIX
            at += 8
        slot = ((mixed ^ mixed >> 32) * _MIX) >> 32
        while True:
            number = slots[np.uint64(slot & wrap)]
            if number < 0:
                number = slots[slot & wrap] = count
                entries[count, 0], entries[count, 1] = head, neck
                entries[count, 2], entries[count, 3] = size, cell
                count += 1
                break
            row = np.uint64(number)
            unequal = (entries[row, 0] ^ head) | (entries[row, 1] ^ neck) | (entries[row, 2] ^ size)
            at = 16
            while at < size and not unequal:
                step = min(at, size - 8)
                unequal = words[start + step] ^ words[offsets[entries[row, 3]] + step]
                at += 8
            if not unequal:
                break
            slot += 1
        numbers[cell] = number
    return count


# Functions of CPython's stable interface, which numba links by name.
_take_gil = types.ExternalFunction("PyGILState_Ensure", types.intc())
_give_gil = types.ExternalFunction("PyGILState_Release", types.void(types.intc))
_clear_error = types.ExternalFunction("PyErr_Clear", types.void())
_as_double = types.ExternalFunction("PyFloat_AsDouble", types.float64(types.intp))
_as_utf8 = types.ExternalFunction("PyUnicode_AsUTF8AndSize", types.intp(types.intp, types.intp))
# An object's header ends with the address of its type.
_TYPE_OFFSET = object.__basicsize__ - 8


@intrinsic  # type: ignore[untyped-decorator]
def _word_at(typing_context: Any, address: Any) -> Any:
    def load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], arguments[0].type.as_pointer()))

    return types.int64(types.int64), load


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing_context: Any, address: Any) -> Any:
    def hint(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], cgutils.voidptr_t)
        # For reading, to be kept close, as data.
        values = [pointer, *map(cgutils.int32_t, (0, 3, 1))]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), values
        )
        return context.get_dummy_value()

    return types.void(types.int64), hint


@kernel
def _copy_text(
    addresses: Ints, known: tuple[int, ...], offsets: Ints, words: Ints, present: Bools
) -> int:
    """Lay Python strings end to end as UTF-8, as far as there is room.

    Returns the bytes that they need, or −1 on meeting an object that is neither text nor null.
    `known` holds the addresses of two types, the empty string, and the usual nulls.
    """
    str_type, float_type, empty, none, na, nan = known
    gil = _take_gil()
    end, ends = 0, np.intp(offsets.ctypes.data)
    for cell in range(len(addresses)):
        ahead = addresses[min(cell + 16, len(addresses) - 1)]
        _prefetch(ahead)
        _prefetch(ahead + 56)
        address = addresses[cell]
        # A null is copied as the empty string, since a branch on it could not be predicted.
        null = (address == none) | (address == na) | (address == nan)
        address = empty if null else address
        kind = _word_at(address + _TYPE_OFFSET)
        if kind == float_type and np.isnan(_as_double(address)):
            null, address, kind = True, empty, str_type
        source = _as_utf8(address, ends + 8 * (cell + 1)) if kind == str_type else 0
        if not source:
            _clear_error()
            end = -1
            break
        size = offsets[cell + 1]
        if end + size < len(words):
            # CPython aligns the text and ends it with a zero, so its last word is safe to read.
            words[np.uint64(end)], at = _word_at(source), 8
            while at < size:
                words[end + at] = _word_at(source + at)
                at += 8
        end += size
        offsets[cell + 1], present[cell] = end, not null
    _give_gil(gil)
    return end
