"""Stemmata, collations and matrices as CSV or TSV in which no cell runs as a formula."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mdltable.arrays import Floats
from mdltable.results.stemmata.stemma import Stemma
from mdltable.table.formulas import guard
from mdltable.table.stemmata.collation import OMISSION, Collation
from mdltable.table.stemmata.marks import NULL_WORDS, null_words

LACUNA_MARK, OMISSION_MARK = "#LACUNA#", "om."
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def edge_table(stemma: Stemma, separator: str) -> str:
    """The stemma's `edges`, and whether it is `rooted`. A lone witness has no parent."""
    rows = [
        [_cell(parent), _cell(child), kind, *map(_number, numbers)]
        for parent, child, kind, *numbers in stemma.edges.to_numpy(dtype=object)
    ]
    blanks = [""] * (stemma.edges.shape[1] - 2)
    alone = stemma.nodes.index[~stemma.nodes["cluster"].duplicated(keep=False)]
    rows += [["", _cell(name), *blanks] for name in alone]
    rows = [[*row, str(stemma.rooted)] for row in rows]
    return _table([[*stemma.edges.columns, "rooted"], *rows], separator)


def reading_table(collation: Collation, separator: str) -> str:
    """A row for each witness. Lacunae and omissions are both marked, so neither is guessed at."""
    written = {word: _cell(word) for word in set(collation.readings)} | {OMISSION: OMISSION_MARK}
    if not written.keys().isdisjoint(NULL_WORDS):
        codes, words = pd.factorize(collation.cells("").ravel())
        nulls = null_words(words, codes.reshape(collation.codes.shape))
        written |= {word: f"'{word}" for word in nulls}
    cells = [written[word] for word in collation.readings]
    grid = replace(collation, readings=np.array(cells, dtype=object)).cells(LACUNA_MARK)
    rows = ([_cell(name), *row] for name, row in zip(collation.witnesses, grid, strict=True))
    return _table([["witness", *map(_cell, map(str, collation.loci))], *rows], separator)


def distance_table(names: Sequence[str], distances: Floats, separator: str) -> str:
    """A square matrix; an unknown distance is empty."""
    cells = [_cell(name) for name in names]
    rows = ([name, *map(_number, row.tolist())] for name, row in zip(cells, distances, strict=True))
    return _table([["witness", *cells], *rows], separator)


def _cell(text: str) -> str:
    """Whatever a spreadsheet might take for the separator is quoted, lest it start a new cell."""
    text = guard(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _number(value: float) -> str:
    return str(value) if value == value else ""


def _table(rows: Iterable[Iterable[str]], separator: str) -> str:
    return "".join(separator.join(row) + "\n" for row in rows)
