"""Any series of decisions, undos, pushed rows, edits and builds gives what resolving from scratch does."""

import csv
import io
import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from federate import Federation
from federate.building.keys import HOLDING
from federate.errors import ConfigError, ConflictError, GoneError, NotFoundError
from tests.support import EX, HEAD, exported, rows, write

FILES = {
    "federation.toml": "max_group = 3\n"
    + HEAD
    + """
[sources.hr]
path = "hr.csv"
mapping = "hr.rq"
key = "id"
unique = true
[sources.crm]
path = "crm.csv"
mapping = "crm.rq"
key = "id"
[sources.orders]
path = "orders.csv"
mapping = "orders.rq"
key = "id"
[linkmaps.name-and-phone]
class = "ex:Person"
sources = ["hr", "crm"]
within = true
match = [{ property = "ex:name", compare = "levenshtein", max = 1 }, { property = "ex:phone" }]
[linkmaps.street]
class = "ex:Person"
sources = ["hr", "crm"]
match = [{ property = { hr = "ex:address/ex:street", crm = "^ex:houses/ex:street" } }]
[golden]
"ex:name" = { rule = "longest" }
"ex:phone" = { rule = "frequent", prefer = ["crm"] }
""",
    "hr.rq": f"""CONSTRUCT {{ ?p a ex:Person ; ex:name ?name ; ex:phone ?phone ;
        ex:address [ ex:street ?street ] ; ex:employer ex:firm . ex:firm ex:phone ?phone }}
        {{ BIND(IRI(COALESCE(CONCAT("{EX}tax/", ?tax), CONCAT("{EX}hr/", ?id))) AS ?p) }}""",
    "crm.rq": f"""CONSTRUCT {{ ?p a ex:Person ; ex:name ?name ; ex:phone ?phone ; owl:sameAs ?other .
        ?home ex:houses ?p ; ex:street ?street }}
        {{ BIND(IRI(COALESCE(CONCAT("{EX}tax/", ?tax), CONCAT("{EX}crm/", ?id))) AS ?p)
        BIND(IRI(CONCAT("{EX}", ?link)) AS ?other) BIND(IRI(CONCAT("{EX}home/", ?name)) AS ?home) }}""",
    "orders.rq": f"""CONSTRUCT {{ ?o ex:by ?p ; ex:total ?n }} {{ BIND(IRI(CONCAT("{EX}order/", ?id)) AS ?o)
        BIND(IRI(CONCAT("{EX}", ?link)) AS ?p) BIND(xsd:integer(?phone) AS ?n) }}""",
    "linksets/known.csv": "a,b,verdict\nex:hr/1,ex:crm/3,different\n"
    "ex:crm/2,ex:wiki/1,same\nex:wiki/1,ex:wiki/2,same\n",
}
SOURCES = ("hr", "crm", "orders")
COLUMNS = ("id", "tax", "name", "phone", "street", "link")
IRIS = [
    f"{EX}{kind}/{n}"
    for kind, count in (("hr", 4), ("crm", 4), ("tax", 2), ("wiki", 2))
    for n in range(1, count + 1)
]
IDS = st.sampled_from("1234")
CELLS = st.tuples(
    st.sampled_from(["", "", "", "1", "2"]),
    st.sampled_from(["anna", "anne", "ann", "bob"]),
    st.sampled_from(["1", "1", "2", ""]),
    st.sampled_from(["", "", "", "elm", "oak"]),
    st.sampled_from(["", "", "", "hr/1", "tax/1", "wiki/1", "wiki/2", "crm/4"]),
)
PICK = st.integers(0, 1000)
WRITES = st.one_of(
    st.tuples(st.just("decide"), PICK, PICK, st.sampled_from(["same", "different", "different", "unsure"])),
    st.tuples(st.just("detach"), PICK),
    st.tuples(st.just("undo"), PICK),
    st.tuples(st.just("pin"), PICK, st.sampled_from(["anne", "Zoë"])),
    st.tuples(st.just("push"), st.sampled_from(SOURCES), st.dictionaries(IDS, CELLS, min_size=1, max_size=2)),
    st.tuples(st.just("remove"), st.sampled_from(SOURCES), IDS),
)


def table(by_id):
    text = io.StringIO()
    csv.writer(text).writerows([COLUMNS, *((id, *cells) for id, cells in by_id.items())])
    return text.getvalue()


