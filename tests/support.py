"""Federations on disk, the command, and real servers."""

import csv
import io
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from federate import Federation
from federate.demo import FILES as DEMO

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "federate"]
EX = "https://example.org/"
HEAD = f'base = "{EX}"\n[prefixes]\nex = "{EX}"\n'


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Federation(folder)


def graph_federation(folder, files=(), settings="", **turtles):
    """One source for each keyword, whose value is Turtle."""
    prefixes = f"@prefix : <{EX}> . @prefix owl: <http://www.w3.org/2002/07/owl#> .\n"
    prefixes += "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n"
    sources = "".join(f'[sources.{name}]\npath = "{name}.ttl"\n' for name in turtles)
    data = {f"{name}.ttl": prefixes + text for name, text in turtles.items()}
    return write(
        folder, {"federation.toml": HEAD + f'"" = "{EX}"\n' + sources + settings, **data, **dict(files)}
    )


def people_federation(folder, tables, settings="", unique=(), files=()):
    """Tables with an `id` column. Each row is ex:SOURCE/ID, an ex:Person with a property for each column."""
    toml, written = HEAD, {}
    for name, text in tables.items():
        columns = text.split("\n")[0].split(",")[1:]
        template = "".join(f"; ex:{column} ?{column} " for column in columns)
        mint = f'BIND(IRI(CONCAT("{EX}{name}/", ?id)) AS ?person)'
        written |= {
            f"{name}.csv": text,
            f"{name}.rq": f"CONSTRUCT {{ ?person a ex:Person {template} }} {{ {mint} }}",
        }
        toml += f'[sources.{name}]\npath = "{name}.csv"\nmapping = "{name}.rq"\n'
        toml += f"unique = {str(name in unique).lower()}\n"
    return write(folder, {"federation.toml": toml + settings, **written, **dict(files)})


def exported(federation, what):
    output = io.BytesIO()
    federation.export(what, output)
    return list(csv.DictReader(io.StringIO(output.getvalue().decode(), newline="")))


def groups(federation):
    """The entities of several records, each as the set of its records' short IRIs."""
    members = {}
    for row in exported(federation, "members"):
        members.setdefault(row["entity"], []).append(row["iri"].removeprefix(EX))
    return sorted(sorted(records) for records in members.values() if len(records) > 1)


def rows(federation, query):
    """The answer's texts, sorted, without the example namespace."""
    found = [
        tuple(None if term is None else str(term).removeprefix(EX) for term in row)
        for row in federation.query(query)
    ]
    return sorted(found, key=str)


def run(folder, *arguments, environment=(), **options):
    command = [*COMMAND, "-C", str(folder), *map(str, arguments)]
    environment = {**os.environ, **dict(environment)}
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", env=environment, timeout=120, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


@contextmanager
def serving(folder, *options, environment=()):
    """A client of a real server on a free loopback port. `client.process` is the server.

    `client.sign_in_link` is the one-time link, if it made one.
    """
    command = [*COMMAND, "-C", str(folder), "serve", "--port", "0", *options]
    log = folder / "server.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stderr=errors, env={**os.environ, **dict(environment)}) as process,
    ):
        try:
            wait_for(
                lambda: re.search(r"(?s)Serving http.*\n", log.read_text()) or process.poll() is not None
            )
            found = re.search(r"Serving (http://\S+)/sparql", log.read_text())
            assert found, log.read_text()
            with httpx.Client(base_url=found[1], timeout=60, trust_env=False) as client:
                client.process = process
                kept = re.search(r'signs you in is in ([^\n"]+)', log.read_text())
                client.sign_in_link = kept and Path(kept[1]).read_text().strip()
                yield client
        finally:
            process.terminate()
    # The log gives a failure's stack under this name, as Python does.
    assert not (failure := re.search(r"(?im)^.*traceback(?s:.{,4000})", log.read_text())), failure[0]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def copy_demo(folder):
    return shutil.copytree(DEMO, folder, dirs_exist_ok=True)


def require(found, what):
    """Outside CI, a test may do without a program that is not installed."""
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")
    return found
