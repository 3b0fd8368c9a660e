"""A query, with its types, properties and entities looked up."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from federate.errors import ConfigError, GoneError, NotFoundError, require_utf8
from federate.reconcile.identifiers import entity_of
from federate.reconcile.naming import FAMILY, GIVEN, WHOLE, name_part_of
from federate.reconcile.queries import MOST_CANDIDATES, Query, Value
from federate.reconcile.terms import Path, Terms
from federate.snapshot.snapshot import Snapshot


@dataclass(frozen=True)
class Clue:
    """A property, of whose values one should be the entity's."""

    id: str
    path: Path
    texts: list[str]
    entities: list[int]

    @property
    def name_part(self) -> str | None:
        return None if self.path[1:] else name_part_of(self.path[0])


@dataclass(frozen=True)
class Question:
    names: list[str]  # readings of the name; none if only properties were given
    identified: int | None  # the entity whose id was given for a name
    types: list[str]
    needs_all_types: bool
    clues: list[Clue]
    limit: int
    warnings: list[str]

    @property
    def texts(self) -> list[str]:
        return [*self.names, *(text for clue in self.clues for text in clue.texts)]


def question_of(snapshot: Snapshot, terms: Terms, query: Query) -> Question:
    clues, warnings = [], []
    for given in query.properties:
        try:
            path = terms.path(given.pid)
        except ConfigError as error:
            warnings.append(str(error))
            continue
        if any(values := _looked_up(snapshot, given.v)):
            clues.append(Clue(given.pid, path, *values))
    text = require_utf8(query.query or "", "query").strip()
    return Question(
        _readings(text, clues),
        identified(snapshot, text),
        list(map(terms.type, query.type)),
        query.type_strict == "all",
        clues,
        min(query.limit, MOST_CANDIDATES),
        warnings,
    )


def _looked_up(snapshot: Snapshot, values: Sequence[Value]) -> tuple[list[str], list[int]]:
    """A cell that another service reconciled has a foreign id, so its name stays too."""
    texts = [require_utf8(value.name or value.id or "", "value").strip() for value in values]
    entities = [identified(snapshot, value.id or text) for value, text in zip(values, texts, strict=True)]
    return list(filter(None, texts)), [entity for entity in entities if entity is not None]


def identified(snapshot: Snapshot, text: str) -> int | None:
    if ":" in text and " " not in text:
        with suppress(NotFoundError, GoneError):
            return entity_of(snapshot, text)
    return None


def _readings(text: str, clues: Sequence[Clue]) -> list[str]:
    """A table may have the family name in one column, and the given name in another."""
    parts = {clue.name_part: clue.texts[0] for clue in clues}
    rest = [parts[part] for part in (GIVEN, FAMILY) if part in parts]
    if text:
        return [text, *(f"{text} {part}" for part in rest)]
    return [parts[WHOLE]] if WHOLE in parts else [" ".join(rest)] * bool(rest)
