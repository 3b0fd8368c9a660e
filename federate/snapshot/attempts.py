"""How the last attempt at a build ended. It holds no value of any source, so it can be shown and logged."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from federate.base.disk import replacing
from federate.errors import HeldError

FILE = "attempt.json"
Outcome = Literal["published", "unchanged", "held", "failed"]


@dataclass(frozen=True)
class Attempt:
    outcome: Outcome
    began: str
    ended: str
    seconds: float
    reason: str | None  # why it was held, a line for each reason, or what kind of fault it met
    succeeded: str | None  # when the last attempt ended that published, or found nothing changed


def read_attempt(folder: Path) -> Attempt | None:
    with suppress(OSError, ValueError, TypeError):
        return Attempt(**json.loads((folder / FILE).read_bytes()))
    return None


def write_attempt(folder: Path, attempt: Attempt) -> None:
    # On a full disk, the build's own error is the one to report.
    with suppress(OSError), replacing(folder / FILE) as draft:
        draft.write_text(json.dumps(asdict(attempt)), encoding="utf-8")


def reason_for(error: BaseException, sources: Collection[str]) -> str:
    """A failure's message may quote a cell, so only its kind and its source are kept."""
    if isinstance(error, HeldError):
        return "\n".join(error.reasons)
    named = [name for name in re.findall(r"[Ss]ource '([^']+)'", str(error)) if name in sources]
    return type(error).__name__ + "".join(f" in source '{name}'" for name in named[:1])
