"""Checking what a picture of clusters is asked to show: labels, clusters and cells."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from mdltable.arrays import Ints
from mdltable.errors import InputError, check_count, listing
from mdltable.plots.lettering import printable
from mdltable.results.clusters.clustering import Clustering
from mdltable.table.clusters.labels import row_labels


@dataclass(frozen=True, eq=False)
class Classes:
    """What the labels are called, each row's class (−1 for none), and the classes' names."""

    title: str
    numbers: Ints
    names: list[str]

    @classmethod
    def of(cls, labels: Any, index: pd.Index, cells: pd.DataFrame | None) -> Self:
        """Read one label for each row of `index`, or the column of `cells` that `labels` names."""
        if isinstance(labels, str):
            if cells is None or labels not in cells:
                known = "" if cells is None else f" It has {listing(cells.columns[::-1])}."
                raise InputError(f"labels={labels!r} must name a column of cells=.{known}")
            labels = cells[labels]
        given = row_labels(labels, index)
        numbers, names = pd.factorize(given, sort=True)
        if not len(names):
            raise InputError("labels are all null. Give some rows a label, or leave labels= out.")
        whole = [int(name) if isinstance(name, float) and name % 1 == 0 else name for name in names]
        title = printable(["labels" if given.name is None else given.name])[0]
        return cls(title, numbers, printable(whole))


def chosen_clusters(fit: Clustering, clusters: Any, most: int | None) -> list[int]:
    """The clusters asked for, or else the `most` largest."""
    if clusters is None:
        return [
            int(each) for each in np.argsort(-fit.clusters["size"].to_numpy(), kind="stable")[:most]
        ]
    chosen = [check_count("clusters", each) for each in np.ravel(clusters).tolist()]
    if not chosen or max(chosen) >= len(fit.clusters):
        raise InputError(f"clusters={clusters!r} must be among 0 to {len(fit.clusters) - 1}.")
    return chosen


def needed_cells(cells: object, kind: str) -> pd.DataFrame:
    """The table, for a picture that cannot be drawn from the fit alone."""
    if not isinstance(cells, pd.DataFrame):
        raise InputError(
            f"kind={kind!r} needs the rows, which a fit does not keep. Pass the table as cells=."
        )
    return cells
