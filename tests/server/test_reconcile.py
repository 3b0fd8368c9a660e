"""The Reconciliation Service API 0.2, with each reply held to the specification's schemas."""

import json
import sqlite3
from contextlib import closing
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft7Validator
from referencing import Registry
from referencing.jsonschema import DRAFT7

from federate.reconcile.identifiers import id_of, iri_of
from federate.reconcile.likeness import AGREES, Likeness
from tests.support import EX, copy_demo, graph_federation, serving

TOKEN = {"Authorization": "Bearer sesame"}
REFINE = "http://127.0.0.1:3333"
ODD = EX + "odd/Zoë%20B?a=1&b=2+3$'~41#me"
STAFF = f"""
:ada a :Person, :Author ; :givenName "Ada" ; :familyName "Lovelace" ; :born "1815-12-10"^^xsd:date ;
    :email "ada@mail.example" ; :phone "(202) 555-0141" ; :city "London" ; :employer :engines ;
    :papers 3 ; :height 1.65 ; :stars 99999999999 ; :retired true ; :job [ :role "Analyst" ] ;
    :seen "2020-01-02T03:04:05+01:00"^^xsd:dateTime .
:jose a :Person ; :name "José Núñez" ; :city "Sevilla" ; :email "jose@mail.example" ; :phone "954 000 111" .
:smith1 a :Person ; :name "John Smith" ; :born "1970-01-02"^^xsd:date ; :city "Leeds" ; :employer :engines .
:smith2 a :Person ; :name "John Smith" ; :born "1985-06-07"^^xsd:date ; :city "Leeds" ; :employer :looms .
:maria a :Person ; :name "Maria Rossi" ; :city "Roma" .
:engines a :Company ; :name "Analytical Engines" .
:looms a :Company ; :name "Jacquard Looms" .
:lovelace a :Company ; :name "Lovelace" .
:plant a :Company ; :name "Harbour Assembly Plant 146" .
<{ODD}> a :Person ; :name "Zoë <script>alert(1)</script>" ; :city "<img src=x>" .
"""
STAFF += "".join(
    f':wei{n} a :Clerk ; :name "Wei Zhang" ; :hired "{1700 + n}-03-04"^^xsd:date .' for n in range(250)
)
STAFF += "".join(
    f':lee{n} a :Clerk ; :name "Sam {word}" . :sam{n} a :Clerk ; :name "{word} Lee" .'
    for n, word in enumerate(["Abbot", "Birch", "Cole", "Dunn", "Eads", "Frost", "Gale"])
)
STAFF += ':samlee a :Clerk ; :name "Sam Lee" ; :email "sam@mail.example" .'
CLUB = (
    ':countess a :Person ; :name "Augusta King", "A. Lovelace" ; :email "ADA@mail.example" ; :city "Ockham" .'
)
LINKMAP = """[linkmaps.email]
class = "ex:Person"
match = [{ property = "ex:email", clean = ["alphanumeric", "lower"] }]
"""


class Service:
    """A client that checks every reply against its schema."""

    def __init__(self, client, suite):
        self.client, self.suite = client, suite
        self.schemas = {file.stem: json.loads(file.read_text()) for file in (suite / "schemas").iterdir()}
        self.registry = Registry().with_resources(
            (schema["$id"], DRAFT7.create_resource(schema))
            for schema in self.schemas.values()
            if "$id" in schema
        )

    def checked(self, response, schema):
        assert response.status_code == 200, response.text
        Draft7Validator(self.schemas[schema], registry=self.registry).validate(response.json())
        return response.json()

    def manifest(self, path="/reconcile"):
        return self.checked(self.client.get(path), "manifest")

    def batch(self, queries):
        response = self.client.post("/reconcile", data={"queries": json.dumps(queries)})
        return self.checked(response, "reconciliation-result-batch")

    def ask(self, query=None, properties=(), **more):
        asked = {"properties": [{"pid": pid, "v": v} for pid, v in dict(properties).items()], **more}
        reply = self.batch({"q": asked if query is None else {"query": query, **asked}})["q"]
        assert reply.keys() == {"result"}, reply
        scores = [one["score"] for one in reply["result"]]
        assert scores == sorted(scores, reverse=True) and all(0 <= score <= 100 for score in scores)
        assert not any(one["match"] for one in reply["result"][1:])
        return reply["result"]

    def best(self, *arguments, **more):
        first = self.ask(*arguments, **more)[0]
        return first["id"].removeprefix(EX), first["match"]

    def extend(self, ids, *properties, **settings):
        asked = {"ids": ids, "properties": [{"id": id, "settings": settings} for id in properties]}
        response = self.client.post("/reconcile", data={"extend": json.dumps(asked)})
        return self.checked(response, "data-extension-response")

    def suggest(self, kind, prefix, **more):
        service = self.manifest()["suggest"][kind]
        url = service["service_url"] + service["service_path"]
        plural = {"entity": "entities", "type": "types", "property": "properties"}[kind]
        response = self.client.get(url, params={"prefix": prefix, "spell": "always", **more})
        return self.checked(response, f"suggest-{plural}-response")["result"]


