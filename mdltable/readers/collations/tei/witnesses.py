"""The witnesses of a TEI document, their groups and hands, and whom a `wit` attribute names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from mdltable.readers.collations.alignment import tidy
from mdltable.readers.collations.layers import (
    AFTER,
    BEFORE,
    CORRECTOR,
    FIRST_HAND,
    MAIN,
    parse_layer,
)
from mdltable.readers.collations.tei.text import Document, target
from mdltable.readers.collations.xml import XML_ID, Element

_LISTS = ("listWit", "witList")
_SOURCES = ("msDesc", "msPart", "msFrag", "bibl", "biblStruct", "biblFull")
# Qualifiers that name no other hand: "as it seems", the text beside a commentary, a slip.
_QUALIFIER = re.compile(r"(?<=.)(?:\*|V|vid|T|txt|f\d?|r)$")
# TEI nests both a manuscript's hands and a family's members in `witness`; only words tell which.
_HAND = re.compile(r"\b(hands?\b|manus\b|(un)?corr|margin)", re.I)
_FAMILY = re.compile(r"\b(famil|group|agreement|consensus|(hyp)?archetyp|common source)", re.I)
_UNCORRECTED = re.compile(r"(before|ante) corr|uncorrected|^(the )?(first|original) hand", re.I)
_HAND_ENDING = re.compile(f"{BEFORE}|{AFTER}|c|sl", re.I)
# The characters in which a description says what the thing is.
_OPENING = 50


class Sigla:
    """The witnesses that are declared, and then any others as they are cited.

    Attributes
    ----------
    names
        Each row's siglum.
    declarations
        The elements that declare the first rows.
    layers
        The witness and the place in time of each siglum whose declaration settles them.
    repeated
        The sigla that are declared twice.
    """

    def __init__(self, document: Document, citations: Sequence[Sequence[str]]) -> None:
        """`citations` has the `wit` attributes of each entry."""
        self.names: list[str] = []
        self.declarations: list[Element] = []
        self.layers: dict[str, tuple[str, int]] = {}
        self.repeated: list[str] = []
        self._rows: dict[str, int] = {}
        self._aliases: dict[str, int] = {}
        self._groups: dict[str, Element] = {}
        self._cited: dict[str, dict[int, int]] = {}
        self._document, self._citations = document, citations
        self._keys = set(_keys(" ".join(set(" ".join(chain(*citations)).split()))))
        self._printed = _printed_sigla(list(document.root.iter("witness")))
        for outermost in document.root.iter(*_LISTS):
            if next(outermost.iterancestors(*_LISTS), None) is None:
                self._declare(outermost)
        self._declare_sources()
        for row, element in enumerate(self.declarations):
            self._place_listed_hand(self.names[row], element)

    def _declare(self, element: Element) -> None:
        """Enter a witness with its hands, or a group: a list, or a `witness` with members."""
        inner = list(_witnesses_in(element)) if element.tag == "witness" else []
        hands = [each for each in inner if self._is_hand(each, element)]
        book = element.tag == "witness" and not element.get("included")
        if not book or (hands != inner and not _has_shelfmark(element)):
            self._groups.update(dict.fromkeys(_ids(element) + _siglum(element), element))
            for child in element.iterchildren("witness", *_LISTS):
                self._declare(child)
        elif (name := self._enter(element)) is not None:
            for each in inner:
                for hand in each.iter("witness") if each in hands else ():
                    self._enter_hand(hand, name)
                if each not in hands:
                    self._declare(each)

    def _enter(self, element: Element) -> str | None:
        described = [key for child in element if child.tag in _SOURCES for key in _ids(child)]
        if not (keys := _ids(element) + described):
            return None
        name = self._printed.get(element, keys[0])
        if name in self._rows:
            self.repeated.append(name)
            return None
        self.declarations.append(element)
        row = self.row(name)
        self._aliases[keys[0]] = row
        for key in keys + _siglum(element) + _keys(element.get("sameAs", "")):
            self._aliases.setdefault(key, row)
        return name

    def _enter_hand(self, hand: Element, witness: str) -> None:
        if (name := self._enter(hand)) is None:
            return
        ending, words = name.removeprefix(witness).strip(" _-.()"), _description(hand)
        named = re.fullmatch(rf"{BEFORE}|\*", ending, re.I) or _UNCORRECTED.search(words)
        first = named or (ending == "1" and "corr" not in words.lower())
        self.layers[name] = witness, FIRST_HAND if first else CORRECTOR + len(self.layers)

    def _is_hand(self, inner: Element, outer: Element) -> bool:
        """Whether a witness within another is a hand in that book, and not one of a family."""
        if not _ids(inner) or _has_shelfmark(inner):
            return False
        ours, theirs = (
            _siglum(each) + ([] if each in self._printed else _ids(each)[:1])
            for each in (inner, outer)
        )
        endings = [
            name[len(start) :] for name in ours for start in theirs if name.startswith(start)
        ]
        described = _HAND.search(_description(inner)[:_OPENING])
        if endings and (described or any(map(_HAND_ENDING.fullmatch, endings))):
            return True
        return bool(endings or described) and not _FAMILY.search(_description(outer)[:_OPENING])

    def _place_listed_hand(self, name: str, element: Element) -> None:
        """A witness declared beside the others is a hand only if its description allows it."""
        if name in self.layers or not (words := _description(element)):
            return
        if not _HAND.search(words) or _has_shelfmark(element):
            if re.search(r"\d[Cc]", name):
                self.layers[name] = name, MAIN
        elif (layer := parse_layer(name))[1] != MAIN:
            self.layers[name] = layer
        else:
            for cut in range(1, len(name)):
                if name[:cut] in self._rows and _HAND_ENDING.fullmatch(name[cut:]):
                    first = re.fullmatch(BEFORE, name[cut:], re.I)
                    self.layers[name] = name[:cut], FIRST_HAND if first else CORRECTOR

    def _declare_sources(self) -> None:
        """Enter the `msDesc` and `bibl` that `wit` cites; with no `listWit`, their fellows too."""
        root = self._document.root
        sources = [
            each
            for each in root.iter(*_SOURCES)
            if _ids(each) and not self._known(_ids(each)[0])
            if XML_ID in each.attrib or "id" in each.attrib
        ]
        cited = {each for each in sources if _ids(each)[0] in self._keys}
        if cited and not self.names:
            editors = {
                key
                for each in root.iter("lem", "rdg")
                for key in _keys(f"{each.get('source', '')} {each.get('resp', '')}")
            }
            kinds = set(map(_shelf, cited))
            cited |= {s for s in sources if _shelf(s) in kinds and _ids(s)[0] not in editors}
        for source in sources:
            if source in cited:
                self._enter(source)
        for row, element in enumerate(self.declarations[:]):
            for hand in element.iter("handNote"):
                if self._keys.intersection(_ids(hand)[:1]) and not self._known(_ids(hand)[0]):
                    self._enter_hand(hand, self.names[row])

    def _known(self, key: str) -> bool:
        return key in self._rows or key in self._aliases

    def row(self, siglum: str) -> int:
        """The row of this siglum, which is added if it is new."""
        if siglum not in self._rows:
            self._rows[siglum] = len(self.names)
            self.names.append(siglum)
        return self._rows[siglum]

    def cited(self, attribute: str) -> dict[int, int]:
        """The rows that are named, each with the size of the group that names it, or else 0."""
        if attribute not in self._cited:
            sizes: dict[int, int] = {}
            for pointer in attribute.split():
                if pointer not in self._cited:
                    self._cited[pointer] = self._pointed(pointer)
                sizes.update(self._cited[pointer])
            if any(sizes.values()):
                parts = [self._cited[pointer] for pointer in attribute.split()]
                sizes = {row: min(part[row] for part in parts if row in part) for row in sizes}
            self._cited[attribute] = sizes
        return self._cited[attribute]

    def _pointed(self, pointer: str) -> dict[int, int]:
        for key in _keys(pointer):
            if key in self._groups and key not in self._rows:
                return dict.fromkeys(rows := self._group(key), len(rows))
            return {self._find(key): 0}
        return {}

    def _group(self, key: str) -> set[int]:
        """The rows of a group's manuscripts, which it holds or points to."""
        rows = set()
        for element in self._groups[key].iter("witness"):
            pointers = element.get("included") or element.get("sameAs") or element.get("corresp")
            keys = _ids(element)[:1] if not element.get("included") else []
            keys = keys or _keys(pointers or "")
            rows |= {self._aliases[each] for each in keys if each in self._aliases}
        return {row for row in rows if self.layers.get(self.names[row], ("", MAIN))[1] == MAIN}

    def _find(self, key: str) -> int:
        if key in self._aliases and (self._printed or key not in self._rows):
            return self._aliases[key]
        bare = key
        while not self._known(key) and _QUALIFIER.search(bare):
            bare = _QUALIFIER.sub("", bare)
            if self.declarations and self._known(bare):
                return self._find(bare)
            if self.declarations and self.layer_of(bare):
                return self.row(bare if key[-1] != "*" else key)
            if not self.declarations and self._qualifies(key, bare):
                return self.row(bare)
        return self.row(key)

    def _qualifies(self, key: str, bare: str) -> bool:
        """With nothing declared, 10V is 10 if that is a number which no entry cites beside it."""
        if not bare[-1].isdigit() or (bare not in self._keys and "*" not in key):
            return False
        pair = {key, bare}
        near = (wits for wits in self._citations if any(key in wit for wit in wits))
        return not any(pair <= set(_keys(" ".join(wits))) for wits in near)

    def layer_of(self, siglum: str) -> tuple[int, int] | None:
        """The row of the witness whose correction layer this is, and its place in time."""
        witness, time = self.layers.get(siglum) or parse_layer(siglum, self._rows)
        return (self._rows[witness], time) if time != MAIN and witness in self._rows else None


