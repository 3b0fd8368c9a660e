"""Tells whether anything that a build reads has changed."""

import hashlib
from importlib.metadata import version

from federate.config.project import FILE_NAME, Project
from federate.sources.files import find_files, list_folder


def fingerprint(project: Project) -> str:
    folder, sources = project.folder, project.config.sources.values()
    files = [file for source in sources for file in find_files(source.path, folder, project.secrets.redact)]
    files += [*list_folder(folder, "linksets"), *list_folder(folder, "ontologies")]
    paths = [folder / FILE_NAME, *(folder / path for source in sources for path in source.mapping)]
    paths += [file.path for file in files]
    stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.exists()]
    settings = project.config.model_dump_json(exclude={"hash_key": True, "sources": {"__all__": {"path"}}})
    return hashlib.sha256(repr((version("federate"), settings, stamps)).encode()).hexdigest()
