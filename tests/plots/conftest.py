from dataclasses import replace
from itertools import combinations

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import mdltable as mdl
from mdltable.search.stemmata.descent import Contamination, Descent
from mdltable.table.stemmata.collation import Collation
from mdltable.table.stemmata.forest import NO_PARENT

mpl.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    from matplotlib import pyplot

    yield
    pyplot.close("all")


@pytest.fixture(scope="session")
def stemma_of():
    """A stemma with these parents, of which the first `n_witnesses` survive."""

    def build(parents, n_witnesses, mixed=(), names=None):
        variants = mdl.simulate.tradition(n_witnesses, 30).variants
        collation = Collation.from_frame(variants.set_axis(names or variants.index))
        extra = [Contamination(*ends, 1.0, np.zeros(0, int)) for ends in mixed]
        descent = Descent(np.array(parents), np.ones(len(parents)), {"texts": 1.0}, extra)
        stemma = mdl.Stemma.from_descent(descent, collation, {"method": "score"})
        support = np.linspace(1, 0.3, len(stemma.edges))
        return replace(stemma, edges=stemma.edges.assign(support=support))

    return build


@pytest.fixture(scope="session")
def random_stemma(stemma_of):
    """A forest with lost nodes, runs of single copies and contamination in all directions."""

    def build(n_witnesses, seed):
        rng = np.random.default_rng(seed)
        order = rng.permutation(n_witnesses * 3 // 2)
        parents = np.full(len(order), NO_PARENT)
        for turn in range(3, len(order)):
            parents[order[turn]] = order[rng.choice([turn - 1, 0, *rng.integers(turn, size=4)])]
        pairs = [np.sort(rng.choice(len(order), 2, replace=False)) for _ in range(n_witnesses // 4)]
        mixed = {(order[a], order[b]) for a, b in pairs if parents[order[b]] != order[a]}
        return stemma_of(parents, n_witnesses, sorted(mixed))

    return build


@pytest.fixture(scope="session")
def awkward_names():
    return ["$x$", "a<b", "E (a.c.)", "Ωμέγα", "Մատթէոս", "𝔓46", r"$\frac$", "_A&B", "<script>"]


@pytest.fixture(scope="session")
def cells():
    return mdl.simulate.climate(step=6)


@pytest.fixture(scope="session")
def fit(cells):
    return cells.mdl.cluster("kmeans", fields=["t*", "p*"], n_clusters=6)


@pytest.fixture(scope="session")
def rows():
    frame = mdl.simulate.manifolds([150, 100], [1, 2], n_columns=4).drop(columns="mask")
    return frame.set_axis(pd.Index(["$x$", "a<b", "size", "mass", "label"]), axis=1)


@pytest.fixture(scope="session")
def lines(rows):
    return rows.mdl.cluster("lmclus")


@pytest.fixture(scope="session")
def extents():
    """The boxes of some texts in pixels, which must be on the figure and clear of each other."""

    def measure(figure, texts):
        renderer = FigureCanvasAgg(figure).get_renderer()
        boxes = [text.get_window_extent(renderer) for text in texts]
        assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
        assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
        return boxes

    return measure
