"""The code for an edge's rates: every scribe draws them from the same log-normal distributions.

That is what makes a near-empty edge dear, and a very long one several generations. An edge has a
rate of change and a rate of mending for each group of characters. Those for substantive readings
depend on its generations. The others are sent as departures from those two, so that a scribe's
habit of spelling costs one number, and is no sign of lost copies.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from mdltable.arrays import Floats, Ints, Records
from mdltable.codes.stemmata.copying.layers import N_GROUPS, SUBSTANTIVE
from mdltable.codes.stemmata.copying.shape import run_nats
from mdltable.jit import kernel

CHANGE, MENDING = range(2)
EDGE = np.dtype(
    [("parent", int), ("generations", int), ("blended", int), ("nats", float)]
    + [(name, float, (2, N_GROUPS)) for name in ("rates", "counts", "exposures")]
)
# For edges of some number of generations: the distribution of each log rate, and the cost of the
# lost copies.
PRIOR = np.dtype(
    [("means", float, (2, N_GROUPS)), ("variances", float, (2, N_GROUPS)), ("nats", float)]
)
# The generations of the edge to a root, and of an edge that changes nothing.
ROOT_EDGE, FIXED_EDGE = 0, -1
MOST_GENERATIONS = 8
_ACCIDENTAL = np.arange(N_GROUPS) != SUBSTANTIVE

# Before the data speak, scribes differ by 40%. That belief has the weight of some edges: very
# many for substantive mending, lest one edge undo all its exemplar's errors for nothing.
USUAL_VARIANCE = 0.4**2
USUAL_WEIGHT = np.full((2, N_GROUPS), 3.0)
USUAL_WEIGHT[:, SUBSTANTIVE] = 16, 1000
# A root is sent as a copy of the home states, with fewer changes than most, but perhaps many.
ROOT_RATE, ROOT_VARIANCE = 0.4, 1.0
# What each further generation adds to an edge's changes, of which it mends some, and to its odds
# of mending, which compound.
GROWTH = np.array([0.85, 1.3])


@dataclass(frozen=True, eq=False)
class Scribes:
    """The mean and variance of each log rate of a single copy, or of its departure."""

    means: Floats
    variances: Floats

    @classmethod
    def usual(cls, n_edges: int) -> "Scribes":
        """The starting guess. Rates of change are shares of the whole tradition's changes."""
        means = np.zeros((2, N_GROUPS))
        means[CHANGE, SUBSTANTIVE] = -math.log(n_edges)
        return cls(means, np.full(means.shape, USUAL_VARIANCE))

    @property
    def rates(self) -> Floats:
        """The rates of a middling scribe."""
        return np.asarray(np.exp(self.means + _ACCIDENTAL * self.means[:, [SUBSTANTIVE]]))

    def scaled(self, factors: Floats) -> "Scribes":
        """The same scribes, with each group's rates of change in another unit."""
        means = self.means.copy()
        means[CHANGE] += np.log(factors) - _ACCIDENTAL * np.log(factors[SUBSTANTIVE])
        return replace(self, means=means)

    def nats(self, n_edges: int, groups: Ints) -> float:
        """The cost of these groups' variances and mean rates of change, each at its precision."""
        ratio = USUAL_VARIANCE / self.variances
        surprise = USUAL_WEIGHT * (ratio - np.log(ratio) - 1) + np.log1p(n_edges / USUAL_WEIGHT)
        return float(surprise[:, groups].sum() + len(groups) * math.log1p(n_edges)) / 2

    def prior(self, most_generations: int, lost_nats: float) -> Records:
        """A `PRIOR` for the edge to a root, then for edges of 1, 2, … generations."""
        effects = GROWTH ** np.arange(most_generations)[:, None]
        spans = np.cumsum(effects, axis=0)
        narrowing = np.cumsum(effects**2, axis=0) / spans**2
        prior = np.zeros(most_generations + 1, dtype=PRIOR)
        prior["means"], prior["variances"] = self.means, self.variances
        means, variances = prior["means"][..., SUBSTANTIVE], prior["variances"][..., SUBSTANTIVE]
        means[1:] += np.log(spans) + (1 - narrowing) * variances[1:] / 2
        variances[1:] *= narrowing
        means[ROOT_EDGE, CHANGE] += math.log(ROOT_RATE)
        variances[ROOT_EDGE, CHANGE] = ROOT_VARIANCE
        prior["nats"][2:] = [lost_nats + run_nats(count) for count in range(2, len(prior))]
        return prior

    def refitted(self, edges: Records, prior: Records, *, free: bool) -> "Scribes":
        """One step of expectation and maximisation. If `free`, generations are summed over."""
        found, chance = posterior_generations(edges, prior, free=free)
        weight = chance[..., None, None] * self.variances / prior["variances"]
        shift = np.sum(weight * found["means"], axis=(0, 1)) / (weight.sum(axis=(0, 1)) + 1e-9)
        shift[MENDING] = 0  # mending needs no mean of its own: fragility sets it
        squares = np.sum(weight * (found["variances"] + (found["means"] - shift) ** 2), axis=(0, 1))
        variances = (squares + USUAL_WEIGHT * USUAL_VARIANCE) / (len(edges) + USUAL_WEIGHT)
        return Scribes(self.means + shift, variances)


