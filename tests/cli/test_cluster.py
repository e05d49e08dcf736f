import io

import pandas as pd
import pytest
from click.testing import CliRunner

import mdltable as mdl
from mdltable.cli import main


def run(line, code=0):
    done = CliRunner().invoke(main, ["-q", *line.split()], catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.stderr if code else done.stdout


@pytest.fixture
def cells(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = mdl.simulate.climate(step=5, missing=0.05).drop(columns="mask")
    table.to_csv("cells.csv", index=False)
    table.to_parquet("cells.parquet")
    return mdl.read_cells("cells.csv")


def test_a_saved_fit_serves_every_command(cells):
    said = run(
        "cluster cells.csv --field t* --field p* --crosstab zone --out fit --out a.csv --out a.mdl"
    )
    fit = cells.mdl.cluster(fields=["t*", "p*"])
    assert said.startswith(fit.summary())
    assert "tropical" in said
    assert mdl.load("fit").bits == fit.bits
    assert pd.read_csv("a.csv")["cluster"].tolist() == fit.assignments["cluster"].tolist()
    predicted = pd.read_csv(io.StringIO(run("predict fit cells.csv --coordinates")))
    assert {"lat", "lon", "cluster", "axis_0"} <= set(predicted)
    run("impute fit cells.csv --out full.tsv")
    assert mdl.read_cells("full.tsv")["t01"].tolist() == pytest.approx(
        fit.impute(cells)["t01"].tolist()
    )
    assert "bits a row" in run("encode fit cells.csv --out b.mdl")
    for stream, out in ("a.mdl", "back.csv"), ("b.mdl", "back.parquet"), ("b.mdl", "back.arrow"):
        run(f"decode {stream} --out {out}")
        expected = mdl.decode(fit.encode(cells))[fit.columns]
        pd.testing.assert_frame_equal(
            mdl.read_cells(out)[fit.columns], expected, check_column_type=False
        )
    run("update fit cells.csv --out fit")
    assert mdl.load("fit").clusters["size"].sum() == 2 * len(cells)


def printed(line):
    return pd.read_csv(io.StringIO(run(line)))


def test_doubts_merges_and_seasons_are_those_of_python(cells):
    run("cluster cells.csv --field t* --field p* --weights area --out fit")
    fit = cells.mdl.cluster(fields=["t*", "p*"], weights="area")
    assert printed("probabilities fit cells.csv")["1"].tolist() == pytest.approx(
        fit.probabilities(cells)[1].tolist()
    )
    assert printed("impute fit cells.csv --quantile 0.1")["t01"].tolist() == pytest.approx(
        fit.impute(cells, 0.1)["t01"].tolist()
    )
    cells.drop(columns="mask").iloc[:3].assign(t07=lambda rows: [*rows["t07"][:2], 90]).to_csv(
        "typo.csv", index=False
    )
    assert printed("suspects fit typo.csv").iloc[0, :3].tolist() == [2, "t07", 90]
    run("merge fit --n-clusters 2 --out few")
    assert printed("describe few")["lies"].tolist() == fit.merge(2).describe()["lies"].tolist()
    assert "2 clusters" in run("cluster cells.csv --merge 2")
    assert printed("align-seasons cells.csv")["p01"].tolist() == pytest.approx(
        cells.mdl.align_seasons()["p01"].tolist(), nan_ok=True
    )


@pytest.mark.parametrize("name", [None, "station"])
@pytest.mark.parametrize("line", ["cluster", "cluster --batches", "predict fit", "impute fit"])
def test_ids_that_pandas_holds_as_a_range_come_through(cells, line, name):
    ids = pd.RangeIndex(1001, 1031, name=name)
    table = cells.filter(like="t0").iloc[:30].set_axis(ids)
    table.to_parquet("ids.parquet")
    table.mdl.cluster().save("fit")
    run(f"{line} ids.parquet --out out.parquet")
    assert pd.read_parquet("out.parquet").index.equals(ids)


def test_score_and_batches(cells):
    assert f"{cells.mdl.score('zone', eps=0.01).bits:,.0f} bits" in run(
        "score-clusters cells.csv --by zone --eps 0.01"
    )
    run("cluster cells.parquet --batches --method kmeans --n-clusters 3 --out fit --out a.parquet")
    run("predict fit cells.parquet --batches --out b.parquet")
    assert pd.read_parquet("a.parquet").equals(pd.read_parquet("b.parquet"))
    assert pd.read_parquet("a.parquet")["cluster"].nunique() == 3


def test_names_do_not_run_as_formulas(cells):
    names = [f"=x{row}" for row in range(len(cells))]
    cells.drop(columns="mask").set_axis(pd.Index(names, name="id")).to_parquet("named.parquet")
    run("cluster named.parquet --method kmeans --out a.csv")
    assert pd.read_csv("a.csv")["id"][0] == "'=x0"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cluster cells.csv --eps 0", "--eps"),
        ("cluster cells.csv --out cells.csv", "would replace the input"),
        ("cluster cells.csv --out a.png", "names no format"),
        ("cluster cells.csv --crosstab biome", "no column 'biome'"),
        ("cluster cells.csv --units tp", "equals sign"),
        ("predict absent cells.csv", "not a whole saved result"),
        ("decode cells.csv", "not an mdltable stream"),
    ],
)
def test_faults_are_told_without_a_traceback(cells, line, message):
    assert message in run(line, code=1)
