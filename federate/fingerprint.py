"""Tells whether any file that a build reads has changed."""

import hashlib
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from federate.config.project import FILE_NAME, Project
from federate.config.sources import Source
from federate.ledger.models import read_models
from federate.sources.files import find_files, list_folder

# Even a hash of a password would let it be guessed.
_LOCATIONS = {"path", "url", "endpoint", "api", "headers"}


def input_files(project: Project) -> list[Path]:
    """federation.toml, the mappings and the sources' files."""
    return [project.folder / FILE_NAME, *_files_of(project, list(project.config.sources.values()))]


def source_fingerprint(project: Project, name: str) -> str:
    """Of all that decides which of a source's lines gives which record."""
    source = project.config.sources[name]
    settings = source.model_dump_json(exclude=_LOCATIONS), project.config.base, project.config.prefixes
    return _digest(settings, _files_of(project, [source]))


def _files_of(project: Project, sources: Sequence[Source]) -> list[Path]:
    folder = project.folder
    files = [file for source in sources for file in find_files(source.path, folder, project.secrets.redact)]
    mappings = [folder / path for source in sources for path in source.mapping]
    databases = [path for source in sources if (path := source.sqlite_file(folder))]
    # SQLite's latest changes may be only in its log. A reader may leave an empty one.
    logs = [log for path in databases if (log := Path(f"{path}-wal")).exists() and log.stat().st_size]
    return [*mappings, *(file.path for file in files), *databases, *logs]


def fingerprint(project: Project) -> str:
    return with_models(inputs_fingerprint(project), read_models(project.folder, project.config.learned))


def with_models(inputs: str, models: Mapping[str, bytes]) -> str:
    """Models count by their content, since the build that trains one has yet to store it."""
    return " ".join([inputs, *(hashlib.sha256(models[name]).hexdigest() for name in sorted(models))])


def inputs_fingerprint(project: Project) -> str:
    listed = [*list_folder(project.folder, "linksets"), *list_folder(project.folder, "ontologies")]
    paths = [*input_files(project), *(file.path for file in listed)]
    settings = project.config.model_dump_json(
        exclude={"hash_key": True, "services": True, "sources": {"__all__": _LOCATIONS}}
    )
    return _digest(settings, paths)


def _digest(settings: object, paths: Sequence[Path]) -> str:
    stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.exists()]
    return hashlib.sha256(repr((version("federate"), settings, stamps)).encode()).hexdigest()
