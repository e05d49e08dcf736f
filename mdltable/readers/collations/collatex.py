"""CollateX's alignment tables in JSON and XML. Its CSV and TEI go to the general readers."""

import json
import re
from functools import cache
from typing import Any

import numpy as np

from mdltable import limits
from mdltable.errors import InputError, LimitError
from mdltable.readers.collations.alignment import (
    EMPTY,
    Alignment,
    Vocabulary,
    numbered,
    tidy,
    unaligned,
)
from mdltable.readers.collations.sheet import Sheet, orientation
from mdltable.readers.collations.xml import Element
from mdltable.readers.file import File


def read_json(file: File, witnesses: str) -> Alignment:
    """The table, which has a row for each locus from Java and for each witness from Python."""
    sigla, table = _load(file)
    vocabulary = Vocabulary()
    try:
        codes = np.array([vocabulary.codes(_cell(tokens) for tokens in row) for row in table])
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{file}: the rows of 'table' must be of one length, and each cell a list of tokens "
            "that have 't'. Export it from CollateX again."
        ) from error
    if len(sigla) not in codes.shape or codes.ndim != 2:
        raise InputError(
            f"{file} names {len(sigla)} witnesses, and its table has another number. "
            "Export it from CollateX again."
        )
    if codes.shape[0] != codes.shape[1]:
        witnesses = "rows" if len(codes) == len(sigla) else "columns"
    elif witnesses == "auto" and '"_sigil"' in file.text:
        witnesses = "rows"
    elif witnesses == "auto":
        framed = np.pad(codes, ((1, 0), (1, 0)), constant_values=EMPTY)
        witnesses = orientation(Sheet(file.name, framed, vocabulary.words()))
    codes = codes if witnesses == "rows" else codes.T
    return Alignment(file.name, sigla, numbered(codes.shape[1]), codes, vocabulary.words())


def _load(file: File) -> tuple[list[str], list[Any]]:
    _check_loci(file)
    try:
        document = json.loads(file.text)
    except RecursionError as error:
        raise LimitError(f"{file} nests too deeply to be a CollateX table. Check it.") from error
    except ValueError as error:
        raise InputError(f"{file} is not valid JSON: {error}. Mend it there.") from error
    parts = document if isinstance(document, dict) else {}
    sigla, table = parts.get("witnesses"), parts.get("table")
    if isinstance(sigla, list) and isinstance(table, list):
        return [tidy(str(siglum)) for siglum in sigla], table
    raise unaligned(file, "it lacks the 'witnesses' and 'table' of CollateX's output")


def _check_loci(file: File) -> None:
    """Parsed, the table takes many times the file's size, so its cells are counted in the text."""
    n_lists = file.text.count("[")
    if n_lists > limits.LOCI and (sigla := re.search(r'"witnesses"\s*:\s*\[([^]]*)', file.text)):
        # There is a list for each cell, and one around those of each locus or witness.
        n_witnesses = sigla[1].count(",") + 1
        limits.check_limit(file, n_lists // (n_witnesses + 1) - 1, limits.LOCI, "or more loci")


def _cell(tokens: Any) -> str:
    """Tokens keep their own spaces, unless a tokeniser took them all away."""
    if not isinstance(tokens, list):
        return "" if tokens is None else _token(tokens)
    words = [_token(token) for token in tokens]
    spaced = any(word != word.strip() for word in words)
    return "".join(word if spaced or not word[:1].isalnum() else f" {word}" for word in words)


def _token(token: Any) -> str:
    return token if isinstance(token, str) else str(token["t"])


def read_alignment_table(file: File, root: Element) -> Alignment:
    """`<alignment>`, with a `<row>` for each locus and a `<cell sigil="…">` for each witness."""
    vocabulary = Vocabulary()
    sigil = cache(tidy)
    rows = [
        {sigil(cell.get("sigil", "")): vocabulary.code(_content(cell)) for cell in row}
        for row in root.iter("row")
    ]
    sigla = list(dict.fromkeys(siglum for row in rows for siglum in row))
    if not all(sigla):
        raise InputError(f"{file} has a cell with no sigil. Export it from CollateX again.")
    limits.check_collation(file, len(sigla), len(rows))
    codes = np.array([[row.get(siglum, EMPTY) for siglum in sigla] for row in rows], np.int32)
    return Alignment(file.name, sigla, numbered(len(rows)), codes.T, vocabulary.words())


def _content(cell: Element) -> str:
    return "".join(map(str, cell.itertext())) if len(cell) else cell.text or ""
