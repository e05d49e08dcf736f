"""`mdltable stemma` and `mdltable score`."""

from pathlib import Path
from typing import Any

import click
import pandas as pd

from mdltable import stemmata
from mdltable.cli.collations import Command, reads_collation
from mdltable.errors import InputError
from mdltable.exports.write import STEMMA_FORMATS
from mdltable.readers.pairs import read_pairs
from mdltable.readers.stemma import read_stemma
from mdltable.results.stemma import Stemma

Paths = tuple[str, ...]


def _shared_options(command: Command) -> Command:
    formats = ", ".join(STEMMA_FORMATS)
    for option in [
        click.option(
            "--plot",
            metavar="FILE",
            callback=_check_plot,
            help="Draw the stemma in a .svg, .pdf or .png file.",
        ),
        click.option(
            "--out",
            multiple=True,
            metavar="PATH",
            callback=_check_out,
            help=f"A folder for the whole result, or a file ending in {formats}.",
        ),
        click.option("--weights", metavar="FILE", help="A table of loci and weights."),
        click.option("--columns", multiple=True, metavar="GLOB", help="The loci to use."),
    ]:
        command = option(command)
    return command


def _check_plot(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
    if path is not None:
        from mdltable.plots import check_path

        check_path(path)
    return path


def _is_file(out: str) -> bool:
    path = Path(out).expanduser()
    return path.suffix[1:].isalpha() and not path.is_dir() and not out.endswith(("/", "\\"))


def _check_out(context: click.Context, option: click.Parameter, paths: Paths) -> Paths:
    """Refuse a suffix that names no format before the search, not after it."""
    for path in filter(_is_file, paths):
        if Path(path).suffix.lower() not in STEMMA_FORMATS:
            raise InputError(
                f"--out {path} names no format. End it in one of {', '.join(STEMMA_FORMATS)}, or "
                "in a slash for a folder. For a picture, use --plot."
            )
    return paths


@click.command()
@reads_collation
@click.option("--method", metavar="NAME", help="mdl (the default), mst, arborescence, rhm or ncd.")
@click.option("--root", metavar="SIGLUM", help="The witness from which the others descend.")
@click.option("--bootstrap", type=int, metavar="N", help="Replicates for the edges' support.")
@click.option("--seed", type=int, help="The same seed gives the same stemma.")
@click.option("--dates", metavar="FILE", help="A table of sigla and years.")
@_shared_options
def stemma(variants: pd.DataFrame, out: Paths, plot: str | None, **options: Any) -> None:
    """Infer the family tree of the witnesses in FILE.

    FILE is a collation: a table, TEI apparatus, CollateX output, NEXUS, PHYLIP or FASTA.
    """
    _deliver(stemmata.stemma(variants, **_given(options)), out, plot)


@click.command()
@reads_collation
@click.argument("edges", metavar="STEMMA")
@_shared_options
def score(variants: pd.DataFrame, edges: str, out: Paths, plot: str | None, **options: Any) -> None:
    """Price anyone's STEMMA of the collation in FILE, in the bits of the mdl method.

    STEMMA is DOT, Newick, NEXUS or a table of edges.
    """
    _deliver(stemmata.score(variants, read_stemma(edges), **_given(options)), out, plot)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were set, so that the API's defaults hold for the rest."""
    given = {name: value for name, value in options.items() if value not in (None, ())}
    return given | {name: read_pairs(given[name]) for name in ("dates", "weights") if name in given}


def _deliver(result: Stemma, out: Paths, plot: str | None) -> None:
    """Files come first, since a reader of the summary such as `head` may close the pipe."""
    try:
        for path in out:
            (result.write if _is_file(path) else result.save)(path)
        if plot:
            result.plot(plot)
    finally:
        click.echo(result.summary())
