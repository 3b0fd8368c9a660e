"""Users' functions: typed Python functions that installed packages list as entry points."""

import inspect
import math
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from traceback import extract_tb
from types import NoneType, UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin, get_type_hints

from federate.cleaning.function import Function, by_row
from federate.cleaning.numbers import decimal_text
from federate.errors import ConfigError, FunctionError
from federate.rdf.terms import XSD

GROUP = "federate.functions"


class _Type(NamedTuple):
    name: str
    read: Callable[[str], Any]
    write: Callable[[Any], str | None]
    also: tuple[type, ...] = ()  # what else a function may return for it


_TYPES: dict[type, _Type] = {
    str: _Type("string", str, lambda text: text.encode().decode()),
    bool: _Type(
        "boolean", {"true": True, "1": True, "false": False, "0": False}.__getitem__, lambda b: str(b).lower()
    ),
    int: _Type("integer", int, lambda number: str(int(number)) if -(2**63) <= number < 2**63 else None),
    Decimal: _Type("decimal", Decimal, lambda number: decimal_text(Decimal(number)), (int,)),
    float: _Type("double", float, lambda x: repr(float(x)) if math.isfinite(x) else None, (int,)),
    date: _Type("date", date.fromisoformat, date.isoformat),
    datetime: _Type("dateTime", datetime.fromisoformat, datetime.isoformat),
}


@cache
def registered() -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for point in entry_points(group=GROUP):
        found.setdefault(point.name, []).append(point)
    return found


@cache
def load(name: str) -> Function:
    point, *rivals = registered()[name]
    if rivals:
        raise ConfigError(f"Both {point.value} and {rivals[0].value} register federate:{name}. Remove one.")
    label = f"federate:{name} ({point.value})"
    try:
        function = point.load()
        parameters, hints = inspect.signature(function).parameters.values(), get_type_hints(function)
    except (Exception, SystemExit) as error:
        raise ConfigError(f"The function {label} cannot be loaded: {_described(error)}") from None
    positional = [one for one in parameters if one.kind <= one.VAR_POSITIONAL]
    if not positional:
        raise ConfigError(f"The function {label} must take an argument.")
    given = [_kind(hints.get(one.name, str), label, f"argument '{one.name}'") for one in positional]
    result = _kind(hints.get("return", str), label, "result")
    is_open = positional[-1].kind == inspect.Parameter.VAR_POSITIONAL
    required = sum(one.default is one.empty for one in positional) - is_open
    return Function(
        by_row(_adapted(function, label, given, result)),
        XSD + _TYPES[result].name,
        max(required, 1),
        None if is_open else len(positional),
        reason=f"is not accepted by federate:{name}",
        shows_cell=getattr(function, "shows_cell", False) is True,
    )


def _kind(hint: Any, label: str, what: str) -> type:
    kinds = set(get_args(hint)) - {NoneType} if get_origin(hint) in (Union, UnionType) else {hint}
    for kind in (kind for kind in _TYPES if {kind} == kinds):
        return kind
    known = ", ".join(kind.__name__ for kind in _TYPES)
    raise ConfigError(f"The function {label} must annotate its {what} with one of {known}.")


def _adapted(
    function: Callable[..., Any], label: str, given: list[type], result: type
) -> Callable[..., str | None]:
    readers, written = [_TYPES[kind].read for kind in given], _TYPES[result]

    def on_texts(*texts: str) -> str | None:
        try:
            arguments = [readers[min(at, len(readers) - 1)](text) for at, text in enumerate(texts)]
        except (ValueError, KeyError, ArithmeticError):
            return None
        try:
            value = function(*arguments)
            if value is None or isinstance(value, (result, *written.also)):
                return None if value is None else written.write(value)
        except (Exception, SystemExit) as error:
            raise FunctionError(f"The function {label} failed: {_described(error)}") from None
        raise FunctionError(
            f"The function {label} returned {type(value).__name__}, but its result is {result.__name__}."
        )

    return on_texts


def _described(error: BaseException) -> str:
    frame = extract_tb(error.__traceback__)[-1]
    place = "" if frame.filename.startswith("<") else f" ({Path(frame.filename).name}, line {frame.lineno})"
    return f"{type(error).__name__}: {str(error)[:500]}{place}."
