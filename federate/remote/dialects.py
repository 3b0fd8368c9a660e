"""What differs between databases: how to connect so that nothing can be written, and how to stop a read."""

import re
import socket
import sqlite3
from collections.abc import Collection
from contextlib import suppress
from math import ceil
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from federate.errors import ConfigError


class Dialect:
    """Any other database. Its guards are that a `query` is a subquery, and that nothing is committed."""

    driver = ""  # the one that the extra installs
    extra = ""

    def __init__(self, url: sa.URL, timeout: float) -> None:
        self.url, self.timeout = url, timeout

    def engine_options(self) -> dict[str, Any]:
        return {}

    def prepare(self, connection: sa.Connection) -> None:
        pass

    def spellings(self, keys: Collection[str]) -> list[Any]:
        """The parameters that find these keys, whatever their column's type."""
        return list(keys)

    def interrupt(self, driver_connection: Any) -> None:
        """Called from another thread."""

    def abandon(self, driver_connection: Any) -> None:
        """Called before a connection is closed, perhaps with rows unread."""

    @property
    def _has_our_driver(self) -> bool:
        return self.url.get_driver_name() == self.driver


class SQLite(Dialect):
    def engine_options(self) -> dict[str, Any]:
        address = f"{Path(self.url.database or '').as_uri()}?mode=ro"
        return {
            "creator": lambda: sqlite3.connect(
                address, timeout=self.timeout, uri=True, check_same_thread=False
            )
        }

    def spellings(self, keys: Collection[str]) -> list[Any]:
        """A column without a type takes no text for a number."""
        numbers = (key for key in keys if re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]+)?", key))
        return [*keys, *(float(key) if "." in key else int(key) for key in numbers)]

    def interrupt(self, driver_connection: Any) -> None:
        driver_connection.interrupt()


class PostgreSQL(Dialect):
    driver, extra = "psycopg", "postgresql"

    def engine_options(self) -> dict[str, Any]:
        if not self._has_our_driver:
            return {}
        arguments = {"connect_timeout": ceil(self.timeout), "client_encoding": "utf8"}
        return {"connect_args": arguments, "use_native_hstore": False}

    def prepare(self, connection: sa.Connection) -> None:
        """The settings end with the transaction, so they reach no other user of a connection pooler."""
        connection.exec_driver_sql(
            "SET TRANSACTION READ ONLY; SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; "
            "SET LOCAL IntervalStyle = 'iso_8601'; SET LOCAL cursor_tuple_fraction = 1; "
            f"SET LOCAL statement_timeout = {ceil(self.timeout + 1) * 1000}"
        )
        if self._has_our_driver:
            from federate.remote.postgresql_texts import keep_as_text

            keep_as_text(connection.connection.driver_connection)

    def interrupt(self, driver_connection: Any) -> None:
        if self._has_our_driver and not driver_connection.closed:
            _hang_up(driver_connection.fileno())


class MySQL(Dialect):
    driver, extra = "pymysql", "mysql"

    def engine_options(self) -> dict[str, Any]:
        if not self._has_our_driver:
            return {}
        from pymysql.constants import FIELD_TYPE
        from pymysql.converters import conversions

        # A time of day would come as a duration, and bits as bytes.
        converters = conversions | {FIELD_TYPE.TIME: str, FIELD_TYPE.BIT: int.from_bytes}
        timeouts = dict.fromkeys(("connect_timeout", "read_timeout"), self.timeout)
        return {"connect_args": {"conv": converters, **timeouts}}

    def prepare(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql("SET time_zone = '+00:00'")
        connection.exec_driver_sql("SET SESSION TRANSACTION READ ONLY")
        connection.exec_driver_sql("START TRANSACTION READ ONLY")

    def interrupt(self, driver_connection: Any) -> None:
        if open_socket := getattr(driver_connection, "_sock", None):  # PyMySQL offers no way to cancel
            _hang_up(open_socket.fileno())

    def abandon(self, driver_connection: Any) -> None:
        # PyMySQL's finalizers would try to read the rest from the closed socket, and print tracebacks.
        if self._has_our_driver and (result := getattr(driver_connection, "_result", None)):
            result.unbuffered_active = False


_DIALECTS = {"sqlite": SQLite, "postgresql": PostgreSQL, "mysql": MySQL, "mariadb": MySQL}


def dialect_of(source: str, address: str, timeout: float, file: Path | None) -> Dialect:
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        raise ConfigError(f"sources.{source}.url: write it as kind://user:password@host:port/name.") from None
    backend, _, driver = url.drivername.partition("+")
    backend = "postgresql" if backend == "postgres" else backend  # as hosting services spell it
    kind = _DIALECTS.get(backend, Dialect)
    if file:
        return kind(sa.URL.create(backend, database=str(file.absolute())), timeout)
    return kind(url.set(drivername="+".join(filter(None, (backend, driver or kind.driver)))), timeout)


def _hang_up(descriptor: int) -> None:
    """Unlike a request to cancel, this also works on a server that no longer answers."""
    with suppress(OSError), socket.socket(fileno=socket.dup(descriptor)) as copy:
        copy.shutdown(socket.SHUT_RDWR)
