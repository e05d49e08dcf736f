import numpy as np
import pytest
from scipy import stats

from mdltable.codes.clusters.mixture.coder import Tape
from mdltable.codes.clusters.mixture.warps import BENT, RANKED, Warps

LIKERT = (RANKED, 1, 100, 1, 200, 1, 400, 1, 300)
WARPS = [(), (BENT, 0, 1000, 6, 8, 0), (BENT, -50, 50, -2, 0, 4), LIKERT]


def warped(warp, levels, step=0.5):
    return Warps((warp,), np.array([step])).apply(step * levels[:, None], np.ones(1))


def test_a_bend_is_a_shifted_logarithm():
    levels = np.arange(1.0, 1000)
    found = warped((BENT, 0, 1000, 6, 0, 0), levels).values[:, 0]
    logs = np.log2(1 + (2**6 - 1) * (levels - 0.5) / 999)
    assert found == pytest.approx(0.5 * (0.5 + 999 * logs / 6), abs=0.5)


def test_ranked_levels_lie_at_the_normal_quantiles_of_their_middles():
    found = warped(LIKERT, np.arange(1.0, 5)).values[:, 0]
    assert found == pytest.approx(0.5 * stats.norm.ppf([0.05, 0.2, 0.5, 0.85]), abs=0.01)


def test_rounding_is_as_wide_as_the_warped_step():
    rows = warped((BENT, 0, 1000, 3, 0, 0), np.array([499.0, 500, 501]))
    width = (rows.values[2, 0] - rows.values[0, 0]) / 2
    assert rows.noise[1, 0] == pytest.approx(width**2 / 12)
    # Alone, a value is one of the three levels in a span of 1.
    assert rows.alone[1, 0] == pytest.approx(np.log2(3 * width))


@pytest.mark.parametrize("warp", WARPS)
def test_a_warp_rises_everywhere_and_can_be_undone(warp):
    assert (np.diff(warped(warp, np.arange(-3000.0, 3000)).values[:, 0]) > 0).all()
    levels, warps = np.arange(1.0, 5), Warps((warp,), np.array([0.5]))
    assert warps.undo(warped(warp, levels).values, np.zeros(1, int))[:, 0] == pytest.approx(
        0.5 * levels
    )


def test_warps_come_back_in_the_bits_measured():
    warps, tape = Warps(tuple(WARPS), np.ones(4)), Tape.writing(100)
    warps.code(tape)
    blob = tape.finish()
    assert Warps.plain(np.ones(4)).code(Tape.reading(blob))[0].numbers == warps.numbers
    assert 8 * len(blob) == pytest.approx(warps.code(Tape.measuring())[1], abs=9)
