"""How sure a stemma is, as tables."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mdltable.arrays import Floats
from mdltable.search.stemmata import support
from mdltable.search.stemmata.descent import Descent
from mdltable.table.stemmata.edges import CONTAMINATION, COPY, lost_names
from mdltable.table.stemmata.forest import NO_PARENT, tops
from mdltable.table.stemmata.sets import as_set, members_of

# A claim with this chance is taken as made.
SURE = 0.9
COLUMNS: dict[str, dict[str, Any]] = {
    "families": {"witnesses": object, "support": float},
    "ancestry": {"ancestor": str, "descendant": str, "chance": float},
    "alternatives": {"draw": np.int64, "parent": str, "child": str, "kind": str},
}


def root_is_given(options: Mapping[str, Any]) -> bool:
    """Whether the user, and not the method, rooted the stemma."""
    return options["method"] == "score" or options.get("root") is not None or "outgroup" in options


def link_support(descent: Descent, n_witnesses: int, links: pd.DataFrame) -> Floats:
    """The support of each link between node numbers. A fragment's is that of its place."""
    if not descent.alternatives:
        return np.full(len(links), np.nan)
    counted = ~as_set(descent.fragments)
    shares = support.edge_support(descent.topology(n_witnesses), descent.alternatives, counted)
    pairs = zip(links["parent"].tolist(), links["child"].tolist(), strict=True)
    return np.array([descent.fragments.get(link[1], shares[link]) for link in pairs], dtype=float)


def root_chances(descent: Descent, n_witnesses: int, options: Mapping[str, Any]) -> Floats:
    """Each node's chance of being the root. Only "mdl" has evidence for one."""
    if options["method"] == "mdl" and descent.alternatives:
        topology, counted = descent.topology(n_witnesses), ~as_set(descent.fragments)
        return np.asarray(support.root_chances(topology, descent.alternatives, counted).sum(axis=0))
    return np.where(root_is_given(options), descent.parents == NO_PARENT, np.nan)


def root_margin(descent: Descent, chances: Floats, options: Mapping[str, Any]) -> float | None:
    """The log odds, in bits, of the largest tree's root against the next likeliest node."""
    if root_is_given(options) or np.isnan(chances).any():
        return None
    top = tops(descent.parents)
    root, least = int(np.bincount(top).argmax()), 1 / len(descent.alternatives)
    rivals = chances[(top == root) & (descent.parents != NO_PARENT)]
    return math.log2(max(chances[root] / rivals.max(initial=least), 1))


def tables(descent: Descent, witnesses: pd.Index, options: Mapping[str, Any]) -> dict[str, Any]:
    """The `families`, `ancestry` and `alternatives`, with the likeliest claims first."""
    others, n, sigla = descent.alternatives, len(witnesses), witnesses.tolist()
    if not others:
        return restored({})
    families = support.family_support(descent.topology(n), others, ~as_set(descent.fragments))
    sides = [
        (sorted(sigla[each] for each in members_of(side)), share)
        for side, share in families.items()
    ]
    directed = options["method"] == "mdl" or root_is_given(options)
    lines = support.ancestry_chances(others) if directed else {}
    pairs = [(sigla[first], sigla[second], chance) for (first, second), chance in lines.items()]

    names = pd.Index([*sigla, *lost_names(max(len(each.parents) for each in others) - n, sigla)])
    edges = []
    for draw, each in enumerate(others):
        child = np.flatnonzero(each.parents != NO_PARENT)
        edges.append(
            np.column_stack([np.full(len(child), draw), each.parents[child], child, 0 * child])
        )
        edges.append(
            np.array([(draw, *link, 1) for link in each.contamination], int).reshape(-1, 4)
        )
    draw, parent, child, mixed = np.vstack(edges).T
    columns = draw, names[parent], names[child], pd.Index([COPY, CONTAMINATION])[mixed]
    return {
        "families": _table("families", sorted(sides, key=lambda row: (-row[1], row[0]))),
        "ancestry": _table("ancestry", sorted(pairs, key=lambda row: (-row[2], row))),
        "alternatives": pd.DataFrame(dict(zip(COLUMNS["alternatives"], columns, strict=True))),
    }


def restored(saved: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """The three tables of a saved result. They are empty if it has none."""
    found = {
        name: saved[name] if len(saved.get(name, ())) else _table(name, []) for name in COLUMNS
    }
    sides = pd.Series([*map(list, found["families"]["witnesses"])], dtype=object)
    return found | {"families": found["families"].assign(witnesses=sides)}


def _table(name: str, rows: list[Any]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=[*COLUMNS[name]]).astype(COLUMNS[name])
