"""Test an editor's stemma against ours: which is shorter, and where the other loses."""

from pathlib import Path

import pandas as pd

import mdltable as mdl

data = Path(__file__).parent / "data"
variants = mdl.read_variants(data / "collation.csv")

# An editor who is right in all but one place: W03 was copied from W10, not from W09.
edges = mdl.read_stemma(data / "true_stemma.csv")
edges.loc[edges["child"] == "W03", "parent"] = "W09"

stemmata = {"editor": variants.mdl.score(edges), "ours": variants.mdl.stemma(root="W04")}

ledgers = pd.DataFrame({name: s.ledger.set_index("part")["bits"] for name, s in stemmata.items()})
ledgers.loc["total"] = ledgers.sum()
print(ledgers.round())

copies = pd.DataFrame(
    {name: s.edges.groupby("child")["bits"].sum() for name, s in stemmata.items()}
)
copies = copies.reindex(variants.index).dropna().eval("loss = editor - ours")
print(copies.nlargest(3, "loss").round())
print(f"Sign similarity: {mdl.sign_similarity(*stemmata.values()):.2f}")
