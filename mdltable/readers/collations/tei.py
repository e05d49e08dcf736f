"""A TEI critical apparatus, with a locus for each entry (`app`)."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from mdltable import limits
from mdltable.arrays import Bools, Ints
from mdltable.errors import InputError, listing
from mdltable.readers.collations.absences import report_ambiguous
from mdltable.readers.collations.alignment import (
    EMPTY,
    MISSING,
    OMITTED,
    Alignment,
    Vocabulary,
    tidy,
    unaligned,
)
from mdltable.readers.collations.sigla import Sigla
from mdltable.readers.collations.tei_readings import (
    ENDS,
    STARTS,
    Reading,
    inherited,
    readings_of,
    witnesses_of,
)
from mdltable.readers.collations.xml import XML_ID, Element
from mdltable.readers.file import File, log

# The reading of the base text, where an entry does not quote it.
UNQUOTED_LEMMA = "(lemma)"
# An undeclared siglum that fewer than this share of the entries cite is taken for a slip.
_SLIPS = 0.25


def read_tei(file: File, root: Element, uncited: str) -> Alignment:
    """The apparatus. `uncited` is "lemma", "missing" or "auto"; see `read_variants`."""
    entries = {app: readings_of(app) for app in root.iter("app")}
    entries = {app: found for app, found in entries.items() if _is_locus(found)}
    if not entries:
        raise unaligned(file, "it has no <app> with readings")
    sigla = Sigla(root)
    if sigla.repeated:
        raise InputError(
            f"{file}: two witnesses share the name {listing(sigla.repeated)}. Rename one."
        )
    apparatus = _Apparatus(file, sigla, entries)
    limits.check_collation(file, len(sigla.names), len(entries))
    codes, cited = apparatus.tabulate(_extant(root, sigla, list(entries)), uncited)
    report_ambiguous(file, apparatus.n_ambiguous)
    loci = [tidy(app.get(XML_ID) or app.get("n") or "") for app in entries]
    words = apparatus.vocabulary.words()
    return _attested(Alignment(file.name, list(sigla.rows), loci, codes, words), sigla, cited)


class _Apparatus:
    """Who is cited for which reading, entry by entry."""

    def __init__(self, file: File, sigla: Sigla, entries: dict[Element, list[Reading]]) -> None:
        self.file, self.sigla, self.entries = file, sigla, entries
        self.vocabulary = Vocabulary(OMITTED)
        self.n_ambiguous = 0
        self.citations = [self._citations(readings) for readings in entries.values()]

    def _citations(self, readings: Sequence[Reading]) -> dict[int, Reading]:
        """Each cited row's reading. A witness's own citation overrules its group's."""
        chosen: dict[int, Reading] = {}
        claims: dict[int, list[Reading]] = {}
        for reading in readings:
            named, grouped = self.sigla.cited(reading.wit or "")
            chosen.update(dict.fromkeys(grouped, reading))
            for row in named:
                claims.setdefault(row, []).append(reading)
        for row, rivals in claims.items():
            chosen[row] = rivals[0] if len(rivals) == 1 else self._resolve(row, rivals, chosen)
        self.n_ambiguous += sum(reading.ambiguous for reading in chosen.values())
        return chosen

    def _resolve(self, row: int, rivals: list[Reading], chosen: dict[int, Reading]) -> Reading:
        """A witness cited twice has a correction, or else an ambiguous reading."""
        rivals = [reading for reading in rivals if not reading.is_marker] or rivals
        plain = [reading for reading in rivals if not reading.layer]
        plain = plain or [min(rivals, key=lambda reading: reading.layer != "(a.c.)")]
        for reading in rivals:
            if reading not in plain:
                chosen[self.sigla.row(f"{self.sigla.names[row]} {reading.layer}")] = reading
        if len({reading.text for reading in plain}) == 1:
            return plain[0]
        return replace(plain[0], text=None, ambiguous=True)

    def tabulate(self, extant: Bools, uncited: str) -> tuple[Ints, Ints]:
        """The codes, rows × entries, and the number of entries that cite each row."""
        names = self.sigla.names
        codes = np.zeros((len(self.entries), len(names)), np.int32)
        cited = np.zeros(len(names), np.int64)
        mains = np.array([not self.sigla.is_layer(name) for name in names], dtype=bool)
        lemmas = self._lemmas(uncited)
        bare = not self.sigla.n_declared and uncited == "auto" and not any(lemmas)
        holders: dict[Element, Bools] = {}
        for place, (app, readings) in enumerate(self.entries.items()):
            parent = next(app.iterancestors("lem", "rdg"), None)
            silent = mains & extant[place] & (True if parent is None else holders.get(parent, True))
            choice = np.full(len(names), -1)
            numbers = {reading.element: number for number, reading in enumerate(readings)}
            table = self.vocabulary.codes([*(reading.text for reading in readings), None])
            if (lemma := lemmas[place]) is not None:
                choice[silent] = numbers.get(lemma.element, -1)
                codes[place, silent] = self.vocabulary.code(lemma.text)
            elif bare:
                codes[place, silent] = EMPTY
            rows = list(self.citations[place])
            found = self.citations[place].values()
            choice[rows] = [-1 if each.text is None else numbers[each.element] for each in found]
            codes[place, rows] = table[choice[rows]]
            cited[rows] += 1
            holders.update(
                {r.element: choice == n for n, r in enumerate(readings) if len(r.element)}
            )
        return codes.T, cited

    def _lemmas(self, uncited: str) -> list[Reading | None]:
        """For each entry, what its uncited witnesses read; None if they are missing."""
        found = [_lemma(readings) for readings in self.entries.values()]
        # A few readings without witnesses are conjectures, not the base text.
        if 2 * sum(map(bool, found)) < len(found):
            found = [lemma if lemma and lemma.element.tag == "lem" else None for lemma in found]
        if uncited == "missing":
            return [None] * len(found)
        if uncited == "lemma":
            pairs = zip(self.entries, found, strict=True)
            return [
                lemma or Reading(app, None, UNQUOTED_LEMMA, None, False) for app, lemma in pairs
            ]
        self._check_positive(found)
        lemmas = [
            lemma if lemma and _is_negative(lemma, readings) else None
            for readings, lemma in zip(self.entries.values(), found, strict=True)
        ]
        count = sum(lemma is not None for lemma in lemmas)
        message = "%s: uncited witnesses read the lemma in %d of %d entries (see uncited=)"
        log.info(message, self.file, count, len(lemmas))
        return lemmas

    def _check_positive(self, lemmas: Sequence[Reading | None]) -> None:
        """Refuse an apparatus that looks negative although it does not say so."""
        named = {lemma.wit if lemma else None for lemma in lemmas}
        n_cited = sum(map(len, self.citations)) / len(self.citations)
        base_only = len(named) == 1 and len((next(iter(named)) or "").split()) == 1
        lone = np.mean([len(readings) == 1 for readings in self.entries.values()]) > 0.5
        unquoted = not any(lemmas) and lone and 2 * n_cited <= self.sigla.n_declared
        few = n_cited < 0.75 * self.sigla.n_declared and len(lemmas) > 2
        if few and (base_only or unquoted):
            raise InputError(
                f"{self.file} leaves many witnesses uncited, and does not show whether they agree "
                "with the base text. Pass uncited='lemma' if they do, or uncited='missing'."
            )


