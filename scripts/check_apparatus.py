"""Check the TEI in teiphy, the LaTeX in TeX, and the page in a browser.

Needs `pip install teiphy playwright` and `apt install chromium texlive-humanities texlive-luatex
texlive-xetex poppler-utils`. Give a folder as an argument to keep the files and the screenshots.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import teiphy
from lxml import etree
from playwright.sync_api import sync_playwright

import mdltable as mdl
from mdltable.plots.lettering import GREY

HOSTILE = [
    "</script><script>document.title='run'</script>",
    "<img src=x onerror=\"document.title='run'\">",
    "<!--<script>",
    r"\end{document}",
    "[$data]#%&_^~}",
    "]]>&amp;--",
]


def stemmata() -> dict[str, mdl.Stemma]:
    """A small rooted stemma, and an unrooted one of 137 witnesses with markup for text."""
    small = mdl.simulate.tradition(12, 400, damage=0.2, seed=0).variants
    large = mdl.simulate.tradition(137, 300, damage=0.1, seed=0).variants.drop(columns="mask")
    large.index = [*HOSTILE, *large.index[len(HOSTILE) :]]
    large.iloc[0, 20:80:10] = HOSTILE
    large.iloc[1:, 20:80:10] = "et"
    return {"small": small.mdl.stemma(root=small.index[0]), "large": large.mdl.stemma()}


def check_tei(stemma: mdl.Stemma, path: Path) -> None:
    """In teiphy, each witness has its own reading, and none at a lacuna."""
    read = teiphy.Collation(etree.parse(path))
    for witness, cells in zip(read.witnesses, stemma.collation.cells(), strict=True):
        supports = read.readings_by_witness[witness.id]
        for unit, support, cell in zip(read.variation_units, supports, cells, strict=True):
            found = [unit.readings[place].text for place in np.flatnonzero(support)]
            assert found == ([] if cell is None else [cell]), (witness.id, unit.id, found)


def check_tex(stemma: mdl.Stemma, path: Path) -> None:
    """Each engine compiles it, and the sigla print as they are written."""
    for engine in "pdflatex", "xelatex", "lualatex", "lualatex", "lualatex":
        command = [engine, "-interaction=nonstopmode", "-halt-on-error", path.name]
        run = subprocess.run(command, cwd=path.parent, capture_output=True, text=True)
        assert not run.returncode, run.stdout[-1000:]
    command = ["pdftotext", "-raw", str(path.with_suffix(".pdf")), "-"]
    printed = "".join(subprocess.check_output(command, text=True).split())
    for siglum in stemma.collation.witnesses:
        assert "".join(siglum.split()) in printed, siglum


def check_html(stemma: mdl.Stemma, path: Path) -> None:
    """Every node and branch can be chosen, text stays text, and nothing is loaded or thrown."""
    names, evidence, events = stemma.nodes.index.tolist(), stemma.evidence(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 850}, offline=True)
        for kind in "request", "pageerror", "console", "dialog":
            page.on(kind, lambda event: events.append(getattr(event, "url", event)))
        page.goto(path.as_uri())
        assert page.locator(".node text").all_text_contents() == names
        assert ("Unrooted" in page.inner_text("header")) != stemma.rooted
        weak = stemma.edges.query("kind == 'copy' and support < 0.9")["child"]
        faint = page.locator(f".line:has([stroke='{GREY}'])").all()
        assert {names[int(line.get_attribute("data-node"))] for line in faint} == set(weak)
        for place, name in enumerate(names):
            page.locator(".node").nth(place).click()
            assert page.text_content("h2") == name
            own = evidence[(evidence["node"] == name) & ~(evidence["bits"] < 0)]["reading"][:25]
            shown = page.locator("#evidence mark").all_text_contents()
            assert shown[: len(own)] == [reading or "om." for reading in own], name
        line = page.locator(".line").first
        line.dispatch_event("click")
        assert page.text_content("h2") == names[int(line.get_attribute("data-node"))]
        page.select_option("#choice", str(names.index(min(stemma.collation.witnesses, key=str))))
        page.screenshot(path=path.with_suffix(".witness.png"))
        lost = evidence[evidence["node"].isin(stemma.edges["parent"])]
        page.select_option("#choice", str(names.index(lost["node"].mode()[0])))
        page.locator("summary").first.click()
        page.wait_for_selector(".node.agrees")
        page.screenshot(path=path.with_suffix(".family.png"))
        page.locator("#zoom").press("Home")
        assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
        assert page.title() == "Stemma"
        assert events == [path.as_uri()], events


def main() -> None:
    """Print a line for each check, and stop at the first that fails."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch).resolve()
        for name, stemma in stemmata().items():
            for suffix, check in (".xml", check_tei), (".html", check_html), (".tex", check_tex):
                stemma.write(path := folder / f"{name}{suffix}")
                check(stemma, path)
                print(f"{path.name}: passed", flush=True)


if __name__ == "__main__":
    main()
