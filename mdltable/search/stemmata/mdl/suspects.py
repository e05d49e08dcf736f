"""Finding the copies that may have two exemplars, and which two."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.stemmata.copying import messages
from mdltable.codes.stemmata.copying.blend import blend_gains
from mdltable.codes.stemmata.copying.genealogy import Genealogy
from mdltable.codes.stemmata.copying.layers import SUBSTANTIVE
from mdltable.codes.stemmata.copying.messages import BELIEF, INSIDE, UP
from mdltable.codes.stemmata.copying.pedigree import NO_NODE
from mdltable.codes.stemmata.copying.rates import CHANGE, MENDING
from mdltable.parallel import progress
from mdltable.search.stemmata.mdl.moves import mismatches, possible_exemplars, sure_states

# The nodes among which exemplars are sought, and the pairs of them that are priced.
N_NEAR, N_PAIRS = 8, 2
N_SECTIONS = 8
# Roughly, the nats of a reading that neither exemplar has.
UNEXPLAINED = 4.0
# Each exemplar must explain this many readings that the other does not.
LEAST_EXPLAINED = 3
# A pair that falls short by fewer nats may still pay, once its surroundings have adapted.
PROMISING = 14.0
# See `least_lead`: nats in all, and for each substantive change in a mean copy.
LEAST_LEAD, LEAD_PER_CHANGE = 4.0, 0.25


class Suspect(NamedTuple):
    """A copy, two exemplars, and a guess at the nats that they save."""

    promise: float
    copy: int
    first: int
    second: int


def can_blend(tree: Genealogy, node: int) -> bool:
    """Whether the node is a copy with one exemplar, and there is room for another blend."""
    room = 2 * len(tree.taps) < tree.home
    return room and tree.is_copy(node) and tree.parent[node] not in tree.taps


def least_lead(tree: Genealogy) -> float:
    """The nats by which the words alone must favour two exemplars over either one.

    Scribes agree in accidentals by habit, and in words by chance: the more, the more they change.
    """
    changes = tree.edges["counts"][: tree.home, CHANGE, SUBSTANTIVE]
    return max(LEAST_LEAD, LEAD_PER_CHANGE * float(changes.mean()))


def suspects(tree: Genealogy) -> list[Suspect]:
    """The best pair for each copy that may repay one, the most promising first."""
    cost = tree.blend_nats + np.log(4 * len(tree.parent))
    copies = [node for node in tree.parent if can_blend(tree, node)]
    best = (max(_pairs(tree, copy), default=None) for copy in progress(copies, "suspects"))
    found = [pair._replace(promise=pair.promise - cost) for pair in best if pair]
    return sorted((pair for pair in found if pair.promise > -PROMISING), reverse=True)


def _pairs(tree: Genealogy, copy: int) -> Iterator[Suspect]:
    """Likely pairs of exemplars, with what each gains over the copy's present place."""
    parent, own = tree.parent[copy], sure_states(tree, copy)
    elders = _nearest(tree, own, parent, possible_exemplars(tree, copy))
    heirs = [child for child in tree.children[copy] if copy < tree.home and tree.is_copy(child)]
    near = np.append(elders, _nearest(tree, own, parent, np.array(heirs, dtype=np.int64)))
    if len(near) < 2:
        return
    nats, others = _pair_nats(tree, own, near), _Others(tree, copy)

    def likeliest(allowed: Bools, count: int) -> list[list[int]]:
        ranked = np.where(allowed, nats, np.inf).ravel()
        best = np.argsort(ranked, kind="stable")[:count]
        pairs = near[np.column_stack(np.divmod(best[ranked[best] < np.inf], len(near)))]
        return [pair for pair in pairs.tolist() if others.lead(*pair) > least_lead(tree) / 2]

    # A lost parent has been shaped to fit the copy, and an heir has its errors, so pairs with
    # either are ranked apart from the rest.
    with_parent, with_heir = (one[:, None] | one for one in (near == parent, np.isin(near, heirs)))
    plain = likeliest(with_parent & ~with_heir, 1) + likeliest(~with_parent & ~with_heir, N_PAIRS)
    for first, second in plain:
        gain = blend_gains(others.fit(second) - others.fit(first)).max()
        yield Suspect(gain + np.sum(others.fit(first) - others.fit(parent)), copy, first, second)
    for first, second in likeliest(with_heir, 1):
        # A place on the path between two nodes explains a mixture of them, but not stretches,
        # nor why the heir seems to mend so much.
        advantage, edge = others.fit(second) - others.fit(first), tree.edges[second]
        gains = blend_gains(advantage)
        stretches = gains.max() - max(gains[0].max(), advantage.sum(), 0)
        mends = np.sum(edge["counts"][MENDING] - edge["exposures"][MENDING])
        yield Suspect(stretches + max(mends, 0), copy, first, second)


