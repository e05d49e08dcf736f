import logging

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pytest

import mdltable as mdl
from mdltable import InputError, LimitError, limits

TEXTS = {
    "A": ["in", "principio", "erat", "NA", "et", "None"],
    "01": ["in", "principio", "fuit", "NA", "et", "nan"],
    "1": ["in", "initio", "erat", "null", "et", "None"],
    "No": ["In", "principio", "erat", "NA", "et", "None"],
}
ROWS = pd.DataFrame(TEXTS).T.set_axis([f"l{n}" for n in range(6)], axis=1)
COLUMNS = pd.DataFrame(TEXTS)
LONG = ROWS.stack().rename_axis(["witness", "locus"]).rename("reading").reset_index()


@pytest.mark.parametrize(
    "content",
    [
        COLUMNS.to_csv(index=False),
        COLUMNS.to_csv(),
        COLUMNS.to_csv(index_label="Stelle"),
        COLUMNS.to_csv(index_label="witness"),
        COLUMNS.set_axis([10, 20, 25, 40, 41, 90]).to_csv(index_label="Z"),
        COLUMNS.assign(id=range(6), notes=["", "", "check", "", "", ""]).to_csv(),
        COLUMNS.set_index([list("111222"), list("123123")]).to_csv(index_label=["verse", "word"]),
        COLUMNS.set_axis(TEXTS["A"]).to_csv(index_label="lemma"),
        COLUMNS.assign(Lemma=TEXTS["A"]).to_csv(),
        "Family a,,Family b,\n" + COLUMNS.to_csv(index=False),
        COLUMNS[:3].to_csv(index=False) + COLUMNS[3:].to_csv(index=False),
        ROWS.to_csv(),
        ROWS.to_csv(index_label="Handschrift"),
        ROWS.to_csv(header=False),
        ROWS.set_axis(TEXTS["A"], axis=1).to_csv(index_label="siglum"),
        ROWS.set_axis(list("uvwxyz"), axis=1).to_csv(index_label="Handschrift"),
        ROWS.rename_axis("witness").reset_index().to_csv(),
        ROWS.assign(date=[900, 1000, 1100, 1200]).to_csv(),
        LONG.to_csv(index=False),
        LONG[["reading", "locus", "witness"]].to_csv(),
        LONG.to_csv(index=False) + "Total,l0,4\nTotal,l1,4\nA,Total,6\n",
        LONG[["locus", "witness", "reading"]].to_csv(index=False) + "6,Total,24\n",
        LONG.to_csv(index=False, header=False),
        LONG[["locus", "witness", "reading"]].to_csv(index=False, header=["Ort", "Hs", "Lesart"]),
    ],
    ids=lambda content: content[:24],
)
def test_layouts_give_the_same_collation(readings, content):
    assert readings(content) == TEXTS


@pytest.mark.parametrize("frame", [ROWS, COLUMNS])
def test_witnesses_without_sigla_are_numbered(readings, frame):
    found = readings(frame.to_csv(header=False, index=False))
    assert found == dict(zip(["W1", "W2", "W3", "W4"], TEXTS.values(), strict=True))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("coded", [False, True])
def test_simulated_traditions_read_either_way(readings, seed, coded):
    frame = mdl.simulate.tradition(5 + 10 * seed, 60, seed=seed).variants.drop(columns="mask")
    frame = frame.where(frame.notna() & (frame != ""), "x")
    if coded:
        frame = frame.apply(lambda locus: pd.factorize(locus)[0].astype(str))
    expected = dict(zip(frame.index, frame.to_numpy().tolist(), strict=True))
    assert readings(frame.to_csv()) == expected
    assert readings(frame.T.to_csv(index_label="locus")) == expected


def test_loci_keep_their_names(saved):
    def loci(content):
        return list(mdl.read_variants(saved(content)).columns)

    assert loci("verse,word,A,B\n1,1,x,x\n1,2,y,y\n2,1,z,z\n") == ["1.1", "1.2", "2.1", "mask"]
    assert loci("witness,et,mask,et\nA,x,y,z\nB,x,y,z\n") == ["et", "mask (2)", "et (2)", "mask"]