def filled(template, id):
    """As OpenRefine does, with JavaScript's encodeURI."""
    return quote(template.replace("{{id}}", id), safe=";,/?:@&=+$-_.!~*'()#")


@pytest.fixture(scope="module")
def suite(shared):
    return shared / "suites/reconciliation-0.2"


@pytest.fixture(scope="module")
def service(tmp_path_factory, suite):
    folder = tmp_path_factory.mktemp("reconcile")
    graph_federation(folder, settings=LINKMAP, staff=STAFF, club=CLUB)
    with serving(folder, "--allow-origin", REFINE) as client:
        yield Service(client, suite)


@pytest.mark.parametrize(
    ("query", "properties", "expected"),
    [
        ("Ada Lovelace", {}, ("ada", True)),
        ("LOVELACE, ada", {}, ("ada", True)),
        ("Augusta King", {}, ("ada", True)),
        ("jose nunez", {}, ("jose", True)),
        ("ADA@mail.example", {}, ("ada", True)),
        ("ex:countess", {}, ("ada", True)),
        ("Ada", {"familyName": "Lovelace"}, ("ada", True)),
        (None, {"givenName": "Ada", "familyName": "Lovelace"}, ("ada", True)),
        # Near names come first, and match once a property bears them out.
        ("Ada Lovelcae", {}, ("ada", False)),
        ("Dr. Ada B. Lovelace", {}, ("ada", False)),
        ("A. Lovelace", {}, ("ada", False)),
        ("Mario Rossi", {}, ("maria", False)),
        ("Harbour Assembly Plant 147", {}, ("plant", False)),
        ("Ada Lovelcae", {"ex:born": "10 Dec 1815"}, ("ada", True)),
        ("A. Lovelace", {"phone": "+1 202 555 0141"}, ("ada", True)),
        ("Arthur Lovelace", {"phone": "+1 202 555 0141"}, ("ada", False)),
        ("Ada Lovelace", {"born": "1815-12-11"}, ("ada", False)),
        ("Ada Lovelace", {"email": "ida@mail.example"}, ("ada", False)),
        ("Ada Lovelace", {"papers": 3, "retired": True, "height": "1.650"}, ("ada", True)),
        ("Ada Lovelace", {"city": ["Paris", "ockham"], "email": ""}, ("ada", True)),
        ("Maria Rossi", {"born": "1990-01-01"}, ("maria", True)),
        # Namesakes.
        ("John Smith", {}, ("smith1", False)),
        ("John Smith", {"city": "Leeds"}, ("smith1", False)),
        ("John Smith", {"born": "07.06.1985"}, ("smith2", True)),
        ("John Smith", {"born": "1985"}, ("smith2", True)),
        ("John Smith", {"born": "1985-06-07", "city": "Oslo"}, ("smith2", False)),
        ("John Smith", {"employer": {"id": EX + "looms"}}, ("smith2", True)),
        ("John Smith", {"employer": {"id": "Q1", "name": "Jacquard Looms"}}, ("smith2", True)),
        ("John Smith", {"employer/name": "jacquard looms"}, ("smith2", True)),
        ("Wei Zhang", {"hired": "1949-03-04"}, ("wei249", True)),
        ("Sam Lee", {}, ("samlee", False)),
        ("Sam Lee", {"email": "sam@mail.example"}, ("samlee", True)),
        # No name.
        (None, {"email": "jose@mail.example"}, ("jose", True)),
        (None, {"phone": "2025550141"}, ("ada", True)),
        (None, {"born": "1970-01-02"}, ("smith1", False)),
        (None, {"job/role": "Analyst"}, ("ada", True)),
    ],
)
def test_the_best_candidate_matches_only_when_that_is_safe(service, query, properties, expected):
    assert service.best(query, properties) == expected


def test_a_limit_hides_no_namesake(service):
    assert [one["match"] for one in service.ask("John Smith", limit=1)] == [False]
    many = service.ask("Wei Zhang", limit=10**6)
    assert len(many) == 100 and not many[0]["match"]


