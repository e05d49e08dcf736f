import errno
import importlib
import subprocess
import sys
from pathlib import Path

import numba
import pytest

SOURCES = {
    "constants": "FACTOR = 2\nOFFSET = 100\nUNUSED = 0\n",
    "inner": """
from collections import namedtuple
from mdltable.jit import kernel
from little.constants import FACTOR

Pair = namedtuple("Pair", "first second")

@kernel
def scaled(x):
    return FACTOR * x
""",
    "outer": """
from mdltable.jit import kernel
from little import constants
from little.inner import scaled

@kernel
def total(pair):
    return scaled(pair.first) + constants.OFFSET
""",
}


class Package:
    """A package of kernels that is imported anew for each call, as by a new process."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for name, source in SOURCES.items():
            (folder / f"{name}.py").write_text(source)

    def edit(self, name, old, new):
        path = self.folder / f"{name}.py"
        path.write_text(path.read_text().replace(old, new))

    def call(self):
        """The answer, and whether it came from the cache."""
        try:
            total = importlib.import_module("little.outer").total
            return total(sys.modules["little.inner"].Pair(3, 4)), bool(total.stats.cache_hits)
        finally:
            for name in [name for name in sys.modules if name.split(".")[0] == "little"]:
                del sys.modules[name]


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.delenv("MDLTABLE_NO_CACHE", raising=False)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    package = Package(tmp_path / "little")
    monkeypatch.syspath_prepend(tmp_path)
    assert package.call() == (106, False)
    return package


@pytest.mark.parametrize(
    ("name", "old", "new", "answer"),
    [
        ("inner", "FACTOR * x", "FACTOR + x", 105),
        ("inner", "first second", "second first", 108),
        ("constants", "FACTOR = 2", "FACTOR = 5", 115),
        ("constants", "OFFSET = 100", "OFFSET = 200", 206),
    ],
)
def test_a_change_in_another_file_is_compiled(package, name, old, new, answer):
    package.edit(name, old, new)
    assert package.call() == (answer, False)
    assert package.call() == (answer, True)


def test_a_change_that_the_kernel_cannot_see_is_not(package):
    package.edit("constants", "UNUSED = 0", "UNUSED = 1")
    package.edit("outer", "@kernel", "# A comment.\n@kernel")
    assert package.call() == (106, True)


@pytest.mark.parametrize("damage", [lambda b: b[:99], lambda b: b[:999] + b"?!" + b[1001:]])
def test_a_damaged_cache_is_mended(package, damage):
    for path in package.folder.rglob("*.nbc"):
        path.write_bytes(damage(path.read_bytes()))
    assert package.call() == (106, False)
    assert package.call() == (106, True)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_cache_that_cannot_be_written_is_done_without(package, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, "refused")

    package.edit("constants", "FACTOR = 2", "FACTOR = 5")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", refuse)
        assert package.call() == (115, False)
    assert package.call() == (115, False)


def test_a_new_process_loads_the_compiler_only_for_kernels_that_need_it(package):
    (package.folder / "hashed.py").write_text(
        "from mdltable.jit import kernel\n@kernel\ndef hashed(text):\n    return hash(text)\n"
    )
    program = f"""
import sys
sys.path.append({str(package.folder.parent)!r})
from little import hashed, inner, outer
print(outer.total(inner.Pair(3, 4)), "numba.np.arraymath" in sys.modules)
print(hashed.hashed("a long text") == hash("a long text"), len(hashed.hashed.stats.cache_hits))
"""
    printed = [subprocess.check_output([sys.executable, "-c", program], text=True) for _ in "12"]
    assert printed == ["106 False\nTrue 0\n", "106 False\nTrue 1\n"]
