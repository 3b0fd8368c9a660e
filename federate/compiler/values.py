"""A SPARQL value as SQL: a few nullable columns for each kind of term that it can be.

At most one kind is not null in a row, and none is for an unbound variable or an error. SQL's null
propagation then does SPARQL's error handling, and a value with one possible kind, which the data's
statistics make the usual case, compiles to plain SQL on a plain column.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from federate.compiler import sql
from federate.compiler.context import Context
from federate.rdf.terms import RESOURCE, XSD, Term

DECIMAL = "DECIMAL(38,18)"


class Kind(Enum):
    """The term's type where the kind fixes it, and the SQL type of its value."""

    RESOURCE = RESOURCE, "VARCHAR"
    STRING = XSD + "string", "VARCHAR"
    LANGUAGE = "@", "VARCHAR"
    INTEGER = XSD + "integer", "BIGINT"
    DECIMAL = XSD + "decimal", DECIMAL
    FLOAT = XSD + "float", "FLOAT"
    DOUBLE = XSD + "double", "DOUBLE"
    BOOLEAN = XSD + "boolean", "BOOLEAN"
    DATE = XSD + "date", "BIGINT"  # microseconds since 1970 in UTC, as for DATETIME
    DATETIME = XSD + "dateTime", "BIGINT"
    OTHER = "", "VARCHAR"  # any other datatype, and ill-formed literals

    def __init__(self, term_type: str, sql_type: str) -> None:
        self.term_type, self.sql_type = term_type, sql_type


NUMERIC = (Kind.INTEGER, Kind.DECIMAL, Kind.FLOAT, Kind.DOUBLE)  # in the order of promotion
TEMPORAL = (Kind.DATE, Kind.DATETIME)


@dataclass(frozen=True)
class Variant:
    kind: Kind
    value: str
    text: str | None = None  # the spelling, where it may differ from the value's canonical one
    tag: str | None = None  # the term's type, where it varies by row
    fixed_type: str | None = None  # the term's type, where it is constant but not the kind's
    encoded: bool = False  # the value is a dictionary id

    @property
    def columns(self) -> list[str]:
        return [column for column in (self.value, self.text, self.tag) if column]

    @property
    def bound(self) -> str:
        return f"({self.value} IS NOT NULL)"

    @property
    def static_type(self) -> str | None:
        return None if self.tag else self.fixed_type or self.kind.term_type

    @property
    def lexical(self) -> str:
        return self.text or (f"node_text({self.value})" if self.encoded else canonical(self.kind, self.value))

    def type(self, context: Context) -> str:
        """Not null-safe: a constant type is given also where the variant is null."""
        return self.tag or (
            context.bind(self.fixed_type) if self.fixed_type else sql.quoted(self.kind.term_type)
        )

    def typed(self, types: Sequence[str], expression: str) -> list[str]:
        """The expression, null for terms of other types, or nothing if there can be no such term."""
        if self.tag:
            return [sql.when(f"{self.tag} IN ({', '.join(map(sql.quoted, types))})", expression)]
        return [expression] if self.static_type in types else []

    def map(self, change: Callable[[str], str]) -> "Variant":
        value = change(self.value)
        return replace(
            self, value=value, text=self.text and change(self.text), tag=self.tag and change(self.tag)
        )


@dataclass(frozen=True)
class Value:
    variants: tuple[Variant, ...] = ()  # one for each kind
    certain: bool = False  # bound in every row
    constant: Term | None = None
    stored: tuple[str, str] | None = None  # the columns of its text and type, while it is just as it was read

    def get(self, kind: Kind) -> Variant | None:
        return next((variant for variant in self.variants if variant.kind is kind), None)

    def only(self, *kinds: Kind) -> list[Variant]:
        return [variant for variant in self.variants if variant.kind in kinds]

    @property
    def columns(self) -> list[str]:
        return [column for variant in self.variants for column in variant.columns]

    @property
    def bound(self) -> str:
        return sql.TRUE if self.certain else sql.any_of(variant.bound for variant in self.variants)

    @property
    def lexical(self) -> str:
        return sql.coalesce(variant.lexical for variant in self.variants)

    @property
    def static_type(self) -> str | None:
        types = {variant.static_type for variant in self.variants}
        return types.pop() if len(types) == 1 else None

    def type(self, context: Context) -> str:
        return sql.coalesce(v.tag or sql.when(v.bound, v.type(context)) for v in self.variants)

    def map(self, change: Callable[[str], str]) -> "Value":
        return Value(tuple(variant.map(change) for variant in self.variants), self.certain, self.constant)

    def uncertain(self) -> "Value":
        return Value(self.variants)

    def where(self, condition: str) -> "Value":
        return self if condition == sql.TRUE else self.uncertain().map(lambda c: sql.when(condition, c))


