"""A stemma in Newick, and in extended Newick (Cardona, Rosselló and Valiente) if contaminated."""

import re
from collections import defaultdict
from collections.abc import Sequence

from mdltable.exports.phylo import Phylo, lay_out, witnesses_of
from mdltable.results.stemma import Stemma

# A branch of length zero marks a surviving ancestor, so a true copy is at least this long.
SHORTEST_BRANCH = 1e-6
# This comment says that the outermost node only holds unrelated trees together.
FOREST = "[forest]"


def quoted(name: str, punctuation: str = "") -> str:
    """A name as one word, in quotes only if it needs them, since ape leaves them on.

    A bare underscore would be read as a space, and a bare # as a hybrid's mark.
    """
    bare = re.fullmatch(rf"[^\s()\[\]{{}}'\":;,=\\_#{re.escape(punctuation)}]+", name)
    return name if bare else "'" + name.replace("'", "''") + "'"


def to_newick(stemma: Stemma, contamination: bool = True, tips: Sequence[str] = ()) -> str:
    """The stemma in Newick, with bits as branch lengths.

    Every witness is a tip, and a surviving ancestor hangs from its node on a branch of length
    zero. Inner nodes carry bootstrap support if there is any, and otherwise lost nodes' names.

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
    tree = lay_out(edges, witnesses_of(stemma), network=contamination)
    text = _nested(tree, [*(tips or map(quoted, tree.tip_label))])
    return f"{text}{FOREST if len(stemma.roots) > 1 else ''};\n"


def _nested(tree: Phylo, tips: list[str]) -> str:
    labels = dict(enumerate([*tips, *(label and quoted(label) for label in tree.node_label)], 1))
    inside: dict[int, list[int | str]] = defaultdict(list)
    for parent, child in tree.edge.tolist():
        inside[parent].append(child)
    hybrids: dict[int, str] = {}
    for source, recipient in [] if tree.reticulation is None else tree.reticulation.tolist():
        if recipient not in hybrids:
            # ape pairs the two marks by their whole labels, and only if these are bare.
            name = labels[recipient] if labels[recipient][:1].isalpha() else ""
            hybrids[recipient] = labels[recipient] = f"{name}#H{len(hybrids) + 1}"
        inside[source].append(f"{hybrids[recipient]}:0")
    assert tree.edge_length is not None
    for child, length in zip(tree.edge[:, 1].tolist(), tree.edge_length, strict=True):
        labels[child] += f":{length:.10g}"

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
