"""The "mdl" clusters: bits, speed, recovery, imputation, dirty data, and scale.

Name sections on the command line to run only those.
"""

import resource
import sys
from itertools import combinations

import numpy as np
import pandas as pd
from harness import data_folder, report, seconds
from sklearn.impute import KNNImputer
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import mdltable as mdl

FIELDS = ["t*", "p*"]
SEEDS = range(3)


def read(name="climate_1deg.parquet"):
    return mdl.read_cells(data_folder() / "climate" / name)


def normalized(cells):
    fields = [cells.filter(regex=rf"^{field}\d") for field in "tp"]
    return pd.concat(
        [each / (each.max(axis=None) - each.min(axis=None)) for each in fields], axis=1
    )


def bits():
    cells, rows = read(), []
    for seed in SEEDS:
        fit = cells.mdl.cluster(fields=FIELDS, seed=seed)
        blob = fit.encode(cells, index=False)
        decoded = mdl.decode(blob)[fit.columns].to_numpy()
        errors = np.linalg.norm((decoded - cells[fit.columns]) / fit.ranges, axis=1) / 0.001
        rows.append(
            {
                "seed": seed,
                "clusters": len(fit.clusters),
                "bits a cell in the file": 8 * len(blob) / len(cells),
                "with the index": 8 * len(fit.encode(cells)) / len(cells),
                "file less `bits`": round(8 * len(blob) - fit.bits),
                "RMS error / eps": np.sqrt(np.mean(errors**2)),
                "worst / eps": errors.max(),
            }
        )
    report("The encoded 1° climate at eps 0.001", rows)


def speed():
    cells = read()
    values = normalized(cells).to_numpy()
    # One thread is the faster for matrices this small.
    with threadpool_limits(1):
        peers = [
            seconds(lambda s=s: GaussianMixture(34, random_state=s).fit(values), 1) for s in SEEDS
        ]
    ours = [seconds(lambda s=s: cells.mdl.cluster(fields=FIELDS, seed=s), 2) for s in SEEDS]
    rows = [
        {"seed": seed, "GaussianMixture(34), s": peer, '"mdl", s': own, "ratio": own / peer}
        for seed, peer, own in zip(SEEDS, peers, ours, strict=True)
    ]
    report("One fit of the 1° climate", rows)


