"""Collations whose stemma is known, and how a found stemma is judged against it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
from harness import data_folder

import mdltable as mdl
from mdltable.simulate import tradition

SURE = 0.9


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    variants: pd.DataFrame
    edges: pd.DataFrame

    @cached_property
    def graph(self) -> nx.DiGraph:
        return graph_of(self.edges)

    @cached_property
    def witnesses(self) -> frozenset[str]:
        """Those that the true stemma has."""
        return frozenset(self.variants.index) & {*self.graph}

    @cached_property
    def trees(self) -> list[nx.DiGraph]:
        """The true stemma with each choice of main exemplars that its file leaves open."""
        copies = self.edges.query("kind == 'copy'") if "kind" in self.edges else self.edges
        choices = copies.groupby("child")["parent"].agg(list)
        return [nx.DiGraph(zip(mains, choices.index, strict=True)) for mains in product(*choices)]

    @cached_property
    def splits(self) -> list[set[frozenset[str]]]:
        """For each of `trees`, one side of each edge with two or more witnesses on both."""
        return [
            {side for node in tree if (side := self.side({node, *nx.descendants(tree, node)}))}
            for tree in self.trees
        ]

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        """Each (ancestor, descendant) among the witnesses."""
        below = {each: nx.descendants(self.graph, each) for each in self.witnesses}
        return {(each, heir) for each in below for heir in below[each] & self.witnesses}

    @cached_property
    def root(self) -> str:
        """The latest copy from which all witnesses descend."""
        for node in reversed([*nx.topological_sort(self.graph)]):
            if self.witnesses <= {node, *nx.descendants(self.graph, node)}:
                return node
        return ""

    @cached_property
    def spanning(self) -> float:
        return self.similarity(self.variants.mdl.stemma("mst"))

    def side(self, names: set[str]) -> frozenset[str] | None:
        """A split by its side without the first witness; None if a side has fewer than two."""
        side = self.witnesses & names
        side = self.witnesses - side if min(self.witnesses) in side else side
        return side if 1 < len(side) < len(self.witnesses) - 1 else None

    def similarity(self, stemma: mdl.Stemma | pd.DataFrame) -> float:
        return 100 * mdl.sign_similarity(stemma, self.edges, self.witnesses)

    def root_is_right(self, stemma: mdl.Stemma) -> bool:
        """It must be the same witness or, if lost, part the witnesses as the true one does."""
        top = max(stemma.roots, key=lambda root: len(nx.descendants(stemma.to_networkx(), root)))
        if top in self.variants.index or self.root in self.witnesses:
            return top == self.root
        found = self._branches(graph_of(stemma.edges.query("kind == 'copy'")), top)
        true = (self._branches(tree, self.root) for tree in self.trees if self.root in tree)
        return any(_refines(found, each) or _refines(each, found) for each in true)

    def _branches(self, tree: nx.DiGraph, node: str) -> list[frozenset[str]]:
        below = (self.witnesses & {copy, *nx.descendants(tree, copy)} for copy in tree[node])
        return [branch for branch in below if branch]

    def judged(self, stemma: mdl.Stemma) -> dict[str, float]:
        """Counts that can be summed over cases, and the sign similarity."""
        drawn = between(stemma) & self.witnesses
        true = _between(self.graph, self.witnesses)
        families = stemma.families.query("support >= @SURE")["witnesses"]
        sure = {side for family in families if (side := self.side({*family}))}
        lines = stemma.ancestry.query("chance >= @SURE")[["ancestor", "descendant"]].to_numpy()
        pairs = {(first, second) for first, second in lines if {first, second} <= self.witnesses}
        best = max(self.splits, key=lambda splits: len(sure & splits))
        right = self.root_is_right(stemma)
        return {
            "mdl": self.similarity(stemma),
            "mst": self.spanning,
            "drawn": len(drawn),
            "drawn true": len(drawn & {first for first, _ in self.pairs}),
            "ancestors": len(true),
            "ancestors found": len(drawn & true),
            "sure families": len(sure),
            "sure families true": len(sure & set().union(*self.splits)),
            "families": len(best),
            "families found": len(sure & best),
            "sure pairs": len(pairs),
            "sure pairs true": len(pairs & self.pairs),
            "pairs": len(self.pairs),
            "root right": right,
            "rooted": stemma.rooted,
            "rooted wrongly": stemma.rooted and not right,
            "lost": stemma.nodes["lost"].sum(),
            "contaminated": (stemma.edges["kind"] != "copy").sum(),
        }


def graph_of(edges: pd.DataFrame) -> nx.DiGraph:
    return nx.DiGraph(zip(edges["parent"], edges["child"], strict=True))


def between(stemma: mdl.Stemma) -> set[str]:
    """The witnesses that lie between two others, and so are ancestors wherever the root is."""
    copies = graph_of(stemma.edges.query("kind == 'copy'"))
    return _between(copies, frozenset(stemma.nodes.index[~stemma.nodes["lost"]]) & {*copies})


def _between(graph: nx.DiGraph, witnesses: frozenset[str]) -> set[str]:
    whole = graph.to_undirected()
    inner = witnesses & {*nx.articulation_points(whole)}
    parts = {each: nx.connected_components(whole.subgraph({*whole} - {each})) for each in inner}
    return {each for each in inner if sum(bool(part & witnesses) for part in parts[each]) > 1}


def _refines(parts: list[frozenset[str]], wholes: list[frozenset[str]]) -> bool:
    return len(wholes) > 1 and all(any(part <= whole for whole in wholes) for part in parts)


@cache
def real(known: bool) -> list[Case]:
    """The traditions whose stemma is known, or those that have an editor's."""
    folder = data_folder() / "traditions"
    sets = pd.read_csv(folder / "sets.csv")
    return [
        Case(
            name,
            mdl.read_variants(folder / f"{name}_aligned.tsv"),
            pd.read_csv(folder / f"{name}_true_edges.csv", dtype=str, keep_default_na=False),
        )
        for name in sets["name"][(sets["kind"] != "editor") == known]
    ]


def subsets(case: Case, count: int, seed: int) -> Iterator[Case]:
    """Half or more of the witnesses, in a stretch of a third of the text or more."""
    rng, names = np.random.default_rng(seed), sorted(case.witnesses)
    loci = case.variants.columns.drop("mask")
    for _ in range(count):
        chosen = rng.choice(names, rng.integers(max(len(names) // 2, 4), len(names) + 1), False)
        length = rng.integers(len(loci) // 3, len(loci) + 1)
        start = rng.integers(len(loci) - length + 1)
        part = case.variants.loc[chosen, loci[start : start + length]]
        yield Case(case.name, part[part.notna().any(axis=1)], case.edges)


def simulated(name: str, count: int, seed: int, **options: float) -> Iterator[Case]:
    for made in (tradition(**options, seed=seed + k) for k in range(count)):
        yield Case(name, made.variants, made.edges)
