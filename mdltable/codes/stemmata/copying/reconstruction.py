"""Where parsimony puts each character's changes, and how readily each arises twice."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.characters import Characters
from mdltable.table.stemmata.forest import NO_PARENT, top_down
from mdltable.table.stemmata.parsimony import fewest_changes


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """The characters of every node of a forest. Each array is nodes × characters."""

    characters: Characters
    parents: Ints

    @cached_property
    def has(self) -> Bools:
        """Where a node has the variant."""
        codes = np.array([-1, 1, 0], np.int8)[self.characters.states.T]
        return np.asarray(fewest_changes(codes, self.parents) == 1)

    @cached_property
    def changed(self) -> Bools:
        """Where a node differs from its parent."""
        return np.asarray((self.has != self.has[self.parents]) & (self.parents >= 0)[:, None])

    @cached_property
    def attested(self) -> Bools:
        """Where a node or a descendant has evidence."""
        attested = np.zeros(self.has.shape, dtype=bool)
        attested[: self.characters.states.shape[1]] = self.characters.states.T != 0
        for node in reversed(top_down(self.parents)):
            if self.parents[node] != NO_PARENT:
                attested[self.parents[node]] |= attested[node]
        return attested

    @cached_property
    def again(self) -> Ints:
        """By character, the changes beyond the first."""
        return np.asarray(np.maximum(np.count_nonzero(self.changed, axis=0) - 1, 0))

    @cached_property
    def recurrence(self) -> Floats:
        """By character, the changes beyond the first that the others of its type foretell."""
        again, change, kind = self.again, self.characters.change, self.characters.type
        usual = np.bincount(change, again)[change] + constants.RECURRENCE[change]
        usual /= np.bincount(change)[change] + 1
        others = np.bincount(kind, again)[kind] - again + constants.POOLING * usual
        return np.asarray(others / (np.bincount(kind)[kind] - 1 + constants.POOLING))