def members(federation):
    return {
        row["iri"]
        if "/record/" in row["iri"]
        else f"{EX}record/{row['source']}/{quote(row['iri'], safe='')}": row["entity"]
        for row in exported(federation, "members")
    }


def grouping(entity_of):
    return {
        frozenset(name for name in entity_of if entity_of[name] == entity) for entity in entity_of.values()
    }


def unlabelled(found):
    return sorted(re.sub(r"\bb?\w*m[0-9a-f]+r\d+n\d+", "_", str(row)) for row in found)


def seen(federation):
    """All that a user can see."""
    links = [
        (sorted([(k["a"], k["a_source"]), (k["b"], k["b_source"])]), *list(k.values())[5:])
        for k in exported(federation, "links")
    ]
    return {
        "members": members(federation),
        "merged": unlabelled(rows(federation, "SELECT * { ?s ?p ?o }")),
        "graphs": unlabelled(rows(federation, "SELECT * { GRAPH ?g { ?s ?p ?o } }")),
        "order": [str(row.s) for row in federation.query("SELECT ?s { ?s a ex:Person } ORDER BY DESC(?s)")],
        "golden": unlabelled(tuple(row.values()) for row in exported(federation, "golden-values")),
        "links": sorted(links),
        "held": sorted(tuple(row.values())[1:] for row in exported(federation, "held")),
        "review": sorted(
            (item.kind, item.priority, sorted(e.iri for e in item.entities))
            for item in federation.review(limit=1000).items
            if not item.group
        ),
        "found": sorted(hit.iri for hit in federation.entities("anna").items),
        "look-ups": [
            unlabelled(rows(federation, query))
            for iri in IRIS[::3]
            for query in (f"SELECT * {{ <{iri}> ?p ?o }}", f"SELECT * {{ ?s ex:by <{iri}> }}")
        ]
        + [rows(federation, 'SELECT * { ?s ex:name "anne" }')],
    }


