import numpy as np
import pytest

from mdltable.plots import place_nodes


@pytest.mark.parametrize("seed", range(5))
def test_nodes_keep_their_room_and_exemplars_are_centred(random_stemma, seed):
    stemma = random_stemma(40, seed)
    widths = np.random.default_rng(seed).uniform(1, 9, len(stemma.nodes))
    places = place_nodes(stemma, widths).assign(half=widths / 2)
    assert (places.x - places.half).min() == pytest.approx(0)
    for _, row in places.sort_values("order").groupby("generation"):
        assert np.all(
            (row.x + row.half).to_numpy()[:-1] <= (row.x - row.half).to_numpy()[1:] + 1e-9
        )
    assert set(places.index[places.generation == 0]) == set(stemma.roots)
    for parent, children in stemma.edges.query("kind == 'copy'").groupby("parent").child:
        below = places.loc[children]
        assert places.x[parent] == pytest.approx((below.x.min() + below.x.max()) / 2)
        assert set(below.generation) == {places.generation[parent] + 1}


def test_contaminated_cousins_are_put_side_by_side(stemma_of):
    stemma = stemma_of([6, 6, 6, 7, 7, 7, 8, 8, -1], 6, mixed=[(0, 5)])
    x = place_nodes(stemma).x[~stemma.nodes.lost].rank()
    assert abs(x["W1"] - x["W6"]) == 1


def test_a_line_of_descent_deeper_than_the_call_stack(stemma_of):
    places = place_nodes(stemma_of([*range(1, 1200), -1], 1))
    assert places.generation.max() == 1199
    assert places.x.nunique() == 1
