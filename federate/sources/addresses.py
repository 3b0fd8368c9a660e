"""What a URL that is given in place of a file's name points to."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal
from urllib.parse import unquote

from federate.errors import ConfigError
from federate.sources.reading import READERS
from federate.sources.unpacking import PACKINGS

_URL = re.compile(r"(?:(?P<mark>api|sparql)\+)?(?P<scheme>[\w+]+)://")


@dataclass(frozen=True)
class Address:
    key: Literal["url", "endpoint", "api"]  # the source's setting that takes it
    url: str
    table: str = ""

    # A URL may still hold ${NAME} or a password with any character, so urlsplit would not do.
    @property
    def host(self) -> str:
        """With its port."""
        return re.split("[/?#]", self.url.partition("://")[2])[0].rpartition("@")[2]

    @property
    def path(self) -> PurePosixPath:
        rest = self.url.partition("?")[0].partition("://")[2].rpartition("@")[2]
        return PurePosixPath(rest.partition("/")[2].partition("#")[0])


def read_address(text: str) -> Address | None:
    """None where the text is no URL."""
    if not (found := _URL.match(text)):
        return None
    if found["scheme"] not in ("http", "https"):
        url, _, table = text.rpartition("#")
        # A # before the @ is in the password.
        return Address("url", url, unquote(table)) if url and "@" not in table else Address("url", text)
    web, mark = Address("api", text[found.start("scheme") :]), found["mark"]
    suffix = web.path.suffix.lower()
    if not mark and suffix != ".json" and (suffix[1:] in (*READERS, "zip") or suffix in PACKINGS):
        raise ConfigError(f"{web.path.name} is a file on the web. Download it, and name the copy.")
    if mark == "sparql" or (not mark and "sparql" in map(str.lower, web.path.parts)):
        return Address("endpoint", web.url)
    return web
