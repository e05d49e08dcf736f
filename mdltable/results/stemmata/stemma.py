"""A stemma as tables."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from mdltable.arrays import Ints
from mdltable.atomic import PathLike
from mdltable.results.result import Result, make_ledger
from mdltable.results.stemmata import doubt, explanations
from mdltable.results.stemmata.outline import stemma_summary
from mdltable.search.stemmata.descent import Descent
from mdltable.table.index import index_from_json, index_to_json
from mdltable.table.mask import with_mask
from mdltable.table.stemmata.collation import LACUNA, Collation
from mdltable.table.stemmata.edges import CONTAMINATION, COPY, lost_names
from mdltable.table.stemmata.forest import NO_PARENT, top_down, tops
from mdltable.table.stemmata.gaps import runs
from mdltable.table.stemmata.parsimony import fewest_changes
from mdltable.table.stemmata.topology import Topology

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Stemma(Result, kind="stemma"):
    """The family tree of a collation's witnesses.

    Attributes
    ----------
    edges
        `parent`, `child`, `kind` ("copy" or "contamination"), `bits`, `changes` (a count of loci)
        and `support` (NaN without alternatives). Parents come before their children.
    nodes
        By name: `lost`, `coverage` (the share of loci that survive), `cluster` (the number of the
        tree that holds the node) and `root` (the chance that the tree began at the node, or in a
        lost copy just above it; NaN if the method cannot say).
    families
        `witnesses` and `support`, for each way in which an edge of some alternative parts the
        witnesses with two or more on each side. Direction is left aside.
    ancestry
        `ancestor`, `descendant` and `chance`. A pair that is absent has a chance near 0.
    alternatives
        `draw`, `parent`, `child` and `kind`: the stemmata behind these chances, all of equal
        weight. Each names its lost copies afresh.
    constraint_bits
        How much longer the constraints made the stemma. None if there were none.
    root_margin
        Bits by which the root beats the next best. None unless the "mdl" code chose it.
    """

    edges: pd.DataFrame
    nodes: pd.DataFrame
    families: pd.DataFrame
    ancestry: pd.DataFrame
    alternatives: pd.DataFrame
    root_margin: float | None
    constraint_bits: float | None = None
    _texts: Collation
    _changes: pd.DataFrame
    _lacunae: pd.DataFrame

    @classmethod
    def from_descent(
        cls,
        descent: Descent,
        collation: Collation,
        options: Mapping[str, Any],
        given_names: list[str] | None = None,
    ) -> Self:
        """Name the nodes of a search's answer, and list what each edge changes."""
        parents, codes = descent.parents, collation.codes
        order = np.array(top_down(parents))
        names = _node_names(collation.witnesses, order, given_names or [])
        texts = fewest_changes(codes, parents) if descent.texts is None else descent.texts
        named = Collation(names, collation.loci, texts, collation.readings, collation.starts)

        links, loci = _links(descent, order, texts)
        n = len(codes)
        links["support"] = doubt.link_support(descent, n, links)
        root = doubt.root_chances(descent, n, options)
        # The roots come first in `order`, so a root's place there numbers its tree.
        cluster = np.argsort(order)[tops(parents)]
        coverage = np.zeros(len(order))
        coverage[: len(codes)] = np.mean(codes != LACUNA, axis=1)
        lost = np.arange(len(order)) >= len(codes)
        columns = {"lost": lost, "coverage": coverage, "cluster": cluster, "root": root}
        nodes = pd.DataFrame(columns, index=names)
        damaged, start, stop = runs(codes == LACUNA)
        return cls(
            ledger=make_ledger(descent.ledger),
            options=options,
            edges=links.assign(parent=names[links["parent"]], child=names[links["child"]]),
            nodes=nodes.iloc[order],
            **doubt.tables(descent, collation.witnesses, options),
            root_margin=doubt.root_margin(descent, root, options),
            _texts=named,
            _changes=_change_table(links, loci, parents, named),
            _lacunae=pd.DataFrame({"witness": names[damaged], "start": start, "stop": stop}),
        )

    @property
    def roots(self) -> list[str]:
        """The nodes without an exemplar: one for each cluster."""
        return list(self.nodes.index[~self.nodes.index.isin(self.edges["child"])])

    @property
    def rooted(self) -> bool:
        """Whether the root was given, or each tree's root has a chance of 0.9 or more."""
        chances = self.nodes["root"][self._tops()]
        return doubt.root_is_given(self.options) or bool((chances >= doubt.SURE).all())

    @property
    def unattached(self) -> list[str]:
        """The witnesses that nothing connects to another."""
        alone = ~self.nodes["cluster"].duplicated(keep=False)
        return list(self.nodes.index[alone]) if len(self.nodes) > 1 else []

    @property
    def collation(self) -> Collation:
        """The witnesses as they were given, lacunae and all, in order of name."""
        return self._numbered()[0].sorted()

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

    def evidence(self) -> pd.DataFrame:
        """Why each copy is there: `node`, `locus`, `reading`, `against` and `bits`.

        A family is named by the node at its top. Its rows are the readings that arose there,
        against its exemplar's, strongest first; for a witness without copies, its singular
        readings. `bits` estimates what a second origin of the reading would cost. It is negative
        for a reading that only part of the family has and that its neighbours share.
        """
        return explanations.evidence(*self._numbered(), self.options)

    def shifts(self) -> pd.DataFrame:
        """Where a copy changes exemplar: `child`, `locus`, and the exemplars `before` and `after`.

        A copy that mixes its exemplars throughout has no row.
        """
        return explanations.shifts(*self._numbered())

    def archetype(self) -> pd.DataFrame:
        """By locus, the likeliest `reading` of the largest tree's archetype, and its `chance`.

        Where the root is in doubt, each root counts by its chance.
        """
        collation, texts, topology = self._numbered()
        chances = self.nodes["root"].loc[texts.witnesses].to_numpy()
        original = self.options.get("original", {})
        return explanations.archetype(collation, texts, topology, chances, original)

    def _numbered(self) -> tuple[Collation, Collation, Topology]:
        """The witnesses, every node's text and the edges, with the witnesses numbered first."""
        lost = self.nodes["lost"].loc[self._texts.witnesses].to_numpy()
        order = np.argsort(lost, kind="stable")
        names = self._texts.witnesses[order]
        texts = replace(self._texts, witnesses=names, codes=self._texts.codes[order])
        codes = texts.codes[: np.count_nonzero(~lost)].copy()
        rows = names.get_indexer(pd.Index(self._lacunae["witness"]))
        for row, start, stop in zip(
            rows, self._lacunae["start"], self._lacunae["stop"], strict=True
        ):
            codes[row, start:stop] = LACUNA
        parent, child = (
            names.get_indexer(pd.Index(self.edges[end])) for end in ("parent", "child")
        )
        copy, parents = (self.edges["kind"] == COPY).to_numpy(), np.full(len(names), NO_PARENT)
        parents[child[copy]] = parent[copy]
        topology = Topology(
            parents, len(codes), [*zip(parent[~copy].tolist(), child[~copy].tolist(), strict=True)]
        )
        return replace(texts, witnesses=names[: len(codes)], codes=codes), texts, topology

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
        from mdltable.exports.stemmata.newick import to_newick

        return to_newick(self, contamination)

    def to_dot(self) -> str:
        """The stemma in DOT, for Graphviz and Stemmaweb."""
        from mdltable.exports.stemmata.graphs import to_dot

        return to_dot(self)

    def write(self, path: PathLike) -> None:
        """Write a file in the format of its suffix.

        The stemma is .nwk, .nex, .dot, .graphml, .csv or .tsv; an apparatus is .xml (TEI) or .tex
        (reledmac); and .html is a page of the stemma with its evidence.
        """
        from mdltable.exports.stemmata.write import write_stemma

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
        return self._pack({**tables, **_as_tables(self._texts)})

    def summary(self) -> str:
        """Counts, bits, the root, and the tree itself if it is small."""
        return stemma_summary(self, self._texts.loci, self._tops())

    def _repr_html_(self) -> str:
        from mdltable.plots.notebook import stemma_html

        return stemma_html(self)

    def _tops(self) -> list[str]:
        """The roots, less the unattached witnesses unless one was asked for or none is left."""
        alone = set(self.unattached) - {self.options.get("root")}
        return [root for root in self.roots if root not in alone] or self.roots

    def _tables(self) -> dict[str, pd.DataFrame]:
        missing = self._texts.codes[self._texts.witnesses.get_indexer(self.nodes.index)] == LACUNA
        return {
            "edges": self.edges,
            "nodes": self.nodes,
            "texts": with_mask(self.nodes[[]], missing, pd.Index([*map(str, self._texts.loci)])),
            "changes": self._changes,
            "lacunae": self._lacunae,
            "families": self.families,
            "ancestry": self.ancestry,
            "alternatives": self.alternatives,
        }

    def _facts(self) -> dict[str, Any]:
        loci = self._texts.loci
        return {
            "root_margin": self.root_margin,
            "constraint_bits": self.constraint_bits,
            "rooted": self.rooted,
            "loci": "text"
            if loci.inferred_type == "string" and loci.name is None
            else index_to_json(loci),
        }

    @classmethod
    def _restore(cls, tables: dict[str, pd.DataFrame], facts: dict[str, Any], **base: Any) -> Self:
        texts = Collation.from_frame(tables["texts"]) if "texts" in tables else _from_tables(tables)
        if facts["loci"] == "numbers":  # as format 1 put it
            texts = replace(texts, loci=texts.loci.astype(np.int64))
        elif facts["loci"] != "text":
            texts = replace(texts, loci=index_from_json(facts["loci"]))
        nodes = tables["nodes"]
        return cls(
            edges=tables["edges"],
            nodes=nodes if "root" in nodes else nodes.assign(root=np.nan),
            **doubt.restored(tables),
            constraint_bits=facts.get("constraint_bits"),
            root_margin=facts["root_margin"],
            _texts=texts,
            _changes=tables["changes"],
            _lacunae=tables["lacunae"],
            **base,
        )


