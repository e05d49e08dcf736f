"""Whether TEI is read as others read it. Needs teiphy: pip install teiphy."""

import numpy as np
from harness import data_folder, report
from lxml import etree
from scipy.stats import spearmanr
from teiphy import Collation

import mdltable as mdl


def disagreements(readings: np.ndarray, present: np.ndarray) -> np.ndarray:
    """For each pair of witnesses, the loci at which both have a reading and these differ."""
    differ = (readings[:, None] != readings) & present[:, None] & present
    return differ.sum(axis=2)[np.triu_indices(len(readings), 1)]


def florilegium() -> None:
    table, tei = (
        mdl.read_variants(data_folder() / "collations" / name).sort_index().mdl.distances()
        for name in ("florilegium.csv", "florilegium_tei_ps.xml")
    )
    pairs = np.triu_indices(len(table), 1)
    rho = spearmanr(table.to_numpy()[pairs], tei.to_numpy()[pairs]).statistic
    report("The florilegium as CSV and as TEI", [{"pairs": len(pairs[0]), "Spearman's ρ": rho}])


def ephesians() -> None:
    path = data_folder() / "collations" / "ubs_ephesians.xml"
    document, rows = etree.parse(path, etree.XMLParser(remove_comments=True)), []
    for layers in ("main", "separate", "filled"):
        theirs = Collation(
            document,
            manuscript_suffixes=["*", "T"],
            missing_reading_types=["lac"],
            fill_corrector_lacunae=layers == "filled",
        )
        matrix, sigla = theirs.to_distance_matrix()
        variants = mdl.read_variants(path, layers=layers).drop(columns="mask")
        kept = [place for place, siglum in enumerate(sigla) if siglum in variants.index]
        variants = variants.loc[[sigla[place] for place in kept]]
        ours = disagreements(variants.to_numpy(), variants.notna().to_numpy())
        published = matrix[np.ix_(kept, kept)][np.triu_indices(len(kept), 1)]
        support = [theirs.readings_by_witness[siglum] for siglum in variants.index]
        states = np.array([[np.argmax(cell) for cell in row] for row in support])
        single = np.array([[np.count_nonzero(cell) == 1 for cell in row] for row in support])
        rows.append(
            {
                "layers": layers,
                "witnesses": len(kept),
                "pairs": len(ours),
                "equal": int((ours == published).sum()),
                "largest difference": int(np.abs(ours - published).max()),
                "equal without ambiguous readings": int(
                    (ours == disagreements(states, single)).sum()
                ),
            }
        )
    report("Pairwise disagreements in Ephesians, beside teiphy's", rows)


def main() -> None:
    florilegium()
    ephesians()


if __name__ == "__main__":
    main()
