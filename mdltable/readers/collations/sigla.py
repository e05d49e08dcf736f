"""The witnesses of a TEI document, and which of them a `wit` attribute names."""

import re

from mdltable.readers.collations.alignment import tidy
from mdltable.readers.collations.layers import MAIN, parse_layer
from mdltable.readers.collations.xml import XML_ID, Element

# Qualifiers that name no other hand: "as it seems", the text beside a commentary, a slip.
_QUALIFIER = re.compile(r"(?<=.)(?:\*|V|vid|T|txt|f\d?|r)$")


class Sigla:
    """The witnesses that `listWit` declares, and then any others as they are cited.

    Attributes
    ----------
    rows, names
        Each witness's row, and each row's witness.
    repeated
        The sigla that are declared twice.
    n_declared
        The number of witnesses in `listWit`, which have the first rows.
    """

    def __init__(self, root: Element) -> None:
        self.rows: dict[str, int] = {}
        self.names: list[str] = []
        self._groups: dict[str, list[int]] = {}
        self._aliases: dict[str, int] = {}
        self.repeated: list[str] = []
        for outermost in root.iter("listWit", "witList"):
            if not any(True for _ in outermost.iterancestors("listWit", "witList")):
                self._declare(outermost)
        self.n_declared = len(self.rows)

    def _declare(self, element: Element) -> list[int]:
        """Enter a witness, or a group: a `listWit`, or a `witness` that holds one."""
        keys = (element.get(key) for key in (XML_ID, "id", "sigil", "n"))
        names = [tidy(key) for key in keys if key]
        inner = [child for child in element if child.tag in ("witness", "listWit", "witList")]
        if inner or element.tag != "witness":
            members = [row for child in inner for row in self._declare(child)]
            self._groups.update(dict.fromkeys(names, members))
            return members
        if not names:
            return []
        if names[0] in self.rows:
            self.repeated.append(names[0])
        row = self.row(names[0])
        for name in names[1:]:
            self._aliases.setdefault(name, row)
        return [row]

    def row(self, siglum: str) -> int:
        """The row of this siglum, which is added if it is new."""
        if siglum not in self.rows:
            self.rows[siglum] = len(self.names)
            self.names.append(siglum)
        return self.rows[siglum]

    def cited(self, attribute: str) -> tuple[list[int], list[int]]:
        """The rows that are named one by one, and those that are named through a group."""
        named, grouped = [], []
        for pointer in tidy(attribute).split():
            siglum = pointer.rpartition("#")[2].rstrip(",;")
            if siglum not in self.rows and siglum in self._groups:
                grouped += self._groups[siglum]
            elif siglum:
                named.append(self._find(siglum))
        return named, grouped

    def _find(self, siglum: str) -> int:
        bare = siglum
        while bare not in self.rows and bare not in self._aliases:
            bare, qualified = _QUALIFIER.subn("", bare)
            if not qualified or not self.n_declared:
                return self.row(siglum)
        return self.rows[bare] if bare in self.rows else self._aliases[bare]

    def is_layer(self, siglum: str) -> bool:
        """Whether the siglum is a correction layer of another witness."""
        witness, time = parse_layer(siglum, self.rows)
        return time != MAIN and witness in self.rows
