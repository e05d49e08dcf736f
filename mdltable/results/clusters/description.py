"""Clusters in words, and in the input's units."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.subspace import Manifold, moments_of
from mdltable.table.clusters.cells import Scale
from mdltable.table.clusters.series import find_series, is_monthly

_MOST_NAMED, _MOST_AXES = 4, 3
# A column that changes less than this share of the most that any does is left out.
_SLIGHT = 0.25


def describe(manifolds: Sequence[Manifold], sizes: Ints, scale: Scale) -> dict[str, list[str]]:
    """For each cluster, where it `lies` and what `changes` along its manifold."""
    whole = moments_of(manifolds, np.maximum(sizes, 0.5)).pooled()
    spreads = np.sqrt(whole.scatters[0].diagonal())
    topics = _topics(scale.columns)
    lies, changes = [], []
    for manifold in manifolds:
        centre, unusual = (
            scale.restored(manifold.centre),
            (manifold.centre - whole.centres[0]) / spreads,
        )
        named = _leading(topics, unusual)
        lies.append(
            ", ".join(
                _phrase(name, centre[topics[name]], scale.columns[topics[name]], "")
                for name in named
            )
        )
        axes = []
        for axis, spread in zip(
            manifold.axes, manifold.spreads[: min(manifold.dimension, _MOST_AXES)], strict=False
        ):
            step, named = axis * spread * scale.ranges, _leading(topics, axis, _SLIGHT)
            axes.append(
                ", ".join(
                    _phrase(name, step[topics[name]], scale.columns[topics[name]], "+")
                    for name in named
                )
            )
        changes.append("; ".join(axes))
    return {"lies": lies, "changes": changes}


def central_places(places: pd.DataFrame, labels: Ints) -> pd.DataFrame:
    """For each cluster, the place of the row nearest to its rows' mean direction on the globe."""
    lat, lon = np.radians(places.fillna(0).to_numpy().T)
    points = pd.DataFrame(
        np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    )
    points *= places.notna().all(axis=1).to_numpy()[:, None]
    nearest = (
        (points * points.groupby(labels).transform("mean")).sum(axis=1).groupby(labels).idxmax()
    )
    return places.iloc[nearest.to_numpy()].set_axis(nearest.index)


def _topics(columns: pd.Index) -> dict[str, list[int]]:
    """The places of each run of months, and of each other column alone."""
    runs = {
        stem: places
        for stem, places in find_series(list(columns)).items()
        if is_monthly(list(columns[places]))
    }
    taken = {place for places in runs.values() for place in places}
    return runs | {str(name): [place] for place, name in enumerate(columns) if place not in taken}


def _leading(topics: dict[str, list[int]], amounts: Floats, least: float = 0) -> list[str]:
    """The few topics with the largest amounts, in the table's order."""
    sizes = np.array([np.abs(amounts[places]).max() for places in topics.values()])
    largest = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_NAMED])
    return [[*topics][place] for place in largest if sizes[place] >= least * sizes.max()]


def _phrase(name: str, values: Floats, columns: pd.Index, sign: str) -> str:
    numbers = [
        np.format_float_positional(value, 3, fractional=False, trim="-", sign=bool(sign))
        for value in values
    ]
    if len(values) == 1:
        return f"{name} {numbers[0]}"
    low, high = int(values.argmin()), int(values.argmax())
    return f"{columns[low]} {numbers[low]} to {columns[high]} {numbers[high]}"
