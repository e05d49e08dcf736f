"""The functions behind `variants.mdl`: they check a collation once, and call a search."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mdltable import limits
from mdltable.codes.stemmata.copying.pairs import copying_code_lengths
from mdltable.codes.stemmata.deflate import deflate_code_lengths, ncd_distances
from mdltable.codes.stemmata.difference import difference_code_lengths
from mdltable.codes.stemmata.hamming import hamming_distances
from mdltable.errors import InputError, LimitError, check_choice, check_count, check_flag, listing
from mdltable.results.stemmata.stemma import Stemma
from mdltable.search.stemmata.arborescence import arborescence
from mdltable.search.stemmata.bootstrap import bootstrapped
from mdltable.search.stemmata.mdl import comparing, scoring
from mdltable.search.stemmata.mdl.describing import described
from mdltable.search.stemmata.mdl.groups import by_content
from mdltable.search.stemmata.mdl.pricing import Tradition, account_of
from mdltable.search.stemmata.mdl.search import search
from mdltable.search.stemmata.ncd_tree import ncd_tree
from mdltable.search.stemmata.rhm import rhm
from mdltable.search.stemmata.spanning_tree import spanning_tree
from mdltable.table.columns import Patterns
from mdltable.table.stemmata.alphabets import as_sequences
from mdltable.table.stemmata.annotations import checked_weights
from mdltable.table.stemmata.collation import LACUNA, Collation
from mdltable.table.stemmata.constraints import checked_constraints
from mdltable.table.stemmata.edges import checked_edges

DISTANCES = {"hamming": hamming_distances, "ncd": ncd_distances}
CODES = {
    "hamming": difference_code_lengths,
    "gzip": deflate_code_lengths,
    "mdl": copying_code_lengths,
}
PUBLISHED_METHODS = {
    "mst": spanning_tree,
    "arborescence": arborescence,
    "rhm": rhm,
    "ncd": ncd_tree,
}
DECIDING_LOCI = 10


def coverage(frame: pd.DataFrame, *, columns: Patterns | None = None) -> "pd.Series[float]":
    """The share of loci that each witness has."""
    present = Collation.from_frame(frame, columns).codes != LACUNA
    return pd.Series(present.mean(axis=1), index=frame.index, name="coverage")


def distances(
    frame: pd.DataFrame, metric: str = "hamming", *, columns: Patterns | None = None
) -> pd.DataFrame:
    """The distance between each pair of witnesses.

    Parameters
    ----------
    frame
        A collation: a row for each witness, a column for each locus.
    metric
        "hamming" is the share of differences among the loci that both witnesses have, and NaN if
        there are none. "ncd" is normalised compression distance under deflate, which damage biases.
    columns
        Names or glob patterns of the loci to use; by default, all.

    Returns
    -------
    DataFrame
        Square and symmetric, in the frame's order, with zeros on the diagonal.
    """
    check_choice("metric", metric, DISTANCES)
    matrix = DISTANCES[metric](_pairable(frame, columns))
    return pd.DataFrame(matrix, index=frame.index, columns=frame.index, copy=False)


def code_lengths(
    frame: pd.DataFrame, code: str = "hamming", *, columns: Patterns | None = None
) -> pd.DataFrame:
    """The bits that each witness takes, given each other one as its exemplar.

    Damage is corrected by scaling from the loci that both have to all loci, so on a table with
    lacunae the lengths are estimates for the undamaged texts.

    Parameters
    ----------
    frame
        A collation: a row for each witness, a column for each locus.
    code
        "hamming" sends the places of the differences, then the readings. "gzip" is what deflate
        needs for the copy once it has seen the exemplar. "mdl" is the copying code, which knows
        which readings scribes hit on and which they mend, and so tells exemplar from copy.
    columns
        Names or glob patterns of the loci to use; by default, all.

    Returns
    -------
    DataFrame
        Square: [i, j] is row i given row j, and [i, i] is row i alone. If the two share no locus,
        j is of no help and [i, j] equals [i, i].
    """
    check_choice("code", code, CODES)
    matrix = CODES[code](_pairable(frame, columns, code))
    return pd.DataFrame(matrix, index=frame.index, columns=frame.index, copy=False)


def stemma(
    frame: pd.DataFrame,
    method: str = "mdl",
    root: object = None,
    bootstrap: int = 0,
    seed: int = 0,
    *,
    columns: Patterns | None = None,
    dates: Mapping[str, Any] | None = None,
    weights: Any = None,
    original: Mapping[Any, str] | None = None,
    families: Iterable[Iterable[str]] | None = None,
    exemplars: Mapping[str, str] | None = None,
    outgroup: Iterable[str] | None = None,
    ancestors: bool | str = "auto",
    contamination: bool | str = "auto",
    executor: Executor | None = None,
) -> Stemma:
    """Infer the family tree of the witnesses, and how sure each part of it is.

    The arguments from `dates` to `contamination` are for "mdl" alone. Constraints that contradict
    each other are an error, and the result's `constraint_bits` says what the rest cost.

    Parameters
    ----------
    frame
        A collation: a row for each witness, a column for each locus, in the order of the text.
    method
        "mdl" finds lost copies, surviving ancestors and contamination by one code length. "mst" is
        the minimum spanning tree on normalised Hamming distance. "arborescence" is the cheapest
        forest in the difference code, whose trees are clusters. "rhm" and "ncd" give binary trees
        with the witnesses as leaves, by annealing and by compression distance.
    root
        The siglum of the witness from which the others descend, if it is known. A sequence is
        no ancestor, so there it is the outgroup.
    bootstrap
        The least number of times to resample the loci, for `support` and `alternatives`. "mdl"
        always does so, 16 times or more. The other methods do so only if asked.
    seed
        The same seed gives the same stemma, whatever the order of the rows.
    columns
        Names or glob patterns of the loci to use; by default, all.
    dates
        A year, or (earliest, latest), by siglum. No witness will descend from one that is surely
        younger.
    weights
        How many times each locus counts; a list, or a mapping in which the rest have 1.
    original
        By locus, the reading that you judge original. The root will have it, and may be lost.
    families
        Lists of sigla. Each descends from one copy, from which no other witness does.
    exemplars
        For some witnesses, the witness from which each was copied.
    outgroup
        Witnesses that are outside the tradition of the rest. The root lies between the two.
    ancestors, contamination
        Whether a witness may have copies, and whether a copy may have two exemplars. "auto" is
        False for DNA and proteins, and otherwise True.
    executor
        Where the resampling runs; by default, on all cores.

    Returns
    -------
    Stemma
        Unrelated texts have a tree each. A witness that nothing connects is in `unattached`.

    Examples
    --------
    >>> from mdltable.simulate import tradition
    >>> stemma(tradition(6, 300).variants, root="W1").roots
    ['W1']
    """
    check_choice("method", method, ["mdl", *PUBLISHED_METHODS])
    seed, bootstrap = check_count("seed", seed), check_count("bootstrap", bootstrap)
    named = None if root is None else str(root)
    options = {"method": method, "root": named, "bootstrap": bootstrap, "seed": seed}
    known: dict[str, Any] = {
        "dates": dates,
        "original": original,
        "families": families,
        "exemplars": exemplars,
        "outgroup": outgroup,
    }
    flags: dict[str, Any] = {
        name: check_flag(name, flag)
        for name, flag in (("ancestors", ancestors), ("contamination", contamination))
        if flag not in ("auto", None)
    }
    if method != "mdl":
        only_mdl = {**known, "weights": weights, **flags}
        if extra := " or ".join(name for name, given in only_mdl.items() if given is not None):
            raise InputError(f"method={method!r} cannot use {extra}. Use method='mdl'.")
        collation, find = _pairable(frame, columns).sorted(), PUBLISHED_METHODS[method]
        top = checked_constraints(collation, root=root).root
        alternatives = bootstrapped(find, collation, top, bootstrap, seed, executor)
        descent = replace(find(collation, top, seed), alternatives=alternatives)
        return Stemma.from_descent(descent, collation, options)

    tradition, about = _tradition(frame, columns, weights)
    usual = dict.fromkeys(["ancestors", "contamination"], not tradition.sequences)
    if root is not None and outgroup is None and tradition.sequences and "ancestors" not in flags:
        root, known["outgroup"] = None, [root]
    given = checked_constraints(tradition.collation, root=root, **known, **usual | flags)
    found = search(tradition, given, bootstrap, seed, executor)
    account, stated = account_of(found.topology, tradition), given.to_json(tradition.collation)
    cost = None
    if stated or root is not None or usual | flags != usual:
        unconstrained = checked_constraints(tradition.collation, **usual)
        free = search(tradition, unconstrained, 0, seed, executor)
        cost = account.bits - account_of(free.topology, tradition).bits
    descent, collation = described(
        found.topology, tradition.collation, account.ledger, given.original
    )
    descent = replace(descent, alternatives=found.alternatives, fragments=found.fragments)
    options |= about | stated | {name: flag for name, flag in (usual | flags).items() if not flag}
    return replace(Stemma.from_descent(descent, collation, options), constraint_bits=cost)


def score(
    frame: pd.DataFrame, edges: object, *, columns: Patterns | None = None, weights: Any = None
) -> Stemma:
    """Price anyone's stemma in the bits of the "mdl" method.

    Parameters
    ----------
    frame
        A collation.
    edges
        A `Stemma`, a frame with `parent`, `child` and perhaps `kind`, or pairs of names. A name
        that is no witness is a lost copy, unless it looks like a misspelt siglum, which is an
        error. Where `kind` does not say which parent is the main one, the code decides.
    columns, weights
        As for `stemma`.

    Returns
    -------
    Stemma
        The same edges with their bits and changes, reconstructed texts, and a ledger to set beside
        another's. Lost copies without a surviving descendant are left out. Witnesses that the
        edges do not name are `unattached`, and each pays for its whole text.
    """
    tradition, about = _tradition(frame, columns, weights)
    table, witnesses = checked_edges(edges), tradition.collation.witnesses
    named = scoring.check_names(table, witnesses).union(getattr(edges, "unattached", []))
    scoring.warn_of_absent(witnesses, named, "each is priced as a text of its own")
    topology, account, lost_names = scoring.scored(table, tradition)
    descent, collation = described(topology, tradition.collation, account.ledger, {})
    return Stemma.from_descent(descent, collation, {"method": "score", **about}, lost_names)


def compare(
    frame: pd.DataFrame,
    hypotheses: Mapping[str, object],
    *,
    columns: Patterns | None = None,
    weights: Any = None,
) -> pd.DataFrame:
    """Price several stemmata side by side, and test each against the shortest.

    Parameters
    ----------
    frame
        A collation.
    hypotheses
        By name, edges as `score` takes them. They are compared on the witnesses that all have.
    columns, weights
        As for `stemma`.

    Returns
    -------
    DataFrame
        By name, shortest first: `bits`; the `difference` from the shortest; `p`, the chance of
        losing by so much if the stemma were as good as the shortest; and the `loci` at which it
        loses most.

    Examples
    --------
    >>> from mdltable.simulate import tradition
    >>> made = tradition(6, 300)
    >>> star = [("x", siglum) for siglum in made.variants.index]
    >>> compare(made.variants, {"star": star, "true": made.edges}).index[0]
    'true'
    """
    if not isinstance(hypotheses, Mapping) or not hypotheses:
        raise InputError('hypotheses must map names to stemmata, as in {"mine": edges}.')
    tradition = _tradition(frame, columns, weights)[0]
    tables = {
        name: checked_edges(edges, f"hypotheses[{name!r}]") for name, edges in hypotheses.items()
    }
    shared = witnesses = tradition.collation.witnesses
    for table in (table for table in tables.values() if len(table)):
        shared = shared.intersection(scoring.check_names(table, witnesses), sort=False)
    if len(shared) < 2:
        raise InputError(
            f"The hypotheses share no two witnesses, only {listing(shared) or 'none'}."
        )
    scoring.warn_of_absent(witnesses, shared, "the stemmata are compared on the rest")
    collation = tradition.collation.take_witnesses(np.flatnonzero(witnesses.isin(shared)))
    tradition = Tradition(collation, tradition.weights, tradition.sequences)
    accounts = {name: scoring.scored(table, tradition)[1] for name, table in tables.items()}
    shortest, rows = min(accounts.values(), key=lambda account: account.bits), []
    for account in accounts.values():
        lost = comparing.losses(account, shortest)
        worst = np.argsort(-lost, kind="stable")[:DECIDING_LOCI]
        p = 1.0 if account.bits == shortest.bits else comparing.chance_of_loss(account, shortest)
        loci = collation.loci[worst[lost[worst] > 0.5]].tolist()
        rows.append((account.bits, account.bits - shortest.bits, p, loci))
    names = pd.Index([*accounts], name="name", tupleize_cols=False)
    table = pd.DataFrame(rows, names, ["bits", "difference", "p", "loci"])
    return table.sort_values("bits", kind="stable")


def _tradition(
    frame: pd.DataFrame, columns: Patterns | None, weights: Any
) -> tuple[Tradition, dict[str, Any]]:
    """The collation as "mdl" takes it, and what a result should say of that."""
    alphabet, collation = as_sequences(_pairable(frame, columns, "mdl").sorted())
    weighed = checked_weights({} if weights is None else weights, collation.loci)
    about = {"sequences": alphabet, "weights": None if weights is None else weighed.tolist()}
    tradition = Tradition(collation.take_witnesses(by_content(collation)), weighed, bool(alphabet))
    return tradition, {name: value for name, value in about.items() if value}


def _pairable(frame: pd.DataFrame, columns: Patterns | None, method: str = "") -> Collation:
    """The collation, unless it has too many witnesses for the method or for a matrix of pairs."""
    limits.check_limit("The table", len(frame), limits.WITNESSES, "witnesses")
    if method == "mdl" and len(frame) > limits.MDL_WITNESSES:
        raise LimitError(
            f'The table has {len(frame):,} witnesses, and "mdl" takes {limits.MDL_WITNESSES:,}. '
            'Use method="mst", or take it in smaller parts.'
        )
    return Collation.from_frame(frame, columns)
