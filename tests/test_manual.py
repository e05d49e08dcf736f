"""Every example, and every snippet of the README and the docs, runs in an empty folder."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SUFFIXES = {"python": ".py", "r": ".R"}


def programs():
    """Each example, and the blocks of each page in each language, joined in order."""
    for suffix in SUFFIXES.values():
        for path in sorted(ROOT.glob(f"examples/*{suffix}")):
            yield f"examples/{path.name}", suffix, path.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        for language, suffix in SUFFIXES.items():
            fence = rf"^```{language}\n(.*?)^```"
            if blocks := re.findall(fence, page.read_text(encoding="utf-8"), re.M | re.S):
                yield f"{page.name}:{language}", suffix, "\n".join(blocks)


def case(name, suffix, code):
    needs_r = suffix == ".R" or re.search(r"\brpy2\b|\bmdl\.r\.", code)
    return pytest.param(suffix, code, id=name, marks=[pytest.mark.r] if needs_r else [])


@pytest.mark.parametrize(("suffix", "code"), [case(*program) for program in programs()])
def test_it_runs(suffix, code, tmp_path, request):
    if request.node.get_closest_marker("r") and not shutil.which("Rscript"):
        pytest.skip("R is not on PATH; scripts/test provides it")
    script, folder = tmp_path / f"program{suffix}", tmp_path / "empty"
    script.write_text(code, encoding="utf-8")
    folder.mkdir()
    done = subprocess.run(
        ["Rscript" if suffix == ".R" else sys.executable, script],
        cwd=folder,
        env={**os.environ, "RETICULATE_PYTHON": sys.executable, "MPLBACKEND": "agg"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
