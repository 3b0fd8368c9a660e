"""Number formats that make a code of a number, as 000\\-000 makes 001-234 of 1234."""

import re

_PIECE = re.compile(r'"([^"]*)"|\\(.)|(\[[^][]*]|[_*].)|(.)', re.DOTALL)
# Excel's own formats for phones and postcodes have a section for the shorter ones.
_TWO_LENGTHS = re.compile(r"\[<=([0-9]{1,18})]([^;]*);([^;]*)")
_PLAIN = " -+():'"
_LONGEST = 255  # Excel's own limit


def is_mask(code: str) -> bool:
    return len(code) <= _LONGEST and all(map(_pieces, _sections(code)))


def masked(code: str, number: int) -> str:
    lengths = _TWO_LENGTHS.search(code)
    pieces = _pieces(_sections(code)[bool(lengths and number > int(lengths[1]))])
    digits, shown = list(str(number)), []
    first = next(at for at, (_, is_digit) in enumerate(pieces) if is_digit)
    for at, (text, is_digit) in reversed(list(enumerate(pieces))):
        if is_digit:
            text = digits.pop() if digits else text.replace("#", "")
        shown.append("".join(digits) + text if at == first else text)
    return "".join(reversed(shown)).strip()


def _sections(code: str) -> tuple[str, ...]:
    lengths = _TWO_LENGTHS.search(code)
    return lengths.groups()[1:] if lengths else (code.partition(";")[0],)


def _pieces(section: str) -> list[tuple[str, bool]]:
    """Each text, and whether it stands for a digit. Empty for the format of an amount, such as 0 "kg"."""
    pieces = []
    for quoted, escaped, _, bare in _PIECE.findall(section):
        if bare and bare not in "0#" + _PLAIN:
            return []
        pieces.append((quoted or escaped or bare, bare in ("0", "#")))
    places = "".join(text if is_digit else "-" * ("-" in text) for text, is_digit in pieces).strip("-")
    return pieces if re.match("0.", places) or "-" in places else []
