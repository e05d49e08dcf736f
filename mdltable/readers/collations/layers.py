"""Correction layers: rows such as `E (a.c.)` or `01C2`, which are states of another witness."""

import re
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from mdltable.arrays import Ints
from mdltable.errors import listing
from mdltable.readers.collations.alignment import EMPTY, FIRST_WORD, MISSING, Alignment
from mdltable.readers.file import log

RULES = {
    "main": "kept the main text",
    "first": "kept the text before correction",
    "corrected": "kept the text after the last correction",
    "separate": "kept each as a fragment",
    "filled": "kept each, filled in from the hand before",
}

# A layer's place in time. Numbered correctors follow CORRECTOR.
FIRST_HAND, MAIN, CORRECTOR = range(3)

BEFORE = r"a\.? ?c\.?|ante[ -]?corr\w*\.?"
AFTER = r"p\.? ?c\.?|post[ -]?corr\w*\.?|corr\.?|corrector|s\.l\.|mg\.?|marg\.?|margin"
_LABELLED = re.compile(
    rf"(.+?)(?:[ _^-]*[(\[（]|[ _^-]+)(?:({BEFORE})|(?:{AFTER}) ?(\d*))[)\]）]?", re.IGNORECASE
)
_LETTERED = re.compile(r".*\d[Cc]")
_STARRED = re.compile(r"(.+?)(?:\*|ᵃᶜ)")
_CORRECTOR = re.compile(r"(.*\d)([Cc])(\d?)[a-c*]?|(.+?)(?:ᵖ?ᶜ|(?<=..)mg)")


def parse_layer(siglum: str, sigla: Container[str] = ()) -> tuple[str, int]:
    """The witness that a siglum belongs to, and the layer's place in time."""
    if match := _LABELLED.fullmatch(siglum):
        return match[1], FIRST_HAND if match[2] else CORRECTOR + int(match[3] or 0)
    if match := _CORRECTOR.fullmatch(siglum):
        # Beside 7A, 7B or 7D, 7C is one of a series.
        letters = "ABD" if match[2] == "C" else "abd"
        if not (match[1] and any(match[1] + letter in sigla for letter in letters)):
            return match[1] or match[4], CORRECTOR + int(match[3] or 0)
    if siglum.endswith("mg") and siglum[:-2] in sigla:
        return siglum[:-2], CORRECTOR
    if match := _STARRED.fullmatch(siglum):
        return match[1], FIRST_HAND
    return siglum, MAIN


def _families(alignment: Alignment, wary: bool) -> dict[str, list[tuple[int, int]]]:
    """For each witness that has layers, their places in time and their rows, earliest first."""
    families, rows = defaultdict(list), {name: row for row, name in enumerate(alignment.witnesses)}
    for siglum, row in rows.items():
        witness, time = alignment.layers.get(siglum) or parse_layer(siglum, rows)
        doubtful = wary and siglum not in alignment.layers and _LETTERED.fullmatch(siglum)
        if doubtful and witness in rows and _is_manuscript(alignment, row, rows[witness]):
            log.info("%s: %r is no corrector of %r (see layers=)", alignment.place, siglum, witness)
            witness, time = siglum, MAIN
        families[witness].append((time, row))
    return {witness: sorted(layers) for witness, layers in families.items() if len(layers) > 1}


def _is_manuscript(alignment: Alignment, row: int, main: int) -> bool:
    """Whether 7C is a book of its own: it has most of the text, or 9A or 12D stands beside it."""
    if row == main or f"{alignment.witnesses[main]}*" in alignment.witnesses:
        return False
    own, other = np.count_nonzero(alignment.codes[[row, main]] >= FIRST_WORD, axis=1)
    series = any(re.fullmatch(r".*\d[ABDabd]", siglum) for siglum in alignment.witnesses)
    return series or bool(2 * own > other)


def _main_row(layers: Sequence[tuple[int, int]]) -> int:
    """The row under the plain siglum, or else the earliest."""
    return next((row for time, row in layers if time == MAIN), layers[0][1])


def tie_layers(alignment: Alignment, rule: str) -> Alignment:
    """Apply one of `RULES`, or "auto": "main", unless the file's rows were chosen already."""
    families = _families(alignment, wary=rule == "auto")
    if not families:
        return alignment
    if rule == "auto":
        rule = "separate" if alignment.finished else "main"
    codes, sigla, spent = alignment.codes.copy(), list(alignment.witnesses), set()
    for witness, layers in families.items():
        main, rows = _main_row(layers), [row for _, row in layers]
        earlier, later = rows[: rows.index(main)], rows[rows.index(main) + 1 :]
        for row in earlier + later:
            _silence(codes[row], codes[main])
        if rule == "filled":
            codes[earlier] = np.where(codes[earlier] == MISSING, codes[main], codes[earlier])
            for before, row in pairwise(rows):
                codes[row] = _overlay(codes, [before, row])
        elif rule != "separate":
            stacks = {"main": [*earlier, main], "first": [main, *earlier[::-1]], "corrected": rows}
            codes[main], sigla[main] = _overlay(codes, stacks[rule]), witness
            spent.update(earlier + later)
    names = [
        alignment.witnesses[row]
        for layers in families.values()
        for _, row in layers
        if row != _main_row(layers)
    ]
    message = "%s: correction layers %s: %s (layers=%r)"
    log.info(message, alignment.place, listing(names, 20), RULES[rule], rule)
    kept = [row for row in range(len(sigla)) if row not in spent]
    return replace(alignment, witnesses=[sigla[row] for row in kept], codes=codes[kept])


def _silence(layer: Ints, main: Ints) -> None:
    """A layer that is mostly empty lists only its changes, so its empty cells omit nothing."""
    empty = layer == EMPTY
    if np.count_nonzero(empty & (main >= FIRST_WORD)) > np.count_nonzero(layer >= FIRST_WORD):
        layer[empty] = MISSING


def _overlay(codes: Ints, rows: Sequence[int]) -> Ints:
    """At each locus, the last of the rows that has evidence."""
    text: Ints = codes[rows[0]]
    for row in rows[1:]:
        text = np.where(codes[row] == MISSING, text, codes[row])
    return text
