"""Runs a learned LinkMap over the corpus, with its stored model or a new one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
import pyarrow as pa

from federate.base.arrays import NO_IDS, by_group, is_among, pack, positions_in
from federate.base.records import Ids
from federate.config.kinds import Kind
from federate.config.linkmaps import LinkMap
from federate.config.project import Project
from federate.errors import ConfigError, choices
from federate.learn.candidates.windows import window_pairs
from federate.learn.fields import Table
from federate.learn.matcher import Grouping, Labels, Matcher
from federate.learn.rows.linked import by_source, cells_by_record, in_any
from federate.learn.schema.aligning import infer_fields
from federate.lift.corpus import Corpus
from federate.match.columns import Column, read_columns
from federate.match.properties import Properties, find_properties
from federate.match.values import Side, condition_values, members
from federate.partitions.workers import UNBOUNDED, Workers
from federate.resolve.claims import Holders
from federate.resolve.linkmaps import Matches, Plausible, Shortcut, absent_sources, pairing_of, store_index
from federate.resolve.links import Held, Links, Origin, Pairs, Rank, matched_by
from federate.resolve.trained import Trained, coverage_of, settings_of


@dataclass(frozen=True)
class Learning:
    """What a build gives its learned LinkMaps."""

    project: Project
    sides: Mapping[str, list[Side]]
    corpus: Corpus
    same: Links
    different: Links
    progress: Callable[[str], None]
    shortcut: Shortcut
    workers: Workers = UNBOUNDED
    forget: Callable[[Trained, Matcher | None], Trained] | None = None  # for an erasure

    def run(self, name: str, last: Trained | None, index_file: Path) -> tuple[Matches, Trained | None]:
        """Also gives the model that it used, unless there was nothing to learn from."""
        linkmap, paths = self.project.config.linkmaps[name], self._paths(name, last)
        properties = Properties.of(self.project, name, self.sides, paths)
        workers, corpus = self.workers, self.corpus
        is_member = workers.map(partial(members, corpus), properties.sides)
        raw = workers.map(
            partial(condition_values, corpus, properties.sides, is_member), range(len(properties.names))
        )
        columns = read_columns(properties.as_rule(linkmap), raw, workers)
        del raw
        tables = self._rows(columns, records := self._valued(columns))
        settings, coverage, notes = settings_of(self.project, name), coverage_of(tables), list[str]()
        read = {column for own in coverage.values() for column in own}
        if (absent := absent_sources(properties.sides, is_member)) and (linkmap.sources or not tables):
            notes.append(absent)
        if linkmap.properties and (unread := [column for column in properties.names if column not in read]):
            notes.append(f"no record has {', '.join(unread)}")

        trained, matcher, known_matches = last, None, None
        if last and (misfit := last.misfit(settings, coverage, len(records))):
            notes.append(f"its model is trained again, because {misfit}")
            trained = None
        elif last and (shortfall := last.shortfall(coverage, len(records))):
            notes.append(f"its model {shortfall}. `federate build --retrain` renews it")
        if not trained and (matcher := self._train(name, properties.names, tables, records)):
            known = {column: steps for column, steps in paths.items() if column in read}
            trained = Trained(settings, known, coverage, matcher.model)

        if trained:
            columns = [column for column in columns if column.condition.property in trained.columns]
            store_index(index_file, columns, workers)
            # Pushed rows see only the index, so a record that has nothing in it counts here neither.
            valued = self._valued(columns)
            known_matches = self.shortcut(columns) if trained is last and len(valued) else None
            if not known_matches and not (matcher and len(valued) == len(records)):
                tables = self._rows(columns, records := valued)
                matcher = Matcher(trained.model, tables, workers) if tables else None
            trained = workers.run(self.forget, trained, matcher) if self.forget else trained
        del columns, tables
        return self._grouped(name, matcher, known_matches, records, notes), trained

    def _valued(self, columns: list[Column]) -> Ids:
        return self.workers.run(in_any, [column.records for column in columns])

    def _rows(self, columns: list[Column], records: Ids) -> list[Table]:
        cells = self.workers.map(lambda column: cells_by_record(column.table(), records), columns)
        rows = pa.table(cells, [str(column.condition.property) for column in columns])
        pa.default_memory_pool().release_unused()
        return by_source(rows, records, dict(enumerate(self.project.config.sources)))

    def _grouped(
        self, name: str, matcher: Matcher | None, found: Matches | None, records: Ids, notes: list[str]
    ) -> Matches:
        config, linkmap = self.project.config, self.project.config.linkmaps[name]
        origin, window, workers = matched_by(name, linkmap), linkmap.window, self.workers
        if matcher:
            pairs = (
                workers.run(window_pairs, matcher, linkmap.sort_by, window, linkmap.adaptive)
                if window
                else None
            )
            found = workers.run(matches_of, origin, matcher.group(pairs, workers=workers), records, linkmap)
        if found:
            if len(self.sides[name]) == len(pairing_of(config, name).unique_sources) == 1:
                notes = [*notes, "it links nothing, as its only source is unique"]
        else:
            found = Matches(Pairs(origin, NO_IDS, NO_IDS), [], 0, [])
            notes = [*notes, "it links nothing, as there are no two records with values to compare"]
        return replace(found, warnings=[f"LinkMap '{name}': {note}." for note in notes])

    def _paths(self, name: str, last: Trained | None) -> dict[str, Sequence[str]]:
        """The model's properties keep their names and order."""
        if self.project.config.linkmaps[name].properties:
            return {}
        found = self.workers.run(find_properties, self.project, name, self.sides, self.corpus)
        known = dict(last.paths) if last else {}
        new = {column: steps for column, steps in found.items() if steps not in known.values()}
        return dict(sorted((new | known).items(), key=lambda item: tuple(item[1])))

    def _train(self, name: str, names: list[str], tables: list[Table], records: Ids) -> Matcher | None:
        if len(records) < 2:
            return None
        config, linkmap = self.project.config, self.project.config.linkmaps[name]
        for column in linkmap.kinds.keys() - set(names):
            raise ConfigError(
                f"`kinds` names '{column}', which it does not read.{choices(column, names, 'properties')}"
            )
        self.progress(f"Training {name}")
        coverage = coverage_of(tables)
        tables = [
            Table(source, rows.select(list(coverage[source])), config.sources[source].unique)
            for source, rows, _ in tables
        ]
        read = {column for own in coverage.values() for column in own}
        kinds = {column: cast(Kind, kind) for column, kind in linkmap.kinds.items() if column in read}
        if not (fields := self.workers.run(infer_fields, tables, kinds=kinds)):
            return None
        return Matcher.learn(
            tables,
            fields,
            within=pairing_of(config, name).within,
            budget=linkmap.budget,
            labels=self._labels(records),
            progress=self.progress,
            workers=self.workers,
        )

    def _labels(self, records: Ids) -> Labels:
        """What stewards and LinkSets say of these records. On one pair, a decision outranks a LinkSet."""
        holders, claims = Holders(self.corpus.records), (self.different, self.same)
        different, same = (holders.expanded(links.take(links.rank <= Rank.LINKSET)) for links in claims)
        links = different.plus(same)
        a, b = positions_in(records, links.a), positions_in(records, links.b)
        order = np.argsort(links.rank, kind="stable")
        order = order[(a[order] >= 0) & (b[order] >= 0)]
        first = order[np.unique(pack(a[order], b[order]), return_index=True)[1]]
        return Labels(a[first], b[first], first >= len(different.a))


def matches_of(origin: Origin, grouping: Grouping, records: Ids, linkmap: LinkMap) -> Matches:
    """`records` has each row's."""
    groups, (a, b, score) = grouping.groups, grouping.links
    is_held = np.bincount(groups)[groups] > (linkmap.max_group or len(records))
    held = [
        Held(origin, "they are alike, but more than `max_group`", np.sort(inside))
        for inside in map(records[is_held].take, by_group(groups[is_held]))
    ]
    kept, doubts, near = ~is_held[a], grouping.uncertain, grouping.plausible
    is_uncertain = is_among(pack(near.a, near.b), np.sort(pack(doubts.a, doubts.b)))

    def ends(left: Ids, right: Ids) -> tuple[Ids, Ids]:
        return np.minimum(records[left], records[right]), np.maximum(records[left], records[right])

    plausible = Plausible(*ends(near.a, near.b), near.score, is_uncertain)
    return Matches(
        Pairs(origin, *ends(a[kept], b[kept]), score[kept]), held, grouping.compared, [], plausible
    )
