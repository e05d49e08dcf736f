"""A first pass over a large or packed file, which keeps nothing and refuses what is too large."""

import gzip
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from io import BufferedIOBase, BytesIO
from typing import NamedTuple

import numpy as np

from mdltable import limits

# A smaller file is refused soon enough once it has been parsed.
WORTH_SURVEYING = 8_000_000
# Small enough to stay in the processor's cache.
_BLOCK = 1 << 18
_SAMPLE = 1 << 12
_BINARY = (b"PAR1", b"ARROW1", b"PK\x03", b"\xd0\xcf", b"\xff" * 4, b"\x1f\x8b")
_NO_TABLE = re.compile(r"\s*([<{(\[]|#NEXUS|(;.*\s+)*>|\d+[ \t]+\d+( +[IS])?[ \t]*[\r\n])", re.I)
# The bytes that the names of a FASTA file may take.
_NAMES = 200 * limits.WITNESSES
# The most lines that titles, notes and names may add to a table.
_SPARE = 100


class Extent(NamedTuple):
    """What is known of a table before it is held: its first cells, and the least that it has."""

    place: object
    headings: Sequence[str]
    n_rows: int
    n_columns: int


# Raises `LimitError` if a table is too large for the reader that wants it.
Check = Callable[[Extent], None]


def any_extent(extent: Extent) -> None:
    """For a reader that has only the limits of all files."""


def blocks(stream: BufferedIOBase, place: object, check: Check) -> Iterator[bytes]:
    """The stream's bytes, until they or the table that they must hold are past a limit."""
    size = n_cells = n_lines = n_blank = 0
    block = stream.read(_BLOCK)
    # What tells a format is ASCII in any encoding, but for a byte-order mark and zero bytes.
    start = block[:_SAMPLE].replace(b"\0", b"").decode("ascii", "ignore")
    is_fasta = block.startswith(b">")
    is_table = not (block.startswith(_BINARY) or _NO_TABLE.match(start))
    separator, line_end = max(b",;\t|", key=block.count), max(b"\n\r", key=block.count)
    headings = re.findall(r'[^\s,;|"]+', start)
    while block:
        size += len(block)
        limits.check_limit(place, size, limits.UNPACKED_BYTES, "or more unpacked bytes")
        values = np.frombuffer(block, np.uint8)
        if is_fasta:
            n_cells += int(np.count_nonzero(values > ord(" ")))
        elif is_table:
            ends = values == line_end
            n_lines += (count := int(np.count_nonzero(ends)))
            n_blank += int(np.count_nonzero(ends[1:] & ends[:-1]))
            n_cells += count + int(np.count_nonzero(values == separator))
            n_rows = n_lines - min(n_blank, n_lines // 2)
            check(Extent(place, headings, n_rows - _SPARE, n_cells // (n_lines + 1) - _SPARE))
        limits.check_limit(place, n_cells - _NAMES * is_fasta, limits.CELLS, "or more cells")
        yield block
        block = stream.read(_BLOCK)


def survey(stream: BufferedIOBase, place: object, check: Check) -> None:
    """Refuse a stream that is past a limit, and otherwise rewind it."""
    for _ in blocks(stream, place, check):
        pass
    stream.seek(0)


def unpacked(data: bytes, place: object, check: Check) -> bytes:
    """The content of a gzip file."""
    # Its last bytes give its size, unless it was cut off: then its start packs far less tightly.
    start = zlib.decompressobj(wbits=31).decompress(data[:_SAMPLE])
    if 2 * len(start) * len(data) > min(len(data), _SAMPLE) * limits.UNPACKED_BYTES:
        size = int.from_bytes(data[-4:], "little")
        limits.check_limit(place, size, limits.UNPACKED_BYTES, "unpacked bytes")
    survey(stream := gzip.GzipFile(fileobj=BytesIO(data)), place, check)
    return stream.read()
