"""`read_cells` against the bare readers of pandas, pyarrow and xarray, and its growth."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from harness import data_folder, report, seconds
from pyarrow import csv
from timing.inputs import save_maps

from mdltable.readers.climate.cells import read_cells


def measurements(n_rows, n_columns):
    rng = np.random.default_rng(0)
    values = rng.normal(0, 20, (n_rows, n_columns)).round(2)
    values[rng.random(values.shape) < 0.1] = np.nan
    return pd.DataFrame(values).add_prefix("v")


def against_peers(folder):
    climate = data_folder() / "climate"
    half_degree = pd.read_parquet(climate / "climate_05deg.parquet")
    half_degree.to_csv(folder / "plain.csv", index=False)
    half_degree.to_csv(folder / "european.csv", index=False, sep=";", decimal=",")
    measurements(2000, 2000).to_csv(folder / "wide.csv", index=False)
    save_maps(folder / "monthly.nc", 50_000, 360, "MS")
    save_maps(folder / "daily.nc", 5000, 3650, "D")
    text = {"pandas": pd.read_csv, "pyarrow": lambda path: csv.read_csv(path).to_pandas()}
    maps = {"xarray": lambda path: xr.load_dataset(path).groupby("time.month").mean()}
    inputs = {
        "2,964 stations, CSV": (climate / "stations_climat_2019.csv", text),
        "65,069 cells, CSV": (folder / "plain.csv", text),
        "the same, decimal commas": (
            folder / "european.csv",
            {"pandas": lambda path: pd.read_csv(path, sep=";", decimal=",")},
        ),
        "the same, Parquet": (climate / "climate_05deg.parquet", {"pandas": pd.read_parquet}),
        "2,000 × 2,000, 10% missing, CSV": (folder / "wide.csv", text),
        "50,000 cells, 30 years by month": (folder / "monthly.nc", maps),
        "5,000 cells, 10 years by day": (folder / "daily.nc", maps),
    }
    rows = []
    for name, (path, peers) in inputs.items():
        readers = {"read_cells": read_cells, **peers}
        times = {who: round(1000 * seconds(partial(read, path))) for who, read in readers.items()}
        rows.append({"input": name, **times})
    report("read_cells against its peers, in milliseconds", rows)


def growth(folder):
    writers = {
        "csv": lambda path, n: measurements(n, 24).to_csv(path, index=False),
        "semicolon.csv": lambda path, n: measurements(n, 24).to_csv(path, sep=";", decimal=","),
        "parquet": lambda path, n: measurements(n, 24).to_parquet(path),
        "xlsx": lambda path, n: measurements(n // 10, 24).to_excel(path),
        "nc": save_maps,
    }
    rows = []
    for suffix, write in writers.items():
        path, times = folder / f"cells.{suffix}", []
        for n_rows in (5000, 50_000):
            write(path, n_rows)
            times.append(seconds(lambda path=path: read_cells(path)))
        small, large = times
        rows.append({"format": suffix, "small, s": small, "×10, s": large, "ratio": large / small})
    report("read_cells on 5,000 and 50,000 cells (workbooks: a tenth of that)", rows)


def main():
    with tempfile.TemporaryDirectory() as folder:
        against_peers(Path(folder))
        growth(Path(folder))


if __name__ == "__main__":
    main()
