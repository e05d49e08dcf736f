import networkx as nx
import numpy as np
import pytest

import mdltable as mdl
from mdltable.simulate import tradition


def test_the_seed_fixes_the_copies_whatever_the_damage():
    whole, damaged = tradition(8, 200, damage=0), tradition(8, 200, damage=0.4)
    assert damaged.variants.equals(tradition(8, 200, damage=0.4).variants)
    assert damaged.texts.equals(whole.texts)
    assert whole.variants.drop(columns="mask").equals(whole.texts.loc[whole.variants.index])
    assert not whole.texts.equals(tradition(8, 200, seed=1).texts)


@pytest.mark.parametrize("seed", range(8))
def test_the_truth_is_a_stemma_of_the_witnesses(seed):
    made = tradition(10, 60, lost=0.5, contamination=0.3 * (seed % 2), seed=seed)
    graph = nx.DiGraph(made.edges[["parent", "child"]].to_numpy().tolist())
    assert nx.is_directed_acyclic_graph(graph)
    assert {made.root, *nx.descendants(graph, made.root)} == set(made.texts.index)
    assert {node for node in graph if not graph.out_degree(node)} <= set(made.variants.index)
    assert made.edges.query("kind == 'copy'")["child"].is_unique
    assert np.allclose(made.edges.groupby("child")["share"].sum(), 1)
    assert seed % 2 or nx.is_arborescence(graph)


def test_damage_hides_its_share_and_changes_nothing_else():
    made = tradition(100, 200, damage=0.3)
    cells = made.variants.drop(columns="mask")
    assert cells.isna().to_numpy().mean() == pytest.approx(0.3, abs=0.07)
    assert (cells.isna() | (cells == made.texts.loc[cells.index])).all(axis=None)
    assert [list(cells.columns[row]) for row in cells.isna().to_numpy()] == [*made.variants["mask"]]


@pytest.mark.parametrize("rate", [0, 0.02, 0.08])
def test_scribes_change_about_their_share(rate):
    made = tradition(40, 500, error_rate=rate, mending=0)
    before, after = (made.texts.loc[made.edges[end]].to_numpy() for end in ("parent", "child"))
    assert (before != after).mean() == pytest.approx(rate, rel=0.4)


def test_a_contaminated_copy_has_readings_of_both_exemplars():
    made = tradition(20, 1000, contamination=0.3, lost=0, error_rate=0.05)
    mixed = made.edges[made.edges["child"].duplicated(keep=False)]
    assert len(mixed)
    for child, edges in mixed.groupby("child"):
        copy, first, second = made.texts.loc[[child, *edges["parent"]]].to_numpy()
        assert (copy == first)[first != second].any()
        assert (copy == second)[first != second].any()


def test_one_witness_of_one_word():
    assert tradition(1, 1).variants.shape == (1, 2)


@pytest.mark.parametrize(
    "options",
    [{"n_witnesses": 0}, {"n_loci": 2.5}, {"lost": 1}, {"damage": -0.1}, {"unevenness": -1}],
)
def test_a_bad_argument_is_named(options):
    with pytest.raises(mdl.InputError, match=f"^{next(iter(options))}="):
        tradition(**options)
