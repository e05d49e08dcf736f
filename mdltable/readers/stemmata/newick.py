"""A stemma in Newick or extended Newick, alone or in a NEXUS file."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from mdltable.errors import InputError, listing
from mdltable.readers.file import File
from mdltable.readers.tokens import Edge, Token, Tokens, token_of, unquoted
from mdltable.table.edges import CONTAMINATION, COPY

_START = re.compile(r"(?:\s|\[[^\]]*+\])*+\(")
_TOKEN = r"""\s+ | \[(?!forest\])[^\]]*+\]?
    | (?P<quoted>'(?:[^']|'')*+'|"[^"]*+")
    | (?P<bare>[^\s()\[\],:;'"{0}][^\s()\[\],:;{0}]*)
    | (?P<mark>\[forest\]|.)"""
_HYBRID = re.compile(r"(.*)(#(?:H|LGT|R)?\d+)")
_NUMBER = r"[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_SUPPORT = re.compile(f"{_NUMBER}(?:/{_NUMBER})*")


@dataclass(eq=False, slots=True)
class _Node:
    """A node as written. Those with the same `hybrid` mark are one."""

    parent: "_Node | None"
    label: str = ""
    hybrid: str = ""
    quoted: bool = False
    tip: bool = True
    length: float | None = None


def is_newick(file: File) -> bool:
    """Whether the text is a tree in brackets."""
    named = file.name.lower().endswith((".nwk", ".newick", ".enewick", ".tre", ".tree"))
    return bool(_START.match(file.text)) and (named or file.text.rstrip().endswith((";", ")")))


def read_newick(file: File) -> list[Edge]:
    """The edges of the file's one tree."""
    tokens = Tokens(file, "Newick", _tokens(file.text, marks=""))
    trees = []
    while tokens.next.kind:
        trees.append(_tree(tokens, {}))
    return _only(file, trees)


def read_nexus_tree(file: File) -> list[Edge]:
    """The edges of the file's one network or, if it has none, of its one tree."""
    tokens = Tokens(file, "NEXUS", _tokens(file.text, marks="="))
    tokens.word()
    trees, networks = [], []
    taxa: dict[str, str] = {}
    while tokens.next.kind:
        command = tokens.keyword("taxlabels", "translate", "tree", "utree", "network")
        if command == "taxlabels":
            labels = [token.text for token in iter(tokens.word, None)]
            taxa = {str(number): label for number, label in enumerate(labels, 1)}
            taxa |= {label: label for label in labels}
        elif command == "translate":
            while key := tokens.word():
                taxa[key.text] = tokens.need_word()
                tokens.take(",")
        elif command:
            tokens.skip_past("=")
            if command == "network":
                networks.append(_tree(tokens, {}))
            else:
                trees.append(_tree(tokens, taxa))
            continue
        tokens.skip_past(";")
    return _only(file, networks or trees)


def _only(file: File, trees: list[list[Edge]]) -> list[Edge]:
    if len(trees) != 1:
        raise InputError(f"{file} holds {len(trees)} trees. Give a file that holds one.")
    return trees[0]


def _tokens(text: str, marks: str) -> Iterator[Token]:
    """Underscores stay as they are, since sigla have them more often than spaces."""
    for match in re.finditer(_TOKEN.format(marks), text, re.X | re.S):
        if match["quoted"]:
            yield token_of(match, unquoted(match[0]))
        elif match.lastgroup:
            yield token_of(match)


def _tree(tokens: Tokens, taxa: dict[str, str]) -> list[Edge]:
    """Read one tree and its semicolon, without recursion. `taxa` translates its tips."""
    nodes = [node := _Node(None)]
    while True:
        while tokens.take("("):
            node.tip = False
            nodes.append(node := _Node(node))
        _describe(node, tokens)
        node.label = taxa.get(node.label, node.label)
        while node.parent and tokens.take(")"):
            _describe(node := node.parent, tokens)
        if node.parent is None:
            break
        if not tokens.take(","):
            raise tokens.fault("',' or ')'")
        nodes.append(node := _Node(node.parent))
    forest = tokens.take("[forest]")
    if tokens.next.kind:
        tokens.need(";")
    names = _names(tokens.file, nodes)
    copied = {each.hybrid for each in nodes if not each.tip}
    return [
        (names[each.parent], names[each], _kind(each, copied))
        for each in nodes
        if each.parent and names[each.parent] != names[each]
        if not (forest and each.parent is nodes[0])
    ]


def _describe(node: _Node, tokens: Tokens) -> None:
    """Read a node's label, hybrid mark and length. Further numbers are passed over."""
    if quoted := tokens.take("quoted"):
        node.label, node.quoted = quoted.text, True
    if bare := tokens.take("bare"):
        marked = _HYBRID.fullmatch(bare.text)
        node.label += marked[1] if marked else bare.text
        node.hybrid = marked[2] if marked else ""
    lengths = []
    while tokens.take(":"):
        length = tokens.next
        try:
            lengths.append(float(length.text) if length.kind == "bare" else None)
        except ValueError:
            raise tokens.fault("a branch length") from None
        tokens.take("bare")
    node.length = lengths[0] if lengths else None


def _kind(node: _Node, copied: set[str]) -> str | None:
    """A hybrid's exemplar is the parent under which its own copies are written."""
    if node.hybrid and node.hybrid in copied:
        return CONTAMINATION if node.tip else COPY
    return None


def _names(file: File, nodes: list[_Node]) -> dict[_Node, str]:
    """A name for each node. One without a label of its own is "node 1", "node 2" and so on."""
    plain = [node for node in nodes if node.label and not node.hybrid]
    tips = Counter(node.label for node in plain if node.tip)
    if repeated := [label for label, times in tips.items() if times > 1]:
        raise InputError(f"{file}: two tips share a name: {listing(repeated)}. Rename one.")
    inner, uses = [node for node in plain if not node.tip], Counter(node.label for node in plain)
    supports = all(not node.quoted and _SUPPORT.fullmatch(node.label) for node in inner)
    known: dict[_Node | str, str] = {node.hybrid: node.label for node in nodes if node.label}
    known |= {n: n.label for n in plain if n.tip or (uses[n.label] == 1 and not supports)}
    if any(node.length for node in nodes):
        # The first tip on a branch of length zero is a surviving ancestor, unless that is named.
        for node in plain:
            if node.tip and node.length == 0 and node.parent:
                known.setdefault(node.parent.hybrid or node.parent, node.label)
    taken = set(known.values())
    spare = (name for number in count(1) if (name := f"node {number}") not in taken)
    for node in nodes:
        if (node.hybrid or node) not in known:
            known[node.hybrid or node] = next(spare)
    return {node: known[node.hybrid or node] for node in nodes}
