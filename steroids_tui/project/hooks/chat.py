"""Messages for the incoming webhooks of Slack and Discord, within their limits and with no mentions."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from steroids_tui import __version__
from steroids_tui.model.markup import markdown_text, without_markdown, without_mentions
from steroids_tui.model.text import clean, quoted
from steroids_tui.project.hooks.jobs import Payload

_LONGEST_TITLE = 200
# What a cut may leave of an escape.
_BROKEN_ESCAPE = re.compile(r"(?:&[a-z]*|\\+)\Z")
_NEEDS = {
    "question": "has a question",
    "dispute": "is disputed",
    "merge_blocked": "cannot be merged",
    "review": "waits for a person's review",
}


class Service(NamedTuple):
    # The member of a request that holds the message, and the most characters that it may have.
    text_field: str
    limit: int
    escape: Callable[[str], str]
    other_fields: Mapping[str, object]
    user_agent: str | None = None

    def request(self, given: str | Mapping[str, Any]) -> dict[str, Any]:
        """The body for a message, or for the fields that a hook gives. Both are escaped already."""
        fields = {**self.other_fields, **({self.text_field: given} if isinstance(given, str) else given)}
        if isinstance(text := fields.get(self.text_field), str):
            fields[self.text_field] = self._within_limit(text)
        return fields

    def _within_limit(self, text: str) -> str:
        units = text.encode("utf-16-le", "replace")  # An emoji may count as two.
        if len(units) <= 2 * self.limit:
            return text
        return _BROKEN_ESCAPE.sub("", units[: 2 * (self.limit - 1)].decode("utf-16-le", "ignore")) + "…"


def _slack_text(text: str) -> str:
    return without_mentions(clean(text)).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _discord_text(text: str) -> str:
    """Escapes all Markdown but the bullets of a list."""
    lines = clean(text).split("\n")
    return "\n".join(
        f"- {markdown_text(one[2:])}" if one[:2] == "- " else markdown_text(one) for one in lines
    )


SERVICES = {
    # Slack advises 4,000 characters, and splits or cuts what is longer.
    "slack": Service("text", 4000, _slack_text, {"unfurl_links": False, "unfurl_media": False}),
    # The flag leaves out previews of links. Discord may block a user agent of any other form.
    "discord": Service(
        "content",
        2000,
        _discord_text,
        {"allowed_mentions": {"parse": []}, "flags": 4},
        f"DiscordBot (steroids-tui, {__version__})",
    ),
}


def for_chat(payload: Payload) -> Payload:
    """The payload with its report as plain text, which is then escaped like any other value."""
    return {**payload, "report": without_markdown(payload["report"])} if payload.get("report") else payload


def message_of(payload: Payload) -> str:
    """What has happened, in plain text."""
    return f"{payload['project']['name']}: {_news(payload)}".strip()


def _news(payload: Payload) -> str:
    task, dispute = payload.get("task") or {}, payload.get("dispute") or {}
    title = quoted(task["title"], _LONGEST_TITLE) if task else "a deleted task"
    match payload["event"]:
        case "task.created":
            return f"{title} was added."
        case "task.updated":
            is_moved = task["previousStatus"] not in (None, task["status"])
            return f"{title} is now {task['status']}." if is_moved else f"{title} was edited."
        case "task.completed":
            return f"{title} is completed."
        case "task.merged" if (work := payload["work"]) and work["mergedAs"]:
            return f"{title} was merged into {work['target']} as {work['mergedAs'][:7]}."
        case "task.needs_person":
            return f"{title} {_NEEDS[payload['need']['kind']]}.\n{payload['need']['reason'] or ''}"
        case "section.completed":
            return f"The section {quoted(payload['section']['name'], _LONGEST_TITLE)} is completed."
        case "project.completed":
            return "Every task is completed."
        case "dispute.created":
            kind = "question" if dispute["type"] == "question" else "dispute"
            return f"There is a {kind} on {title}.\n{dispute['reason']}"
        case "dispute.resolved":
            return f"The dispute on {title} is resolved.\n{dispute['resolutionNotes'] or ''}"
        case "runner.finished" | "runner.failed":
            ending = "failed" if payload["event"] == "runner.failed" else "finished"
            return f"A run has {ending}.\n\n{payload.get('report') or ''}"
        case "health.critical":
            return f"Its health has fallen to {payload['health']['score']}, below {payload['threshold']}."
    return f"{payload['event']} {title if task else ''}"
