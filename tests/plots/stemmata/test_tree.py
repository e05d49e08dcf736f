import numpy as np
import pytest
from matplotlib.colors import same_color
from matplotlib.path import Path

import mdltable as mdl


def assert_legible(stemma, extents):
    """Every node is named, and no label touches another or any line."""
    figure = stemma.plot()
    (axes,) = figure.axes
    assert set(stemma.nodes.index) <= {text.get_text() for text in axes.texts}
    boxes = extents(figure, axes.texts)
    dashed = [patch.get_path() for patch in axes.patches if patch.get_linestyle() != "solid"]
    assert len(dashed) == np.sum(stemma.edges.kind == "contamination")
    for line in [*axes.collections[0].get_paths(), *dashed]:
        (corners,) = line.to_polygons(axes.transData, closed_only=False)
        assert not any(map(Path(corners).intersects_bbox, boxes, [False] * len(boxes)))


@pytest.mark.parametrize(("n_witnesses", "seed"), [(37, 0), (37, 1), (37, 2), (137, 0)])
def test_no_label_is_touched(random_stemma, extents, n_witnesses, seed):
    assert_legible(random_stemma(n_witnesses, seed), extents)


@pytest.mark.parametrize(
    "name", ["traditions/heinrichi_aligned.tsv", "collations/3_john_collation.xml"]
)
def test_real_traditions_are_legible(data, extents, name):
    assert_legible(mdl.read_variants(data / name).mdl.stemma("mst"), extents)


def test_awkward_names_are_legible(stemma_of, awkward_names, extents):
    parents = [-1, 0, 0, 0, 1, 1, 2, 2, 3]
    assert_legible(stemma_of(parents, 9, [(4, 8), (5, 2)], awkward_names), extents)


def test_the_root_is_on_top_lost_nodes_are_grey_and_support_is_shown(stemma_of):
    stemma = stemma_of([2, 2, 3, -1], 2)
    texts = {text.get_text(): text for text in stemma.plot().axes[0].texts}
    assert set(texts) == {"α", "β", "W1", "W2", "100", "65", "30"}
    height = {name: text.get_window_extent().y0 for name, text in texts.items()}
    assert height["α"] > height["100"] > height["β"] > height["W1"] == height["W2"]
    assert same_color(texts["α"].get_color(), "grey")
    assert not same_color(texts["W1"].get_color(), "grey")
