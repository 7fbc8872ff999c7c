from tests.builders import ago, dispute, rejections, task
from tests.ui.driver import opened


async def test_disputes_are_listed_completed_and_resolved_each_way(files):
    disputes = [
        dispute("done", "d", status="resolved", resolution="coder"),
        dispute("first", "a", coderPosition="It is fine"),
        dispute("stale", "b", createdAt=ago(days=9)),
        dispute("last", "c", createdAt=ago(hours=1)),
    ]
    files.write([task(key, status="review", audit=rejections("Too slow")) for key in "abcd"], [], disputes)
    async with opened(files) as ui:
        await ui.press("a")
        assert "Resolve the dispute instead" in ui.notice
        await ui.press("!")
        assert ui.pane("disputes").startswith("▲ Task b approach major stale 9d ▲ Task a approach major open")
        assert "3 open, 1 resolved" in ui.text
        assert "Too slow" in ui.pane("case")
        await ui.press("enter", "escape", "e", *"Not so", "enter")
        assert (ui.pane("coder"), ui.pane("reviewer")) == ("It is fine", "Not so")

        await ui.press("c", "enter", "d", "enter")
        assert "needs notes" in ui.prose
        await ui.press(*"Split", "enter", "x", "enter")
        assert files.column("status") == ["completed", "in_progress", "in_progress", "review"]
        assert [one["resolution"] for one in files.disputes()] == ["coder", "coder", "reviewer", "custom"]
        assert "Split" in (files.root / "dispute.md").read_text()
        for key in "cxde":
            await ui.press(key)
            assert (ui.notice, ui.has_dialog) == ("This dispute is resolved already.", False)


async def test_a_minor_dispute_is_only_logged_and_a_major_one_holds_its_task(files):
    async with opened(files.write([task("a", status="review")])) as ui:
        await ui.press("!", *"style", "tab", "right", "enter")
        assert "a Approve" in ui.footer
        await ui.press("!", *"scope", "tab", "tab", *"Mine", "enter")

        logged = [(one["type"], one["reason"], one.get("coderPosition") or "") for one in files.disputes()]
        assert logged == [("minor", "style", ""), ("major", "scope", "Mine")]
        assert "Held by a dispute" in ui.pane("detail") and "Press ! to decide." in ui.pane("detail")
        assert files.column("status") == ["review"]


async def test_a_question_is_answered_and_a_failed_review_is_tried_again(files):
    question = "Which card? " + "\n".join(f"- Choice {n}" for n in range(30))
    disputes = [
        dispute(
            "gave-up", "a", type="system", reason="3 calls of the reviewer failed", createdAt=ago(days=9)
        ),
        dispute("asked", "b", type="question", reason=question),
    ]
    files.write([task("a", status="review"), task("b", status="in_progress")], [], disputes)
    async with opened(files, size=(80, 24)) as ui:
        await ui.press("2")
        assert ui.pane("disputes").startswith("? Task b")
        assert "Q Answer" in ui.footer and "For coder" not in ui.footer and "Retry" not in ui.footer
        await ui.press("enter")
        assert "For coder" not in ui.footer
        await ui.press("escape", "c", "enter")
        assert "Which card?" in ui.text and "A question needs an answer" in ui.prose
        assert "pgdn More" in ui.text
        await ui.press(*["pagedown"] * 4)
        assert "Choice 29" in ui.text
        await ui.press(*"The first", "enter")
        assert ui.notice.startswith("Answered the question on “Task b”")

        assert "What happened" in ui.text and "No position" not in ui.text
        assert "review failed stale" in ui.pane("disputes")
        assert ui.pane("coder") == "3 calls of the reviewer failed"
        assert ui.pane("reviewer").startswith("ctrl+t Go on to the review d Tell the coder")
        assert ui.footer.index("Retry") < ui.footer.index("For coder")
        await ui.press("ctrl+t")
        assert files.column("status") == ["review", "in_progress"]
        assert [one["resolutionNotes"] for one in files.disputes()] == ["Try again.", "The first"]
        assert files.task("a")["audit"][-1]["notes"] == "Dispute resolved to be tried again."
        assert "human:" not in ui.text
