"""A stemma as tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from mdltable.arrays import Ints
from mdltable.atomic import PathLike
from mdltable.errors import counted, listing
from mdltable.results.result import Result, make_ledger
from mdltable.search.stemmata.descent import Descent
from mdltable.search.stemmata.parsimony import fewest_changes
from mdltable.table.collation import LACUNA, Collation
from mdltable.table.edges import CONTAMINATION, COPY
from mdltable.table.forest import NO_PARENT, top_down, tops
from mdltable.table.gaps import runs
from mdltable.table.mask import with_mask

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

# Greek letters name lost nodes, less those that print like Latin ones.
GREEK = "αβγδεζηθλμξπρστφχψω"
MOST_NODES_DRAWN = 80


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Stemma(Result, kind="stemma"):
    """The family tree of a collation's witnesses.

    Attributes
    ----------
    edges
        `parent`, `child`, `kind` ("copy" or "contamination"), `bits`, `changes` (a count of loci)
        and `support` (NaN without a bootstrap). Parents come before their children.
    nodes
        By name: `lost`, `coverage` (the share of loci that survive) and `cluster` (the number of
        the tree that holds the node).
    root_margin
        Bits by which the root beats the next best. None unless the "mdl" code chose it.
    """

    edges: pd.DataFrame
    nodes: pd.DataFrame
    root_margin: float | None
    _texts: Collation
    _changes: pd.DataFrame
    _lacunae: pd.DataFrame

    @classmethod
    def from_descent(
        cls,
        descent: Descent,
        collation: Collation,
        options: Mapping[str, Any],
        lost_names: list[str] | None = None,
        support: Mapping[tuple[int, int], float] | None = None,
    ) -> Self:
        """Name the nodes of a search's answer, and list what each edge changes."""
        parents, codes = descent.parents, collation.codes
        order = np.array(top_down(parents))
        names = _node_names(collation.witnesses, order, lost_names or [])
        texts = fewest_changes(codes, parents) if descent.texts is None else descent.texts
        named = Collation(names, collation.loci, texts, collation.readings, collation.starts)

        links, loci = _links(descent, order, texts)
        if support:
            links["support"] = [
                support[link] for link in zip(links["parent"], links["child"], strict=True)
            ]
        # The roots come first in `order`, so a root's place there numbers its tree.
        cluster = np.argsort(order)[tops(parents)]
        coverage = np.zeros(len(order))
        coverage[: len(codes)] = np.mean(codes != LACUNA, axis=1)
        lost = np.arange(len(order)) >= len(codes)
        nodes = pd.DataFrame({"lost": lost, "coverage": coverage, "cluster": cluster}, index=names)
        damaged, start, stop = runs(codes == LACUNA)
        return cls(
            ledger=make_ledger(descent.ledger),
            options=options,
            edges=links.assign(parent=names[links["parent"]], child=names[links["child"]]),
            nodes=nodes.iloc[order],
            root_margin=descent.root_margin,
            _texts=named,
            _changes=_change_table(links, loci, parents, named),
            _lacunae=pd.DataFrame({"witness": names[damaged], "start": start, "stop": stop}),
        )

    @property
    def roots(self) -> list[str]:
        """The nodes without an exemplar: one for each cluster."""
        return list(self.nodes.index[~self.nodes.index.isin(self.edges["child"])])

    @property
    def unattached(self) -> list[str]:
        """The witnesses that nothing connects to another."""
        alone = ~self.nodes["cluster"].duplicated(keep=False)
        return list(self.nodes.index[alone]) if len(self.nodes) > 1 else []

    @property
    def collation(self) -> Collation:
        """The witnesses as they were given, lacunae and all, in order of name."""
        witnesses = self.nodes.index[~self.nodes["lost"]].sort_values()
        codes = self._texts.codes[self._texts.witnesses.get_indexer(witnesses)]
        rows = witnesses.get_indexer(pd.Index(self._lacunae["witness"]))
        for row, start, stop in zip(
            rows, self._lacunae["start"], self._lacunae["stop"], strict=True
        ):
            codes[row, start:stop] = LACUNA
        return replace(self._texts, witnesses=witnesses, codes=codes).sorted()

    def texts(self) -> pd.DataFrame:
        """The readings of every node, with lost nodes and lacunae reconstructed.

        A witness keeps the readings that it has. A reconstruction is always a reading that some
        witness has at that locus; where no related witness has any, the lacuna stays.
        """
        return self._texts.to_frame().loc[self.nodes.index]

    def changes(self) -> pd.DataFrame:
        """The readings behind each edge: `parent`, `child`, `locus`, `before` and `after`.

        They compare reconstructed texts. For a contamination edge, `after` is what the child took
        from `parent`, and `before` is what its main exemplar has.
        """
        return self._changes.copy()

    def to_networkx(self) -> "nx.DiGraph[str]":
        """A directed graph with the columns of `nodes` and `edges` as attributes."""
        import networkx as nx

        graph: Any = nx.DiGraph()
        graph.add_nodes_from(self.nodes.to_dict("index").items())
        for edge in self.edges.to_dict("records"):
            graph.add_edges_from([(edge.pop("parent"), edge.pop("child"), edge)])
        return cast("nx.DiGraph[str]", graph)

    def to_newick(self, contamination: bool = True) -> str:
        """The stemma in Newick, extended if there is `contamination` to carry."""
        from mdltable.exports.newick import to_newick

        return to_newick(self, contamination)

    def to_dot(self) -> str:
        """The stemma in DOT, for Graphviz and Stemmaweb."""
        from mdltable.exports.graphs import to_dot

        return to_dot(self)

    def write(self, path: PathLike) -> None:
        """Write the stemma for another tool: .nwk, .nex, .dot, .graphml, .csv or .tsv."""
        from mdltable.exports.write import write_stemma

        write_stemma(self, path)

    def plot(self, path: PathLike | None = None, kind: str = "stemma", **options: Any) -> "Figure":
        """Draw the stemma, or another `kind` of picture; see `mdltable.plots.plot_stemma`."""
        from mdltable.plots import plot_stemma

        return plot_stemma(self, path, kind, **options)

    def to_arrow(self) -> dict[str, pa.Table]:
        """The result's tables by name. In `lacunae`, loci count from 0 and `stop` is left out."""
        tables = super().to_arrow()
        # Thousands of loci are too slow by way of pandas, so they join their table here.
        narrow, loci = tables["texts"], [str(locus) for locus in self._texts.loci]
        label = "name"
        while label in loci:
            label += "_"
        columns = self._texts.arrow_columns(self._texts.witnesses.get_indexer(self.nodes.index))
        tables["texts"] = pa.table(
            [narrow["name"], *columns, narrow["mask"]],
            names=[label, *loci, "mask"],
            metadata=narrow.schema.metadata,
        )
        return tables

    def to_compact_arrow(self) -> dict[str, pa.Table]:
        """The tables of `to_arrow`, with the texts as numbered readings."""
        tables = {name: table for name, table in self._tables().items() if name != "texts"}
        return self._pack({**tables, **_numbered(self._texts)})

    def summary(self) -> str:
        """Counts, bits, the root, and the tree itself if it is small."""
        lost = int(self.nodes["lost"].sum())
        mixed = self.edges[self.edges["kind"] == CONTAMINATION]
        loci = self._texts.loci
        lines = [
            f"Stemma ({self.options['method']}): {counted(len(self.nodes) - lost, 'witness')}, "
            f"{lost:,} lost, {counted(len(mixed), 'contamination edge')}, {self.bits:,.0f} bits",
            f"{len(loci):,} loci: {listing(loci, 3)}",
            self._root_line(),
        ]
        if self.unattached:
            lines.append(f"Not connected to any other witness: {listing(self.unattached, 20)}")
        if len(self.nodes) <= MOST_NODES_DRAWN:
            lines += ["", *self._outline(mixed)]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        from mdltable.plots.notebook import stemma_html

        return stemma_html(self)

    def _tops(self) -> list[str]:
        """The roots, less the unattached witnesses unless one was asked for or none is left."""
        alone = set(self.unattached) - {self.options.get("root")}
        return [root for root in self.roots if root not in alone] or self.roots

    def _root_line(self) -> str:
        shown = self._tops()
        roots = f"{'Roots' if len(shown) > 1 else 'Root'}: {listing(shown)}"
        if self.options.get("root") is not None or self.options["method"] == "score":
            return f"{roots} (given)"
        if self.root_margin is not None:
            return f"{roots} ({self.root_margin:.1f} bits better than the next best)"
        return f"{roots} (weak evidence; set root= if you know it)"

    def _outline(self, mixed: pd.DataFrame) -> Iterator[str]:
        """The tree, a node to a line, with lost nodes in brackets."""
        copies = self.edges[self.edges["kind"] == COPY]
        stack = [(root, "", "") for root in reversed(self._tops())]
        while stack:
            node, branch, indent = stack.pop()
            sources = ", ".join(mixed["parent"][mixed["child"] == node])
            label = f"[{node}]" if self.nodes["lost"][node] else node
            yield branch + label + (f"  (also from {sources})" if sources else "")
            for place, child in enumerate(copies["child"][copies["parent"] == node][::-1]):
                fork, rail = ("├─ ", "│  ") if place else ("└─ ", "   ")
                stack.append((child, indent + fork, indent + rail))

    def _tables(self) -> dict[str, pd.DataFrame]:
        missing = self._texts.codes[self._texts.witnesses.get_indexer(self.nodes.index)] == LACUNA
        return {
            "edges": self.edges,
            "nodes": self.nodes,
            "texts": with_mask(self.nodes[[]], missing, self._texts.loci.astype(str)),
            "changes": self._changes,
            "lacunae": self._lacunae,
        }

    def _facts(self) -> dict[str, Any]:
        return {"root_margin": self.root_margin, "loci": _whole_numbers(self._texts.loci)}

    @classmethod
    def _restore(cls, tables: dict[str, pd.DataFrame], facts: dict[str, Any], **base: Any) -> Self:
        texts = Collation.from_frame(tables["texts"]) if "texts" in tables else _unnumbered(tables)
        if facts["loci"] == "numbers":
            texts = replace(texts, loci=texts.loci.astype(np.int64))
        return cls(
            edges=tables["edges"],
            nodes=tables["nodes"],
            root_margin=facts["root_margin"],
            _texts=texts,
            _changes=tables["changes"],
            _lacunae=tables["lacunae"],
            **base,
        )


