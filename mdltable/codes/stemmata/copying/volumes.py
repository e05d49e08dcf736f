"""A collation cut into volumes, each small enough for its messages to fit in memory."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.stemmata.copying.characters import Characters, characters_of
from mdltable.codes.stemmata.copying.layers import MOST_STATES
from mdltable.table.collation import Collation

# Witnesses × states in one volume. With lost copies, each costs about 17 bytes.
VOLUME_SIZE = 50_000_000
# Volumes take turns at the text in stretches of this many loci, so each samples all of it.
STRETCH = 40


@dataclass(frozen=True, eq=False)
class Volume:
    """Some loci of a collation, which are sent with rates and habits of their own."""

    whole: Collation
    places: Ints
    weights: Floats

    @cached_property
    def collation(self) -> Collation:
        """The volume's loci alone."""
        complete = len(self.places) == len(self.whole.loci)
        return self.whole if complete else self.whole.take_loci(self.places)

    @cached_property
    def characters(self) -> Characters:
        """The characters of those loci."""
        return characters_of(self.collation, self.weights)


def volumes_of(collation: Collation, weights: Floats | None) -> list[Volume]:
    """The loci of positive weight: in one volume, unless the collation is very large."""
    weights = np.ones(len(collation.loci)) if weights is None else weights
    places = np.flatnonzero(weights > 0)
    n_states = np.minimum(np.diff(collation.starts)[places], MOST_STATES).sum() * 1.2
    n_volumes = min(int(len(collation.witnesses) * n_states // VOLUME_SIZE) + 1, len(places))
    stretch = max(min(STRETCH, len(places) // (4 * n_volumes)), 1)
    turn = np.arange(len(places)) // stretch % n_volumes
    chosen = [places[turn == volume] for volume in range(n_volumes)]
    return [Volume(collation, loci, weights[loci]) for loci in chosen]
