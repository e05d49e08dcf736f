"""What the editor knows holds in the stemma and in every alternative."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import mdltable as mdl
from mdltable.search.stemmata.mdl.enforcing import enforced
from mdltable.simulate import tradition
from mdltable.table.stemmata.collation import Collation
from mdltable.table.stemmata.constraints import checked_constraints
from mdltable.table.stemmata.forest import pruned
from mdltable.table.stemmata.topology import Topology

VARIANTS = tradition(7, 150, contamination=0.3, damage=0.2, seed=1).variants
COLLATION = Collation.from_frame(VARIANTS)
SIGLA = st.sampled_from([*VARIANTS.index])
GROUPS = st.lists(SIGLA, min_size=1, max_size=4, unique=True)
OPTIONS = {
    "root": SIGLA,
    "families": st.lists(GROUPS, min_size=1, max_size=2),
    "exemplars": st.dictionaries(SIGLA, SIGLA, min_size=1, max_size=2),
    "outgroup": GROUPS,
    "dates": st.dictionaries(SIGLA, st.integers(1100, 1400), min_size=2),
    "original": st.dictionaries(st.sampled_from(["3", "40"]), st.just("conjecture"), min_size=1),
    "ancestors": st.just(False),
    "contamination": st.just(False),
}
SOME_OPTIONS = st.sets(st.sampled_from([*OPTIONS]), min_size=1, max_size=3).flatmap(
    lambda names: st.fixed_dictionaries({name: OPTIONS[name] for name in sorted(names)})
)


def check(edges, options):
    everyone = {*VARIANTS.index}
    graph = nx.DiGraph(zip(edges["parent"], edges["child"], strict=True))
    copies = edges[edges["kind"] == "copy"]
    tree = nx.DiGraph(zip(copies["parent"], copies["child"], strict=True))
    assert nx.is_arborescence(tree)
    assert nx.is_directed_acyclic_graph(graph)
    heirs = {node: everyone & {node, *nx.descendants(graph, node)} for node in graph}
    outgroup = {*options.get("outgroup", [])}
    for family in [*options.get("families", []), *[outgroup, everyone - outgroup] * bool(outgroup)]:
        assert {*family} in heirs.values()
    assert all(tree.has_edge(source, copy) for copy, source in options.get("exemplars", {}).items())
    assert "root" not in options or heirs[options["root"]] == everyone
    dates = options.get("dates", {})
    assert all(dates[old] <= dates.get(new, 9999) for old in dates for new in heirs[old])
    assert options.get("ancestors", True) or not everyone & {*edges["parent"]}
    assert options.get("contamination", True) or len(copies) == len(edges)


def constraints_of(options):
    try:
        return checked_constraints(COLLATION, **options)
    except mdl.InputError as error:
        assume("contradict" not in str(error))
        raise


@settings(max_examples=200)
@given(SOME_OPTIONS, st.integers(0, 9999))
def test_any_stemma_can_be_made_to_keep_the_constraints(options, seed):
    rng = np.random.default_rng(seed)
    order, parents = rng.permutation(11), np.full(11, -1)
    parents[order[1:]] = order[rng.integers(np.arange(1, 11))]
    parents = pruned(parents, 7)[0]
    links = [tuple(rng.choice(len(parents), 2, replace=False).tolist()) for _ in range(2)]
    links *= options.get("contamination", True)
    kept = enforced(Topology(parents, 7, links), constraints_of(options), 0)
    names = [*COLLATION.witnesses, *(f"lost{k}" for k in range(30))]
    edges = [(parent, child, "copy") for child, parent in enumerate(kept.parents) if parent >= 0]
    edges += [(*link, "contamination") for link in kept.contamination]
    rows = [(names[parent], names[child], kind) for parent, child, kind in edges]
    check(pd.DataFrame(rows, columns=["parent", "child", "kind"]), options)


@settings(max_examples=12)
@given(SOME_OPTIONS)
def test_constraints_hold_in_the_result(options):
    constraints_of(options)
    stemma = VARIANTS.mdl.stemma(**options)
    check(stemma.edges, options)
    for draw in 0, 77, 150:
        check(stemma.alternatives[stemma.alternatives["draw"] == draw], options)
    for locus, reading in options.get("original", {}).items():
        assert stemma.texts().loc[stemma.roots[0], locus] == reading


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"families": [["W1", "W2"], ["W2", "W3"]]}, "'W1'.* overlaps .*'W3'|'W3'.* overlaps"),
        ({"exemplars": {"W1": "W2", "W2": "W1"}}, "circle through"),
        ({"exemplars": {"W1": "W2"}, "ancestors": False}, "copy of 'W2', and no witness may"),
        ({"exemplars": {"W1": "W2"}, "root": "W1"}, "copy of 'W2', and root='W1'"),
        ({"exemplars": {"W1": "W2"}, "families": [["W2", "W3"]]}, "descendants outside the family"),
    ],
)
def test_a_contradiction_names_both_sides(options, message):
    with pytest.raises(mdl.InputError, match=message):
        VARIANTS.mdl.stemma(**options)


def test_a_false_constraint_costs_more_than_a_true_one(copied, family):
    variants = copied(family, 400)[0]
    assert variants.mdl.stemma().constraint_bits is None
    true, false = (variants.mdl.stemma(families=[each]) for each in (["C", "D"], ["C", "G"]))
    assert abs(true.constraint_bits) < 10
    assert false.constraint_bits == pytest.approx(false.bits - variants.mdl.stemma().bits)
    assert false.constraint_bits > 50


@pytest.mark.parametrize("root", ["A", "a"], ids=["survives", "lost within an edge"])
def test_original_readings_find_the_root(copied, root):
    edges = [(root, "B"), (root, "x"), ("x", "C"), ("x", "y"), ("y", "D"), ("y", "E"), ("E", "F")]
    variants, texts = copied(edges, 400)
    loci = variants.columns[variants.nunique() > 1][::5]
    stemma = variants.mdl.stemma(original=texts.loc[root, loci].to_dict())
    top = stemma.roots[0]
    assert top == {"a": "α"}.get(root, root)
    assert stemma.to_networkx().has_edge(top, "B")
    assert stemma.to_networkx().out_degree[top] == 2
