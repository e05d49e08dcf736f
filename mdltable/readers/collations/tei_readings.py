"""The readings of one entry (`app`) in a TEI apparatus."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mdltable.readers.collations.alignment import tidy
from mdltable.readers.collations.layers import AFTER, BEFORE
from mdltable.readers.collations.xml import Element

STARTS, ENDS = ("witStart", "lacunaEnd"), ("witEnd", "lacunaStart")
# What stands in a reading for an entry within it, which is a locus of its own.
NESTED = "…"

_SILENT = {"note", "wit", "witDetail", "del", "certainty", "fw", "figure", "desc"}
_WORDS = {"w", "l", "p", "ab", "pc"}
_BREAKS = {"lb", "pb", "cb"}
_LOST = re.compile(r"lac\.?|lacuna|lacunose|illegible|deest|missing|overlap|damaged?", re.I)
_UNSURE = re.compile("ambiguous|uncertain", re.I)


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
        How the siglum of a layer ends, such as "(a.c.)", if this may be a layer's reading.
    """

    element: Element
    wit: str | None
    text: str | None
    layer: str | None
    ambiguous: bool

    @property
    def is_marker(self) -> bool:
        """Whether it only says where a witness starts or ends."""
        return self.text is None and any(child.tag in STARTS + ENDS for child in self.element)


def readings_of(app: Element) -> list[Reading]:
    """The entry's readings. A `witDetail` counts if it says that the text is lost or unsure."""
    elements = list(_members(app))
    sequence = [number for each in elements if (number := each.get("varSeq", "")).isdecimal()]
    first = min(sequence, key=int, default=None)
    readings = [_reading(element, first) for element in elements]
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
    parent = element.getparent()
    if attribute not in element.attrib and parent is not None and parent.tag == "rdgGrp":
        return inherited(parent, attribute)
    return element.get(attribute)


def witnesses_of(element: Element) -> str | None:
    """The sigla in `wit`, or else in a `wit` element within or just after the reading."""
    after = element.getnext()
    for holder in (element.find("wit"), after) if "wit" not in element.attrib else ():
        if holder is not None and holder.tag == "wit":
            return " ".join(map(str, holder.itertext()))
    return inherited(element, "wit")


def _reading(element: Element, first: str | None) -> Reading:
    kind = inherited(element, "type") or ""
    text: str | None = tidy("".join(_text(element)))
    ambiguous = bool(_UNSURE.fullmatch(kind))
    broken = not text and any(True for _ in element.iter("gap", "damage", *STARTS, *ENDS))
    if ambiguous or broken or _LOST.fullmatch(kind):
        text = None
    elif kind.lower() in ("om", "om.", "omission") and text in ("om", "omitted", "omit", "-"):
        text = ""
    return Reading(element, witnesses_of(element), text, _layer(element, kind, first), ambiguous)


def _layer(element: Element, kind: str, first: str | None) -> str | None:
    if re.fullmatch(f"{BEFORE}|orig(inal)?", kind, re.IGNORECASE):
        return "(a.c.)"
    later = element.get("varSeq", first) != first
    hand = element.get("hand", "firsthand") != "firsthand"
    if later or hand or re.fullmatch(f"{AFTER}|correction|alt", kind, re.IGNORECASE):
        return "(corr.)"
    return None


def _text(element: Element) -> Iterator[str]:
    """The text as the scribe left it: of a `choice` the first, and nothing that was deleted."""
    if element.tag == "choice":
        yield from (part for child in list(element)[:1] for part in _text(child))
        return
    yield element.text or ""
    for child in element:
        if child.tag == "app":
            yield f" {NESTED} "
        elif child.tag in _WORDS:
            yield from (" ", *_text(child), " ")
        elif child.tag not in _SILENT:
            yield from _text(child)
        joins = child.tag in _BREAKS and child.get("break") == "no"
        yield (child.tail or "").lstrip() if joins else child.tail or ""
