import pytest

from federate.linksets import LINKS, read_linksets


@pytest.fixture
def links(tmp_path):
    """Writes files into linksets/, and gives the rows that are read from them."""

    def links(files):
        for name, content in files.items():
            path = tmp_path / "linksets" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = read_linksets(tmp_path, {"ex": "http://e/"}, "http://base/")
        assert table.schema == LINKS
        return [tuple(row.values()) for row in table.to_pylist()]

    return links
