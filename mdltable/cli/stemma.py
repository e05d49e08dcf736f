"""`mdltable stemma` and `mdltable score`."""

from typing import Any

import click
import pandas as pd

from mdltable import plots, stemmata
from mdltable.cli.cells import Source, given, is_folder
from mdltable.cli.collations import Command, reads_collation
from mdltable.errors import InputError
from mdltable.exports.write import STEMMA_FORMATS
from mdltable.readers.pairs import read_pairs
from mdltable.readers.stemmata.stemma import read_stemma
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
            help=f"A folder for the whole result, or a file ending in {formats}.",
        ),
        click.option("--weights", metavar="FILE", help="A table of loci and weights."),
        click.option("--columns", multiple=True, metavar="GLOB", help="The loci to use."),
    ]:
        command = option(command)
    return command


def _check_plot(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
    if path is not None:
        plots.check_path(path)
    return path


def _check_out(out: Paths) -> None:
    """Before the search, refuse a path that names no format or would replace an input."""
    arguments = click.get_current_context().params
    inputs = (arguments.get(name) for name in ("file", "edges", "dates", "weights"))
    if pictures := [path for path in out if path.lower().endswith(plots.FORMATS)]:
        raise InputError(f"--out {pictures[0]} names a picture. For that, use --plot.")
    Source(tuple(filter(None, inputs)), {}).check_out(out, tuple(STEMMA_FORMATS), folder=True)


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
    _check_out(out)
    _deliver(stemmata.stemma(variants, **_given(options)), out, plot)


@click.command()
@reads_collation
@click.argument("edges", metavar="STEMMA")
@_shared_options
def score(variants: pd.DataFrame, edges: str, out: Paths, plot: str | None, **options: Any) -> None:
    """Price anyone's STEMMA of the collation in FILE, in the bits of the mdl method.

    STEMMA is DOT, Newick, NEXUS or a table of edges.
    """
    _check_out(out)
    _deliver(stemmata.score(variants, read_stemma(edges), **_given(options)), out, plot)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were set, so that the API's defaults hold for the rest."""
    files = {name: options[name] for name in ("dates", "weights") if options.get(name)}
    return given(options) | {name: read_pairs(path) for name, path in files.items()}


def _deliver(result: Stemma, out: Paths, plot: str | None) -> None:
    """Files come first, since a reader of the summary such as `head` may close the pipe."""
    try:
        for path in out:
            (result.save if is_folder(path) else result.write)(path)
        if plot:
            result.plot(plot)
    finally:
        click.echo(result.summary())
