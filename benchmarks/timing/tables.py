"""The timings as Markdown, with a row for each feature and a column for each interface."""

import json
from collections.abc import Iterator
from pathlib import Path

from harness import report

from timing.features import FEATURES, PLAIN_SIZES, SHAPES
from timing.interfaces import FIRST_RUN, Timing, Timings

# Each heading's interface, then that of its peers.
COLUMNS = {
    "pandas": ["pandas", "peers"],
    "R": ["r", "r_peers"],
    "command line": ["cli"],
    "rpy2": ["rpy2"],
}
QUIET_SECONDS = 2
# What a call may take beyond its peer's time, for its checks.
SLACK_SECONDS = 0.05


def figure(found: Timing | None, memory: bool = True) -> str:
    """Seconds, with peak megabytes in brackets from 10 up."""
    if found is None or "error" in found:
        return "failed" if found else "–"
    seconds = found["seconds"]
    text = f"{seconds:.{3 if seconds < 0.1 else 2 if seconds < 10 else 0}f}"
    peak = f" ({found['mb']:,.0f})" if memory and found.get("mb", 0) >= 10 else ""
    return f"> {seconds:g}" if "stop" in found else text + peak


def cell(by_size: dict[str, Timing]) -> str:
    """The three sizes, with the memory of the largest, and under them the odd inputs."""
    plain = [figure(by_size.get(size), memory=size == PLAIN_SIZES[-1]) for size in PLAIN_SIZES]
    odd = [f"{size} {figure(found)}" for size, found in by_size.items() if size not in PLAIN_SIZES]
    return "<br>".join(filter(None, [" / ".join(plain), ", ".join(odd)])) if by_size else ""


def rows(job: str, timings: dict) -> Iterator[dict[str, str]]:
    """A row for each feature that was timed, with its peers under it."""
    for feature in FEATURES[job]:
        for peer in dict.fromkeys(["", *feature.peers, *feature.r_peers]):
            row = {}
            for heading, sides in COLUMNS.items():
                keys = [(side, feature.name, peer, size) for side in sides for size in SHAPES[job]]
                row[heading] = cell({key[-1]: timings[key] for key in keys if key in timings})
            if filled := {heading: text for heading, text in row.items() if text}:
                yield {"feature": f"*peer: {peer}*" if peer else feature.name, **filled}


def long_calls(timings: dict) -> Iterator[dict[str, object]]:
    for key, found in timings.items():
        if key[0] == "pandas" and (found.get("seconds", 0) > QUIET_SECONDS or "stop" in found):
            yield {
                "feature": key[1],
                "input": key[3],
                "seconds": figure(found, memory=False),
                "longest silence, s": f"{found['silence']:.1f}",
                "from Ctrl-C to stop, s": f"{found['stop']:.2f}" if "stop" in found else "",
            }


def gaps(timings: Timings) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    """Each of our timings, with that of a peer in the same language which beats it."""
    own = {sides[1]: sides[0] for sides in COLUMNS.values() if len(sides) > 1}
    for peer, theirs in timings.items():
        key = (own.get(peer[0], ""), peer[1], "", peer[-1])
        ours = timings.get(key, {}).get("seconds", 0)
        if "stop" not in theirs and ours > theirs.get("seconds", ours) + SLACK_SECONDS:
            yield key, peer


def gap_rows(timings: Timings) -> Iterator[dict[str, object]]:
    for key, peer in gaps(timings):
        yield {
            "feature": key[1] + ", from R" * (key[0] == "r"),
            "input": key[3],
            "seconds": figure(timings[key], memory=False),
            "peer": peer[2],
            "its seconds": figure(timings[peer], memory=False),
            "profile": timings.get(("profile", *key[1:]), {}).get("profile", "") * (key[0] != "r"),
        }


def read_timings(log: Path) -> Timings:
    """Of several timings of one call, the last counts."""
    return {tuple(key): found for key, found in map(json.loads, log.read_text().splitlines())}


def print_tables(timings: Timings) -> None:
    tables = {
        f"{job.capitalize()}: small / usual / tenfold": rows(job, timings) for job in FEATURES
    }
    tables["Heinrichi, straight after installing"] = (
        {"run": key[1], "seconds (MB)": figure(found)}
        for key, found in timings.items()
        if key[0] == FIRST_RUN
    )
    tables["Progress in long calls through pandas"] = long_calls(timings)
    tables["Where a peer is faster by over 50 ms"] = gap_rows(timings)
    tables["Failures"] = (
        {"call": " ".join(key), "error": " ".join(str(found["error"]).split())}
        for key, found in timings.items()
        if "error" in found
    )
    for title, table in tables.items():
        if listed := list(table):
            report(title, listed)
