"""The loci of the texts aligned so far, with the spellings that each one holds."""

import numpy as np

from mdltable.arrays import Ints
from mdltable.jit import kernel

# The spellings kept for a locus. A further one is nearly always close to one of these.
KEPT = 12


class Profile:
    """A growing alignment. A locus keeps its name while others come and go around it.

    Attributes
    ----------
    names
        The name of each locus, in the order of the text.
    present
        The number of texts that have a word at each locus.
    spellings, counts
        Loci × `KEPT`: the spellings found there, commonest first, and how often each is.
    """

    def __init__(self) -> None:
        self.names, self.present = np.empty(0, np.int64), np.empty(0, np.int64)
        self.spellings, self.counts = np.empty((0, KEPT), np.int32), np.empty((0, KEPT), np.int32)
        self.n_texts = self._n_names = 0

    def add(self, text: Ints, path: Ints) -> Ints:
        """Add a text, and return the names of its words' loci.

        `path` holds 2·l + 1 for a word at locus l, and 2·l for one at a new locus before l.
        """
        new = path % 2 == 0
        loci = path // 2 + np.cumsum(new) - new
        if len(places := path[new] // 2):
            self.names = np.insert(self.names, places, self._n_names + np.arange(len(places)))
            self._n_names += len(places)
            self.present = np.insert(self.present, places, 0)
            self.spellings = np.insert(self.spellings, places, 0, axis=0)
            self.counts = np.insert(self.counts, places, 0, axis=0)
        self._count(text, loci, 1)
        return np.asarray(self.names[loci])

    def remove(self, text: Ints, names: Ints) -> None:
        """Take out a text, and the loci that it alone has."""
        self._count(text, self.places()[names], -1)
        if not self.present.all():
            kept = np.flatnonzero(self.present)
            self.names, self.present = self.names[kept], self.present[kept]
            self.spellings, self.counts = self.spellings.take(kept, 0), self.counts.take(kept, 0)

    def places(self) -> Ints:
        """The place in the text of the locus of each name."""
        places = np.empty(self._n_names, np.int64)
        places[self.names] = np.arange(len(self.names))
        return places

    def _count(self, text: Ints, loci: Ints, change: int) -> None:
        self.n_texts += change
        self.present[loci] += change
        _tally(text, loci, change, self.spellings, self.counts)


@kernel
def _tally(text: Ints, loci: Ints, change: int, spellings: Ints, counts: Ints) -> None:
    """Count each word in, or out, and keep its locus's spellings in order of their counts."""
    for word in range(len(text)):
        locus, slot = loci[word], 0
        while slot < KEPT and counts[locus, slot] and spellings[locus, slot] != text[word]:
            slot += 1
        if slot == KEPT or counts[locus, slot] + change < 0:
            continue
        count = counts[locus, slot] + change
        while 0 <= slot - change < KEPT and (count - counts[locus, slot - change]) * change > 0:
            spellings[locus, slot] = spellings[locus, slot - change]
            counts[locus, slot] = counts[locus, slot - change]
            slot -= change
        spellings[locus, slot], counts[locus, slot] = text[word], count
