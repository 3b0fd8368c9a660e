"""The [sources.NAME] tables."""

from typing import Self

from pydantic import Field, field_validator, model_validator
from pydantic_core import PydanticCustomError

from federate.config.remote import RemoteSettings
from federate.config.strict import Strict, Strings, one_of


def is_encoding(name: str) -> bool:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        return False
    return True


class FileSettings(Strict):
    """How to read a file, alike for a source and for `dedupe`."""

    encoding: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    sheet: str | None = None
    rows: str | None = None
    members: str | None = None

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str | None) -> str | None:
        if encoding is not None and not is_encoding(encoding):
            raise PydanticCustomError("encoding", 'unknown encoding. Use a name such as "windows-1250".')
        return encoding

    @field_validator("delimiter")
    @classmethod
    def _check_delimiter(cls, delimiter: str | None) -> str | None:
        if delimiter in ("tab", r"\t"):
            return "\t"
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n\0'):
            raise PydanticCustomError("delimiter", 'must be one character, such as ";", or the word "tab".')
        return delimiter


class Source(FileSettings, RemoteSettings):
    path: Strings = Field(default_factory=list, min_length=1)
    mapping: Strings = Field(default_factory=list)
    graph: str | None = None
    unique: bool = False
    key: str | None = None
    missing: Strings = Field(default_factory=list)
    verbatim: bool = False
    format: str | None = None
    on_violation: str = "report"

    @property
    def is_screened(self) -> bool:
        """Whether a build checks its records against the shapes."""
        return self.on_violation != "report"

    @field_validator("on_violation")
    @classmethod
    def _check_action(cls, action: str) -> str:
        return one_of(action, "action", ("report", "quarantine", "stop"))

    @model_validator(mode="after")
    def _check_live(self) -> Self:
        if self.live and self.is_screened:
            raise ValueError(
                "a live source's rows change between builds, so its violations can only be reported. "
                "Remove `on_violation`, or `live`."
            )
        return self

    @field_validator("format")
    @classmethod
    def _as_extension(cls, format: str | None) -> str | None:
        return format and format.lower().removeprefix(".")
