import subprocess
import sys
from xml.etree import ElementTree

import matplotlib as mpl
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from mdltable.errors import InputError, MissingExtraError

KINDS = ["stemma", "matrix", "lacunae"]


@pytest.fixture(scope="module")
def stemma(stemma_of, awkward_names):
    return stemma_of([-1, 0, 0, 0, 1, 1, 2, 2, 3], 9, [(4, 8)], awkward_names)


def svg_texts(path):
    return {element.text for element in ElementTree.parse(path).iterfind(".//{*}text")}


@pytest.mark.parametrize(
    ("name", "magic"), [("a.svg", b"<?xml"), ("a.pdf", b"%PDF"), ("A.PNG", b"\x89PNG")]
)
def test_each_format_is_written_the_same_each_time(stemma, tmp_path, name, magic):
    assert isinstance(stemma.plot(tmp_path / name), Figure)
    first = (tmp_path / name).read_bytes()
    stemma.plot(str(tmp_path / name))
    assert first.startswith(magic)
    assert (tmp_path / name).read_bytes() == first
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
def test_names_stay_text_and_have_glyphs(stemma, awkward_names, tmp_path, kind):
    stemma.plot(tmp_path / "a.svg", kind, title="$1 & $2")
    assert {*awkward_names, "$1 & $2"} <= svg_texts(tmp_path / "a.svg")


def test_labels_stay_text(fit, awkward_names, tmp_path):
    labels = (awkward_names * len(fit.assignments))[: len(fit.assignments)]
    fit.plot(tmp_path / "a.svg", labels=labels)
    assert set(awkward_names) <= svg_texts(tmp_path / "a.svg")


@pytest.mark.filterwarnings("error")
def test_the_smallest_results_can_be_drawn(tmp_path):
    stemma = pd.DataFrame([["a"]], index=["A\x01"]).mdl.stemma("mst")
    for kind in KINDS:
        stemma.plot(tmp_path / "a.svg", kind)
        assert "A " in svg_texts(tmp_path / "a.svg")
    fit = pd.DataFrame({"lat": [1], "lon": [2], "t": [3]}).mdl.cluster("kmeans")
    for kind in ("map", "profiles"):
        fit.plot(tmp_path / "a.svg", kind)
        assert any("1 cluster " in text for text in svg_texts(tmp_path / "a.svg"))


def test_the_users_settings_neither_change_nor_spoil_the_picture(stemma, tmp_path):
    stemma.plot(tmp_path / "plain.png")
    with mpl.rc_context({"text.usetex": True, "figure.facecolor": "black", "font.size": 30}):
        before = mpl.rcParams.copy()
        stemma.plot(tmp_path / "styled.png")
        assert mpl.rcParams == before
    assert (tmp_path / "styled.png").read_bytes() == (tmp_path / "plain.png").read_bytes()


def test_pyplot_gets_only_the_figures_that_are_not_written(stemma, tmp_path):
    written = stemma.plot(tmp_path / "a.svg")
    assert not pyplot.get_fignums()
    assert written._repr_png_().startswith(b"\x89PNG")
    assert stemma.plot() is pyplot.gcf()


def test_a_failed_write_keeps_the_old_file(stemma, tmp_path, monkeypatch):
    def fill_the_disk(_, path, **options):
        path.write_text("half")
        raise OSError("No space left on device")

    (tmp_path / "a.svg").write_text("old")
    monkeypatch.setattr(Figure, "savefig", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        stemma.plot(tmp_path / "a.svg")
    assert (tmp_path / "a.svg").read_text() == "old"


def test_an_unknown_format_or_a_missing_extra_is_named(stemma, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"'\.svg', '\.pdf', '\.png'"):
        stemma.plot(tmp_path / "a.docx")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(MissingExtraError, match="extra 'plot'"):
        stemma.plot()


def test_layout_colours_and_html_need_no_matplotlib():
    code = "import sys, mdltable.plots.notebook; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
