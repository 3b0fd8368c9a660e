"""Drafts of every kind of source build as they stand. Everyone here is invented."""

import gzip
import json
import sqlite3
import tomllib
import zipfile
from contextlib import closing
from urllib.parse import unquote, urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
import pyoxigraph as ox
import pytest
import xlsxwriter

from federate import FederateError, Federation
from federate.drafting import init
from federate.drafting.credentials import Credentials
from tests.mocks import Answer, mock
from tests.support import groups, rows, run, write

STAFF = """id,first_name,last_name,dob,email,phone
1,Ilse,Marsh,1958-04-23,ilse.marsh@mail.example,020 7946 0018
2,Edvin,Holt,1971-09-30,eholt@mail.example,020 7946 0233
3,Wren,Oske,1990-01-02,wren@post.example,n/a
"""
CUSTOMERS = """Customer No;Vorname;Nachname;Geburtsdatum;E-Mail
K 7;Ilse;Marsh;23.04.1958;ilse.marsh@mail.example
K 8;Zofia;Brandt;31.02.1966;zb@post.example
"""
ORDERS = (
    "order_id,customer_no,total,placed\n1,K 7,12.50,2021-03-04\n2,K 7,12.50,2021-03-04\n3,K 8,8,2021-05-06\n"
)
PRODUCTS = "sku,title,price\nAB-100,Copper kettle 2 l,30\nAB-200,Linen apron,12\n"
PEOPLE = [
    {"id": 1, "name": "Ilse Marsh", "emails": ["i@x.example", "m@x.example"], "address": {"city": "Ayr"}},
    {"id": 2, "name": "Peter Holt", "emails": [], "address": {"city": "Hull"}},
]
FOAF = """@prefix foaf: <http://xmlns.com/foaf/0.1/> . @prefix : <http://club.example/> .
:ilse a foaf:Person ; foaf:givenName "Ilse" ; foaf:familyName "Marsh" ; foaf:birthday "1958-04-23" ;
  foaf:mbox <mailto:ilse.marsh@mail.example> ; :home [ :town "Ayr" ] ; foaf:knows :karl .
:karl a foaf:Person ; foaf:givenName "Karl" ; foaf:familyName "Vinter" .
:club a foaf:Organization ; foaf:name "Ayr Rowing Ltd" .
"""


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def drafted(folder, files, *more, **options):
    """The draft's profiles by source, and its federation, built."""
    write(folder, files)
    draft = init([*files, *more], folder, **options)
    federation = Federation(folder)
    account = federation.build()
    assert not any(source.rejected for source in account.sources)
    return {profile.source: profile for profile in draft.profiles}, federation


def settings(folder):
    return tomllib.loads((folder / "federation.toml").read_text(encoding="utf-8"))


def values(federation, path):
    return [value for [value] in rows(federation, f"SELECT ?v {{ ?s {path} ?v }}")]


def test_tables_about_people_orders_and_products(here):
    files = {"staff.csv": STAFF, "customers.csv": CUSTOMERS, "orders.csv": ORDERS, "products.csv": PRODUCTS}
    profiles, federation = drafted(here, files)
    assert {name: (own.class_name, own.key) for name, own in profiles.items()} == {
        "staff": ("schema:Person", "id"),
        "customers": ("schema:Person", "Customer_No"),
        "orders": ("schema:Order", "order_id"),
        "products": ("schema:Product", "sku"),
    }
    assert profiles["staff"].properties["dob"] == profiles["customers"].properties["Geburtsdatum"]
    assert list(settings(here)["linkmaps"]) == ["person", "product"]
    assert groups(federation) == [["customers/K%207", "staff/1"]]
    spent = 'SELECT (SUM(?t) AS ?sum) { ?o ex:customer/schema:givenName "Ilse" ; ex:total ?t }'
    assert [float(total) for [total] in rows(federation, spent)] == [25]
    assert values(federation, "schema:birthDate") == ["1958-04-23", "1971-09-30", "1990-01-02", "31.02.1966"]
    assert "n/a" not in values(federation, "schema:telephone")


def test_the_command(here):
    write(here, {"data/staff.csv": STAFF, "data/README.md": "Hello"})
    done = run(here / "new" / "fed", "init", "data", "--base", "https://firm.example/")
    assert (done.returncode, done.stdout) == (0, "")
    assert "staff: 3 of schema:Person, key id" in done.stderr and "build`" in done.stderr
    assert settings(here / "new" / "fed")["sources"]["staff"]["path"] == "../../data/staff.csv"
    assert run(here / "new" / "fed", "build").returncode == 0


