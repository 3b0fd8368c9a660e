"""What a run can be told, alike from the command line, HTTP and Python."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from federate.config.kinds import Kind
from federate.config.sources import FileSettings
from federate.config.strict import Size, Strings, one_of
from federate.errors import ConfigError, require_utf8
from federate.learn.fields import Spelling

DIFFERENCES = ("case", "accents", "symbols", "width", "kana")


def _by_column(given: Any) -> Any:
    """A command and an address write a mapping as COLUMN=VALUE."""
    if not isinstance(given, str | list | tuple):
        return given
    parts = [str(item).rpartition("=") for item in ([given] if isinstance(given, str) else given)]
    if not all(column for column, _, _ in parts):
        raise ValueError("write COLUMN=VALUE.")
    return {column: value for column, _, value in parts}


def _differences(item: str) -> list[str]:
    return [one_of(word.strip(), "difference", DIFFERENCES) for word in item.rpartition("=")[2].split(",")]


def _checked_respect(items: list[str]) -> list[str]:
    return [item for item in items if _differences(item)]


Share = Annotated[float, Field(ge=0, le=1)]
KnownKind = Annotated[Kind, BeforeValidator(lambda name: one_of(str(name), "kind", get_args(Kind)))]


class Options(FileSettings):
    """Wherever columns are listed, one item can name several, with commas between them."""

    model_config = ConfigDict(strict=False)

    id: Strings = Field(default_factory=list)
    unique: Strings = Field(default_factory=list)
    across: bool = False

    compare: Strings = Field(default_factory=list)
    pass_through: Strings = Field(default_factory=list)
    kind: Annotated[dict[str, KnownKind], BeforeValidator(_by_column)] = Field(default_factory=dict)
    missing: Strings = Field(default_factory=list)
    respect: Annotated[Strings, AfterValidator(_checked_respect)] = Field(default_factory=list)
    token_delimiters: str | None = None

    threshold: Share | None = None
    exact: Strings = Field(default_factory=list)
    min_similarity: Annotated[dict[str, Share], BeforeValidator(_by_column)] = Field(default_factory=dict)
    leading_digits: Strings = Field(default_factory=list)
    trailing_digits: Strings = Field(default_factory=list)

    window: Annotated[int, Field(ge=2, le=1_000_000)] | None = None
    adaptive: bool = False
    sort_by: Strings = Field(default_factory=list)
    memory: Size | None = None

    keep: Literal["all", "representative", "golden"] = "all"
    similarities: bool = False
    representative_values: bool = False

    input_format: str | None = None
    type: str | None = None

    @model_validator(mode="after")
    def _check_window(self) -> Self:
        if (self.adaptive or self.sort_by) and not self.window:
            raise ValueError("`adaptive` and `sort_by` need a `window`, such as 10.")
        return self

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """None stands for the default."""
        require_utf8(" ".join(_words(given)), "text of an option")
        try:
            return cls.model_validate({name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            raise refusal(error) from None

    def spelling(self, of_column: list[str] | None = None) -> Spelling:
        """For all columns, or for one that these items of `respect` name as well."""
        items = [*(item for item in self.respect if "=" not in item), *(of_column or ())]
        respected = {word for item in items for word in _differences(item)}
        case, accents, symbols, width, kana = (name not in respected for name in DIFFERENCES)
        return Spelling(case, accents, symbols, width, kana, self.token_delimiters)


def refusal(error: ValidationError) -> ConfigError:
    problem = error.errors()[0]
    said = problem["msg"].removeprefix("Value error, ").rstrip(".")
    said = said.replace("unknown key", "unknown option").replace("keys here", "options")
    place = "".join(f"`{name}`: " for name in problem["loc"][:1])
    return ConfigError(place + (said if place else said[0].upper() + said[1:]) + "." * (said[-1] != "?"))


def _words(given: Mapping[str, Any]) -> list[str]:
    values = (value if isinstance(value, list | tuple | dict) else [value] for value in given.values())
    return [*given, *(word for items in values for word in items if isinstance(word, str))]
