import hashlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import mdltable as mdl
from mdltable.codes.clusters.mixture import stream


def check_round_trip(fit, cells):
    blob = fit.encode(cells)
    decoded, given = mdl.decode(blob), cells[fit.columns]
    assert decoded.index.equals(cells.index)
    assert decoded[fit.columns].isna().equals(given.isna())
    errors = np.sqrt((((decoded[fit.columns] - given) / fit.ranges) ** 2).sum(axis=1))
    assert np.sqrt((errors**2).mean()) <= fit.options["eps"]
    assert errors.max() <= np.sqrt(3) * fit.options["eps"]
    return blob


@pytest.fixture(scope="module")
def cells():
    table = mdl.simulate.manifolds(150, missing=0.15, outliers=0.03)
    table.loc[table["x01"].first_valid_index(), "x01"] = 60
    return table


@pytest.fixture(scope="module")
def fit(cells):
    return cells.mdl.cluster()


def test_bits_are_the_length_of_the_stream(fit, cells):
    assert 8 * len(check_round_trip(fit, cells)) == pytest.approx(fit.bits, abs=16)
    assert (fit.ledger["bits"] > 0).all()
    assert fit.clusters["bits"].sum() == pytest.approx(fit.bits - fit.ledger["bits"][0])


@settings(max_examples=15)
@given(
    arrays(
        float,
        st.tuples(st.integers(1, 12), st.integers(1, 4)),
        elements=st.floats(-1e6, 1e6, width=32) | st.sampled_from([0.0, 1.0, np.nan]),
    ),
    st.sampled_from([1e-6, 1e-3, 0.3, 50.0]),
)
def test_any_small_table_comes_back_within_eps(values, eps):
    table = pd.DataFrame(values).dropna(how="all").dropna(how="all", axis=1).reset_index(drop=True)
    if table.size:
        fit = table.mdl.cluster(eps=eps)
        assert 8 * len(check_round_trip(fit, table)) == pytest.approx(fit.bits, abs=16)


def test_rows_that_the_fit_never_saw_come_back(fit):
    strange = mdl.simulate.manifolds(8000, [1, 2], missing=0.6, spread=300, seed=5)
    check_round_trip(fit, strange)
    assert mdl.decode(fit.encode(strange.iloc[:0])).shape == (0, 11)


@pytest.mark.parametrize("method", ["lmclus", "kmeans"])
def test_the_other_methods_lend_their_clusters(cells, method):
    fit = cells.mdl.cluster(method)
    assert 8 * len(check_round_trip(fit, cells)) < 1.05 * fit.bits
    check_round_trip(fit, cells.assign(x02=np.nan))


def test_index_and_mask_come_back():
    cells = mdl.simulate.climate(step=8, missing=0.1).set_index(["lat", "lon"])
    fit = cells.mdl.cluster(fields=["t*", "p*"])
    decoded = mdl.decode(check_round_trip(fit, cells))
    assert decoded.index.names == ["lat", "lon"]
    assert decoded["mask"].tolist() == cells["mask"].tolist()
    assert isinstance(mdl.decode(fit.encode(cells, index=False)).index, pd.RangeIndex)


def test_coarse_measurements_come_back_exactly():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)).round(1))
    fit = table.mdl.cluster(eps=1e-5)
    assert len(fit.clusters) == 1
    assert mdl.decode(fit.encode(table))[fit.columns].to_numpy() == pytest.approx(table.to_numpy())


def test_a_damaged_stream_is_refused(fit, cells):
    blob = fit.encode(cells)
    for place in range(0, len(blob), 97):
        for damaged in blob[:place], blob[:place] + bytes([blob[place] ^ 4]) + blob[place + 1 :]:
            with pytest.raises(mdl.InputError, match=r"damaged|not an mdltable stream"):
                mdl.decode(damaged)
    with pytest.raises(mdl.InputError, match="takes bytes"):
        mdl.decode("cells.mdl")


def test_a_later_format_is_refused(fit, cells, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(stream, "VERSION", stream.VERSION + 1)
        blob = fit.encode(cells)
    with pytest.raises(mdl.InputError, match="Upgrade"):
        mdl.decode(blob)


KEPT = Path(__file__).parents[3] / "results" / "saved" / "stream1.mdl"
DECODE = (
    "import sys, mdltable as mdl;"
    "mdl.decode(open(sys.argv[1], 'rb').read()).drop(columns='mask').to_pickle(sys.argv[2])"
)


def test_a_kept_stream_decodes_to_the_same_bits_compiled_or_not(tmp_path):
    """The interpreter has no fused or vector arithmetic, so it stands in for another machine."""
    decoded = mdl.decode(KEPT.read_bytes()).drop(columns="mask")
    assert (
        hashlib.sha256(decoded.fillna(0).to_numpy().tobytes()).hexdigest()[:16]
        == "ed46beb6be1c7c2b"
    )
    command = [sys.executable, "-c", DECODE, KEPT, tmp_path / "table"]
    subprocess.run(command, env={**os.environ, "NUMBA_DISABLE_JIT": "1"}, check=True)
    assert pd.read_pickle(tmp_path / "table").equals(decoded)
