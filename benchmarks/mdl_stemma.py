"""The "mdl" stemma: accuracy on simulated and real traditions, and speed beside phangorn.

    python benchmarks/mdl_stemma.py [PART...]

The parts are accuracy, real, optimum, contamination, support, archetype, speed and scale.

"accuracy" and "speed" need rpy2 and phangorn. No seed used here was used to choose the defaults.
"""

import itertools
import resource
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from harness import data_folder, report, seconds

import mdltable as mdl
from mdltable.simulate import Tradition, tradition

FIRST_SEED, PER_REGIME = 190_000, 10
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


def traditions(count: int, offset: int, **options: float) -> Iterator[Tradition]:
    return (tradition(**options, seed=FIRST_SEED + offset + k) for k in range(count))


def error(stemma: object, truth: Tradition) -> float:
    return 100 - 100 * mdl.sign_similarity(stemma, truth.edges, truth.variants.index)


def pratchet(phydat: object) -> object:
    from rpy2.robjects import r

    return r("function(x) { set.seed(1); phangorn::pratchet(x, trace = 0, all = FALSE) }")(phydat)


def accuracy() -> None:
    rows = []
    for place, (regime, options) in enumerate(REGIMES.items()):
        for truth in traditions(PER_REGIME, 100 * place, **options):
            variants = truth.variants
            found = variants.mdl.stemma()
            rows.append(
                {
                    "Regime": regime,
                    "mdl": error(found, truth),
                    "mst": error(variants.mdl.stemma("mst"), truth),
                    "pratchet": error(mdl.r.from_phylo(pratchet(mdl.r.to_phydat(variants))), truth),
                    "Bits ≤ truth's": found.bits <= variants.mdl.score(truth.edges).bits + 1e-6,
                    "Any contamination": (found.edges["kind"] != "copy").any(),
                }
            )
    table = pd.DataFrame(rows)
    means = table.groupby("Regime", sort=False).mean()
    means.loc[f"all {len(table)}"] = table.drop(columns="Regime").mean()
    report("Error: 100 − sign similarity", means.round(2).reset_index().to_dict("records"))


def real() -> None:
    rows = []
    for name in "heinrichi", "parzival":
        variants = mdl.read_variants(data_folder() / "traditions" / f"{name}_aligned.tsv")
        truth = mdl.read_stemma(data_folder() / "traditions" / f"{name}_true_edges.csv")
        scores = [100 * mdl.sign_similarity(variants.mdl.stemma(seed=k), truth) for k in range(5)]
        rows.append(
            {"Tradition": name, "Mean": np.mean(scores), "Least": min(scores), "Most": max(scores)}
        )
    report("Sign similarity over five seeds", rows)


def all_stemmata(witnesses: list[str], most_lost: int) -> Iterator[list[tuple[str, str]]]:
    """Every rooted tree on the witnesses in which each lost copy has a child."""
    import networkx as nx

    for n_lost in range(most_lost + 1):
        names = [*witnesses, *(f"lost{k}" for k in range(n_lost))]
        for code in itertools.product(range(len(names)), repeat=len(names) - 2):
            tree = nx.from_prufer_sequence(code)
            for root in tree:
                edges = list(nx.bfs_edges(tree, root))
                lost = [parent for parent, _ in sorted(edges) if parent >= len(witnesses)]
                # Lost copies have no names, so one order of them will do.
                firsts = [min(c for p, c in edges if p == node) for node in dict.fromkeys(lost)]
                if len(firsts) == n_lost and firsts == sorted(firsts):
                    yield [(names[parent], names[child]) for parent, child in edges]


def optimum() -> None:
    gaps = []
    for truth in traditions(10, 2000, n_witnesses=4, n_loci=400):
        variants = truth.variants
        least = min(variants.mdl.score(edges).bits for edges in all_stemmata([*variants.index], 1))
        gaps.append(variants.mdl.stemma().bits - least)
    reached = int(np.sum(np.array(gaps) < 1e-6))
    report(
        "Four witnesses",
        [{"Runs": len(gaps), "Optimum reached": reached, "Worst gap, bits": max(gaps)}],
    )


