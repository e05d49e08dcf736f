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

from timing.features import FEATURES, PLAIN_SIZES, SHAPES, Feature
from timing.interfaces import FIRST_RUN, CommandLine, Session, Timing, first_run, input_folder
from timing.tables import figure, print_tables

INTERFACES = ["pandas", "peers", "cli", "r", "r_peers", "rpy2"]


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
                    print(*key, found.get("error", figure(found)), file=sys.stderr)
        print_tables(Path(log.name))


if __name__ == "__main__":
    main()
