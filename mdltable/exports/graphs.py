"""A stemma as a graph, node for node: DOT and GraphML."""

import re

from mdltable.errors import InputError
from mdltable.results.stemma import Stemma
from mdltable.table.edges import CONTAMINATION


def to_dot(stemma: Stemma) -> str:
    """The stemma in DOT, marked for both Stemmaweb and OpenStemmata.

    A witness has `class=extant`. A lost node has `class=hypothetical` and is grey. Contamination
    is dashed.
    """
    lines = []
    for name, lost in stemma.nodes["lost"].items():
        marks = "class=hypothetical, color=grey" if lost else "class=extant"
        # Graphviz reads backslashes and entities in a label, which by default is the name.
        label = str(name).replace("\\", "\\\\").replace("&", "&amp;")
        shown = "" if label == name else ', label="{}"'.format(label.replace('"', '\\"'))
        lines.append(f"{_identifier(str(name))} [{marks}{shown}]")
    for parent, child, kind in stemma.edges[["parent", "child", "kind"]].to_numpy():
        style = " [style=dashed]" if kind == CONTAMINATION else ""
        lines.append(f"{_identifier(parent)} -> {_identifier(child)}{style}")
    return 'digraph "Stemma" {\n' + "".join(f"  {line};\n" for line in lines) + "}\n"


def _identifier(name: str) -> str:
    """DOT has no way to put a lone backslash before a quote or a line's end, so it is doubled."""
    return '"' + re.sub(r'(\\+)(?=["\n]|\Z)', r"\1\1", name).replace('"', '\\"') + '"'


def to_graphml(stemma: Stemma) -> str:
    """The stemma in GraphML, with the columns of `nodes` and `edges` as attributes."""
    import networkx as nx

    for name in stemma.nodes.index:
        if re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", name):
            raise InputError(f"XML cannot hold the control character in {name!r}. Rename it.")
    graph = stemma.to_networkx()
    if stemma.edges["support"].isna().all():
        for _, _, attributes in graph.edges(data=True):
            del attributes["support"]
    lines = nx.generate_graphml(graph, named_key_ids=True)
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', *lines, ""])
