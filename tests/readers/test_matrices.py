"""CollateX's tables, NEXUS, PHYLIP and FASTA."""

import json

import pandas as pd
import pytest
from commonnexus import Nexus

import mdltable as mdl
from mdltable import InputError, LimitError

TEXTS = {"A": ["the", "red cat", "None"], "B": ["the", "", "None"]}
TOKENS = [
    [[{"t": f"{word} "} for word in cell.split()] or None for cell in row] for row in TEXTS.values()
]


@pytest.mark.parametrize(
    "table",
    [TOKENS, list(zip(*TOKENS, strict=True)), [[c.split() for c in r] for r in TEXTS.values()]],
)
def test_collatex_json_runs_either_way(readings, table):
    assert readings(json.dumps({"witnesses": ["A", "B"], "table": table})) == TEXTS


def test_a_square_collatex_table_follows_agreement(readings):
    rows = [[[word] for word in text.split()] for text in ("a b c", "a b c", "a b d")]
    for table in rows, list(zip(*rows, strict=True)):
        assert readings(json.dumps({"witnesses": list("XYZ"), "table": table}))["Z"] == list("abd")


def test_collatex_xml(readings):
    rows = "".join(
        f'<row><cell sigil="A">{a} </cell><cell sigil="B">{b}</cell></row>'
        for a, b in zip(*TEXTS.values(), strict=True)
    )
    assert (
        readings(f'<alignment xmlns="http://interedition.eu/collatex/ns/1.0">{rows}</alignment>')
        == TEXTS
    )


DNA = {"one": [*"ACGT", None, None], "two": [*"ACG", None, None, "A"]}


def nexus(form, matrix, more="", size="NTAX=2 NCHAR=6"):
    head = f"#NEXUS\n[a; note]\nbegin data; dimensions {size}; format {form}; {more}"
    return f"{head}\nmatrix\n{matrix}\n;\nend;"


@pytest.mark.parametrize(
    "content",
    [
        ">one first\nACG\ntN-\n\n>two\nACG?RA\n",
        "2 6\none ACGTN-\ntwo ACG?RA\n",
        " 2 6\none ACG\ntwo ...\n\nTN-\n?RA\n",
        "2 6\none AC G\nTN-\ntwo ACG\n?RA\n",
        "2 6\none       ACGTN-\ntwo       ACG?RA\n",
        nexus("datatype=dna gap=-", "one ACG\ntN- [it's a note]\n'two' ACG?RA"),
        nexus(
            "datatype=dna gap=- interleave matchchar=.", "one ACG\ntwo ...\n\none TN-\ntwo ?{AG}A"
        ),
        nexus("datatype=dna gap=- nolabels", "ACGTN-\nACG?RA", "taxlabels one two;"),
        nexus(
            "datatype=dna gap=- transpose", "1 AA 2 CC 3 GG 4 T? 5 NR 6 -A", "taxlabels one two;"
        ),
        nexus("datatype=nucleotide matchchar=x", "one ACGUN-\ntwo xXx?RA"),
        nexus("datatype=mixed(dna:1-4,DNA:5-6) interleave=no", "one ACGTN-\ntwo ACG?RA"),
    ],
    ids=range(11),
)
def test_dna(readings, content):
    assert readings(content) == DNA


def test_a_gap_in_dna_is_an_omission_only_on_request(readings):
    assert readings(">a\nAC-\n>b\nACG\n", empty="omission")["a"] == ["A", "C", ""]


def test_lettered_readings_are_no_bases(readings):
    assert readings("3 4\nx AAAA\ny AAAB\nz AACD\n")["y"] == [*"AAAB"]


LABELS = "charstatelabels 1 / in an on, 2 / 'the end' '_';"


@pytest.mark.parametrize(
    ("form", "matrix", "more"),
    [
        ('symbols="0~2"', "P 20 Q ?1", LABELS),
        ("datatype=restriction", "P 20 Q ?1", "statelabels 1 in an on, 2 'the end' '_';"),
        ('symbols="a ~ c" equate="x=? y={ab} z=c"', "P za Q xB", LABELS),
        ('symbols="+-*" equate="y=(+ -)"', "P *+ Q y-", LABELS),
        ("statesformat=count", "P (2:3) (0:1 1:0) Q (0:1 1:2) (1:10)", LABELS),
        ("tokens", "P on 'the end' Q ? '_'", ""),
        ("", "2 ?1 1 20", f"taxlabels P Q; {LABELS}"),
        ("interleave", "q ?\np 2\n\nP 0\n2 1", f"taxlabels P Q; {LABELS}"),
    ],
)
def test_the_forms_of_a_standard_matrix(readings, form, matrix, more):
    found = readings(nexus(form, matrix, more, "ntax=2 nchar=2"))
    assert found == {"P": ["on", "the end"], "Q": [None, "_"]}


