"""One keep-alive connection to a SPARQL endpoint on loopback."""

import time
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlencode

from benchmarks.sparql.mix import Query

HOST = "127.0.0.1"
# Virtuoso sends a partial answer with status 200, and says so only in one of these.
PARTIAL = ("X-SPARQL-MaxRows", "X-SQL-State")


class QueryFailed(Exception):
    pass


@dataclass(frozen=True)
class Endpoint:
    port: int
    path: str
    parameters: dict[str, str] = field(default_factory=dict)


class Client:
    def __init__(self, endpoint: Endpoint, cap: float) -> None:
        self.endpoint = endpoint
        self.cap = cap
        self.connection = HTTPConnection(HOST, endpoint.port, timeout=cap)

    def close(self) -> None:
        self.connection.close()

    def ask(self, query: Query) -> tuple[float, bytes]:
        """The seconds to the answer's last byte, and the answer. Raises TimeoutError past the cap."""
        target = f"{self.endpoint.path}?{urlencode({'query': query.text, **self.endpoint.parameters})}"
        accept = "application/n-triples" if query.makes_graph else "application/sparql-results+json"
        chunks = []
        start = time.perf_counter()
        try:
            self.connection.request("GET", target, headers={"Accept": accept})
            response = self.connection.getresponse()
            while chunk := response.read(1 << 18):
                chunks.append(chunk)
                if time.perf_counter() - start > self.cap:
                    raise TimeoutError
        except (OSError, HTTPException) as error:
            self.close()
            if isinstance(error, TimeoutError):
                raise
            raise QueryFailed(repr(error)) from error
        seconds = time.perf_counter() - start
        body = b"".join(chunks)
        if response.status != 200:
            raise QueryFailed(f"status {response.status}: {body[:300].decode(errors='replace')}")
        if any(map(response.getheader, PARTIAL)):
            raise QueryFailed("the answer is marked as partial")
        return seconds, body
