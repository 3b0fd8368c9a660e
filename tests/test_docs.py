"""The docs' examples run, and their links lead somewhere."""

import json
import re
import shlex

import pytest

from federate import Federation
from tests.support import ROOT, groups, run, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL
    )


def test_the_tutorial(demo):
    done = [run(demo, *shlex.split(command)[1:]) for command in blocks("tutorial.md", "sh")]
    assert [command.returncode for command in done] == [0] * 8
    assert blocks("tutorial.md", "text")[0] in [command.stdout for command in done]


@pytest.mark.parametrize("page", ["stewardship.md", "golden.md", "real-time.md"])
def test_the_commands_run_on_the_demo(demo, page):
    for command in "".join(blocks(page, "sh")).splitlines():
        done = run(demo, *shlex.split(command)[1:], cwd=demo)
        assert done.returncode == 0, done.stderr


def test_the_records_to_match(demo):
    for body in map(json.loads, blocks("real-time.md", "json")):
        found = Federation(demo).match(body.get("row") or body["properties"], source=body.get("source"))
        assert found.items[0].label == "Inès Marchetti"


def test_the_tutorials_first_federation(tmp_path):
    [toml], [mapping] = blocks("tutorial.md", "toml"), blocks("tutorial.md", "sparql")
    data = "id,name,email\n1,Ann,A@x\n2,Anne,a@x\n3,Bob,b@x\n"
    federation = write(
        tmp_path, {"federation.toml": toml, "mappings/customers.rq": mapping, "customers.csv": data}
    )
    assert groups(federation) == [["customer/1", "customer/2"]]


def test_the_python_example(demo, monkeypatch, capsys):
    monkeypatch.chdir(demo)
    exec(blocks("interfaces.md", "python")[0], {})
    assert "Toby Okonkwo" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8")):
        text = (page.parent / target if target else page).read_text(encoding="utf-8", errors="replace")
        headings = [heading.lower().replace(" ", "-") for heading in re.findall(r"(?m)^#+ (.*)", text)]
        assert not anchor or anchor in headings, f"{target}#{anchor}"
