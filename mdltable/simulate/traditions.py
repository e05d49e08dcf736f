"""Textual traditions whose stemma is known."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mdltable.arrays import Bools, Ints, Objects
from mdltable.errors import InputError, check_count, check_flag, check_share
from mdltable.simulate.scribes import REALISTIC, Copy, Manners, Scriptorium
from mdltable.table.mask import with_mask
from mdltable.table.stemmata.edges import CONTAMINATION, COPY

# The least and the most that a contaminated copy takes from its second exemplar.
BORROWED_SHARE = (0.15, 0.5)
MOST_DAMAGE = 0.9
# An extreme scribe's rate is the usual one times a factor whose logarithm is even between these.
# Whitman's editions differ by 4 words or by 2,000.
EXTREME_FACTORS = (0.02, 10.0)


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
        The text of every node in `edges`, without damage or slips of transcription.
    root
        The archetype: the latest copy from which all witnesses descend.
    shifts
        Where a borrowed stretch begins and ends, as `Stemma.shifts` gives it: `child`, the first
        `locus` after the change, and the exemplars `before` and `after`.
    """

    variants: pd.DataFrame
    edges: pd.DataFrame
    texts: pd.DataFrame
    root: str
    shifts: pd.DataFrame


class Sources(NamedTuple):
    """A copy's exemplar, and perhaps a second one with the loci taken from it."""

    child: int
    exemplar: int
    second: int | None = None
    taken: Bools | None = None
    in_one_stretch: bool = False

    @property
    def parents(self) -> list[int]:
        """The exemplars, main one first."""
        return [self.exemplar] if self.second is None else [self.exemplar, self.second]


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
    realistic: bool = False,
    chain: float | None = None,
    extremes: float | None = None,
    transcription: float | None = None,
    additions: float | None = None,
    restoring: float | None = None,
    neighbours: float | None = None,
    habits: float | None = None,
    seed: int = 0,
) -> Tradition:
    """Copy a text by hand, in simulation, and then lose and damage some of the copies.

    Each copy's exemplar is drawn evenly from the copies before it. Scribes make slips, substitute
    words, hit on shared spellings, change case and punctuation, and omit words or runs of them;
    some loci invite change more than others.

    Parameters
    ----------
    n_witnesses, n_loci
        The shape of the collation. `additions` bring further loci.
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
    realistic
        Whether the seven options below, where not given, have the values in brackets, and not 0.
        Real traditions have also lost more: often `lost=0.9`.
    chain
        The chance that a copy is made from the latest one, as editions are (0.2).
    extremes
        The share of scribes whose rate is anything from a fiftieth to ten times the usual (0.25).
    transcription
        The share of a witness's words that its transcriber gets wrong, and no copy has (0.003).
    additions
        Words added for each word omitted (0.45).
    restoring
        How often a one-word omission is mended, relative to a slip (0.75). Longer ones never are.
    neighbours
        The share of changes that transpose two words or reword a phrase (0.1).
    habits
        The chance that a scribe has each of three habits, which hold throughout the text: one
        spelling for another, no punctuation, no capitals (0.15).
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
    given = {
        "chain": chain,
        "extremes": extremes,
        "transcription": transcription,
        "additions": additions,
        "restoring": restoring,
        "neighbours": neighbours,
        "habits": habits,
    }
    shares = {name: share for name, share in given.items() if share is not None}
    for name, share in shares.items():
        check_share(name, share)
    manners = replace(REALISTIC if check_flag("realistic", realistic) else Manners(), **shares)

    rng = np.random.default_rng(check_count("seed", seed))
    n_copies = round(n_witnesses / (1 - lost))
    scriptorium = Scriptorium(n_loci, manners, rng)
    drawn = _sources(n_copies, n_loci, contamination, manners.chain, rng)
    scribes = error_rate, mending, unevenness
    if replace(manners, transcription=0.0) == Manners():
        # Releases are compared on these traditions, so the order of their draws is fixed.
        plan, copies = _copied(drawn, scriptorium, *scribes)
        survivors = rng.permutation(n_copies)[:n_witnesses].tolist()
        kept = _traceable(plan, survivors)
    else:
        # Most lost copies leave no trace, and need not be written out.
        plan, survivors = [*drawn], rng.permutation(n_copies)[:n_witnesses].tolist()
        kept, needed = _traceable(plan, survivors), _with_ancestors(plan, survivors)
        copies = _copied((each for each in plan if each.child in needed), scriptorium, *scribes)[1]

    names = {node: f"W{place + 1:0{len(str(n_witnesses))}}" for place, node in enumerate(survivors)}
    names |= {node: f"lost{i + 1}" for i, node in enumerate(sorted({*kept} - {*survivors}))}
    words, places = _aligned([copies[node] for node in names])
    loci = pd.Index([str(locus + 1) for locus in range(len(places))])
    texts = pd.DataFrame(words, pd.Index(names.values(), name="witness"), loci, dtype=object)
    missing = np.array([_lacunae(len(loci), damage, rng) for _ in survivors])
    seen = words[:n_witnesses]
    if manners.transcription:
        seen = np.array([scriptorium.transcribe(text) for text in seen])
    damaged = np.where(missing, np.array(None), seen)
    variants = pd.DataFrame(damaged, texts.index[:n_witnesses], loci, dtype=object)
    edges, shifts = _truth(plan, names, loci, places)
    return Tradition(with_mask(variants, missing, loci), edges, texts, names[kept[0]], shifts)


def _sources(
    n_copies: int, n_loci: int, contamination: float, chain: float, rng: np.random.Generator
) -> Iterator[Sources]:
    """What each copy is made from, oldest first."""
    for child in range(1, n_copies):
        sources = rng.choice(child, min(child, 2), replace=False).tolist()
        if chain and rng.random() < chain:
            sources = [child - 1, *(source for source in sources if source != child - 1)]
        if child > 1 and rng.random() < contamination:
            yield Sources(child, sources[0], sources[1], *_borrowed_loci(n_loci, rng))
        else:
            yield Sources(child, sources[0])


def _copied(
    plan: Iterable[Sources],
    scriptorium: Scriptorium,
    error_rate: float,
    mending: float,
    unevenness: float,
) -> tuple[list[Sources], dict[int, Copy]]:
    """Have a new scribe make each copy. Gives the plan back, with the copies by number."""
    rng, extremes = scriptorium.rng, scriptorium.manners.extremes
    done, copies = [], {0: scriptorium.original}
    for sources in plan:
        exemplar = copies[sources.exemplar]
        if sources.second is not None and sources.taken is not None:
            exemplar = exemplar.blend(copies[sources.second], sources.taken)
        care = rng.lognormal(-(unevenness**2) / 2, unevenness, 2)
        if extremes and rng.random() < extremes:
            care[0] *= np.exp(rng.uniform(*np.log(EXTREME_FACTORS)))
        copies[sources.child] = scriptorium.copy(exemplar, error_rate * care[0], mending * care[1])
        done.append(sources)
    return done, copies


def _borrowed_loci(n_loci: int, rng: np.random.Generator) -> tuple[Bools, bool]:
    """Single words throughout, or one stretch; and whether it is the latter."""
    share = rng.uniform(*BORROWED_SHARE)
    if rng.random() < 0.5:
        return rng.random(n_loci) < share, False
    start = np.clip(rng.uniform(-share, 1), 0, 1 - share)
    place = np.arange(n_loci) / n_loci
    return np.asarray((start <= place) & (place < start + share)), True


def _with_ancestors(plan: list[Sources], survivors: list[int]) -> set[int]:
    kept = set(survivors)
    for sources in reversed(plan):
        if sources.child in kept:
            kept.update(sources.parents)
    return kept


def _traceable(plan: list[Sources], survivors: list[int]) -> list[int]:
    """The survivors and their ancestors up to the archetype, oldest first."""
    kept = _with_ancestors(plan, survivors)
    n_children = Counter(node for each in plan if each.child in kept for node in each.parents)
    oldest_first = sorted(kept)
    while oldest_first[0] not in survivors and n_children[oldest_first[0]] == 1:
        oldest_first.pop(0)
    return oldest_first


def _aligned(copies: list[Copy]) -> tuple[Objects, Ints]:
    """The texts, with a locus for each place of addition; and each locus's word in the original."""
    words, added = np.array([c.words for c in copies]), np.array([c.added for c in copies])
    after = np.flatnonzero((added != "").any(axis=0))
    places = np.insert(np.arange(words.shape[1]), after + 1, after)
    return np.insert(words, after + 1, added[:, after], axis=1), places


