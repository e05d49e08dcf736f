"""The "mdl" clusters: bits, recovery, speed and scale. Name sections to run only those."""

import resource
import sys
import tempfile
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from cells import FIELDS, SEEDS, mixture_by_bic, normalised, one_thread, read, run
from harness import report, seconds
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.mixture import GaussianMixture

import mdltable as mdl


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
    cells, rows = read(), []
    for seed in SEEDS:
        mixture = GaussianMixture(34, random_state=seed)
        peer = seconds(partial(one_thread, mixture.fit, normalised(cells)), 1)
        own = seconds(partial(cells.mdl.cluster, fields=FIELDS, seed=seed), 2)
        rows.append({"seed": seed, '"mdl", s': own, "GaussianMixture(34), s": peer})
        rows[-1]["times as fast"] = peer / own
    report("One fit of the 1° climate", rows)


def small():
    climate, rows = read(), []
    for size in 150, 500:
        tables = {
            "climate, 24 columns": climate.sample(size, random_state=0).filter(regex=r"^[tp]\d"),
            "3 manifolds, 10 columns": mdl.simulate.manifolds(size // 3).filter(like="x"),
            "3 blobs, 4 columns": mdl.simulate.manifolds(
                size // 3, [0] * 3, n_columns=4, noise=0.3
            ).filter(like="x"),
        }
        for name, table in tables.items():
            values = ((table - table.mean()) / table.std()).to_numpy()
            own = seconds(table.mdl.cluster)
            peer = seconds(partial(one_thread, mixture_by_bic, values), 2)
            full = seconds(partial(one_thread, mixture_by_bic, values, ["full"]), 2)
            rows.append({"rows": size, "table": name, '"mdl", s': own, "by BIC, s": peer})
            rows[-1] |= {"times as fast": peer / own, "by BIC, full covariances only, s": full}
    report("Small tables, against the best of 1 to 12 components and four covariance types", rows)


def redrawn(real, n_rows, seed):
    """Rows of the real climate, drawn at random, with a little noise."""
    rng, names = np.random.default_rng(seed), real.filter(regex=r"^[tp]\d").columns
    values = normalised(real)[rng.integers(len(real), size=n_rows)]
    values += 0.001 * rng.standard_normal(values.shape, np.float32)
    return pd.DataFrame(values, columns=names, copy=False)


def million():
    """Run this alone for its memory, which is the peak of the whole process."""
    usual = seconds(partial(read().mdl.cluster, fields=FIELDS))
    cells, fits = redrawn(read("climate_05deg.parquet"), 1_000_000, 0), []
    time = seconds(lambda: fits.append(cells.mdl.cluster(fields=FIELDS)), 1)
    row = {"clusters": len(fits[0].clusters), "seconds": time, "times the 1° fit": time / usual}
    row["peak GB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    report("A million rows × 24: the 0.5° climate, redrawn with noise", [row])


def dask():
    """It writes 2 GB of Parquet, and takes a few minutes."""
    import dask.dataframe as dd
    from distributed import Client, LocalCluster, progress

    def work(source, out):
        fit = mdl.cluster_parquet(source, fields=FIELDS)
        writing = client.compute(
            fit.predict(dd.read_parquet(source)).to_parquet(out, compute=False)
        )
        with redirect_stdout(sys.stderr):
            progress(writing, interval="1s")
        writing.result()

    real, rows, written = read("climate_05deg.parquet"), [], 0
    workers = LocalCluster(
        n_workers=2, threads_per_worker=1, memory_limit="2GB", dashboard_address=None
    )
    with tempfile.TemporaryDirectory() as scratch, workers, Client(workers) as client:
        (source := Path(scratch, "cells")).mkdir()
        for millions in 2, 20:
            for part in range(written, written := 4 * millions):
                cells = redrawn(real, 250_000, part).astype(np.float32)
                cells.to_parquet(source / f"{part:02}.parquet", use_dictionary=False)
            time = seconds(partial(work, source, Path(scratch, f"assigned{millions}")), 1)
            peaks = client.run(lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)
            rows.append(
                {
                    "million rows": millions,
                    "seconds": time,
                    "peak GB in a worker": max(peaks.values()),
                }
            )
    report("Parquet fitted, assigned and written on a LocalCluster of two workers", rows)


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


def partitions():
    cells, rows = read(), []
    zones = cells["koppen"].astype(str)
    for eps in 0.001, 0.01:
        fit = partial(cells.mdl.cluster, fields=FIELDS, eps=eps)
        found = fit()
        fits = {
            '"mdl"': found,
            '"mdl", merged': found.merge(34),
            '"mdl", n_clusters': fit(n_clusters=34),
            '"lmclus"': fit("lmclus", n_clusters=34),
            '"kmeans"': fit("kmeans", n_clusters=34),
            "Köppen": cells.mdl.score(zones, eps=eps, fields=FIELDS),
        }
        for name, each in fits.items():
            labels = each.assignments["cluster"]
            rows.append(
                {
                    "eps": eps,
                    "partition": name,
                    "clusters": len(each.clusters),
                    "bits a cell": cells.mdl.score(labels, eps=eps, fields=FIELDS).bits
                    / len(cells),
                    "NMI with Köppen": f"{normalized_mutual_info_score(zones, labels):.2f}",
                }
            )
    report("Partitions of the 1° climate, each priced by `score`", rows)


if __name__ == "__main__":
    mdl.simulate.climate(step=3, missing=0.01).mdl.cluster()
    run(million, bits, speed, small, recovery, partitions, dask)
