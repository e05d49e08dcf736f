import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Indel, Prefix

import mdltable as mdl
from mdltable.search.alignment import anchors
from mdltable.search.alignment.profile import Profile
from mdltable.search.alignment.spellings import ALPHABET, likeness, list_spellings, mark_letters

WORD = st.text("abcλ", min_size=1, max_size=62)


@given(WORD, WORD)
def test_likeness_is_the_common_subsequence_raised_by_the_shared_start(one, other):
    spellings, places = list_spellings([one, other], np.ones(2)), np.zeros(ALPHABET, np.int64)
    mark_letters(spellings, 0, places)
    found = likeness(spellings.letters, *spellings.starts[1:], places, len(one))
    share = Indel.normalized_similarity(one, other)
    assert found == pytest.approx(share + (1 - share) * min(Prefix.similarity(one, other), 4) / 10)


def test_the_corridor_finds_what_the_whole_table_does(monkeypatch):
    cells = mdl.simulate.tradition(6, 400, damage=0.3, seed=2).variants.drop(columns="mask")
    texts = {siglum: " ".join(row.dropna()) for siglum, row in cells.iterrows()}
    narrow = mdl.collate(texts)
    monkeypatch.setattr(anchors, "MARGIN", 1000)
    assert narrow.equals(mdl.collate(texts))


def test_the_corridor_grows_with_the_words_even_without_anchors():
    text, loci = np.arange(100_000), np.arange(100_000)
    least, most = anchors.corridor(text, text + 10**6, loci, len(loci))
    assert (most - least).sum() < 300 * len(text)


def test_a_profile_keeps_the_commonest_spelling_first_as_texts_come_and_go():
    profile = Profile()
    texts = [np.array(words, np.int32) for words in ([7, 1], [8, 2, 1], [8, 1])]
    paths = [[0, 0], [1, 2, 3], [1, 5]]
    names = [profile.add(text, np.array(path)) for text, path in zip(texts, paths, strict=True)]
    assert profile.spellings[:, 0].tolist() == [8, 2, 1]
    profile.remove(texts[1], names[1])
    profile.remove(texts[2], names[2])
    assert profile.spellings[:, 0].tolist() == [7, 1]
    assert profile.places()[names[0]].tolist() == [0, 1]
