"""A stemma's shape alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from mdltable.arrays import Ints
from mdltable.table.stemmata.forest import descendants, tops


@dataclass(frozen=True, eq=False)
class Topology:
    """A rooted forest over numbered nodes: the witnesses in their order, then the lost ones.

    Attributes
    ----------
    parents
        Each node's main exemplar, or `NO_PARENT`.
    contamination
        Each (second exemplar, copy).
    """

    parents: Ints
    n_witnesses: int
    contamination: Sequence[tuple[int, int]] = ()

    @cached_property
    def clades(self) -> list[int]:
        """The set of witnesses at or below each node, by main exemplars."""
        return descendants(self.parents, self.n_witnesses)

    @cached_property
    def wholes(self) -> list[int]:
        """The set of witnesses in each node's tree."""
        return [self.clades[top] for top in tops(self.parents).tolist()]

    @property
    def heirs(self) -> list[int]:
        """As `clades`, by any exemplar."""
        if not self.contamination:
            return self.clades
        return descendants(self.parents, self.n_witnesses, self.contamination)
