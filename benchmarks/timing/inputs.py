"""The inputs: written once to a folder each, then loaded as the names that the calls use."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from cells import FIELDS, mixture_by_bic, normalised, one_thread
from harness import data_folder

import mdltable as mdl
from timing.features import PLAIN_SIZES

DISTINCT_TEXTS = 10
DATED = '<origDate when="1200"/></witness>'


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
    found = variants.mdl.stemma()
    found.save(folder / "stemma")
    found.write(folder / "stemma.nwk")
    write_texts(folder, variants.drop(columns="mask"))
    if size in PLAIN_SIZES:
        variants.mdl.write_variants(folder / "variants.nex")
        variants.mdl.write_variants(folder / "variants.xml")
        dated = (folder / "variants.xml").read_text("utf-8").replace("</witness>", DATED)
        (folder / "dated.xml").write_text(dated.replace("<app ", '<app type="spelling" '), "utf-8")


def write_texts(folder: Path, plain: pd.DataFrame) -> None:
    """Each witness as a transcription, and as DNA with a base for each reading."""
    (folder / "texts").mkdir(exist_ok=True)
    codes = factorized(plain)
    bases = np.where(codes < 0, "N", np.array(list("ACGT"))[codes % 4])
    with (folder / "dna.fasta").open("w") as fasta:
        for siglum, words, row in zip(plain.index, plain.to_numpy(na_value=""), bases, strict=True):
            (folder / "texts" / f"{siglum}.txt").write_text(" ".join(words), "utf-8")
            print(f">{siglum}", "".join(row), sep="\n", file=fasta)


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
    save_maps(folder / "maps.nc", n_rows)


def save_maps(path: Path, n_rows: int, n_steps: int = 120, step: str = "MS") -> None:
    import xarray as xr

    values = np.random.default_rng(0).random((n_steps, n_rows // 100, 100), dtype=np.float32)
    axes = {
        "time": xr.date_range("1951", periods=n_steps, freq=step),
        "lat": np.linspace(-80, 80, n_rows // 100),
        "lon": np.arange(100.0),
    }
    xr.DataArray(values, axes, name="tmp", attrs={"units": "degC"}).to_netcdf(path)


def factorized(plain: pd.DataFrame) -> np.ndarray:
    return pd.factorize(plain.to_numpy().ravel())[0].reshape(plain.shape)


def imported(module: str, name: str):
    return lambda: getattr(import_module(module), name)


class Names(dict):
    """What a call may name. Each is made when first asked for, from the current folder."""

    def __init__(self) -> None:
        super().__init__(mdl=mdl, pd=pd, fields=FIELDS)
        self.update(factorized=factorized, one_thread=one_thread, mixture_by_bic=mixture_by_bic)
        self.makers = {
            "variants": lambda: mdl.read_variants("variants.csv"),
            "plain": lambda: self["variants"].drop(columns="mask"),
            "texts": lambda: [
                " ".join(row).encode() for row in self["plain"].to_numpy(na_value="")
            ],
            "dna": lambda: mdl.read_variants("dna.fasta"),
            "original": lambda: self["plain"].mode().iloc[0, ::10].dropna().to_dict(),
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
            "maps": lambda: self["xr"].load_dataset("maps.nc"),
            "xr": lambda: import_module("xarray"),
            "blob": Path("cells.mdl").read_bytes,
            "fitted": lambda: self["GaussianMixture"](34, max_iter=1).fit(self["values"][:2000]),
            "GaussianMixture": imported("sklearn.mixture", "GaussianMixture"),
            "csv": lambda: import_module("pyarrow.csv"),
            "zlib": lambda: import_module("zlib"),
            "dendropy": lambda: import_module("dendropy"),
            "pdist": imported("scipy.spatial.distance", "pdist"),
            "squareform": imported("scipy.spatial.distance", "squareform"),
            "minimum_spanning_tree": imported("scipy.sparse.csgraph", "minimum_spanning_tree"),
            "KMeans": imported("sklearn.cluster", "KMeans"),
            "KNNImputer": imported("sklearn.impute", "KNNImputer"),
            "IterativeImputer": imported(
                "sklearn.experimental.enable_iterative_imputer", "IterativeImputer"
            ),
            "ManifoldClusters": imported("mdltable.sklearn", "ManifoldClusters"),
            "ManifoldImputer": imported("mdltable.sklearn", "ManifoldImputer"),
        }

    def __missing__(self, name: str) -> object:
        self[name] = self.makers[name]()
        return self[name]
