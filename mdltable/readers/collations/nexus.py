"""NEXUS character matrices, read as rows of symbols and not cell by cell."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from mdltable import limits
from mdltable.arrays import Ints
from mdltable.errors import InputError
from mdltable.readers.collations.alignment import (
    FIRST_WORD,
    MISSING,
    OMITTED,
    Alignment,
    Vocabulary,
    numbered,
)
from mdltable.readers.collations.nexus_commands import (
    COMMENT,
    QUOTED,
    Format,
    commands_of,
    labels_of,
    one_state,
    stretches,
    word,
    words,
)
from mdltable.readers.collations.sequences import (
    SEVERAL,
    encode_symbols,
    gather,
    special_symbols,
    symbol_matrix,
)
from mdltable.readers.file import File
from mdltable.readers.tokens import Taxa
from mdltable.table.stemmata.marks import NEXUS_KEY

_PIECE = re.compile(rf"{QUOTED}|{COMMENT}|[({{][^)}}]*+[)}}]|\n|[^\s'\[({{]+")
_CHARACTER = re.compile(r"(?m)^character \d+: (.*)")
# Where the code points start that stand in a row for whole words.
_PRIVATE = 0xE000


def is_nexus(file: File) -> bool:
    """Whether the text starts as NEXUS does."""
    return bool(re.match(r"\s*#NEXUS", file.text, re.IGNORECASE))


def read_nexus(file: File) -> Alignment:
    """The file's DATA or CHARACTERS block, with state labels as readings."""
    commands = commands_of(file)
    form, taxa = Format.read(file, commands), [*map(word, words(commands.get("TAXLABELS", "")))]
    limits.check_collation(file, form.n_taxa or len(taxa) or 1, form.n_loci)
    loci, states = labels_of(file, commands, form.n_loci)
    tokens: dict[str, str] = {}

    def symbol(piece: str) -> str:
        return piece if len(piece) == 1 else tokens.setdefault(piece, chr(_PRIVATE + len(tokens)))

    names, rows = _read_matrix(
        file, commands, form, taxa, symbol if "TOKENS" in form.flags else str
    )
    if "TRANSPOSE" in form.flags:
        loci = names if all(names) and loci == numbered(len(loci)) else loci
        names, rows = [], ["".join(column) for column in zip(*rows, strict=True)]
    names = names if any(names) else taxa[: len(rows)] or numbered(len(rows), "W")
    if len(names) != len(rows):
        raise InputError(f"{file} names {len(names)} taxa for {len(rows)} rows. Name them all.")
    fold = "RESPECTCASE" not in form.flags or any(kind != "standard" for _, kind in form.parts)
    cased = str.upper if fold else str
    symbols = symbol_matrix(file, names, rows, form.match + form.match.swapcase() * fold)
    vocabulary, codes = Vocabulary(), np.zeros(symbols.shape, np.int32)
    molecular = all(kind != "standard" for _, kind in form.parts)
    for part, kind in form.parts:
        gap = "" if molecular or kind == "standard" else None
        meanings = {**special_symbols(kind), cased(form.gap): gap, cased(form.missing): None}
        for key, to in form.equate.items():
            meanings[cased(key)] = to and meanings.get(cased(to), cased(to))
        meanings |= {point: word(token) for token, point in tokens.items()}
        codes[:, part] = encode_symbols(file, symbols[:, part], meanings, kind, fold, vocabulary)
    _name_states(codes, vocabulary.codes(map(cased, form.symbols)), states, vocabulary)
    alignment = Alignment(
        file.name, names, loci, codes, vocabulary.words(), True, True, molecular=molecular
    )
    if comment := re.search(rf"(?m)^{re.escape(NEXUS_KEY)}[ \t]*\n([^\]]*)\]", file.text):
        return _unlocked(alignment, comment[1], vocabulary)
    kept = np.ones(len(loci), bool)
    for part in stretches(commands.get("ELIMINATE", "")):
        kept[part] = False
    return alignment if kept.all() else alignment.take_loci(kept)


def _pieces(matrix: str) -> Iterator[str]:
    for piece in _PIECE.findall(matrix):
        if piece[0] in "({":
            yield one_state(piece) or SEVERAL
        elif piece[0] != "[":
            yield piece


