"""Sending a webhook. A redirect is never followed, so headers reach only the address that was trusted."""

import base64
import queue
import threading
from http.client import HTTPException, InvalidURL
from time import sleep
from typing import NamedTuple
from urllib import request
from urllib.error import URLError
from urllib.parse import quote, unquote, urlsplit

from steroids_tui import __version__
from steroids_tui.project.hooks.calls import WebCall
from steroids_tui.project.hooks.jobs import Ending

_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 30.0
_URL_PUNCTUATION = "%/:?#[]@!$&'()*+,;="
# The library's own words are left out, because they quote the address or the header.
_MALFORMED = "has an address or a header that HTTP does not allow"


class _Attempt(NamedTuple):
    outcome: str
    ok: bool = False
    worth_retrying: bool = False
    asked_pause: float = 0


def send_webhook(call: WebCall, timeout: float, retries: int) -> Ending:
    try:
        prepared = _prepared(call)
    except ValueError:
        return Ending(False, "has no http or https address")
    attempts, pause = 1, _FIRST_PAUSE
    while (attempt := _attempt_within(prepared, timeout)).worth_retrying and attempts <= retries:
        sleep(min(max(pause, attempt.asked_pause), _LONGEST_PAUSE))
        attempts, pause = attempts + 1, min(pause * 2, _LONGEST_PAUSE)
    return Ending(attempt.ok, attempt.outcome, attempts=attempts)


def _prepared(call: WebCall) -> request.Request:
    parts = urlsplit(call.url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError
    headers = {"User-Agent": f"steroids-tui/{__version__}"}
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
            status, retry_after = response.status, response.headers.get("Retry-After", "")
    except (InvalidURL, ValueError):
        return _Attempt(_MALFORMED)
    except (OSError, HTTPException) as error:
        cause = error.reason if isinstance(error, URLError) else error
        reason = getattr(cause, "strerror", None) or type(cause).__name__
        return _Attempt(f"could not reach its server ({reason})", worth_retrying=True)
    note = ", a redirect, which is not followed" if 300 <= status < 400 else ""
    pause = float(retry_after) if retry_after.isdecimal() else 0
    return _Attempt(f"got HTTP {status}{note}", 200 <= status < 300, status == 429 or status >= 500, pause)