def test_a_property_raises_or_lowers_the_score(service):
    scores = [service.ask("Ada Lovelcae", given)[0]["score"] for given in ({"papers": 4}, {}, {"papers": 3})]
    assert scores[0] < scores[1] < scores[2] < service.ask("Ada Lovelace")[0]["score"] == 100


def test_a_linkmap_finds_what_spelling_does_not(service):
    first = service.ask(None, {"email": "Josemailexample"})[0]
    assert first["id"] == EX + "jose" and {"id": "linkmap", "value": True} in first["features"]


def test_candidates_have_types_features_and_telling_descriptions(service):
    one, other = service.ask("John Smith", {"city": "Leeds"})[:2]
    assert one["type"] == [{"id": "ex:Person", "name": "Person"}]
    assert {f["id"]: f["value"] for f in one["features"]} == {"name": 1, "city": 1, "contradicted": False}
    assert one["description"] == "Person · Born: 1970-01-02 · Employer: Analytical Engines · City: Leeds"
    assert "1985-06-07" in other["description"]


def test_types_filter(service):
    assert service.best("Lovelace", type="ex:Person", type_strict="should") == ("ada", False)
    assert service.best("Lovelace", type=EX + "Company") == ("lovelace", True)
    assert len(service.ask("Lovelace", type=["Author", "Company"], type_strict="any")) == 2
    assert service.ask("Lovelace", type=["Author", "Company"], type_strict="all") == []
    assert service.best("Lovelace", type=["Author", "Person"], type_strict="all") == ("ada", False)


def test_a_bad_query_costs_the_others_nothing(service):
    bad = [
        None,
        {},
        {"query": ["Ada"]},
        {"query": "Ada", "limit": -1},
        {"query": "Ada", "type": "ex:Persn"},
        {"query": "Ada", "props": []},
        {"query": "a" * 1001},
        {"query": "\ud800"},
        {"properties": [{"pid": "city"}]},
        {"properties": [{"pid": "city", "v": [["x"]]}]},
    ]
    empty = [{"query": text} for text in ("", "?!", "qqqqqq", "a:b", "\0", "q " * 400)]
    replies = service.batch(
        {**dict(enumerate([*bad, *empty])), "\ud800": {"query": "Ada Lovelace"}},
    )
    assert replies.pop("\ud800")["result"][0]["match"]
    assert [bool(reply.get("error")) for reply in replies.values()] == [True] * len(bad) + [False] * len(
        empty
    )
    assert "Did you mean 'ex:Person'" in replies["4"]["error"]
    assert not any(one["match"] for reply in replies.values() for one in reply["result"])


def test_an_unknown_property_is_named_and_stops_the_match(service):
    reply = service.batch({"q": {"query": "Ada Lovelace", "properties": [{"pid": "ex:bron", "v": "1"}]}})["q"]
    assert "ex:born" in reply["warning"] and not reply["result"][0]["match"]


def test_the_specifications_batches_are_answered_by_get(service):
    files = list(service.suite.glob("examples/reconciliation-query-batch/*/*.json"))
    assert files
    for file in files:
        response = service.client.get("/reconcile", params={"queries": file.read_text()})
        assert (
            service.checked(response, "reconciliation-result-batch").keys()
            == json.loads(file.read_text()).keys()
        )


@pytest.mark.parametrize(
    ("request_", "status", "words"),
    [
        ({"data": {"queries": "{"}}, 400, "not JSON"),
        ({"data": {"queries": "[" * 100_000}}, 413, "64 levels"),
        ({"data": {"queries": "[]"}}, 400, "object"),
        ({"data": {"querys": "{}"}}, 400, "no field"),
        ({"data": {"queries": json.dumps(dict.fromkeys(range(101), 0))}}, 413, "100 queries"),
        ({"data": {"queries": "x" * 2**20}}, 413, "bytes"),
        ({"data": {"extend": json.dumps({"ids": ["x"] * 1001, "properties": []})}}, 413, "1,000 ids"),
        ({"data": {"extend": '{"ids": []}'}}, 400, "properties"),
        ({"data": {"extend": '{"ids": [], "properties": [{"id": "ex:bron"}]}'}}, 400, "ex:born"),
        ({"json": {"queries": {}}}, 415, "urlencoded"),
        ({"params": {"callback": "steal"}}, 400, "--allow-origin"),
    ],
)
def test_a_bad_request_is_told_why(service, request_, status, words):
    response = service.client.post("/reconcile", **request_)
    assert response.status_code == status and words in response.json()["detail"]


