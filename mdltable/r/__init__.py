"""Results as ape's and phangorn's objects, through rpy2 (the extra `r`), and trees back again.

rpy2 is imported, and R started, by the first call that needs it.
"""

from mdltable.r.objects import (
    from_phydat,
    from_phylo,
    to_dist,
    to_evonet,
    to_multiphylo,
    to_phydat,
    to_phylo,
)

__all__ = [
    "from_phydat",
    "from_phylo",
    "to_dist",
    "to_evonet",
    "to_multiphylo",
    "to_phydat",
    "to_phylo",
]