def million():
    """Run this alone for its memory, which is the peak of the whole process."""
    real, rng = normalized(read("climate_05deg.parquet")), np.random.default_rng(0)
    values = real.to_numpy()[rng.integers(len(real), size=1_000_000)]
    values += rng.normal(0, 0.001, values.shape)
    cells, fits = pd.DataFrame(values, columns=real.columns, copy=False), []
    time = seconds(lambda: fits.append(cells.mdl.cluster(fields=FIELDS)), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    row = {"clusters": len(fits[0].clusters), "seconds": time, "peak GB": peak}
    report("A million rows × 24: the 0.5° climate, redrawn with noise", [row])


def recovery():
    crossing = {"dimensions": [1, 2, 3, 4, 5], "crossing": True}
    cases = {
        "crossing, dimensions 1 to 5 in 10": crossing,
        "the same, 20% missing": {**crossing, "missing": 0.2},
        "the same, complete, twice the noise": {**crossing, "noise": 0.1},
        "one Gaussian blob": {"dimensions": [0], "sizes": 2000, "noise": 1},
        "20 rows a cluster": {"dimensions": [1, 2, 3], "sizes": 20},
        "10% outliers": {"dimensions": [1, 2, 3], "outliers": 0.1},
        "half the values missing": {"dimensions": [1, 2, 3], "missing": 0.5},
    }
    rows = []
    for name, options in cases.items():
        scores, right = [], 0
        for seed in range(100, 110):
            cells = mdl.simulate.manifolds(**options, seed=seed)
            fit = cells.mdl.cluster()
            labels = fit.assignments["cluster"].mask(fit.assignments["outlier"], -1)
            scores.append(adjusted_rand_score(cells["label"], labels))
            right += sorted(fit.clusters["dimension"]) == options["dimensions"]
        rows.append(
            {"case": name, "count and dimensions right, of 10": right, "least ARI": min(scores)}
        )
    report("Simulated manifolds, with defaults", rows)


def imputation():
    truth = normalized(read())
    hidden = np.random.default_rng(1).random(truth.shape) < 0.2
    gappy = truth.mask(hidden)
    guesses = {"KNNImputer": KNNImputer().fit_transform(gappy)}
    for name, options in {'"mdl"': {}, '"mdl", n_clusters=30': {"n_clusters": 30}}.items():
        guesses[name] = gappy.mdl.cluster(fields=FIELDS, **options).impute(gappy).to_numpy()
    errors = {
        name: np.sqrt(np.mean((each - truth.to_numpy())[hidden] ** 2))
        for name, each in guesses.items()
    }
    rows = [
        {"method": name, "RMSE": each, "ratio": each / errors["KNNImputer"]}
        for name, each in errors.items()
    ]
    report("The 1° climate with 20% of values hidden, in normalised units", rows)


def stations():
    cells, rows = read("stations_climat_2019.csv"), []
    heat, rain = (cells.filter(regex=rf"^{field}\d").max(axis=1) for field in "tp")
    for seed in SEEDS:
        found = cells.mdl.cluster(fields=FIELDS, seed=seed).assignments
        flags = {
            "over 45 °C": found["outlier"][heat > 45],
            "over 4,000 mm": found["outlier"][rain > 4000],
        }
        rows.append(
            {
                "seed": seed,
                "assigned": f"{(found['cluster'] >= 0).sum():,} of {len(cells):,}",
                "flagged": found["outlier"].sum(),
                **{name: f"{each.sum()} of {len(each)}" for name, each in flags.items()},
            }
        )
    report("Stations, and the flags on those with an impossible month", rows)


def precision():
    cells, rows = read(), []
    zones = cells["koppen"].astype(str)
    methods = {
        '"mdl"': {},
        '"mdl", 34': {"n_clusters": 34},
        '"lmclus", 34': {"method": "lmclus", "n_clusters": 34},
        '"kmeans", 34': {"method": "kmeans", "n_clusters": 34},
    }
    for eps in (0.001, 0.002, 0.005, 0.01):
        for name, options in methods.items():
            fits = [cells.mdl.cluster(fields=FIELDS, eps=eps, seed=s, **options) for s in SEEDS]
            labels = [fit.assignments["cluster"] for fit in fits]
            with_zones = [normalized_mutual_info_score(zones, each) for each in labels]
            between = [adjusted_rand_score(*two) for two in combinations(labels, 2)]
            files = [8 * len(fit.encode(cells, index=False)) for fit in fits]
            rows.append(
                {
                    "eps": eps,
                    "partition": name,
                    "clusters": round(np.mean([len(fit.clusters) for fit in fits])),
                    "own code": np.mean([fit.bits for fit in fits]) / len(cells),
                    '"mdl" code': np.mean(files) / len(cells),
                    "NMI with Köppen": f"{np.mean(with_zones):.2f}",
                    "ARI between seeds": f"{np.mean(between):.2f}",
                }
            )
        given = cells.mdl.score(zones, eps=eps, fields=FIELDS)
        rows.append(
            {
                "eps": eps,
                "partition": "Köppen",
                "clusters": len(given.clusters),
                '"mdl" code': given.bits / len(cells),
            }
        )
    report("Bits a cell against eps on the 1° climate, mean of three seeds", rows)


def main():
    sections = million, bits, speed, recovery, imputation, stations, precision
    mdl.simulate.climate(step=8, missing=0.1).mdl.cluster()
    for section in sections:
        if section.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            section()


if __name__ == "__main__":
    main()
