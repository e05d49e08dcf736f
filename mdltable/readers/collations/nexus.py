"""NEXUS character matrices.

commonnexus reads the commands. The matrix is cut out and read here as rows of symbols, because an
object for each cell takes a hundred times as long.
"""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from mdltable import limits
from mdltable.arrays import Ints
from mdltable.errors import InputError
from mdltable.readers.collations.alignment import OMITTED, Alignment, Vocabulary, numbered, tidy
from mdltable.readers.collations.sequences import (
    SEVERAL,
    encode_symbols,
    gather,
    special_symbols,
    symbol_matrix,
)
from mdltable.readers.file import File
from mdltable.readers.tokens import unquoted

_QUOTED = r"'(?:[^']|'')*+'"
_COMMENT = r"\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]"
_COMMAND = re.compile(rf"(?:\s|{_COMMENT})*+(\w*)((?:[^;'\[]++|{_QUOTED}|{_COMMENT})*+);")
_PIECE = re.compile(rf"{_QUOTED}|{_COMMENT}|[({{][^)}}]*+[)}}]|\n|[^\s'\[({{]+")
_KINDS = {"DNA": "dna", "RNA": "dna", "NUCLEOTIDE": "dna", "PROTEIN": "protein"}


def is_nexus(file: File) -> bool:
    """Whether the text starts as NEXUS does."""
    return bool(re.match(r"\s*#NEXUS", file.text, re.IGNORECASE))


def read_nexus(file: File) -> Alignment:
    """The file's DATA or CHARACTERS block, with state labels as readings."""
    from commonnexus import Config, Nexus

    commands, matrix = _cut_out_matrix(file)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            block = Nexus(commands, config=Config(ignore_unsupported=False)).characters
            form, n_loci = block.matrix_format, block.DIMENSIONS.nchar
            n_taxa, taxa = block.get_taxlabels()
            n_taxa = block.DIMENSIONS.ntax or n_taxa
            limits.check_collation(file, n_taxa or 1, n_loci)
            loci, states = _labels(block, n_loci)
    except InputError:
        raise
    except (
        AssertionError,
        AttributeError,
        LookupError,
        NotImplementedError,
        TypeError,
        ValueError,
        StopIteration,
    ) as error:
        raise InputError(
            f"{file} has NEXUS commands that cannot be read ({error}). It needs DIMENSIONS, and "
            "a matrix of discrete characters with one symbol to a cell."
        ) from error
    names, symbols = _read_matrix(file, matrix, form, list(taxa.values()), n_taxa, n_loci)
    kind = _KINDS.get(getattr(form.datatype, "name", str(form.datatype)).upper(), "standard")
    fold = not form.respectcase or kind != "standard"
    cased = str.upper if fold else str
    meanings = {
        **{
            cased(key): cased(to) if isinstance(to, str) else None
            for key, to in form.equate.items()
        },
        **special_symbols(kind),
        cased(form.gap or "-"): "",
        cased(form.missing): None,
    }
    vocabulary = Vocabulary()
    codes = encode_symbols(file, symbols, meanings, kind, fold, vocabulary)
    _name_states(codes, vocabulary.codes(map(cased, form.symbols)), states, vocabulary)
    return Alignment(file.name, names, loci, codes, vocabulary.words(), literal=True, finished=True)


def _cut_out_matrix(file: File) -> tuple[str, str]:
    """The commands of the blocks of taxa and characters, and the body of the matrix."""
    text, kept, matrices, block = file.text, ["#NEXUS\n"], [], ""
    at = text.index("#") + len("#NEXUS")
    while command := _COMMAND.match(text, at):
        at, name = command.end(), command[1].upper()
        block = re.sub(_COMMENT, "", command[2]).strip().upper() if name == "BEGIN" else block
        if name == "MATRIX" and block in ("DATA", "CHARACTERS"):
            matrices.append(command[2])
        elif block in ("TAXA", "DATA", "CHARACTERS"):
            kept.append(command[0])
    if len(matrices) != 1:
        raise InputError(
            f"{file} has {len(matrices)} whole character matrices. Give it one DATA or CHARACTERS "
            "block, whose MATRIX ends in a semicolon."
        )
    return "".join(kept), matrices[0]


def _labels(block: Any, n_loci: int) -> tuple[list[str], dict[int, list[str]]]:
    """The names of the characters, and for each place the names of its states."""
    loci, states = numbered(n_loci), {}
    for command in filter(None, [block.CHARLABELS, block.STATELABELS, block.CHARSTATELABELS]):
        for character in command.characters:
            place = int(character.number) - 1
            if character.name and character.name != "_":
                loci[place] = tidy(_word(character.name))
            if character.states and place < n_loci:
                states[place] = [tidy(_word(state)) for state in character.states]
    return loci, states


def _word(token: Any) -> str:
    return str(getattr(token, "text", token))


def _pieces(matrix: str) -> Iterator[str]:
    for piece in _PIECE.findall(matrix):
        if piece[0] in "({":
            states = piece[1:-1].strip()
            yield states if len(states) == 1 else SEVERAL
        elif piece[0] != "[":
            yield piece


def _name(word: str) -> str:
    return tidy(unquoted(word) if word.startswith("'") else word)


def _rows(matrix: str, form: Any, n_rows: int | None, length: int) -> list[tuple[str, str]]:
    """Each row's name, if rows have names, and its symbols."""
    labelled, pieces = form.labels is not False, _pieces(matrix)
    if not form.interleave:
        words = (piece for piece in pieces if piece != "\n")
        if labelled:
            return [(_name(word), gather("", words, length)) for word in words]
        return [("", gather(word, words, length)) for word in words]
    parts: dict[tuple[str, int], list[str]] = {}
    lines = (list(line) for ends, line in groupby(pieces, "\n".__eq__) if not ends)
    for number, line in enumerate(lines):
        key = (_name(line[0]), 0) if labelled else ("", number % (n_rows or 1))
        parts.setdefault(key, []).extend(line[labelled:])
    return [(name, "".join(row)) for (name, _), row in parts.items()]


def _read_matrix(
    file: File, matrix: str, form: Any, taxa: Sequence[str], n_taxa: int | None, n_loci: int
) -> tuple[list[str], Ints]:
    n_rows, length = (n_loci, n_taxa or 0) if form.transpose else (n_taxa, n_loci)
    rows = _rows(matrix, form, n_rows, length)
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
    names, symbols = [name for name, _ in rows], [row for _, row in rows]
    if form.transpose:
        symbols = ["".join(column) for column in zip(*symbols, strict=True)]
    if (
        form.transpose
        or form.labels is False
        or (taxa and names == numbered(len(taxa)) and not set(names) & set(taxa))
    ):
        names = [tidy(taxon) for taxon in taxa] or numbered(len(symbols), "W")
    match = None if form.matchchar in form.symbols else form.matchchar
    return names, symbol_matrix(file, names, symbols, match)


def _name_states(
    codes: Ints, symbols: Ints, states: dict[int, list[str]], vocabulary: Vocabulary
) -> None:
    """Replace symbols by their labels. Two states with one label stay two readings."""
    words = vocabulary.words()
    for place, labels in states.items():
        table, counts = np.arange(len(words), dtype=np.int32), Counter(labels)
        for symbol, label in zip(symbols.tolist(), labels, strict=False):
            if label != "_":
                reading = label if counts[label] == 1 else f"{label} ({words[symbol]})"
                table[symbol] = vocabulary.code(reading) if reading else OMITTED
        codes[:, place] = table[codes[:, place]]
