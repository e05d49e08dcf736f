"""Whether the "mdl" clusters hold on ordinary tables, and whether their doubts are honest.

Name sections to run only those.
"""

import io
import os
import shutil
import subprocess

import numpy as np
import pandas as pd
from cells import FIELDS, SEEDS, mixture_by_bic, read, run
from harness import data_folder, report
from sklearn.impute import KNNImputer
from sklearn.metrics import adjusted_rand_score

import mdltable as mdl

MCLUST = (
    "suppressMessages(library(mclust)); set.seed(0);"
    "cat(Mclust(read.csv('stdin'), G = 1:12, verbose = FALSE)$classification, sep = '\\n')"
)


def labelled_tables():
    """MDLTABLE_LABELLED may name another folder of tables whose last column is `label`."""
    folder = data_folder() / os.environ.get("MDLTABLE_LABELLED", "labelled")
    for path in sorted(folder.glob("*.csv")):
        table = pd.read_csv(path)
        yield path.stem, table.drop(columns="label"), table["label"]


def standard(table):
    return ((table - table.mean()) / table.std().replace(0, 1)).fillna(0)


def mclust(table):
    """Labels from the Rscript that MCLUST_RSCRIPT names, or None if it fails or is slow."""
    if not (program := shutil.which(os.environ.get("MCLUST_RSCRIPT", "Rscript"))):
        return None
    text = table.loc[:, table.std() > 0].to_csv(index=False)
    try:
        command = [program, "-e", MCLUST]
        done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=30)
    except subprocess.TimeoutExpired:
        return None
    return None if done.returncode else np.loadtxt(io.StringIO(done.stdout))


def no_groups():
    def likert(rng, shape, shared):
        mood = rng.normal(size=(shape[0], 1))
        return np.clip(np.rint(3.3 + shared * mood + rng.normal(size=shape)), 1, 5)

    cases = {
        **{
            f"normal, rounded to {step} deviations": lambda rng, shape, step=step: np.rint(
                rng.normal(size=shape) / step
            )
            for step in (0.5, 1, 2)
        },
        **{
            f"Poisson({mean})": lambda rng, shape, mean=mean: rng.poisson(mean, shape)
            for mean in (0.5, 1, 3, 10)
        },
        "log-normal": lambda rng, shape: rng.lognormal(size=shape),
        **{
            f"log-normal, σ {sigma}, correlated": lambda rng, shape, sigma=sigma: np.exp(
                sigma / 2**0.5 * (rng.normal(size=shape) + rng.normal(size=(shape[0], 1)))
            )
            for sigma in (1, 2)
        },
        "Likert, independent": lambda rng, shape: likert(rng, shape, 0),
        "Likert, one factor": lambda rng, shape: likert(rng, shape, 1),
        "Likert, even": lambda rng, shape: rng.integers(1, 6, shape),
    }
    rows = []
    for name, draw in cases.items():
        rows.append({"table": name})
        for shape in (300, 3), (300, 10), (5000, 3), (5000, 10):
            tables = (pd.DataFrame(draw(np.random.default_rng(seed), shape)) for seed in SEEDS)
            rows[-1]["{:,} × {}".format(*shape)] = " ".join(
                str(len(each.mdl.cluster().clusters)) for each in tables
            )
    report("Clusters found where there are no groups, in three draws", rows)


def unmoved():
    tables = {name: table for name, table, _ in labelled_tables()}
    tables["crossing manifolds"] = mdl.simulate.manifolds(crossing=True).filter(like="x")
    rows = []
    for name, table in tables.items():
        before = table.mdl.cluster()
        changed = {
            "coin flips": table.assign(coin=np.random.default_rng(0).integers(2, size=len(table))),
            "constant": table.assign(constant=7.0),
            "threefold": pd.concat([table] * 3, ignore_index=True),
        }
        rows.append({"table": name})
        for change, other in changed.items():
            after = other.mdl.cluster()
            agreement = adjusted_rand_score(
                before.assignments["cluster"], after.assignments["cluster"][: len(table)]
            )
            same = sorted(before.clusters["dimension"]) == sorted(after.clusters["dimension"])
            rows[-1][change] = f"{agreement:.2f}" + ("" if same else ", other dimensions")
    report("ARI with the clustering before a change that should not matter", rows)