def _nearest(tree: Genealogy, own: Ints, parent: int, nodes: Ints) -> Ints:
    """The nodes most like the text `own`, and those that share its departures from `parent`."""
    departs = np.flatnonzero((own >= 0) & (own != tree.texts[parent]))
    shared = (tree.texts[nodes[:, None], departs] == own[departs]) @ (1.0 + (own[departs] > 0))
    unlike = mismatches(tree, own, nodes)[0][nodes]
    ranks = np.lexsort((unlike, -shared))[: N_NEAR // 2], np.argsort(unlike, kind="stable")[:N_NEAR]
    return np.unique(nodes[np.concatenate(ranks)])


def _pair_nats(tree: Genealogy, own: Ints, near: Ints) -> Floats:
    """A rough cost of `own` given each pair, mixed throughout or by sections of the text."""
    unlike = (tree.texts[near] != own) & (own >= 0)
    telling = np.flatnonzero(unlike.any(axis=0))
    misses = unlike[:, telling].astype(np.float32)
    neither = misses @ misses.T
    only = neither.diagonal()[:, None] - neither + 1e-6
    choices = -only * np.log(only / (only + only.T))
    section = tree.characters.locus[telling] * N_SECTIONS // tree.n_loci
    by_section = misses @ (section[:, None] == np.arange(N_SECTIONS))
    stretched = UNEXPLAINED * np.minimum(by_section[:, None], by_section).sum(axis=2)
    nats = np.minimum(UNEXPLAINED * neither + choices + choices.T, stretched + N_SECTIONS / 2)
    return np.where(np.triu(np.minimum(only, only.T) >= LEAST_EXPLAINED), nats, np.inf)


class _Others:
    """What would be believed of other nodes if one copy and its descendants were unknown."""

    def __init__(self, tree: Genealogy, copy: int) -> None:
        self.tree, self.copy, self.chances = tree, copy, dict[int, Floats]()
        vectors, node = tree.vectors, copy
        self.up = change = vectors[copy, UP]
        if tree.parent[copy] == tree.home:
            self.up = tree.lifted(vectors[copy, INSIDE], tree.scribes.rates)
        self.beliefs: dict[int, Floats] = {}
        while (node := tree.parent[node]) != NO_NODE:
            self.beliefs[node] = self._without(vectors[node, BELIEF], change)
            if tree.parent[node] != NO_NODE:
                inside = self._without(vectors[node, INSIDE], change)
                change = vectors[node, UP] / tree.lifted(inside, tree.edges["rates"][node])

    def fit(self, node: int) -> Floats:
        """The log-likelihood of the copy at each locus, with this node as its exemplar."""
        return self.tree.by_locus(self._chances(node))

    def lead(self, first: int, second: int) -> float:
        """The nats by which the copy's words favour a blend over either exemplar."""
        words = self.tree.characters.group == SUBSTANTIVE
        odds = np.where(words, self._chances(second) / self._chances(first), 1)
        advantage = self.tree.by_locus(odds)
        return float(blend_gains(advantage).max() - max(advantage.sum(), 0))

    def _chances(self, node: int) -> Floats:
        if node not in self.chances:
            self.chances[node] = self.tree.agreement(self._belief(node), self.up)
        return self.chances[node]

    def _belief(self, node: int) -> Floats:
        tree, path = self.tree, [node]
        while path[-1] not in self.beliefs:
            if path[-1] == self.copy or tree.parent[path[-1]] == NO_NODE:
                return np.asarray(tree.vectors[node, BELIEF])
            path.append(tree.parent[path[-1]])
        for child in path[-2::-1]:
            cavity = self._without(self.beliefs[tree.parent[child]], tree.vectors[child, UP])
            belief = self.beliefs[child] = np.empty_like(cavity)
            rates = tree.edges["rates"][child]
            messages.push(cavity, rates, belief, tree.links, tree.rows, tree.table)
            tree.absorb(belief, tree.vectors[child, INSIDE])
        return self.beliefs[node]

    def _without(self, vector: Floats, message: Floats) -> Floats:
        rest = vector.copy()
        self.tree.absorb(rest, message, undo=True)
        return rest
