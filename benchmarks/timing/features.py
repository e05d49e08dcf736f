"""What is timed: each feature as a call in each interface, and its peers.

The calls use the names that inputs.py and session.R define. They run in the input's folder.
"""

from dataclasses import dataclass, field

PLAIN_SIZES = ("small", "usual", "tenfold")
# For the methods that compress every pair of witnesses, and so take minutes on the wide input.
COMPRESSED_SIZES = (*PLAIN_SIZES, "identical")


@dataclass(frozen=True)
class Feature:
    """`peers` and `r_peers` map a tool's name to its call. `sizes` are its inputs."""

    name: str
    pandas: str = ""
    r: str = ""
    cli: str = ""
    rpy2: str = ""
    peers: dict[str, str] = field(default_factory=dict)
    r_peers: dict[str, str] = field(default_factory=dict)
    sizes: tuple[str, ...] = (*PLAIN_SIZES, "wide")


def stemma(method: str, **more) -> Feature:
    return Feature(
        f"stemma {method}",
        f"variants.mdl.stemma('{method}')",
        f"stemma(variants, '{method}')",
        f"stemma variants.csv --method {method} --out out",
        **{"sizes": (*PLAIN_SIZES, "wide", "identical"), **more},
    )


def cluster(method: str, n_clusters: int | None, **more) -> Feature:
    return Feature(
        f"cluster {method}",
        f"cells.mdl.cluster('{method}', fields=fields, n_clusters={n_clusters})",
        f"cluster_cells(cells, '{method}', fields = fields, n_clusters = {n_clusters or 'NULL'})",
        f"cluster cells.parquet --method {method} --field t* --field p* --out out"
        + (f" --n-clusters {n_clusters}" if n_clusters else ""),
        **more,
    )


def of_variants(name: str, argument: str = "", **more) -> Feature:
    label = name if argument[-5:] in ("", ".csv'") else f"{name} {argument[1:-1]}"
    r = f"{name}({', '.join(filter(None, ['variants', argument]))})"
    return Feature(label, f"variants.mdl.{name}({argument})", r, **more)


def of_fit(name: str, table: str, out: str = "out.parquet", **more) -> Feature:
    cli = f"{name} fit {table}.parquet --out {out}" if out else ""
    return Feature(name, f"fit.{name}({table})", f"{name}(fit, {table})", cli, **more)


def of_stemma(name: str, cli: bool = True) -> Feature:
    return Feature(name, f"found.{name}()", f"{name}(found)", f"{name} stemma --out out.csv" * cli)


def read(label: str, file: str, **more) -> Feature:
    call = f"read_variants('{file}')"
    return Feature(f"read_variants {label}", f"mdl.{call}", call, **more)


def written(label: str, suffix: str, cli: bool = True, **more) -> Feature:
    file = f"out.{suffix}"
    calls = f"found.write('{file}')", f"write_stemma(found, '{file}')"
    return Feature(f"write {label}", *calls, f"show stemma --out {file}" * cli, **more)


def picture(result: str, kind: str, options: str = "", r: str = "") -> Feature:
    call = f"{result}.plot('out.png', kind='{kind}'{options})"
    return Feature(f"plot {kind}", call, r, sizes=PLAIN_SIZES)


HAMMING = "phangorn::dist.hamming(alignment, exclude = 'pairwise')"
MONTHLY = ".groupby('time.month').mean()"
ZLIB = {"zlib on each pair": "[len(zlib.compress(a + b)) for a in texts for b in texts]"}