def test_extension_gives_typed_values_and_entities(service):
    properties = ["born", "seen", "papers", "height", "stars", "retired", "employer", "job/role"]
    reply = service.extend([EX + "countess", "nobody"], *properties)
    assert list(reply["rows"][EX + "countess"].values()) == [
        [{"date": "1815-12-10T00:00:00Z"}],
        [{"date": "2020-01-02T03:04:05+01:00"}],
        [{"int": 3}],
        [{"float": 1.65}],
        [{"str": "99999999999"}],
        [{"str": "true"}],
        [{"id": EX + "engines", "name": "Analytical Engines"}],
        [{"str": "Analyst"}],
    ]
    assert reply["rows"]["nobody"] == {id: [] for id in properties}
    assert reply["meta"][6] == {
        "id": "employer",
        "name": "Employer",
        "type": {"id": "ex:Company", "name": "Company"},
    }


def test_extension_settings(service):
    def cell(property, **settings):
        return [
            one["str"] for one in service.extend(["ex:ada"], property, **settings)["rows"]["ex:ada"][property]
        ]

    assert cell("city") == cell("city", values="all", limit="1") == ["London"]
    assert cell("city", values="all", limit="") == ["London", "Ockham"]
    assert cell("employer", content="name") == ["Analytical Engines"]
    assert cell("employer", content="iri") == [EX + "engines"]


def test_properties_are_proposed_for_a_type(service):
    where = service.manifest()["extend"]["propose_properties"]

    def proposed(**params):
        response = service.client.get(where["service_url"] + where["service_path"], params=params)
        return [
            one["id"] for one in service.checked(response, "data-extension-property-proposal")["properties"]
        ]

    assert proposed(type="ex:Company") == ["ex:name"]
    assert proposed(type="ex:Person", limit=2) == ["ex:city", "ex:name"]
    assert "ex:job/ex:role" in proposed(type="ex:Person")
    assert "ex:hired" in proposed()


def test_suggestions(service):
    def ids(*arguments, **more):
        return [one["id"] for one in service.suggest(*arguments, **more)]

    assert ids("entity", "ada lov") == ids("entity", "ex:countess") == [EX + "ada"]
    assert ids("entity", "lovel", type="ex:Company") == [EX + "lovelace"]
    assert len({*ids("entity", "wei"), *ids("entity", "wei", cursor=10)}) == 20
    assert ids("type", "comp") == ids("type", "cimpany") == ids("type", EX + "Company") == ["ex:Company"]
    assert ids("type", "", cursor=1) == ids("type", "")[1:]
    assert ids("property", "family n") == ids("property", "ex:familyName") == ["ex:familyName"]
    assert ids("property", "rol", type="ex:Person")[0] == "ex:job/ex:role"
    assert ids("property", "ex:employer/na")[0] == "ex:employer/ex:name"


@pytest.mark.parametrize(
    ("kind", "id", "text"),
    [
        ("entity", "ex:ada", "London"),
        ("type", "ex:Person", EX + "Person"),
        ("property", "job/role", "Job / Role"),
    ],
)
def test_every_kind_of_suggestion_has_a_flyout(service, kind, id, text):
    where = service.manifest()["suggest"][kind]
    url = where["flyout_service_url"] + where["flyout_service_path"].replace("${id}", id)
    flyout = service.client.get(url).json()
    assert flyout["id"] == id and text in flyout["html"]


@given(st.text(st.sampled_from("~%#&+$ 2357EAé/")))
def test_an_id_leads_back_to_its_iri(iri):
    assert iri_of(id_of(iri)) == iri and not set("%#&+$ ").intersection(id_of(iri))


def test_an_odd_iri_survives_the_view_and_the_preview(service):
    id, manifest = service.ask("Zoë")[0]["id"], service.manifest()
    page = urlsplit(service.client.get(filled(manifest["view"]["url"], id)).headers["location"])
    assert page.path == "/" and parse_qs(page.fragment) == {"/entity?iri": [ODD]}

    preview = service.client.get(filled(manifest["preview"]["url"], id))
    flyout = service.client.get("/reconcile/flyout/entity", params={"id": id}).json()["html"]
    assert "&lt;script&gt;" in preview.text and "&lt;img" in flyout
    assert "<script" not in preview.text and "<img" not in preview.text + flyout
    policy = preview.headers["content-security-policy"]
    assert "default-src 'none'" in policy and policy.endswith(f"frame-ancestors 'self' {REFINE}")
    missing = service.client.get(filled(manifest["preview"]["url"], "<b>x"))
    assert missing.status_code == 404 and "<b>" not in missing.text


