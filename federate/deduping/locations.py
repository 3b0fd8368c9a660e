"""What a path, a URL or a federation's source names."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from federate.config.sources import FileSettings, Source
from federate.deduping.options import Options, refusal
from federate.deduping.wording import as_options, errors_in
from federate.errors import ConfigError, choices, require_utf8
from federate.sources.addresses import Address, read_address
from federate.sources.bundles import unbundled
from federate.sources.files import File, find_files


@dataclass(frozen=True)
class Location:
    """One table: a file, a member of an archive, or a remote source."""

    name: str
    source: Source
    folder: Path
    file: File | None = None
    wording: Callable[[str], str] = as_options  # for messages about it

    @property
    def paths(self) -> list[Path]:
        """The files that it reads."""
        if self.file:
            return list(self.file.pieces or [self.file.path])
        return [path for path in [self.source.sqlite_file(self.folder)] if path]


def locate(given: str | os.PathLike[str], options: Options, folder: Path) -> list[Location]:
    """A pattern or an archive can name several."""
    if isinstance(given, str) and (address := read_address(given)):
        require_utf8(given, "URL")
        return [_remote(address, options, folder)]
    settings = options.model_dump(include=set(FileSettings.model_fields))
    source = _source(
        path=[require_utf8(os.fspath(given), "file's name")], format=options.input_format, **settings
    )
    with errors_in(as_options):
        return [Location(file.stem, source, folder, file) for file in _files(source, folder)]


def locate_source(name: str, folder: Path) -> list[Location]:
    """A source of the federation in the folder, with all its settings."""
    from federate.config.project import Project

    project = Project.load(folder)
    sources, redact = project.config.sources, project.secrets.redact
    if name not in sources:
        raise ConfigError(f"There is no source '{name}'.{choices(name, sources, 'sources')}")
    files = _files(sources[name], folder, redact)
    if files[1:]:
        return [Location(redact(file.stem), sources[name], folder, file, redact) for file in files]
    return [Location(name, sources[name], folder, files[0] if files else None, redact)]


def _files(source: Source, folder: Path, redact: Callable[[str], str] = str) -> list[File]:
    return list(unbundled(find_files(source.path, folder, redact), source.members))


def _remote(address: Address, options: Options, folder: Path) -> Location:
    if address.key == "url":
        if not address.table:
            raise ConfigError("End a database's URL with its table, as in sqlite:///crm.db#customers.")
        return Location(address.table, _source(url=address.url, table=address.table), folder)
    host = re.sub(r":\d+$", "", address.host).lower() or "web"
    if address.key == "endpoint":
        return Location(host, _source(endpoint=address.url), folder)
    return Location(address.path.stem or host, _source(api=address.url, rows=options.rows), folder)


def _source(**settings: Any) -> Source:
    try:
        return Source.model_validate({name: value for name, value in settings.items() if value is not None})
    except ValidationError as error:
        raise refusal(error) from None
