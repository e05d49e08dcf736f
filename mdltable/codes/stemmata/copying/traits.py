"""What is learned about each reading: how it pulls scribes, and how readily they mend it.

Each is one of a few levels, sent with an adaptive code for each kind of reading.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdltable.arrays import Bools, Floats, Ints, Records
from mdltable.codes.stemmata.copying import messages
from mdltable.codes.stemmata.copying.characters import Characters
from mdltable.codes.stemmata.copying.events import Events
from mdltable.codes.stemmata.copying.layers import N_GROUPS, SUBSTANTIVE
from mdltable.codes.stemmata.copying.spelling import Kind

# How often a reading is expected to arise in the whole tradition.
PULLS = np.array([0.05, 0.12, 0.3, 0.7, 1.5, 3, 6, 12, 25, 50, 100])
# The odds that a middling scribe mends it.
FRAGILITIES = np.array([0.005, 0.02, 0.05, 0.1, 0.17, 0.27, 0.4, 0.6, 0.9, 1.4, 2.2])
FIRST_PULL, FIRST_FRAGILITY = 0.3, 0.17
PROBE_PULL = 0.05
# A reading that came from another error arises this much more from it, and less from the rest.
FROM_SOURCE, FROM_ELSEWHERE = 4.0, 0.005
# The pseudo-count of each level in the adaptive code.
LEVEL_PRIOR = 0.1


@dataclass(frozen=True, eq=False)
class Traits:
    """The pull, fragility and source of each plain place, and what the levels cost."""

    characters: Characters
    pull: Floats
    fragility: Floats
    source: Ints
    nats: float

    @classmethod
    def usual(cls, characters: Characters) -> "Traits":
        """The starting guess."""
        ones = np.ones(len(characters.owner))
        return cls(characters, FIRST_PULL * ones, FIRST_FRAGILITY * ones, characters.owner, 0.0)

    def refitted(self, events: Events) -> "Traits":
        """The levels that make the events, and the levels themselves, cheapest."""
        characters, listed, nats = self.characters, self.listed, 0.0
        pull, fragility = self.pull.copy(), self.fragility.copy()
        group = characters.group[characters.owner]
        weight = characters.weight[characters.owner]
        sort = characters.kind * N_GROUPS + group
        for chosen in (listed & (sort == one) for one in np.unique(sort[listed])):
            # A reading is only listed if it arose, so its count is a Poisson that is never 0.
            # Private readings arose once each, and share the last line.
            shared = np.flatnonzero(chosen & (characters.privates == 0))
            arose = np.append(np.maximum(events.arose[shared], 1), 1)[:, None]
            copies = np.append(np.ones(len(shared)), characters.privates[chosen].sum())
            private = (
                (weight * characters.privates)[chosen].sum() / copies[-1] if copies[-1] else 1.0
            )
            fit = arose * np.log(PULLS) - np.log(np.expm1(PULLS))
            levels, cost = _levels(fit * np.append(weight[shared], private)[:, None], copies)
            pull[chosen] = PULLS[levels[-1]]
            pull[shared], nats = PULLS[levels[:-1]], nats + cost

            odds = events.mending_rate[chosen, None] * FRAGILITIES
            mended, met = events.mended[chosen, None], events.met[chosen, None]
            fit = weight[chosen, None] * (mended * np.log(odds) - met * np.log1p(odds))
            levels, cost = _levels(fit, np.ones(len(fit)))
            fragility[chosen], nats = FRAGILITIES[levels], nats + cost
        total, count = (np.bincount(group, x * listed, N_GROUPS) for x in (fragility, 1))
        fragility[~listed] = ((total + FIRST_FRAGILITY) / (count + 1))[group[~listed]]
        return Traits(characters, pull, fragility, events.source, nats)

    @cached_property
    def listed(self) -> Bools:
        """The plain places that are neither a home state nor a probe."""
        characters = self.characters
        variant = np.arange(len(characters.owner)) >= len(characters.locus)
        return np.asarray(variant & (characters.kind != Kind.UNSEEN))

    @cached_property
    def derived(self) -> Ints:
        """The plain places of single words that came from another error."""
        characters = self.characters
        substantive = characters.group[characters.owner] == SUBSTANTIVE
        from_error = self.source >= len(characters.locus)
        return np.flatnonzero(self.listed & substantive & from_error & (characters.privates <= 1))

    @cached_property
    def links(self) -> Records:
        """Each derived state with its source, under either home."""
        characters, n_plain = self.characters, len(self.pull)
        again = np.full(n_plain, -1)
        again[characters.plain[n_plain:]] = np.arange(n_plain, len(characters.plain))
        twice = self.derived[again[self.derived] >= 0]
        links = np.zeros(len(self.derived) + len(twice), messages.LINK)
        links["state"] = np.append(self.derived, again[twice])
        links["source"] = np.append(self.source[self.derived], again[self.source[twice]])
        links["character"] = characters.owner[characters.plain[links["state"]]]
        links["pull"] = FROM_SOURCE * self.pull[characters.plain[links["state"]]]
        return links

    @cached_property
    def _readings(self) -> Floats:
        """The weighted number of listed readings at each plain place."""
        characters = self.characters
        return (
            self.listed * np.maximum(characters.privates, 1) * characters.weight[characters.owner]
        )

    @cached_property
    def _untaken(self) -> Floats:
        """The pull of the readings like each listed one that never arose. Probes carry it."""
        return self._readings * self.pull / np.expm1(self.pull)

    @property
    def listing_nats(self) -> float:
        """What to add to the kernels' nats, since the decoder knows which readings arose.

        The kernels also weigh each of two homes as 1, where each has a chance of ½.
        """
        characters = self.characters
        two_homes = characters.disputed[self.listed[characters.place[characters.disputed, 1]]]
        arose = self._readings @ np.log(-np.expm1(-self.pull))
        return float(arose - self._untaken.sum() + math.log(2) * characters.weight[two_homes].sum())

    def table(self) -> Floats:
        """The traits as the kernels read them, with their scratch space."""
        characters, n_characters = self.characters, len(self.characters.locus)
        owner, group = characters.owner, characters.group
        pull = np.where(self.listed, self.pull * np.maximum(characters.privates, 1), PROBE_PULL)
        variants = owner[n_characters:]
        pull[:n_characters] = np.bincount(variants, pull[n_characters:]) / np.bincount(variants)
        pull[self.derived] *= FROM_ELSEWHERE
        weight, probes = characters.weight.copy(), characters.kind[:n_characters] == Kind.UNSEEN
        untaken = np.bincount(group[owner], self._untaken) / PROBE_PULL
        weight[probes] = untaken[group[probes]] / np.bincount(group, probes)[group[probes]]

        table = np.ones((messages.N_LINES, len(characters.role)), dtype=np.float32)
        table[messages.PULL] = pull[characters.role]
        table[messages.FRAGILITY] = self.fragility[characters.role] * (
            characters.role >= n_characters
        )
        table[messages.TOTAL_PULL, :n_characters] = np.bincount(owner, pull)
        table[messages.WEIGHT, :n_characters] = weight
        return table


def _levels(fit: Floats, copies: Floats) -> tuple[Ints, float]:
    """Choose a level for each line of log-likelihoods, with the cost of naming the levels.

    One level is the rule, and others are used where they pay for being exceptions.
    """
    n_levels, total = fit.shape[1], copies.sum()
    middling = 1e-3 * np.abs(np.arange(n_levels) - n_levels // 3)
    counts = total * (0.01 + (np.arange(n_levels) == np.argmax(copies @ fit - middling)))
    for _ in range(3):
        levels = np.argmax(fit + np.log(counts + LEVEL_PRIOR), axis=1)
        counts = np.bincount(levels, copies, n_levels)
    nats = math.lgamma(total + n_levels * LEVEL_PRIOR) - math.lgamma(n_levels * LEVEL_PRIOR)
    return levels, nats - sum(
        math.lgamma(n + LEVEL_PRIOR) - math.lgamma(LEVEL_PRIOR) for n in counts
    )
