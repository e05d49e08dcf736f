"""The table of edges: its words, and the checks on one that comes from outside."""

from collections.abc import Iterable
from itertools import count, islice

import pandas as pd

from mdltable.errors import InputError, listing

COPY, CONTAMINATION = "copy", "contamination"
# Greek letters name lost copies, less those that print like Latin ones.
GREEK = "αβγδεζηθλμξπρστφχψω"


def lost_names(n_lost: int, taken: Iterable[str]) -> list[str]:
    """The first names for lost copies that are not `taken`."""
    letters, barred = (
        (f"{letter}{lap if lap > 1 else ''}" for lap in count(1) for letter in GREEK),
        {*taken},
    )
    return [*islice((name for name in letters if name not in barred), n_lost)]


def checked_edges(edges: object, argument: str = "edges") -> pd.DataFrame:
    """A frame of parent, child and kind as text, without repeats.

    Takes a stemma, a frame with `parent` and `child` columns, or pairs of names. An edge of no
    kind is a copy, unless its child has a declared exemplar. So a child with several "copy" edges
    is one whose main exemplar is left open, and the order of the rows says nothing.
    """
    given = getattr(edges, "edges", edges)
    if not isinstance(given, pd.DataFrame):
        try:
            given = pd.DataFrame([*given], columns=["parent", "child"])  # type: ignore[misc]
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{argument} must be a stemma, a frame with parent and child, or pairs of names."
            ) from error
    if not {"parent", "child"} <= set(given.columns):
        raise InputError(
            f"{argument} has the columns {listing(given.columns)}. Name two parent and child."
        )
    blank = given[["parent", "child"]].isna().any(axis=1)
    if blank.any():
        raise InputError(f"{argument}: row {blank.idxmax()} lacks a name. Fill it in or drop it.")
    table = given[["parent", "child"]].astype(str)
    table["kind"] = given["kind"].astype(object) if "kind" in given else None
    if unknown := set(table["kind"].dropna()) - {COPY, CONTAMINATION}:
        raise InputError(
            f"{argument}: kind {listing(unknown)} is unknown; use {COPY!r} or {CONTAMINATION!r}."
        )
    if len(loops := table["child"][table["parent"] == table["child"]]):
        raise InputError(f"{argument}: {listing(loops)} is its own exemplar. Drop that edge.")
    return _with_kinds(table)


def _with_kinds(table: pd.DataFrame) -> pd.DataFrame:
    """Each edge once. One that is listed both as a copy and as contamination is a copy."""
    said: dict[tuple[str, str], set[object]] = {}
    for parent, child, kind in table.to_numpy().tolist():
        said.setdefault((parent, child), set()).add(kind)
    settled = {child for (_, child), kinds in said.items() if COPY in kinds}
    rows = []
    for (parent, child), kinds in said.items():
        copy = COPY in kinds or not (CONTAMINATION in kinds or child in settled)
        rows.append((parent, child, COPY if copy else CONTAMINATION))
    return pd.DataFrame(rows, columns=table.columns).astype(str)
