"""How the commands read cells, and where their results go."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click
import pandas as pd

from mdltable.atomic import staged
from mdltable.cli.collations import Command
from mdltable.errors import InputError
from mdltable.exports.clusters.cells import CELL_FORMATS, cell_text, write_cells
from mdltable.readers.climate.cells import read_cells
from mdltable.results.clusters.clustering import Clustering
from mdltable.results.result import load
from mdltable.table.clusters.coordinates import coordinate_names

STREAM, MAP = ".mdl", ".nc"
FIT_FORMATS = (*CELL_FORMATS, MAP, STREAM)
TABLE_OUT = click.option(
    "--out", metavar="FILE", help=f"{', '.join(CELL_FORMATS)}; by default, CSV is printed."
)

_READING = {
    "missing": click.option("--missing", multiple=True, metavar="MARK", help="A mark for a gap."),
    "index": click.option("--index", multiple=True, metavar="COLUMN", help="What names the rows."),
    "labels": click.option(
        "--label", "labels", multiple=True, metavar="COLUMN", help="A column to keep as text."
    ),
    "header": click.option("--header/--no-header", default=None, help="The first row holds names."),
    "decimal": click.option("--decimal", metavar="MARK", help="The decimal mark."),
    "sheet": click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    "encoding": click.option("--encoding", metavar="NAME", help="The encoding, such as cp1253."),
    "period": click.option("--period", metavar="YEARS", help="NetCDF: years such as 1951-1980."),
    "variables": click.option(
        "--variable", "variables", multiple=True, metavar="NAME", help="NetCDF: what to read."
    ),
    "resolution": click.option(
        "--resolution", type=float, metavar="DEGREES", help="NetCDF: the side of a cell."
    ),
    "units": click.option(
        "--units", multiple=True, metavar="VAR=UNIT", help="NetCDF: a variable's units."
    ),
}


@dataclass(frozen=True)
class Source:
    """The files of a command, and the options for reading them."""

    files: tuple[str, ...]
    options: dict[str, Any]

    def read(self) -> pd.DataFrame:
        """The files as one table."""
        options = dict(self.options)
        if "units" in options:
            if not all("=" in pair for pair in options["units"]):
                raise InputError("--units takes a variable and its unit, joined by an equals sign.")
            options["units"] = dict(pair.split("=", 1) for pair in options["units"])
        return read_cells(*self.files, **options)

    def dataset(self, batches: bool) -> str | None:
        """The Parquet dataset to take in batches: a folder, or a file if `batches` is set."""
        if not (batches or any(Path(file).is_dir() for file in self.files)):
            return None
        if len(self.files) > 1 or self.options:
            raise InputError(
                "A dataset is one Parquet file or folder, with no options for reading."
            )
        return self.files[0]

    def check_out(
        self, paths: Iterable[str | None], formats: tuple[str, ...], folder: bool = False
    ) -> None:
        """Before any work, refuse a path that names no format or would replace the input."""
        for out in filter(None, paths):
            path = Path(out).expanduser()
            if path.exists() and any(
                Path(file).exists() and path.samefile(file) for file in self.files
            ):
                raise InputError(f"--out {out} would replace the input. Choose another path.")
            if path.suffix.lower() not in formats and not (folder and is_folder(out)):
                also = ", or in a slash for a folder" if folder else ""
                raise InputError(
                    f"--out {out} names no format. End it in {', '.join(formats)}{also}."
                )


def reads_cells(command: Command) -> Command:
    """Give a command the arguments FILE... and their options, and call it with a `Source`."""

    @wraps(command)
    def reading(files: tuple[str, ...], **options: Any) -> None:
        command(Source(files, given({name: options.pop(name) for name in _READING})), **options)

    # click lists parameters in the reverse of the order in which they are added.
    for option in _READING.values():
        option(reading)
        reading.__dict__["__click_params__"].insert(0, reading.__dict__["__click_params__"].pop())
    return click.argument("files", nargs=-1, required=True, metavar="FILE...")(reading)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set."""
    return {name: value for name, value in options.items() if value not in (None, ())}


def is_folder(out: str) -> bool:
    """Whether a path is a folder, ends in a slash, or has no suffix of letters."""
    path = Path(out).expanduser()
    return path.is_dir() or out.endswith(("/", "\\")) or not path.suffix[1:].isalpha()


def load_fit(folder: str) -> Clustering:
    """A saved clustering."""
    fit = load(folder)
    if not isinstance(fit, Clustering):
        raise InputError(f"{folder} holds no clustering. Give a folder that 'cluster --out' wrote.")
    return fit


def write_fit(fit: Clustering, cells: pd.DataFrame, out: str) -> None:
    """Write what the path asks for: the whole result, a map, the stream, or the assignments."""
    suffix = Path(out).suffix.lower()
    if is_folder(out):
        fit.save(out)
    elif suffix == MAP:
        fit.to_netcdf(out)
    elif suffix == STREAM:
        write_bytes(fit.encode(cells), out)
    else:
        write_cells(placed(fit.assignments, cells), out)


def placed(table: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """A table about the cells, after their latitude and longitude if those are columns."""
    return pd.concat([cells[coordinate_names(cells.columns)], table], axis=1)


def write_bytes(blob: bytes, out: str) -> None:
    """Write a file whole or not at all."""
    with staged(out) as draft:
        draft.write_bytes(blob)


def write_table(table: pd.DataFrame, out: str | None) -> None:
    """Write a table to a file, or as CSV to standard output."""
    if out:
        write_cells(table, out)
    else:
        click.echo(cell_text(table), nl=False)
