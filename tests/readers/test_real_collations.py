import csv
import io

import numpy as np
import pytest
from scipy.stats import spearmanr

import mdltable as mdl


@pytest.mark.parametrize(
    ("name", "shape", "n_rows_with_layers"),
    [
        ("traditions/heinrichi_aligned.tsv", (37, 1208), 37),
        ("traditions/parzival_aligned.tsv", (16, 855), 16),
        ("collations/florilegium.csv", (13, 280), 17),
        ("collations/florilegium_tei_ps.xml", (13, 37), 19),
        ("collations/bhl_2761.xlsx", (28, 299), 28),
        ("collations/matthew401_collatex.json", (15, 153), 15),
        ("collations/ubs_ephesians.xml", (64, 38), 77),
        ("collations/3_john_collation.xml", (137, 116), 137),
        ("collations/sanskrit_full_alignment.nex", (14, 7486), 14),
    ],
)
def test_each_reads_and_gives_a_stemma(data, name, shape, n_rows_with_layers):
    variants = mdl.read_variants(data / name)
    assert variants.drop(columns="mask").shape == shape
    assert len(mdl.read_variants(data / name, layers="separate")) == n_rows_with_layers
    stemma = variants.mdl.stemma("mst")
    assert stemma.unattached == (["H1", "H2", "I2"] if "bhl" in name else [])
    assert len(stemma.edges) == shape[0] - len(stemma.unattached) - 1


def test_heinrichi_keeps_its_letters_and_quotes(data, readings):
    path = data / "traditions" / "heinrichi_aligned.tsv"
    rows = [line.split("\t") for line in path.read_text("latin-1").splitlines()]
    expected = {name: list(text) for name, *text in zip(*rows, strict=True)}
    assert readings(path, empty="omission") == expected
    assert {"härkä", '"jos'} <= set(expected["A"])


def test_both_forms_of_the_florilegium_rank_pairs_alike(data):
    table, tei = (
        mdl.read_variants(data / "collations" / name).sort_index().mdl.distances().to_numpy()
        for name in ("florilegium.csv", "florilegium_tei_ps.xml")
    )
    pairs = np.triu_indices(13, 1)
    assert spearmanr(table[pairs], tei[pairs]).statistic > 0.8


@pytest.mark.parametrize(
    ("name", "legacy"),
    [
        ("traditions/heinrichi_aligned.tsv", "cp1252"),
        ("traditions/parzival_aligned.tsv", "cp1252"),
        ("collations/florilegium.csv", "utf-16-le"),
    ],
)
def test_saved_again(data, readings, name, legacy):
    if name.endswith("csv"):
        rows = list(csv.reader((data / name).read_text("utf-8").splitlines()))
    else:
        rows = [line.split("\t") for line in (data / name).read_text("latin-1").splitlines()]
    expected = readings(data / name)
    for separator, encoding, end, quoting, above in [
        (",", "utf-8-sig", "\r\n", csv.QUOTE_MINIMAL, []),
        (";", legacy, "\r\n", csv.QUOTE_MINIMAL, [["A collation"], []]),
        ("\t", "utf-16", "\r", csv.QUOTE_MINIMAL, [["Title", *[""] * (len(rows[0]) - 1)]]),
        ("\t", "utf-8", "\n\n", csv.QUOTE_ALL, [["Title"]]),
    ]:
        writer = csv.writer(
            text := io.StringIO(), delimiter=separator, lineterminator=end, quoting=quoting
        )
        writer.writerows(above + rows)
        assert readings(text.getvalue().encode(encoding)) == expected
    csv.writer(text := io.StringIO()).writerows(zip(*rows, strict=True))
    assert readings(text.getvalue()) == expected
