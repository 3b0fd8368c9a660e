"""Finding files and opening them."""

import glob
import gzip
import io
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from federate.disk import extension_of
from federate.errors import DataError

GZIP_SIGNATURE = b"\x1f\x8b"


@dataclass(frozen=True)
class File:
    path: Path
    label: str  # the only name that a message may show: the path can hold secrets

    @property
    def extension(self) -> str:
        return extension_of(self.path)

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


def find_files(patterns: Iterable[str], folder: Path, redact: Callable[[str], str]) -> list[File]:
    """Each file that the paths and globs name, once."""
    files: dict[Path, File] = {}
    labels: set[str] = set()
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
        for name in names:
            label = _label(name, pattern, redact)
            if label in labels:
                label += f" (file {len(files) + 1})"
            labels.add(label)
            files.setdefault(folder / name, File(folder / name, label))
    return list(files.values())


def _label(name: str, pattern: str, redact: Callable[[str], str]) -> str:
    """Where a secret holds a wildcard, `redact` cannot recognise it in the name that it matched."""
    shown = redact(pattern)
    is_pattern_hidden = shown != pattern and (redact(name) == name or not glob.has_magic(shown))
    return shown if is_pattern_hidden else redact(name)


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
