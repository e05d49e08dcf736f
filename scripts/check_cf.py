"""Check the NetCDF that mdltable writes with the IOOS Compliance Checker, at its strictest.

The checker is installed in an environment of its own, `.env-cf`.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from environments import ROOT, pip_install

import mdltable as mdl

CHECKER = ROOT / ".env-cf"


def write_samples(folder: Path) -> None:
    """Write a grid, and stations under each kind of name."""
    cells = mdl.simulate.climate(step=8)
    stations = cells.copy()
    stations[["lat", "lon"]] += np.random.default_rng(0).random((len(cells), 2))
    tables = {
        "grid": cells.set_index(["lat", "lon"]),
        "named": stations.rename(index="Sévérac {}".format),
        "numbered": stations,
        "shuffled": stations.sample(frac=1, random_state=0),
        "scattered": stations.set_index(["lat", "lon"]),
    }
    for name, table in tables.items():
        table.mdl.cluster("kmeans", n_clusters=3).to_netcdf(folder / f"{name}.nc")


def main() -> None:
    """Exit with the checker's status."""
    if not (program := CHECKER / "bin" / "compliance-checker").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", CHECKER], check=True)
        pip_install(CHECKER, "compliance-checker")
    with tempfile.TemporaryDirectory() as folder:
        write_samples(Path(folder))
        files = sorted(Path(folder).iterdir())
        sys.exit(subprocess.run([program, "--test=cf:1.8", "--criteria=strict", *files]).returncode)


if __name__ == "__main__":
    main()
