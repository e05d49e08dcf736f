"""What R needs to print, draw and convert a result with no Python: its views.

They are tables beside the result's own, with names that start with "view". The one called just
that has no rows, and its header holds the result's summary, facts and public tables' names.
"""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mdltable.atomic import PathLike
from mdltable.exports.stemmata.phylo import lay_out_alternatives
from mdltable.plots.clusters.colours import cluster_colours
from mdltable.r.pictures import drawing_tables
from mdltable.r.trees import tree_parts
from mdltable.r.wording import in_r
from mdltable.results import store
from mdltable.results.clusters.clustering import Clustering
from mdltable.results.result import Result
from mdltable.results.stemmata.stemma import Stemma
from mdltable.table.stemmata.alphabets import as_sequences


def with_views(result: Result, tables: Mapping[str, pa.Table]) -> dict[str, pa.Table]:
    """The result's packed `tables`, and its views."""
    views = {"view": store.to_table(pd.DataFrame({"none": [0]})[:0], _about(result))}
    if isinstance(result, Stemma):
        views |= _stemma_views(result)
    if isinstance(result, Clustering):
        colours = pd.DataFrame(cluster_colours(result), columns=["red", "green", "blue"])
        views["view_colours"] = store.to_table(colours, {})
    header = json.loads(tables["ledger"].schema.metadata[store.METADATA_KEY])
    header["tables"] += list(views)
    ledger = tables["ledger"].replace_schema_metadata({store.METADATA_KEY: json.dumps(header)})
    return {**tables, "ledger": ledger, **views}


def save_with_views(result: Result, folder: PathLike) -> None:
    """Save a result in a folder that R opens with no Python."""
    store.write(with_views(result, result.to_arrow()), folder)


def _about(result: Result) -> dict[str, Any]:
    # A stemma rebuilds its collation when asked, and R has as.phyDat for that.
    names = [name for name in dir(result) if not name.startswith("_") and name != "collation"]
    public = {name: getattr(result, name) for name in names}
    plain = (pd.Series, list, str, int, float, np.generic)
    facts = {name: value for name, value in public.items() if isinstance(value, plain)}
    return {
        # The later lines hold users' names unquoted.
        "summary": "\n\n".join(
            part if place else in_r(part)
            for place, part in enumerate(result.summary().split("\n\n"))
        ),
        "frames": [name for name, value in public.items() if isinstance(value, pd.DataFrame)],
        "facts": {name: _plain(value) for name, value in facts.items()},
        "options": dict(result.options),
    }


def _plain(value: Any) -> Any:
    """The value in strict JSON, which has no infinity."""
    if isinstance(value, pd.Series):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return [str(item) for item in value]
    if isinstance(value, float) and not np.isfinite(value):
        return None
    return value.item() if isinstance(value, np.generic) else value


def _stemma_views(stemma: Stemma) -> dict[str, pa.Table]:
    alternatives, shares = lay_out_alternatives(stemma)
    views = {"view_alternatives": store.to_table(alternatives, {}), **drawing_tables(stemma)}
    collation = stemma.collation
    sites = {"n_loci": len(collation.loci), "alphabet": as_sequences(collation)[0] or ""}
    for name, network in (("view_tree", False), ("view_network", True)):
        branches, facts = tree_parts(stemma, shares, network)
        views[name] = store.to_table(branches, facts | sites)
    return views
