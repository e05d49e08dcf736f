"""The "mdl" stemma on real and simulated traditions: how right it is, how sure, and how fast.

    python benchmarks/mdl_stemma.py [PART...]

The parts are real, subsets, stability, usual, hard, contamination, speed and scale. "speed" needs
rpy2, phangorn and IQ-TREE 2.
"""

import resource
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import stemma_cases
from harness import data_folder, report, run_parts, seconds
from stemma_cases import Case, between, real, simulated

import mdltable as mdl
from mdltable.simulate import tradition

SEEDS, FIRST_SEED = range(5), 290_000
IQTREE = "-st MORPH -m MK -B 1000 -T 1 -seed 1 -quiet"
REGIMES = {
    "usual": {},
    "10 × 500": {"n_witnesses": 10, "n_loci": 500},
    "50 × 1,000": {"n_witnesses": 50},
    "250 loci": {"n_loci": 250},
    "none lost": {"lost": 0.0},
    "60% lost": {"lost": 0.6},
    "40% damage": {"damage": 0.4},
    "no mending": {"mending": 0.0},
    "60% mending": {"mending": 0.6},
    "uneven scribes": {"unevenness": 0.7},
    "10% errors": {"error_rate": 0.1},
    "15% contaminated": {"contamination": 0.15},
}
HARD_REGIMES = {
    "90% lost": {"lost": 0.9},
    "real habits": {"realistic": True},
    "real habits, 90% lost": {"realistic": True, "lost": 0.9},
    "10 editions × 10,000": {"n_witnesses": 10, "n_loci": 10_000, "realistic": True, "chain": 0.8},
}


def judged(cases: Iterable[Case], seeds: Iterable[int] = (0,)) -> pd.DataFrame:
    rows = []
    for case in cases:
        for seed in seeds:
            start = time.perf_counter()
            found = case.variants.mdl.stemma(seed=seed)
            taken = time.perf_counter() - start
            rows.append({"name": case.name, **case.judged(found), "seconds": taken})
    return pd.DataFrame(rows)


def by_name(table: pd.DataFrame, columns: list[str]) -> list[dict[str, object]]:
    means = table.groupby("name", sort=False)[columns].mean()
    means.loc["mean"] = means.mean()
    return means.round(2).reset_index().to_dict("records")


def report_doubt(title: str, table: pd.DataFrame) -> None:
    total = table.drop(columns="name").sum()
    claims = {
        "Ancestors drawn": ("drawn", "drawn true", "ancestors found", "ancestors"),
        "Families of 0.9 or more": (
            "sure families",
            "sure families true",
            "families found",
            "families",
        ),
        "Pairs of 0.9 or more": ("sure pairs", "sure pairs true", "sure pairs true", "pairs"),
    }
    rows = [
        {
            "Claim": claim,
            "Made": int(total[made]),
            "True": int(total[true]),
            "Share of the true ones": total[found] / total[all_true],
        }
        for claim, (made, true, found, all_true) in claims.items()
    ]
    wrong = int(total["rooted wrongly"])
    rows.append(
        {"Claim": "Rooted", "Made": int(total["rooted"]), "True": int(total["rooted"]) - wrong}
    )
    report(f"{title}: claims in {len(table)} runs", rows)


def real_sets() -> None:
    real(True)[1].variants.mdl.stemma()
    columns = ["mdl", "mst", "drawn", "drawn true", "ancestors", "root right", "lost", "seconds"]
    known = judged(real(True), SEEDS)
    report("Known stemmata", by_name(known, columns))
    report_doubt("Known stemmata", known)
    report("Editors' stemmata", by_name(judged(real(False), SEEDS), columns))

    rows = []
    for case in real(True)[:2]:
        leaves = case.variants.drop([*{ancestor for ancestor, _ in case.pairs}])
        drawn = [between(leaves.mdl.stemma(seed=seed)) & case.witnesses for seed in SEEDS]
        rows.append(
            {"Set": f"{case.name} without its ancestors", "Drawn": np.mean([*map(len, drawn)])}
        )
    john = mdl.read_variants(data_folder() / "collations" / "3_john_collation.xml")
    drawn = [john.index.isin(john.mdl.stemma(seed=seed).edges["parent"]).sum() for seed in SEEDS]
    report("Witnesses with copies", [*rows, {"Set": "3 John", "Drawn": np.mean(drawn)}])


def subsets() -> None:
    table = judged(
        part for case in real(True) for part in stemma_cases.subsets(case, 20, FIRST_SEED)
    )
    report("Random parts of the known sets", by_name(table, ["mdl", "mst"]))
    report_doubt("Random parts", table)


