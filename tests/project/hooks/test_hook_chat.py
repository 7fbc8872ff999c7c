"""Slack's and Discord's formats, against servers that apply the rules in those services' documentation."""

import json
import re

import pytest

from steroids_tui.config.keys import locate
from steroids_tui.project.hooks.delivery import deliver
from steroids_tui.project.hooks.events import sample_payload
from steroids_tui.project.hooks.jobs import read_log
from tests.builders import NOW
from tests.project.hooks.helpers import configure, webhook

PINGING = (
    "@everyone @here <!channel> <@U024BE7LH> <@&165511591545143296> [Pay](http://x) <http://x|Pay> & *so*"
)


class Slack:
    limit = 4000

    def __init__(self):
        self.messages, self.pings = [], []

    def __call__(self, request):
        fields = json.loads(request.body)
        if not (fields.get("text") or fields.get("blocks")):
            return 400, {}, "no_text"
        text = fields.get("text", "")
        # Slack would split a longer one, and reads a bare & as the start of an entity.
        if len(text) > self.limit or re.search("&(?!amp;|lt;|gt;)", text):
            return 400, {}, "invalid_payload"
        # In a block, a bare @here counts too.
        self.pings += re.findall(
            r"<[!@#][^>]*>|<http[^>]*>|@(?:here|channel|everyone)", request.body.decode()
        )
        self.messages.append(text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"))
        return 200, {}, "ok"


class Discord(Slack):
    limit = 2000

    def __call__(self, request):
        if not re.match(r"DiscordBot \(\S+, \S+\)", request.headers["User-Agent"]):
            return 403, {}, "error code: 1010"
        fields = json.loads(request.body)
        if not (text := fields.get("content", "")) and not fields.get("embeds"):
            return 400, {}, '{"message": "Cannot send an empty message", "code": 50006}'
        if len(text.encode("utf-16-le")) > 2 * self.limit:
            return 400, {}, '{"content": ["Must be 2000 or fewer in length."]}'
        if fields.get("allowed_mentions", {"parse": ["users", "roles", "everyone"]}).get("parse"):
            self.pings += re.findall(r"@everyone|@here|<@&?\d+>", text)
        self.pings += re.findall(r"(?<!\\)\[[^]]*\]\(", text)  # A link under another name.
        self.messages.append(re.sub(r"\\(\W)", r"\1", text))
        return 204


@pytest.fixture(params=[Slack, Discord])
def chat(request, server):
    server.rules = request.param()
    server.rules.name = request.param.__name__.lower()
    return server.rules


def seen(message):
    return message.replace("\u2060", "")


def test_the_payload_is_refused_and_the_log_says_why(cli, shop, home, server, chat):
    configure(home, hooks=[webhook(server.url)])
    cli("tasks", "add", "Tea")
    assert read_log(shop.root)[0].output == {"slack": "no_text", "discord": "error code: 1010"}[chat.name]


def test_every_event_gives_a_message_that_is_accepted(cli, shop, home, server, chat):
    events = locate(shop.open().config.schema, ("hooks", 0, "event"))[1].options
    configure(home, hooks=[webhook(server.url, name=one, event=one, format=chat.name) for one in events])
    project = shop.open()
    for event in events:
        (job,) = project.hooks.jobs(sample_payload(event, shop.root, NOW))
        assert deliver(job).ok, event
    told = dict(zip(events, chat.messages, strict=True))
    assert told["task.needs_person"] == "shop: “Sample task” waits for a person's review."
    assert told["runner.finished"].endswith("\nMerged (1)\n\n- Sample task (0000000 on main)")


def test_a_title_pings_nobody_and_a_rate_limit_is_waited_out(cli, shop, home, server, chat, pauses):
    field = {"slack": "text", "discord": "content"}[chat.name]
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": "{{task.title}}"}}]
    bodies = [None, "{{task.title}}", {field: "{{task.title}}", "blocks": blocks}]
    bodies.append(json.dumps(bodies[-1]))
    hooks = [webhook(server.url, name=str(n), format=chat.name, body=one) for n, one in enumerate(bodies)]
    configure(home, hooks=hooks)
    server.replies = [(429, {"Retry-After": "65"})]
    assert cli("tasks", "add", PINGING).err == ""
    assert list(map(seen, chat.messages)) == [f"shop: “{PINGING}” was added.", *[PINGING] * 3]
    assert (chat.pings, pauses) == ([], [65])


@pytest.mark.parametrize("long", ["<*&" * 3000, "🫖" * 3000], ids=["escapes", "emoji"])
def test_a_long_message_is_cut_to_the_limit(cli, shop, home, server, chat, long):
    configure(home, hooks=[webhook(server.url, event="dispute.created", format=chat.name)])
    assert cli("dispute", "create", "t4", "--reason", long).err == ""
    kept = chat.messages[0].partition("\n")[2]
    assert kept.endswith("…") and long.startswith(kept[:-1]) and len(kept) > 500
