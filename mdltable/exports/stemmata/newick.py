"""A stemma in Newick, and in extended Newick (Cardona, Rosselló and Valiente) if contaminated."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mdltable.exports.stemmata.phylo import lay_out, lay_out_alternatives, witnesses_of
from mdltable.results.stemmata.stemma import Stemma
from mdltable.table.stemmata.edges import COPY

# A branch of length zero marks a surviving ancestor, so a true copy is at least this long.
SHORTEST_BRANCH = 1e-6
# This comment says that the outermost node only holds unrelated trees together.
FOREST = "[forest]"
UNROOTED = "[&U] "


def quoted(name: str, punctuation: str = "") -> str:
    """A name as one word, in quotes only if it needs them, since ape leaves them on.

    A bare underscore would be read as a space, and a bare # as a hybrid's mark.
    """
    bare = re.fullmatch(rf"[^\s()\[\]{{}}'\":;,=\\_#{re.escape(punctuation)}]+", name)
    return name if bare else "'" + name.replace("'", "''") + "'"


def to_newick(stemma: Stemma, contamination: bool = True, tips: Sequence[str] = ()) -> str:
    """The stemma in Newick, with bits as branch lengths.

    Every witness is a tip, and a surviving ancestor hangs from its node on a branch of length
    zero. Inner nodes carry their clade's support if there is any, and otherwise lost nodes' names.
    A stemma that is not `rooted` starts with [&U], and is written from the top of its tables.

    Parameters
    ----------
    stemma
        The stemma.
    contamination
        Whether to write contamination. The recipient is then marked `#H1`, and a tip with the same
        mark hangs from the source.
    tips
        Words to write in place of the sigla, which are taken in order of name.
    """
    edges = stemma.edges.assign(bits=stemma.edges["bits"].clip(SHORTEST_BRANCH))
    witnesses = witnesses_of(stemma)
    branches = lay_out(edges, witnesses, lay_out_alternatives(stemma)[1], network=contamination)
    text = _nested(branches, [*(tips or map(quoted, witnesses))])
    # Without a length at the root, ape takes a root with three branches for no root.
    text = f"{text}:0" if stemma.rooted else UNROOTED + text
    return f"{text}{FOREST if len(stemma.roots) > 1 else ''};\n"


def _inner_labels(tree: pd.DataFrame) -> list[str]:
    """Support has a decimal point, which no reader takes for a siglum. The root has none."""
    if tree["support"].isna().all():
        return [name and quoted(name) for name in tree["name"]]
    return ["", *("" if np.isnan(s) else str(round(s, 6)) for s in tree["support"].tolist()[1:])]


def _nested(branches: pd.DataFrame, tips: list[str]) -> str:
    tree, crossings = (branches[(branches["kind"] == COPY) == wanted] for wanted in (True, False))
    names = dict(zip(tree["child"], _inner_labels(tree), strict=True)) | dict(enumerate(tips, 1))
    labels: dict[int, str] = {}
    inside: dict[int, list[int | str]] = defaultdict(list)
    for parent, child, bits, mark in tree[["parent", "child", "bits", "hybrid"]].to_numpy():
        if mark:
            # ape pairs the two marks by their whole labels, and only if these are bare.
            names[child] = (names[child] if names[child][:1].isalpha() else "") + mark
        labels[child] = names[child] + (f":{bits:.10g}" if parent else "")
        inside[parent].append(child)
    for source, recipient in zip(crossings["parent"], crossings["child"], strict=True):
        inside[source].append(f"{names[recipient]}:0")

    words: list[str] = []
    waiting: list[int | str] = [len(tips) + 1]
    while waiting:
        part = waiting.pop()
        if isinstance(part, str) or part not in inside:
            words.append(part if isinstance(part, str) else labels[part])
            continue
        waiting.append(f"){labels[part]}")
        for child in reversed(inside[part]):
            waiting += [child, ","]
        waiting[-1] = "("
    return "".join(words)