def stability() -> None:
    rows, rng = [], np.random.default_rng(FIRST_SEED)
    for case in real(True):
        variants = case.variants.drop(columns="mask")
        found = [variants.mdl.stemma(seed=seed) for seed in SEEDS]
        agreement = [100 * mdl.sign_similarity(*pair) for pair in combinations(found, 2)]
        names = dict(zip(variants.index, rng.permutation(variants.index), strict=True))
        renamed = variants.rename(index=names).mdl.stemma()
        back = renamed.edges[["parent", "child"]].replace({new: old for old, new in names.items()})
        model = variants.loc[[rng.choice(variants.index)]].rename(index="{} again".format)
        fragment = model.where(model.notna().cumsum(axis=1).eq(50) & model.notna())
        added = (pd.concat([variants, extra]).mdl.stemma() for extra in (fragment, model))
        others = [back, *added]
        kept = (100 * mdl.sign_similarity(each, found[0], variants.index) for each in others)
        rows.append(
            {
                "Set": case.name,
                "Two seeds, mean": np.mean(agreement),
                "least": min(agreement),
                **dict(zip(["Renamed", "With a fragment", "With a duplicate"], kept, strict=True)),
                "Bits moved by renaming": abs(renamed.bits - found[0].bits),
            }
        )
    report("Sign similarity to itself", rows)


def simulations(regimes: dict[str, dict[str, float]], count: int) -> None:
    table = judged(
        case
        for place, (name, options) in enumerate(regimes.items())
        for case in simulated(name, count, FIRST_SEED + 100 * place, **options)
    )
    table[["mdl", "mst"]] = 100 - table[["mdl", "mst"]]
    table["flagged"] = table["contaminated"] > 0
    rows = by_name(table, ["mdl", "mst", "root right", "flagged"])
    rows = [{**row, "Ratio": round(row["mdl"] / row["mst"], 2)} for row in rows]
    report("Error: 100 − sign similarity", rows)
    report_doubt("Simulations", table)


def usual() -> None:
    simulations(REGIMES, 10)


def hard() -> None:
    simulations(HARD_REGIMES, 20)


def contamination() -> None:
    rows = []
    cases = [*simulated("simulated", 60, FIRST_SEED + 3000, contamination=0.15), real(True)[0]]
    for case in cases:
        mixed = {node for node in case.witnesses if case.graph.in_degree[node] > 1}
        named = {
            *case.variants.mdl.stemma().edges.query("kind != 'copy'")["child"]
        } & case.witnesses
        counts = {
            "Contaminated": len(mixed),
            "Found": len(mixed & named),
            "False": len(named - mixed),
        }
        rows.append({"Set": case.name, **counts})
    table = pd.DataFrame(rows).groupby("Set", sort=False).sum().reset_index()
    report("Witnesses with a second exemplar", table.to_dict("records"))


def pratchet(variants: pd.DataFrame) -> float:
    from rpy2.robjects import r

    phydat = mdl.r.to_phydat(variants)
    search = r("function(x) { set.seed(1); phangorn::pratchet(x, trace = 0, all = FALSE) }")
    return seconds(lambda: search(phydat), 1)


def iqtree(variants: pd.DataFrame) -> float:
    with tempfile.TemporaryDirectory() as folder:
        variants.mdl.write_variants(path := Path(folder) / "collation.nex")
        command = ["iqtree2", "-s", path, *shlex.split(IQTREE)]
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True), 1)


def speed() -> None:
    heinrichi, large = real(True)[0].variants, tradition(200, 2000, seed=FIRST_SEED).variants
    for name, variants, peer in (
        ("Heinrichi", heinrichi, iqtree),
        ("Heinrichi", heinrichi, pratchet),
        ("200 × 2,000", large, pratchet),
    ):
        ours, theirs = seconds(variants.mdl.stemma), peer(variants)
        row = {"Input": name, "mdl, s": ours, "Peer, s": theirs, "Ratio": theirs / ours}
        report(f"Beside {peer.__name__}", [row])


def scale() -> None:
    tradition(10, 300, contamination=0.3).variants.mdl.stemma()
    rows = []
    for n_witnesses, n_loci in (200, 2000), (1000, 5000):
        (case,) = simulated("", 1, FIRST_SEED, n_witnesses=n_witnesses, n_loci=n_loci)
        start = time.perf_counter()
        found = case.variants.mdl.stemma()
        rows.append(
            {
                "Input": f"{n_witnesses:,} × {n_loci:,}",
                "Seconds": time.perf_counter() - start,
                "Peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
                "Error": 100 - case.similarity(found),
                "Error of mst": 100 - case.spanning,
            }
        )
    report("Scale", rows)


if __name__ == "__main__":
    parts = [subsets, stability, usual, hard, contamination, speed, scale]
    run_parts({"real": real_sets, **{part.__name__: part for part in parts}})
