"""Sending a webhook. A redirect is never followed, so headers reach only the address that was trusted."""

import base64
import queue
import re
import threading
from contextlib import suppress
from http.client import HTTPException, HTTPResponse, InvalidURL
from string import ascii_letters, digits
from time import sleep
from typing import NamedTuple
from urllib import request
from urllib.error import URLError
from urllib.parse import quote, unquote, urlsplit

from steroids_tui import __version__
from steroids_tui.model.times import format_duration, parse_time, utc_now
from steroids_tui.project.hooks.calls import WebCall
from steroids_tui.project.hooks.jobs import Ending

_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 30.0
# A command or a runner waits for its hooks, so a server that asks for more than this is given up.
_LONGEST_ASKED_PAUSE = 600.0
_LONGEST_REASON = 1500
# Shorter parts of an address, such as "api", are ordinary words.
_SHORTEST_PRIVATE_PART = 8
_URL_PUNCTUATION = "%/:?#[]@!$&'()*+,;="
# The library's own words are left out, because they quote the address or the header.
_MALFORMED = "has an address or a header that HTTP does not allow"


class _Attempt(NamedTuple):
    outcome: str
    ok: bool = False
    worth_retrying: bool = False
    asked_pause: float = 0
    # What a failing server has said.
    reason: str = ""


def send_webhook(call: WebCall, timeout: float, retries: int) -> Ending:
    try:
        prepared = _prepared(call)
    except ValueError:
        return Ending(False, "has no http or https address")
    attempts, pause = 1, _FIRST_PAUSE
    while (attempt := _attempt_within(prepared, timeout)).worth_retrying and attempts <= retries:
        if attempt.asked_pause > _LONGEST_ASKED_PAUSE:
            break
        sleep(max(pause, attempt.asked_pause))
        attempts, pause = attempts + 1, min(pause * 2, _LONGEST_PAUSE)
    wait = f", asking for a wait of {format_duration(attempt.asked_pause)}" if attempt.asked_pause else ""
    return Ending(attempt.ok, attempt.outcome + wait, attempt.reason, attempts)


def private_parts(call: WebCall) -> list[str]:
    """What a server may quote of a request, and the log must not keep. A webhook's address is its key."""
    whole = [call.url, *call.headers.values()]
    with suppress(ValueError):
        whole.append(_prepared(call).get_header("Authorization", ""))
    parts = (part for text in whole for part in re.split(r"[/?&=#:@\s]", text))
    return [*whole, *(part for part in parts if len(part) >= _SHORTEST_PRIVATE_PART)]


def _prepared(call: WebCall) -> request.Request:
    parts = urlsplit(call.url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError
    headers = {"User-Agent": call.user_agent or f"steroids-tui/{__version__}"}
    if call.body is not None:
        headers["Content-Type"] = "application/json"
    login, _, host = parts.netloc.rpartition("@")
    if login:
        headers["Authorization"] = f"Basic {base64.b64encode(unquote(login).encode()).decode()}"
    # Headers travel as Latin-1; this makes their bytes UTF-8.
    headers |= {name: value.encode().decode("latin-1") for name, value in call.headers.items()}
    path, query = (quote(part, safe=_URL_PUNCTUATION) for part in (parts.path, parts.query))
    url = parts._replace(netloc=host, path=path, query=query, fragment="").geturl()
    return request.Request(
        url, None if call.body is None else call.body.encode(), headers, method=call.method
    )


def _attempt_within(prepared: request.Request, timeout: float) -> _Attempt:
    """Sends once, within a total time.

    A socket's timeout is for each read, which a server that answers drop by drop would never reach.
    """
    answers: queue.SimpleQueue[_Attempt] = queue.SimpleQueue()
    threading.Thread(target=lambda: answers.put(_attempt(prepared, timeout + 1)), daemon=True).start()
    try:
        return answers.get(timeout=timeout)
    except queue.Empty:
        # Not retried: the server may well be acting on the request.
        return _Attempt(f"timed out after {timeout:g} s")


def _attempt(prepared: request.Request, timeout: float) -> _Attempt:
    opener = request.OpenerDirector()
    for handler in (request.ProxyHandler(), request.HTTPHandler(), request.HTTPSHandler()):
        opener.add_handler(handler)
    try:
        with opener.open(prepared, timeout=timeout) as response:
            if 200 <= (status := response.status) < 300:
                return _Attempt(f"got HTTP {status}", ok=True)
            retry_after, said = response.headers.get("Retry-After", ""), _reason_of(response)
    except (InvalidURL, ValueError):
        return _Attempt(_MALFORMED)
    except (OSError, HTTPException) as error:
        cause = error.reason if isinstance(error, URLError) else error
        reason = getattr(cause, "strerror", None) or type(cause).__name__
        return _Attempt(f"could not reach its server ({reason})", worth_retrying=True)
    note = ", a redirect, which is not followed" if 300 <= status < 400 else ""
    is_passing = status == 429 or status >= 500
    pause = _asked_pause(retry_after, said) if is_passing else 0
    return _Attempt(f"got HTTP {status}{note}", False, is_passing, pause, said)


def _reason_of(response: HTTPResponse) -> str:
    """The start of a reply's body, on one line."""
    try:
        data = response.read(_LONGEST_REASON)
    except (OSError, HTTPException):
        return ""
    text = data.decode(errors="replace")
    if response.headers.get_content_type() == "text/html":
        text = re.sub("<[^>]*>?", " ", text)
    if len(data) == _LONGEST_REASON:  # Half of a secret could not be masked.
        text = text.rstrip(f"{ascii_letters}{digits}-_.+%") + "…"
    return " ".join(text.split())


def _asked_pause(header: str, body: str) -> float:
    """The seconds in `Retry-After`, which may be a date, or else in Discord's `retry_after`."""
    seconds = re.fullmatch(r"(\d{1,12}(?:\.\d+)?)", header.strip())
    if seconds := seconds or re.search(r'"retry_after": ?(\d{1,12}(?:\.\d+)?)', body):
        return float(seconds[1])
    time = parse_time(header) if header else None
    return max((time - utc_now()).total_seconds(), 0) if time else 0
