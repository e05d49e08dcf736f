"""What each method pays for a table as the precision changes."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mdltable.clusters import METHODS, cluster
from mdltable.errors import InputError, check_choice
from mdltable.parallel import progress
from mdltable.plots.canvas import PAGE_INCHES, Picture
from mdltable.plots.clusters.choices import needed_cells
from mdltable.plots.lettering import BLUE, GREY, RED, RULE
from mdltable.results.clusters.clustering import Clustering
from mdltable.table.clusters.cells import measurements

EPS_FACTORS = (0.1, 0.3, 1, 3, 10)
LOOKS = [
    {"color": RED, "marker": "o", "linestyle": "-"},
    {"color": BLUE, "marker": "s", "linestyle": "--"},
    {"color": GREY, "marker": "^", "linestyle": ":"},
]
OWN_OPTIONS = ("max_dim", "best_bound", "sampling_factor", "min_cluster_size")


def draw_bits(
    fit: Clustering,
    *,
    cells: pd.DataFrame | None = None,
    eps: Any = None,
    methods: Any = None,
    title: str | None = None,
) -> Picture:
    """Bits a row against eps, with a line for each method."""
    table = _bits_a_row(fit, needed_cells(cells, "bits"), eps, methods)
    figure = Picture(figsize=(PAGE_INCHES, 3), layout="constrained")
    # The slope dwarfs what lies between the methods, so that has a panel of its own.
    views = {
        "Bits a row, model included": table,
        "Bits a row above the shortest": table.sub(table.min(axis=1), axis=0),
    }
    for axes, (name, view) in zip(figure.subplots(1, 2), views.items(), strict=True):
        for method, bits in view.items():
            axes.plot(bits, markersize=3.5, label=method, **LOOKS[METHODS.index(str(method))])
        axes.set(xscale="log", title=name)
        axes.set_xticks(table.index, [f"{each:.3g}" for each in table.index])
        axes.minorticks_off()
        axes.grid(axis="y", color=RULE, linewidth=0.5)
    units = "normalised units" if fit.options["normalize"] else "the data's units"
    figure.supxlabel(f"eps, in {units}")
    figure.axes[0].legend()
    if title:
        figure.suptitle(title)
    return figure


def _bits_a_row(fit: Clustering, cells: pd.DataFrame, eps: Any, methods: Any) -> pd.DataFrame:
    """A fit for each eps and method, on this fit's columns and scale, and with its seed."""
    eps = fit.options["eps"] * np.array(EPS_FACTORS) if eps is None else eps
    steps = np.unique(eps).tolist()
    names = list(dict.fromkeys(np.ravel(METHODS if methods is None else methods).tolist()))
    if not steps or not names:
        raise InputError("eps and methods each need a value. Leave them out for the defaults.")
    for method in names:
        check_choice("methods", method, METHODS)
    scaled = pd.DataFrame(measurements(cells, fit.ranges.index) / fit.ranges.to_numpy())
    kept = {name: fit.options[name] for name in ("n_clusters", "seed") if name in fit.options}
    own = {name: fit.options[name] for name in OWN_OPTIONS if name in fit.options}
    bits = []
    for step, method in progress(list(product(steps, names)), "fits"):
        options = kept | own if method == fit.options["method"] else kept
        bits.append(cluster(scaled, method, normalize=False, eps=step, **options).bits)
    return pd.DataFrame(np.reshape(bits, (len(steps), -1)) / len(cells), steps, names)
