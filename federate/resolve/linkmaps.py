"""Runs a LinkMap over the corpus, and says why if it found nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from federate.arrays import Floats, Mask
from federate.config.federation import Config
from federate.errors import DataError
from federate.lift.corpus import Corpus
from federate.match.columns import Column, read_columns
from federate.match.index import write_index
from federate.match.rules import Pairing, RuleLinks, find_links
from federate.match.values import Side, condition_values, members
from federate.records import Ids
from federate.resolve.links import Held, Origin, Pairs, matched_by


class Plausible(NamedTuple):
    """The pairs that bear on a learned LinkMap's groups, linked or not."""

    a: Ids  # less than b
    b: Ids
    score: Floats
    is_uncertain: Mask


@dataclass(frozen=True)
class Matches:
    pairs: Pairs
    held: list[Held]
    pairs_compared: int
    warnings: list[str]
    plausible: Plausible | None = None


# Gives the matches of these values from an earlier run, if it can.
Shortcut = Callable[[list[Column]], Matches | None]


def pairing_of(config: Config, name: str) -> Pairing:
    linkmap, positions = config.linkmaps[name], list(config.sources)
    sources = config.sources_of(linkmap)
    unique = frozenset(positions.index(source) for source in sources if config.sources[source].unique)
    return Pairing(linkmap.learn or len(sources) == 1 if linkmap.within is None else linkmap.within, unique)


def absent_sources(sides: list[Side], is_member: list[Mask]) -> str:
    absent = [f"'{side.name}'" for side, mask in zip(sides, is_member, strict=True) if not mask.any()]
    return f"{' and '.join(absent)} gave no record of its class" * bool(absent)


def store_index(file: Path, columns: list[Column]) -> None:
    try:
        write_index(file, columns)
    except OSError as error:
        raise DataError(f"cannot write its index. Is the disk full? {error}") from None


def held_of(origin: Origin, found: RuleLinks) -> list[Held]:
    return [
        Held(origin, f"they share {' and '.join(map(repr, group.values))}", group.records)
        for group in found.held
    ]


def run_linkmap(
    config: Config, name: str, sides: list[Side], corpus: Corpus, index_file: Path, shortcut: Shortcut
) -> Matches:
    linkmap, pairing = config.linkmaps[name], pairing_of(config, name)
    origin = matched_by(name, linkmap)
    try:
        is_member = [members(corpus, side) for side in sides]
        columns = read_columns(
            linkmap,
            [condition_values(corpus, sides, is_member, index) for index in range(len(linkmap.match))],
        )
        # Arrow would otherwise sit on the memory that cleaning used, while numpy asks for more.
        pa.default_memory_pool().release_unused()
        if not (matches := shortcut(columns)):
            found = find_links(columns, pairing, linkmap.max_group or config.max_group, linkmap.rule_window())
            matches = Matches(
                Pairs(origin, found.a, found.b, found.score), held_of(origin, found), found.pairs_compared, []
            )
        store_index(index_file, columns)
    except DataError as error:
        raise DataError(f"LinkMap '{name}': {error}") from None

    def condition(index: int) -> str:
        return f"condition {index + 1} ({linkmap.match[index].property})"

    warnings = [
        f"LinkMap '{name}': {condition(index)} cannot read {count:,} value(s), such as '{example}'."
        for index, column in enumerate(columns)
        for count, example in filter(None, [column.unreadable])
    ]
    absent = absent_sources(sides, is_member)
    if not (len(matches.pairs.a) or matches.held):
        causes = [
            f"{condition(at)} has no values" for at, column in enumerate(columns) if not len(column.records)
        ]
        if not any(mask.any() for mask in is_member) or (absent and not causes):
            causes = [absent]
        elif len(sides) == len(pairing.unique_sources) == 1:
            causes = ["its only source is unique"]
        warnings.append(
            f"LinkMap '{name}' links nothing: {'; '.join(causes) or 'no pair meets all its conditions'}."
        )
    elif absent and linkmap.sources:
        warnings.append(f"LinkMap '{name}': {absent}.")
    return replace(matches, warnings=warnings)
