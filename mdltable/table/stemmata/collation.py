"""A table of readings as an array of codes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mdltable.arrays import Bools, Ints, Objects
from mdltable.errors import InputError, LimitError, listing
from mdltable.jit import in_place
from mdltable.parallel import thread_map
from mdltable.table.columns import MASK, SIGLUM_HEADINGS, Patterns, check_unique, locus_columns
from mdltable.table.mask import read_mask, with_mask
from mdltable.table.numbering import Numbered, batch_width, batches, number_cells

LACUNA = -1
OMISSION = ""
MOST_READINGS = np.iinfo(np.int16).max
# The last is what pandas calls an index that it wrote to CSV.
_INDEX_HEADINGS = (*SIGLUM_HEADINGS, "unnamed: 0")

# The places of some loci, and what numbers their cells, locus after locus.
_Run = tuple[Ints, Callable[[], Numbered]]


@dataclass(frozen=True, eq=False)
class Collation:
    """Witnesses × loci, with each reading replaced by its number at its locus.

    Attributes
    ----------
    witnesses
        The sigla, as text.
    loci
        The column labels.
    codes
        int16, witnesses × loci. `LACUNA` where there is no evidence.
    readings, starts
        Code `c` at locus `l` stands for `readings[starts[l] + c]`. `starts` has a last entry
        for the end.
    """

    witnesses: pd.Index
    loci: pd.Index
    codes: Ints
    readings: Objects
    starts: Ints

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, columns: Patterns | None = None) -> "Collation":
        """Check a table of readings, and number each locus's readings as they first appear.

        Readings are compared as text, so 1, 1.0 and "1" are one reading.
        """
        witnesses, loci = _sigla(frame), locus_columns(frame, columns)
        _check_indexed(frame, loci[0])

        def read(places: Ints, arrays: Sequence[Any]) -> Numbered:
            try:
                return number_cells(arrays)
            except TypeError:
                _refuse_collections(frame[loci[places]])
                raise

        if columns is None:
            wanted = np.flatnonzero(frame.columns != MASK)
        else:
            wanted = frame.columns.get_indexer(loci)
        runs = [(run, partial(read, run, arrays)) for run, arrays in batches(frame, wanted)]
        collation = _assemble(witnesses, loci, runs)
        if _mask_names_the_nulls(frame, collation):
            masked = collation.codes == LACUNA
        else:
            masked = read_mask(frame, loci)
        if masked.any() and (masked & (collation.codes != LACUNA)).any():
            collation.codes[masked] = LACUNA
            collation = collation.take_witnesses(np.arange(len(witnesses)))
        _check_blank(witnesses, collation.codes.max(axis=1) == LACUNA, masked)
        return collation

    def sorted(self) -> "Collation":
        """The collation with its witnesses in order of name, the same whatever their order was."""
        return self.take_witnesses(np.argsort(self.witnesses.to_numpy(dtype=object)))

    def take_witnesses(self, order: Ints) -> "Collation":
        """The collation of the witnesses at `order`, with their readings numbered afresh."""

        def read(places: Ints) -> Numbered:
            first, end = places[0], places[-1] + 1
            codes, starts = self.codes[order, first:end].T, self.starts[first : end + 1]
            shifts = (starts[:-1, None] - starts[0] + 1).astype(np.int32)
            readings = self.readings[starts[0] : starts[-1]]
            meanings = np.arange(-1, len(readings))
            return Numbered((codes + shifts) * (codes != LACUNA), meanings, readings)

        n_loci, width = len(self.loci), batch_width(len(order))
        runs = np.split(np.arange(n_loci), range(width, n_loci, width))
        return _assemble(
            self.witnesses[order], self.loci, [(run, partial(read, run)) for run in runs]
        )

    def take_loci(self, places: Ints) -> "Collation":
        """The collation of the loci at `places`, which may repeat."""
        sizes = np.diff(self.starts)[places]
        starts = np.concatenate([[0], np.cumsum(sizes)])
        kept = np.repeat(self.starts[places] - starts[:-1], sizes) + np.arange(starts[-1])
        codes = np.ascontiguousarray(self.codes[:, places])
        return Collation(self.witnesses, self.loci[places], codes, self.readings[kept], starts)

    def to_frame(self) -> pd.DataFrame:
        """The table of readings, with nulls and a mask for the lacunae."""
        frame = pd.DataFrame(self.cells(), self.witnesses, self.loci, dtype=object, copy=False)
        return with_mask(frame, self.codes == LACUNA, self.loci)

    def cells(self, lacuna: object = None) -> Objects:
        """The readings as witnesses × loci, with `lacuna` where there is none."""
        choices, places = self._choices(self.codes, lacuna)
        return choices.take(places).T

    def arrow_columns(self, rows: Ints) -> list[pa.Array]:
        """The readings of the witnesses at `rows`, as an array of strings for each locus."""
        choices, places = self._choices(self.codes[rows], None)
        cells = pa.array(choices, pa.string()).take(places.ravel())
        return [cells.slice(start, len(rows)) for start in range(0, len(cells), len(rows))]

    def _choices(self, codes: Ints, lacuna: Any) -> tuple[Objects, Ints]:
        """The readings, `lacuna` before each locus's, and the places of the transposed cells."""
        choices = np.insert(self.readings, self.starts[:-1], lacuna)
        shifts = self.starts[:-1] + np.arange(1, len(self.starts))
        return choices, np.add(codes.T, shifts[:, None], order="C")


