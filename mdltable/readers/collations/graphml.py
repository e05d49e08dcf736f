"""A variant graph in GraphML, as Stemmaweb and CollateX write it: a locus for each rank."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from mdltable import limits
from mdltable.arrays import Ints
from mdltable.errors import InputError
from mdltable.readers.collations.alignment import (
    EMPTY,
    MISSING,
    OMITTED,
    Alignment,
    Vocabulary,
    numbered,
    tidy,
)
from mdltable.readers.collations.layers import AFTER, BEFORE
from mdltable.readers.collations.xml import Element
from mdltable.readers.file import File

Facts = dict[str, str]
# A witness and the label of its layer, if any, and the node that it goes to from each other.
Paths = dict[tuple[str, str], dict[str, str]]

_LAYER = re.compile(f"{BEFORE}|{AFTER}", re.I)


def read_graphml(file: File, root: Element) -> Alignment:
    """Each witness's path through the graph. The sections of a tradition follow one another."""
    names = {key.get("id"): key.get("attr.name", key.get("id", "")) for key in root.iter("key")}

    def facts(element: Element) -> Facts:
        return {names.get(d.get("key"), ""): d.text or "" for d in element.iterchildren("data")}

    found = ((node.get("id", ""), facts(node)) for node in root.iter("node"))
    nodes = {key: node for key, node in found if node.get("rank", "").strip().isdecimal()}
    paths: Paths = defaultdict(dict)
    for edge in root.iter("edge"):
        for witness in _witnesses(facts(edge)):
            paths[witness][edge.get("source", "")] = edge.get("target", "")
    if not paths or not nodes:
        raise InputError(
            f"{file} is GraphML, but no variant graph. Its nodes need a rank, and its edges "
            "witnesses, as Stemmaweb exports them."
        )
    targets = {node for path in paths.values() for node in path.values()}
    sources = {node for path in paths.values() for node in path}
    starts = [node for node in nodes if node in sources and node not in targets]
    # Stemmaweb marks its lacunae, so a rank that a witness passes over is an omission.
    skipped = OMITTED if "is_lacuna" in names.values() else EMPTY
    limits.check_collation(file, len(paths), 1)
    # A layer has edges only where it leaves its witness.
    whole = [paths.get((witness, ""), {}) | path for (witness, _), path in paths.items()]
    vocabulary = Vocabulary(OMITTED)
    sections: list[Ints] = []
    for start in starts:
        walks = [[*_walk(file, start, path, nodes)] for path in whole]
        ranks = sorted({int(n["rank"]) for walk in walks for n in walk[:-1] if not _is_lacuna(n)})
        limits.check_collation(file, len(walks), len(ranks) + sum(s.shape[1] for s in sections))
        codes = np.full((len(walks), len(ranks)), skipped, np.int32)
        for row, walk in zip(codes, walks, strict=True):
            places = np.searchsorted(ranks, [int(node["rank"]) for node in walk]).tolist()
            row[: 0 if walk else None] = MISSING
            for node, place, following in zip(walk, places, places[1:], strict=False):
                if _is_lacuna(node):
                    row[place:following] = MISSING
                else:
                    texts = (node[key] for key in ("text", "tokens", "token") if key in node)
                    row[place] = vocabulary.code(next(texts, ""))
        sections.append(codes)
    if not sections:
        raise _tangled(file)
    codes = np.hstack(sections)
    sigla = [f"{witness} ({layer})" if layer else witness for witness, layer in paths]
    return Alignment(file.name, sigla, numbered(codes.shape[1]), codes, vocabulary.words())


def _witnesses(edge: Facts) -> Iterator[tuple[str, str]]:
    """Stemmaweb had an edge for each witness, and now lists them, with a list for each layer."""
    if siglum := tidy(edge.get("witness", "")):
        yield siglum, edge.get("extra", "").strip(" ()")
    for key, listed in edge.items():
        if key == "witnesses" or _LAYER.fullmatch(key):
            for siglum in filter(None, map(tidy, listed.strip("[]").split(","))):
                yield siglum, "" if key == "witnesses" else key


def _walk(file: File, start: str, path: dict[str, str], nodes: dict[str, Facts]) -> Iterator[Facts]:
    """The nodes after the start, up to and with the end."""
    while (following := path.get(start)) is not None:
        if following not in nodes or int(nodes[following]["rank"]) <= int(nodes[start]["rank"]):
            raise _tangled(file)
        yield nodes[start := following]


def _is_lacuna(node: Facts) -> bool:
    return node.get("is_lacuna", "").lower() in ("1", "true") or node.get("text") == "#LACUNA#"


def _tangled(file: File) -> InputError:
    return InputError(
        f"{file}: the ranks of this GraphML do not rise along each path. Rank it anew."
    )
