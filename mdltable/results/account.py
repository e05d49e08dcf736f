"""Running each method on rows in canonical order, and accounting for its bits."""

from dataclasses import dataclass, replace

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.inexact import price
from mdltable.codes.clusters.mixture.model import Mixture
from mdltable.codes.clusters.mixture.outliers import Choice
from mdltable.codes.clusters.mixture.stream import header_bits
from mdltable.codes.clusters.placement import Placement
from mdltable.codes.clusters.subspace import NOISE, Partition, assign
from mdltable.results.models import Model, NearestManifold
from mdltable.search.clusters.mdl.fit import Goal, updated_mixture
from mdltable.table.cells import Scale, canonical_order


@dataclass(frozen=True, eq=False)
class Account:
    """A model, its rows, each cluster's size and bits, and the bits by part."""

    model: Model
    placement: Placement
    sizes: Ints
    cluster_bits: Floats
    ledger: dict[str, float]

    def unsorted(self, order: Ints) -> "Account":
        """The account of rows that were taken in `order`, with them back in their own."""
        back = np.argsort(order)
        columns = (column[back] for column in vars(self.placement).values())
        return replace(self, placement=Placement(*columns))


def partition_account(values: Floats, partition: Partition, eps: float, has_noise: bool) -> Account:
    """A partition by LMCLUS or k-means, in Haralick's inexact code."""
    cost, labels = price(values, partition, eps), partition.labels
    sizes = np.bincount(labels[labels != NOISE], minlength=len(partition.manifolds))
    _, distances, outlier = assign(values, partition.manifolds)
    model = NearestManifold(partition.manifolds, sizes.astype(float), eps, has_noise)
    placement = Placement(labels, distances, cost.row_bits, outlier)
    return Account(model, placement, sizes, cost.cluster_bits, cost.ledger)


def mixture_account(values: Floats, mixture: Mixture, choice: Choice, scale: Scale) -> Account:
    """A mixture, in the bits that its stream takes."""
    placement, parts = mixture.price(values, choice)
    model_bits = mixture.cluster_bits
    sizes = np.bincount(choice.labels, minlength=len(model_bits))
    cluster_bits = model_bits + np.bincount(choice.labels, placement.bits, len(model_bits))
    header = header_bits(mixture.code, len(values), scale.to_json())
    ledger = {"header": header, "model": float(model_bits.sum()), **parts}
    return Account(mixture, placement, sizes, cluster_bits, ledger)


def updated_account(
    old: Mixture, sizes: Ints, cluster_bits: Floats, values: Floats, scale: Scale, goal: Goal
) -> Account:
    """A mixture adapted to more rows. `sizes` and `cluster_bits` are those of its account."""
    order = canonical_order(values)
    values = values[order]
    mixture, choice, change = updated_mixture(old, values, goal)
    account = mixture_account(values, mixture, choice, scale).unsorted(order)
    earlier, opened = cluster_bits - old.cluster_bits + change, (0, len(account.sizes) - len(sizes))
    return replace(
        account,
        sizes=account.sizes + np.pad(sizes, opened),
        cluster_bits=account.cluster_bits + np.pad(earlier, opened),
        ledger={**account.ledger, "earlier rows (estimate)": float(earlier.sum())},
    )
