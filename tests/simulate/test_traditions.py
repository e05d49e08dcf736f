import hashlib

import networkx as nx
import numpy as np
import pandas as pd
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
    made = tradition(
        10, 60, lost=0.5, contamination=0.3 * (seed % 2), realistic=seed > 3, seed=seed
    )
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
    [
        {"n_witnesses": 0},
        {"n_loci": 2.5},
        {"lost": 1},
        {"damage": -0.1},
        {"unevenness": -1},
        {"habits": 2},
    ],
)
def test_a_bad_argument_is_named(options):
    with pytest.raises(mdl.InputError, match=f"^{next(iter(options))}="):
        tradition(**options)


def pairs(made):
    """The texts of each exemplar and of its copy."""
    return (made.texts.loc[made.edges[end]].to_numpy() for end in ("parent", "child"))


def test_plain_traditions_are_those_of_every_release():
    made = tradition(12, 400, contamination=0.3, seed=1)
    text = made.variants.to_csv() + made.edges.to_csv() + made.texts.to_csv() + made.root
    assert hashlib.sha256(text.encode()).hexdigest().startswith("34047b814cf99154")


def test_editions_form_a_chain():
    edges = tradition(8, 50, lost=0, chain=1).edges
    assert edges["parent"].is_unique
    assert len(edges) == 7


def test_extreme_scribes_differ_a_hundredfold():
    before, after = pairs(tradition(40, 3000, mending=0, unevenness=0, extremes=0.6))
    counts = (before != after).sum(axis=1)
    assert counts.max() > 100 * counts.min()


def test_slips_of_transcription_are_in_no_text():
    clean, made = tradition(10, 1000, damage=0), tradition(10, 1000, damage=0, transcription=0.05)
    assert made.texts.equals(clean.texts)
    cells = made.variants.drop(columns="mask")
    assert (cells != made.texts.loc[cells.index]).mean(axis=None) == pytest.approx(0.05, abs=0.01)


def test_additions_are_fewer_than_omissions():
    made = tradition(40, 3000, additions=0.45)
    before, after = (texts == "" for texts in pairs(made))
    assert (before > after).sum() / (before < after).sum() == pytest.approx(0.45, abs=0.1)
    assert (made.texts != "").any().all()


def test_a_word_is_restored_but_no_line():
    before, after = (texts == "" for texts in pairs(tradition(40, 3000, restoring=1, mending=0.5)))
    restored = before > after
    alone = before & ~np.roll(before, 1, axis=1) & ~np.roll(before, -1, axis=1)
    assert restored[alone].mean() == pytest.approx(0.5, abs=0.15)
    assert restored[before & ~alone].mean() < 0.05


def test_neighbouring_words_change_together():
    before, after = pairs(tradition(10, 2000, neighbours=1))
    changed = before != after
    beside = np.roll(changed, 1, axis=1) | np.roll(changed, -1, axis=1)
    assert beside[changed].mean() > 0.95
    swapped = (before[:, 1:] == after[:, :-1]) & (before[:, :-1] == after[:, 1:]) & changed[:, 1:]
    assert 2 * swapped.sum() / changed.sum() == pytest.approx(0.4, abs=0.1)


def test_a_habit_holds_throughout():
    before, after = pairs(tradition(2, 3000, lost=0, error_rate=0, habits=1))
    for trait in (str.istitle, lambda word: word.endswith(",")):
        assert sum(map(trait, after[0])) / sum(map(trait, before[0])) == pytest.approx(
            0.1, abs=0.06
        )


def test_shifts_bound_the_borrowed_stretch():
    made = tradition(30, 600, lost=0, contamination=0.5, additions=0.5, error_rate=0.02, mending=0)
    assert len(made.shifts) > 3
    share = made.edges.set_index(["parent", "child"])["share"]
    for child, shifts in made.shifts.groupby("child"):
        source = pd.Series(shifts["before"].iloc[0], made.texts.columns)
        for locus, after in zip(shifts["locus"], shifts["after"], strict=True):
            source.loc[locus:] = after
        for parent, loci in source.groupby(source).groups.items():
            assert len(loci) / len(source) == pytest.approx(share[parent, child])
            assert (made.texts.loc[parent, loci] == made.texts.loc[child, loci]).mean() > 0.9


def test_an_option_overrides_the_realistic_set():
    assert tradition(10, 300, realistic=True).texts.shape[1] > 300
    assert tradition(10, 300, realistic=True, additions=0).texts.shape[1] == 300
