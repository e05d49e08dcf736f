"""What the benchmarks share: real inputs, a stopwatch, and tables for docs/benchmarks.md."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path


def data_folder() -> Path:
    """The folder of real inputs."""
    folder = Path(os.environ.get("MDLTABLE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        sys.exit(f"No real inputs at {folder}; set MDLTABLE_DATA.")
    return folder


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of several runs, so that loading and compiling are left out."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def report(title: str, rows: Iterable[Mapping[str, object]]) -> None:
    """Print rows as a Markdown table."""
    listed = list(rows)
    columns = list(dict.fromkeys(column for row in listed for column in row))
    lines = [columns, ["---"] * len(columns)]
    lines += [[_cell(row.get(column, "")) for column in columns] for row in listed]
    print(f"\n### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def run_parts(parts: Mapping[str, Callable[[], None]]) -> None:
    """Run the parts that the command line names, or all."""
    if unknown := [name for name in sys.argv[1:] if name not in parts]:
        sys.exit(f"No part {unknown[0]}; the parts are {', '.join(parts)}.")
    for name in sys.argv[1:] or parts:
        parts[name]()


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)
