"""The W3C SPARQL suite, through a real server. Each test's data becomes a build that the server picks up."""

import re
from urllib.parse import urlsplit

import pyoxigraph as ox
import pytest

from federate.query.datasets import Graphs
from federate.server.routes.protocol import MEDIA_TYPES
from tests.conftest import SHARED
from tests.support import serving, write
from tests.w3c import suite
from tests.w3c.suite import MF, QT, RESULT_FORMATS, WEB

FOLDER = SHARED / "suites" / "w3c-sparql"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the W3C suite is absent: set FEDERATE_SHARED")
ENTRIES = [entry for entry in suite.entries(FOLDER) if not entry[0].startswith("sparql11/service/")]
HT, UT = "http://www.w3.org/2011/http#", "http://www.w3.org/2009/sparql/tests/test-update#"


def cases(*kinds):
    return [
        pytest.param(manifest, entry, id=name)
        for name, kind, manifest, entry in ENTRIES
        if kind in kinds and "update" not in name
    ]


class Endpoint:
    def __init__(self, folder):
        self.folder, self._loaded = folder, None
        self.load({})

    def load(self, graphs):
        """`graphs` gives the file of each named graph."""
        if graphs == self._loaded:
            return
        files, toml = {"empty.nt": ""}, f'base = "{WEB}"\n'
        toml += "" if graphs else '[sources.empty]\npath = "empty.nt"\n'
        for number, (name, iri) in enumerate(graphs.items()):
            files[f"{number}.nt"] = "".join(f"{s} {p} {o} .\n" for s, p, o in suite.read(FOLDER, iri).triples)
            toml += f'[sources.s{number}]\npath = "{number}.nt"\ngraph = "{name}"\n'
        self.federation = write(self.folder, {"federation.toml": toml, **files})
        self.federation.build(accept=True)
        self._loaded = graphs

    def ask(self, text, accept="*/*", **dataset):
        headers = {"Content-Type": "application/sparql-query", "Accept": accept}
        return self.client.post("/sparql", content=text, headers=headers, params=dataset)


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    endpoint = Endpoint(tmp_path_factory.mktemp("w3c"))
    with serving(endpoint.folder) as endpoint.client:
        yield endpoint


@pytest.fixture(scope="module")
def compiled():
    """By test, whether its query ran as SQL."""
    return {}


def query_text(iri):
    return f"BASE <{iri}> " + suite.local(FOLDER, iri).read_bytes().decode()


@pytest.mark.parametrize(("manifest", "entry"), cases("QueryEvaluationTest", "CSVResultFormatTest"))
def test_evaluation(endpoint, compiled, manifest, entry):
    action, result = manifest.one(entry, MF + "action"), manifest.one(entry, MF + "result").value
    query = manifest.one(action, QT + "query").value
    text = query_text(query)
    default = {f"{file.value}#default": file.value for file in manifest.all(action, QT + "data")}
    named = {file.value: file.value for file in manifest.all(action, QT + "graphData")}
    chosen = [
        query.rpartition("/")[0] + "/" + name for name in re.findall(r"(?i)FROM\s+(?:NAMED\s+)?<(.*?)>", text)
    ]
    endpoint.load({iri: iri for iri in chosen} or default | named)
    # The merged view holds every source, so a test with named graphs has to choose its default graph.
    dataset = {}
    if not chosen and (named or re.search(r"(?i)\bGRAPH\b", text)):
        dataset = {"default-graph-uri": list(default) or [WEB + "nothing"], "named-graph-uri": list(named)}
    prepared = endpoint.federation.prepare(text, Graphs(*dataset.values()) if dataset else None)
    compiled[entry] = prepared.is_compiled

    extension, expected_bytes = result.rpartition(".")[2], suite.local(FOLDER, result).read_bytes()
    format = "nt" if prepared.is_graph else {"srx": "xml", "csv": "csv", "tsv": "tsv"}.get(extension, "json")
    response = endpoint.ask(text, MEDIA_TYPES[format][0], **dataset)
    assert response.status_code == 200, response.text
    if extension == "csv":
        found, expected = suite.csv_solutions(response.content), suite.csv_solutions(expected_bytes)
    elif extension in RESULT_FORMATS:
        found, expected = (
            suite.solutions(data, RESULT_FORMATS[extension]) for data in (response.content, expected_bytes)
        )
    else:
        expected = suite.as_solutions(suite.read(FOLDER, result))
        if prepared.is_graph:
            found = suite.as_solutions(suite.Description(ox.parse(response.content, ox.RdfFormat.N_TRIPLES)))
        else:
            found = suite.solutions(response.content, ox.QueryResultsFormat.JSON)

    if manifest.one(entry, MF + "resultCardinality"):
        found, expected = (
            list(map(dict, {frozenset(row.items()) for row in rows})) for rows in (found, expected)
        )
    ordered = not prepared.is_graph and bool(re.search(r"(?i)ORDER\s+BY[^}]*$", text))
    by_value = extension == "tsv" or bool(re.search(r"(?i)\sAS\s", text))
    assert suite.canonical(found, ordered, by_value) == suite.canonical(expected, ordered, by_value)


