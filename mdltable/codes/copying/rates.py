"""The code for an edge's rates: every scribe draws them from the same log-normal distribution.

That is what makes a near-empty edge dear, and a very long one several generations. Rates come in
pairs, for substantive readings and for accidentals: one pair for changing, and one for mending.
"""

import math
from dataclasses import dataclass

import numpy as np

from mdltable.arrays import Floats, Ints, Records
from mdltable.codes.copying.characters import N_GROUPS
from mdltable.jit import kernel
from mdltable.tune import T

N_RATES = 2 * N_GROUPS
EDGE = np.dtype(
    [
        ("parent", np.int64),
        ("generations", np.int64),
        ("nats", np.float64),
        ("rates", np.float64, N_RATES),
        ("counts", np.float64, N_RATES),
        ("exposures", np.float64, N_RATES),
    ]
)
# A normal distribution of a pair of log rates, and a log-probability that goes with it.
NORMAL = np.dtype(
    [("mean", np.float64, 2), ("covariance", np.float64, (2, 2)), ("log", np.float64)]
)
# The generations of the edge to a root, and of an edge that changes nothing.
ROOT_EDGE, FIXED_EDGE = 0, -1
MOST_GENERATIONS = 8

# Before the data speak, scribes differ by 45%. That belief has the weight of this many edges.
USUAL_COVARIANCE = np.array([T("sd", 0.45), T("sdm", 0.45)])[:, None, None] ** 2 * np.array(
    [[1, T("rho", 0.7)], [T("rho", 0.7), T("acc", 1.4)]]
)
USUAL_WEIGHT = np.array([T("nu", 8), T("num", 60)])[:, None, None]
ROOT_COVARIANCE = T("rootv", 1.0) * np.array([[1, 0.7], [0.7, 1]])
# How much a further generation adds to an edge's changes, of which it mends some, and to its odds
# of mending, which compound.
GROWTH = np.array([T("surv", 0.85), T("msurv", 1.3)])


@dataclass(frozen=True, eq=False)
class Scribes:
    """The distribution of each pair of log rates over single copies."""

    means: Floats
    covariances: Floats

    @classmethod
    def usual(cls, n_edges: int) -> "Scribes":
        """The starting guess. Rates of change are shares of the whole tradition's changes."""
        return cls(np.log([[1 / n_edges] * 2, [1.0] * 2]), USUAL_COVARIANCE)

    @property
    def rates(self) -> Floats:
        """The rates of a middling scribe."""
        return np.exp(self.means).ravel()

    def nats(self, n_edges: int) -> float:
        """The cost of the covariances and the two means of change, each at its due precision."""
        ratio = np.linalg.solve(self.covariances, USUAL_COVARIANCE)
        surprise = np.trace(ratio, axis1=1, axis2=2) - np.log(np.linalg.det(ratio)) - 2
        precision = 1.5 * np.log1p(n_edges / USUAL_WEIGHT).sum() + math.log1p(n_edges)
        return float(USUAL_WEIGHT.ravel() @ surprise / 2 + precision)

    def prior(self, most_generations: int, lost_nats: float) -> Records:
        """The distribution of each pair over edges of 0 (the root's), 1, 2, … generations."""
        effects = GROWTH ** np.arange(most_generations)[:, None]
        spans = np.cumsum(effects, axis=0)
        narrowing = np.cumsum(effects**2, axis=0) / spans**2
        variances = np.diagonal(self.covariances, axis1=1, axis2=2)
        prior = np.zeros((most_generations + 1, 2), dtype=NORMAL)
        prior["mean"] = self.means
        prior["mean"][1:] += np.log(spans)[..., None] + (1 - narrowing[..., None]) * variances / 2
        prior["mean"][ROOT_EDGE, 0] += math.log(T("rootm", 0.4))
        prior["covariance"][ROOT_EDGE] = ROOT_COVARIANCE
        prior["covariance"][1:] = self.covariances * narrowing[..., None, None]
        prior["log"][1:, 0] = -lost_nats * np.arange(most_generations)
        return prior

    def refitted(self, edges: Records, prior: Records, *, free: bool) -> "Scribes":
        """One step of expectation and maximisation. If `free`, generations are summed over."""
        found = np.zeros((len(edges), *prior.shape), dtype=NORMAL)
        _posteriors(edges, prior, found)
        log = found["log"].sum(axis=2)
        options = np.arange(len(prior))
        allowed = options > 0 if free else options == edges["generations"][:, None]
        log = np.where(allowed, log, -np.inf)
        chance = np.exp(log - log.max(axis=1, keepdims=True, initial=-np.inf))
        chance /= chance.sum(axis=1, keepdims=True)
        weight = chance[..., None] * self.covariances[:, 0, 0] / prior["covariance"][..., 0, 0]
        residual = found["mean"] - prior["mean"]
        shift = np.einsum("egp,egpk->pk", weight, residual) / (
            weight.sum(axis=(0, 1))[:, None] + 1e-9
        )
        shift[1] *= T("mshift", 0)  # mending needs no mean of its own: fragility sets it
        residual -= shift
        squares = found["covariance"] + residual[..., None] * residual[..., None, :]
        scatter = np.einsum("egp,egpjk->pjk", weight, squares) + USUAL_WEIGHT * USUAL_COVARIANCE
        return Scribes(self.means + shift, scatter / (len(edges) + USUAL_WEIGHT))


