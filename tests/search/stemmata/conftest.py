import numpy as np
import pandas as pd
import pytest


def _copied(edges, n_loci=900, n_changes=25, seed=0):
    rng = np.random.default_rng(seed)
    texts = {edges[0][0]: np.array([f"word{locus}" for locus in range(n_loci)], dtype=object)}
    for parent, child, *more in edges:
        texts[child] = texts[parent].copy()
        for second, loci in more:
            texts[child][loci] = texts[second][loci]
        loci = rng.choice(n_loci, n_changes, replace=False)
        texts[child][loci] = [f"{child}-error{locus}" for locus in loci]
    texts = pd.DataFrame(texts, dtype=object).T
    return texts.loc[[name for name in texts.index if name.isupper()]], texts


@pytest.fixture(scope="session")
def copied():
    """From edges, the witnesses and every copy's text. Names in lower case are lost.

    Each copy has fresh errors of its own. An edge's third item is a second exemplar and its loci.
    """
    return _copied


@pytest.fixture(scope="session")
def family():
    return [("A", "B"), ("A", "x"), ("x", "C"), ("x", "D"), ("B", "E"), ("B", "F"), ("E", "G")]