def _sigla(frame: pd.DataFrame) -> pd.Index:
    if not len(frame):
        raise InputError("The table has no witnesses. Give it one row for each witness.")
    names = frame.index.to_flat_index()
    sigla = [str(name) for name in names.tolist()]
    for row, (siglum, null) in enumerate(zip(sigla, names.isna(), strict=True), start=1):
        if null or not siglum.strip():
            raise InputError(f"Row {row} has no siglum in the index. Name it or drop it.")
    witnesses = pd.Index(sigla, name=frame.index.name)
    check_unique(witnesses, "witnesses")
    return witnesses


def _check_indexed(frame: pd.DataFrame, first: Any) -> None:
    """Refuse sigla that were left in the first column, where they would count as a locus."""
    numbered = frame.index.name is None and frame.index.dtype.kind == "i" and len(frame) > 1
    if numbered and str(first).lower() in _INDEX_HEADINGS and frame[first].astype(str).is_unique:
        raise InputError(
            f"Column {first!r} holds sigla, and the index only numbers the rows. "
            f"Call set_index({first!r}) first, or rename the column if it is a locus."
        )


def _mask_names_the_nulls(frame: pd.DataFrame, collation: Collation) -> bool:
    """So it does in what readers return, and that is much quicker to confirm than to read."""
    if MASK not in frame or not pd.api.types.is_string_dtype(collation.loci):
        return False
    names = collation.loci.to_numpy(dtype=object)
    return all(
        type(entry) is list and entry == names.take((codes == LACUNA).nonzero()[0]).tolist()
        for entry, codes in zip(frame[MASK].tolist(), collation.codes, strict=True)
    )


def _check_blank(witnesses: pd.Index, blank: Bools, masked: Bools) -> None:
    """A row of nulls, as a failed join leaves, is a fault unless its mask declares it all lost."""
    if blank.all():
        raise InputError(f"No locus has a reading for {listing(witnesses)}. Give some readings.")
    if len(undeclared := witnesses[blank & ~masked.all(axis=1)]):
        raise InputError(
            f"No locus has a reading for {listing(undeclared)}. Drop such witnesses with "
            "drop_fragments(0), or keep one, unattached, with mark_lacuna(siglum)."
        )


def _refuse_collections(frame: pd.DataFrame) -> None:
    for locus, column in frame.items():
        for witness, cell in column.items():
            if pd.api.types.is_list_like(cell):
                raise InputError(
                    f"Witness {witness!r} has a {type(cell).__name__} at locus {locus!r}, not one "
                    "reading. Choose one, or make it null; if the column is no locus, drop it."
                ) from None


def _assemble(witnesses: pd.Index, loci: pd.Index, runs: Sequence[_Run]) -> Collation:
    """Read each run of loci, and number the readings of each locus as they first appear."""
    codes = np.empty((len(witnesses), len(loci)), np.int16)
    sizes = np.empty(len(loci), np.int64)

    def encode(run: _Run) -> Objects:
        places, read = run
        numbers, meanings, vocabulary = read()
        numbers = np.require(numbers, np.int32, ["C", "W"]).reshape(len(places), -1)
        where = slice(places[0], places[-1] + 1) if (np.diff(places) == 1).all() else places
        local, found = np.empty(numbers.shape, np.int16), np.empty(numbers.size, np.int32)
        counts, seen = np.empty(len(places), np.int64), np.full(len(vocabulary) + 1, -2, np.int32)
        _renumber(numbers, meanings, seen, local, found, counts)
        codes[:, where], sizes[where] = local.T, counts
        return vocabulary[found[: counts.sum()]]

    readings = np.concatenate(thread_map(encode, runs, "readings"))
    if sizes.max() > MOST_READINGS:
        raise LimitError(
            f"Locus {loci[int(sizes.argmax())]!r} has over {MOST_READINGS:,} readings. Drop it."
        )
    owners = np.concatenate([places for places, _ in runs])
    if (np.diff(owners) < 0).any():
        readings = readings[np.argsort(np.repeat(owners, sizes[owners]), kind="stable")]
    return Collation(witnesses, loci, codes, readings, np.concatenate([[0], np.cumsum(sizes)]))


@in_place()
def _renumber(
    numbers: Ints, meanings: Ints, seen: Ints, codes: Ints, found: Ints, counts: Ints
) -> None:
    """`seen` holds each word's code at the present locus, or −2; the first is the lacuna's."""
    seen[0] = LACUNA
    total = 0
    for locus in range(len(numbers)):
        first = total
        for witness in range(numbers.shape[1]):
            word = meanings[numbers[locus, witness]] + 1
            code = seen[np.uint64(word)]
            if code < LACUNA:
                code = seen[word] = total - first
                found[total] = word - 1
                total += 1
            codes[locus, witness] = code
        counts[locus] = total - first
        for place in range(first, total):
            seen[found[place] + 1] = -2
