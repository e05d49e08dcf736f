"""The text of a reading, and of the base text between two anchors."""

import re
from collections.abc import Iterator
from functools import cached_property

from mdltable.readers.collations.alignment import tidy
from mdltable.readers.collations.xml import XML_ID, Element

# What stands in a reading for an entry within it, which is a locus of its own.
NESTED = "…"

_SILENT = {
    *("note", "noteGrp", "wit", "witDetail", "del", "certainty", "fw", "figure", "desc"),
    *("metamark", "index", "listApp", "teiHeader"),
}
_WORDS = {"w", "l", "p", "ab", "pc", "head"}
# These hold only elements, so any white space between those is layout.
_ELEMENTS_ONLY = {"choice", "subst"}
# Stands for a break within a word, which takes a hyphen and the white space around it along.
_JOIN = "\0"
_JOINED = re.compile(r"(?:[-‐\xad¬] ?)?\0[ \0]*")
_INDENT = re.compile(r"\n\s*")

# Text, or an element that starts (True) or ends (False).
Piece = str | tuple[Element, bool]


def target(pointer: str) -> str:
    """The id that a pointer such as "#a" or "list.xml#a" names."""
    return pointer.rpartition("#")[2]


class Document:
    """A TEI document, whose elements point to one another."""

    def __init__(self, root: Element) -> None:
        self.root = root

    @cached_property
    def ids(self) -> dict[str, Element]:
        """The elements that have an id."""
        return {key: each for each in self.root.iter() if (key := each.get(XML_ID, each.get("id")))}

    def find(self, pointer: str | None) -> "Element | None":
        """The element that a pointer names, if the document has it."""
        return self.ids.get(target(pointer)) if pointer else None

    def text(self, element: Element) -> str:
        """The text as the scribe left it, without notes and deletions."""
        if not len(element) and not _original(element):
            return tidy(element.text or "")
        return _joined(list(self.pieces(element)))

    def pieces(self, element: Element, in_word: bool = False, copy: bool = True) -> Iterator[Piece]:
        """The element's text in order, amid the starts and ends of the elements within it."""
        if copy and (original := self.find(_original(element))) is not None:
            yield from (p for p in self.pieces(original, in_word, False) if isinstance(p, str))
            return
        in_word |= element.tag == "w"

        def own(text: str | None) -> str:
            if not text or element.tag in _ELEMENTS_ONLY:
                return ""
            return _INDENT.sub(_JOIN, text) if in_word and not text.isalnum() else text

        yield own(element.text) or (self._glyph(element) if element.tag == "g" else "")
        chosen = _chosen(element)
        for child in element:
            apart = " " if child.tag in _WORDS or child.get("break") == "yes" else ""
            yield from (apart, (child, True))
            if child.get("break") == "no":
                yield _JOIN
            elif child.tag == "app":
                yield "" if {"from", "to"} & set(child.attrib) else f" {NESTED} "
            elif child.tag not in _SILENT and (chosen is None or child is chosen):
                inner = self.pieces(child, in_word, copy)
                yield from _trimmed(inner) if child.tag == "w" else inner
            yield from ((child, False), apart, own(child.tail))

    def _glyph(self, sign: Element) -> str:
        """An empty `g` is the character that it refers to, or else its name in braces."""
        declared = self.find(sign.get("ref"))
        for mapping in () if declared is None else declared.iter("mapping"):
            if text := tidy(mapping.text or ""):
                point = re.fullmatch(r"U\+(10[0-9A-F]{4}|[0-9A-F]{4,5})", text, re.IGNORECASE)
                return chr(int(point[1], 16)) if point else text
        return "" if len(sign) else f"{{{target(sign.get('ref') or sign.get('type') or 'g')}}}"

    @cached_property
    def _base(self) -> tuple[list[Piece], dict[Piece, int]]:
        pieces = list(self.pieces(self.root))
        return pieces, {piece: at for at, piece in enumerate(pieces) if isinstance(piece, tuple)}

    def span(self, app: Element) -> tuple[int, int] | None:
        """Where in the base text an entry's lemma lies, if `from` or `to` points there.

        An entry that stands in the text is itself the end that it does not name.
        """
        if "from" not in app.attrib and "to" not in app.attrib:
            return None
        first, last = (self.find(app.get(end)) if app.get(end) else app for end in ("from", "to"))
        if first is None or last is None:
            return None
        places = self._base[1]
        if last is app and (len(first) or first.text) and first not in app.iterancestors():
            last = first
        start, stop = places.get((first, True)), places.get((last, False))
        return None if start is None or stop is None or stop < start else (start, stop)

    def base_text(self, span: tuple[int, int]) -> str:
        """The text of a span."""
        return _joined(self._base[0][span[0] : span[1]])

    def place(self, element: Element) -> int | None:
        """Where an element stands in the base text, on the scale of `span`."""
        return self._base[1].get((element, True))


def _original(element: Element) -> str | None:
    """The pointer to the element whose text this one has."""
    empty = not len(element) and not (element.text or "").strip()
    return element.get("copyOf") or (element.get("sameAs") if empty else None)


def _chosen(element: Element) -> "Element | None":
    """Of a `choice`, what the witness has: not the editor's correction, and else the first."""
    if element.tag != "choice" or not len(element):
        return None
    return min(element, key=lambda child: child.tag in ("corr", "reg"))


def _trimmed(pieces: Iterator[Piece]) -> list[Piece]:
    """A word's pieces, without the layout at its ends, which would join it to its neighbours."""
    kept = list(pieces)
    for order, strip in (range(len(kept)), str.lstrip), (range(len(kept))[::-1], str.rstrip):
        for at in order:
            if isinstance(piece := kept[at], str):
                kept[at] = strip(piece, f" \t{_JOIN}")
                if kept[at]:
                    break
    return kept


def _joined(pieces: list[Piece]) -> str:
    text = tidy("".join(piece for piece in pieces if isinstance(piece, str)))
    return tidy(_JOINED.sub("", text.replace(f" {_JOIN}", _JOIN))) if _JOIN in text else text