COLLATIONS = [
    Feature("collate", "mdl.collate('texts')", "collate('texts')", "collate texts --out out.csv"),
    read(
        "CSV",
        "variants.csv",
        peers={"pyarrow": "csv.read_csv('variants.csv').to_pandas()"},
        r_peers={"read.csv": "read.csv('variants.csv', colClasses = 'character')"},
    ),
    read("TEI", "variants.xml", sizes=PLAIN_SIZES),
    read("NEXUS", "variants.nex", sizes=PLAIN_SIZES),
    read(
        "FASTA",
        "dna.fasta",
        peers={"DendroPy": "dendropy.DnaCharacterMatrix.get(path='dna.fasta', schema='fasta')"},
    ),
    Feature(
        "read_dates", "mdl.read_dates('dated.xml')", "read_dates('dated.xml')", sizes=PLAIN_SIZES
    ),
    Feature("read_weights", "mdl.read_weights('dated.xml', {'spelling': 0.2})", sizes=PLAIN_SIZES),
    of_variants(
        "write_variants",
        "'out.csv'",
        peers={"to_csv": "plain.to_csv('out.csv')"},
        r_peers={"write.csv": "write.csv(plain, 'out.csv')"},
    ),
    Feature("write_variants NEXUS", "variants.mdl.write_variants('out.nex')", sizes=PLAIN_SIZES),
    Feature("write_variants TEI", "variants.mdl.write_variants('out.xml')", sizes=PLAIN_SIZES),
    of_variants("coverage", peers={"notna": "plain.notna().mean(axis=1)"}),
    of_variants("fold_case", peers={"map": "plain.map(str.casefold, na_action='ignore')"}),
    of_variants("fold_punctuation"),
    of_variants("fold_diacritics"),
    of_variants("drop_fragments"),
    Feature(
        "mark_lacuna",
        "variants.mdl.mark_lacuna(variants.index[0], *variants.columns[[5, 50]])",
        "mark_lacuna(variants, rownames(variants)[1], names(variants)[6], names(variants)[51])",
    ),
    of_variants(
        "distances",
        "'hamming'",
        peers={"factorize, pdist": "pdist(factorized(plain), 'hamming')"},
        r_peers={"dist.hamming": HAMMING},
    ),
    of_variants("distances", "'ncd'", peers=ZLIB, sizes=COMPRESSED_SIZES),
    of_variants("code_lengths", "'hamming'"),
    of_variants("code_lengths", "'gzip'", sizes=PLAIN_SIZES),
    of_variants("code_lengths", "'mdl'"),
    Feature(
        "write_distances",
        "mdl.write_distances(square, 'out.csv')",
        peers={"to_csv": "square.to_csv('out.csv')"},
    ),
    stemma("mdl", r_peers={"pratchet": "phangorn::pratchet(alignment, trace = 0)"}),
    Feature(
        "stemma mdl, constrained",
        "variants.mdl.stemma(original=original, families=[list(variants.index[:2])])",
        sizes=PLAIN_SIZES[:2],
    ),
    Feature(
        "stemma mdl, DNA",
        "dna.mdl.stemma()",
        "stemma(bases)",
        r_peers={"pratchet": "phangorn::pratchet(bases, trace = 0)"},
        sizes=PLAIN_SIZES,
    ),
    stemma(
        "mst",
        peers={"scipy": "minimum_spanning_tree(squareform(pdist(factorized(plain), 'hamming')))"},
        r_peers={"dist.hamming, NJ": f"phangorn::NJ({HAMMING})"},
    ),
    stemma("arborescence"),
    stemma("rhm", sizes=PLAIN_SIZES),
    stemma("ncd", sizes=COMPRESSED_SIZES),
    Feature(
        "bootstrap 10, mst",
        "variants.mdl.stemma('mst', bootstrap=10)",
        "stemma(variants, 'mst', bootstrap = 10)",
    ),
    Feature(
        "score stemma",
        "variants.mdl.score(edges)",
        "score(variants, edges)",
        "score variants.csv edges.csv",
    ),
    Feature(
        "sign_similarity", "mdl.sign_similarity(found, edges)", "sign_similarity(found, edges)"
    ),
    Feature(
        "compare",
        "variants.mdl.compare({'true': edges, 'found': found})",
        "compare(variants, list(true = edges, found = found))",
        "compare variants.csv edges.csv stemma.nwk",
    ),
    of_stemma("texts", cli=False),
    of_stemma("changes", cli=False),
    of_stemma("evidence"),
    of_stemma("shifts"),
    of_stemma("archetype"),
    Feature("print stemma", "str(found)", "capture.output(found)", "show stemma"),
    Feature("save stemma", "found.save('out')", "save_result(found, 'out')"),
    Feature("load stemma", "mdl.load('stemma')", "load_result('stemma')"),
    written("Newick", "nwk", cli=False),
    written("TEI apparatus", "xml", cli=False),
    written("LaTeX apparatus", "tex", cli=False),
    written("page", "html"),
    Feature(
        "read_stemma",
        "mdl.read_stemma('stemma.nwk')",
        "read_stemma('stemma.nwk')",
        peers={"DendroPy": "dendropy.Tree.get(path='stemma.nwk', schema='newick')"},
    ),
    Feature("to_networkx", "found.to_networkx()"),
    Feature("to phylo", r="as.phylo(found)", rpy2="mdl.r.to_phylo(found)"),
    Feature("to evonet", r="as.evonet(found)", rpy2="mdl.r.to_evonet(found)"),
    Feature("to multiPhylo", r="alternatives(found)", rpy2="mdl.r.to_multiphylo(found)"),
    Feature("tidy stemma", r="list(tidy(found), glance(found), augment(found))"),
    Feature(
        "to phyDat",
        r="phangorn::as.phyDat(variants)",
        rpy2="mdl.r.to_phydat(variants)",
    ),
    Feature("to dist", rpy2="mdl.r.to_dist(square)"),
    Feature("from phylo", rpy2="mdl.r.from_phylo(tree)"),
    Feature("from phyDat", r="as_variants(alignment)", rpy2="mdl.r.from_phydat(alignment)"),
    picture("found", "stemma", r="{png('out.png'); plot(found); dev.off()}"),
    picture("found", "matrix"),
    picture("found", "lacunae"),
    Feature("simulate tradition", "mdl.simulate.tradition(*plain.shape)", sizes=PLAIN_SIZES),
    Feature(
        "simulate realistic",
        "mdl.simulate.tradition(*plain.shape, realistic=True)",
        sizes=PLAIN_SIZES,
    ),
]

