"""How often each kind of change is made, made again, and mended."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mdltable.arrays import Floats
from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.patterns import Patterns

N_CHANGES = len(constants.Change)
# The step, in logs, of the differences from which a parabola is drawn, and the longest move.
STEP, STRIDE = 0.3, 1.0


@dataclass(frozen=True, eq=False)
class Habits:
    """By kind of change. See `pruning` for the first two.

    Attributes
    ----------
    logs
        The logs of recurrence and of fragility.
    expected
        Their prior means.
    count
        The number of variants that it made.
    """

    logs: Floats
    expected: Floats
    count: Floats

    def traits(self, patterns: Patterns) -> Floats:
        """The recurrence and the fragility of each side."""
        return np.exp(self.logs).astype(np.float32).take(patterns.change, axis=1)

    def penalties(self) -> Floats:
        """Minus the log prior density of each kind's habits, but for a constant."""
        spread = np.array([[constants.RECURRENCE_SPREAD], [constants.FRAGILITY_SPREAD]])
        return np.asarray(np.sum(((self.logs - self.expected) / spread) ** 2, axis=0) / 2)

    def nats(self) -> float:
        """The cost of the habits. Each of a kind's three is sent to within 1 / √count."""
        seen = np.maximum(self.count - constants.IMAGINED, 0)
        return float(np.sum(self.penalties() + 3 * np.log1p(seen) / 2))


# The log chance of each side of each pattern under some habits.
Pruner = Callable[[Habits], Floats]


def usual_habits(total_rate: float, sequences: bool) -> Habits:
    """The habits to start from, in a tree whose rates have this sum. Nobody mends a sequence."""
    fragility = constants.FRAGILITY * (1e-6 if sequences else 1)
    logs = np.log([constants.RECURRENCE / total_rate, fragility])
    return Habits(logs, logs, constants.IMAGINED)


def visible(patterns: Patterns, logs: Floats) -> Floats:
    """For each kind of change, the chance that a possible variant shows in some witness.

    Only those that show are in the collation, so this is divided out (Lewis, 2001).
    """
    invariant = slice(patterns.n_variable, len(logs) // 2)
    shows = patterns.text_share * -np.expm1(logs[invariant])
    return np.bincount(patterns.change[invariant], shows, N_CHANGES) + 1e-9


def side_logs(patterns: Patterns, habits: Habits, logs: Floats) -> Floats:
    """2 × patterns: the log chance that a variant has this pattern and lies this way round."""
    prior = np.log(habits.count / habits.count.sum() / visible(patterns, logs))
    overruling = constants.OVERRULING_NATS * patterns.overruled
    return np.asarray(logs + prior[patterns.change] - overruling).reshape(2, -1)


def pattern_weights(patterns: Patterns, habits: Habits, logs: Floats, weight: Floats) -> Floats:
    """`weight`, and after it the number of unseen variants that each invariant pattern implies."""
    shows = visible(patterns, logs)
    unseen = (habits.count - constants.IMAGINED) * (1 - shows) / shows
    change = patterns.change[patterns.n_variable : len(logs) // 2]
    return np.append(weight, unseen[change] * patterns.text_share).astype(np.float32)


def improved(habits: Habits, patterns: Patterns, weight: Floats, prune: Pruner) -> Habits:
    """One step of EM over which way round each pattern lies, with a Newton step for the habits."""
    logs, n = prune(habits), patterns.n_variable
    change = patterns.change.reshape(2, -1)[:, :n].ravel()
    for _ in range(2):
        sides = side_logs(patterns, habits, logs)[:, :n]
        shares = (np.exp(sides - np.logaddexp(*sides)) * weight).ravel()
        count = np.bincount(change, shares, N_CHANGES)
        habits = replace(habits, count=count + constants.IMAGINED)

    def merits(tried: Habits, logs: Floats) -> Floats:
        fit = np.bincount(change, shares * logs.reshape(2, -1)[:, :n].ravel(), N_CHANGES)
        return fit - count * np.log(visible(patterns, logs)) - tried.penalties()

    for row in np.eye(2)[:, :, None]:
        middle = merits(habits, prune(habits) if row[1] else logs)
        tried = (replace(habits, logs=habits.logs + way * STEP * row) for way in (-1, 1))
        low, high = (merits(each, prune(each)) for each in tried)
        step = STEP * (high - low) / 2 / np.maximum(2 * middle - low - high, 1e-3)
        habits = replace(habits, logs=habits.logs + row * np.clip(step, -STRIDE, STRIDE))
    return habits
