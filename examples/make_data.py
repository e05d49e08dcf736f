"""Write the bundled example files, which are simulated, into the current folder."""

import mdltable as mdl

tradition = mdl.simulate.tradition(n_witnesses=12, n_loci=600, seed=0)
mdl.write_variants(tradition.variants, "collation.csv")
tradition.edges[["parent", "child", "kind"]].to_csv("true_stemma.csv", index=False)

cells = mdl.simulate.climate(step=4, missing=0.02, seed=0)
cells.drop(columns="mask").to_csv("climate.csv", index=False, float_format="%.1f")
