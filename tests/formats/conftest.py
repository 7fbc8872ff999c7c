from importlib import import_module

import pytest

from steroids_tui.project import Project
from tests.builders import NOW, TESTER
from tests.cli.conftest import Cli

MODULES = {"steroids-json": "json", "steroids-sqlite": "sqlite", "rover": "rover", "ralph-team": "ralph"}


class Specimen:
    """A project in one of the formats, changed behind the product's back as its own tool would."""

    def __init__(self, name, root, now=NOW):
        self.name, self.root, self._now = name, root, now
        self._module = import_module(f"tests.formats.{MODULES[name]}_project")
        self._opened = []
        root.mkdir(exist_ok=True)
        self._module.build(root, now)

    def open(self, **options):
        self._opened.append(
            Project.open(self.root, **{"actor": TESTER, "clock": lambda: self._now} | options)
        )
        return self._opened[-1]

    def close(self):
        for project in self._opened:
            project.close()

    def move_on(self):
        return self._module.move_on(self.root)

    def spoil_one(self):
        self._module.spoil_one(self.root)


@pytest.fixture(params=MODULES)
def specimen(request, tmp_path):
    made = Specimen(request.param, tmp_path / "shop")
    yield made
    made.close()


@pytest.fixture
def command(tmp_path, capsys, monkeypatch):
    """Runs commands in the specimen's folder."""
    (tmp_path / "shop").mkdir(exist_ok=True)
    monkeypatch.chdir(tmp_path / "shop")
    return Cli(capsys)
