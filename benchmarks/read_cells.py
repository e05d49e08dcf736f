"""`read_cells` against pyarrow's bare parser, and its growth with the input."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from harness import data_folder, report, seconds
from pyarrow import csv

from mdltable.readers.climate.cells import read_cells


def measurements(n_rows, n_columns):
    rng = np.random.default_rng(0)
    values = rng.normal(0, 20, (n_rows, n_columns)).round(2)
    values[rng.random(values.shape) < 0.1] = np.nan
    return pd.DataFrame(values).add_prefix("v")


def against_pyarrow(folder):
    tables = {
        "2,000 × 5,000, 10% missing": measurements(2000, 5000),
        "half-degree climate": pd.read_parquet(data_folder() / "climate" / "climate_05deg.parquet"),
    }
    rows, path = [], folder / "table.csv"
    for name, table in tables.items():
        table.to_csv(path, index=False)
        ours, peer = seconds(lambda: read_cells(path)), seconds(lambda: csv.read_csv(path))
        rows.append(
            {"table": name, "read_cells, s": ours, "pyarrow, s": peer, "ratio": ours / peer}
        )
    report("read_cells against pyarrow.csv.read_csv", rows)


def save_maps(path, n_rows):
    values = np.random.default_rng(0).random((120, n_rows // 100, 100), dtype=np.float32)
    axes = {
        "time": xr.date_range("1951", periods=120, freq="MS"),
        "lat": np.linspace(-80, 80, n_rows // 100),
        "lon": np.arange(100.0),
    }
    xr.DataArray(values, axes, name="tmp", attrs={"units": "degC"}).to_netcdf(path)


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
        against_pyarrow(Path(folder))
        growth(Path(folder))


if __name__ == "__main__":
    main()
