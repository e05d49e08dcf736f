"""The commands that infer, price and compare stemmata, and those that read a saved one."""

import csv
import io
from collections.abc import Callable
from operator import attrgetter
from pathlib import Path
from typing import Any

import click
import pandas as pd

from mdltable import plots, stemmata
from mdltable.cli import knowledge
from mdltable.cli.cells import TABLE_OUT, Source, is_folder, write_table
from mdltable.cli.collations import Command, reads_collation
from mdltable.errors import InputError, listing
from mdltable.exports.clusters.cells import CELL_FORMATS
from mdltable.exports.stemmata.write import STEMMA_FORMATS
from mdltable.readers.stemmata.stemma import read_stemma
from mdltable.results.result import load
from mdltable.results.stemmata.stemma import Stemma

Paths = tuple[str, ...]

# The parameters that may name a file which a command reads.
_INPUTS = ("file", "edges", "dates", "weights", "original", "exemplars")


def _options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def _check_plot(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
    if path is not None:
        plots.check_path(path)
    return path


_OUTPUTS = _options(
    click.option(
        "--out",
        multiple=True,
        metavar="PATH",
        help=f"A folder for the whole result, or a file ending in {', '.join(STEMMA_FORMATS)}.",
    ),
    click.option(
        "--plot",
        metavar="FILE",
        callback=_check_plot,
        help="Draw the stemma in a .svg, .pdf or .png file.",
    ),
)
_INNER = click.option(
    "--inner",
    type=click.Choice(["auto", "sigla", "support"]),
    default="auto",
    help="What the numbers at a Newick tree's inner nodes are.",
)


@click.command()
@reads_collation
@click.option("--method", metavar="NAME", help="mdl (the default), mst, arborescence, rhm or ncd.")
@click.option("--bootstrap", type=int, metavar="N", help="The fewest replicates for support.")
@click.option("--seed", type=int, help="The same seed gives the same stemma.")
@_options(*knowledge.CONSTRAINTS, *knowledge.LOCI, _OUTPUTS)
def stemma(variants: pd.DataFrame, file: str, out: Paths, plot: str | None, **options: Any) -> None:
    """Infer the family tree of the witnesses in FILE.

    FILE is a collation (a table, TEI apparatus, CollateX output, NEXUS, PHYLIP or FASTA), or a
    folder with a .txt transcription for each witness.
    """
    _check_out(out)
    _deliver(stemmata.stemma(variants, **knowledge.arguments(variants, file, options)), out, plot)


@click.command()
@reads_collation
@click.argument("edges", metavar="STEMMA")
@_options(_INNER, *knowledge.LOCI, _OUTPUTS)
def score(
    variants: pd.DataFrame,
    file: str,
    edges: str,
    inner: str,
    out: Paths,
    plot: str | None,
    **options: Any,
) -> None:
    """Price anyone's STEMMA of the collation in FILE, in the bits of the mdl method.

    STEMMA is DOT, GraphML, Newick, NEXUS, a table of edges, or a folder that --out wrote.
    """
    _check_out(out)
    known = knowledge.arguments(variants, file, options)
    _deliver(stemmata.score(variants, _hypothesis(edges, inner), **known), out, plot)


@click.command()
@reads_collation
@click.argument("edges", metavar="STEMMA...", nargs=-1, required=True)
@_options(_INNER, *knowledge.LOCI, TABLE_OUT)
def compare(
    variants: pd.DataFrame, file: str, edges: Paths, inner: str, out: str | None, **options: Any
) -> None:
    """Price stemmata of the collation in FILE side by side, and test each against the shortest.

    Each STEMMA is as for score.
    """
    _inputs().check_out([out], CELL_FORMATS)
    hypotheses = {path: _hypothesis(path, inner) for path in edges}
    known = knowledge.arguments(variants, file, options)
    _give(stemmata.compare(variants, hypotheses, **known), out)


@click.command()
@click.argument("result")
@_OUTPUTS
def show(result: str, out: Paths, plot: str | None) -> None:
    """Print the stemma saved in the folder RESULT, and write or draw it."""
    _check_out(out)
    _deliver(_saved(result), out, plot)


@click.command()
@click.argument("result")
@click.option("--node", multiple=True, metavar="NAME", help="A witness, or a family's top.")
@TABLE_OUT
def evidence(result: str, node: Paths, out: str | None) -> None:
    """List the readings for and against each copy in the stemma saved in the folder RESULT."""
    saved = _saved(result)
    if unknown := [name for name in node if name not in saved.nodes.index]:
        raise InputError(
            f"--node {listing(unknown)} is not in the stemma. "
            f"Choose from {listing(saved.nodes.index, 20)}."
        )
    table = saved.evidence()
    _give(table[table["node"].isin(node)].reset_index(drop=True) if node else table, out)


def _table_command(name: str, take: Callable[[Stemma], pd.DataFrame], text: str) -> click.Command:
    @click.command(name, help=f"{text}, by the stemma saved in the folder RESULT.")
    @click.argument("result")
    @TABLE_OUT
    def command(result: str, out: str | None) -> None:
        _give(take(_saved(result)), out)

    return command


def _saved(folder: str) -> Stemma:
    if not Path(folder).expanduser().is_dir() or not isinstance(result := load(folder), Stemma):
        raise InputError(f"{folder} holds no stemma. Give a folder that 'stemma --out' wrote.")
    return result


def _hypothesis(path: str, inner: str) -> Stemma | pd.DataFrame:
    return _saved(path) if Path(path).expanduser().is_dir() else read_stemma(path, inner=inner)


def _inputs() -> Source:
    values = [click.get_current_context().params.get(name) or () for name in _INPUTS]
    paths = [path for each in values for path in ([each] if isinstance(each, str) else each)]
    return Source(tuple(filter(knowledge.exists, paths)), {})


def _check_out(out: Paths) -> None:
    """Before the search, refuse a path that names no format or would replace an input."""
    if pictures := [path for path in out if path.lower().endswith(plots.FORMATS)]:
        raise InputError(f"--out {pictures[0]} names a picture. For that, use --plot.")
    _inputs().check_out(out, tuple(STEMMA_FORMATS), folder=True)


def _deliver(result: Stemma, out: Paths, plot: str | None) -> None:
    """Files come first, since a reader of the summary such as `head` may close the pipe."""
    try:
        for path in out:
            (result.save if is_folder(path) else result.write)(path)
        if plot:
            result.plot(plot)
    finally:
        click.echo(result.summary())


def _give(table: pd.DataFrame, out: str | None) -> None:
    """A list of sigla or loci becomes one cell, as --families takes it."""
    lists = table.columns.intersection(["witnesses", "loci"])
    write_table(table.assign(**{name: table[name].map(_joined) for name in lists}), out)


def _joined(names: list[Any]) -> str:
    csv.writer(line := io.StringIO(), lineterminator="").writerow(names)
    return line.getvalue()


COMMANDS = (
    stemma,
    score,
    compare,
    show,
    evidence,
    _table_command("families", attrgetter("families"), "List the families with their support"),
    _table_command("ancestry", attrgetter("ancestry"), "List who may descend from whom"),
    _table_command("shifts", Stemma.shifts, "List where a copy changes exemplar"),
    _table_command("archetype", Stemma.archetype, "Give the archetype's readings"),
)
