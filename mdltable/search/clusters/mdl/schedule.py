"""The order of the moves, and when to stop."""

import numpy as np

from mdltable.parallel import progress
from mdltable.search.clusters.mdl.moves import merge, seed, split
from mdltable.search.clusters.mdl.state import CROWD, State

_MOST_ROUNDS = 40
# A leap is tried with up to this many clusters, or this many values.
_FEW, _SMALL = 8, 50_000
_SWAPS = 6
# Once no more than this share of a crowd is left to try, another round would save too little.
_SPARED = 0.6
_SLIVER_ROWS = 5
_LEAP_BITS = 10.0


class Schedule:
    """Makes moves on one table. A small table gets more tries, which cost little."""

    def __init__(self, n_values: int, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.patience = int(np.clip(500_000 // n_values, 2, 5))
        self.split_steps = int(np.clip(600_000 // n_values, 4, 10))
        self.settle_steps = int(np.clip(200_000 // n_values, 2, 4))

    def spread(self, state: State, most: int) -> State:
        """Only split, up to `most` clusters, while that pays for at least a third of them."""
        for _ in progress(range(_MOST_ROUNDS), "clusters"):
            count = len(state)
            state = split(state.screened(), np.arange(count), most - count, 3, self.rng)
            state = self._settled(state)
            if len(state) >= most or 3 * len(state) < 4 * count:
                break
        return state

    def grow(self, state: State, most: int) -> State:
        """Split, merge and seed, up to `most` clusters, until that no longer lowers the total."""
        least, idle, at_rest = state.total, 0, False
        for _ in progress(range(_MOST_ROUNDS), "clusters"):
            parents = np.flatnonzero(state.tries < self.patience)
            spared = _SPARED * len(state) if len(state) > 2 * CROWD else 0
            if len(parents) <= spared or len(state) >= most or idle > self.patience:
                break
            count = len(state)
            state = split(state, parents, most - count, self.split_steps, self.rng)
            if at_rest and len(state) == count:
                continue
            state = merge(self._settled(state), 1).screened()
            state = self._settled(seed(state, most - len(state), self.rng))
            at_rest = len(state) == count
            least, idle = min(least, state.total), 0 if state.total < least - 1 else idle + 1
        # The last state stands even if an earlier total was lower: merges judge more strictly.
        return state

    def leap(self, state: State, most: int) -> State:
        """Grow; then, where it costs little, force more of them and grow again if that ends lower.

        Five lines may be shorter than the one flat that holds them, when no two halves are.
        """
        best, few = self.grow(state, most), most if state.table.values.size <= _SMALL else _FEW
        while len(best) <= few and (count := min(2 * len(best) + 3, most)) > len(best):
            state = self._thinned(self._forced(best, count).screened())
            if not _is_better(state, best) or not _is_better(state := self.grow(state, most), best):
                break
            if len(state) <= len(best):
                return state
            best = state
        return best

    def exactly(self, state: State, count: int) -> State:
        """`count` clusters, if the rows can fill them: grown, then traded a few at a time."""
        best = state = self._forced(self.grow(state, count), count).screened()
        for _ in progress(range(_SWAPS if count > 1 else 0), "trading clusters"):
            state = self._forced(self._forced(state, count + 1 + count // 4), count).screened()
            state = self._settled(state.reranked())
            best = min(best, state, key=lambda each: (_unfilled(each, count), each.total))
        return best

    def finish(self, state: State) -> State:
        """The state after a last look for outliers, and more steps of EM."""
        return state.screened().settled(3 * self.settle_steps, self.rng)

    def _thinned(self, state: State) -> State:
        """The shortest state on the way, while merges seem to pay."""
        best = state
        while len(fewer := merge(state, 1)) < len(state):
            state = self._settled(fewer).screened()
            best = min(state, best, key=lambda each: each.total)
        return best

    def _forced(self, state: State, count: int) -> State:
        """Make the best splits or merges, whether or not they pay, until there are `count`."""
        failures = 0
        while len(state) != count and failures < self.patience:
            before = len(state)
            if before > count:
                state = merge(state, count, forced=True)
            else:
                every, most = np.arange(before), min(count - before, 1 + before // 3)
                state = split(state, every, most, self.split_steps, self.rng, forced=True)
            state = self._settled(state)
            failures += abs(len(state) - count) >= abs(before - count)
        return state

    def _settled(self, state: State) -> State:
        return state.settled(self.settle_steps, self.rng)


def _is_better(leapt: State, before: State) -> bool:
    """Among so many forced clusters some gain a little by chance, so each must gain more."""
    return leapt.total < before.total - _LEAP_BITS * max(len(leapt) - len(before), 0) - 1


def _unfilled(state: State, count: int) -> tuple[int, int]:
    """How far the state is from `count` clusters, and how many of its own are mere slivers."""
    sizes = state.clusters.moments.sizes
    sliver = min(_SLIVER_ROWS, sizes.mean() / 10)
    return abs(len(state) - count), int(np.count_nonzero(sizes < sliver))
