"""Sorting the witnesses before the search: into texts, and into those that shape a tree or not."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mdltable.arrays import Ints
from mdltable.codes.stemmata.copying.kinship import fragmentary, related
from mdltable.codes.stemmata.copying.variants import reading_numbers
from mdltable.table.stemmata.collation import Collation
from mdltable.table.stemmata.constraints import Constraints
from mdltable.table.stemmata.sets import members_of


@dataclass(frozen=True, eq=False)
class Group:
    """The witnesses of one text.

    Attributes
    ----------
    core
        Those that shape its tree.
    duplicates
        For some of those, the others that have just the same readings.
    fragments
        Those too short to have a say.
    """

    core: list[int]
    duplicates: dict[int, list[int]]
    fragments: list[int]


def by_content(collation: Collation) -> Ints:
    """An order of the witnesses that their readings decide, and not their names."""
    word = np.append(pd.factorize(collation.readings, sort=True)[0] + 1, 0).astype(">u4")
    texts = [*map(bytes, word[reading_numbers(collation)])]
    return np.array(sorted(range(len(texts)), key=texts.__getitem__))


def groups_of(collation: Collation, given: Constraints) -> list[Group]:
    """A witness that a constraint names is in the core, with those that it is named with."""
    n, kin = len(collation.witnesses), related(collation)
    ties = [members_of(family) for family in given.families if family]
    ties += [[*pair] for pair in given.exemplars.items()]
    named = {*(each for tie in ties for each in tie), *members_of(given.outgroup), given.root}
    for tie in [*ties, *([[*range(n)]] if given.outgroup else [])]:
        kin[tie[0], tie] = kin[tie, tie[0]] = True
    short = fragmentary(collation) & [each not in named for each in range(n)]
    short &= kin[:, ~short].any(axis=1)

    groups, waiting = [], ~short
    while waiting.any():
        members = [int(waiting.argmax())]
        for member in members:
            waiting[member] = False
            members += (found := np.flatnonzero(kin[member] & waiting)).tolist()
            waiting[found] = False
        alike: dict[object, list[int]] = {}
        for member in sorted(
            members, key=lambda each: (given.dates.get(each, (np.inf,))[-1], each)
        ):
            key = member if member in named else collation.codes[member].tobytes()
            alike.setdefault(key, []).append(member)
        duplicates = {first: rest for first, *rest in alike.values() if rest}
        groups.append(Group(sorted(first for first, *_ in alike.values()), duplicates, []))
    for fragment in np.flatnonzero(short).tolist():
        max(groups, key=lambda group: kin[fragment, group.core].sum()).fragments.append(fragment)
    return groups
