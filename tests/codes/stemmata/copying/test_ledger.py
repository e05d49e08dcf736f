"""One small ledger, worked by hand part by part."""

import math
from itertools import product

import numpy as np
import pandas as pd
import pytest

from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.generations import Generations
from mdltable.search.stemmata.mdl import pricing

TEXTS = {
    "A": "in the beginning was the word and all was light",
    "B": "in the beginning was the sword and all was dark",
    "C": "at the beginning was - sword and all was dark",
}
CHAIN = [("A", "B"), ("B", "C")]


def collation(texts):
    rows = {name: text.replace("-", "").split(" ") for name, text in texts.items()}
    return pd.DataFrame.from_dict(rows, "index", dtype=object)


def ledger(variants, edges):
    return variants.mdl.score(edges).ledger.set_index("part")["bits"]


@pytest.fixture
def fit(monkeypatch):
    """The chain's ledger, and the last model and posterior that went into it."""
    seen, step = [], pricing.with_generations
    monkeypatch.setattr(pricing, "with_generations", lambda *a: seen.append(step(*a)) or seen[-1])
    return ledger(collation(TEXTS), CHAIN), *seen[-1]


def test_readings_cost_a_word_and_a_bit_each(fit):
    # Ten loci, of which four have a second reading. 12 of the 14 readings are distinct.
    assert fit[0]["readings (estimate)"] == pytest.approx(14 * (math.log2(12) + 1))


def test_lacunae_cost_their_number_and_their_ends(fit):
    assert fit[0]["lacunae"] == pytest.approx(3 * math.log2(1 * 2))
    damaged = collation(TEXTS)
    damaged.loc["C", 7:8] = None
    one = math.log2(2 * 3) + math.log2(math.comb(11, 2))
    assert ledger(damaged, CHAIN)["lacunae"] == pytest.approx(2 + one)


def test_the_stemma_costs_its_branching_and_its_copies(fit):
    # One of 3 rooted trees, (A, (B, C)), with no copy above A or B. Both forks survive.
    chance = total = 0.0
    for even, loss, bushiness in product(range(5), constants.LOSS, constants.BUSHINESS):
        stops, kept = 1 - (0.02 if even else 0.6) * math.sqrt(loss), 1 - loss
        apart = (loss + 2 * kept) * (loss + kept)  # each fork is lost, or is a witness next to it
        together = bushiness * (loss + 3 * kept)
        prior = math.exp(-2.5 * loss - 1.5 * (even == 0))
        chance += prior * kept**2 * stops**2 / (apart + together)
        total += prior
    assert fit[0]["stemma"] == pytest.approx(math.log2(3) - math.log2(chance / total))


def test_a_second_exemplar_costs_its_name_and_a_surcharge(fit):
    assert fit[0]["contamination (estimate)"] == 0
    mixed = ledger(collation(TEXTS), [*CHAIN, ("A", "C")])
    assert mixed["contamination (estimate)"] == pytest.approx(math.log2((1 + 3 / 4.5) * math.e**5))


def test_traits_cost_their_distance_from_the_usual_and_their_precision(fit):
    bits, model, _ = fit
    recurrence, fragility = model.habits.logs - model.habits.expected
    seen = model.habits.count - constants.IMAGINED
    nats = recurrence**2 / 2 + fragility**2 / (2 * 0.5**2) + 1.5 * np.log1p(seen)
    assert bits["traits of readings"] == pytest.approx(nats.sum() / math.log(2))
    assert seen.sum() == pytest.approx(4 / (1 + 4 / 180))


def test_rates_cost_what_the_edges_add_to_the_cost_of_their_copies(fit):
    bits, _, posterior = fit
    again = Generations(posterior.tree, posterior.guesses, posterior.bare, posterior.copied)
    together = bits["rates of scribes (estimate)"] + bits["stemma"] - math.log2(3)
    assert together == pytest.approx(again.nats / math.log(2))
    assert bits["rates of scribes (estimate)"] > 0


def test_copying_costs_each_character_on_the_tree(fit, slow):
    bits, model, _ = fit
    # In order of content the witnesses are C, B, A. The variants: at, an omission, word, light.
    states = np.array([[1, -1, -1], [1, -1, -1], [-1, -1, 1], [-1, -1, 1]])
    kinds = [
        constants.Change[name] for name in ("SUBSTITUTION", "OMISSION", "SLIP", "SUBSTITUTION")
    ]
    nats = slow.nats(model, type("Characters", (), {"states": states, "change": kinds}))
    tempering = 1 / (1 + 4 / (3 * 60))
    assert bits["copying (estimate)"] == pytest.approx(
        tempering * sum(nats) / math.log(2), rel=1e-4
    )
