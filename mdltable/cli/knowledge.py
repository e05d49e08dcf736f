"""The options that tell what an editor knows, and their way to the API's arguments."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import pandas as pd

from mdltable.cli.cells import given
from mdltable.errors import InputError
from mdltable.readers.collations.alignment import tidy
from mdltable.readers.collations.annotations import read_dates, read_weights
from mdltable.readers.file import File
from mdltable.readers.grid import read_grid
from mdltable.readers.pairs import read_pairs
from mdltable.table.columns import check_unique, locus_columns
from mdltable.table.formulas import unguard
from mdltable.table.stemmata.marks import OMISSION_MARKS

Values = tuple[str, ...]

LOCI = [
    click.option("--columns", multiple=True, metavar="GLOB", help="The loci to use."),
    click.option(
        "--weights",
        multiple=True,
        metavar="FILE|TYPE=N",
        help="A table of loci and weights, or the weight of a type of app in TEI.",
    ),
]
CONSTRAINTS = [
    click.option("--root", metavar="SIGLUM", help="The witness from which the others descend."),
    click.option(
        "--original",
        multiple=True,
        metavar="LOCUS=READING|FILE",
        help="A reading that you judge original, or a table of loci and readings.",
    ),
    click.option("--outgroup", multiple=True, metavar="X,Y", help="Witnesses outside the rest."),
    click.option(
        "--families",
        "--family",
        multiple=True,
        metavar="A,B,C",
        help="Witnesses that alone descend from one copy. Repeat it for each family.",
    ),
    click.option(
        "--exemplars",
        "--exemplar",
        multiple=True,
        metavar="COPY=EXEMPLAR|FILE",
        help="A witness's exemplar, or a table of copies and exemplars.",
    ),
    click.option(
        "--dates",
        metavar="FILE",
        help="TEI, or a table: witness, year; or witness, earliest, latest.",
    ),
    click.option("--ancestors/--no-ancestors", default=None, help="A witness may have copies."),
    click.option(
        "--contamination/--no-contamination", default=None, help="A copy may have two exemplars."
    ),
]


def arguments(variants: pd.DataFrame, file: str, options: dict[str, Any]) -> dict[str, Any]:
    """The options that were set, as the API takes them, so that its defaults hold for the rest."""
    found = given(options)
    known = _Known(file, variants.index, locus_columns(variants, found.get("columns")))
    parsers: dict[str, Callable[[Any], Any]] = {
        "original": known.original,
        "exemplars": known.exemplars,
        "families": lambda values: [*map(known.sigla, values)],
        "outgroup": lambda values: [each for value in values for each in known.sigla(value)],
        "dates": known.dates,
        "weights": known.weights,
    }
    return found | {name: parse(found[name]) for name, parse in parsers.items() if name in found}


@dataclass(frozen=True, eq=False)
class _Known:
    """Parsers that know the collation: its file, and the witnesses and loci that are kept."""

    file: str
    witnesses: pd.Index
    loci: pd.Index

    def sigla(self, value: str) -> list[str]:
        """Sigla between commas, quoted as in CSV if they hold one."""
        if tidy(value) in self.witnesses:
            return [tidy(value)]
        fields = next(csv.reader(value.splitlines(), skipinitialspace=True), [])
        return [*map(tidy, fields)] or [value]

    def original(self, values: Values) -> dict[str, str]:
        pairs = _pairs("--original", values, ["locus", "reading"])
        return {locus: "" if word in OMISSION_MARKS else word for locus, word in pairs.items()}

    def exemplars(self, values: Values) -> dict[str, str]:
        return _pairs("--exemplars", values, ["copy", "exemplar"])

    def dates(self, path: str) -> Any:
        if not _is_xml(path):
            return _spans(path) if read_grid(File.read(path)).width == 3 else read_pairs(path)
        dated = read_dates(path, layers=click.get_current_context().params["layers"])
        if kept := {siglum: span for siglum, span in dated.items() if siglum in self.witnesses}:
            return kept
        raise InputError(f"--dates {path} dates no witness of {self.file}. Spell the sigla alike.")

    def weights(self, values: Values) -> Any:
        if len(values) == 1 and (exists(values[0]) or "=" not in values[0]):
            return read_pairs(values[0])
        try:
            types = {kind: float(n) for kind, n in (each.rsplit("=", 1) for each in values)}
        except ValueError:
            raise InputError(
                "--weights takes one file, or types with their weights, as in orthographic=0.2."
            ) from None
        if not _is_xml(self.file):
            raise InputError(f"{self.file} is not TEI, so it has no types. Give --weights a table.")
        weights = read_weights(self.file, types)
        return {locus: weight for locus, weight in weights.items() if locus in self.loci}


def exists(value: str) -> bool:
    """Whether an option's value names a file. It may be text that could name none."""
    try:
        return Path(value).expanduser().exists()
    except (OSError, RuntimeError):
        return False


def _is_xml(path: str) -> bool:
    return not Path(path).expanduser().is_dir() and File.read(path).text.lstrip().startswith("<")


def _spans(path: str) -> dict[str, list[str | None]]:
    """Each siglum's earliest and latest year. An empty cell leaves that end open."""
    rows = _table(path, ["witness", "earliest", "latest"])
    check_unique(sigla := pd.Index([tidy(row[0]) for row in rows]), f"rows of {path}")
    return dict(zip(sigla, ([year or None for year in row[1:]] for row in rows), strict=True))


def _pairs(option: str, values: Values, heading: list[str]) -> dict[str, str]:
    """Each value is NAME=TEXT, or a table of them, in which an empty cell says nothing."""
    rows: list[list[str]] = []
    for value in values:
        if exists(value):
            rows += [row for row in _table(value, heading) if row[1]]
        elif "=" in value:
            rows.append(value.split("=", 1))
        else:
            raise InputError(f"{option} {value!r} is no file, nor {'='.join(heading).upper()}.")
    pairs: dict[str, str] = {}
    for name, text in (map(tidy, row) for row in rows):
        if pairs.setdefault(name, text) != text:
            raise InputError(
                f"{option} gives {name!r} both {pairs[name]!r} and {text!r}. Drop one."
            )
    return pairs


def _table(path: str, heading: list[str]) -> list[list[str]]:
    """The columns under `heading`, or all if there are just as many."""
    grid = read_grid(File.read(path))
    rows = [[*map(unguard, grid.row(row))] for row in range(len(grid.lines))]
    first = [cell.lower() for cell in rows[0]]
    if set(heading) <= set(first):
        return [[row[first.index(name)] for name in heading] for row in rows[1:]]
    if grid.width != len(heading):
        raise InputError(f"{path} has {grid.width} columns. Name these: {', '.join(heading)}.")
    return rows
