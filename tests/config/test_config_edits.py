"""Each case is a file, an edit, and the exact text afterwards."""

from operator import methodcaller as call

import pytest

from steroids_tui.config.draft import EditRefused
from steroids_tui.model.errors import BadConfig, NotFound

OFF = {"name": "c", "enabled": False}
HOOKS = """\
hooks:
# First.
- name: a  # short
  enabled: false

# Second.
- name: b
  enabled: false
# The end.
"""
DESCRIBED = """\
hooks:
  _description: "What runs: and when"
  - name: {value: a}
    enabled:
      _description: Off for now
      value: false  # really
git: {}
"""
AGENTS = "ai:\n  coder: &agent\n    provider: codex\n    model: &model 1.10\n"

EDITS = {
    "aligned comment": (
        "webui:\n  port:   1   # c\n",
        call("set", "webui.port", 22),
        "webui:\n  port:   22   # c\n",
    ),
    "single quotes": ("git: {branch: 'a'}", call("set", "git.branch", "it's"), "git: {branch: 'it''s'}"),
    "text like a boolean": ("git:\n  branch: a\n", call("set", "git.branch", "no"), 'git:\n  branch: "no"\n'),
    "the same value": ("tui: {notify: Yes}\n", call("set", "tui.notify", True), "tui: {notify: Yes}\n"),
    "empty value": ("git:\n  branch: # c\n", call("set", "git.branch", "a"), "git:\n  branch: a # c\n"),
    "key without a colon": ("git: {branch}\n", call("set", "git.branch", "a"), "git: {branch: a}\n"),
    "tag": ("webui:\n  port: &p !!str 1\n", call("set", "webui.port", 2), "webui:\n  port: &p 2\n"),
    "foreign tag": ("git: {branch: !env A}\n", call("set", "git.branch", "A"), "git: {branch: A}\n"),
    "blank list": ("hooks: ''\n", call("insert", "hooks", OFF), "hooks:\n  - name: c\n    enabled: false\n"),
    "wide characters": (
        "# 🙂漢\ngit: {branch: é}\n",
        call("set", "git.branch", "a"),
        "# 🙂漢\ngit: {branch: a}\n",
    ),
    "block scalar": (
        "git:\n  branch: | # c\n      a\n\n# d\n",
        call("set", "git.branch", "b\nc"),
        "git:\n  branch: |- # c\n      b\n      c\n\n# d\n",
    ),
    "only comments": ("# a\n# b", call("set", "git.branch", "a"), "# a\n# b\ngit:\n  branch: a"),
    "empty braces": ("{}\n", call("set", "git.branch", "a"), "git:\n  branch: a\n"),
    "document markers": ("---\n...\n", call("set", "git.branch", "a"), "---\ngit:\n  branch: a\n...\n"),
    "json": (
        '{\n  "git": {\n    "remote": "a"\n  }\n}\n',
        call("set", "git.branch", "b"),
        '{\n  "git": {\n    "remote": "a",\n    "branch": "b"\n  }\n}\n',
    ),
    "above the next comment": (
        "ai:\r\n    coder:\r\n        model: a\r\n\r\n# Git.\r\ngit:\r\n",
        call("set", "ai.reviewer.model", "b"),
        "ai:\r\n    coder:\r\n        model: a\r\n    reviewer:\r\n        model: b\r\n"
        "\r\n# Git.\r\ngit:\r\n",
    ),
    "map entry": (
        "tui:\n  views: {a: b}\n",
        call("set", "tui.views.v1.2", "c"),
        "tui:\n  views: {a: b, v1.2: c}\n",
    ),
    "unset keeps comments": (
        "git:\n  # a\n  branch: x  # b\n  # c\n  remote: y\n",
        call("unset", "git.branch"),
        "git:\n  # a\n  # b\n  # c\n  remote: y\n",
    ),
    "unset takes empty groups": (
        "ai:\n  coder:\n    model: a\nx-a: 1\n",
        call("unset", "ai.coder.model"),
        "x-a: 1\n",
    ),
    "unset keeps a group over its comments": (
        "git:\n  # remote: a\n  branch: b\n",
        call("unset", "git.branch"),
        "git:\n  # remote: a\n",
    ),
    "unset a misspelt key": (
        "git: {brnch: a, remote: b}\n",
        call("unset", "git.brnch"),
        "git: {remote: b}\n",
    ),
    "unset what is absent": ("git:\n", call("unset", "hooks.a.timeout"), "git:\n"),
    "beside mistakes": (
        "webui: {port: 0, hots: a}\n",
        call("set", "webui.host", "b"),
        "webui: {port: 0, hots: a, host: b}\n",
    ),
    "whole list": (
        "projects:\n  ignored:\n    - 'a' # 1\n    - 'b' # 2\n    - 'c' # 3\n",
        call("set", "projects.ignored", ["c", "a", "d", "e"]),
        "projects:\n  ignored:\n    # 2\n    - 'c' # 3\n    - 'a' # 1\n    - 'd'\n    - 'e'\n",
    ),
    "whole list in brackets": (
        "projects: {ignored: [ a, b ]}\n",
        call("set", "projects.ignored", ["b", "c"]),
        "projects: {ignored: [ b, c ]}\n",
    ),
    "last item": (
        "projects:\n  ignored:\n  - a\n",
        call("unset", "projects.ignored.0"),
        "projects:\n  ignored: []\n",
    ),
    "first hook": (
        "hooks: [] # c\n",
        call("insert", "hooks", OFF),
        "hooks: # c\n  - name: c\n    enabled: false\n",
    ),
    "disable by name": (
        HOOKS,
        call("set", "hooks.c.enabled", False),
        HOOKS.replace("# The end", "- name: c\n  enabled: false\n# The end"),
    ),
    "rename a hook": (HOOKS, call("set", "hooks.a.name", "z"), HOOKS.replace("name: a", "name: z")),
    "move a hook": (
        HOOKS,
        call("move", "hooks", 1, 0),
        "hooks:\n# Second.\n- name: b\n  enabled: false\n\n"
        "# First.\n- name: a  # short\n  enabled: false\n# The end.\n",
    ),
    "remove a hook": (HOOKS, call("unset", "hooks.b"), HOOKS.replace("- name: b\n  enabled: false\n", "")),
    "wrapped": (
        "output:\n  format:\n    _options: [table, json]\n    value: table\n",
        call("set", "output.format", "json"),
        "output:\n  format:\n    _options: [table, json]\n    value: json\n",
    ),
    "wrapped, unset": (
        "output:\n  format: {_default: table, value: json}\n",
        call("unset", "output.format"),
        "output:\n  format: {_default: table}\n",
    ),
    "wrapped, without a value": (
        "output:\n  format: {_default: table}\n",
        call("set", "output.format", "json"),
        "output:\n  format: {_default: table, value: json}\n",
    ),
    "wrapped list": (
        "projects: {ignored: {value: [a]}}\n",
        call("insert", "projects.ignored", "b"),
        "projects: {ignored: {value: [a, b]}}\n",
    ),
    "described, field": (
        DESCRIBED,
        call("set", "hooks.a.name", "z"),
        DESCRIBED.replace("value: a", "value: z"),
    ),
    "described, insert first": (
        DESCRIBED,
        call("insert", "hooks", OFF, 0),
        DESCRIBED.replace("  - name", "  - name: c\n    enabled: false\n  - name"),
    ),
    "described, remove the last": (
        DESCRIBED,
        call("unset", "hooks.a"),
        'hooks:\n  _description: "What runs: and when"\n# really\ngit: {}\n',
    ),
    "described, empty": (
        "hooks:\n  _description: >\n    long\n    text\ngit: {}\n",
        call("insert", "hooks", OFF),
        "hooks:\n  _description: >\n    long\n    text\n  - name: c\n    enabled: false\ngit: {}\n",
    ),
    "alias": (
        AGENTS + "  reviewer:\n    model: *model\n",
        call("set", "ai.reviewer.model", "b"),
        AGENTS + "  reviewer:\n    model: b\n",
    ),
    "through an alias": (
        AGENTS + "  reviewer: *agent # c\n",
        call("set", "ai.reviewer.provider", "gemini"),
        AGENTS + "  reviewer: # c\n    provider: gemini\n    model: 1.10\n",
    ),
    "unset through an alias": (
        AGENTS + "  reviewer: *agent\n",
        call("unset", "ai.reviewer.provider"),
        AGENTS + "  reviewer:\n    model: 1.10\n",
    ),
    "over a merge": (
        AGENTS + "  reviewer:\n    <<: *agent\n",
        call("set", "ai.reviewer.model", "b"),
        AGENTS + "  reviewer:\n    <<: *agent\n    model: b\n",
    ),
    "unset from a merge": (
        AGENTS + "  reviewer:\n    <<: *agent\n",
        call("unset", "ai.reviewer.model"),
        AGENTS + "  reviewer:\n    <<: *agent\n    model: null\n",
    ),
}


