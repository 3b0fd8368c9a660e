"""Every name that a user can type is in the docs, and in `--help` if it is a command or an option."""

import inspect
import re
import subprocess
import sys
from functools import cache

import pytest
from fastapi import FastAPI
from typer.main import get_command
from typer.testing import CliRunner

import federate
from federate.cleaning.built_in import BUILT_IN
from federate.cli.commands import SECTIONS, app
from federate.config.federation import Config
from federate.lift.keyed_hash import KEYED_HASH
from federate.server.admission.sessions import Sessions
from federate.server.app import create_app
from federate.server.settings import Settings
from federate.sparql.functions import CASTS, short_name
from federate.sparql.parse_expressions import AGGREGATES, BUILT_INS
from tests.support import ROOT

HEAVY = {"duckdb", "fastapi", "networkx", "numpy", "pyarrow", "pydantic", "pyoxigraph", "rdflib", "rich"}


@cache
def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def section(name, heading):
    return page(name).partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def with_linked_pages(text):
    return text + "".join(map(page, set(re.findall(r"\]\(([\w-]+\.md)", text))))


def missing(names, text):
    """The names that no code span or block has."""
    code = " ".join(re.findall(r"(?s)```.*?```|`[^`]+`", text))
    assert names
    return sorted(name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", code))


def commands(group, start=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield start + name, command


def test_every_command_and_option():
    text, absent = section("interfaces.md", "Commands"), {}
    rows = re.findall(r"(?m)^\|.*", text)
    for name, command in commands(get_command(app)):
        own = "".join(row for row in rows if re.search(rf"`{name}[ `]", row.split(" | ")[0]))
        assert own, name
        described = with_linked_pages(own) + re.sub(r"(?m)^\|.*", "", text)
        options = [one.opts + one.secondary_opts for one in command.params if one.param_type_name == "option"]
        absent[name] = [names[0] for names in options if len(missing(names, described)) == len(names)]
    assert {name: options for name, options in absent.items() if options} == {}


def test_help_has_a_whole_summary_of_each_command_and_explains_each_option():
    group, shown = get_command(app), CliRunner().invoke(app, ["--help"]).stdout
    assert sorted(" ".join(SECTIONS.values()).split()) == sorted(group.commands)
    for name, command in group.commands.items():
        summary = command.help.partition("\n\n")[0]
        assert re.search(rf"(?m)^  {name} +{re.escape(summary)}$", shown), name
    assert [(name, p.name) for name, command in commands(group) for p in command.params if not p.help] == []


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "federate", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "typer" in imported and not imported & HEAVY


def test_every_key_of_federation_toml():
    schema = Config.model_json_schema()
    keys = {key for table in (schema, *schema["$defs"].values()) for key in table.get("properties", ())}
    assert missing(keys, with_linked_pages(section("federation.md", "federation.toml"))) == []


def test_every_route(demo):
    served = create_app(Settings([str(demo)]), Sessions(str(demo)))
    while not isinstance(served, FastAPI):  # through the middleware
        served = next(filter(callable, vars(served).values()))
    routes = {
        (method, route.path)
        for route in served.routes
        for method in getattr(route, "methods", None) or ()
        if method != "HEAD"
    }
    spans = re.findall(r"`([A-Z, ]+) (/[^`? ]*)", section("interfaces.md", "HTTP"))
    documented = {(method, path) for methods, path in spans for method in methods.split(", ")}
    assert sorted(routes ^ documented) == []


def test_every_public_python_name():
    text = section("interfaces.md", "Python")
    members = {name: one for name, one in inspect.getmembers(federate.Federation) if name[0] != "_"}
    assert missing([*federate.__all__, *members], text) == []
    parameters = {
        name
        for member in filter(inspect.isfunction, members.values())
        for name in list(inspect.signature(member).parameters)[1:]
    }
    assert missing(parameters, text) == []


def test_every_environment_variable():
    code = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "federate").rglob("*.py"))
    names = set(re.findall(r'(?:environ[.\w]*[\[(]|getenv\(|_VARIABLE = )"([A-Z_]+)"', code))
    assert missing(names, section("interfaces.md", "Environment variables")) == []


@pytest.mark.parametrize(
    ("name", "functions"),
    [
        ("sparql.md", [*BUILT_INS, *AGGREGATES, *map(short_name, CASTS)]),
        ("cleaning.md", BUILT_IN),
        ("mappings.md", [short_name(KEYED_HASH)]),
    ],
)
def test_every_sparql_function(name, functions):
    assert missing(functions, page(name)) == []
