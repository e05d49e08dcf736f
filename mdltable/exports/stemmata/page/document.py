"""The page: a stemma's picture and tables, beside the style and script that show them."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
import pandas as pd

from mdltable.exports.stemmata.apparatus import attestations, plain_rows
from mdltable.plots.stemmata.svg import to_svg
from mdltable.results.stemmata.stemma import Stemma


def to_html(stemma: Stemma) -> str:
    """The page. Users' text is escaped or in JSON, and its policy forbids loading anything."""
    parts = {
        kind: files(__package__).joinpath(f"page.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    }
    digest = base64.b64encode(hashlib.sha256(parts["js"].encode()).digest()).decode()
    data = json.dumps(_data(stemma), separators=(",", ":"), allow_nan=False)
    # With no "<" in it, nothing in the data can end its element.
    return Template(parts["html"]).substitute(
        parts, digest=digest, picture=to_svg(stemma), data=data.replace("<", r"\u003c")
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

    witnesses = names.get_indexer(collation.witnesses)
    shown = np.unique(collation.loci.get_indexer(pd.Index(evidence["locus"]))).tolist()
    return {
        "method": stemma.options["method"],
        "bits": round(stemma.bits),
        "rooted": bool(stemma.rooted),
        "nodes": rows(stemma.nodes.assign(name=names), [], "name", "lost", "coverage", "root"),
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