@pytest.mark.parametrize(("before", "edit", "after"), EDITS.values(), ids=EDITS)
def test_only_the_edited_bytes_change(project_file, before, edit, after):
    draft = project_file.draft(before)
    edit(draft)
    draft.save()
    assert project_file.text == after


def test_an_anchored_value_takes_its_aliases_along_and_says_so(project_file):
    draft = project_file.draft(AGENTS + "  reviewer: *agent\n")
    draft.set("ai.coder.model", "b")
    assert draft.changed_keys == ["ai.coder.model", "ai.reviewer.model"]
    draft.save()
    assert project_file.text == AGENTS.replace("1.10", "b") + "  reviewer: *agent\n"


@pytest.mark.parametrize(
    ("text", "edit", "cause"),
    [
        (AGENTS + "  reviewer: {model: *model}\n", call("unset", "ai.coder.model"), r"\*model has no anchor"),
        ("git: {prReviewers: [&a x, *a]}\n", call("move", "git.prReviewers", 0, 1), r"\*a has no anchor"),
        (
            "git: {prReviewers: [&a x, &a y, *a]}\n",
            call("unset", "git.prReviewers.1"),
            "leaves the rest alone",
        ),
        (
            "git: main\n",
            call("set", "git.branch", "a"),
            "line 1: cannot change git.branch, because “main” stands",
        ),
    ],
)
def test_an_edit_that_would_harm_something_else_is_refused(project_file, text, edit, cause):
    draft = project_file.draft(text)
    with pytest.raises(EditRefused, match=cause):
        edit(draft)
    assert not draft.is_changed


