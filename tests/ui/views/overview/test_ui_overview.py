from datetime import timedelta

from tests.builders import NOW, entry, rejections, task
from tests.ui.driver import opened
from tests.ui.runner_records import call


async def test_charts_fill_as_agents_work_and_lead_to_their_tasks(files):
    files.write([task("t1", "Cart totals", "review"), task("t2", "Refunds")])
    async with opened(files, size=(80, 24)) as ui:
        await ui.press("5")
        assert "100/100 ✓ healthy" in ui.pane("health")
        assert ui.pane("completions") == "No task has been completed yet."
        assert ui.pane("rejected") == "No task has been rejected."
        assert "Go to task" not in ui.footer

        files.write(
            [
                task("t1", "Cart totals", "completed", audit=[entry("review", "completed", approved=True)]),
                task("t2", "[/]Refunds\x1b]0;x\x07", "review", audit=rejections("a", "b", "c")),
                *(task(f"s{n}", f"Stuck {n}", "blocked") for n in range(12)),
            ]
        )
        await ui.sees("55/100 ▲ critical")
        assert "1 in 7 days" in ui.text
        assert "\x1b" not in ui.text
        await ui.press("G")
        assert "No stale disputes" in ui.pane("health")
        await ui.press("g", "j")
        assert "55/100" in ui.pane("health")
        await ui.press("enter")
        assert (ui.app.main.view_name, ui.cursor_id) == ("tasks", "s1")

        await ui.press("5", "tab", "tab", "tab", "enter")
        assert (ui.app.main.view_name, ui.cursor_id) == ("tasks", "t2")

        await ui.press("5", "tab")
        assert "page 2 of 2" in ui.text
        assert "50% of 2 tasks" in ui.text
        assert "no cost or tokens" in ui.pane("cost")
        await ui.resize(200, 50)
        assert "55/100" in ui.text
        assert "page 2" not in ui.text
        await ui.press("+")
        assert "Time in status" in ui.text
        assert "Health" not in ui.text


async def test_our_own_calls_are_charted_by_model_day_and_task(files):
    calls = [call(seconds=1), call(days=3, model="haiku", cost=2)]
    async with opened(files.write([task("a", calls=calls)])) as ui:
        await ui.press("5")
        await ui.sees("$2.25 in 2 calls")
        earlier = (NOW - timedelta(days=3)).astimezone()
        assert " ".join(word for word in ui.pane("cost").split() if word[0] not in "━╸") == (
            f"By model haiku $2.00 opus $0.25 By day today $0.25 {earlier:%b} {earlier.day} $2.00 "
            "Costliest tasks Task a $2.25"
        )