def test_unclear_orientation_asks(readings):
    with pytest.raises(InputError, match="witnesses='rows'"):
        readings(",p,q\nA,a,b\nB,c,d\n")
    assert readings(",p,q\nA,a,b\nB,c,d\n", witnesses="rows") == {"A": ["a", "b"], "B": ["c", "d"]}
    assert readings(",p,q\nA,a,b\nB,c,d\n", witnesses="columns") == {
        "p": ["a", "c"],
        "q": ["b", "d"],
    }


def test_header_and_index_overrule(readings):
    content = "a,b\nx,x\ny,y\n"
    assert readings(content, header=False) == {"W1": ["a", "x", "y"], "W2": ["b", "x", "y"]}
    assert readings(content, witnesses="columns", index=True) == {"b": ["x", "y"]}


def test_a_long_table_is_put_in_order(readings):
    content = "witness,locus,reading\nA,10,z\nB,9,y\nB,10,\nB,2,x\nA,2,x\n"
    assert readings(content) == {"A": ["x", None, "z"], "B": ["x", "y", ""]}


def test_spaces_and_composition_make_no_variant(readings):
    found = readings("A,B,C\nhärkä ,ha\u0308rka\u0308,\xa0härkä\na  b,a b,a\u200b b\n")
    assert set(map(tuple, found.values())) == {("härkä", "a b")}


BASE = "A,B,C\nin,in,in\nthe,the,the\n"


@pytest.mark.parametrize(
    ("row", "options", "expected"),
    [
        ("x,#LACUNA#,", {}, ["x", None, ""]),
        ("x,Om.,", {}, ["x", "", None]),
        ("?,lac.,[om]", {}, [None, None, ""]),
        ("lac,om,-", {}, ["lac", "om", "-"]),
        ("?,?,.", {}, ["?", "?", "."]),
        ("x,x,", {}, ["x", "x", ""]),
        ("x,x,", {"empty": "missing"}, ["x", "x", None]),
        ("x,om.,", {"empty": "omission"}, ["x", "", ""]),
        ("?,deest,-", {"lacuna": "deest", "omission": ["-"]}, ["?", None, ""]),
        ("?,om.,x", {"lacuna": [], "omission": []}, ["?", "om.", "x"]),
        ("?,lac.,x", {"omission": "?"}, ["", None, "x"]),
    ],
)
def test_marks_and_empty_cells(readings, row, options, expected):
    assert [text[-1] for text in readings(BASE + row, **options).values()] == expected


def test_a_witness_with_only_empty_cells_is_kept_as_a_lacuna_and_named(readings, caplog):
    content = "A,B,C,D\nin,in,,in\nthe,,,the\nend,end,,end\n"
    read = readings(content)
    assert (read["B"], read["C"]) == (["in", "", "end"], [None] * 3)
    assert "wholly a lacuna: 'C'" in caplog.text
    assert readings(content, empty="omission")["C"] == [""] * 3


def test_a_long_gap_is_a_lacuna_and_a_short_one_an_omission(readings):
    rows = [
        f"w{n},{'' if n == 9 else f'w{n}'},{'' if 20 <= n < 50 else f'w{n}'}" for n in range(99)
    ]
    found = readings("A,B,C\n" + "\n".join(rows))
    assert (found["B"].count(""), found["C"].count(None)) == (1, 30)


