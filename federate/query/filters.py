"""What a search can be narrowed by, beside its words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from federate.base.arrays import Mask
from federate.base.records import Ids
from federate.errors import ConfigError, choices, require_utf8
from federate.query.census import by_rule, by_source, marked, of_class
from federate.snapshot.snapshot import Snapshot


@dataclass(frozen=True)
class Filters:
    type: str | None = None
    sources: Sequence[str] = ()  # it has a record of each
    min_records: int | None = None
    max_records: int | None = None
    link: str | None = None  # one of this rule's links holds it together

    def passed(self, snapshot: Snapshot) -> Mask:
        """By node, whether it is an entity that passes them all."""
        least, most = 1 if self.min_records is None else self.min_records, self.max_records
        if least < 1 or (most is not None and most < least):
            raise ConfigError("`min_records` is at least 1, and `max_records` at least `min_records`.")
        sizes = snapshot.membership.sizes
        passed = sizes >= least
        if most is not None:
            passed &= sizes <= most
        for entities in self._sets(snapshot):
            passed &= marked(snapshot, entities)
        return passed

    def _sets(self, snapshot: Snapshot) -> Iterator[Ids]:
        if self.type:
            yield of_class(snapshot, snapshot.expand(self.type))
        for name in dict.fromkeys(self.sources):
            _require_known(name, snapshot.sources, "source")
            yield by_source(snapshot)[snapshot.sources.index(name)].entities
        if self.link:
            rules = by_rule(snapshot)
            _require_known(self.link, list(rules), "link rule")
            yield rules[self.link].entities


def _require_known(name: str, known: list[str], what: str) -> None:
    if require_utf8(name, what) not in known:
        raise ConfigError(f"There is no {what} '{name}'.{choices(name, known, what + 's')}")
