"""The [linkmaps.NAME] tables."""

from pydantic import Field

from federate.config.strict import Strict, Strings


class Condition(Strict):
    property: str | dict[str, str]
    clean: Strings = Field(default_factory=list)
    ignore: Strings = Field(default_factory=list)
    compare: str = "exact"
    min: float | None = None
    max: float | None = None


class LinkMap(Strict):
    matched_class: str | dict[str, str] = Field(alias="class")
    sources: Strings | None = None
    within: bool | None = None
    max_group: int | None = Field(default=None, ge=2)
    match: list[Condition] = Field(min_length=1)