def posterior_generations(edges: Records, prior: Records, *, free: bool) -> tuple[Records, Floats]:
    """For each edge and number of generations: the rates' departures, and that number's chance."""
    found = np.zeros((len(edges), len(prior)), dtype=PRIOR)
    _posteriors(edges, prior, found)
    options = np.arange(len(prior))
    allowed = options > 0 if free else options == edges["generations"][:, None]
    nats = np.where(allowed, found["nats"], np.inf)
    chance = np.exp(nats.min(axis=1, keepdims=True) - nats)
    return found, chance / chance.sum(axis=1, keepdims=True)


@kernel(_nrt=False)
def _posterior(
    count: float, exposure: float, mean: float, variance: float
) -> tuple[float, float, float]:
    """Laplace's approximation for a Poisson count whose log rate has a normal prior.

    Returns the log rate's departure from `mean`, its variance, and the count's cost in nats.
    """
    if exposure == 0 and count == 0:
        return 0.0, variance, 0.0
    # A scribe who mends everything leaves no exposure. The floor keeps that rate finite.
    usual = max(exposure * math.exp(mean), 1e-3 * count)
    # Newton's method, from the posterior mean under a like gamma prior.
    departure, expected, slope, step = (
        math.log((count * variance + 1) / (usual * variance + 1)),
        0.0,
        0.0,
        1.0,
    )
    while abs(step) > 0.03:
        expected = usual * math.exp(departure)
        slope = count - expected - departure / variance
        step = slope / (expected + 1 / variance)
        departure += min(step, 1.0)
    before = departure - step
    fit = count * (mean + before) - expected - before * before / (2 * variance) + slope * step / 2
    return (
        departure,
        variance / (1 + expected * variance),
        math.log1p(expected * variance) / 2 - fit,
    )


@kernel(_nrt=False)
def _fit_groups(edge: Records, prior: Records, groups: range, found: Records) -> float:
    """The posterior departures of some groups' rates, and their cost. Substantive ones go first."""
    total = 0.0
    for side in range(2):
        for group in groups:
            mean = prior["means"][side, group]
            if group != SUBSTANTIVE:
                mean += prior["means"][side, SUBSTANTIVE] + found["means"][side, SUBSTANTIVE]
            count, exposure = edge["counts"][side, group], edge["exposures"][side, group]
            departure, variance, nats = _posterior(
                count, exposure, mean, prior["variances"][side, group]
            )
            found["means"][side, group], found["variances"][side, group] = departure, variance
            total += nats
    return total


@kernel(_nrt=False)
def _posteriors(edges: Records, prior: Records, found: Records) -> None:
    for k in range(len(edges)):
        for option in range(len(prior)):
            own = found[k, option]
            own["nats"] = prior[option]["nats"] + _fit_groups(
                edges[k], prior[option], range(1), own
            )
            _fit_groups(edges[k], prior[option], range(1, N_GROUPS), own)


@kernel(_nrt=False)
def refit_edges(
    order: Ints, edges: Records, prior: Records, free: bool, found: Records
) -> tuple[float, float]:
    """Move each edge to its best rates, and if `free` its best generations, given its tally.

    An edge's `nats` are what its rates cost: the likelihood at the rates chosen, over its mean
    under the prior. Returns the gain in log-likelihood that the tallies predict, and the cost of
    all rates and lost generations. `found` is scratch space shaped like `prior`.
    """
    gain, cost = 0.0, 0.0
    for node in order:
        edge = edges[node]
        if edge["parent"] < 0 or edge["generations"] == FIXED_EDGE:
            continue
        first, last = edge["generations"], edge["generations"] + 1
        # Lost copies below a blend cannot be told from lost copies above it, so none are supposed.
        if free and first != ROOT_EDGE and not edge["blended"]:
            first, last = 1, len(prior)
        least = math.inf
        for option in range(first, last):
            nats = prior[option]["nats"] + _fit_groups(edge, prior[option], range(1), found[option])
            if nats < least:
                least, edge["generations"] = nats, option
            elif found[option]["means"][CHANGE, SUBSTANTIVE] <= 0:
                break  # more generations would only overshoot further
        chosen, own = prior[edge["generations"]], found[edge["generations"]]
        nats = least + _fit_groups(edge, chosen, range(1, N_GROUPS), own)
        for side in range(2):
            base = 0.0
            for group in range(N_GROUPS):
                count, exposure = edge["counts"][side, group], edge["exposures"][side, group]
                log_rate = base + chosen["means"][side, group] + own["means"][side, group]
                base = log_rate if group == SUBSTANTIVE else base
                old, new = edge["rates"][side, group], math.exp(log_rate)
                edge["rates"][side, group] = new
                gain += (
                    count * math.log(new / old) - exposure * (new - old)
                    if count + exposure
                    else 0.0
                )
                nats += count * log_rate - exposure * new
        edge["nats"] = nats - chosen["nats"]
        cost += nats
    return gain, cost
