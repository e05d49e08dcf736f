"""Times calls in one Python process. session.R is its twin.

It reads lines of folder, limit and call, apart by tabs, and answers each with a line of JSON.
Its argument is "measure" or "profile", or else a folder in which to write an input.
"""

import ast
import cProfile
import gc
import io
import json
import os
import pstats
import signal
import sys
import time
import warnings
from contextlib import redirect_stderr, suppress
from pathlib import Path

import numpy as np
from numba.core import event

from timing.features import SHAPES
from timing.inputs import Names, write_cells, write_collations

REPEAT_UNDER = 0.15


class Stamps(io.StringIO):
    """A standard error that notes when it was written to."""

    def __init__(self) -> None:
        super().__init__()
        self.times = [time.perf_counter()]

    def write(self, text: str) -> int:
        if text.strip():
            self.times.append(time.perf_counter())
        return len(text)


def megabytes(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def run(code, names: Names, limit: float) -> dict[str, float]:
    """One run. Past the limit it gets Ctrl-C's exception, and `stop` is how long it then took."""
    Path("/proc/self/clear_refs").write_text("5")
    before, stamps, stopped = megabytes("VmRSS"), Stamps(), True
    signal.setitimer(signal.ITIMER_REAL, limit)
    with redirect_stderr(stamps), suppress(KeyboardInterrupt):
        eval(code, names)
        signal.setitimer(signal.ITIMER_REAL, 0)
        stopped = False
    times = [*stamps.times, time.perf_counter()]
    seconds = times[-1] - times[0]
    found = {"seconds": seconds, "mb": megabytes("VmHWM") - before, "silence": max(np.diff(times))}
    return {**found, "seconds": limit, "stop": seconds - limit} if stopped else found


def load(call: str, names: Names) -> None:
    for node in ast.walk(ast.parse(call)):
        if isinstance(node, ast.Name) and node.id in names.makers:
            names[node.id]
    gc.collect()


def measure(call: str, names: Names, limit: float) -> dict[str, float]:
    load(call, names)
    code = compile(call, "<call>", "eval")
    with event.install_recorder("numba:compile") as compiled:
        runs = [run(code, names, limit)]
    if compiled.buffer:
        runs = [run(code, names, limit)]
    if runs[0]["seconds"] < REPEAT_UNDER:
        runs += [run(code, names, limit) for _ in range(2)]
    return {**runs[0], "seconds": min(each["seconds"] for each in runs)}


def profile(call: str, names: Names, limit: float) -> dict[str, str]:
    """The functions in which a call spends most of its own time."""
    load(call, names)
    with cProfile.Profile() as profiler:
        run(call, names, limit)
    found = pstats.Stats(profiler).get_stats_profile()
    heaviest = sorted(found.func_profiles.items(), key=lambda item: -item[1].tottime)[:3]
    shares = (f"`{name}` {each.tottime / found.total_tt:.0%}" for name, each in heaviest)
    return {"profile": ", ".join(shares)}


def write_input(folder: Path) -> None:
    job, size = folder.parent.name, folder.name
    write = write_cells if job == "cells" else write_collations
    write(folder, size, *SHAPES[job][size])


def serve(work) -> None:
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    loaded: dict[str, Names] = {}
    for line in sys.stdin:
        folder, limit, call = line.rstrip("\n").split("\t")
        os.chdir(folder)
        try:
            found = work(call, loaded.setdefault(folder, Names()), float(limit))
        except Exception as error:
            signal.setitimer(signal.ITIMER_REAL, 0)
            found = {"error": repr(error)}
        print(json.dumps(found), flush=True)


if __name__ == "__main__":
    work = {"measure": measure, "profile": profile}.get(sys.argv[1])
    serve(work) if work else write_input(Path(sys.argv[1]))
