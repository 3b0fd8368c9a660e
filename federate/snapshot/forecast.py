"""What a dry run finds that a build would change."""

from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Some(Generic[T]):
    total: int = 0
    examples: list[T] = field(default_factory=list)


@dataclass(frozen=True)
class Labelled:
    iri: str
    label: str | None


@dataclass(frozen=True)
class Regrouping:
    before: list[Labelled]  # the first few of each
    after: list[Labelled]


@dataclass(frozen=True)
class ValueChange:
    entity: Labelled
    property: str
    before: list[str]
    after: list[str]


@dataclass(frozen=True)
class Disagreement:
    """A decision still wins. The rules would link what it parts, or would not link what it confirms."""

    decision: int
    verdict: Literal["same", "different"]
    a: str
    b: str
    rules: list[str]  # that link the two directly, or that did


@dataclass(frozen=True)
class Forecast:
    held: list[str] = field(default_factory=list)  # the guards' reasons
    merges: Some[Regrouping] = field(default_factory=Some)  # counted by the entities that result
    splits: Some[Regrouping] = field(default_factory=Some)
    renames: Some[Regrouping] = field(default_factory=Some)
    new: Some[Labelled] = field(default_factory=Some)
    removed: Some[Labelled] = field(default_factory=Some)
    values: Some[ValueChange] = field(default_factory=Some)  # golden ones, of the entities that stay
    values_by_property: dict[str, int] = field(default_factory=dict)
    disagreements: list[Disagreement] = field(default_factory=list)  # that the present build does not have
