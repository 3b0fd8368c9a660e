"""Splitting delimited text into rows, one by one.

Python's csv module will not do: when lenient it lets an unclosed quote swallow the rows after it,
and when strict it refuses a space after a closing quote.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from federate.sources.text import count_line_ends

_QUOTED = r'"((?:[^"]++|"")*+)"'
_LINE_ENDS = re.compile(r"[\r\n]+")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(list(filter(str.strip, self.cells)))


class QuoteError(Exception):
    """A cell opens with a quote, and no quote closes it."""

    def __init__(self, line: int, row_line: int, may_close_later: bool) -> None:
        self.line = line
        self.row_line = row_line
        self.may_close_later = may_close_later


def split_rows(text: str, delimiter: str, line: int) -> Iterator[Row]:
    """Every row of `text` but its empty lines. `line` is the number of its first line."""
    cell_pattern = _cell_pattern(delimiter)
    position = 0
    while position < len(text):
        match = _LINE.match(text, position)
        assert match
        if not match[1]:
            match = _LINE_ENDS.match(text, position) or match
            line += count_line_ends(match[0].encode())
        elif '"' not in match[1]:
            yield Row(line, match[1].split(delimiter))
            line += 1
        else:
            row = Row(line, [])
            while True:
                match = cell_pattern.match(text, position)
                if not match:
                    opened = text[text.index('"', position) :]
                    raise QuoteError(line, row.line, may_close_later=not re.match(_QUOTED, opened))
                quoted, bare, end = match.groups()
                row.cells.append(bare if quoted is None else quoted.replace('""', '"'))
                if quoted and ("\n" in quoted or "\r" in quoted):
                    line += count_line_ends(quoted.encode())
                position = match.end()
                if end != delimiter:
                    break
            yield row
            line += 1
        position = match.end()


def _cell_pattern(delimiter: str) -> re.Pattern[str]:
    separator = re.escape(delimiter)
    padding = "[" + " \t\u00a0".replace(delimiter, "") + "]*+"
    plain = rf'[^"{separator}\r\n]*+'
    # A cell such as `"Bud" Smith` opens with a quote, yet can only mean itself.
    bare = rf'(?!{padding}")[^{separator}\r\n]*+|{padding}"{plain}"{plain}'
    return re.compile(rf"(?:{padding}{_QUOTED}{padding}|({bare}))({separator}|\r\n?|\n|\Z)")
