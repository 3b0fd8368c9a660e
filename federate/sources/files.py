"""Finding a source's files, and opening them as text."""

import glob
import gzip
import io
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from federate.errors import DataError

BLOCK_CHARACTERS = 1 << 22
SAMPLE_BYTES = 1 << 16
GZIP_SIGNATURE = b"\x1f\x8b"
BINARY_SIGNATURES = {
    b"PK\x03\x04": "a zip archive or an Excel workbook",
    b"\xd0\xcf\x11\xe0": "an Excel 97-2003 workbook",
    b"PAR1\x15": "a Parquet file",
    b"SQLite format 3\0": "a SQLite database",
    b"%PDF-": "a PDF document",
}
ENCODING_REMEDY = "Save it as UTF-8 text, or set the source's `encoding`."


@dataclass(frozen=True)
class File:
    path: Path
    label: str  # the only name that a message may show: the path can hold secrets

    @property
    def extension(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")

    def error(self, problem: str, line: int | None = None, column: int | None = None) -> DataError:
        place = self.label + (f", line {line}" if line else "") + (f", column {column}" if column else "")
        return DataError(f"{place}: {problem}")

    @contextmanager
    def open(self) -> Iterator[io.BufferedIOBase]:
        """The file's bytes, unpacked if need be. Any failure to read them is a DataError."""
        try:
            with self.path.open("rb") as stream:
                is_packed = self.path.suffix.lower() == ".gz" or stream.peek(2).startswith(GZIP_SIGNATURE)
                yield gzip.GzipFile(fileobj=stream) if is_packed else stream
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise self.error("the gzip data is damaged or cut short. Fetch the file again.") from None
        except IsADirectoryError:
            raise self.error("this is a folder. Name a file, or a pattern such as folder/*.csv.") from None
        except OSError as error:
            raise self.error(f"cannot read the file: {error.strerror}.") from None


@dataclass(frozen=True)
class Block:
    """Whole lines of a file, in UTF-8."""

    data: bytes
    line: int  # the number of the first


def find_files(patterns: Iterable[str], folder: Path, redact: Callable[[str], str]) -> list[File]:
    """Each file that the paths and globs name, once."""
    files: dict[Path, File] = {}
    for pattern in patterns:
        # The first glob is the name taken literally. Path.glob would refuse an absolute pattern.
        names = glob.glob(glob.escape(pattern), root_dir=folder) or sorted(  # noqa: PTH207
            name
            for name in glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
            if not (folder / name).is_dir() and not _is_leftover(Path(name).name)
        )
        if not names:
            raise DataError(
                f"{redact(pattern)}: no such file. Check `path`, which is relative to federation.toml."
            )
        for position, name in enumerate(names, 1):
            label = redact(name)
            if name != pattern and label == name and redact(pattern) != pattern:
                # The secret held the wildcard, so `redact` cannot recognise it in the file's name.
                label = f"{redact(pattern)} (file {position})"
            files.setdefault(folder / name, File(folder / name, label))
    return list(files.values())


def list_folder(folder: Path, name: str) -> list[File]:
    """The files anywhere under folder/name, sorted, without hidden files, backups and documentation."""
    path = folder / name
    try:
        entries = sorted(entry.name for entry in path.iterdir()) if path.exists() else []
    except OSError as error:
        raise DataError(f"{name}: cannot read the folder: {error.strerror}.") from None
    files = []
    for entry in entries:
        if _is_leftover(entry) or entry.lower().startswith("readme") or entry.lower().endswith(".md"):
            continue
        label = f"{name}/{entry}"
        files += list_folder(folder, label) if (path / entry).is_dir() else [File(path / entry, label)]
    return files


def _is_leftover(name: str) -> bool:
    """Whether an editor or a file manager left this behind."""
    return name.startswith((".", "~$")) or name.lower().endswith(
        ("~", "#", ".bak", ".orig", ".swp", "thumbs.db", "desktop.ini")
    )


def detect_encoding(file: File) -> str:
    import charset_normalizer

    # These settings turn off its judgement of the prose, which misreads short files full of symbols.
    match = charset_normalizer.from_bytes(
        _telling_sample(file),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
        steps=1,
        chunk_size=1,
        threshold=100,
    ).best()
    if match is None:
        raise file.error(f"this is not text in UTF-8, UTF-16 or Windows-1252. {ENCODING_REMEDY}")
    return match.encoding


def _telling_sample(file: File) -> bytes:
    """The first stretch that is not plain ASCII, cut between characters."""
    with file.open() as stream:
        sample = stream.read(SAMPLE_BYTES)
        for signature, kind in BINARY_SIGNATURES.items():
            if sample.startswith(signature):
                raise file.error(f"this is {kind}, not text. Export its data as CSV.")
        while sample and sample.isascii():
            sample = stream.read(SAMPLE_BYTES)
        tail = bytearray(sample[-2:])
        while not tail[-2:].isascii() and (more := stream.read(2)):
            tail += more
        return sample[:-2] + tail


def read_blocks(file: File, encoding: str) -> Iterator[Block]:
    """The file's text, without a byte-order mark."""
    line = 1
    with (
        file.open() as stream,
        io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="") as reader,  # type: ignore[type-var]
    ):
        try:
            while text := reader.read(BLOCK_CHARACTERS):
                text += reader.readline()
                data = (text.lstrip("\ufeff") if line == 1 else text).encode()
                yield Block(data, line)
                line += count_line_ends(data)
        except UnicodeEncodeError as error:
            # Undecodable bytes were escaped on the way in, so that their line can be told here.
            line += count_line_ends(error.object[: error.start].encode())
            raise file.error(f"this line is not valid {encoding}. {ENCODING_REMEDY}", line) from None
        except UnicodeError:
            raise file.error(f"the file is not valid {encoding}. {ENCODING_REMEDY}") from None


def count_line_ends(data: bytes) -> int:
    lone_returns = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
    return data.count(b"\n") + lone_returns
