import pytest

from tests.builders import entry, task
from tests.cli.processes import on_terminal

QUESTION = "[y/N] "


@pytest.mark.parametrize(("keys", "code"), [("y\n", 0), ("\n", 1), ("\x04", 1), ("\x03", 130)])
def test_only_a_yes_deletes(shop, keys, code):
    with on_terminal(shop, "tasks", "delete", "refund") as terminal:
        terminal.wait_for(f"Delete “Refund an order” and its history? {QUESTION}")
        terminal.type(keys)
        ended, shown = terminal.finish()
    assert (ended, "t4" in shop.column("id")) == (code, code != 0)
    assert "Traceback" not in shown


def test_others_can_write_while_it_asks_and_the_yes_does_not_cover_their_work(cli, shop):
    with on_terminal(shop, "tasks", "delete", "t4") as terminal:
        terminal.wait_for(QUESTION)
        assert cli("tasks", "update", "t4", "--status", "review", "--model", "coder").code == 0
        terminal.type("y\n")
        code, shown = terminal.finish()
    assert (code, "changed meanwhile" in shown) == (1, True)
    assert shop.task("t4")["status"] == "review"


def test_a_section_that_was_filled_while_it_asked_is_spared(cli, shop):
    cli("sections", "add", "Empty")
    with on_terminal(shop, "sections", "delete", "Empty") as terminal:
        terminal.wait_for(QUESTION)
        cli("tasks", "add", "New", "--section", "Empty")
        terminal.type("y\n")
        assert terminal.finish()[0] == 1
    assert shop.read()["sections"][-1]["name"] == "Empty"


def test_a_dry_run_does_not_ask(shop):
    with on_terminal(shop, "tasks", "delete", "t4", "--dry-run") as terminal:
        assert terminal.finish() == (0, "[dry run] Deleted “Refund an order”.\n")


@pytest.mark.parametrize(
    ("flags", "variables", "coloured"),
    [([], {}, True), (["--no-color"], {}, False), ([], {"NO_COLOR": "1"}, False)],
)
def test_a_table_fits_the_terminal_and_has_colour_unless_refused(files, flags, variables, coloured):
    files.write([task("1", "A long title " * 9, "review", audit=[entry("pending", "review")])])
    with on_terminal(files, "tasks", "--status", "all", *flags, columns=40, **variables) as terminal:
        code, shown = terminal.finish()
    assert (code, "…" in shown, "\x1b[" in shown) == (0, True, coloured)
    assert coloured or max(map(len, shown.splitlines())) == 40
