"""The copying model of a tradition, and the steps that fit it to a collation's patterns."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdltable.arrays import Bools, Floats
from mdltable.codes.stemmata.copying import constants, habits, profiles, pruning
from mdltable.codes.stemmata.copying.generations import Generations
from mdltable.codes.stemmata.copying.habits import Habits
from mdltable.codes.stemmata.copying.patterns import Patterns
from mdltable.codes.stemmata.copying.scribes import Scribes, copy_densities, noise_densities
from mdltable.codes.stemmata.copying.tree import Tree


@dataclass(frozen=True, eq=False)
class Model:
    """A tree and its parameters. It holds no data.

    Attributes
    ----------
    rate, mending
        Of each edge; see `pruning`.
    expected
        Edges × (1 + generations): the odds of each number of copies, given the other edges.
    copied
        The chance that each edge has a copy, given them all.
    """

    tree: Tree
    rate: Floats
    mending: Floats
    expected: Floats
    copied: Floats
    habits: Habits
    scribes: Scribes

    @classmethod
    def start(cls, tree: Tree, lengths: Floats, allowed: Bools, sequences: bool) -> "Model":
        """A first guess from the edges' rough lengths, and the numbers of copies they may have."""
        rate = lengths / lengths[:-1].mean() / 1.3
        expected = allowed * np.append(1, 0.2 ** np.arange(constants.MOST_GENERATIONS))
        usual = habits.usual_habits(rate[:-1].sum(), sequences)
        mending = copied = np.minimum(rate, 1)
        return cls(tree, rate, mending, expected, copied, usual, Scribes.unknown())

    def rerooted(self, node: int, share_above: float) -> "Model":
        """The model with its root on the edge above `node`, so far along it."""
        tree, before = self.tree.rerooted(node)
        old, new = self.tree.children[-1], tree.children[-1]
        if node in old:  # The share was of one of the two edges that now become one.
            share_above = 1 - (1 - share_above) * self.rate[node] / self.rate[old].sum()
        rate = self.rate.copy()
        rate[old] = rate[old].sum()
        source = np.where(np.isin(before, old), old[np.argmax(self.rate[old])], before)
        parts = rate[before], self.mending[source], self.copied[source]
        for part in parts:
            part[new] *= np.clip([1 - share_above, share_above], 1e-3, 1)
        expected = self.expected[source]
        expected[new] += 0.1
        return Model(tree, *parts[:2], expected, parts[2], self.habits, self.scribes)


def prune(model: Model, patterns: Patterns) -> tuple[Floats, Floats]:
    """The log chance of each side of each pattern, and the message at the top of each edge."""
    tree, width = model.tree, len(patterns.change)
    up, logs = np.empty((len(model.rate), width), np.float32), np.zeros(width)
    up[-1], traits = 1, model.habits.traits(patterns)
    edges = tree.children, tree.order, model.rate, model.mending
    pruning.prune(patterns.odds, *edges, traits, up, np.ones(width), logs)
    return logs, up


def messages(model: Model, patterns: Patterns, weight: Floats) -> tuple[Floats, Floats, Floats]:
    """What the kernels start from: all patterns' weights, each side's share, and the messages."""
    logs, up = prune(model, patterns)
    sides = habits.side_logs(patterns, model.habits, logs)
    share = np.exp(np.maximum(sides - np.logaddexp(*sides), -40)).astype(np.float32)
    return habits.pattern_weights(patterns, model.habits, logs, weight), share.ravel(), up


def pattern_nats(model: Model, patterns: Patterns) -> Floats:
    """What each variable pattern costs."""
    sides = habits.side_logs(patterns, model.habits, prune(model, patterns)[0])
    return np.asarray(-np.logaddexp(*sides)[: patterns.n_variable])


def with_better_habits(model: Model, patterns: Patterns, weight: Floats) -> Model:
    """The model after one step for its habits."""

    def logs(tried: Habits) -> Floats:
        return prune(replace(model, habits=tried), patterns)[0]

    return replace(model, habits=habits.improved(model.habits, patterns, weight, logs))


def swept(
    model: Model, patterns: Patterns, weight: Floats, handicaps: Floats
) -> tuple[Model, Floats]:
    """The model after `profiles.sweep`, and each edge's likelihoods: edges × 2 × rates."""
    scribes, (n_nodes, width) = model.scribes, (len(model.rate), len(patterns.change))
    bare = scribes.mean(scribes.noise, noise_densities(model.tree, model.rate))
    copied = model.expected[:, 1:] @ scribes.mean(scribes.pace, copy_densities())
    prior = np.stack([model.expected[:, :1] * bare, copied], axis=1)
    children, rate, mending = model.tree.children.copy(), model.rate.copy(), model.mending.copy()
    weights, share, up = messages(model, patterns, weight)
    likelihoods = np.ones_like(prior)
    down = np.empty((n_nodes // 2 + 1, width), np.float32)
    down[0] = 0
    data = patterns.odds, model.habits.traits(patterns), weights, share
    grids = scribes.mendings(profiles.KNOTS), scribes.mendings(constants.LOG_RATES)
    choices = profiles.INTERPOLATION, prior, handicaps
    by_side = down, np.empty((9, width), np.float32), np.empty(width, np.int64)
    by_node = np.empty(n_nodes, np.int64), np.zeros(n_nodes, bool)
    by_rate = np.empty((2, len(profiles.KNOTS))), np.empty((3, *prior.shape[1:]))
    given: list[Any] = [*data, children, rate, mending, up, *grids, *choices]
    given += [likelihoods, *by_side, *by_node, *by_rate]
    profiles.sweep(*given)
    return replace(model, tree=Tree(children), rate=rate, mending=mending), likelihoods


def with_generations(
    model: Model, likelihoods: Floats, allowed: Bools
) -> tuple[Model, Generations]:
    """The posterior of the numbers of copies, and the model with what that implies."""
    bare = np.einsum("ner,er->ne", noise_densities(model.tree, model.rate), likelihoods[:, 0])
    copied = np.ascontiguousarray((copy_densities() @ likelihoods[:, 1].T).transpose(0, 2, 1))
    generations = Generations.of(model.tree, model.scribes, bare, copied, allowed)
    scribes = generations.scribes
    own = np.column_stack([scribes.mean(scribes.noise, bare), scribes.mean(scribes.pace, copied)])
    expected = (generations.chances + 1e-9) * allowed / own
    expected /= expected.sum(axis=1, keepdims=True)
    some = 1 - generations.chances[:, 0]
    return replace(model, expected=expected, copied=some, scribes=scribes), generations
