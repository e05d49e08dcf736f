"""Giving copies a second exemplar, and taking it away, where that shortens the code."""

from mdltable.codes.stemmata.copying.genealogy import Genealogy
from mdltable.parallel import progress
from mdltable.search.stemmata.mdl.climbing import Climber
from mdltable.search.stemmata.mdl.suspects import Suspect, can_blend, least_lead, suspects

# A suspect of more promise needs no trial of its own, if trials are scarce.
SURE = 25.0
MOST_ROUNDS, AMPLE_TRIALS = 3, 6


def contaminated(tree: Genealogy, climber: Climber, n_trials: int) -> Genealogy:
    """The genealogy with the second exemplars that pay. It comes and goes refreshed.

    Each round tries up to `n_trials` suspects singly, after the sure ones together if they are
    more than that.
    """
    best, tried = _Best(tree, climber), set[tuple[float, ...]]()
    for _ in progress(range(min(n_trials, MOST_ROUNDS)), "contamination"):
        before, found = best.tree, suspects(best.tree)
        sure = [suspect for suspect in found if suspect.promise > SURE]
        batches = [sure] if len(sure) > n_trials else []
        batches += [[suspect] for suspect in found if suspect[1:] not in tried][:n_trials]
        for batch in progress(batches, "trials"):
            tried.update(suspect[1:] for suspect in batch)
            best.try_blends(batch)
        for blend in sorted(best.tree.taps.keys() - before.taps.keys())[:n_trials]:
            best.try_turns(blend)
        best.tree.refresh()
        if best.tree is before:
            break
        best.try_learning(everywhere=n_trials >= AMPLE_TRIALS)
    return best.tree


class _Best:
    """The best genealogy so far. A change is tried on a fork, which first adapts around it."""

    def __init__(self, tree: Genealogy, climber: Climber) -> None:
        self.tree, self.climber = tree, climber
        self.nats, self.words_nats = tree.total_nats(), tree.words_nats()
        tree.refresh()

    def try_blends(self, batch: list[Suspect]) -> None:
        tree, touched = self.tree, set[int]()
        for _, copy, first, second in batch:
            if can_blend(tree, copy) and tree.is_copy(first) and tree.is_copy(second):
                changed = tree.fork()
                around = _blend(changed, copy, first, second)
                if around and self.climber.constraints.allow(changed):
                    tree, touched = changed, touched | around
        if touched:
            self._adapt(tree, touched)
            self._judge(tree)

    def try_turns(self, blend: int) -> None:
        """Try each exemplar as the mixed one instead, with the blend's copy as its source."""
        start = self.tree
        if blend not in start.taps:
            return
        exemplars, (copy,) = start.exemplars(blend), start.children[blend]
        for exemplar, other in exemplars, exemplars[::-1]:
            tree = start.fork()
            tree.attach(copy, other)
            tree.drop_blend(blend)
            if tree.is_copy(elder := tree.parent[exemplar]) and can_blend(tree, exemplar):
                around = _blend(tree, exemplar, elder, copy)
                if around and self.climber.constraints.allow(tree):
                    tree.prune(exemplar)
                    self._adapt(tree, around)
                    self._judge(tree)

    def try_learning(self, *, everywhere: bool) -> None:
        """Learn the traits afresh, and move again the nodes around the blends, or all."""
        tree = self.tree.fork()
        tree.learn(free=True)
        around = {tree.parent[tap] for tap in tree.blend_of} | tree.taps.keys()
        around |= {child for node in around for child in tree.children[node]}
        self._adapt(tree, set(tree.parent) if everywhere else around)
        self._judge(tree)
        self.tree.refresh()

    def _adapt(self, tree: Genealogy, touched: set[int]) -> None:
        tree.refresh()
        tree.settle(free=True)
        self.climber.sweep(tree, self.climber.sweep(tree, touched))
        tree.settle(free=True)

    def _judge(self, tree: Genealogy) -> None:
        least = least_lead(tree)
        while weak := [blend for blend in tree.taps if tree.mixtures[blend].lead < least]:
            if len(weak) == len(tree.taps) - len(self.tree.taps):
                return  # nothing new is left
            self._adapt(tree, {node for blend in weak for node in _unblend(tree, blend)})
        if (nats := tree.total_nats()) < self.nats:
            # Accidentals may help to pay for naming a second exemplar, but are no proof of one.
            words_nats = tree.words_nats()
            if len(tree.taps) <= len(self.tree.taps) or words_nats < self.words_nats:
                self.tree, self.nats, self.words_nats = tree, nats, words_nats


def _blend(tree: Genealogy, copy: int, first: int, second: int) -> set[int]:
    """Give a copy two exemplars. Returns the nodes around the change, or none if it cannot be.

    A copy that lies between its exemplars looks like the parent of one or both. Those move up.
    """
    parent = tree.parent[copy]
    heirs = [node for node in (first, second) if tree.parent[node] == copy]
    if parent == tree.home and len(heirs) < 2:
        return set()
    for heir, place in zip(heirs, [parent, first], strict=False):
        tree.attach(heir, place, 1)
    if tree.descendants(copy) & {first, second}:
        return set()
    blend = tree.add_blend(first, second)
    tree.attach(copy, blend, 1)
    around = {copy, parent, first, second, *tree.children[parent], *tree.taps[blend]}
    tree.prune(parent)
    return around


def _unblend(tree: Genealogy, blend: int) -> set[int]:
    """Leave a blend's copy its main exemplar alone. Returns the nodes around the change."""
    exemplars, (copy,) = tree.exemplars(blend), tree.children[blend]
    tree.attach(copy, exemplars[0])
    tree.drop_blend(blend)
    for exemplar in exemplars:
        tree.prune(exemplar)
    return {copy, *exemplars}
