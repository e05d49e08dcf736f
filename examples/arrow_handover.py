"""Hand a result to another tool as Arrow tables, in memory and as files."""

from pathlib import Path

import pyarrow.feather

import mdltable as mdl

stemma = mdl.read_variants(Path(__file__).parent / "data" / "collation.csv").mdl.stemma()

# Any Arrow tool takes these tables. Here Arrow's own engine finds the least stable loci.
changes = stemma.to_arrow()["changes"]
counts = changes.group_by("locus").aggregate([("child", "count"), ("after", "distinct")])
print(*counts.sort_by([("child_count", "descending")]).slice(0, 3).to_pylist(), sep="\n")

# The files need no mdltable. In R: arrow::read_feather("output/stemma/edges.arrow")
stemma.save("output/stemma")
print(pyarrow.feather.read_table("output/stemma/edges.arrow").schema.remove_metadata())