LAYERED = "E,E (a.c.),01,01C1,01C2\na,x,a,?,?\nb,b,b,y,?\nc,?,c,?,z\nd,d,d,d,d\n"


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        ("auto", {"E": "abcd", "01": "abcd"}),
        ("first", {"E": "xbcd", "01": "abcd"}),
        ("corrected", {"E": "abcd", "01": "ayzd"}),
        (
            "separate",
            {"E": "abcd", "E (a.c.)": "xb?d", "01": "abcd", "01C1": "?y?d", "01C2": "??zd"},
        ),
        ("filled", {"E": "abcd", "E (a.c.)": "xbcd", "01": "abcd", "01C1": "aycd", "01C2": "ayzd"}),
    ],
)
def test_layers(readings, layers, expected):
    found = readings(LAYERED, layers=layers)
    assert {name: "".join(c or "?" for c in text) for name, text in found.items()} == expected


def test_a_layer_that_lists_only_its_changes_omits_nothing(readings):
    found = readings("A,A (p.c.),B\na,,a\nb,x,b\nc,,c\n", layers="corrected")
    assert found["A"] == ["a", "x", "c"]


def test_sigla_that_only_look_like_layers_are_witnesses(readings):
    sigla = ["A", "Ac", "C", "Cc", "7", "7B", "7C", "Q (a.c.)", "Mac", "M"]
    assert list(readings("\n".join(map(",".join, [sigla, "x" * 10, "y" * 10])))) == sigla


def test_the_summary_says_what_was_decided(saved, capsys, caplog):
    path = saved(LAYERED + "e,e,,?,?\n")
    mdl.read_variants(path)
    assert not capsys.readouterr().err
    mdl.read_variants(path, verbose=True)
    said = capsys.readouterr().err
    for fact in (
        "columns",
        "'?' marks a lacuna in 7",
        "'01C2'",
        "1 omissions",
        "2 witnesses × 5 loci",
    ):
        assert fact in said
    assert not logging.getLogger("mdltable").handlers


AWKWARD = pd.DataFrame(
    [["=1+1", "?", None, "'-"], ["om.", "", 'a "b", c', "NA"], ["ä;\\", "it's", "x_y", None]],
    index=pd.Index(["E", "E (a.c.)", "@01"], name="witness"),
    columns=["1", "-2", "three, 3", "é"],
    dtype=object,
)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "nex"])
def test_our_own_files_read_back(tmp_path, suffix):
    mdl.write_variants(AWKWARD, path := tmp_path / f"own.{suffix}")
    pd.testing.assert_frame_equal(mdl.read_variants(path).drop(columns="mask"), AWKWARD)


@pytest.mark.parametrize("writer", ["to_parquet", "to_feather", "to_csv"])
def test_a_frame_saved_by_pandas_reads_back(tmp_path, writer):
    frame = AWKWARD.replace("'-", "-").mdl.mark_lacuna("E", "1", "1")
    getattr(frame, writer)(path := tmp_path / "saved")
    pd.testing.assert_frame_equal(mdl.read_variants(path), frame)


def test_arrow_as_r_writes_it(tmp_path, readings):
    factor = pa.array(["a", None, "a"]).dictionary_encode()
    table = pa.table(
        {"ms": ["A", "B", "C"], "V1": factor, "V2": ["", "NA", "NA"], "V3": [1.0, 1, np.nan]}
    )
    pyarrow.feather.write_feather(table, path := tmp_path / "r.arrow", compression="lz4")
    assert readings(path) == {"A": ["a", "", "1"], "B": [None, "NA", "1"], "C": ["a", "NA", None]}


def test_a_mask_in_a_file_hides_readings(tmp_path, readings):
    ROWS.assign(mask=[["l0"], [], [], []]).to_parquet(path := tmp_path / "masked.parquet")
    assert readings(path) == {**TEXTS, "A": [None, *TEXTS["A"][1:]]}


@pytest.mark.parametrize("frame", [COLUMNS, ROWS, LONG])
@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_layouts_in_binary_files(tmp_path, readings, frame, suffix):
    (frame.to_excel if suffix == "xlsx" else frame.to_parquet)(path := tmp_path / f"t.{suffix}")
    assert readings(path) == TEXTS


