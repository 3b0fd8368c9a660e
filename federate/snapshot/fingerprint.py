"""Tells whether any file that a build reads has changed."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from federate.base.digests import digest_of
from federate.base.file_digests import digests_of, stamp_of
from federate.config.project import FILE_NAME, Project
from federate.config.sources import Source
from federate.ledger.models import read_models
from federate.sources.files import File, find_files, list_folder

# Even a hash of a password would let it be guessed.
_LOCATIONS = {"path", "url", "endpoint", "api", "headers"}


def input_files(project: Project) -> list[Path]:
    """federation.toml, the mappings and the sources' files."""
    sources = list(project.config.sources.values())
    files = [file.path for file in _files_of(project, sources)]
    return [project.folder / FILE_NAME, *files, *_databases_of(project, sources)]


def source_fingerprint(project: Project, name: str) -> str:
    """Of all that decides which of a source's lines gives which record."""
    source = project.config.sources[name]
    settings = source.model_dump_json(exclude=_LOCATIONS), project.config.base, project.config.prefixes
    return _digest(project, settings, _files_of(project, [source]), _databases_of(project, [source]))


def folder_fingerprint(project: Project, folder: str) -> str:
    return _digest(project, None, list_folder(project.folder, folder))


def fingerprint(project: Project) -> str:
    return with_models(inputs_fingerprint(project), read_models(project.home, project.config.learned))


def with_models(inputs: str, models: Mapping[str, bytes]) -> str:
    """Models count by their content, since the build that trains one has yet to store it."""
    return " ".join([inputs, *(hashlib.sha256(models[name]).hexdigest() for name in sorted(models))])


def inputs_fingerprint(project: Project) -> str:
    sources = list(project.config.sources.values())
    files = [
        *_files_of(project, sources),
        *list_folder(project.folder, "linksets"),
        *list_folder(project.folder, "ontologies"),
    ]
    unread: dict[str, Any] = dict.fromkeys(["hash_key", "services", "guards", "build"], True)
    settings = project.config.model_dump_json(exclude=unread | {"sources": {"__all__": _LOCATIONS}})
    # A server's address counts only through the time of the file that has it.
    edited = [stamp_of(project.folder / FILE_NAME)] * any(source.is_remote for source in sources)
    return _digest(project, (settings, edited), files, _databases_of(project, sources))


def _files_of(project: Project, sources: Sequence[Source]) -> list[File]:
    folder, redact = project.folder, project.secrets.redact
    mappings = [File(folder / path, redact(path)) for source in sources for path in source.mapping]
    return [*mappings, *(file for source in sources for file in find_files(source.path, folder, redact))]


def _databases_of(project: Project, sources: Sequence[Source]) -> list[Path]:
    databases = [path for source in sources if (path := source.sqlite_file(project.folder))]
    # SQLite's latest changes may be only in its log. A reader may leave an empty one.
    logs = [log for path in databases if (log := Path(f"{path}-wal")).exists() and log.stat().st_size]
    return [*databases, *logs]


def _digest(project: Project, settings: object, files: Sequence[File], databases: Sequence[Path] = ()) -> str:
    """A database may be large and busy, so only its size and time count."""
    contents = digests_of(project.folder, [file.path for file in files])
    stamps = [
        (path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in databases if path.exists()
    ]
    return digest_of(_version(), settings, [file.label for file in files], contents, stamps)


@cache
def _version() -> str:
    return version("federate")
