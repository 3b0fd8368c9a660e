"""The example queries in a federation's queries/ folder."""

import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from federate.sources.files import is_leftover

MOST_EXAMPLES = 100
LARGEST_EXAMPLE = 64 << 10
_LEADING_COMMENT = re.compile(r"\s*#+[ \t]*([^\s#].*)")


@dataclass(frozen=True)
class Example:
    name: str  # the file's
    title: str
    query: str


def example_queries(federation: Path) -> list[Example]:
    return list(islice(_examples(federation / "queries"), MOST_EXAMPLES))


def _examples(folder: Path) -> Iterator[Example]:
    """Anyone who may read is sent these, so no link is followed out of the folder."""
    for file in [] if folder.is_symlink() else sorted(folder.glob("*.rq")):
        if file.name.isprintable() and not is_leftover(file.name) and (query := _text_of(file)):
            comment = _LEADING_COMMENT.match(query)
            title = comment[1] if comment else re.sub("[-_]+", " ", file.stem)
            yield Example(file.name, title.strip(), query)


def _text_of(file: Path) -> str | None:
    try:
        found = os.lstat(file)
        is_fit = stat.S_ISREG(found.st_mode) and found.st_size <= LARGEST_EXAMPLE
        return file.read_text(encoding="utf-8-sig") if is_fit else None
    except (OSError, UnicodeDecodeError):
        return None
