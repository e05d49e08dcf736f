import pytest

from mdltable import InputError, LimitError

WITNESSES = "".join(f'<witness xml:id="{siglum}"/>' for siglum in "ABC")


def tei(body, witnesses=WITNESSES):
    return (
        '<?xml version="1.0"?>\n<TEI xmlns="http://www.tei-c.org/ns/1.0">'
        f"<teiHeader><listWit>{witnesses}</listWit></teiHeader><text>{body}</text></TEI>"
    )


ALL = '<app><rdg wit="#A #B #C">all</rdg></app>'


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ('<lem wit="#A">x</lem><rdg wit="#B"/>', ["x", "", None]),
        ('<lem>x</lem><rdg wit="#B">NA</rdg>', ["x", "NA", "x"]),
        ('<lem>x</lem><rdg wit="A">x</rdg><rdg wit="B">y</rdg>', ["x", "y", None]),
        ('<lem resp="#ed">x</lem><rdg wit="#A #B">y</rdg>', ["y", "y", None]),
        ('<lem>x</lem><rdg wit="#B">om.</rdg><rdg wit="#C" type="lac"/>', ["x", "", None]),
        (
            '<lem>x</lem><rdg wit="#B"><gap/></rdg><witDetail wit="#C" type="lac"/>',
            ["x", None, None],
        ),
        ('<lem>x</lem><witDetail wit="#B">in red ink</witDetail>', ["x", "x", "x"]),
        ('<lem>x</lem><witDetail wit="#B" type="ambiguous" target="1 2"/>', ["x", None, "x"]),
        ('<rdg wit="#A #B">x</rdg><rdg wit="#B #C">y</rdg>', ["x", None, "y"]),
        ('<rdg wit="#A #B">x</rdg><rdg wit="#B" type="a.c.">y</rdg>', ["x", "x", None]),
        ('<rdg wit="#A" varSeq="2">y</rdg><rdg wit="#A" varSeq="1">x</rdg>', ["x", None, None]),
        ('<rdg wit="A* BV">x</rdg><rdg wit="C">y</rdg>', ["x", "x", "y"]),
        (
            '<rdgGrp wit="#A #B"><rdg>x</rdg></rdgGrp><rdgGrp><rdg wit="#C">y</rdg></rdgGrp>',
            ["x", "x", "y"],
        ),
        ("<lem>x</lem><rdg>y</rdg><wit>B, C</wit>", ["x", "y", "y"]),
        (
            '<rdg wit="#A"><w>a</w><w>b</w><note>n</note></rdg>'
            '<rdg wit="#B">a<!--c-->\n <hi>b</hi></rdg>'
            '<rdg wit="#C"><del>z</del><choice><sic>a</sic><corr>e</corr></choice> b</rdg>',
            ["a b"] * 3,
        ),
        ('<lem source="#ed">x</lem><rdg>y</rdg><rdg wit="#C">z</rdg>', ["y", "y", "z"]),
        ('<lem type="conjecture">x</lem><rdg wit="#A #B">y</rdg>', ["y", "y", None]),
        ('<lem>x</lem><rdg wit="#B" type="p.c.">y</rdg>', ["x", "x", "x"]),
        ('<lem xml:id="l">x</lem><rdg wit="#B" copyOf="#l" type="a.c."/>', ["x", "x", "x"]),
        ('<lem>x</lem><rdg wit="#B" n="zz"/><rdg wit="#C" type="om">Om</rdg>', ["x", None, ""]),
        (
            '<lem>x</lem><rdg wit="#B"><supplied reason="lost">y</supplied></rdg>'
            '<rdg wit="#C"><supplied reason="omitted">y</supplied></rdg>',
            ["x", None, ""],
        ),
        (
            '<rdgGrp varSeq="2"><rdg wit="#A">y</rdg></rdgGrp><rdg wit="#A" varSeq="1">x</rdg>',
            ["x", None, None],
        ),
        (
            '<rdg wit="#A">a to-\n <lb break="no"/>\n wer</rdg>'
            '<rdg wit="#B">a t<subst>\n <del>a</del>\n <add>o</add>\n</subst>wer</rdg>'
            '<rdg wit="#C"><w>\n a\n</w><w>\n to\n <unclear>w</unclear>\n er\n</w></rdg>',
            ["a tower"] * 3,
        ),
        (
            '<rdg wit="#A"><g ref="#que"/></rdg><rdg wit="#B"><g ref="#que">q;</g></rdg>'
            '<rdg wit="#C"><choice><corr>e</corr><sic>a</sic></choice></rdg>',
            ["{que}", "q;", "a"],
        ),
        ('<rdg n="a" wit="#A #B"/><rdg n="b" wit="#C"/>', ["a", "a", "b"]),
    ],
)
def test_one_entry(readings, entry, expected):
    assert [text[1] for text in readings(tei(f"{ALL}<app>{entry}</app>")).values()] == expected


def test_uncited_overrules(readings):
    negative = tei(f'{ALL}<app><lem>x</lem><rdg wit="#B">y</rdg></app>')
    assert readings(negative, uncited="missing")["A"] == ["all", None]
    positive = tei('<app><lem wit="#A">x</lem><rdg wit="#B">y</rdg></app>')
    assert readings(positive, uncited="lemma")["C"] == ["x"]


