"""What the federation's own LinkMaps make of a query."""

from federate.cleaning.names import name_part
from federate.errors import ConfigError, LimitError
from federate.reconcile.likeness import days_of
from federate.reconcile.naming import FAMILY, GIVEN, WHOLE, name_part_of
from federate.reconcile.question import Question
from federate.reconcile.terms import Terms
from federate.snapshot.snapshot import Snapshot
from federate.steward.matching import match_properties

_MOST = 5


def linked(snapshot: Snapshot, terms: Terms, question: Question) -> dict[int, bool]:
    """The closest entities, each with whether a LinkMap would link it. A name alone is not put to them."""
    record: dict[str, list[str]] = {}
    for clue in question.clues:
        key = "/".join(map(terms.id, clue.path)) if clue.path[1:] else clue.path[0]
        record.setdefault(key, []).extend(map(_as_stored, clue.texts))
    if not record:
        return {}
    if question.names:
        parts = _parts(question)
        for iri in terms.properties:
            if text := parts.get(name_part_of(iri)):
                record.setdefault(iri, [text])
    only_type = question.types[0] if len(question.types) == 1 else None
    try:
        found = match_properties(snapshot, record, only_type, _MOST).items
    except (ConfigError, LimitError):  # no LinkMap compares these, or they are too many
        return {}
    return {entity: one.match for one in found if (entity := snapshot.entity_of(one.iri)) is not None}


def _parts(question: Question) -> dict[str | None, str | None]:
    text, given = question.names[0], {clue.name_part for clue in question.clues}
    if len(text.split()) == 1 and len(missing := {GIVEN, FAMILY} - given) == 1:
        return {missing.pop(): text, WHOLE: question.names[-1]}
    return {WHOLE: text, GIVEN: name_part(GIVEN, text), FAMILY: name_part(FAMILY, text)}


def _as_stored(text: str) -> str:
    return days.pop() if not text.isdigit() and len(days := days_of(text)) == 1 else text
