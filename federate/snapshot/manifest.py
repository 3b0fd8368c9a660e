"""What a build says about itself."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from federate.compiler.dataset import Statistics
from federate.resolve.links import Origin, Rank
from federate.resolve.policy import Policy
from federate.snapshot.forecast import Forecast
from federate.sparql.hierarchy import Hierarchy

# A build of another format is rebuilt, since it holds nothing that the sources do not.
FORMAT = 8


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
    reused: bool  # it was unchanged, and so not read again
    barred: int = 0  # records that an erasure keeps out, which the other counts leave out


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
    unchanged: bool = False  # nothing had changed, so this is the account of the build that stays
    forecast: Forecast | None = None  # of a dry run


class Size(NamedTuple):
    last: int
    most: int  # since a loss was last accepted


@dataclass(frozen=True)
class Reading:
    """When a source was read, and how to know if it still gives the same."""

    time: str
    recipe: str | None = None  # of the lift that the build keeps
    digest: str | None = None  # of one that it does not

    def equals(self, other: "Reading | None") -> bool:
        return other is not None and (self.recipe, self.digest) == (other.recipe, other.digest)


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
    conventions: dict[str, list[str]]  # by source; see lift.settling
    readings: dict[str, Reading]  # by source
    recipes: dict[str, str]  # by LinkMap
    sizes: dict[str, dict[str, Size]]  # by source and unit
    intake: str  # a digest of the files and of what servers gave, without the pushed rows
    engine: str
    version: int  # of the ledger that it started from
    files: dict[str, int]  # their sizes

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
        stored["readings"] = {name: Reading(**one) for name, one in stored["readings"].items()}
        for sizes in stored["sizes"].values():
            sizes.update({unit: Size(*size) for unit, size in sizes.items()})
        stored["golden"] = {iri: GoldenRule(**rule) for iri, rule in stored["golden"].items()}
        origins = [Origin(Rank(rank), *rest) for rank, *rest in stored["policy"].pop("origins")]
        stored["policy"] = Policy(**stored["policy"], origins=origins)
        return cls(**stored | {"account": Account(**account), "hierarchy": Hierarchy(**stored["hierarchy"])})
