"""Each limit refuses a table before the parser sees it, and spares what only looks as large."""

import gzip
import json

import pandas as pd
import pytest

import mdltable as mdl
from mdltable import LimitError, limits


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(limits, "LOCI", 200)
    monkeypatch.setattr(limits, "WITNESSES", 20)
    monkeypatch.setattr("mdltable.readers.climate.spreadsheet.MOST_COLUMNS", 200)
    monkeypatch.setattr("mdltable.readers.file.WORTH_SURVEYING", 0)
    monkeypatch.setattr("mdltable.readers.arrow._HELD", 10)


def long_table(n_witnesses, n_loci):
    entries = [(f"W{w}", n, f"word{n}") for w in range(n_witnesses) for n in range(n_loci)]
    return pd.DataFrame(entries, columns=["witness", "locus", "reading"])


@pytest.mark.parametrize("pack", [str.encode, lambda text: gzip.compress(text.encode("utf-16"))])
@pytest.mark.parametrize("between", [",", "\t", " "])
def test_a_narrow_table_is_refused_by_its_lines(saved, pack, between):
    with pytest.raises(LimitError, match="or more rows"):
        mdl.read_variants(saved(pack(("A,B\n" + "in,in\n" * 400).replace(",", between))))


@pytest.mark.parametrize("read", [mdl.read_variants, mdl.read_cells])
def test_a_wide_table_is_refused_by_its_separators(saved, read):
    with pytest.raises(LimitError, match="or more columns"):
        read(saved(("1," * 500 + "1\n") * 9))


@pytest.mark.parametrize("write", ["to_csv", "to_parquet", "to_feather"])
def test_a_long_table_is_held_to_its_witnesses_and_loci(tmp_path, write):
    getattr(long_table(20, 30), write)(path := tmp_path / "table")
    assert mdl.read_variants(path).shape == (20, 31)
    for shape, what in ((21, 30), "21 witnesses"), ((2, 201), "201 loci"):
        getattr(long_table(*shape), write)(path)
        with pytest.raises(LimitError, match=f"The start of .* has {what}"):
            mdl.read_variants(path)
    getattr(long_table(20, 30).set_axis(list("ABC"), axis=1), write)(path)
    with pytest.raises(LimitError, match="or more rows"):
        mdl.read_variants(path)


def test_collatex_json_is_refused_before_it_is_parsed(saved):
    text = json.dumps({"witnesses": ["A", "B"], "table": [[["in"], ["in"]]] * 200})
    assert mdl.read_variants(saved(text)).shape == (2, 201)
    with pytest.raises(LimitError, match="or more loci"):
        mdl.read_variants(saved(text.replace("[[[", "[" + "[[], []], " * 9)))


@pytest.mark.parametrize(
    "content",
    [
        "3 150\nA C\nB C\nC G\n" + "A\nC\nG\n" * 149,
        "; comment\n" + "".join(f">{name}\n" + "A\n" * 150 for name in "ABC"),
        "A,B,C\n\n" + "in,in,in\n\nde,de,de\n\net,et,ac\n\n" * 50,
        (
            "<TEI>"
            + '<app>\n<lem wit="A B">a</lem>\n<rdg wit="C">b</rdg>\n</app>\n' * 150
            + "</TEI>"
        ).encode("utf-16"),
    ],
    ids=["PHYLIP", "FASTA", "double-spaced", "TEI"],
)
def test_lines_that_are_no_loci_do_not_count(saved, content):
    assert mdl.read_variants(saved(content)).shape == (3, 151)


def test_a_long_table_of_factors_is_counted_too(tmp_path):
    long_table(21, 30).astype("category").to_parquet(path := tmp_path / "table", row_group_size=99)
    with pytest.raises(LimitError, match=r"The start of .* has 21 witnesses"):
        mdl.read_variants(path)


def test_witnesses_are_counted_early_where_the_header_shows_their_side(saved):
    loci, sigla = range(1, 151), [f"W{number}" for number in range(150)]
    table = pd.DataFrame("in", pd.Index(sigla, name="witness"), pd.Index(loci, name="locus"))
    for side, content in ("rows", table.to_csv()), ("columns", table.T.to_csv()):
        with pytest.raises(LimitError, match=f"or more witnesses as {side}"):
            mdl.read_variants(saved(content))
    assert mdl.read_variants(saved(table[:20].to_csv())).shape == (20, 151)
    assert mdl.read_variants(saved(table.iloc[:, :20].to_csv()), "columns").shape == (20, 151)
