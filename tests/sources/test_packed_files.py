import bz2
import gzip
import io
import lzma
import zipfile
from functools import partial

import pyarrow as pa
import pytest

from federate.errors import ConfigError, DataError
from federate.sources import unpacking

CSV = "id,name\n1,José\n".encode()
ZSTD = partial(pa.compress, codec="zstd", asbytes=True)
PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": ZSTD}


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


@pytest.mark.parametrize("extension", PACKERS)
def test_streams_end_to_end_under_any_name(read, extension):
    content = PACKERS[extension](CSV) + PACKERS[extension](b"2,Bo\n")
    for name in ("a.csv", f"a.csv.{extension.upper()}"):
        assert read(content, name)[1] == [(2, "1", "José"), (3, "2", "Bo")]


@pytest.mark.parametrize("extension", [*PACKERS, "zip"])
def test_damage_and_bombs(read, monkeypatch, extension):
    pack, name = PACKERS.get(extension, lambda data: zipped({"a.csv": data})), f"a.csv.{extension}"
    for content in (pack(CSV)[:-5], b"junk" * 9):
        with pytest.raises(DataError, match="damaged or cut short"):
            read(content, name)
    monkeypatch.setattr(unpacking, "ALWAYS_ALLOWED_BYTES", 1000)
    with pytest.raises(DataError, match="limit of 200 times its size"):
        read(pack(CSV + b"\n" * 10**6), name)


def test_an_archive_is_read_like_a_folder(parts):
    files = {
        "x/b.csv.gz": gzip.compress(CSV),
        "readmes.json": '[{"id": 1}]',
        "__MACOSX/._a.json": "",
        "README.txt": "",
    }
    found = parts({"all.zip": zipped(files)})
    assert [(part.label, len(next(part.batches))) for part in found] == [
        ("all.zip/readmes.json", 1),
        ("all.zip/x/b.csv.gz", 1),
    ]


def test_choosing_members(parts):
    files = {"all.zip": zipped({"x/a.csv": CSV, "terms.txt": ""})}
    assert [part.label for part in parts(files, members="*.csv")] == ["all.zip/x/a.csv"]
    with pytest.raises(ConfigError, match=r"all\.zip/terms\.txt: .*set `members`"):
        parts(files)
    with pytest.raises(DataError, match=r"matches `members`.*It has: terms\.txt, x/a\.csv"):
        parts(files, members="*.tsv")


def test_an_archive_in_pieces(parts):
    content = zipped({"a.csv": CSV})
    [part] = parts({"a.zip.002": content[9:], "a.zip.001": content[:9]})
    assert (part.label, part.columns) == ("a.zip/a.csv", ["id", "name"])


@pytest.mark.parametrize(
    ("numbers", "path", "missing"), [("13", "a.csv.*", 2), ("23", "a.csv.*", 1), ("12", "a.csv.001", 2)]
)
def test_a_missing_piece(parts, numbers, path, missing):
    with pytest.raises(DataError, match=f"the piece .00{missing} is missing"):
        parts({f"a.csv.00{number}": CSV for number in numbers}, path=path)


def test_what_spark_leaves_beside_its_parts(parts):
    files = {"out/part-0.csv": CSV, "out/_SUCCESS": "", "out/.part-0.csv.crc": ""}
    assert [part.label for part in parts(files, path="out/*")] == ["out/part-0.csv"]


@pytest.mark.parametrize("extension", PACKERS)
def test_a_damaged_later_stream(read, extension):
    pack = PACKERS[extension]
    with pytest.raises(DataError, match="damaged or cut short"):
        read(pack(CSV) + b"?" + pack(b"2,Bo\n")[1:], f"a.csv.{extension}")


@pytest.mark.parametrize("extension", ["bz2", "xz"])
def test_padded_streams_in_small_steps(read, monkeypatch, extension):
    monkeypatch.setattr(unpacking, "STEP_BYTES", 3)
    pack = PACKERS[extension]
    content = pack(CSV) + bytes(8) + pack(b"2,Bo\n" * 30_000) + bytes(8)
    assert len(read(content, f"a.csv.{extension}")[1]) == 30_001


def test_pieces_that_each_have_a_header(parts):
    with pytest.raises(DataError, match="every piece starts with the same line"):
        parts({"a.csv.001": CSV, "a.csv.002": "id,name\n2,Bo\n"})
