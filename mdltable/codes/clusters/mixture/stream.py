"""The byte stream: a model and the rows that it codes.

    "MDLT"  version  header  index  model  block …  checksum

The version is one byte. Each part after it follows its length, four bytes little-endian. The
header is deflated JSON, the index is the caller's, and the model and the blocks of rows are range
coded, each on its own. The checksum is eight bytes of BLAKE2b over all that comes before it.
"""

import json
import struct
import zlib
from collections.abc import Iterator, Mapping
from hashlib import blake2b
from typing import Any

import numpy as np

from mdltable import limits
from mdltable.arrays import Floats
from mdltable.codes.clusters.mixture.coder import Tape
from mdltable.codes.clusters.mixture.outliers import Choice
from mdltable.codes.clusters.mixture.rows import Manner, RowCode, Symbols, blocks
from mdltable.codes.clusters.mixture.tables import code_table
from mdltable.errors import InputError
from mdltable.parallel import thread_map

MAGIC, VERSION = b"MDLT", 1

_LENGTH = struct.Struct("<I")
_CHECKSUM_BYTES = 8


def write_stream(
    code: RowCode, values: Floats, choice: Choice, about: Mapping[str, Any], index: bytes
) -> bytes:
    """The stream for rows, with `about` in its header."""
    n_clusters, n_columns = code.numbers.spreads.shape
    model = Tape.writing((n_clusters + 8) * (n_columns + 2) ** 2)
    _code_tallies(model, code)
    code.numbers.code(model)

    def write(block: slice) -> bytes:
        symbols = Symbols.of(values[block], code.steps, choice[block])
        tape = Tape.writing(len(symbols.kinds) * (n_columns + 1))
        code.code(tape, symbols, np.zeros(n_clusters, np.int64))
        return tape.finish()

    parts = [_header(code, len(values), about), index, model.finish()]
    parts += thread_map(write, blocks(*values.shape), "encoding")
    body = MAGIC + bytes([VERSION]) + b"".join(_LENGTH.pack(len(part)) + part for part in parts)
    return body + _checksum(body)


def header_bits(code: RowCode, n_rows: int, about: Mapping[str, Any]) -> float:
    """The bits of a stream beside its clusters, rows and index."""
    n_tapes = 1 + len(blocks(n_rows, len(code.steps)))
    # A tape ends, on average, half a byte after its bits do.
    framing = len(MAGIC) + 1 + (2 + n_tapes) * _LENGTH.size + n_tapes / 2 + _CHECKSUM_BYTES
    return 8 * (framing + len(_header(code, n_rows, about))) + _code_tallies(Tape.measuring(), code)


def read_stream(blob: bytes) -> tuple[Floats, dict[str, Any], bytes]:
    """Undo `write_stream`: the rounded rows, the header and the index."""
    packed, index, model, *tapes = _parts(blob)
    header = json.loads(zlib.decompress(packed))
    n_rows, n_clusters, n_columns = header["rows"], header["clusters"], len(header["steps"])
    limits.check_limit("The stream", n_rows * n_columns, limits.CELLS, "values")
    code = RowCode.blank(n_clusters, Manner(*header["manner"]), np.array(header["steps"]))
    tape = Tape.reading(model)
    _code_tallies(tape, code)
    code.numbers.code(tape)
    values = np.empty((n_rows, n_columns))

    def read(job: tuple[slice, bytes]) -> None:
        block, data = job
        symbols = Symbols.blank(*values[block].shape)
        code.code(Tape.reading(data), symbols, np.zeros(n_clusters, np.int64))
        values[block] = symbols.values(code.steps)

    thread_map(read, list(zip(blocks(n_rows, n_columns), tapes, strict=True)), "decoding")
    return values, header, index


def _header(code: RowCode, n_rows: int, about: Mapping[str, Any]) -> bytes:
    sizes = {"rows": n_rows, "clusters": len(code.numbers.sizes)}
    header = {**sizes, "manner": code.manner, "steps": code.steps.tolist(), **about}
    return zlib.compress(json.dumps(header, separators=(",", ":")).encode(), 9)


def _code_tallies(tape: Tape, code: RowCode) -> float:
    return float(sum(code_table(tape, each).sum() for each in (code.spans, code.kinds, code.gaps)))


def _checksum(body: bytes) -> bytes:
    return blake2b(body, digest_size=_CHECKSUM_BYTES).digest()


def _parts(blob: bytes) -> Iterator[bytes]:
    body, place = blob[:-_CHECKSUM_BYTES], len(MAGIC) + 1
    if not blob.startswith(MAGIC):
        raise InputError("These bytes are not an mdltable stream. Give what encode() returned.")
    if _checksum(body) != blob[-_CHECKSUM_BYTES:]:
        raise InputError(
            "The stream is damaged or cut short: its checksum does not match. "
            "Copy it again, in binary mode."
        )
    if body[len(MAGIC)] > VERSION:
        raise InputError(
            f"This stream has format version {body[len(MAGIC)]}, and this release reads up to "
            f"{VERSION}. Upgrade mdltable."
        )
    while place < len(body):
        start = place + _LENGTH.size
        place = start + _LENGTH.unpack_from(body, place)[0]
        yield body[start:place]
