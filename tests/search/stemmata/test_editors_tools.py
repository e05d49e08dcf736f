"""Comparing stemmata, and what a stemma says of the text."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mdltable as mdl
from mdltable.codes.stemmata.shifts import stretches
from mdltable.search.stemmata.mdl.comparing import chance_of_loss
from mdltable.search.stemmata.mdl.pricing import Account


def test_compare_rejects_a_moved_witness_and_names_the_loci(copied, family):
    variants, texts = copied(family, 400)
    moved = [*family[:-1], ("C", "G")]
    hidden = [*family[:-1], ("E", "y"), ("y", "G")]
    table = variants.mdl.compare({"moved": moved, "true": family, "hidden": hidden})
    assert table.index.tolist() == ["true", "hidden", "moved"]
    assert table.loc["moved", "bits"] == pytest.approx(variants.mdl.score(moved).bits)
    assert table["difference"].tolist() == pytest.approx(table["bits"] - table["bits"].min())
    assert table.loc["moved", "p"] < 0.001 < 0.2 < table.loc["hidden", "p"]
    loci = table.loc["moved", "loci"]
    assert len(loci) == 10
    assert (texts.loc["E", loci] != texts.loc["C", loci]).all()


def test_p_is_kishino_and_hasegawas():
    lost = np.tile([3.0, -2.0, 0.0, 0.0], 25)
    shortest, other = Account({"all": 100}, np.zeros(100)), Account({"all": 130}, lost)
    spread = math.sqrt(100 * (13 / 4 - 1 / 16) + 4**2)
    assert chance_of_loss(other, shortest) == pytest.approx(stats.norm.sf(25 / spread))


def test_evidence_is_what_arose_in_each_copy(copied, family):
    variants, texts = copied(family, 2000, 12)
    shared = next(locus for locus in texts if texts[locus].nunique() == 1)
    variants.loc[["C", "A"], shared] = "agreement"
    evidence = variants.mdl.score(family).evidence()
    for node in "x", "E", "G":
        strongest = evidence[evidence["node"] == node].head(10)
        assert strongest["reading"].tolist() == texts.loc[node, strongest["locus"]].tolist()
        assert strongest["reading"].str.startswith(node).all()
        assert strongest["against"].str.startswith("word").all()
        assert strongest["bits"].is_monotonic_decreasing


def test_a_reading_shared_across_a_familys_border_speaks_against_it(copied, family):
    variants, texts = copied(family, 400)
    shared = next(locus for locus in texts if texts[locus].nunique() == 1)
    variants.loc[["G", "F"], shared] = "agreement"
    against = variants.mdl.score(family).evidence().query("bits < 0 and locus == @shared")
    assert against[["node", "reading"]].to_numpy().tolist() == [["E", "agreement"]]


def test_shifts_are_where_the_exemplar_changes(copied, family):
    variants, _ = copied([*family, ("G", "H", ("D", slice(300, 650)))], n_changes=40)
    shifts = variants.mdl.stemma(root="A").shifts()
    assert shifts[["child", "before", "after"]].to_numpy().tolist() == [[*"HGD"], [*"HDG"]]
    assert shifts["locus"].tolist() == pytest.approx([300, 650], abs=10)


def test_stretches_pass_over_a_stray_and_are_none_in_a_mixture():
    second = np.arange(40) >= 25
    second[10] = True
    assert stretches(second).tolist() == [0] * 25 + [1] * 15
    assert not stretches(np.arange(40) % 3 == 0).any()


def test_the_archetype_is_sure_only_where_the_stemma_decides():
    rows = {"A": "one two red", "B": "one two red", "C": "one too blue", "D": "one two blue"}
    words = {name: text.split() + ["and"] * 97 for name, text in rows.items()}
    variants = pd.DataFrame.from_dict(words, "index", dtype=object)
    edges = [("o", "x"), ("o", "y"), ("x", "A"), ("x", "B"), ("y", "C"), ("y", "D")]
    archetype = variants.mdl.score(edges).archetype()
    assert archetype["reading"].tolist()[:2] == ["one", "two"]
    assert archetype["chance"][0] == 1
    assert archetype["chance"][1] > 0.95
    assert 0.5 <= archetype["chance"][2] < 0.7
    judged = variants.mdl.stemma(original={2: "green"}).archetype()
    assert judged.loc[2].tolist() == ["green", 1]


def test_compare_needs_named_stemmata(copied, family):
    with pytest.raises(mdl.InputError, match="must map names"):
        copied(family, 50, 3)[0].mdl.compare([family])
