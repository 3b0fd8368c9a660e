from federate import Federation
from tests.steward.people import replace_in
from tests.support import run, serving

PAIR = {"a": "crm:1007", "b": "crm:1006"}


def test_a_replica_follows_writes_and_builds_and_makes_none(demo):
    assert "no build for a replica" in run(demo, "serve", "--replica", "--port", "0").stderr
    (writer := Federation(demo)).build()
    replace_in(demo / "data/crm.csv", "Greta", "Margareta")
    with serving(demo, "--replica", environment={"FEDERATE_TOKEN": "sesame"}) as replica:
        assert replica.get("/api/entity?iri=crm:1007").json()["label"] == "Greta Holm"
        refused = replica.post(
            "/api/decisions", json=PAIR | {"verdict": "same"}, headers={"Authorization": "Bearer sesame"}
        )
        assert (refused.status_code, writer.log().total) == (403, 0)

        writer.build()
        assert replica.get("/api/entity?iri=crm:1007").json()["label"] == "Margareta Holm"
        writer.decide(*PAIR.values(), "same")
        assert replica.get("/api/explain", params=PAIR).json()["same"]
