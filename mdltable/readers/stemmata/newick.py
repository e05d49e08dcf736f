"""A stemma in Newick or extended Newick, alone or in a NEXUS file.

The libraries newick 1.11 and DendroPy 5.1 both recurse, and so fail on a chain of some hundreds of
copies. Both refuse a quoted siglum with a hybrid's mark ('E a.c.'#H1). newick reads an absent
length as 0, which here marks an ancestor; DendroPy refuses a hybrid's share (#H1:1::0.3).
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count

from mdltable.errors import InputError, listing
from mdltable.readers.file import File, log
from mdltable.readers.tokens import Edge, Taxa, Token, Tokens, token_of, unquoted
from mdltable.table.stemmata.edges import CONTAMINATION, COPY

_START = re.compile(r"(?:\s|\[[^\]]*+\])*+\(")
_TOKEN = r"""\s+ | \[(?!forest\])(?:[^\[\]]|\[[^\[\]]*+\])*+\]?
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
    share: float | None = None


def is_newick(file: File) -> bool:
    """Whether the text is a tree in brackets."""
    named = file.name.lower().endswith((".nwk", ".newick", ".enewick", ".tre", ".tree"))
    return bool(_START.match(file.text)) and (named or file.text.rstrip().endswith((";", ")")))


def read_newick(file: File, inner: str) -> list[Edge]:
    """The edges of the file's one tree."""
    tokens = Tokens(file, "Newick", _tokens(file.text, marks=""))
    trees = []
    while tokens.next.kind:
        trees.append(_tree(tokens, str, inner))
    return _only(file, trees)


def read_nexus_tree(file: File, inner: str) -> list[Edge]:
    """The edges of the file's one network or, if it has none, of its one tree."""
    tokens = Tokens(file, "NEXUS", _tokens(file.text, marks="="))
    tokens.word()
    trees, networks = [], []
    declared, translated = Taxa(), Taxa()
    while tokens.next.kind:
        command = tokens.keyword("taxlabels", "translate", "tree", "utree", "network")
        if command == "taxlabels":
            declared = Taxa.declared([token.text for token in iter(tokens.word, None)])
        elif command == "translate":
            while key := tokens.word():
                translated.add(key.text, tokens.need_word())
                tokens.take(",")
        elif command:
            tokens.skip_past("=")
            if command == "network":
                networks.append(_tree(tokens, str, inner))
            else:
                trees.append(_tree(tokens, partial(_taxon, declared, translated), inner))
            continue
        tokens.skip_past(";")
    return _only(file, networks or trees)


def _taxon(declared: Taxa, translated: Taxa, label: str) -> str:
    return declared.name(translated.name(label))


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


def _tree(tokens: Tokens, taxon: Callable[[str], str], inner: str) -> list[Edge]:
    """Read one tree and its semicolon, without recursion. `taxon` translates its tips."""
    nodes = [node := _Node(None)]
    while True:
        while tokens.take("("):
            node.tip = False
            nodes.append(node := _Node(node))
        _describe(node, tokens)
        node.label = taxon(node.label)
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
    names = _names(tokens.file, nodes, inner)
    kinds = _kinds([each for each in nodes if each.hybrid])
    return [
        (names[each.parent], names[each], kinds.get(each))
        for each in nodes
        if each.parent and names[each.parent] != names[each]
        if not (forest and each.parent is nodes[0])
    ]


def _describe(node: _Node, tokens: Tokens) -> None:
    """Read a node's label, hybrid mark, and length:support:share, where each may be absent."""
    if quoted := tokens.take("quoted"):
        node.label, node.quoted = quoted.text, True
    if bare := tokens.take("bare"):
        marked = _HYBRID.fullmatch(bare.text)
        node.label += marked[1] if marked else bare.text
        node.hybrid = marked[2] if marked else ""
    lengths: list[float | None] = []
    while tokens.take(":"):
        length = tokens.next
        try:
            lengths.append(float(length.text) if length.kind == "bare" else None)
        except ValueError:
            raise tokens.fault("a branch length") from None
        tokens.take("bare")
    node.length, _, node.share, *_ = *lengths, None, None, None


def _kinds(hybrids: list[_Node]) -> dict[_Node, str]:
    """A hybrid's exemplar gives it the larger share, or else has the hybrid's copies under it."""
    copied = {node.hybrid for node in hybrids if not node.tip}
    shared = {node.hybrid for node in hybrids if node.share is not None}
    kinds = {}
    for node in hybrids:
        if node.share is not None and node.share != 0.5:
            kinds[node] = COPY if node.share > 0.5 else CONTAMINATION
        elif node.hybrid in copied and node.hybrid not in shared:
            kinds[node] = CONTAMINATION if node.tip else COPY
    return kinds


def _are_supports(file: File, labelled: list[_Node]) -> bool:
    """Whether the inner labels are support values, and not numbers that serve as sigla."""
    inner = [node for node in labelled if not node.tip]
    if not inner or any(node.quoted or not _SUPPORT.fullmatch(node.label) for node in inner):
        return False
    labels = [node.label for node in inner]
    # Sigla are whole numbers, and none recurs.
    if all(map(str.isdecimal, labels)) and len({n.label for n in labelled}) == len(labelled):
        numbered = any(node.tip and node.label.isdecimal() for node in labelled)
        # The root has no branch to support, though some programs give it full marks.
        at_root = inner[0].parent is None and labels[0] not in ("0", "100", "1000")
        if at_root or max(map(int, labels)) > (100 if numbered else 1000):
            return False
        if numbered and all(node.length is None for node in labelled):
            raise InputError(
                f"{file}: the inner labels {listing(labels)} may be sigla, like the numbers at the "
                "tips, or support values. Pass inner='sigla' or inner='support', or quote sigla."
            )
    log.info("%s: the numbers at inner nodes are taken for support (see inner=)", file)
    return True


def _names(file: File, nodes: list[_Node], inner: str) -> dict[_Node, str]:
    """A name for each node. One without a label of its own is "node 1", "node 2" and so on."""
    plain = [node for node in nodes if node.label and not node.hybrid]
    tips = Counter(node.label for node in plain if node.tip)
    if repeated := [label for label, times in tips.items() if times > 1]:
        raise InputError(f"{file}: two tips share a name: {listing(repeated)}. Rename one.")
    uses = Counter(node.label for node in plain)
    supports = _are_supports(file, plain) if inner == "auto" else inner == "support"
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
