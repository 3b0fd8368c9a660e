import io

import pytest

from tests.support import EX, HEAD, write


@pytest.fixture
def federation(tmp_path):
    """Makes a federation of the one source `crm`. With `columns`, each becomes a property of ex:ID."""

    def make(settings, columns="name", mapping=None):
        if columns and not mapping:
            template = "; ".join(f"ex:{column} ?{column}" for column in columns.split())
            mapping = f'CONSTRUCT {{ ?s {template} }} {{ BIND(IRI(CONCAT("{EX}", ?id)) AS ?s) }}'
        mapped = 'mapping = "crm.rq"\n' if mapping else ""
        files = {"federation.toml": f"{HEAD}[sources.crm]\n{mapped}{settings}\n", "crm.rq": mapping or ""}
        return write(tmp_path, files)

    return make


@pytest.fixture
def lifted():
    def lift(federation):
        output = io.BytesIO()
        federation.lift("crm", output, "nt")
        return output.getvalue().decode()

    return lift


@pytest.fixture
def stored(tmp_path):
    """All the bytes that builds have left."""
    folders = [tmp_path / ".federate", tmp_path / "ledger"]
    return lambda: b"".join(p.read_bytes() for folder in folders for p in folder.rglob("*") if p.is_file())
