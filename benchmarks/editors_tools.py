"""How well the editor's tools do where the truth is known.

    python benchmarks/editors_tools.py [PART...]

The parts are original, compare, evidence, shifts and archetype.
"""

from collections.abc import Iterator

import networkx as nx
import numpy as np
import pandas as pd
from harness import report, run_parts
from stemma_cases import Case, graph_of, real

from mdltable.simulate import Tradition, tradition

FIRST_SEED, LEVEL = 390_000, 0.05


def traditions(count: int, offset: int, **options: float) -> Iterator[Tradition]:
    return (tradition(**options, seed=FIRST_SEED + offset + k) for k in range(count))


def rooted_by(case: Case, text: pd.Series, seed: int) -> bool:
    """Whether the original readings at 20 random variant loci give the true root."""
    readings = case.variants[text.dropna().index]
    loci = np.random.default_rng(seed).choice(readings.columns[readings.nunique() > 1], 20, False)
    return case.root_is_right(case.variants.mdl.stemma(original=text[loci].to_dict()))


def original() -> None:
    rows = []
    for lost in 0.3, 0.6:
        for seed, made in enumerate(traditions(40, 0, lost=lost)):
            right = rooted_by(Case("", made.variants, made.edges), made.texts.loc[made.root], seed)
            root = "survives" if made.root in made.variants.index else "is lost"
            rows.append((f"Simulated, the root {root}", right))
    parzival = real(True)[1]
    text = parzival.variants.mdl.score(parzival.edges).texts().loc[parzival.root].drop("mask")
    rows += [("Parzival", rooted_by(parzival, text, seed)) for seed in range(10)]
    table = (
        pd.DataFrame(rows, columns=["Set", "Right"]).groupby("Set")["Right"].agg(["size", "mean"])
    )
    report("The root, given 20 original readings", table.reset_index().to_dict("records"))


def moved(made: Tradition, rng: np.random.Generator) -> pd.DataFrame:
    """The true edges, with one witness under a manuscript three or more edges from its exemplar."""
    graph = graph_of(made.edges)
    leaves = [name for name in made.variants.index if not graph.out_degree[name]]
    for leaf in rng.permutation(leaves):
        far = nx.shortest_path_length(graph.to_undirected(), leaf)
        if places := sorted(node for node in far if far[node] > 3):
            others = made.edges["child"] != leaf
            return made.edges.assign(parent=made.edges["parent"].where(others, rng.choice(places)))
    raise ValueError("The stemma is too small to move a witness in.")


def compare() -> None:
    rng, rejected = np.random.default_rng(FIRST_SEED), []
    for made in traditions(60, 1000):
        others = {"found": made.variants.mdl.stemma(), "moved": moved(made, rng)}
        rejected.append(made.variants.mdl.compare({"true": made.edges, **others})["p"] < LEVEL)
    report("Rejected at 5%, of 60", [pd.DataFrame(rejected).mean()[["true", "moved"]].to_dict()])
    rows = []
    for case in real(True):
        variants = case.variants.loc[sorted(case.witnesses)]
        table = variants.mdl.compare({"true": case.edges, "found": variants.mdl.stemma()})
        rows.append({"Set": case.name, **table.loc["true", ["difference", "p"]]})
    report("The true stemma against the one found", rows)


def evidence() -> None:
    arose = []
    for made in traditions(40, 2000):
        found, witnesses = made.variants.mdl.stemma(), {*made.variants.index}
        true, ours = graph_of(made.edges), graph_of(found.edges.query("kind == 'copy'"))
        branches: dict[frozenset[str], list[tuple[str, str]]] = {}
        for parent, child in true.edges:
            heirs = frozenset(witnesses & {child, *nx.descendants(true, child)})
            branches.setdefault(heirs, []).append((parent, child))
        for node, rows in found.evidence().query("bits > 0").groupby("node"):
            family = frozenset(witnesses & {node, *nx.descendants(ours, node)})
            for row in rows.head(5).itertuples() if len(family) > 1 and family in branches else ():
                text = made.texts[row.locus]
                arose.append(any(text[old] != text[new] for old, new in branches[family]))
    report(
        "The five strongest readings of true families",
        [{"Count": len(arose), "Arose there": np.mean(arose)}],
    )


def shifts() -> None:
    report("Shifts", [placed_shifts(100, 1000), placed_shifts(40, 5000)])


def placed_shifts(count: int, n_loci: int) -> dict[str, int]:
    true, near, placed = 0, 0, []
    for made in traditions(count, 3000, n_loci=n_loci, contamination=0.1):
        found, places = made.variants.mdl.stemma().shifts(), made.texts.columns.get_indexer
        for child, rows in made.shifts[made.shifts["child"].isin(made.variants.index)].groupby(
            "child"
        ):
            ours = places(found["locus"][found["child"] == child])
            close = np.abs(ours[:, None] - places(rows["locus"])) <= 0.02 * made.texts.shape[1]
            true, near = true + len(rows), near + close.any(axis=0).sum()
            placed += close.any(axis=1).tolist()
    row = {"Loci": n_loci, "True": true, "Found within 2%": near}
    return {**row, "Reported": len(placed), "Reported within 2%": sum(placed)}


def archetype() -> None:
    rows = []
    for made in traditions(30, 5000, damage=0.3, lost=0.6):
        found, readings = made.variants.mdl.stemma().archetype(), made.variants.drop(columns="mask")
        right, sure = (
            found["reading"] == made.texts.loc[made.root],
            found["chance"].between(0.5, 0.9),
        )
        majority = readings.mode().iloc[0] != made.texts.loc[made.root]
        rows.append((sum(~right), majority.sum(), found["chance"][sure].mean(), right[sure].mean()))
    names = [
        "Errors",
        "Errors of the majority",
        "Mean chance from 0.5 to 0.9",
        "Share of those right",
    ]
    report("The archetype of 1,000 loci", [pd.DataFrame(rows, columns=names).mean().to_dict()])


if __name__ == "__main__":
    run_parts({part.__name__: part for part in (original, compare, evidence, shifts, archetype)})
