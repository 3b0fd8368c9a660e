"""How a server was asked to run."""

import ipaddress
from dataclasses import dataclass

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

    def route_of(self, path: str) -> str:
        """The path without the federation's name, which it has if there are several."""
        return "/" + path[1:].partition("/")[2] if self.folders[1:] else path


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
