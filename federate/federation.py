"""The public face of federate. The command line and the server are thin over this class.

Each method imports its own stages, so that a command pays only for what it uses.
"""

from __future__ import annotations

import getpass
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from federate.disk import format_of, write_out
from federate.errors import ConfigError, FederateError

if TYPE_CHECKING:
    import pyarrow as pa

    from federate.backup.archive import Backup
    from federate.backup.restoring import Restored
    from federate.building.rolling_back import RolledBack
    from federate.erasing.audit import Entry
    from federate.erasing.running import Erased
    from federate.erasing.surveying import Survey
    from federate.evaluate.scoring import Evaluation
    from federate.ledger.changes import Feed
    from federate.ledger.decisions import Decision, Log
    from federate.ledger.proposals import Proposal, Proposals
    from federate.ledger.tokens import Tokens
    from federate.lift.pushed import Push
    from federate.overview.report import Overview
    from federate.quality.report import Examples, Quality
    from federate.query.datasets import Graphs
    from federate.query.engine import PreparedQuery
    from federate.query.entities import Entity
    from federate.query.results import Result
    from federate.query.search import Page
    from federate.query.tracing import Trace
    from federate.snapshot.builds import Builds
    from federate.snapshot.manifest import Account
    from federate.snapshot.snapshot import Snapshot
    from federate.steward.deciding import Decided, Desk, Imported
    from federate.steward.explaining import Explanation
    from federate.steward.matching import Candidates
    from federate.steward.review import Queue
    from federate.steward.writes import Pushed
    from federate.validation.report import Validation

Output = str | PathLike[str] | BinaryIO


@dataclass(frozen=True)
class LiftAccount:
    read: int
    statements: int
    warnings: list[str]


