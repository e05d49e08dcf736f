import os
import subprocess
import sys

import pytest

PROGRAM = """
import sys
import pandas as pd
import mdltable

assert not {"matplotlib", "rpy2", "networkx", "lxml", "xarray"} & set(sys.modules)
print("imported", file=sys.stderr)
print(pd.DataFrame([["a", None]]).mdl.coverage().item())
"""
NOTICE = "mdltable: compiling kernels; later runs reuse them."


@pytest.fixture
def run(tmp_path):
    """Runs the program with a cache of its own, and returns the lines of its standard error."""

    def run_program(**variables):
        environment = (
            os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "TQDM_DISABLE": "1"} | variables
        )
        done = subprocess.run(
            [sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True
        )
        assert done.stdout == "0.5\n", done.stderr
        return done.stderr.splitlines()

    return run_program


def test_kernels_compile_on_first_use_with_one_notice_and_never_again(run):
    assert run() == ["imported", NOTICE]
    assert run() == ["imported"]


def test_the_cache_can_be_turned_off(run, tmp_path):
    assert run(MDLTABLE_NO_CACHE="1") == ["imported", NOTICE]
    assert not list(tmp_path.iterdir())
