"""The two environments that the checks run in. Each is built once, and then only topped up.

`.venv` is Python from pip with the newest pandas. `.env-r` is Python from conda-forge with
pandas 2.2, beside R. They have the same Python and numba releases, so they share numba's cache
and each kernel is compiled once.
"""

import asyncio
import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
CONDA = ROOT / ".env-r"

R_PACKAGES = [
    *("ape", "arrow", "ggplot2", "phangorn", "reticulate", "tibble"),
    *("dplyr", "knitr", "lintr", "readr", "rmarkdown", "roxygen2", "testthat"),
]
CONDA_PACKAGES = [
    "pip",
    "graphviz",
    "qpdf",
    "rpy2",
    "r-base",
    *(f"r-{name}" for name in R_PACKAGES),
]
NEWEST_PYTHON_FOR_OLD_PANDAS = (3, 13)
CHECKERS = ("mypy", "ruff", "stubs", "types-", "import-linter")


def create_venv() -> None:
    """Make `.venv`, with just enough in it to build the other environment."""
    if not (VENV / "bin" / "python").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", VENV], check=True)
    pip_install(VENV, "py-rattler")


def fill_venv() -> None:
    """Install the project and its test tools in `.venv`."""
    install_project(VENV, requirements("test"))


def create_conda() -> None:
    """Make `.env-r`. Run with the Python of `.venv`, which has rattler."""
    from rattler import VirtualPackage, install, solve

    major, minor = min(sys.version_info[:2], NEWEST_PYTHON_FOR_OLD_PANDAS)
    specs = [*CONDA_PACKAGES, f"python {major}.{minor}.*", "r-base >=4.5"]
    # Conda environments hold absolute paths, so one that was moved is built again.
    receipt, order = CONDA / "built-from.txt", "\n".join([str(CONDA), *specs])
    if receipt.exists() and receipt.read_text(encoding="utf-8") == order:
        return
    shutil.rmtree(CONDA, ignore_errors=True)
    records = asyncio.run(solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect()))
    # graphviz registers its plug-ins in a link script.
    asyncio.run(install(records, CONDA, execute_link_scripts=True, show_progress=False))
    receipt.write_text(order, encoding="utf-8")
    os._exit(0)  # rattler's threads can abort an interpreter that is shutting down


def fill_conda() -> None:
    """Install the project in `.env-r`. Run with the Python of `.venv`, whose numba it copies."""
    install_project(CONDA, [*needed_by_tests(), "pandas==2.2.*", f"numba=={version('numba')}"])


def needed_by_tests() -> list[str]:
    """What it takes to run the tests, without the linters."""
    return [name for name in requirements("test") if not any(map(name.__contains__, CHECKERS))]


def requirements(extra: str) -> list[str]:
    """What the project needs with an extra. The project itself is never asked for by name."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = list(project["dependencies"])
    for name in project["optional-dependencies"][extra]:
        if name.startswith("mdltable["):
            for inner in name.removeprefix("mdltable[").removesuffix("]").split(","):
                wanted += requirements(inner.strip())
        else:
            wanted.append(name)
    return list(dict.fromkeys(wanted))


def install_project(prefix: Path, wanted: list[str]) -> None:
    """Install whatever is lacking, and leave the rest as it is."""
    pip_install(prefix, *wanted)
    where = "import importlib.util as u; print(u.find_spec('mdltable').origin)"
    found = subprocess.run([prefix / "bin" / "python", "-I", "-c", where], capture_output=True)
    if found.stdout.decode().strip() != str(ROOT / "mdltable" / "__init__.py"):
        pip_install(prefix, "--no-deps", "--editable", str(ROOT))


def pip_install(prefix: Path, *arguments: str) -> None:
    """Most installed modules are never imported, so none is byte-compiled ahead."""
    pip = [prefix / "bin" / "python", "-m", "pip", "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, *arguments], check=True)


if __name__ == "__main__":
    jobs = (create_venv, fill_venv, create_conda, fill_conda)
    {job.__name__: job for job in jobs}[sys.argv[1]]()