UNBOUND = Value()


def single(kind: Kind, value: str, certain: bool = False) -> Value:
    return Value((Variant(kind, value),), certain)


def canonical(kind: Kind, value: str) -> str:
    """A value's spelling, as Oxigraph writes it."""
    if kind is Kind.DECIMAL:
        return f"rtrim(rtrim({value}::VARCHAR, '0'), '.')"
    if kind is Kind.DATE:
        return f"make_timestamp({value})::DATE::VARCHAR"
    if kind in (Kind.FLOAT, Kind.DOUBLE):
        # DuckDB writes an exponent, `inf` or `nan` where Oxigraph does not.
        text = f"{value}::VARCHAR"
        unusual = f"oxigraph(json_array('STR(?0)', '', {text}, {sql.quoted(kind.term_type)})).text"
        return (
            f"CASE WHEN regexp_matches({text}, '[en]') THEN {unusual} ELSE rtrim(rtrim({text}, '0'), '.') END"
        )
    return value if kind.sql_type == "VARCHAR" else f"{value}::VARCHAR"


def unified(context: Context, variants: Sequence[Variant]) -> list[Variant]:
    """Variants of one kind, rewritten to have the same columns."""
    if len({variant.encoded for variant in variants}) > 1:
        variants = [Variant(variant.kind, variant.lexical) for variant in variants]
    if any(variant.text for variant in variants):
        variants = [replace(variant, text=variant.lexical) for variant in variants]
    if len({variant.static_type for variant in variants}) > 1:
        variants = [
            replace(v, tag=v.tag or sql.when(v.bound, v.type(context)), fixed_type=None) for v in variants
        ]
    return list(variants)


def aligned(context: Context, values: Sequence[Value]) -> list[Value]:
    """The values, rewritten to have the same kinds and columns in the same order."""
    rows: list[list[Variant]] = [[] for _ in values]
    for kind in Kind:
        present = {index: variant for index, value in enumerate(values) if (variant := value.get(kind))}
        if present:
            alike = dict(zip(present, unified(context, list(present.values())), strict=True))
            model = next(iter(alike.values()))
            null = replace(model.map(lambda _: "NULL::VARCHAR"), value=f"NULL::{_sql_type(model)}")
            for index, row in enumerate(rows):
                row.append(alike.get(index, null))
    return [Value(tuple(row), value.certain) for value, row in zip(values, rows, strict=True)]


def combined(context: Context, values: Sequence[Value], pick: Callable[[list[str]], str]) -> Value:
    """One value whose every column is picked from that column of the given values."""
    values = aligned(context, values)
    columns = zip(*(value.columns for value in values), strict=True)
    return values[0].uncertain().map(lambda _: pick(list(next(columns)))) if values else UNBOUND


def either(context: Context, values: Iterable[Value]) -> Value:
    """The one that is bound, of values that are never bound to different terms in one row."""
    return combined(context, list(values), lambda options: sql.coalesce(options, options[0][6:]))


def chosen(context: Context, branches: Sequence[tuple[str, Value]]) -> Value:
    """The value of the first branch whose condition holds."""
    tests = [test for test, _ in branches]
    values = [value for _, value in branches]
    return combined(context, values, lambda options: sql.case(list(zip(tests, options, strict=True))))


def _sql_type(variant: Variant) -> str:
    return "INTEGER" if variant.encoded else variant.kind.sql_type
