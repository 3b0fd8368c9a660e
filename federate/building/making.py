"""A whole build, short of publishing it: lift, match, resolve and write."""

import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from federate.base.digests import engine
from federate.base.disk import sync
from federate.building.guarding import Guard
from federate.building.keys import Keys, TurnoverError
from federate.building.linking import link
from federate.building.order import Job
from federate.building.sourcing import Sourced, lift_sources
from federate.building.storing import store
from federate.building.watching import Turnover
from federate.errors import ConfigError
from federate.ledger.ledger import Transaction
from federate.ledger.lifters import lifter_of
from federate.ledger.marks import load_marks, marks_in
from federate.linksets import read_linksets
from federate.match.index import model_file
from federate.partitions.workers import working
from federate.resolve.changes import events
from federate.resolve.in_parts import resolve_in_parts
from federate.resolve.links import Links
from federate.resolve.policy import Policy
from federate.resolve.resolving import Evidence
from federate.snapshot.account import account_for
from federate.snapshot.builds import MANIFEST, disk_errors, sizes_in
from federate.snapshot.fingerprint import source_fingerprint, with_models
from federate.snapshot.golden_rules import check_golden, golden_rules
from federate.snapshot.manifest import KeyedSource, Manifest
from federate.steward.barring import sifted_links
from federate.steward.inheritance import Inheritance
from federate.steward.publishing import Built

_SYNCS_AT_ONCE = 16  # each mostly waits, and the file system commits them together


def make(
    job: Job,
    transaction: Transaction | None = None,
    renames: Mapping[str, str] = {},
    turnovers: Sequence[Turnover] = (),
) -> Built:
    """With a `transaction`, it reads the ledger as that has left it, and can change it for reissued keys."""
    keys = Keys(job, transaction, renames, turnovers)
    memory, spark = job.order.memory or job.config.build.memory, job.order.spark or job.config.build.spark
    with working(job.builds.work, memory, spark) as job.workers:
        while True:
            try:
                return _make(job, transaction, renames, keys)
            except TurnoverError as error:
                keys.start_over(error)


def _make(job: Job, transaction: Transaction | None, renames: Mapping[str, str], keys: Keys) -> Built:
    started, project, config, folder = time.monotonic(), job.project, job.config, job.folder
    stamps = {name: source_fingerprint(project, name) for name in config.sources}
    lifters = [lifter_of(project, name, job.keyed_hash) for name in config.sources]
    golden = golden_rules(config)
    # No other connection sees yet what a key map or a renaming did.
    erased = marks_in(transaction) if transaction else load_marks(project.home)
    for lifter in lifters:
        lifter.erased = erased
    linksets = sifted_links(erased, read_linksets(project.folder, config.all_prefixes, config.base))
    policy = Policy.of(config, linksets["file"].unique().to_pylist())
    keys.prepare(policy, linksets, lifters)
    inherited = Inheritance(job.builds.ledger, transaction, policy, linksets, job.order.pushing, renames)

    sourced = lift_sources(job, lifters, inherited)
    corpus, named = sourced.corpus, dict(zip(policy.sources, sourced.lifted, strict=True))
    given = job.workers.keep(inherited.numbered(corpus, sourced.inherited_ids, job.workers))
    guard = Guard(job, sourced, given.past)
    guard.check_sources(lifters, renames)
    watched = keys.watch(sourced, lifters, inherited)
    guard.reasons += [] if job.order.accept else keys.reasons  # only a dry run has gone on with any
    warnings = [
        *keys.warnings(),
        *guard.check_shapes(lifters),
        *given.warnings,
        *check_golden(golden, corpus, {iri for known in sourced.live.values() for iri in known.predicates}),
        *_on_inheritance(job, inherited, sourced, renames),
    ]

    linked = link(job, sourced, given)
    job.progress("Resolving entities")
    matched = Links.of(policy.origins, [found.pairs for found in linked.matches], job.workers)
    evidence = Evidence(
        corpus.dictionary, corpus.records, corpus.is_referred, given.same, given.different, matched
    )
    resolution = resolve_in_parts(policy, evidence, given.past, inherited.version + 1, job.workers)
    del evidence, matched
    resolution = job.workers.keep(resolution)
    guard.check_entities(resolution.entities)
    held = [
        *sourced.kept_apart(policy.sources),
        *resolution.held,
        *(h for m in linked.matches for h in m.held),
    ]

    job.progress("Writing the merged view")
    if not (inherited.build or job.order.dry_run):
        with job.builds.ledger.writing():
            pass  # so that history is never there without its ledger
    with disk_errors():
        predicates = store(job, sourced, given, linked.matches, resolution, held)
        watched.write()
        triples, seconds = sum(known.rows for known in predicates.values()), time.monotonic() - started
        account = account_for(
            config, sourced.lifted, corpus, linked.matches, resolution, held, warnings, triples, seconds
        )
        manifest = Manifest(
            policy=policy,
            prefixes=config.all_prefixes,
            fingerprint=with_models(job.inputs, linked.models),
            key_check=job.keyed_hash.check if any(lifter.uses_key for lifter in lifters) else None,
            predicates=predicates,
            hierarchy=job.hierarchy,
            account=replace(account, warnings=list(map(project.secrets.redact, account.warnings))),
            rules=project.rules(),
            headers={name: one.headers for name, one in named.items() if one.is_table},
            keyed={
                name: KeyedSource(one.keyed.digested, bool(one.keyed.provenance))
                for name, one in named.items()
                if one.keyed
            },
            golden=golden,
            live={name: one.live.predicates for name, one in named.items() if one.live},
            models=[name for at, name in enumerate(config.linkmaps) if model_file(folder, at).exists()],
            stamps=stamps,
            readings=sourced.readings,
            recipes=linked.recipes,
            sizes=guard.sizes,
            intake=guard.intake,
            engine=engine(),
            version=inherited.version,
            files=sizes_in(folder),
            witnesses={
                policy.sources[at]: {fact: nodes.tolist() for fact, nodes in one.witnesses.items()}
                for at, one in sourced.screened.items()
            },
            conventions={name: one.conventions for name, one in named.items()},
        )
        manifest.save(folder / MANIFEST)
        with ThreadPoolExecutor(_SYNCS_AT_ONCE) as pool:
            list(pool.map(sync, [*folder.rglob("*"), folder, folder.parent]))
    standing = {name: one.keyed.standing for name, one in named.items() if one.keyed}
    changes = list(events(keys.as_published(given.past, corpus.dictionary), resolution.entities))
    return Built(
        folder, manifest, inherited.version, given.past, changes, standing, linked.trained, guard.reasons
    )


def _on_inheritance(
    job: Job, inherited: Inheritance, sourced: Sourced, renames: Mapping[str, str]
) -> Iterator[str]:
    for old, new in renames.items():
        yield f"Source '{new}' has the records of '{old}', so it takes over its history."
    if job.last and not inherited.build:
        yield "ledger/ had no history, so entities are named anew. If it was lost, see `federate restore`."
    for name in inherited.pushes.keys() - {list(job.config.sources)[at] for at in sourced.keyed}:
        problem = f"Source '{name}' is gone, live or without a `key`, so its pushed rows do not count."
        if name in job.order.pushing:
            raise ConfigError(problem)
        yield problem
