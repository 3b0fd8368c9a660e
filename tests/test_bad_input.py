"""A fault in any file is named, and the last build stays."""

import random
import re
import subprocess
import time
from functools import partial

import pytest

from federate import FederateError, Federation
from tests.support import COMMAND, exported, people_federation, rows, run, wait_for

COUNT = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"
TOML = "federation.toml"


@pytest.mark.parametrize(
    ("file", "old", "new", "code", "message"),
    [
        (TOML, 'key = "staff no"', 'key = "staff no', 2, r"federation.toml is not valid TOML: .*line 13"),
        (
            TOML,
            "unique = true",
            "uniqe = true",
            2,
            r"line 14, sources.hr: unknown key 'uniqe'. Did you mean 'unique'",
        ),
        (TOML, "unique = true", 'unique = "yes"', 2, r"line 14, sources.hr.unique: write true or false"),
        (TOML, 'base = "https://example.org/"', "", 2, r"base: this key is required"),
        (
            TOML,
            "max = 2",
            "min = 2",
            2,
            r"line 34, linkmaps.name-and-phone.match\[2\]: 'levenshtein' is a distance",
        ),
        (TOML, '["digits"]', '["digit"]', 2, r"line 35, .*Did you mean 'digits'"),
        (TOML, '["hr", "crm"]', '["hr", "cmr"]', 2, r"linkmaps.name-and-phone: there is no source 'cmr'"),
        (
            TOML,
            '"schema:email"',
            '"shema:email"',
            2,
            r"linkmaps.email: in 'shema:email', the prefix 'shema:' is not",
        ),
        (TOML, '"schema:email"', '"email"', 2, r"linkmaps.email: in 'email', expected a property"),
        (TOML, '"staff no"', '"staff id"', 2, r"the key 'staff id' is not a column of data/hr.csv"),
        (TOML, "data/crm.csv", "data/crn.csv", 1, r"data/crn.csv: no such file"),
        (TOML, "data/crm.csv", "${NO_SUCH_NAME}", 2, r"reads \$\{NO_SUCH_NAME\}. Set that"),
        (TOML, "mappings/crm.rq", "mappings/crn.rq", 2, r"mappings/crn.rq: cannot read the file"),
        (TOML, 'mapping = "mappings/crm.rq"', "", 2, r"Source 'crm' is a table, so it needs a `mapping`"),
        ("mappings/crm.rq", "?last ;", "?last", 2, r"mappings/crm.rq, line 7, column 5: expected"),
        (
            "data/crm.csv",
            "id,first",
            "id,given",
            1,
            r"Source 'crm': mappings/crm.rq reads \?first, but data/crm.csv",
        ),
        ("data/crm.csv", "Tobias", '"Tobias', 1, r"data/crm.csv, line 3: "),
        ("data/authors.ttl", ":raman foaf", ":raman fofa", 1, r"data/authors.ttl, line 8"),
        ("linksets/missed.csv", "same", "yes", 1, r"linksets/missed.csv, line 2: 'yes' is not a verdict"),
        ("linksets/exceptions.ttl", "lindqvist> .", "lindqvist", 1, r"linksets/exceptions.ttl, line \d"),
        ("ontologies/model.ttl", "ex:Employee", "ex :Employee", 1, r"ontologies/model.ttl, line 5"),
    ],
)
def test_a_broken_file_is_named_and_the_last_build_stays(demo, file, old, new, code, message):
    before = rows(Federation(demo), COUNT)
    text = (demo / file).read_text(encoding="utf-8")
    assert old in text
    (demo / file).write_text(text.replace(old, new), encoding="utf-8")
    with pytest.raises(FederateError, match=message) as raised:
        Federation(demo).build()
    assert raised.value.exit_code == code
    assert rows(Federation(demo), COUNT) == before


def test_a_folder_without_a_federation_is_left_alone(tmp_path):
    done = run(tmp_path, "query", "ASK {}")
    assert done.returncode == 2 and "There is no federation.toml" in done.stderr
    assert not list(tmp_path.iterdir())


