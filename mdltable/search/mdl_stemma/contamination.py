"""Giving copies a second exemplar, and taking it away, where that shortens the code."""

from collections.abc import Iterator

import numpy as np

from mdltable.arrays import Ints
from mdltable.codes.copying.genealogy import Genealogy
from mdltable.codes.copying.messages import BELIEF, UP
from mdltable.parallel import progress
from mdltable.search.mdl_stemma.climbing import sweep
from mdltable.search.mdl_stemma.constraints import Constraints
from mdltable.search.mdl_stemma.suspects import Suspect, can_blend, is_copy, suspects
from mdltable.tune import T

N_DONORS, LEAST_SHARED = T("donors", 3), T("shared", 5)
# A second exemplar that falls short by fewer nats may still pay once its surroundings adapt; one
# that is ahead by more needs no trial of its own.
PROMISING, SURE = T("promising", 9.0), 25.0
MOST_ROUNDS = 3


def contaminate(
    tree: Genealogy, constraints: Constraints, rng: np.random.Generator, n_trials: int
) -> Genealogy:
    """Add the sure second exemplars together, then try up to `n_trials` doubtful ones singly."""
    trials = _Trials(tree, constraints, rng)
    tried = set()
    for _ in range(MOST_ROUNDS):
        before = trials.tree
        found = suspects(trials.tree)
        sure = [suspect for suspect in found if suspect.promise > SURE]
        batches = [sure] if len(sure) > n_trials else []
        batches += [[suspect] for suspect in found if suspect[1:] not in tried]
        for batch in progress(batches[: n_trials + 1], "contamination"):
            tried.update(suspect[1:] for suspect in batch)
            trials.add(batch)
        trials.tree.refresh()
        if trials.tree is before:
            break
        trials.tree.learn(free=True)
        trials.measure()
    weakest = sorted(trials.tree.taps, key=lambda blend: trials.tree.blends[blend].lead)
    for blend in weakest[:n_trials]:
        if (
            blend in trials.tree.taps
            and trials.tree.blends[blend].lead < trials.tree.blend_nats + SURE
        ):
            trials.remove(blend)
    trials.tree.refresh()
    return trials.tree


class _Trials:
    """The best genealogy so far. A change is tried on a fork, which then adapts around it."""

    def __init__(self, tree: Genealogy, constraints: Constraints, rng: np.random.Generator) -> None:
        self.tree, self.constraints, self.rng = tree, constraints, rng
        self.measure()

    def measure(self) -> None:
        self.nats = sum(self.tree.nats().values())
        self.tree.refresh()

    def add(self, batch: list[Suspect]) -> None:
        tree, touched = self.tree, set()
        for _, copy, *exemplars in batch:
            if can_blend(tree, copy) and all(is_copy(tree, node) for node in exemplars):
                changed = tree.fork()
                around = _blend(changed, copy, *exemplars)
                if around and self.constraints.allow(changed):
                    tree, touched = changed, touched | around
        if touched:
            self._judge(tree, touched)

    def remove(self, blend: int) -> None:
        tree = self.tree.fork()
        exemplars = [tree.parent[tap] for tap in tree.taps[blend]]
        (copy,) = tree.children[blend]
        tree.attach(copy, exemplars[int(tree.blends[blend].taken.mean() > 0.5)])
        tree.drop_blend(blend)
        touched = {copy, *exemplars}
        for exemplar in exemplars:
            tree.prune(exemplar)
        self._judge(tree, touched)

    def _judge(self, tree: Genealogy, touched: set[int]) -> None:
        tree.refresh()
        tree.settle(free=True)
        for _ in range(2):
            touched = sweep(tree, touched, self.constraints, self.rng)
        tree.settle(free=True)
        if (nats := sum(tree.nats().values())) < self.nats:
            self.tree, self.nats = tree, nats


def _blend(tree: Genealogy, copy: int, first: int, second: int) -> set[int]:
    """Give a copy two exemplars. Returns the nodes around the change, or none if it cannot be.

    A copy that lies between its two exemplars looks like the ancestor of one. That branch is
    handed to the other exemplar.
    """
    parent, branches = tree.parent[copy], []
    for exemplar in first, second:
        branches += [child for child in tree.children[copy] if exemplar in tree.below(child)]
    if parent == tree.home and len(set(branches)) == 2:
        tree.attach(branches[0], parent, 1)
    for branch, other in zip(branches[::-1], (first, second), strict=False):
        if tree.parent[branch] == copy:
            tree.attach(branch, other if other not in tree.descendants(copy) else parent, 1)
    if tree.descendants(copy) & {first, second} or not tree.children[copy] and copy > tree.home:
        return set()
    if parent == tree.home and len(set(branches)) < 2:
        return set()
    blend = tree.add_blend(first, second)
    tree.attach(copy, blend, 1)
    around = {copy, parent, first, second, *branches, *tree.children[parent], *tree.taps[blend]}
    tree.prune(parent)
    tree.prune(copy)
    return around
