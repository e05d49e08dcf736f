import dendropy
import pytest

import mdltable as mdl


@pytest.fixture(scope="module")
def variants():
    sigla = {f"W{n}": str(n) for n in range(1, 10)}
    return mdl.simulate.tradition(9, 60, seed=4).variants.rename(index=sigla)


def pairs(edges):
    return set(zip(edges["parent"], edges["child"], strict=True))


@pytest.mark.parametrize(("suffix", "schema"), [(".nwk", "newick"), (".nex", "nexus")])
@pytest.mark.parametrize("root", [None, "3"])
def test_a_file_shows_the_doubt_and_reads_back(variants, tmp_path, root, suffix, schema):
    stemma = variants.mdl.stemma("mst", root=root, bootstrap=8)
    stemma.write(path := tmp_path / f"stemma{suffix}")
    assert pairs(mdl.read_stemma(path)) == pairs(stemma.edges)

    tree = dendropy.Tree.get(path=path, schema=schema, rooting="default-rooted")
    assert tree.is_rooted == stemma.rooted == (root is not None)
    support = {frozenset(row.witnesses): row.support for row in stemma.families.itertuples()}
    labelled = [node for node in tree.internal_nodes() if node.label]
    assert min(float(node.label) for node in labelled) < 1
    for node in labelled:
        side = frozenset(leaf.taxon.label for leaf in node.leaf_nodes())
        other = frozenset(variants.index) - side
        assert float(node.label) == support.get(side, support.get(other, 0))
