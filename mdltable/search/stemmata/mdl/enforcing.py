"""Editing a stemma as little as may be, so that every constraint holds in it."""

import numpy as np

from mdltable.table.stemmata.constraints import Constraints
from mdltable.table.stemmata.forest import (
    NO_PARENT,
    children_of,
    descendants,
    lineage,
    pruned,
    top_down,
)
from mdltable.table.stemmata.sets import members_of
from mdltable.table.stemmata.topology import Topology


class _Draft:
    """A forest that is being edited."""

    def __init__(self, parents: list[int], n_witnesses: int, given: Constraints) -> None:
        self.parents, self.n_witnesses, self.given = parents, n_witnesses, given

    def below(self) -> list[int]:
        """The witnesses at or below each node."""
        return descendants(np.array(self.parents), self.n_witnesses)

    def lost_above(self, node: int) -> int:
        """Put a new lost copy between a node and its exemplar."""
        self.parents.append(self.parents[node])
        self.parents[node] = len(self.parents) - 1
        return self.parents[node]

    def disown(self, witness: int, unwanted: int) -> None:
        """Move the copies that lead to `unwanted` beside the witness and its given exemplars."""
        below, exemplars = self.below(), self.given.exemplars
        line = [witness]
        for node in line:
            line += [copy for copy in exemplars if exemplars[copy] == node == self.parents[copy]]
        moved = [
            copy
            for copy, parent in enumerate(self.parents)
            if parent in line and copy not in line and below[copy] & unwanted
        ]
        while witness in exemplars and self.parents[witness] == exemplars[witness]:
            witness = exemplars[witness]
        if moved:
            twin = witness if witness == self.given.root else self.lost_above(witness)
            for copy in moved:
                self.parents[copy] = twin

    def gather(self, family: int) -> None:
        """Give a family a copy to itself, where most of it is."""
        if family in self.below():
            return
        for witness in members_of(family):
            self.disown(witness, ~family)
        below = self.below()
        pure = [bool(clade) and not clade & ~family for clade in below] + [False]
        tops = [node for node, parent in enumerate(self.parents) if pure[node] and not pure[parent]]
        if len(tops) > 1:
            common = self.lost_above(max(tops, key=lambda node: below[node].bit_count()))
            for node in tops:
                self.parents[node] = common

    def hang(self, copy: int, exemplar: int, dependants: int) -> None:
        """Put a witness under `exemplar`, or at the top, with all of `dependants` below it."""
        self.disown(copy, ~dependants if exemplar == NO_PARENT else 1 << exemplar)
        below = self.below()
        top = next(node for node in lineage(self.parents, copy) if not dependants & ~below[node])
        if top != copy:
            self.parents[copy], self.parents[top] = NO_PARENT, copy
        self.parents[copy] = exemplar


def enforced(topology: Topology, given: Constraints, barred_roots: int) -> Topology:
    """The stemma with its constraints met. No witness of `barred_roots` is left as a root."""
    n_witnesses = topology.n_witnesses
    if not (given.shapes_the_tree or barred_roots or topology.contamination):
        return topology
    draft = _Draft(topology.parents.tolist(), n_witnesses, given)
    trees = [clade for clade, above in zip(draft.below(), draft.parents, strict=True) if above < 0]
    families = [family for tree in trees for family in given.all_families(tree)]
    if given.root is not None and draft.parents[given.root] != NO_PARENT:
        draft.hang(given.root, NO_PARENT, next(tree for tree in trees if tree >> given.root & 1))
    for family in families:
        draft.gather(family)
    for copy in sorted(given.exemplars, key=lambda copy: _generation(copy, given)):
        exemplar = given.exemplars[copy]
        if draft.parents[copy] != exemplar:
            own = [family for family in families if family >> copy & 1 > family >> exemplar & 1]
            draft.hang(copy, exemplar, max(own, key=int.bit_count, default=1 << copy))
    unwanted = dict(given.elders) if given.ancestors else dict.fromkeys(range(n_witnesses), -1)
    below = draft.below()
    for witness in top_down(np.array(draft.parents)):
        if below[witness] & ~(1 << witness) & unwanted.get(witness, 0):
            draft.disown(witness, unwanted[witness])
    for family in families:
        draft.gather(family)
    for root in children_of(draft.parents)[NO_PARENT]:
        if barred_roots >> root & 1:
            draft.lost_above(root)

    kept: list[tuple[int, int]] = []
    for link in topology.contamination:
        kept += [link] * _may_lend(draft, kept, link, families, unwanted)
    parents, number = pruned(np.array(draft.parents), n_witnesses, [second for second, _ in kept])
    return Topology(
        parents, n_witnesses, [(int(number[second]), int(number[copy])) for second, copy in kept]
    )


def _generation(copy: int, given: Constraints) -> int:
    return 1 + _generation(given.exemplars[copy], given) if copy in given.exemplars else 0


def _may_lend(
    draft: _Draft,
    earlier: list[tuple[int, int]],
    link: tuple[int, int],
    families: list[int],
    unwanted: dict[int, int],
) -> bool:
    """Whether one more second exemplar makes no circle, and no descent that is forbidden."""
    second, copy = link
    sources = lineage(draft.parents, second)
    for source in sources:
        for lender in (lender for lender, borrower in earlier if borrower == source):
            sources += [each for each in lineage(draft.parents, lender) if each not in sources]
    if copy in sources or draft.parents[copy] in (second, NO_PARENT) or link in earlier:
        return False
    if not (families or unwanted):
        return True
    below = draft.below()
    heirs = descendants(np.array(draft.parents), draft.n_witnesses, earlier)[copy]
    barred = (
        unwanted.get(each, 0) | (~below[each] if below[each] in families else 0) for each in sources
    )
    return bool(below[copy]) and not any(heirs & each for each in barred)
