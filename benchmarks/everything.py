"""Every public feature through pandas, the command line, R and rpy2, beside its peers.

With no arguments it runs them all, which needs Linux, Rscript on PATH with the R package, and
rpy2. Runs that name the same --folder share their inputs and add to one set of tables.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from fnmatch import fnmatch
from pathlib import Path

from harness import report
from timing.features import FEATURES, SHAPES, Feature
from timing.interfaces import CommandLine, Session, Timing, first_run, input_folder

INTERFACES = ["pandas", "peers", "cli", "r", "r_peers", "rpy2"]
PLAIN_SIZES = ["small", "usual", "tenfold"]
FIRST_RUN = "first-run"


def calls(feature: Feature, interface: str) -> dict[str, str]:
    """The feature's calls, by the peer's name; ours has none."""
    given = getattr(feature, interface)
    return given if isinstance(given, dict) else {"": given} if given else {}


def chosen(options: argparse.Namespace) -> Iterator[tuple[str, Feature, str]]:
    for job in options.jobs:
        for feature in FEATURES[job]:
            wanted, skipped = (
                any(fnmatch(feature.name, pattern) for pattern in patterns)
                for patterns in (options.features, options.skip)
            )
            for size in SHAPES[job] if wanted and not skipped else []:
                if size in (options.sizes or [size]) and (feature.odd or size in PLAIN_SIZES):
                    yield job, feature, size


def measure(interface: str, options: argparse.Namespace) -> Iterator[tuple[list[str], Timing]]:
    folder = options.folder
    if interface == FIRST_RUN:
        yield from (([FIRST_RUN, name], found) for name, found in first_run(folder).items())
        return
    in_r = interface in ("r", "r_peers")
    with closing(CommandLine(folder) if interface == "cli" else Session(folder, in_r)) as runner:
        for job, feature, size in chosen(options):
            for peer, call in calls(feature, interface).items():
                found = runner.time(call, input_folder(folder, job, size), options.limit)
                yield [interface, feature.name, peer, size], found


def cell(found: Timing | None, memory: bool = True) -> str:
    """Seconds, with peak megabytes in brackets from 10 up."""
    if found is None or "error" in found:
        return "failed" if found else ""
    seconds = found["seconds"]
    text = f"{seconds:.{3 if seconds < 0.1 else 2 if seconds < 10 else 0}f}"
    peak = f" ({found['mb']:,.0f})" if memory and found.get("mb", 0) >= 10 else ""
    return f"> {seconds:g}" if "stop" in found else text + peak


def rows(job: str, interface: str, timings: dict) -> Iterator[dict[str, str]]:
    """A row for each feature that was timed, with its peers under it."""
    theirs = {"pandas": ["peers"], "r": ["r_peers"]}.get(interface, [])
    for feature in FEATURES[job]:
        for side in interface, *theirs:
            for peer in calls(feature, side):
                row = {
                    size: cell(timings.get((side, feature.name, peer, size)))
                    for size in SHAPES[job]
                }
                if any(row.values()):
                    yield {"feature": f"*peer: {peer}*" if peer else feature.name, **row}


def print_tables(log: Path) -> None:
    timings = {tuple(key): found for key, found in map(json.loads, log.read_text().splitlines())}
    titles = {"pandas": "pandas", "cli": "the command line", "r": "R", "rpy2": "rpy2"}
    for interface, title in titles.items():
        for job in FEATURES:
            if table := list(rows(job, interface, timings)):
                report(f"{job.capitalize()} through {title}", table)
    first = [{"run": k[1], "seconds (MB)": cell(t)} for k, t in timings.items() if FIRST_RUN in k]
    if first:
        report("Heinrichi, straight after installing", first)
    slow = [
        {
            "feature": key[1],
            "input": key[3],
            "seconds": cell(found, memory=False),
            "longest silence, s": round(found["silence"], 1),
            "from Ctrl-C to stop, s": round(found["stop"], 2) if "stop" in found else "",
        }
        for key, found in timings.items()
        if key[0] == "pandas" and (found.get("seconds", 0) > 2 or "stop" in found)
    ]
    if slow:
        report("Progress in long calls through pandas", slow)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    every = [*INTERFACES, FIRST_RUN]
    parser.add_argument("--interfaces", nargs="*", choices=every, default=every)
    parser.add_argument("--jobs", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument("--features", nargs="+", default=["*"], metavar="GLOB")
    parser.add_argument("--skip", nargs="+", default=[], metavar="GLOB", help="features left out")
    parser.add_argument("--sizes", nargs="+", choices=SHAPES["collations"])
    parser.add_argument("--limit", type=float, default=60, help="seconds until Ctrl-C, in Python")
    parser.add_argument("--folder", type=Path, help="where to keep inputs and timings")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.folder = (options.folder or Path(scratch)).resolve()
        options.folder.mkdir(parents=True, exist_ok=True)
        with (options.folder / "timings.jsonl").open("a") as log:
            for interface in options.interfaces:
                for key, found in measure(interface, options):
                    print(json.dumps([key, found]), file=log, flush=True)
                    print(*key, found.get("error", cell(found)), file=sys.stderr)
        print_tables(Path(log.name))


if __name__ == "__main__":
    main()
