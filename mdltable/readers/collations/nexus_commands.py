"""The commands that describe a NEXUS matrix (Maddison, Swofford and Maddison 1997).

commonnexus 2.0 takes SYMBOLS="0~9" for three symbols, and refuses TOKENS, STATESFORMAT=FREQUENCY
and MrBayes's data types.
"""

import re
import string
from dataclasses import dataclass

from mdltable.errors import InputError
from mdltable.readers.collations.alignment import numbered, tidy
from mdltable.readers.file import File
from mdltable.readers.tokens import unquoted

QUOTED = r"'(?:[^']|'')*+'"
COMMENT = r"\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\]"
_COMMAND = re.compile(rf"(?:\s|{COMMENT})*+(\w*)((?:[^;'\[]++|{QUOTED}|{COMMENT})*+);")
_WORD = re.compile(rf"{COMMENT}|({QUOTED}|[,/]|[^\s,/'\[]+)")
_SETTING = re.compile(rf"""(\w+)(?:\s*=\s*("[^"]*"|{QUOTED}|\w*\s*\([^)]*\)|\S+))?""")
_KINDS = {
    **dict.fromkeys(["DNA", "RNA", "NUCLEOTIDE"], "dna"),
    **dict.fromkeys(["STANDARD", "RESTRICTION", "BINARY"], "standard"),
    "PROTEIN": "protein",
}


def commands_of(file: File) -> dict[str, str]:
    """The body of each command in the block of characters, and else in the block of taxa."""
    blocks: dict[str, dict[str, str]] = {"TAXA": {}, "DATA": {}, "CHARACTERS": {}}
    block, n_matrices, at = "", 0, file.text.index("#") + len("#NEXUS")
    while command := _COMMAND.match(file.text, at):
        at, name = command.end(), command[1].upper()
        block = re.sub(COMMENT, "", command[2]).strip().upper() if name == "BEGIN" else block
        if block in blocks:
            # NTAX may stand in either block.
            joined = blocks["TAXA"].get(name, "") if name == "DIMENSIONS" else ""
            blocks[block][name] = f"{joined} {command[2]}" if joined else command[2]
            n_matrices += name == "MATRIX"
    if n_matrices != 1:
        raise InputError(
            f"{file} has {n_matrices} whole character matrices. Give it one DATA or CHARACTERS "
            "block, whose MATRIX ends in a semicolon."
        )
    return blocks["TAXA"] | blocks["DATA"] | blocks["CHARACTERS"]


def word(text: str) -> str:
    """A name without its quotes. Underscores stay, since sigla have them more often than spaces."""
    return tidy(unquoted(text) if text.startswith("'") else text)


def words(body: str) -> list[str]:
    """A command's words and marks, as written."""
    return list(filter(None, _WORD.findall(body)))


def _settings(body: str) -> dict[str, str]:
    found = _SETTING.findall(re.sub(COMMENT, " ", body))
    return {key.upper(): value.strip("\"'") for key, value in found}


@dataclass(frozen=True)
class Format:
    """DIMENSIONS and FORMAT.

    Attributes
    ----------
    parts
        Each stretch of characters, and whether it is "dna", "protein" or "standard".
    equate
        What each of these symbols stands for: one other, or None for several.
    flags
        The settings that are on, such as "INTERLEAVE".
    """

    n_taxa: int | None
    n_loci: int
    parts: list[tuple[slice, str]]
    symbols: str
    missing: str
    gap: str
    match: str
    equate: dict[str, str | None]
    flags: set[str]

    @classmethod
    def read(cls, file: File, commands: dict[str, str]) -> "Format":
        """The settings, with the standard's defaults for those that are not given."""
        size, given = (_settings(commands.get(name, "")) for name in ("DIMENSIONS", "FORMAT"))
        n_taxa, n_loci = (re.fullmatch(r"\d{1,12}", size.get(k, "")) for k in ("NTAX", "NCHAR"))
        datatype = given.get("DATATYPE", "STANDARD").upper()
        mixed = re.findall(r"(\w+)\s*:\s*([\d\s-]+)", datatype) or [(datatype, "")]
        if not n_loci or not all(kind in _KINDS for kind, _ in mixed):
            raise InputError(
                f"{file} needs DIMENSIONS with NCHAR, and a matrix of discrete characters: "
                f"DATATYPE={datatype} must be STANDARD, RESTRICTION, DNA, RNA or PROTEIN."
            )
        flags = {key for key, value in given.items() if value.upper() != "NO"}
        flags |= {"NOLABELS"} if given.get("LABELS", "").upper() == "NO" else set()
        symbols = re.sub(r"(.)~(.)", _range, "".join(given.get("SYMBOLS", "").split()))
        pairs = re.findall(r"(\S)\s*=\s*([({][^)}]*[)}]|\S)", given.get("EQUATE", ""))
        equate = {key: one_state(to) for key, to in pairs}
        equate |= {"U": "T"} if datatype == "NUCLEOTIDE" else {}
        return cls(
            int(n_taxa[0]) if n_taxa else None,
            int(n_loci[0]),
            [(part, _KINDS[kind]) for kind, at in mixed for part in stretches(at) or [slice(None)]],
            symbols or string.digits + string.ascii_uppercase,
            given.get("MISSING", "?"),
            given.get("GAP", "" if "-" in symbols else "-"),
            given.get("MATCHCHAR", "" if "." in symbols else "."),
            equate,
            flags,
        )


def _range(ends: re.Match[str]) -> str:
    return "".join(map(chr, range(ord(ends[1]), ord(ends[2]) + 1)))


def stretches(text: str) -> list[slice]:
    """The characters in a list such as "1-40 52 60-.", where the point is the last."""
    found = re.findall(r"(\d{1,12})(?:\s*-\s*(\d{1,12}|\.))?", text)
    return [slice(int(a) - 1, None if b == "." else int(b or a)) for a, b in found]


def one_state(cell: str) -> str | None:
    """The state in a cell such as {1} or (0:0.0 1:1.0), or None if it has several."""
    inner = cell[1:-1] if len(cell) > 1 else cell
    if ":" in inner:
        pairs = re.findall(r"([^\s,:]+)\s*:\s*([^\s,]+)", inner)
        states = {state for state, share in pairs if share.strip("0.")}
    else:
        states = set(inner) - set(f",{string.whitespace}")
    return states.pop() if len(states) == 1 else None


def labels_of(
    file: File, commands: dict[str, str], n_loci: int
) -> tuple[list[str], dict[int, list[str]]]:
    """The names of the characters, and for each place the names of its states, as written."""
    names = dict(enumerate(words(commands.get("CHARLABELS", ""))))
    states = {}
    for command in "STATELABELS", "CHARSTATELABELS":
        entry: list[str] = []
        for token in [*words(commands.get(command, "")), ","]:
            if token != ",":
                entry.append(token)
                continue
            if entry and not entry[0].isdecimal():
                raise InputError(
                    f"{file}: {command} has {entry[0]!r} where a character's number belongs. "
                    "Put quotes round labels that hold punctuation."
                )
            if entry and 0 <= (place := int(entry[0][:12]) - 1) < n_loci:
                cut = entry.index("/") if "/" in entry else len(entry)
                if command == "CHARSTATELABELS" and cut > 1:
                    names[place] = entry[1]
                states[place] = entry[cut + 1 :] if "/" in entry or command[0] == "C" else entry[1:]
            entry = []
    loci = numbered(n_loci)
    for place, name in names.items():
        if name != "_" and place < n_loci:
            loci[place] = word(name)
    return loci, states
