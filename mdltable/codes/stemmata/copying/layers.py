"""A collation as characters: the things that a scribe changes one at a time.

A locus gives up to four, for its word, spelling, case and punctuation, so that a new comma does
not hide an inherited error. Each omitted or added run of words gives one more.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mdltable.arrays import Bools, Ints, Objects
from mdltable.codes.stemmata.copying.spelling import (
    NO_HABIT,
    Kind,
    are_slips,
    spelling_habits,
    split_reading,
)
from mdltable.table.collation import LACUNA, OMISSION, Collation
from mdltable.table.gaps import runs

UNKNOWN = -1
# A scribe has rates for each of these groups of characters. The three commonest habits of
# spelling have a group each, and the others share one.
SUBSTANTIVE, CASE, PUNCTUATION, SPELLING = range(4)
N_GROUPS = SPELLING + 4
# Readings that only one witness has take turns at a few states for each kind, and so do the
# readings after the commonest `MOST_STATES`.
SHARED_STATES, MOST_STATES = 4, 24
N_PROBES = 64


@dataclass(frozen=True, eq=False)
class Layer:
    """Characters of one sort. State 0 is always the commonest.

    Attributes
    ----------
    states
        int8, witnesses × characters; `UNKNOWN` where a witness says nothing.
    locus, group
        Where each character starts, and its rate group.
    kinds, privates
        Characters × states: the `Kind` of each state, or -1 for none; and how many rare readings
        it stands for.
    of_reading
        The character and the state of each of the collation's readings, or -1.
    bits
        The cost of telling apart the readings that share a state.
    """

    states: Ints
    locus: Ints
    group: Ints
    kinds: Ints
    privates: Ints
    of_reading: Ints | None = None
    bits: float = 0.0


@dataclass(frozen=True, eq=False)
class Runs:
    """Runs of words that some witnesses omit, or add, against the majority."""

    usually_empty: Bools
    loci: Sequence[Ints]


class Words:
    """The written readings of a collation, from which the layers of words are made."""

    def __init__(self, collation: Collation) -> None:
        self.present = collation.codes != LACUNA
        starts = collation.starts[:-1].astype(np.int32)
        self.reading = np.where(self.present, collation.codes + starts, -1)
        self.counts = np.bincount(self.reading[self.present], minlength=len(collation.readings))
        self.locus = np.repeat(np.arange(len(starts)), np.diff(collation.starts))
        self.written = (collation.readings != OMISSION) & (self.counts > 0)
        self.readings = collation.readings

    @property
    def empty(self) -> Bools:
        """Witnesses × loci: where a witness has an omission."""
        return np.append(~self.written, False)[self.reading]

    def layers(self) -> list[Layer]:
        """Wording, spelling, case and punctuation."""
        word, words = pd.factorize(self.readings)
        letters, case, marks = np.array([*map(split_reading, words)], dtype=object)[word].T
        forms, form = self._forms(letters, self.written)
        variants = forms[forms["rank"] > 0]
        number = np.full(len(forms) + 1, -1, dtype=np.int32)
        number[variants.index] = np.arange(len(variants))
        held = np.append(number[form], -1)[self.reading]
        habit = np.append(spelling_habits(*_texts(variants), held), NO_HABIT)[number[form]]
        usual = np.append(forms["usual"].sort_index().to_numpy(dtype=object), "")[form]
        respelled = habit != NO_HABIT
        habit_group = np.minimum(SPELLING + habit, N_GROUPS - 1)
        return [
            self._layer(np.where(respelled, usual, letters), self.written, SUBSTANTIVE),
            self._layer(letters, respelled | self.written & (letters == usual), habit_group),
            self._layer(case, self.written, CASE),
            self._layer(marks, self.written, PUNCTUATION),
        ]

    def _forms(self, values: Objects, counted: Bools) -> tuple[pd.DataFrame, Ints]:
        """Each locus's distinct values from the commonest down, and the form of each reading."""
        value, distinct = pd.factorize(values)
        form = np.full(len(values), -1)
        form[counted], keys = pd.factorize((self.locus * len(distinct) + value)[counted])
        count = np.bincount(form[counted], self.counts[counted], len(keys))
        locus, value = np.divmod(keys, len(distinct))
        order = np.lexsort((-count, locus))
        rank = np.arange(len(keys)) - np.searchsorted(locus[order], locus[order])
        forms = pd.DataFrame({"locus": locus[order], "count": count[order], "rank": rank}, order)
        forms["value"] = pd.Series(distinct[value[order]], order, dtype=object)
        forms["usual"] = pd.Series(
            distinct[value[order[np.arange(len(keys)) - rank]]], order, dtype=object
        )
        return forms, form

    def _layer(self, values: Objects, counted: Bools, group: int | Ints) -> Layer:
        """A character for each locus at which the values of the `counted` readings vary."""
        forms, form = self._forms(values, counted)
        n_forms, variant = len(forms), forms["rank"].to_numpy() > 0
        kind = np.full(n_forms, Kind.ACCIDENTAL)
        if group is SUBSTANTIVE:
            kind[variant] = np.where(
                are_slips(*_texts(forms[variant])), Kind.SLIP, Kind.SUBSTITUTION
            )
        form_group = np.zeros(n_forms + 1, dtype=np.int64)
        form_group[form] = group
        forms = forms.assign(kind=kind)[forms["locus"].duplicated(keep=False)]

        rare = ((forms["count"] == 1) & (forms["rank"] > 0)) | (forms["rank"] >= MOST_STATES)
        turn = forms[rare].groupby(["locus", "kind"]).cumcount() % SHARED_STATES
        label = (MOST_STATES + forms["kind"] * SHARED_STATES + turn).where(rare, forms["rank"])
        state = label.groupby(forms["locus"]).rank(method="dense").to_numpy(dtype=np.int64) - 1
        character, loci = pd.factorize(forms["locus"].to_numpy())
        shape, count = (len(loci), state.max(initial=1) + 1), forms["count"].to_numpy()
        kinds, privates, holders = np.full(shape, -1), np.zeros(shape, int), np.zeros(shape)
        kinds[character, state] = forms["kind"]
        np.add.at(privates, (character, state), rare.to_numpy())
        np.add.at(holders, (character, state), count)

        of_form = np.full((2, n_forms + 1), -1)
        of_form[:, forms.index] = character, state
        return Layer(
            states=np.append(of_form[1, form], UNKNOWN).astype(np.int8)[self.reading[:, loci]],
            locus=loci,
            group=form_group[forms.index[forms["rank"] == 1]],
            kinds=kinds,
            privates=privates,
            of_reading=of_form[:, form],
            bits=float(count @ np.log2(holders[character, state] / count)),
        )


