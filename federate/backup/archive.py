"""A backup's file: a zip of ledger/, with a manifest that says what it is and must hold."""

import hashlib
import json
import re
import shutil
import stat
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import TypeAdapter

from federate.errors import ConfigError, DataError, NewerFormatError
from federate.ledger.ledger import FOLDER

FORMAT = 1
MANIFEST = "federate-backup.json"
LARGEST_MANIFEST = 1 << 24  # bytes
MOST_EXPANSION = 500  # the quickest deflation, which backups use, stays well under it
_PLAIN_NAME = re.compile(r"[^/\\:\x00-\x1f]{1,255}")
_BLOCK = 1 << 20


@dataclass(frozen=True)
class Entry:
    size: int
    sha256: str
    private: bool  # only its owner could read it


@dataclass(frozen=True)
class Backup:
    time: str
    base: str
    sources: list[str]
    key_check: str | None  # tells the hash key that minted its IRIs, if one did
    key_is_outside: bool  # that key comes from `hash_key`, and so is not in the backup
    files: dict[str, Entry] = field(default_factory=dict)  # by path in ledger/


def pack(file: Path, about: Backup, files: Mapping[str, Path]) -> Backup:
    entries = {}
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, path in sorted(files.items()):
            if not _is_inside(name):
                raise DataError(f"A backup cannot hold the name {FOLDER}/{name}. Rename that file.")
            with path.open("rb") as source, archive.open(f"{FOLDER}/{name}", "w", force_zip64=True) as target:
                is_private = not path.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH)
                entries[name] = Entry(*_copy(source, target), is_private)
        backup = replace(about, files=entries)
        archive.writestr(MANIFEST, json.dumps({"format": FORMAT, **asdict(backup)}, indent=1))
    return backup


class Archive:
    """A backup whose manifest and list of contents have passed their checks."""

    def __init__(self, file: Path, archive: ZipFile) -> None:
        self.file, self._archive = file, archive
        with _damage_named(file):
            self.about = self._manifest()
            self._check_contents()

    def unpack(self, folder: Path) -> None:
        """Into a new folder."""
        folder.mkdir()
        if (size := self._size()) > (free := shutil.disk_usage(folder).free):
            raise DataError(f"{self.file} unpacks to {size:,} bytes, and the disk has {free:,} free.")
        for name, entry in self.about.files.items():
            (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600 if entry.private else 0o666, exist_ok=False)
            with (
                path.open("wb") as target,
                _damage_named(self.file),
                self._archive.open(f"{FOLDER}/{name}") as source,
            ):
                if _copy(source, target) != (entry.size, entry.sha256):
                    raise ValueError(f"{name} fails its checksum")

    def _manifest(self) -> Backup:
        for member in self._archive.infolist():
            # Other methods unpack a block of any size at once.
            if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or member.header_offset < 0:
                raise ValueError(f"{member.filename} is not packed as federate packs it")
        if MANIFEST not in self._archive.namelist():
            raise ValueError(f"it has no {MANIFEST}")
        with self._archive.open(MANIFEST) as file:
            text = file.read(LARGEST_MANIFEST + 1)
        if len(text) > LARGEST_MANIFEST:
            raise ValueError(f"{MANIFEST} is over {LARGEST_MANIFEST:,} bytes")
        try:
            stored = json.loads(text)
            if stored["format"] > FORMAT:
                raise NewerFormatError(str(self.file), stored["format"])
            return TypeAdapter(Backup).validate_python(stored)
        except (ValueError, LookupError, TypeError, RecursionError):
            raise ValueError(f"{MANIFEST} cannot be read") from None

    def _check_contents(self) -> None:
        for name in self.about.files:
            if not _is_inside(name):
                raise ValueError(f"the path {name!r} leads out of {FOLDER}/")
        listed = [(f"{FOLDER}/{name}", entry.size) for name, entry in self.about.files.items()]
        held = [(one.filename, one.file_size) for one in self._archive.infolist() if one.filename != MANIFEST]
        if sorted(listed) != sorted(held):
            raise ValueError(f"its files are not those that {MANIFEST} lists")
        if self._size() > MOST_EXPANSION * self.file.stat().st_size:
            raise ValueError(f"it would unpack to over {MOST_EXPANSION} times its size")

    def _size(self) -> int:
        return sum(entry.size for entry in self.about.files.values())


@contextmanager
def opened(file: Path) -> Iterator[Archive]:
    if not file.is_file():
        raise ConfigError(f"There is no file {file}.")
    with _damage_named(file):
        archive = ZipFile(file)
    with archive:
        yield Archive(file, archive)


def _is_inside(name: str) -> bool:
    return all(_PLAIN_NAME.fullmatch(part) and part.strip(". ") for part in name.split("/"))


def _copy(source: IO[bytes], target: IO[bytes]) -> tuple[int, str]:
    size, digest = 0, hashlib.sha256()
    while block := source.read(_BLOCK):
        size += target.write(block)
        digest.update(block)
    return size, digest.hexdigest()


@contextmanager
def _damage_named(file: Path) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        reason = str(error).rstrip(".") or "it is cut short"
        raise DataError(f"{file} is damaged, or not a backup that federate made: {reason}.") from None
