"""The table of an apparatus: who reads what at each entry."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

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
    unaligned,
)
from mdltable.readers.collations.layers import FIRST_HAND
from mdltable.readers.collations.tei.entries import Entry, entries_of, extant
from mdltable.readers.collations.tei.readings import CORRECTED, UNCORRECTED, Reading
from mdltable.readers.collations.tei.text import Document
from mdltable.readers.collations.tei.uncited import uncited_readings
from mdltable.readers.collations.tei.witnesses import Sigla
from mdltable.readers.collations.xml import Element
from mdltable.readers.file import File, log

# An undeclared siglum that fewer than this share of the entries cite is taken for a slip.
_SLIPS = 0.25


class Citations(NamedTuple):
    """Each cited row's reading at an entry, and the rows that only a group cites."""

    readings: dict[int, Reading]
    grouped: set[int]


def sigla_of(file: File, document: Document, entries: Sequence[Entry]) -> Sigla:
    """The witnesses that the document declares, and then those that it only cites."""
    wits = [[r.wit for r in (*entry.readings, *entry.absent) if r.wit] for entry in entries]
    sigla = Sigla(document, wits)
    if sigla.repeated:
        raise InputError(
            f"{file}: two witnesses share the name {listing(sigla.repeated)}. Rename one."
        )
    limits.check_collation(file, len(sigla.names), len(entries))
    for wit in dict.fromkeys(wit for entry in wits for wit in entry):
        sigla.cited(wit)
    limits.check_collation(file, len(sigla.names), len(entries))
    return sigla


def read_tei(file: File, root: Element, uncited: str) -> Alignment:
    """The apparatus. `uncited` is "lemma", "missing" or "auto"; see `read_variants`."""
    document = Document(root)
    if not (entries := entries_of(document)):
        raise unaligned(file, "it has no <app> with readings")
    sigla = sigla_of(file, document, entries)
    n_books = sum(not sigla.layer_of(name) for name in sigla.names[: len(sigla.declarations)])
    n_cited = sum(len(sigla.cited(r.wit or "")) for entry in entries for r in entry.readings)
    share_cited = n_cited / len(entries) / n_books if n_books else 1.0
    rests = uncited_readings(file, entries, uncited, share_cited)
    citations = [_citations(*pair, sigla) for pair in zip(entries, rests, strict=True)]
    report_ambiguous(file, sum(r.ambiguous for each in citations for r in each.readings.values()))
    # CollateX declares nobody, has no lemmas, and leaves out the witnesses that lack the words.
    bare = uncited == "auto" and not (n_books or any(rests) or any(e.lemma for e in entries))
    vocabulary = Vocabulary(OMITTED)
    present = extant(document, sigla, entries)
    codes = np.array([*_tabulate(entries, citations, rests, present, sigla, vocabulary, bare)])
    loci = [entry.name for entry in entries]
    alignment = Alignment(
        file.name, sigla.names, loci, codes.T, vocabulary.words(), layers=sigla.layers
    )
    cited = np.bincount(
        [row for each in citations for row in each.readings], minlength=len(sigla.names)
    )
    return _attested(alignment, sigla, cited)


def _citations(entry: Entry, rest: Reading | None, sigla: Sigla) -> Citations:
    """Who reads what. What is said of the whole verse yields to what the entry says."""
    chosen, disputed = Citations({}, set()), set[int]()
    cited = [(reading, sigla.cited(reading.wit or "")) for reading in entry.readings]
    for reading, sizes in cited:
        disputed |= sizes.keys() & (sizes if reading.layer else chosen.readings).keys()
        chosen.readings.update(dict.fromkeys(sizes, reading))
        chosen.grouped.update(compress(sizes, sizes.values()))
    for row in sorted(disputed):
        rivals = [(sizes[row], reading) for reading, sizes in cited if row in sizes]
        chosen.grouped.discard(row)
        for ending, reading, grouped in _resolve(rivals, rest):
            layer = sigla.row(f"{sigla.names[row]} {ending}") if ending else row
            chosen.readings[layer] = reading
            chosen.grouped.update([layer] * grouped)
    for reading in entry.absent:
        for row in sigla.cited(reading.wit or ""):
            chosen.readings.setdefault(row, reading)
    return chosen


