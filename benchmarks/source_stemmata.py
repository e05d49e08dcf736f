"""The published stemma methods: their accuracy, and their speed beside scipy and scikit-learn."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from harness import data_folder, report, seconds
from scipy.spatial.distance import pdist
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import mdltable as mdl
from mdltable.table.mask import with_mask

WORDS = np.array(["in", "principio", "erat", "uerbum", "et", None], dtype=object)


def real(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    folder = data_folder() / "traditions"
    variants = mdl.read_variants(folder / f"{name}_aligned.tsv", empty="missing")
    return variants, mdl.read_stemma(folder / f"{name}_true_edges.csv")


def accuracy() -> None:
    rows = []
    for method, seeds in {"mst": 1, "arborescence": 1, "rhm": 5, "ncd": 1}.items():
        row: dict[str, object] = {"method": method}
        for name in "heinrichi", "parzival":
            variants, truth = real(name)
            found = [variants.mdl.stemma(method, seed=seed) for seed in range(seeds)]
            row[name] = 100 * np.mean([mdl.sign_similarity(stemma, truth) for stemma in found])
        rows.append(row)
    report("Sign similarity, % (rhm: mean of five seeds)", rows)


def damage() -> None:
    rows = []
    for share in 0.0, 0.1, 0.2, 0.3, 0.4:
        made = [mdl.simulate.tradition(30, 1000, damage=share, seed=seed) for seed in range(10)]
        lacunae = np.mean([1 - each.variants.mdl.coverage().mean() for each in made])
        row = {"damage": share, "share missing": lacunae}
        for method in "mst", "ncd":
            scores = [mdl.sign_similarity(t.variants.mdl.stemma(method), t.edges) for t in made]
            row[method] = 100 * np.mean(scores)
        rows.append(row)
    report("Sign similarity as damage grows, % (ten simulated traditions, 30 × 1,000)", rows)


def storages(codes: np.ndarray) -> Iterator[tuple[str, pd.DataFrame]]:
    """One collation, held in each way that pandas can hold strings."""
    loci = pd.Index([f"w{locus}" for locus in range(codes.shape[1])])
    shared = pd.DataFrame(WORDS[codes], columns=loci, dtype=object)
    arrow = shared.astype("string[pyarrow]")
    distinct = np.where(codes < 0, None, WORDS.astype(str)[codes].astype(object))
    yield "categories", arrow.astype("category")
    for name, frame in {
        "Arrow strings": arrow,
        "shared objects": shared,
        "distinct objects": pd.DataFrame(distinct, columns=loci, dtype=object),
    }.items():
        yield name, frame
        yield f"{name}, with a mask", with_mask(frame, codes < 0, loci)


def distances() -> None:
    generator = np.random.default_rng(0)
    codes = generator.integers(0, 5, (2000, 5000), dtype=np.int16)
    codes[generator.random(codes.shape) < 0.25] = -1
    peer = seconds(lambda: pdist(codes, "hamming"), repeats=2)
    rows = [{"input": "scipy pdist on ready-made codes", "seconds": peer, "times as fast": 1.0}]
    for name, frame in storages(codes):
        ours = seconds(partial(frame.mdl.distances, "hamming"))
        rows.append({"input": name, "seconds": ours, "times as fast": peer / ours})
    report("Hamming distances, 2,000 × 5,000, 25% missing", rows)


def searches() -> None:
    rows = []
    for n_loci in 200, 5000:
        variants = mdl.simulate.tradition(2000, n_loci, seed=0).variants
        times = {m: seconds(partial(variants.mdl.stemma, m)) for m in ("mst", "arborescence")}
        rows.append({"loci": n_loci, **times, "ratio": times["arborescence"] / times["mst"]})
    report("Seconds for 2,000 witnesses", rows)


def annealing() -> None:
    climate = pd.read_parquet(data_folder() / "climate" / "climate_1deg.parquet")
    fields = [climate.filter(regex=rf"^{field}\d\d$").to_numpy(float) for field in "tp"]
    values = np.hstack([(field - field.mean()) / np.ptp(field) for field in fields])
    # More threads slow this fit down.
    with threadpool_limits(1):
        peer = seconds(lambda: GaussianMixture(34, random_state=0).fit(values), repeats=1)
    ours = seconds(partial(real("heinrichi")[0].mdl.stemma, "rhm"), repeats=2)
    row = {"rhm on Heinrichi": ours, "GaussianMixture(34) on climate_1deg": peer}
    report("Seconds for RHM", [{**row, "ratio": ours / peer}])


def readers() -> None:
    texts = {
        "DOT": lambda n: f"digraph {{{''.join(f'w{i // 2} -> w{i};' for i in range(1, n))}}}",
        "Newick": lambda n: "(" * n + "A" + "".join(f",w{i}:1)" for i in range(n)) + ";",
        "CSV": lambda n: "parent,child\n" + "".join(f"w{i // 2},w{i}\n" for i in range(1, n)),
    }
    rows = []
    with TemporaryDirectory() as folder:
        path = Path(folder) / "stemma"
        for name, text in texts.items():
            times = {}
            for n in 2000, 20_000:
                path.write_text(text(n))
                times[f"{n:,} witnesses"] = seconds(partial(mdl.read_stemma, path))
            small, large = times.values()
            rows.append({"format": name, **times, "ratio": large / small})
    report("Seconds for read_stemma", rows)


def main() -> None:
    for benchmark in accuracy, damage, distances, searches, annealing, readers:
        benchmark()


if __name__ == "__main__":
    main()