def _truth(
    plan: list[Sources], names: dict[int, str], loci: pd.Index, places: Ints
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The edges and the shifts among the named copies."""
    edges, shifts = [], []
    for sources in plan:
        if sources.child not in names or sources.exemplar not in names:
            continue
        child, exemplar, share = names[sources.child], names[sources.exemplar], 0.0
        if sources.second is not None and sources.taken is not None:
            second, taken = names[sources.second], sources.taken[places]
            share = float(taken.mean())
            edges.append((second, child, CONTAMINATION, share))
            for at in np.flatnonzero(np.diff(taken)) + 1 if sources.in_one_stretch else ():
                pair = (exemplar, second) if taken[at] else (second, exemplar)
                shifts.append((child, loci[int(at)], *pair))
        edges.append((exemplar, child, COPY, 1 - share))
    return (
        pd.DataFrame(edges, columns=["parent", "child", "kind", "share"]),
        pd.DataFrame(shifts, columns=["child", "locus", "before", "after"], dtype=str),
    )


def _lacunae(n_loci: int, damage: float, rng: np.random.Generator) -> Bools:
    """A few stretches, which together cover a share that differs from witness to witness."""
    share = rng.beta(2 * damage, 2 * (1 - damage)) if 0 < damage < 1 else damage
    n_missing, n_stretches = int(min(share, MOST_DAMAGE) * n_loci), rng.integers(1, 4)
    gaps = rng.multinomial(n_missing, rng.dirichlet(np.ones(n_stretches)))
    between = rng.multinomial(n_loci - n_missing, rng.dirichlet(np.ones(n_stretches + 1)))
    lengths = np.append(np.column_stack([between[:-1], gaps]), between[-1])
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)
