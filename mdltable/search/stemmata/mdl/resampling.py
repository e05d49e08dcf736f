"""The many near-shortest stemmata: draws from the posterior, on resampled loci.

The code is only a model of scribes, so its own posterior is too sure. Resampling the loci adds the
doubt that comes of its misfit (Huggins and Miller's bagged posterior).
"""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.stemmata.copying.characters import Characters
from mdltable.codes.stemmata.copying.model import Model
from mdltable.codes.stemmata.copying.patterns import Patterns
from mdltable.codes.stemmata.copying.tree import Tree
from mdltable.parallel import thread_map
from mdltable.search.stemmata.mdl import effort
from mdltable.search.stemmata.mdl.fitting import Bounds, rooted, stepped


@dataclass(frozen=True, eq=False)
class Replicate:
    """A tree, the chance that each of its edges has no copy, and draws × edges of their numbers."""

    tree: Tree
    bare: Floats
    generations: Ints


@dataclass(frozen=True, eq=False)
class Resampling:
    """The fewest replicates, the number of draws from them all, and how to run them."""

    n_replicates: int
    n_draws: int
    seed: int
    executor: Executor | None

    def replicates(
        self, model: Model, characters: Characters, patterns: Patterns, bounds: Bounds
    ) -> list[Replicate]:
        """As many as were asked for, or as the doubt calls for if that is more."""
        affordable = effort.WORK / (len(model.rate) * patterns.n_variable + 1)
        doubt = np.mean(4 * model.copied * (1 - model.copied))
        wanted = effort.SURE_REPLICATES + doubt * effort.DOUBTFUL_REPLICATES
        n = max(min(affordable, wanted), effort.FEWEST_REPLICATES, self.n_replicates)
        n_chains = -(-int(n) // effort.CHAIN)
        each = -(-self.n_draws // (n_chains * effort.CHAIN))
        chain = partial(_chain, model, characters.locus, characters.weight, patterns, bounds, each)
        seeds = np.random.SeedSequence(self.seed).spawn(n_chains)
        runs = thread_map(chain, seeds, "alternatives", self.executor)
        return [replicate for run in runs for replicate in run]


def _chain(
    model: Model,
    locus: Ints,
    weight: Floats,
    patterns: Patterns,
    bounds: Bounds,
    n_draws: int,
    seed: np.random.SeedSequence,
) -> list[Replicate]:
    """Each stretch is weighted at random, as in Rubin's bootstrap, and evenly over the chain."""
    rng, replicates = np.random.default_rng(seed), []
    stretch = np.unique_inverse(locus // (1 if bounds.sequences else effort.STRETCH))[1]
    strata = np.tile(np.arange(effort.CHAIN)[:, None], stretch.max(initial=0) + 1)
    for stratum in rng.permuted(strata, axis=0):
        times = -np.log1p(-(stratum + rng.random(len(stratum))) / effort.CHAIN)
        resampled = patterns.pooled(weight * times[stretch])
        model = rooted(model, patterns, resampled, bounds, rng)
        handicaps = -rng.gumbel(size=(len(model.rate), 3))
        model, generations = stepped(model, patterns, resampled, bounds, handicaps)
        drawn = generations.draw(n_draws, rng)
        replicates.append(Replicate(model.tree, generations.chances[:, 0], drawn))
    return replicates
