"""Run the tests with every dependency at the lowest release that pyproject.toml allows.

Run it with the oldest Python that the project allows, after scripts/test has built `.env-r`,
which lends R and Graphviz. Arguments go to pytest.
"""

import os
import subprocess
import sys
import sysconfig

from environments import CONDA, ROOT, install_project, needed_by_tests, requirements

LOWEST = ROOT / ".env-lowest"


def main() -> None:
    """Build or top up `.env-lowest`, and exit with pytest's status."""
    if not (python := LOWEST / "bin" / "python").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", LOWEST], check=True)
    folders = [str(LOWEST / "bin"), str(CONDA / "bin"), os.environ["PATH"]]
    os.environ["PATH"] = os.pathsep.join(folders)
    wanted = dict.fromkeys([*needed_by_tests(), *requirements("r")])
    install_project(LOWEST, [name.replace(">=", "==") for name in wanted])
    # rpy2 from pip does not know where conda keeps R's libraries. This Python's own come first, or
    # it would load conda's libpython.
    libraries = sysconfig.get_config_var("LIBDIR"), CONDA / "lib" / "R" / "lib", CONDA / "lib"
    variables = os.environ | {
        "LD_LIBRARY_PATH": os.pathsep.join(map(str, libraries)),
        "OPENBLAS_NUM_THREADS": "1",
        "RETICULATE_PYTHON": str(python),
        "R_PROFILE_USER": str(ROOT / "scripts" / "offline.Rprofile"),
    }
    pytest = [python, "-m", "pytest", "-q", *sys.argv[1:]]
    sys.exit(subprocess.run(pytest, cwd=ROOT, env=variables).returncode)


if __name__ == "__main__":
    main()
