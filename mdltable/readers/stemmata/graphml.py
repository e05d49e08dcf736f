"""A stemma in GraphML. networkx's reader would forget the order of an undirected edge's ends."""

from mdltable.errors import InputError
from mdltable.readers.collations.xml import parse_xml
from mdltable.readers.file import File
from mdltable.readers.stemmata.unrooted import directed
from mdltable.readers.tokens import Edge


def read_graphml(file: File) -> list[Edge]:
    """The edges between the nodes' ids, each with its attribute `kind` if it has one."""
    root = parse_xml(file)
    graphs = root.findall("graph") if root.tag == "graphml" else []
    if len(graphs) != 1:
        raise InputError(
            f"{file} is XML, but not GraphML with one graph. Give the stemma as that, or as DOT, "
            "Newick or a table of edges."
        )
    names = {key.get("id"): key.get("attr.name") for key in root.iter("key")}
    edges: list[Edge] = []
    for edge in graphs[0].iter("edge"):
        source, target = edge.get("source"), edge.get("target")
        if not (source and target):
            raise InputError(
                f"{file}, line {edge.sourceline}: an edge needs a source and a target."
            )
        marks = {names.get(data.get("key")): data.text for data in edge.iter("data")}
        ends = (target, source) if marks.get("parent") == target else (source, target)
        edges.append((*ends, marks.get("kind")))
    return directed(file, edges) if graphs[0].get("edgedefault") == "undirected" else edges
