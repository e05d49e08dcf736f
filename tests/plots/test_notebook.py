import base64
from xml.etree import ElementTree

from lxml import html

from mdltable.plots.notebook import clustering_html, stemma_html


def test_a_stemma_is_sketched_and_its_names_stay_text(stemma_of, awkward_names):
    stemma = stemma_of([9, 0, 0, 0, 1, 1, 2, 2, 9, -1], 9, [(4, 8)], awkward_names)
    page = html.fromstring(stemma_html(stemma))
    assert not page.findall(".//script")
    assert set(awkward_names) <= {cell.text for cell in page.iter("td")}
    sketch = ElementTree.fromstring(base64.b64decode(page.find(".//img").get("src").split(",")[1]))
    assert {*awkward_names, "α", "84"} <= {text.text for text in sketch.iterfind(".//{*}text")}
    assert len(sketch.findall(".//{*}polyline[@marker-end]")) == 1


def test_a_vast_stemma_stays_small(stemma_of):
    page = stemma_html(stemma_of([*range(1, 900), -1], 1))
    assert "899 lost" in page
    assert len(page) < 20_000


def test_a_clustering_shows_its_summary_sizes_and_tables(lines):
    page = html.fromstring(clustering_html(lines))
    assert page.findtext(".//strong") == lines.summary().splitlines()[0]
    assert "'a<b'" in page.find("p").text_content()
    assert len(page.findall(".//div[@title]")) == len(lines.clusters)
    assert "a<b" in {cell.text for cell in page.iter("th")}


def test_results_offer_their_html_to_notebooks(stemma_of, lines):
    stemma = stemma_of([2, 2, -1], 2)
    assert stemma._repr_html_() == stemma_html(stemma)
    assert lines._repr_html_() == clustering_html(lines)
