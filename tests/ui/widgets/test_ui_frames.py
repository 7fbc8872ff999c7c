"""Frames that are held back and pages that are laid out ahead leave nothing stale on screen."""

import threading

import pytest

from steroids_tui.ui.input import typeahead
from steroids_tui.ui.views.tasks import detail
from steroids_tui.ui.widgets.text_pane import paragraphs, remark
from tests.builders import task
from tests.formats.conftest import Specimen
from tests.formats.rover_project import task_folder
from tests.ui.driver import DEADLINE, opened, until

pytestmark = pytest.mark.every_frame


async def test_what_is_drawn_while_a_frame_is_held_reaches_the_terminal_afterwards(files, monkeypatch):
    monkeypatch.setattr(typeahead, "_LONGEST_HOLD", DEADLINE)
    async with opened(files.write([task("a")]), size=(80, 24)) as ui:
        app, sent, display = ui.app, [], ui.app._display

        def record(screen, update):
            if update is not None and not app._batch_count:
                sent.append(update.render_segments(app.console))
            display(screen, update)

        monkeypatch.setattr(app, "_display", record)
        await ui.press("?")
        sent.clear()
        with app.batch_update():
            app.screen._compositor._dirty_regions.add(app.screen.region)
            app.screen._compositor_refresh()
        await ui.settle()
        assert "Keys" in "".join(sent)

        # An agent's change behind the dialog, in the moment when a key is being handled.
        released = threading.Event()

        async def key():
            app.main.tasks.detail.show(lambda styles, width: released.wait(DEADLINE) and [])

        app.typeahead.put(key)
        await until(lambda: app._batch_count)
        app.main._footer.refresh()
        await until(lambda: app.main._dirty_widgets and not app.main.message_queue_size)
        released.set()
        await until(lambda: not app.main._dirty_widgets)


async def test_a_page_laid_out_ahead_catches_up_with_its_spec_and_outlasts_an_older_one(files, monkeypatch):
    monkeypatch.setattr(detail, "_FRESH_SECONDS", DEADLINE)
    spec = files.write([task(key, sourceFile="SPEC.md") for key in "abc"]).root / "SPEC.md"
    spec.write_text("First draft")
    async with opened(files) as ui:
        view = ui.app.main.tasks
        await ui.press("j")
        spec.write_text("Second draft")
        view.reread()
        await ui.press("j")
        view.reread()
        await ui.settle()
        assert ui.cursor_id == "c" and "Second draft" in ui.pane("detail")

        begun, released = threading.Event(), threading.Event()

        def slow_lines():
            begun.set()
            released.wait(DEADLINE)
            return [[("Older", "")]]

        view.audit.show(paragraphs(slow_lines), "c")
        await until(begun.is_set)
        view.audit.show_laid_out(remark("Newer"), "c", view.audit.layout_job(remark("Newer"))())
        released.set()
        await ui.settle()
        assert ui.pane("audit") == "Newer"


async def test_a_plan_that_an_agent_writes_shows_though_its_task_is_the_same(tmp_path, request):
    specimen = Specimen("rover", tmp_path / "shop")
    request.addfinalizer(specimen.close)
    async with opened(specimen, read_only=True, size=(160, 70)) as ui:
        ui.app.main.tasks.reveal("9")
        await ui.settle()
        (plan,) = task_folder(specimen.root, "9").rglob("plan.md")
        plan.write_text("Measure the pontoon")
        ui.app.main.tasks.reread()
        await ui.sees("Measure the pontoon")
