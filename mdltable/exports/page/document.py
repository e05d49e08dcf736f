"""The page: a stemma's tables as JSON, beside the style and script that show them."""

import base64
import hashlib
import json
import unicodedata
from dataclasses import replace
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
import pandas as pd

from mdltable.arrays import Floats
from mdltable.exports.apparatus import attestations, plain_rows
from mdltable.plots.stemmata.layout import families, place_nodes
from mdltable.results.doubt import SURE
from mdltable.results.stemma import Stemma
from mdltable.table.edges import COPY
from mdltable.table.forest import NO_PARENT, centres, rerooted

# In pixels, for the type of page.css. A longer name is squeezed.
LETTER, PADDING, MOST_LETTERS = 8.5, 12, 24
SPACING = 6


def to_html(stemma: Stemma) -> str:
    """The page. Users' text reaches it only as JSON, and its policy forbids loading anything."""
    parts = {
        kind: files(__package__).joinpath(f"page.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    }
    digest = base64.b64encode(hashlib.sha256(parts["js"].encode()).digest()).decode()
    data = json.dumps(_data(stemma), separators=(",", ":"), allow_nan=False)
    # With no "<" in it, nothing in the data can end its element.
    return Template(parts["html"]).substitute(
        parts, digest=digest, data=data.replace("<", r"\u003c")
    )


def _data(stemma: Stemma) -> dict[str, Any]:
    """Nodes and loci are given by their places."""
    collation, names = stemma.collation, stemma.nodes.index
    evidence, shifts = stemma.evidence(), stemma.shifts()

    def rows(table: pd.DataFrame, nodes: list[str], *others: str) -> list[list[Any]]:
        places = {column: names.get_indexer(pd.Index(table[column])) for column in nodes}
        if "locus" in others:
            places["locus"] = collation.loci.get_indexer(pd.Index(table["locus"]))
        return plain_rows(table.assign(**places)[[*nodes, *others]].round(3))

    widths = np.array([PADDING + LETTER * min(_letters(name), MOST_LETTERS) for name in names])
    places = _places(stemma, widths + SPACING)
    nodes = stemma.nodes.assign(name=names, width=widths, x=places["x"], y=places["generation"])
    witnesses = names.get_indexer(collation.witnesses)
    shown = np.unique(collation.loci.get_indexer(pd.Index(evidence["locus"]))).tolist()
    return {
        "method": stemma.options["method"],
        "bits": round(stemma.bits),
        "rooted": bool(stemma.rooted),
        "sure": SURE,
        "nodes": rows(nodes, [], "name", "lost", "coverage", "root", "width", "x", "y"),
        "edges": rows(stemma.edges, ["parent", "child"], "kind", "support"),
        "evidence": rows(evidence, ["node"], "locus", "reading", "against", "bits"),
        "shifts": rows(shifts, ["child", "before", "after"], "locus"),
        "loci": list(map(str, collation.loci)),
        "archetype": stemma.archetype()["reading"].fillna("").tolist(),
        # The witnesses of the commonest reading are all the rest, and go unlisted.
        "readings": {
            locus: [
                [reading, witnesses[own].tolist() if turn else []]
                for turn, (reading, own) in enumerate(attestations(collation, locus).items())
            ]
            for locus in shown
        },
    }


def _letters(name: str) -> float:
    """About how many letters wide a name is."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in name)
    return max(len(name) + wide + sum(map(str.isupper, name)) / 4, 1)


def _places(stemma: Stemma, widths: Floats) -> pd.DataFrame:
    """Each node's `x` and `generation`.

    An unrooted tree has no top: from its centre, half of its branches go up and half down.
    """
    if stemma.rooted:
        return place_nodes(stemma, widths)
    names, parents = stemma.nodes.index, np.array(families(stemma)[0])
    parents = np.asarray(rerooted(parents, *centres(parents)))
    copies = parents != NO_PARENT
    edges = pd.DataFrame({"parent": names[parents[copies]], "child": names[copies], "kind": COPY})
    mixed = stemma.edges[stemma.edges["kind"] != COPY]
    places = place_nodes(replace(stemma, edges=pd.concat([edges, mixed])), widths)
    x, generation = places["x"].to_numpy(copy=True), places["generation"].to_numpy(copy=True)
    walk, right = np.argsort(places["order"].to_numpy()), 0.0
    for tree in np.split(walk, np.flatnonzero(generation[walk] == 0)[1:]):
        branches = np.flatnonzero(generation[tree] == 1)
        cut = branches[np.abs(branches - (len(tree) + 1) / 2).argmin()] if len(branches) else 1
        for side, direction in (tree[1:cut], -1), (tree[cut:], 1):
            if len(side):
                x[side] += x[tree[0]] - x[side[generation[side] == 1]].mean()
                generation[side] *= direction
        x[tree] += right - (x - widths / 2)[tree].min()
        right = (x + widths / 2)[tree].max()
    return places.assign(x=x, generation=generation)