def _numbered(texts: Collation) -> dict[str, pd.DataFrame]:
    """A collation's arrays as tables."""
    return {
        "witnesses": pd.DataFrame({"name": texts.witnesses}),
        "loci": pd.DataFrame({"locus": [*map(str, texts.loci)], "end": texts.starts[1:]}),
        "codes": pd.DataFrame({"code": texts.codes.ravel()}, copy=False),
        "readings": pd.DataFrame({"reading": texts.readings}, dtype=object),
    }


def _unnumbered(tables: Mapping[str, pd.DataFrame]) -> Collation:
    """Undo `_numbered`."""
    witnesses, loci = pd.Index(tables["witnesses"]["name"]), tables["loci"]
    codes = tables["codes"]["code"].to_numpy(copy=True).reshape(len(witnesses), -1)
    readings = tables["readings"]["reading"].to_numpy(dtype=object, copy=True)
    starts = np.append(0, loci["end"])
    return Collation(witnesses, pd.Index(loci["locus"].tolist()), codes, readings, starts)


def _whole_numbers(loci: pd.Index) -> str:
    """Arrow's column names are text, so labels that were numbers are marked as such."""
    return "numbers" if loci.inferred_type == "integer" else "text"


def _node_names(witnesses: pd.Index, order: Ints, given: list[str]) -> pd.Index:
    """Sigla, then `given` names for the first lost nodes, then Greek letters from the top down."""
    names = dict(enumerate([*witnesses, *given]))
    taken = set(names.values())
    letters = (f"{letter}{lap if lap > 1 else ''}" for lap in count(1) for letter in GREEK)
    unnamed = order[order >= len(names)].tolist()
    free = islice((name for name in letters if name not in taken), len(unnamed))
    names.update(zip(unnamed, free, strict=True))
    return pd.Index([names[node] for node in range(len(order))], name="name")


