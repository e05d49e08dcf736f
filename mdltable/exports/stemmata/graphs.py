"""A stemma as a graph, node for node: DOT and GraphML."""

import re
from typing import Any

import pandas as pd

from mdltable.exports.stemmata.tei import check_xml
from mdltable.results.stemmata.doubt import SURE
from mdltable.results.stemmata.stemma import Stemma
from mdltable.table.stemmata.edges import CONTAMINATION


def to_dot(stemma: Stemma) -> str:
    """The stemma in DOT, marked for both Stemmaweb and OpenStemmata.

    A witness has `class=extant`. A lost node has `class=hypothetical` and is grey. Contamination
    is dashed. A weak edge is thin and shows its `support`. A stemma that is not `rooted` is an
    undirected graph, whose edges are written as in `edges`.
    """
    kind, joint = ("digraph", "->") if stemma.rooted else ("graph", "--")
    lines = [] if stemma.rooted else ["graph [layout=neato, overlap=scale, splines=true]"]
    for name, lost, root in stemma.nodes[["lost", "root"]].itertuples():
        marks = ["class=hypothetical", "color=grey"] if lost else ["class=extant"]
        # Graphviz reads backslashes and entities in a label, which by default is the name.
        if (label := name.replace("\\", "\\\\").replace("&", "&amp;")) != name:
            marks.append('label="{}"'.format(label.replace('"', '\\"')))
        if root > 0 and not stemma.rooted:
            marks.append(f"root_chance={root:.3f}")
        lines.append(_identifier(name) + _attributes(marks))
    for parent, child, how, support in stemma.edges[["parent", "child", "kind", "support"]].values:
        marks = ["style=dashed", "dir=forward"] if how == CONTAMINATION else []
        if pd.notna(support):
            marks.append(f"support={support:.3f}")
        if support < SURE:
            # Dots would read as contamination.
            marks += [f'label="{support:.0%}"', "fontsize=10", "color=grey50", "penwidth=0.5"]
        lines.append(f"{_identifier(parent)} {joint} {_identifier(child)}{_attributes(marks)}")
    return f'{kind} "Stemma" {{\n' + "".join(f"  {line};\n" for line in lines) + "}\n"


def _attributes(marks: list[str]) -> str:
    return f" [{', '.join(marks)}]" if marks else ""


def _identifier(name: str) -> str:
    """DOT has no way to put a lone backslash before a quote or a line's end, so it is doubled."""
    return '"' + re.sub(r'(\\+)(?=["\n]|\Z)', r"\1\1", name).replace('"', '\\"') + '"'


def to_graphml(stemma: Stemma) -> str:
    """The stemma in GraphML, with the columns of `nodes` and `edges` as attributes.

    A stemma that is not `rooted` is undirected. Since a reader may then swap an edge's ends, each
    also names its `parent`.
    """
    import networkx as nx

    check_xml(*stemma.nodes.index)
    graph: Any = stemma.to_networkx()
    for *ends, attributes in [*graph.nodes(data=True), *graph.edges(data=True)]:
        for name in [name for name, value in attributes.items() if pd.isna(value)]:
            del attributes[name]
        if ends[1:] and not stemma.rooted:
            attributes["parent"] = ends[0]
    lines = nx.generate_graphml(graph, named_key_ids=True)
    text = "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', *lines, ""])
    # networkx would write an undirected graph's ends in any order.
    return text if stemma.rooted else text.replace('="directed">', '="undirected">', 1)
