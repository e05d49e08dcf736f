"""An edition in LaTeX, for reledmac: the archetype as the text, and a negative apparatus."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from mdltable.arrays import Objects
from mdltable.exports.stemmata.apparatus import UNROOTED
from mdltable.results.stemmata.doubt import SURE
from mdltable.table.stemmata.collation import LACUNA, Collation

# The most words in one lemma.
LONGEST_LEMMA = 8
# No line has more lemmata than this.
LINE = 28
# A collation has no paragraphs, but reledmac needs them. One ends with the first sentence to end
# after the fewer of these lemmata, or else after the more.
SHORT_PARAGRAPH, LONG_PARAGRAPH = 60, 150
# reledmac slows, and then runs out of memory, unless it pauses after about this many lemmata.
SECTION = 400

# A lemma, and what the apparatus says of it.
_Entry = tuple[str, list[str]]

_PREAMBLE = r"""% Run lualatex or xelatex three times, so that the line numbers settle.
\documentclass[a4paper]{article}
\usepackage[margin=3cm]{geometry}
\usepackage{iftex}
% The first font tried that has your script is used. Look for "Missing character" in the log.
\newif\iffound
\newcommand{\tryfont}[1]{\iffound\else\IfFontExistsTF{#1}{%
  \setmainfont{#1}\normalfont\iffontchar\font LETTER \foundtrue\fi}{}\fi}
\iftutex
  \usepackage{fontspec}
  \tryfont{Libertinus Serif}\tryfont{Linux Libertine O}\tryfont{Times New Roman}
  \tryfont{DejaVu Serif}\tryfont{FreeSerif}
\else
  \usepackage[T1]{fontenc}
\fi
\tracinglostchars=2
\usepackage[series={A},noend,nofamiliar,noeledsec,noledgroup]{reledmac}
\Xarrangement[A]{paragraph}
\Xnumberonlyfirstinline[A]
\Xnotenumfont[A]{\normalfont\bfseries}
\Xnonbreakableafternumber[A]
\Xsymlinenum[A]{$|$}
\Xafternote[A]{.8em plus .4em minus .2em}
\newcommand{\sigla}[1]{\textit{#1}}
% No word is hyphenated until you name the language, with babel, and delete this line.
\hyphenpenalty=10000 \sloppy
\begin{document}
"""
_HEADNOTE = (
    r"\noindent The text is the archetype's. A witness that is not cited agrees with it, unless it "
    r"is lacking (from \emph{hinc deest} to \emph{hinc adest}). \emph{lemma 62\%} gives the chance "
    "of a doubtful word."
)
_LAST_LATIN = "\u024f"
_ESCAPES = {
    **{sign: "\\" + sign for sign in "{}$&#_%"},
    # After a command, these would start an optional argument; in pairs, a ligature.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    '"': r"\textquotedbl{}",
}
_SPECIAL = re.compile(r"""[{}$&#_%\[\]*\\^~'`"]|([-<>,])(?=\1)|[\x00-\x1f\x7f-\x9f\ud800-\udfff]""")


def to_latex(collation: Collation, archetype: pd.DataFrame, rooted: bool = True) -> str:
    """A whole document. `archetype` has a `reading` and its `chance` for each locus."""
    keys = [*map(_numbers_and_words, collation.witnesses)]
    collation = collation.take_witnesses(np.array(sorted(range(len(keys)), key=keys.__getitem__)))
    sigla = [_escaped(siglum).replace(" ", "~") for siglum in collation.witnesses]
    entries = list(_entries(collation, archetype, sigla))
    lines = [rf"\noindent\emph{{Witnesses:}} {_cited(range(len(sigla)), sigla)}\medskip", ""]
    lines += [_HEADNOTE, *[UNROOTED] * (not rooted), r"\bigskip", ""]
    lines += [r"\beginnumbering", r"\pstart"]
    length, section = 0, 0
    for place, (lemma, notes) in enumerate(entries):
        if length >= LONG_PARAGRAPH:
            lines.append(r"\pend")
            if place // SECTION > section:
                lines.append(r"\pausenumbering\resumenumbering")
            lines.append(r"\pstart")
            length, section = 0, place // SECTION
        text = _text(lemma, place, entries)
        note = ";\n  ".join(notes)
        lines.append(rf"\edtext{{{text}}}{{\Afootnote{{{note}}}}}" if notes else text)
        ending = length >= SHORT_PARAGRAPH and lemma.endswith((".", "!", "?"))
        length = LONG_PARAGRAPH if ending else length + 1
    preamble = _PREAMBLE.replace("LETTER", str(ord(_telling_letter(collation))))
    return preamble + "\n".join([*lines, r"\pend", r"\endnumbering", r"\end{document}", ""])


def _numbers_and_words(siglum: str) -> list[Any]:
    """A key by which p2 comes before p10, and the uncials 01 to 0142 before the minuscule 1."""
    parts: list[Any] = re.split("([0-9]+)", siglum)
    parts[1::2] = [(digits[0] != "0", len(digits), digits) for digits in parts[1::2]]
    return parts


def _telling_letter(collation: Collation) -> str:
    """The commonest letter beyond Latin, which a font must have."""
    letters = Counter(letter for letter in "".join(collation.readings) if letter > _LAST_LATIN)
    return next((letter for letter, _ in letters.most_common() if letter.isalpha()), "a")


def _entries(
    collation: Collation, archetype: pd.DataFrame, sigla: Sequence[str]
) -> Iterator[_Entry]:
    words = archetype["reading"].to_numpy(object, na_value="")
    chances = archetype["chance"].to_numpy(float)
    cells, absent = collation.cells(), np.zeros(len(sigla), bool)
    for unit in _units(collation, words):
        own = words[unit].tolist()
        lemma = " ".join(filter(None, own))
        rows = list(map(tuple, cells[:, unit].tolist()))
        read = {row: _reading(row, own) for row in set(rows)}
        readings = [read[row] for row in rows]
        lacking = np.array([reading is None for reading in readings])
        notes = _variants(readings, lemma, sigla)
        for label, turning in ("hinc deest", lacking & ~absent), ("hinc adest", absent & ~lacking):
            if turning.any():
                notes.append(rf"\emph{{{label}}} {_cited(np.flatnonzero(turning).tolist(), sigla)}")
        if (chance := chances[unit].min()) < SURE:
            notes.append(rf"\emph{{lemma {100 * chance:.0f}\%}}")
        absent = lacking
        yield lemma, notes


def _text(lemma: str, place: int, entries: Sequence[_Entry]) -> str:
    """A lemma's words. Where a line may have an annotated word twice, reledmac numbers them."""
    near = entries[max(place - LINE, 0) : place + LINE + 1]
    # \sameword takes no commands, so a word that needs one goes unnumbered.
    annotated = {other for other, notes in near if notes and not _SPECIAL.search(other)}
    around = [word for other, _ in near for word in other.split()]
    words = [
        rf"\sameword{{{word}}}" if word in annotated and around.count(word) > 1 else _escaped(word)
        for word in lemma.split()
    ]
    return " ".join(words) or r"\ldots{}"


def _units(collation: Collation, words: Objects) -> Iterator[slice]:
    """The loci of each lemma: words at which the witnesses part alike, with what some add."""
    start, length, pattern = 0, 0, None
    for locus in np.flatnonzero(words != "").tolist():
        codes = collation.codes[:, locus]
        lemma = collation.readings[collation.starts[locus] + codes.astype(int)] == words[locus]
        varied = (~lemma & (codes != LACUNA)).any()
        # Readings are numbered as they first appear, so like partings have like codes.
        own = (codes.tobytes(), (lemma & (codes != LACUNA)).tobytes()) if varied else None
        if length and (own is None or own != pattern or length == LONGEST_LEMMA):
            yield slice(start, locus)
            start, length = locus, 0
        length, pattern = length + 1, own
    yield slice(start, len(words))


def _reading(cells: Sequence[Any], words: Sequence[str]) -> str | None:
    """A witness's words at a lemma, with an ellipsis for those it has lost; None if that is all."""
    kept = [
        cell for cell, word in zip(cells, words, strict=True) if cell or (cell is None and word)
    ]
    if all(cell is None for cell in kept or cells):
        return None
    runs = groupby(kept, lambda cell: cell is None)
    return " ".join("…" if lost else " ".join(map(str, run)) for lost, run in runs)


def _variants(readings: Sequence[str | None], lemma: str, sigla: Sequence[str]) -> list[str]:
    rows: dict[str, list[int]] = defaultdict(list)
    for row, reading in enumerate(readings):
        if reading is not None and reading != lemma:
            rows[reading].append(row)
    omission = r"\emph{om.}"
    return [
        f"{_escaped(reading) or omission} {_cited(rows[reading], sigla)}"
        for reading in sorted(rows, key=lambda reading: (not reading, -len(rows[reading])))
    ]


def _cited(rows: Sequence[int], sigla: Sequence[str]) -> str:
    return rf"\sigla{{{' '.join(sigla[row] for row in rows)}}}"


def _escaped(text: str) -> str:
    """The text as it prints itself. A control character becomes a space."""
    return _SPECIAL.sub(
        lambda sign: rf"{sign[0]}\kern0pt{{}}" if sign[1] else _ESCAPES.get(sign[0], " "), text
    )
