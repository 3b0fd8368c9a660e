"""A database's tables, and the keys that it declares."""

from pathlib import Path

import sqlalchemy as sa

from federate.config.sources import Source
from federate.drafting.plan import Place
from federate.errors import DataError
from federate.remote.sql import SqlTable
from federate.sources import variable_name


class _Catalogue(SqlTable):
    def places(self, url: str, chosen: str) -> list[Place]:
        with self._session(None) as (connection, waiting), waiting():
            inspector = sa.inspect(connection.execution_options(stream_results=False))
            return [
                _place(inspector, url, name) for name in ([chosen] if chosen else inspector.get_table_names())
            ]


def _place(inspector: sa.Inspector, url: str, name: str) -> Place:
    schema, _, table = name.rpartition(".")
    place = Place(table, {"url": url, "table": name})
    # Reading a table that is not there gives the better message.
    if inspector.has_table(table, schema or None):
        key = inspector.get_pk_constraint(table, schema or None)["constrained_columns"]
        place.declared_key = list(map(variable_name, key))
        for foreign in inspector.get_foreign_keys(table, schema or None):
            own, theirs = foreign["constrained_columns"], foreign["referred_columns"]
            if len(own) == len(theirs) == 1:
                place.declared_references[variable_name(own[0])] = (
                    foreign["referred_table"],
                    variable_name(theirs[0]),
                )
    return place


def tables_of(name: str, source: Source, url: str, chosen: str, folder: Path) -> list[Place]:
    """The chosen table, or else all. `url` is the address as it will be written."""
    places = _Catalogue(name, source, folder).places(url, chosen)
    if not places:
        raise DataError(f"The database '{name}' has no tables. To read a view, end its URL with #view.")
    return places
