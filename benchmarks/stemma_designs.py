"""Other designs of the copying code, on random parts of the real traditions.

    python benchmarks/stemma_designs.py

Each design changes some constants. The last row takes, for each tradition, the design that did
best on the other four: it shows how much of the default's score comes from being chosen on these.
"""

from unittest.mock import patch

import numpy as np
import pandas as pd
from harness import report
from stemma_cases import real, subsets

from mdltable.codes.stemmata.copying import constants, scribes

SEED, PARTS = 490_000, 10
DESIGNS = {
    "the default": {},
    "no tempering": {"MOST_EVENTS": np.inf},
    "every repeat is an event": {"HABIT": 0.0},
    "accidentals count in full": {"ACCIDENTAL": 1.0},
    "no transcriber's noise": {"NOISE": constants.NOISE - 3, "NOISE_FLOOR": 0.0},
    "mending is free to learn": {"FRAGILITY_SPREAD": 3.0},
    "scribes are even": {"EVENNESS": np.full(5, 8.0)},
    "any long edge may be a run": {"RUNS": np.full(5, 0.6)},
    "half of the forks are lost": {"LOSS": np.full(6, 0.5)},
}


def main() -> None:
    cases = [part for case in real(True) for part in subsets(case, PARTS, SEED)]
    scores = {"the spanning tree": [case.spanning for case in cases]}
    for name, changes in DESIGNS.items():
        with patch.dict(vars(constants), changes):
            scribes.copy_densities.cache_clear()
            scores[name] = [case.similarity(case.variants.mdl.stemma()) for case in cases]
    table = pd.DataFrame(scores).groupby([case.name for case in cases], sort=False).mean()
    ours = table[[*DESIGNS]]
    table["the best on the other four"] = [
        ours.loc[name, ours.drop(name).mean().idxmax()] for name in table.index
    ]
    table.loc["mean"] = table.mean()
    report("Sign similarity", table.T.round(1).reset_index(names="Design").to_dict("records"))


if __name__ == "__main__":
    main()