class Federation:
    """A folder with a federation.toml. Its methods use the latest state, and are safe across threads.

    `memory` caps, in bytes, what the queries that run at one time may hold together. Wherever a record is
    named, it can be by its IRI, a prefixed name or its record's name. `author` defaults to the login name.
    """

    def __init__(self, folder: str | PathLike[str] = ".", *, memory: int | None = None) -> None:
        self.folder, self._memory = Path(folder).absolute(), memory
        self._lock = threading.RLock()
        self._snapshot: Snapshot | None = None

    def build(
        self,
        progress: Callable[[str], None] = lambda _: None,
        *,
        retrain: bool = False,
        full: bool = False,
        accept: bool = False,
        dry_run: bool = False,
    ) -> Account:
        """Lifts, matches, merges and publishes. If it fails, the last build and its models stay.

        It does only what has changed since the last build, unless `full`. What looks like an accident
        raises HeldError, unless `accept`. A dry run publishes nothing, and gives a `forecast`.
        """
        from federate.building.order import Order
        from federate.building.running import refresh

        return refresh(self.folder, Order(progress, retrain, full, accept=accept, dry_run=dry_run))

    def backup(self, file: str | PathLike[str], progress: Callable[[str], None] = lambda _: None) -> Backup:
        """Saves all that a rebuild cannot recreate in one file."""
        from federate.backup.making import back_up

        self._spare_inputs(file)
        return back_up(self.folder, Path(file), lambda: progress("Waiting for a build"))

    def restore(
        self,
        file: str | PathLike[str],
        progress: Callable[[str], None] = lambda _: None,
        *,
        force: bool = False,
        accept: bool = False,
    ) -> Restored:
        """Returns the ledger to a backup and builds, or changes nothing. `force` gives up later writes."""
        from federate.backup.restoring import restore
        from federate.building.order import Order
        from federate.config.project import Project

        return restore(Project.load(self.folder), Path(file), Order(progress, accept=accept), force)

    def rollback(self, progress: Callable[[str], None] = lambda _: None) -> RolledBack:
        """Makes the previous build current again, with all that was decided and pushed since."""
        from federate.building.rolling_back import roll_back

        return roll_back(self.folder, progress)

    def is_built(self) -> bool:
        return self._builds.manifest() is not None

    def is_current(self) -> bool:
        """Whether there is a build, and none of the files that it read has changed."""
        from federate.config.project import Project
        from federate.fingerprint import fingerprint

        manifest = self._builds.manifest()
        if not all(entry.finished_at for entry in self.erasures()):
            return False
        try:
            return manifest is not None and manifest.fingerprint == fingerprint(Project.load(self.folder))
        except FederateError:
            return False

    def copies_remote_data(self) -> bool:
        """Whether a build copies from a server, whose changes `is_current` cannot see."""
        from federate.config.project import Project

        sources = Project.load(self.folder).config.sources.values()
        return any(source.is_remote and not source.live for source in sources)

    def lift(self, source: str, output: Output, format: str | None = None) -> LiftAccount:
        """Writes one source's triples, before any merging and without pushed rows."""
        from federate.config.project import Project
        from federate.lift.keyed_hash import KeyedHash
        from federate.lift.lifting import Lifter
        from federate.lift.statements import as_batches
        from federate.rdf.graph_formats import GRAPH_FORMATS, write_graph

        format = format or format_of(output) or "nt"
        if format not in GRAPH_FORMATS:
            raise ConfigError(f"Triples cannot be written as .{format}. Choose .{', .'.join(GRAPH_FORMATS)}.")
        project, last = Project.load(self.folder), self._builds.last_manifest()
        self._spare_inputs(output)
        with project.secrets.hidden_in_errors():
            lifter = Lifter(project, source, KeyedHash(project, last.key_check if last else None))
            lifted = lifter.lift(last.columns_of(source) if last else ())
        write_out(
            output,
            write_graph(as_batches(lifted.fragments, lifted.nodes), format, project.config.all_prefixes),
        )
        return LiftAccount(
            lifted.read, sum(map(len, lifted.fragments)), list(map(project.secrets.redact, lifted.warnings))
        )

    def query(self, text: str, *, timeout: float | None = None, partial: bool = False) -> Result:
        """The whole answer to a SPARQL query. With `partial`, its `missing` names the sources that failed."""
        from federate.deadline import Deadline
        from federate.query.results import Result

        deadline, query = Deadline(timeout), self.prepare(text, partial=partial)
        return Result(query, query.batches(deadline))

    def stream(self, text: str, format: str, *, timeout: float | None = None) -> Iterator[bytes]:
        """The answer in a result or RDF format, without holding it in memory."""
        from federate.deadline import Deadline
        from federate.query.results import serialized

        deadline, query = Deadline(timeout), self.prepare(text)
        return serialized(query, query.batches(deadline), format)

    def prepare(self, text: str, graphs: Graphs | None = None, *, partial: bool = False) -> PreparedQuery:
        """Parses and checks a query. Its `explain()` tells how it would run."""
        from federate.query.engine import PreparedQuery

        return PreparedQuery(self.snapshot(), text, graphs, partial)

    def entity(self, iri: str, *, limit: int = 1000, offset: int = 0, partial: bool = False) -> Entity:
        """The 360-degree view of the entity that a present or former IRI leads to."""
        from federate.query.entities import view_entity

        return view_entity(self.snapshot(), iri, *_page(limit, offset), partial)

    def entities(
        self,
        q: str = "",
        type: str | None = None,
        *,
        source: str | Sequence[str] = (),
        min_records: int | None = None,
        max_records: int | None = None,
        link: str | None = None,
        limit: int = 20,
        offset: int = 0,
        partial: bool = False,
    ) -> Page:
        """Searches entities, best first. Each has a record of every `source`, and a link by `link`."""
        from federate.query.filters import Filters
        from federate.query.search import search

        sources = [source] if isinstance(source, str) else source
        filters = Filters(type, sources, min_records, max_records, link)
        return search(self.snapshot(), q, filters, *_page(limit, offset), partial)

    def overview(self) -> Overview:
        """The sources and their freshness, the rules that link them, and counts of records and entities."""
        from federate.overview.report import overview

        return overview(self.snapshot())

    def export(
        self, what: str, output: Output, format: str | None = None, *, type: str | None = None
    ) -> None:
        """Writes members, merged, golden, golden-values, links, decisions, held, problems or quarantine.

        `repairs` lists the values that mappings changed, with their cells.
        """
        from federate.query.exports import exported

        self._spare_inputs(output)
        write_out(
            output, exported(self.snapshot(), what, format or format_of(output), type, all_columns=True)
        )

    def trace(self, iri: str, property: str | None = None) -> Trace:
        """The cells behind an entity's or a record's values. It reads their sources again."""
        from federate.query.tracing import trace

        return trace(self.snapshot(), iri, property)

    def explain(self, a: str, b: str) -> Explanation:
        """Why two records are one entity, or what keeps them apart."""
        from federate.steward.explaining import explain

        return explain(self.snapshot(), a, b)

    def evaluate(
        self,
        truth: str | PathLike[str] | None = None,
        *,
        across: bool = False,
        type: str | None = None,
        limit: int = 10,
    ) -> Evaluation:
        """Scores the entities against a file with the truth, or else the matching against the decisions."""
        from federate.evaluate.entities import Evaluator

        evaluator = Evaluator(self.snapshot(), across, limit)
        return evaluator.against_decisions() if truth is None else evaluator.against_file(Path(truth), type)

    def validate(
        self,
        *,
        source: str | None = None,
        entity: str | None = None,
        shape: str | None = None,
        limit: int = 100,
        offset: int = 0,
        timeout: float | None = None,
    ) -> Validation:
        """Checks each source's records and the merged entities against the shapes in ontologies/."""
        from federate.deadline import Deadline
        from federate.validation.report import Results

        page = _page(limit, offset)
        return Results(self.snapshot(), Deadline(timeout), source, entity, shape).page(*page)

    def violations(self, *, timeout: float | None = None) -> pa.Table:
        """Every result of validation, in no order. `source` is null for a merged entity."""
        from federate.deadline import Deadline
        from federate.validation.report import Results

        return Results(self.snapshot(), Deadline(timeout)).table

    def quality(
        self,
        source: str | None = None,
        *,
        reference: str | None = None,
        partial: bool = False,
        timeout: float | None = None,
    ) -> Quality:
        """A figure for each measure, source and property. Accuracy is against the `reference` source."""
        from federate.deadline import Deadline
        from federate.quality.report import assess
        from federate.quality.survey import Request

        return assess(self.snapshot(), Request(Deadline(timeout), reference, partial), source)

    def quality_examples(
        self,
        measure: str,
        source: str | None = None,
        property: str | None = None,
        type: str | None = None,
        *,
        reference: str | None = None,
        limit: int = 20,
        offset: int = 0,
        partial: bool = False,
        timeout: float | None = None,
    ) -> Examples:
        """What a figure counts as faulty, with the rows that it came from."""
        from federate.deadline import Deadline
        from federate.quality.report import Selection, examples
        from federate.quality.survey import Request

        request, selection = (
            Request(Deadline(timeout), reference, partial),
            Selection(measure, source, property, type),
        )
        return examples(self.snapshot(), request, selection, *_page(limit, offset))

    def review(self, kind: str | None = None, *, limit: int = 20, offset: int = 0) -> Queue:
        """The open questions, most consequential first."""
        from federate.steward.review import Review

        snapshot = self.snapshot()
        return snapshot.lineage.kept(Review).page(snapshot, kind, *_page(limit, offset))

    def match(
        self,
        record: Mapping[str, Any],
        *,
        source: str | None = None,
        type: str | None = None,
        limit: int = 10,
    ) -> Candidates:
        """Ranks the entities for values by property or, with `source`, for a row of that source."""
        from federate.steward.matching import match_properties, match_row

        snapshot = self.snapshot()
        return (
            match_row(snapshot, source, record, limit)
            if source
            else match_properties(snapshot, record, type, limit)
        )

    def decide(
        self,
        a: str,
        b: str,
        verdict: str,
        *,
        note: str = "",
        author: str | None = None,
        preview: bool = False,
        seen: int | None = None,
    ) -> Decided:
        """Records that two are the `same`, `different` or `unsure`. A preview stores nothing.

        It is refused if a decision after the id `seen` has answered for the pair.
        """
        with self._desk(author, preview) as desk:
            return desk.decide(a, b, verdict, note, seen)

    def detach(
        self, record: str, *, note: str = "", author: str | None = None, preview: bool = False
    ) -> Decided:
        """Records that one differs from all the other records of its entity."""
        with self._desk(author, preview) as desk:
            return desk.detach(record, note)

    def pin(
        self,
        iri: str,
        property: str,
        value: str,
        *,
        note: str = "",
        author: str | None = None,
        preview: bool = False,
    ) -> Decided:
        """Makes a value the entity's golden one."""
        with self._desk(author, preview) as desk:
            return desk.pin(iri, property, value, note)

    def undo(self, id: int, *, author: str | None = None, preview: bool = False) -> Decided:
        with self._desk(author, preview) as desk:
            return desk.undo(id)

    def import_decisions(
        self,
        file: str | PathLike[str],
        *,
        label: str | None = None,
        author: str | None = None,
        preview: bool = False,
        keep_authors: bool = True,
    ) -> Imported:
        """Makes decisions of a LinkSet's pairs, all or none. `label` stands in for the file's name."""
        from federate.linksets import read_linkset

        manifest = self.snapshot().manifest
        rows = read_linkset(Path(file), label or str(file), manifest.prefixes, manifest.base)
        with self._desk(author, preview) as desk:
            return desk.adopt(rows, keep_authors)

    def propose(self, a: str, b: str, verdict: str, *, note: str = "", author: str | None = None) -> Proposal:
        """Proposes that two are the `same` or `different`, for a steward to accept or reject."""
        from federate.steward.proposing import propose

        return propose(self.snapshot, a, b, verdict, note, _author(author))

    def proposals(
        self, state: str | None = None, iri: str | None = None, *, limit: int = 100, offset: int = 0
    ) -> Proposals:
        """The proposals, newest first: all, or those on the records of one entity."""
        from federate.steward.proposing import listed

        return listed(self.snapshot(), state, iri, *_page(limit, offset))

    def accept(self, id: int, *, author: str | None = None, preview: bool = False) -> Decided:
        """Makes a decision of a proposal."""
        with self._desk(author, preview) as desk:
            return desk.accept(id)

    def reject(self, id: int, reason: str = "", *, author: str | None = None) -> Proposal:
        from federate.steward.proposing import reject

        return reject(self.snapshot(), id, reason, _author(author))

    def decision(self, id: int) -> Decision:
        from federate.ledger import decisions
        from federate.steward.vanished import marked

        with (snapshot := self.snapshot()).build.ledger.reading() as transaction:
            found = decisions.get(transaction, id)
        return marked(snapshot, [found])[0]

    def log(
        self, iri: str | None = None, *, vanished: bool = False, limit: int = 100, offset: int = 0
    ) -> Log:
        """The decisions, newest first: all, those on one entity's records, or on records that are gone."""
        from federate.steward.vanished import log_of

        return log_of(self.snapshot(), iri, vanished, *_page(limit, offset))

    def answer_reissued(
        self, record: str, verdict: str, *, note: str = "", author: str | None = None, preview: bool = False
    ) -> Decided:
        """Says whether a held record is the `same` as its key's former holder, or `different`."""
        from federate.steward.reissued import question_on

        asked = question_on(self.snapshot(), record)
        return self.decide(asked.former, asked.record, verdict, note=note, author=author, preview=preview)

    def rekey(
        self,
        source: str,
        file: str | PathLike[str],
        progress: Callable[[str], None] = lambda _: None,
        *,
        column: str | None = None,
        again: bool = False,
        accept: bool = False,
    ) -> Account:
        """Builds, and carries the ledger over by a table of `old` and `new` keys. It does both or neither."""
        from federate.building.key_maps import read_key_map
        from federate.building.order import Order
        from federate.building.running import refresh

        keys = read_key_map(source, Path(file), column, again)
        return refresh(self.folder, Order(progress, accept=accept, rekey=keys))

    def changes(self, since: int = 0, *, iri: str | None = None, limit: int = 1000) -> Feed:
        """What became of published entities, or of one, oldest first. Go on from the answer's `next`."""
        from federate.steward.history import changes_of

        return changes_of(self.snapshot(), iri, since, limit)

    def push(self, source: str, rows: Iterable[Mapping[str, Any]], *, author: str | None = None) -> Pushed:
        """Stores rows in place of the source's own with their keys, and resolves them."""
        from federate.steward.rows import row_pushes

        return self._push(source, row_pushes(self.snapshot(), source, rows, _author(author)))

    def remove(self, source: str, keys: Iterable[Any], *, author: str | None = None) -> Pushed:
        """Takes away the rows with these keys."""
        from federate.steward.rows import removals

        return self._push(
            source,
            removals(self.snapshot(), source, [keys] if isinstance(keys, str) else keys, _author(author)),
        )

    def holdings(
        self,
        iris: str | Sequence[str],
        output: Output | None = None,
        progress: Callable[[str], None] = lambda _: None,
    ) -> Survey:
        """Its `held` is all that erasing these people would take. That also goes to `output`, as JSON."""
        from federate.erasing.surveying import survey

        seen = survey(self.snapshot(), [iris] if isinstance(iris, str) else iris, progress)
        if output is not None:
            self._spare_inputs(output)
            write_out(output, [seen.held.as_json()])
        return seen

    def erase(
        self,
        iris: str | Sequence[str] | Survey,
        *,
        author: str | None = None,
        accept: bool = False,
        progress: Callable[[str], None] = lambda _: None,
    ) -> Erased:
        """Erases people for good, given their IRIs or their `holdings`. It asks nothing."""
        from federate.building.order import Order
        from federate.erasing.running import erase

        seen = self.holdings(iris, None, progress) if isinstance(iris, Sequence) else iris
        return erase(self.snapshot, seen, _author(author), Order(progress, accept=accept))

    def erasures(self) -> list[Entry]:
        from federate.erasing.audit import entries

        return entries(self._builds.ledger)

    def snapshot(self) -> Snapshot:
        """The latest build, which is made first if there is none, with all that was written since."""
        from federate.snapshot.snapshot import Snapshot

        with self._lock:
            if not (self._snapshot or self.is_built()):
                self.build()
            self._snapshot = Snapshot.latest(self._builds, self._snapshot, self._memory)
            return self._snapshot

    @cached_property
    def tokens(self) -> Tokens:
        """The server's named tokens, with `add(name, role)`, `list()` and `revoke(name)`."""
        from federate.config.project import FILE_NAME
        from federate.ledger.tokens import Tokens

        if not ((self.folder / FILE_NAME).exists() or self.is_built()):
            raise ConfigError(f"There is no {FILE_NAME} in {self.folder}.")
        return Tokens(self._builds.ledger)

    @cached_property
    def _builds(self) -> Builds:
        from federate.snapshot.builds import Builds

        return Builds(self.folder)

    def _desk(self, author: str | None, preview: bool) -> AbstractContextManager[Desk]:
        from federate.steward.writes import desk

        return desk(self.snapshot, _author(author), preview)

    def _push(self, source: str, pushes: Sequence[Push]) -> Pushed:
        from federate.steward.writes import push

        def rebuild() -> None:
            from federate.building.order import Order
            from federate.building.running import build
            from federate.config.project import Project

            build(Project.load(self.folder), Order(pushing={source: pushes}))

        return push(self.snapshot, source, pushes, rebuild)

    def _spare_inputs(self, output: Output) -> None:
        from federate.config.project import Project
        from federate.fingerprint import input_files

        if not (isinstance(output, str | PathLike) and Path(output).exists()):
            return
        inputs = [*self._builds.ledger.folder.rglob("*")]
        with suppress(FederateError):
            inputs += input_files(Project.load(self.folder))
        if any(path.exists() and path.samefile(output) for path in inputs):
            raise ConfigError(f"{output} is one of this federation's inputs. Write to another file.")


def _page(limit: int, offset: int) -> tuple[int, int]:
    if not (0 < limit <= 10**9 and 0 <= offset <= 10**9):
        raise ConfigError("`limit` is from 1, and `offset` from 0, to a billion.")
    return limit, offset


def _author(given: str | None) -> str:
    from federate.steward.texts import checked_text

    return checked_text(given or login_name(), "author")


def login_name() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return "unknown"
