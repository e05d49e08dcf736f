"""What an editor knows of a stemma, checked against the collation and against itself."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from mdltable.errors import InputError, listing
from mdltable.table.numbering import as_text
from mdltable.table.stemmata.annotations import checked_dates, places_of
from mdltable.table.stemmata.collation import Collation
from mdltable.table.stemmata.sets import as_set, members_of


@dataclass(frozen=True, eq=False)
class Constraints:
    """Witnesses and loci are numbers here, and sets of witnesses are as in `sets`.

    Attributes
    ----------
    root
        The witness from which the others descend.
    dates
        The earliest and latest year of each dated witness.
    original
        The archetype's reading at some loci.
    families
        Each descends from one copy, from which no other witness does.
    outgroup
        This and the rest are the two families that the root has.
    exemplars
        The exemplar of some copies.
    ancestors, contamination
        Whether a witness may have copies, and whether a copy may have two exemplars.
    """

    root: int | None = None
    dates: Mapping[int, tuple[float, float]] = field(default_factory=dict)
    original: Mapping[int, str] = field(default_factory=dict)
    families: Sequence[int] = ()
    outgroup: int = 0
    exemplars: Mapping[int, int] = field(default_factory=dict)
    ancestors: bool = True
    contamination: bool = True

    @cached_property
    def elders(self) -> dict[int, int]:
        """For each witness that has any, the set of those that are surely older."""
        dated, (_, latest) = np.array([*self.dates]), np.reshape([*self.dates.values()], (-1, 2)).T
        older = {each: as_set(dated[latest < span[0]]) for each, span in self.dates.items()}
        return {witness: elders for witness, elders in older.items() if elders}

    @property
    def shapes_the_tree(self) -> bool:
        """Whether any constraint rules out some trees."""
        given = self.root is not None, self.elders, self.families, self.outgroup, self.exemplars
        return any(given) or not self.ancestors

    def all_families(self, everyone: int) -> list[int]:
        """The families among `everyone`, with the two that an outgroup makes, largest first."""
        sides = [self.outgroup, ~self.outgroup] if self.outgroup else []
        families = {family & everyone for family in (*self.families, *sides)} - {0, everyone}
        return sorted(families, key=lambda family: (-family.bit_count(), family))

    def among(self, members: Sequence[int]) -> "Constraints":
        """The constraints on these witnesses, which are numbered in this order."""
        number = {witness: place for place, witness in enumerate(members)}

        def kept(witnesses: int) -> int:
            return as_set(number[each] for each in members_of(witnesses) if each in number)

        pairs = (pair for pair in self.exemplars.items() if number.keys() >= {*pair})
        return replace(
            self,
            root=None if self.root is None else number.get(self.root),
            dates={number[each]: span for each, span in self.dates.items() if each in number},
            families=[*map(kept, self.families)],
            outgroup=kept(self.outgroup),
            exemplars={number[copy]: number[exemplar] for copy, exemplar in pairs},
        )

    def to_json(self, collation: Collation) -> dict[str, Any]:
        """The dates, readings and witnesses that were given, by name."""
        sigla = collation.witnesses.tolist()
        given = {
            "dates": {
                sigla[witness]: [year if np.isfinite(year) else None for year in span]
                for witness, span in self.dates.items()
            },
            "original": {str(collation.loci[locus]): word for locus, word in self.original.items()},
            "families": [[sigla[each] for each in members_of(family)] for family in self.families],
            "outgroup": [sigla[each] for each in members_of(self.outgroup)],
            "exemplars": {sigla[copy]: sigla[source] for copy, source in self.exemplars.items()},
        }
        return {name: value for name, value in given.items() if value}


def checked_constraints(
    collation: Collation,
    *,
    root: object = None,
    dates: Any = None,
    original: Any = None,
    families: Any = None,
    outgroup: Any = None,
    exemplars: Any = None,
    ancestors: bool = True,
    contamination: bool = True,
) -> Constraints:
    """The arguments of `stemma` as numbers. Any that cannot all hold are an error."""
    sigla = collation.witnesses
    if root is not None and str(root) not in sigla:
        raise InputError(f"root={str(root)!r} is no witness. Choose from {listing(sigla)}.")
    readings = _mapping("original", original, "each locus to its original reading")
    pairs = _mapping("exemplars", exemplars, "each copy to its exemplar")
    groups = [] if families is None else _listed(families)
    if any(not pd.api.types.is_list_like(group) for group in groups):
        raise InputError('families must be a list of lists of sigla, such as [["A", "B"]].')
    copies, sources = (places_of("exemplars", side, sigla) for side in (pairs, pairs.values()))
    loci = places_of("original", readings, collation.loci)
    constraints = Constraints(
        root=None if root is None else places_of("root", [root], sigla)[0],
        dates={} if dates is None else checked_dates(dates, sigla),
        original=dict(zip(loci, map(as_text, readings.values()), strict=True)),
        families=[as_set(places_of("families", group, sigla)) for group in groups],
        outgroup=as_set(
            places_of("outgroup", [] if outgroup is None else _listed(outgroup), sigla)
        ),
        exemplars=dict(zip(copies, sources, strict=True)),
        ancestors=ancestors,
        contamination=contamination,
    )
    if clash := next(iter(_clashes(constraints, collation)), None):
        raise InputError(f"The constraints contradict each other: {clash}. Drop or mend one.")
    return constraints


def _listed(value: Any) -> list[Any]:
    return [*value] if pd.api.types.is_list_like(value) else [value]


def _mapping(argument: str, value: Any, what: str) -> dict[Any, Any]:
    if value is not None and not isinstance(value, Mapping | pd.Series):
        raise InputError(f"{argument} must map {what}.")
    items = {} if value is None else dict(value.items())
    for key, item in items.items():
        if pd.api.types.is_list_like(item) or pd.isna(item):
            raise InputError(f"{argument}: {key!r} has {item!r}. It must map {what}.")
    return items


def _clashes(given: Constraints, collation: Collation) -> Iterable[str]:
    sigla, everyone = collation.witnesses, (1 << len(collation.witnesses)) - 1
    families, root = given.all_families(everyone), given.root

    def named(family: int) -> str:
        sides = {given.outgroup: "the outgroup", everyone ^ given.outgroup: "those not in outgroup"}
        return f"{sides.get(family, 'the family')} ({listing(sigla[members_of(family)])})"

    if given.outgroup == everyone:
        yield "outgroup has every witness"
    for one, other in combinations(families, 2):
        if one & other not in (0, other):
            yield f"{named(one)} overlaps {named(other)}"

    # Each witness's sure descendants, and the constraints that say so.
    below: dict[int, tuple[int, str]] = {}
    for copy, exemplar in given.exemplars.items():
        claim, line = f"exemplars makes {sigla[copy]!r} a copy of {sigla[exemplar]!r}", 1 << copy
        if copy == root:
            yield f"{claim}, and root={sigla[root]!r}"
        for family in (
            family for family in families if family >> copy & 1 > family >> exemplar & 1
        ):
            line |= family
            below[copy] = below.get(copy, (0, ""))[0] | family, f"{claim}, outside {named(family)}"
            if not given.ancestors or any(
                other != copy and family >> other & 1 > family >> source & 1
                for other, source in given.exemplars.items()
            ):
                yield f"{claim}, so {named(family)} has no one copy at its top"
        below[exemplar] = below.get(exemplar, (0, ""))[0] | line, claim
    for copy, exemplar in given.exemplars.items():
        seen, line = {copy}, below.get(copy, (0, ""))[0] | 1 << copy
        while exemplar not in seen:
            seen.add(exemplar)
            below[exemplar] = below[exemplar][0] | line, below[exemplar][1]
            if exemplar not in given.exemplars:
                break
            exemplar = given.exemplars[exemplar]
        else:
            yield f"exemplars runs in a circle through {listing(sigla[sorted(seen)])}"
    if root is not None:
        below[root] = everyone, f"root={sigla[root]!r}"
        for locus, reading in given.original.items():
            code = collation.codes[root, locus]
            if code >= 0 and collation.readings[collation.starts[locus] + code] != reading:
                yield f"{below[root][1]} lacks the original reading at {collation.loci[locus]!r}"

    for ancestor, (line, claim) in below.items():
        if not given.ancestors and everyone > 1:
            yield f"{claim}, and no witness may be an ancestor (see ancestors)"
        if older := line & given.elders.get(ancestor, 0):
            yield f"{claim}, and it is dated later than {listing(sigla[members_of(older)])}"
        for family in families:
            if family >> ancestor & 1 and line & ~family:
                yield f"{claim}, which has descendants outside {named(family)}"
