import io
import subprocess
import sys

import pandas as pd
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


def test_dates_may_be_spans(table, tmp_path):
    (dates := tmp_path / "d.csv").write_text("witness,earliest,latest\nA,1200,1250\nB,,1100\n")
    run("stemma", table, "--dates", dates, "--out", tmp_path / "all")
    assert mdl.load(tmp_path / "all").options["dates"] == {"A": [1200, 1250], "B": [None, 1100]}
    dates.write_text("A,1200,late\n")
    assert "--dates: 'A' has" in run("stemma", table, "--dates", dates).stderr


def test_what_an_editor_knows_reaches_the_search(tmp_path):
    variants = mdl.simulate.tradition(7, 80, damage=0).variants.rename(index={"W2": "x, y"})
    mdl.write_variants(variants, file := tmp_path / "v.csv")
    (readings := tmp_path / "o.csv").write_text("reading,locus,note\nom.,3,\n,4,unsure\n")
    options = ["--families", 'W1,"x, y"', "--family", "W3, W4", "--exemplars", "W5=W6"]
    options += ["--outgroup", "W7", "--original", "2=a=b,", "--original", readings]
    ran = run("stemma", file, *options, "--no-contamination", "--out", tmp_path / "all")
    expected = variants.mdl.stemma(
        families=[["W1", "x, y"], ["W3", "W4"]],
        exemplars={"W5": "W6"},
        outgroup=["W7"],
        original={"2": "a=b,", "3": ""},
        contamination=False,
    )
    assert ran.stdout == expected.summary() + "\n"
    assert mdl.load(tmp_path / "all").options == expected.options


def test_tei_gives_dates_and_weights_for_what_is_kept(tmp_path):
    (file := tmp_path / "e.xml").write_text(
        """<TEI><listWit><witness xml:id="A"><origDate when="0900"/></witness><witness xml:id="B"/>
        <witness xml:id="C"><origDate notBefore="1100" notAfter="1200"/></witness></listWit><text>
        <app n="a" type="spelling"><rdg wit="#A #C">x</rdg><rdg wit="#B">y</rdg></app>
        <app n="b"><rdg wit="#A">x</rdg><rdg wit="#B #C">y</rdg></app>
        <app n="c" type="spelling"><rdg wit="#A #B">x</rdg><rdg wit="#C">y</rdg></app>
        </text></TEI>"""
    )
    options = ["--dates", file, "--weights", "spelling=0.25", "--columns", "[ab]"]
    notes = run("stemma", file, *options, "--out", tmp_path / "all").stderr
    assert notes.count("3 witnesses") == 1
    found = mdl.load(tmp_path / "all").options
    assert found["dates"] == {"A": [900, 900], "C": [1100, 1200]}
    assert found["weights"] == [0.25, 1]


def test_transcriptions_become_an_apparatus(tmp_path):
    (folder := tmp_path / "texts").mkdir()
    for siglum, last in {"A": "uerbum", "B": "verbum", "C": "verbum dei"}.items():
        (folder / f"{siglum}.txt").write_text(f"in principio erat {last}")
    files = [tmp_path / f"x.{suffix}" for suffix in ("xml", "tex", "html")]
    ran = run("stemma", folder, *(word for file in files for word in ("--out", file)))
    expected = mdl.collate(folder).mdl.stemma()
    assert ran.stdout == expected.summary() + "\n"
    for file in files:
        expected.write(own := tmp_path / f"own{file.suffix}")
        assert file.read_bytes() == own.read_bytes()
    assert "takes no --empty" in run("stemma", folder, "--empty", "missing").stderr


def test_a_saved_stemma_gives_its_tables_and_can_be_compared(tmp_path):
    variants = mdl.simulate.tradition(6, 200).variants
    mdl.write_variants(variants, file := tmp_path / "v.csv")
    (stemma := variants.mdl.stemma()).save(saved := tmp_path / "saved")

    def printed(*arguments):
        return pd.read_csv(io.StringIO(run(*arguments).stdout), dtype={"locus": str})

    assert run("show", saved).stdout == stemma.summary() + "\n"
    families = printed("families", saved)["witnesses"].str.split(",")
    assert families.tolist() == stemma.families["witnesses"].tolist()
    assert printed("ancestry", saved)["chance"].tolist() == pytest.approx([*stemma.ancestry.chance])
    assert printed("archetype", saved)["locus"].tolist() == stemma.archetype().index.tolist()
    assert [*printed("shifts", saved)] == ["child", "locus", "before", "after"]
    node, loci = next(iter(stemma.evidence().groupby("node")["locus"]))
    assert printed("evidence", saved, "--node", node)["locus"].tolist() == loci.tolist()
    assert "that 'stemma --out' wrote" in run("evidence", file).stderr

    (star := tmp_path / "star.nwk").write_text("(W1,W2,W3,W4,W5,W6);")
    expected = variants.mdl.compare({str(star): mdl.read_stemma(star), str(saved): stemma})
    found = printed("compare", file, star, saved)
    assert found["name"].tolist() == expected.index.tolist()
    assert found["p"].tolist() == pytest.approx(expected["p"].tolist())


def test_notes_and_warnings_are_worded_for_the_command_line(table, tmp_path):
    (edges := tmp_path / "s.nwk").write_text("((A,B)0.9,C);")
    notes = run("score", table, edges).stderr
    assert "(see --inner)" in notes
    assert "\nThe edges lack 'D'" in notes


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
        (["--families", "A,Z"], "--families names 'Z'"),
        (["--original", "9=x"], "--original names '9'"),
        (["--original", "1=in", "--original", "1=In"], "--original gives '1' both"),
        (["--exemplars", "A"], "--exemplars 'A' is no file, nor COPY=EXEMPLAR"),
        (["--exemplars", "A=B", "--root", "A"], "--exemplars makes 'A' a copy of 'B', and --root"),
        (["--root", "A", "--no-ancestors"], "(see --ancestors)"),
        (["--method", "mst", "--outgroup", "A", "--family", "B,C"], "--families or --outgroup."),
        (["--weights", "spelling=0.2"], "is not TEI"),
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
