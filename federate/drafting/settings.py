"""federation.toml."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from federate.drafting.names import free_name, local_name
from federate.drafting.plan import Class, Place, Records
from federate.drafting.prefixes import Prefixes
from federate.learn.schema.headers import words_of


def _key(key: str) -> str:
    return key if re.fullmatch(r"[-\w]+", key, re.ASCII) else _value(key)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(key)} = {_value(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def federation_toml(
    base: str,
    places: Sequence[Place],
    classes: Sequence[Class],
    mappings: Mapping[Place, str],
    variables: Mapping[str, str],
    prefixes: Prefixes,
) -> str:
    tables = {
        records.place: records for found in classes for records in found.members if not records.is_graph
    }
    sources = [_source(place, tables.get(place), mappings.get(place)) for place in places]
    taken: set[str] = set()
    linkmaps = []
    for found in classes:
        if any(own.field for own in found.properties):
            taken.add(name := free_name("-".join(words_of(local_name(found.iri))) or "records", taken, "-"))
            linkmaps.append(_linkmap(name, found, prefixes))
    head = [
        "# Drafted by `federate init`. It is yours to edit.",
        *(f"# Set the environment variable {name} to {meaning}." for name, meaning in variables.items()),
        "",
        "# Every record's IRI starts with this. Choose it before you publish any, or decide on any.",
        f"base = {_value(base)}",
        "",
        "[prefixes]",
        *(f"{prefix} = {_value(iri)}" for prefix, iri in prefixes.own.items()),
        "",
        "# Order matters: earlier sources name entities and win ties.",
    ]
    return "\n".join([*head, *sources, *linkmaps])


def _source(place: Place, records: Records | None, mapping: str | None) -> str:
    lines = [f"[sources.{_key(place.name)}]"]
    lines += [f"{key} = {_value(value)}" for key, value in place.settings.items()]
    if mapping:
        lines.append(f"mapping = {_value(mapping)}")
    if records and records.key:
        lines.append(f"key = {_value(records.key)}")
    if records and records.missing:
        lines.append(f"missing = {_value(records.missing)}  # cells that seem to mean no value")
    lines.append("# unique = true  # if no two of its records are the same thing")
    return "\n".join(lines) + "\n"


def _linkmap(name: str, found: Class, prefixes: Prefixes) -> str:
    compared = {prefixes.short(own.iri): own.field.kind for own in found.properties if own.field}
    width = max(len(_value(short)) for short in compared) + 1
    lines = [
        f"[linkmaps.{_key(name)}]",
        f"class = {_value(prefixes.short(found.iri))}",
        f"sources = {_value(found.sources)}",
        "learn = true",
        "properties = [",
        *(f"  {(_value(short) + ',').ljust(width)}  # {kind}" for short, kind in compared.items()),
        "]",
    ]
    # The property's name does not say whether it is a person's or a thing's.
    if names := {short: kind for short, kind in compared.items() if kind in ("title", "person_name")}:
        lines.append(f"kinds = {_value(names)}")
    if found.is_matchable:
        return "\n".join(["# The build learns which of these properties identify, and how far.", *lines, ""])
    reason = "# Off, because these records may look alike and still be different things."
    return "\n".join([reason, *(f"# {line}" for line in lines), ""])