class Stewardship(RuleBasedStateMachine):
    @initialize(
        own=st.fixed_dictionaries({name: st.dictionaries(IDS, CELLS, min_size=2) for name in SOURCES})
    )
    def start(self, own):
        self.scratch = Path(tempfile.mkdtemp())
        self.folder, self.own = self.scratch / "live", own
        self.federation = write(self.folder, FILES | {f"{name}.csv": table(own[name]) for name in SOURCES})
        self.reader = Federation(self.folder)
        self.pushed = {name: {} for name in SOURCES}
        self.made, self.undone = {}, set()
        self.published, self.entities, self.since = set(), set(), 0
        self.federation.build()

    def teardown(self):
        if hasattr(self, "scratch"):
            self.equals_a_new_federation()
            shutil.rmtree(self.scratch)

    @rule(writes=st.lists(WRITES, min_size=1, max_size=3))
    def write(self, writes):
        for name, *arguments in writes:
            getattr(self, name)(*arguments)
            self.published |= set(members(self.reader).values())

    @rule(
        source=st.sampled_from(SOURCES),
        id=IDS,
        cells=st.none() | CELLS,
        afresh=st.booleans(),
        meanwhile=st.lists(WRITES, max_size=3),
    )
    def edit_and_build(self, source, id, cells, afresh, meanwhile):
        read = COLUMNS[1:] if source == "crm" else COLUMNS[1:5] if source == "hr" else ("phone", "link")

        def digest(row):
            return row and [cell for name, cell in zip(COLUMNS[1:], row, strict=True) if name in read]

        if digest(self.own[source].get(id)) != digest(cells):
            self.pushed[source].pop(id, None)
        self.own[source] = {key: row for key, row in (self.own[source] | {id: cells}).items() if row}
        write(self.folder, {f"{source}.csv": table(self.own[source])})
        if afresh:
            shutil.rmtree(self.folder / ".federate")
        # Only rows that share a tax id may need a build of their own, which would wait for this one.
        is_risky = (
            any(row["strategy"] == "shared key" for row in exported(self.federation, "held"))
            if not afresh
            else True
        )
        pending = [
            (*one[:2], {id: ("", *row[1:]) for id, row in one[2].items()}) if one[0] == "push" else one
            for one in meanwhile * (not afresh)
            if not (is_risky and one[0] in ("push", "remove"))
        ]

        def progress(step):
            if step == HOLDING:  # writers wait for such a build
                pending.clear()
            if step == "Resolving entities":
                self.write(pending)
                pending.clear()

        self.federation.build(progress, accept=True)
        # An edit may look like a reissued key. Saying that it is not must bring everything back.
        while held := self.federation.review("reissued").items:
            self.equals_a_rebuild()
            self.federation.decide(held[0].a.record, held[0].b.record, "same")

    def pick(self, number):
        names = [*sorted(members(self.federation)), *IRIS]
        return names[number % len(names)]

    def decide(self, a, b, verdict):
        self.note(lambda: self.federation.decide(self.pick(a), self.pick(b), verdict))

    def detach(self, record):
        self.note(lambda: self.federation.detach(self.pick(record)))

    def pin(self, record, value):
        self.note(lambda: self.federation.pin(self.pick(record), "ex:name", value))

    def note(self, make):
        with suppress(ConflictError, ConfigError, NotFoundError, GoneError):
            decided = make()
            self.made[decided.id] = decided

    def undo(self, number):
        if open_ids := sorted(self.made.keys() - self.undone):
            with suppress(ConflictError):
                self.undone.add(self.federation.undo(open_ids[number % len(open_ids)]).id)

    def push(self, source, by_id):
        self.federation.push(
            source, [dict(zip(COLUMNS, (id, *cells), strict=True)) for id, cells in by_id.items()]
        )
        self.pushed[source] |= by_id

    def remove(self, source, id):
        with suppress(NotFoundError):
            self.federation.remove(source, [id])
            self.pushed[source][id] = None

    def verdicts(self):
        standing = (self.made[id] for id in sorted(self.made.keys() - self.undone))
        return {frozenset((a, b)): one.verdict for one in standing for a in one.a for b in one.b}

    @invariant()
    def equals_a_rebuild(self):
        copy = self.scratch / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(self.folder, copy, ignore=shutil.ignore_patterns(".federate"))
        rebuilt, last = Federation(copy), self.federation.changes(limit=10**6).next
        assert seen(self.reader) == seen(rebuilt)
        assert not rebuilt.changes(last).items

    @invariant()
    def verdicts_hold(self):
        entity_of = members(self.federation)
        for pair, verdict in self.verdicts().items():
            if verdict != "unsure" and pair <= entity_of.keys():
                assert len({entity_of[name] for name in pair}) == (1 if verdict == "same" else 2)
        for item in self.federation.review(limit=1000).items:
            assert frozenset((item.a.record, item.b.record)) not in self.verdicts()
            assert self.federation.explain(item.a.record, item.b.record).same == (item.kind == "bridge")

    @invariant()
    def published_iris_resolve(self):
        entities, feed = set(members(self.federation).values()), self.federation.changes(self.since)
        assert self.entities - entities <= {change.iri for change in feed.items if change.kind != "split"}
        for iri in self.published - entities:
            with suppress(GoneError):
                found = self.federation.entity(iri)
                assert found.iri in entities or not found.records
        self.published, self.entities, self.since = self.published | entities, entities, feed.next

    def equals_a_new_federation(self):
        """One that has the pushed rows in its files, no history, and all the verdicts from the start."""
        present = {
            name: {id: row for id, row in (self.own[name] | self.pushed[name]).items() if row}
            for name in SOURCES
        }
        new = write(self.scratch / "new", FILES | {f"{name}.csv": table(present[name]) for name in SOURCES})
        verdicts = [(*pair, verdict) for pair, verdict in self.verdicts().items()]
        if any("/record/" not in name for *pair, _ in verdicts for name in pair):
            return  # an IRI that had no record may have several by now
        write(
            self.scratch,
            {"verdicts.csv": "".join(f"{','.join(row)}\n" for row in [("a", "b", "verdict"), *verdicts])},
        )
        new.import_decisions(self.scratch / "verdicts.csv")
        new.build()
        assert grouping(members(self.federation)) == grouping(members(new))


TestStewardship = Stewardship.TestCase
TestStewardship.settings = settings(
    max_examples=int(os.environ.get("FEDERATE_TEST_SEEDS", 6)), stateful_step_count=8, phases=[Phase.generate]
)
