"""Manifold clusters of a table of cells: the functions behind `df.mdl`, which check their input."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.rounding import check_reach
from mdltable.errors import (
    InputError,
    LimitError,
    check_choice,
    check_count,
    check_positive,
    listing,
)
from mdltable.results.clusters.account import Account, mixture_account, partition_account
from mdltable.results.clusters.clustering import Clustering
from mdltable.search.clusters.kmeans import kmeans
from mdltable.search.clusters.lmclus import lmclus
from mdltable.search.clusters.mdl.fit import (
    MOST_NUMBERS,
    Goal,
    find_mixture,
    labelled_mixture,
    one_blas_thread,
)
from mdltable.table.clusters.cells import (
    Fields,
    Scale,
    canonical_order,
    check_rows,
    field_patterns,
    measurement_columns,
    measurements,
)
from mdltable.table.clusters.labels import row_labels
from mdltable.table.clusters.weights import row_weights, weight_columns
from mdltable.table.columns import Patterns, plain_names

METHODS = ("mdl", "lmclus", "kmeans")
# The "mdl" code factorises each cluster's scatter matrix at every step of the search.
MOST_MDL_COLUMNS = 500


def cluster(
    frame: pd.DataFrame,
    method: str = "mdl",
    columns: Patterns | None = None,
    fields: Fields | None = None,
    normalize: bool = True,
    eps: float = 0.001,
    n_clusters: int | None = None,
    max_dim: int | None = None,
    seed: int = 0,
    *,
    weights: Any = None,
    best_bound: float | None = None,
    sampling_factor: float | None = None,
    min_cluster_size: int | None = None,
) -> Clustering:
    """Find the linear manifold clusters that write the table in the fewest bits.

    Rows with gaps are fitted and assigned on the values that they have.

    Parameters
    ----------
    frame
        One row for each cell. A value is missing if it is null or the mask names it.
    method
        "mdl" chooses the clusters and their dimensions by the length of a code that `encode`
        writes. "lmclus" is Haralick and Harpaz's method, and "kmeans" the usual one; both are
        priced in Haralick's inexact code.
    columns
        Names or glob patterns. By default, every numeric column but latitude and longitude.
    fields
        Groups of columns that share one normalising range, each a pattern or a list of names,
        such as `["t*", "p*"]`. Any other column is a field of its own.
    normalize
        Whether to divide each field by its range, greatest less least.
    eps
        The root-mean-square length of a row's error: in normalised units, or in the data's own
        if `normalize` is false.
    n_clusters
        How many clusters to make; fewer only if the rows cannot fill them. "lmclus" takes it as
        the number to expect, and makes no more.
    max_dim
        The highest dimension of a manifold.
    seed
        The same seed gives the same result, whatever the row order or the number of threads.
    weights
        For "mdl" only, how much each row counts: "area" for the cosine of its latitude, the name of
        a column, which then is no data column, a Series or a list. Only their ratios matter.
    best_bound, sampling_factor, min_cluster_size
        For "lmclus" only: the goodness that a split must reach, the most trials for one as a
        share of its rows, and the fewest rows in a cluster.

    Returns
    -------
    Clustering
        With the largest cluster first.

    Raises
    ------
    InputError
        For repeated names, text among the numbers, infinities, a row or column with no value, a
        faulty mask or a bad argument. The message names the place and the remedy.
    """
    options = checked_options(
        method,
        eps,
        n_clusters,
        max_dim,
        seed,
        best_bound=best_bound,
        sampling_factor=sampling_factor,
        min_cluster_size=min_cluster_size,
    )
    scale, values = _normalized(frame, columns, fields, normalize, weight_columns(frame, weights))
    return cluster_values(
        frame, scale, values, options | scaling_options(fields, normalize), weights
    )


def score(
    frame: pd.DataFrame,
    labels: Any,
    eps: float = 0.001,
    columns: Patterns | None = None,
    fields: Fields | None = None,
    normalize: bool = True,
) -> Clustering:
    """Price anyone's partition of the rows in the bits of the "mdl" method.

    Each group gets the shape and dimension that suit it, and no row is moved.

    Parameters
    ----------
    frame, eps, columns, fields, normalize
        As for `cluster`. Give the same ones to compare with a fit.
    labels
        The name of a column, which then is no data column; a Series, matched by index; a list in
        the rows' order; or a `Clustering`. Rows with a null label form one group.

    Returns
    -------
    Clustering
        Its clusters are the groups in sorted order, as `options["labels"]` lists them.
    """
    options = {
        "method": "score",
        "eps": check_positive("eps", eps),
        **scaling_options(fields, normalize),
    }
    aside: list[Hashable] = []
    if isinstance(labels, Clustering):
        labels = labels.assignments
    elif isinstance(labels, str | int):
        if labels not in frame.columns:
            raise InputError(
                f"labels: there is no column {labels!r} among {listing(frame, 30)}. "
                "To score the stemma in a file, pass mdl.read_stemma(path)."
            )
        aside, labels = [labels], frame[labels]
    scale, values = _normalized(frame, columns, fields, normalize, aside)
    numbers, names = _numbered(row_labels(labels, frame.index))
    _check_mixture(scale, values, options["eps"], len(names))
    order = canonical_order(values)
    values, goal = values[order], Goal(options["eps"], scale.ranges)
    account = mixture_account(
        values, *labelled_mixture(values, numbers[order], goal), scale, goal.eps
    )
    return Clustering.from_account(
        account.unsorted(order), scale, frame, options | {"labels": names}
    )


def checked_options(
    method: str = "mdl",
    eps: float = 0.001,
    n_clusters: int | None = None,
    max_dim: int | None = None,
    seed: int = 0,
    **peeling: Any,
) -> dict[str, Any]:
    """The options of `cluster` that steer the search, as plain values."""
    check_choice("method", method, METHODS)
    given = {name: value for name, value in peeling.items() if value is not None}
    if given and method != "lmclus":
        raise InputError(f"{next(iter(given))}= is for method='lmclus' only. Leave it out.")
    for name, value in given.items():
        whole = name == "min_cluster_size"
        given[name] = check_count(name, value, 1) if whole else check_positive(name, value)
    return {
        "method": method,
        "eps": check_positive("eps", eps),
        "n_clusters": None if n_clusters is None else check_count("n_clusters", n_clusters, 1),
        "max_dim": None if max_dim is None else check_count("max_dim", max_dim),
        "seed": check_count("seed", seed),
        **given,
    }


def cluster_values(
    frame: pd.DataFrame, scale: Scale, values: Floats, options: dict[str, Any], weights: Any = None
) -> Clustering:
    """Cluster the normalised `values` of a frame, which are sorted in place."""
    if (options["n_clusters"] or 0) > len(values):
        raise InputError(
            f"n_clusters={options['n_clusters']} exceeds the {len(values)} rows. Ask for fewer."
        )
    if weights is not None and options["method"] != "mdl":
        raise InputError("weights= is for method='mdl' only. Leave it out.")
    given = row_weights(frame, weights)
    order = canonical_order(values, given)
    values[:] = values.take(order, axis=0)
    account = _run(values, None if given is None else given[order], scale, options)
    named = {"weights": weights} if isinstance(weights, str | int) else {}
    return Clustering.from_account(account.unsorted(order), scale, frame, options | named)


@one_blas_thread
def _run(values: Floats, weights: Floats | None, scale: Scale, options: dict[str, Any]) -> Account:
    method, eps = options["method"], options["eps"]
    steering = {name: options[name] for name in options.keys() - {"method", "fields", "normalize"}}
    if method == "mdl":
        _check_mixture(scale, values, eps, options["n_clusters"] or 1)
        return mixture_account(
            values,
            *find_mixture(values, Goal(ranges=scale.ranges, **steering), weights),
            scale,
            eps,
        )
    check_reach(values, eps, scale.columns)
    if method == "lmclus":
        return partition_account(values, lmclus(values, **steering), eps, has_noise=True)
    del steering["max_dim"]
    return partition_account(values, kmeans(values, **steering), eps, has_noise=False)


def _normalized(
    frame: pd.DataFrame,
    columns: Patterns | None,
    fields: Fields | None,
    normalize: bool,
    aside: list[Hashable],
) -> tuple[Scale, Floats]:
    check_rows(frame)
    picked = measurement_columns(frame, columns, aside)
    values = measurements(frame, picked)
    scale = Scale.of(values, picked, fields, normalize)
    return scale, scale.normalized(values)


def scaling_options(fields: Fields | None, normalize: bool) -> dict[str, Any]:
    """The options that set the units, as plain values."""
    return {"fields": field_patterns(fields) or None, "normalize": bool(normalize)}


def _check_mixture(scale: Scale, values: Floats, eps: float, n_clusters: int) -> None:
    n_columns = len(scale.columns)
    if n_columns > MOST_MDL_COLUMNS:
        raise LimitError(
            f"The table has {n_columns:,} columns, and the 'mdl' code takes {MOST_MDL_COLUMNS}. "
            "Pick fewer with columns=, or use method='lmclus'."
        )
    if n_clusters > (most := MOST_NUMBERS // n_columns**2):
        raise LimitError(
            f"{n_clusters:,} clusters are too many: {n_columns} columns allow {most:,}. Use fewer."
        )
    check_reach(values, eps, scale.columns)


def _numbered(labels: "pd.Series[Any]") -> tuple[Ints, list[Hashable]]:
    """Each label's number in sorted order, with null last, and the labels as plain values."""
    numbers, names = pd.factorize(labels, sort=True)
    plain = plain_names(names)
    if (numbers < 0).any():
        return np.where(numbers < 0, len(plain), numbers), [*plain, None]
    return numbers, plain
