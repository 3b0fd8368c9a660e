"""The [linkmaps.NAME] tables."""

from typing import Annotated, Any, NamedTuple, Self, get_args

from pydantic import Field, field_validator, model_validator

from federate.config.kinds import Kind
from federate.config.strict import Strict, Strings, one_of

CLEANERS = (
    "lower",
    "upper",
    "trim",
    "collapse_whitespace",
    "fold",
    "digits",
    "letters",
    "alphanumeric",
    "words",
    "sort_tokens",
)
EDIT_DISTANCES = ("levenshtein", "damerau")
DISTANCES = (*EDIT_DISTANCES, "date", "number", "distance")
SIMILARITIES = ("jaro_winkler", "trigram", "token")
COMPARISONS = ("exact", *DISTANCES, *SIMILARITIES)


class Condition(Strict):
    property: str | dict[str, str]
    clean: Strings = Field(default_factory=list)
    ignore: Strings = Field(default_factory=list)
    compare: str = "exact"
    min: float | None = Field(default=None, allow_inf_nan=False)
    max: float | None = Field(default=None, allow_inf_nan=False)

    @field_validator("clean")
    @classmethod
    def _check_cleaners(cls, names: list[str]) -> list[str]:
        return [one_of(name, "cleaner", CLEANERS) for name in names]

    @field_validator("compare")
    @classmethod
    def _check_comparison(cls, name: str) -> str:
        return one_of(name, "comparison", COMPARISONS)

    @model_validator(mode="after")
    def _check_threshold(self) -> Self:
        if self.compare in SIMILARITIES:
            if self.max is not None or self.min is None or not 0 <= self.min <= 1:
                raise ValueError(f"'{self.compare}' is a similarity: give 'min', from 0 to 1, and no 'max'.")
        elif self.compare in DISTANCES:
            if self.min is not None or self.max is None or self.max < 0:
                raise ValueError(f"'{self.compare}' is a distance: give 'max', 0 or more, and no 'min'.")
            if self.compare in EDIT_DISTANCES and self.max % 1:
                raise ValueError(f"'{self.compare}' counts edits, so 'max' must be a whole number.")
        elif self.min is not None or self.max is not None:
            raise ValueError("an exact comparison takes no 'min' or 'max'. Remove it, or set 'compare'.")
        return self

    def threshold(self) -> float:
        """Whichever of `min` and `max` the comparison takes."""
        return self.min or self.max or 0.0


class Window(NamedTuple):
    size: int
    adaptive: bool
    passes: list[list[int]]  # for each, the positions of all the conditions, in the order that they sort


class LinkMap(Strict):
    matched_class: str | dict[str, str] = Field(alias="class")
    sources: Strings | None = None
    within: bool | None = None
    max_group: int | None = Field(default=None, ge=2)
    window: int | None = Field(default=None, ge=2)
    adaptive: bool = False
    sort_by: list[Annotated[Strings, Field(min_length=1)]] | None = Field(default=None, min_length=1)
    match: list[Condition] = Field(default_factory=list, min_length=1)
    learn: bool = False
    properties: list[str | dict[str, str]] | dict[str, list[str]] | None = None
    kinds: dict[str, str] = Field(default_factory=dict)
    budget: int | None = Field(default=None, ge=1, le=10**12)

    @field_validator("properties", mode="before")
    @classmethod
    def _check_properties(cls, given: Any) -> Any:
        """One message, where pydantic would give one for each form."""
        by_source = isinstance(given, dict)
        lists = list(given.values()) if by_source else [given]
        items = [item for one in lists for item in (one if isinstance(one, list) and one else [None])]
        names = [
            n for i in items for n in (i.values() if isinstance(i, dict) and i and not by_source else [i])
        ]
        if not (names and all(isinstance(name, str) for name in names)):
            raise ValueError('write a list such as ["schema:name"], or a table of such lists by source.')
        return given

    @field_validator("kinds")
    @classmethod
    def _check_kinds(cls, kinds: dict[str, str]) -> dict[str, str]:
        return {name: one_of(kind, "kind", get_args(Kind)) for name, kind in kinds.items()}

    @model_validator(mode="after")
    def _check_way(self) -> Self:
        if self.learn == bool(self.match):
            raise ValueError("give either the conditions to `match`, or `learn = true`.")
        if not self.learn and (misfits := self.model_fields_set & {"properties", "kinds", "budget"}):
            raise ValueError(f"`{min(misfits)}` goes with `learn = true`. Remove it.")
        return self

    @model_validator(mode="after")
    def _check_window(self) -> Self:
        if self.window is None and (self.adaptive or self.sort_by):
            raise ValueError("'adaptive' and 'sort_by' shape a window. Set 'window' too, such as 10.")
        self.rule_window()
        return self

    def listed(self, sources: list[str]) -> dict[str, dict[str, str]]:
        """By the name that it goes by, each of the `properties` as each source that has it writes it."""
        found: dict[str, dict[str, str]] = {}
        for source in sources:
            own = self.properties[source] if isinstance(self.properties, dict) else self.properties or []
            for item in own:
                if written := item if isinstance(item, str) else item.get(source):
                    found.setdefault(spellings(item)[0], {})[source] = written
        return found

    def rule_window(self) -> Window | None:
        if self.window is None or self.learn:
            return None
        positions: dict[str, int] = {}
        for at, condition in enumerate(self.match):
            for name in spellings(condition.property):
                positions.setdefault(name, at)
        passes = []
        for names in self.sort_by or [[]]:
            leading = [positions[one_of(name, "sort key", list(positions))] for name in names]
            passes.append(list(dict.fromkeys([*leading, *range(len(self.match))])))
        return Window(self.window, self.adaptive, passes)


def spellings(choice: str | dict[str, str]) -> list[str]:
    """What any source calls a property."""
    return [choice] if isinstance(choice, str) else list(choice.values())
