from itertools import pairwise

import pytest

import mdltable as mdl


def graph(nodes, edges):
    """Nodes are id, rank and text. Edges are source, target and their data."""
    names = ["rank", "text", "is_lacuna", "witness", "extra", "witnesses", "a.c."]

    def data(facts):
        return "".join(f'<data key="k{names.index(k)}">{v}</data>' for k, v in facts.items())

    parts = [f'<key id="k{n}" attr.name="{name}"/>' for n, name in enumerate(names)]
    for key, rank, text in map(str.split, nodes.split(",")):
        facts = {"rank": rank, "text": text, "is_lacuna": int(text == "lost")}
        parts.append(f'<node id="{key}">{data(facts)}</node>')
    parts += [f'<edge source="{a}" target="{b}">{data(facts)}</edge>' for a, b, facts in edges]
    return f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{"".join(parts)}</graphml>'


NODES = "s 0 #START#, a 1 a, b 2 big, p 2 pig, l 2 lost, c 3 cat, e 4 #END#"
PATHS = {"A": "sabce", "B": "sace", "C": "sale"}
STEPS = [(a, b, name) for name, path in PATHS.items() for a, b in pairwise(path)]
SINGLE = [(a, b, {"witness": name}) for a, b, name in STEPS]
SINGLE += [(*ends, {"witness": "A", "extra": " (a.c.)"}) for ends in ("ap", "pc")]
LISTED = [
    (a, b, {"witnesses": f"[{', '.join(n for *ends, n in STEPS if ends == [a, b])}]"})
    for a, b in {step[:2] for step in STEPS}
] + [(*ends, {"a.c.": "[A]"}) for ends in ("ap", "pc")]


@pytest.mark.parametrize("edges", [SINGLE, LISTED])
def test_paths_give_readings_omissions_lacunae_and_layers(readings, edges):
    assert readings(graph(NODES, edges), layers="separate") == {
        "A": ["a", "big", "cat"],
        "B": ["a", "", "cat"],
        "C": ["a", None, None],
        "A (a.c.)": ["a", "pig", "cat"],
    }


def test_a_witness_is_missing_in_a_section_that_it_lacks(readings):
    more = [(*ends, {"witness": "A"}) for ends in ("tx", "xf")]
    found = readings(graph(f"{NODES}, t 0 #START#, x 1 sat, f 2 #END#", SINGLE + more))
    assert (found["A"][3], found["B"][3]) == ("sat", None)


@pytest.mark.parametrize("edges", [[("s", "a", {})], [*SINGLE, ("c", "a", {"witness": "A"})]])
def test_other_graphs_are_refused(readings, edges):
    with pytest.raises(mdl.InputError, match="GraphML"):
        readings(graph(NODES, edges))
