"""ape's and phangorn's objects, built and read through rpy2.

Vectors are made and taken apart with rpy2's low-level interface, so that no conversion rule that
the caller has switched on can touch them. No R code here may use reticulate.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from mdltable.errors import InputError, MissingExtraError, import_extra
from mdltable.exports.phylo import Phylo, to_edges
from mdltable.r import parts
from mdltable.r.phydat import from_states
from mdltable.results.stemma import Stemma
from mdltable.table.collation import Collation

_BUILD_TREE = """function(edge, lengths, tips, nodes, reticulation, origin) {
  tree <- list(edge = matrix(edge, ncol = 2), edge.length = lengths, Nnode = length(nodes),
               tip.label = tips, node.label = nodes, root.edge = 0)
  tree <- ape::reorder.phylo(structure(tree, class = "phylo", mdltable = origin))
  if (is.null(reticulation)) tree else ape::evonet(tree, matrix(reticulation, ncol = 2))
}"""
_READ_TREE = """function(tree) if (inherits(tree, "phylo")) list(
  as.integer(tree$edge), as.double(tree$edge.length), enc2utf8(as.character(tree$tip.label)),
  enc2utf8(as.character(tree$node.label)[seq_len(tree$Nnode)]), as.integer(tree$reticulation),
  as.character(attr(tree, "mdltable")), inherits(tree, "evonet")
)"""
_BUILD_PHYDAT = """function(codes, witnesses, levels, loci, locus, state, reading) {
  states <- matrix(c(levels, "?")[codes], length(witnesses), dimnames = list(witnesses, NULL))
  data <- phangorn::phyDat(states, type = "USER", levels = levels, ambiguity = "?")
  key <- data.frame(locus = factor(loci[locus], loci), state, reading)
  structure(data, readings = structure(key, index = attr(data, "index")))
}"""
_READ_PHYDAT = """function(data) if (inherits(data, "phyDat")) {
  key <- attr(data, "readings")
  if (!identical(attr(key, "index"), attr(data, "index"))) key <- NULL
  list(
    enc2utf8(names(data)), as.integer(unlist(data, use.names = FALSE)),
    as.integer(attr(data, "weight")), as.integer(unlist(attr(data, "index"))),
    enc2utf8(as.character(attr(data, "allLevels"))),
    as.integer(rowSums(attr(data, "contrast") > 0)),
    as.character(levels(key$locus)), as.integer(key$locus), as.character(key$reading)
  )
}"""
_BUILD_DIST = """function(values, labels) structure(
  replace(values, is.nan(values), NA),
  Size = length(labels), Labels = labels, Diag = FALSE, Upper = FALSE, class = "dist"
)"""


def to_phylo(stemma: Stemma, lengths: str = "bits", labels: str = "auto") -> Any:
    """A stemma as ape's `phylo`, rooted, without its contamination.

    Every witness is a tip; a surviving ancestor hangs on a branch of length zero. A run of lost
    generations is one branch. The trees of a forest hang from one unnamed root.

    Parameters
    ----------
    lengths
        Branch lengths: "bits" or "changes".
    labels
        What goes in `node.label`: the "name" of a lost node, or the "support" of the branch
        above. "auto" is support if the stemma was bootstrapped.
    """
    return _build_tree(parts.phylo(stemma, lengths=lengths, labels=labels))


def to_evonet(stemma: Stemma, lengths: str = "bits", labels: str = "auto") -> Any:
    """A stemma as ape's `evonet`: the tree of `to_phylo`, with contamination as reticulations."""
    return _build_tree(parts.phylo(stemma, lengths=lengths, labels=labels, network=True))


def from_phylo(tree: Any) -> pd.DataFrame:
    """A `phylo` or `evonet` as edges (`parent`, `child`, `kind`) for `score` and `sign_similarity`.

    A tip on a branch of length zero is a surviving ancestor, and other inner nodes are lost. A
    tree from `to_phylo` or `to_evonet` whose shape is unchanged gives the stemma's own edges.
    """
    edge, lengths, tips, nodes, reticulation, origin, network = _read(_READ_TREE, tree, "phylo")
    return to_edges(
        Phylo(
            edge=np.array(edge).reshape((-1, 2), order="F"),
            edge_length=np.array(lengths) if len(lengths) else None,
            tip_label=_text(tips),
            node_label=_text(nodes),
            reticulation=np.array(reticulation).reshape((-1, 2), order="F") if network[0] else None,
            origin=origin[0] if len(origin) else None,
        )
    )


def to_phydat(source: Stemma | pd.DataFrame) -> Any:
    """A table of readings, or the table behind a stemma, as phangorn's `phyDat`.

    Every locus is kept. Each numbers its own readings "1", "2", ..., and a lacuna is "?", which
    fits any of them. The attribute "readings" gives the `reading` of each `locus` and `state`.
    """
    return _call(_BUILD_PHYDAT, *vars(parts.phydat(source)).values(), package="phangorn")


def from_phydat(data: Any) -> pd.DataFrame:
    """A `phyDat` as a table of readings, in which an ambiguous state is a lacuna."""
    vectors = _read(_READ_PHYDAT, data, "phyDat")
    witnesses, patterns, weight, index, tokens, n_states, loci, locus, reading = vectors
    frame = from_states(
        _text(witnesses),
        np.array(patterns).reshape((-1, len(witnesses)), order="F"),
        np.array(weight),
        np.array(index),
        _text(tokens),
        np.array(n_states),
        (_text(loci), list(locus), _text(reading)) if len(loci) else None,
    )
    return Collation.from_frame(frame).to_frame()


def to_dist(distances: pd.DataFrame) -> Any:
    """The square frame from `distances` as R's `dist`. An unknown distance is NA."""
    dist = parts.dist(distances)
    return _call(_BUILD_DIST, dist["values"], list(dist["labels"]))


def _build_tree(tree: Phylo) -> Any:
    return _call(_BUILD_TREE, *vars(tree).values(), package="ape")


def _call(source: str, *arguments: Any, package: str = "base") -> Any:
    """Call an R function on arrays and lists of text, and wrap its value for rpy2's users."""
    r = import_extra("rpy2.robjects", "r")
    if not r.rinterface.evalr(f"requireNamespace('{package}', quietly = TRUE)")[0]:
        raise MissingExtraError(f"This needs R's {package}. In R: install.packages('{package}')")
    value = r.rinterface.evalr(source)(*(_vector(r.rinterface, item) for item in arguments))
    with r.default_converter.context():
        return r.default_converter.rpy2py(value)


def _vector(rinterface: Any, values: Any) -> Any:
    if values is None:
        return rinterface.NULL
    if isinstance(values, str | list):
        return rinterface.StrSexpVector([values] if isinstance(values, str) else values)
    if values.dtype.kind == "f":
        return rinterface.FloatSexpVector(np.ravel(values, order="F").astype(np.float64))
    return rinterface.IntSexpVector(np.ravel(values, order="F").astype(np.int32))


def _read(source: str, value: Any, r_class: str) -> list[Any]:
    """The vectors into which an R function takes `value` apart."""
    rinterface = import_extra("rpy2.robjects", "r").rinterface
    if isinstance(value, rinterface.Sexp):
        vectors = rinterface.evalr(source)(value)
        if vectors is not rinterface.NULL:
            return list(vectors)
    raise InputError(
        f"This {type(value).__name__} is not R's {r_class}. Get the object from R under rpy2's "
        "default converter, since the numpy and pandas converters take it apart."
    )


def _text(vector: Iterable[Any]) -> list[str]:
    return [item if isinstance(item, str) else "" for item in vector]
