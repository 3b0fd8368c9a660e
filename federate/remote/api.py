"""The pages of a JSON API, to the last one or an error."""

import hashlib
import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from typing import Any

import httpx

from federate.config.remote import Paging
from federate.remote.http import Client, Reply

_MORE = re.compile(
    r"(?i)(@odata\.)?next_?(page|records)?_?(cursor|token|link|ur[il]|offset)?|has_?(more|next)_?(pages?)?"
)
_TOTAL = re.compile(
    r"(?i)(@odata\.)?count|total_?(count|results|items|records|entries|elements|size)?|total\.value"
)
_TOTAL_HEADER = "X-Total-Count"


class Api:
    def __init__(
        self,
        client: Client,
        paging: Paging,
        parse: Callable[[Reply], Any],
        rows_of: Callable[[Any], list[Any]],
    ) -> None:
        self._client, self._paging, self._parse, self._rows_of = client, paging, parse, rows_of
        self.notes: list[str] = []

    def pages(self) -> Iterator[list[Any]]:
        """Each page's rows. `parse` must give numbers as text."""
        paging, count, total = self._paging, 0, None
        url: httpx.URL | None = self._client.url
        seen: set[httpx.URL | bytes] = set()
        # Paging by number may need one request more, to find the empty page.
        for number in range(1, paging.max_pages + 1 + bool(paging.page or paging.offset)):
            assert url is not None
            seen.add(url)
            reply = self._client.fetch("application/json", url)
            document = self._parse(reply)
            rows = self._rows_of(document)
            if rows and number > paging.max_pages:
                break
            content = hashlib.blake2b(ascii(rows).encode(), digest_size=16).digest()
            if rows and content in seen:
                raise self._client.error(f"page {number} repeats an earlier page. Check `paging`.")
            seen.add(content)
            yield rows
            count += len(rows)
            if paging.total and (rows or total is None):
                total = self._total(document, paging.total)
            is_last = _at(document, paging.more) is False if paging.more else False
            is_last |= bool(paging.page or paging.offset) and (
                not rows or (total is not None and count >= total)
            )
            if is_last or (url := self._following(url, reply, document, len(rows))) is None:
                self._check_end(reply, document, rows, count, total, is_last, number)
                return
            if url in seen:
                raise self._client.error(f"page {number} leads back to an earlier page. Check `paging`.")
        raise self._client.error(
            f"there are more than {paging.max_pages:,} pages. If they do end, raise `paging.max_pages`."
        )

    def _following(self, url: httpx.URL, reply: Reply, document: Any, rows: int) -> httpx.URL | None:
        paging = self._paging
        if name := paging.page or paging.offset:
            if not _is_whole_number(current := url.params.get(name, "0")):
                raise self._client.error(f"the parameter '{name}' is not a whole number. Check `paging`.")
            return url.copy_set_param(name, int(current) + (1 if paging.page else rows))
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
        self,
        reply: Reply,
        document: Any,
        rows: list[Any],
        count: int,
        total: int | None,
        is_certain: bool,
        pages: int,
    ) -> None:
        """Rows that were never fetched would be taken for deletions."""
        paging = self._paging
        if total is not None and count != total:
            raise self._client.error(f"it reports {total:,} rows, but its pages held {count:,}. Try again.")
        if total is not None:
            return
        is_one_row = bool(rows) and rows[0] is document
        members = {} if is_one_row else dict(_members(document))
        signs = [paging.more] if paging.more and _at(document, paging.more) is True else []
        if not is_certain:
            signs += [place for place, value in _named(members, _MORE) if value and value != "0"]
            signs += ["Link"] if _next_link(reply) else []
        if signs:
            raise self._client.error(
                f"'{signs[0]}' in the reply says that there are more rows, but `paging` finds no next page. "
                "Set `paging`, or correct it."
            )
        totals = [*_named(members, _TOTAL), (_TOTAL_HEADER, reply.response.headers.get(_TOTAL_HEADER))]
        for name, stated in totals if paging.total is None else ():
            if _is_whole_number(stated) and int(stated) > count:
                raise self._client.error(
                    f"'{name}' in the reply is {int(stated):,}, but {count:,} rows were read. "
                    "If it counts the rows, `paging` misses some pages, so set or correct that. "
                    'If it does not, set `paging.total = ""`.'
                )
        place = None if is_certain else paging.cursor or paging.next
        if pages == 1 and place and _at(document, place, ...) is ...:
            filled = [".".join(keys) for keys, value in members.items() if value and isinstance(value, str)]
            if meant := get_close_matches(place, filled, n=1, cutoff=0.8):
                raise self._client.error(
                    f"the reply has no '{place}'. Did you mean '{meant[0]}' in `paging`?"
                )
            self.notes.append(
                f"Source '{self._client.name}': no '{place}' in the reply, so one page was read."
            )

    def _total(self, document: Any, place: str) -> int:
        if _is_whole_number(stated := _at(document, place)):
            return int(stated)
        numbers = [".".join(keys) for keys, value in _members(document) if _is_whole_number(value)]
        totals = [found for found in numbers if _TOTAL.search(found)]
        meant = get_close_matches(place, totals, n=1, cutoff=0) or get_close_matches(place, numbers, n=1)
        raise self._client.error(
            f"the reply has no whole number at '{place}'. "
            + (f"Did you mean '{meant[0]}' in `paging.total`?" if meant else "Check `paging.total`.")
        )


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


def _is_whole_number(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[0-9]{1,18}", value))


def _members(value: Any, depth: int = 4) -> Iterator[tuple[tuple[str, ...], Any]]:
    """What a reply holds outside its arrays, each after the keys that lead to it."""
    for key, member in value.items() if isinstance(value, dict) and depth else ():
        yield (key,), member
        yield from (((key, *keys), inner) for keys, inner in _members(member, depth - 1))


def _named(members: dict[tuple[str, ...], Any], name: re.Pattern[str]) -> list[tuple[str, Any]]:
    """By the last key, or the last two."""
    return [
        (".".join(keys), value)
        for keys, value in members.items()
        if name.fullmatch(keys[-1]) or name.fullmatch(".".join(keys[-2:]))
    ]
