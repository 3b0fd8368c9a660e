"""The [linkmaps.NAME] tables."""

from typing import Self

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


class LinkMap(Strict):
    matched_class: str | dict[str, str] = Field(alias="class")
    sources: Strings | None = None
    within: bool | None = None
    max_group: int | None = Field(default=None, ge=2)
    window: int | None = Field(default=None, ge=2)
    match: list[Condition] = Field(min_length=1)
