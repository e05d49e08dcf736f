"""A direction for the edges of an undirected graph."""

from collections import defaultdict

from mdltable.readers.file import File, log
from mdltable.readers.tokens import Edge
from mdltable.table.stemmata.edges import CONTAMINATION


def directed(file: File, edges: list[Edge]) -> list[Edge]:
    """Point the copies away from a node that is never written second."""
    neighbours, seconds = defaultdict(list), set()
    for first, second, kind in edges:
        if kind != CONTAMINATION:
            neighbours[first].append(second)
            neighbours[second].append(first)
            seconds.add(second)
    rank: dict[str, int] = {}
    for root in sorted(neighbours, key=seconds.__contains__):
        reached = [root]
        for node in reached:
            if node not in rank:
                rank[node] = len(rank)
                reached += neighbours[node]
    log.info("%s: the graph is undirected, so its root is arbitrary", file)
    return [
        (b, a, kind) if kind != CONTAMINATION and rank[b] < rank[a] else (a, b, kind)
        for a, b, kind in edges
    ]
