"""Characters laid out for the likelihood: each distinct one once, and each either way round."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mdltable.arrays import Floats, Ints
from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.characters import Characters
from mdltable.codes.stemmata.copying.pruning import CERTAIN

# The places in the text at which it is noted who is present.
N_PLACES = 24


@dataclass(frozen=True, eq=False)
class Patterns:
    """The distinct characters, and after them the invariant ones.

    An invariant pattern stands for the variants that no witness has, at one place in the text.
    Either reading of a pattern may be the older. So the arrays by *side* hold each pattern twice:
    first all with the variant as the innovation, then all with the other reading.

    Attributes
    ----------
    odds
        float32, witnesses × sides: the odds that the witness has the innovation.
    change, overruled
        By side: the change that makes the innovation, and whether the editor calls it original.
    of_character
        Each character's pattern.
    text_share
        For each invariant pattern, the share of the text that it stands for.
    """

    odds: Floats
    change: Ints
    overruled: Ints
    of_character: Ints
    text_share: Floats

    @property
    def n_variable(self) -> int:
        """The number of patterns before the invariant ones."""
        return len(self.change) // 2 - len(self.text_share)

    def pooled(self, weight: Floats) -> Floats:
        """The summed weight of each variable pattern's characters."""
        return np.bincount(self.of_character, weight, self.n_variable).astype(float)


def patterns_of(characters: Characters) -> Patterns:
    """Pool the characters that are alike, and add the invariant patterns."""
    marks = np.column_stack([characters.change, characters.original]).astype(np.int8)
    distinct, of_character = _distinct(np.hstack([characters.states, marks]))
    states, change, original = distinct[:, :-2], distinct[:, -2], distinct[:, -1]

    middles = (2 * np.arange(N_PLACES) + 1) / (2 * N_PLACES)
    loci = characters.locus if len(characters.locus) else np.arange(characters.present.shape[1])
    present, of_place = _distinct(characters.present.T[loci[(middles * len(loci)).astype(int)]])
    changes = np.union1d(change, constants.REVERSE[change])
    invariant = np.tile(-present.view(np.int8), (len(changes), 1))
    unseen, free = np.repeat(changes, len(present)), np.zeros(len(invariant), dtype=bool)

    sides = np.vstack([states, invariant, -states, invariant]).T
    return Patterns(
        odds=np.array([1, CERTAIN, 0], dtype=np.float32)[np.ascontiguousarray(sides)],
        change=np.concatenate([change, unseen, constants.REVERSE[change], unseen]),
        overruled=np.concatenate([original > 0, free, original < 0, free]),
        of_character=of_character,
        text_share=np.tile(np.bincount(of_place) / N_PLACES, len(changes)),
    )


def _distinct(rows: Ints) -> tuple[Ints, Ints]:
    """The distinct rows of a table of bytes, and the number of each row among them."""
    number = pd.factorize(np.fromiter(map(bytes, rows), object, len(rows)))[0]
    return rows[np.unique(number, return_index=True)[1]], number
