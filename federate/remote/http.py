"""The one HTTP client.

It drives httpx's transport and not its Client, which would log each address, keep cookies and read proxy
settings. The exchange is asynchronous because only that can be ended at any moment: a blocking read's
time-out starts again with every byte.
"""

import asyncio
import json
import random
import re
import threading
import time
from collections.abc import Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from importlib.metadata import version
from typing import Any

import httpx

from federate.base.deadline import Deadline
from federate.errors import SourceError
from federate.remote.waiting import Wait

ATTEMPTS = 4
FIRST_PAUSE = 0.25
MAX_REPLY_BYTES = 256 << 20
_PASSING_STATUSES = (429, 502, 503, 504)
_CUT = "the reply was cut short"


class TooLargeError(SourceError):
    """A reply passed the size cap. A smaller page may not."""


@dataclass(frozen=True)
class Reply:
    response: httpx.Response
    body: bytes


class Client:
    """Reads from one source. No message holds an address or a header, since either can hold a secret."""

    def __init__(self, name: str, url: str, headers: Mapping[str, str] = {}, timeout: float = 60) -> None:
        self.name, self._timeout, self._credentials = name, timeout, dict(headers)
        self._given = httpx.URL(url)
        self.url = self._given.copy_with(userinfo=b"")

    def error(self, problem: str) -> SourceError:
        return SourceError(self.name, problem)

    def fetch(
        self,
        accept: str,
        url: httpx.URL | None = None,
        *,
        form: Mapping[str, str] | None = None,
        deadline: Deadline | None = None,
    ) -> Reply:
        """GETs the address, or POSTs a form that only reads. The source's `timeout` covers all attempts."""
        request = self._request(accept, url or self.url, form)
        wait = Wait(self.name, self._timeout, deadline)
        wait.check()
        loop, transport = _background()
        job = asyncio.run_coroutine_threadsafe(self._persist(transport, request, wait), loop)
        try:
            with wait.stopping(job.cancel):
                reply = job.result()
        finally:
            job.cancel()
        self._check(reply)
        return reply

    def parsed(self, reply: Reply, **options: Any) -> Any:
        """The reply's JSON. Where no length was announced, a cut shows only here."""
        try:
            return json.loads(reply.body, **options)
        except (ValueError, RecursionError):
            if _is_html(reply):
                problem = "the reply is an HTML page, not JSON. Check the address and the credentials."
                raise self.error(problem) from None
            raise self.error(f"{_CUT}, or is not JSON.") from None

    def _request(self, accept: str, url: httpx.URL, form: Mapping[str, str] | None) -> httpx.Request:
        headers = httpx.Headers({"Accept": accept, "Accept-Encoding": "gzip", "User-Agent": _user_agent()})
        request = httpx.Request("GET" if form is None else "POST", url, headers=headers, data=form)
        if (url.scheme, url.host, url.port) == (self.url.scheme, self.url.host, self.url.port):
            if self._given.userinfo:
                request = next(httpx.BasicAuth(self._given.username, self._given.password).auth_flow(request))
            request.headers.update(self._credentials)
        return request

    async def _persist(
        self, transport: httpx.AsyncHTTPTransport, request: httpx.Request, wait: Wait
    ) -> Reply:
        for attempt in range(1, ATTEMPTS + 1):
            asked = 0.0
            try:
                reply = await self._exchange(transport, request)
            except httpx.RequestError as error:
                problem = self._why(error)
            else:
                if reply.response.status_code not in _PASSING_STATUSES:
                    return reply
                problem, asked = _status(reply), _retry_after(reply)
            if asked > wait.remaining:
                raise self.error(f"{problem}, and asks for a pause of {asked:,.0f} s. Try again then.")
            # Chance keeps parallel requests from all coming back at once.
            pause = max(asked, FIRST_PAUSE * 2 ** (attempt - 1) * random.uniform(0.75, 1))
            if attempt == ATTEMPTS or pause > wait.remaining:
                break
            await asyncio.sleep(pause)
        raise self.error(f"{problem}, at attempt {attempt}. Check the address, or try later.")

    async def _exchange(self, transport: httpx.AsyncHTTPTransport, request: httpx.Request) -> Reply:
        body = bytearray()
        async with aclosing(await transport.handle_async_request(request)) as response:
            response.request = request
            if re.search("(?i),|^br$|^zstd$", response.headers.get("Content-Encoding", "")):
                # One chunk of it could unpack to gigabytes before it is counted.
                raise self.error("the reply is compressed more than once, or not with gzip.")
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    problem = f"a reply is larger than the limit of {MAX_REPLY_BYTES:,} bytes."
                    raise TooLargeError(self.name, problem)
        return Reply(response, bytes(body))

    def _check(self, reply: Reply) -> None:
        status = reply.response.status_code
        if status == 206:
            raise self.error(f"{_status(reply)}, which is only part of the answer.")
        if reply.response.is_redirect:
            raise self.error(f"{_status(reply)}. Redirects are not followed: give the final address.")
        if status in (401, 403):
            raise self.error(f"{_status(reply)}. Check the credentials.")
        if status not in (200, 203):
            raise self.error(f"{_status(reply)}.{self._quoted(reply)}")

    def _quoted(self, reply: Reply) -> str:
        """A server may echo a credential in any encoding, so one that was given any is not quoted."""
        if self._credentials or self._given.userinfo or self.url.query or _is_html(reply):
            return ""
        said = self._without_address(reply.body[:4096].decode(errors="replace")).strip().partition("\n")[0]
        return said and f" It says: {said[:300]}"

    def _why(self, error: httpx.RequestError) -> str:
        if not isinstance(error, httpx.ConnectError):
            return f"{_CUT} or is damaged"
        return f"cannot connect ({self._without_address(str(error))})"

    def _without_address(self, text: str) -> str:
        for part in (self.url.raw_path.decode(), self.url.path, self.url.host):
            text = text.replace(part, "...") if len(part) > 1 else text
        return text


def _status(reply: Reply) -> str:
    status = reply.response.status_code
    return f"the server answers {status} {httpx.codes.get_reason_phrase(status)}".strip()


def _is_html(reply: Reply) -> bool:
    is_declared = "html" in reply.response.headers.get("Content-Type", "").lower()
    return is_declared or reply.body[:200].lstrip().lower().startswith((b"<!doctype html", b"<html"))


def _retry_after(reply: Reply) -> float:
    """In seconds. The header holds those, or a date."""
    value = reply.response.headers.get("Retry-After", "")
    with suppress(ValueError, OverflowError):
        return mktime_tz(date) - time.time() if (date := parsedate_tz(value)) else float(value)
    return 0


@cache
def _user_agent() -> str:
    return f"federate/{version('federate')} (RDF entity-resolution server) httpx/{httpx.__version__}"


def _background() -> tuple[asyncio.AbstractEventLoop, httpx.AsyncHTTPTransport]:
    """One loop and one pool of connections serve all sources and threads."""
    with _starting:
        return _started()


_starting = threading.Lock()


@cache
def _started() -> tuple[asyncio.AbstractEventLoop, httpx.AsyncHTTPTransport]:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="remote sources", daemon=True).start()
    # With no cap on connections, a source that stalls cannot starve the others.
    return loop, httpx.AsyncHTTPTransport(limits=httpx.Limits(max_keepalive_connections=32))
