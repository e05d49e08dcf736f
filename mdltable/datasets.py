"""Parquet datasets larger than memory: fitted on a sample, and assigned in batches."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mdltable.arrays import Floats
from mdltable.atomic import PathLike, staged
from mdltable.clusters import checked_options, cluster_values, scaling_options
from mdltable.errors import InputError, check_count
from mdltable.parallel import progress
from mdltable.readers.arrow import parquet_frames
from mdltable.results.clusters.clustering import Clustering
from mdltable.search.clusters.mdl.sample import SEARCHED_ROWS
from mdltable.table.clusters.cells import (
    Fields,
    Scale,
    canonical_order,
    measurement_columns,
    measurements,
    row_hashes,
)
from mdltable.table.clusters.coordinates import coordinate_names
from mdltable.table.clusters.weights import weight_columns
from mdltable.table.columns import Patterns

_BATCH_ROWS = 1 << 16

# Some rows: the columns that are only carried along, and the measurements.
Part = tuple[pd.DataFrame, Floats]


def cluster_parquet(
    source: PathLike,
    out: PathLike | None = None,
    *,
    sample: int = SEARCHED_ROWS,
    columns: Patterns | None = None,
    fields: Fields | None = None,
    normalize: bool = True,
    weights: str | None = None,
    **options: Any,
) -> Clustering:
    """Cluster a Parquet file, or a folder of them, in memory that does not grow with its rows.

    Parameters
    ----------
    source
        The dataset. Folders named `key=value` are read, but their keys are no columns.
    out
        A Parquet file for every row's assignment, as `predict_parquet` writes it.
    sample
        How many rows to fit. They are drawn by their values, so the order and the division into
        files do not matter. The rows with each column's extremes join them, which makes the
        normalising ranges those of the whole dataset.
    columns, fields, normalize, weights, **options
        As for `cluster`, but `weights` can only be "area" or the name of a column.

    Returns
    -------
    Clustering
        The fit to the sample, which its `assignments`, sizes and bits describe.
    """
    settings = checked_options(**options) | scaling_options(fields, normalize)
    size, batches = check_count("sample", sample, 1), _batches(source, "sampling")
    if out is not None:
        _check_apart(source, out)
    first = next(batches)
    if not isinstance(weights, str | None):
        raise InputError("weights= for a dataset must be 'area' or the name of a column.")
    aside = weight_columns(first, weights)
    picked = measurement_columns(first, columns, aside)
    carried = [*coordinate_names(first.columns), *aside]
    parts = ((batch[carried], measurements(batch, picked)) for batch in chain([first], batches))
    places, values = _sampled(parts, size)
    scale = Scale.of(values, picked, fields, normalize)
    fit = cluster_values(places, scale, scale.normalized(values), settings, weights)
    if out is not None:
        predict_parquet(fit, source, out)
    return fit


def predict_parquet(fit: Clustering, source: PathLike, out: PathLike) -> None:
    """Assign the rows of a Parquet dataset, a batch at a time, and write them to one Parquet file.

    It has the rows in the dataset's order, with their index (or else their number), latitude and
    longitude, and the columns of `predict`. It is written whole or not at all.
    """
    import pyarrow.parquet as pq

    _check_apart(source, out)
    tables = (
        pa.Table.from_pandas(_places(batch).assign(**fit.predict(batch)), preserve_index=True)
        for batch in _batches(source, "assigning")
    )
    first = next(tables)
    with staged(out) as draft, pq.ParquetWriter(draft, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _batches(source: PathLike, label: str) -> Iterator[pd.DataFrame]:
    """The dataset's rows, in at least one frame. Rows without names are numbered throughout."""
    import pyarrow.dataset as ds

    n_rows = 0
    try:
        files = ds.dataset(Path(source).expanduser(), format="parquet").files
        for frame in progress(parquet_frames(files, _BATCH_ROWS), label):
            n_rows += len(frame)
            yield frame
    except (OSError, pa.ArrowException) as error:
        raise InputError(
            f"Cannot read {source} as Parquet ({error}). Give a Parquet file, or a folder of them."
        ) from error
    if not n_rows:
        raise InputError(f"{source} has no rows. Give a Parquet file, or a folder of them.")


def _places(batch: pd.DataFrame) -> pd.DataFrame:
    return batch[coordinate_names(batch.columns)]


def _sampled(parts: Iterator[Part], size: int) -> Part:
    """The rows that `_drawn` would take from all the parts together."""
    held, n_waiting = [_drawn([next(parts)], size)], 0
    bounds = _bounds(held[0][1], size)
    for places, values in parts:
        last, lows, highs = bounds
        wanted = (row_hashes(values) <= last) | ((values <= lows) | (values >= highs)).any(axis=1)
        held.append((places[wanted], values[wanted]))
        if (n_waiting := n_waiting + int(wanted.sum())) > size:
            held, n_waiting = [_drawn(held, size)], 0
            bounds = _bounds(held[0][1], size)
    return _drawn(held, size)


def _bounds(values: Floats, size: int) -> tuple[np.uint64, Floats, Floats]:
    """What a later row must reach to displace one of these: the last hash, or a column's end."""
    last = np.sort(row_hashes(values))[size - 1] if len(values) >= size else ~np.uint64(0)
    lows = np.fmin.reduce(values, initial=np.inf)
    return last, lows, np.fmax.reduce(values, initial=-np.inf)


def _drawn(parts: list[Part], size: int) -> Part:
    """The first rows in canonical order, and those with each column's least and greatest value."""
    places, values = pd.concat([part[0] for part in parts]), np.vstack([part[1] for part in parts])
    if len(values) <= size:
        return places, values
    order = canonical_order(values)
    shuffled = values[order]
    lows = np.nan_to_num(shuffled, nan=np.inf).argmin(axis=0)
    highs = np.nan_to_num(shuffled, nan=-np.inf).argmax(axis=0)
    kept = np.unique(np.concatenate([order[:size], order[lows], order[highs]]))
    return places.iloc[kept], values[kept]


def _check_apart(source: PathLike, out: PathLike) -> None:
    if Path(out).expanduser().resolve().is_relative_to(Path(source).expanduser().resolve()):
        raise InputError(f"{out} would become part of the dataset {source}. Write it elsewhere.")
