import math

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from mdltable.codes.stemmata import hamming


@pytest.mark.parametrize(
    ("n", "n_loci", "readings"), [(1, 1, 1), (5, 64, 2), (33, 65, 9), (40, 130, 700), (300, 70, 5)]
)
@pytest.mark.parametrize("threaded_work", [0, math.inf])
def test_counts_match_the_definition(n, n_loci, readings, threaded_work, monkeypatch):
    monkeypatch.setattr(hamming, "THREADED_WORK", threaded_work)
    codes = np.random.default_rng(0).integers(-1, readings, (n, n_loci), dtype=np.int16)
    codes[:, 64:128] = codes[:, 64:128].clip(max=1)
    both = (codes >= 0)[:, None] & (codes >= 0)
    differences, overlaps = hamming.hamming_counts(codes)
    assert np.array_equal(overlaps, both.sum(axis=2))
    assert np.array_equal(differences, (both & (codes[:, None] != codes)).sum(axis=2))


def test_complete_tables_agree_with_scipy():
    codes = np.random.default_rng(1).integers(0, 4, (20, 100))
    assert np.allclose(pd.DataFrame(codes).mdl.distances(), squareform(pdist(codes, "hamming")))


def test_an_omission_is_a_reading_and_no_overlap_is_unknown():
    frame = pd.DataFrame([["a", "", None], ["a", "b", None], [None, None, "c"]])
    assert np.array_equal(frame.mdl.distances().loc[0], [0, 0.5, np.nan], equal_nan=True)
