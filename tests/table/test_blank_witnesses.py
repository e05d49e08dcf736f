import pytest

import mdltable as mdl


@pytest.fixture
def variants():
    return mdl.simulate.tradition(6, 150, seed=1).variants


def test_a_row_of_nulls_is_an_error_whose_remedies_work(variants):
    joined = variants.reindex([*variants.index, "X"])
    with pytest.raises(mdl.InputError, match=r"'X'.*drop_fragments\(0\).*mark_lacuna"):
        joined.mdl.stemma("mst")
    assert joined.mdl.drop_fragments(0).index.equals(variants.index)
    assert joined.mdl.mark_lacuna("X").mdl.coverage()["X"] == 0


@pytest.mark.parametrize("method", ["mdl", "mst", "arborescence", "rhm", "ncd"])
def test_a_witness_declared_lost_is_reported_and_never_attached(variants, method, tmp_path):
    stemma = variants.mdl.mark_lacuna("W1").mdl.mark_lacuna("W4").mdl.stemma(method)
    assert sorted(stemma.unattached) == ["W1", "W4"]
    assert "Not connected to any other witness: 'W1', 'W4'" in stemma.summary()
    stemma.save(tmp_path)
    assert mdl.load(tmp_path).unattached == stemma.unattached


def test_a_table_without_any_reading_is_an_error(variants):
    with pytest.raises(mdl.InputError, match="No locus has a reading"):
        variants.iloc[:1].mdl.mark_lacuna("W1").mdl.stemma()
