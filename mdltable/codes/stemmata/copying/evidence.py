"""What each character says for or against each copy in a stemma."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.stemmata.copying.characters import Characters
from mdltable.codes.stemmata.copying.reconstruction import Reconstruction
from mdltable.table.stemmata.forest import NO_PARENT, children_of

# What is left of a reading's weight if, for want of witnesses, it may have arisen an edge away.
UNPLACED = 0.25


def character_evidence(characters: Characters, parents: Ints) -> tuple[Ints, Ints, Ints, Floats]:
    """Rows of: the copy, the manuscript that has the reading, the character, and the nats.

    A change speaks for the copy in which it arose, by the price of one more origin. It speaks as
    much against that copy's exemplar if it arose next door too: in the exemplar's own exemplar, or
    in a sister. Had the two been joined otherwise, once would have done.
    """
    texts = Reconstruction(characters, parents)
    n, copies = characters.states.shape[1], children_of(parents.tolist())
    changed = texts.changed
    price = characters.events * np.log1p(len(parents) / (texts.recurrence + texts.again))

    def witnessed(node: int, places: Ints, but: int = NO_PARENT) -> Ints:
        """How many of a manuscript's lines, and twice itself, vouch for its characters."""
        lines = np.array([copy for copy in copies[node] if copy != but], dtype=np.int64)
        agree = texts.has[np.ix_(lines, places)] == texts.has[node, places]
        own = 2 * (characters.states[places, node] != 0) if node < n else 0
        return np.asarray(own + np.sum(agree & texts.attested[np.ix_(lines, places)], axis=0))

    rows = [np.zeros((4, 0))]
    for node in np.union1d(np.flatnonzero(changed.any(axis=1)), parents[parents >= 0]).tolist():
        top = node
        while parents[top] >= n and len(copies[parents[top]]) == 1 and parents[parents[top]] >= 0:
            top = parents[top]
        if (fork := parents[top]) == NO_PARENT or (node >= n and len(copies[node]) == 1):
            continue
        places = np.flatnonzero(changed[node])
        outside = witnessed(fork, places, top) + ((parents[fork] >= 0) & ~changed[fork, places])
        sure = np.where((witnessed(node, places) > 1) & (outside > 1), 1, UNPLACED)
        rows.append(np.array([0 * places + node, 0 * places + node, places, price[places] * sure]))
        next_door = changed[[fork, *(each for each in copies[fork] if each != top)]].any(axis=0)
        for copy in copies[node]:
            places = np.flatnonzero(changed[copy] & next_door)
            rows.append(np.array([0 * places + node, 0 * places + copy, places, -price[places]]))
    *numbers, nats = np.hstack(rows)
    copy, bearer, character = np.array(numbers, dtype=np.int64)
    return copy, bearer, character, nats
