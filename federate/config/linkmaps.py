"""The [linkmaps.NAME] tables."""

from typing import Annotated, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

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
    match: list[Condition] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_window(self) -> Self:
        if self.window is None and (self.adaptive or self.sort_by):
            raise ValueError("'adaptive' and 'sort_by' shape a window. Set 'window' too, such as 10.")
        self.rule_window()
        return self

    def rule_window(self) -> Window | None:
        if self.window is None:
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
