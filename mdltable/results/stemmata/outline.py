"""A stemma in words: what `print` shows."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from mdltable.errors import counted, listing
from mdltable.results.stemmata.doubt import SURE, root_is_given
from mdltable.table.stemmata.edges import COPY

if TYPE_CHECKING:
    from mdltable.results.stemmata.stemma import Stemma

MOST_NODES_DRAWN = 80


def stemma_summary(stemma: "Stemma", loci: pd.Index, tops: list[str]) -> str:
    """Counts, bits, the root and what is in doubt, and the tree itself if it is small."""
    options, lost = stemma.options, int(stemma.nodes["lost"].sum())
    mixed = int((stemma.edges["kind"] != COPY).sum())
    lines = [
        f"Stemma ({options['method']}): {counted(len(stemma.nodes) - lost, 'witness')}, "
        f"{lost:,} lost, {counted(mixed, 'contamination edge')}, {stemma.bits:,.0f} bits",
        f"{len(loci):,} loci: {listing(loci, 3)}",
    ]
    barred = [text for name, text in _BARRED.items() if options.get(name) is False]
    if "sequences" in options or barred:
        read_as = [f"Read as {options['sequences']}"] if "sequences" in options else []
        lines.append("; ".join(read_as + barred).capitalize().replace("dna", "DNA"))
    lines.append(_root_line(stemma, tops))
    if stemma.constraint_bits is not None:
        lines.append(f"The constraints cost {stemma.constraint_bits:,.1f} bits")
    if len(support := stemma.edges["support"].dropna()):
        sure = f"{(support >= SURE).sum():,} of {counted(len(support), 'edge')}"
        shown = "; the others show theirs" * (len(stemma.nodes) <= MOST_NODES_DRAWN)
        lines.append(f"Support is {SURE} or more for {sure}{shown}")
    if stemma.unattached:
        lines.append(f"Not connected to any other witness: {listing(stemma.unattached, 20)}")
    if len(stemma.nodes) <= MOST_NODES_DRAWN:
        lines += ["", *_outline(stemma, tops)]
    return "\n".join(lines)


_BARRED = {"ancestors": "every witness is a tip", "contamination": "no contamination is sought"}


def _root_line(stemma: "Stemma", tops: list[str]) -> str:
    roots = f"{'Roots' if len(tops) > 1 else 'Root'}: {listing(tops)}"
    chances = stemma.nodes["root"].dropna()
    if root_is_given(stemma.options):
        return f"{roots} (given)"
    if chances.empty:
        return f"{roots} (weak evidence, so unrooted; set root= if you know it)"
    if stemma.rooted:
        return f"{roots} (chance {chances[tops].min():.2f})"
    likeliest = chances.drop(stemma.unattached).nlargest(3)
    shown = ", ".join(f"{name!r} {chance:.2f}" for name, chance in likeliest.items() if chance)
    return f"Unrooted, and listed from {listing(tops)}. The likeliest roots: {shown}"


def _outline(stemma: "Stemma", tops: list[str]) -> Iterator[str]:
    """The tree, a node to a line, with lost nodes in brackets."""
    edges = stemma.edges
    shares = edges["support"].items()
    doubt = {row: f"  {min(share, SURE - 0.01):.2f}?" * (share < SURE) for row, share in shares}
    copies, mixed = edges[edges["kind"] == COPY], edges[edges["kind"] != COPY]
    stack = [(root, "", "", "") for root in reversed(tops)]
    while stack:
        node, branch, indent, weak = stack.pop()
        sources = ", ".join(
            parent + doubt[row][1:]
            for row, parent in mixed["parent"][mixed["child"] == node].items()
        )
        label = f"[{node}]" if stemma.nodes["lost"][node] else node
        yield branch + label + weak + (f"  (also from {sources})" if sources else "")
        below = copies["child"][copies["parent"] == node][::-1]
        for place, (row, child) in enumerate(below.items()):
            fork, rail = ("├─ ", "│  ") if place else ("└─ ", "   ")
            stack.append((child, indent + fork, indent + rail, doubt[row]))
