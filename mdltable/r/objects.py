"""ape's and phangorn's objects, built and read through rpy2.

Vectors are made and taken apart with rpy2's low-level interface, so that no conversion rule that
the caller has switched on can touch them. The R code is objects.R, a link to the R package's file.
"""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from mdltable.errors import InputError, MissingExtraError, check_choice, import_extra
from mdltable.exports.stemmata.phylo import lay_out_alternatives, witnesses_of
from mdltable.r import parts
from mdltable.r.trees import Phylo, to_edges, tree_parts
from mdltable.results.stemmata.stemma import Stemma
from mdltable.table.mask import with_mask
from mdltable.table.stemmata.collation import Collation


def to_phylo(stemma: Stemma, lengths: str = "bits", labels: str = "auto") -> Any:
    """A stemma as ape's `phylo`, without its contamination; unrooted unless it is `rooted`.

    Every witness is a tip; a surviving ancestor hangs on a branch of length zero. A run of lost
    generations is one branch. The trees of a forest hang from one unnamed root.

    Parameters
    ----------
    lengths
        Branch lengths: "bits", "changes", or changes "per_site".
    labels
        What goes in `node.label`: the "name" of a lost node, or the "support" of the clade
        below. "auto" is support if the stemma has alternatives.
    """
    return _build_tree(stemma, lengths, labels, network=False)


def to_evonet(stemma: Stemma, lengths: str = "bits", labels: str = "auto") -> Any:
    """A stemma as ape's `evonet`: the tree of `to_phylo`, with contamination as reticulations."""
    return _build_tree(stemma, lengths, labels, network=True)


def to_multiphylo(stemma: Stemma) -> Any:
    """A stemma's `alternatives` as ape's `multiPhylo`, with branch lengths in generations."""
    _check_stemma(stemma)
    if stemma.alternatives.empty:
        raise InputError("This stemma has no alternatives. Use method='mdl', or set bootstrap=.")
    facts = {"tips": witnesses_of(stemma), "rooted": bool(stemma.rooted)}
    return _call("build_trees", lay_out_alternatives(stemma)[0], facts, package="ape")


def from_phylo(tree: Any) -> pd.DataFrame:
    """A `phylo` or `evonet` as edges (`parent`, `child`, `kind`) for `score` and `sign_similarity`.

    A tip on a branch of length zero is a surviving ancestor, and other inner nodes are lost. A
    tree from `to_phylo` or `to_evonet` whose shape is unchanged gives the stemma's own edges.
    """
    edge, lengths, tips, nodes, reticulation, origin = _read("phylo_parts", tree, "phylo")
    return to_edges(
        Phylo.from_vectors(edge, lengths, _text(tips), _text(nodes), reticulation, _text(origin))
    )


def to_phydat(source: Stemma | pd.DataFrame) -> Any:
    """A table of readings, or the table behind a stemma, as phangorn's `phyDat`.

    Every locus is kept. Each numbers its own readings "1", "2", ..., and a lacuna is "?", which
    fits any of them. The attribute "readings" gives the `reading` of each `locus` and `state`.
    DNA and proteins get phangorn's own states.
    """
    return _call("build_phydat", parts.coded(source), package="phangorn")


def from_phydat(data: Any) -> pd.DataFrame:
    """A `phyDat` as a table of readings, in which an ambiguous state is a lacuna."""
    places, words, witnesses, loci = _read("phydat_readings", data, "phyDat")
    places = np.array(places).reshape((len(witnesses), -1), order="F")
    cells = np.array([None, *_text(words)], dtype=object)[places]
    frame = pd.DataFrame(cells, _text(witnesses), _text(loci), dtype=object, copy=False)
    return Collation.from_frame(with_mask(frame, places == 0, frame.columns)).to_frame()


def to_dist(distances: pd.DataFrame) -> Any:
    """The square frame from `distances` as R's `dist`. An unknown distance is NA."""
    dist = parts.dist(distances)
    return _call("build_dist", dist["values"], list(dist["labels"]))


def _check_stemma(stemma: object) -> None:
    if not isinstance(stemma, Stemma):
        raise InputError(f"A {type(stemma).__name__} is not a stemma. Give what stemma() returns.")


def _build_tree(stemma: Stemma, lengths: str, labels: str, network: bool) -> Any:
    _check_stemma(stemma)
    check_choice("lengths", lengths, ("bits", "changes", "per_site"))
    check_choice("labels", labels, ("auto", "name", "support"))
    branches, facts = tree_parts(stemma, lay_out_alternatives(stemma)[1], network)
    facts["n_loci"] = len(stemma.collation.loci)
    return _call("build_tree", branches, facts, lengths, labels, package="ape")


@cache
def _functions() -> Any:
    """The R environment that holds the functions of objects.R."""
    rinterface = import_extra("rpy2.robjects", "r").rinterface
    source = (files("mdltable.r") / "objects.R").read_text(encoding="utf-8")
    return rinterface.evalr(f"local({{\n{source}\nenvironment()}}, new.env(parent = baseenv()))")


def _call(function: str, *arguments: Any, package: str = "base") -> Any:
    """Call a function of objects.R, and wrap its value for rpy2's users."""
    r = import_extra("rpy2.robjects", "r")
    if not r.rinterface.evalr(f"requireNamespace('{package}', quietly = TRUE)")[0]:
        raise MissingExtraError(f"This needs R's {package}. In R: install.packages('{package}')")
    value = _functions()[function](*(_vector(r.rinterface, item) for item in arguments))
    with r.default_converter.context():
        return r.default_converter.rpy2py(value)


def _vector(rinterface: Any, values: Any) -> Any:
    """A dict or frame as a named list, and anything else as a plain vector in R's order."""
    if isinstance(values, dict | pd.DataFrame):
        items = {str(name): _vector(rinterface, item) for name, item in values.items()}
        return rinterface.baseenv["list"](**items)
    flat = np.ravel(np.array(values, object) if isinstance(values, list) else values, order="F")
    if flat.dtype.kind in "OU":
        return rinterface.StrSexpVector(
            [text if isinstance(text, str) else "" for text in flat.tolist()]
        )
    if flat.dtype.kind == "b":
        return rinterface.BoolSexpVector(flat.tolist())
    if flat.dtype.kind == "f":
        return rinterface.FloatSexpVector(flat.astype(np.float64))
    return rinterface.IntSexpVector(flat.astype(np.int32))


def _read(function: str, value: Any, r_class: str) -> list[Any]:
    """The vectors into which a function of objects.R takes `value` apart."""
    rinterface = import_extra("rpy2.robjects", "r").rinterface
    if isinstance(value, rinterface.Sexp) and r_class in value.rclass:
        return list(_functions()[function](value))
    raise InputError(
        f"This {type(value).__name__} is not R's {r_class}. Get the object from R under rpy2's "
        "default converter, since the numpy and pandas converters take it apart."
    )


def _text(vector: Iterable[Any]) -> list[str]:
    return [item if isinstance(item, str) else "" for item in vector]
