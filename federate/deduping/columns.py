"""Which columns are compared, and as which fields."""

from collections.abc import Sequence

from federate.deduping.counters import without_counters
from federate.deduping.options import Options
from federate.deduping.stack import Slot, Stack, slots_of
from federate.errors import ConfigError, choices
from federate.learn.fields import Field, Table
from federate.learn.schema.aligning import infer_fields
from federate.partitions.workers import Workers

# Naming a column in one of these asks for it to be compared.
_COMPARING = ("compare", "kind", "exact", "min_similarity", "leading_digits", "trailing_digits", "sort_by")


def compared_tables(stack: Stack, options: Options, workers: Workers) -> list[Table]:
    for name in options.unique:
        if name not in stack.inputs:
            raise ConfigError(f"`unique`: there is no input '{name}'.{choices(name, stack.inputs, 'inputs')}")
    if options.across and len(stack.inputs) < 2:
        raise ConfigError("`across` compares the rows of different inputs, and there is only one.")
    passed = {
        c: option for option in ("pass_through", "id") for c in stack.named(option, getattr(options, option))
    }
    asked = _asked(stack, options)
    for column in asked:
        if column in passed:
            raise ConfigError(
                f"The column '{column}' is in `{passed[column]}`, so it is never compared. "
                f"Take it out of that or of `{asked[column]}`."
            )
    compared = {}
    for name, own in stack.headers.items():
        left_out = own if options.compare else {*passed, *stack.inputs[name].uncompared}
        columns = [column for column in own if column in asked or column not in left_out]
        if stack.inputs[name].rows.num_rows and not columns:
            raise ConfigError(f"{name} has no column left to compare. Its columns are {', '.join(own)}.")
        compared[name] = columns
    texts = zip(compared, stack.text_tables(compared, workers), strict=True)
    return [Table(name, rows, name in options.unique) for name, rows in texts]


def _asked(stack: Stack, options: Options) -> dict[str, str]:
    return {c: option for option in _COMPARING for c in stack.named(option, getattr(options, option))}


def fields_and_counters(
    stack: Stack, tables: Sequence[Table], options: Options
) -> tuple[list[Field], list[Field]]:
    """The fields to compare, and those to pass over as if `id` named them."""
    fields = _fields_of(stack, tables, options)
    asked = {at for column in _asked(stack, options) for at in holding(fields, column)}
    return without_counters(fields, tables, asked)


def _fields_of(stack: Stack, tables: Sequence[Table], options: Options) -> list[Field]:
    kinds = {column: kind for item, kind in options.kind.items() for column in stack.named("kind", [item])}
    respected: dict[str, list[str]] = {}
    for item in (item for item in options.respect if "=" in item):
        for column in stack.named("respect", [item.rpartition("=")[0]]):
            respected.setdefault(column, []).append(item)
    spellings = {column: options.spelling(items) for column, items in respected.items()}
    return infer_fields(tables, kinds=kinds, spellings=spellings, spelling=options.spelling())


def holding(fields: Sequence[Field], column: str) -> list[int]:
    """The positions of the fields that read the column."""
    return [at for at, field in enumerate(fields) if any(column in own for own in field.columns.values())]


def compared_slots(tables: Sequence[Table], fields: Sequence[Field], passed: Sequence[Field]) -> list[Slot]:
    """Every compared column, beside those of other inputs that hold the same."""
    slots = [slot for field in fields for slot in slots_of(field)]
    placed = {place for field in (*fields, *passed) for slot in slots_of(field) for place in slot.items()}
    others: dict[str, dict[str, str]] = {}
    for table in tables:
        for column in table.rows.column_names:
            if (table.name, column) not in placed:
                others.setdefault(column, {})[table.name] = column
    return [*slots, *others.values()]
