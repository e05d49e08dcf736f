"""Results as HTML, for notebooks. Needs no matplotlib, and escapes all of the user's text."""

import base64
from html import escape
from unicodedata import east_asian_width

import numpy as np
import pandas as pd

from mdltable.arrays import Floats
from mdltable.plots.clusters.colours import cluster_colours
from mdltable.plots.lettering import BLUE, GREY, INK, LINE, RED, printable, support_labels
from mdltable.plots.stemmata.layout import edge_ends
from mdltable.plots.stemmata.routes import Boxes
from mdltable.results.clustering import Clustering
from mdltable.results.result import Result
from mdltable.results.stemma import Stemma
from mdltable.table.edges import CONTAMINATION

MOST_NODES_DRAWN, MOST_ROWS, MOST_COLUMNS = 400, 60, 30
# In pixels. A monospaced font's widths are known without measuring it.
NAME_SIZE, SUPPORT_SIZE, LETTER_WIDTH = 13, 9, 0.61


def stemma_html(stemma: Stemma) -> str:
    """The summary, a sketch of the tree unless it is vast, and the tables folded away."""
    sketch = ""
    if len(stemma.nodes) <= MOST_NODES_DRAWN:
        # As an image, SVG survives the viewers that strip it from a page.
        source = base64.b64encode(_sketch(stemma).encode()).decode()
        sketch = (
            '<div style="overflow-x:auto"><img alt="stemma" style="max-width:none" '
            f'src="data:image/svg+xml;base64,{source}"/></div>'
        )
    return _page(stemma, sketch, edges=stemma.edges, nodes=stemma.nodes)


def clustering_html(fit: Clustering) -> str:
    """The summary, the clusters' sizes as a bar in the map's colours, and the tables."""
    parts = (
        f'<div title="cluster {cluster}: {size:,.0f} rows" '
        f'style="flex:{size:.0f};background:#{bytes(rgb).hex()}"></div>'
        for (cluster, size), rgb in zip(
            fit.clusters["size"].items(),
            np.rint(255 * cluster_colours(fit)[:-1]).astype(int).tolist(),
            strict=True,
        )
    )
    bar = f'<div style="display:flex;height:1.6em;max-width:50em">{"".join(parts)}</div>'
    return _page(fit, bar, clusters=fit.clusters, axes=fit.axes, assignments=fit.assignments)


def _page(result: Result, picture: str, **tables: pd.DataFrame) -> str:
    heading, *facts = map(escape, result.summary().split("\n\n")[0].splitlines())
    folded = (
        f"<details><summary>{name} ({len(table):,})</summary>"
        + table.to_html(max_rows=MOST_ROWS, max_cols=MOST_COLUMNS, border=0, na_rep="")
        + "</details>"
        for name, table in {**tables, "ledger": result.ledger}.items()
    )
    text = "<br/>".join([f"<strong>{heading}</strong>", *facts])
    # The classes keep MathJax from typesetting a name such as $x$.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{text}</p>{picture}{"".join(folded)}</div>'
    )


def _sketch(stemma: Stemma) -> str:
    names, support = printable(stemma.nodes.index), support_labels(stemma)
    letters = np.array(
        [sum(1 + (east_asian_width(each) in "WF") for each in name) for name in names]
    )
    above = SUPPORT_SIZE * np.array([bool(label) for label in support])
    widths = np.maximum(letters * NAME_SIZE, 3 * above) * LETTER_WIDTH + 8
    boxes = Boxes.around(stemma, widths, above + NAME_SIZE + 5)
    dashed = f'stroke="{RED}" stroke-dasharray="4 3" marker-end="url(#tip)"'
    parts = [_polyline(line, f'stroke="{LINE}"') for line in boxes.forks(stemma)]
    parts += [_polyline(boxes.detour(*ends), dashed) for ends in edge_ends(stemma, CONTAMINATION)]
    for node, lost in enumerate(stemma.nodes["lost"]):
        x, y = boxes.x[node], boxes.ceilings[boxes.row[node]] + above[node]
        parts.append(_text(x, y + NAME_SIZE, names[node], NAME_SIZE, GREY if lost else INK))
        if support[node]:
            parts.append(_text(x, y, support[node], SUPPORT_SIZE, BLUE))
    width, height = round(boxes.span) + 16, round(boxes.ceilings[-1]) + 8
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="-8 -8 {width} {height}" font-family="monospace" text-anchor="middle">'
        '<marker id="tip" markerWidth="7" markerHeight="6" refX="7" refY="3" orient="auto">'
        f'<path d="M0 0L7 3L0 6z" fill="{RED}"/></marker>'
        f'<rect x="-8" y="-8" width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
    )


def _polyline(corners: Floats, look: str) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)
    return f'<polyline points="{points}" fill="none" {look}/>'


def _text(x: float, y: float, text: str, size: int, colour: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size}" fill="{colour}">{escape(text)}</text>'
