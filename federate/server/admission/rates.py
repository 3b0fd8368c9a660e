"""The limits on how often one caller may ask, and may send a wrong token. Each worker counts its own."""

import time
from collections import OrderedDict
from collections.abc import Hashable
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.types import Scope

from federate.server.settings import Settings

BURST = 10  # seconds' worth of requests
MOST_WRONG = 60  # tokens at once, and then one a second
_MOST_REMEMBERED = 20_000
T = TypeVar("T")


class Allowances:
    """A token bucket for each of the latest callers."""

    def __init__(self, rate: float, most: float) -> None:
        self._rate, self._most = rate, most
        self._left = OrderedDict[Hashable, tuple[float, float]]()

    def left(self, key: Hashable) -> float:
        if not (found := self._left.get(key)):
            return self._most
        return min(self._most, found[0] + (time.monotonic() - found[1]) * self._rate)

    def take(self, key: Hashable) -> bool:
        if (left := self.left(key)) < 1:
            return False
        _remember(self._left, key, (left - 1, time.monotonic()))
        return True


class Throttle:
    """It runs on the event loop, and so needs no lock."""

    def __init__(self, settings: Settings) -> None:
        self._rate = settings.max_rate
        self._requests = Allowances(settings.max_rate, BURST * settings.max_rate)
        self._guesses = Allowances(1, MOST_WRONG)
        self._proven = OrderedDict[Hashable, None]()

    def count_request(self, scope: Scope, token: str | None) -> None:
        if not self._requests.take(("token", token) if token else _address_of(scope)):
            raise _too_many(f"The limit of {self._rate:,} requests a second (--max-rate) is reached.")

    def count_token(self, scope: Scope, digest: str, is_right: bool) -> None:
        """After too many wrong ones a right one is refused too, or else guessing could go on.

        A token that has worked from that address still does, so a stale script locks no colleague out.
        """
        address = _address_of(scope)
        if is_right and ((address, digest) in self._proven or self._guesses.left(address) >= 1):
            _remember(self._proven, (address, digest), None)
        elif is_right or not self._guesses.take(address):
            raise _too_many(f"This address passed the limit of {MOST_WRONG} wrong tokens.")


def _address_of(scope: Scope) -> str:
    return str((scope.get("client") or [""])[0])


def _remember(latest: OrderedDict[Hashable, T], key: Hashable, value: T) -> None:
    latest[key] = value
    latest.move_to_end(key)
    if len(latest) > _MOST_REMEMBERED:
        latest.popitem(last=False)


def _too_many(detail: str) -> HTTPException:
    return HTTPException(429, f"{detail} Wait a second.", {"Retry-After": "1"})