def test_values_from_the_environment_reach_no_message_and_no_build(demo, monkeypatch):
    (demo / "data").rename(demo / "s3cret")
    (demo / TOML).write_text((demo / TOML).read_text().replace("data/", "${PLACE}/"))
    with (demo / "s3cret/crm.csv").open("a") as file:
        file.write(",No,Key,,\n")
    monkeypatch.setenv("PLACE", "s3cret")
    assert "${PLACE}/crm.csv, line 11" in run(demo, "build").stderr
    assert exported(Federation(demo), "problems")[0]["file"] == "${PLACE}/crm.csv"
    assert not any(b"s3cret" in path.read_bytes() for path in (demo / ".federate").rglob("*.*"))
    (demo / "s3cret/hr.csv").unlink()
    assert "${PLACE}/hr.csv: no such file" in run(demo, "build").stderr


def test_a_secret_is_hidden_wherever_it_was_written(demo):
    (demo / TOML).write_text((demo / TOML).read_text().replace('"staff no"', '"${COLUMN}"'))
    assert "the key '${COLUMN}' is not" in run(demo, "build", environment={"COLUMN": "Hunter2"}).stderr


def test_an_export_never_replaces_an_input(demo):
    before = (demo / "data/crm.csv").read_bytes()
    assert run(demo, "export", "members", "-o", demo / "data/crm.csv").returncode == 2
    assert (demo / "data/crm.csv").read_bytes() == before


def test_a_full_disk_leaves_the_last_build(demo):
    resource = pytest.importorskip("resource")
    before = rows(Federation(demo), COUNT)
    for most in (1000, 100_000):
        done = run(
            demo,
            "build",
            "--full",
            preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (most, most)),
        )
        assert done.returncode == 1 and "Is the disk full?" in done.stderr
    assert rows(Federation(demo), COUNT) == before


def test_an_odd_folder_name(tmp_path):
    assert rows(people_federation(tmp_path / "it's [a] b", {"a": "id\n1\n"}), COUNT) == [("1",)]
    with pytest.raises(FederateError, match="question mark"):
        people_federation(tmp_path / "what?", {"a": "id\n1\n"}).build()


def test_users_text_stays_text_in_a_terminal_and_a_spreadsheet(tmp_path):
    federation = people_federation(tmp_path, {"a": "id,name\n1,\x1b[2J\nb c,x\n"})
    (tmp_path / "a.csv").rename(tmp_path / "=a.csv")
    (tmp_path / TOML).write_text((tmp_path / TOML).read_text().replace("a.csv", "=a.csv"))
    assert exported(federation, "problems")[0]["file"] == "'=a.csv"
    for arguments in (["show", "ex:a/1"], ["query", "SELECT * { ?s ex:name ?o }"]):
        assert r"\x1b[2J" in run(tmp_path, *arguments).stdout


def test_kill_at_any_moment_leaves_a_whole_build(tmp_path):
    def prepare(size):
        table = "id,email\n" + "".join(f"{n},{n // 2}\n" for n in range(size))
        people_federation(
            tmp_path, {"a": table}, '[linkmaps.m]\nclass = "ex:Person"\nmatch = [{ property = "ex:email" }]'
        )

    def people():
        [(count,)] = rows(
            Federation(tmp_path), "SELECT (COUNT(*) AS ?n) { ?s a ex:Person ; ex:email ?email }"
        )
        return int(count) * 2

    prepare(size := 20_000)
    seconds = Federation(tmp_path).build().seconds
    rng, builds, survived = random.Random(0), tmp_path / ".federate" / "builds", 0
    for attempt in range(1, 11):
        prepare(wanted := 20_000 + 2 * attempt)
        before = set(builds.iterdir())
        with subprocess.Popen([*COMMAND, "-C", tmp_path, "build"], stderr=subprocess.DEVNULL) as process:
            wait_for(lambda before=before: set(builds.iterdir()) - before)
            time.sleep(rng.uniform(0, seconds) * attempt / 5)
            process.kill()
        found = people()
        assert found in (size, wanted)
        survived, size = survived + (found == size), found
    assert survived
    assert re.search("Entities: 10,010", run(tmp_path, "build").stderr)
    assert len(list(builds.iterdir())) == 2


def test_two_builds_at_once_take_turns(demo):
    builds = [subprocess.Popen([*COMMAND, "-C", demo, "build"], stderr=subprocess.DEVNULL) for _ in range(2)]
    assert [build.wait() for build in builds] == [0, 0]
    assert len(Federation(demo).entity("press:marchetti").records) == 4
