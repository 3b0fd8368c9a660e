"""Finding files and opening them."""

import glob
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath

from federate.errors import DataError
from federate.sources.unpacking import (
    DAMAGE,
    MAX_GROWTH,
    PACKINGS,
    ZIP_DAMAGE,
    Joined,
    most_unpacked_bytes,
    packing_of,
    seekable,
)

BUFFER_BYTES = 1 << 16


@dataclass(frozen=True)
class File:
    path: Path
    label: str  # the only name that a message may show: the path can hold secrets
    pieces: tuple[Path, ...] = ()  # what to read in place of `path`, one after another
    member: str | None = None  # the name to read, where `path` is a zip archive

    @property
    def extension(self) -> str:
        """Of what it holds, once unpacked."""
        return self._unpacked_name.suffix[1:].lower()

    @property
    def stem(self) -> str:
        return self._unpacked_name.stem

    @cached_property
    def stored_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.pieces or [self.path])

    @property
    def _unpacked_name(self) -> PurePath:
        name = PurePath(self.member or self.path.name)
        return name.with_suffix("") if name.suffix.lower() in PACKINGS else name

    def error(self, problem: str, line: int | None = None, column: int | None = None) -> DataError:
        place = self.label + (f", line {line}" if line else "") + (f", column {column}" if column else "")
        return DataError(f"{place}: {problem}")

    @contextmanager
    def open(self) -> Iterator[io.BufferedIOBase]:
        """The file's bytes, unpacked if need be. Any failure to read them is a DataError."""
        with self._open_member(self.member) if self.member else self.open_stored() as stream:
            packing = packing_of(PurePath(self.member or self.path).suffix.lower(), stream.peek(10))
            if packing is None:
                yield stream
                return
            with self._reporting_damage(packing.name, DAMAGE):
                yield self._limited(packing.open(stream))

    @contextmanager
    def open_zip(self) -> Iterator[zipfile.ZipFile]:
        with (
            self.open_stored() as stream,
            self._reporting_damage("zip", ZIP_DAMAGE),
            zipfile.ZipFile(seekable(stream)) as archive,
        ):
            yield archive

    def limit_growth(self, unpacked_bytes: int) -> None:
        if unpacked_bytes > most_unpacked_bytes(self.stored_bytes):
            raise self.error(
                f"it unpacks to more than the limit of {MAX_GROWTH} times its size. "
                "If you trust it, unpack it first."
            )

    @contextmanager
    def open_stored(self) -> Iterator[io.BufferedReader]:
        """The bytes as they lie on disk."""
        try:
            with ExitStack() as stack:
                streams = (stack.enter_context(path.open("rb")) for path in self.pieces or [self.path])
                yield io.BufferedReader(Joined(streams), BUFFER_BYTES) if self.pieces else next(streams)
        except IsADirectoryError:
            raise self.error("this is a folder. Name a file, or a pattern such as folder/*.csv.") from None
        except OSError as error:
            raise self.error(f"cannot read the file: {error.strerror}.") from None

    @contextmanager
    def _open_member(self, name: str) -> Iterator[io.BufferedReader]:
        with self.open_zip() as archive:
            try:
                member = archive.open(name)
            except RuntimeError:
                raise self.error(
                    "it has a password, or is packed in an unusual way. Unpack it first."
                ) from None
            with member:
                yield self._limited(member)

    def _limited(self, stream: object) -> io.BufferedReader:
        return io.BufferedReader(Joined([stream], self.limit_growth), BUFFER_BYTES)

    @contextmanager
    def _reporting_damage(self, packing: str, signs: tuple[type[Exception], ...]) -> Iterator[None]:
        try:
            yield
        except signs:
            raise self.error(f"the {packing} data is damaged or cut short. Fetch the file again.") from None


def find_files(patterns: Iterable[str], folder: Path, redact: Callable[[str], str]) -> list[File]:
    """Each file that the paths and globs name, once."""
    files: dict[Path, File] = {}
    labels: set[str] = set()
    for pattern in patterns:
        # The first glob is the name taken literally. Path.glob would refuse an absolute pattern.
        names = glob.glob(glob.escape(pattern), root_dir=folder) or sorted(  # noqa: PTH207
            name
            for name in glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
            if not (folder / name).is_dir() and not is_leftover(Path(name).name)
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
        if is_leftover(entry) or is_documentation(entry):
            continue
        label = f"{name}/{entry}"
        files += list_folder(folder, label) if (path / entry).is_dir() else [File(path / entry, label)]
    return files


def is_documentation(name: str) -> bool:
    return bool(re.match("readme(?![a-z])", name.lower())) or name.lower().endswith(".md")


def is_leftover(name: str) -> bool:
    """Whether an editor, a file manager or Spark left this behind."""
    return name.startswith((".", "~$", "_SUCCESS")) or name.lower().endswith(
        ("~", "#", ".bak", ".orig", ".swp", "thumbs.db", "desktop.ini")
    )
