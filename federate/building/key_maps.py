"""Reads a table of old and new keys, and finds the IRIs that they stand for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from federate.base.digests import digest_of
from federate.config.federation import Config
from federate.config.sources import Source
from federate.errors import ConfigError, DataError, choices
from federate.ledger.excerpt import Past
from federate.lift.lifting import Lifter
from federate.lift.pushed import Push, pushed_rows
from federate.lift.rows import load_rows
from federate.rdf.terms import RESOURCE
from federate.sources import read_source, variable_name
from federate.sources.parts import Table
from federate.sparql.algebra import Var

_ENDS = ("old", "new")
_SAMPLE = 200  # lines that are tried in each column


class Line(NamedTuple):
    number: int
    old: str
    new: str


@dataclass(frozen=True)
class KeyMap:
    source: str
    label: str
    lines: list[Line]
    column: str | None = None  # that holds these keys in the source
    again: bool = False  # it is meant even if it has been applied before

    def checked(self, what: str) -> "KeyMap":
        for end, problem in enumerate(("is mapped already", "is given already to another"), 1):
            first: dict[object, int] = {}
            for line in self.lines:
                if first.setdefault(line[end], line.number) != line.number:
                    raise DataError(
                        f"{self.label}, line {line.number}: the {_ENDS[end - 1]} {what} '{line[end]}' "
                        f"{problem}, on line {first[line[end]]}. Each may appear once in its column."
                    )
        return self

    @property
    def digest(self) -> str:
        return digest_of(sorted(line[1:] for line in self.lines if line.old != line.new))


def read_key_map(source: str, file: Path, column: str | None, again: bool) -> KeyMap:
    settings = Source(path=[str(file)])

    def table(wanted: Sequence[str]) -> Table:
        found = next(read_source(settings, Path(), wanted, scope=source, base="urn:"))
        if not isinstance(found, Table):
            raise DataError(f"{file} is RDF. A key map is a table with the columns old and new.")
        return found

    headers = load_rows([table(_ENDS)], _ENDS, settings).headers
    names = []
    for end in _ENDS:
        fitting = [name for name in headers if name.casefold() == end]
        fitting = fitting or [name for name in headers if end in name.casefold().split("_")]
        if len(fitting) != 1:
            problem = f"Both {' and '.join(fitting[:2])} could be" if fitting else "No column is named"
            raise DataError(f"{file}: {problem} '{end}'. A key map starts with the header old,new.")
        names += fitting
    rows, lines = load_rows([table(names)], names, settings), []
    for number, old, new in zip(
        rows.lines.tolist(), *(rows.column(n).to_pylist() for n in names), strict=True
    ):
        if bool(old) != bool(new):
            raise DataError(
                f"{file}, line {number}: the {_ENDS[bool(old)]} key is blank. Leave that line out."
            )
        lines += [Line(number, old, new)] * bool(old)
    if not lines:
        raise DataError(f"{file} maps no key.")
    return KeyMap(source, str(file), lines, column and variable_name(column), again).checked("key")


def as_iris(
    keys: KeyMap, lifter: Lifter, is_table: bool, config: Config, past: Past
) -> tuple[KeyMap, list[Line]]:
    """The lines whose old IRIs were ever published, and then all. `column` is None if the file held IRIs."""

    def known(lines: list[Line]) -> list[Line]:
        return [
            line for line, node in zip(lines, past.nodes([x.old for x in lines]), strict=True) if node >= 0
        ]

    def expanded(cell: str) -> str:
        name = cell.removeprefix("<").removesuffix(">")
        prefix, colon, local = name.partition(":")
        is_prefixed = colon and prefix in config.all_prefixes and not local.startswith("//")
        source, iri = past.policy.named(config.all_prefixes[prefix] + local if is_prefixed else name)
        return iri if past.policy.sources[source : source + 1] in ([], [keys.source]) else name

    columns = lifter.names if is_table else []
    if keys.column:
        if not (chosen := [name for name in columns if name.casefold() == keys.column.casefold()]):
            problem = f"The mapping of '{keys.source}' reads no column '{keys.column}'."
            raise ConfigError(problem + choices(keys.column, columns, "columns"))
    elif lifter.key in columns:
        chosen = [str(lifter.key)]
    else:
        sample = keys.lines[:: len(keys.lines) // _SAMPLE + 1]
        chosen = [name for name in columns if known(minted(lifter, name, sample))]
        if chosen[1:]:
            raise ConfigError(f"The keys in {keys.label} fit the columns {', '.join(chosen)}. Give --column.")
    if chosen and (lines := known(every := minted(lifter, chosen[0], keys.lines))):
        return replace(keys, lines=lines, column=chosen[0]).checked("IRI"), every
    every = [Line(number, expanded(old), expanded(new)) for number, old, new in keys.lines]
    if lines := known(every):
        return replace(keys, lines=lines, column=None).checked("IRI"), every
    raise DataError(
        f"{keys.label}: no old key, such as '{keys.lines[0].old}' on line {keys.lines[0].number}, is that "
        f"of a record that '{keys.source}' has had. Check which column is which. If one column does not "
        "determine a record's IRI, give IRIs in place of keys."
    )


def minted(lifter: Lifter, column: str, lines: Sequence[Line]) -> list[Line]:
    """For each line, the subjects that the mapping mints from nothing but its two keys."""
    cells = Push("", [{column: key} for line in lines for key in line[1:]], "", "")
    found: dict[Line, None] = {}
    for solutions in lifter.solve(pushed_rows([cells], lifter.names, lifter.source), lifter.rules):
        rows = np.asarray(solutions.rows).tolist() if solutions.rows is not None else []
        for subject in dict.fromkeys(triple.subject for triple in solutions.template):
            if isinstance(subject, Var):
                terms = zip(rows, solutions.columns[subject].terms(), strict=False)
                iris = {row: term.text for row, term in terms if term and term.type == RESOURCE}
                for at, line in enumerate(lines):
                    old, new = iris.get(2 * at), iris.get(2 * at + 1)
                    if old and new and old != new:
                        found[Line(line.number, old, new)] = None
    return list(found)
