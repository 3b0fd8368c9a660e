"""PostgreSQL's own spelling, for the types whose Python objects would lose something."""

from typing import Any

from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.types.string import TextLoader

# Python has no infinite date, and counts a month as 30 days.
_TYPES = ("cidr", "date", "inet", "interval", "json", "jsonb", "record", "timetz", "uuid")


class _Timestamp(Loader):
    def load(self, data: Buffer) -> str:
        return bytes(data).decode().replace(" ", "T", 1).replace("+00", "Z")


def keep_as_text(connection: Any) -> None:
    adapters = connection.adapters
    for name in (*_TYPES, *(known.name for known in adapters.types if known.name.endswith("range"))):
        adapters.register_loader(name, TextLoader)
    for name in ("timestamp", "timestamptz"):
        adapters.register_loader(name, _Timestamp)
