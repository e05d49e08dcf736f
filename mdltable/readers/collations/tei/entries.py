"""The entries (`app`) that are loci, in the order of the text, and who is extant at each."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mdltable.arrays import Bools
from mdltable.readers.collations.alignment import tidy
from mdltable.readers.collations.tei.readings import (
    ENDS,
    STARTS,
    Reading,
    readings_of,
    witnesses_of,
)
from mdltable.readers.collations.tei.text import Document
from mdltable.readers.collations.tei.witnesses import Sigla
from mdltable.readers.collations.xml import XML_ID, Element


@dataclass(frozen=True, eq=False)
class Entry:
    """A locus.

    Attributes
    ----------
    span
        Where its lemma lies in the base text, if it is attached by its end points.
    lemma
        Its `lem`, or else that stretch of the base text.
    absent
        Readings that hold for the whole verse: its lacunae and omissions.
    """

    app: Element
    readings: Sequence[Reading]
    span: tuple[int, int] | None
    lemma: Reading | None
    absent: Sequence[Reading]

    @property
    def name(self) -> str:
        """Empty if it has none."""
        return tidy(self.app.get(XML_ID) or self.app.get("n") or "")


def entries_of(document: Document) -> list[Entry]:
    """The loci. An `app` that only says who starts, ends or lacks the whole verse is none."""
    apps = list(document.root.iter("app"))
    divided = {app.get("n") for app in apps if app.get("from")} - {None}
    verses: dict[str | None, list[Reading]] = defaultdict(list)
    entries = []
    for app in apps:
        readings, verse = readings_of(app, document), app.get("n")
        whole = verse in divided or any(each.wit == "editorial" for each in readings)
        if app.get("type") == "lac" and not app.get("from") and whole:
            verses[verse] += _absences(readings, document)
        elif _is_locus(readings):
            span = document.span(app)
            lemmas = [each for each in readings if each.element.tag == "lem"]
            lemmas.sort(key=lambda each: each.element.getparent() is not app)
            if span and not lemmas:
                lemmas = [Reading(app, None, document.base_text(span))]
            entries.append(Entry(app, readings, span, next(iter(lemmas), None), verses[verse]))
    if all(entry.span for entry in entries):
        entries.sort(key=lambda entry: entry.span[0] if entry.span else 0)
    return entries


def _absences(readings: Sequence[Reading], document: Document) -> list[Reading]:
    """ITSEE's collation editor types both kinds as "lac", and writes "Def." or "Om."."""
    absences = []
    for each in readings:
        if each.element.tag != "lem":
            omits = each.text == "" or document.text(each.element).lower().startswith("om")
            absences.append(Reading(each.element, each.wit, "" if omits else None))
    return absences


def _is_locus(readings: Sequence[Reading]) -> bool:
    markers = [reading.is_marker for reading in readings if reading.wit]
    return not all(markers) if markers else bool(readings)


def extant(document: Document, sigla: Sigla, entries: Sequence[Entry]) -> Bools:
    """Entries × rows: whether the witness has started, not ended, and is not in a lacuna."""
    places = {entry.app: place for place, entry in enumerate(entries)}
    starts = [entry.span[0] for entry in entries if entry.span]
    turns: dict[int, list[tuple[int, bool]]] = defaultdict(list)
    passed = 0
    for element in document.root.iter("app", *STARTS, *ENDS):
        if element.tag == "app":
            passed = places.get(element, passed - 1) + 1
            continue
        holders = [element, *element.iterancestors("lem", "rdg", "witDetail")]
        place, app = passed, next(element.iterancestors("app"), None)
        if app in places and len(holders) > 1 and _holds_at_once(element, holders[1], document):
            place = places[app]
        elif app not in places and len(starts) == len(entries):
            span = None if app is None else document.span(app)
            at = span[0] if span else document.place(element)
            place = passed if at is None else bisect_left(starts, at)
        for row in sigla.cited(next(filter(None, map(witnesses_of, holders)), "")):
            turns[row].append((place, element.tag in STARTS))
    present = np.ones((len(entries), len(sigla.names)), bool)
    for row, marks in turns.items():
        marks.sort(key=lambda mark: mark[0])
        spans = pairwise([(0, not marks[0][1]), *marks, (len(entries), False)])
        for (start, there), (stop, _) in spans:
            present[start:stop, row] = there
    return present


def _holds_at_once(mark: Element, reading: Element, document: Document) -> bool:
    """Whether a witness starts before the reading's words, or ends before they are over."""
    pieces = list(document.pieces(reading))
    at = pieces.index((mark, True)) if (mark, True) in pieces else len(pieces)
    before, after = (
        any(isinstance(piece, str) and piece.strip() for piece in part)
        for part in (pieces[:at], pieces[at:])
    )
    return not before if mark.tag in STARTS else after
