"""Giving copies a second exemplar, and taking it away, where that shortens the code."""

from collections.abc import Iterator

import numpy as np

from mdltable.arrays import Ints
from mdltable.codes.copying.blend import blend_gain
from mdltable.codes.copying.genealogy import Genealogy
from mdltable.codes.copying.messages import BELIEF, UP
from mdltable.parallel import progress
from mdltable.search.mdl_stemma.climbing import sweep
from mdltable.search.mdl_stemma.constraints import Constraints
from mdltable.search.mdl_stemma.moves import possible_exemplars, sure_states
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
        found = sorted(_candidates(trials.tree), reverse=True)
        sure = [(copy, donor) for gain, copy, donor in found if gain > SURE]
        batches = [sure] if len(sure) > n_trials else []
        batches += [[(copy, donor)] for _, copy, donor in found if (copy, donor) not in tried]
        for batch in progress(batches[: n_trials + 1], "contamination"):
            tried.update(batch)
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

    def add(self, pairs: list[tuple[int, int]]) -> None:
        tree, touched = self.tree.fork(), set()
        for copy, donor in pairs:
            if not _can_blend(tree, copy) or donor not in possible_exemplars(tree, copy):
                continue
            exemplar = tree.parent[copy]
            blend = tree.add_blend(exemplar, donor)
            tree.attach(copy, blend)
            if self.constraints.in_order(tree, {}):
                touched |= {copy, exemplar, donor, *tree.children[exemplar], *tree.taps[blend]}
            else:
                tree.attach(copy, exemplar)
                tree.drop_blend(blend)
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


def _can_blend(tree: Genealogy, node: int) -> bool:
    """Whether the node is a copy with one exemplar, and there is room for another blend."""
    if node not in tree.parent or tree.edges["generations"][node] <= 0:
        return False
    return tree.parent[node] not in tree.taps and 2 * len(tree.taps) < tree.home


def _candidates(tree: Genealogy) -> Iterator[tuple[float, int, int]]:
    """For each copy that might pay for a second exemplar: the nats saved, the copy, the donor."""
    cost = tree.blend_nats + np.log(4 * len(tree.parent))
    for copy in progress([node for node in tree.parent if _can_blend(tree, node)], "contamination"):
        donors = _likely_donors(tree, copy)
        if not len(donors):
            continue
        up = tree.vectors[copy, UP]
        alone = tree.by_locus(tree.agreement(tree.cavity(copy), up))
        gain, donor = max(
            (
                blend_gain(tree.by_locus(tree.agreement(tree.vectors[donor, BELIEF], up)) - alone),
                donor,
            )
            for donor in donors.tolist()
        )
        if gain > cost - PROMISING:
            yield gain - cost, copy, donor


def _likely_donors(tree: Genealogy, copy: int) -> Ints:
    """The nodes that share most of the copy's departures from its exemplar, and add few."""
    own, exemplar = sure_states(tree, copy), tree.texts[tree.parent[copy]]
    departs = np.flatnonzero((own >= 0) & (own != exemplar))
    places = possible_exemplars(tree, copy)
    shared = (tree.texts[np.ix_(places, departs)] == own[departs]) @ (1.0 + (own[departs] > 0))
    nearest = np.argsort(-shared, kind="stable")[: 8 * N_DONORS]
    nearest = nearest[shared[nearest] >= LEAST_SHARED]
    places, shared = places[nearest], shared[nearest]
    contrary = np.count_nonzero((tree.texts[places] != own) & (own == exemplar), axis=1)
    promise = (
        2 * shared
        + contrary * np.log((contrary + 1) / (contrary + shared / 2 + 1))
        + shared / 2 * np.log(shared / (shared + 2 * contrary))
    )
    return places[np.argsort(-promise, kind="stable")[:N_DONORS]]