def _is_locus(readings: Sequence[Reading]) -> bool:
    """An entry that only says where witnesses start or end is none."""
    markers = [reading.is_marker for reading in readings if reading.wit]
    return not all(markers) if markers else bool(readings)


def _lemma(readings: Sequence[Reading]) -> Reading | None:
    """The entry's `lem`, or else a reading that neither a witness nor an editor is cited for."""
    for reading in readings:
        if reading.element.tag == "lem":
            return reading
    unclaimed = (r for r in readings if r.wit is None and r.text is not None)
    return next((r for r in unclaimed if not {"resp", "source"} & set(r.element.attrib)), None)


def _is_negative(lemma: Reading, readings: Sequence[Reading]) -> bool:
    """Whether the lemma's witnesses go unnamed, both on it and on a reading that repeats it."""
    if lemma.wit or inherited(lemma.element, "resp") or inherited(lemma.element, "source"):
        return False
    others = [each for each in readings if each is not lemma and each.wit and not each.layer]
    return all(each.text != lemma.text for each in others)


def _extant(root: Element, sigla: Sigla, apps: Sequence[Element]) -> Bools:
    """Entries × rows: whether the witness has started, not ended, and is not in a lacuna."""
    places = {app: place for place, app in enumerate(apps)}
    turns: dict[int, list[tuple[int, bool]]] = {}
    passed = 0
    for element in root.iter("app", *STARTS, *ENDS):
        if element.tag == "app":
            passed = places.get(element, passed - 1) + 1
            continue
        holders = [element, *element.iterancestors("lem", "rdg", "witDetail")]
        named, grouped = sigla.cited(next(filter(None, map(witnesses_of, holders)), ""))
        for row in named + grouped:
            turns.setdefault(row, []).append((passed, element.tag in STARTS))
    extant = np.ones((len(apps), len(sigla.names)), bool)
    for row, marks in turns.items():
        spans = pairwise([(0, not marks[0][1]), *marks, (len(apps), False)])
        for (start, present), (stop, _) in spans:
            extant[start:stop, row] = present
    return extant


def _attested(alignment: Alignment, sigla: Sigla, cited: Ints) -> Alignment:
    """Leave out slips in the sigla, and declared witnesses that have no reading anywhere."""
    names = np.array(alignment.witnesses, dtype=object)
    slips = np.array([not sigla.is_layer(name) for name in names]) & (
        cited < _SLIPS * len(alignment.loci)
    )
    slips[: sigla.n_declared or None] = False
    blank = (alignment.codes == MISSING).all(axis=1) & ~slips
    for rows, reason in (slips, "rarely cited and not in listWit"), (blank, "with no reading"):
        if rows.any():
            log.warning("%s: left out, %s: %s", alignment.place, reason, listing(names[rows], 20))
    return alignment.take(np.flatnonzero(~slips & ~blank).tolist())
