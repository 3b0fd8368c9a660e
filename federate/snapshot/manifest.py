"""What a build says about itself."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from federate.compiler.dataset import Statistics
from federate.resolve.links import Origin, Rank
from federate.resolve.policy import Policy
from federate.sparql.hierarchy import Hierarchy

# A build of another format is rebuilt, since it holds nothing that the sources do not.
FORMAT = 6


@dataclass(frozen=True)
class SourceAccount:
    name: str
    graph: str
    unit: str  # what `read` counts: rows or triples
    read: int
    rejected: int  # rows that gave no statement
    incomplete: int  # other rows that lost a value
    statements: int
    records: int
    columns: list[str]
    quarantined: int  # records, which the other counts leave out
    quarantined_rows: int


@dataclass(frozen=True)
class LinkAccount:
    strategy: str
    rule: str
    pairs_compared: int | None
    applied: int
    refused: int
    held: int  # records


@dataclass(frozen=True)
class Account:
    """What a build read, linked and left out."""

    sources: list[SourceAccount]
    links: list[LinkAccount]
    exceptions: int
    records: int
    entities: int
    merged_entities: int  # those of several records
    triples: int
    warnings: list[str]
    seconds: float


@dataclass(frozen=True)
class KeyedSource:
    digested: list[str]  # the columns that the digests of its rows cover
    reads_rows_alone: bool


@dataclass(frozen=True)
class GoldenRule:
    rule: str
    prefer: list[int]  # positions of sources
    by: str | None


@dataclass(frozen=True)
class Manifest:
    policy: Policy
    prefixes: dict[str, str]
    fingerprint: str  # of the files that it was built from
    key_check: str | None
    predicates: dict[str, Statistics]
    hierarchy: Hierarchy
    account: Account
    rules: dict[str, Any]  # see Project.rules
    headers: dict[str, list[str]]  # by table, the variables of all its columns
    keyed: dict[str, KeyedSource]
    golden: dict[str, GoldenRule]  # by property
    live: dict[str, list[str]]  # by live source, its predicates
    models: list[str]  # the learned LinkMaps that have one
    stamps: dict[str, str]  # by source, its own fingerprint
    witnesses: dict[str, dict[str, list[int]]]  # by source that is checked; see `ShapeReach`
    conventions: dict[str, list[str]] = field(
        default_factory=dict, kw_only=True
    )  # by source; see lift.settling

    @property
    def base(self) -> str:
        return self.policy.base

    def columns_of(self, source: str) -> list[str]:
        return next((account.columns for account in self.account.sources if account.name == source), [])

    def save(self, file: Path) -> None:
        file.write_text(json.dumps({"format": FORMAT, **asdict(self)}), encoding="utf-8")

    @classmethod
    def load(cls, file: Path) -> "Manifest | None":
        stored = json.loads(file.read_bytes())
        if stored.pop("format") != FORMAT:
            return None
        account = stored["account"]
        account["sources"] = [SourceAccount(**source) for source in account["sources"]]
        account["links"] = [LinkAccount(**links) for links in account["links"]]
        stored["predicates"] = {iri: Statistics(**known) for iri, known in stored["predicates"].items()}
        stored["keyed"] = {name: KeyedSource(**source) for name, source in stored["keyed"].items()}
        stored["golden"] = {iri: GoldenRule(**rule) for iri, rule in stored["golden"].items()}
        origins = [Origin(Rank(rank), *rest) for rank, *rest in stored["policy"].pop("origins")]
        stored["policy"] = Policy(**stored["policy"], origins=origins)
        return cls(**stored | {"account": Account(**account), "hierarchy": Hierarchy(**stored["hierarchy"])})
