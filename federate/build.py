"""A whole build: lift, match, resolve, write and publish."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from federate.config.project import Project
from federate.disk import sync
from federate.errors import ConfigError, DataError
from federate.fingerprint import inputs_fingerprint, source_fingerprint, with_models
from federate.ledger import history
from federate.ledger.ledger import Transaction
from federate.ledger.models import installing, read_models
from federate.ledger.renaming import rename
from federate.lift.corpus import Corpus
from federate.lift.keyed_hash import KeyedHash
from federate.lift.lifted import Lifted
from federate.lift.lifting import Lifter
from federate.lift.pushed import Push
from federate.linksets import read_linksets
from federate.match.index import index_file, model_file
from federate.match.ontology import read_hierarchy
from federate.match.values import matched_in, sides_of
from federate.records import record_ids
from federate.resolve.changes import events
from federate.resolve.linkmaps import run_linkmap
from federate.resolve.links import Held, Links, shared_key_in
from federate.resolve.policy import Policy
from federate.resolve.resolving import Evidence, resolve
from federate.snapshot.account import account_for
from federate.snapshot.builds import MANIFEST, Builds
from federate.snapshot.golden_rules import check_golden, golden_rules
from federate.snapshot.manifest import Account, KeyedSource, Manifest
from federate.snapshot.tables import Tables
from federate.snapshot.writing import (
    claim_columns,
    held_columns,
    keyed_columns,
    live_columns,
    plausible_columns,
    resolved_columns,
    screened_columns,
    write_database,
)
from federate.steward.draft import NeedsBuildError
from federate.steward.inheritance import Inheritance, RenamedError
from federate.steward.publishing import Built, publish

Progress = Callable[[str], None]


def build(
    project: Project, progress: Progress, pushing: Mapping[str, Sequence[Push]] = {}, retrain: bool = False
) -> Account:
    """`pushing` are rows that are stored only if the build succeeds."""
    if "?" in str(project.folder):
        raise ConfigError(f"DuckDB cannot write under a path with a question mark. Rename {project.folder}.")
    builds = Builds(project.folder)
    with project.secrets.hidden_in_errors(), builds.locked(lambda: progress("Waiting for another build")):
        try:
            with builds.draft() as folder:
                built = _write(project, builds, folder, progress, pushing, retrain)
                with installing(project.folder, built.models), builds.ledger.writing() as transaction:
                    publish(transaction, built)
        except (NeedsBuildError, RenamedError) as error:
            # The ledger must change first, or rows pushed meanwhile need a build. So writers now wait.
            renames = error.sources if isinstance(error, RenamedError) else {}
            with builds.draft() as folder, ExitStack() as after, builds.ledger.writing() as transaction:
                rename(transaction, project.config.base, renames)
                built = _write(project, builds, folder, progress, pushing, retrain, transaction, renames)
                after.enter_context(installing(project.folder, built.models))
                publish(transaction, built)
        return built.manifest.account


def _write(
    project: Project,
    builds: Builds,
    folder: Path,
    progress: Progress,
    pushing: Mapping[str, Sequence[Push]],
    retrain: bool,
    transaction: Transaction | None = None,
    renames: Mapping[str, str] = {},
) -> Built:
    started, config, last = time.monotonic(), project.config, builds.last_manifest()
    inputs, keyed_hash = inputs_fingerprint(project), KeyedHash(project, last.key_check if last else None)
    stamps = {name: source_fingerprint(project, name) for name in config.sources}
    lifters = [Lifter(project, name, keyed_hash) for name in config.sources]
    hierarchy, golden = read_hierarchy(project.folder, config.base), golden_rules(config)
    sides = {name: sides_of(config, name, linkmap, hierarchy) for name, linkmap in config.linkmaps.items()}
    linksets = read_linksets(project.folder, config.all_prefixes, config.base)
    policy = Policy.of(config, linksets["file"].unique().to_pylist())
    inherited = Inheritance(builds.ledger, transaction, policy, linksets, pushing, renames)

    lifted, screen = [], None
    if any(source.is_screened for source in config.sources.values()):
        from federate.quality.screening import Screen  # slow to import

        screen = Screen.for_build(project.folder, folder, config, hierarchy)
    for lifter in lifters:
        progress(f"Lifting {lifter.name}")
        columns = last.columns_of(lifter.name) if last else ()
        lifted.append(lifter.read(columns, matched_in(config, sides), inherited.pushes.get(lifter.name, ())))
        if screen and lifter.source.is_screened:
            progress(f"Checking {lifter.name}")
            screen.apply(lifter, lifted[-1])
        lifter.finish(lifted[-1], matched_in(config, sides))
    corpus, numbers = Corpus.of([source.hand_over() for source in lifted], *inherited.iris())
    keyed = {at: source.keyed.renumbered(numbers[at]) for at, source in enumerate(lifted) if source.keyed}
    screened = {at: one.screened.renumbered(numbers[at]) for at, one in enumerate(lifted) if one.screened}
    live = {
        at: replace(one.live, subjects=numbers[at][one.live.subjects])
        for at, one in enumerate(lifted)
        if one.live
    }
    given = inherited.numbered(corpus, numbers[len(lifted) :])
    warnings = [
        *given.warnings,
        *check_golden(golden, corpus, {iri for known in live.values() for iri in known.predicates}),
    ]
    warnings += [
        f"Source '{new}' has the records of '{old}', so it takes over its history."
        for old, new in renames.items()
    ]
    if last and not inherited.build:
        warnings.append("ledger/ had no history, so entities are named anew. If it was lost, restore it.")
    for name in inherited.pushes.keys() - {policy.sources[at] for at in keyed}:
        problem = f"Source '{name}' is gone, live or without a `key`, so its pushed rows do not count."
        if name in pushing:
            raise ConfigError(problem)
        warnings.append(problem)

    matches, models, trained = [], read_models(project.folder, config.learned), dict[str, bytes]()
    for position, name in enumerate(config.linkmaps):
        progress(f"Matching {name}")
        if name in config.learned:
            from federate.steward.training import Learning, run_learned  # slow to import

            learning = Learning(project, sides, corpus, given.same, given.different, progress)
            found, model = run_learned(
                learning, name, None if retrain else models.get(name), folder, position
            )
            trained |= {name: model} if model else {}
        else:
            found = run_linkmap(config, name, sides[name], corpus, index_file(folder, position))
        matches.append(found)
    progress("Resolving entities")
    matched = Links.of(policy.origins, [found.pairs for found in matches])
    evidence = Evidence(
        corpus.dictionary, corpus.records, corpus.is_referred, given.same, given.different, matched
    )
    resolution = resolve(policy, evidence, given.past, inherited.version + 1)
    entities = resolution.entities
    held = [*_kept_apart(policy, lifted, corpus), *resolution.held, *(h for m in matches for h in m.held)]

    progress("Writing the merged view")
    tables = (
        resolved_columns(resolution) | keyed_columns(keyed, corpus.dictionary) | live_columns(live, corpus)
    )
    tables |= screened_columns(screened, keyed, corpus.dictionary)
    tables["claims"] = [claim_columns(given.same, True), claim_columns(given.different, False)]
    tables["holds"], tables["pins"] = [held_columns(policy.origins, held)], given.pins
    tables["plausible"] = plausible_columns(policy.origins, matches)
    if not inherited.build:
        with builds.ledger.writing():
            pass  # so that history is never there without its ledger
    with _disk_errors():
        # Compressing the view leaves a core half idle.
        with ThreadPoolExecutor(1) as pool:
            published = entities.history, entities.dictionary, policy.sources
            beside = [
                pool.submit(history.write_files, builds.ledger.folder, folder.name, *published),
                pool.submit(Tables.write, folder, entities.dictionary, tables),
            ]
            del published, tables
            copied = replace(
                corpus, sources=[[] if at in live else own for at, own in enumerate(corpus.sources)]
            )
            predicates = write_database(folder, copied, entities, _problems(policy, lifted))
        for job in beside:
            job.result()
        triples = sum(statistics.rows for statistics in predicates.values())
        seconds = time.monotonic() - started
        account = account_for(config, lifted, corpus, matches, resolution, held, warnings, triples, seconds)
        manifest = Manifest(
            policy,
            config.all_prefixes,
            with_models(inputs, models | trained),
            keyed_hash.check if any(lifter.uses_key for lifter in lifters) else None,
            predicates,
            hierarchy,
            replace(account, warnings=list(map(project.secrets.redact, account.warnings))),
            project.rules(),
            {name: one.headers for name, one in zip(policy.sources, lifted, strict=True) if one.is_table},
            {policy.sources[at]: KeyedSource(k.digested, bool(k.provenance)) for at, k in keyed.items()},
            golden,
            {policy.sources[at]: known.predicates for at, known in live.items()},
            [name for at, name in enumerate(config.linkmaps) if model_file(folder, at).exists()],
            stamps,
            {
                policy.sources[at]: {fact: nodes.tolist() for fact, nodes in one.witnesses.items()}
                for at, one in screened.items()
            },
            conventions={name: one.conventions for name, one in zip(policy.sources, lifted, strict=True)},
        )
        manifest.save(folder / MANIFEST)
        for path in (*folder.rglob("*"), folder, folder.parent):
            sync(path)
    standing = {policy.sources[at]: table.standing for at, table in keyed.items()}
    return Built(
        folder, manifest, inherited.version, given.past, list(events(given.past, entities)), standing, trained
    )


def _kept_apart(policy: Policy, lifted: list[Lifted], corpus: Corpus) -> Iterator[Held]:
    for position, source in enumerate(lifted):
        for reason, records in source.kept_apart:
            nodes = corpus.dictionary.find_all(records)
            yield Held(shared_key_in(policy.sources[position]), reason, record_ids(position, nodes))


def _problems(policy: Policy, lifted: list[Lifted]) -> pa.Table:
    return pa.concat_tables(
        source.problems.add_column(0, "source", pa.repeat(name, len(source.problems))).append_column(
            "key",
            pa.array(source.keyed.troubled if source.keyed else np.zeros(len(source.problems)), pa.int64()),
        )
        for name, source in zip(policy.sources, lifted, strict=True)
    )


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, duckdb.OperationalError, duckdb.InvalidInputException) as error:
        reason = str(error).partition("\n")[0]
        raise DataError(f"Cannot write the build in .federate/. Is the disk full? {reason}") from None
