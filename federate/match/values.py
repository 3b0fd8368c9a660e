"""The values that a LinkMap's conditions read from each source's records."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pyarrow as pa

from federate.base.database import Database
from federate.base.records import Nodes, record_ids
from federate.compiler.context import Context
from federate.compiler.dataset import dataset_over
from federate.compiler.delegate import connect_for_queries, use_dictionary
from federate.compiler.patterns import compile_select
from federate.compiler.values import Kind
from federate.config.federation import Config, for_source
from federate.config.linkmaps import LinkMap
from federate.config.project import FILE_NAME
from federate.errors import ConfigError, DataError, LimitError, QueryError
from federate.lift.corpus import Corpus
from federate.lift.placeholders import Matched
from federate.lift.statements import Fragment, as_table
from federate.match.literals import instances, literals_at
from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import RDF_TYPE, RESOURCE, Term, is_iri
from federate.sparql import algebra as a
from federate.sparql.hierarchy import Hierarchy
from federate.sparql.parser import parse_path
from federate.sparql.paths import reach_of

VALUES = pa.schema({"record": pa.int64(), "text": pa.large_string()})
NOWHERE = a.Path("|", ())


@dataclass(frozen=True)
class Side:
    """A LinkMap as it applies to one source."""

    name: str
    position: int
    classes: list[str]
    paths: list[a.Path | Term]
    # For paths that were found in the data. Those lead only to literals, through no node of these classes.
    avoided: list[str] | None = None

    def properties(self, condition: int) -> set[str]:
        """Those that hold the compared value itself, and are not steps on the way to one."""
        path = self.paths[condition]
        is_direct = all(step.operator == "|" for step in a.walk(path, a.Path))
        return {term.text for term in a.walk(path, Term) if is_direct}


def parsed_path(config: Config, written: str, place: str) -> a.Path | Term:
    """A property, class or path as federation.toml has it at `place`."""
    try:
        return (
            Term(written)
            if "://" in written and is_iri(written)
            else parse_path(written, config.all_prefixes)
        )
    except (QueryError, LimitError) as error:
        problem = (
            str(error)
            .partition(": ")[2]
            .replace("Add PREFIX", "Add to [prefixes] the prefix")
            .replace(": <...>", "")
        )
        raise ConfigError(f"{FILE_NAME}, {place}: in '{written}', {problem or error}") from None


def sides_of(config: Config, name: str, linkmap: LinkMap, hierarchy: Hierarchy) -> list[Side]:
    parsed = partial(parsed_path, config, place=f"linkmaps.{name}")
    sides = []
    for source in config.sources_of(linkmap):
        matched = parsed(for_source(linkmap.matched_class, source))
        if not isinstance(matched, Term):
            raise ConfigError(f"{FILE_NAME}, linkmaps.{name}: `class` takes one class, not a path.")
        written: list[str | None] = [for_source(condition.property, source) for condition in linkmap.match]
        written += [own.get(source) for own in linkmap.listed(config.sources_of(linkmap)).values()]
        paths = [NOWHERE if path is None else hierarchy.widened(parsed(path)) for path in written]
        sides.append(Side(source, list(config.sources).index(source), hierarchy.classes(matched.text), paths))
    return sides


def matched_in(config: Config, by_linkmap: Mapping[str, list[Side]]) -> Matched:
    sides = [side for found in by_linkmap.values() for side in found]
    properties = {iri for side in sides for at in range(len(side.paths)) for iri in side.properties(at)}
    return Matched(
        {iri for side in sides for iri in side.classes},
        properties,
        config.max_group,
        reach_of([path for side in sides for path in side.paths]),
        any(linkmap.learn and not linkmap.properties for linkmap in config.linkmaps.values()),
    )


def members(corpus: Corpus, side: Side) -> np.ndarray:
    """By node, whether it is one of the source's records of the matched class."""
    classes = corpus.dictionary.find_all(pa.array(side.classes))
    is_member = np.zeros(len(corpus.dictionary), bool)
    is_member[instances(corpus.sources[side.position], classes.tolist())] = True
    if corpus.dictionary.are_blank(np.flatnonzero(is_member)).any():
        raise DataError(
            f"source '{side.name}' has blank nodes of the class <{side.classes[0]}>, and a blank node is no "
            "record. Mint an IRI for each in a mapping."
        )
    return is_member


def condition_values(corpus: Corpus, sides: list[Side], is_member: list[np.ndarray], index: int) -> pa.Table:
    batches = []
    for side, is_kept in zip(sides, is_member, strict=True):
        fragments, path = corpus.sources[side.position], side.paths[index]
        if side.avoided is None:
            found = _follow(fragments, path, corpus.dictionary)
        else:
            steps = tuple(term.text for term in a.walk(path, Term))
            found = literals_at(fragments, steps, corpus.dictionary.find_all(side.avoided).tolist())
        for subjects, texts in found:
            batch = pa.record_batch([record_ids(side.position, subjects), texts], schema=VALUES)
            kept = is_kept[subjects]
            batches.append(batch if kept.all() else batch.filter(kept))
    return pa.Table.from_batches(batches, VALUES)


@cache
def _database_for_paths(process: int) -> Database:
    """Opening one for each source and pushed row would take most of their time. Its cursors share nothing."""
    return connect_for_queries(lambda: Dictionary(pa.array([], pa.large_string())), {})


def _follow(
    fragments: list[Fragment], path: a.Path | Term, dictionary: Dictionary
) -> Iterator[tuple[Nodes, pa.Array]]:
    if path == NOWHERE:
        return
    if not any(part.operator == "!" for part in a.walk(path, a.Path)):
        steps = {term.text for term in a.walk(path, Term)} | (
            {RDF_TYPE} if isinstance(path, a.Path) else set()
        )
        fragments = [fragment for fragment in fragments if fragment.predicate in steps]
    if isinstance(path, Term):
        for fragment in fragments:
            is_resource = fragment.type == RESOURCE
            yield (
                fragment.subjects,
                dictionary.take(fragment.objects) if is_resource else fragment.objects,
            )
        return
    with _database_for_paths(os.getpid()).cursor() as database:
        use_dictionary(database, dictionary)
        database.register("given", as_table(fragments, dictionary.find))
        database.execute("CREATE TEMP TABLE statements AS FROM given")
        context, start, end = Context(dictionary), a.Var("start"), a.Var("end")
        select = a.Select(a.Block((a.Triple(start, path, end),)), (start, end), distinct=True)
        found = compile_select(context, dataset_over(database, "statements", dictionary), select)
        for record in found.get(start).only(Kind.RESOURCE):
            query = f"{found.select([record.value, found.get(end).lexical])} WHERE {record.bound}"
            sql, parameters = context.statement(query)
            for batch in database.sql(sql, params=parameters).to_arrow_table().to_batches():
                yield np.asarray(batch.column(0)), batch.column(1)
