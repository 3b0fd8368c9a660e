"""A run's workers, and the private folder that they spill to."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from federate.deduping.wording import errors_in
from federate.errors import ConfigError
from federate.partitions.workers import Workers, working


@contextmanager
def workplace(parent: Path | None, memory: int | None, spark: str | None = None) -> Iterator[Workers]:
    """With no `parent`, the folder is in the system's temporary one."""
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    with errors_in(lambda message: message.replace("Raise --memory", "Raise `memory`")), ExitStack() as stack:
        try:
            folder = parent / f".federate-dedupe-{secrets.token_hex(8)}"
            workers = stack.enter_context(working(folder, memory, spark))
        except OSError as error:
            raise ConfigError(f"Cannot write in {parent}: {error.strerror}.") from None
        yield workers
