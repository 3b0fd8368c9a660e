"""The base of every table in federation.toml."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from federate.base.sizes import parse_size
from federate.errors import choices

Strings = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Size = Annotated[
    int,
    BeforeValidator(lambda size: parse_size(size) if isinstance(size, str) else size),
    Field(gt=0, le=2**50),
]


def one_of(name: str, kind: str, names: Sequence[str]) -> str:
    if name not in names:
        raise ValueError(f"unknown {kind} '{name}'.{choices(name, names, kind + 's')}")
    return name


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in table if isinstance(table, dict) else ():
            if key not in known:
                remedy = choices(key, known, "keys here")
                raise PydanticCustomError(
                    "unknown_key", "unknown key '{key}'.{remedy}", {"key": key, "remedy": remedy}
                )
        return table
