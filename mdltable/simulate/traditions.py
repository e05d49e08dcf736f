"""Textual traditions whose stemma is known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mdltable.arrays import Bools
from mdltable.errors import InputError, check_count, check_share
from mdltable.simulate.scribes import Scriptorium
from mdltable.table.edges import CONTAMINATION, COPY
from mdltable.table.mask import with_mask

# The least and the most that a contaminated copy takes from its second exemplar.
BORROWED_SHARE = (0.15, 0.5)
MOST_DAMAGE = 0.9


@dataclass(frozen=True, eq=False)
class Tradition:
    """A simulated collation and the truth about it.

    Attributes
    ----------
    variants
        The surviving witnesses, as `read_variants` would give them.
    edges
        The true stemma: `parent`, `child`, `kind`, and the `share` of the child's text that comes
        from that parent. Lost copies are "lost1", "lost2", …; those without a surviving
        descendant, and those above the archetype, are left out.
    texts
        The undamaged text of every node in `edges`.
    root
        The archetype: the latest copy from which all witnesses descend.
    """

    variants: pd.DataFrame
    edges: pd.DataFrame
    texts: pd.DataFrame
    root: str


def tradition(
    n_witnesses: int = 20,
    n_loci: int = 1000,
    *,
    lost: float = 0.3,
    damage: float = 0.1,
    mending: float = 0.3,
    contamination: float = 0.0,
    error_rate: float = 0.03,
    unevenness: float = 0.4,
    seed: int = 0,
) -> Tradition:
    """Copy a text by hand, in simulation, and then lose and damage some of the copies.

    Each copy's exemplar is drawn evenly from the copies before it. Scribes make slips, substitute
    words, hit on shared spellings, change case and punctuation, and omit words or runs of them;
    some loci invite change more than others.

    Parameters
    ----------
    n_witnesses, n_loci
        The shape of the collation.
    lost
        The share of all copies that are lost.
    damage
        The mean share of a witness's text that lies in lacunae, which come in stretches.
    mending
        The mean chance that a scribe mends a slip in the exemplar.
    contamination
        The chance that a copy has a second exemplar, followed for a stretch or mixed in throughout.
    error_rate
        The mean share of words that a scribe changes.
    unevenness
        How much scribes differ: the standard deviation of the logarithm of their rates.
    seed
        The same seed gives the same copies, whatever `damage` then hides.

    Examples
    --------
    >>> tradition(5, 100, seed=1).variants.shape
    (5, 101)
    """
    n_witnesses = check_count("n_witnesses", n_witnesses, 1)
    n_loci = check_count("n_loci", n_loci, 1)
    check_share("lost", lost, under_one=True)
    check_share("damage", damage)
    check_share("mending", mending)
    check_share("contamination", contamination)
    check_share("error_rate", error_rate)
    if not 0 <= unevenness < np.inf:
        raise InputError(f"unevenness={unevenness!r} must be a finite number, 0 or more.")
    rng = np.random.default_rng(check_count("seed", seed))
    n_copies = round(n_witnesses / (1 - lost))
    scriptorium = Scriptorium(n_loci, rng)
    copies, links = [scriptorium.original], []
    for child in range(1, n_copies):
        sources = rng.choice(child, min(child, 2), replace=False).tolist()
        exemplar, share = copies[sources[0]], 0.0
        if child > 1 and rng.random() < contamination:
            taken = _borrowed_loci(n_loci, rng)
            exemplar, share = exemplar.blend(copies[sources[1]], taken), float(taken.mean())
            links.append((sources[1], child, CONTAMINATION, share))
        links.append((sources[0], child, COPY, 1 - share))
        care = rng.lognormal(-(unevenness**2) / 2, unevenness, 2)
        copies.append(scriptorium.copy(exemplar, error_rate * care[0], mending * care[1]))

    survivors = rng.permutation(n_copies)[:n_witnesses].tolist()
    edges = pd.DataFrame(links, columns=["parent", "child", "kind", "share"])
    kept = _traceable(edges, survivors)
    names = {node: f"W{place + 1:0{len(str(n_witnesses))}}" for place, node in enumerate(survivors)}
    names |= {node: f"lost{i + 1}" for i, node in enumerate(sorted({*kept} - {*survivors}))}
    edges = edges[edges["parent"].isin(kept) & edges["child"].isin(kept)].reset_index(drop=True)
    edges = edges.assign(parent=edges["parent"].map(names), child=edges["child"].map(names))

    words = np.array([copies[node].words for node in names])
    loci = pd.Index([str(locus + 1) for locus in range(n_loci)])
    texts = pd.DataFrame(words, pd.Index(names.values(), name="witness"), loci, dtype=object)
    missing = np.array([_lacunae(n_loci, damage, rng) for _ in survivors])
    damaged = np.where(missing, np.array(None), words[:n_witnesses])
    variants = pd.DataFrame(damaged, texts.index[:n_witnesses], loci, dtype=object)
    return Tradition(with_mask(variants, missing, loci), edges, texts, names[kept[0]])


def _borrowed_loci(n_loci: int, rng: np.random.Generator) -> Bools:
    """Either one stretch, or single words throughout."""
    share = rng.uniform(*BORROWED_SHARE)
    if rng.random() < 0.5:
        return rng.random(n_loci) < share
    start = np.clip(rng.uniform(-share, 1), 0, 1 - share)
    place = np.arange(n_loci) / n_loci
    return np.asarray((start <= place) & (place < start + share))


def _traceable(edges: pd.DataFrame, survivors: list[int]) -> list[int]:
    """The survivors and their ancestors up to the archetype, oldest first."""
    kept = set(survivors)
    for parent, child in edges[["parent", "child"]].to_numpy()[::-1].tolist():
        if child in kept:
            kept.add(parent)
    n_children = edges["parent"][edges["child"].isin(kept)].value_counts()
    oldest_first = sorted(kept)
    while oldest_first[0] not in survivors and n_children[oldest_first[0]] == 1:
        oldest_first.pop(0)
    return oldest_first


def _lacunae(n_loci: int, damage: float, rng: np.random.Generator) -> Bools:
    """A few stretches, which together cover a share that differs from witness to witness."""
    share = rng.beta(2 * damage, 2 * (1 - damage)) if 0 < damage < 1 else damage
    n_missing, n_stretches = int(min(share, MOST_DAMAGE) * n_loci), rng.integers(1, 4)
    gaps = rng.multinomial(n_missing, rng.dirichlet(np.ones(n_stretches)))
    between = rng.multinomial(n_loci - n_missing, rng.dirichlet(np.ones(n_stretches + 1)))
    lengths = np.append(np.column_stack([between[:-1], gaps]), between[-1])
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)
