"""Finds a cleaning function by its IRI. Nothing is imported or searched for until one is called."""

from __future__ import annotations

from typing import TYPE_CHECKING

from federate.rdf.terms import FEDERATE

if TYPE_CHECKING:
    from federate.cleaning.function import Function

# These need a federation's state, so their stages supply them.
_RESERVED = ("keyedHash", "entity")


def find_function(iri: str) -> Function | None:
    name = iri.removeprefix(FEDERATE)
    if name == iri or name in _RESERVED:
        return None
    from federate.cleaning.built_in import BUILT_IN

    if name in BUILT_IN:
        return BUILT_IN[name]
    from federate.cleaning import plugins

    return plugins.load(name) if name in plugins.registered() else None


def is_users_own(iri: str) -> bool:
    if not find_function(iri):
        return False
    from federate.cleaning.built_in import BUILT_IN

    return iri.removeprefix(FEDERATE) not in BUILT_IN


def function_names() -> list[str]:
    from federate.cleaning import plugins
    from federate.cleaning.built_in import BUILT_IN

    return [*BUILT_IN, *plugins.registered()]
