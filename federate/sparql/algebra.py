"""The typed form of a query, shared by mappings, LinkMap paths and queries.

A group stays a flat list of steps, as it is written, and not a tree of joins. That keeps recursion
as shallow as the query's braces, and leaves the compiler free to order the joins.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar, cast

from federate.rdf.terms import Term

T = TypeVar("T")

# No variable that a user can write starts with this.
HIDDEN = "#"


class Node:
    """The base of everything that `walk` and `transform` descend into."""


@dataclass(frozen=True)
class Var:
    name: str

    @property
    def is_hidden(self) -> bool:
        return self.name.startswith(HIDDEN)


@dataclass(frozen=True)
class Call(Node):
    """An operator, a built-in by its upper-case name, or a function by its IRI."""

    name: str
    args: tuple[Expression, ...]


@dataclass(frozen=True)
class Exists(Node):
    pattern: Block


@dataclass(frozen=True)
class Aggregate(Node):
    name: str
    argument: Expression | None  # None for COUNT(*)
    distinct: bool = False
    separator: str = " "


@dataclass(frozen=True)
class Path(Node):
    """`!` lists the predicates that it excludes, all forwards."""

    operator: Literal["/", "|", "^", "*", "+", "?", "!"]
    parts: tuple[Path | Term, ...]


@dataclass(frozen=True)
class Triple(Node):
    subject: Var | Term
    predicate: Var | Term | Path
    object: Var | Term

    @property
    def parts(self) -> tuple[Var | Term, Var | Term, Var | Term]:
        assert not isinstance(self.predicate, Path)
        return self.subject, self.predicate, self.object


@dataclass(frozen=True)
class Block(Node):
    """A group: each step applies to the solutions so far, and the filters to the result."""

    steps: tuple[Step, ...] = ()
    filters: tuple[Expression, ...] = ()


@dataclass(frozen=True)
class Optional(Node):
    pattern: Block


@dataclass(frozen=True)
class Minus(Node):
    pattern: Block


@dataclass(frozen=True)
class Bind(Node):
    variable: Var
    expression: Expression


@dataclass(frozen=True)
class Split(Node):
    """apf:strSplit: one solution for each trimmed piece of a text."""

    variable: Var
    text: Expression
    separator: Expression


@dataclass(frozen=True)
class Union(Node):
    branches: tuple[Block, ...]


@dataclass(frozen=True)
class Values(Node):
    variables: tuple[Var, ...]
    rows: tuple[tuple[Term | None, ...], ...]


@dataclass(frozen=True)
class Rows(Node):
    """The rows of the table that a mapping runs over."""

    variables: tuple[Var, ...]


@dataclass(frozen=True)
class Graph(Node):
    name: Var | Term
    pattern: Block


@dataclass(frozen=True)
class Service(Node):
    endpoint: Var | Term
    pattern: Block
    silent: bool = False


@dataclass(frozen=True)
class Group(Node):
    pattern: Block
    keys: tuple[Var, ...]
    aggregates: tuple[tuple[Var, Aggregate], ...]


@dataclass(frozen=True)
class Select(Node):
    pattern: Block
    variables: tuple[Var, ...]
    order: tuple[tuple[Expression, bool], ...] = ()  # True for descending
    distinct: bool = False
    offset: int = 0
    limit: int | None = None


@dataclass(frozen=True)
class Query(Node):
    """Every form selects solutions first. A template's blank nodes are Terms."""

    form: Literal["SELECT", "ASK", "CONSTRUCT", "DESCRIBE"]
    select: Select
    template: tuple[Triple, ...] = ()
    described: tuple[Var | Term, ...] = ()
    default_graphs: tuple[str, ...] = ()
    named_graphs: tuple[str, ...] = ()
    prefixes: dict[str, str] = field(default_factory=dict, compare=False)


Expression = Var | Term | Call | Exists | Aggregate
Pattern = Triple | Block | Union | Values | Rows | Graph | Service | Group | Select
Step = Pattern | Optional | Minus | Bind | Split


def call(name: str, *args: Expression) -> Call:
    return Call(name, args)


def walk(node: object, kind: type[T]) -> Iterator[T]:
    """Everything of one class in a piece of algebra, in reading order."""
    pending = [node]
    while pending:
        item = pending.pop()
        if isinstance(item, kind):
            yield item
        if isinstance(item, Node):
            pending += reversed(vars(item).values())
        elif type(item) is tuple:
            pending += reversed(item)


def transform(node: T, change: Callable[[Any], Any]) -> T:
    """A copy in which `change` has replaced things from the top down. It returns None to descend."""
    changed: Any = change(node)
    if changed is None and isinstance(node, Node):
        changed = type(node)(*(transform(child, change) for child in vars(node).values()))
    elif changed is None and type(node) is tuple:
        changed = tuple(transform(child, change) for child in cast(tuple[Any, ...], node))
    return node if changed is None else changed


def mentioned(node: object) -> set[Var]:
    return set(walk(node, Var))


def in_scope(step: Step) -> list[Var]:
    """The variables that a step may bind, in reading order."""
    found: list[Var] = []
    match step:
        case Triple():
            found += walk(step, Var)
        case Block(parts) | Union(parts):
            found += (variable for part in parts for variable in in_scope(part))
        case Graph(name, pattern) | Service(name, pattern):
            found += (*walk(name, Var), *in_scope(pattern))
        case Optional(pattern):
            found += in_scope(pattern)
        case Bind(variable) | Split(variable):
            found.append(variable)
        case Values(variables) | Rows(variables) | Select(_, variables):
            found += variables
        case Group(_, keys, aggregates):
            found += (*keys, *(variable for variable, _ in aggregates))
    return list(dict.fromkeys(found))


def visible(step: Step) -> list[Var]:
    """What SELECT * gives."""
    return [variable for variable in in_scope(step) if not variable.is_hidden]
