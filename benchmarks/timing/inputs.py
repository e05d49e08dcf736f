"""The inputs: written once to a folder each, then loaded as the names that the calls use."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from harness import data_folder

import mdltable as mdl

FIELDS = ["t*", "p*"]
DISTINCT_TEXTS = 10


def write_collations(folder: Path, size: str, n_witnesses: int, n_loci: int) -> None:
    if size == "identical":
        made = mdl.simulate.tradition(DISTINCT_TEXTS, n_loci)
        copies = made.variants.iloc[np.arange(DISTINCT_TEXTS, n_witnesses) % DISTINCT_TEXTS]
        names = pd.Index([f"C{n}" for n in range(len(copies))], name=copies.index.name)
        variants = pd.concat([made.variants, copies.set_axis(names)])
        copied = pd.DataFrame({"parent": copies.index, "child": names})
        edges = pd.concat([made.edges, copied])
    else:
        made = mdl.simulate.tradition(n_witnesses, n_loci)
        variants, edges = made.variants, made.edges
    variants.mdl.write_variants(folder / "variants.csv")
    edges[["parent", "child"]].to_csv(folder / "edges.csv", index=False)
    found = variants.mdl.stemma("mst")
    found.save(folder / "stemma")
    found.write(folder / "stemma.nwk")


def write_cells(folder: Path, size: str, n_rows: int, n_columns: int) -> None:
    if size == "wide":
        cells = mdl.simulate.manifolds(n_rows // 4, [1, 2, 3, 4], n_columns=n_columns)
        names = {name: f"{'tp'[n % 2]}{name}" for n, name in enumerate(cells.filter(regex="^x"))}
        cells = cells[[*names, "label"]].rename(columns=names)
    else:
        climate = pd.read_parquet(data_folder() / "climate" / "climate_05deg.parquet")
        cells = climate.sample(n_rows, random_state=0).sort_index().drop(columns="landcover")
        cells = cells.rename(columns={"koppen": "label"})
    cells["label"] = "zone " + cells["label"].astype(str)
    cells.to_csv(folder / "cells.csv", index=False)
    cells.to_parquet(folder / "cells.parquet", index=False)
    data = cells.filter(regex="^[tp]")
    holes = np.random.default_rng(0).random(data.shape) < 0.1
    cells.assign(**data.mask(holes)).to_parquet(folder / "gappy.parquet", index=False)
    cells = mdl.read_cells(folder / "cells.parquet")
    fit = cells.mdl.cluster(fields=FIELDS, n_clusters=4 if size == "wide" else 34)
    fit.save(folder / "fit")
    (folder / "cells.mdl").write_bytes(fit.encode(cells))


def factorized(plain: pd.DataFrame) -> np.ndarray:
    return pd.factorize(plain.to_numpy().ravel())[0].reshape(plain.shape)


def normalised(cells: pd.DataFrame) -> np.ndarray:
    fields = [cells.filter(regex=f"^{field}").to_numpy(float) for field in "tp"]
    return np.hstack([field / (np.nanmax(field) - np.nanmin(field)) for field in fields])


def one_thread(work, *arguments):
    """Threads slow a mixture's small matrix products, which would flatter us."""
    with import_module("threadpoolctl").threadpool_limits(1):
        return work(*arguments)


def imported(module: str, name: str):
    return lambda: getattr(import_module(module), name)


class Names(dict):
    """What a call may name. Each is made when first asked for, from the current folder."""

    def __init__(self) -> None:
        super().__init__(mdl=mdl, pd=pd, fields=FIELDS)
        self.update(factorized=factorized, one_thread=one_thread)
        self.makers = {
            "variants": lambda: mdl.read_variants("variants.csv"),
            "plain": lambda: self["variants"].drop(columns="mask"),
            "texts": lambda: [
                " ".join(row).encode() for row in self["plain"].to_numpy(na_value="")
            ],
            "edges": lambda: mdl.read_stemma("edges.csv"),
            "found": lambda: mdl.load("stemma"),
            "square": lambda: self["variants"].mdl.distances(),
            "tree": lambda: mdl.r.to_phylo(self["found"]),
            "alignment": lambda: mdl.r.to_phydat(self["variants"]),
            "cells": lambda: mdl.read_cells("cells.parquet"),
            "gappy": lambda: mdl.read_cells("gappy.parquet"),
            "values": lambda: normalised(self["cells"]),
            "holed": lambda: normalised(self["gappy"]),
            "fit": lambda: mdl.load("fit"),
            "blob": Path("cells.mdl").read_bytes,
            "mixture": lambda: self.mixture,
            "fitted": lambda: self.mixture(1).fit(self["values"][:2000]),
            "csv": lambda: import_module("pyarrow.csv"),
            "zlib": lambda: import_module("zlib"),
            "dendropy": lambda: import_module("dendropy"),
            "pdist": imported("scipy.spatial.distance", "pdist"),
            "squareform": imported("scipy.spatial.distance", "squareform"),
            "minimum_spanning_tree": imported("scipy.sparse.csgraph", "minimum_spanning_tree"),
            "KMeans": imported("sklearn.cluster", "KMeans"),
            "KNNImputer": imported("sklearn.impute", "KNNImputer"),
        }

    def __missing__(self, name: str) -> object:
        self[name] = self.makers[name]()
        return self[name]

    @staticmethod
    def mixture(max_iter: int):
        from sklearn.mixture import GaussianMixture

        return GaussianMixture(34, max_iter=max_iter, random_state=0)
