"""Tells from an API's first reply how to reach its other pages."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, urlsplit

from federate.config.sources import Source
from federate.remote.http import Client

_NEXT = re.compile(r"(?i)(.*\.)?next_?(page|records)?_?(link|ur[il])?(\.href)?")
_CURSOR = re.compile(r"(?i)(?:.*\.)?next_?(?P<parameter>(?:page)?_?(?:cursor|token))")


def _texts(value: Any, path: str = "", depth: int = 3) -> Iterator[tuple[str, str]]:
    for key, member in value.items() if isinstance(value, dict) and depth else ():
        if isinstance(member, str) and member:
            yield path + key, member
        yield from _texts(member, f"{path}{key}.", depth - 1)


def paging_of(name: str, source: Source) -> dict[str, str]:
    """Empty where the Link header serves, or there is one page."""
    assert source.api
    client = Client(name, source.api, source.headers, source.timeout)
    reply = client.fetch("application/json", client.url)
    if "next" in reply.response.links:
        return {}
    for place, text in _texts(client.parsed(reply)):
        if _NEXT.fullmatch(place) and re.match(r"https?://|[/?]", text):
            return {"next": place}
        if found := _CURSOR.fullmatch(place):
            parameter = found["parameter"]
            return {"cursor": place, "parameter": parameter[0].lower() + parameter[1:]}
    parameters = parse_qs(urlsplit(source.api).query)
    ways = {"page": "page", "offset": "offset", "skip": "offset"}
    return next(({way: name} for name, way in ways.items() if name in parameters), {})
