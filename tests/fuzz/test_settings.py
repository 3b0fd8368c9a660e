"""federation.toml, options, headers, and the files that federate itself stores."""

import json
import shutil
import tomllib
from contextlib import suppress
from zipfile import ZipFile

import pytest
from fastapi import HTTPException
from hypothesis import given
from hypothesis import strategies as st

from federate import Federation
from federate.backup.archive import MANIFEST, opened
from federate.base.deadline import Deadline
from federate.base.sizes import parse_size
from federate.config.project import Project
from federate.errors import ConfigError
from federate.reconcile.extending import extend
from federate.reconcile.queries import read_batch, read_extension
from federate.reconcile.reconciling import reconcile
from federate.server.background.schedule import Schedule
from federate.server.routes.protocol import MEDIA_TYPES, negotiate
from tests.dedupe.people import PEOPLE
from tests.fuzz.mutating import examples, may_be_refused, mutated, mutated_bytes, mutated_value
from tests.fuzz.test_files import zipped
from tests.support import EX, HEAD, ROOT, people_federation

LOCAL = f"""max_group = 5
{HEAD}
[sources.a]
path = ["a.csv"]
mapping = "a.rq"
key = "id"
missing = ["-"]
encoding = "utf-8"
delimiter = ","
graph = "urn:g"
[linkmaps.m]
class = {{ a = "ex:Person" }}
window = 2
match = [{{ property = "ex:name", clean = ["fold"], ignore = ["x"], compare = "levenshtein", max = 2 }}]
[golden]
"ex:name" = {{ rule = "longest", prefer = ["a"] }}
[guards]
minimum = 10
"""
# These are only loaded, so nothing is ever asked of their addresses.
REMOTE = f"""{HEAD}
[sources.b]
url = "postgresql://u:p@db.invalid/x"
query = "SELECT 1"
timeout = 1.5
[sources.c]
api = "https://api.invalid:8/x?page=1"
paging = {{ page = "page", max_pages = 3 }}
headers = {{ A = "b" }}
[build]
memory = "1.5GB"
"""
QUERY = {"query": "Ingrid", "type": [EX + "Person"], "type_strict": "all", "limit": 2}
QUERY["properties"] = [{"pid": "ex:city", "v": ["Bergen", 5, {"id": EX + "a/1", "name": "x"}]}]
EXTENSION = {
    "ids": [EX + "a/1"],
    "properties": [{"id": "ex:city", "settings": {"limit": "1", "values": "all"}}],
}
BACKUP = ROOT / "tests/backup/fixtures/format-1.zip"


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    linkmap = '[linkmaps.m]\nclass = "ex:Person"\nlearn = true'
    federation = people_federation(tmp_path_factory.mktemp("learned"), {"a": PEOPLE}, linkmap)
    federation.build()
    return federation


@examples(30)
@given(mutated(LOCAL, REMOTE))
def test_loading_settings(tmp_path, text):
    (tmp_path / "federation.toml").write_text(text, encoding="utf-8")
    with may_be_refused():
        assert Project.load(tmp_path).config.sources


@pytest.mark.parametrize("value", ["9" * 5000, r'"a\u0000"', "[" * 2000])
def test_values_that_python_cannot_hold(tmp_path, value):
    with pytest.raises(ConfigError, match=r"^federation\.toml (is not valid|has a text with a NUL)"):
        people_federation(tmp_path, {"a": PEOPLE}, f"key = {value}").build()


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {as_toml(own)}" for key, own in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value)


@examples(6)
@given(mutated_value(tomllib.loads(LOCAL)))
def test_building_with_settings(tmp_path_factory, settings):
    text = "".join(f"{key} = {as_toml(value)}\n" for key, value in settings.items())
    folder = tmp_path_factory.mktemp("settings")
    with may_be_refused():
        people_federation(folder, {"a": PEOPLE}, files={"federation.toml": text}).build()


@examples(30)
@given(mutated("15m", "02:00", "1.5 GiB", "500MB"))
def test_schedules_and_sizes(text):
    with may_be_refused():
        assert Schedule.parse(text).after(1e9) > 1e9
    try:
        assert parse_size(text) >= 2**20
    except ValueError as error:
        assert str(error).startswith("write a size")


@examples(30)
@given(mutated("text/csv;q=0.5, application/*; charset=utf-8;q=1,*/*;q=0"))
def test_accept_headers(accept):
    with suppress(HTTPException):
        format, media = negotiate(accept, ["json", "xml", "csv"])
        assert media in MEDIA_TYPES[format]


@examples(6)
@given(mutated_value({"q": QUERY}), mutated_value(EXTENSION))
def test_reconciliation(learned, batch, extension):
    with may_be_refused():
        assert reconcile(learned.snapshot(), read_batch(json.dumps(batch)), Deadline()).keys() == batch.keys()
    with may_be_refused():
        json.dumps(extend(learned.snapshot(), read_extension(json.dumps(extension)), Deadline()))


@examples(8)
@given(st.data())
def test_backups(tmp_path_factory, data):
    with ZipFile(BACKUP) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifests = mutated_value(json.loads(members[MANIFEST])).map(json.dumps)
    file = tmp_path_factory.mktemp("backup") / "a.zip"
    file.write_bytes(
        data.draw(
            manifests.map(lambda text: zipped(members | {MANIFEST: text}))
            | mutated_bytes(BACKUP.read_bytes())
        )
    )
    with may_be_refused(), opened(file) as archive:
        archive.unpack(file.parent / "ledger")
        assert all((file.parent / name).read_bytes() == members[name] for name in members.keys() - {MANIFEST})


@examples(2)
@given(st.data())
def test_models(learned, tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("model") / "copy"
    shutil.copytree(learned.folder, folder)
    file = folder / "ledger/models/m.json"
    stored = json.loads(file.read_bytes())
    model = mutated_value(stored["model"]).map(lambda model: stored | {"model": model})
    file.write_text(json.dumps(data.draw(model | mutated_value(stored))))
    with may_be_refused():
        Federation(folder).build()
