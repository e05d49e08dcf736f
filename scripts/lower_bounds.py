"""Run the tests with every dependency at the lowest release that pyproject.toml allows.

Run it with the oldest Python that the project allows, after scripts/test has built `.env-r`,
which lends Graphviz. Arguments go to pytest. The tests that need R are left out.
"""

import os
import subprocess
import sys

from environments import CONDA, ROOT, install_project, needed_by_tests

LOWEST = ROOT / ".env-lowest"


def main() -> None:
    """Build or top up `.env-lowest`, and exit with pytest's status."""
    if not (python := LOWEST / "bin" / "python").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", LOWEST], check=True)
    install_project(LOWEST, [name.replace(">=", "==") for name in needed_by_tests()])
    folders = [str(LOWEST / "bin"), str(CONDA / "bin"), os.environ["PATH"]]
    variables = os.environ | {"PATH": os.pathsep.join(folders), "OPENBLAS_NUM_THREADS": "1"}
    pytest = [python, "-m", "pytest", "-q", "-m", "not r", *sys.argv[1:]]
    sys.exit(subprocess.run(pytest, cwd=ROOT, env=variables).returncode)


if __name__ == "__main__":
    main()
