"""Results as HTML, for notebooks. Needs no matplotlib, and escapes all of the user's text."""

import base64
from html import escape

import numpy as np
import pandas as pd

from mdltable.plots.clusters.colours import cluster_colours
from mdltable.plots.stemmata.svg import to_svg
from mdltable.results.clusters.clustering import Clustering
from mdltable.results.result import Result
from mdltable.results.stemmata.stemma import Stemma

MOST_NODES_DRAWN, MOST_ROWS, MOST_COLUMNS = 400, 60, 30


def stemma_html(stemma: Stemma) -> str:
    """The summary, a sketch of the tree unless it is vast, and the tables folded away."""
    sketch = ""
    if len(stemma.nodes) <= MOST_NODES_DRAWN:
        # As an image, SVG survives the viewers that strip it from a page.
        source = base64.b64encode(to_svg(stemma).encode()).decode()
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
