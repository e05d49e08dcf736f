import subprocess
import sys

import pytest
from click.testing import CliRunner

import mdltable as mdl
from mdltable.cli import main
from mdltable.readers.pairs import read_pairs


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("A,B,C,D\nin,In,in,?\nthe,the,a,?\nend,end,end,?\nwas,is,is,is\n")
    return path


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_the_result_is_that_of_the_api(table, tmp_path):
    options = ["--method", "mst", "--root", "B", "--fold", "case", "--min-coverage", 0.5]
    ran = run("stemma", table, *options, "--out", tmp_path / "all", "--out", tmp_path / "s.dot")
    cleaned = mdl.read_variants(table).mdl.fold_case().mdl.drop_fragments()
    expected = cleaned.mdl.stemma("mst", root="B")
    assert ran.stdout == expected.summary() + "\n"
    assert "'?' marks a lacuna in 3 cells" in ran.stderr
    assert "D (25%)" in ran.stderr
    assert mdl.load(tmp_path / "all").edges.equals(expected.edges)
    assert (tmp_path / "s.dot").read_text() == expected.to_dot()


def test_score_prices_a_stemma_from_a_file(table, tmp_path):
    (edges := tmp_path / "s.nwk").write_text("((A,B),C,D);")
    (weights := tmp_path / "w.csv").write_text("locus,weight\n1,0\n")
    ran = run("score", table, edges, "--weights", weights)
    expected = mdl.read_variants(table).mdl.score(mdl.read_stemma(edges), weights={"1": 0})
    assert ran.stdout == expected.summary() + "\n"


def test_dates_reach_the_search(table, tmp_path):
    (dates := tmp_path / "d.csv").write_text("A,1200\nB,1100\nC,900\n")
    ran = run("stemma", table, "--dates", dates)
    expected = mdl.read_variants(table).mdl.stemma(dates={"A": 1200, "B": 1100, "C": 900})
    assert ran.stdout == expected.summary() + "\n"


def test_a_remedy_is_spelt_as_this_command_takes_it(table):
    table.write_text("a,x,y\na,x,z\nb,x,z\n")
    options = ["--method", "mst", "--witnesses", "rows", "--no-header"]
    assert "pass --no-index" in run("stemma", table, *options, "--index").stderr
    assert run("stemma", table, *options, "--no-index").exit_code == 0


def test_the_input_is_never_replaced(table):
    before = table.read_text()
    assert "would replace the input" in run("stemma", table, "--out", table).stderr
    assert table.read_text() == before


def test_quiet(table):
    assert "lacuna" not in run("-q", "stemma", table, "--method", "mst").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--root", "Z"], "--root 'Z' is no witness"),
        (["--method", "best"], "--method 'best' is unknown"),
        (["--out", "stemma.png"], "use --plot"),
    ],
)
def test_faults_are_worded_for_the_command_line(table, options, message):
    ran = run("stemma", table, *options)
    assert ran.exit_code == 1
    assert message in ran.stderr


def test_a_fault_ends_the_process_without_a_traceback(tmp_path):
    command = [sys.executable, "-m", "mdltable", "stemma", tmp_path / "absent.csv"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 1
    assert ran.stderr.startswith("Error: Cannot read")


def test_dates_and_weights_are_read_as_names_and_numbers(tmp_path):
    (path := tmp_path / "dates.csv").write_text("siglum;year\n01;350\n1;1,5\nB;\n")
    assert read_pairs(path).to_dict() == {"01": 350, "1": 1.5}
    path.write_text("A;350\nB;c. 900\n")
    with pytest.raises(mdl.InputError, match="line 2"):
        read_pairs(path)
