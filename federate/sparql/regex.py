"""SPARQL's regular expressions and replacement strings, in the dialects of RE2 and of Oxigraph."""

import re
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

_SPACES = r"\t-\r\x{85}\p{Z}"
_ESCAPE = r"""\\(?:[dDsSwWnrt!-/:;=?@\[-`{-~]|[pP]\{[LMNPSZ][a-z]?\})"""
_PIECE = re.compile(
    rf"""(?P<set>\[\^?(?:{_ESCAPE}|(?!&&|--|~~)[^\[\]\\])+\])
    | (?P<escape>{_ESCAPE}|\\[bB])
    | \(\?: | \((?!\?) | \{{[0-9]+(?:,[0-9]*)?\}} | [^\[\\({{]""",
    re.VERBOSE,
)
_REPLACEMENT = re.compile(r"\$([0-9]+)|\\([\\$])|(.)", re.DOTALL)


class Re2(NamedTuple):
    pattern: str
    ascii_only: bool  # RE2's \w and \b know no other letters, so it may see only ASCII text
    groups: int


@lru_cache(maxsize=256)
def to_re2(pattern: str, flags: str) -> Re2 | None:
    """The same expression for DuckDB, or None where the two engines might read it differently."""
    if set(flags) - set("ismq"):
        return None
    if "q" in flags:
        pattern = re.sub(r"[!-/?\[-^{-}]", r"\\\g<0>", pattern)
    pieces = list(_PIECE.finditer(pattern))
    if sum(len(piece[0]) for piece in pieces) != len(pattern):
        return None
    escapes: set[str] = set()
    translated = ""
    for piece in pieces:
        found = re.findall(r"\\.", piece[0])
        if piece["set"] and r"\S" in found:
            return None
        escapes.update(found)
        spaces = _SPACES if piece["set"] else f"[{_SPACES}]"
        classes = {r"\d": r"\p{Nd}", r"\D": r"\P{Nd}", r"\s": spaces, r"\S": f"[^{_SPACES}]"}
        translated += "".join(classes.get(part, part) for part in re.split(r"(\\.)", piece[0]))
    if modes := "".join(sorted(set(flags) - {"q"})):
        translated = f"(?{modes}){translated}"
    try:
        pc.match_substring_regex(pa.array([""]), translated)
    except pa.ArrowInvalid:
        return None
    groups = sum(piece[0] == "(" for piece in pieces)
    return Re2(translated, bool(escapes & {r"\w", r"\W", r"\b", r"\B"}), groups)


def replacement_parts(replacement: str, flags: str) -> list[str | int]:
    """Plain characters and group numbers."""
    if "q" in flags:
        return list(replacement)
    return [int(m[1][:9]) if m[1] else m[2] or m[3] for m in _REPLACEMENT.finditer(replacement)]


def oxigraph_replacement(parts: list[str | int]) -> str:
    """Oxigraph reads `$1x` as a group named 1x, and knows no backslash escapes."""
    return "".join(f"${{{part}}}" if isinstance(part, int) else part.replace("$", "$$") for part in parts)


def re2_replacement(parts: list[str | int], groups: int) -> str | None:
    if any(isinstance(part, int) and part > min(groups, 9) for part in parts):
        return None
    return "".join(f"\\{part}" if isinstance(part, int) else part.replace("\\", "\\\\") for part in parts)
