"""A collation as characters: the things that a scribe changes one at a time.

A locus gives up to three, for its letters, its case and its punctuation, so that a new comma
does not hide an inherited error. Each omitted or added run of words gives one more.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.copying.spelling import Kind, kinds_of_wording, split_reading
from mdltable.table.collation import LACUNA, OMISSION, Collation
from mdltable.table.gaps import runs
from mdltable.tune import T

UNKNOWN, AT_HOME = -1, -2
ROW = np.dtype(
    [
        (name, np.int64)
        for name in ("start", "length", "character", "home", "plain", "state", "group")
    ]
)
# Readings that only one witness has share states, this many for each kind, and so do readings
# past the commonest `MOST_STATES`.
SHARED_STATES, MOST_STATES = T("xs", 4), 24
N_PROBES = 128
RIVAL_SHARE = T("rival", 0.04)


class Tier(IntEnum):
    """The part of the text that a character describes."""

    WORDING = 0
    CASE = 1
    PUNCTUATION = 2
    OMISSIONS = 3
    # Probes stand in for the chances that scribes had to make a new reading, and did not take.
    SUBSTANTIVE_PROBES = 4
    ACCIDENTAL_PROBES = 5


# Each scribe has one pair of rates for substantive readings, and one for accidentals.
RATE_GROUP = np.array(T("groups", [0, 1, 1, 0, 0, 1]))
N_GROUPS = int(RATE_GROUP.max()) + 1


@dataclass(frozen=True, eq=False)
class Layer:
    """The characters of one tier. State 0 is always the commonest: the home state.

    Attributes
    ----------
    states
        int8, witnesses × characters; `UNKNOWN` where a witness says nothing.
    locus
        Where each character starts.
    kinds, privates
        Characters × states: the `Kind` of each state, or -1 for none; and how many readings
        that no two witnesses share the state stands for.
    bits
        The cost of telling apart readings that share a state.
    """

    states: Ints
    locus: Ints
    kinds: Ints
    privates: Ints
    bits: float = 0.0


@dataclass(frozen=True, eq=False)
class Runs:
    """Runs of words that some witnesses omit, or add, against the majority."""

    usually_empty: Bools
    loci: list[Ints]


@dataclass(frozen=True, eq=False)
class Characters:
    """All characters, laid out so that kernels run along contiguous memory.

    A vector over states begins with every character's home state, then has state 1 of those that
    have one, and so on. Each of `rows` is one state of a stretch of characters.

    Attributes
    ----------
    states
        int8, witnesses × characters.
    locus, tier, weight
        Of each character.
    rows
        Of each row: where it starts in a vector, its first character, its length, its rate
        group and its state.
    place
        Characters × states: the place in a vector, or -1.
    owner, kind, privates
        Of each place in a vector; see `Layer`.
    reading_place
        Tiers × readings: the place of each of the collation's readings, or -1.
    runs, run_characters
        The runs, and the character of each.
    """

    states: Ints
    locus: Ints
    tier: Ints
    weight: Floats
    rows: Ints
    place: Ints
    owner: Ints
    role: Ints
    plain: Ints
    kind: Ints
    privates: Ints
    reading_place: Ints
    runs: Runs
    run_characters: Ints
    shared_state_bits: float

    @property
    def group(self) -> Ints:
        """The rate group of each character."""
        return RATE_GROUP[self.tier]


def characters_of(collation: Collation, weights: Floats | None = None) -> Characters:
    """Split a collation into characters, leaving out those on which all witnesses agree."""
    codes = collation.codes
    present = codes != LACUNA
    reading = np.where(present, codes + collation.starts[:-1].astype(np.int32), -1)
    counts = np.bincount(reading[present], minlength=len(collation.readings))
    locus = np.repeat(np.arange(codes.shape[1]), np.diff(collation.starts))
    word, words = pd.factorize(collation.readings)
    parts = np.array([split_reading(text) for text in words], dtype=object)
    written = (collation.readings != OMISSION) & (counts > 0)

    layers, lookups = [], []
    for tier in Tier.WORDING, Tier.CASE, Tier.PUNCTUATION:
        part, values = pd.factorize(parts[:, tier])
        layer, character, state = _word_layer(
            tier, reading, written, locus, counts, part[word], values
        )
        layers.append(layer)
        lookups.append((character, state))
    omissions, found = _run_layer(np.append(~written, False)[reading], present)
    layers += [omissions, *[_probe_layer(present)] * 2]
    return _lay_out(layers, lookups, found, np.ones(codes.shape[1]) if weights is None else weights)


def _word_layer(
    tier: Tier, reading: Ints, written: Bools, locus: Ints, counts: Ints, part: Ints, values: Ints
) -> tuple[Layer, Ints, Ints]:
    """A tier of the words, with the character and the state of each reading."""
    form = np.full(len(locus), -1)
    form[written], keys = pd.factorize(locus[written] * len(values) + part[written])
    forms = pd.DataFrame({"locus": keys // len(values), "value": values[keys % len(values)]})
    forms["count"] = np.bincount(form[written], counts[written], len(forms))
    forms = forms.sort_values(["locus", "count"], ascending=[True, False], kind="stable")
    rank = forms.groupby("locus").cumcount()
    kind = np.full(len(forms), Kind.CASE if tier == Tier.CASE else Kind.PUNCTUATION)
    if tier == Tier.WORDING:
        value = forms["value"].to_numpy(dtype=object)
        usual = value[np.arange(len(forms)) - rank]
        kind[:] = Kind.SUBSTITUTION
        kind[rank > 0] = kinds_of_wording(value[rank > 0], usual[rank > 0])
    forms = forms.assign(rank=rank, kind=kind)[forms["locus"].duplicated(keep=False)]

    rare = ((forms["count"] == 1) & (forms["rank"] > 0)) | (forms["rank"] >= MOST_STATES)
    turn = forms[rare].groupby(["locus", "kind"]).cumcount() % SHARED_STATES
    label = (MOST_STATES + forms["kind"] * SHARED_STATES + turn).where(rare, forms["rank"])
    state = label.groupby(forms["locus"]).rank(method="dense").to_numpy(dtype=np.int64) - 1
    character, loci = pd.factorize(forms["locus"].to_numpy())
    shape = len(loci), state.max(initial=1) + 1
    kinds, privates, holders = np.full(shape, -1), np.zeros(shape, int), np.zeros(shape)
    kinds[character, state] = forms["kind"]
    np.add.at(privates, (character, state), rare.to_numpy())
    np.add.at(holders, (character, state), forms["count"].to_numpy())
    bits = float(forms["count"] @ np.log2(holders[character, state] / forms["count"]))

    lookup = np.full((2, len(keys) + 1), -1)
    lookup[:, forms.index] = character, state
    of_reading = lookup[:, form]
    states = np.append(of_reading[1], UNKNOWN).astype(np.int8)[reading[:, loci]]
    return Layer(states, loci, kinds, privates, bits), of_reading[0], of_reading[1]


def _run_layer(empty: Bools, present: Bools) -> tuple[Layer, Runs]:
    """One character for each distinct run (simple indel coding; Simmons and Ochoterena, 2000).

    A witness says nothing of a run that lies inside a longer one of its own, or in a lacuna.
    """
    usually_empty = 2 * empty.sum(axis=0) > present.sum(axis=0)
    columns, loci = [np.zeros((len(empty), 0), np.int8)], []
    written = np.flatnonzero(~usually_empty)
    added = present & ~empty & usually_empty
    for places, departs in (written, empty[:, written]), (np.arange(empty.shape[1]), added):
        witness, start, stop = runs(departs)
        run, keys = pd.factorize(start * (len(places) + 1) + stop, sort=True)
        start, stop = np.divmod(keys, len(places) + 1)
        follows = np.zeros((len(empty), len(places) + 1), np.int32)
        np.cumsum(present[:, places] & ~departs, axis=1, out=follows[:, 1:])
        states = np.where(follows[:, stop] > follows[:, start], 0, UNKNOWN).astype(np.int8)
        states[witness, run] = 1
        columns.append(states)
        loci += [places[first:last] for first, last in zip(start, stop, strict=True)]
    states = np.hstack(columns)
    privates = np.zeros((len(loci), 2), int)
    privates[:, 1] = np.count_nonzero(states == 1, axis=0) == 1
    starts = np.array([places[0] for places in loci], dtype=np.int64)
    layer = Layer(states, starts, np.full((len(loci), 2), Kind.OMISSION), privates)
    return layer, Runs(usually_empty, loci)


def _probe_layer(present: Bools) -> Layer:
    """Characters that never vary, spread along the text, of which each witness has its share."""
    n_probes = min(N_PROBES, present.shape[1])
    starts = np.arange(n_probes) * present.shape[1] // n_probes
    shares = np.add.reduceat(present, starts, axis=1, dtype=float)
    shares /= np.diff(starts, append=present.shape[1])
    has = np.diff(np.round(np.cumsum(shares, axis=1)), axis=1, prepend=0) > 0
    states = np.where(has, 0, UNKNOWN).astype(np.int8)
    return Layer(states, starts, np.full((n_probes, 2), Kind.UNSEEN), np.zeros((n_probes, 2), int))


def _lay_out(
    layers: list[Layer], lookups: list[tuple[Ints, Ints]], found: Runs, weights: Floats
) -> Characters:
    """Sort the characters by rate group, and within it from most states to fewest."""
    sizes = [len(layer.locus) for layer in layers]
    offsets = np.cumsum([0, *sizes])
    tier = np.repeat(np.arange(len(layers)), sizes)
    width = max(layer.kinds.shape[1] for layer in layers)
    kinds, privates = np.full((len(tier), width), -1), np.zeros((len(tier), width), int)
    for layer, start, stop in zip(layers, offsets, offsets[1:], strict=False):
        kinds[start:stop, : layer.kinds.shape[1]] = layer.kinds
        privates[start:stop, : layer.kinds.shape[1]] = layer.privates
    states = np.hstack([layer.states for layer in layers])
    first, second = (np.count_nonzero(states == state, axis=0) for state in (0, 1))
    sole_rival = np.count_nonzero(kinds >= 0, axis=1) == 2
    disputed = (second > RIVAL_SHARE * first) & ((privates[:, 1] == 0) | (sole_rival & T("alld", False)))
    disputed |= (kinds[:, 1] == Kind.UNSEEN) & T("pd", True)
    block = 2 * RATE_GROUP[tier] + disputed
    order = np.lexsort((-np.count_nonzero(kinds >= 0, axis=1), block))
    renumbered = np.argsort(order)
    kinds, privates, tier, block = kinds[order], privates[order], tier[order], block[order]

    state, owner = np.nonzero(kinds.T >= 0)
    place = np.full(kinds.shape, -1)
    place[owner, state] = np.arange(len(owner))
    _, first, length = np.unique(
        state * 2 * N_GROUPS + block[owner], return_index=True, return_counts=True
    )
    rows = np.zeros(len(first), ROW)
    rows["start"] = rows["plain"] = first
    rows["character"] = rows["home"] = owner[first]
    rows["length"], rows["state"], rows["group"] = length, state[first], block[owner[first]] // 2
    rivals = rows[block[rows["character"]] % 2 == 1]
    rivals["start"] = len(owner) + np.cumsum(rivals["length"]) - rivals["length"]
    homes = rivals[rivals["state"] == 0]
    rivals["home"] = homes["start"][np.searchsorted(homes["character"], rivals["character"])]
    rivals["state"] = np.where(rivals["state"] < 2, 1 - rivals["state"], rivals["state"])
    rivals["plain"] = place[rivals["character"], rivals["state"]]
    role = np.concatenate([np.arange(len(owner)), np.flatnonzero(block[owner] % 2 == 1)])
    rows = np.concatenate([rows, rivals])

    reading_place = np.full((len(lookups), len(lookups[0][0])), -1)
    for row, (character, own), offset in zip(reading_place, lookups, offsets, strict=False):
        varies = character >= 0
        row[varies] = place[renumbered[character[varies] + offset], own[varies]]
    locus = np.concatenate([layer.locus for layer in layers])[order]
    return Characters(
        states=np.ascontiguousarray(states[:, order]),
        locus=locus,
        tier=tier,
        weight=weights[locus],
        rows=rows,
        place=place,
        owner=owner,
        role=role,
        plain=np.concatenate([np.arange(row["length"]) + row["plain"] for row in rows]),
        kind=kinds[owner, state],
        privates=privates[owner, state],
        reading_place=reading_place,
        runs=found,
        run_characters=renumbered[offsets[Tier.OMISSIONS] : offsets[Tier.OMISSIONS + 1]],
        shared_state_bits=sum(layer.bits for layer in layers),
    )
