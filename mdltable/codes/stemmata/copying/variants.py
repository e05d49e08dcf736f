"""The variants of a collation: each is one thing that some witnesses have, and others lack.

A locus gives variants of its word, of each letter, of case and of punctuation, so that a new comma
does not hide an inherited error. Each omitted or added run of words gives one more. Sets of
witnesses are Python integers, with a bit for each.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from mdltable.arrays import Bools, Ints
from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.constants import Change
from mdltable.codes.stemmata.copying.spelling import Edit, near_edits, split_reading
from mdltable.table.stemmata.collation import LACUNA, OMISSION, Collation
from mdltable.table.stemmata.gaps import runs
from mdltable.table.stemmata.sets import as_sets


class Variant(NamedTuple):
    """A reading of `holders` against `others`, at the loci from `start` up to `stop`.

    `change` is what made it, if the others have the older reading. Variants of one `type` are the
    same act in different places, such as c for k.
    """

    start: int
    stop: int
    holders: int
    others: int
    change: Change
    type: Hashable


def text_variants(collation: Collation) -> list[Variant]:
    """The variants of a text, in its order."""
    readings, starts = collation.readings.tolist(), collation.starts.tolist()
    parts = {reading: split_reading(reading) for reading in set(readings)}
    holders, lexicon = _holders(collation), Counter[str]()
    layers = []
    for locus in range(len(collation.loci)):
        forms: tuple[dict[str, int], ...] = {}, {}, {}
        for place in range(starts[locus], starts[locus + 1]):
            if readings[place] != OMISSION and holders[place]:
                for layer, form in zip(forms, parts[readings[place]], strict=True):
                    layer[form] = layer.get(form, 0) | holders[place]
        lexicon.update(forms[0].keys())
        layers.append(forms)
    variants = list(_gap_variants(collation, [min(forms[0], default="") for forms in layers]))
    for locus, (words, cases, marks) in enumerate(layers):
        if len(words) > 1:
            variants += _word_variants(locus, words, lexicon)
        if len(cases) > 1:
            variants += _nested(locus, cases, Change.CASE)
        if len(marks) > 1:
            variants += _nested(locus, marks, Change.PUNCTUATION)
    return sorted(variants, key=lambda variant: variant.start)


def site_variants(collation: Collation) -> list[Variant]:
    """The variants of sequences, whose sites have no spelling and no neighbours."""
    readings, starts, holders = collation.readings.tolist(), collation.starts, _holders(collation)
    variants: list[Variant] = []
    for site, (start, stop) in enumerate(pairwise(starts)):
        letters = {readings[k]: holders[k] for k in range(start, stop) if holders[k]}
        if len(letters) > 1:
            variants += _nested(site, letters, Change.SUBSTITUTION)
    return variants


def reading_numbers(collation: Collation) -> Ints:
    """Witnesses × loci: the place of each cell among the collation's readings, or -1."""
    return np.where(collation.codes == LACUNA, -1, collation.codes + collation.starts[:-1])


def _holders(collation: Collation) -> list[int]:
    """The witnesses that have each of the collation's readings."""
    has = np.zeros((len(collation.readings) + 1, len(collation.witnesses)), dtype=bool)
    has[reading_numbers(collation), np.arange(len(collation.witnesses))[:, None]] = True
    return as_sets(has[:-1])


def _commonest_first(forms: dict[str, int]) -> list[tuple[str, int]]:
    return sorted(forms.items(), key=lambda item: (-item[1].bit_count(), item[0]))


def _nested(locus: int, forms: dict[str, int], change: Change) -> Iterator[Variant]:
    """Each form against the commoner ones: the chain rule, which names each witness's form once."""
    (usual, others), *rarer = _commonest_first(forms)
    for form, holders in rarer:
        yield Variant(locus, locus + 1, holders, others, change, frozenset((usual, form)))
        others |= holders


def _word_variants(locus: int, forms: dict[str, int], lexicon: Counter[str]) -> Iterator[Variant]:
    """Unlike words against each other, and each edit of a word against that word without it."""
    words: dict[str, int] = {}
    edited: dict[tuple[str, Edit], tuple[str, int]] = {}
    for form, holders in _commonest_first(forms):
        near = ((word, edits) for word in words if (edits := near_edits(word, form)))
        word, edits = next(near, (form, []))
        words[word] = words.get(word, 0) | holders
        for edit in edits:
            first, earlier = edited.get((word, edit), (form, 0))
            edited[word, edit] = first, earlier | holders
    yield from _nested(locus, words, Change.SUBSTITUTION)
    for (word, (_, old, new)), (form, holders) in edited.items():
        known = (lexicon[word] > 1) - (lexicon[form] > 1)
        change = (Change.SLIP, Change.GARBLING, Change.CORRECTION)[known]
        letters = (old, new) if old < new else (new, old)
        yield Variant(locus, locus + 1, holders, words[word] & ~holders, change, letters)


def _gap_variants(collation: Collation, words: list[str]) -> Iterator[Variant]:
    """One for each distinct run (simple indel coding; Simmons and Ochoterena, 2000).

    A witness says nothing of a run that lies inside a longer one of its own, or in a lacuna.
    """
    present = collation.codes != LACUNA
    empty = np.append(collation.readings == OMISSION, False)[reading_numbers(collation)]
    unusual = 2 * empty.sum(axis=0) > present.sum(axis=0)
    for places, departs, changes in (
        (np.flatnonzero(~unusual), empty, (Change.OMISSION, Change.LONG_OMISSION)),
        (np.arange(len(words)), ~empty & unusual, (Change.ADDITION, Change.LONG_ADDITION)),
    ):
        for start, stop, holders, others in _runs(departs[:, places], present[:, places]):
            first, last = int(places[start]), int(places[stop - 1])
            change = changes[stop - start >= constants.LONG_GAP]
            kind = words[first] if first == last else range(first, last)
            if others:
                yield Variant(first, last + 1, holders, others, change, kind)


def _runs(departs: Bools, present: Bools) -> Iterator[tuple[int, int, int, int]]:
    """The bounds of each distinct run, who has it, and who keeps some of its text."""
    witness, start, stop = runs(departs & present)
    width = departs.shape[1] + 1
    run, keys = pd.factorize(start * width + stop, sort=True)
    start, stop = np.divmod(keys, width)
    kept = np.zeros((len(departs), width), np.int32)
    np.cumsum(present & ~departs, axis=1, out=kept[:, 1:])
    holders = np.zeros((len(keys), len(departs)), dtype=bool)
    holders[run, witness] = True
    others = (kept[:, stop] > kept[:, start]).T
    return zip(start.tolist(), stop.tolist(), as_sets(holders), as_sets(others), strict=True)
