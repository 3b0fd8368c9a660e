"""The settings that resolving depends on. A build keeps them, so that later decisions resolve alike."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from federate.base.records import ABSENT, FORMER_SOURCE, NO_SOURCE, SOURCE_SHIFT, named_record, record_name
from federate.resolve import links
from federate.resolve.links import Origin

if TYPE_CHECKING:
    from federate.config.federation import Config


@dataclass(frozen=True)
class Policy:
    base: str
    sources: list[str]
    unique: list[int]  # positions of sources
    max_group: int
    origins: list[Origin]  # stored links name theirs by position

    @classmethod
    def of(cls, config: Config, linkset_files: Iterable[str]) -> Policy:
        names = list(config.sources)
        origins = [
            links.DECISION,
            *map(links.listed_in, sorted(linkset_files)),
            links.CANONICAL,
            *map(links.stated_by, [*names, ""]),
            *(links.matched_by(name, linkmap) for name, linkmap in config.linkmaps.items()),
            *map(links.shared_key_in, names),
            links.REISSUED,
        ]
        unique = [position for position, source in enumerate(config.sources.values()) if source.unique]
        return cls(config.base, names, unique, config.max_group, origins)

    def source_of(self, record: int) -> str | None:
        if record >> SOURCE_SHIFT in (NO_SOURCE, FORMER_SOURCE):
            return None
        return self.sources[(record & ~ABSENT) >> SOURCE_SHIFT]

    def name_of(self, record: int, iri: str) -> str:
        source = self.source_of(record)
        return record_name(self.base, source, iri) if source else iri

    def named(self, name: str) -> tuple[int, str]:
        return named_record(self.base, self.sources, name)
