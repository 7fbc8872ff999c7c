"""The modules and classes of the interface, for the tests that check its structure."""

import inspect
import pkgutil
from importlib import import_module

from steroids_tui import ui


def ui_modules():
    return [import_module(found.name) for found in pkgutil.walk_packages(ui.__path__, f"{ui.__name__}.")]


def classes_of(module):
    return [
        one for one in vars(module).values() if inspect.isclass(one) and one.__module__ == module.__name__
    ]
