"""The byte stream: a model and the rows that it codes.

    "MDLT"  version  header  index  model  repeats  block …  checksum

The version is one byte. Each part after it follows its length, four bytes little-endian. The
header is deflated JSON, the index is the caller's, and the other parts are range coded, each on its
own. The checksum is eight bytes of BLAKE2b over all that comes before it.

Version 1 has no warps in its model, and no repeats.
"""

import json
import struct
import zlib
from collections.abc import Iterator, Mapping
from hashlib import blake2b
from typing import Any

import numpy as np

from mdltable import limits
from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.coder import Tape
from mdltable.codes.clusters.mixture.outliers import Choice
from mdltable.codes.clusters.mixture.repeats import NEW, code_pointers
from mdltable.codes.clusters.mixture.rows import Manner, RowCode, Symbols, blocks
from mdltable.codes.clusters.mixture.tables import code_table
from mdltable.codes.clusters.mixture.warps import Warps
from mdltable.errors import InputError
from mdltable.parallel import thread_map

MAGIC, VERSION = b"MDLT", 2

_LENGTH = struct.Struct("<I")
_CHECKSUM_BYTES = 8


def write_stream(
    code: RowCode,
    values: Floats,
    choice: Choice,
    pointers: Ints,
    about: Mapping[str, Any],
    index: bytes,
) -> bytes:
    """The stream for rows, with `about` in its header. Only those that point to none are sent."""
    new, repeats = np.flatnonzero(pointers == NEW), b""
    if len(new) < len(values):
        values, choice, tape = values[new], choice[new], Tape.writing(len(values))
        code_pointers(tape, pointers, len(new))
        repeats = tape.finish()
    n_clusters, n_columns = code.numbers.spreads.shape
    model = Tape.writing((n_clusters + 8) * (n_columns + 2) ** 2 + code.warps.table.size)
    code.warps.code(model)
    _code_tallies(model, code)
    code.numbers.code(model)

    def write(block: slice) -> bytes:
        symbols = Symbols.of(values[block], code.steps, choice[block])
        tape = Tape.writing(len(symbols.kinds) * (n_columns + 1))
        code.code(tape, symbols, np.zeros(n_clusters, np.int64))
        return tape.finish()

    parts = [_header(code, pointers, about), index, model.finish(), repeats]
    parts += thread_map(write, blocks(*values.shape), "encoding")
    body = MAGIC + bytes([VERSION]) + b"".join(_LENGTH.pack(len(part)) + part for part in parts)
    return body + _checksum(body)


def header_bits(code: RowCode, pointers: Ints, about: Mapping[str, Any]) -> float:
    """The bits of a stream beside its clusters, rows, pointers and index."""
    n_tapes = 1 + len(blocks(int(np.count_nonzero(pointers == NEW)), len(code.steps)))
    # A tape ends, on average, half a byte after its bits do.
    framing = len(MAGIC) + 1 + (3 + n_tapes) * _LENGTH.size + n_tapes / 2 + _CHECKSUM_BYTES
    tables = code.warps.code(Tape.measuring())[1] + _code_tallies(Tape.measuring(), code)
    return 8 * (framing + len(_header(code, pointers, about))) + tables


def read_stream(blob: bytes) -> tuple[Floats, dict[str, Any], bytes]:
    """Undo `write_stream`: the rounded rows, the header and the index."""
    packed, index, model, *tapes = _parts(blob)
    header = json.loads(zlib.decompress(packed))
    n_rows, n_clusters, n_columns = header["rows"], header["clusters"], len(header["steps"])
    n_repeats, steps = header.get("repeats", 0), np.array(header["steps"])
    limits.check_limit("The stream", (n_rows + n_repeats) * n_columns, limits.CELLS, "values")
    tape, warps = Tape.reading(model), Warps.plain(np.array(header.get("warp_steps", steps)))
    pointers = np.full(n_rows + n_repeats, NEW)
    if blob[len(MAGIC)] > 1:
        warps, repeats = warps.code(tape)[0], tapes.pop(0)
        if n_repeats:
            code_pointers(Tape.reading(repeats), pointers, n_rows)
    code = RowCode.blank(n_clusters, Manner(*header["manner"]), steps, warps)
    _code_tallies(tape, code)
    code.numbers.code(tape)
    values = np.empty((n_rows, n_columns))

    def read(job: tuple[slice, bytes]) -> None:
        block, data = job
        symbols = Symbols.blank(*values[block].shape)
        code.code(Tape.reading(data), symbols, np.zeros(n_clusters, np.int64))
        values[block] = symbols.values(code.steps)

    thread_map(read, list(zip(blocks(n_rows, n_columns), tapes, strict=True)), "decoding")
    if n_repeats:
        values = values[np.where(pointers == NEW, np.cumsum(pointers == NEW) - 1, pointers)]
    return values, header, index


def _header(code: RowCode, pointers: Ints, about: Mapping[str, Any]) -> bytes:
    n_rows = int(np.count_nonzero(pointers == NEW))
    sizes = {"rows": n_rows, "clusters": len(code.numbers.sizes)}
    header = {**sizes, "manner": code.manner, "steps": code.steps.tolist(), **about}
    if n_rows < len(pointers):
        header["repeats"] = len(pointers) - n_rows
    if not np.array_equal(code.warps.steps, code.steps):
        header["warp_steps"] = code.warps.steps.tolist()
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
