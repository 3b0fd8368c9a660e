"""Text for a terminal, in which a user's control characters must not act."""

import re

CONTROL = r"[\x00-\x1f\x7f-\x9f]"


def printable(text: str) -> str:
    return re.sub(CONTROL, lambda found: repr(found[0])[1:-1], text)
