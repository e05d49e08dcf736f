"""LMCLUS and k-means against scikit-learn, and the inexact code's choice of dimension."""

from dataclasses import replace

import numpy as np
import pandas as pd
from harness import data_folder, report, seconds
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import mdltable as mdl
from mdltable.codes.clusters.inexact import price
from mdltable.codes.clusters.moments import Moments
from mdltable.codes.clusters.subspace import Partition
from mdltable.search.clusters.principal import Fitter

PAPER = {"n_clusters": 34, "best_bound": 0.4, "sampling_factor": 0.1, "min_cluster_size": 150}


def climate():
    cells = pd.read_parquet(data_folder() / "climate" / "climate_1deg.parquet")
    fields = [cells.filter(regex=rf"^{field}\d").to_numpy() for field in "tp"]
    values = np.hstack([(field - field.mean()) / np.ptp(field) for field in fields])

    def agreement(labels):
        return normalized_mutual_info_score(cells["koppen"].astype(str), labels)

    mixture = GaussianMixture(34, random_state=0)
    peer = seconds(lambda: mixture.fit(values), repeats=1)
    rows = [
        {
            "method": "GaussianMixture(34)",
            "NMI": agreement(mixture.predict(values)),
            "seconds": peer,
        }
    ]
    for method, options in [("lmclus", PAPER), ("kmeans", {"n_clusters": 34})]:
        fits = []

        def run(method=method, options=options, fits=fits):
            fits.append(cells.mdl.cluster(method, fields=["t*", "p*"], seed=len(fits), **options))

        time = seconds(run, repeats=5)
        scores = [agreement(fit.assignments["cluster"]) for fit in fits]
        rows.append(
            {
                "method": method,
                "NMI": f"{min(scores):.3f}–{max(scores):.3f}",
                "seconds": time,
                "share of the mixture's time": time / peer,
                "bits a cell": np.mean([fit.bits for fit in fits]) / len(cells),
            }
        )
    report("LMCLUS and k-means on 1° climate, five seeds, one thread", rows)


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


def main():
    # Threads slow the mixture's small matrix products, which would flatter the ratio.
    with threadpool_limits(1):
        climate()
    recovery()
    dimension()


if __name__ == "__main__":
    main()
