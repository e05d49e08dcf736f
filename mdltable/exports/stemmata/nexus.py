"""Characters, distances and trees in NEXUS (Maddison, Swofford and Maddison)."""

import json
import logging
import re
import string
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain, count, pairwise

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.errors import listing
from mdltable.exports.stemmata.newick import quoted, to_newick
from mdltable.exports.stemmata.phylo import witnesses_of
from mdltable.results.stemmata.stemma import Stemma
from mdltable.table.stemmata.collation import Collation
from mdltable.table.stemmata.edges import CONTAMINATION
from mdltable.table.stemmata.marks import NEXUS_KEY

log = logging.getLogger("mdltable")

# MrBayes 3.2 takes no other states, no word of 100,000 symbols, and no name of 100.
SYMBOLS, _LONGEST_WORD, _LONGEST_NAME = string.digits, 10_000, 90
_JSON = json.JSONEncoder(ensure_ascii=False)


def tree_nexus(stemma: Stemma) -> str:
    """A TREES block with the copies and, if there is contamination, a NETWORKS block with all."""
    witnesses = witnesses_of(stemma)
    numbers = [str(number) for number in range(1, len(witnesses) + 1)]
    table = (f"{number} {_word(name)}" for number, name in zip(numbers, witnesses, strict=True))
    tree = to_newick(stemma, contamination=False, tips=numbers).removesuffix(";\n")
    rooted = "[&R] " if stemma.rooted else ""
    blocks = _block("TREES", _command("TRANSLATE", table, ","), f"TREE stemma = {rooted}{tree}")
    if (stemma.edges["kind"] == CONTAMINATION).any():
        network = to_newick(stemma).removesuffix(";\n")
        blocks += _block("NETWORKS", f"NETWORK stemma = {rooted}{network}")
    return _header(witnesses) + blocks


def character_nexus(collation: Collation) -> str:
    """A DATA block: each reading, an omission too, is a state, and a lacuna is `?`.

    MrBayes refuses state labels and quoted names, so a comment holds the readings and the sigla.
    """
    characters, codes = _characters(collation)
    attested = collation.codes.max(axis=1) >= 0
    if not attested.all():
        lost = listing(collation.witnesses[~attested], 20)
        log.warning("Left out of the NEXUS matrix, with no reading at all: %s", lost)
    taxa = np.where(attested, _plain_names(collation.witnesses), "?")
    cells = np.frombuffer(f"{SYMBOLS}?".encode(), np.uint8)[codes[attested]]
    cuts = range(_LONGEST_WORD, cells.shape[1], _LONGEST_WORD)
    rows = (b" ".join(part.tobytes() for part in np.split(row, cuts)).decode() for row in cells)
    data = _block(
        "DATA",
        f"DIMENSIONS NTAX={len(cells)} NCHAR={len(characters)}",
        f'FORMAT DATATYPE=STANDARD MISSING=? SYMBOLS="{SYMBOLS[: max(codes.max() + 1, 2)]}"',
        _command("MATRIX", map(" ".join, zip(taxa[attested], rows, strict=True))),
    )
    key = [
        "Each taxon's siglum; then each character's locus, and the readings of states 0, 1, 2 ...",
        *(f"taxon {t}: {_listed([s])}" for t, s in zip(taxa, collation.witnesses, strict=True)),
        *(f"character {number}: {_listed(each)}" for number, each in enumerate(characters, 1)),
    ]
    # MrBayes misses a closing bracket on a line that is not ASCII.
    return "\n".join([f"#NEXUS\n{data}", NEXUS_KEY, *key, "]\n"])


def _characters(collation: Collation) -> tuple[list[list[str | None]], Ints]:
    """Each character's locus and readings, and the witnesses' states.

    A locus with too many readings gives its last state to "any other" (None). A further character
    at the end tells those apart, so that any two witnesses still differ once or not at all.
    """
    spans = zip(collation.loci, pairwise(collation.starts), strict=True)
    characters = [[str(locus), *collation.readings[start:end]] for locus, (start, end) in spans]
    columns, other = list(collation.codes.T), len(SYMBOLS) - 1
    for place, (locus, *readings) in enumerate(characters):
        if len(readings) > len(SYMBOLS):
            states = columns[place]
            counts = np.bincount(states[states >= 0], minlength=len(readings))
            order = np.argsort(-counts, kind="stable")
            ranks = np.append(np.argsort(order), -1)[states]
            ranked = [readings[state] for state in order]
            characters[place], columns[place] = (
                [locus, *ranked[:other], None],
                ranks.clip(-1, other),
            )
            characters.append([locus, *ranked[other:]])
            columns.append((ranks - other).clip(-1))
    return characters, np.array(columns, np.int8).T


def _listed(texts: Sequence[str | None]) -> str:
    """JSON's strings, in which no bracket opens or closes a comment."""
    return _JSON.encode(texts)[1:-1].replace("[", r"\u005b").replace("]", r"\u005d")


def _plain_names(sigla: Iterable[str]) -> list[str]:
    """Names of ASCII letters, digits, points and underscores, distinct whatever their case."""

    def spelt(letter: str) -> str:
        if letter.isascii() or not letter.isalpha():
            return "" if unicodedata.combining(letter) else letter
        return unicodedata.name(letter, "x").split()[-1].lower()

    wanted = {}
    for siglum in sigla:
        letters = "".join(map(spelt, unicodedata.normalize("NFKD", siglum)))
        wanted[siglum] = re.sub(r"[^A-Za-z0-9._]+", "_", letters).strip("_.")[:_LONGEST_NAME] or "W"
    names: dict[str, str] = {}
    taken: set[str] = set()
    # A siglum that is plain already keeps its name.
    for siglum in sorted(wanted, key=lambda siglum: wanted[siglum] != siglum):
        tries = chain([wanted[siglum]], (f"{wanted[siglum]}_{number}" for number in count(2)))
        names[siglum] = next(name for name in tries if name.lower() not in taken)
        taken.add(names[siglum].lower())
    return [names[siglum] for siglum in wanted]


def distance_nexus(names: Sequence[str], distances: Floats) -> str:
    """A DISTANCES block with the whole matrix; an unknown distance is `?`."""
    rows = (" ".join(map(repr, row.tolist())).replace("nan", "?") for row in distances)
    return _header(names) + _block(
        "DISTANCES",
        f"DIMENSIONS NTAX={len(names)}",
        "FORMAT TRIANGLE=BOTH DIAGONAL LABELS MISSING=?",
        _matrix(names, rows),
    )


def _word(text: str) -> str:
    return quoted(text, punctuation="/*`+-<>?~")


def _header(names: Sequence[str]) -> str:
    labels = _command("TAXLABELS", map(_word, names))
    return "#NEXUS\n" + _block("TAXA", f"DIMENSIONS NTAX={len(names)}", labels)


def _matrix(names: Iterable[str], rows: Iterable[str]) -> str:
    return _command("MATRIX", (f"{_word(n)} {row}" for n, row in zip(names, rows, strict=True)))


def _command(name: str, lines: Iterable[str], separator: str = "") -> str:
    return f"{name}\n    " + f"{separator}\n    ".join(lines) + "\n  "


def _block(name: str, *commands: str) -> str:
    return f"\nBEGIN {name};\n" + "".join(f"  {command};\n" for command in commands) + "END;\n"
