"""Every public feature through pandas, the command line, R and rpy2, beside its peers.

With no arguments it runs them all, which needs Linux and `.env-r/bin` on PATH. Each timing is
printed and logged as it is taken, and the tables follow, even after Ctrl-C. Runs that name the same
--folder share their inputs and add to one set of tables, which is kept there as tables.md.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, redirect_stdout
from fnmatch import fnmatch
from pathlib import Path

from timing.features import FEATURES, PLAIN_SIZES, SHAPES, Feature
from timing.interfaces import (
    FIRST_RUN,
    CommandLine,
    Session,
    Timing,
    Timings,
    first_run,
    input_folder,
    install_r_package,
)
from timing.tables import figure, gaps, print_tables, read_timings

# In the order in which they run, with their inputs. Those that only forward to pandas get fewer.
INTERFACES = {
    "pandas": list(SHAPES["collations"]),
    "peers": list(SHAPES["collations"]),
    "profile": list(SHAPES["collations"]),
    "r": PLAIN_SIZES,
    "r_peers": PLAIN_SIZES,
    "rpy2": PLAIN_SIZES,
    "cli": ["usual", "tenfold"],
    FIRST_RUN: [],
}
LONG_SECONDS = 3


def calls(feature: Feature, interface: str) -> dict[str, str]:
    """The feature's calls, by the peer's name; ours has none."""
    given = getattr(feature, "pandas" if interface == "profile" else interface)
    return given if isinstance(given, dict) else {"": given} if given else {}


def chosen(interface: str, options: argparse.Namespace) -> Iterator[tuple[str, Feature, str]]:
    for job in options.jobs:
        for feature in FEATURES[job]:
            wanted, skipped = (
                any(fnmatch(feature.name, pattern) for pattern in patterns)
                for patterns in (options.features, options.skip)
            )
            for size in options.sizes or INTERFACES[interface] if wanted and not skipped else []:
                if size in SHAPES[job] and size in feature.sizes:
                    yield job, feature, size


def is_needed(key: tuple[str, ...], earlier: Timings) -> bool:
    """Only gaps are profiled, and a long call is not made again through R or the shell."""
    interface, feature, _, size = key
    ours = ("pandas", feature, "", size)
    if interface in ("r", "cli"):
        return earlier.get(ours, {}).get("seconds", 0) < LONG_SECONDS
    return interface != "profile" or ours in dict(gaps(earlier))


def measure(
    interface: str, options: argparse.Namespace, earlier: Timings
) -> Iterator[tuple[tuple[str, ...], Timing]]:
    folder, limit = options.folder, options.limit
    if interface == FIRST_RUN:
        yield from (((FIRST_RUN, name), found) for name, found in first_run(folder).items())
        return
    if interface in ("r", "r_peers"):
        install_r_package(folder)
    with closing(
        CommandLine(folder) if interface == "cli" else Session(folder, interface)
    ) as runner:
        for job, feature, size in chosen(interface, options):
            for peer, call in calls(feature, interface).items():
                if is_needed(key := (interface, feature.name, peer, size), earlier):
                    yield key, runner.time(call, input_folder(folder, job, size), limit)


def run(options: argparse.Namespace) -> None:
    log, tables = options.folder / "timings.jsonl", options.folder / "tables.md"
    with log.open("a") as lines:
        try:
            for interface in options.interfaces:
                for key, found in measure(interface, options, read_timings(log)):
                    print(json.dumps([key, found]), file=lines, flush=True)
                    said = found.get("error") or found.get("profile") or figure(found)
                    print(*key, said, file=sys.stderr)
        finally:
            with tables.open("w", encoding="utf-8") as stream, redirect_stdout(stream):
                print_tables(read_timings(log))
            print(tables.read_text("utf-8"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--interfaces", nargs="*", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--jobs", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument("--features", nargs="+", default=["*"], metavar="GLOB")
    parser.add_argument("--skip", nargs="+", default=[], metavar="GLOB", help="features left out")
    parser.add_argument("--sizes", nargs="+", choices=SHAPES["collations"])
    parser.add_argument("--limit", type=float, default=8, help="seconds until a call is stopped")
    parser.add_argument("--folder", type=Path, help="where to keep inputs, timings and tables")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.folder = (options.folder or Path(scratch)).resolve()
        options.folder.mkdir(parents=True, exist_ok=True)
        run(options)


if __name__ == "__main__":
    main()
