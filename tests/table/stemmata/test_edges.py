import pandas as pd
import pytest

import mdltable as mdl

PAIRS = [("x", "1"), ("x", "2"), ("2", "3"), ("3", "4")]
FRAME = pd.DataFrame(PAIRS, columns=["parent", "child"])


@pytest.fixture(scope="module")
def variants():
    return mdl.simulate.tradition(4, 80).variants.set_axis([1, 2, 3, 4])


@pytest.mark.parametrize(
    "edges",
    [
        PAIRS,
        [*PAIRS, PAIRS[0]],
        [("x", 1), ("x", 2), (2, 3), (3, 4)],
        FRAME.to_numpy(),
        FRAME[["child", "parent"]].assign(kind=None, note="sure"),
    ],
    ids=["pairs", "repeated", "numbers", "array", "frame"],
)
def test_every_form_is_the_same_stemma(variants, edges):
    assert variants.mdl.score(edges).edges.equals(variants.mdl.score(FRAME).edges)


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        (3, "must be a stemma"),
        ([("1", "2", "3")], "must be a stemma"),
        (FRAME.rename(columns={"child": "to"}), "'parent', 'to'"),
        ([*PAIRS, ("4", None)], "row 4 lacks a name"),
        (FRAME.assign(kind="loan"), "'loan' is unknown"),
        ([*PAIRS, ("3", "3")], "'3' is its own exemplar"),
        ([*PAIRS, ("4", "2")], "circle"),
    ],
)
def test_faults_are_named(variants, edges, message):
    with pytest.raises(mdl.InputError, match=message):
        variants.mdl.score(edges=edges)