def labelled():
    rows = []
    for name, table, truth in labelled_tables():
        values = standard(table)
        ours = [
            adjusted_rand_score(truth, table.mdl.cluster(seed=seed).assignments["cluster"])
            for seed in SEEDS
        ]
        peer, other = mixture_by_bic(values).predict(values), mclust(values)
        rows.append(
            {
                "table": name,
                '"mdl"': ours[0],
                "least of 3 seeds": min(ours),
                "GaussianMixture by BIC": adjusted_rand_score(truth, peer),
                "mclust": np.nan if other is None else adjusted_rand_score(truth, other),
            }
        )
    table = pd.DataFrame(rows).set_index("table")
    means = table.mean(skipna=False), table.dropna().mean()
    table.loc["mean"], table.loc["mean where mclust finished in 30 s"] = means
    report("ARI with the authors' labels", table.round(2).reset_index().to_dict("records"))


def held_out(cells, seed):
    """Nine tenths of the rows, the others, and those with a fifth of their values hidden."""
    rng, values = np.random.default_rng(seed), cells.filter(regex=r"^[tp]\d")
    out = rng.random(len(values)) < 0.1
    rest = values[out]
    return values[~out], rest, rest.mask(rng.random(rest.shape) < 0.2).dropna(how="all")


def predictions():
    rows = []
    for name, cells in {"1° climate": read(), "stations": read("stations_climat_2019.csv")}.items():
        for seed in SEEDS:
            seen, truth, gappy = held_out(cells, seed)
            fit, truth = seen.mdl.cluster(fields=FIELDS), truth.loc[gappy.index]
            hidden = (gappy.isna() & truth.notna()).to_numpy()
            peer = KNNImputer().fit(seen / fit.ranges).transform(gappy / fit.ranges)
            errors = [
                np.sqrt(np.mean((each - truth / fit.ranges).to_numpy()[hidden] ** 2))
                for each in (fit.impute(gappy) / fit.ranges, peer)
            ]
            inside = (fit.impute(gappy, 0.05) <= truth) & (truth <= fit.impute(gappy, 0.95))
            row = {
                "table": name,
                "seed": seed,
                "error / KNNImputer's": errors[0] / errors[1],
                "within 0.05 to 0.95, %": 100 * inside.to_numpy()[hidden].mean(),
                "novel, %": 100 * fit.predict(truth)["novel"].mean(),
            }
            if "koppen" in cells:
                tropics = truth[cells.loc[truth.index, "koppen"].str.startswith("A", na=False)]
                warmed = tropics + 8 * tropics.columns.str.startswith("t")
                row["class A + 8 K novel, %"] = 100 * fit.predict(warmed)["novel"].mean()
            rows.append(row)
    report("A tenth of the rows held out, and a fifth of their values hidden", rows)


def spoilt(cells, seed):
    """The table with one wrong value in each of 200 rows, and the slips that moved one far."""
    rng, values, far = np.random.default_rng(seed), cells.filter(regex=r"^[tp]\d").copy(), []
    for row in rng.choice(values.index, 200, replace=False):
        column = rng.choice(values.loc[row].dropna().index)
        true, is_heat = values.loc[row, column], column.startswith("t")
        slips = {"point right": true * 10, "point left": true / 10}
        slips |= {"sign": -true, "Fahrenheit": true * 1.8 + 32} if is_heat else {}
        slip = rng.choice(list(slips))
        values.loc[row, column] = slips[slip]
        if abs(slips[slip] - true) > (5 if is_heat else 200):
            far.append((row, column, f"{column[0]}: {slip}"))
    return values, far


def suspects():
    cells, rows = read("stations_climat_2019.csv"), []
    clean = cells.mdl.cluster(fields=FIELDS)
    for seed in SEEDS:
        values, far = spoilt(cells, seed)
        for name, fit in {"before": clean, "after": values.mdl.cluster(fields=FIELDS)}.items():
            found = fit.suspects(values)
            named, first = (
                set(zip(each.index, each["column"], strict=True))
                for each in (found, found[~found.index.duplicated()])
            )
            rows.append(
                {
                    "seed": seed,
                    "fitted": name,
                    "moved far": len(far),
                    "named, %": 100 * np.mean([each[:2] in named for each in far]),
                    "first in its row, %": 100 * np.mean([each[:2] in first for each in far]),
                    "all values listed, %": 100 * len(found) / values.count().sum(),
                }
            )
    report("Suspects among the stations, fitted before or after 200 values were spoilt", rows)


if __name__ == "__main__":
    run(no_groups, unmoved, labelled, predictions, suspects)