def _keys(pointers: str) -> list[str]:
    return [key for pointer in tidy(pointers).split() if (key := target(pointer).rstrip(",;"))]


def _ids(element: Element) -> list[str]:
    return [tidy(key) for name in (XML_ID, "id", "sigil", "n") if (key := element.get(name))]


def _witnesses_in(element: Element) -> Iterator[Element]:
    for child in element.iterchildren("witness", *_LISTS):
        yield from [child] if child.tag == "witness" else _witnesses_in(child)


def _shelf(source: Element) -> object:
    """Manuscripts are of one kind wherever they stand; books, within one list."""
    return source.tag if source.tag == "msDesc" else (source.tag, source.getparent())


def own_parts(element: Element) -> Iterator[Element]:
    """The elements that describe a witness, without those of its members or hands."""
    for child in element:
        if child.tag not in ("witness", "handNote", *_LISTS):
            yield child
            yield from own_parts(child)


def _siglum(element: Element) -> list[str]:
    """The siglum as it is printed, if the declaration gives one."""
    for part in own_parts(element):
        if part.get("type") == "siglum" or (part.tag == "abbr" and part.getparent() is element):
            return [text] if (text := tidy("".join(map(str, part.itertext())))) else []
    return []


def _description(element: Element) -> str:
    """A declaration's type and its own words, without its siglum."""
    words: Iterable[str | None] = (
        text
        for part in own_parts(element)
        for text in (None if part.tag in ("abbr", "hi", "origDate") else part.text, part.tail)
    )
    return tidy(" ".join(filter(None, [element.get("type"), element.text, *words])))


def _has_shelfmark(element: Element) -> bool:
    return any(part.tag in ("msIdentifier", "settlement") for part in own_parts(element))


def _printed_sigla(witnesses: Sequence[Element]) -> dict[Element, str]:
    """The printed sigla, where the ids only number the witnesses, as Classical Text Editor's do."""
    stems = {re.sub(r"\d+$", "0", each.get(XML_ID, "")) for each in witnesses}
    sigla = {each: name for each in witnesses for name in _siglum(each)}
    serial = len(stems) == 1 and stems.pop().endswith("0")
    return sigla if serial and len(set(sigla.values())) == len(witnesses) else {}
