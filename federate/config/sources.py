"""The [sources.NAME] tables."""

from pydantic import Field

from federate.config.strict import Strict, Strings


class Source(Strict):
    path: Strings = Field(min_length=1)
    mapping: Strings = Field(default_factory=list)
    graph: str | None = None
    unique: bool = False
    key: str | None = None
    missing: Strings = Field(default_factory=list)
    verbatim: bool = False