def test_most_ran_as_sql(compiled, capsys):
    if len(compiled) < len(cases("QueryEvaluationTest")):
        pytest.skip("only some of the evaluation tests ran")
    with capsys.disabled():
        print(f"\nW3C: {sum(compiled.values())} of {len(compiled)} queries ran as SQL.")
    assert sum(compiled.values()) >= 0.85 * len(compiled)


@pytest.mark.parametrize(("manifest", "entry"), cases("PositiveSyntaxTest", "PositiveSyntaxTest11"))
def test_valid_syntax(endpoint, manifest, entry):
    response = endpoint.ask(query_text(manifest.one(entry, MF + "action").value))
    if response.status_code != 200:
        assert re.match(
            r"SERVICE .* (is not allowed|needs that variable)|The function <.*> is not known",
            response.json()["detail"],
        )


@pytest.mark.parametrize(("manifest", "entry"), cases("NegativeSyntaxTest", "NegativeSyntaxTest11"))
def test_invalid_syntax(endpoint, manifest, entry):
    response = endpoint.ask(query_text(manifest.one(entry, MF + "action").value))
    assert response.status_code == 400
    assert re.match(r"line \d+, column \d+: ", response.json()["detail"])


@pytest.mark.parametrize(("manifest", "entry"), cases("ProtocolTest"))
def test_protocol(endpoint, manifest, entry):
    label = "http://www.w3.org/2000/01/rdf-schema#label"
    graphs = manifest.all(entry, UT + "graphData")
    endpoint.load({manifest.one(g, label).value: manifest.one(g, UT + "graph").value for g in graphs})
    for request in manifest.items(manifest.one(manifest.one(entry, MF + "action"), HT + "requests")):
        content = None
        if body := manifest.one(request, HT + "body"):
            text, encoding = (
                manifest.one(body, f"http://www.w3.org/2011/content#{part}")
                for part in ("chars", "characterEncoding")
            )
            content = text.value.encode(encoding.value)
        headers = {
            manifest.one(header, HT + "fieldName").value: manifest.one(header, HT + "fieldValue").value
            for header in manifest.items(manifest.one(request, HT + "headers"))
        }
        address = "/sparql?" + urlsplit(manifest.one(request, HT + "absolutePath").value).query
        response = endpoint.client.request(
            manifest.one(request, HT + "methodName").value, address, content=content, headers=headers
        )

        expected = manifest.one(request, HT + "resp")
        assert f"{response.status_code // 100}xx" in [
            s.value[-3:] for s in manifest.all(expected, MF + "expectedStatus")
        ]
        if answer := manifest.one(expected, MF + "expectedBoolean"):
            assert response.json()["boolean"] == (answer.value == "true")
        if format := manifest.one(expected, MF + "expectedFormat"):
            assert (
                MEDIA_TYPES["ttl" if format.value == "RDF" else "json"][0] in response.headers["content-type"]
            )
