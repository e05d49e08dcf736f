"""What is learned about each reading: how it pulls scribes, and how readily they mend it.

Each is one of a few levels, sent with an adaptive code for each kind of reading.
"""

from dataclasses import dataclass

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.copying import messages
from mdltable.codes.copying.characters import N_GROUPS, Characters, Tier
from mdltable.codes.copying.spelling import Kind
from mdltable.tune import T

# How often a reading is expected to arise in the whole tradition.
PULLS = np.array(T("pulls", [0.05, 0.12, 0.3, 0.7, 1.5, 3, 6, 12, 25, 50, 100]))
# The odds that a scribe mends it.
FRAGILITIES = np.array([0.005, 0.02, 0.05, 0.1, 0.17, 0.27, 0.4, 0.6, 0.9, 1.4, 2.2])
FIRST_PULL, FIRST_FRAGILITY = 0.3, T("f0", 0.17)


LINK = np.dtype([("state", np.uint32), ("source", np.uint32), ("character", np.uint32), ("pull", np.float32)])


@dataclass(frozen=True, eq=False)
class Events:
    """For each state, over the edges of a reconstruction: how often it arose, was mended, and not.

    `kept_odds` and `mended_odds` are the mean rates m of those edges.
    """

    arose: Floats
    mended: Floats
    kept: Floats
    rate: Floats
    source: Ints


