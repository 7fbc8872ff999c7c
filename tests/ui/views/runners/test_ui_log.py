"""The log pane."""

from contextlib import asynccontextmanager

from tests.builders import task
from tests.ui.driver import opened
from tests.ui.runner_records import log_of, record, runner


def append(text):
    with log_of("one").open("a") as file:
        file.write(text)


def numbered(start, end):
    return "".join(f"line-{number}.\n" for number in range(start, end))


@asynccontextmanager
async def in_the_log(files, last_words, size=(80, 24)):
    record(runner("one", files.root))
    async with opened(files.write([task("a")]), size=size) as ui:
        await ui.press("R", "l")
        await ui.sees(last_words)
        yield ui


async def test_scrolling_up_pauses_even_through_a_flood_and_g_resumes(files):
    append(numbered(0, 100))
    async with in_the_log(files, "line-99.") as ui:
        await ui.press("k")
        paused = ui.pane("log")
        assert paused.endswith("line-98.")
        append(numbered(100, 30_100))
        await ui.sees("paused, 30,000 new lines")
        assert ui.pane("log") == paused

        await ui.press("g")
        assert ui.pane("log").startswith("line-0.")
        await ui.press("G")
        append("the end\n")
        await ui.sees("the end")
        assert "Log · following" in ui.text


async def test_search_goes_from_match_to_match_through_colours(files):
    append(f"first \x1b[31mErr\x1b[0mor\n{numbered(0, 50)}second error\n{numbered(50, 99)}")
    async with in_the_log(files, "line-98.", (160, 40)) as ui:
        await ui.press("/", *"ERROR", "enter")
        assert "second error" in ui.pane("log")
        await ui.press("n")
        assert "first Error" in ui.pane("log")
        await ui.press("n")
        assert "no other match" in ui.text
        await ui.press("N")
        assert "second error" in ui.pane("log")
        await ui.press("/", "x")
        assert "no match" in ui.text


async def test_long_lines_wrap_or_not_and_only_colours_get_through(files):
    append(f"\x1b]0;title\x07\x1b[2J[/]\x1b[32mgreen\x1b[0m {'語' * 60} tail\n")
    async with in_the_log(files, "tail") as ui:
        assert ui.pane("log").startswith("[/]green 語")
        styles = {part.text: part.style for part in ui.app.screen.query_one("#log").draw_line(0, 80)}
        assert styles["green"].color.number == 2
        await ui.press("w")
        assert "tail" not in ui.text


async def test_the_log_follows_the_cursor_and_waits_for_a_missing_file(files):
    async with in_the_log(files, "one.log does not exist") as ui:
        append("hello from one\n")
        await ui.sees("hello from one")
        log_of("two").write_text("hello from two\n")
        record(runner("one", files.root), runner("two", files.root))
        await ui.sees("● two")
        await ui.press("h", "j")
        await ui.sees("hello from two")
        assert "from one" not in ui.text
        await ui.resize(20, 5)
        await ui.press("l", "k", "w", "G", "+")
        await ui.resize(80, 24)
        assert "hello from two" in ui.text
