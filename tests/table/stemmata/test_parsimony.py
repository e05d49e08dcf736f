from itertools import product

import numpy as np
import pandas as pd
import pytest

from mdltable.table.stemmata.parsimony import fewest_changes


def fewest(column, edges):
    """The least number of changes, over every way to fill in the unknown nodes."""
    known = column.dropna().to_dict()
    unknown = sorted({name for edge in edges for name in edge} - set(known))
    fillings = product(set(known.values()), repeat=len(unknown))
    texts = (known | dict(zip(unknown, filling, strict=True)) for filling in fillings)
    return min(sum(text[parent] != text[child] for parent, child in edges) for text in texts)


@pytest.mark.parametrize("seed", range(3))
def test_filled_lacunae_need_the_fewest_changes(seed):
    rng = np.random.default_rng(seed)
    cells = rng.choice(np.array(["a", "b", "", None]), (5, 25))
    cells[0] = "a"
    variants = pd.DataFrame(cells, list("ABCDE"), dtype=object)
    stemma = variants.mdl.stemma("mst")
    edges = stemma.edges[["parent", "child"]].to_numpy().tolist()
    counts = stemma.changes()["locus"].value_counts()
    for locus, column in variants.items():
        assert counts.get(locus, 0) == fewest(column, edges)
    texts = stemma.texts().loc[variants.index, variants.columns]
    assert (variants.isna() | (texts == variants)).all(axis=None)


@pytest.mark.parametrize("seed", range(6))
def test_lost_nodes_too_on_any_tree(seed):
    rng = np.random.default_rng(seed)
    order, parents = rng.permutation(8), np.full(8, -1)
    parents[order[1:]] = order[rng.integers(np.arange(1, 8))]
    codes = rng.integers(-1, 3, (5, 12), dtype=np.int16)
    codes[0] = 0
    texts = fewest_changes(codes, parents)
    edges = [(parents[child], child) for child in order[1:]]
    for text, column in zip(texts.T, codes.T, strict=True):
        changes = sum(text[parent] != text[child] for parent, child in edges)
        assert changes == fewest(pd.Series(column)[column >= 0], edges)
    assert (texts[:5] == codes)[codes >= 0].all()


def test_a_locus_that_a_tree_lacks_stays_a_lacuna_there():
    rows = [["a", None], ["a", None], [None, "b"], [None, "b"]]
    texts = pd.DataFrame(rows, list("ABCD")).mdl.stemma("mst").texts()
    assert texts.loc[list("ABCD"), [0, 1]].to_numpy().tolist() == rows
