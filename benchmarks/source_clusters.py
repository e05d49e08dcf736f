"""LMCLUS at its paper's settings and on simulated manifolds, and the inexact code's dimension."""

from dataclasses import replace

import numpy as np
from cells import FIELDS, SEEDS, read, run
from harness import report
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

import mdltable as mdl
from mdltable.codes.clusters.inexact import price
from mdltable.codes.clusters.moments import Moments
from mdltable.codes.clusters.subspace import Partition
from mdltable.search.clusters.principal import Fitter

PAPER = {"n_clusters": 34, "best_bound": 0.4, "sampling_factor": 0.1, "min_cluster_size": 150}


def climate():
    cells, rows = read(), []
    for seed in SEEDS:
        fit = cells.mdl.cluster("lmclus", fields=FIELDS, seed=seed, **PAPER)
        agreement = normalized_mutual_info_score(
            cells["koppen"].astype(str), fit.assignments["cluster"]
        )
        rows.append({"seed": seed, "clusters": len(fit.clusters), "NMI with Köppen": agreement})
        rows[-1]["bits a cell, inexact code"] = fit.bits / len(cells)
    report("LMCLUS on the 1° climate, at the settings of its paper", rows)


def recovery():
    cases = {
        "dimensions 1, 2, 3": {},
        "20 rows each": {"sizes": 20},
        "crossing": {"crossing": True},
        "10% outliers": {"outliers": 0.1},
        "half the values missing": {"missing": 0.5},
        "two noise-free skew lines": {"dimensions": [1, 1], "n_columns": 3, "noise": 0},
    }
    rows = []
    for name, options in cases.items():
        scores, right = [], 0
        for seed in range(100, 110):
            cells = mdl.simulate.manifolds(**options, seed=seed)
            fit = cells.mdl.cluster("lmclus")
            scores.append(adjusted_rand_score(cells["label"], fit.assignments["cluster"]))
            right += sorted(fit.clusters["dimension"]) == options.get("dimensions", [1, 2, 3])
        rows.append({"case": name, "mean ARI": np.mean(scores), "dimensions right, of 10": right})
    report("LMCLUS with defaults on simulated manifolds", rows)


def dimension():
    values = mdl.simulate.manifolds(1000, 5, noise=0.1).filter(like="x").to_numpy()
    rows = []
    for eps in (0.1, 0.01, 0.001):
        manifold = Fitter(values, eps, 9).manifold(Moments.of(values))
        fits = [
            Partition(np.zeros(1000, int), (replace(manifold, dimension=m),)) for m in range(10)
        ]
        bits = np.array([sum(price(values, fit, eps).ledger.values()) for fit in fits])
        excess = {f"M = {m}": round(bits[m] - bits.min()) for m in range(1, 10)}
        rows.append({"eps": eps, "least bits": bits.min(), **excess})
    report("Bits over the least, for 1,000 rows on 5 of 10 dimensions", rows)


if __name__ == "__main__":
    run(climate, recovery, dimension)
