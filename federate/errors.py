"""The one exception family. The CLI and the HTTP edge translate it, and nothing else does."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any


class FederateError(Exception):
    """A fault that the user can mend. The message names the file, the place and the remedy."""

    exit_code = 1
    http_status = 500


class ConfigError(FederateError):
    """federation.toml, a mapping or the call itself is wrong."""

    exit_code = 2
    http_status = 400


class DataError(FederateError):
    """A source or a LinkSet cannot be read as it stands."""


class HeldError(DataError):
    """A refresh looks like an accident, and was not published. Only `details` may quote a source."""

    http_status = 409

    def __init__(self, reasons: Sequence[str], details: Sequence[str] = ()) -> None:
        listed = "".join(f"\n  - {reason}" for reason in reasons)
        listed += "".join(f"\n{detail}" for detail in details)
        super().__init__(
            f"The refresh is held, and nothing was published.{listed}\n"
            "`federate build --dry-run` shows what it would change. "
            "If that is meant, `federate build --accept` publishes it."
        )
        self.reasons = list(reasons)


class StoreError(DataError):
    """The ledger or the build cannot be used. The message quotes no source's values."""

    http_status = 503


class DamagedError(StoreError):
    """A file of the ledger is missing or damaged."""

    def __init__(self, problem: str, otherwise: str = "") -> None:
        super().__init__(f"{problem}. Restore a backup with `federate restore FILE`{otherwise}.")


class NewerFormatError(StoreError):
    def __init__(self, file: str, format: object) -> None:
        super().__init__(f"{file} has format {format}, from a newer federate. Upgrade federate.")
        self.format = format


class SourceError(FederateError):
    """A database, an endpoint or a web API failed, or gave less than its whole answer."""

    def __init__(self, source: str, problem: str, *, timed_out: bool = False) -> None:
        super().__init__(f"Source '{source}': {problem}")
        self.source = source
        self.http_status = 504 if timed_out else 502


class ViolationError(FederateError):
    """Records fail their shapes, in a source that takes none that do."""

    http_status = 422


class QueryError(FederateError):
    """A SPARQL query is malformed, or asks for something that is refused."""

    exit_code = 2
    http_status = 400


class FunctionError(FederateError):
    """A user's cleaning function raised an exception, or returned the wrong type."""


class FormatError(FederateError):
    """The chosen format cannot hold the answer."""

    http_status = 406


class NotFoundError(FederateError):
    http_status = 404


class GoneError(FederateError):
    """Nothing is left of an IRI that was once published."""

    http_status = 410


class ConflictError(FederateError):
    """A decision contradicts others. `chain` holds those, in order from one record to the other."""

    http_status = 409

    def __init__(self, message: str, chain: Sequence[Any] = ()) -> None:
        super().__init__(message)
        self.chain = list(chain)


class LimitError(FederateError):
    """A stated limit was reached. The message names it."""

    def __init__(self, message: str, http_status: int = 503) -> None:
        super().__init__(message)
        self.http_status = http_status


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, with a leading space, or nothing."""
    nearest = get_close_matches(word, list(known), n=1)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""


def choices(word: str, known: Iterable[str], plural: str) -> str:
    """The nearest known word, or else all of them."""
    known = list(known)
    return suggestion(word, known) or f" The {plural} are {', '.join(known)}."


def require_utf8(text: str, what: str) -> str:
    """JSON's escapes and a command's arguments can hold half a character."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ConfigError(f"The {what} is not UTF-8 text.") from None
    return text
