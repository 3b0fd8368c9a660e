"""Lifts one source: reads it, and runs its rules."""

from collections.abc import Collection, Iterable
from itertools import chain
from typing import TypeVar

from federate.config.project import Project
from federate.errors import ConfigError, suggestion
from federate.lift import accounting
from federate.lift.from_graphs import lift_graphs
from federate.lift.from_tables import TableLift
from federate.lift.keyed_hash import KEYED_HASH, KeyedHash
from federate.lift.lifted import Lifted
from federate.lift.mappings import load_rules
from federate.lift.placeholders import Matched
from federate.lift.rows import load_rows
from federate.lift.statements import distinct
from federate.lift.tarql import ROW
from federate.rdf.terms import DIFFERENT_FROM, RESOURCE, SAME_AS
from federate.sources import read_source, variable_name
from federate.sources.parts import Graph, Part, Table
from federate.sparql import algebra as a

P = TypeVar("P", Table, Graph)


class Lifter:
    """Reads the mapping at once, so that a fault in it shows before any source is read."""

    def __init__(self, project: Project, name: str, keyed_hash: KeyedHash) -> None:
        if name not in project.config.sources:
            known = project.config.sources
            raise ConfigError(
                f"There is no source '{name}'.{suggestion(name, known)} The sources are {', '.join(known)}."
            )
        self.name, self._project, self._source = name, project, project.config.sources[name]
        self._rules = load_rules(project, name, [KEYED_HASH])
        if self._source.header is None and any(rule.says_no_header for rule in self._rules):
            self._source = self._source.model_copy(update={"header": False})
        self.uses_key = any(
            call.name == KEYED_HASH for rule in self._rules for call in a.walk(rule.select, a.Call)
        )
        # Reading the key here lets its errors out whole, and not from inside DuckDB.
        self._functions = {KEYED_HASH: keyed_hash} if self.uses_key and keyed_hash.key else {}

    def lift(self, last_columns: Collection[str] = (), matched: Matched | None = None) -> Lifted:
        """With `matched`, rows that a placeholder key would fuse stay separate records."""
        project, source = self._project, self._source
        inputs = [variable.name for rule in self._rules for variable in rule.inputs if variable != ROW]
        names = list(dict.fromkeys([*inputs, *([variable_name(source.key)] if source.key else [])]))
        parts = read_source(
            source, project.folder, names, project.secrets.redact, scope=self.name, base=project.config.base
        )
        first = next(parts)
        if isinstance(first, Table):
            rows = load_rows(self._all(Table, chain([first], parts)), names, source)
            lifted = TableLift(project.config, self.name, self._rules, self._functions).run(
                rows, last_columns, matched
            )
        else:
            lifted = lift_graphs(
                self.name, self._all(Graph, chain([first], parts)), self._rules, self._functions
            )
        lifted.fragments = distinct(lifted.fragments)
        if not lifted.fragments:
            lifted.warnings.append(f"Source '{self.name}' gives no statements.")
        if any(fragment.predicate == SAME_AS and fragment.type != RESOURCE for fragment in lifted.fragments):
            lifted.warnings.append(
                f"Source '{self.name}' gives owl:sameAs a literal, which links nothing. Use IRI()."
            )
        if any(fragment.predicate == DIFFERENT_FROM for fragment in lifted.fragments):
            lifted.warnings.append(
                f"Source '{self.name}' states owl:differentFrom, which parts records only in a LinkSet."
            )
        lifted.warnings += accounting.examples(lifted.problems)
        return lifted

    def _all(self, kind: type[P], parts: Iterable[Part]) -> Iterable[P]:
        for part in parts:
            if not isinstance(part, kind):
                raise ConfigError(
                    f"Source '{self.name}' mixes tables and RDF. Give {part.label} a source of its own."
                )
            yield part
