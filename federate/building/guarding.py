"""Asks the guards at the two points of a build where their faults become known."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence

from federate.base.digests import digest_of
from federate.building.order import Job
from federate.building.sourcing import Sourced
from federate.errors import HeldError
from federate.guards.churn import churn, spans_by_source
from federate.guards.sizes import FILES, RECORDS, Sizes, carried_on, losses, lost_columns
from federate.ledger import rollbacks
from federate.lift.accounting import WAS_THERE
from federate.lift.lifting import Lifter
from federate.rdf.terms import RDF_TYPE, RESOURCE
from federate.resolve.history import History
from federate.resolve.naming import Entities
from federate.snapshot.manifest import Size
from federate.sources.files import find_files


class Guard:
    """A dry run goes on, and gathers the `reasons`."""

    def __init__(self, job: Job, sourced: Sourced, past: History) -> None:
        self._job, self._sourced, self._past = job, sourced, past
        self._sources = list(job.config.sources)
        self.reasons: list[str] = []
        self.sizes: dict[str, Sizes] = {}
        self.intake = digest_of(job.inputs, *map(self._remote_content, range(len(self._sources))))
        # What a pushed row does is meant, whether or not it takes a build.
        self._is_push = bool(job.order.pushing and job.last and job.last.fingerprint.startswith(job.inputs))

    def check_sources(self, lifters: Sequence[Lifter], renames: Mapping[str, str]) -> None:
        job, reasons, details = self._job, list[str](), list[str]()
        former = {new: old for old, new in renames.items()}
        for at, (lifter, lifted) in enumerate(zip(lifters, self._sourced.lifted, strict=True)):
            name = lifter.name
            then, now = self._sizes_before(at, former.get(name, name)), self._sizes_now(at)
            found = list(losses(name, job.config.guards.of(name), then, now))
            # A loss that is accepted sets the level that later ones are measured from.
            self.sizes[name] = carried_on({} if found else then, now)
            had = job.last.columns_of(former.get(name, name)) if job.last and lifted.is_table else []
            lost = [column for column in had if column in lifter.names and column not in lifted.columns]
            reasons += [*found, *lost_columns(name, lost if lifted.read or not found else [], lifted)]
            details += [warning for warning in lifted.warnings if WAS_THERE in warning]
        if time := rollbacks.time_of(job.builds.ledger, self.intake):
            reasons.append(
                f"These sources and rules gave the build that was rolled back at {time}. Mend them first."
            )
        self._hold(reasons, details)

    def check_shapes(self, lifters: Sequence[Lifter]) -> list[str]:
        """Gives warnings. With a misspelt shape, a source that is screened would let every record through."""
        job, corpus = self._job, self._sourced.corpus
        if not self._sourced.screened:
            return []
        from federate.shacl import read_shapes  # slow to import
        from federate.shacl.vocabulary import Vocabulary, check_vocabulary

        def load() -> Vocabulary:
            fragments = [one for own in corpus.sources for one in own]
            types = [one for one in fragments if (one.predicate, one.type) == (RDF_TYPE, RESOURCE)]
            classes = {
                corpus.dictionary.text(node) for one in types for node in one.objects.unique().to_pylist()
            }
            stated = Vocabulary(classes, {one.predicate for one in fragments})
            return stated.with_mappings(rule for lifter in lifters for rule in lifter.rules)

        shapes = read_shapes(job.folder, job.config.base, job.config.all_prefixes)
        return check_vocabulary(
            shapes, job.hierarchy, lambda iri: corpus.dictionary.find(iri) is not None, load
        )

    def check_entities(self, entities: Entities) -> None:
        sourced = self._sourced
        if not (
            self._is_push and all(at in sourced.keyed and self._has_pushes(at) for at in sourced.changed)
        ):
            self._hold(churn(self._job.config.guards, self._sources, self._past, entities, self._job.workers))

    def _hold(self, reasons: Iterable[str], details: Sequence[str] = ()) -> None:
        order = self._job.order
        self.reasons += [] if order.accept else map(self._job.project.secrets.redact, reasons)
        if self.reasons and not order.dry_run:
            raise HeldError(self.reasons, details)

    def _has_pushes(self, at: int) -> bool:
        return bool(self._sourced.keyed[at].standing)

    def _sizes_before(self, at: int, name: str) -> Sizes:
        """The ledger counts the records, since it follows pushes and outlives .federate/."""
        last, span = self._job.last, spans_by_source(self._past.record, len(self._sources))[at]
        sizes, records = dict(last.sizes.get(name, {})) if last else {}, span.stop - span.start
        if len(self._past.node):
            built = sizes.get(RECORDS, Size(records, records))
            sizes[RECORDS] = Size(records, built.most + records - built.last)
        if self._is_push and self._sources[at] in self._job.order.pushing:
            sizes.pop(RECORDS, None)
        return sizes

    def _sizes_now(self, at: int) -> dict[str, int]:
        project, lifted = self._job.project, self._sourced.lifted[at]
        span = spans_by_source(self._sourced.corpus.records, len(self._sources))[at]
        paths = project.config.sources[self._sources[at]].path
        files = lifted.files or find_files(paths, project.folder, project.secrets.redact)
        arrived = {"rows": lifted.own_rows} if lifted.is_table else {"triples": lifted.read}
        return arrived | {RECORDS: span.stop - span.start, FILES: len(files) if paths else 0}

    def _remote_content(self, at: int) -> str | None:
        """No file's digest shows it. A table with a key has digests that leave out the pushed rows."""
        name = self._sources[at]
        if not self._job.config.sources[name].is_remote:
            return None
        if keyed := self._sourced.keyed.get(at):
            return hashlib.sha256(keyed.digests.data).hexdigest()
        return self._sourced.readings[name].digest
