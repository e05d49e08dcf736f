import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import mdltable as mdl
from mdltable.cli import main

WORDS = st.lists(
    st.sampled_from(["et", "Et", "in", "erat", "erant", "uerbum", "NA", "—"]), min_size=1
)


def rows(texts):
    cells = mdl.collate(texts).drop(columns="mask")
    return dict(zip(cells.index, cells.to_numpy().tolist(), strict=True))


def prose(n_words, seed=0):
    generator = np.random.default_rng(seed)
    return ["".join(word) for word in generator.choice(list("abcdefghilmnoprstu"), (n_words, 6))]


def pairs_found(variants):
    """The share of the pairs of words at one locus that collating afresh puts together."""
    cells = variants.drop(columns="mask").fillna("").to_numpy()
    found = mdl.collate({str(row): " ".join(words) for row, words in enumerate(cells)})
    true = np.nonzero(cells != "")[1]
    ours = np.nonzero(found.drop(columns="mask").fillna("").to_numpy() != "")[1]
    kept, every = (np.unique_counts(loci).counts for loci in (true * 10**6 + ours, true))
    return kept @ (kept - 1) / (every @ (every - 1))


def test_near_spellings_come_together():
    texts = {"A": "erat lux uera quae illuminat", "B": "Erat, vera que inluminat"}
    assert rows(texts)["B"] == ["Erat,", "", "vera", "que", "inluminat"]


def test_case_accents_and_punctuation_do_not_hide_a_word():
    assert rows({"A": "καὶ ὁ λόγος ἦν πρὸς", "B": "ΚΑΙ «Ο» ΗΝ ΠΡΟΣ"})["B"][1:3] == ["«Ο»", ""]


def test_a_repeated_phrase_is_an_addition_after_the_first():
    found = rows({"A": "in the hall of the king", "B": "in the hall the hall of the king"})
    assert found["A"] == ["in", "the", "hall", "", "", "of", "the", "king"]


def test_missing_ends_and_long_gaps_are_lacunae_and_short_ones_omissions():
    text = prose(300)
    found = rows(
        {"A": text, "B": text[100:180], "C": text[:50] + text[90:], "D": text[1:7] + text[10:]}
    )
    assert found["B"] == [None] * 100 + text[100:180] + [None] * 120
    assert found["C"] == text[:50] + [None] * 40 + text[90:]
    assert found["D"] == ["", *text[1:7], "", "", "", *text[10:]]


def test_a_fragment_of_a_short_text_has_lacunae_too():
    assert rows({"A": "a b c d e f", "B": "c d e"})["B"] == [None, None, "c", "d", "e", None]


def test_an_end_that_most_witnesses_lack_is_still_a_lacuna():
    text = prose(300)
    assert rows({"A": text, "B": text[:280], "C": text[:280]})["B"][280:] == [None] * 20


def test_fragments_are_joined_through_the_one_that_overlaps_both():
    text = prose(900)
    found = rows({"end": text[470:], "start": text[:430], "bridge": text[400:500]})
    assert found["start"] == text[:430] + [None] * 470
    assert found["end"] == [None] * 470 + text[470:]


def test_a_replaced_passage_stands_beside_the_one_that_it_replaces():
    text = prose(200)
    other = text[:50] + [f"x{number}" for number in range(60)] + text[110:]
    assert rows({"A": text, "B": other}) == {"A": text, "B": other}


def test_a_text_that_repeats_itself_is_followed_across_a_gap():
    text = prose(40) * 100
    found = rows({"A": text, "B": text[:2010] + text[2035:]})
    assert found["A"] == text
    assert all(ours in (None, theirs) for ours, theirs in zip(found["B"], text, strict=True))


@given(st.lists(WORDS, min_size=1, max_size=5))
def test_every_word_is_kept_in_order_whatever_the_order_of_the_witnesses(texts):
    found = list(rows(dict(enumerate(texts))).values())
    assert [list(filter(None, row)) for row in found] == texts
    assert all(map(any, zip(*found, strict=True)))
    assert list(rows(dict(enumerate(texts[::-1]))).values()) == found[::-1]


def test_a_simulated_tradition_is_aligned_again():
    assert pairs_found(mdl.simulate.tradition(15, 1500, damage=0.2, seed=1).variants) > 0.995


@pytest.mark.parametrize(("name", "least"), [("parzival", 0.995), ("heinrichi", 0.97)])
def test_the_published_alignments_are_found(data, name, least):
    assert pairs_found(mdl.read_variants(data / "traditions" / f"{name}_aligned.tsv")) > least


def test_a_series_or_a_list_of_words_serves():
    texts = pd.Series({"A": ["van den", "stoue"], "B": "vanden stoue"})
    assert rows(texts) == {"A": ["van den", "stoue"], "B": ["vanden", "stoue"]}


def test_a_text_like_no_other_is_named(caplog):
    mdl.collate({"A": prose(50), "B": prose(50), "notes": prose(50, seed=1)})
    assert caplog.messages[-1].endswith("check the text of 'notes'")


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({}, "the text of each siglum"),
        (["in principio"], "the text of each siglum"),
        ({"A": "in", "B": " \n"}, "'B' has no words"),
        ({"A": "in", "B": None}, "'B' is a NoneType"),
        ({1: "in", "1": "in"}, "share a name"),
        ({" ": "in"}, "no siglum"),
        ({"A": "in " * 1_000_001}, "the limit is"),
        ("no such folder", "Cannot read the folder"),
    ],
)
def test_bad_texts_are_refused(texts, message):
    with pytest.raises(mdl.InputError, match=message):
        mdl.collate(texts)


def test_the_command_collates_a_folder(tmp_path):
    (tmp_path / "01.txt").write_text("ἐν ἀρχῇ\r\nἦν ὁ λόγος\r\n", encoding="utf-16")
    (tmp_path / "B.1.TXT").write_text("ἐν ἀρχῇ ἦν λόγος", encoding="utf-8-sig")
    (tmp_path / "._01.txt").write_bytes(b"\0\5\26\7")
    (tmp_path / "C.docx").write_bytes(b"PK")
    ran = CliRunner().invoke(main, ["collate", str(tmp_path), "--out", str(tmp_path / "c.csv")])
    assert "left out: 'C.docx'" in ran.stderr
    variants = mdl.read_variants(tmp_path / "c.csv")
    assert variants["4"].to_dict() == {"01": "ὁ", "B.1": ""}
    assert variants.equals(mdl.collate(tmp_path))
