"""TEI as editions and their tools write it."""

import pytest

import mdltable as mdl


def tei(sources, *body):
    return f"<TEI><teiHeader>{sources}</teiHeader><text>{''.join(body)}</text></TEI>"


def listed(*witnesses, group=""):
    entries = (w if "<" in w else f'<witness xml:id="{w}"/>' for w in witnesses)
    return f"<listWit{group and f' xml:id={group!r}'}>{''.join(entries)}</listWit>"


def app(lemma="", attributes="", **readings):
    """An entry. Each keyword is a reading, and its value the witnesses."""
    others = "".join(f'<rdg wit="{wit}">{text}</rdg>' for text, wit in readings.items())
    return f"<app {attributes}>{lemma and f'<lem>{lemma}</lem>'}{others}</app>"


@pytest.fixture
def texts(readings):
    def read(document, **options):
        found = readings(document, **options).items()
        return {name: " ".join("?" if c is None else c for c in text) for name, text in found}

    return read


def test_manuscripts_and_books_are_witnesses_but_scholars_are_not(texts):
    books = '<listBibl><bibl xml:id="ald"/></listBibl><listBibl><bibl xml:id="Bentley"/></listBibl>'
    document = tei(
        f'<msDesc xml:id="P"/><msDesc xml:id="Q"/>{books}',
        app("a", b="#P"),
        *[app("c", d="#P")] * 3,
        app("e", f="#ald"),
    )
    assert texts(document) == {"P": "b d d d e", "Q": "a c c c e", "ald": "a c c c f"}


def test_a_description_is_no_second_witness(texts):
    sources = (
        listed('<witness n="P"><msDesc xml:id="par"/></witness>', "Q") + '<msDesc xml:id="q"/>'
    )
    assert texts(tei(sources, app("a", b="#par"))) == {"P": "b", "Q": "a"}


HANDS = f'<witness xml:id="P">Of the southern family{listed("Pac", "Ppc")}</witness>'


@pytest.mark.parametrize(
    ("layers", "expected"), [("auto", "b c f"), ("first", "b c f"), ("corrected", "b d g")]
)
@pytest.mark.parametrize(
    "declared",
    [
        [HANDS],
        ["P", *(f'<witness xml:id="P{end}">a hand in P</witness>' for end in ("ac", "pc"))],
        ['<witness xml:id="P"><handNote xml:id="Pac"/><handNote xml:id="Ppc"/></witness>'],
    ],
)
def test_declared_hands_are_layers_of_their_manuscript(texts, declared, layers, expected):
    body = app("a", b="#P"), app("c", d="#Ppc"), app("e", f="#Pac", g="#Ppc")
    assert texts(tei(listed(*declared, "Q"), *body), layers=layers) == {"P": expected, "Q": "a c e"}


@pytest.mark.parametrize(
    ("about", "members"), [("", ["P", "Q"]), ("The southern family", ["s1", "s2"])]
)
def test_a_witness_with_members_is_a_family(texts, about, members):
    sources = listed(f'<witness xml:id="s">{about}{listed(*members)}</witness>', "R")
    found = texts(tei(sources, app("a", b="#s"), app("c", d=f"#{members[0]}")))
    assert found == {members[0]: "b d", members[1]: "b c", "R": "a c"}


def test_a_manuscript_that_is_described_is_no_corrector(texts):
    sources = listed("K2", '<witness xml:id="K2C">Cologne, a fragment</witness>')
    assert texts(tei(sources, app("a", b="#K2C"), app("c", d="#K2")))["K2C"] == "b c"


NESTED = listed("P", listed("Q", listed("R", "S", group="in"), group="out"))


@pytest.mark.parametrize("cited", [{"b": "#in", "c": "#out"}, {"c": "#out", "b": "#in"}])
def test_the_narrower_citation_wins(texts, cited):
    assert "".join(texts(tei(NESTED, app("a", **cited))).values()) == "acbb"


def test_a_group_does_not_speak_for_members_in_a_lacuna(texts):
    body = app('a<lacunaStart wit="#in"/>'), app("b", c="#out"), app('<lacunaEnd wit="#in"/>d')
    found = texts(tei(NESTED, *body))
    assert (found["Q"], found["R"]) == ("a c d", "a ? d")


def test_a_lemma_with_a_source_follows_the_rest_of_the_apparatus(texts):
    sourced = '<app><lem source="#ed">x</lem><rdg wit="#Q">y</rdg></app>'
    assert texts(tei(listed("P", "Q"), app("a", b="#Q"), sourced))["P"] == "a x"
    assert texts(tei(listed("P", "Q"), app(a="#P", b="#Q"), sourced))["P"] == "a ?"


def test_a_glyph_is_its_character(texts):
    declared = '<glyph xml:id="con"><mapping>U+A76F</mapping></glyph>'
    assert (
        texts(tei(listed("P", "Q") + declared, app('<g ref="#con"/>tra', tra="Q")))["P"] == "ꝯtra"
    )


