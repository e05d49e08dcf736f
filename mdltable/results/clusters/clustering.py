"""A clustering as tables, and what it can do with more rows."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from mdltable.arrays import Bools, Floats, Ints
from mdltable.atomic import PathLike
from mdltable.codes.clusters.mixture.model import Mixture
from mdltable.codes.clusters.mixture.rounding import check_reach
from mdltable.codes.clusters.placement import Placement, members
from mdltable.errors import InputError, check_count, counted, listing
from mdltable.results.clusters import streams
from mdltable.results.clusters.account import Account, updated_account
from mdltable.results.clusters.description import central_places, describe
from mdltable.results.clusters.gaps import filled_frame, suspect_table, tidied
from mdltable.results.clusters.pieces import Pieces
from mdltable.results.result import Result, make_ledger
from mdltable.search.clusters.mdl.fit import Goal
from mdltable.table.clusters.cells import Scale, check_rows
from mdltable.table.clusters.coordinates import coordinates
from mdltable.table.clusters.labels import row_labels
from mdltable.table.clusters.weights import row_weights
from mdltable.table.columns import MASK
from mdltable.table.mask import list_in

MOST_CLUSTERS_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Clustering(Result, kind="clustering"):
    """The linear manifold clusters of a table of cells.

    Attributes
    ----------
    assignments
        By the input's index: `cluster`, `distance` from its manifold in normalised units, `bits`,
        `outlier` (a value looks wrong), the `probability` of its cluster, and `novel` (the fit has
        seen no rows there). Only "lmclus" gives an outlier the cluster −1.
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
    _pieces: Pieces
    # For each row of `assignments`: its piece, its likeliest pieces, and their chances.
    _votes: tuple[Ints, Ints, Floats] | None

    @classmethod
    def from_account(
        cls, account: Account, scale: Scale, frame: pd.DataFrame, options: Mapping[str, Any]
    ) -> Self:
        """Lay out a model and the rows of `frame` as tables."""
        pieces, placement, found = account.pieces, account.placement, coordinates(frame)
        return cls(
            ledger=make_ledger(account.ledger),
            options=options,
            assignments=_assigned(pieces, placement, account.novel, frame.index),
            **_cluster_tables(pieces, scale),
            places=found and pd.DataFrame({"lat": found[0], "lon": found[1]}, index=frame.index),
            _scale=scale,
            _pieces=pieces,
            _votes=(placement.cluster, placement.voters, placement.chances),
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
        values = self._read(new)
        placement = self._pieces.model.place(values)
        return _assigned(
            self._pieces, placement, self._pieces.extents.novel(values, placement), new.index
        )

    def probabilities(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The chance that each row belongs to each cluster, in a column for each.

        They assume that it belongs to one; `predict` says if it is `novel`. A Dask dataframe gives
        a lazy one.
        """
        if _is_dask(frame):
            return self._by_partition(Clustering.probabilities, frame)
        voters, chances = self._pieces.model.votes(self._read(frame))
        table = np.zeros((len(frame), len(self.clusters)))
        np.add.at(table, (np.arange(len(frame))[:, None], self._pieces.cluster_of(voters)), chances)
        table /= table.sum(axis=1, keepdims=True)
        return pd.DataFrame(table, index=frame.index, columns=self.clusters.index)

    def impute(self, frame: pd.DataFrame, quantile: float | None = None) -> pd.DataFrame:
        """A copy of `frame` with each gap in the fit's columns predicted, in the input's units.

        A gap gets its expected value, or the `quantile` under which that share of true values
        should lie. Values that are present stay exactly as they are, and the mask drops what was
        filled. A Dask dataframe gives a lazy one.
        """
        if quantile is not None and not (isinstance(quantile, Real) and 0 < quantile < 1):
            raise InputError(f"quantile={quantile!r} must lie between 0 and 1, such as 0.05.")
        if _is_dask(frame):
            return self._by_partition(partial(_impute_partition, quantile=quantile), frame)
        values, model = self._read(frame), self._pieces.model
        if quantile is None:
            guesses = self._scale.restored(model.complete(values))
        else:
            guesses = self._scale.restored(model.predictor.complete(values, float(quantile)))
            guesses = tidied(guesses, self.options["eps"] * self._scale.ranges)
        return filled_frame(frame, self._scale.columns, np.isnan(values), guesses)

    def suspects(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The values that look wrong, worst first, by the index of their row.

        Each has its `column`, its `value`, what was `expected` from the rest of the row, and the
        `bits` by which it is likelier to be an error than to be right, if errors were common.
        """
        bits, expected = self._pieces.model.predictor.suspects(self._read(frame))
        return suspect_table(frame, self._scale.columns, bits, self._scale.restored(expected))

    def merge(self, n_clusters: int) -> "Clustering":
        """The same fit with its clusters gathered into `n_clusters`, largest first.

        Nothing is refitted, and a smaller count only joins the clusters of a larger one. The finer
        clusters live on inside, so `bits`, distances, flags and predictions stay as they were.
        """
        if (count := check_count("n_clusters", n_clusters, 1)) > len(self.clusters):
            raise InputError(
                f"n_clusters={count} exceeds the {counted(len(self.clusters), 'cluster')} of this "
                "fit, and merging makes fewer. Fit again with n_clusters=."
            )
        pieces = self._pieces.merged(count) if count < len(self.clusters) else self._pieces
        numbers = np.full(len(self.clusters) + 1, -1)
        numbers[self._pieces.clusters] = pieces.clusters
        rows = self.assignments.assign(cluster=numbers[self.assignments["cluster"]])
        if self._votes is not None:
            rows["probability"] = pieces.probability(*self._votes)
        tables = _cluster_tables(pieces, self._scale)
        options = {**self.options, "merged": count}
        return replace(self, assignments=rows, **tables, options=options, _pieces=pieces)

    def describe(self) -> pd.DataFrame:
        """Each cluster for a reader: `size`, `dimension`, where it `lies`, and what `changes`.

        `lies` gives the centre in the columns that most set the cluster apart. `changes` gives what
        a step of one deviation along each of the first three axes does, with semicolons between
        axes. Both are in the input's units, and a run of months is told by its least and greatest.
        With `places`, `lat` and `lon` are those of the cluster's most central row on the globe.
        """
        table = self.clusters.iloc[:, :2]
        if self.places is not None:
            table = table.join(central_places(self.places, self.assignments["cluster"].to_numpy()))
        return table.assign(
            **describe(self._pieces.manifolds, table["size"].to_numpy(), self._scale)
        )

    def update(self, new: pd.DataFrame, weights: Any = None) -> "Clustering":
        """A new result whose clusters have adapted to more rows, without the old rows.

        Clusters keep their numbers, and new ones open where that saves bits, up to the fit's
        `n_clusters`. Columns keep their normalising ranges. `assignments` covers `new` alone.
        `size` and `bits` count all rows so far; the earlier rows' bits are an estimate.
        `weights` are as for `cluster`; by default the fit's, if those were "area" or a column.
        """
        if not isinstance(self._pieces.model, Mixture):
            raise InputError(
                f"A {self.options['method']!r} fit cannot be updated. Fit with method='mdl', or "
                "cluster the old and new rows together."
            )
        values = self._read(new)
        check_rows(new)
        check_reach(values, self.options["eps"], self._scale.columns)
        scale = replace(self._scale, signed=self._scale.signed | self._scale.signed_in(values))
        given = row_weights(new, self.options.get("weights") if weights is None else weights)
        account = updated_account(self._pieces, values, given, scale, self._goal)
        return self.from_account(account, scale, new, self.options)

    def encode(self, frame: pd.DataFrame, index: bool = True) -> bytes:
        """The model and the fit's columns of `frame` as bytes, which `mdltable.decode` reads.

        Decoded rows err by at most `eps` (root mean square, in normalised units), and none by
        more than √3·`eps`. Gaps stay gaps. With `index=False` the rows' names are left out.

        For the table that an "mdl" fit was made from, the length is `bits`, the index aside. The
        clusters of "lmclus" and "kmeans" are written in the "mdl" code, so theirs differs.
        """
        values = self._read(frame)
        return streams.encode(
            self._pieces.model, self._scale, self._goal, values, frame.index if index else None
        )

    def coordinates(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Where each row lies along its manifold: `cluster`, then `axis_0`, `axis_1` and so on.

        They are in normalised units from the centre, along the directions in `axes`, and null
        past the cluster's dimension. Gaps count as `impute` fills them.
        """
        values, manifolds = self._read(frame), self._pieces.manifolds
        labels = self._pieces.cluster_of(self._pieces.model.place(values).cluster)
        filled = self._pieces.model.complete(values)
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

    def to_xarray(self, cells: pd.DataFrame | None = None) -> Any:
        """`assignments` as maps in an xarray Dataset, with `clusters`. `cells` can give places."""
        from mdltable.exports.clusters.grid import to_dataset

        return to_dataset(self, self.places if cells is None else cells)

    def to_netcdf(self, path: PathLike, cells: pd.DataFrame | None = None) -> None:
        """Write `assignments` as maps, with `clusters`. `cells` can supply the places."""
        from mdltable.exports.clusters.grid import write_grid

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

    def _read(self, frame: pd.DataFrame) -> Floats:
        """A frame's normalised values. Absurd ones are drawn in, so that squares are finite."""
        with np.errstate(over="ignore"):
            values, farthest = self._scale.read(frame), min(1e30 * self.options["eps"], 1e150)
        return values.clip(-farthest, farthest, out=values)

    def _by_partition(self, method: Callable[..., pd.DataFrame], frame: Any) -> pd.DataFrame:
        """A method mapped over a Dask dataframe. Workers get the model without the fitted rows."""
        bare = replace(self, assignments=self.assignments.iloc[:0].copy(), places=None, _votes=None)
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
        arrays = self._pieces.arrays()
        numbers = np.concatenate([array.ravel() for array in arrays.values()], dtype=float)
        tables = {"assignments": self.assignments, "clusters": self.clusters, "axes": self.axes}
        if self.places is not None:
            tables["places"] = self.places
        if self._votes is not None:
            piece, voters, chances = self._votes
            parts = (
                pd.DataFrame(voters).add_prefix("piece_"),
                pd.DataFrame(chances, dtype=float).add_prefix("chance_"),
            )
            tables["votes"] = pd.concat([pd.DataFrame({"piece": piece}), *parts], axis=1)
        return {**tables, "model": pd.DataFrame({"number": numbers})}

    def _facts(self) -> dict[str, Any]:
        shapes = {name: array.shape for name, array in self._pieces.arrays().items()}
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
        sizes, bits = clusters.iloc[:, 0].to_numpy(), clusters.iloc[:, 2].to_numpy()
        votes = None
        if "votes" in tables:
            voters, chances = (
                tables["votes"].filter(like=stem).to_numpy() for stem in ("piece_", "chance_")
            )
            votes = tables["votes"]["piece"].to_numpy(), voters, chances
        return cls(
            assignments=tables["assignments"],
            clusters=clusters,
            axes=axes,
            places=tables.get("places"),
            _scale=scale,
            _pieces=Pieces.from_arrays(arrays, sizes, bits, base["options"]["eps"]),
            _votes=votes,
            **base,
        )


def _assigned(pieces: Pieces, placement: Placement, novel: Bools, index: pd.Index) -> pd.DataFrame:
    facts = {
        "cluster": pieces.cluster_of(placement.cluster),
        "distance": placement.distance,
        "bits": placement.bits,
        "outlier": placement.outlier,
        "probability": pieces.probability(placement.cluster, placement.voters, placement.chances),
        "novel": novel,
    }
    return pd.DataFrame(facts, index=index)


def _cluster_tables(pieces: Pieces, scale: Scale) -> dict[str, Any]:
    """The tables `clusters` and `axes`."""
    manifolds = pieces.manifolds
    dimensions = np.array([manifold.dimension for manifold in manifolds])
    facts = {
        "size": pieces.totals(pieces.sizes),
        "dimension": dimensions,
        "bits": pieces.totals(pieces.bits),
    }
    centres = scale.restored(np.array([manifold.centre for manifold in manifolds]))
    cluster, axis = np.nonzero(np.arange(len(scale.columns)) < dimensions[:, None])
    spreads = np.concatenate([each.spreads[: each.dimension] for each in manifolds])
    loadings = np.vstack([each.axes[: each.dimension] for each in manifolds])
    return {
        "clusters": _beside(facts, centres, scale.columns).rename_axis(index="cluster"),
        "axes": _beside(
            {"cluster": cluster, "axis": axis, "spread": spreads}, loadings, scale.columns
        ),
    }


def _on_partition(
    method: Callable[..., pd.DataFrame], fit: Clustering, rows: pd.DataFrame
) -> pd.DataFrame:
    """Dask turns a column of lists into their text, so a mask is read back first."""
    if MASK in rows.columns:
        rows = rows.assign(mask=pd.Series(map(list_in, rows[MASK]), rows.index, dtype=object))
    return method(fit, rows)


def _impute_partition(fit: Clustering, rows: pd.DataFrame, quantile: float | None) -> pd.DataFrame:
    """Partitions must agree on their types, so a column that could hold a gap becomes floats."""
    filled = fit.impute(rows, quantile)
    whole = [*rows.select_dtypes(np.integer).columns] if MASK not in rows.columns else []
    kept = [name for name in whole if isinstance(rows[name].dtype, np.dtype)]
    return filled.astype({name: float for name in fit.columns if name not in kept})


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
