"""Matrices with one symbol to a cell: PHYLIP, aligned FASTA, and the core of NEXUS."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from mdltable import limits
from mdltable.arrays import Ints
from mdltable.errors import InputError
from mdltable.readers.collations.absences import report_ambiguous
from mdltable.readers.collations.alignment import Alignment, Vocabulary, numbered, tidy, unaligned
from mdltable.readers.file import File, log

PHYLIP_HEADER = re.compile(r"(?!1\t2\n)\d{1,9}[ \t]+\d{1,9}( +[IS])?[ \t]*\n")

# What stands in a row for a cell that lists several states.
SEVERAL = "\x01"
UNKNOWN = {"dna": "N?X", "protein": "X?*"}
AMBIGUOUS = {"dna": "RYSWKMBDHV", "protein": "BZJ"}
_NAME_WIDTH = 10


def read_fasta(file: File) -> Alignment:
    """An aligned FASTA file. A name is its line's first word, unless that leaves two alike."""
    n_records = file.text.count("\n>") + 1
    limits.check_limit(file, n_records, limits.WITNESSES, "witnesses")
    text = re.sub(r"(?m)^;.*", "", file.text) if ";" in file.text else file.text
    records = [record.partition("\n") for record in f"\n{text.lstrip()}".split("\n>")[1:]]
    titles = [tidy(title) for title, _, _ in records]
    names = [title.partition(" ")[0] for title in titles]
    limits.check_collation(file, len(records), len("".join(records[0][2].split())))
    rows = ["".join(row.split()) for _, _, row in records]
    return _molecules(file, names if len(set(names)) == len(names) else titles, rows)


def read_phylip(file: File) -> Alignment:
    """A PHYLIP file, sequential or interleaved, with names of any length or of ten characters."""
    header, _, body = file.text.lstrip().partition("\n")
    n_taxa, n_sites = map(int, header.split()[:2])
    limits.check_collation(file, n_taxa, n_sites)
    lines = [line for line in body.split("\n") if line.strip()]
    for width in (None, _NAME_WIDTH):
        for arrange in (_interleaved, _sequential):
            names, rows = arrange(lines, n_taxa, n_sites, width)
            if len(rows) == n_taxa and all(len(row) == n_sites for row in rows):
                return _molecules(file, names, rows)
    raise InputError(
        f"{file}: line 1 promises {n_taxa} rows of {n_sites} symbols, and the rest does not hold "
        "them. Correct that line, or align the sequences."
    )


def _named(line: str, width: int | None) -> tuple[str, str]:
    width = width or line.index(name := line.split(maxsplit=1)[0]) + len(name)
    return tidy(line[:width]), "".join(line[width:].split())


def _interleaved(
    lines: Sequence[str], n_taxa: int, n_sites: int, width: int | None
) -> tuple[list[str], list[str]]:
    names, rows = [], []
    for place, line in enumerate(lines[:n_taxa]):
        name, start = _named(line, width)
        rest = (later.removeprefix(f"{name} ") for later in lines[place + n_taxa :: n_taxa])
        names.append(name)
        rows.append(start + "".join("".join(rest).split()))
    return names, rows


def _sequential(
    lines: Sequence[str], n_taxa: int, n_sites: int, width: int | None
) -> tuple[list[str], list[str]]:
    names, rows, rest = [], [], iter(lines)
    for line in rest:
        name, start = _named(line, width)
        names.append(name)
        rows.append(gather(start, ("".join(later.split()) for later in rest), n_sites))
    return names, rows


def gather(start: str, pieces: Iterable[str], length: int) -> str:
    """Join pieces to `start` until the row is long enough, and take no more than that needs."""
    parts, size = [start], len(start)
    for piece in pieces if size < length else ():
        parts.append(piece)
        if (size := size + len(piece)) >= length:
            break
    return "".join(parts)


def _molecules(file: File, names: Sequence[str], rows: Sequence[str]) -> Alignment:
    """Neither format declares its alphabet, so it is known by its letters."""
    symbols = symbol_matrix(file, names, rows, match=".")
    counts = np.bincount(symbols.ravel()[:: symbols.size // 100_000 + 1])
    tally = Counter[str]()
    for symbol in np.flatnonzero(counts):
        tally[chr(symbol).upper()] += int(counts[symbol]) * (chr(symbol) not in "-?.~*")
    bases = sum(tally[base] for base in "ACGTUN")
    if tally["B"] > tally["G"] or not all(symbol.isalpha() for symbol in +tally):
        # Readings that are lettered A, B, C use B more than any molecule does.
        kind = "standard"
    elif bases >= 0.75 * tally.total() and set(+tally) <= set(f"ACGTUNX{AMBIGUOUS['dna']}"):
        kind = "dna"
    else:
        kind = "protein"
    log.info("%s: symbols read as %s", file, "DNA" if kind == "dna" else kind)
    meanings = {**special_symbols(kind), "?": None, "-": "", "~": "", ".": ""}
    vocabulary = Vocabulary()
    codes = encode_symbols(file, symbols, meanings, kind, kind != "standard", vocabulary)
    loci = numbered(codes.shape[1])
    words, molecular = vocabulary.words(), kind != "standard"
    return Alignment(file.name, names, loci, codes, words, True, True, molecular=molecular)


def special_symbols(kind: str) -> dict[str, str | None]:
    """The symbols of "dna" or "protein" that name no single state."""
    return dict.fromkeys(UNKNOWN.get(kind, "") + AMBIGUOUS.get(kind, "") + SEVERAL)


def symbol_matrix(file: File, names: Sequence[str], rows: Sequence[str], match: str) -> Ints:
    """The rows' code points, with those in `match` replaced by the symbol in the first row."""
    if not any(rows) or not all(names):
        raise InputError(f"{file} needs a name and a row of symbols for each witness. Add them.")
    limits.check_collation(file, len(rows), len(rows[0]))
    for name, row in zip(names, rows, strict=True):
        if len(row) != len(rows[0]):
            evidence = f"{name!r} has {len(row):,} symbols and {names[0]!r} has {len(rows[0]):,}"
            raise unaligned(file, evidence)
    text = "".join(rows)
    encoding, kind = ("ascii", "u1") if text.isascii() else ("utf-32-le", "<i4")
    symbols = np.frombuffer(text.encode(encoding), kind).reshape(len(rows), -1)
    for sign in set(match):
        if sign in text and sign not in rows[0]:
            symbols = np.where(symbols == ord(sign), symbols[0], symbols)
    return symbols


def encode_symbols(
    file: File,
    symbols: Ints,
    meanings: Mapping[str, str | None],
    kind: str,
    fold: bool,
    vocabulary: Vocabulary,
) -> Ints:
    """Each cell's code. A symbol that is not in `meanings` stands for itself."""
    counts = np.bincount(symbols.ravel(), minlength=128)
    table, n_ambiguous = np.zeros(len(counts), np.int32), 0
    for point in np.flatnonzero(counts):
        symbol = chr(point).upper() if fold else chr(point)
        table[point] = vocabulary.code(meanings.get(symbol, symbol))
        n_ambiguous += counts[point] * (symbol in AMBIGUOUS.get(kind, "") + SEVERAL)
    if kind == "dna" and table[list(b"Tt")].any():
        # Beside T, U is the same base.
        table[list(b"Uu")] = table[list(b"Tt")].max()
    report_ambiguous(file, int(n_ambiguous))
    return table[symbols]
