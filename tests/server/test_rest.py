import pytest

from tests.support import run, serving

CRM = "https://example.org/crm/"


def test_health_and_documentation(client):
    assert client.get("/healthz").json() == {"status": "ok"}
    assert {"/sparql", "/api/entity", "/api/entities"} <= client.get("/openapi.json").json()["paths"].keys()
    assert client.get("/", follow_redirects=True).status_code == 200


def test_any_member_leads_to_the_entity(client):
    entity = client.get("/api/entity", params={"iri": CRM + "1001"}).json()
    assert [record["source"] for record in entity["records"]] == ["hr", "billing", "crm", "authors"]
    assert (
        entity["records"][2]["record"]
        == "https://example.org/record/crm/https%3A%2F%2Fexample.org%2Fcrm%2F1001"
    )
    for record in entity["records"]:
        assert client.get("/api/entity", params={"iri": record["record"]}).json() == entity
    names = {
        value["value"]: value["sources"]
        for value in entity["values"]
        if value["property"].endswith("givenName")
    }
    assert names == {"Inès": ["hr"], "INES": ["crm"]}
    assert [reference["label"] for reference in entity["incoming"]] == [
        "Grippers that feel",
        "Sorting apples by sound",
    ]
    assert [link["strategy"] for link in entity["links"]] == ["canonical IRI", "LinkMap", "LinkMap"]

    page = client.get("/api/entity", params={"iri": CRM + "1001", "limit": 1, "offset": 1}).json()
    assert (page["incoming"], page["incoming_total"]) == (entity["incoming"][1:], 2)


@pytest.mark.parametrize(
    ("words", "label"),
    [
        ("greta holm", "Greta Holm"),
        ("HOLM Gerta", "Greta Holm"),
        ("alcazar", "Mateo Alcázar"),
        ("brightw", "Brightwater Foods"),
    ],
)
def test_search_forgives(client, words, label):
    assert [hit["label"] for hit in client.get("/api/entities", params={"q": words}).json()["items"]] == [
        label
    ]


def test_search_filters_by_class_and_pages(client):
    people = client.get("/api/entities", params={"type": "schema:Person"}).json()
    assert people["total"] == len(people["items"]) == 13
    assert (
        client.get("/api/entities?type=schema:Person&limit=2&offset=3").json()["items"]
        == people["items"][3:5]
    )
    assert client.get("/api/entities?q=holm&type=schema:Article").json()["total"] == 0
    assert client.get("/api/entities?q=%25'").json()["total"] == 0


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/api/entity?iri=urn:x", 404),
        ("/api/entity", 400),
        ("/api/entities?limit=0", 400),
        ("/nowhere", 404),
        ("/sparql?query=x", 400),
    ],
)
def test_errors_are_problems(client, address, status):
    response = client.get(address)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert response.json()["status"] == status and response.json()["detail"]


@pytest.mark.parametrize(
    "header", [{"Host": "site.example"}, {"X-Forwarded-For": "x"}, {"Origin": "http://site.example"}]
)
def test_only_a_local_request_reads_without_the_token(client, header):
    assert client.get("/api/entities", headers=header).status_code == 401
    assert client.get("/api/entities", headers=header | {"Authorization": "Bearer wrong"}).status_code == 401
    assert client.get("/api/entities", headers=header | {"Authorization": "Bearer sesame"}).status_code == 200
    assert client.get("/healthz", headers=header).status_code == 200


def test_a_public_server_keeps_its_last_build_when_the_next_fails(demo):
    run(demo, "build")
    (demo / "data/crm.csv").unlink()
    with serving(demo, "--public") as client:
        response = client.get("/api/entity?iri=crm:1001", headers={"Origin": "http://site.example"})
        assert (response.status_code, response.headers["access-control-allow-origin"]) == (200, "*")
        taken = run(demo, "serve", "--port", client.base_url.port)
    assert "Serving the last build instead" in (demo / "server.log").read_text()
    assert taken.returncode == 2 and "Choose another --port" in taken.stderr