def test_the_bare_na_of_r_is_null(readings):
    content = '"","V1","V2"\n"A","NA",""\n"B","NA",NA\n"C","NA","x"\n'
    assert readings(content, witnesses="rows") == {
        "A": ["NA", ""],
        "B": ["NA", None],
        "C": ["NA", "x"],
    }


WORDS = [f"word{chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(60)]
SHIFTED = [[name, *WORDS[n:], *[""] * n] for n, name in enumerate("ABC")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("A,B,A\nx,x,x\ny,y,y\n", r"share the name 'A' \(columns 1 and 3\)"),
        ("A,B,,D,E\nx,x,x,x,x\ny,y,y,y,y\n", "column 3 of the table has readings but no siglum"),
        ("witness,locus,reading\nA,1,x\nA,1,y\n", "'A' has two readings at locus '1'"),
        ("A,B,C\n", "only one row"),
        (
            "It was a dark night.\nThe rain fell, and fell, and fell.\nThen, it stopped.\n",
            "CollateX",
        ),
        ("A: in the beginning was the word\nB: in the beginning was a word\n", "CollateX"),
        ("A in the beginning was the word\nB in the beginning there was a word\n", "CollateX"),
        ("witness,text\nA,in the beginning was the word\nB,in the start was a word\n", "CollateX"),
        ("A\tB\nin the beginning was the word\tin the start was a word\n", "CollateX"),
        ("\n".join(map(",".join, SHIFTED)), "CollateX"),
    ],
    ids=range(10),
)
def test_faults_are_named(readings, content, message):
    with pytest.raises(InputError, match=message):
        readings(content)


def test_unaligned_words_are_refused_whichever_way_they_run(readings):
    with pytest.raises(InputError, match="not at the same loci"):
        readings("\n".join(map(",".join, SHIFTED)), witnesses="rows")


@pytest.mark.parametrize(
    "options", [{"witnesses": "both"}, {"empty": None}, {"layers": 1}, {"lacuna": 0}, {"header": 0}]
)
def test_bad_options_are_named(readings, options):
    with pytest.raises(InputError, match=f"{next(iter(options))}="):
        readings(BASE, **options)


@pytest.mark.parametrize("limit", ["WITNESSES", "LOCI", "CELLS"])
@pytest.mark.parametrize("frame", [COLUMNS, LONG])
def test_limits(readings, monkeypatch, limit, frame):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(LimitError, match="the limit is 3"):
        readings(frame.to_csv(index=False))


def test_a_question_mark_is_text_among_stops_but_not_within_a_lacuna(readings):
    found = readings(
        "A,B,C,D\nquid,quid,?,?\nest,est,?,?\n?,.,?,?\nhoc,hoc,?,hoc\nest,et,?,est\n",
        witnesses="columns",
    )
    assert [text[2] for text in found.values()] == ["?", ".", None, None]
    assert readings("A,B,C\nquid,quid,quid\n?,.,!\nest,est,et\n")["A"] == ["quid", "?", "est"]


def test_the_margin_of_a_witness_with_one_letter_is_its_layer(readings):
    found = readings("A,B,Bmg,Cmg\nin,in,,in\nprincipio,principio,initio,initio\nerat,erat,,erat\n")
    assert list(found) == ["A", "B", "Cmg"]


def test_a_slip_in_a_long_tables_siglum_makes_no_witness(readings):
    text = LONG.to_csv(index=False)
    with pytest.raises(InputError, match=r"'A' and 'a\.' seem to be one witness"):
        readings(text.replace("A,l3,", "a.,l3,"))
    assert readings(text + "a,l3,uerbum\n")["a"] == [None] * 3 + ["uerbum"] + [None] * 2


def test_the_mask_that_readr_leaves_empty_is_no_locus(readings):
    found = readings("witness,1,2,3,4,mask\nA,in,de,et,ac,\nB,in,,et,ac,\nC,in,NA,et,at,\n")
    assert found["B"] == ["in", "", "et", "ac"]
    assert found["C"] == ["in", None, "et", "at"]
