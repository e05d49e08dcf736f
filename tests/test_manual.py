"""The manual is true: its examples, snippets and doctests run, and its links lead somewhere."""

import doctest
import importlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mdltable as mdl
from mdltable.cli import main

ROOT = Path(__file__).parents[1]
DATA = ROOT / "examples" / "data"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SUFFIXES = {"python": ".py", "r": ".R", "sh": ".sh"}
RUNNERS = {".py": [sys.executable], ".R": ["Rscript"], ".sh": ["bash", "-e"]}


def text(path):
    return path.read_text(encoding="utf-8")


def case(name, code, *values):
    needs_r = name.endswith(".R") or re.search(r"\brpy2\b|\bmdl\.r\.", code)
    return pytest.param(*values, id=name, marks=[pytest.mark.r] if needs_r else [])


def snippets():
    """The blocks of each page in each language, joined in order, and the demo's commands."""
    for page in PAGES:
        for language, suffix in SUFFIXES.items():
            if blocks := re.findall(rf"^```{language}\n(.*?)^```", text(page), re.M | re.S):
                yield page.stem + suffix, "\n".join(blocks)
    commands = re.findall(r"^show ((?:.*\\\n)*.*)", text(ROOT / "scripts" / "demo"), re.M)
    assert commands
    yield "demo.sh", "\n".join(f"mdltable {command}" for command in commands)


@pytest.fixture
def run(tmp_path, request):
    """Runs a script in a new folder that holds only examples/data, and returns the folder."""
    if request.node.get_closest_marker("r") and not shutil.which("Rscript"):
        pytest.skip("R is not on PATH; scripts/test provides it")
    folder = tmp_path / "checkout"
    shutil.copytree(DATA, folder / "examples" / "data")
    variables = {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "RETICULATE_PYTHON": sys.executable,
        "MPLBACKEND": "agg",
        # Without bytecode, imports take most of each script's time.
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(tmp_path.parent / "bytecode"),
    }

    def run_script(script):
        done = subprocess.run(
            [*RUNNERS[script.suffix], script],
            cwd=folder,
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return folder

    return run_script


@pytest.mark.parametrize(("name", "code"), [case(*pair, *pair) for pair in snippets()])
def test_the_snippets_run(name, code, run, tmp_path):
    script = tmp_path / f"page-{name}"
    script.write_text(code, encoding="utf-8")
    run(script)


@pytest.mark.parametrize(
    "script",
    [
        case(path.name, text(path), path)
        for path in sorted(ROOT.glob("examples/*"))
        if path.suffix in RUNNERS and path.name != "make_data.py"
    ],
)
def test_the_example_runs(script, run):
    run(script)


def test_the_bundled_files_are_what_the_simulators_make(run):
    made = run(ROOT / "examples" / "make_data.py").glob("*.csv")
    assert {path.name: text(path) for path in made} == {p.name: text(p) for p in DATA.iterdir()}


@pytest.mark.parametrize(
    "module",
    [
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for path in sorted(ROOT.glob("mdltable/**/*.py"))
        if ">>> " in text(path)
    ],
)
def test_doctests(module):
    failed, attempted = doctest.testmod(importlib.import_module(module))
    assert attempted
    assert not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target).lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_api_page_has_every_public_name():
    members = [*vars(mdl.accessor.Accessor), *vars(mdl.Stemma), *vars(mdl.Clustering)]
    names = {*mdl.__all__, *mdl.simulate.__all__, *mdl.r.__all__, *members, *main.commands}
    public = {name for name in names if not name.startswith(("_", "from_"))} - {"accessor"}
    assert public <= set(re.findall(r"[\w-]+", text(ROOT / "docs" / "api.md")))


def test_the_map_names_files_that_exist():
    paths = re.findall(r"`(\w+/[\w/.]*)`", text(ROOT / "docs" / "architecture.md"))
    assert len(paths) > 20
    assert not [
        p for p in paths if not any((top / p).exists() for top in (ROOT, ROOT / "mdltable"))
    ]
