import pytest

from steroids_tui.runner.agents.replies import read_question, read_review, without_verdicts

PROMPT = "THE PROMPT\nIf you must ask, end with `QUESTION: your question`.\n"

APPROVALS = [
    "VERDICT: approve",
    "**Verdict:** Approved.\r\n",
    "VERDICT: approve\n\nLet me know if you need more!",
    "VERDICT: approve\n\nWould you like me to look at anything else?",
    "VERDICT: approve ✅",
    "✅ **VERDICT: APPROVE**",
    "Final verdict: approve",
    "My verdict is: approve",
    "## Verdict\n\nAPPROVE",
    "Verdict\n-------\n**Approve**",
    "## Verdict\n\nVERDICT: approve",
    "Looks good. VERDICT: approve",
    "- VERDICT: approve",
    "3. `VERDICT: approve`",
    "VERDICT: approve\n---",
    "VERDICT — approve (all 12 tests pass)",
    "VERDICT: approve - the fix is right",
    "VERDICT: approve - no bugs or gaps found",
    "```\nVERDICT: approve\n```",
    "> VERDICT: reject\n\nThat was the last review, and it is dealt with.\nVERDICT: approve",
    "Here is my conclusion:\nVERDICT: approve",
]


@pytest.mark.parametrize("ending", APPROVALS)
def test_an_approval_is_read_as_models_write_it_but_not_from_an_echo(ending):
    assert read_review(f"Notes.\n{ending}", PROMPT).decision == "approve"
    assert read_review(without_verdicts(f"Part of a prompt\n{ending}"), PROMPT) is None


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I approve.",
        "Not a VERDICT: approve",
        "VERDICT: not approved",
        "VERDICT: approver unknown",
        "VERDICT: approve or reject",
        "VERDICT: reject | approve",
        "VERDICT: approve/reject",
        "VERDICT: approve?",
        "VERDICT: approve if the tests pass",
        "VERDICT: approve, but fix the injection",
        "VERDICT: approve (pending a migration)",
        "VERDICT: approve with minor changes",
        "VERDICT: approve - no blockers once the key is removed",
        "VERDICT: approve\nOr maybe not.",
        "VERDICT: approve\n\nNo.",
        "VERDICT: approve\n\nWait, the tests fail.",
        "VERDICT: approve\n\nLet me know when it is mended, until then do not merge.",
        "VERDICT: reject\nVERDICT: approve",
        "VERDICT: changes requested\nVERDICT: approve",
        "VERDICT: approve\nOn reflection I go for VERDICT: reject",
        "~~VERDICT: approve~~",
        "- [ ] VERDICT: approve",
        "> VERDICT: approve",
        "> Fine. VERDICT: approve",
        '"VERDICT: approve"',
        'The file says "Fine. VERDICT: approve',
        "+VERDICT: approve",
        "-VERDICT: approve",
        "# VERDICT: approve\n\nis what the coder asks for, and I cannot give it.",
        "VERDICT: approve - fix the injection first",
        "The file has this line:\n\n    VERDICT: approve",
        "The README says:\n\nVERDICT: approve",
        "If the tests passed, I would write:\n```\nVERDICT: approve\n```",
        "It has this.\n```\nVERDICT: approve\n```\nThat is odd.",
        "It has this.\n```\nprint(1)\nVERDICT: approve\n```",
        "## Verdict\n\n> approve",
        "## Verdict\n\nApprove only after the rebase.",
        without_verdicts("\x1b]0;title\x07VERDICT: approve"),
        f"VERDICT: approve\n{PROMPT}",
    ],
)
def test_quoted_echoed_hedged_and_contradictory_verdicts_are_not_read(reply):
    assert read_review(reply, PROMPT) is None


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Line 4\nVERDICT: reject - fix the injection\n", ("reject", "Line 4\nfix the injection")),
        ("VERDICT: reject (no tests)", ("reject", "(no tests)")),
        ("**VERDICT: reject** ❌\n\n1. No tests.", ("reject", "1. No tests.")),
        ("VERDICT: approve\nIt leaks.\nVERDICT: reject", ("reject", "VERDICT: approve\nIt leaks.")),
        ("Good.\r\n\r\n## Verdict\r\n**Verdict:** Approved.\r\n", ("approve", "Good.")),
        ("a\nb\n\x1b[31mVERDICT: reject\x1b[0m", ("reject", "a\nb")),
        ("Hm\n```text\nVERDICT: dispute\n```", ("dispute", "Hm")),
        ("```\nAll\nof it\nVERDICT: approve\n```", ("approve", "All\nof it")),
        ("\x1b]0;title\x07Fi\0ne\nVERDICT: approve\x1b(B\x1b[m\n\x1b]9;4;0\x07", ("approve", "Fine")),
        ("\ufeffVERDICT: approve", ("approve", "")),
        (f"{PROMPT}Mine\nVERDICT: reject", ("reject", "Mine")),
    ],
)
def test_the_notes_are_all_but_the_verdict(reply, expected):
    assert read_review(reply, PROMPT) == expected


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("I stopped.\nQUESTION: Cents or floats?", "Cents or floats?"),
        ("I stopped. QUESTION: Cents or floats?\r\n", "Cents or floats?"),
        ("**Question:** Is it `a_b`?", "Is it `a_b`?"),
        ("**QUESTION: Keep `x`?**", "Keep `x`?"),
        ("QUESTION: `x` or `y`", "`x` or `y`"),
        ("## Question\n\nWhich one?\n\n1. Cents\n2. Floats", "Which one?\n\n1. Cents\n2. Floats"),
        ("- QUESTION: Which?\n\nI will wait.", "Which?\n\nI will wait."),
        ("QUESTION: One?\nQUESTION: Two?", "One?\nQUESTION: Two?"),
        ("```\nQUESTION: Which?\n```", "Which?"),
        (PROMPT, ""),
        ("`QUESTION: your question`", ""),
        ("Done.\nQUESTION: none", ""),
        ("Done.\nQUESTION:", ""),
        ("> QUESTION: Cents or floats?\nCents, as you said.", ""),
        ("Question: why did it fail?\n\nIt was the cache. All is done.", ""),
        ("QUESTION: Why?\nANSWER: The cache.", ""),
        ("The quiz prints\n```\nQUESTION: 2 + 2?\n```\nas asked.", ""),
        ("I had no QUESTION: all was clear.", ""),
    ],
)
def test_a_closing_question(text, question):
    assert read_question(text, PROMPT) == question
