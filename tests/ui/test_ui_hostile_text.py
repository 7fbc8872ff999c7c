import json

from rich.cells import cell_len

from tests.builders import dispute, entry, lock, section, task
from tests.repository import Repository
from tests.ui.driver import opened

HOSTILE = "[/][@click=app.quit]漢字\x1b]0;x\x07\x1b[2J\x9b\n\ud800\u202e"
SHOWN = "[/][@click=app.quit]漢字"
# The keys that bring something on screen, and last the one that leaves it.
TOUR = [
    *([key, "escape"] for key in "ex!smdP<"),
    ["n", "escape"],
    ["j", "escape"],
    ["s", "p", "escape"],
    ["k", "*", "a", "escape"],
    ["escape", "h", "j", "e", "escape"],
    ["d", "escape"],
    ["escape", "g", "enter", "escape"],
    ["2", "e", "escape"],
    ["c", "escape"],
    ["3", "1"],
]


async def test_outside_text_stays_text_in_every_pane_and_dialog(files):
    text, huge = HOSTILE, HOSTILE + "x" * (1 << 20)
    encodable = HOSTILE.replace("\ud800", "")
    trail = [entry(text, "review", by=huge[:5000], approved=False, notes=text)]
    planning = {"dependsOn": [text, huge], "origin": {"file": text, "id": huge}}
    tasks = [
        task("t-1", huge, "review", "s", description=text, sourceFile="S.md", audit=trail, **planning),
        task(text, text, text, "s", sourceFile=text, lock=lock(huge[:5000]), hold=huge),
        {"title": text},
    ]
    positions = dict.fromkeys(("reason", "coderPosition", "reviewerPosition", "createdBy", "type"), text)
    files.write()
    files.tasks_path.write_text(json.dumps({"sections": [section("s", text)], "tasks": tasks}))
    files.disputes_path.write_text(json.dumps([dispute("d", text, **positions)]))
    Repository(files.root).commit(f"t-1 {encodable}", {"S.md": encodable, encodable[3:]: encodable})

    async with opened(files) as ui:
        for *keys, leave in TOUR:
            await ui.press(*keys)
            lines = ui.lines
            assert SHOWN in "".join(lines) or keys == ["P"], keys
            assert all(line.isprintable() and cell_len(line) == 160 for line in lines), keys
            await ui.press(leave)

        await ui.press("g", "e", "tab", "x", "enter", "a")
        assert SHOWN in ui.notice and ui.notice.isprintable()
        assert "✓ approved" in ui.pane("audit") and "↩ rejected" in ui.pane("audit")
    assert [files.task("t-1")[key] for key in ("title", "description", "sourceFile")] == [huge, text, "S.mdx"]
