"""pyproject.toml declares just what the package imports."""

import ast
import re
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "mdltable"
MODULES = sorted(PACKAGE.rglob("*.py"))


def imported(module):
    for node in ast.walk(ast.parse(module.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def libraries():
    tops = {name.partition(".")[0] for module in MODULES for name in imported(module)}
    return tops - sys.stdlib_module_names - {"mdltable"}


def distribution(name):
    return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")


@pytest.fixture(scope="module")
def project():
    return tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def test_every_dependency_is_imported(project):
    required = set(map(distribution, project["dependencies"]))
    assert required - set(map(distribution, libraries())) == set()


def test_every_import_is_declared(project):
    extras = project["optional-dependencies"]
    optional = [each for extra in extras.keys() - {"test"} for each in extras[extra]]
    declared = set(map(distribution, project["dependencies"] + optional))
    assert set(map(distribution, libraries())) - declared == set()
