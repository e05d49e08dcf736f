"""Which of a table's cells are names: the sigla, and the labels of the loci."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from mdltable import limits
from mdltable.arrays import Bools, Ints
from mdltable.errors import InputError, listing
from mdltable.readers.collations.alignment import EMPTY, Alignment, numbered
from mdltable.readers.collations.sheet import (
    LOCUS_LABEL,
    NEIGHBOURS,
    SAMPLE,
    WITNESS_LABEL,
    Sheet,
    check_aligned,
    counts_up,
    looks_of,
    orientation,
)
from mdltable.readers.file import log

_REMARK_LABEL = re.compile(
    r"notes?|comments?|remarks?|(variant[ _])?type|category|weight|page|folio|date|year|century"
    r"|family|shelfmark|library",
    re.I,
)
_OTHER_LABEL = re.compile(
    r"|#|id|index|n[or°º]\.?|num(ber)?|word|lemma|Unnamed: \d+|\.\.\.1|__index_level_\d+__",
    re.I,
)
_SIGLUM = re.compile(r"[A-ZΑ-Ω][a-z]?|\D{0,3}\d+\w?")
_SHORT = re.compile(rf"{_SIGLUM.pattern}|(?i:ms\.?)|[A-Z]{{2,3}}")


def without_group_names(sheet: Sheet) -> Sheet:
    """The sheet from its header down, if a row of group names such as families stands above it."""
    if len(sheet.codes) < 4 or sheet.codes.shape[1] < 3:
        return sheet
    top, second, third = (sheet.text(row[:SAMPLE]) for row in sheet.codes[:3])
    names = second if second[0] else second[1:]
    labelled = any(map(WITNESS_LABEL.fullmatch, second))
    sigla = len(names) > 3 and 2 * sum(map(bool, map(_SIGLUM.fullmatch, names))) > len(names)
    header = all(names) and len(set(names)) == len(names) and (labelled or sigla)
    if not header or _are_sigla(top) or (not labelled and len(set(third)) == len(third)):
        return sheet
    log.info("%s: passed over the group names above the header", sheet.place)
    return replace(sheet, codes=sheet.codes[1:])


def _sigla_first(sheet: Sheet) -> Sheet:
    """Bring a column headed "witness" to the front, in place of any row numbers."""
    header = sheet.text(sheet.codes[0])
    place = next((n for n, name in enumerate(header) if WITNESS_LABEL.fullmatch(name)), 0)
    sigla = sheet.codes[:, place][(sheet.codes != EMPTY).any(axis=1)] if place else ()
    if not place or _SIGLUM.fullmatch(header[place]) or len(set(sigla)) < len(sigla):
        return sheet
    if sheet.holds_readings(place):
        return sheet
    others = [n for n, name in enumerate(header) if n > place or not _is_label(name)]
    return replace(sheet, codes=sheet.codes[:, [place, *others]])


def _names_first(sheet: Sheet) -> Sheet:
    """Bring a last column of names to the front, if the first holds readings."""
    first, last = (sheet.text(sheet.codes[1:SAMPLE, place]) for place in (0, -1))
    corner, heading = sheet.text(sheet.codes[0, [0, -1]])
    if (
        heading
        or not corner
        or looks_of(first)
        or not looks_of(last)
        or sheet.holds_readings(sheet.codes.shape[1] - 1)
    ):
        return sheet
    return replace(sheet, codes=np.roll(sheet.codes, 1, axis=1))


def align(sheet: Sheet, witnesses: str, header: bool | None, index: bool | None) -> Alignment:
    """Part names from readings. `header` and `index` say if the first row and column are names."""
    sheet = _names_first(sheet) if header is not False and index is None else sheet
    if witnesses != "columns" and header is not False and index is None:
        sheet = _sigla_first(sheet)
    if witnesses == "auto":
        witnesses = orientation(sheet)
    named, labelled, option = index, header, "index"
    if witnesses == "columns":
        sheet, named, labelled, option = sheet.transposed(), header, index, "header"
    limits.check_collation(sheet.place, *(size - 1 for size in sheet.codes.shape))
    filled = (sheet.codes != EMPTY).any(axis=1)
    positions = np.flatnonzero(filled) + 1
    sheet = sheet if filled.all() else replace(sheet, codes=sheet.codes[filled])
    names = sheet.text(sheet.codes[:, 0])
    named = _are_sigla(names) if named is None else named
    body = sheet.codes[:, int(named) :]
    if named and (again := _repeats(sheet.codes)).any():
        body = body[:, ~again]
    labels = _label_rows(sheet, body, names if named else None)
    labels[0] = labels[0] if labelled is None else labelled
    unlabelled = (body[labels] == EMPTY).all(axis=0)
    if 0 < 2 * np.count_nonzero(unlabelled) < len(unlabelled):
        body = body[:, (body != EMPTY).any(axis=0)]
    rows = np.flatnonzero(~labels)
    sigla = [names[row] for row in rows] if named else numbered(len(rows), "W")
    _check_sigla(sheet.place, sigla, positions[rows], witnesses[:-1], option)
    check_aligned(sheet, body[rows[:SAMPLE]])
    log.info("%s: witnesses are %s%s", sheet.place, witnesses, "" if named else ", unnamed")
    others = [names[row] or "(unnamed)" for row in np.flatnonzero(labels)]
    if named and others and (witnesses == "columns" or len(others) > 1):
        log.info("%s: not witnesses, but labels of the loci: %s", sheet.place, listing(others))
    loci = _locus_names([sheet.text(line) for line in body[labels]], body.shape[1])
    alignment = Alignment(sheet.place, sigla, loci, body[rows], sheet.words)
    return _without_remarks(alignment)


def _without_remarks(alignment: Alignment) -> Alignment:
    """Among numbered loci, one called "date" or "notes" describes the witnesses."""
    remarks = np.array([bool(_REMARK_LABEL.fullmatch(name)) for name in alignment.loci])
    if not remarks.any() or remarks.all():
        return alignment
    names = np.array(alignment.loci, dtype=object)
    if not all(re.search(r"\d", name) for name in names[~remarks]):
        return alignment
    log.info("%s: not loci, but remarks: %s", alignment.place, listing(names[remarks]))
    return alignment.take_loci(~remarks)


def _repeats(codes: Ints) -> Bools:
    """Where the sigla stand again, as they do in tables pasted one after another."""
    again: Bools = (codes[:NEIGHBOURS, 1:] == codes[:NEIGHBOURS, :1]).all(axis=0)
    return again & (len(codes) > 2)


def _is_label(name: str) -> bool:
    labels = WITNESS_LABEL, LOCUS_LABEL, _REMARK_LABEL, _OTHER_LABEL
    return any(label.fullmatch(name) for label in labels)


def _are_sigla(cells: Sequence[str]) -> bool:
    """Sigla differ from one another, but for a slip; the readings at a locus mostly do not."""
    if WITNESS_LABEL.fullmatch(cells[0]) or LOCUS_LABEL.fullmatch(cells[0]):
        return True
    names = cells if cells[0] else cells[1:]
    distinct = set(names) - {""}
    if len(distinct) > 0.75 * len(names):
        return True
    return 2 * len(distinct) > len(names) and all(map(_SIGLUM.fullmatch, distinct))


def _label_rows(sheet: Sheet, body: Ints, names: Sequence[str] | None) -> Bools:
    """The rows that number or describe the loci. They agree with no witness."""
    if not body.size:
        return np.zeros(len(body), bool)
    wanted = min(SAMPLE, max(SAMPLE**2 // len(body), 40))
    columns = np.arange(0, body.shape[1], body.shape[1] // wanted + 1)
    sample = sheet.readings(body[:, columns])
    present = np.maximum((sample > 0).sum(axis=1), 1)
    keys = sample.astype(np.int64) * len(columns) + np.arange(len(columns))
    _, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
    shared = ((counts[places].reshape(sample.shape) > 1) & (sample > 0)).sum(axis=1) / present
    digits = np.zeros(len(sheet.words), bool)
    used = np.unique(sample[sample > 0])
    digits[used] = [any(map(str.isdigit, word)) for word in sheet.words[used]]
    numeric = digits[sample].sum(axis=1) >= 0.9 * present
    apart = (shared < 0.1) & (np.median(shared) > 0.5)
    # Two sets of numbers, such as R's row names and the user's own, may agree with each other.
    with_words = np.isin(keys, keys[~numeric]) & (sample > 0)
    labels: Bools = numeric & (with_words.sum(axis=1) < 0.1 * present) & (numeric.mean() <= 0.5)
    first = sheet.text(body[0])
    distinct = len(set(first)) == len(first) and all(first)
    labels[0] |= counts_up(first) or (distinct and apart[0] and (numeric[0] or len(first) >= 5))
    for row, name in enumerate(names or ()):
        # A siglum such as "No" or "MS" may look like a label, but its readings are shared.
        if _is_label(name) and (name or not row):
            certain = name.lower() == "lemma" or (not row and not _SHORT.fullmatch(name))
            labels[row] |= certain or shared[row] < 0.5
    for row in range(1, min(len(body), 4)):
        labels[row] |= labels[row - 1] and counts_up(sheet.text(body[row]))
    return labels


def _locus_names(lines: Sequence[Sequence[str]], count: int) -> Sequence[str]:
    """The first labels that tell the loci apart, alone or together, as do verse and word."""
    full = [line for line in lines if 2 * sum(map(bool, line)) > count]
    joined = ([".".join(parts) for parts in zip(*full[:n], strict=True)] for n in (2, 3))
    for names in chain(full, joined):
        if len(set(names)) == count:
            return names
    return full[0] if full and 2 * len(set(full[0])) > min(count, 5) else numbered(count)


def _check_sigla(place: str, sigla: Sequence[str], positions: Ints, line: str, option: str) -> None:
    seen: dict[str, int] = {}
    for siglum, position in zip(sigla, positions.tolist(), strict=True):
        if not siglum:
            fault = f"{line} {position} of the table has readings but no siglum. Name it"
        elif seen.setdefault(siglum, position) != position:
            fault = (
                f"two witnesses share the name {siglum!r} ({line}s {seen[siglum]} and {position}). "
                "Rename or drop one"
            )
        else:
            continue
        raise InputError(f"{place}: {fault}; or, if the table has no sigla, pass {option}=False.")
