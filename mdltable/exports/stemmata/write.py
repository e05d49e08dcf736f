"""Writing files for other tools, in the format that the suffix names."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from mdltable.atomic import PathLike, staged
from mdltable.errors import InputError
from mdltable.exports.stemmata.delimited import distance_table, edge_table, reading_table
from mdltable.exports.stemmata.graphs import to_dot, to_graphml
from mdltable.exports.stemmata.latex import to_latex
from mdltable.exports.stemmata.newick import to_newick
from mdltable.exports.stemmata.nexus import character_nexus, distance_nexus, tree_nexus
from mdltable.exports.stemmata.page.document import to_html
from mdltable.exports.stemmata.tei import to_tei
from mdltable.results.stemmata.stemma import Stemma
from mdltable.table.columns import Patterns
from mdltable.table.stemmata.collation import Collation

Writer = Callable[..., str]


def _formats(nexus: Writer, table: Writer) -> dict[str, Writer]:
    return {
        **dict.fromkeys([".nex", ".nexus", ".nxs"], nexus),
        ".csv": partial(table, separator=","),
        ".tsv": partial(table, separator="\t"),
    }


STEMMA_FORMATS: dict[str, Writer] = {
    **dict.fromkeys([".nwk", ".newick", ".enewick", ".tre", ".tree"], to_newick),
    **dict.fromkeys([".dot", ".gv"], to_dot),
    ".graphml": to_graphml,
    **_formats(tree_nexus, edge_table),
    ".xml": lambda stemma: to_tei(stemma.collation, stemma.archetype(), stemma.rooted),
    ".tex": lambda stemma: to_latex(stemma.collation, stemma.archetype(), stemma.rooted),
    ".html": to_html,
}
VARIANT_FORMATS = {**_formats(character_nexus, reading_table), ".xml": to_tei}


def write_stemma(stemma: Stemma, path: PathLike) -> None:
    """Write a stemma for another tool, whole or not at all.

    Parameters
    ----------
    stemma
        The stemma.
    path
        Its suffix chooses Newick (.nwk, .tre), NEXUS (.nex), DOT (.dot, .gv), GraphML (.graphml)
        or a table of edges (.csv, .tsv). Newick and NEXUS join a run of lost generations into one
        branch; the others keep every node. TEI (.xml) and LaTeX (.tex) are an apparatus with the
        archetype as its lemma, and .html is a page that shows the stemma and its evidence.
    """
    if not isinstance(stemma, Stemma):
        raise InputError("write_stemma takes the result of variants.mdl.stemma(), then a path.")
    _write(path, STEMMA_FORMATS, stemma)


def write_variants(frame: pd.DataFrame, path: PathLike, *, columns: Patterns | None = None) -> None:
    """Write a collation so that `read_variants` gets the same readings back.

    Parameters
    ----------
    frame
        A collation: a row for each witness, a column for each locus.
    path
        Its suffix chooses NEXUS characters (.nex), on which MrBayes and IQ-TREE run; TEI (.xml);
        or a table (.csv, .tsv), in which a lacuna is `#LACUNA#` and an omission `om.`.
    columns
        Names or glob patterns of the loci to write; by default, all.
    """
    _write(path, VARIANT_FORMATS, Collation.from_frame(frame, columns))


def write_distances(distances: pd.DataFrame, path: PathLike) -> None:
    """Write the square frame of `distances` or `code_lengths` as .nex, .csv or .tsv."""
    names = [str(name) for name in distances.index]
    numeric = all(map(pd.api.types.is_numeric_dtype, distances.dtypes))
    if not numeric or names != [str(name) for name in distances.columns]:
        raise InputError(
            "write_distances takes numbers whose rows and columns are the same witnesses. "
            "Give it variants.mdl.distances()."
        )
    matrix = distances.to_numpy(float, na_value=np.nan)
    _write(path, _formats(distance_nexus, distance_table), names, matrix)


def _write(path: PathLike, formats: Mapping[str, Writer], *content: object) -> None:
    writer = formats.get(Path(path).suffix.lower())
    if writer is None:
        raise InputError(f"{path} names no format to write. End it in one of {', '.join(formats)}.")
    text = writer(*content)
    with staged(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
