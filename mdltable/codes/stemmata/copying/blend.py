"""The code for a copy of two exemplars, which follows one or the other at each character.

Every manuscript's characters are taken as parsimony reconstructs them, so this is an estimate.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.characters import Characters
from mdltable.codes.stemmata.copying.recurrence import recurrences
from mdltable.jit import kernel
from mdltable.table.forest import NO_PARENT, top_down, tops
from mdltable.table.parsimony import fewest_changes

# No one character is taken to be surer than this to stay as it is, or to change.
LEAST_CHANCE, MOST_CHANCE = 1e-4, 0.5


@dataclass(frozen=True, eq=False)
class Blend:
    """What a second exemplar does for a copy.

    Attributes
    ----------
    saved
        The nats saved at each character, which add up to the whole saving.
    borrowed
        The characters at which the copy likely follows the second exemplar against the main one.
    """

    saved: Floats
    borrowed: Ints


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """The characters of every manuscript in a stemma, and how readily each changes.

    Attributes
    ----------
    innovated
        Manuscripts × characters: where a manuscript differs from the root.
    attested
        The same shape: where it or a descendant has evidence.
    recurrence
        The further origins that each character can expect in the whole stemma.
    fragility
        The share of the copies that met its kind of innovation in their exemplar and mended it.
    """

    characters: Characters
    parents: Ints
    innovated: Bools
    attested: Bools
    recurrence: Floats
    fragility: Floats

    @classmethod
    def of(cls, characters: Characters, parents: Ints) -> "Reconstruction":
        """By parsimony."""
        states, order = characters.states.T, top_down(parents)
        texts = fewest_changes(np.array([-1, 1, 0], np.int8)[states], parents)
        attested = np.zeros(texts.shape, dtype=bool)
        attested[: len(states)] = states != 0
        for node in (node for node in reversed(order) if parents[node] != NO_PARENT):
            attested[parents[node]] |= attested[node]
        innovated, copies = texts != texts[tops(parents)], parents != NO_PARENT
        before, after, change = innovated[parents[copies]], innovated[copies], characters.change
        origins, mended, met = (
            np.count_nonzero(each, axis=0)
            for each in (after & ~before, before & ~after, before & attested[copies])
        )
        imagined = constants.IMAGINED_MEETINGS
        fragility = np.bincount(change, mended)[change] + imagined * constants.FRAGILITY[change]
        fragility /= np.bincount(change, met)[change] + imagined
        recurrence = recurrences(characters, origins)
        return cls(characters, parents, innovated, attested, recurrence, fragility)

    def change_chances(self, copy: int, exemplar: int, mender: float, places: Ints) -> Floats:
        """The chance that a copy differs from an exemplar at these characters."""
        weight = self.characters.events
        own = weight @ (self.innovated[copy] != self.innovated[self.parents[copy]]) + 1
        gain = self.recurrence[places] * own / (weight @ self.attested[copy] + 1)
        mended = mender * self.fragility[places] * self.innovated[exemplar, places]
        return np.clip(gain + mended, LEAST_CHANCE, MOST_CHANCE)

    def blend(self, copy: int, main: int, second: int) -> Blend:
        """The saving from following `main` and `second`, against following the copy's parent."""
        sources = [int(self.parents[copy]), main, second]
        texts = self.innovated[sources]
        places = np.flatnonzero(np.any(texts != texts[0], axis=0) & self.attested[copy])
        differs, weight = texts[:, places] != self.innovated[copy, places], self.characters.events
        telling = weight[places] @ (texts[1, places] != texts[2, places])
        weight, alone, mixed = weight / (1 + (telling / constants.MOST_TELLING) ** 2) ** 0.5, [], []
        for mender in constants.MENDERS:
            change = np.array([self.change_chances(copy, each, mender, places) for each in sources])
            chances = np.where(differs, change, 1 - change) ** weight[places]
            alone.append(np.log(chances[0]))
            for share in constants.BORROWED:
                mixed += [_mix(chances[1:], share, each) for each in constants.SWITCHES]
        logs, borrowed = max(mixed, key=lambda found: found[0].sum())
        saved = np.zeros(len(weight))
        saved[places] = logs - max(alone, key=np.sum)
        return Blend(saved, places[(borrowed > 0.5) & (texts[1, places] != texts[2, places])])

    def without(self, blend: Blend) -> "Reconstruction":
        """With no weight on what a blend has explained, so that no other can claim it."""
        weight = self.characters.events.copy()
        weight[blend.borrowed] = 0
        return replace(self, characters=replace(self.characters, events=weight))


def contamination_nats(n_manuscripts: int) -> float:
    """The cost of a second exemplar: its two ends, and the way of blending."""
    ways = len(constants.BORROWED) * len(constants.SWITCHES)
    return constants.CONTAMINATION_NATS + math.log(n_manuscripts**2 * ways)


def _mix(chances: Floats, share: float, switches: float) -> tuple[Floats, Floats]:
    """Each character's log chance given those before, and the chance that it is borrowed."""
    n = chances.shape[1]
    logs, borrowed = np.empty((2, n))
    _smooth(chances, share, min(switches / max(n, 1), 1.0), logs, borrowed)
    return logs, borrowed


@kernel
def _smooth(chances: Floats, share: float, afresh: float, logs: Floats, borrowed: Floats) -> None:
    """A hidden Markov chain, in which the exemplar is drawn `afresh` with that chance."""
    prior = share
    for place in range(len(logs)):
        total = prior * chances[1, place] + (1 - prior) * chances[0, place]
        logs[place], borrowed[place] = math.log(total), prior * chances[1, place] / total
        prior = (1 - afresh) * borrowed[place] + afresh * share
    for place in range(len(logs) - 2, -1, -1):
        now, then = borrowed[place], borrowed[place + 1]
        prior = (1 - afresh) * now + afresh * share
        stays, leaves = 1 - afresh + afresh * share, afresh * (1 - share)
        borrowed[place] = now * (stays * then / prior + leaves * (1 - then) / (1 - prior))
