"""Telling, from the top of a delimited file, its delimiter and which row is its header."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from federate.sources.columns import positional_name, variable_name
from federate.sources.csv_rows import QuoteError, Row, split_rows
from federate.sources.files import File

DELIMITERS = ",;\t|"
SAMPLE_ROWS = 100
MAX_WIDTH = 16_384  # as in Excel
SHOWN_CHARACTERS = 60
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t ]*(?:\r\n?|\n|\Z)', re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    delimiter: str
    headers: list[str]
    header_line: int  # the data is in the rows that start after this line
    notes: list[str]


@dataclass(frozen=True)
class Reading:
    """The top of the file as one delimiter splits it, without its blank rows."""

    delimiter: str
    titles: list[Row]
    rows: list[Row]
    matches: int  # how many wanted variables rows[0] names

    @property
    def fit(self) -> tuple[int, int]:
        width = len(self.rows[0].cells) if self.rows else 0
        return self.matches, sum(1 < len(row.cells) == width for row in self.rows)


def find_layout(
    file: File, top: str, wanted: Collection[str], delimiter: str | None, header: bool | None, usual: str
) -> Layout:
    """`usual` is the delimiter that the file's extension suggests."""
    sep_line = _SEP_LINE.match(top)
    skipped_lines = 1 if sep_line else 0
    if sep_line:
        top, delimiter = top[sep_line.end() :], delimiter or sep_line[1]
    variables = {name.casefold() for name in wanted}
    readings = [
        _read(top, candidate, skipped_lines + 1, variables, header is not False)
        for candidate in dict.fromkeys(delimiter or usual + DELIMITERS)
    ]
    return layout_of(file, _choose(file, readings), variables, header, skipped_lines)


def layout_of(
    file: File, best: Reading, variables: set[str], header: bool | None, skipped_lines: int = 0
) -> Layout:
    if not best.rows:
        return Layout(best.delimiter, [], skipped_lines, [])
    width = max(len(row.cells) for row in (best.rows if header is False else best.rows[:1]))
    if width > MAX_WIDTH:
        raise file.error(
            f"its {width:,} columns pass the limit of {MAX_WIDTH:,}. Check the line ends and `delimiter`."
        )
    if header is False:
        return Layout(best.delimiter, [""] * width, skipped_lines, [])
    if header is None:
        _refuse_doubtful_header(file, best, variables)
    notes = [
        f"{file.label}, line {row.line}: passed over a row above the header: {_shown(row, best.delimiter)}"
        for row in best.titles
    ]
    return Layout(best.delimiter, [cell.strip() for cell in best.rows[0].cells], best.rows[0].line, notes)


def _read(top: str, delimiter: str, line: int, variables: set[str], has_header: bool) -> Reading:
    rows: list[Row] = []
    # A bad quote is reported later, once the delimiter is settled.
    with suppress(QuoteError):
        rows.extend(islice((row for row in split_rows(top, delimiter, line) if row.filled), SAMPLE_ROWS))
    return reading_of(rows, delimiter, variables, has_header)


def reading_of(rows: list[Row], delimiter: str, variables: set[str], has_header: bool) -> Reading:
    """`variables` are in folded case."""
    if not rows or not has_header:
        return Reading(delimiter, [], rows, 0)
    matches = [len(variables & _names(row)) for row in rows]
    position = _header_by_names(rows, matches, variables)
    if position is None:
        position = _header_by_shape(rows)
    return Reading(delimiter, rows[:position], rows[position:], matches[position])


def _names(row: Row) -> set[str]:
    return {variable_name(cell).casefold() for cell in set(row.cells[:MAX_WIDTH]) if len(cell) < 1000}


def _header_by_names(rows: list[Row], matches: list[int], variables: set[str]) -> int | None:
    """The first of the rows that name the most variables, unless that may be chance."""
    position = max(range(len(rows)), key=lambda at: (matches[at], min(rows[at].filled, 2)))
    # Data may well hold the cells "A" and "B", or one word that is also a variable.
    telling = sum(len(name) > 1 for name in variables & _names(rows[position]))
    under_titles = all(row.filled < max(rows[position].filled, 2) for row in rows[:position])
    if telling > 1 or (telling and under_titles) or (matches[position] and position == 0):
        return position
    return None


def _header_by_shape(rows: list[Row]) -> int:
    """The first row, unless it is a lone cell above a wider table."""
    [(usual_width, _)] = Counter(len(row.cells) for row in rows[len(rows) // 2 :]).most_common(1)
    if usual_width == 1:
        return 0
    # Above two columns, `,name` is a header with one name missing.
    return next((at for at, row in enumerate(rows) if row.filled > 1 or not row.cells[0].strip()), 0)


def _choose(file: File, readings: list[Reading]) -> Reading:
    best = max(readings, key=lambda reading: reading.fit)
    rivals = [reading.delimiter for reading in readings if reading.fit == best.fit]
    if len(rivals) > 1 and not best.matches and best.fit[1]:
        raise file.error(
            f"the cells could be separated by {' or '.join(map(repr, rivals))}. Set the source's `delimiter`."
        )
    return best


def _refuse_doubtful_header(file: File, reading: Reading, variables: set[str]) -> None:
    """A mapping that reads columns only by position may be written for a file with no header."""
    first = reading.rows[0]
    by_position = variables & {positional_name(at) for at in range(len(first.cells))}
    if by_position - _names(first) and not (variables - by_position) & _names(first):
        top = (reading.titles or reading.rows)[0]
        raise file.error(
            f"the mapping reads ?{min(by_position - _names(first))} by position, so this row may be data or "
            f"a header: {_shown(top, reading.delimiter)}. Set `header = false` or `header = true` "
            "on the source.",
            top.line,
        )


def _shown(row: Row, delimiter: str) -> str:
    text = delimiter.join(row.cells).rstrip(delimiter)
    return repr(text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "...")
