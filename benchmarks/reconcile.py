"""Reconcile rows that a federation has never seen, and score the answers against the truth.

The workload holds back rows of its CRM. Each public set drafts a federation from four fifths of one table,
and asks for the rows of the other.
"""

import csv
import hashlib
import random
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks import options
from benchmarks.report import progress, table
from benchmarks.timing import timing
from benchmarks.workload import Workload, shared
from federate import Federation
from federate.base.deadline import Deadline
from federate.drafting import init
from federate.reconcile.identifiers import id_of
from federate.reconcile.reconciling import reconcile

BATCH = 10
BASE = "https://example.org/"
Row = dict[str, str]
# The stored table, the asked one, the name, and the other columns with their properties.
PUBLIC = {
    "febrl4": ("a", "b", "{surname}, {given_name}", {"date_of_birth": "birthDate", "postcode": "postalCode"}),
    "dblp_acm": ("dblp", "acm", "{title}", {"year": "year", "authors": "author"}),
    "fodors_zagats": ("fodors", "zagats", "{name}", {"phone": "telephone"}),
}


@dataclass
class Case:
    title: str
    federation: Federation
    name: str
    properties: dict[str, str]
    asked: list[tuple[Row, list[str]]]  # each row, with the IRIs of the stored records that are the same


def read(file: Path) -> list[Row]:
    with file.open(encoding="utf-8", newline="") as text:
        return list(csv.DictReader(text))


def write(file: Path, rows: list[Row]) -> None:
    with file.open("w", encoding="utf-8", newline="") as text:
        writer = csv.DictWriter(text, rows[0].keys())
        writer.writeheader()
        writer.writerows(rows)


def truth_of(folder: Path) -> dict[tuple[str, str], str]:
    return {(row["source"], row["id"]): row["entity"] for row in read(folder / "truth.csv")}


def held_back(workload: Workload, folder: Path, count: int) -> Case:
    rows, truth = read(workload.data / "crm.csv"), truth_of(workload.data)
    if not folder.exists():
        shutil.copytree(workload.federation, folder, ignore=shutil.ignore_patterns(".federate", "ledger"))
    write(folder / "data/crm.csv", rows[count:])
    iris: dict[str, list[str]] = {}
    for source in ("hr", "billing", "crm", "authors"):
        for row in read(folder / f"data/{source}.csv"):
            digest = hashlib.sha256(row.get("tax_id", "").replace("-", "").encode()).hexdigest()
            path = f"person/{digest}" if row.get("tax_id") else f"{source.removesuffix('s')}/{row['id']}"
            iris.setdefault(truth[source, row["id"]], []).append(BASE + path)
    asked = [(row, iris.get(truth["crm", row["id"]], [])) for row in rows[:count]]
    properties = {"born": "birthDate", "city": "addressLocality"}
    return Case("Workload", Federation(folder), "{last}, {first}", properties, asked)


def drafted(name: str, folder: Path, count: int) -> Case:
    stored, other, template, properties = PUBLIC[name]
    data = shared(f"datasets/{name}", "truth.csv")
    rows, truth = read(data / f"{stored}.csv"), truth_of(data)
    rows = random.Random(0).sample(rows, len(rows) * 4 // 5)
    if not folder.exists():
        folder.mkdir(parents=True)
        write(folder / f"{stored}.csv", rows)
        init(folder / f"{stored}.csv", folder, base=BASE)
    iris = {truth[stored, row["id"]]: [f"{BASE}{stored}/{row['id']}"] for row in rows}
    asked = [(row, iris.get(truth[other, row["id"]], [])) for row in read(data / f"{other}.csv")[:count]]
    return Case(name, Federation(folder), template, properties, asked)


def answers(case: Case, properties: dict[str, str], seconds: list[float]) -> Iterator[list[dict]]:
    for start in range(0, len(case.asked), BATCH):
        batch = {
            str(at): {
                "query": case.name.format(**row),
                "limit": 3,
                "properties": [{"pid": pid, "v": row[column]} for column, pid in properties.items()],
            }
            for at, (row, _) in enumerate(case.asked[start : start + BATCH])
        }
        with timing(seconds):
            replies = reconcile(case.federation.snapshot(), batch, Deadline())
        for reply in replies.values():
            assert reply.keys() == {"result"}, reply
            yield reply["result"]


def scored(case: Case, properties: dict[str, str]) -> list[str]:
    snapshot, seconds = case.federation.snapshot(), []
    first = matched = rightly = 0
    for (row, iris), result in zip(case.asked, answers(case, properties, seconds), strict=True):
        is_right = bool(result) and result[0]["id"] in {id_of(snapshot.entity_iri(iri)) for iri in iris}
        is_match = bool(result) and result[0]["match"]
        first, matched, rightly = first + is_right, matched + is_match, rightly + (is_match and is_right)
        if is_match and not is_right:
            progress(f"Wrongly matched: {list(row.values())} to {result[0]['name']}")
    present = sum(bool(iris) for _, iris in case.asked)
    return [
        case.title,
        ", ".join(["name", *properties.values()]),
        f"{len(case.asked):,} ({len(case.asked) - present})",
        f"{first / present:.1%}",
        f"{rightly / present:.1%}",
        f"{rightly} of {matched}",
        f"{median(seconds) * 1000:.0f}",
    ]


def main() -> None:
    parser = options.parser(__doc__)
    parser.add_argument("--rows", type=options.positive, default=1000, help="rows to ask for (%(default)s)")
    parser.add_argument("--alone", action="store_true", help="leave out the public sets")
    parser.set_defaults(people=45_000)
    arguments = parser.parse_args()
    workload = Workload(arguments.work, arguments.people)
    cases = [held_back(workload, workload.folder / "reconcile", arguments.rows)]
    for name in () if arguments.alone else PUBLIC:
        cases.append(drafted(name, arguments.work / "reconcile" / name, arguments.rows))
    for case in cases:
        if not case.federation.is_current():
            case.federation.build()
    table(
        f"Reconciling, with a workload of {arguments.people:,} people",
        ["Data", "Given", "Rows (absent)", "Ranked first", "Matched", "Right matches", "ms a batch"],
        (scored(case, properties) for case in cases for properties in ({}, case.properties)),
    )


if __name__ == "__main__":
    main()
