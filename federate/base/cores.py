"""Work on all cores, since numpy, Arrow, scipy and rapidfuzz let go of the interpreter's lock."""

import threading
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import pyarrow as pa

T = TypeVar("T")
_NAME = "cores"


def on_all_cores(function: Callable[..., T], items: Collection[Any], *others: Collection[Any]) -> list[T]:
    """Like `map`."""
    if len(items) < 2:
        return list(map(function, items, *others))
    # Inside another such call most cores are taken, and each thread holds memory.
    is_nested = threading.current_thread().name.startswith(_NAME)
    with ThreadPoolExecutor(min(pa.cpu_count(), 2) if is_nested else pa.cpu_count(), _NAME) as pool:
        return list(pool.map(function, items, *others))
