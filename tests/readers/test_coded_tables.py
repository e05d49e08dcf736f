"""Tables as R and pandas write them, and the cells in them that are no readings."""

import numpy as np
import pandas as pd
import pytest

import mdltable as mdl

# Numbered from the first witness, so that codes agree more along a witness than across.
CODED = {"Pa": [*"111111"], "Qb": ["2", "2", None, "2", "1", "2"], "R": [*"3323", None, None]}
FRAME = pd.DataFrame(CODED, index=[f"VL{n}" for n in range(6)]).astype("Int64")


@pytest.mark.parametrize("null", ["NA", "", "NaN"])
@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.reset_index(drop=True),
        FRAME.set_axis([f"Jn 1:{n}" for n in range(6)]),
        FRAME.astype({"Qb": float}),
    ],
    ids=["prefixed", "counted", "references", "floats"],
)
def test_a_coded_matrix_reads_either_way_round(readings, frame, turned, null):
    assert readings((frame.astype(object).T if turned else frame).to_csv(na_rep=null)) == CODED


def test_a_coded_matrix_that_names_only_its_witnesses(readings):
    assert readings(FRAME.to_csv(index=False, na_rep="NA")) == CODED
    assert readings(FRAME.T.assign(**{"": list(CODED)})[::-1].to_csv(index=False)) == CODED
    assert readings(FRAME.T.to_csv(header=False, na_rep="NA")) == CODED


def test_a_coded_matrix_whose_names_tell_nothing_asks(readings):
    content = FRAME.T.reset_index(drop=True).to_csv(na_rep="NA")
    with pytest.raises(mdl.InputError, match=r"codes.*witnesses='rows'"):
        readings(content)
    assert readings(content, witnesses="rows", lacuna=[])["2"][-1] == "NA"


WORDS = [f"{a}{b}ing" for a in "bcdfglmnrs" for b in "aeiou"]


def table(**texts):
    return pd.DataFrame({"A": WORDS, "B": WORDS, **texts}).to_csv(index=False)


@pytest.mark.parametrize("filler", ["NA", "None", "deest", "-"])
def test_a_word_that_fills_a_stretch_is_no_reading(readings, filler):
    assert readings(table(C=WORDS[:20] + [filler] * 30))["C"][19:21] == [WORDS[19], None]
    assert readings(table(C=[*WORDS[:49], filler]))["C"][49] == filler


def test_our_own_file_keeps_a_reading_that_looks_like_a_null(tmp_path):
    frame = pd.DataFrame([["1", "NA", "'NA"], ["2", "2", None]], ["A", "B"], dtype=object)
    mdl.write_variants(frame, path := tmp_path / "own.csv")
    assert mdl.read_variants(path).loc["A"].tolist() == ["1", "NA", "'NA", []]


@pytest.mark.parametrize("mark", ["?", "lac."])
def test_a_few_marks_do_not_make_lost_leaves_an_omission(readings, mark):
    found = readings(table(C=["", *WORDS[1:20], mark] + [""] * 29, D=[mark, *WORDS[1:]]))
    assert (found["C"][0], found["C"].count(None)) == ("", 30)


@pytest.mark.parametrize(("mark", "length"), [("?", 12), ("#LACUNA#", 1)])
def test_a_file_that_marks_its_lacunae_may_have_long_omissions(readings, mark, length):
    found = readings(table(C=WORDS[:20] + [""] * 30, D=[mark] * length + WORDS[length:]))
    assert found["C"].count("") == 30


def test_one_om_does_not_make_every_short_gap_a_lacuna(readings):
    gappy = [word * (n % 4 > 0) for n, word in enumerate(WORDS)]
    assert None not in readings(table(C=gappy, D=["om.", *WORDS[1:]]))["C"]


@pytest.mark.parametrize("sigla", [["MS", "P", "Q"], ["P1", "MS", "P2"], ["ID", "Ms", "NO"]])
@pytest.mark.parametrize("length", [3, 50])
def test_a_witness_may_be_called_ms(readings, sigla, length):
    content = pd.DataFrame(dict.fromkeys(sigla, WORDS[:length])).to_csv(index=False)
    assert readings(content) == dict.fromkeys(sigla, WORDS[:length])


@pytest.mark.parametrize(
    "content",
    [
        "witness,locus,reading\nA,1,in\nA,2,it\nB,1,on\nB,2,it\nTotal,6,\n",
        "witness,1,2,Total\nA,in,it,2\nB,on,it,2\nTotal,2,2,4\n",
        "locus,A,B\n1,in,on\n2,it,it\nTOTAL,2,2\n",
    ],
)
def test_totals_are_no_witness_and_no_locus(readings, content):
    assert readings(content) == {"A": ["in", "it"], "B": ["on", "it"]}


def test_7c_is_a_corrector_only_if_it_is_a_fragment(readings):
    def sigla(text, other="8", **options):
        return list(readings(table(**{"7": WORDS, "7C": text, other: WORDS}), **options))[2:]

    fragment = ["x"] + [""] * 49
    assert sigla(WORDS) == ["7", "7C", "8"]
    assert sigla(fragment, other="9A") == ["7", "7C", "9A"]
    assert sigla(fragment) == sigla(WORDS, layers="main") == ["7", "8"]


PRESENCE = pd.DataFrame(
    [[1, 1, 0], [0, 0, 1], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [0, 0, 0]],
    pd.MultiIndex.from_arrays([[*"1122233"], [*"ababcab"]], names=["locus", "reading"]),
    [*"PQR"],
)


@pytest.mark.parametrize(
    "content",
    [
        PRESENCE.to_csv(),
        PRESENCE.reset_index().to_csv(),
        PRESENCE.astype(bool).to_csv(index_label=["Stelle", "Lesart"]),
        PRESENCE.replace({0: np.nan}).to_csv().replace("\n2,b", "\n,b"),
        PRESENCE.set_axis(PRESENCE.index.map("_".join)).to_csv(),
        PRESENCE.set_axis(PRESENCE.index.map("".join)).T.to_csv(),
    ],
    ids=range(6),
)
def test_a_line_for_each_reading(readings, content):
    assert readings(content) == {"P": [*"aaa"], "Q": ["a", "b", None], "R": [*"bca"]}


def test_a_stray_value_among_0_and_1_is_named(readings):
    with pytest.raises(mdl.InputError, match="0 or 1 for each witness, but also '2'"):
        readings(PRESENCE.to_csv().replace("1,a,1", "1,a,2"))


def test_lines_of_verse_that_never_agree_go_by_their_names(readings):
    lines = [f"v1.{n},line {n} of one,line {n} of two,None,checked\n" for n in range(6)]
    found = readings(",A,B,C,notes\n" + "".join(lines))
    assert (list(found), found["C"]) == ([*"ABC"], [None] * 6)


def test_binary_characters_stay_as_they_are(readings):
    content = "verse,word,P,Q,R\n1,1,1,1,0\n1,2,1,0,0\n2,1,0,1,1\n2,2,1,1,0\n"
    assert readings(content)["P"] == [*"1101"]