def _as_tables(texts: Collation) -> dict[str, pd.DataFrame]:
    """A collation's arrays as tables."""
    return {
        "witnesses": pd.DataFrame({"name": texts.witnesses}),
        "loci": pd.DataFrame({"locus": [*map(str, texts.loci)], "end": texts.starts[1:]}),
        "codes": pd.DataFrame({"code": texts.codes.ravel()}, copy=False),
        "readings": pd.DataFrame({"reading": texts.readings}, dtype=object),
    }


def _from_tables(tables: Mapping[str, pd.DataFrame]) -> Collation:
    """Undo `_as_tables`."""
    witnesses, loci = pd.Index(tables["witnesses"]["name"]), tables["loci"]
    codes = tables["codes"]["code"].to_numpy(copy=True).reshape(len(witnesses), -1)
    readings = tables["readings"]["reading"].to_numpy(dtype=object, copy=True)
    starts = np.append(0, loci["end"])
    return Collation(witnesses, pd.Index(loci["locus"].tolist()), codes, readings, starts)


def _node_names(witnesses: pd.Index, order: Ints, given: list[str]) -> pd.Index:
    """Sigla, then `given` names for the first lost nodes, then Greek letters from the top down."""
    names = dict(enumerate([*witnesses, *given]))
    unnamed = order[order >= len(names)].tolist()
    names.update(zip(unnamed, lost_names(len(unnamed), names.values()), strict=True))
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
    return links.assign(changes=np.array([*map(len, loci)], dtype=np.int64)), loci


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
