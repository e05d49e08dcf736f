"""Any table of readings gives a sound stemma by every method, or else an `MdltableError`."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mdltable as mdl

READINGS = np.array(["in", "In", "", "NA", "λόγος " * 40, "'(;", 1, 2.5, None], dtype=object)
INDEXES = [
    lambda n: pd.Index([f"W{row}" for row in range(n)]),
    lambda n: pd.RangeIndex(1001, 1001 + n),
    lambda n: pd.MultiIndex.from_arrays([["x"] * n, range(n)]),
    lambda n: pd.Index(["α", "β", "a b", "it's", "node 1", "(", "1"][:n]),
]


def odd_collation(seed):
    """Tiny, constant, repeated, all different, disjoint or nearly empty, under any index."""
    rng = np.random.default_rng(seed)
    n_rows, n_loci = rng.choice([1, 2, 3, 4, 7]), rng.choice([1, 2, 5, 70])
    cells = rng.choice(READINGS, (n_rows, n_loci))
    rows, loci = np.indices(cells.shape)
    cells = [
        cells,
        np.full(cells.shape, cells[0, 0]),
        cells[rows % 2, loci],
        (rows * n_loci + loci).astype(str).astype(object),
        np.where(loci % n_rows == rows, "in", None),
        np.where((rng.random(cells.shape) < 0.1) | (loci == 0), cells, None),
        np.where(rows == 0, cells, ""),
    ][seed % 7]
    return pd.DataFrame(cells, INDEXES[seed % 4](n_rows), dtype=object)


@pytest.mark.parametrize("method", ["mdl", "mst", "arborescence", "rhm", "ncd"])
def test_odd_collations(method, tmp_path):
    n_found = 0
    for seed in range(28):
        variants = odd_collation(seed)
        try:
            stemma = variants.mdl.stemma(method, bootstrap=2 * (seed % 5 == 0))
        except mdl.MdltableError:
            continue
        n_found += 1
        assert np.isfinite(stemma.ledger["bits"]).all(), seed
        assert nx.is_directed_acyclic_graph(graph := stemma.to_networkx()), seed
        assert {str(name) for name in variants.index} <= set(graph), seed
        assert stemma.summary()
        assert stemma.to_newick().endswith((";", ";\n"))
        stemma.save(tmp_path)
        assert mdl.load(tmp_path).edges.equals(stemma.edges), seed
    assert n_found > 20