def _resolve(
    rivals: list[tuple[int, Reading]], rest: Reading | None
) -> Iterator[tuple[str, Reading, bool]]:
    """The ending of each layer's siglum, its reading, and whether only a group cites it.

    `rivals` are one witness's readings, each with the size of the group that cites it. The
    narrowest citation holds. Several tell of a correction, or else of an ambiguity.
    """
    rivals = [(size, each) for size, each in rivals if not each.is_marker] or rivals
    # A correction leaves the text that it corrects to a wider citation, or to the lemma.
    size = min([size for size, each in rivals if not each.layer] or [size for size, _ in rivals])
    readings = sorted((each for n, each in rivals if n <= size), key=lambda each: each.time)
    main = [each for each in readings if not each.layer]
    main = main or ([rest] if rest and readings[0].layer == CORRECTED else readings)
    main = [each for each in main if each.time == main[0].time]
    if len({each.element.get("hand") for each in main}) == len(main):
        main = main[:1]
    for each in readings:
        if each not in main:
            yield UNCORRECTED if each.layer == UNCORRECTED else CORRECTED, each, size > 0
    unsure = len({each.text for each in main}) > 1
    reading = replace(main[0], text=None, ambiguous=True) if unsure else main[0]
    yield "", reading, size > 0 or reading is rest


def _tabulate(
    entries: Sequence[Entry],
    citations: Sequence[Citations],
    rests: Sequence[Reading | None],
    present: Bools,
    sigla: Sigla,
    vocabulary: Vocabulary,
    bare: bool,
) -> Iterator[Ints]:
    """The codes of each entry in turn."""
    layers = {row: layer for row, name in enumerate(sigla.names) if (layer := sigla.layer_of(name))}
    books = np.array([row not in layers for row in range(len(sigla.names))], dtype=bool)
    # For each reading that holds an entry: who has that reading, and who has another.
    holders: dict[Element | None, tuple[Bools, Bools]] = {}
    departures = _departures(entries, citations)
    for place, (entry, rest) in enumerate(zip(entries, rests, strict=True)):
        cited = citations[place].readings
        there, silent = present[place], books & present[place]
        if outer := holders.get(next(entry.app.iterancestors("lem", "rdg"), None)):
            there, silent = there & ~outer[1], silent & outer[0]
        silent[[*departures[place], *_told_by_hands(cited, layers)]] = False
        readings = [*entry.readings, *entry.absent, *filter(None, [rest])]
        numbers = {each.element: number for number, each in enumerate(readings)}
        choice = np.where(silent, numbers[rest.element] if rest else -1, -1)
        rows = list(cited)
        choice[rows] = [-1 if r.text is None else numbers[r.element] for r in cited.values()]
        choice[[row for row in citations[place].grouped if not there[row]]] = -1
        codes = vocabulary.codes([*(each.text for each in readings), None])[choice]
        if bare:
            silent[rows] = False
            codes[silent] = EMPTY
        for element in (each.element for each in entry.readings if len(each.element)):
            if next(element.iter("app"), None) is not None:
                holds = choice == numbers[element]
                holders[element] = holds, ~holds & (choice >= 0)
        yield codes


def _told_by_hands(cited: dict[int, Reading], layers: dict[int, tuple[int, int]]) -> set[int]:
    """The witnesses whose first hand and corrector are both cited, so that none is left silent."""
    hands = [layers[row] for row in layers.keys() & cited.keys()]
    first = {book for book, time in hands if time == FIRST_HAND}
    return first & {book for book, time in hands if time != FIRST_HAND}


def _departures(entries: Sequence[Entry], citations: Sequence[Citations]) -> list[set[int]]:
    """For each entry, the rows that leave the base text at another whose lemma includes its own."""
    spans = sorted((e.span[0], -e.span[1], n) for n, e in enumerate(entries) if e.span)
    rows: list[set[int]] = [set() for _ in entries]

    def leaving(place: int) -> set[int]:
        lemma = entries[place].lemma
        return {
            r for r, each in citations[place].readings.items() if lemma and each.text != lemma.text
        }

    around: list[tuple[int, int, int]] = []
    for start, stop, place in spans:
        around = [other for other in around if -other[1] > start]
        for other_start, other_stop, other in around:
            if other_stop <= stop:
                rows[place] |= leaving(other)
            if (other_start, other_stop) == (start, stop):
                rows[other] |= leaving(place)
        around.append((start, stop, place))
    return rows


def _attested(alignment: Alignment, sigla: Sigla, cited: Ints) -> Alignment:
    """Leave out slips in the sigla, and declared witnesses that have no reading anywhere."""
    names = np.array(alignment.witnesses, dtype=object)
    layers = [sigla.layer_of(name) for name in names]
    books = np.array([layer is None for layer in layers])
    slips = books & (cited < _SLIPS * len(alignment.loci))
    slips[: len(sigla.declarations) or None] = False
    blank = (alignment.codes == MISSING).all(axis=1) & ~slips
    unread = blank & books
    unread[[layer[0] for layer, gone in zip(layers, blank, strict=True) if layer and not gone]] = 0
    for rows, reason in (slips, "rarely cited and not in listWit"), (unread, "with no reading"):
        if rows.any():
            log.warning("%s: left out, %s: %s", alignment.place, reason, listing(names[rows], 20))
    return alignment.take(np.flatnonzero(~slips & ~blank).tolist())
