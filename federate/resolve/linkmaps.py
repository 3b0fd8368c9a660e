"""Runs a LinkMap over the corpus, and says why if it found nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from federate.base.arrays import Floats, Mask
from federate.base.records import Ids
from federate.config.federation import Config
from federate.config.linkmaps import LinkMap
from federate.errors import DataError
from federate.lift.corpus import Corpus
from federate.match.columns import Column, read_columns
from federate.match.index import write_index
from federate.match.rules import Pairing, RuleLinks, find_links
from federate.match.values import Side, condition_values, members
from federate.partitions.workers import UNBOUNDED, Workers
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


def store_index(file: Path, columns: list[Column], workers: Workers = UNBOUNDED) -> None:
    workers.run(_write_index, file, columns)
    for draft in file.parent.glob(f".{file.name}.*"):  # of a task that was killed
        draft.unlink(missing_ok=True)


def _write_index(file: Path, columns: list[Column]) -> None:
    try:
        write_index(file, columns)
    except OSError as error:
        raise DataError(f"cannot write its index. Is the disk full? {error}") from None


def held_of(origin: Origin, found: RuleLinks) -> list[Held]:
    return [
        Held(origin, f"they share {' and '.join(map(repr, group.values))}", group.records)
        for group in found.held
    ]


def _read(
    linkmap: LinkMap, sides: list[Side], corpus: Corpus, workers: Workers
) -> tuple[list[Column], str, bool]:
    """Also which sources have no record of the class, and whether any has one."""

    def values(index: int) -> tuple[pa.Table, str, bool]:
        is_member = [members(corpus, side) for side in sides]
        has_members = any(mask.any() for mask in is_member)
        return (
            condition_values(corpus, sides, is_member, index),
            absent_sources(sides, is_member),
            has_members,
        )

    found = workers.map(values, range(len(linkmap.match)))
    return read_columns(linkmap, [table for table, _, _ in found], workers), *found[0][1:]


def run_linkmap(
    config: Config,
    name: str,
    sides: list[Side],
    corpus: Corpus,
    index_file: Path,
    shortcut: Shortcut,
    workers: Workers,
) -> Matches:
    linkmap, pairing = config.linkmaps[name], pairing_of(config, name)
    origin = matched_by(name, linkmap)
    try:
        columns, absent, has_members = _read(linkmap, sides, corpus, workers)
        # Arrow would otherwise sit on the memory that cleaning used, while numpy asks for more.
        pa.default_memory_pool().release_unused()
        if not (matches := shortcut(columns)):
            max_group = linkmap.max_group or config.max_group
            found = find_links(columns, pairing, max_group, linkmap.rule_window(), workers=workers)
            matches = Matches(
                Pairs(origin, found.a, found.b, found.score), held_of(origin, found), found.pairs_compared, []
            )
        store_index(index_file, columns, workers)
    except DataError as error:
        raise DataError(f"LinkMap '{name}': {error}") from None

    def condition(index: int) -> str:
        return f"condition {index + 1} ({linkmap.match[index].property})"

    warnings = [
        f"LinkMap '{name}': {condition(index)} cannot read {count:,} value(s), such as '{example}'."
        for index, column in enumerate(columns)
        for count, example in filter(None, [column.unreadable])
    ]
    if not (len(matches.pairs.a) or matches.held):
        causes = [
            f"{condition(at)} has no values" for at, column in enumerate(columns) if not len(column.records)
        ]
        if not has_members or (absent and not causes):
            causes = [absent]
        elif len(sides) == len(pairing.unique_sources) == 1:
            causes = ["its only source is unique"]
        warnings.append(
            f"LinkMap '{name}' links nothing: {'; '.join(causes) or 'no pair meets all its conditions'}."
        )
    elif absent and linkmap.sources:
        warnings.append(f"LinkMap '{name}': {absent}.")
    return replace(matches, warnings=warnings)
