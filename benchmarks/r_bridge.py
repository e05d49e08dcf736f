"""What the R bridges cost, and Hamming distances from R beside phangorn's.

Needs Rscript on PATH with the R package installed. `--peer` adds phangorn, which takes a minute.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from harness import data_folder, report, seconds

import mdltable as mdl

SIZES = [(200, 2000), (1000, 5000)]


def in_r(setup: str, *calls: str, repeats: int = 3) -> list[float]:
    """The shortest time of each call, in one R session that uses this Python."""
    timings = [f"min(replicate({repeats}, system.time({call})[[3]]))" for call in calls]
    code = f"library(mdltable); {setup}; cat('\\n', {', '.join(timings)})"
    variables = {**os.environ, "RETICULATE_PYTHON": sys.executable}
    done = subprocess.run(
        ["Rscript", "-e", code], env=variables, check=True, stdout=subprocess.PIPE
    )
    return [float(word) for word in done.stdout.splitlines()[-1].split()]


def quoted(path: Path) -> str:
    return json.dumps(str(path))


def row(call: str, table: str, python: float, r: float) -> dict[str, object]:
    times = {"Python, s": python, "R, s": r, "Extra, s": r - python}
    return {"Call": call, "Input": table, **{name: f"{s:.2f}" for name, s in times.items()}}


def stemma_rows(variants, table: str, setup: str, methods: list[str]) -> list[dict[str, object]]:
    from_r = in_r(
        f"x <- {setup}", *(f"stemma(x, '{method}', seed = 0)" for method in methods), repeats=2
    )
    return [
        row(f'`stemma("{method}")`', table, seconds(lambda m=method: variants.mdl.stemma(m), 2), r)
        for method, r in zip(methods, from_r, strict=True)
    ]


def overhead() -> None:
    path = data_folder() / "traditions" / "heinrichi_aligned.tsv"
    both = ["mdl", "mst"]
    rows = stemma_rows(mdl.read_variants(path), "Heinrichi", f"read_variants({quoted(path)})", both)
    for (n, loci), methods in zip(SIZES, [both, ["mst"]], strict=True):
        setup = f"simulate_tradition({n}, {loci}, seed = 0)$variants"
        variants = mdl.simulate.tradition(n, loci).variants
        rows += stemma_rows(variants, f"{n:,} × {loci:,}", setup, methods)
    path = data_folder() / "climate" / "climate_1deg.parquet"
    cells = mdl.read_cells(path)
    fit = cells.mdl.cluster(fields=["t*", "p*"])
    calls = {
        "fit <<- cluster_cells(x, fields = c('t*', 'p*'), seed = 0)": (
            lambda: cells.mdl.cluster(fields=["t*", "p*"])
        ),
        "predict(fit, x)": lambda: fit.predict(cells),
    }
    from_r = in_r(f"x <- read_cells({quoted(path)})", *calls, repeats=2)
    for name, work, r in zip(["cluster_cells", "predict"], calls.values(), from_r, strict=True):
        rows.append(row(f"`{name}()`", "climate_1deg", seconds(work, 2), r))
    report("A call from R", rows)


def hamming(peer: bool) -> None:
    setup = (
        "frame <- simulate_tradition(2000, 5000, seed = 0)$variants; "
        "matrix <- as.matrix(frame[1:5000]); data <- phangorn::as.phyDat(frame); "
        "invisible(distances(data))"
    )
    inputs = {"phyDat": "data", "matrix": "matrix", "data frame": "frame"}
    calls = {f"`distances()` of a {kind}": f"distances({name})" for kind, name in inputs.items()}
    if peer:
        calls["phangorn's `dist.hamming`"] = "phangorn::dist.hamming(data, exclude = 'pairwise')"
    times = in_r(setup, *calls.values(), repeats=1)
    rows = [{"Call": call, "Seconds": time} for call, time in zip(calls, times, strict=True)]
    report("Hamming distances from R, 2,000 × 5,000 with gaps", rows)


def main() -> None:
    overhead()
    hamming(peer="--peer" in sys.argv)


if __name__ == "__main__":
    main()
