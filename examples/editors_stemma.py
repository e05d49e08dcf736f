"""Test an editor's stemma against ours: whether it loses by more than chance, and where."""

from pathlib import Path

import mdltable as mdl

data = Path(__file__).parent / "data"
variants = mdl.read_variants(data / "collation.csv")

# An editor who is right in all but one place: W03 was copied from W10, not from W09.
edges = mdl.read_stemma(data / "true_stemma.csv")
edges.loc[edges["child"] == "W03", "parent"] = "W09"

ours = variants.mdl.stemma(root="W04")
verdict = variants.mdl.compare({"editor": edges, "ours": ours})
print(verdict.round(3))
print(variants.loc[["W03", "W10", "W09"], verdict.loc["editor", "loci"]])
print(f"Sign similarity: {mdl.sign_similarity(ours, edges):.2f}")
