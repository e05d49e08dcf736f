"""Haralick's inexact code: rows as quantised coordinates on their cluster's axes.

The original charges for a model and for the entropy of each residual axis's histogram. This code
also pays for what a decoder needs beside them: labels, gaps, ranges and histogram tables.
Coordinates on the manifold are quantised and coded like the rest, not at a flat rate.
"""

from dataclasses import dataclass
from math import lgamma, log

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.subspace import NOISE, Manifold, Partition

# A cluster's dimension, the precision of its axes, and which of them are sent.
HEADER_BITS = 16
_DOUBLE_BITS = 64


@dataclass(frozen=True, eq=False)
class Price:
    """A table's code length by part, and the shares of its rows and clusters.

    A row's share is its label, gaps and coordinates. A cluster's is its rows' and its model's.
    """

    ledger: dict[str, float]
    row_bits: Floats
    cluster_bits: Floats


@dataclass(frozen=True, eq=False)
class ClusterCode:
    """The bits of one cluster: its model and tables, and each row on and off the manifold."""

    model: float
    tables: float
    on: Floats
    off: Floats

    @property
    def bits(self) -> float:
        """All of it."""
        return float(self.model + self.tables + self.on.sum() + self.off.sum())


def bin_width(eps: float, n_columns: int) -> float:
    """The width Δ at which a row's root-mean-square error is `eps`: N·Δ²/12 = ε²."""
    return eps * float(np.sqrt(12 / n_columns))


def place_bits(values: Floats, width: float) -> float:
    """The bits that name one bin in the table's bounding box: a centre, or a row of noise."""
    extents = np.nanmax(values, axis=0) - np.nanmin(values, axis=0)
    return float(np.log2(np.floor(extents / width) + 1).sum())


def axis_precision(aspect: Floats, size: int) -> Floats:
    """Bits for each number of an axis, such that rounding costs the rows about a bit a number.

    `aspect` is the ratio of the cluster's widest spread to its narrowest.
    """
    precision: Floats = np.ceil(np.log2(aspect * np.sqrt(size)))
    return np.minimum(np.maximum(precision, 2), 52)


def price(values: Floats, partition: Partition, eps: float) -> Price:
    """The length of the code for rows in clusters, each row to within `eps` (root mean square).

    A row with gaps is sent with the values that its manifold predicts in them, which the
    decoder drops. A row of noise is sent value by value, uniformly over its column's range.
    """
    n_rows, n_columns = values.shape
    width, gaps = bin_width(eps, n_columns), np.isnan(values)
    label_table, label_bits = _symbol_bits(partition.labels, len(partition.manifolds) + 1)
    gap_table, gap_bits = 1.0, np.zeros(n_rows)
    for column in gaps.T if gaps.any() else ():
        table, bits = _symbol_bits(column.astype(int), 2)
        gap_table, gap_bits = gap_table + table, gap_bits + bits
    noise = partition.labels == NOISE
    column_bits = np.array([place_bits(column, width) for column in values.T])
    noise_bits = np.where(noise, ~gaps @ column_bits, 0.0)
    row_bits = label_bits + gap_bits + noise_bits
    codes, cluster_bits = [], []
    for cluster, manifold in enumerate(partition.manifolds):
        members = partition.labels == cluster
        code = code_cluster(values[members], manifold, width, column_bits.sum())
        row_bits[members] += code.on + code.off
        cluster_bits.append(code.model + code.tables + row_bits[members].sum())
        codes.append(code)
    # The counts of rows, columns and clusters, the width, and each column's range.
    frame_bits = _DOUBLE_BITS * (4 + 2 * n_columns)
    ledger = {
        "model": frame_bits + sum(code.model for code in codes),
        "histograms": sum(code.tables for code in codes),
        "labels": label_table + label_bits.sum(),
        "gaps": gap_table + gap_bits.sum(),
        "on manifolds": sum(code.on.sum() for code in codes),
        "residuals": sum(code.off.sum() for code in codes),
        "noise": noise_bits.sum(),
    }
    return Price(
        {part: float(bits) for part, bits in ledger.items()}, row_bits, np.array(cluster_bits)
    )


