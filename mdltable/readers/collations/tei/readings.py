"""The readings of one entry (`app`)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mdltable.readers.collations.layers import AFTER, BEFORE
from mdltable.readers.collations.tei.text import Document
from mdltable.readers.collations.xml import Element

STARTS, ENDS = ("witStart", "lacunaEnd"), ("witEnd", "lacunaStart")
UNCORRECTED, CORRECTED = "(a.c.)", "(corr.)"

_LOST = re.compile(r"lac\.?|lacuna|lacunose|illegible|deest|missing|overlap|damaged?", re.I)
_UNSURE = re.compile("ambiguous|uncertain", re.I)
_OMITTED = re.compile(r"om(it|itted|ission|isit)?\.?|-", re.I)
_EARLIER = re.compile(f"{BEFORE}|orig(inal)?", re.I)
_LATER = re.compile(f"{AFTER}|correction|alt", re.I)
# The Editio Critica Maior's labels for an overlap, an ambiguity and a lacuna.
_NO_READING = ("zu", "zw", "zz")


@dataclass(frozen=True, eq=False)
class Reading:
    """A `lem`, `rdg` or `witDetail`.

    Attributes
    ----------
    wit
        Its witnesses, as written; None if it names none.
    text
        None where the witnesses give no evidence.
    layer
        `UNCORRECTED` or `CORRECTED`, if its type says so.
    """

    element: Element
    wit: str | None
    text: str | None
    layer: str | None = None
    ambiguous: bool = False

    @property
    def is_marker(self) -> bool:
        """Whether it only says where a witness starts or ends."""
        return self.text is None and any(child.tag in STARTS + ENDS for child in self.element)

    @property
    def time(self) -> tuple[int, int, bool]:
        """Sorts the readings of one witness: by their type, their `varSeq`, and their hand."""
        number, hand = (inherited(self.element, name) for name in ("varSeq", "hand"))
        return (
            (UNCORRECTED, None, CORRECTED).index(self.layer),
            int(number) if number and number.isdecimal() else 1,
            hand not in (None, "firsthand"),
        )


def readings_of(app: Element, document: Document) -> list[Reading]:
    """The entry's readings. A `witDetail` counts if it says that the text is lost or unsure."""
    readings = [_reading(element, document) for element in _members(app)]
    readings = [each for each in readings if each.element.tag != "witDetail" or each.text is None]
    # Some collations give their readings only letters.
    blank = [each for each in readings if each.text == "" and each.wit and each.element.get("n")]
    if len(blank) > 1 and not any(each.text for each in readings):
        return [replace(r, text=r.element.get("n")) if r in blank else r for r in readings]
    return readings


def _members(parent: Element) -> Iterator[Element]:
    for child in parent:
        if child.tag == "rdgGrp":
            yield from _members(child)
        elif child.tag in ("lem", "rdg", "witDetail"):
            yield child


def inherited(element: Element, attribute: str) -> str | None:
    """An attribute of a reading, or else of the groups that hold it."""
    if (value := element.get(attribute)) is not None:
        return value
    parent = element.getparent()
    return inherited(parent, attribute) if parent is not None and parent.tag == "rdgGrp" else None


def witnesses_of(element: Element) -> str | None:
    """The sigla in `wit`, or else in a `wit` element within or just after the reading."""
    for holder in (element.find("wit"), element.getnext()) if element.get("wit") is None else ():
        if holder is not None and holder.tag == "wit":
            return " ".join(map(str, holder.itertext()))
    return (inherited(element, "wit") or "").strip() or None


def _reading(element: Element, document: Document) -> Reading:
    kind, text = inherited(element, "type") or "", document.text(element)
    ambiguous = bool(_UNSURE.fullmatch(kind))
    layer = UNCORRECTED if _EARLIER.fullmatch(kind) else None
    layer = CORRECTED if _LATER.fullmatch(kind) else layer
    reading = Reading(element, witnesses_of(element), text, layer, ambiguous)
    if ambiguous or _LOST.fullmatch(kind) or element.get("n") in _NO_READING:
        return replace(reading, text=None)
    if _OMITTED.fullmatch(kind) and _OMITTED.fullmatch(text):
        return replace(reading, text="")
    if not len(element):
        return reading
    if not text and (gaps := list(element.iter("gap", "damage", "unclear", *STARTS, *ENDS))):
        return replace(reading, text="" if all(map(_is_omitted, gaps)) else None)
    supplied = next(element.iter("supplied"), None)
    if element.tag == "rdg" and supplied is not None and document.text(supplied) == text:
        # The words are all the editor's.
        return replace(reading, text="" if _is_omitted(supplied) else None)
    return reading


def _is_omitted(element: Element) -> bool:
    return "omi" in element.get("reason", "")
