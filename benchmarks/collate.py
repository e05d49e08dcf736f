"""`collate`: its agreement with published alignments, and its speed beside CollateX.

Set COLLATEX_PYTHON to the Python of an environment with `collatex`, `levenshtein` and
`setuptools` from PyPI. CollateX takes minutes, and runs once on each tradition named in PEER.
"""

import json
import os
import resource
import subprocess
import time
from functools import partial

import numpy as np
import pandas as pd
from harness import data_folder, report, seconds

import mdltable as mdl

PEER = ["parzival", "heinrichi"]
TRADITIONS = [*PEER, "florilegium", "sapientia", "mark", "martijn", "frankenstein", "whitman"]
# Given each witness's words, this prints its processor time and the locus of each word.
COLLATEX = """
import json, sys, time
from collatex import collate
texts = json.load(sys.stdin)
witnesses = [{"id": s, "tokens": [{"t": word} for word in texts[s]]} for s in texts]
start = time.process_time()
table = collate({"witnesses": witnesses}, segmentation=False)
spent = time.process_time() - start
rows = {row.header: enumerate(row.cells) for row in table.rows}
loci = {s: [at for at, cell in rows[s] for _ in cell or ()] for s in rows}
json.dump([spent, loci], sys.stdout)
"""


def published(name: str) -> pd.DataFrame:
    return mdl.read_variants(data_folder() / "traditions" / f"{name}_aligned.tsv")


def transcriptions(variants: pd.DataFrame) -> dict[str, str]:
    cells = variants.drop(columns="mask").fillna("")
    return {
        siglum: " ".join(filter(None, row))
        for siglum, row in zip(cells.index, cells.to_numpy(), strict=True)
    }


def word_loci(variants: pd.DataFrame) -> np.ndarray:
    """The locus of every word, witness by witness."""
    return np.nonzero(variants.drop(columns="mask").fillna("").to_numpy() != "")[1]


def agreement(true: np.ndarray, found: np.ndarray) -> tuple[float, float]:
    """Of the pairs of words at one locus, the % of the true that are found, and the reverse."""

    def pairs(loci: np.ndarray) -> int:
        counts = np.unique_counts(loci).counts
        return int(counts @ (counts - 1))

    both = pairs(true * (found.max() + 1) + found)
    return 100 * both / pairs(true), 100 * both / pairs(found)


def collatex(texts: dict[str, str]) -> tuple[float, np.ndarray]:
    words = json.dumps({siglum: text.split() for siglum, text in texts.items()})
    command = [os.environ["COLLATEX_PYTHON"], "-c", COLLATEX]
    output = subprocess.run(command, input=words, stdout=subprocess.PIPE, text=True, check=True)
    spent, loci = json.loads(output.stdout)
    return spent, np.concatenate([loci[siglum] for siglum in texts])


def processor_seconds(texts: dict[str, str]) -> float:
    start = time.process_time()
    mdl.collate(texts)
    return time.process_time() - start


def accuracy() -> None:
    rows = []
    for name in TRADITIONS:
        variants = published(name)
        texts, true = transcriptions(variants), word_loci(variants)
        found, right = agreement(true, word_loci(mdl.collate(texts)))
        ours = min(processor_seconds(texts) for _ in range(3))
        row = {
            "tradition": name,
            "words": len(true),
            "found": found,
            "right": right,
            "seconds": ours,
        }
        if name in PEER and "COLLATEX_PYTHON" in os.environ:
            peer, loci = collatex(texts)
            found, right = agreement(true, loci)
            row |= {"CollateX found": found, "CollateX right": right, "CollateX seconds": peer}
            row["times as fast"] = peer / ours
        rows.append(row)
    report("Pairs of words put together, %, and processor seconds", rows)


def stemmata() -> None:
    rows = []
    for name in PEER:
        variants = published(name)
        truth = mdl.read_stemma(data_folder() / "traditions" / f"{name}_true_edges.csv")
        row: dict[str, object] = {"tradition": name}
        for source, table in (
            ("published", variants),
            ("collate", mdl.collate(transcriptions(variants))),
        ):
            found = [table.mdl.stemma(seed=seed) for seed in range(5)]
            row[source] = 100 * np.mean([mdl.sign_similarity(stemma, truth) for stemma in found])
        rows.append(row)
    report("Sign similarity of the stemma from each alignment, % (mean of five seeds)", rows)


def growth() -> None:
    rows = []
    for n_words in 2_000, 20_000:
        variants = mdl.simulate.tradition(100, n_words, seed=0).variants
        texts = transcriptions(variants)
        found, _ = agreement(word_loci(variants), word_loci(mdl.collate(texts)))
        spent = seconds(partial(mdl.collate, texts), repeats=2)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        rows.append({"words": n_words, "found": found, "seconds": spent, "peak MB": peak})
    report("100 simulated witnesses", rows)


def main() -> None:
    for benchmark in growth, accuracy, stemmata:
        benchmark()


if __name__ == "__main__":
    main()
