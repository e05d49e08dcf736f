"""From a collation to a stemma, its picture, and the readings behind one copy."""

from pathlib import Path

import mdltable as mdl

stemma = (
    mdl.read_variants(Path(__file__).parent / "data" / "collation.csv")
    .mdl.fold_case()
    .mdl.fold_punctuation()
    .mdl.drop_fragments(min_coverage=0.5)
    .mdl.stemma(root="W04")
)
print(stemma)
print(stemma.edges.sort_values("support").round(2).to_string(index=False))
print(stemma.evidence().query("node == 'W03'").head())

stemma.plot("output/stemma.svg")
stemma.write("output/stemma.nex")
