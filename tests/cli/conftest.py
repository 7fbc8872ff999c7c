import json
from typing import NamedTuple

import pytest

from steroids_tui.cli.main import main
from tests.builders import dispute, lock, rejections, section, task


class Ended(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def envelope(self):
        return json.loads(self.out)


class Cli:
    """Runs commands in this process, from the project's folder."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *words):
        return Ended(main([str(word) for word in words]), *self._capsys.readouterr())

    def data(self, *words):
        ended = self("--json", *words)
        assert (ended.code, ended.err) == (0, ""), ended
        return ended.envelope["data"]

    def failure(self, *words):
        """The exit code and the error code."""
        ended = self("--json", *words)
        assert ended.err == ""
        return ended.code, ended.envelope["error"]["code"]

    def listed(self, *words):
        return [one["id"] for one in self.data("tasks", "list", *words)["tasks"]]


@pytest.fixture
def cli(files, home, capsys, monkeypatch):
    monkeypatch.chdir(files.root)
    return Cli(capsys)


@pytest.fixture
def shop(files):
    return files.write(
        [
            task("t1", "Cart totals", "completed", "checkout-section"),
            task("t2", "Discount codes", "review", "checkout-section", audit=rejections("Codes stack")),
            task("t3", "Card form", "in_progress", "checkout-section", lock=lock()),
            task("t4", "Refund an order", description="Café vouchers too"),
            task("t5", "Search by name", section="catalogue-section"),
            task("t6", "Product photos", "review", "catalogue-section"),
        ],
        [section("checkout-section", "Checkout"), section("catalogue-section", "Catalogue")],
        [dispute("d1", "t6", coderPosition="PNG is enough")],
    )
