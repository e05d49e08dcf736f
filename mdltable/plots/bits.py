"""What each method pays for a table as the precision changes."""

from itertools import cycle, product
from typing import Any

import numpy as np
import pandas as pd

from mdltable.clusters import METHODS, cluster
from mdltable.errors import InputError, check_choice
from mdltable.parallel import progress
from mdltable.plots.canvas import BLUE, GREY, RED, Picture
from mdltable.plots.choices import needed_cells
from mdltable.results.clustering import Clustering
from mdltable.table.cells import measurements

EPS_FACTORS = (0.1, 0.3, 1, 3, 10)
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
    figure = Picture(figsize=(4.6, 3.3), layout="constrained")
    axes = figure.add_subplot(xscale="log", ylabel="Bits a row, model included")
    looks = cycle([(RED, "o", "-"), (BLUE, "s", "--"), (GREY, "^", ":")])
    for (method, bits), (colour, marker, dashes) in zip(table.items(), looks, strict=False):
        axes.plot(bits, color=colour, marker=marker, linestyle=dashes, markersize=3.5, label=method)
    axes.set_xticks(table.index, [f"{each:.3g}" for each in table.index])
    axes.minorticks_off()
    units = "normalised units" if fit.options["normalize"] else "the data's units"
    axes.set(xlabel=f"eps, in {units}", title=title or "Code length against precision")
    axes.grid(axis="y", color="#ececec", linewidth=0.5)
    axes.legend()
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
    kept = {name: fit.options[name] for name in ("n_clusters", "seed")}
    own = {name: fit.options[name] for name in OWN_OPTIONS if name in fit.options}
    bits = []
    for step, method in progress(list(product(steps, names)), "fits"):
        options = kept | own if method == fit.options["method"] else kept
        bits.append(cluster(scaled, method, normalize=False, eps=step, **options).bits)
    return pd.DataFrame(np.reshape(bits, (len(steps), -1)) / len(cells), steps, names)
