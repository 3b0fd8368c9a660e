"""docs/cleaning.md names every function, and its example does what it says."""

import shlex

from typer.testing import CliRunner

from federate.cleaning.built_in import BUILT_IN
from federate.cli.commands import app
from tests.support import ROOT, groups, write
from tests.test_docs import blocks


def test_every_function_is_documented():
    page = (ROOT / "docs" / "cleaning.md").read_text(encoding="utf-8")
    assert [name for name in BUILT_IN if f"`{name}`" not in page and f"`{name}(" not in page] == []


def test_the_worked_example(tmp_path):
    names = ["staff.csv", "forms.csv", "staff.rq", "forms.rq", "federation.toml", "ontologies/shapes.ttl"]
    texts = [text for kind in ("csv", "sparql", "toml", "turtle") for text in blocks("cleaning.md", kind)]
    federation = write(tmp_path, dict(zip(names, texts, strict=True)))
    [commands] = blocks("cleaning.md", "sh")
    calls = (["-C", str(tmp_path), *shlex.split(command)[1:]] for command in commands.splitlines())
    built, traced, repairs, validated = (CliRunner().invoke(app, call) for call in calls)
    assert (built.exit_code, validated.exit_code) == (0, 1)
    assert groups(federation) == [["form/1", "staff/1"], ["form/2", "staff/2"]]
    assert [traced.stdout] == blocks("cleaning.md", "text")
    assert "role,rnager,federate:nearest,ranger" in repairs.stdout
    assert {item.label for item in federation.validate().items} == {"Pim Okoro"}
