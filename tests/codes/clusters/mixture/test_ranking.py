import numpy as np
import pytest

from mdltable.codes.clusters.mixture import density as densities
from mdltable.codes.clusters.mixture.density import Density
from mdltable.codes.clusters.mixture.ranking import rank
from mdltable.codes.clusters.mixture.warps import Warped


def case(n_clusters, n_columns, apart):
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(n_clusters, n_columns, 2 * n_columns)) / n_columns**0.5
    centres = apart * rng.normal(size=(n_clusters, n_columns))
    density = Density(
        rng.uniform(1, 9, n_clusters), centres, np.linalg.cholesky(roots @ roots.mT), 6
    )
    values = centres[rng.integers(n_clusters, size=700)] + rng.normal(size=(700, n_columns))
    values[::9, 1] = np.nan
    rows = Warped.of(values, rng.uniform(0, 0.1, values.shape), np.zeros(values.shape))
    return density, rows, np.tile(np.arange(n_clusters), (700, 1))


@pytest.mark.parametrize("n_columns", [2, 4, 13])
def test_ranking_gives_what_sorting_all_the_bits_gives(n_columns):
    density, rows, every = case(20, n_columns, 1)
    bits, (best, least) = density.measure(rows, every)[0], rank(density, rows, 4)
    assert best.tolist() == bits.argsort(axis=1)[:, :4].tolist()
    assert least == pytest.approx(np.sort(bits, axis=1)[:, :4])


@pytest.mark.parametrize("apart", [0.1, 10])
def test_sketches_never_miss_the_best_cluster(apart):
    density, rows, every = case(150, 14, apart)
    bits, (best, least) = density.measure(rows, every)[0], rank(density, rows, 4)
    assert best[:, 0].tolist() == bits.argmin(axis=1).tolist()
    assert least == pytest.approx(np.take_along_axis(bits, best, axis=1))


def test_threads_change_no_bit(monkeypatch):
    density, rows, every = case(20, 5, 1)
    monkeypatch.setattr(densities, "_THREAD_VALUES", 100)
    found = []
    for count in "1", "3":
        monkeypatch.setenv("MDLTABLE_THREADS", count)
        bits, squares = density.measure(rows, every)
        found.append([bits, density.moments(rows, every, np.ones(every.shape), squares).scatters])
    assert all(map(np.array_equal, *found))
