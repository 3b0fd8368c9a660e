"""Reading a source's mapping files into rules."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from federate.config.project import Project
from federate.errors import ConfigError, LimitError, QueryError
from federate.lift.tarql import PREFIXES, ROW, with_tarql_functions
from federate.sparql import algebra as a
from federate.sparql.functions import check_calls
from federate.sparql.parser import parse_mapping


@dataclass(frozen=True)
class Rule:
    """One CONSTRUCT query."""

    label: str
    template: tuple[a.Triple, ...]
    select: a.Select
    says_no_header: bool  # as in Tarql's FROM <file.csv#header=absent>

    @property
    def inputs(self) -> list[a.Var]:
        """The variables that it reads and does not compute: over a table, its columns."""
        computed = {step.variable for step in a.walk(self.select, a.Bind)}
        computed |= {step.variable for step in a.walk(self.select, a.Split)}
        used = dict.fromkeys(a.walk((self.template, self.select), a.Var))
        return [variable for variable in used if variable not in computed and not variable.is_hidden]

    def sources_of(self, expressions: object) -> set[a.Var]:
        """The variables that they mention, and those that these are computed from."""
        found = a.mentioned(expressions)
        for bind in reversed(list(a.walk(self.select, a.Bind))):
            found |= a.mentioned(bind.expression) if bind.variable in found else set()
        return found

    @property
    def numbers_rows(self) -> bool:
        return ROW in a.mentioned((self.template, self.select))

    @property
    def picks_by_position(self) -> bool:
        """As FILTER(?ROWNUM > 1) does to skip a row of units. Were that gone, it would skip a record."""
        tests = (
            one for one in a.walk(self.select, a.Call) if one.name in ("=", "!=", "<", "<=", ">", ">=", "IN")
        )
        is_sliced = self.select.offset or self.select.limit is not None
        return bool(is_sliced or (self.numbers_rows and ROW in self.sources_of(tuple(tests))))

    @property
    def mixes_rows(self) -> bool:
        """Whether it groups or slices them."""
        is_sliced = self.select.offset or self.select.limit is not None
        return bool(is_sliced or any(a.walk(self.select, a.Group)))

    @property
    def reads_rows_alone(self) -> bool:
        """Whether each row's statements depend on no other row."""
        return not (self.mixes_rows or self.numbers_rows)


def load_rules(project: Project, source: str, extensions: Collection[str]) -> list[Rule]:
    config, rules = project.config, []
    for label, text in project.mappings_of(source):
        try:
            queries = parse_mapping(text, config.base, PREFIXES | config.all_prefixes)
            for number, query in enumerate(queries, 1):
                if query.form != "CONSTRUCT":
                    raise QueryError(f"query {number} is a {query.form}. A mapping holds CONSTRUCT queries.")
                if any(a.walk(query, a.Service)):
                    raise QueryError(f"query {number} uses SERVICE. A mapping reads only its own source.")
                select = with_tarql_functions(query.select, query.prefixes, config.base)
                check_calls(select, extensions)
                select = replace(select, variables=tuple(dict.fromkeys(a.walk(query.template, a.Var))))
                no_header = any("header=absent" in iri.partition("#")[2] for iri in query.default_graphs)
                rules.append(
                    Rule(
                        f"{label}, query {number}" if queries[1:] else label,
                        query.template,
                        select,
                        no_header,
                    )
                )
        except (QueryError, LimitError) as error:
            raise ConfigError(
                f"{label}, {error}" if str(error)[0].islower() else f"{label}: {error}"
            ) from None
    return rules
