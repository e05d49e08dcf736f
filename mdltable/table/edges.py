"""Checking a table of edges that comes from outside."""

import pandas as pd

from mdltable.errors import InputError, listing

COPY, CONTAMINATION = "copy", "contamination"


def checked_edges(edges: object, argument: str = "edges") -> pd.DataFrame:
    """A frame of parent, child and kind as text, without repeats.

    Takes a stemma, a frame with `parent` and `child` columns, or pairs of names.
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
    table["kind"] = given["kind"].fillna(COPY).astype(str) if "kind" in given else COPY
    if unknown := set(table["kind"]) - {COPY, CONTAMINATION}:
        raise InputError(
            f"{argument}: kind {listing(unknown)} is unknown; use {COPY!r} or {CONTAMINATION!r}."
        )
    if len(loops := table["child"][table["parent"] == table["child"]]):
        raise InputError(f"{argument}: {listing(loops)} is its own exemplar. Drop that edge.")
    return table.drop_duplicates(["parent", "child"], ignore_index=True)
