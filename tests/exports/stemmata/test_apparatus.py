"""The TEI, the LaTeX and the page. scripts/check_apparatus.py tries them in other programs."""

import base64
import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from lxml import etree, html

import mdltable as mdl
from mdltable.exports.stemmata.latex import to_latex
from mdltable.exports.stemmata.tei import TEI, to_tei
from mdltable.table.stemmata.collation import Collation

MARKUP = ["</script>", "<!--<script>", "$data", "a&amp;b ]]>", r"\end{document}%"]


def table(**texts):
    """Witnesses from words, with _ for an omission and ? for a lacuna."""
    rows = [[{"_": "", "?": None}.get(word, word) for word in t.split()] for t in texts.values()]
    return pd.DataFrame(rows, list(texts), dtype=object).rename(columns=str)


def archetype(text, chances=1.0):
    return pd.DataFrame({"reading": table(A=text).iloc[0], "chance": chances})


def edition(lemmata, chances=1.0, **texts):
    document = to_latex(Collation.from_frame(table(**texts)), archetype(lemmata, chances))
    return " ".join(document.partition(r"\pstart")[2].rpartition(r"\pend")[0].split())


def cells(frame):
    return frame.drop(columns="mask", errors="ignore").sort_index().to_dict("split")


@pytest.fixture(scope="module")
def hostile():
    variants = mdl.simulate.tradition(8, 120, damage=0.2, seed=0).variants.drop(columns="mask")
    variants.index = [*MARKUP, "01", "w1", "ℵ 2"]
    variants.iloc[:, 10:15] = "et"
    variants.iloc[-1, 10:15] = MARKUP
    return variants.assign(**{"lost <all>": None})


@pytest.mark.parametrize("method", ["mdl", "mst"])
def test_the_tei_reads_back_as_the_same_collation(hostile, method, tmp_path):
    hostile.mdl.stemma(method).write(tmp_path / "x.xml")
    assert cells(mdl.read_variants(tmp_path / "x.xml")) == cells(hostile)


def test_a_collation_needs_no_stemma_to_be_tei(tmp_path):
    variants = table(A="in _ ? erat", B="? ? ? _", C="In principio ? ?")
    mdl.write_variants(variants, tmp_path / "x.xml")
    assert cells(mdl.read_variants(tmp_path / "x.xml")) == cells(variants)


def test_the_lemma_is_the_archetype_even_against_the_majority():
    collation = Collation.from_frame(table(A="uerbum et", B="uerbum _", C="uerum ?"))
    root = etree.fromstring(to_tei(collation, archetype("uerum _", [0.75, np.nan])).encode())
    lemmas = [(each.text, each.get("wit"), each.get("cert")) for each in root.iter(f"{{{TEI}}}lem")]
    assert lemmas == [("uerum", "#C", "0.750"), (None, "#B", None)]


def test_what_xml_cannot_hold_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(mdl.InputError, match=r"control character in 'a\\x01'"):
        mdl.write_variants(table(A="a\x01"), tmp_path / "x.xml")
    assert not list(tmp_path.iterdir())


def test_the_apparatus_cites_those_who_differ_from_the_lemma():
    found = edition("in erat", A="in erat", B="in erant", C="in _", D="in erant")
    assert found == r"in \edtext{erat}{\Afootnote{erant \sigla{B D}; \emph{om.} \sigla{C}}}"


def test_sigla_are_cited_in_the_order_of_their_numbers():
    found = edition("a", A="a", **dict.fromkeys(["p10", "p2", "33", "044", "5", "02"], "b"))
    assert r"\sigla{02 044 5 33 p2 p10}" in found


@pytest.mark.parametrize("suffix", [".xml", ".tex"])
@pytest.mark.parametrize("root", [None, "A"])
def test_an_apparatus_says_when_its_root_is_in_doubt(tmp_path, suffix, root):
    table(A="a b", B="a c").mdl.stemma("mst", root=root).write(path := tmp_path / f"x{suffix}")
    assert ("root of the stemma is in doubt" in path.read_text("utf-8")) == (root is None)


def test_an_omitted_phrase_is_one_entry_and_an_addition_joins_the_word_before():
    found = edition("a b c _ d", A="a b c _ d", B="_ _ c x d")
    assert found == (
        r"\edtext{a b}{\Afootnote{\emph{om.} \sigla{B}}} \edtext{c}{\Afootnote{c x \sigla{B}}} d"
    )


def test_a_lacuna_is_noted_where_it_starts_and_ends():
    assert edition("a b c d", A="a b c d", B="a ? ? d") == (
        r"a \edtext{b}{\Afootnote{\emph{hinc deest} \sigla{B}}} c "
        r"\edtext{d}{\Afootnote{\emph{hinc adest} \sigla{B}}}"
    )


def test_a_doubtful_lemma_gives_its_chance_and_a_repeated_one_is_numbered():
    assert edition("et et", [1, 0.55], A="et et", B="et at") == (
        r"\sameword{et} \edtext{\sameword{et}}{\Afootnote{at \sigla{B}; \emph{lemma 55\%}}}"
    )


def test_readings_stay_text_in_tex():
    assert edition(r"[\x{%}--", A=r"[\x{%}--") == r"{[}\textbackslash{}x\{\%\}-\kern0pt{}-"


def page_of(stemma, folder):
    stemma.write(folder / "x.html")
    page = html.parse(folder / "x.html").getroot()
    return page, json.loads(page.get_element_by_id("data").text)


def test_the_page_holds_the_evidence_as_text_and_may_load_nothing(hostile, tmp_path):
    stemma = hostile.mdl.stemma()
    page, data = page_of(stemma, tmp_path)
    names = [name for name, *_ in data["nodes"]]
    shown = [[names[node], data["loci"][at], reading] for node, at, reading, *_ in data["evidence"]]
    assert shown == stemma.evidence()[["node", "locus", "reading"]].to_numpy().tolist()
    assert set(MARKUP) <= set(names) & {reading for *_, reading in shown}
    assert [node.text_content() for node in page.find_class("node")] == names
    stored, script = page.iter("script")
    assert "<" not in stored.text
    digest = base64.b64encode(hashlib.sha256(script.text.encode()).digest()).decode()
    policy = page.find("head/meta[@http-equiv]").get("content")
    assert policy.startswith("default-src 'none'")
    assert digest in policy