def test_nothing_is_overwritten(here):
    mine = {"mappings/staff.rq": "mine", "ontologies/model.ttl": "# mine"}
    write(here, mine)
    drafted(here, {"staff.csv": STAFF})
    assert {name: (here / name).read_text() for name in mine} == mine
    with pytest.raises(FederateError, match="already has a federation"):
        init("staff.csv")


def test_rows_without_a_key_keep_their_iris_when_they_move(here):
    lines = ["Ilse Marsh,078-05-1120,", "Peter Holt,219-09-9999,Hull"]
    profiles, federation = drafted(here, {"list.csv": "\n".join(["name,ssn,town", *lines])})
    before = rows(federation, "SELECT ?s ?n { ?s schema:name ?n }")
    assert profiles["list"].key is None and len({iri for iri, _ in before}) == 2
    write(here, {"list.csv": "\n".join(["name,ssn,town", *lines[::-1]])}).build()
    assert rows(Federation(here), "SELECT ?s ?n { ?s schema:name ?n }") == before


@pytest.mark.parametrize(
    ("name", "content", "count"),
    [
        ("bare.csv", "Ilse Marsh;1958-04-23\nPeter Holt;1971-09-30\n", 2),
        ("letters.csv", "a,b\nred,tall\nblue,short\n", 2),
        ("odd.csv", 'Name,name,,record,"a ""b""\nc",名前,2nd,%\nAnn,x,y,z,w,李,5,6\nBo,q,r,s,t,王,7,8\n', 2),
        ("lines.txt", "Ilse Marsh|4 Fern Close\nPeter Holt, Hull\nWren Oske; Ayr\n", 3),
        ("tabs.txt", "id\tname\n1\tAnn\n2\tBo\n", 2),
        ("golden [1] & more.csv", STAFF, 3),
        ("graph.csv", STAFF, 3),
        ("staff.csv.gz", gzip.compress(STAFF.encode()), 3),
        ("only-ids.csv", "id\n1\n2\n", 2),
        ("wide.csv", "\n".join(",".join(f"{row}x{at}" for at in range(200)) for row in "hab"), 2),
        ("people.json", json.dumps({"data": PEOPLE}), 2),
        ("keyless.jsonl", "\n".join(json.dumps({**one, "id": None}) for one in PEOPLE), 2),
        ("arrays.json", json.dumps([{"tags": ["a", "b"]}, {"tags": ["c", "d"]}]), 2),
        ("people.xml", '<all><p id="1"><name>Ann</name></p><p id="2"><name>Bo</name></p></all>', 2),
        ("untyped.nt", '<urn:a> <urn:label> "Ayr" .\n<urn:b> <urn:label> "Hull" .\n', 2),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_files(here, name, content, count):
    profiles, federation = drafted(here, {name: content})
    [profile] = profiles.values()
    members = f"SELECT ?s {{ ?s a {profile.class_name} }}"
    assert (
        profile.records == count
        and len(rows(federation, members)) + sum(len(group) - 1 for group in groups(federation)) == count
    )
    for own in profile.properties.values():
        assert values(federation, own)


def test_arrays_give_several_values(here):
    _, federation = drafted(here, {"people.json": json.dumps(PEOPLE)})
    assert values(federation, "schema:email") == ["i@x.example", "m@x.example"]


def test_workbooks_archives_pieces_and_parquet(here):
    with xlsxwriter.Workbook(here / "book.xlsx") as book:
        for name, text in (("Staff", STAFF), ("Blank", ""), ("Products", PRODUCTS)):
            sheet = book.add_worksheet(name)
            for at, line in enumerate(text.splitlines()):
                sheet.write_row(at, 0, line.split(","))
    with zipfile.ZipFile(here / "all.zip", "w") as archive:
        archive.writestr("in/staff.csv", STAFF)
        archive.writestr("orders[1].csv", ORDERS)
    pq.write_table(pa.Table.from_pylist(PEOPLE), here / "people.parquet")
    pieces = {"cut.csv.001": STAFF[:70], "cut.csv.002": STAFF[70:]}
    profiles, _ = drafted(here, pieces, "book.xlsx", "all.zip", "people.parquet")
    counts = {name: profile.records for name, profile in profiles.items()}
    assert counts == {"cut": 3, "Staff": 3, "Products": 2, "staff-2": 3, "orders-1": 3, "people": 2}


@pytest.mark.parametrize("location", ["shop.db", "sqlite:///shop.db"])
def test_a_database_and_its_declared_keys(here, location):
    with closing(sqlite3.connect(here / "shop.db")) as database:
        database.executescript("""
            CREATE TABLE staff (badge TEXT PRIMARY KEY, full_name TEXT, boss TEXT REFERENCES staff (badge));
            CREATE TABLE teams (id INTEGER PRIMARY KEY, name TEXT);
            CREATE TABLE rooms (id INTEGER PRIMARY KEY, name TEXT);
            CREATE TABLE seats (who TEXT REFERENCES staff (badge), team_id INT, PRIMARY KEY (who, team_id));
            CREATE TABLE unused (x);
            INSERT INTO staff VALUES ('a', 'Ilse Marsh', NULL), ('b', 'Peter Holt', 'a');
            INSERT INTO teams VALUES (1, 'Buying'), (2, 'Selling');
            INSERT INTO rooms VALUES (1, 'Attic'), (2, 'Cellar');
            INSERT INTO seats VALUES ('a', 1), ('a', 2), ('b', 1);
        """)
    profiles, federation = drafted(here / "fed", {}, location)
    assert len({profile.class_name for profile in profiles.values()}) == 4
    assert profiles["seats"].references == {"who": "staff", "team_id": "teams"}
    assert values(federation, "ex:boss/schema:name") == ["Ilse Marsh"]
    assert [profile.source for profile in init("sqlite:///shop.db#teams", "one").profiles] == ["teams"]


def test_each_kind_of_database(here, database, monkeypatch):
    database.execute(
        "CREATE TABLE staff (badge INT PRIMARY KEY, full_name TEXT, born DATE)",
        "CREATE TABLE orders (id INT PRIMARY KEY, seller INT, FOREIGN KEY (seller) REFERENCES staff (badge))",
        "INSERT INTO staff VALUES (1, 'Ilse Marsh', '1958-04-23'), (2, 'Peter Holt', NULL)",
        "INSERT INTO orders VALUES (1, 2)",
    )
    for name in init(database.url).variables:
        monkeypatch.setenv(name, unquote(urlsplit(database.url).password))
    Federation(here).build()
    assert values(Federation(here), "ex:seller/schema:name") == ["Peter Holt"]


def test_a_graph_beside_a_table(here):
    _, federation = drafted(here, {"staff.csv": STAFF, "club.ttl": FOAF})
    assert groups(federation) == [["http://club.example/ilse", "staff/1"]]
    assert values(federation, "foaf:knows/schema:givenName") == ["Karl"]
    assert values(federation, "schema:addressLocality") == ["Ayr"]


def test_a_graph_alone_keeps_its_vocabulary(here):
    turtle = '@prefix s: <http://schema.org/> . <urn:a> a s:Person ; s:name "Ann Lee" .'
    drafted(here, {"a.ttl": turtle, "links.nt": "<urn:a> <http://www.w3.org/2002/07/owl#sameAs> <urn:b> .\n"})
    assert settings(here)["sources"] == {"a": {"path": "a.ttl"}, "links": {"path": "links.nt"}}
    assert settings(here)["linkmaps"]["person"]["properties"] == ["sdo:name"]


def test_blank_nodes_get_iris(here):
    turtle = """@prefix s: <https://schema.org/> .
        [] a s:Person ; s:name "Ann Lee" ; s:email "a@x.example", "b@x.example" .
        [] a s:Person ; s:name "Peter Holt" . <urn:c> a s:Person ; s:name "Karl Vinter" ."""
    _, federation = drafted(here, {"a.ttl": turtle})
    assert len(rows(federation, "SELECT ?s { ?s a schema:Person ; schema:name ?n FILTER (isIRI(?s)) }")) == 3


def test_an_api_with_pages_and_secrets(here, monkeypatch):
    def respond(request):
        if (request.parameters["api_key"], request.headers["authorization"]) != ("k-4711", "Bearer t-0815"):
            return Answer(status=401)
        if "after" in request.parameters:
            return {"items": PEOPLE[1:], "links": {"next": None}}
        return {"items": PEOPLE[:1], "links": {"next": "?api_key=k-4711&after=1"}}

    with mock(respond) as server:
        url = f"{server.url}/v1/people?api_key=k-4711"
        done = run(here, "init", url, "--http-header", "Authorization: Bearer t-0815")
        written = done.stderr + "".join(path.read_text() for path in here.rglob("*.*"))
        assert (
            done.returncode == 0 and "4711" not in written.replace(server.url, "") and "t-0815" not in written
        )
        monkeypatch.setenv("PEOPLE_API_KEY", "k-4711")
        monkeypatch.setenv("PEOPLE_TOKEN", "t-0815")
        assert Federation(here).build().records == 2


def test_an_endpoint(here):
    store = ox.Store()
    store.load(FOAF, ox.RdfFormat.TURTLE)

    def respond(request):
        return store.query(request.parameters["query"]).serialize(format=ox.QueryResultsFormat.JSON)

    with mock(respond) as server:
        _, federation = drafted(here, {"staff.csv": STAFF}, f"{server.url}/sparql")
    assert groups(federation) == [["http://club.example/ilse", "staff/1"]]


@pytest.mark.parametrize(
    ("given", "written", "read"),
    [
        ("postgresql://me:p%40ss@db/crm", "postgresql://me:${CRM_PASSWORD}@db/crm", None),
        ("mysql://me:a@b/c@db/crm", "mysql://me:${CRM_PASSWORD}@db/crm", "mysql://me:a%40b%2Fc@db/crm"),
        (
            "postgresql://me@db:5432/crm?password=s3",
            "postgresql://me@db:5432/crm?password=${CRM_PASSWORD}",
            None,
        ),
        ("https://tok3n@x.example/a", "https://${CRM_USER}@x.example/a", None),
        ("https://x.example:81/@a?q=b@c&sig=z%2B", "https://x.example:81/@a?q=b@c&sig=${CRM_SIG}", None),
        ("https://me:${MINE}@x.example/", "https://me:${MINE}@x.example/", "https://me:a%2Fb@x.example/"),
    ],
)
def test_secrets_in_urls(given, written, read, monkeypatch):
    monkeypatch.setenv("MINE", "a/b")
    credentials = Credentials()
    assert credentials.hidden_in_url(given, "crm") == written
    assert credentials.expanded(written) == (read or given)


@pytest.mark.parametrize(
    ("files", "given", "options", "message"),
    [
        ({}, "absent.csv", {}, r"absent.csv: no such file\.$"),
        ({}, [], {}, "at least one"),
        ({"a.csv": "id,name\n"}, "a.csv", {}, "every source is empty"),
        ({"a.csv": ""}, "a.csv", {}, "empty"),
        ({"a.pdf": "x"}, "a.pdf", {}, "not one that can be read"),
        ({"a.db": "not a database at all"}, "a.db", {}, "not a database"),
        ({"d/a.md": "x"}, "d", {}, "no file that can be read"),
        ({"a.json": '{"a": [{"x": 1}], "b": [{"x": 2}]}'}, "a.json", {}, "the option `rows`"),
        ({"a.csv": STAFF}, "a.csv", {"base": "nowhere"}, "ends with a slash"),
        ({"a.csv": STAFF}, "a.csv", {"delimiter": "--"}, "one character"),
        ({"a.csv": STAFF}, "a.csv", {"http_headers": {"A": "b"}}, "one web server"),
        ({}, "sqlite:///absent.db", {}, "no such SQLite file"),
    ],
)
def test_bad_input_leaves_nothing_behind(here, files, given, options, message):
    write(here, files)
    with pytest.raises(FederateError, match=message):
        init(given, "new/fed", **options)
    assert not (here / "new").exists()


def test_a_failure_shows_no_secret(here):
    with mock(lambda request: Answer(request.parameters, status=403)) as server:
        done = run(here, "init", f"{server.url}/people?token=s3cret")
        assert done.returncode == 1 and "s3cret" not in done.stderr
        assert "Download it" in run(here, "init", f"{server.url}/people.csv").stderr


@pytest.mark.parametrize(("last", "key"), [("0,last", None), (",last", None), ("99999,last", "id")])
def test_a_key_must_hold_beyond_the_rows_that_are_profiled(here, monkeypatch, last, key):
    monkeypatch.setattr("federate.drafting.reading.MOST_READ", 1)
    write(here, {"long.csv": "\n".join(["id,note", *(f"{at},{'x' * 900}" for at in range(25_000)), last])})
    draft = init("long.csv")
    assert "were profiled" in draft.notes[0] and draft.profiles[0].key == key


def test_many_files_are_sorted_into_their_kinds(here):
    layouts = {"a": "coating,alloy,gauge", "b": "habitat,diet,plumage"}
    files = {
        f"{kind}{at}.csv": header + "".join(f"\n{kind}x{n} w{at},{kind}y{n},{kind}z{n}" for n in range(40))
        for kind, header in layouts.items()
        for at in range(9)
    }
    write(here, files)
    found = {(profile.source[0], profile.class_name) for profile in init(list(files)).profiles}
    assert len(found) == len({name for _, name in found}) == 2
