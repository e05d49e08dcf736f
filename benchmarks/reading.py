"""How fast collations are read: beside pyarrow's CSV reader, and at ten times the size."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
from harness import data_folder, report, seconds

import mdltable as mdl


def collation(n_witnesses: int, n_loci: int, words: bool = True) -> pd.DataFrame:
    """Four readings at each locus, as words or as letters, with a quarter of the cells empty."""
    random = np.random.default_rng(0)
    states = random.choice(4, (n_witnesses, n_loci), p=[0.85, 0.1, 0.03, 0.02])
    readings = [f"wörd{number}" for number in range(4 * n_loci)] if words else list("ACGT")
    states += 4 * np.arange(n_loci) * words
    states[random.random(states.shape) < 0.25] = -1
    cells = np.array([*readings, ""], dtype=object)[states]
    witnesses = pd.Index([f"W{number}" for number in range(n_witnesses)], name="witness")
    return pd.DataFrame(cells, witnesses, [f"l{n}" for n in range(n_loci)], dtype=object)


def rows_of(frame: pd.DataFrame) -> list[tuple[str, list[str]]]:
    return list(zip(frame.index, frame.to_numpy().tolist(), strict=True))


def as_csv(frame: pd.DataFrame, quote: str = "") -> str:
    rows = [(frame.index.name or "locus", list(frame.columns)), *rows_of(frame)]
    return "".join(quote + f"{quote},{quote}".join([n, *row]) + f"{quote}\n" for n, row in rows)


def as_long(frame: pd.DataFrame) -> str:
    lines = (f"{name},{n},{word}\n" for name, row in rows_of(frame) for n, word in enumerate(row))
    return "witness,locus,reading\n" + "".join(lines)


def as_tei(frame: pd.DataFrame) -> str:
    def entry(readings: list[str]) -> str:
        cited: dict[str, list[str]] = {}
        for name, reading in zip(sigla, readings, strict=True):
            cited.setdefault(reading, []).append(f"#{name}")
        return "".join(f'<rdg wit="{" ".join(wit)}">{text}</rdg>' for text, wit in cited.items())

    sigla = list(frame.index)
    return "<TEI>" + "".join(f"<app>{entry(row)}</app>" for _, row in rows_of(frame.T)) + "</TEI>"


def as_json(frame: pd.DataFrame) -> str:
    table = [[[{"t": word}] if word else [] for word in row] for _, row in rows_of(frame.T)]
    return json.dumps({"witnesses": list(frame.index), "table": table})


def as_collatex_xml(frame: pd.DataFrame) -> str:
    sigla = list(frame.index)
    cell = '<cell sigil="{}">{}</cell>'.format
    rows = (f"<row>{''.join(map(cell, sigla, row))}</row>" for _, row in rows_of(frame.T))
    return f"<alignment>{''.join(rows)}</alignment>"


def as_lines(frame: pd.DataFrame, form: str) -> str:
    return "".join(form.format(n, "".join(c or "-" for c in row)) for n, row in rows_of(frame))


def as_nexus(frame: pd.DataFrame) -> str:
    head = "#NEXUS\nBEGIN DATA; DIMENSIONS NTAX={} NCHAR={}; FORMAT DATATYPE=DNA GAP=-; MATRIX\n"
    return head.format(*frame.shape) + as_lines(frame, "{} {}\n") + ";\nEND;\n"


def text(render: Callable[[pd.DataFrame], str]) -> Callable[[pd.DataFrame, Path], object]:
    return lambda frame, path: path.write_text(render(frame), encoding="utf-8")


# Each format's writer, whether its readings are words, and the loci of the smaller input.
FORMATS = {
    "CSV": (text(as_csv), True, 2000),
    "long CSV": (text(as_long), True, 500),
    "xlsx": (lambda frame, path: frame.T.to_excel(path, engine="openpyxl"), True, 100),
    "Parquet": (pd.DataFrame.to_parquet, True, 500),
    "TEI": (text(as_tei), True, 500),
    "CollateX JSON": (text(as_json), True, 500),
    "CollateX XML": (text(as_collatex_xml), True, 500),
    "NEXUS": (text(as_nexus), False, 5000),
    "PHYLIP": (text(lambda f: "{} {}\n".format(*f.shape) + as_lines(f, "{} {}\n")), False, 5000),
    "FASTA": (text(lambda frame: as_lines(frame, ">{}\n{}\n")), False, 5000),
}


def beside_pyarrow(path: Path) -> None:
    words, rows = collation(2000, 5000), []
    tables = {
        "words, witnesses as rows": lambda: as_csv(words),
        "words, witnesses as columns": lambda: as_csv(words.T),
        "words, all in quotes": lambda: as_csv(words, '"'),
        "single letters": lambda: as_csv(collation(2000, 5000, words=False)),
    }
    for name, render in tables.items():
        path.write_text(render(), encoding="utf-8")
        ours = seconds(lambda: mdl.read_variants(path), 2)
        theirs = seconds(lambda: pyarrow.csv.read_csv(path), 2)
        rows.append(
            {"table": name, "mdltable, s": ours, "pyarrow, s": theirs, "ratio": ours / theirs}
        )
    report("Reading 2,000 witnesses × 5,000 loci", rows)


def scaling(path: Path) -> None:
    rows = []
    for name, (write, words, n_loci) in FORMATS.items():
        times = []
        for size in (n_loci, 10 * n_loci):
            write(collation(100, size, words), path)
            times.append(seconds(lambda: mdl.read_variants(path)))
        small, large = times
        row = {"format": name, "loci": f"{n_loci:,}", "s": small, "s at ten times": large}
        rows.append({**row, "ratio": large / small})
    report("Reading 100 witnesses, and ten times the loci", rows)


def start_up(folder: Path) -> None:
    """Whole processes, with kernels and bytecode cached as they are after a first run."""
    heinrichi = data_folder() / "traditions" / "heinrichi_aligned.tsv"
    cached = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder)}

    def timed(*arguments: str) -> float:
        command = [sys.executable, *arguments]
        return seconds(
            lambda: subprocess.run(command, env=cached, capture_output=True, check=True), 6
        )

    ours = timed("-m", "mdltable", "stemma", "--method", "mst", str(heinrichi))
    bare = timed("-c", "import pandas, pyarrow, numba")
    row = {
        "the command, s": ours,
        "importing pandas, pyarrow, numba, s": bare,
        "ratio": ours / bare,
    }
    report("A second `mdltable stemma --method mst` on Heinrichi", [row])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        beside_pyarrow(Path(folder) / "table.csv")
        scaling(Path(folder) / "collation.xlsx")
        start_up(Path(folder))


if __name__ == "__main__":
    main()
