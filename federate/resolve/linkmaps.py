"""Runs a LinkMap over the corpus, and says why if it found nothing."""

from dataclasses import dataclass

from federate.config.federation import Config
from federate.database import connect
from federate.errors import DataError
from federate.lift.corpus import Corpus
from federate.match.rules import Pairing, find_links
from federate.match.values import Side, condition_values, members
from federate.resolve.links import Held, Origin, Pairs, Rank


@dataclass(frozen=True)
class Matches:
    pairs: Pairs
    held: list[Held]
    pairs_compared: int
    warnings: list[str]


def run_linkmap(config: Config, name: str, sides: list[Side], corpus: Corpus) -> Matches:
    linkmap, origin = config.linkmaps[name], Origin(Rank.LINKMAP, "LinkMap", name)
    unique = frozenset(side.position for side in sides if config.sources[side.name].unique)
    within = len(sides) == 1 if linkmap.within is None else linkmap.within
    try:
        is_member = [members(corpus, side) for side in sides]
        values = [condition_values(corpus, sides, is_member, index) for index in range(len(linkmap.match))]
        with connect() as database:
            found = find_links(
                database, linkmap, values, Pairing(within, unique), linkmap.max_group or config.max_group
            )
    except DataError as error:
        raise DataError(f"LinkMap '{name}': {error}") from None

    def condition(index: int) -> str:
        return f"condition {index + 1} ({linkmap.match[index].property})"

    warnings = [
        f"LinkMap '{name}': {condition(index)} cannot read {count:,} value(s), such as '{example}'."
        for index, (count, example) in found.unreadable.items()
    ]
    absent = [f"'{side.name}'" for side, mask in zip(sides, is_member, strict=True) if not mask.any()]
    no_records = f"{' and '.join(absent)} gave no record of its class"
    if not (len(found.a) or found.held):
        causes = [f"{condition(index)} has no values" for index in found.empty_conditions]
        if len(absent) == len(sides) or (absent and not causes):
            causes = [no_records]
        elif len(sides) == len(unique) == 1:
            causes = ["its only source is unique"]
        warnings.append(
            f"LinkMap '{name}' links nothing: {'; '.join(causes) or 'no pair meets all its conditions'}."
        )
    elif absent and linkmap.sources:
        warnings.append(f"LinkMap '{name}': {no_records}.")
    held = [
        Held(origin, f"they share {' and '.join(map(repr, group.values))}", group.records)
        for group in found.held
    ]
    return Matches(Pairs(origin, found.a, found.b, found.score), held, found.pairs_compared, warnings)
