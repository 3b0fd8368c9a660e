"""Several federations in one server."""

from tests.support import graph_federation, run, serving

TOKEN = {"Authorization": "Bearer sesame"}
ASK = {"query": "ASK { FILTER(:x = :y) }"}


def test_each_has_its_own_data_and_decisions(tmp_path):
    for name in ("north", "south"):
        graph_federation(tmp_path / name, a=f":x :name '{name}' . :y :name 'other' .")
    with serving(tmp_path, "north", "south", environment={"FEDERATE_TOKEN": "sesame"}) as client:
        client.base_url = client.base_url.copy_with(path="/")
        assert client.get("/").json() == {"federations": ["north", "south"]}
        assert client.get("/south/api/entity", params={"iri": ":x"}).json()["label"] == "south"
        decision = {"a": ":x", "b": ":y", "verdict": "same"}
        assert client.post("/north/api/decisions", json=decision).status_code == 401
        assert client.post("/north/api/decisions", json=decision, headers=TOKEN).status_code == 201
        answers = [client.post(f"/{name}/sparql", data=ASK).json()["boolean"] for name in ("north", "south")]
        assert answers == [True, False]

        assert "/north/sparql>" in client.get("/north/sparql").text
        assert "static/docs.js" in client.get("/north/docs").text
        assert client.get("/west/sparql").headers["content-type"] == "application/problem+json"
        foreign = {"Host": "elsewhere.example"}
        statuses = [
            client.get(path, headers=foreign).status_code for path in ("/north/sparql", "/north/", "/healthz")
        ]
        assert statuses == [401, 200, 200]
        assert client.get("/", headers=foreign).json() == {"federations": []}

        browser = {"Accept": "text/html,*/*;q=0.8"}
        assert '<a href="./south/">south</a>' in client.get("/", headers=browser).text
        assert "south" not in client.get("/", headers=browser | foreign).text
        assert client.get("/static/styles/base.css", headers=foreign).status_code == 200


def test_two_folders_of_one_name_are_refused(tmp_path):
    done = run(tmp_path, "serve", "a/same", "b/same")
    assert (done.returncode, "'same'" in done.stderr) == (2, True)
