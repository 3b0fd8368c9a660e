"""The whole of federation.toml."""

import re
from collections.abc import Iterable
from typing import Annotated, Self, TypeVar

from pydantic import AfterValidator, Field, SecretStr, model_validator

from federate.base.records import golden_graph
from federate.config.golden import Survivorship
from federate.config.guards import Guards
from federate.config.linkmaps import LinkMap
from federate.config.remote import Service
from federate.config.sources import Source
from federate.config.strict import Size, Strict
from federate.errors import choices
from federate.rdf.terms import STANDARD_PREFIXES, is_iri

T = TypeVar("T")


def _absolute(iri: str) -> str:
    if not is_iri(iri):
        raise ValueError(f"'{iri}' is not an absolute IRI. Write one such as https://example.org/.")
    return iri


def _namespace(iri: str) -> str:
    if not _absolute(iri).endswith(("/", "#", ":")):
        raise ValueError(f"names are appended to it, so end it with a slash: '{iri}/'.")
    return iri


def _source_name(name: str) -> str:
    if not (re.fullmatch(r"\w[-\w.]*", name) and is_iri(f"urn:{name}")):
        raise ValueError("a source's name becomes part of IRIs. Use only letters, digits, '-', '_' and '.'.")
    return name


class QualitySettings(Strict):
    reference: str | None = None  # the source whose values count as true


class BuildSettings(Strict):
    memory: Size | None = None
    spark: str | None = None  # a master's address


class Config(Strict):
    base: Annotated[str, AfterValidator(_namespace)]
    max_group: int = Field(default=50, ge=2)
    hash_key: SecretStr | None = Field(default=None, min_length=16, strict=False)
    prefixes: dict[str, Annotated[str, AfterValidator(_absolute)]] = Field(default_factory=dict)
    sources: dict[Annotated[str, AfterValidator(_source_name)], Source] = Field(min_length=1)
    linkmaps: dict[str, LinkMap] = Field(default_factory=dict)
    services: dict[str, Service] = Field(default_factory=dict)
    golden: dict[str, Survivorship] = Field(default_factory=dict)
    quality: QualitySettings = Field(default_factory=QualitySettings)
    guards: Guards = Field(default_factory=Guards)
    build: BuildSettings = Field(default_factory=BuildSettings)

    @property
    def all_prefixes(self) -> dict[str, str]:
        return STANDARD_PREFIXES | self.prefixes

    @property
    def learned(self) -> list[str]:
        return [name for name, linkmap in self.linkmaps.items() if linkmap.learn]

    def graph_of(self, source: str) -> str:
        return self.sources[source].graph or f"{self.base}graph/{source}"

    def sources_of(self, linkmap: LinkMap) -> list[str]:
        classes = linkmap.matched_class
        named = linkmap.sources or (classes if isinstance(classes, dict) else self.sources)
        return [name for name in self.sources if name in named]

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        graphs = {golden_graph(self.base): "the golden record"}
        for name in self.sources:
            if not is_iri(graph := self.graph_of(name)):
                raise ValueError(f"sources.{name}.graph: '{graph}' is not an absolute IRI.")
            if graphs.setdefault(graph, name) != name:
                raise ValueError(
                    f"sources.{name}.graph: '{graphs[graph]}' has the graph <{graph}>. Choose another."
                )
        for name, linkmap in self.linkmaps.items():
            written = [linkmap.matched_class, *(condition.property for condition in linkmap.match)]
            tables = [choice for choice in (*written, linkmap.properties) if isinstance(choice, dict)]
            partial = [item for item in linkmap.properties or () if isinstance(item, dict)]
            for names in (linkmap.sources or [], *tables, *partial):
                self._check_sources(f"linkmaps.{name}", names)
            for source in self.sources_of(linkmap):
                if any(source not in table for table in tables):
                    raise ValueError(
                        f"linkmaps.{name}: a table of classes or properties lacks '{source}'. "
                        "Add it there, or leave that source out of `sources`."
                    )
                if linkmap.learn and self.sources[source].live and not linkmap.properties:
                    raise ValueError(
                        f"linkmaps.{name}: a build keeps what it reads of the live source '{source}'. "
                        "List those `properties`."
                    )
        for name, survivorship in self.golden.items():
            self._check_sources(f"golden.{name}", survivorship.prefer)
        self._check_sources("guards.sources", self.guards.sources)
        self._check_sources("quality.reference", filter(None, [self.quality.reference]))
        return self

    def _check_sources(self, place: str, names: Iterable[str]) -> None:
        for source in names:
            if source not in self.sources:
                raise ValueError(
                    f"{place}: there is no source '{source}'.{choices(source, self.sources, 'sources')}"
                )


def for_source(choice: T | dict[str, T], source: str) -> T:
    return choice[source] if isinstance(choice, dict) else choice
