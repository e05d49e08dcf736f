"""Call phangorn on a collation through rpy2, and price its tree beside our stemma."""

from rpy2.robjects.packages import importr

import mdltable as mdl

phangorn = importr("phangorn")

variants = mdl.simulate.tradition(n_witnesses=16, n_loci=800, seed=1).variants
stemma = variants.mdl.stemma()

alignment = mdl.r.to_phydat(variants)
joined = phangorn.NJ(mdl.r.to_dist(variants.mdl.distances()))

for name, tree in {"stemma": mdl.r.to_phylo(stemma), "neighbour joining": joined}.items():
    steps = phangorn.parsimony(tree, alignment, method="sankoff")[0]
    bits = variants.mdl.score(mdl.r.from_phylo(tree)).bits
    print(f"{name}: {steps:.0f} steps, {bits:,.0f} bits")
