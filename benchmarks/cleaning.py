"""Time `federate lift` on the crm with its plain mapping, and with cleaning functions on every row.

    python -m benchmarks.cleaning [--people N] [--runs N] [--work DIR]

Each is a whole process, start-up included, and they take turns. The crm has its names in two columns, so
the cleaning mapping joins them to give the name parser whole names.
"""

import sys
from statistics import median

from benchmarks import options
from benchmarks.processes import run
from benchmarks.report import figure, progress, table
from benchmarks.workload import Workload

MOST = 3  # times the plain mapping's time
MAPPING = """CONSTRUCT {
  ?person a schema:Person ; schema:givenName ?given ; schema:familyName ?family ; schema:birthDate ?date ;
    schema:telephone ?telephone ; schema:email ?address ; schema:streetAddress ?street ;
    schema:addressLocality ?locality .
}
WHERE {
  BIND (IRI(CONCAT("https://example.org/crm/", ?id)) AS ?person)
  BIND (CONCAT(?first, " ", ?last) AS ?name)
  BIND (COALESCE(federate:givenName(?name), ?first) AS ?given)
  BIND (federate:fold(COALESCE(federate:familyName(?name), ?last)) AS ?family)
  BIND (federate:date(?born) AS ?date)
  BIND (federate:phone(?phone, "US") AS ?telephone)
  BIND (federate:email(?email) AS ?address)
  BIND (federate:fold(?city) AS ?locality)
}
"""


def main() -> None:
    args = options.parser(__doc__, runs=3).parse_args()
    plain = Workload(args.work, args.people)
    cleaning = plain.variant("cleaning", lambda settings: settings.replace("mappings/crm.rq", "crm.rq"))
    (cleaning.federation / "crm.rq").write_text(MAPPING, encoding="utf-8")
    output, workloads = plain.folder / "crm-cleaning.nt", {"plain": plain, "cleaning": cleaning}
    timings: dict[str, list[float]] = {name: [] for name in workloads}
    triples = {}
    for _ in range(args.runs):
        for name, workload in workloads.items():
            timings[name].append(run(workload.federate("lift", "crm", "-o", output)).seconds)
            progress(f"{name}: {timings[name][-1]:.2f} s")
            with output.open("rb") as lines:
                triples[name] = sum(1 for _ in lines)
            output.unlink()
    seconds = {name: median(times) for name, times in timings.items()}
    table(
        f"{args.people:,} people, median of {args.runs}",
        ["Mapping", "Triples", "Seconds", "Times the plain one"],
        (
            [name, f"{triples[name]:,}", figure(s), figure(s / seconds["plain"])]
            for name, s in seconds.items()
        ),
    )
    if seconds["cleaning"] > MOST * seconds["plain"]:
        sys.exit(f"Cleaning took more than {MOST} times as long.")


if __name__ == "__main__":
    main()
