import pytest

from federate.config.sources import Source
from federate.sources import read_source


@pytest.fixture
def parts(tmp_path):
    """Writes files, and gives the parts of a source that reads them."""

    def parts(files, wanted=(), redact=str, scope="hr", **options):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        source = Source(**{"path": list(files), **options})
        return list(read_source(source, tmp_path, wanted, redact, scope=scope, base="http://base/"))

    return parts


@pytest.fixture
def read(parts):
    """The one part of a file, and its rows as tuples."""

    def read(content, name="people.csv", **options):
        [part] = parts({name: content}, **options)
        return part, [tuple(row.values()) for batch in part.batches for row in batch.to_pylist()]

    return read


@pytest.fixture
def cells(parts):
    """A file's cells under the variables in `names`, and the notes on it."""

    def cells(content, name, names, **options):
        [table] = parts({name: content}, wanted=names.split(), **options)
        found = [row for batch in table.batches for row in batch.to_pylist()]
        keys = [f"c{table.columns.index(variable)}" for variable in names.split()]
        return [tuple(map(row.get, keys)) for row in found], table.notes

    return cells