def _links(descent: Descent, order: Ints, texts: Ints) -> tuple[pd.DataFrame, list[Ints]]:
    """The edges between node numbers, and the loci that each one changes."""
    rows = []
    loci: list[Ints] = []
    borrowed: dict[int, list[Ints]] = {}
    for extra in descent.contamination:
        borrowed.setdefault(extra.child, []).append(extra.loci)
    for child in order[descent.parents[order] != NO_PARENT]:
        parent = descent.parents[child]
        changed = texts[parent] != texts[child]
        for places in borrowed.get(child, []):
            changed[places] = False
        rows.append((parent, child, COPY, descent.bits[child]))
        loci.append(np.flatnonzero(changed))
    for extra in descent.contamination:
        rows.append((extra.parent, extra.child, CONTAMINATION, extra.bits))
        loci.append(extra.loci)
    types = {"parent": np.int64, "child": np.int64, "kind": str, "bits": float}
    links = pd.DataFrame(rows, columns=list(types)).astype(types)
    return links.assign(changes=np.array([*map(len, loci)], dtype=np.int64), support=np.nan), loci


def _change_table(
    links: pd.DataFrame, loci: list[Ints], parents: Ints, texts: Collation
) -> pd.DataFrame:
    parent, child = (
        np.repeat(links[end].to_numpy(), links["changes"]) for end in links.columns[:2]
    )
    locus = np.concatenate([np.zeros(0, np.int64), *loci])
    readings = pd.Index(texts.readings, dtype=str)
    return pd.DataFrame(
        {
            "parent": texts.witnesses[parent],
            "child": texts.witnesses[child],
            "locus": texts.loci[locus],
            "before": readings[texts.starts[locus] + texts.codes[parents[child], locus]],
            "after": readings[texts.starts[locus] + texts.codes[child, locus]],
        }
    )
