"""The layers of a collation, laid out so that kernels run along contiguous memory.

Every character has a *home* state: the reading that the tradition began with. It is the commonest
state, unless the second is *disputed*. Then both are tried, and the vectors hold the character
twice, the second time with those two states in each other's roles.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdltable.arrays import Floats, Ints, Records
from mdltable.codes.stemmata.copying.layers import (
    N_GROUPS,
    SUBSTANTIVE,
    Layer,
    Runs,
    Words,
    probe_layer,
    run_layer,
)
from mdltable.codes.stemmata.copying.spelling import Kind
from mdltable.table.collation import Collation

# A row is one state of a stretch of characters. `character` is the first of them. `start`, `home`
# and `plain` are places in a vector: its own, its home state's, and its state's first.
ROW = np.dtype(
    [(name, int) for name in ("start", "length", "character", "home", "plain", "state", "group")]
)
# The least that a disputed state has of the commonest one's witnesses.
RIVAL_SHARE = 0.04


@dataclass(frozen=True, eq=False)
class Characters:
    """All the characters of a collation.

    A vector over states begins with every character's state 0, then has state 1 of those that have
    one, and so on. These are the *plain* places. The disputed characters then follow once more.

    Attributes
    ----------
    states
        int8, witnesses × characters.
    locus, group, weight, disputed
        Of each character.
    place
        Characters × states: the plain place, or -1.
    owner, kind, privates
        Of each plain place: its character, and see `Layer`.
    role, plain
        Of each place: the plain one whose role it plays, and the one with the same state.
    reading_place
        Layers × readings: the plain place of each of the collation's readings, or -1.
    runs, run_characters
        The runs, and the character of each.
    """

    states: Ints
    locus: Ints
    group: Ints
    weight: Floats
    disputed: Ints
    rows: Records
    place: Ints
    owner: Ints
    kind: Ints
    privates: Ints
    role: Ints
    plain: Ints
    reading_place: Ints
    runs: Runs
    run_characters: Ints
    shared_state_bits: float


def characters_of(collation: Collation, weights: Floats) -> Characters:
    """Split a collation into characters, leaving out those on which all witnesses agree."""
    words = Words(collation)
    omissions, runs = run_layer(words.empty, words.present)
    layers = [omissions, *words.layers()]
    groups = np.unique(np.concatenate([[SUBSTANTIVE], *(layer.group for layer in layers)]))
    layers += [probe_layer(words.present, group) for group in groups]

    states = np.hstack([layer.states for layer in layers])
    locus, group = (np.hstack([getattr(x, name) for x in layers]) for name in ("locus", "group"))
    kinds = _stacked([layer.kinds for layer in layers], -1)
    privates = _stacked([layer.privates for layer in layers], 0)
    first, second = (np.count_nonzero(states == state, axis=0) for state in (0, 1))
    # Two witnesses have nothing but private readings, and neither has the better claim.
    disputed = (second > RIVAL_SHARE * first) & ((privates[:, 1] == 0) | (first == 1))
    disputed |= kinds[:, 1] == Kind.UNSEEN

    block = 2 * group + disputed
    order = np.lexsort((-np.count_nonzero(kinds >= 0, axis=1), block))
    state, owner = np.nonzero(kinds[order].T >= 0)
    place = np.full(kinds.shape, -1)
    place[owner, state] = np.arange(len(owner))
    rows = _rows(state, owner, block[order], place)
    renumbered = np.split(np.argsort(order), np.cumsum([len(layer.locus) for layer in layers]))
    return Characters(
        states=np.ascontiguousarray(states[:, order]),
        locus=locus[order],
        group=group[order],
        weight=weights[locus[order]],
        disputed=np.flatnonzero(disputed[order]),
        rows=rows,
        place=place,
        owner=owner,
        kind=kinds[order[owner], state],
        privates=privates[order[owner], state],
        role=np.append(np.arange(len(owner)), np.flatnonzero(disputed[order[owner]])),
        plain=np.concatenate([row["plain"] + np.arange(row["length"]) for row in rows]),
        reading_place=_reading_places(layers, renumbered, place),
        runs=runs,
        run_characters=renumbered[0],
        shared_state_bits=sum(layer.bits for layer in layers),
    )


def _stacked(tables: list[Ints], fill: int) -> Ints:
    width = max(table.shape[1] for table in tables)
    return np.vstack(
        [
            np.pad(table, ((0, 0), (0, width - table.shape[1])), constant_values=fill)
            for table in tables
        ]
    )


def _rows(state: Ints, owner: Ints, block: Ints, place: Ints) -> Records:
    """A row for each state of each block: a rate group's undisputed characters, or its disputed."""
    key = state * 2 * N_GROUPS + block[owner]
    _, first, length = np.unique(key, return_index=True, return_counts=True)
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
    return np.concatenate([rows, rivals])


def _reading_places(layers: list[Layer], renumbered: Sequence[Ints], place: Ints) -> Ints:
    places = []
    for layer, characters in zip(layers, renumbered, strict=False):
        if layer.of_reading is not None:
            character, state = layer.of_reading
            found = place[np.append(characters, 0)[character], state]
            places.append(np.where(character >= 0, found, -1))
    return np.array(places)
