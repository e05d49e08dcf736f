"""A collation as weighted binary characters: all that the copying code sees of it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.constants import Change
from mdltable.codes.stemmata.copying.independence import act_sizes, habit_sizes
from mdltable.codes.stemmata.copying.variants import (
    Variant,
    reading_numbers,
    site_variants,
    text_variants,
)
from mdltable.table.stemmata.collation import LACUNA, Collation
from mdltable.table.stemmata.sets import as_rows


@dataclass(frozen=True, eq=False)
class Characters:
    """One character for each variant, in the order of the text.

    Attributes
    ----------
    states
        int8, characters × witnesses: 1 for the variant, -1 against it, 0 for no evidence.
    locus, change, type
        See `Variant`. Types are numbered.
    original
        The state that the editor judges original, or 0.
    events
        How much of an independent event the character is.
    weight
        The same, tempered: what the character counts for in the likelihood.
    present
        Witnesses × loci: where there is no lacuna.
    """

    states: Ints
    locus: Ints
    change: Ints
    type: Ints
    original: Ints
    events: Floats
    weight: Floats
    present: Bools


def characters_of(
    collation: Collation, weights: Floats, originals: Mapping[int, str], sequences: bool
) -> Characters:
    """The characters of a collation, given each locus's weight and any original readings."""
    variants = site_variants(collation) if sequences else text_variants(collation)
    n = len(collation.witnesses)
    holders = as_rows([variant.holders for variant in variants], n)
    states = holders.view(np.int8) - as_rows([variant.others for variant in variants], n)
    locus = np.array([variant.start for variant in variants], dtype=np.int64)
    change = np.array([variant.change for variant in variants], dtype=np.int64)
    types = ((_family(variant.change), variant.type) for variant in variants)
    kind = pd.factorize(np.fromiter(types, object, len(variants)))[0]
    events, temper = np.ones((2, len(variants)))
    if not sequences:
        repeats = habit_sizes(holders, kind)
        near = np.isin(change, [Change.GARBLING, Change.CORRECTION, Change.SLIP])
        change[near & (repeats > constants.SPELLING_REPEATS)] = Change.SPELLING
        events /= act_sizes(variants) * repeats**constants.HABIT
        temper[np.isin(change, [Change.CASE, Change.PUNCTUATION])] = constants.ACCIDENTAL
        temper /= 1 + temper @ events / (n * constants.MOST_EVENTS)
    original = _original_states(collation, variants, states, originals)
    present = collation.codes != LACUNA
    events *= weights[locus]
    return Characters(states, locus, change, kind, original, events, events * temper, present)


def _family(change: Change) -> int:
    """A type is the same whichever way round it is seen."""
    return Change.SLIP if Change.GARBLING <= change <= Change.SLIP else _EITHER_WAY[change]


_EITHER_WAY = [min(change, reverse) for change, reverse in enumerate(constants.REVERSE.tolist())]


def _original_states(
    collation: Collation, variants: list[Variant], states: Ints, originals: Mapping[int, str]
) -> Ints:
    """The state that all the witnesses with an original reading have, at characters over it."""
    original = np.zeros(len(variants), dtype=np.int8)
    if originals:
        start, stop = np.array([variant[:2] for variant in variants], int).reshape(-1, 2).T
        readings = np.append(collation.readings, np.array(None))
        numbers = reading_numbers(collation)
        for locus, reading in originals.items():
            over = np.flatnonzero((start <= locus) & (locus < stop))
            held = states[over][:, readings[numbers[:, locus]] == reading]
            agreed = held.max(axis=1, initial=0) + held.min(axis=1, initial=0)
            original[over] = np.where(agreed, agreed, original[over])
    return original
