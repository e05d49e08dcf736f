"""Running each method on rows in canonical order, and accounting for its bits."""

from dataclasses import dataclass, replace

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.clusters.extents import Extents
from mdltable.codes.clusters.inexact import price
from mdltable.codes.clusters.mixture.model import Mixture
from mdltable.codes.clusters.mixture.outliers import Choice
from mdltable.codes.clusters.mixture.repeats import NEW
from mdltable.codes.clusters.mixture.stream import header_bits
from mdltable.codes.clusters.placement import Placement
from mdltable.codes.clusters.subspace import NOISE, Partition, assign
from mdltable.results.clusters.models import Model, NearestManifold
from mdltable.results.clusters.pieces import Pieces
from mdltable.search.clusters.mdl.fit import Goal, updated_mixture
from mdltable.table.clusters.cells import Scale, canonical_order


@dataclass(frozen=True, eq=False)
class Account:
    """A model with its pieces' sizes, bits and extents, its rows, and the bits by part."""

    pieces: Pieces
    placement: Placement
    novel: Bools
    ledger: dict[str, float]

    @classmethod
    def of(
        cls,
        model: Model,
        values: Floats,
        placement: Placement,
        bits: Floats,
        ledger: dict[str, float],
        eps: float,
    ) -> "Account":
        """The account of rows under a model, with each piece a cluster of its own."""
        sizes = np.bincount(placement.cluster[placement.cluster != NOISE], minlength=len(bits))
        extents = Extents.of(values, placement, len(bits), eps)
        pieces = Pieces(model, sizes, bits, extents, np.arange(len(bits)))
        return cls(pieces, placement, extents.novel(values, placement), ledger)

    def unsorted(self, order: Ints) -> "Account":
        """The account of rows that were taken in `order`, with them back in their own."""
        back = np.empty_like(order)
        back[order] = np.arange(len(order))
        columns = (column.take(back, axis=0) for column in vars(self.placement).values())
        return replace(self, placement=Placement(*columns), novel=self.novel[back])


def partition_account(values: Floats, partition: Partition, eps: float, has_noise: bool) -> Account:
    """A partition by LMCLUS or k-means, in Haralick's inexact code."""
    cost, labels = price(values, partition, eps), partition.labels
    sizes = np.bincount(labels[labels != NOISE], minlength=len(partition.manifolds))
    _, distances, outlier = assign(values, partition.manifolds)
    model = NearestManifold(partition.manifolds, sizes.astype(float), eps, has_noise)
    placement = Placement(labels, distances, cost.row_bits, outlier, *model.votes(values))
    return Account.of(model, values, placement, cost.cluster_bits, cost.ledger, eps)


def mixture_account(
    values: Floats, mixture: Mixture, choice: Choice, scale: Scale, eps: float
) -> Account:
    """A mixture, in the bits that its stream takes."""
    placement, parts = mixture.price(values, choice)
    pointers, changes = mixture.pointers(values, choice)
    parts |= {part: parts.get(part, 0) + change for part, change in changes.items()}
    model_bits, sent = mixture.cluster_bits, placement.bits * (pointers == NEW)
    cluster_bits = model_bits + np.bincount(choice.labels, sent, len(model_bits))
    header = header_bits(mixture.code, pointers, scale.to_json())
    ledger = {"header": header, "model": float(model_bits.sum()), **parts}
    return Account.of(mixture, values, placement, cluster_bits, ledger, eps)


def updated_account(
    old: Pieces, values: Floats, weights: Floats | None, scale: Scale, goal: Goal
) -> Account:
    """The pieces of a mixture adapted to more rows. A new piece is a new cluster."""
    assert isinstance(old.model, Mixture)
    order = canonical_order(values, weights)
    values, weights = values[order], None if weights is None else weights[order]
    mixture, choice, change = updated_mixture(old.model, values, goal, weights)
    account = mixture_account(values, mixture, choice, scale, goal.eps)
    new, earlier = account.pieces, old.bits - old.model.cluster_bits + change
    n_opened = len(new.sizes) - len(old.sizes)
    pieces = Pieces(
        mixture,
        new.sizes + np.pad(old.sizes, (0, n_opened)),
        new.bits + np.pad(earlier, (0, n_opened)),
        new.extents.including(old.extents),
        np.append(old.clusters, old.clusters.max() + 1 + np.arange(n_opened)),
    )
    ledger = {**account.ledger, "earlier rows (estimate)": float(earlier.sum())}
    return Account(
        pieces, account.placement, pieces.extents.novel(values, account.placement), ledger
    ).unsorted(order)
