"""Writes that a crash leaves either undone or complete."""

import errno
import gzip
import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

from federate.errors import ConfigError, DataError

DOUBLE_EXTENSIONS = {".sssom.tsv": "sssom", ".alignment.rdf": "alignment", ".alignment.xml": "alignment"}


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block succeeds."""
    with _draft(path) as draft:
        if mode or path.exists():
            draft.touch(stat.S_IMODE(mode or path.stat().st_mode) | stat.S_IWUSR)
        yield draft
        draft.replace(path)


def format_of(output: str | os.PathLike[str] | BinaryIO) -> str | None:
    if not isinstance(output, str | os.PathLike):
        return None
    return DOUBLE_EXTENSIONS.get("".join(_unpacked(output).suffixes[-2:])) or extension_of(output) or None


def extension_of(path: str | os.PathLike[str]) -> str:
    return _unpacked(path).suffix[1:]


def _unpacked(path: str | os.PathLike[str]) -> Path:
    return Path(Path(path).name.lower().removesuffix(".gz"))


def write_out(output: str | os.PathLike[str] | BinaryIO, chunks: Iterable[bytes]) -> None:
    """Writes to a stream, or to a file that appears only when it is whole."""
    if not isinstance(output, str | os.PathLike):
        output.writelines(chunks)
        return
    path = Path(output)
    is_device = path.exists() and not path.is_file()
    try:
        with (
            nullcontext(path) if is_device else replacing(path.resolve()) as draft,
            gzip.open(draft, "wb", 4) if path.suffix.lower() == ".gz" else draft.open("wb") as file,
        ):
            file.writelines(chunks)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError) as error:
        raise ConfigError(f"Cannot write {output}: {error.strerror}.") from None


def write_new(path: Path, text: str) -> None:
    """Creates a file that only its owner can read, unless another process has just done so."""
    with _room_for(path), _draft(path) as draft, suppress(FileExistsError):
        draft.touch(0o600)
        draft.write_text(text, encoding="utf-8")
        sync(draft)
        path.hardlink_to(draft)
    sync(path.parent)


def private_folder(folder: Path) -> None:
    """Creates a folder that git leaves out, since it will hold personal data."""
    ignoring = folder / ".gitignore"
    # A full disk or a crash may have left it empty.
    if not folder.is_dir() or (ignoring.is_file() and not ignoring.stat().st_size):
        with _room_for(folder):
            folder.mkdir(exist_ok=True)
            ignoring.write_text("*\n")
        sync(folder.parent)


def sync(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _room_for(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise DataError(f"Cannot write {path}. Is the disk full? {error.strerror}.") from None
        raise


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)
