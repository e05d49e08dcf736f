"""How `empty="auto"` tells lacunae from omissions in a file that marks neither."""

import numpy as np
import pandas as pd
import pytest

import mdltable as mdl


@pytest.fixture
def lacunae(tmp_path):
    """Saves a table with these cells empty, and says which are read as lacunae."""

    def read(empty):
        words = np.where(empty, "", [f"w{locus}" for locus in range(empty.shape[1])])
        table = pd.DataFrame(words, [f"M{row}" for row in range(len(empty))])
        table.rename_axis("witness").to_csv(tmp_path / "table.csv")
        variants = mdl.read_variants(tmp_path / "table.csv", "rows", header=True, index=True)
        cells = variants.drop(columns="mask")
        assert ((cells.isna() | (cells == "")).to_numpy() == empty).all()
        return cells.isna().to_numpy()

    return read


@pytest.mark.parametrize(
    ("n_loci", "start", "stop", "is_lacuna"),
    [
        (200, 50, 70, True),
        (200, 50, 69, False),
        (50, 10, 20, True),
        (50, 10, 19, False),
        (15, 5, 9, False),
        (200, 0, 5, True),
        (200, 195, 200, True),
        (200, 0, 4, False),
    ],
)
def test_length_decides(lacunae, n_loci, start, stop, is_lacuna):
    empty = np.zeros((6, n_loci), bool)
    empty[2, start:stop] = True
    assert (lacunae(empty) == empty & is_lacuna).all()


def test_one_witness_s_addition_is_no_lacuna_in_the_rest(lacunae):
    empty = np.zeros((8, 300), bool)
    empty[1:, 100:130] = True
    assert not lacunae(empty).any()


def test_short_gaps_are_wear_if_random_and_omissions_if_shared(lacunae):
    rng = np.random.default_rng(0)
    worn = rng.random((12, 500)) < 0.1
    assert (lacunae(worn) == worn).all()
    inherited = np.zeros_like(worn)
    inherited[:4, 10:490:4] = True
    assert not lacunae(inherited).any()


def test_simulated_damage_is_mostly_recovered(lacunae):
    cells = mdl.simulate.tradition(15, 1000, damage=0.2).variants.drop(columns="mask")
    damaged, omitted = cells.isna().to_numpy(), (cells == "").to_numpy()
    found = lacunae(damaged | omitted)
    assert found[damaged].mean() > 0.9
    assert found[omitted].mean() < 0.1
