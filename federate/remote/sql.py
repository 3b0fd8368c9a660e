"""A table or a query in a database, read through SQLAlchemy."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from federate.base.deadline import Deadline
from federate.config.project import Secrets
from federate.config.sources import Source
from federate.errors import ConfigError, FederateError, SourceError
from federate.remote.dialects import dialect_of
from federate.remote.waiting import Wait

BATCH_ROWS = 4096
_COMMENT = r"--[^\n]*|/\*.*?\*/"
# A semicolon ends the query only outside quotes and comments, so those are matched too, and kept.
_ENDING = re.compile(
    rf"""('[^']*'|"[^"]*"|`[^`]*`|{_COMMENT})|;(?:[;\s]|#[^\n]*|{_COMMENT})*+\Z""", re.DOTALL
)
Waiting = Callable[[], AbstractContextManager[None]]


class SqlTable:
    """Safe across threads: each read has a connection and a read-only transaction of its own."""

    def __init__(self, name: str, source: Source, folder: Path) -> None:
        assert source.url
        self.name, self._source, self._file = name, source, source.sqlite_file(folder)
        self._dialect = dialect_of(name, source.url, source.timeout, self._file)

    @cached_property
    def columns(self) -> list[str]:
        """As the database spells them."""
        statement = sa.select(sa.text("*")).select_from(self._rows).where(sa.false())
        with self._session(None) as (connection, waiting), waiting():
            return list(connection.execute(statement).keys())

    def read(
        self,
        columns: Sequence[str],
        among: tuple[str, Collection[str]] | None = None,
        deadline: Deadline | None = None,
        containing: Sequence[tuple[str, Sequence[str]]] = (),
    ) -> Iterator[Sequence[Sequence[Any]]]:
        """Batches of rows, with the driver's values. `among` is a column, and the keys to find in it.

        `containing` are alternatives: a column, and pieces of letters or digits that are all in its text.
        """
        selected = [_column(name) for name in columns] or [sa.literal_column("1")]
        statement = sa.select(*selected).select_from(self._rows)
        if among:
            # Without a type, the database reads each text as a value of the column's, and can use its index.
            keys = sa.bindparam(
                "keys", self._dialect.spellings(among[1]), sa.types.NullType(), expanding=True
            )
            statement = statement.where(_column(among[0]).in_(keys))
        if containing:
            text = {name: sa.func.lower(sa.cast(_column(name), sa.Text)) for name, _ in containing}
            tests = (
                sa.and_(*(text[name].contains(p.lower()) for p in pieces)) for name, pieces in containing
            )
            statement = statement.where(sa.or_(*tests))
        with self._session(deadline) as (connection, waiting):
            with waiting():
                result = connection.execute(statement)
            while True:
                with waiting():
                    rows = result.fetchmany(BATCH_ROWS)
                if not rows:
                    return
                yield rows

    def is_searchable(self, name: str, deadline: Deadline) -> bool:
        """Whether the database spells a column's values as we do, by one of them. Bytes and bits differ."""
        column = _column(name)
        sample = (
            sa.select(column, sa.cast(column, sa.Text)).select_from(self._rows).where(column.is_not(None))
        )
        with self._session(deadline) as (connection, waiting), waiting():
            found = connection.execute(sample.limit(1)).fetchall()
        return all(isinstance(value, str | int) and str(value) == text for value, text in found)

    @property
    def _rows(self) -> sa.FromClause:
        if self._source.table:
            schema, _, table = self._source.table.rpartition(".")
            return sa.table(table, schema=schema or None)
        # SQLAlchemy would take :name for a parameter. The line break ends a last comment.
        query = _ENDING.sub(r"\1", self._source.query or "").replace(":", r"\:") + "\n"
        return sa.text(query).columns().subquery("source_rows")

    @cached_property
    def _engine(self) -> sa.Engine:
        dialect, place = self._dialect, f"sources.{self.name}.url"
        try:
            return sa.create_engine(dialect.url, poolclass=sa.NullPool, **dialect.engine_options())
        except sa.exc.NoSuchModuleError:
            raise ConfigError(f"{place}: SQLAlchemy knows no database or driver of that name.") from None
        except ImportError as error:
            remedy = f"Install the module {error.name}."
            if dialect.extra and dialect.url.get_driver_name() == dialect.driver:
                remedy = f"Install federate with the extra [{dialect.extra}]."
            raise ConfigError(f"{place}: the database's driver is missing. {remedy}") from None
        except (sa.exc.ArgumentError, ValueError, TypeError):
            raise ConfigError(f"{place}: the driver does not accept its options.") from None

    @contextmanager
    def _session(self, deadline: Deadline | None) -> Iterator[tuple[sa.Connection, Waiting]]:
        """Each call to the database goes in a `waiting()`, which limits its time and words its failure."""
        if self._file and not self._file.is_file():
            problem = "there is no such SQLite file. Check `url`, which is relative to federation.toml."
            raise SourceError(self.name, problem)
        engine = self._engine
        with self._waiting(lambda: None, deadline, "cannot connect"):
            connection = engine.connect()
        driver_connection = connection.connection.driver_connection

        def stop() -> None:
            with suppress(Exception):  # the driver may be closing it just now
                self._dialect.interrupt(driver_connection)

        def waiting() -> AbstractContextManager[None]:
            return self._waiting(stop, deadline, "the read failed")

        try:
            with waiting():
                self._dialect.prepare(connection)
            yield connection.execution_options(stream_results=True, max_row_buffer=BATCH_ROWS), waiting
        finally:
            self._dialect.abandon(driver_connection)
            # Closing without a rollback waits neither for a stalled server nor for MySQL's unread rows.
            connection.invalidate()
            connection.close()

    @contextmanager
    def _waiting(self, stop: Callable[[], None], deadline: Deadline | None, what: str) -> Iterator[None]:
        try:
            with Wait(self.name, self._source.timeout, deadline).stopping(stop):
                yield
        except FederateError:
            raise
        except Exception as error:  # drivers let faults of sockets, codecs and options out as they are
            said = self._hidden.redact(str(getattr(error, "orig", None) or error)).strip().partition("\n")[0]
            raise SourceError(self.name, f"{what}: {said[:400]}") from None

    @property
    def _hidden(self) -> Secrets:
        """Drivers quote parts of the URL, and all of it may have come from the environment."""
        url = self._dialect.url
        parts = {"host": url.host, "port": url.port, "user": url.username, "database": url.database}
        given = {**url.query, **parts, "url_password": url.password}
        return Secrets({name: str(value) for name, value in given.items() if value})


def _column(name: str) -> sa.ColumnClause[Any]:
    return sa.column(sa.quoted_name(name, quote=True))