def _read_matrix(
    file: File,
    commands: dict[str, str],
    form: Format,
    taxa: Sequence[str],
    symbols: Callable[[str], str],
) -> tuple[list[str], list[str]]:
    """Each row's name, which is empty if rows have none, and its symbols."""
    turned, labelled = "TRANSPOSE" in form.flags, "NOLABELS" not in form.flags
    n_taxa = form.n_taxa or len(taxa)
    n_rows, length = (form.n_loci, n_taxa) if turned else (n_taxa, form.n_loci)
    known, pieces = Taxa.declared(() if turned else taxa), _pieces(commands["MATRIX"])
    if "INTERLEAVE" in form.flags:
        parts: dict[tuple[str, int], list[str]] = {}
        lines = (list(line) for ends, line in groupby(pieces, "\n".__eq__) if not ends)
        for number, line in enumerate(lines):
            key = (known.name(word(line[0])), 0) if labelled else ("", number % (n_rows or 1))
            parts.setdefault(key, []).extend(map(symbols, line[labelled:]))
        rows = [(name, "".join(row)) for (name, _), row in parts.items()]
    else:
        rest = (piece for piece in pieces if piece != "\n")
        starts = ((known.name(word(p)), "") if labelled else ("", symbols(p)) for p in rest)
        rows = [(name, gather(start, map(symbols, rest), length)) for name, start in starts]
    for number, (name, row) in enumerate(rows, start=1):
        if len(row) != length:
            raise InputError(
                f"{file}: row {name or number!r} of the matrix does not have the {length:,} "
                "symbols that DIMENSIONS promises. Correct one or the other."
            )
    if n_rows and len(rows) != n_rows:
        raise InputError(
            f"{file}: the matrix has {len(rows):,} rows, and DIMENSIONS promises {n_rows:,}. "
            "Correct one or the other."
        )
    return [name for name, _ in rows], [row for _, row in rows]


def _name_states(
    codes: Ints, symbols: Ints, states: dict[int, list[str]], vocabulary: Vocabulary
) -> None:
    """Replace symbols by their labels. Two states with one label stay two readings."""
    texts = vocabulary.words()
    for place, labels in states.items():
        table, counts = np.arange(len(texts), dtype=np.int32), Counter(map(word, labels))
        for symbol, label in zip(symbols.tolist(), labels, strict=False):
            if label != "_":
                name = word(label)
                reading = name if counts[name] == 1 else f"{name} ({texts[symbol]})"
                table[symbol] = vocabulary.code(reading) if reading else OMITTED
        codes[:, place] = table[codes[:, place]]


def _unlocked(alignment: Alignment, key: str, vocabulary: Vocabulary) -> Alignment:
    """The sigla, loci and readings that `write_variants` kept in a comment."""
    stale = InputError(
        f"{alignment.place}: the comment '{NEXUS_KEY}' does not fit the matrix. Delete it."
    )
    try:
        taxa = [(t, json.loads(name)) for t, name in re.findall(r"(?m)^taxon (\S+): (.*)", key)]
        characters = json.loads(f"[[{'],['.join(_CHARACTER.findall(key))}]]")
        loci = {name: None for name, *_ in characters}
    except (ValueError, TypeError) as error:
        raise stale from error
    if len(characters) != len(alignment.loci):
        raise stale
    rows = {name: row for row, name in enumerate(alignment.witnesses)}
    # The matrix may have lost or gained a taxon by hand.
    listed = {taxon for taxon, _ in taxa}
    taxa = [(taxon, name) for taxon, name in taxa if taxon in rows or taxon == "?"]
    taxa += [(taxon, taxon) for taxon in rows if taxon not in listed]
    digits = vocabulary.codes("0123456789")
    size, places = len(vocabulary.words()), {name: place for place, name in enumerate(loci)}
    codes = np.zeros((len(loci), len(rows) + 1), np.int32)
    for states, (name, *readings) in zip(alignment.codes.T, characters, strict=True):
        table = np.full(size, -1, np.int32)
        table[:FIRST_WORD] = MISSING
        table[digits[: len(readings)]] = [
            OMITTED if reading == "" else vocabulary.code(reading) for reading in readings[:10]
        ]
        # Of the characters that share a locus, only one has a reading for any witness.
        known, found = codes[places[name], :-1], table[states]
        if (found < 0).any() or found[known != MISSING].any():
            raise stale
        known += found
    codes = codes.T[[rows.get(taxon, -1) for taxon, _ in taxa]]
    sigla = [name for _, name in taxa]
    return replace(alignment, witnesses=sigla, loci=[*loci], codes=codes, words=vocabulary.words())