def code_cluster(rows: Floats, manifold: Manifold, width: float, centre_bits: float) -> ClusterCode:
    """Code a cluster's rows in the shorter of two ways.

    As in the original, all the principal axes are sent and each has its own histogram. Or, which
    suits noise that has no direction, only the manifold's are, and the residual axes that follow
    from them share one histogram.
    """
    offsets = manifold.complete(rows) - manifold.centre
    n_columns = offsets.shape[1]
    precision = float(axis_precision(manifold.spreads[0] / manifold.spreads[-1], len(rows)))
    codes = []
    for n_sent in (manifold.dimension, n_columns):
        axes, n_numbers = _rounded_axes(manifold.axes[:n_sent], precision)
        bins = np.rint(axes @ offsets.T / width).astype(np.int64)
        groups = [*bins[:n_sent], bins[n_sent:].ravel()]
        tables, bits = zip(*(_histogram_bits(group) for group in groups if len(group)), strict=True)
        on, off = np.split(np.concatenate(bits).reshape(bins.shape), [manifold.dimension])
        model = HEADER_BITS + centre_bits + n_numbers * precision
        codes.append(ClusterCode(model, sum(tables), on.sum(axis=0), off.sum(axis=0)))
    return min(codes, key=lambda code: code.bits)


def _rounded_axes(sent: Floats, precision: float) -> tuple[Floats, int]:
    """The full basis that a decoder builds from the sent axes, and the numbers that it takes.

    Axis i travels as a Householder reflection of N − 1 − i numbers in [−1, 1]. However they are
    rounded, the basis stays orthonormal, so the error of a row stays within its bound.
    """
    n_columns = sent.shape[1]
    basis, n_numbers = np.eye(n_columns), 0
    levels = 2 ** (precision - 1) - 1
    for axis, numbers in enumerate(np.linalg.qr(sent.T, mode="raw")[0]):
        normal = np.append(1.0, np.rint(numbers[axis + 1 :] * levels) / levels)
        basis[axis:] -= np.outer(normal * (2 / (normal @ normal)), normal @ basis[axis:])
        n_numbers += len(normal) - 1
    return basis, n_numbers


def _histogram_bits(bins: Ints) -> tuple[float, Floats]:
    """The bits of one axis: for its range and histogram, and for each row.

    A table with more entries than rows costs more than it saves, so neighbouring bins share an
    entry, in runs of the power of two that makes the whole shortest.
    """
    low, high = int(bins.min()), int(bins.max())
    span = (high - low).bit_length()
    finest = max(span - len(bins).bit_length(), 0)
    entries = (bins - low) >> finest
    counts, options = np.bincount(entries), []
    for shift in range(finest, span + 1):
        table, by_entry = _count_bits(counts, len(counts))
        options.append((table + counts @ by_entry + shift * len(bins), shift, table, by_entry))
        counts = np.add.reduceat(counts, np.arange(0, len(counts), 2))
    _, shift, table, by_entry = min(options, key=lambda option: option[0])
    heading = _integer_bits(low) + _integer_bits(high) + np.log2(span + 1)
    return heading + table, by_entry[entries >> (shift - finest)] + shift


def _symbol_bits(symbols: Ints, n_symbols: int) -> tuple[float, Floats]:
    """The bits for a table of counts, and for each symbol given the table."""
    entries = symbols % n_symbols
    table, by_entry = _count_bits(np.bincount(entries), n_symbols)
    return table, by_entry[entries]


def _count_bits(counts: Ints, n_entries: int) -> tuple[float, Floats]:
    """The bits for a table, one of C(J + B − 1, B − 1), and −log₂ of each entry's share."""
    total = int(counts.sum())
    table = (lgamma(total + n_entries) - lgamma(n_entries) - lgamma(total + 1)) / log(2)
    return table, np.log2(total / np.maximum(counts, 1))


def _integer_bits(number: int) -> int:
    """A sign and Elias's delta code."""
    length = (abs(number) + 1).bit_length()
    return length + 2 * length.bit_length() - 1
