"""`federate.dedupe`. It imports the stages when it is called, so that importing federate stays quick."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from federate.deduping.report import Report
from federate.errors import require_utf8


class Deduped(NamedTuple):
    rows: Any
    report: Report
    review: Any  # the uncertain pairs, in the same kind of table as `rows`


def dedupe(
    *inputs: Any, progress: Callable[[str], None] = lambda _: None, spark: str | None = None, **options: Any
) -> Deduped:
    """Groups the rows that are about one thing.

    An input is a pandas or Polars DataFrame, an Arrow table, a list of dicts, a path or a URL. A dict of
    those gives them names. The rows come back in the inputs' kind of table, or else as an Arrow table.
    The options are those of `federate dedupe`, with `_` for `-`.
    """
    from federate.deduping.frames import ARROW, kind_of
    from federate.deduping.inputs import Input
    from federate.deduping.locations import Location, locate
    from federate.deduping.options import Options
    from federate.deduping.running import run
    from federate.deduping.workplace import workplace

    chosen = Options.of(options)
    given: list[Input | Location] = []
    frames, kinds = [], set()
    for name, one in _named(inputs):
        if isinstance(one, str | os.PathLike):
            found = locate(one, chosen, Path.cwd())
            given += [replace(found[0], name=name)] if name and not found[1:] else found
            kinds.add(ARROW)
        else:
            kinds.add(kind := kind_of(one))
            given.append(kind.read(name or f"table{len(given) + 1}", one))
            frames.append(one)
    kind = kinds.pop() if len(kinds) == 1 else ARROW
    with workplace(None, chosen.memory, spark) as workers:
        outcome = run(given, chosen, workers, progress)
        review = kind.converted(workers.run(outcome.review))
        return Deduped(kind.result(frames, outcome, workers), outcome.report, review)


def _named(inputs: tuple[Any, ...]) -> list[tuple[str | None, Any]]:
    named: list[tuple[str | None, Any]] = []
    for one in inputs:
        if isinstance(one, Mapping):
            named += [(require_utf8(str(name), "input's name"), table) for name, table in one.items()]
        elif isinstance(one, list | tuple) and one and not any(isinstance(item, Mapping) for item in one):
            named += [(None, table) for table in one]
        else:
            named.append((None, one))
    return named
