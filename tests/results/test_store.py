"""Saving and loading: whole, atomic, and plain Arrow."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather

import mdltable as mdl
from mdltable.results import store
from mdltable.results.result import from_arrow

ROWS = [["NA", "", "λόγος"], ["NA", "x", None], ["01", "x", "λογος"], ["1", None, "λογος"]]


@pytest.fixture(scope="module")
def stemma():
    return mdl.simulate.tradition(6, 100).variants.mdl.stemma("mst")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def restamp(folder, **changes):
    table = feather.read_table(folder / "ledger.arrow", memory_map=False)
    about = json.loads(table.schema.metadata[b"mdltable"]) | changes
    table = table.replace_schema_metadata({"mdltable": json.dumps(about)})
    feather.write_feather(table, folder / "ledger.arrow")


@pytest.mark.parametrize("method", ["mdl", "rhm"])
@pytest.mark.parametrize(
    "variants",
    [
        pd.DataFrame(ROWS, ["01", "NA", "α", "E (a.c.)"], ["name", "name_", "index"]),
        pd.DataFrame(ROWS),
        pd.DataFrame(ROWS[:1]),
        pd.DataFrame([["a", None], [None, "b"]]),
    ],
    ids=["awkward names", "numbers", "one witness", "no overlap"],
)
def test_a_stemma_comes_back_whole(variants, method, tmp_path):
    saved = variants.mdl.stemma(method, bootstrap=2, seed=3)
    saved.save(tmp_path / "new" / "folder")
    loaded = mdl.load(tmp_path / "new" / "folder")
    for name in "edges", "nodes", "ledger":
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(saved, name))
    pd.testing.assert_frame_equal(loaded.texts(), saved.texts())
    pd.testing.assert_frame_equal(loaded.changes(), saved.changes())
    pd.testing.assert_frame_equal(loaded.collation.to_frame(), saved.collation.to_frame())
    assert (loaded.options, loaded.root_margin) == (saved.options, saved.root_margin)
    assert repr(loaded) == repr(saved)


def test_format_1_still_opens_whole():
    """Never write this folder again: it stands for those that users have."""
    old = mdl.load(Path(__file__).parent / "saved" / "stemma-format-1")
    assert (old.version, old.options["method"], old.roots) == ("0.1.0", "mdl", ["A"])
    assert old.bits == pytest.approx(63.78232)
    assert old.edges[["parent", "child", "changes"]].to_numpy().tolist() == [
        ["A", "B", 1],
        ["B", "C", 1],
    ]
    assert old.edges["support"].between(0, 1).all()
    assert old.nodes["coverage"].to_dict() == {"A": 1, "B": 1, "C": 0.75}
    assert old.changes()["after"].tolist() == ["", "λογος"]
    assert old.texts().loc["C"].tolist() == ["in", "", "was", "λογος", []]
    assert old.collation.to_frame().loc["C", "mask"] == ["1"]


def test_the_files_are_plain_arrow(stemma, tmp_path):
    stemma.save(tmp_path)
    tables = {path.stem: feather.read_table(path) for path in tmp_path.iterdir()}
    assert tables == stemma.to_arrow()
    types = {field.type for table in tables.values() for field in table.schema}
    assert types <= {pa.string(), pa.int64(), pa.float64(), pa.bool_(), pa.list_(pa.string())}


def test_an_earlier_result_is_replaced_and_other_files_never(stemma, tmp_path):
    pd.DataFrame(ROWS).mdl.stemma("mst").save(tmp_path)
    stemma.save(tmp_path)
    assert mdl.load(tmp_path).bits == stemma.bits
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(mdl.InputError, match=r"notes\.txt"):
        stemma.save(tmp_path)
    with pytest.raises(mdl.InputError, match="Cannot write"):
        stemma.save(tmp_path / "notes.txt")
    assert contents(tmp_path) == before


def test_a_flipped_bit_is_refused(stemma, tmp_path):
    stemma.save(tmp_path)
    files, rng = contents(tmp_path), np.random.default_rng(0)
    for name in rng.choice([*files, *["ledger.arrow"] * len(files)], 200):
        flipped = bytearray(files[name])
        flipped[rng.integers(len(flipped))] ^= 1 << rng.integers(8)
        (tmp_path / name).write_bytes(flipped)
        with pytest.raises(mdl.InputError):
            mdl.load(tmp_path)
        (tmp_path / name).write_bytes(files[name])


def test_a_result_of_format_1_can_be_saved_over(stemma, tmp_path):
    shutil.copytree(Path(__file__).parent / "saved" / "clustering1", tmp_path / "result")
    stemma.save(tmp_path / "result")
    assert set(contents(tmp_path / "result")) == {f"{name}.arrow" for name in stemma.to_arrow()}


def test_an_unknown_kind_asks_for_an_upgrade(stemma):
    with pytest.raises(mdl.InputError, match=r"'atlas'.*Upgrade"):
        from_arrow(store.pack({"ledger": stemma.ledger}, {"kind": "atlas"}))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "edges.arrow").unlink(), "edges.arrow is missing or damaged"),
        (lambda f: (f / "ledger.arrow").unlink(), "ledger.arrow is missing or damaged"),
        (lambda f: (f / "texts.arrow").write_bytes(contents(f)["texts.arrow"][:-9]), "texts.arrow"),
        (lambda f: feather.write_feather(pa.table({"a": [1]}), f / "ledger.arrow"), "not from a"),
        (lambda f: restamp(f, format=3), "format version 3.*Upgrade"),
        (lambda f: restamp(f, kind="atlas"), "ledger.arrow is missing or damaged"),
    ],
    ids=["missing", "no ledger", "cut short", "foreign", "newer", "edited"],
)
def test_a_damaged_or_newer_folder_is_refused(stemma, tmp_path, damage, message):
    stemma.save(tmp_path)
    damage(tmp_path)
    with pytest.raises(mdl.InputError, match=message):
        mdl.load(tmp_path)


@pytest.mark.parametrize("form", ["to_arrow", "to_compact_arrow"])
@pytest.mark.parametrize("repeats", [1, 50], ids=["narrow", "wide"])
@pytest.mark.parametrize("label", [int, str])
def test_each_arrow_form_restores_the_same_stemma(form, repeats, label):
    rows = [[*row, None] * repeats for row in ROWS]
    variants = pd.DataFrame(rows, ["01", "NA", "α", "B"]).rename(columns=label)
    found = variants.mdl.stemma("rhm")
    restored = from_arrow(getattr(found, form)())
    pd.testing.assert_frame_equal(restored.texts(), found.texts())
    pd.testing.assert_frame_equal(restored.collation.to_frame(), found.collation.to_frame())
    assert restored.to_arrow() == found.to_arrow()
