"""Running a call through each interface, in other processes. Memory is read as Linux gives it."""

import json
import os
import select
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from harness import data_folder

HERE = Path(__file__).resolve().parent
FIRST_RUN = "first-run"
Timing = dict[str, float]
# By interface, feature, peer and size.
Timings = dict[tuple[str, ...], Timing]


def environment(folder: Path, **more: str) -> dict[str, str]:
    """Bytecode is cached, as it is in an installed package, and R uses this Python."""
    paths = filter(None, [str(HERE.parent), os.environ.get("PYTHONPATH")])
    return {
        **os.environ,
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": os.environ.get("PYTHONPYCACHEPREFIX", str(folder / "bytecode")),
        "PYTHONPATH": os.pathsep.join(paths),
        "RETICULATE_PYTHON": sys.executable,
        "R_LIBS": os.pathsep.join([str(folder / "library"), os.environ.get("R_LIBS", "")]),
        "MDLTABLE_DATA": str(data_folder().resolve()),
        **more,
    }


def install_r_package(folder: Path) -> None:
    """Put the checkout's R package in a library of the run's own."""
    (library := folder / "library").mkdir(exist_ok=True)
    command = ["R", "CMD", "INSTALL", "--no-docs", "-l", library, HERE.parents[1] / "r-wrapper"]
    subprocess.run(command, check=True, capture_output=True)


def input_folder(folder: Path, job: str, size: str) -> Path:
    """The folder of one input, written if need be, and clear of what the last call saved."""
    place = folder / job / size
    if not (place / "written").exists():
        place.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, "-m", "timing.session", place]
        subprocess.run(command, env=environment(folder), check=True)
        (place / "written").touch()
    shutil.rmtree(place / "out", ignore_errors=True)
    return place


def python_for(interface: str) -> str:
    """Our own Python or, if it lacks the rpy2 that is wanted, the one that is installed with R."""
    if interface == "rpy2" and not find_spec("rpy2") and (rscript := shutil.which("Rscript")):
        return str(Path(rscript).with_name("python"))
    return sys.executable


class Session:
    """A Python or R process that has run each call on the small input before it is timed."""

    def __init__(self, folder: Path, interface: str) -> None:
        self.command = [python_for(interface), "-m", "timing.session", "measure"]
        self.variables = environment(folder)
        if interface in ("r", "r_peers"):
            self.command = ["Rscript", HERE / "session.R"]
        elif interface == "profile":
            # The profiler sees only its own thread.
            self.command[-1], self.variables["MDLTABLE_THREADS"] = "profile", "1"
        self.start()

    def start(self) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        self.process = subprocess.Popen(self.command, env=self.variables, **pipes)
        self.warm: set[str] = set()

    def time(self, call: str, place: Path, limit: float) -> Timing:
        if call not in self.warm:
            self.warm.add(call)
            self.time(call, input_folder(place.parents[1], place.parent.name, "small"), 600)
        self.process.stdin.write(f"{place}\t{limit}\t{call}\n".encode())
        answer, late = self.process.stdout.readline(), False
        if answer == b"ready\n":
            # R's own time limit does not stop pratchet, so the whole session must go.
            late = not select.select([self.process.stdout], [], [], limit)[0]
            answer = b"" if late else self.process.stdout.readline()
        if answer:
            return json.loads(answer)
        self.process.kill()
        self.close()
        self.start()
        return {"seconds": limit, "stop": 0} if late else {"error": "the process died"}

    def close(self) -> None:
        self.process.communicate()


class CommandLine:
    """Whole processes, run again if they had to compile."""

    def __init__(self, folder: Path) -> None:
        self.variables = environment(folder)

    def time(self, call: str, place: Path, limit: float) -> Timing:
        command = [sys.executable, "-m", "mdltable", *call.split()]
        found, said = whole_process(command, place, self.variables)
        return whole_process(command, place, self.variables)[0] if "compiling" in said else found

    def close(self) -> None:
        pass


def whole_process(command: list, place: Path, variables: dict[str, str]) -> tuple[Timing, str]:
    """A command's time and peak memory, and what it wrote."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=place, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    said = process.stdout.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    found = {"seconds": time.perf_counter() - start, "mb": usage.ru_maxrss / 1024}
    return {"error": said[-300:]} if status else found, said


PRATCHET = """
words <- t(read.delim(commandArgs(TRUE), quote = "", colClasses = "character", na.strings = "",
  encoding = "latin1", check.names = FALSE))
words <- words[rowSums(!is.na(words)) > 0, ]
states <- apply(words, 2, function(locus) match(locus, unique(na.omit(locus))))
levels <- as.character(seq_len(max(states, na.rm = TRUE)))
states <- matrix(ifelse(is.na(states), "?", states), nrow(words), dimnames = list(rownames(words)))
data <- phangorn::phyDat(states, type = "USER", levels = levels, ambiguity = "?")
set.seed(1)
cat("", system.time(phangorn::pratchet(data, trace = 0))[[3]])
"""


def first_run(folder: Path) -> dict[str, Timing]:
    """Heinrichi from the command line with no kernel compiled, then again, and by pratchet."""
    heinrichi = data_folder().resolve() / "traditions" / "heinrichi_aligned.tsv"
    command = [sys.executable, "-m", "mdltable", "stemma", heinrichi]
    with tempfile.TemporaryDirectory() as cache:
        variables = environment(folder, NUMBA_CACHE_DIR=cache)
        first, second = (whole_process(command, folder, variables)[0] for _ in range(2))
    peer, said = whole_process(["Rscript", "-e", PRATCHET, heinrichi], folder, variables)
    return {
        "`mdltable stemma`, first run": first,
        "`mdltable stemma`, second run": second,
        "Rscript that reads the table and calls `pratchet`": peer,
        "the call to `pratchet` alone": {"seconds": float(said.split()[-1])},
    }
