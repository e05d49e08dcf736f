"""The order of the moves, and when to stop."""

import numpy as np

from mdltable.parallel import progress
from mdltable.search.clusters.mdl.moves import merge, seed, split
from mdltable.search.clusters.mdl.state import State

_MOST_ROUNDS = 40
# A leap is tried with up to this many clusters, or this many values.
_FEW, _SMALL = 8, 50_000
_SWAPS = 6


class Schedule:
    """Makes moves on one table. A small table gets more tries, which cost little."""

    def __init__(self, n_values: int, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.patience = int(np.clip(500_000 // n_values, 2, 8))
        self.split_steps = int(np.clip(600_000 // n_values, 4, 15))
        self.settle_steps = int(np.clip(200_000 // n_values, 2, 6))

    def grow(self, state: State, most: int) -> State:
        """Split, merge and seed, up to `most` clusters, until that no longer lowers the total."""
        least, idle = state.total, 0
        for _ in progress(range(_MOST_ROUNDS), "clusters"):
            parents = np.flatnonzero(state.tries < self.patience)
            if not len(parents) or len(state) >= most or idle > self.patience:
                break
            state = split(state, parents, most - len(state), self.split_steps, self.rng)
            state = merge(self._settled(state), 1).screened()
            state = self._settled(seed(state, most - len(state), self.rng))
            least, idle = min(least, state.total), 0 if state.total < least - 1 else idle + 1
        return state

    def leap(self, state: State, most: int) -> State:
        """Grow; then, where it costs little, force more of them and grow again if that ends lower.

        Five lines may be shorter than the one flat that holds them, when no two halves are.
        """
        best, few = self.grow(state, most), most if state.table.values.size <= _SMALL else _FEW
        while len(best) <= few and (count := min(2 * len(best) + 3, most)) > len(best):
            state = self.grow(self._forced(best, count).screened(), most)
            if state.total >= best.total or len(state) <= len(best):
                return min(best, state, key=lambda each: each.total)
            best = state
        return best

    def exactly(self, state: State, count: int) -> State:
        """`count` clusters, if the rows can fill them: grown, then traded a few at a time."""
        best = state = self._forced(self.grow(state, count), count).screened()
        for _ in progress(range(_SWAPS if count > 1 else 0), "trading clusters"):
            state = self._forced(self._forced(state, count + 1 + count // 4), count).screened()
            state = self._settled(state.reranked())
            best = min(best, state, key=lambda each: (abs(len(each) - count), each.total))
        return best

    def finish(self, state: State) -> State:
        """The state after a last look for outliers, and more steps of EM."""
        return state.screened().settled(3 * self.settle_steps, self.rng)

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
