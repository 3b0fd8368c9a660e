"""The [golden] table: which values of a property survive."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from federate.config.strict import Strict, Strings, one_of

RULES = ("source", "recent", "frequent", "longest", "all")


class Survivorship(Strict):
    rule: str = "source"
    prefer: Strings = Field(default_factory=list)
    by: str | None = None

    @field_validator("rule")
    @classmethod
    def _check_rule(cls, name: str) -> str:
        return one_of(name, "rule", RULES)

    @model_validator(mode="after")
    def _check_by(self) -> Self:
        if (self.rule == "recent") != bool(self.by):
            raise ValueError('rule = "recent" and `by`, the property that dates a record, go together.')
        return self
