"""Finding the copies that have a second exemplar."""

from dataclasses import dataclass, replace

import numpy as np

from mdltable.arrays import Bools, Ints
from mdltable.codes.stemmata.copying.blend import Blend, Reconstruction, contamination_nats
from mdltable.codes.stemmata.copying.characters import Characters
from mdltable.search.stemmata.mdl import effort
from mdltable.table.forest import NO_PARENT, children_of, descendants
from mdltable.table.sets import as_rows

# Roughly what it costs a copy, in nats, to pass over a reading of its second exemplar.
PASSING_OVER = 0.4


@dataclass(frozen=True, eq=False)
class Mixture:
    """A copy, its two exemplars, and the blend of them."""

    copy: int
    main: int
    second: int
    blend: Blend

    @property
    def saved(self) -> float:
        """The nats that the blend saves."""
        return float(self.blend.saved.sum())


def mixtures_of(
    characters: Characters, parents: Ints, ancestors: bool, *, settled: bool
) -> list[Mixture]:
    """The second exemplars that save more than they cost, the best first.

    A copy of two exemplars is drawn to a place between them. So unless the stemma is `settled`,
    another main exemplar is tried too. A witness lends only if there may be `ancestors`.
    """
    texts, cost = Reconstruction.of(characters, parents), contamination_nats(len(parents))
    lenders = (np.arange(len(parents)) >= characters.states.shape[1]) | ancestors
    copies, found = children_of(parents.tolist()), []
    for copy in np.flatnonzero(parents != NO_PARENT).tolist():
        main, tried = int(parents[copy]), []
        for second in _sources(texts, copy, main, lenders & ~_reached(copies, copy), cost / 4):
            mains = [] if settled else _sources(texts, copy, second, ~_reached(copies, copy), 0)
            for other in {main, *mains[:1]}:
                tried.append(Mixture(copy, other, second, texts.blend(copy, other, second)))
        found += [
            each for each in sorted(tried, key=lambda each: -each.saved)[:1] if each.saved > cost
        ]
    kept = []
    for each in sorted(found, key=lambda each: -each.saved):
        each = replace(each, blend=texts.blend(each.copy, each.main, each.second))
        if each.saved > cost and not _reached(copies, each.copy)[each.second]:
            kept.append(each)
            texts = texts.without(each.blend)
            copies[each.second].append(each.copy)
    return kept


def unmixed(characters: Characters, parents: Ints, mixtures: list[Mixture]) -> Characters:
    """The characters, with what was borrowed unknown in those who inherit it."""
    states, n = characters.states.copy(), characters.states.shape[1]
    heirs = as_rows(descendants(parents, n), n)
    for mixture in mixtures:
        states[np.ix_(mixture.blend.borrowed, heirs[mixture.copy])] = 0
    return replace(characters, states=states)


def _reached(copies: list[list[int]], top: int) -> Bools:
    """The manuscripts that descend from `top`, and itself."""
    reached, line = np.zeros(len(copies) - 1, dtype=bool), [top]
    for node in line:
        line += [] if reached[node] else copies[node]
        reached[node] = True
    return reached


def _sources(texts: Reconstruction, copy: int, base: int, free: Bools, least: float) -> list[int]:
    """The manuscripts that best explain where a copy departs from `base`, by `least` nats or more."""
    innovated, weight = texts.innovated, texts.characters.events
    places = np.flatnonzero(innovated[copy] != innovated[base])
    price = -weight[places] * np.log(texts.change_chances(copy, base, 1.0, places))
    explained = np.where(free, (innovated[:, places] == innovated[copy, places]) @ price, 0)
    if explained.max() <= least:
        return []
    near = np.flatnonzero(explained >= 0.6 * explained.max())
    merit = explained[near] - PASSING_OVER * ((innovated[near] != innovated[base]) @ weight)
    # Of manuscripts with one text, a lost one is the safer claim.
    return [int(node) for node in near[np.lexsort((-near, -merit.round(6)))][: effort.SUSPECTS]]
