"""Fitting the copying model, within what the editor knows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.characters import Characters
from mdltable.codes.stemmata.copying.generations import Generations
from mdltable.codes.stemmata.copying.model import Model, swept, with_better_habits, with_generations
from mdltable.codes.stemmata.copying.patterns import Patterns
from mdltable.codes.stemmata.copying.reconstruction import Reconstruction
from mdltable.codes.stemmata.copying.roots import PLACES, root_logs
from mdltable.codes.stemmata.copying.tree import Tree
from mdltable.search.stemmata.mdl import effort
from mdltable.search.stemmata.mdl.regrafting import changes_on, regrafted
from mdltable.table.stemmata.constraints import Constraints

NEVER = 1e31


@dataclass(frozen=True, eq=False)
class Bounds:
    """What the constraints allow on a tree.

    Attributes
    ----------
    ancestry
        Each witness's chance of being an ancestor if dates are left aside. Dates bind only once
        this is known, since it is what they have to say about the root.
    """

    constraints: Constraints
    n_witnesses: int
    sequences: bool
    ancestry: Floats | None = None

    @property
    def families(self) -> list[int]:
        """The sets of witnesses that have a copy to themselves."""
        return self.constraints.all_families((1 << self.n_witnesses) - 1)

    @property
    def clades(self) -> list[int]:
        """The sets of witnesses that a tree must have below a node."""
        root, everyone = self.constraints.root, (1 << self.n_witnesses) - 1
        return self.families + ([] if root is None else [everyone ^ 1 << root])

    def generations(self, tree: Tree) -> Bools:
        """Edges × (1 + generations): the numbers of copies that may be."""
        given, families = self.constraints, set(self.families)
        allowed = np.ones((len(tree.clades), 1 + constants.MOST_GENERATIONS), dtype=bool)
        allowed[:, 0] = [clade not in families for clade in tree.clades]
        allowed[: tree.n_leaves, 0] &= given.ancestors
        allowed[:, 2:] = not self.sequences
        for witness, elders in given.elders.items() if self.ancestry is not None else ():
            allowed[witness, 0] &= not tree.clades[tree.parents[witness]] & elders
        ancestors = [*given.exemplars.values(), *([] if given.root is None else [given.root])]
        allowed[ancestors] = np.arange(allowed.shape[1]) == 0
        return allowed

    def roots(self, tree: Tree) -> Floats:
        """Edges × places: what the constraints add to the log chance of each root."""
        logs, clades = np.zeros((len(tree.clades), len(PLACES))), tree.clades
        for kept in self.clades:
            logs[[clade & kept == clade != kept for clade in clades]] = -NEVER
        if not self.constraints.ancestors:
            logs[: tree.n_leaves, -1] = -NEVER
        if self.ancestry is None:
            return logs
        # An ancestor's elders must all lie on the side of it that has the root.
        for witness, elders in self.constraints.elders.items():
            family = clades[tree.parents[witness]]
            if self.ancestry[witness] > 0.05:
                within = np.array([clade & ~family == 0 and clade != family for clade in clades])
                holds = np.where(within, elders & ~family == 0, elders & family == 0)
                holds[witness] = False
                logs[~holds] += np.log(1.001 - self.ancestry[witness])
            logs[witness, -1] = -NEVER
        return logs

    def moves(self, tree: Tree, handicaps: Floats) -> Floats:
        """The handicaps of `profiles.sweep`, with no move where none may be."""
        kept = set(self.clades)
        fixed = np.array([clade in kept for clade in tree.clades])
        fixed[: tree.n_leaves] = True
        return np.where(fixed[:, None] & (np.arange(3) > 0), NEVER, handicaps)


def parsimonious(tree: Tree, batches: Iterable[Characters], clades: list[int], jolts: int) -> Tree:
    """A tree by parsimony, in which a change costs what a second origin does in the code."""
    states, weights = list[Ints](), list[Floats]()
    for characters in batches:
        if not states:
            tree = regrafted(tree, characters.states, characters.weight, clades, 0)
        price = np.log1p(1 / Reconstruction(characters, tree.parents).recurrence)
        shared = np.count_nonzero(characters.states > 0, axis=1) > 1
        states.append(characters.states[shared])
        weights.append((characters.weight * price**effort.SHARPNESS)[shared])
    return regrafted(tree, np.vstack(states), np.concatenate(weights), clades, jolts)


def first_model(tree: Tree, characters: Characters, allowed: Bools, sequences: bool) -> Model:
    """The model whose rates are the changes that parsimony finds."""
    lengths = changes_on(tree, characters.states, characters.weight)
    return Model.start(tree, lengths + 0.3, allowed, sequences)


def fitted(
    tree: Tree, characters: Characters, patterns: Patterns, bounds: Bounds
) -> tuple[Model, Bounds]:
    """The model after some rounds that improve its habits, tree, rates and root."""
    balance = tree.sizes * (tree.n_leaves - tree.sizes) + bounds.roots(tree)[:, 0]
    tree = tree.rerooted(int(balance[:-1].argmax()))[0]
    model = first_model(tree, characters, bounds.generations(tree), bounds.sequences)
    weight = patterns.pooled(characters.weight)
    for turn in range(effort.ROUNDS):
        model = with_better_habits(model, patterns, weight)
        gain = effort.LEAST_GAIN if 0 < turn < effort.ROUNDS - 1 else NEVER
        model, generations = stepped(model, patterns, weight, bounds, np.array([0, gain, gain]))
        if turn == 1:
            model = replace(model, scribes=model.scribes.likely())
            bounds = replace(bounds, ancestry=generations.chances[: tree.n_leaves, 0])
        if 0 < turn < effort.ROUNDS - 1:
            model = rooted(model, patterns, weight, bounds, None)
    return model, bounds


def stepped(
    model: Model, patterns: Patterns, weight: Floats, bounds: Bounds, handicaps: Floats
) -> tuple[Model, Generations]:
    """One sweep over the edges, and the numbers of copies that follow."""
    model, likelihoods = swept(model, patterns, weight, bounds.moves(model.tree, handicaps))
    allowed = bounds.generations(model.tree)
    allowed[model.tree.n_leaves :, 0] &= not bounds.sequences  # Lineages part two at a time.
    return with_generations(model, likelihoods, allowed)


def rooted(
    model: Model,
    patterns: Patterns,
    weight: Floats,
    bounds: Bounds,
    rng: np.random.Generator | None,
) -> Model:
    """The model with a root drawn by its chance or, without `rng`, with the likeliest."""
    logs = root_logs(model, patterns, weight) + bounds.roots(model.tree)
    if rng is None:
        # The places within an edge are one stemma, and stand together against its node.
        inner = np.logaddexp.reduce(logs[:, :-1], axis=1, keepdims=True)
        logs[:, :-1] = np.where(logs[:, :-1] == logs[:, :-1].max(axis=1)[:, None], inner, -np.inf)
    else:
        logs += rng.gumbel(size=logs.shape)
    node, place = np.unravel_index(logs.argmax(), logs.shape)
    return model.rerooted(int(node), PLACES[place])
