"""Between a stemma as a plain graph of copies and as a `Genealogy`."""

from graphlib import TopologicalSorter

from mdltable.codes.stemmata.copying.characters import Characters
from mdltable.codes.stemmata.copying.genealogy import Genealogy

# Each copy's exemplars, the main one first. The witnesses come first, then the lost copies.
Exemplars = list[list[int]]


def oldest_first(exemplars: Exemplars) -> list[int]:
    """The copies, each after its exemplars. Raises `graphlib.CycleError` if there is no order."""
    return list(TopologicalSorter(dict(enumerate(exemplars))).static_order())


def canonical_order(exemplars: Exemplars, n_witnesses: int) -> list[int]:
    """The witnesses, then the lost copies in an order that does not depend on their numbers.

    Lost copies from which no witness descends are left out.
    """
    order = oldest_first(exemplars)
    below, depth = [0] * len(exemplars), [0] * len(exemplars)
    for copy in order:
        depth[copy] = max((depth[source] + 1 for source in exemplars[copy]), default=0)
    for copy in reversed(order):
        below[copy] |= 1 << copy if copy < n_witnesses else 0
        for source in exemplars[copy]:
            below[source] |= below[copy]
    lost = [copy for copy in range(n_witnesses, len(exemplars)) if below[copy]]
    return [*range(n_witnesses), *sorted(lost, key=lambda copy: (below[copy], depth[copy]))]


def renumbered(exemplars: Exemplars, order: list[int]) -> Exemplars:
    """The graph of the copies in `order`, numbered by their place in it."""
    number = {copy: place for place, copy in enumerate(order)}
    return [[number[source] for source in exemplars[copy]] for copy in order]


def genealogy_of(
    exemplars: Exemplars, characters: Characters, n_loci: int, room: int = 1
) -> tuple[Genealogy, dict[int, list[int]]]:
    """The genealogy of an acyclic graph, with `room` for more nodes.

    Also returns, for each of its nodes, the copies on the edge above it, ending with its own.
    """
    n_witnesses = len(characters.states)
    n_extra = sum(len(sources[1:]) for sources in exemplars)
    tree = Genealogy(characters, n_loci, len(exemplars) + 1 + 3 * n_extra + room)
    copies: list[list[int]] = [[] for _ in exemplars]
    for copy, sources in enumerate(exemplars):
        for source in sources:
            copies[source].append(copy)

    def passes_through(copy: int) -> bool:
        only_child = len(copies[copy]) == 1 and len(exemplars[copies[copy][0]]) == 1
        return copy >= n_witnesses and bool(exemplars[copy]) and only_child

    node = {
        copy: copy if copy < n_witnesses else tree.add_node()
        for copy in range(len(exemplars))
        if not passes_through(copy)
    }
    chains = {}
    for copy, own in node.items():
        chain = [copy]
        while exemplars[chain[0]] and exemplars[chain[0]][0] not in node:
            chain.insert(0, exemplars[chain[0]][0])
        chains[own] = chain
        sources = [node[source] for source in exemplars[chain[0]]] or [tree.home]
        parent = sources[0]
        for source in sources[1:]:
            parent = tree.add_blend(parent, source)
        tree.attach(own, parent, len(chain))
    return tree, chains


def exemplars_of(tree: Genealogy) -> Exemplars:
    """The plain graph, in canonical order."""
    copies = [node for node in tree.order().tolist() if node < tree.home or tree.is_lost(node)]
    lost = [node for node in copies if node > tree.home]
    number = {node: node for node in range(tree.home)}
    number |= {node: tree.home + place for place, node in enumerate(lost)}
    exemplars: Exemplars = [[] for _ in number]
    for node in copies:
        parent = tree.parent[node]
        if parent == tree.home:
            continue
        sources = tree.exemplars(parent) if parent in tree.taps else [parent]
        sources = [number[source] for source in dict.fromkeys(sources)]
        for _ in range(tree.edges["generations"][node] - 1):
            exemplars.append(sources)
            sources = [len(exemplars) - 1]
        exemplars[number[node]] = sources
    return renumbered(exemplars, canonical_order(exemplars, tree.home))
