from federate.config.project import Project
from federate.snapshot.as_built import CHANGED, rows_of
from tests.support import EX, HEAD, graph_federation, write


def found(folder, source, *names):
    table = rows_of(Project.load(folder), source, [EX + name for name in names])
    return [(row["iri"].removeprefix(EX), row["file"], row["line"], row["key"]) for row in table.to_pylist()]


def table(folder, key):
    files = {
        "federation.toml": HEAD + f'[sources.hr]\npath = "hr.csv"\nmapping = "hr.rq"\nkey = "{key}"\n',
        "hr.csv": "id,tax,team\n1,111,a\n2,222,a\n3,333,b\n",
        "hr.rq": """CONSTRUCT { ?p ex:tax ?hash ; ex:in ?t . ?t a ex:Team }
            { BIND(IRI(?id) AS ?p) BIND(IRI(?team) AS ?t) BIND(federate:keyedHash(?tax) AS ?hash) }""",
    }
    federation = write(folder, files)
    federation.build()
    return federation


def test_rows_of_a_table(tmp_path):
    table(tmp_path, "id").push("hr", [{"id": "1", "team": "b"}])
    assert found(tmp_path, "hr", "3", "b", "unknown") == [
        ("3", "hr.csv", 4, "3"),
        ("b", "hr.csv", 4, "3"),
        ("b", "pushed rows", None, "1"),
    ]
    (tmp_path / "hr.csv").write_text("id,tax,team\n3,333,b\n")
    assert found(tmp_path, "hr", "3") == [("3", CHANGED, None, None)]


def test_a_hashed_key_is_not_shown(tmp_path):
    table(tmp_path, "tax")
    assert found(tmp_path, "hr", "2") == [("2", "hr.csv", 3, None)]


def test_rdf_gives_its_file(tmp_path):
    graph_federation(tmp_path, a=":x :p 1 .").build()
    assert found(tmp_path, "a", "x") == [("x", "a.ttl", None, None)]
