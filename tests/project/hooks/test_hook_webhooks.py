import json
from urllib.parse import unquote

import pytest

from steroids_tui.config.masking import MASK
from steroids_tui.project.hooks.jobs import log_path, read_log
from tests.builders import NOW
from tests.project.hooks.helpers import NASTY, configure, webhook


def test_the_payload_is_the_default_body(cli, shop, home, server):
    configure(home, hooks=[webhook(server.url), webhook(server.url, name="ping", method="GET")])
    assert cli("tasks", "add", "Tea").err == ""
    posted, got = server.received
    assert (posted.method, posted.headers["Content-Type"]) == ("POST", "application/json")
    assert json.loads(posted.body)["task"]["title"] == "Tea"
    assert (got.method, got.body) == ("GET", b"")


@pytest.mark.parametrize("body", [{"text": "New: {{task.title}}"}, '{"text": "New: {{task.title}}"}'])
def test_a_title_stays_text_in_the_address_the_headers_and_the_body(
    cli, shop, home, server, monkeypatch, body
):
    monkeypatch.setenv("HOOK_TOKEN", "hunter22")
    monkeypatch.setenv("HOOK_BASE", f"{server.url}/in")
    headers = {"X-Title": "{{task.title}}", "Authorization": "Bearer ${HOOK_TOKEN}"}
    configure(
        home, hooks=[webhook("${HOOK_BASE}/{{task.title}}?x=1", method="PUT", headers=headers, body=body)]
    )
    assert cli("tasks", "add", NASTY).err == ""
    (request,) = server.received
    _, first, title = request.path.removesuffix("?x=1").split("/")
    assert (first, unquote(title)) == ("in", NASTY)
    assert request.headers["X-Title"].encode("latin-1").decode() == NASTY.replace("\r\n", " ")
    assert (request.headers["Authorization"], "X-Evil" in request.headers) == ("Bearer hunter22", False)
    assert json.loads(request.body) == {"text": f"New: {NASTY}"}
    assert "hunter22" not in log_path(shop.root).read_text()


@pytest.mark.parametrize(
    ("replies", "ok", "expected_pauses"),
    [
        ([500, "drop", 204], True, [0.5, 1]),
        ([(429, {"Retry-After": "7"})], True, [7]),
        ([(429, {"Retry-After": "65"}), (503, {"Retry-After": "1.5"})], True, [65, 1.5]),
        ([(429, {}, '{"retry_after": 64.57, "global": false}')], True, [64.57]),
        ([(503, {"Retry-After": "Tue, 10 Mar 2026 12:02:00 GMT"})], True, [120]),
        ([(503, {"Retry-After": "soon"}), (503, {"Retry-After": "-1"})], True, [0.5, 1]),
        ([(429, {"Retry-After": "1337"})], False, []),
        ([503] * 9, False, [0.5, 1, 2]),
        ([404], False, []),
    ],
)
def test_only_passing_trouble_is_retried(
    cli, shop, home, server, pauses, monkeypatch, replies, ok, expected_pauses
):
    monkeypatch.setattr("steroids_tui.project.hooks.webhook.utc_now", lambda: NOW)
    server.replies = list(replies)
    configure(home, hooks=[webhook(server.url, retry=3)])
    ended = cli("tasks", "add", "Tea")
    (logged,) = read_log(shop.root)
    assert (ended.code, ended.err == "", logged.ok, pauses) == (0, ok, ok, expected_pauses)
    assert len(server.received) == logged.attempts == len(pauses) + 1


def test_the_log_keeps_a_failing_servers_reason_but_no_key(cli, shop, home, server):
    page = "<h1>Gone\x1b[2J</h1>\n<pre>Cannot POST /in/k3yk3yk3y as Bearer hunter22</pre>"
    server.replies = [
        (404, {"Content-Type": "text/html"}, page),
        (429, {"Retry-After": "3600"}, "slow " * 9999),
    ]
    hooks = [webhook(f"{server.url}/in/k3yk3yk3y", headers={"Authorization": "Bearer hunter22"})]
    configure(home, hooks=[*hooks, webhook(server.url, name="busy", retry=1)])
    assert "got HTTP 404: Gone Cannot POST /in/" in cli("tasks", "add", "Tea").err
    busy, gone = read_log(shop.root)
    assert gone.output == f"Gone Cannot POST /in/{MASK} as {MASK}"
    assert busy.outcome == "got HTTP 429, asking for a wait of 1 h 0 min"
    assert busy.output.startswith("slow slow") and len(busy.output) < 2000


def test_a_slow_server_times_out(cli, shop, home, server, pauses):
    server.replies = ["hang"]
    configure(home, hooks=[webhook(server.url, timeout="0.1s", retry=2)])
    assert ("timed out after 0.1 s" in cli("tasks", "add", "Tea").err, pauses) == (True, [])


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(cli, shop, home, server, status):
    server.replies = [(status, {"Location": f"{server.url}/elsewhere"})]
    configure(home, hooks=[webhook(f"{server.url}/hook", headers={"Authorization": "hunter22"}, retry=1)])
    assert "redirect" in cli("tasks", "add", "Tea").err
    assert [request.path for request in server.received] == ["/hook"]


def test_only_http_is_spoken_and_a_bad_address_is_not_repeated(cli, shop, home, monkeypatch):
    monkeypatch.setenv("HOOK_URL", shop.tasks_path.as_uri())
    configure(home, hooks=[webhook("${HOOK_URL}"), webhook("http://127.0.0.1:hunter22/", name="typo")])
    told = cli("tasks", "add", "Tea").err
    assert ("no http or https address" in told, "does not allow" in told, "hunter22" in told) == (
        True,
        True,
        False,
    )


def test_a_login_in_the_address_becomes_a_header(cli, shop, home, server):
    configure(home, hooks=[webhook(server.url.replace("//", "//me:p%40ss@"))])
    cli("tasks", "add", "Tea")
    assert server.received[0].headers["Authorization"] == "Basic bWU6cEBzcw=="
