"""What a client may ask, and the limits on it."""

import json
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from federate.errors import ConfigError, LimitError

MOST_QUERIES = 100
MOST_CANDIDATES = 100
MOST_PROPERTIES = 50
MOST_VALUES = 20
MOST_IDS = 1000
LONGEST_TEXT = 1000

Model = TypeVar("Model", bound=BaseModel)
Text = Annotated[str, Field(max_length=LONGEST_TEXT)]


def _listed(given: object) -> list[Any]:
    return [one for one in (given if isinstance(given, list) else [given]) if one not in (None, "")]


def _as_values(given: object) -> list[Any]:
    """A plain value is a name without an id."""
    return [
        one if isinstance(one, dict) else {"name": json.dumps(one) if isinstance(one, int | float) else one}
        for one in _listed(given)
    ]


class Value(BaseModel):
    id: Text | None = None
    name: Text | None = None


class Property(BaseModel):
    pid: Text
    v: Annotated[list[Value], BeforeValidator(_as_values), Field(max_length=MOST_VALUES)]


class Query(BaseModel):
    # A misspelt `properties` must not pass for a query without any, which could then match.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    query: Text | None = None
    type: Annotated[list[Text], BeforeValidator(_listed), Field(max_length=MOST_VALUES)] = []
    type_strict: Literal["any", "should", "all"] = "any"
    limit: Annotated[int, Field(ge=0)] = 10
    properties: Annotated[list[Property], Field(max_length=MOST_PROPERTIES)] = []


class ColumnSettings(BaseModel):
    # OpenRefine sends a form's fields as text, and an emptied one as "".
    limit: Annotated[int, BeforeValidator(lambda given: given or 0), Field(ge=0)] = 0
    values: Literal["golden", "all"] = "golden"
    content: Literal["entity", "name", "iri"] = "entity"


class Column(BaseModel):
    id: Text
    settings: Annotated[ColumnSettings, BeforeValidator(lambda given: given or {})] = ColumnSettings()


class Extension(BaseModel):
    ids: list[Text]
    properties: Annotated[list[Column], Field(max_length=MOST_PROPERTIES)]


def read_batch(text: str) -> dict[str, object]:
    """The queries are not yet checked, since a bad one must not fail the others."""
    batch = _json_object(text, "queries")
    if len(batch) > MOST_QUERIES:
        raise LimitError(f"A batch has at most {MOST_QUERIES} queries.", 413)
    return batch


def read_query(given: object) -> Query:
    if not isinstance(given, dict):
        raise ConfigError('A query is an object, such as {"query": "Ada Lovelace"}.')
    query = _checked(Query, given)
    if query.query is None and not query.properties:
        raise ConfigError("A query needs `query` or `properties`.")
    return query


def read_extension(text: str) -> Extension:
    extension = _checked(Extension, _json_object(text, "extend"))
    if len(extension.ids) > MOST_IDS:
        raise LimitError(f"An extension has at most {MOST_IDS:,} ids.", 413)
    return extension


def _json_object(text: str, field: str) -> dict[str, object]:
    try:
        given = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"`{field}` is not JSON: {error}.") from None
    if not isinstance(given, dict):
        raise ConfigError(f"`{field}` must be a JSON object.")
    return given


def _checked(model: type[Model], given: object) -> Model:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}." for one in error.errors()[:3])
        raise ConfigError(" ".join(faults)) from None
