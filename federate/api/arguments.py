"""Checks of what several methods take."""

import getpass
from contextlib import suppress
from os import PathLike
from typing import BinaryIO

from federate.errors import ConfigError

Output = str | PathLike[str] | BinaryIO


def checked_page(limit: int, offset: int) -> tuple[int, int]:
    if not (0 < limit <= 10**9 and 0 <= offset <= 10**9):
        raise ConfigError("`limit` is from 1, and `offset` from 0, to a billion.")
    return limit, offset


def author_or_login(given: str | None) -> str:
    from federate.steward.texts import checked_text

    return checked_text(given or login_name(), "author")


def login_name() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return "unknown"
