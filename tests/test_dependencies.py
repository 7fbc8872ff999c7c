import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions


def normalized(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def imported_packages(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_import_is_a_declared_dependency(pytestconfig):
    project = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text())["project"]
    lines = [*project["dependencies"], *project["optional-dependencies"]["mcp"]]
    declared = {normalized(re.match(r"[\w.-]+", line)[0]) for line in lines}
    imported = set(imported_packages(pytestconfig.rootpath / "steroids_tui"))
    providers = packages_distributions()
    undeclared = {
        name
        for name in imported - sys.stdlib_module_names - {"steroids_tui"}
        if declared.isdisjoint(map(normalized, providers.get(name, ())))
    }
    assert "textual" in imported
    assert not undeclared
