"""Manifold clusters of a table of cells: the functions behind `df.mdl`, which check their input."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mdltable.codes.inexact import price
from mdltable.codes.subspace import NOISE, assign
from mdltable.errors import InputError, check_choice, check_count
from mdltable.results.clustering import Clustering
from mdltable.results.models import NearestManifold, Placement
from mdltable.search.kmeans import kmeans
from mdltable.search.lmclus import lmclus
from mdltable.table.cells import (
    Fields,
    Scale,
    canonical_order,
    check_rows,
    measurement_columns,
    measurements,
)
from mdltable.table.columns import Patterns

METHODS = ("mdl", "lmclus", "kmeans")


def cluster(
    frame: pd.DataFrame,
    method: str = "lmclus",
    columns: Patterns | None = None,
    fields: Fields | None = None,
    normalize: bool = True,
    eps: float = 0.001,
    n_clusters: int | None = None,
    max_dim: int | None = None,
    seed: int = 0,
    *,
    best_bound: float | None = None,
    sampling_factor: float | None = None,
    min_cluster_size: int | None = None,
) -> Clustering:
    """Find the linear manifold clusters that write the table in the fewest bits."""
    check_choice("method", method, METHODS)
    settings = {
        "eps": _positive("eps", eps),
        "n_clusters": _optional(check_count, "n_clusters", n_clusters, 1),
        "max_dim": _optional(check_count, "max_dim", max_dim),
        "seed": check_count("seed", seed),
    }
    peeling = {
        "best_bound": _optional(_positive, "best_bound", best_bound),
        "sampling_factor": _optional(_positive, "sampling_factor", sampling_factor),
        "min_cluster_size": _optional(check_count, "min_cluster_size", min_cluster_size, 1),
    }
    check_rows(frame)
    picked = measurement_columns(frame, columns)
    values = measurements(frame, picked)
    scale = Scale.of(values, picked, fields, normalize)
    values = scale.normalized(values)
    order = canonical_order(values)
    options = {"method": method, **settings, "normalize": normalize}
    if method == "lmclus":
        partition = lmclus(values[order], **settings, **peeling)
    else:
        del settings["max_dim"]
        partition = kmeans(values[order], **settings)
    back = np.argsort(order)
    cost = price(values[order], partition, eps)
    sizes = np.bincount(partition.labels[partition.labels != NOISE])
    model = NearestManifold(partition.manifolds, sizes, eps, method == "lmclus")
    _, distances, outlier = assign(values, partition.manifolds)
    placement = Placement(partition.labels[back], distances, cost.row_bits[back], outlier)
    totals = {"size": sizes, "bits": cost.cluster_bits}
    return Clustering.from_model(model, scale, frame, placement, totals, cost.ledger, options)


def _positive(argument: str, value: object) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) < np.inf:
        return float(value)
    raise InputError(f"{argument}={value!r} must be a finite number above 0.")


def _optional(check: Callable[..., Any], argument: str, value: object, *bounds: int) -> Any:
    return None if value is None else check(argument, value, *bounds)
