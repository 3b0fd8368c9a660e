"""The docs' examples run, and their links lead somewhere."""

import json
import os
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack

import pytest
from typer.testing import CliRunner

from federate import Federation
from federate.cli.commands import app
from tests.support import COMMAND, ROOT, groups, require, serving, write

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")])


def text_of(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


def shell(script, folder):
    """What the script prints, and the folder that it ends in."""
    script = f'federate() {{ {shlex.join(COMMAND)} "$@"; }}\n{script}pwd >&2'
    environment = os.environ | {"no_proxy": "*"}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    return done.stdout, folder / done.stderr.splitlines()[-1]


def test_the_tutorial(tmp_path):
    """A `text` block is what the commands just before it print. The server takes a free port."""
    require(shutil.which("curl"), "curl")
    folder, address = tmp_path, ""
    steps = re.findall(r"(?s)```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?", text_of("tutorial.md"))
    with ExitStack() as server:
        for script, expected in steps:
            if script == "federate serve\n":
                server.close()
                address = server.enter_context(serving(folder)).base_url.netloc.decode()
            else:
                printed, folder = shell(script.replace("127.0.0.1:8000", address), folder)
                assert printed == expected or not expected
    assert sum(bool(expected) for _, expected in steps) == len(blocks("tutorial.md", "text"))
    assert groups(Federation(folder)) == [[f"members/m{n}", f"staff/{n}"] for n in range(1, 5)]
    assert (folder / "people.xlsx").exists() and (folder / "entities.csv").exists()


def test_ci_runs_the_readmes_test_command():
    [command] = [block.strip() for block in blocks("../README.md", "sh") if "pytest" in block]
    assert command in (ROOT / ".ci" / "run").read_text()


@pytest.mark.parametrize("page", ["stewardship.md", "golden.md", "real-time.md"])
def test_the_commands_run_on_the_demo(demo, page, monkeypatch):
    monkeypatch.chdir(demo)
    for command in "".join(blocks(page, "sh")).splitlines():
        done = CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)
        assert done.exit_code == 0, done.stderr


def test_the_records_to_match(demo):
    for body in map(json.loads, blocks("real-time.md", "json")):
        found = Federation(demo).match(body.get("row") or body["properties"], source=body.get("source"))
        assert found.items[0].label == "Inès Marchetti"


def test_the_smallest_federation(tmp_path):
    [toml], [mapping] = blocks("federation.md", "toml"), blocks("federation.md", "sparql")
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
        headings = [
            re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-"))
            for heading in re.findall(r"(?m)^#+ (.*)", text)
        ]
        assert not anchor or anchor in headings, f"{target}#{anchor}"
