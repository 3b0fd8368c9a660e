"""Work on all cores, since numpy, Arrow, scipy and rapidfuzz let go of the interpreter's lock."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import pyarrow as pa

T = TypeVar("T")


def on_all_cores(function: Callable[..., T], items: Collection[Any], *others: Collection[Any]) -> list[T]:
    """Like `map`."""
    if len(items) < 2:
        return list(map(function, items, *others))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(function, items, *others))