def _texts(forms: pd.DataFrame) -> tuple[Objects, Objects]:
    return forms["value"].to_numpy(dtype=object), forms["usual"].to_numpy(dtype=object)


def run_layer(empty: Bools, present: Bools) -> tuple[Layer, Runs]:
    """One character for each distinct run (simple indel coding; Simmons and Ochoterena, 2000).

    A witness says nothing of a run that lies inside a longer one of its own, or in a lacuna.
    """
    usually_empty = 2 * empty.sum(axis=0) > present.sum(axis=0)
    columns, loci = [], []
    written = np.flatnonzero(~usually_empty)
    added = present & ~empty & usually_empty
    for places, departs in (written, empty[:, written]), (np.arange(empty.shape[1]), added):
        witness, start, stop = runs(departs)
        run, keys = pd.factorize(start * (len(places) + 1) + stop, sort=True)
        start, stop = np.divmod(keys, len(places) + 1)
        follows = np.zeros((len(empty), len(places) + 1), np.int32)
        np.cumsum(present[:, places] & ~departs, axis=1, out=follows[:, 1:])
        states = np.where(follows[:, stop] > follows[:, start], np.int8(0), np.int8(UNKNOWN))
        states[witness, run] = 1
        columns.append(states)
        loci += [places[first:last] for first, last in zip(start, stop, strict=True)]
    starts = np.array([places[0] for places in loci], dtype=np.int64)
    layer = _binary_layer(np.hstack(columns), starts, SUBSTANTIVE, Kind.OMISSION)
    return layer, Runs(usually_empty, loci)


def probe_layer(present: Bools, group: int) -> Layer:
    """Characters that never vary: they stand in for the new readings that no scribe made.

    They are spread along the text, and a damaged witness has its due share of them.
    """
    n_probes = min(N_PROBES, present.shape[1])
    starts = np.arange(n_probes) * present.shape[1] // n_probes
    shares = np.add.reduceat(present, starts, axis=1, dtype=float)
    shares /= np.diff(starts, append=present.shape[1])
    has = np.diff(np.round(np.cumsum(shares, axis=1)), axis=1, prepend=0) > 0
    return _binary_layer(np.where(has, 0, UNKNOWN).astype(np.int8), starts, group, Kind.UNSEEN)


def _binary_layer(states: Ints, locus: Ints, group: int, kind: Kind) -> Layer:
    privates = np.zeros((len(locus), 2), dtype=np.int64)
    privates[:, 1] = np.count_nonzero(states == 1, axis=0) == 1
    return Layer(states, locus, np.full(len(locus), group), np.full(privates.shape, kind), privates)
