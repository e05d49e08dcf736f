"""A collation as a TEI apparatus, by parallel segmentation, with the archetype as its lemma."""

import re
from typing import Any

import pandas as pd

from mdltable.errors import InputError
from mdltable.exports.stemmata.apparatus import UNROOTED, attestations, plain_rows
from mdltable.table.stemmata.collation import Collation
from mdltable.version import __version__

TEI = "http://www.tei-c.org/ns/1.0"
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
# Sigla that can serve as ids.
_NAME = re.compile(r"[A-Za-zΑ-ΡΣ-Ωα-ω_][A-Za-zΑ-ΡΣ-Ωα-ω0-9_.-]*")
_LACUNA = "lacuna"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_tei(collation: Collation, archetype: pd.DataFrame | None = None, rooted: bool = True) -> str:
    """An `app` for every locus, which cites every witness, so that nothing is left to infer.

    `archetype` has a `reading` and its `chance` for each locus; the chance is the lemma's `cert`.
    """
    from lxml import etree
    from lxml.builder import ElementMaker  # type: ignore[import-not-found]

    sigla, loci = collation.witnesses.tolist(), list(map(str, collation.loci))
    check_xml(*sigla, *loci, *set(collation.readings))
    named = all(map(_NAME.fullmatch, sigla)) and _LACUNA not in sigla
    ids = sigla if named else [f"w{row + 1}" for row in range(len(sigla))]
    tag = ElementMaker(namespace=TEI, nsmap={None: TEI})
    lemmas: list[list[Any]] = [[None, None]] * len(loci)
    if archetype is not None:
        lemmas = plain_rows(archetype[["reading", "chance"]])

    def entry(locus: int, lemma: str | None, chance: float | None) -> Any:
        app = tag.app(n=loci[locus])
        readings = attestations(collation, locus)
        if list(readings) == [None]:
            # An entry needs a reading, even if nobody has it.
            app.append(tag.rdg(n="1"))
        in_turn = sorted(readings, key=lambda reading: reading is None or reading != lemma)
        for number, reading in enumerate(in_turn, start=1):
            wit = " ".join(f"#{ids[row]}" for row in readings[reading])
            if reading is None:
                # Without a target, teiphy would give these witnesses the reading before.
                app.append(tag.witDetail(type="lac", target=f"#{_LACUNA}", wit=wit))
            elif reading == lemma:
                sure = {} if chance is None else {"cert": f"{chance:.3f}"}
                app.append(tag.lem(reading, n=str(number), wit=wit, **sure))
            else:
                app.append(tag.rdg(reading, n=str(number), wit=wit))
        return app

    witnesses = [
        tag.witness(tag.abbr(siglum, type="siglum"), {_XML_ID: key})
        for siglum, key in zip(sigla, ids, strict=True)
    ]
    header = tag.teiHeader(
        tag.fileDesc(
            tag.titleStmt(tag.title(f"A collation of {len(sigla):,} witnesses")),
            tag.publicationStmt(tag.p("Unpublished")),
            tag.sourceDesc(tag.listWit(*witnesses)),
        ),
        tag.encodingDesc(
            tag.appInfo(
                tag.application(tag.label("mdltable"), ident="mdltable", version=__version__)
            ),
            tag.editorialDecl(
                tag.p("An empty reading is an omission."),
                tag.p("A witness cited as lac has no text there.", {_XML_ID: _LACUNA}),
                *[tag.p(UNROOTED)] * (not rooted),
            ),
            tag.variantEncoding(method="parallel-segmentation", location="internal"),
        ),
    )
    text = tag.ab(*(entry(locus, *lemma) for locus, lemma in enumerate(lemmas)))
    document = tag.TEI(header, tag.text(tag.body(text)))
    declaration = '<?xml version="1.0" encoding="UTF-8"?>\n'
    return declaration + etree.tostring(document, encoding="unicode", pretty_print=True)


def check_xml(*texts: str) -> None:
    """Refuse the characters that XML has no way to write."""
    for text in filter(_NOT_XML.search, texts):
        raise InputError(f"XML cannot hold the control character in {text!r}. Take it out.")