@pytest.mark.parametrize("lemma", ['<lem wit="#A">x</lem>', ""])
def test_an_apparatus_that_may_be_negative_asks(readings, lemma):
    document = tei("".join(f'<app>{lemma}<rdg wit="#{w}">y</rdg></app>' for w in "BCB"))
    with pytest.raises(InputError, match="uncited='lemma'"):
        readings(document)
    found = readings(document, uncited="lemma")
    assert found["C"] == [found["A"][0], "y", found["A"][0]]


def test_a_nested_entry_is_a_locus_of_its_own(readings):
    inner = '<app><lem>red</lem><rdg wit="#B">tan</rdg></app>'
    found = readings(tei(f'<app><lem>a {inner} fox</lem><rdg wit="#C">it</rdg></app>'))
    assert found == {"A": ["a … fox", "red"], "B": ["a … fox", "tan"], "C": ["it", None]}


def test_groups_stand_for_their_members(readings):
    listed = (
        '<listWit xml:id="g"><witness xml:id="A"/><witness xml:id="B"/></listWit><witness n="C"/>'
    )
    body = '<app><rdg wit="#g">x</rdg><rdg wit="C">y</rdg></app>'
    body += '<app><rdg wit="#B">z</rdg><rdg wit="#g #C">x</rdg></app>'
    assert readings(tei(body, listed)) == {"A": ["x", "x"], "B": ["x", "z"], "C": ["y", "x"]}


def test_witnesses_start_end_and_break_off(readings):
    def entry(more=""):
        return f'<app><lem>x</lem><rdg wit="#Z">y</rdg>{more}</app>'

    body = (
        entry()
        + '<app><rdg wit="#A"><witStart/></rdg></app>'
        + entry('<rdg wit="#B"><lacunaStart/></rdg>')
        + entry()
        + '<witEnd wit="#C"/>'
        + entry('<rdg wit="#B"><lacunaEnd/>z</rdg>')
        + entry()
    )
    found = readings(tei(body, WITNESSES + '<witness xml:id="Z"/>'))
    shown = ["".join(reading or "?" for reading in text) for text in found.values()]
    assert shown == ["?xxxx", "x??zx", "xxx??", "yyyyy"]


def test_a_lemma_that_only_brings_a_witness_in_is_no_locus(readings):
    body = f'<app><lem/><rdg wit="#A"><witStart/></rdg></app>{ALL}'
    assert readings(tei(body))["A"] == ["all"]


def test_hands_become_layers(readings):
    document = tei('<app><rdg wit="#A #B #C">x</rdg><rdg wit="#B" hand="#h2">y</rdg></app>')
    assert readings(document, layers="corrected")["B"] == ["y"]
    assert readings(document, layers="separate")["B (corr.)"] == ["y"]


def test_collatex_tei_has_no_list_and_leaves_omissions_uncited(readings):
    document = (
        '<cx:apparatus xmlns:cx="http://interedition.eu/collatex/ns/1.0">the '
        '<app><rdg wit="A">red</rdg></app> <app><rdg wit="A">cat</rdg><rdg wit="B">dog</rdg></app>'
        "</cx:apparatus>"
    )
    assert readings(document) == {"A": ["red", "cat"], "B": ["", "dog"]}
    assert readings(document, empty="missing")["B"] == [None, "dog"]


def test_slips_and_unused_witnesses_are_reported(readings, caplog):
    body = ALL * 4 + '<app><rdg wit="#A #BC">x</rdg></app>'
    assert list(readings(tei(body, WITNESSES + '<witness xml:id="D"/>'))) == ["A", "B", "C"]
    assert "not in listWit: 'BC'" in caplog.text
    assert "no reading: 'D'" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-7"])
def test_encodings(readings, encoding):
    document = tei(ALL.replace("all", "λόγος"))
    document = document.replace("?>", f' encoding="{encoding.removesuffix("-sig")}"?>')
    assert readings(document.encode(encoding))["A"] == ["λόγος"]


def test_only_the_file_s_own_entities_are_expanded(readings, saved):
    def document(definition):
        return f"<!DOCTYPE TEI [<!ENTITY e {definition}>]><TEI>{ALL.replace('all', '&e;')}</TEI>"

    assert readings(document('"et"'))["A"] == ["et"]
    with pytest.raises(InputError, match="defined in the file itself"):
        readings(document(f'SYSTEM "{saved("outside", "other.txt").as_uri()}"'))


@pytest.mark.parametrize("depth", [220, 5000])
def test_depth_is_limited(readings, depth):
    with pytest.raises(LimitError, match="200"):
        readings(tei("<div>" * depth + ALL + "</div>" * depth))


def test_entities_cannot_unpack_without_end(readings):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    with pytest.raises(LimitError):
        readings(f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]><a>&e9;</a>')


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (tei("<p>only a transcription</p>"), "CollateX"),
        (tei("<app>"), "line 2"),
        (tei(ALL, '<witness n="A"/>' * 2), "share the name 'A'"),
        ("<TEI><app><lem>x</lem><rdg>y</rdg></app></TEI>", "no readings"),
    ],
    ids=range(4),
)
def test_faults_are_named(readings, document, message):
    with pytest.raises(InputError, match=message):
        readings(document)
