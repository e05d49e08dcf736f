"""Run the project's checks, two at a time, building the environments that they need first."""

import argparse
import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from environments import CONDA, ROOT, VENV

LANES = 2
BUILD = "python scripts/environments.py"
R_OUTPUT = CONDA / "check"


@dataclass(frozen=True)
class Step:
    """A shell command, the steps that it waits for, and the environment whose Python it uses."""

    command: str
    needs: tuple[str, ...] = ()
    python: Path = VENV


# Of the steps that are ready, the first listed starts first. The long run that compiles the
# kernels leads; the linters fill the other core meanwhile; the rest then find the kernels cached.
STEPS = {
    "venv": Step(f"{shlex.quote(sys.executable)} scripts/environments.py create_venv"),
    "venv-packages": Step(f"{BUILD} fill_venv", ("venv",)),
    "conda": Step(f"{BUILD} create_conda", ("venv",)),
    "pytest": Step("python -m pytest -q -m 'not r'", ("venv-packages", "conda")),
    "conda-packages": Step(f"{BUILD} fill_conda", ("venv-packages", "conda")),
    "ruff": Step("ruff check . && ruff format --check .", ("venv-packages",)),
    "imports": Step("lint-imports", ("venv-packages",)),
    "mypy": Step("mypy", ("venv-packages",)),
    "r-install": Step("R CMD INSTALL r-wrapper", ("conda",)),
    "lintr": Step(
        """Rscript -e 'library(testthat)
                       lints <- c(lintr::lint_package("r-wrapper"), lintr::lint_dir("examples"))
                       invisible(lapply(lints, print))
                       quit(status = length(lints) > 0)'""",
        ("r-install",),
    ),
    "r-manual": Step("Rscript scripts/check_man.R", ("conda",)),
    # R CMD check exits with 0 after a warning, so its status line is read as well.
    "r-check": Step(
        f"""out={shlex.quote(str(R_OUTPUT))} && rm -rf "$out" && mkdir "$out" && cd "$out" &&
            R CMD build ../../r-wrapper &&
            export _R_CHECK_CRAN_INCOMING_REMOTE_=false _R_CHECK_SYSTEM_CLOCK_=false &&
            R CMD check --as-cran --no-manual --no-vignettes mdltable_*.tar.gz &&
            grep '^\\[ FAIL' mdltable.Rcheck/tests/testthat.Rout | tail -n 1 &&
            ! grep -q '^Status:.*WARNING' mdltable.Rcheck/00check.log""",
        ("conda-packages",),
        CONDA,
    ),
    "pytest-conda": Step(
        "python -m pytest -q -p no:cacheprovider", ("conda-packages", "r-install"), CONDA
    ),
    "testthat-pip": Step(
        """Rscript -e 'testthat::test_local("r-wrapper", "check", load_package = "installed")'""",
        ("venv-packages", "r-install"),
    ),
}


def run(name: str) -> bool:
    """Run a step, print its output in one piece, and say whether it passed."""
    step = STEPS[name]
    folders = [str(step.python / "bin"), str(CONDA / "bin"), os.environ["PATH"]]
    variables = {
        **os.environ,
        "PATH": os.pathsep.join(folders),
        "MDLTABLE_DATA": str((ROOT / os.environ.get("MDLTABLE_DATA", "../shared/data")).resolve()),
        "OPENBLAS_NUM_THREADS": "1",
        "RETICULATE_PYTHON": str(step.python / "bin" / "python"),
        "R_PROFILE_USER": str(ROOT / "scripts" / "offline.Rprofile"),
    }
    start = time.monotonic()
    done = subprocess.run(
        ["bash", "-c", step.command],
        cwd=ROOT,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    verdict = "FAILED" if done.returncode else "ok"
    print(f"== {name}: {verdict} in {time.monotonic() - start:.0f} s\n{done.stdout}", flush=True)
    return done.returncode == 0


def with_needs(names: list[str]) -> list[str]:
    """The steps and all that they wait for, in the order of `STEPS`."""
    wanted = {*names, *(need for name in names for need in with_needs(list(STEPS[name].needs)))}
    return [name for name in STEPS if name in wanted]


def run_all(names: list[str]) -> list[str]:
    """Run each step once its needs have passed. Return the steps that did not pass."""
    waiting, passed = list(names), set[str]()
    running: dict[Future[bool], str] = {}
    with ThreadPoolExecutor(LANES) as pool:
        while True:
            ready = [name for name in waiting if passed.issuperset(STEPS[name].needs)]
            for name in ready[: LANES - len(running)]:
                waiting.remove(name)
                running[pool.submit(run, name)] = name
            if not running:
                return [name for name in names if name not in passed]
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                name = running.pop(future)
                if future.result():
                    passed.add(name)


def main() -> None:
    """Run the steps named on the command line, or all."""
    parser = argparse.ArgumentParser(prog="scripts/test", description=__doc__)
    parser.add_argument("steps", nargs="*", help=f"any of: {', '.join(STEPS)} (default: all)")
    names = parser.parse_args().steps or list(STEPS)
    if unknown := [name for name in names if name not in STEPS]:
        parser.error(f"unknown steps: {', '.join(unknown)}")
    start = time.monotonic()
    if failed := run_all(with_needs(names)):
        sys.exit(f"Failed, or held up by a failure: {', '.join(failed)}")
    print(f"All checks passed in {time.monotonic() - start:.0f} s.")


if __name__ == "__main__":
    main()