def test_eliminated_characters_are_no_loci(readings):
    assert readings(nexus("", "x 012345 y 000000", "eliminate 2 4-.;"))["x"] == ["0", "2"]


def test_strict_phylip_names(readings):
    assert list(readings("2 3\nHomo sapieACG\nPan       ACT\n")) == ["Homo sapie", "Pan"]


def test_n_is_an_amino_acid_and_a_state(readings):
    assert readings(">a\nMNKLVEFPQRX\n>b\nMNKLVEFPQRS\n")["a"][1::9] == ["N", None]
    assert readings(nexus('symbols="0N"', "a 0N b N?", size="ntax=2 nchar=2"))["a"] == ["0", "N"]


def test_case_counts_only_if_nexus_says_so(readings):
    def first(form):
        return [
            text[0] for text in readings(nexus(form, "x a y A", size="ntax=2 nchar=1")).values()
        ]

    assert first('symbols="A"') == ["A", "A"]
    assert first('respectcase symbols="aA"') == ["a", "A"]


def test_state_labels_are_readings_and_never_merge_states(readings):
    labels = "charstatelabels 1 / 'it''s' NA, 2 / om om, 3 / _ b;"
    found = readings(nexus('symbols="01"', "x 000 y 111", labels, "ntax=2 nchar=3"))
    assert found == {"x": ["it's", "om (0)", "0"], "y": ["NA", "om (1)", "b"]}


def test_the_matrix_is_the_one_that_commonnexus_reads(readings, data):
    path = data / "collations" / "sanskrit_full_alignment.nex"
    matrix = Nexus.from_file(path).characters.get_matrix(labeled_states=True)
    expected = {
        name: ["" if s == "\ufffd" else s for s in row.values()] for name, row in matrix.items()
    }
    assert readings(path, empty="omission") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (">a\nACGT\n>b\nACG\n", "'b' has 3 symbols.*CollateX"),
        (">a\nACGT\n>a\nACGA\n", "share a name: 'a'"),
        (">a\n", "row of symbols"),
        ("3 4\na ACGT\nb ACGT\n", "promises 3 rows of 4"),
        (nexus("datatype=dna", "a ACGTAC b ACGT"), "row 'b'"),
        (nexus("datatype=dna", "a ACGTAC"), "has 1 rows"),
        (nexus("datatype=dna", "a ACGTAC a ACGTAA"), "share a name"),
        (nexus("datatype=continuous", "a 1.5"), "discrete"),
        ("#NEXUS\nbegin trees; tree t = (a,b); end;", "DATA or CHARACTERS"),
        ('{"witnesses": [{"id": "A", "content": "a cat"}]}', "CollateX"),
        ('{"witnesses": ["A"], "table": [[1]]}', "list of tokens"),
        ('{"witnesses": ["A"],', "not valid JSON"),
    ],
    ids=range(12),
)
def test_faults_are_named(readings, content, message):
    with pytest.raises(InputError, match=message):
        readings(content)


@pytest.mark.parametrize(
    "content", ["900000 900000\na A\n", nexus("datatype=dna", "a A", size="ntax=2 nchar=999999999")]
)
def test_promised_sizes_are_limited(readings, content):
    with pytest.raises(LimitError):
        readings(content)


def test_uracil_beside_thymine_is_no_difference(readings):
    assert readings(">A\nACGT\n>B\nacgu\n") == {"A": list("ACGT"), "B": list("ACGT")}
    assert readings(">A\nACGU\n>B\nACUU\n")["B"] == list("ACUU")


def test_our_nexus_keeps_its_readings_when_an_editor_pads_its_lines(readings, tmp_path):
    texts = {"A": ["in", "principio"], "B": ["in", "initio"]}
    mdl.write_variants(pd.DataFrame(texts).T, path := tmp_path / "variants.nex")
    assert readings(path.read_text().replace("\n", "  \n")) == texts
