"""Walking through JSON text without holding all of it.

Streaming parsers respell numbers, so the json module parses each row, and this steps between them.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from federate.errors import DataError
from federate.sources.files import File
from federate.sources.json_rows import Keys
from federate.sources.rdf_limits import MAX_DEPTH, TOO_DEEP
from federate.sources.text import MAX_ROW_BYTES, TOO_LONG, read_blocks

_TOKEN = re.compile(r"[^ \t\r\n]")
_MARGIN = 32  # this near the end of a block, a number or a word may be only half there
_CONSTANTS = {"NaN": None, "Infinity": "INF", "-Infinity": "-INF"}


class RepeatedKeyError(Exception):
    pass


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise RepeatedKeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return found


def number_text(written: str) -> str:
    """As written, except that 1.0 is 1: many writers give every number of a column a fraction."""
    whole, _, fraction = written.partition(".")
    return written if fraction.strip("0") else whole


DECODING: dict[str, Any] = {
    "parse_int": str,
    "parse_float": number_text,
    "parse_constant": _CONSTANTS.get,
    "object_pairs_hook": _once_each,
    "strict": False,
}
_decode = json.JSONDecoder(**DECODING).raw_decode


class Scanner:
    def __init__(self, file: File, encoding: str) -> None:
        self._file, self._blocks = file, read_blocks(file, encoding, whole_lines=False)
        self._text, self._at = "", 0
        self._line, self._counted = 1, 0

    def peek(self) -> str:
        """The next character that is not a space; empty at the end."""
        while not (token := _TOKEN.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = token.start()
        return token[0]

    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def value(self) -> tuple[int, Any]:
        """The next value, whole, after its line."""
        self.peek()
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.pos + _MARGIN > len(self._text) or error.msg.startswith("Unterminated")
                if is_cut and self._read_more():
                    continue
                self._at = error.pos
                raise self._invalid(error.msg.removesuffix(" at")) from None
            except RecursionError:
                raise self._file.error(TOO_DEEP, self.line()) from None
            except RepeatedKeyError as error:
                raise self._repeated(str(error)) from None
            self._limit_row(end)
            if end + _MARGIN < len(self._text) or not self._read_more():
                line, self._at = self.line(), end
                return line, value

    def items(self, outline: dict[str, Any], keys: Keys = ("",)) -> Iterator[tuple[Keys, tuple[int, Any]]]:
        """The items of the next value's outermost arrays, each after the keys that lead to its array.

        The value goes into `outline`, under the last of `keys`, with one item left in each array.
        """
        if len(keys) > MAX_DEPTH:
            raise self._file.error(TOO_DEEP, self.line())
        if (opening := self.peek()) == "[":
            sample = outline[keys[-1]] = list[Any]()
            for _ in self._entries("]"):
                item = self.value()
                if not sample or type(sample[0]) is not dict:
                    sample[:] = [item[1]]
                yield keys[1:], item
        elif opening == "{":
            members = outline[keys[-1]] = dict[str, Any]()
            for _ in self._entries("}"):
                if self.peek() != '"':
                    raise self._invalid("Expecting a name in double quotes")
                if (key := self.value()[1]) in members:
                    raise self._repeated(key)
                self._take(":")
                yield from self.items(members, (*keys, key))
        else:
            outline[keys[-1]] = self.value()[1]

    def _entries(self, closing: str) -> Iterator[None]:
        self._at += 1
        if self.peek() == closing:
            self._at += 1
            return
        yield
        while self._take("," + closing) == ",":
            yield

    def _take(self, expected: str) -> str:
        if not (found := self.peek()) or found not in expected:
            raise self._invalid(f"Expecting {' or '.join(map(repr, expected))}")
        self._at += 1
        return found

    def _limit_row(self, end: int) -> None:
        if end - self._at > MAX_ROW_BYTES:
            raise self._file.error(TOO_LONG, self.line())

    def _read_more(self) -> bool:
        self._limit_row(len(self._text) - _MARGIN)
        if block := next(self._blocks, None):
            self.line()
            self._text, self._at, self._counted = self._text[self._at :] + block.data.decode(), 0, 0
        return block is not None

    def _invalid(self, reason: str) -> DataError:
        found = self._text[self._at : self._at + 1]
        place = f"at {found!r}" if found else "at the end, so the file may be cut short"
        return self._file.error(f"not valid JSON: {reason} {place}.", self.line())

    def _repeated(self, key: str) -> DataError:
        return self._file.error(f"an object has the key {key[:60]!r} twice. Keep one of them.", self.line())
