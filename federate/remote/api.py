"""The pages of a JSON API, to the last one or an error."""

import hashlib
import re
from collections.abc import Callable, Iterator
from typing import Any

import httpx

from federate.config.remote import Paging
from federate.remote.http import Client, Reply

_MORE = re.compile(
    r"(?i)(@odata\.)?next_?(page|cursor|token|link|url|page_?token|page_?url)?|has_?(more|next)"
)


class Api:
    def __init__(self, client: Client, paging: Paging, rows_of: Callable[[Any], list[Any]]) -> None:
        self._client, self._paging, self._rows_of = client, paging, rows_of
        self.notes: list[str] = []

    def pages(self) -> Iterator[list[Any]]:
        """Each page's rows. Numbers keep their spelling, as text."""
        paging, count, total = self._paging, 0, None
        url: httpx.URL | None = self._client.url
        seen: set[httpx.URL | bytes] = set()
        for number in range(1, paging.max_pages + 1):
            assert url is not None
            seen.add(url)
            reply = self._client.fetch("application/json", url)
            document = self._client.parsed(reply, parse_int=str, parse_float=str, parse_constant=str)
            rows = self._rows_of(document)
            content = hashlib.blake2b(ascii(rows).encode(), digest_size=16).digest()
            if rows and content in seen:
                raise self._client.error(f"page {number} repeats an earlier page. Check `paging`.")
            seen.add(content)
            yield rows
            count += len(rows)
            if paging.total and (rows or total is None):
                total = self._number(_at(document, paging.total), "the reply's `total`")
            is_last = _at(document, paging.more) is False if paging.more else False
            is_last |= bool(paging.page or paging.offset) and (not rows or count == total)
            if is_last or (url := self._following(url, reply, document, len(rows))) is None:
                self._check_end(document, rows, count, total, is_last, number)
                return
            if url in seen:
                raise self._client.error(f"page {number} leads back to an earlier page. Check `paging`.")
        raise self._client.error(
            f"there are more than {paging.max_pages:,} pages. If they do end, raise `paging.max_pages`."
        )

    def _following(self, url: httpx.URL, reply: Reply, document: Any, rows: int) -> httpx.URL | None:
        paging = self._paging
        if name := paging.page or paging.offset:
            current = self._number(url.params.get(name, "0"), f"the parameter '{name}'")
            return url.copy_set_param(name, current + (1 if paging.page else rows))
        place = paging.cursor or paging.next
        found = _at(document, place) if place else _next_link(reply)
        if not found:
            return None
        if not isinstance(found, str):
            raise self._client.error(f"the reply has no text or number at '{place}'. Check `paging`.")
        try:
            following = url.copy_set_param(paging.parameter, found) if paging.parameter else url.join(found)
        except (httpx.InvalidURL, ValueError):
            following = httpx.URL()
        if following.scheme not in ("http", "https") or not 0 < (following.port or 1) < 1 << 16:
            raise self._client.error("the link to the next page is no web address.")
        return following

    def _check_end(
        self, document: Any, rows: list[Any], count: int, total: int | None, is_certain: bool, pages: int
    ) -> None:
        """Rows that were never fetched would be taken for deletions."""
        paging = self._paging
        if total is not None and count != total:
            raise self._client.error(f"it reports {total:,} rows, but its pages held {count:,}. Try again.")
        if is_certain or total is not None:
            return
        flagged = paging.more if paging.more and _at(document, paging.more) is True else None
        is_one_row = bool(rows) and rows[0] is document
        if sign := flagged or (None if is_one_row else next(_signs_of_more(document), None)):
            raise self._client.error(
                f"'{sign}' in the reply says that there are more rows, but `paging` finds no next page. "
                "Set `paging`, or correct it."
            )
        if pages == 1 and (place := paging.cursor or paging.next) and _at(document, place, ...) is ...:
            self.notes.append(
                f"Source '{self._client.name}': no '{place}' in the reply, so one page was read."
            )

    def _number(self, value: Any, what: str) -> int:
        if not (isinstance(value, str) and re.fullmatch(r"[0-9]{1,18}", value)):
            raise self._client.error(f"{what} is not a whole number. Check `paging`.")
        return int(value)


def _at(value: Any, path: str, absent: Any = None) -> Any:
    """A key may hold dots, as @odata.nextLink does."""
    if not isinstance(value, dict):
        return absent
    if path in value:
        return value[path]
    key, _, rest = path.partition(".")
    return _at(value.get(key), rest, absent)


def _next_link(reply: Reply) -> str | None:
    """httpx's parser cuts an address at a semicolon, and overlooks a `rel` after a value that holds `=`."""
    for address, parameters in re.findall(r"<([^>]*)>([^<]*)", reply.response.headers.get("Link", "")):
        relations = re.search(r"""(?i);\s*rel\s*=\s*(?:"([^"]*)"|'?(\w+))""", parameters)
        if relations and "next" in (relations[1] or relations[2] or "").lower().split():
            return str(address)
    return None


def _signs_of_more(value: Any, depth: int = 2) -> Iterator[str]:
    for key, member in value.items() if isinstance(value, dict) and depth else ():
        if member and member != "0" and _MORE.fullmatch(key):
            yield key
        yield from (f"{key}.{inner}" for inner in _signs_of_more(member, depth - 1))