CELLS = [
    Feature(
        "read_cells",
        "mdl.read_cells('cells.csv')",
        "read_cells('cells.csv')",
        peers={
            "pandas": "pd.read_csv('cells.csv')",
            "pyarrow": "csv.read_csv('cells.csv').to_pandas()",
        },
        r_peers={"read.csv": "read.csv('cells.csv')"},
    ),
    Feature(
        "read_cells NetCDF",
        "mdl.read_cells('maps.nc')",
        "read_cells('maps.nc')",
        peers={"xarray": f"xr.load_dataset('maps.nc'){MONTHLY}"},
        sizes=PLAIN_SIZES,
    ),
    Feature(
        "read_cells xarray",
        "mdl.read_cells(maps)",
        peers={"xarray": f"maps{MONTHLY}"},
        sizes=PLAIN_SIZES,
    ),
    Feature(
        "align_seasons",
        "cells.mdl.align_seasons()",
        "align_seasons(cells)",
        "align-seasons cells.parquet --out out.parquet",
        sizes=PLAIN_SIZES,
    ),
    cluster("mdl", None, peers={"GaussianMixture by BIC": "one_thread(mixture_by_bic, values)"}),
    Feature(
        "cluster mdl, by area",
        "cells.mdl.cluster(fields=fields, weights='area')",
        sizes=PLAIN_SIZES[:2],
    ),
    cluster("lmclus", 34),
    cluster(
        "kmeans",
        34,
        peers={"KMeans": "KMeans(34, random_state=0).fit(values)"},
        r_peers={"kmeans": "kmeans(values, 34, iter.max = 300)"},
    ),
    Feature(
        "score labels",
        "cells.mdl.score('label', fields=fields)",
        "score(cells, 'label', fields = fields)",
        "score-clusters cells.parquet --by label --field t* --field p*",
    ),
    of_fit("predict", "cells", peers={"GaussianMixture(34)": "one_thread(fitted.predict, values)"}),
    of_fit("impute", "gappy", peers={"KNNImputer": "KNNImputer().fit_transform(holed)"}),
    Feature("impute a quantile", "fit.impute(gappy, quantile=0.05)", "impute(fit, gappy, 0.05)"),
    of_fit(
        "probabilities",
        "cells",
        peers={"GaussianMixture(34)": "one_thread(fitted.predict_proba, values)"},
    ),
    of_fit("suspects", "cells"),
    Feature("merge", "fit.merge(2)", "merge(fit, 2)", "merge fit --n-clusters 2 --out out"),
    Feature("describe", "fit.describe()", "describe(fit)", "describe fit"),
    Feature("tidy clustering", r="list(tidy(fit), glance(fit), augment(fit))"),
    Feature(
        "ManifoldClusters",
        "ManifoldClusters().fit_predict(values)",
        peers={"GaussianMixture by BIC": "one_thread(mixture_by_bic, values)"},
        sizes=PLAIN_SIZES[:2],
    ),
    Feature(
        "ManifoldImputer",
        "ManifoldImputer().fit_transform(holed)",
        peers={"IterativeImputer": "IterativeImputer().fit_transform(holed)"},
        sizes=PLAIN_SIZES[:2],
    ),
    of_fit("update", "cells", "out"),
    of_fit("coordinates", "cells", ""),
    of_fit("encode", "cells", "out.mdl"),
    Feature("decode", "mdl.decode(blob)", "decode(blob)", "decode cells.mdl --out out.parquet"),
    Feature(
        "crosstab",
        "fit.crosstab(cells['label'])",
        "crosstab(fit, cells$label)",
        peers={"pandas": "pd.crosstab(fit.assignments['cluster'], cells['label'])"},
    ),
    Feature(
        "cluster_parquet",
        "mdl.cluster_parquet('cells.parquet', fields=fields)",
        sizes=PLAIN_SIZES[:2],
    ),
    Feature(
        "predict_parquet",
        "mdl.predict_parquet(fit, 'cells.parquet', 'out.parquet')",
        "predict_parquet(fit, 'cells.parquet', 'out.parquet')",
    ),
    Feature("save clustering", "fit.save('out')", "save_result(fit, 'out')"),
    Feature("load clustering", "mdl.load('fit')", "load_result('fit')"),
    Feature("to_xarray", "fit.to_xarray()", sizes=PLAIN_SIZES),
    Feature("to_netcdf", "fit.to_netcdf('out.nc')", "to_netcdf(fit, 'out.nc')", sizes=PLAIN_SIZES),
    picture("fit", "map", r="{png('out.png'); plot(fit); dev.off()}"),
    picture("fit", "profiles"),
    picture("fit", "spread", ", cells=cells, labels='label'"),
    picture("fit", "bits", ", cells=cells, eps=[0.01], methods=['kmeans']"),
    Feature("simulate manifolds", "mdl.simulate.manifolds(len(cells) // 3)", sizes=PLAIN_SIZES),
]

FEATURES = {"collations": COLLATIONS, "cells": CELLS}

# Each job's inputs, as rows and columns. Those of no plain size are the odd ones.
SHAPES = {
    "collations": {
        "small": (10, 200),
        "usual": (30, 1000),
        "tenfold": (300, 1000),
        "wide": (50, 20_000),
        "identical": (300, 1000),
    },
    "cells": {
        "small": (500, 24),
        "usual": (5000, 24),
        "tenfold": (50_000, 24),
        "wide": (2000, 200),
    },
}
