"""`mdltable cluster`, and the commands that use the fit that it saves."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import pandas as pd

from mdltable import clusters, datasets
from mdltable.cli.cells import (
    FIT_FORMATS,
    MAP,
    STREAM,
    TABLE_OUT,
    Source,
    given,
    is_folder,
    load_fit,
    placed,
    reads_cells,
    write_bytes,
    write_fit,
    write_table,
)
from mdltable.cli.collations import Command
from mdltable.errors import InputError, listing
from mdltable.exports.clusters.cells import CELL_FORMATS
from mdltable.results.clusters import streams
from mdltable.results.clusters.clustering import Clustering
from mdltable.table.clusters import seasons

_FIT = click.argument("fit")
_BATCHES = click.option(
    "--batches", is_flag=True, help="Take a Parquet file in batches, as a folder is."
)
_WEIGHTS = click.option(
    "--weights", metavar="COLUMN", help="How much each row counts: a column, or 'area'."
)
_PLOT = click.option(
    "--plot", metavar="FILE", help="Draw the clusters in a .svg, .pdf or .png file."
)
_FIT_OUT = click.option(
    "--out",
    multiple=True,
    metavar="PATH",
    help=f"A folder for the whole fit, {', '.join(CELL_FORMATS)} for the assignments, .nc for a "
    f"map, or {STREAM} for the encoded table.",
)


def _in_units(command: Command) -> Command:
    """The options that pick the columns and set their units and precision."""
    options = [
        click.option("--columns", multiple=True, metavar="GLOB", help="The data columns."),
        click.option(
            "--field", "fields", multiple=True, metavar="GLOB", help="Columns that share a range."
        ),
        click.option(
            "--normalize/--no-normalize", default=None, help="Give each field a range of 1."
        ),
        click.option("--eps", type=float, help="The error allowed in a row; 0.001 by default."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@reads_cells
@click.option("--method", metavar="NAME", help="mdl, lmclus or kmeans.")
@_in_units
@click.option("--n-clusters", type=int, metavar="N", help="How many; by default, the bits decide.")
@click.option("--max-dim", type=int, metavar="N", help="The highest dimension of a manifold.")
@click.option("--seed", type=int, help="The same seed gives the same clusters.")
@_WEIGHTS
@click.option("--best-bound", type=float, help="lmclus: the goodness that a split must reach.")
@click.option("--sampling-factor", type=float, help="lmclus: trials as a share of the rows.")
@click.option("--min-cluster-size", type=int, metavar="N", help="lmclus: the fewest rows.")
@click.option("--merge", type=int, metavar="N", help="Gather the clusters into this many.")
@click.option("--crosstab", metavar="COLUMN", help="Count each cluster's rows by this label.")
@_BATCHES
@_FIT_OUT
@_PLOT
def cluster(
    source: Source,
    merge: int | None,
    crosstab: str | None,
    batches: bool,
    out: tuple[str, ...],
    plot: str | None,
    **options: Any,
) -> None:
    """Find the linear manifold clusters of the cells in FILE...

    A file is a table or NetCDF. A folder of Parquet files is fitted on a sample, and assigned in
    batches to a .parquet file given as --out.
    """
    if plot:
        from mdltable.plots import check_path

        check_path(plot)
    if dataset := source.dataset(batches):
        if crosstab:
            raise InputError("--crosstab needs a table that fits in memory. Leave it out.")
        source.check_out(out, (".parquet",), folder=True)
        fit = datasets.cluster_parquet(dataset, **given(options))
        fit = fit if merge is None else fit.merge(merge)
        for path in out:
            fit.save(path) if is_folder(path) else datasets.predict_parquet(fit, dataset, path)
        _report(fit, pd.DataFrame(), (), plot)
        return
    source.check_out(out, FIT_FORMATS, folder=True)
    cells = source.read()
    labels = _label_column(cells, crosstab) if crosstab else None
    fit = clusters.cluster(cells.drop(columns=crosstab or []), **given(options))
    fit = fit if merge is None else fit.merge(merge)
    _report(fit, cells, out, plot)
    if labels is not None:
        click.echo(f"\n{fit.crosstab(labels).to_string()}")


@click.command("score-clusters")
@reads_cells
@click.option("--by", required=True, metavar="COLUMN", help="The column of labels.")
@_in_units
@_FIT_OUT
def score_clusters(source: Source, by: str, out: tuple[str, ...], **options: Any) -> None:
    """Price a partition of the cells in FILE..., such as Köppen zones, in bits."""
    source.check_out(out, FIT_FORMATS, folder=True)
    cells = source.read()
    fit = clusters.score(cells, by, **given(options))
    _report(fit, cells, out)
    click.echo(f"\n{fit.ledger.to_string(index=False, float_format='{:,.0f}'.format)}")


@click.command()
@_FIT
@reads_cells
@click.option("--coordinates", is_flag=True, help="Add each row's place along its manifold.")
@_BATCHES
@TABLE_OUT
def predict(source: Source, fit: str, coordinates: bool, batches: bool, out: str | None) -> None:
    """Assign the cells in FILE... to the clusters saved in the folder FIT."""
    source.check_out([out], CELL_FORMATS)
    saved = load_fit(fit)
    if dataset := source.dataset(batches):
        if coordinates or not out or not out.lower().endswith(".parquet"):
            raise InputError("A dataset needs --out with a .parquet file, and no --coordinates.")
        datasets.predict_parquet(saved, dataset, out)
        return
    cells = source.read()
    table = saved.predict(cells)
    if coordinates:
        table = table.assign(**saved.coordinates(cells))
    write_table(placed(table, cells), out)


@click.command()
@_FIT
@reads_cells
@TABLE_OUT
def probabilities(source: Source, fit: str, out: str | None) -> None:
    """Give the chance of each cluster saved in the folder FIT, for each cell in FILE..."""
    source.check_out([out], CELL_FORMATS)
    saved, cells = load_fit(fit), source.read()
    write_table(placed(saved.probabilities(cells).rename(columns=str), cells), out)


@click.command()
@_FIT
@reads_cells
@click.option("--quantile", type=float, help="Such as 0.05; by default, the expected value.")
@TABLE_OUT
def impute(source: Source, fit: str, quantile: float | None, out: str | None) -> None:
    """Fill the gaps in FILE... from the clusters saved in the folder FIT."""
    source.check_out([out], CELL_FORMATS)
    write_table(load_fit(fit).impute(source.read(), quantile), out)


@click.command()
@_FIT
@reads_cells
@TABLE_OUT
def suspects(source: Source, fit: str, out: str | None) -> None:
    """List the values in FILE... that look wrong to the clusters saved in the folder FIT."""
    source.check_out([out], CELL_FORMATS)
    saved, cells = load_fit(fit), source.read()
    table = saved.suspects(cells)
    write_table(table.rename_axis(index="row") if table.index.names == [None] else table, out)


@click.command()
@_FIT
@click.option("--n-clusters", type=int, required=True, metavar="N", help="How many to keep.")
@click.option(
    "--out",
    multiple=True,
    metavar="PATH",
    help=f"A folder for the whole fit, {', '.join(CELL_FORMATS)} for the assignments, or .nc.",
)
@_PLOT
def merge(fit: str, n_clusters: int, out: tuple[str, ...], plot: str | None) -> None:
    """Gather the clusters saved in the folder FIT into fewer, with no refit.

    FIT stays as it is, unless --out names it.
    """
    Source((), {}).check_out(out, (*CELL_FORMATS, MAP), folder=True)
    merged = load_fit(fit).merge(n_clusters)
    places = merged.assignments[[]] if merged.places is None else merged.places
    _report(merged, places.drop(columns=places.index.names, errors="ignore"), out, plot)


@click.command()
@_FIT
@TABLE_OUT
def describe(fit: str, out: str | None) -> None:
    """Tell where each cluster saved in the folder FIT lies, and what changes along it."""
    Source((), {}).check_out([out], CELL_FORMATS)
    write_table(load_fit(fit).describe(), out)


@click.command("align-seasons")
@reads_cells
@click.option("--columns", multiple=True, metavar="GLOB", help="By default, all runs of months.")
@TABLE_OUT
def align_seasons(source: Source, columns: tuple[str, ...], out: str | None) -> None:
    """Move the months of the southern cells in FILE... by six."""
    source.check_out([out], CELL_FORMATS)
    write_table(seasons.align_seasons(source.read(), columns or None), out)


@click.command()
@_FIT
@reads_cells
@_WEIGHTS
@_FIT_OUT
def update(source: Source, fit: str, weights: str | None, out: tuple[str, ...]) -> None:
    """Adapt the clusters saved in the folder FIT to the new cells in FILE...

    FIT stays as it is, unless --out names it.
    """
    source.check_out(out, FIT_FORMATS, folder=True)
    saved, cells = load_fit(fit), source.read()
    _report(saved.update(cells, weights), cells, out)


@click.command()
@_FIT
@reads_cells
@click.option(
    "--out", required=True, metavar="FILE", help=f"The stream, usually ending in {STREAM}."
)
def encode(source: Source, fit: str, out: str) -> None:
    """Write the cells in FILE..., with the clusters saved in the folder FIT, as a byte stream."""
    source.check_out([out], (Path(out).suffix.lower(),))
    saved, cells = load_fit(fit), source.read()
    write_bytes(blob := saved.encode(cells), out)
    click.echo(
        f"{len(cells):,} rows in {len(blob):,} bytes, {8 * len(blob) / len(cells):,.1f} bits a row"
    )


@click.command()
@click.argument("stream", type=click.Path(exists=True, dir_okay=False))
@TABLE_OUT
def decode(stream: str, out: str | None) -> None:
    """Turn the file STREAM, which encode wrote, back into a table."""
    Source((stream,), {}).check_out([out], CELL_FORMATS)
    write_table(streams.decode(Path(stream).read_bytes()), out)


def _label_column(cells: pd.DataFrame, name: str) -> "pd.Series[Any]":
    if name not in cells.columns:
        raise InputError(f"--crosstab: there is no column {name!r} among {listing(cells, 30)}.")
    return cells[name]


def _report(
    fit: Clustering, cells: pd.DataFrame, out: Iterable[str], plot: str | None = None
) -> None:
    # Files come first, since a reader of the summary such as `head` may close the pipe.
    try:
        for path in out:
            write_fit(fit, cells, path)
        if plot:
            fit.plot(plot)
    finally:
        click.echo(fit.summary())


COMMANDS = (
    cluster,
    score_clusters,
    predict,
    probabilities,
    impute,
    suspects,
    merge,
    describe,
    align_seasons,
    update,
    encode,
    decode,
)
