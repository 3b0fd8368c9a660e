"""Where the people are named in files that federate only reads."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import Mask
from federate.config.project import Project
from federate.erasing.holdings import Place
from federate.erasing.readings import Reading, Statement
from federate.ledger.backups import REPLACED, Made, backups_made
from federate.linksets import read_linksets
from federate.sources.parts import Graph


def places_in(
    reading: Reading, said: Sequence[Statement], is_theirs: Mask, iris: Collection[str]
) -> list[Place]:
    """`said` are the source's statements that go, and `is_theirs` the people's rows."""
    source, rows, files = reading.source, reading.lifted.rows, reading.lifted.files
    if rows and all(one.row is not None for one in said):
        at = np.union1d(np.flatnonzero(is_theirs), [one.row or 0 for one in said])
        # A server's rows may come in another order each time.
        lines = [None] * len(at) if reading.lifter.source.is_remote else rows.lines[at].tolist()
        return _grouped(source, zip(rows.labels(at).to_pylist(), lines, strict=True))
    if not rows and len(files) > 1:
        files = _graphs_naming(reading, iris) or files  # a mapping may mint other IRIs than the files have
    return [Place(source, file, []) for file in files]


def linksets_naming(project: Project, names: Collection[str]) -> list[Place]:
    links = read_linksets(project.folder, project.config.all_prefixes, project.config.base)
    wanted = pa.array(list(names), pa.string())
    found = links.filter(pc.field("a").isin(wanted) | pc.field("b").isin(wanted))
    return _grouped(None, zip(found["file"].to_pylist(), found["line"].to_pylist(), strict=True))


def backups_of(federation: Path) -> list[Made]:
    """With the ledgers that restores have replaced."""
    made = backups_made(federation)
    replaced = sorted(set((federation / REPLACED).glob("*.zip")) - {Path(one.file) for one in made})
    return [*made, *(Made("by a restore", str(file)) for file in replaced)]


def _graphs_naming(reading: Reading, iris: Collection[str]) -> list[str]:
    wanted = pa.array(list(iris), pa.string())
    return [
        graph.label
        for graph in reading.lifter.parts([])
        if isinstance(graph, Graph)
        and sum(pc.is_in(batch[end], wanted).true_count for batch in graph.batches for end in ("s", "text"))
    ]


def _grouped(source: str | None, found: Iterable[tuple[str, int | None]]) -> list[Place]:
    lines: dict[str, set[int]] = {}
    for file, line in found:
        lines.setdefault(file, set()).update([line] if line else [])
    return [Place(source, file, sorted(own)) for file, own in lines.items()]
