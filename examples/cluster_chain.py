"""From monthly climate with gaps to clusters, a map, the gaps filled, and a compressed file."""

from pathlib import Path

import mdltable as mdl

cells = mdl.read_cells(Path(__file__).parent / "data" / "climate.csv")
fit = cells.mdl.cluster(fields=["t*", "p*"], eps=0.005)
print(fit)
print(fit.crosstab(cells["zone"]))
print(cells.pipe(fit.impute).groupby(fit.assignments["cluster"])[["t01", "t07"]].mean().round(1))

blob = fit.encode(cells, index=False)
print(f"{fit.bits:,.0f} bits claimed; the file has {8 * len(blob):,}")

fit.plot("output/map.png", labels=cells["zone"])
