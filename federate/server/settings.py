"""How a server was asked to run."""

import ipaddress
from dataclasses import dataclass, field

TOKEN_VARIABLE = "FEDERATE_TOKEN"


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

    def route_of(self, path: str) -> str:
        """The path without the federation's name, which it has if there are several."""
        return "/" + path[1:].partition("/")[2] if self.folders[1:] else path


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
