"""The W3C SERVICE tests, with each endpoint a federate server on loopback."""

from contextlib import ExitStack

import pyoxigraph as ox
import pytest

from tests.conftest import SHARED
from tests.support import serving, write
from tests.w3c import suite
from tests.w3c.suite import MF, QT, WEB

FOLDER = SHARED / "suites" / "w3c-sparql"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the W3C suite is absent: set FEDERATE_SHARED")
CASES = [
    pytest.param(manifest, entry, id=name)
    for name, _, manifest, entry in suite.entries(FOLDER)
    if name.startswith("sparql11/service/")
]


def federation_of(folder, files, settings=""):
    triples = "".join(
        f"{s} {p} {o} .\n" for file in files for s, p, o in suite.read(FOLDER, file.value).triples
    )
    toml = f'base = "{WEB}"\n[sources.data]\npath = "data.nt"\n{settings}'
    return write(folder, {"federation.toml": toml, "data.nt": triples})


@pytest.mark.parametrize(("manifest", "entry"), CASES)
def test_service(tmp_path, manifest, entry):
    action, services = manifest.one(entry, MF + "action"), ""
    with ExitStack() as servers:
        for number, service in enumerate(manifest.all(action, QT + "serviceData")):
            folder = federation_of(tmp_path / str(number), manifest.all(service, QT + "data")).folder
            address = servers.enter_context(serving(folder)).base_url.join("/sparql")
            iri = manifest.one(service, QT + "endpoint").value
            services += f'[services.s{number}]\niri = "{iri}"\nendpoint = "{address}"\n'
        federation = federation_of(tmp_path / "main", manifest.all(action, QT + "data"), services)
        query = suite.local(FOLDER, manifest.one(action, QT + "query").value).read_text(encoding="utf-8")
        answer = federation.query(query).serialize("xml").encode()
    expected = suite.local(FOLDER, manifest.one(entry, MF + "result").value).read_bytes()
    found, wanted = (suite.solutions(data, ox.QueryResultsFormat.XML) for data in (answer, expected))
    assert suite.canonical(found, False, False) == suite.canonical(wanted, False, False)
