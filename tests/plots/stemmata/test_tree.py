from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.colors import same_color
from matplotlib.path import Path

import mdltable as mdl


def lines_of(axes):
    return [path for each in axes.collections for path in each.get_paths()]


def assert_legible(stemma, extents, **options):
    """Every node is named, and no label touches another or any line."""
    figure = stemma.plot(**options)
    (axes,) = figure.axes
    assert set(stemma.nodes.index) <= {text.get_text() for text in axes.texts}
    boxes = extents(figure, axes.texts)
    dashed = [patch.get_path() for patch in axes.patches if patch.get_linestyle() != "solid"]
    assert len(dashed) == np.sum(stemma.edges.kind == "contamination")
    # Across an unrooted tree, contamination may find no free way.
    for line in lines_of(axes) + dashed * options.get("rooted", stemma.rooted):
        (corners,) = line.to_polygons(axes.transData, closed_only=False)
        assert not any(map(Path(corners).intersects_bbox, boxes, [False] * len(boxes)))
    return axes


@pytest.mark.parametrize(("n_witnesses", "seed"), [(37, 0), (37, 1), (137, 0)])
def test_no_label_is_touched(random_stemma, extents, n_witnesses, seed):
    assert_legible(random_stemma(n_witnesses, seed), extents, support=bool(seed) or None)


@pytest.mark.parametrize(("n_witnesses", "seed"), [(5, 0), (37, 1), (80, 2)])
def test_no_edges_of_an_unrooted_tree_cross(random_stemma, extents, n_witnesses, seed):
    axes = assert_legible(random_stemma(n_witnesses, seed), extents, rooted=False)
    assert not any(a.intersects_path(b, filled=False) for a, b in combinations(lines_of(axes), 2))


@pytest.mark.parametrize(
    "name", ["traditions/heinrichi_aligned.tsv", "collations/3_john_collation.xml"]
)
def test_real_traditions_are_legible(data, extents, name):
    assert_legible(mdl.read_variants(data / name).mdl.stemma("mst"), extents)


@pytest.mark.parametrize("rooted", [True, False])
@pytest.mark.parametrize(("parents", "n_witnesses"), [([-1], 1), ([-1, -1], 2), ([-1, 0], 2)])
def test_the_smallest_stemmata_are_drawn(stemma_of, extents, parents, n_witnesses, rooted):
    assert_legible(stemma_of(parents, n_witnesses), extents, rooted=rooted)


def test_awkward_names_are_legible(stemma_of, awkward_names, extents):
    parents = [-1, 0, 0, 0, 1, 1, 2, 2, 3]
    assert_legible(stemma_of(parents, 9, [(4, 8), (5, 2)], awkward_names), extents)


def test_the_root_is_on_top_lost_nodes_are_grey_and_support_is_shown(stemma_of):
    stemma = stemma_of([2, 2, 3, -1], 2)
    texts = {text.get_text(): text for text in stemma.plot(support=True).axes[0].texts}
    assert set(texts) == {"α", "β", "W1", "W2", "100", "65", "30"}
    height = {name: text.get_window_extent().y0 for name, text in texts.items()}
    assert height["α"] > height["100"] > height["β"] > height["W1"] == height["W2"]
    assert same_color(texts["α"].get_color(), "grey")
    assert not same_color(texts["W1"].get_color(), "grey")


def test_a_stemma_with_no_sure_root_has_no_top_and_its_weak_edges_look_weak(stemma_of):
    stemma = stemma_of([4, 4, 4, 4, -1], 4)
    stemma = replace(
        stemma,
        options={"method": "mdl"},
        nodes=stemma.nodes.assign(root=[0.6, 0.3, 0.1, 0, 0]),
        edges=stemma.edges.assign(support=[0.95, 0.899, 0.5, 0.499]),
    )
    figure = stemma.plot()
    (axes,) = figure.axes
    heights = {text.get_text(): text.get_window_extent().y0 for text in axes.texts}
    assert set(heights) == {"α", "W1", "W2", "W3", "W4", "89", "50", "49"}
    assert min(heights.values()) < heights["α"] < max(heights.values())
    assert "Unrooted. Shaded, the likeliest roots: α (60%), W1 (30%)." in [
        text.get_text() for text in figure.texts
    ]
    sure, likely, weak = axes.collections
    assert len(sure.get_paths()) == 1
    assert sure.get_linewidth() > likely.get_linewidth()
    assert [each.get_linestyle()[0][1] is None for each in (sure, likely, weak)] == [1, 1, 0]
