"""The "mdl" stemma of a whole collation: a tree for each text, and the alternatives to it."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from mdltable.search.stemmata.mdl import effort
from mdltable.search.stemmata.mdl.core import core_stemmata
from mdltable.search.stemmata.mdl.enforcing import enforced
from mdltable.search.stemmata.mdl.groups import groups_of
from mdltable.search.stemmata.mdl.placing import Draft, plant
from mdltable.search.stemmata.mdl.pricing import Tradition
from mdltable.search.stemmata.mdl.resampling import Resampling
from mdltable.table.stemmata.collation import LACUNA
from mdltable.table.stemmata.constraints import Constraints
from mdltable.table.stemmata.forest import NO_PARENT
from mdltable.table.stemmata.sets import as_set
from mdltable.table.stemmata.topology import Topology


@dataclass(frozen=True, eq=False)
class Found:
    """A stemma, its alternatives, and each fragment's chance of being where it is."""

    topology: Topology
    alternatives: list[Topology]
    fragments: dict[int, float]


def search(
    tradition: Tradition,
    given: Constraints,
    n_replicates: int,
    seed: int,
    executor: Executor | None,
) -> Found:
    """The stemma that best represents the near-shortest, from `n_replicates` samples or more."""
    collation, rng = tradition.collation, np.random.default_rng(seed)
    n = len(collation.witnesses)
    n_draws = max(min(effort.DRAWS, effort.MOST_EDGES // (2 * n)), n_replicates, 1)
    resampling = Resampling(n_replicates, n_draws, seed, executor)
    drafts = [Draft([NO_PARENT] * n, []) for _ in range(1 + n_draws)]
    fragments: dict[int, float] = {}
    for group in groups_of(collation, given):
        core = np.array(group.core)
        best, draws = core_stemmata(tradition, core, given.among(group.core), resampling)
        draws = [draws[draw * len(draws) // n_draws] for draw in range(n_draws)]
        fragments |= plant(drafts, [best, *draws], group, tradition, rng)

    judged = collation.take_loci(np.array([*given.original], dtype=np.int64))
    errs = (judged.cells() != [*given.original.values()]) & (judged.codes != LACUNA)
    barred = as_set(np.flatnonzero(errs.any(axis=1)))
    trees = (Topology(np.array(each.parents), n, each.contamination) for each in drafts)
    best, *draws = (enforced(each, given, barred) for each in trees)
    return Found(best, draws, fragments)
