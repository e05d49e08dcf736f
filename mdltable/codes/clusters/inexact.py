"""Haralick's inexact code: rows as quantised coordinates on their cluster's axes.

The original charges for a model and for the entropy of each residual axis's histogram. This code
also pays for what a decoder needs beside them: labels, gaps, ranges and histogram tables.
Coordinates on the manifold are quantised and coded like the rest, not at a flat rate.
"""

from dataclasses import dataclass

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.placement import members
from mdltable.codes.clusters.subspace import NOISE, Manifold, Partition
from mdltable.codes.counting import log_choose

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
    return float(_column_bits(values, width).sum())


def _column_bits(values: Floats, width: float) -> Floats:
    extents = np.fmax.reduce(values) - np.fmin.reduce(values)
    return np.asarray(np.log2(np.floor(extents / width) + 1))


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
    column_bits = _column_bits(values, width)
    noise_bits = np.where(noise, ~gaps @ column_bits, 0.0)
    row_bits = label_bits + gap_bits + noise_bits
    codes, cluster_bits = [], []
    groups = members(partition.labels, len(partition.manifolds))
    for rows, manifold in zip(groups, partition.manifolds, strict=True):
        code = code_cluster(values[rows], manifold, width, column_bits.sum())
        row_bits[rows] += code.on + code.off
        cluster_bits.append(code.model + code.tables + row_bits[rows].sum())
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
    codes: list[ClusterCode] = []
    for n_sent in (manifold.dimension, n_columns):
        model = HEADER_BITS + centre_bits + n_sent * (2 * n_columns - n_sent - 1) / 2 * precision
        if codes and model > codes[0].bits:
            break
        bins = np.rint(_rounded_axes(manifold.axes[:n_sent], precision) @ offsets.T / width)
        tables, bits = 0.0, np.empty(bins.shape)
        for part, n_histograms in (slice(n_sent), n_sent), (slice(n_sent, None), 1):
            if bins[part].size:
                table, each = _histogram_bits(bins[part].reshape(n_histograms, -1).astype(np.int64))
                tables, bits[part] = tables + table, each.reshape(-1, len(rows))
        on, off = bits[: manifold.dimension], bits[manifold.dimension :]
        codes.append(ClusterCode(model, tables, on.sum(axis=0), off.sum(axis=0)))
    return min(codes, key=lambda code: code.bits)


def _rounded_axes(sent: Floats, precision: float) -> Floats:
    """The full basis that a decoder builds from the sent axes.

    Axis i travels as a Householder reflection of N − 1 − i numbers in [−1, 1]. However they are
    rounded, the basis stays orthonormal, so the error of a row stays within its bound.
    """
    from scipy.linalg.lapack import dgeqrf, dorgqr  # type: ignore[import-untyped,unused-ignore]

    (count, n_columns), levels = sent.shape, 2 ** (precision - 1) - 1
    if not count:
        return np.eye(n_columns)
    normals = np.zeros((n_columns, n_columns))
    normals[:, :count] = np.tril(np.rint(dgeqrf(sent.T)[0] * levels) / levels, -1)
    return np.asarray(dorgqr(normals, 2 / (1 + (normals[:, :count] ** 2).sum(axis=0)))[0].T)


def _histogram_bits(bins: Ints) -> tuple[float, Floats]:
    """For axes as rows: the bits of their ranges and histograms, and those of each coordinate.

    A table with more entries than rows costs more than it saves, so neighbouring bins share an
    entry, in runs of the power of two that makes the whole shortest.
    """
    (n_axes, size), lows, highs = bins.shape, bins.min(axis=1), bins.max(axis=1)
    spans, depth = _bit_lengths(highs - lows), size.bit_length()
    finest = np.maximum(spans - depth, 0)
    # Each axis has a binary tree of entries. Node 1 holds all, and node i has 2i and 2i + 1.
    leaves = ((bins - lows[:, None]) >> finest[:, None]) + (1 << depth)
    firsts = np.arange(n_axes)[:, None] << depth + 1
    counts = np.bincount((firsts + leaves).ravel(), minlength=n_axes << depth + 1)
    counts = counts.reshape(n_axes, -1)
    for level in range(depth, 0, -1):
        nodes = counts[:, 1 << level : 2 << level]
        counts[:, 1 << level - 1 : 1 << level] = nodes[:, ::2] + nodes[:, 1::2]
    by_node = np.log2(size / np.maximum(counts, 1))
    rows = np.add.reduceat(counts * by_node, 1 << np.arange(depth + 1), axis=1)[:, ::-1]
    shifts = finest[:, None] + np.arange(depth + 1)
    tables = _table_bits(size, ((highs - lows)[:, None] >> shifts) + 1)
    best = (tables + rows + shifts * size).argmin(axis=1)[:, None]
    headings = _integer_bits(lows) + _integer_bits(highs) + np.log2(spans + 1)
    bits = by_node.take(firsts + (leaves >> best)) + finest[:, None] + best
    return float(headings.sum() + np.take_along_axis(tables, best, axis=1).sum()), bits


def _symbol_bits(symbols: Ints, n_symbols: int) -> tuple[float, Floats]:
    """The bits for a table of counts, and for each symbol given the table."""
    entries = symbols % n_symbols
    by_entry = np.log2(len(symbols) / np.maximum(np.bincount(entries), 1))
    return float(_table_bits(len(symbols), n_symbols)), by_entry[entries]


def _table_bits(total: int, n_entries: Ints | int) -> Floats:
    """The bits for B counts that sum to J, which are one of C(J + B − 1, J) tables."""
    return np.asarray(log_choose(total + n_entries - 1, total) / np.log(2))


def _integer_bits(numbers: Ints) -> Ints:
    """A sign and Elias's delta code."""
    lengths = _bit_lengths(np.abs(numbers) + 1)
    return lengths + 2 * _bit_lengths(lengths) - 1


def _bit_lengths(numbers: Ints) -> Ints:
    return np.frexp(numbers)[1].astype(np.int64)
