"""The settings of databases, endpoints and web APIs. No message repeats a value, which may be a secret."""

import re
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import parse_qs, unquote, urlsplit

from pydantic import AfterValidator, Field, model_validator

from federate.config.strict import Strict
from federate.rdf.terms import is_iri

_SHARED_KEYS = ("mapping", "graph", "unique", "on_violation")
_TABLE_KEYS = ("key", "missing", "verbatim")
_OWN_KEYS = {
    "url": ("table", "query", "live", *_TABLE_KEYS),
    "endpoint": ("from_graph", "headers", "live"),
    "api": ("rows", "paging", "headers", *_TABLE_KEYS),
}
_ENCODE = "Percent-encode any @, /, ? or # in the password, or give it as ${NAME}."


def _sqlite_path(url: str) -> str:
    found = re.match(r"sqlite[\w+]*:///([^?]*)", url)
    return unquote(found[1]) if found else ""


def _database_url(url: str) -> str:
    if not re.match(r"[\w+]+://", url):
        raise ValueError("write a database URL, such as sqlite:///crm.db or postgresql://user@host/crm.")
    if url.startswith(("http:", "https:")):
        raise ValueError("this is for databases. Use `api` for a JSON API, or `endpoint` for SPARQL.")
    if url.startswith("sqlite"):
        if _sqlite_path(url) in ("", ":memory:"):
            raise ValueError(
                "it names no file. Write sqlite:///crm.db, or four slashes for an absolute path."
            )
    elif re.search(r"://[^:/]*:[^@]*@.*@", url):  # the password's tail would be taken for the host
        raise ValueError(f"it has a second @. {_ENCODE}")
    return url


def _web_address(url: str) -> str:
    import httpx

    try:
        parsed = httpx.URL(url)
        is_valid = parsed.scheme in ("http", "https") and parsed.host and urlsplit(url).port != 0
    except (httpx.InvalidURL, ValueError):
        is_valid = False
    if not is_valid:
        raise ValueError(f"write an address that starts with https:// or http://. {_ENCODE}")
    return url


def _headers(headers: dict[str, str]) -> dict[str, str]:
    """A secret that was read from a file often ends in a line break."""
    trimmed = {name: value.strip() for name, value in headers.items()}
    for name, value in trimmed.items():
        if not (re.fullmatch(r"[-\w.]+", name, re.ASCII) and re.fullmatch(r"[\t -~]*", value)):
            raise ValueError("a header's name is one word, and its value is one line of ASCII.")
    return trimmed


def _graph(iri: str) -> str:
    if not is_iri(iri):
        raise ValueError("write an absolute IRI.")
    return iri


DatabaseUrl = Annotated[str, AfterValidator(_database_url)]
WebAddress = Annotated[str, AfterValidator(_web_address)]
Headers = Annotated[dict[str, str], AfterValidator(_headers)]
Timeout = Annotated[float, Field(gt=0, le=86_400)]


class Service(Strict):
    """An endpoint that queries may reach with SERVICE."""

    endpoint: WebAddress = Field(repr=False)
    iri: Annotated[str, AfterValidator(_graph)] | None = None  # what queries call it, if not by its address
    headers: Headers = Field(default_factory=dict, repr=False)
    timeout: Timeout = 60


class Paging(Strict):
    """With none of `next`, `cursor`, `page` and `offset`, the Link header leads to the next page."""

    # Places in a reply
    next: str | None = None
    cursor: str | None = None
    more: str | None = None
    total: str | None = None
    # Names of the address's parameters
    parameter: str | None = None
    page: str | None = None
    offset: str | None = None

    max_pages: int = Field(default=10_000, ge=1)

    @model_validator(mode="after")
    def _check_way(self) -> Self:
        if sum(map(bool, (self.next, self.cursor, self.page, self.offset))) > 1:
            raise ValueError("set only one of `next`, `cursor`, `page` and `offset`.")
        if bool(self.cursor) != bool(self.parameter):
            raise ValueError("`cursor`, its place in a reply, and `parameter`, which sends it, go together.")
        return self


class RemoteSettings(Strict):
    """The part of a source's table that no file needs."""

    url: DatabaseUrl | None = Field(default=None, repr=False)
    table: str | None = None
    query: str | None = None
    endpoint: WebAddress | None = Field(default=None, repr=False)
    from_graph: Annotated[str, AfterValidator(_graph)] | None = None
    api: WebAddress | None = Field(default=None, repr=False)
    paging: Paging = Field(default_factory=Paging)
    headers: Headers = Field(default_factory=dict, repr=False)
    timeout: Timeout = 60
    live: bool = False

    @property
    def is_remote(self) -> bool:
        """Whether it can change while no file does."""
        return bool(self.endpoint or self.api or (self.url and not _sqlite_path(self.url)))

    def sqlite_file(self, folder: Path) -> Path | None:
        path = _sqlite_path(self.url or "")
        return folder / path if path else None

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        given = self.model_fields_set
        kinds = given & {"path", *_OWN_KEYS}
        if len(kinds) != 1:
            raise ValueError("set exactly one of `path`, `url`, `endpoint` and `api`.")
        [kind] = kinds
        if kind == "path":
            misfits = given & RemoteSettings.model_fields.keys()
        else:
            misfits = given - {kind, "timeout", *_SHARED_KEYS, *_OWN_KEYS[kind]}
        if misfits:
            raise ValueError(f"`{min(misfits)}` does not fit a source with `{kind}`. Remove it.")
        if self.url and bool(self.table) == bool(self.query):
            raise ValueError("set exactly one of `table` and `query`.")
        if self.live and self.url and "key" not in given:
            raise ValueError("a live table needs a `key`, by which a query asks for single rows.")
        # Some APIs count from 0 and some from 1, and a wrong guess would lose a page in silence.
        if (name := self.paging.page) and name not in parse_qs(urlsplit(self.api or "").query):
            raise ValueError(f"give the number of the first page in `api`, as in ?{name}=1.")
        return self