def test_an_item_that_is_not_there_is_an_error(project_file):
    with pytest.raises(NotFound, match="hooks has no item 2"):
        project_file.draft(HOOKS).set("hooks.2.name", "x")


def test_typing_leaves_no_trace_of_half_typed_values(project_file):
    draft = project_file.draft("git:\n  branch: main\n")
    for text in ("n", "no", "not"):
        draft.set("git.branch", text)
    draft.save()
    assert project_file.text == "git:\n  branch: not\n"


def test_edits_that_cancel_out_leave_nothing_to_save(project_file):
    draft = project_file.draft("tui: {notify: Yes}\n")
    draft.set("tui.notify", False)
    draft.set("git.branch", "a")
    draft.set("tui.notify", True)
    draft.unset("git.branch")
    assert (draft.is_changed, draft.diff()) == (False, "")


def test_a_hook_is_filled_in_field_by_field_and_saved_only_when_whole(project_file):
    draft = project_file.draft("hooks:\n- name: wrong\n")
    draft.insert("hooks", {"name": "new", "type": "script"}, 0)
    assert [error.key for error in draft.errors] == ["hooks.0.event", "hooks.0.command"]
    with pytest.raises(BadConfig, match=r"hooks\.new\.command is missing"):
        draft.save()
    draft.set("hooks.new", {**draft.get("hooks.new"), "event": "task.created", "command": "run"})
    draft.insert("hooks.new.args", "{{event}}")
    draft.save()
    assert project_file.text == (
        "hooks:\n- name: new\n  type: script\n  event: task.created\n  command: run\n"
        '  args:\n  - "{{event}}"\n- name: wrong\n'
    )