@dataclass(frozen=True, eq=False)
class Habits:
    """Each state's pull and fragility, and what they cost."""

    pull: Floats
    fragility: Floats
    source: Ints
    nats: float

    @classmethod
    def usual(cls, characters: Characters) -> "Habits":
        """The starting guess."""
        n_states = len(characters.owner)
        return cls(np.full(n_states, FIRST_PULL), np.full(n_states, FIRST_FRAGILITY), characters.owner, 0.0)

    @classmethod
    def fitted(cls, characters: Characters, events: Events) -> "Habits":
        """The levels that make the events, and the levels themselves, cheapest."""
        n_states = len(characters.owner)
        pull, fragility, nats = np.zeros(n_states), np.zeros(n_states), 0.0
        variant = np.arange(n_states) >= len(characters.tier)
        for kind in Kind:
            chosen = variant & (characters.kind == kind)
            shared = np.flatnonzero(chosen & (characters.privates == 0))
            if kind == Kind.UNSEEN or not chosen.any():
                continue
            # A reading is only listed if it arose, so its count is a Poisson that is never 0.
            arose = np.append(np.maximum(events.arose[shared], 1), 1)[:, None]
            copies = np.append(np.ones(len(shared)), characters.privates[chosen].sum())
            levels, cost = _levels(arose * np.log(PULLS) - np.log(np.expm1(PULLS)), copies)
            pull[chosen] = PULLS[levels[-1]]
            pull[shared], nats = PULLS[levels[:-1]], nats + cost

            odds = events.rate[chosen, None] * FRAGILITIES
            mended, kept = events.mended[chosen, None], events.kept[chosen, None]
            fit = mended * np.log(odds) - (mended + kept) * np.log1p(odds)
            levels, cost = _levels(fit, np.ones(len(fit)))
            fragility[chosen], nats = FRAGILITIES[levels], nats + cost
        for group in range(N_GROUPS):
            own = variant & (characters.group[characters.owner] == group)
            unseen = own & (characters.kind == Kind.UNSEEN)
            pull[unseen] = 1.0
            fragility[unseen] = np.mean([FIRST_FRAGILITY, *fragility[own & ~unseen]])
        return cls(pull, fragility, events.source, nats)

    def sources(self, characters: Characters) -> Ints:
        """Pairs of places: a state that is not mended to the home state, and what it is mended to."""
        n_plain, n_characters = len(characters.owner), len(characters.tier)
        moved = np.flatnonzero(self.derived(characters))
        rival = np.full(n_plain, -1)
        rival[characters.plain[n_plain:]] = np.arange(n_plain, len(characters.plain))
        others = moved[rival[moved] >= 0]
        links = np.zeros(len(moved) + len(others), LINK)
        links["state"] = np.append(moved, rival[others])
        links["source"] = np.append(self.source[moved], rival[self.source[others]])
        both = np.append(moved, others)
        links["character"] = characters.owner[both]
        links["pull"] = self.pull[both] * T("boost", 4.0)
        return links

    def derived(self, characters: Characters) -> Ints:
        owner = characters.owner
        second = (characters.place[owner, 1] == np.arange(len(owner))) & np.isin(owner, characters.role[len(owner):])
        return (self.source >= len(characters.tier)) & (characters.tier[owner] == 0) & ~second & (characters.privates <= T("multi", 1)) & bool(T("src", 1))

    def table(self, characters: Characters) -> tuple[Floats, float]:
        """The kernels' table, and the log-chance that the listed readings arose at all."""
        n_characters, owner = len(characters.tier), characters.owner
        variant = np.arange(len(owner)) >= n_characters
        listed = variant & (characters.kind != Kind.UNSEEN)
        copies = np.maximum(characters.privates, 1)
        if T('xp', 0): self = Habits(np.where(copies > 1, 1.0, self.pull), self.fragility, self.source, 0)
        pull = np.where(listed, self.pull * copies, 0.0)
        weight = characters.weight.copy()
        # Each listed reading stands for this many chances of a like one that were not taken.
        untaken = weight[owner] * np.divide(
            pull, np.expm1(self.pull), where=listed, out=np.zeros(len(owner))
        )
        for group, tier in enumerate([Tier.SUBSTANTIVE_PROBES, Tier.ACCIDENTAL_PROBES][:N_GROUPS]):
            probes = characters.tier == tier
            weight[probes] = untaken[characters.group[owner] == group].sum() / probes.sum() / 0.05
        pull[variant & ~listed] = 0.05
        home = np.bincount(owner, pull) / np.bincount(owner, variant)
        pull[:n_characters] = home * T("homepull", 1.0)
        table = np.ones((messages.N_LINES, len(characters.role)), dtype=np.float32)
        pull = np.where(self.derived(characters), pull * T('stray', 0.005), pull)
        table[messages.PULL] = pull[characters.role]
        table[messages.FRAGILITY] = np.where(variant, self.fragility, 0.0)[characters.role]
        table[messages.TOTAL_PULL, :n_characters] = np.bincount(owner, pull)
        table[messages.WEIGHT, :n_characters] = weight
        arose = (copies * weight[owner]) @ np.log(
            -np.expm1(-self.pull), where=listed, out=np.zeros(len(owner))
        )
        rivals = characters.role[len(owner) :]
        homes = np.log(2) * weight[owner[rivals[listed[rivals]]]][np.unique(owner[rivals[listed[rivals]]], return_index=True)[1]].sum()
        return table, float(arose - untaken.sum() + homes)


def _levels(fit: Floats, copies: Floats) -> tuple[Ints, float]:
    """Choose a level for each row of log-likelihoods, with the cost of naming the levels.

    One level is the rule, and others are used where they pay for being exceptions.
    """
    from scipy.special import gammaln

    n_levels = fit.shape[1]
    tie_break = 1e-3 * np.abs(np.arange(n_levels) - n_levels // 3)
    counts = np.zeros(n_levels)
    counts[np.argmax(copies @ fit - tie_break)] = copies.sum()
    counts += T("exc", 0.01) * copies.sum()
    for _ in range(4):
        levels = np.argmax(fit + np.log(counts + 0.1), axis=1)
        counts = np.bincount(levels, copies, n_levels)
    total = gammaln(copies.sum() + 0.1 * n_levels) - gammaln(0.1 * n_levels)
    return levels, float(total - np.sum(gammaln(counts + 0.1) - gammaln(0.1)))
