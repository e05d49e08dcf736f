"""A clustering as tables, and what it can do with more rows."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from mdltable.arrays import Floats
from mdltable.atomic import PathLike
from mdltable.codes.clusters.mixture.model import Mixture
from mdltable.codes.clusters.placement import members
from mdltable.errors import InputError, counted, listing
from mdltable.results import streams
from mdltable.results.account import Account, updated_account
from mdltable.results.models import Model, NearestManifold
from mdltable.results.result import Result, make_ledger
from mdltable.search.clusters.mdl.fit import Goal
from mdltable.table.cells import Scale, check_rows
from mdltable.table.columns import MASK, data_columns
from mdltable.table.coordinates import coordinates
from mdltable.table.labels import row_labels
from mdltable.table.mask import list_in, read_mask, with_mask

MOST_CLUSTERS_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Clustering(Result, kind="clustering"):
    """The linear manifold clusters of a table of cells.

    Attributes
    ----------
    assignments
        By the input's index: `cluster`, `distance` from its manifold in normalised units, `bits`
        and `outlier`. Only "lmclus" gives an outlier the cluster −1.
    clusters
        By `cluster`: `size`, `dimension`, `bits` (its rows' and its model's), and the centre in
        the input's units.
    axes
        One row for each direction of a manifold, widest first: `cluster`, `axis` (from 0),
        `spread` (a standard deviation) and a loading for each column, in normalised units.
    places
        `lat` and `lon` of the rows of `assignments`, or None if the input had none.

    Notes
    -----
    In `clusters` and `axes`, a data column whose name is taken gains a final underscore.
    """

    assignments: pd.DataFrame
    clusters: pd.DataFrame
    axes: pd.DataFrame
    places: pd.DataFrame | None
    _scale: Scale
    _model: Model

    @classmethod
    def from_account(
        cls, account: Account, scale: Scale, frame: pd.DataFrame, options: Mapping[str, Any]
    ) -> Self:
        """Lay out a model and the rows of `frame` as tables."""
        model = account.model
        dimensions = np.array([manifold.dimension for manifold in model.manifolds])
        facts = {"size": account.sizes, "dimension": dimensions, "bits": account.cluster_bits}
        centres = scale.restored(np.array([manifold.centre for manifold in model.manifolds]))
        cluster, axis = np.nonzero(np.arange(len(scale.columns)) < dimensions[:, None])
        spreads = np.concatenate([each.spreads[: each.dimension] for each in model.manifolds])
        loadings = np.vstack([each.axes[: each.dimension] for each in model.manifolds])
        found = coordinates(frame)
        return cls(
            ledger=make_ledger(account.ledger),
            options=options,
            assignments=pd.DataFrame(vars(account.placement), index=frame.index),
            clusters=_beside(facts, centres, scale.columns).rename_axis(index="cluster"),
            axes=_beside(
                {"cluster": cluster, "axis": axis, "spread": spreads}, loadings, scale.columns
            ),
            places=found and pd.DataFrame({"lat": found[0], "lon": found[1]}, index=frame.index),
            _scale=scale,
            _model=model,
        )

    @property
    def columns(self) -> list[Hashable]:
        """The data columns that were clustered."""
        return self._scale.columns.tolist()

    @property
    def ranges(self) -> "pd.Series[float]":
        """For each data column, how many of its own units make one normalised unit."""
        return pd.Series(self._scale.ranges, index=self._scale.columns, name="range")

    def predict(self, new: pd.DataFrame) -> pd.DataFrame:
        """Assign rows to the clusters, on the values that they have, as in `assignments`.

        `new` needs the fit's columns, in the same units and any order. A Dask dataframe gives a
        lazy one, assigned by partition. For "lmclus" and "kmeans" the bits are Gaussian estimates.
        """
        if _is_dask(new):
            return self._by_partition(Clustering.predict, new)
        return pd.DataFrame(vars(self._model.place(self._scale.read(new))), index=new.index)

    def impute(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A copy of `frame` with each gap in the fit's columns predicted, in the input's units.

        Values that are present stay exactly as they are, and the mask drops what was filled.
        A Dask dataframe gives a lazy one.
        """
        if _is_dask(frame):
            return self._by_partition(Clustering.impute, frame)
        values = self._scale.read(frame)
        gaps = np.isnan(values)
        values, filled = self._scale.restored(self._model.complete(values)), frame.copy()
        for place, name in enumerate(self.columns):
            given = pd.to_numeric(frame[name], errors="coerce").to_numpy(float, na_value=np.nan)
            filled[name] = np.where(gaps[:, place], values[:, place], given)
        if MASK not in frame.columns:
            return filled
        every = data_columns(frame)
        still = np.zeros((len(frame), len(every)), dtype=bool)
        # Booleans for the fit's columns alone say nothing of the others.
        with suppress(InputError):
            still = read_mask(frame, every) & ~every.isin(self._scale.columns)
        return with_mask(filled, still, every).reindex(columns=frame.columns)

    def update(self, new: pd.DataFrame) -> "Clustering":
        """A new result whose clusters have adapted to more rows, without the old rows.

        Clusters keep their numbers, and new ones open where that saves bits, up to the fit's
        `n_clusters`. Columns keep their normalising ranges. `assignments` covers `new` alone.
        `size` and `bits` count all rows so far; the earlier rows' bits are an estimate.
        """
        if not isinstance(self._model, Mixture):
            raise InputError(
                f"A {self.options['method']!r} fit cannot be updated. Fit with method='mdl', or "
                "cluster the old and new rows together."
            )
        values = self._scale.read(new)
        check_rows(new)
        sizes, bits = self.clusters["size"].to_numpy(), self.clusters["bits"].to_numpy()
        account = updated_account(self._model, sizes, bits, values, self._scale, self._goal)
        return self.from_account(account, self._scale, new, self.options)

    def encode(self, frame: pd.DataFrame, index: bool = True) -> bytes:
        """The model and the fit's columns of `frame` as bytes, which `mdltable.decode` reads.

        Decoded rows err by at most `eps` (root mean square, in normalised units), and none by
        more than √3·`eps`. Gaps stay gaps. With `index=False` the rows' names are left out.

        For the table that an "mdl" fit was made from, the length is `bits`, the index aside. The
        clusters of "lmclus" and "kmeans" are written in the "mdl" code, so theirs differs.
        """
        values = self._scale.read(frame)
        return streams.encode(
            self._model, self._scale, self._goal, values, frame.index if index else None
        )

    def coordinates(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Where each row lies along its manifold: `cluster`, then `axis_0`, `axis_1` and so on.

        They are in normalised units from the centre, along the directions in `axes`, and null
        past the cluster's dimension. Gaps count as `impute` fills them.
        """
        values, manifolds = self._scale.read(frame), self._model.manifolds
        labels, filled = self._model.place(values).cluster, self._model.complete(values)
        along = np.full((len(values), max(each.dimension for each in manifolds)), np.nan)
        for rows, each in zip(members(labels, len(manifolds)), manifolds, strict=True):
            offsets = filled[rows] - each.centre
            along[rows, : each.dimension] = offsets @ each.axes[: each.dimension].T
        table = pd.DataFrame(along, index=frame.index).add_prefix("axis_")
        table.insert(0, "cluster", labels)
        return table

    def crosstab(self, labels: Any, normalize: bool = False) -> pd.DataFrame:
        """Count the rows of each cluster under each label, such as a Köppen zone.

        `labels` has one entry for each row of `assignments`: a Series is matched by index,
        anything else by position. Null labels are not counted. With `normalize`, each cluster's
        counts become shares.
        """
        given = row_labels(labels, self.assignments.index)
        return pd.crosstab(
            self.assignments["cluster"].reset_index(drop=True),
            given.reset_index(drop=True),
            normalize="index" if normalize else False,
        )

    def plot(self, *args: Any, **options: Any) -> Any:
        """Draw the clusters; see `mdltable.plots.plot_clustering`."""
        from mdltable.plots import plot_clustering

        return plot_clustering(self, *args, **options)

    def to_netcdf(self, path: PathLike, cells: pd.DataFrame | None = None) -> None:
        """Write `assignments` as maps, with `clusters`. `cells` can supply the places."""
        from mdltable.exports.grid import write_grid

        write_grid(self, path, self.places if cells is None else cells)

    def summary(self) -> str:
        """Counts, bits, the columns used, and the largest clusters."""
        n_rows, shown = len(self.assignments), self.clusters.iloc[:, :3]
        dimensions = self.clusters["dimension"].value_counts().sort_index()
        lines = [
            f"Clustering ({self.options['method']}): {counted(n_rows, 'row')}, "
            f"{counted(len(shown), 'cluster')}, "
            f"{counted(self.assignments['outlier'].sum(), 'outlier')}",
            f"{self.bits:,.0f} bits at eps {self.options['eps']:g}, "
            f"{self.bits / max(n_rows, shown['size'].sum()):,.1f} a row",
            f"{len(self.columns):,} columns: {listing(self.columns, 30)}",
            "Dimensions: " + ", ".join(f"{size} (×{count})" for size, count in dimensions.items()),
            "",
            shown.head(MOST_CLUSTERS_SHOWN)
            .reset_index()
            .to_string(index=False, float_format="{:,.0f}".format),
        ]
        if len(shown) > MOST_CLUSTERS_SHOWN:
            lines.append(f"and {len(shown) - MOST_CLUSTERS_SHOWN:,} more")
        return "\n".join(lines)

    def _by_partition(self, method: Callable[..., pd.DataFrame], frame: Any) -> pd.DataFrame:
        """A method mapped over a Dask dataframe. Workers get the model without the fitted rows."""
        bare = replace(self, assignments=self.assignments.iloc[:0].copy(), places=None)
        work = partial(_on_partition, method, bare)
        return cast("pd.DataFrame", frame.map_partitions(work, meta=work(frame._meta)))

    @property
    def _goal(self) -> Goal:
        limits = {name: self.options.get(name) for name in ("n_clusters", "max_dim")}
        return Goal(
            self.options["eps"], self._scale.ranges, seed=self.options.get("seed", 0), **limits
        )

    def _repr_html_(self) -> str:
        from mdltable.plots.notebook import clustering_html

        return clustering_html(self)

    def _tables(self) -> dict[str, pd.DataFrame]:
        arrays = self._model.arrays()
        numbers = np.concatenate([array.ravel() for array in arrays.values()], dtype=float)
        tables = {"assignments": self.assignments, "clusters": self.clusters, "axes": self.axes}
        if self.places is not None:
            tables["places"] = self.places
        return {**tables, "model": pd.DataFrame({"number": numbers})}

    def _facts(self) -> dict[str, Any]:
        shapes = {name: array.shape for name, array in self._model.arrays().items()}
        return {"scale": self._scale.to_json(), "model": shapes}

    @classmethod
    def _restore(cls, tables: dict[str, pd.DataFrame], facts: dict[str, Any], **base: Any) -> Self:
        scale, numbers = Scale.from_json(facts["scale"]), tables["model"]["number"].to_numpy()
        arrays = {}
        for name, shape in facts["model"].items():
            part, numbers = np.split(numbers, [int(np.prod(shape))])
            arrays[name] = part.reshape(shape).copy()
        # Arrow's column names are text, whatever they were.
        clusters, axes = (
            table.set_axis(_names(list(table.columns[:3]), scale.columns), axis=1)
            for table in (tables["clusters"], tables["axes"])
        )
        return cls(
            assignments=tables["assignments"],
            clusters=clusters,
            axes=axes,
            places=tables.get("places"),
            _scale=scale,
            _model=(Mixture if "slopes" in arrays else NearestManifold).from_arrays(arrays),
            **base,
        )


def _on_partition(
    method: Callable[..., pd.DataFrame], fit: Clustering, rows: pd.DataFrame
) -> pd.DataFrame:
    """Dask turns a column of lists into their text, so a mask is read back first."""
    if MASK in rows.columns:
        rows = rows.assign(mask=pd.Series(map(list_in, rows[MASK]), rows.index, dtype=object))
    return method(fit, rows)


def _is_dask(frame: object) -> bool:
    return hasattr(type(frame), "map_partitions")


def _beside(facts: Mapping[str, Any], numbers: Floats, columns: pd.Index) -> pd.DataFrame:
    """A table of `facts`, then one column of `numbers` for each data column."""
    table = pd.concat([pd.DataFrame(facts), pd.DataFrame(numbers)], axis=1)
    return table.set_axis(_names(list(facts), columns), axis=1)


def _names(reserved: list[str], columns: pd.Index) -> list[Hashable]:
    names: list[Hashable] = [*reserved]
    for column in columns.tolist():
        name = column
        while name in reserved or (name != column and name in columns):
            name += "_"
        names.append(name)
    return names
