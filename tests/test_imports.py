"""Imports follow the pipeline, and pyproject.toml declares just what the package imports."""

import ast
import re
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "mdltable"
MODULES = sorted(PACKAGE.rglob("*.py"))

# A part may import from itself and from the rows above its own.
LAYERS = [
    {"arrays", "collector", "errors", "version"},
    {"atomic", "limits", "parallel"},
    {"kernel_cache"},
    {"jit"},
    {"table"},
    {"cleaning", "codes", "readers", "simulate"},
    {"search"},
    {"results"},
    {"clusters", "collating", "similarity", "stemmata"},
    {"plots"},
    {"datasets", "exports", "sklearn"},
    {"accessor", "r"},
    {"__init__", "cli"},
    {"__main__"},
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}


def part_of(module):
    return Path(module.relative_to(PACKAGE).parts[0]).stem


def imported(module, lazy):
    """Dotted names that a module imports on loading or, if `lazy`, anywhere."""
    tree = ast.parse(module.read_text(encoding="utf-8"))
    for node in ast.walk(tree) if lazy else tree.body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def libraries():
    tops = {name.partition(".")[0] for module in MODULES for name in imported(module, lazy=True)}
    return tops - sys.stdlib_module_names - {"mdltable"}


def distribution(name):
    return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")


@pytest.fixture(scope="module")
def project():
    return tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def test_no_import_runs_backwards():
    backwards = [
        f"{module.relative_to(PACKAGE)} imports {name}"
        for module in MODULES
        for name in imported(module, lazy=False)
        if name.startswith("mdltable.")
        if (part := name.split(".")[1]) != part_of(module)
        if DEPTH[part] >= DEPTH[part_of(module)]
    ]
    assert backwards == []


def test_only_the_public_names_and_the_commands_read_files():
    users = {
        part_of(module)
        for module in MODULES
        if any(name.startswith("mdltable.readers") for name in imported(module, lazy=True))
    }
    assert users == {"__init__", "cli", "collating", "datasets", "r", "readers"}


def test_every_dependency_is_imported(project):
    required = set(map(distribution, project["dependencies"]))
    assert required - set(map(distribution, libraries())) == set()


def test_every_import_is_declared(project):
    extras = project["optional-dependencies"]
    optional = [each for extra in extras.keys() - {"test"} for each in extras[extra]]
    declared = set(map(distribution, project["dependencies"] + optional))
    assert set(map(distribution, libraries())) - declared == set()
