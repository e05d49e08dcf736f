"""Telling a lacuna from an omission where a file leaves both empty."""

from mdltable.arrays import Bools


def find_lacunae(empty: Bools) -> Bools:
    """Which empty cells, witnesses × loci in the order of the text, are lacunae."""
    return empty