def test_only_a_listed_origin_reads_the_manifest(service):
    listed, other = (
        service.client.get("/reconcile", headers={"Origin": origin})
        for origin in (REFINE, "https://other.example")
    )
    assert listed.status_code == 200 and listed.headers["access-control-allow-origin"] == REFINE
    assert "access-control-allow-origin" not in other.headers


def test_answers_follow_decisions_and_pushed_rows(tmp_path, suite):
    with serving(copy_demo(tmp_path), environment={"FEDERATE_TOKEN": "sesame"}) as client:
        service = Service(client, suite)
        greta, wen = (service.ask(name)[0]["id"] for name in ("Greta Holm", "Zhou, Wen"))
        merge = client.post("/api/decisions", json={"a": greta, "b": wen, "verdict": "same"}, headers=TOKEN)
        rows = service.extend([greta, wen], "familyName", values="all")["rows"]
        assert rows[greta] == rows[wen] == {"familyName": [{"str": "Zhou"}, {"str": "Holm"}]}
        assert service.ask("Greta Holm")[0]["id"] == service.ask("Wen Zhou")[0]["id"]
        client.delete(f"/api/decisions/{merge.json()['id']}", headers=TOKEN)
        assert service.extend([greta], "familyName")["rows"][greta] == {"familyName": [{"str": "Holm"}]}

        row = {"Staff no": "099", "Given name": "Noor", "Family name": "Haddad", "Company": "Halden Robotics"}
        assert client.put("/api/sources/hr/rows", json=[row], headers=TOKEN).is_success
        first = service.ask("Nour Haddad", {"ex:employment/ex:employer": "Halden Robotics"})[0]
        assert first["name"] == "Noor Haddad" and {"id": "contradicted", "value": False} in first["features"]


def test_a_live_source_is_asked_for_its_values(tmp_path, suite):
    def execute(script):
        with closing(sqlite3.connect(tmp_path / "crm.db")) as database:
            database.executescript(script)

    execute(
        """CREATE TABLE people (id, name, city); INSERT INTO people VALUES ('1', 'Noor Haddad', 'Oslo')"""
    )
    source = 'url = "sqlite:///crm.db"\ntable = "people"\nkey = "id"\nmapping = "crm.rq"\nlive = true\n'
    linkmap = '[linkmaps.name]\nclass = "ex:Person"\nmatch = [{ property = "ex:name" }]\n'
    mapping = f"""CONSTRUCT {{ ?one a ex:Person ; ex:name ?name ; ex:city ?city }}
        {{ BIND(IRI(CONCAT("{EX}crm/", ?id)) AS ?one) }}"""
    graph_federation(tmp_path, {"crm.rq": mapping}, f"[sources.crm]\n{source}{linkmap}", club=CLUB)
    with serving(tmp_path) as client:
        execute("UPDATE people SET city = 'Bergen'")
        service = Service(client, suite)
        assert service.best("Haddad, Noor", {"city": "Bergen"}, type="Person") == ("crm/1", True)
        assert service.best("Haddad, Noor", {"city": "Oslo"}) == ("crm/1", False)
        assert service.extend(["ex:crm/1"], "city")["rows"] == {"ex:crm/1": {"city": [{"str": "Bergen"}]}}
        assert service.suggest("entity", "noo")[0]["description"] == "Person · City: Bergen"


def test_urls_have_the_public_address_and_the_folder(tmp_path, suite):
    folders = [tmp_path / "my people", tmp_path / "other"]
    for folder in folders:
        graph_federation(folder, club=CLUB)
    with serving(
        tmp_path, *map(str, folders), "--public", "--public-url", "https://data.example/fed"
    ) as client:
        manifest = Service(client, suite).manifest(
            str(client.base_url.copy_with(path="/my people/reconcile"))
        )
    assert filled(manifest["view"]["url"], "x") == "https://data.example/fed/my%20people/reconcile/view?id=x"


@pytest.mark.parametrize(
    ("given", "stored", "agrees"),
    [
        ("12 Main St", "12 Main Street", True),
        ("14 Main Street", "12 Main Street", False),
        ("SW1A1AA", "sw1a 1aa", True),
        ("030 1234567", "+49 30 1234567", True),
        ("1815-12-10T00:00:00Z", "1815-12-10", True),
        ("1816", "1815-12-10", False),
        ("male", "female", False),
        ("Austria", "Australia", False),
        ("Lodnon", "London", True),
        ("New York", "New Jersey", False),
    ],
)
def test_spellings_of_one_value_agree(given, stored, agrees):
    assert (Likeness().of_values(given, stored) >= AGREES) == agrees
