"""The inks and the words of a picture. Needs no matplotlib."""

from collections.abc import Iterable

import numpy as np

from mdltable.results.stemma import Stemma
from mdltable.table.edges import COPY

INK, LINE, GREY, FAINT, RULE = "#1a1a1a", "#444444", "#808080", "#dcdcdc", "#ececec"
RED, BLUE = "#b5382d", "#2a6099"


def printable(names: Iterable[object]) -> list[str]:
    """Names on one line each, without the control characters that SVG cannot hold."""
    return ["".join(max(letter, " ") for letter in str(name)) for name in names]


def counted(count: float, noun: str) -> str:
    """Such as "1 row" and "1,200 rows"."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def support_labels(stemma: Stemma) -> list[str]:
    """For each node, the support of the edge from its main exemplar in per cent, or nothing."""
    copies = stemma.edges[stemma.edges["kind"] == COPY]
    shares = copies.set_index("child")["support"].reindex(stemma.nodes.index)
    return ["" if np.isnan(share) else f"{100 * share:.0f}" for share in shares]
