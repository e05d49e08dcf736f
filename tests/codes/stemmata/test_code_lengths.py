import math
import zlib
from itertools import product

import numpy as np
import pandas as pd
import pytest

import mdltable as mdl


def deflated(*rows):
    text = "".join(f"{word}\n" for row in rows for word in row.dropna())
    return 8 * len(zlib.compress(text.encode(), wbits=-15))


def tradition(n_witnesses, n_loci, damage):
    return mdl.simulate.tradition(n_witnesses, n_loci, damage=damage).variants.drop(columns="mask")


def test_the_difference_code_by_hand():
    frame = pd.DataFrame([list("abcdef"), list("abcdxy"), ["a", "b", "x", None, None, None]])
    lengths = frame.mdl.code_lengths()
    assert np.allclose(np.diag(lengths), 6 * 3)
    two_changes = math.log2(7) + math.log2(math.comb(6, 2)) + 2 * 3
    assert lengths.loc[1, 0] == pytest.approx(two_changes)
    assert lengths.loc[2, 0] == pytest.approx(two_changes), "one change in half the text"


def test_deflate_matches_the_definition():
    frame = tradition(6, 200, damage=0.2)
    lengths = frame.mdl.code_lengths("gzip")
    for i, j in product(frame.index, repeat=2):
        pair = frame.loc[[i, j]].dropna(axis=1)
        copy, exemplar = pair.iloc[0], pair.iloc[1]
        bits = deflated(copy) if i == j else deflated(exemplar, copy) - deflated(exemplar)
        assert lengths.loc[i, j] == pytest.approx(bits * 200 / pair.shape[1])


def test_ncd_matches_the_definition_in_any_row_order():
    frame = tradition(6, 200, damage=0.2).iloc[::-1]
    distances = frame.mdl.distances("ncd")
    for i, j in product(frame.index, repeat=2):
        first, second = (frame.loc[name] for name in sorted([i, j]))
        least, most = sorted([deflated(first), deflated(second)])
        expected = 0 if i == j else (deflated(first, second) - least) / most
        assert distances.loc[i, j] == pytest.approx(expected)


def test_a_copy_is_cheap_beyond_the_reach_of_deflate():
    text, other = np.random.default_rng(0).integers(10**14, 10**15, (2, 4000))
    frame = pd.DataFrame([text, text, other])
    lengths, distances = frame.mdl.code_lengths("gzip"), frame.mdl.distances("ncd")
    assert lengths.loc[1, 0] < 0.1 * lengths.loc[1, 1]
    assert distances.loc[0, 1] < 0.1 < 0.9 < distances.loc[0, 2]


@pytest.mark.parametrize("code", ["hamming", "gzip"])
def test_damage_does_not_make_a_copy_cheap(code):
    frame = tradition(8, 1000, damage=0)
    damaged = frame.copy()
    damaged.iloc[0, 500:] = None
    ratios = (damaged.mdl.code_lengths(code) / frame.mdl.code_lengths(code)).to_numpy()
    assert 0.75 < np.median(ratios[0]) < 1.33
    assert 0.75 < np.median(ratios[:, 0]) < 1.33


@pytest.mark.parametrize("code", ["hamming", "gzip"])
def test_a_witness_without_overlap_is_no_help(code):
    lengths = pd.DataFrame([["in", None], [None, "principio"]]).mdl.code_lengths(code)
    assert lengths.loc[0, 1] == lengths.loc[0, 0] > 0
