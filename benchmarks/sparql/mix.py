"""The queries, in their groups."""

import random
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from benchmarks.workload import shared_workload

LOOKUPS = ("07", "10")
# The analytic queries that no engine needs a second for, so that none stalls the concurrent clients.
LIGHT = ("02", "04")
# Small companies, of much the same size as the one that the look-ups name.
COMPANIES = random.Random(1).sample(range(500, 2000), 1500)


@dataclass(frozen=True)
class Query:
    name: str
    text: str

    @cached_property
    def makes_graph(self) -> bool:
        return bool(re.search(r"^(CONSTRUCT|DESCRIBE)\b", self.text, re.MULTILINE))

    def about(self, company: int) -> "Query":
        text, found = re.subn(r"(?<=/company/Company%20)\d+", str(company), self.text)
        if not found:
            raise ValueError(f"{self.name} names no company")
        return replace(self, text=text)


def read(folder: Path) -> list[Query]:
    return [Query(file.stem, file.read_text(encoding="utf-8")) for file in sorted(folder.glob("*.rq"))]


def groups() -> dict[str, list[Query]]:
    workload = read(shared_workload() / "queries")
    return {
        "workload": [query for query in workload if not query.name.startswith(LOOKUPS)],
        "lookups": [query for query in workload if query.name.startswith(LOOKUPS)],
        "analyst": read(Path(__file__).parent.parent / "queries"),
    }


def traffic() -> list[Query]:
    """Nine look-ups to each light analytic query, in a fixed order."""
    queries = groups()
    lookups = [query.about(company) for query in queries["lookups"] for company in COMPANIES]
    light = [query for query in queries["workload"] if query.name.startswith(LIGHT)]
    requests = lookups + light * (len(lookups) // 9 // len(light))
    random.Random(1).shuffle(requests)
    return requests
