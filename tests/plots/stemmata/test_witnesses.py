import numpy as np
import pandas as pd
import pytest

import mdltable as mdl


@pytest.fixture(scope="module")
def variants():
    return mdl.simulate.tradition(12, 80, damage=0.3).variants


def row_names(figure):
    return [label.get_text() for label in figure.axes[1].get_yticklabels()]


def test_the_matrix_is_the_code_lengths_with_each_family_together(variants):
    stemma = variants.mdl.stemma("mst")
    figure = stemma.plot(kind="matrix")
    order, shown = row_names(figure), figure.axes[1].images[0].get_array()
    assert np.ma.allclose(shown, variants.mdl.code_lengths("hamming").loc[order, order])
    assert shown.mask.diagonal().all()
    for name in order:
        family = [name]
        for member in family:
            family += stemma.edges.child[stemma.edges.parent == member].tolist()
        assert set(order[order.index(name) :][: len(family)]) == set(family)


def test_pairs_without_a_common_locus_are_left_blank():
    variants = pd.DataFrame([["a", None], [None, "b"], ["a", "b"]], index=[*"ABC"])
    figure = variants.mdl.stemma("mst").plot(kind="matrix")
    order = row_names(figure)
    blank = pd.DataFrame(figure.axes[1].images[0].get_array().mask, order, order)
    assert blank.loc["A", "B"]
    assert not blank.loc["A", "C"]


def test_the_lacuna_map_covers_exactly_the_lacunae(variants):
    figure = variants.mdl.stemma("mst").plot(kind="lacunae")
    missing = variants.drop(columns="mask").loc[row_names(figure)].isna().to_numpy()
    centres = np.argwhere(np.ones_like(missing))[:, ::-1]
    covered = [bar.contains_points(centres) for bar in figure.axes[1].collections[1].get_paths()]
    assert np.array_equal(np.any(covered, axis=0), missing.ravel())


@pytest.mark.parametrize("kind", ["matrix", "lacunae"])
def test_137_names_do_not_overlap(random_stemma, extents, kind):
    figure = random_stemma(137, 0).plot(kind=kind)
    assert len(extents(figure, figure.axes[1].get_yticklabels())) == 137
    extents(figure, figure.axes[1].get_xticklabels())
