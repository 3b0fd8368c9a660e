"""The readers' messages speak of federation.toml's keys, which here are options."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from federate.errors import FederateError

_REWORDINGS = {
    r"the source's `format`": "`input_format`",
    r"the source's `": "`",
    r" on the source\.": ".",
    r" Check `(path|url)`, which is relative to federation\.toml\.": "",
    r"Name all the pieces in `path`": "Name all the pieces in one quoted pattern",
    r"(add the missing column to the header\.)": r"\1 To compare whole lines, set `input_format` to lines.",
}


def as_options(message: str) -> str:
    for pattern, replacement in _REWORDINGS.items():
        message = re.sub(pattern, replacement, message)
    return message


@contextmanager
def errors_in(wording: Callable[[str], str]) -> Iterator[None]:
    try:
        yield
    except FederateError as error:
        error.args = (wording(str(error)),)
        raise