def anchor(name):
    return f'<anchor xml:id="{name}"/>'


@pytest.mark.parametrize(
    "body",
    [
        f"{anchor('s')}red <note>n</note>fox{anchor('e')} <w xml:id='w'>ran</w><listApp>"
        + app("", 'from="#w"', sat="#R")
        + app("", 'from="#s" to="#e"', dog="#Q")
        + "</listApp>",
        app("", 'to="#e"', dog="#Q")
        + f"red fox{anchor('e')} {anchor('s')}ran"
        + app("", 'from="#s"', sat="#R"),
    ],
)
def test_end_points_give_the_lemma(texts, body):
    found = texts(tei(listed("P", "Q", "R"), body))
    assert found == {"P": "red fox ran", "Q": "dog ran", "R": "red fox sat"}


def test_a_witness_that_replaces_a_span_is_missing_within_it(texts):
    base = f"{anchor('s')}red <w xml:id='w'>fox</w>{anchor('e')}"
    entries = app("", 'from="#s" to="#e"', it="#Q"), app("", 'from="#w"', box="#P")
    assert texts(tei(listed("P", "Q"), base, *entries)) == {"P": "red fox box", "Q": "it ?"}


SIGLA = [(0, "M1"), (1, "Ω")]


def test_ids_that_only_count_give_way_to_the_printed_sigla(texts):
    witnesses = [f'<witness xml:id="M{n}"><abbr>{s}</abbr></witness>' for n, s in SIGLA]
    assert texts(tei(listed(*witnesses), app("a", b="#M1"))) == {"M1": "a", "Ω": "b"}


def test_the_export_of_the_itsee_editor(texts):
    def unit(verse, *readings):
        return f'<app n="{verse}" from="2" to="2"><lem wit="base">a</lem>{"".join(readings)}</app>'

    document = tei(
        "",
        unit("v1", '<rdg n="a">a</rdg><rdg n="b" wit="5 6* 7">b</rdg><rdg wit="6C* 8">c</rdg>'),
        '<app type="lac" n="v2"><lem wit="editorial">Whole verse</lem>'
        '<rdg type="lac" wit="5">Def.</rdg><rdg type="lac" wit="6">Om.</rdg></app>',
        unit("v2", '<rdg n="a">a</rdg><rdg n="b" wit="7V">b</rdg>'),
    )
    assert texts(document) == {"base": "a a", "5": "b ?", "6": "b ", "7": "b b", "8": "c a"}


DATED = tei(
    listed(
        '<witness xml:id="P"><origDate notBefore="0850" notAfter="0899-12-31"/></witness>',
        '<witness xml:id="Q" corresp="#q"/>',
        '<witness xml:id="R"><bibl><date>1502</date></bibl></witness>',
        '<witness xml:id="S"><origDate>s. xii</origDate></witness>',
        '<witness xml:id="unread"><origDate when="1000"/></witness>',
    )
    + '<msDesc xml:id="q"><msIdentifier/><origDate notBefore="1100"/>'
    + '<provenance><date when="1700"/></provenance></msDesc>',
    app("", 'type="lac" n="1"').replace("></", '><rdg wit="P"><witStart/></rdg></'),
    app("", 'n="1" type="spelling"', a="P Q", b="R S"),
    app("", 'n="1"', a="P", b="Q R S"),
    app("", 'ana="#spelling #order"', a="P Q R", b="S"),
)


def test_dates_and_weights_are_ready_for_a_stemma(saved, caplog):
    dates = mdl.read_dates(path := saved(DATED))
    assert dates == {"P": (850, 899), "Q": (1100, None), "R": (1502, 1502)}
    assert "want of a year: 'S'" in caplog.text
    weights = mdl.read_weights(path, {"spelling": 0.2, "order": 0.5})
    assert weights == {"1": 0.2, "1 (2)": 1, "3": 0.5}
    assert [*weights, "mask"] == list(mdl.read_variants(path).columns)


def test_absent_dates_and_misspelt_types_are_named(saved):
    with pytest.raises(mdl.InputError, match=r"'speling'.*'order', 'spelling'"):
        mdl.read_weights(saved(DATED), {"speling": 0.2})
    with pytest.raises(mdl.InputError, match="dates no witness"):
        mdl.read_dates(saved(tei(listed("P"), app("a"))))


def test_the_dates_of_a_real_edition(data):
    dates = mdl.read_dates(data / "collations" / "ubs_ephesians.xml")
    assert (dates["01"], "01C1" in dates) == ((300, 399), False)


def test_an_empty_reading_may_point_to_its_text_or_say_that_it_is_omitted(readings):
    found = readings(
        '<TEI><app><lem xml:id="r" wit="A">lux</lem><rdg wit="B" sameAs="#r"/>'
        '<rdg wit="C"><gap reason="omitted"/></rdg><rdg wit="D"><gap reason="lost"/></rdg></app>'
        '<app><lem wit="A B C D">est</lem></app></TEI>'
    )
    assert [text[0] for text in found.values()] == ["lux", "lux", "", None]
