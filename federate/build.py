"""A whole build: lift, match, resolve, write and publish."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import duckdb
import pyarrow as pa

from federate.config.project import Project
from federate.errors import ConfigError, DataError
from federate.fingerprint import fingerprint
from federate.lift.corpus import Corpus
from federate.lift.keyed_hash import KeyedHash
from federate.lift.lifted import Lifted
from federate.lift.lifting import Lifter
from federate.lift.placeholders import Matched
from federate.linksets import read_linksets
from federate.match.index import index_file
from federate.match.ontology import read_hierarchy
from federate.match.values import Side, sides_of
from federate.rdf.terms import SAME_AS, Term
from federate.records import record_ids
from federate.resolve.declared import LinkSets
from federate.resolve.linkmaps import run_linkmap
from federate.resolve.links import Held, Origin, Rank
from federate.resolve.resolving import resolve
from federate.snapshot.account import account_for
from federate.snapshot.builds import MANIFEST, Builds
from federate.snapshot.manifest import Account, Manifest
from federate.snapshot.writing import write_snapshot
from federate.sparql.algebra import Path, walk

Progress = Callable[[str], None]


def build(project: Project, progress: Progress) -> Account:
    if "?" in str(project.folder):
        raise ConfigError(f"DuckDB cannot write under a path with a question mark. Rename {project.folder}.")
    builds = Builds(project.folder)
    turn = builds.locked(lambda: progress("Waiting for another build"))
    with project.secrets.hidden_in_errors(), turn, builds.draft() as folder:
        started, config, last = time.monotonic(), project.config, builds.manifest()
        names, inputs = list(config.sources), fingerprint(project)
        keyed_hash = KeyedHash(project, last.key_check if last else None)
        lifters = [Lifter(project, name, keyed_hash) for name in names]
        hierarchy = read_hierarchy(project.folder, config.base)
        sides = {
            name: sides_of(config, name, linkmap, hierarchy) for name, linkmap in config.linkmaps.items()
        }
        linksets = LinkSets(
            read_linksets(project.folder, config.all_prefixes, config.base), config.base, names
        )

        matched = _matched([side for found in sides.values() for side in found], config.max_group)
        lifted = []
        for lifter in lifters:
            progress(f"Lifting {lifter.name}")
            lifted.append(lifter.lift(last.columns_of(lifter.name) if last else (), matched))
        further = pa.concat_arrays([linksets.iris(), pa.array([SAME_AS])])
        corpus = Corpus.of([source.hand_over() for source in lifted], further)

        matches = []
        for position, name in enumerate(config.linkmaps):
            progress(f"Matching {name}")
            matches.append(run_linkmap(config, name, sides[name], corpus, index_file(folder, position)))
        progress("Resolving entities")
        resolution = resolve(config, corpus, linksets, [found.pairs for found in matches])
        held = [
            *_kept_apart(names, lifted, corpus),
            *resolution.held,
            *(h for found in matches for h in found.held),
        ]

        progress("Writing the merged view")
        problems = pa.concat_tables(
            source.problems.add_column(0, "source", pa.repeat(name, len(source.problems)))
            for name, source in zip(names, lifted, strict=True)
        )
        try:
            predicates = write_snapshot(folder, corpus, resolution, held, problems)
        except (OSError, duckdb.OperationalError, duckdb.InvalidInputException) as error:
            reason = str(error).partition("\n")[0]
            raise DataError(f"Cannot write the build in .federate/. Is the disk full? {reason}") from None
        triples = sum(statistics.rows for statistics in predicates.values())
        account = account_for(
            config, lifted, corpus, matches, resolution, held, triples, time.monotonic() - started
        )
        account = replace(account, warnings=list(map(project.secrets.redact, account.warnings)))
        key_check = keyed_hash.check if any(lifter.uses_key for lifter in lifters) else None
        manifest = Manifest(
            config.base, config.all_prefixes, inputs, key_check, predicates, hierarchy, account
        )
        manifest.save(folder / MANIFEST)
    return account


def _matched(sides: list[Side], max_group: int) -> Matched:
    """Only a property that holds the compared value itself counts, not a step on the way to one."""
    paths = [path for side in sides for path in side.paths]
    direct = tuple(path for path in paths if all(step.operator == "|" for step in walk(path, Path)))
    classes = {iri for side in sides for iri in side.classes}
    return Matched(classes, {term.text for term in walk(direct, Term)}, max_group)


def _kept_apart(names: list[str], lifted: list[Lifted], corpus: Corpus) -> Iterator[Held]:
    for position, source in enumerate(lifted):
        for reason, records in source.kept_apart:
            nodes = corpus.dictionary.find_all(pa.array(records))
            yield Held(
                Origin(Rank.CANONICAL, "shared key", names[position]), reason, record_ids(position, nodes)
            )
