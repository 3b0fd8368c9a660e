"""What a run found, in figures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class InputReport:
    name: str
    rows: int
    duplicates: int  # rows that another row represents


@dataclass(frozen=True)
class FieldReport:
    name: str
    kind: str
    columns: dict[str, list[str]]  # by input
    importance: float  # its share, from 0 to 1


@dataclass(frozen=True)
class Report:
    rows: int
    groups: int  # with those of one row
    groups_with_duplicates: int
    exact_duplicates: int  # rows that equal a preferred one of their group in every compared column
    probable_duplicates: int
    pairs_for_review: int
    comparisons: int
    all_pairs: int  # that `across` and `unique` leave
    inputs: list[InputReport]
    fields: list[FieldReport]
    warnings: list[str]
    seconds: float
