"""The [sources.NAME] tables."""

from pydantic import Field, field_validator
from pydantic_core import PydanticCustomError

from federate.config.remote import RemoteSettings
from federate.config.strict import Strings


def is_encoding(name: str) -> bool:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        return False
    return True


class Source(RemoteSettings):
    path: Strings = Field(default_factory=list, min_length=1)
    mapping: Strings = Field(default_factory=list)
    graph: str | None = None
    unique: bool = False
    key: str | None = None
    missing: Strings = Field(default_factory=list)
    verbatim: bool = False
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    sheet: str | None = None
    rows: str | None = None
    members: str | None = None

    @field_validator("format")
    @classmethod
    def _as_extension(cls, format: str | None) -> str | None:
        return format and format.lower().removeprefix(".")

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
