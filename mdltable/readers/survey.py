"""A first pass over a large or packed file, which keeps nothing and refuses what is too large."""

import gzip
import re
import zlib
from collections.abc import Iterator
from io import BufferedIOBase, BytesIO

import numpy as np

from mdltable import limits

# Small enough to stay in the processor's cache.
_BLOCK = 1 << 18
_SAMPLE = 1 << 12
_NO_TABLE = re.compile(
    rb"(\xef\xbb\xbf)?\s*([<{(\[]|#NEXUS)|PAR1|ARROW1|PK\x03|\xff{4}|\x1f\x8b", re.I
)
# The bytes that the names of a FASTA file may take.
_NAMES = 200 * limits.WITNESSES


def blocks(stream: BufferedIOBase, place: object) -> Iterator[bytes]:
    """The stream's bytes, until they or the cells that they must hold are past a limit."""
    size = cells = 0
    block = stream.read(_BLOCK)
    is_fasta, is_table = block.startswith(b">"), not _NO_TABLE.match(block)
    separator = max(b",;\t|", key=block.count)
    while block:
        size += len(block)
        limits.check_limit(place, size, limits.UNPACKED_BYTES, "or more unpacked bytes")
        values = np.frombuffer(block, np.uint8)
        if is_fasta:
            cells += int(np.count_nonzero(values > ord(" ")))
        elif is_table:
            cells += int(np.count_nonzero(values == separator))
        limits.check_limit(place, cells - _NAMES * is_fasta, limits.CELLS, "or more cells")
        yield block
        block = stream.read(_BLOCK)


def survey(stream: BufferedIOBase, place: object) -> None:
    """Refuse a stream that is past a limit, and otherwise rewind it."""
    for _ in blocks(stream, place):
        pass
    stream.seek(0)


def unpacked(data: bytes, place: object) -> bytes:
    """The content of a gzip file."""
    # Its last bytes give its size, unless it was cut off: then its start packs far less tightly.
    start = zlib.decompressobj(wbits=31).decompress(data[:_SAMPLE])
    if 2 * len(start) * len(data) > min(len(data), _SAMPLE) * limits.UNPACKED_BYTES:
        size = int.from_bytes(data[-4:], "little")
        limits.check_limit(place, size, limits.UNPACKED_BYTES, "unpacked bytes")
    survey(stream := gzip.GzipFile(fileobj=BytesIO(data)), place)
    return stream.read()
