"""How a server was asked to run."""

import ipaddress
import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

from federate.errors import ConfigError

if TYPE_CHECKING:
    from starlette.datastructures import URL

TOKEN_VARIABLE = "FEDERATE_TOKEN"
PREVIEW = "/reconcile/preview"
_ADDRESS = re.compile(
    r"https?://([a-z0-9_.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?(/[\w.~%/-]*)?", re.ASCII | re.IGNORECASE
)


@dataclass(frozen=True)
class Settings:
    folders: list[str]
    host: str = "127.0.0.1"
    timeout: float = 60
    memory: int | None = None  # for all workers together
    max_queries: int = 64
    workers: int = 1
    public: bool = False
    public_url: str | None = None  # where a proxy shows the server's root, with no slash at the end
    origins: list[str] = field(default_factory=list)  # whose pages may call /reconcile
    max_rate: int = 10_000  # a second; more than a worker can answer
    grace: int = 8  # seconds, so that it stops within the 10 that Docker allows
    is_replica: bool = False

    @cached_property
    def is_private(self) -> bool:
        """Whether it is meant for this machine alone."""
        return is_loopback(self.host) and not self.public_url

    def root_of(self, url: "URL", name: str) -> str:
        """A federation's address, as the client that asked for `url` knows it."""
        server = self.public_url or f"{url.scheme}://{url.netloc}"
        return f"{server}/{quote(name)}" if self.folders[1:] else server

    def route_of(self, path: str) -> str:
        """The path without the federation's name, which it has if there are several."""
        return "/" + path[1:].partition("/")[2] if self.folders[1:] else path


def is_reconciliation(route: str) -> bool:
    return route == "/reconcile" or route.startswith("/reconcile/")


def checked_public_url(given: str) -> str:
    if not (parts := _origin_and_path(given)):
        raise ConfigError(
            f"--public-url is the server's address, such as https://example.org/federate, and not '{given}'."
        )
    return "".join(parts)


def checked_origin(given: str) -> str:
    if not (parts := _origin_and_path(given)) or parts[1]:
        raise ConfigError(
            f"--allow-origin is one scheme, host and port, such as http://127.0.0.1:3333, and not '{given}'."
        )
    return parts[0]


def _origin_and_path(address: str) -> tuple[str, str] | None:
    """The origin is spelt as a browser sends it."""
    if not _ADDRESS.fullmatch(address):
        return None
    try:
        parts = urlsplit(address)
        is_usual = parts.port == {"http": 80, "https": 443}[parts.scheme]
    except ValueError:
        return None
    host = parts.netloc.rpartition(":")[0] if is_usual else parts.netloc
    return f"{parts.scheme}://{host.lower()}", parts.path.rstrip("/")


@lru_cache(64)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
