"""Reading anyone's stemma as a table of edges."""

import re
from collections import Counter
from collections.abc import Sequence
from unicodedata import normalize

import pandas as pd

from mdltable import limits
from mdltable.atomic import PathLike
from mdltable.errors import InputError, check_choice, listing
from mdltable.readers.arrow import is_arrow, read_table
from mdltable.readers.collations.nexus import is_nexus
from mdltable.readers.file import File
from mdltable.readers.grid import read_grid
from mdltable.readers.stemmata.dot import is_dot, read_dot
from mdltable.readers.stemmata.graphml import read_graphml
from mdltable.readers.stemmata.newick import is_newick, read_newick, read_nexus_tree
from mdltable.readers.tokens import Edge
from mdltable.readers.workbook import is_workbook
from mdltable.table.formulas import unguard
from mdltable.table.numbering import as_text
from mdltable.table.stemmata.edges import CONTAMINATION, COPY, checked_edges

HEADINGS = [
    ("parent", "child"),
    ("exemplar", "copy"),
    ("ancestor", "descendant"),
    ("source", "target"),
    ("from", "to"),
]


def read_stemma(
    path: PathLike, *, inner: str = "auto", encoding: str | None = None
) -> pd.DataFrame:
    """Read a stemma, ready for `score` and `sign_similarity`.

    Parameters
    ----------
    path
        DOT (Stemmaweb, OpenStemmata), GraphML, Newick or extended Newick, NEXUS with one tree, or a
        table of edges (CSV, TSV, workbook, Parquet, Arrow) with the columns parent and child.
    inner
        Whether numbers at the inner nodes of a Newick tree are "sigla" or "support" values.
        "auto" asks if they could be either.
    encoding
        The text's encoding, if detection gets it wrong.

    Returns
    -------
    DataFrame
        `parent`, `child` and `kind` ("copy" or "contamination"), as text. Where the file does not
        say which of a node's parents is its main exemplar, all are "copy", and `score` chooses. A
        node that is no witness counts as lost, and one without any edge does not appear. The
        edges of an unrooted stemma run from the node that the file starts with.
    """
    check_choice("inner", inner, ("auto", "sigla", "support"))
    file = File.read(path, encoding)
    limits.check_limit(file, len(file.data), limits.STEMMA_BYTES, "bytes")
    edges = _edges(file, inner)
    if not edges:
        raise InputError(f"{file} holds no edge. Give a stemma that joins two or more nodes.")
    rows = [(normalize("NFC", parent), normalize("NFC", child), k) for parent, child, k in edges]
    return checked_edges(pd.DataFrame(rows, columns=["parent", "child", "kind"]), str(file))


def _edges(file: File, inner: str) -> list[Edge]:
    if is_arrow(file):
        table = read_table(file)
        cells = [["" if v is None else as_text(v) for v in c.to_pylist()] for c in table.columns]
        rows = [table.column_names, *zip(*cells, strict=True)]
        return _table_edges(rows, [f"{file}, row {row}" for row in range(len(rows))])
    if not is_workbook(file):
        if is_nexus(file):
            return read_nexus_tree(file, inner)
        if is_newick(file):
            return read_newick(file, inner)
        if is_dot(file) or file.name.lower().endswith((".dot", ".gv")):
            return read_dot(file)
        if re.match(r"\s*<[?a-z]", file.text):
            return read_graphml(file)
    grid = read_grid(file)
    places = range(len(grid.lines))
    clean = unguard if grid.separator else str
    return _table_edges(
        [tuple(map(clean, grid.row(row))) for row in places], [*map(grid.place, places)]
    )


def _table_edges(rows: Sequence[Sequence[str]], places: Sequence[str]) -> list[Edge]:
    """A row without a parent names a root, and is no edge."""
    start, columns = _layout(rows, places[0])
    edges: list[Edge] = []
    for row, place in zip(rows[start:], places[start:], strict=True):
        parent, child, *kind = (row[column] for column in columns)
        if [parent, child] == [rows[0][column] for column in columns[:2]] and start:
            continue  # The header again, where files were joined.
        if parent and not child:
            raise InputError(f"{place}: {parent!r} has no child. Fill it in or drop the row.")
        if parent:
            edges.append((parent, child, "".join(kind).lower() or None))
    return edges


def _layout(rows: Sequence[Sequence[str]], place: str) -> tuple[int, list[int]]:
    """The first row of data, and the columns of parent, child and, if there is one, kind."""
    header = [cell.lower() for cell in rows[0]]
    for ends in HEADINGS:
        if set(ends) <= set(header):
            return 1, [header.index(name) for name in (*ends, "kind") if name in header]
    # A first row that is an edge shares a node with another; an unknown header does not.
    uses = Counter(cell for row in rows for cell in row[:2])
    joined = len(rows) == 1 or any(uses[cell] > 1 for cell in rows[0][:2])
    if joined and (len(header) == 2 or header[2:] in ([COPY], [CONTAMINATION])):
        return 0, list(range(len(header)))
    raise InputError(
        f"{place} has {listing(rows[0])}, and is no header of a table of edges. Name two columns "
        "parent and child, or give the stemma as DOT or Newick."
    )
