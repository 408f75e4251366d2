"""Holds requirements.txt to what the code imports."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from tests.support.cli import ROOT


def imports():
    """Pairs of the part of webcrawl/ that imports, and the module that it imports."""
    for path in (ROOT / "webcrawl").rglob("*.py"):
        part = path.relative_to(ROOT / "webcrawl").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((part, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module == "webcrawl":
                yield from ((part, f"webcrawl.{a.name}") for a in node.names if a.name != "__version__")
            elif isinstance(node, ast.ImportFrom):
                yield part, node.module


def test_what_is_required_is_what_is_imported():
    def names(requirements):
        return {
            re.match(r"[\w.-]+", line)[0].lower().replace("_", "-") for line in requirements if line[0] != "#"
        }

    extras = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"][
        "optional-dependencies"
    ]
    optional = names(
        line for name in extras.keys() - {"test", "benchmark", "training"} for line in extras[name]
    )
    modules = {module.partition(".")[0] for _, module in imports()} - sys.stdlib_module_names
    modules -= {"webcrawl", "compression"}  # Python 3.14 has the second built in
    distributions = packages_distributions()
    imported = names(distributions[module][0] for module in modules) | {"uvloop"}  # which a setting names
    assert imported - optional == names((ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines())
