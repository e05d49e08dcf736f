"""A stemma in DOT, as Stemmaweb and OpenStemmata write it.

The grammar is small, and is read here and not by pydot. pydot 4.0 refuses `A -> B, C`, which
Graphviz accepts; prints a fault and returns None; is about 70 times as slow on 1,000 edges; and
takes twice as long for each further level of subgraphs, so a short file can stall it.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, product

from mdltable import limits
from mdltable.errors import InputError
from mdltable.readers.file import File
from mdltable.readers.stemmata.unrooted import directed
from mdltable.readers.tokens import Edge, Token, Tokens, token_of
from mdltable.table.stemmata.edges import CONTAMINATION

Attributes = dict[str, str]

MOST_DEPTH, MOST_EDGES = 100, 1_000_000

_SKIPPED = r"\s+|//[^\n]*|\#[^\n]*|/\*.*?(?:\*/|\Z)"
_START = re.compile(rf"(?>{_SKIPPED})*+(?:strict\s+)?(?:di)?graph(?=[\s{{\"])", re.I | re.S)
_TOKEN = re.compile(
    rf"""{_SKIPPED}
    | (?P<quoted>"(?:[^"\\]|\\.)*+(?P<closed>")? | <(?:[^<>]|<[^<>]*+>)*+>)
    | (?P<bare>-?[\w.\x80-\U0010ffff]+)
    | (?P<mark>->|--|.)""",
    re.X | re.S,
)


def is_dot(file: File) -> bool:
    """Whether the text starts as a graph does."""
    return bool(_START.match(file.text))


def read_dot(file: File) -> list[Edge]:
    """The edges between sigla. Dashed or dotted ones are contamination; invisible ones are none."""
    graph = _Graph(Tokens(file, "DOT", _tokens(file.text)))
    names = _sigla(graph.nodes)
    edges: list[Edge] = []
    for tail, head, attributes in graph.edges:
        style = attributes.get("style", "")
        if "invis" not in style:
            ends = (head, tail) if attributes.get("dir") == "back" else (tail, head)
            kind = CONTAMINATION if re.search("dashed|dotted", style) else None
            edges.append((names[ends[0]], names[ends[1]], kind))
    return edges if graph.directed else directed(file, edges)


def _tokens(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        if match["closed"]:
            yield token_of(match, re.sub(r'(?<!\\)(\\++)(["\n]|\Z)', _unescape, match[0][1:-1]))
        elif match["quoted"] and match[0].startswith("<"):
            yield token_of(match, re.sub("<[^<>]*>", "", match[0][1:-1]))
        elif match["quoted"]:
            yield Token('"', match[0], match.start())
        elif match.lastgroup:
            yield token_of(match)


def _unescape(match: re.Match[str]) -> str:
    """Backslashes before a quote or a line's end come in pairs; an odd one escapes it."""
    pairs, odd = divmod(len(match[1]), 2)
    return "\\" * pairs + ("" if odd and match[2] == "\n" else match[2])


class _Graph:
    """The nodes and edges of the one graph in a file, with their attributes."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.nodes: dict[str, Attributes] = {}
        self.edges: list[tuple[str, str, Attributes]] = []
        tokens.keyword("strict")
        self.directed = tokens.keyword("graph", "digraph") == "digraph"
        tokens.word()
        self._braces({"graph": {}, "node": {}, "edge": {}}, depth=1)
        tokens.take(";")
        if tokens.keyword("strict", "graph", "digraph"):
            raise InputError(f"{tokens.file} holds several graphs. Keep one in each file.")
        if tokens.next.kind:
            raise tokens.fault("nothing more")

    def _braces(self, defaults: dict[str, Attributes], depth: int) -> list[str]:
        """Read the statements of a graph or subgraph, and return the nodes that they name."""
        tokens, defaults = self.tokens, dict(defaults)
        limits.check_limit(tokens.file, depth, MOST_DEPTH, "levels of subgraphs")
        tokens.need("{")
        named: list[str] = []
        while not tokens.take("}"):
            if target := tokens.keyword(*defaults):
                defaults[target] = defaults[target] | self._attributes()
            elif not tokens.take(";"):
                named += self._statement(defaults, depth)
        return list(dict.fromkeys(named))

    def _statement(self, defaults: dict[str, Attributes], depth: int) -> list[str]:
        ends = [self._end(defaults, depth)]
        while self.tokens.take("->", "--"):
            ends.append(self._end(defaults, depth))
        attributes = self._attributes()
        for tails, heads in pairwise(ends):
            count = len(self.edges) + len(tails) * len(heads)
            limits.check_limit(self.tokens.file, count, MOST_EDGES, "edges")
            marks = defaults["edge"] | attributes
            self.edges += [(tail, head, marks) for tail, head in product(tails, heads)]
        for node in ends[0] if len(ends) == 1 else []:
            self.nodes[node] = self.nodes[node] | attributes
        return [node for end in ends for node in end]

    def _end(self, defaults: dict[str, Attributes], depth: int) -> list[str]:
        """The nodes at one end of an edge: a subgraph's, or a list. A setting names none."""
        tokens = self.tokens
        if tokens.keyword("subgraph") or tokens.next.kind == "{":
            tokens.word()
            return self._braces(defaults, depth + 1)
        nodes: list[str] = []
        while not nodes or tokens.take(","):
            nodes.append(self._name())
            if tokens.take("="):
                self._name()
                return []
            while tokens.take(":"):
                self._name()
            self.nodes.setdefault(nodes[-1], defaults["node"])
        return nodes

    def _attributes(self) -> Attributes:
        attributes = {}
        while self.tokens.take("["):
            while not self.tokens.take("]"):
                key = self._name()
                attributes[key] = self._name() if self.tokens.take("=") else "true"
                self.tokens.take(",", ";")
        return attributes

    def _name(self) -> str:
        parts = [self.tokens.need_word()]
        while self.tokens.take("+"):
            parts.append(self.tokens.need_word())
        return "".join(parts)


def _sigla(nodes: dict[str, Attributes]) -> dict[str, str]:
    """Stemmaweb, which gives each node a class, names it by its id; OpenStemmata by its label.

    A label that is blank or shared names nothing, and the id serves, with primes if need be.
    """
    wanted = {node: node for node in nodes}
    for node, marks in nodes.items():
        if "label" in marks and marks.get("class") not in ("extant", "hypothetical"):
            wanted[node] = html.unescape(marks["label"].replace("\\N", node)).strip()
    # A grey node is lost, so it yields its label to a witness that has the same.
    lost = {node for node, marks in nodes.items() if marks.get("color") in ("grey", "gray")}
    uses = Counter(wanted.values())
    extant_uses = Counter(name for node, name in wanted.items() if node not in lost)
    names = {}
    for node, name in wanted.items():
        if not name or (uses if node in lost else extant_uses)[name] > 1:
            name = node
            while uses[name] > (name == wanted[node]):
                name += "'"
            uses[name] += 1
        names[node] = name
    return names
