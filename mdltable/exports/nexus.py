"""Characters, distances and trees in NEXUS (Maddison, Swofford and Maddison)."""

import string
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from mdltable.arrays import Floats
from mdltable.errors import InputError
from mdltable.exports.newick import quoted, to_newick
from mdltable.exports.phylo import witnesses_of
from mdltable.results.stemma import Stemma
from mdltable.table.collation import Collation
from mdltable.table.edges import CONTAMINATION

# Many programs fold case, so the small letters are used only if they must be.
CASELESS_SYMBOLS = string.digits + string.ascii_uppercase
SYMBOLS = CASELESS_SYMBOLS + string.ascii_lowercase


def tree_nexus(stemma: Stemma) -> str:
    """A TREES block with the copies and, if there is contamination, a NETWORKS block with all."""
    witnesses = witnesses_of(stemma)
    numbers = [str(number) for number in range(1, len(witnesses) + 1)]
    table = (f"{number} {_word(name)}" for number, name in zip(numbers, witnesses, strict=True))
    tree = to_newick(stemma, contamination=False, tips=numbers).removesuffix(";\n")
    blocks = _block("TREES", _command("TRANSLATE", table, ","), f"TREE stemma = [&R] {tree}")
    if (stemma.edges["kind"] == CONTAMINATION).any():
        network = to_newick(stemma).removesuffix(";\n")
        blocks += _block("NETWORKS", f"NETWORK stemma = [&R] {network}")
    return _header(witnesses) + blocks


def character_nexus(collation: Collation) -> str:
    """A DATA block: each reading, an omission too, is a state, and a lacuna is `?`."""
    sizes = np.diff(collation.starts)
    if sizes.max() > len(SYMBOLS):
        raise InputError(
            f"Locus {collation.loci[int(sizes.argmax())]!r} has {sizes.max()} readings, and NEXUS "
            f"has symbols for {len(SYMBOLS)}. Fold spellings, drop the locus, or write a .csv file."
        )
    symbols = SYMBOLS[: max(sizes.max(), 2)]
    case = "RESPECTCASE " if len(symbols) > len(CASELESS_SYMBOLS) else ""
    cells = np.frombuffer(f"{symbols}?".encode(), np.uint8)[collation.codes]
    readings = [_word(reading) for reading in collation.readings]
    labels = (
        f"{place + 1} {_word(str(collation.loci[place]))}"
        + (f" / {' '.join(readings[start:end])}" if end > start else "")
        for place, (start, end) in enumerate(pairwise(collation.starts))
    )
    return "#NEXUS\n" + _block(
        "DATA",
        f"DIMENSIONS NTAX={len(cells)} NCHAR={len(sizes)}",
        f'FORMAT DATATYPE=STANDARD {case}MISSING=? SYMBOLS="{symbols}"',
        _command("CHARSTATELABELS", labels, ","),
        _matrix(collation.witnesses, (row.tobytes().decode() for row in cells)),
    )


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
