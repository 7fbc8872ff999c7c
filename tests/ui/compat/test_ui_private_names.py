"""Textual's private names change without notice, so only `ui/compat/` may use them."""

import ast
import inspect
from functools import cache

import pytest

from tests.ui.sources import classes_of, ui_modules

OUTSIDE_COMPAT = [module for module in ui_modules() if "compat" not in module.__name__.split(".")]


@pytest.fixture(autouse=True, scope="module")
def _forget_the_trees():
    yield
    all_nodes_of.cache_clear()


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


@cache
def all_nodes_of(thing):
    """A module is parsed once: `inspect` would parse it again for each of its classes."""
    if inspect.ismodule(thing):
        return list(ast.walk(ast.parse(inspect.getsource(thing))))
    classes = nodes_of(inspect.getmodule(thing), ast.ClassDef)
    return list(ast.walk(next(node for node in classes if node.name == thing.__name__)))


def nodes_of(thing, *kinds):
    return [node for node in all_nodes_of(thing) if isinstance(node, kinds)]


def is_on_self(attribute):
    return ast.unparse(attribute.value) in ("self", "super()")


@cache
def private_names_of(kind):
    """Those that the class defines, or that its code reaches for on `self`."""
    used = (node.attr for node in nodes_of(kind, ast.Attribute) if is_on_self(node))
    defined = (name for name, member in vars(kind).items() if inspect.isfunction(member))
    assigned = (node.id for node in nodes_of(kind, ast.Name) if node.id in vars(kind))
    return frozenset(filter(is_private, [*used, *defined, *assigned]))


def borrowed_names(module):
    found = set()
    for node in nodes_of(module, ast.Import, ast.ImportFrom):
        for path in (f"{getattr(node, 'module', '')}.{alias.name}".strip(".") for alias in node.names):
            if path.startswith("textual") and any(map(is_private, path.split("."))):
                found.add(path)
    # Another object's private attribute may be Textual's, and is in any case not ours to use.
    attributes = (node for node in nodes_of(module, ast.Attribute) if not is_on_self(node))
    found |= {node.attr for node in attributes if is_private(node.attr)} - {"_replace"}
    for kind in classes_of(module):
        for base in (base for base in kind.__mro__ if base.__module__.startswith("textual.")):
            found |= private_names_of(kind) & private_names_of(base)
    return found


def test_no_private_name_is_used_outside_compat():
    assert {module.__name__: names for module in OUTSIDE_COMPAT if (names := borrowed_names(module))} == {}


@pytest.mark.parametrize(
    ("name", "borrowed"),
    [("app", {"_display", "_batch_count"}), ("driver", {"textual._xterm_parser.XTermParser", "_file"})],
)
def test_the_check_finds_those_in_compat(name, borrowed):
    (module,) = (one for one in ui_modules() if one.__name__.endswith(f".compat.{name}"))
    assert borrowed <= borrowed_names(module)
