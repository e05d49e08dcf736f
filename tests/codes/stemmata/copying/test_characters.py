"""From readings to weighted characters."""

import numpy as np
import pandas as pd
import pytest

from mdltable.codes.stemmata.copying.characters import characters_of
from mdltable.codes.stemmata.copying.constants import Change
from mdltable.table.stemmata.collation import Collation


def characters(*texts, sequences=False):
    """Of texts in which - is an omission and ? a lacuna."""
    rows = [[{"-": "", "?": None}.get(word, word) for word in text.split()] for text in texts]
    collation = Collation.from_frame(pd.DataFrame(rows, dtype=object))
    return characters_of(collation, np.ones(len(rows[0])), {}, sequences)


def listed(found):
    rows = zip(found.locus.tolist(), found.change, found.states.tolist(), strict=True)
    return [(locus, Change(change).name, states) for locus, change, states in rows]


def test_a_new_comma_or_capital_does_not_hide_an_inherited_error():
    assert listed(characters("light", "light", "light", "dark", "Dark,")) == [
        (0, "SUBSTITUTION", [-1, -1, -1, 1, 1]),
        (0, "CASE", [-1, -1, -1, -1, 1]),
        (0, "PUNCTUATION", [-1, -1, -1, -1, 1]),
    ]


def test_a_near_miss_is_a_garbling_if_the_text_has_only_the_other_word():
    found = characters("water deep water", "water deep water", "watr depe water")
    assert [change for _, change, _ in listed(found)][:2] == ["GARBLING", "SLIP"]


def test_an_omitted_run_is_one_character_and_says_nothing_of_runs_within_it():
    whole = "a b c d e"
    assert listed(characters(whole, whole, whole, "a - - - e", "a b - d e", "? ? ? ? e")) == [
        (1, "LONG_OMISSION", [-1, -1, -1, 1, -1, 0]),
        (2, "OMISSION", [-1, -1, -1, 0, 1, 0]),
    ]


def test_neighbours_that_part_the_witnesses_alike_are_one_event():
    whole = "one two three four five six seven"
    found = characters(whole, whole, "uno dos three four five six siete")
    assert found.events.tolist() == [0.5, 0.5, 1]


def test_a_scribes_habit_counts_as_the_fourth_root_of_its_cases():
    usual, habit = "cold x x " * 16, "kold x x " * 16
    others = [f"w{k} x x " for k in range(20)], [f"v{k} x x " for k in range(20)]
    rest, changed = map("".join, others)
    found = characters(usual + rest, usual + changed, habit + rest, usual + rest)
    assert found.events[:16].sum() == pytest.approx(2)
    assert set(found.change[:16]) == {Change.SPELLING}
    assert found.weight == pytest.approx(found.events / (1 + 22 / (4 * 60)))


def test_sites_have_no_neighbours_and_no_tempering():
    found = characters("A A A", "A A A", "C C A", "G C A", sequences=True)
    assert found.states.tolist() == [[-1, -1, 1, 0], [-1, -1, -1, 1], [-1, -1, 1, 1]]
    assert found.weight.tolist() == [1, 1, 1]
