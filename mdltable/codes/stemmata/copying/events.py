"""Counting what befalls each state along the edges of a reconstructed tradition."""

from dataclasses import dataclass

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.stemmata.copying.characters import Characters


@dataclass(frozen=True, eq=False)
class Events:
    """For each plain place, in the role that it plays under the likelier home.

    Attributes
    ----------
    arose, mended, met
        How often scribes wrote the state anew, mended it, and found it in their exemplars.
    mending_rate
        The geometric mean rate of mending of those who found it.
    source
        The place of the state from which it first arose.
    """

    arose: Ints
    mended: Ints
    met: Ints
    mending_rate: Floats
    source: Ints


def count_events(
    characters: Characters, home: Ints, before: Ints, after: Ints, told: Bools, mending: Floats
) -> Events:
    """Count over edges, given oldest first.

    Parameters
    ----------
    home
        Each character's likelier home state.
    before, after, told
        Edges × characters: the states at both ends, and whether any witness below can tell.
    mending
        Edges × rate groups.
    """
    owner, place, n_places = characters.owner, characters.place, len(characters.owner)
    before, after = (states ^ ((states < 2) & (home == 1)) for states in (before, after))

    edge, character = np.nonzero(told & (before != after))
    old, new = (place[character, states[edge, character]] for states in (before, after))
    source = owner.copy()
    arisen, first = np.unique(new, return_index=True)
    source[arisen] = np.where(arisen == owner[arisen], arisen, old[first])
    back = (new == character) | ((source[old] == new) & (source[new] != old))

    # Sources are kept as states, whatever the roles. The two that may be home have none.
    swapped = np.flatnonzero(home == 1)
    state = np.arange(n_places)
    state[swapped], state[place[swapped, 1]] = place[swapped, 1], swapped
    source = state[source]
    source[place[characters.disputed, :2]] = characters.disputed[:, None]

    edge, character = np.nonzero(told & (before > 0))
    found = place[character, before[edge, character]]
    met = np.bincount(found, minlength=n_places)
    rates = np.bincount(found, np.log(mending)[edge, characters.group[character]], n_places)
    return Events(
        arose=np.bincount(new[~back], minlength=n_places),
        mended=np.bincount(old[back], minlength=n_places),
        met=met,
        mending_rate=np.exp(rates / np.maximum(met, 1)),
        source=source,
    )
