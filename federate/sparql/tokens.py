"""SPARQL's terminals, and the cursor that the parser moves over them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, NoReturn

import pyoxigraph as ox

from federate.errors import LimitError, QueryError, suggestion
from federate.rdf.terms import XSD, XSD_STRING, Term, is_iri
from federate.sparql.algebra import HIDDEN, Var

MAX_NESTING = 64
MAX_IRI_CHARACTERS = 1 << 24  # in all, since one long prefix can be used many times

# Written as exclusions, which compile far faster than the grammar's wide ranges of letters.
_NEVER = r"\[-^`{-\xb6\xb8-\xbf\xd7\xf7\u037e\u2000-\u200b\u200e-\u203e\u2041-\u206f\u3000"
_LETTER = rf"[^\x00-@_\xb7{_NEVER}]"
_WORD = rf"[^\x00-/:-@{_NEVER}]"
_NAME = rf"[^\x00-,./:-@{_NEVER}]"
_LOCAL_EXTRA = r":|%[0-9A-Fa-f]{2}|\\[-_~.!$&'()*+,;=/?#@%]"
_LOCAL = rf"(?:{_WORD}|{_LOCAL_EXTRA})(?:\.*+(?:{_NAME}|{_LOCAL_EXTRA}))*+"
_TOKEN = re.compile(
    rf"""(?:\s++|\#[^\n\r]*+)*+(?:
      (?P<iri><(?:[^<>"{{}}|^`\\\x00-\x20]|\\[uU])*+>)
    | (?P<variable>[?$]{_WORD}++)
    | (?P<blank>_:{_WORD}(?:\.*+{_NAME})*+)
    | (?P<name>(?:{_LETTER}(?:\.*+{_NAME})*+)?:(?:{_LOCAL})?)
    | (?P<string>"{{3}}(?:"{{0,2}}(?:[^"\\]|\\.))*+"{{3}}|'{{3}}(?:'{{0,2}}(?:[^'\\]|\\.))*+'{{3}}
        |"(?:[^"\\\n\r]|\\.)*+"|'(?:[^'\\\n\r]|\\.)*+')
    | (?P<language>@[a-zA-Z]++(?:-[a-zA-Z0-9]++)*+)
    | (?P<double>[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)[eE][-+]?[0-9]++)
    | (?P<decimal>[-+]?[0-9]*+\.[0-9]++)
    | (?P<integer>[-+]?[0-9]++)
    | (?P<keyword>[A-Za-z][A-Za-z0-9_]*+)
    | (?P<symbol>\^\^|\|\||&&|[!<>]=|.)
    | (?P<end>\Z))""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|.)", re.DOTALL)
_ESCAPED = dict(zip("tbnrf\"'\\", "\t\b\n\r\f\"'\\", strict=True))
NUMBERS = ("integer", "decimal", "double")


class Token(NamedTuple):
    kind: str  # a group of _TOKEN; for a keyword or a symbol, its upper-case text
    text: str
    start: int


def tokenize(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        word = match[kind]
        start = match.start(kind)
        if kind in ("keyword", "symbol"):
            kind = word if word == "a" else word.upper()
        yield Token(kind, word, start)


class Cursor:
    """Reads tokens and terms, and says where and why when the text is wrong."""

    def __init__(self, text: str, base: str | None, prefixes: dict[str, str]) -> None:
        self.text, self.base, self.prefixes = text, base, prefixes
        self._tokens = tokenize(text)
        self.token = self.previous = next(self._tokens)
        self._depth = self._hidden = self._iri_characters = 0

    def take(self) -> Token:
        self.previous, self.token = self.token, next(self._tokens, self.token)
        return self.previous

    def accept(self, *kinds: str) -> bool:
        found = self.token.kind in kinds
        if found:
            self.take()
        return found

    def expect(self, kind: str, description: str = "") -> Token:
        if self.token.kind != kind:
            self.unexpected(description or f"'{kind}'")
        return self.take()

    def unexpected(self, expected: str) -> NoReturn:
        found = "the end" if self.token.kind == "end" else f"'{self.token.text[:40]}'"
        if self.token.kind in ("'", '"'):
            found = "a quote that is not closed"
        self.fail(f"expected {expected}, but found {found}.", self.token)

    def fail(self, problem: str, token: Token | None = None) -> NoReturn:
        start = (token or self.previous).start
        line, column = self.text.count("\n", 0, start) + 1, start - self.text.rfind("\n", 0, start)
        raise QueryError(f"line {line}, column {column}: {problem}")

    def counted(self, iri: str) -> str:
        self._iri_characters += len(iri)
        if self._iri_characters > MAX_IRI_CHARACTERS:
            raise LimitError(
                f"Written out, the query's IRIs pass the limit of {MAX_IRI_CHARACTERS:,} characters.", 413
            )
        return iri

    @contextmanager
    def nested(self, levels: int = 1) -> Iterator[None]:
        if self._depth + levels > MAX_NESTING:
            raise LimitError(f"The query nests deeper than the limit of {MAX_NESTING} levels.", 413)
        self._depth += levels
        yield
        self._depth -= levels

    def hidden_variable(self) -> Var:
        self._hidden += 1
        return Var(f"{HIDDEN}{self._hidden}")

    def variable(self) -> Var:
        return Var(self.expect("variable", "a variable").text[1:])

    def iri(self) -> Term:
        if self.accept("name"):
            prefix, _, local = self.previous.text.partition(":")
            if prefix not in self.prefixes:
                remedy = suggestion(prefix, self.prefixes) or f" Add PREFIX {prefix}: <...>."
                self.fail(f"the prefix '{prefix}:' is not declared.{remedy}")
            iri = self.prefixes[prefix] + local.replace("\\", "")
        else:
            iri = self._unescape(self.expect("iri", "an IRI").text[1:-1])
            if self.base and not is_iri(iri):
                iri = _resolve(self.counted(self.base), iri)
        if not is_iri(self.counted(iri)):
            self.fail(f"<{iri}> is not a valid absolute IRI.")
        return Term(iri)

    def string(self) -> str:
        text = self.expect("string", "a string").text
        quotes = 3 if text[:3] in ('"""', "'''") else 1
        return self._unescape(text[quotes:-quotes])

    def constant(self, description: str) -> Term:
        kind = self.token.kind
        if kind in ("iri", "name"):
            return self.iri()
        if kind in NUMBERS:
            return Term(self.take().text, XSD + kind)
        if kind in ("TRUE", "FALSE"):
            return Term(self.take().text.lower(), XSD + "boolean")
        if kind != "string":
            self.unexpected(description)
        text = self.string()
        if self.accept("language"):
            try:
                ox.Literal(text, language=self.previous.text[1:])
            except ValueError:
                self.fail(f"'{self.previous.text}' is not a valid language tag.")
            return Term(text, self.previous.text.lower())
        return Term(text, self.iri().text if self.accept("^^") else XSD_STRING)

    def _unescape(self, text: str) -> str:
        def character(match: re.Match[str]) -> str:
            code = match[1]
            if code in _ESCAPED:
                return _ESCAPED[code]
            point = int(code[1:], 16) if len(code) > 1 else -1
            if not (0 <= point < 0xD800 or 0xDFFF < point <= 0x10FFFF):
                self.fail(f"'{match[0]}' is not an escape. Write a backslash as two.")
            return chr(point)

        return _ESCAPE.sub(character, text)


def _resolve(base: str, reference: str) -> str:
    """Oxigraph's resolution, which unlike urljoin knows every scheme and keeps an empty fragment."""
    try:
        return str(next(ox.parse(f"<{reference}> a <>.", ox.RdfFormat.TURTLE, base_iri=base)).subject)[1:-1]
    except (SyntaxError, ValueError):
        return reference
