"""Stemmata that come from outside, as numbered nodes."""

import warnings
from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd
from rapidfuzz.distance import OSA

from mdltable.errors import InputError, listing
from mdltable.search.stemmata.mdl.pricing import Account, Tradition, account_of
from mdltable.table.stemmata.edges import COPY
from mdltable.table.stemmata.forest import NO_PARENT, descendants, pruned
from mdltable.table.stemmata.topology import Topology


def check_names(edges: pd.DataFrame, witnesses: pd.Index) -> pd.Index:
    """The witnesses that the edges name. One that they seem to misspell is an error.

    That is so if a witness is left out, and a name that is no witness has no copy or is like it.
    """
    names = pd.Index([*edges["parent"], *edges["child"]], dtype=str).unique()
    absent, lost = witnesses.difference(names), names.difference(witnesses)
    if len(names) and len(absent) == len(witnesses):
        raise InputError(
            f"The edges name none of the witnesses ({listing(witnesses)}). Spell the sigla alike."
        )
    alike = [(name, siglum) for name in lost for siglum in absent if _alike(name, siglum)]
    if alike:
        raise InputError(
            f"The edges have {alike[0][0]!r}, which is no witness, and lack {alike[0][1]!r}. Spell "
            f"the sigla alike. If it is a lost copy, drop {alike[0][1]!r} from the table."
        )
    if len(absent) and len(barren := lost.difference(pd.Index(edges["parent"]))):
        raise InputError(
            f"The edges end in {listing(barren)}, which the table lacks, and lack "
            f"{listing(absent)}. Spell the sigla alike, or drop those edges or those witnesses."
        )
    return witnesses.intersection(names, sort=False)


def _alike(name: str, siglum: str) -> bool:
    """The same but for case and marks or, if both are long enough to tell, one slip."""
    one, other = (
        "".join(filter(str.isalnum, each.casefold())).lstrip("0") for each in (name, siglum)
    )
    slip = min(len(one), len(other)) > 2 and OSA.distance(one, other) == 1
    return slip or one == other != ""


def warn_of_absent(witnesses: pd.Index, named: pd.Index, outcome: str) -> None:
    """Say which witnesses some edges leave out, and what becomes of them."""
    if len(named) and len(absent := witnesses.difference(named)):
        warnings.warn(f"The edges lack {listing(absent, 10)}: {outcome}.", stacklevel=4)


def scored(edges: pd.DataFrame, tradition: Tradition) -> tuple[Topology, Account, list[str]]:
    """The stemma of checked edges, its account, and the names of its lost copies.

    Any name that is no witness is a lost copy, and is left out if it leads to no witness. Where a
    copy has several exemplars and none is said to be the main one, the shortest code decides.
    """
    witnesses = tradition.collation.witnesses
    names = witnesses.append(pd.Index(sorted({*edges["parent"], *edges["child"]}))).unique()
    ends = (names.get_indexer(pd.Index(edges[end])).tolist() for end in ("parent", "child"))
    links = list(zip(*ends, strict=True))
    sources: dict[int, list[int]] = {}
    for parent, child in links:
        sources.setdefault(child, []).append(parent)
    try:
        TopologicalSorter(sources).prepare()
    except CycleError as error:
        raise InputError(
            f"The edges run in a circle through {listing(names[error.args[1][1:]])}. "
            "Drop one of them, or turn it round."
        ) from error

    heirs = descendants(np.full(len(names), NO_PARENT), len(witnesses), links)
    copied = {link for link, kind in zip(links, edges["kind"], strict=True) if kind == COPY}
    choices = {
        child: sorted(
            [each for each in given if (each, child) in copied] or given,
            key=lambda each: (heirs[each], each),
        )
        for child, given in sorted(sources.items(), key=lambda item: (heirs[item[0]], item[0]))
        if heirs[child]
    }

    def priced(mains: dict[int, int]) -> tuple[Topology, Account, list[str]]:
        parents = np.array([mains.get(node, NO_PARENT) for node in range(len(names))])
        extra = [
            (each, child)
            for child in mains
            for each in sorted(sources[child])
            if each != mains[child]
        ]
        parents, number = pruned(parents, len(witnesses), [second for second, _ in extra])
        topology = Topology(
            parents,
            len(witnesses),
            [(int(number[one]), int(number[other])) for one, other in extra],
        )
        return topology, account_of(topology, tradition), [*names[number >= len(witnesses)]]

    mains = {child: options[0] for child, options in choices.items()}
    best = priced(mains)
    for child, options in choices.items():
        for main in options[1:]:
            if (tried := priced(mains | {child: main}))[1].bits < best[1].bits:
                best, mains[child] = tried, main
    return best
