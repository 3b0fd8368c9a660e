"""Time work in this process."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def timing(seconds: list[float]) -> Iterator[None]:
    """Adds the block's time to the list."""
    start = time.perf_counter()
    yield
    seconds.append(time.perf_counter() - start)


def timed(call: Callable[[], object]) -> float:
    with timing(seconds := list[float]()):
        call()
    return seconds[0]
