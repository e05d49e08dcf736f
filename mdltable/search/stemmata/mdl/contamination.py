"""Finding the copies that have a second exemplar."""

from dataclasses import dataclass, replace

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.stemmata.copying.blend import Blender, contamination_nats
from mdltable.codes.stemmata.copying.characters import Characters
from mdltable.codes.stemmata.copying.model import Model
from mdltable.codes.stemmata.copying.patterns import Patterns
from mdltable.codes.stemmata.copying.reconstruction import Reconstruction
from mdltable.search.stemmata.mdl import effort
from mdltable.search.stemmata.mdl.placing import landmarks
from mdltable.table.stemmata.sets import members_of
from mdltable.table.stemmata.topology import Topology


@dataclass(frozen=True, eq=False)
class Mixture:
    """A copy of two exemplars.

    Attributes
    ----------
    second, copy
        Their `landmarks`, which find them in any stemma.
    heirs, borrowed
        The witnesses that descend from the copy, and the characters that it took from the second.
    margin, spread
        The nats saved beyond their cost, and the standard error of that.
    """

    second: list[int]
    copy: list[int]
    heirs: list[int]
    borrowed: Ints
    margin: float
    spread: float


@dataclass(frozen=True, eq=False)
class _Suspect:
    """A copy, and the odds of its best single exemplar and of its best two."""

    copy: int
    lender: int
    alone: Floats
    main: Floats
    second: Floats

    def saved(self, blender: Blender, weight: Floats) -> Floats:
        return blender.blend(self.main, self.second, weight) - blender.alone(self.alone, weight)


def mixtures_of(
    model: Model, characters: Characters, patterns: Patterns, n_known: int, ancestors: bool
) -> list[Mixture]:
    """The second exemplars that save more than they cost, after `n_known` others.

    A witness lends only if there may be `ancestors`. No character is borrowed twice over.
    """
    tree, n = model.tree, model.tree.n_leaves
    if n < 4 or not patterns.n_variable:
        return []
    texts = Reconstruction(characters, tree.parents)
    blender = Blender(model, patterns, texts)
    patience = max(effort.SUSPECT_WORK // (2 * n * patterns.n_variable), effort.PATIENCE)
    cost = contamination_nats(2, n) - contamination_nats(1, n)
    suspects, misses, weight = [], 0, blender.weight.copy()
    for copy in _likeliest_first(model, texts, weight):
        nodes = np.sort(tree.outside(copy))
        suspect = _suspect(blender, copy, nodes[(nodes >= n) | ancestors])
        if (saved := suspect.saved(blender, weight).sum()) > cost:
            suspects.append((saved, suspect))
        elif (misses := misses + 1) >= patience:
            break

    topology, found, moving = Topology(tree.parents, n), list[Mixture](), 0
    for _, each in sorted(suspects, key=lambda pair: -pair[0]):
        saved, heirs = each.saved(blender, weight), tree.clades[each.copy]
        margin = float(saved.sum() - cost)
        # A copy that is out of its place seems to lend to both sides, until the next fit.
        if margin > 0 and tree.clades[each.lender] & ~moving:
            ends = landmarks(topology, heirs)[each.lender], landmarks(topology)[each.copy]
            borrowed, spread = blender.borrowed(each.main, each.second), np.linalg.norm(saved)
            found.append(Mixture(*ends, members_of(heirs), borrowed, margin, float(spread)))
            weight[borrowed], moving = 0, moving | heirs
    # The first few must also pay, together, for there being any.
    entry = 0 if n_known else contamination_nats(1, n) - cost
    gain = sum(each.margin for each in found)
    share = 1 - entry / gain if gain > entry else 0
    return [replace(each, margin=each.margin * share) for each in found if share]


def unmixed(characters: Characters, mixtures: list[Mixture]) -> Characters:
    """The characters, with what was borrowed unknown in those who inherit it."""
    states = characters.states.copy()
    for mixture in mixtures:
        states[mixture.borrowed[:, None], mixture.heirs] = 0
    return replace(characters, states=states)


def _likeliest_first(model: Model, texts: Reconstruction, weight: Floats) -> list[int]:
    """The copies, by how much of what they changed some one other manuscript has too."""

    def shared(copy: int) -> float:
        places = np.flatnonzero(texts.changed[copy])
        agreed = (texts.has[:, places] == texts.has[copy, places]) @ weight[places]
        return float(agreed[model.tree.outside(copy)].max())

    copies: list[int] = np.flatnonzero(model.copied[:-1] > effort.COPIED).tolist()
    return sorted(copies, key=shared, reverse=True)


def _suspect(blender: Blender, copy: int, nodes: Ints) -> _Suspect:
    """The best exemplars among the nodes and the edges above them. The two are found in turn."""
    odds, weight = blender.odds(copy), blender.patterns.pooled(blender.weight).astype(np.float32)

    def best(rows: Floats, partner: Floats | float, share: float) -> Ints:
        """The rows that do most for a blend in which they have this share."""
        return np.argsort(-np.log(share * rows + (1 - share) * partner) @ weight)[: effort.LENDERS]

    rows = odds[nodes]
    near, far = best(rows, 1.0, 1.0), best(rows, 1.0, 0.3)
    nodes = nodes[np.unique([near, far, best(rows, rows[far[0]], 0.3)])]
    # Each edge is tried at its foot, half way up, and at the quarters.
    above = np.append(blender.model.tree.parents[:-1], len(odds) - 1)
    height = np.array([0, 0.5, 0.25, 0.75], np.float32)[:, None, None]
    places = np.vstack(odds[nodes] + height * (odds[above[nodes]] - odds[nodes]))
    alone = places[best(places, 1.0, 1.0)[0]]
    alone = alone if np.log(alone) @ weight > 0 else np.ones_like(alone)

    places = places[: 2 * len(nodes)]
    second = best(places, alone, 0.3)[0]
    main = best(places, places[second], 0.7)[0]
    pairs = {(one, other) for one in (main, second) for other in best(places, places[one], 0.3)}
    tried = (
        _Suspect(copy, int(nodes[other % len(nodes)]), alone, places[one], places[other])
        for one, other in sorted({*pairs, (main, second)})
    )
    return max(tried, key=lambda each: each.saved(blender, blender.weight).sum())
