"""Progressive alignment: each text joins those before it, and is then aligned afresh with all."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mdltable import limits
from mdltable.arrays import Ints
from mdltable.parallel import progress
from mdltable.search.alignment.anchors import corridor, phrases
from mdltable.search.alignment.path import best_path
from mdltable.search.alignment.profile import Profile
from mdltable.search.alignment.replacements import close_up
from mdltable.search.alignment.spellings import Spellings

# The times that each text is aligned.
ROUNDS = 2
# A locus guides the search if it has half as many words as the fullest within this many loci.
NEARBY = 8


def align(texts: Sequence[Ints], spellings: Spellings) -> list[Ints]:
    """The locus of each word, rising within each text, whatever the order of the texts."""
    # Texts that are the same word for word are aligned as one, or their order would tell.
    contents = [text.tobytes() for text in texts]
    distinct = dict(sorted(dict(zip(contents, texts, strict=True)).items()))
    loci = close_up(_align_distinct(list(distinct.values()), spellings))
    by_content = dict(zip(distinct, loci, strict=True))
    return [by_content[content] for content in contents]


def _align_distinct(texts: Sequence[Ints], spellings: Spellings) -> list[Ints]:
    profile, bare = Profile(), [spellings.bare[text] for text in texts]
    names: dict[int, Ints] = {}
    for turn in progress(_joining_order(bare) * ROUNDS, "aligning"):
        text = texts[turn]
        if turn in names:
            profile.remove(text, names[turn])
        guiding = _guiding(profile.present)
        guide = spellings.bare[profile.spellings[guiding, 0]]
        bounds = corridor(bare[turn], guide, guiding, len(profile.names))
        names[turn] = profile.add(text, best_path(text, profile, spellings, *bounds))
        limits.check_collation("The collation", len(texts), len(profile.names))
    places = profile.places()
    return [places[names[turn]] for turn in range(len(texts))]


def _guiding(present: Ints) -> Ints:
    """The loci of the usual text: all but the short additions of a few."""
    padded, fullest = np.pad(present, NEARBY), present.copy()
    for shift in range(2 * NEARBY + 1):
        np.maximum(fullest, padded[shift : shift + len(present)], out=fullest)
    return np.flatnonzero(2 * present >= fullest)


def _joining_order(texts: Sequence[Ints]) -> list[int]:
    """First the text with most in common with the rest; then, always, with those before it.

    A fragment thus waits until there is something for it to overlap.
    """
    from scipy.sparse import csr_array

    hashes = [pd.unique(phrases(text)) for text in texts]
    numbers, distinct = pd.factorize(np.concatenate(hashes))
    starts = np.cumsum([0, *map(len, hashes)])
    has = csr_array((np.ones(len(numbers)), numbers, starts), (len(texts), len(distinct)))
    holders, seen = has.tocsc(), np.zeros(len(distinct), bool)
    order, shared = [int((has @ (has.sum(axis=0) - 1)).argmax())], np.zeros(len(texts))
    while len(order) < len(texts):
        own = numbers[starts[order[-1]] : starts[order[-1] + 1]]
        shared += holders[:, own[~seen[own]]].sum(axis=1)
        seen[own], shared[order[-1]] = True, -np.inf
        order.append(int(shared.argmax()))
    return order
