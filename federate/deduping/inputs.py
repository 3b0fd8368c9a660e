"""One table to look for duplicates in, whatever it came from."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

SOURCE, KEY_IN, KEY_OUT, SCORE = OWN_COLUMNS = ("_source", "_key_in", "_key_out", "_score")
SIMILARITY, CLEAN = OWN_PREFIXES = ("_similarity_", "_clean_")
SEPARATOR = " | "  # between the values that share a cell


@dataclass(frozen=True)
class Input:
    name: str
    rows: pa.Table  # the cells as they were given, under names that differ
    uncompared: frozenset[str] = frozenset()
    notes: list[str] = field(default_factory=list)


def input_of(
    name: str,
    headers: Sequence[str],
    columns: Sequence[pa.Array],
    notes: Iterable[str] = (),
    uncompared: Collection[str] = (),
) -> Input:
    """Renames the columns that have no name, an earlier column's, or one that the result will have."""
    wished = [header or f"column_{at}" for at, header in enumerate(headers, 1)]
    names = told_apart([f"input{wish}" if wish[0] == "_" and _is_own(wish) else wish for wish in wished])
    changes = [(old, new) for old, new in zip(headers, names, strict=True) if old and old != new]
    renamed = ", ".join(f"'{old}' to '{new}'" for old, new in changes)
    notes = [*notes, *[f"{name}: renamed the column {renamed}, to keep the names apart."] * bool(changes)]
    # An earlier run's groups are no evidence.
    earlier = {new for old, new in zip(headers, names, strict=True) if _is_own(old)}
    return Input(name, pa.table(list(columns), names=names), frozenset({*uncompared, *earlier}), notes)


def told_apart(names: Sequence[str]) -> list[str]:
    """A name that came before gets _2, _3 and so on."""
    given, found, numbers = set(names), dict[str, None](), dict[str, int]()
    for name in names:
        new = name
        while new in found or (new != name and new in given):
            numbers[name] = numbers.get(name, 1) + 1
            new = f"{name}_{numbers[name]}"
        found[new] = None
    return list(found)


def _is_own(name: str) -> bool:
    """Whether a run adds this column, or an earlier one did and it was renamed since."""
    name = name.removeprefix("input")
    return name in OWN_COLUMNS or name.startswith(OWN_PREFIXES)