def contamination() -> None:
    found = []
    for truth in traditions(100, 3000, contamination=0.08):
        mixed = truth.edges.query("kind == 'contamination' and share >= 0.3")["child"]
        if len(mixed := mixed[mixed.isin(truth.variants.index)]):
            edges = truth.variants.mdl.stemma().edges
            found += mixed.isin(edges["child"][edges["kind"] != "copy"]).tolist()
    report(
        "Witnesses with 30% or more from a second exemplar",
        [{"Count": len(found), "Found": np.mean(found)}],
    )


def splits(edges: pd.DataFrame, witnesses: pd.Index) -> list[frozenset[frozenset[str]]]:
    import networkx as nx

    graph, everyone = nx.DiGraph(zip(edges["parent"], edges["child"], strict=True)), {*witnesses}
    sides = (everyone & {child, *nx.descendants(graph, child)} for child in edges["child"])
    return [frozenset({frozenset(side), frozenset(everyone - side)}) for side in sides]


def support() -> None:
    right = []
    for truth in traditions(20, 4000, n_witnesses=12, n_loci=600):
        witnesses, true = truth.variants.index, truth.edges
        edges = truth.variants.mdl.stemma(bootstrap=30).edges.query("kind == 'copy'")
        true_splits = splits(true, witnesses)
        pairs = {frozenset(pair) for pair in true[["parent", "child"]].to_numpy()}
        for edge, split in zip(edges.itertuples(), splits(edges, witnesses), strict=True):
            ends = frozenset({edge.parent, edge.child})
            if edge.support >= 0.9:
                direct = ends in pairs or not ends <= {*witnesses}
                right.append([split in true_splits, split in true_splits and direct])
    shares = dict(zip(["Split right", "Edge right"], np.mean(right, axis=0), strict=True))
    report("Edges with support of 0.9 or more", [{"Count": len(right), **shares}])


def archetype() -> None:
    ours = []
    for truth in traditions(30, 5000, damage=0.3):
        original, readings = truth.texts.loc[truth.root], truth.variants.drop(columns="mask")
        if truth.root in readings.index:
            stemma = truth.variants.mdl.stemma(root=truth.root)
        else:
            stemma = truth.variants.mdl.score(truth.edges)
        text = stemma.texts().loc[truth.root, readings.columns]
        ours.append(
            {
                "Root": "lost" if truth.root not in readings.index else "survives",
                "mdl": (text != original).sum(),
                "Majority": (readings.mode().iloc[0] != original).sum(),
            }
        )
    means = pd.DataFrame(ours).groupby("Root").mean().reset_index()
    report("Errors in the archetype, of 1,000 loci", means.to_dict("records"))


def speed() -> None:
    inputs = {
        "Heinrichi": mdl.read_variants(data_folder() / "traditions" / "heinrichi_aligned.tsv"),
        "200 × 2,000": tradition(200, 2000, seed=FIRST_SEED).variants,
    }
    rows = []
    for name, variants in inputs.items():
        phydat = mdl.r.to_phydat(variants)
        ours = seconds(variants.mdl.stemma, 2)
        theirs = seconds(lambda phydat=phydat: pratchet(phydat), 1)
        rows.append({"Input": name, "mdl, s": ours, "pratchet, s": theirs, "Ratio": theirs / ours})
    report("Speed", rows)


def scale() -> None:
    tradition(10, 300, contamination=0.3).variants.mdl.stemma()
    rows = []
    for shape in (200, 2000), (1000, 5000):
        truth, found = tradition(*shape, seed=FIRST_SEED), []
        time = seconds(
            lambda truth=truth, found=found: found.append(truth.variants.mdl.stemma()), 1
        )
        rows.append(
            {
                "Input": "{:,} × {:,}".format(*shape),
                "Seconds": time,
                "Peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
                "Error": error(found[0], truth),
                "Error of mst": error(truth.variants.mdl.stemma("mst"), truth),
            }
        )
    report("Scale", rows)


def main() -> None:
    parts = [accuracy, real, optimum, contamination, support, archetype, speed, scale]
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()


if __name__ == "__main__":
    main()