@kernel(_nrt=False)
def _posterior(edge: Records, pair: int, prior: Records, found: Records) -> None:
    """Laplace's approximation, for Poisson counts under a normal prior on a pair of log rates."""
    n0, n1 = edge["counts"][2 * pair], edge["counts"][2 * pair + 1]
    e0, e1 = edge["exposures"][2 * pair], edge["exposures"][2 * pair + 1]
    m0, m1, covariance = prior["mean"][0], prior["mean"][1], prior["covariance"]
    spread = covariance[0, 0] * covariance[1, 1] - covariance[0, 1] ** 2
    p00, p11, p01 = covariance[1, 1] / spread, covariance[0, 0] / spread, -covariance[0, 1] / spread
    # Newton's method, from the posterior mean under a like gamma prior.
    u0 = math.log((n0 + p00) / (e0 + p00 * math.exp(-m0)))
    u1 = math.log((n1 + p11) / (e1 + p11 * math.exp(-m1)))
    for _ in range(30):
        x0, x1, d0, d1 = e0 * math.exp(u0), e1 * math.exp(u1), u0 - m0, u1 - m1
        g0, g1 = n0 - x0 - p00 * d0 - p01 * d1, n1 - x1 - p01 * d0 - p11 * d1
        curvature = (x0 + p00) * (x1 + p11) - p01 * p01
        v00, v11, v01 = (x1 + p11) / curvature, (x0 + p00) / curvature, -p01 / curvature
        s0, s1 = v00 * g0 + v01 * g1, v01 * g0 + v11 * g1
        stride = max(abs(s0), abs(s1))
        u0, u1 = u0 + s0 / max(stride, 1), u1 + s1 / max(stride, 1)
        if stride < 0.02:
            break
    log = n0 * (m0 + d0) - x0 + n1 * (m1 + d1) - x1 + (s0 * g0 + s1 * g1) / 2
    log -= (p00 * d0 * d0 + p11 * d1 * d1) / 2 + p01 * d0 * d1
    found["mean"][0], found["mean"][1] = u0, u1
    found["covariance"][0, 0], found["covariance"][1, 1] = v00, v11
    found["covariance"][0, 1] = found["covariance"][1, 0] = v01
    found["log"] = prior["log"] + log - math.log(curvature * spread) / 2


@kernel(_nrt=False)
def _posteriors(edges: Records, prior: Records, found: Records) -> None:
    for edge in range(len(edges)):
        for option in range(len(prior)):
            for pair in range(2):
                _posterior(edges[edge], pair, prior[option, pair], found[edge, option, pair])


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
        if free and first != ROOT_EDGE:
            first, last = 1, len(prior)
        best = -math.inf
        for option in range(first, last):
            for pair in range(2):
                _posterior(edge, pair, prior[option, pair], found[option, pair])
            marginal = found[option, 0]["log"] + found[option, 1]["log"]
            if marginal <= best:
                break
            best, edge["generations"] = marginal, option
        nats = -best
        for k in range(N_RATES):
            count, exposure, old = edge["counts"][k], edge["exposures"][k], edge["rates"][k]
            log_rate = found[edge["generations"], k // 2]["mean"][k % 2]
            rate = edge["rates"][k] = math.exp(log_rate)
            gain += count * (log_rate - math.log(old)) - exposure * (rate - old)
            nats += count * log_rate - exposure * rate
        edge["nats"] = nats + prior[edge["generations"], 0]["log"]
        cost += nats
    return gain, cost
