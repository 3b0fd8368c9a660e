import gzip
from pathlib import Path

import pytest
from pydantic import ValidationError

from federate.config.sources import Source
from federate.errors import ConfigError, DataError
from federate.sources import text

CSV = "id,name\n1,José\n"
PACKED = gzip.compress(CSV.encode())


def test_a_glob_is_sorted_and_names_each_file_once(parts):
    files = dict.fromkeys(["in/b.csv", "in/deep/c.csv", "in/a.csv", "in/~$a.csv", "in/.a.csv"], CSV)
    found = parts(files, path=["in/b.csv", "in/**/*"])
    assert [part.label for part in found] == ["in/b.csv", "in/a.csv", "in/deep/c.csv"]


def test_a_real_name_is_not_a_glob(parts):
    assert [part.label for part in parts({"g[1].csv": CSV, "g1.csv": CSV}, path="g[1].csv")] == ["g[1].csv"]


def test_an_absolute_glob(parts, tmp_path):
    assert [part.label for part in parts({"a.csv": CSV}, path=f"{tmp_path}/*.csv")] == [f"{tmp_path}/a.csv"]


@pytest.mark.parametrize("path", ["absent.csv", "absent/*.csv"])
def test_a_path_that_matches_nothing(parts, path):
    with pytest.raises(DataError, match=r"^absent.*: no such file"):
        parts({}, path=path)


@pytest.mark.parametrize(
    ("path", "secret", "labels"),
    [
        ("s3cret/*.csv", "s3cret", ["${X}/a.csv", "${X}/b.csv"]),
        ("s3cret/*.csv", "s3cret/*.csv", ["${X}", "${X} (file 2)"]),
    ],
)
def test_labels_hide_secrets(parts, path, secret, labels):
    files = {"s3cret/a.csv": CSV, "s3cret/b.csv": CSV}
    found = parts(files, path=path, redact=lambda name: name.replace(secret, "${X}"))
    assert [part.label for part in found] == labels


def test_messages_hide_secrets(read):
    with pytest.raises(DataError, match=r"^\$\{X\}\.csv\.gz: the gzip data is damaged"):
        read(b"junk", "s3cret.csv.gz", redact=lambda name: name.replace("s3cret", "${X}"))


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("A.CSV", CSV, {}),
        ("a.Csv.GZ", PACKED, {}),
        ("packed.csv", PACKED, {}),
        ("a.txt", CSV, {"format": "CSV"}),
        ("a.ttl", CSV, {"format": "csv"}),
    ],
)
def test_the_reader_follows_extension_or_format(read, name, content, options):
    assert read(content, name, **options)[1] == [(2, "1", "José")]


def test_unknown_extension_or_format(read):
    with pytest.raises(ConfigError, match=r"a\.dat: the extension .* set the source's `format`"):
        read(CSV, "a.dat")
    with pytest.raises(ConfigError, match="unknown format 'cvs'"):
        read(CSV, format="cvs")


@pytest.mark.parametrize("option", [{"delimiter": ";;"}, {"delimiter": '"'}, {"encoding": "rot13"}])
def test_impossible_options(option):
    with pytest.raises(ValidationError, match=next(iter(option))):
        Source(path="a.csv", **option)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv.gz", PACKED[:-9], "gzip data is damaged"),
        ("a.csv.gz", PACKED[:10] + b"\xff" * 20, "gzip data is damaged"),
        ("a.csv", b"PK\x03\x04\x14\0", "Excel workbook"),
        ("a.csv", bytes(range(256)), "not text"),
        ("a.ttl", bytes(range(256)), "not text"),
        ("a.csv", "id,name\n".encode("utf-16-le"), "line 1: .*UTF-16 without a byte-order mark"),
    ],
)
def test_files_that_are_not_text(read, name, content, cause):
    with pytest.raises(DataError, match=cause):
        read(content, name)


@pytest.mark.parametrize("name", ["data", "data.csv"])
def test_a_folder(parts, name):
    with pytest.raises(DataError, match="this is a folder"):
        parts({f"{name}/a.csv": CSV}, path=name)


def test_a_file_that_may_not_be_read(parts, tmp_path, monkeypatch):
    def refuse(path, _mode):
        raise PermissionError(13, "Permission denied", str(path))

    (tmp_path / "a.csv").touch()
    with monkeypatch.context() as patch, pytest.raises(DataError, match=r"^a\.csv: .*Permission denied\.$"):
        patch.setattr(Path, "open", refuse)
        parts({}, path="a.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["José", "½", "£5;-;$#@", "“Šimek”"])
def test_encodings(read, encoding, name):
    table, rows = read(f"id,name\n1,{name}\n".encode(encoding))
    assert (table.columns, rows) == (["id", "name"], [(2, "1", name)])
    assert table.notes == (["people.csv: not UTF-8, so read as Windows-1252"] if encoding == "cp1252" else [])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("padding", range(4))
def test_the_only_accents_come_late_and_straddle_the_sample(read, encoding, padding):
    name = "x" * (3 * text.SAMPLE_BYTES - 20 + padding) + "€" * 20
    assert read(f"id,name\n1,{name}\n".encode(encoding))[1] == [(2, "1", name)]


def test_a_stated_encoding(read):
    assert read("id,name\n1,Łukasz\n".encode("cp1250"), encoding="windows-1250")[1] == [(2, "1", "Łukasz")]
    with pytest.raises(DataError, match="line 2: this line is not valid utf-8"):
        read(CSV.encode("cp1252"), encoding="utf-8")
