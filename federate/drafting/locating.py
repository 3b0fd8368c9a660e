"""The sources that a list of paths and URLs names."""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote, unquote

from pydantic import ValidationError

from federate.config.sources import Source
from federate.drafting.credentials import Credentials
from federate.drafting.names import free_name, source_name
from federate.drafting.plan import Place
from federate.errors import ConfigError, DataError, require_utf8
from federate.sources.addresses import Address, read_address
from federate.sources.bundles import unbundled
from federate.sources.files import File, find_files, is_documentation, is_leftover
from federate.sources.lines import LINES, text_format
from federate.sources.reading import READERS

_SQLITE = ("db", "sqlite", "sqlite3")
_TEXT = ("txt", "dat")
# The base's own IRIs start with these.
_RESERVED = ("golden", "graph", "record", "model")


@dataclass(frozen=True)
class Reading:
    """The user's settings for all the sources that they fit."""

    files: dict[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)


def checked(settings: dict[str, Any], credentials: Credentials) -> Source:
    try:
        return Source.model_validate(credentials.expanded(settings))
    except ValidationError as error:
        problem = error.errors()[0]
        key = "".join(f"{key}: " for key in problem["loc"][:1])
        raise ConfigError(key + problem["msg"].removeprefix("Value error, ")) from None


def locate(given: Sequence[str], folder: Path, reading: Reading, credentials: Credentials) -> list[Place]:
    addresses = [read_address(require_utf8(text, "file's name or URL")) for text in given]
    hosts = {address.host for address in addresses if address and address.key != "url"}
    if reading.headers and len(hosts) != 1:
        raise ConfigError(
            "Headers go to one web server, so name exactly one. Add others' in federation.toml."
        )
    places: list[Place] = []
    for text, address in zip(given, addresses, strict=True):
        if address:
            found = _remote(address, folder, reading, credentials)
        else:
            found = _local(text, folder, reading, credentials)
        places += [p for p in found if not any(p.settings == q.settings for q in places)]
    taken = set(_RESERVED)
    for place in places:
        place.name = free_name(source_name(place.name), taken, "-")
        taken.add(place.name.lower())
    return places


def _remote(address: Address, folder: Path, reading: Reading, credentials: Credentials) -> list[Place]:
    if address.key != "url":
        return [_web(address, reading, credentials)]
    url = address.url
    if found := re.fullmatch(r"(sqlite[\w+]*:///)([^?]+)", url):
        url = found[1] + quote(_from(folder, unquote(found[2])), safe="/${}")
    name = source_name(PurePath(url.partition("?")[0].rpartition("@")[2]).stem)
    return _database(name, credentials.hidden_in_url(url, name), address.table, folder, credentials)


def _database(name: str, url: str, table: str, folder: Path, credentials: Credentials) -> list[Place]:
    from federate.drafting.catalogue import tables_of

    return tables_of(name, checked({"url": url, "table": table or "any"}, credentials), url, table, folder)


def _web(address: Address, reading: Reading, credentials: Credentials) -> Place:
    from federate.drafting.paging import paging_of

    path, is_endpoint = address.path, address.key == "endpoint"
    labels = [
        label for label in re.findall(r"[a-z][\w-]*", address.host.lower()) if label not in ("www", "api")
    ]
    name = source_name(path.stem if path.stem and not is_endpoint else next(iter(labels), "web"))
    settings: dict[str, Any] = {address.key: credentials.hidden_in_url(address.url, name)}
    if headers := {
        key: credentials.hidden_in_header(key, value, name) for key, value in reading.headers.items()
    }:
        settings["headers"] = headers
    if not is_endpoint:
        settings |= {key: value for key, value in reading.files.items() if key == "rows"}
        if paging := paging_of(name, checked(settings, credentials)):
            settings["paging"] = paging
    return Place(name, settings)


def _from(folder: Path, path: str) -> str:
    """The path as federation.toml has it: relative, unless the file lies far from the folder."""
    whole = Path(path).absolute()
    whole = whole.parent.resolve() / whole.name
    if whole.anchor != folder.anchor or (relative := os.path.relpath(whole, folder)).count("..") > 2:
        return whole.as_posix()
    return Path(relative).as_posix()


def _local(text: str, folder: Path, reading: Reading, credentials: Credentials) -> list[Place]:
    if "${" in text:
        raise ConfigError(f"{text}: federation.toml would read ${{ as a variable. Name the file without it.")
    try:
        names = _listed(Path(text)) if Path(text).is_dir() else [text]
    except OSError as error:
        raise DataError(f"{text}: cannot read it: {error.strerror}.") from None
    except ValueError:
        raise ConfigError("A file's name cannot hold a NUL character.") from None
    if not names:
        raise DataError(f"{text}: the folder holds no file that can be read.")
    # A numbered piece stands for all of them.
    patterns = [
        glob.escape(name[:-3]) + "[0-9]" * 3 if re.search(r"\.\d{3}$", name) else name for name in names
    ]
    places = []
    for file in unbundled(find_files(patterns, Path(), str), None):
        path = _from(folder, str(file.path))
        if file.extension in _SQLITE and not file.member:
            places += _database(file.stem, f"sqlite:///{quote(path)}", "", folder, credentials)
            continue
        settings: dict[str, Any] = {"path": glob.escape(path) + ".[0-9][0-9][0-9]" if file.pieces else path}
        if file.member:
            settings["members"] = glob.escape(file.member)
        places += _tables_in(file, settings, reading.files, credentials)
    return places


def _listed(folder: Path) -> list[str]:
    return [
        str(path)
        for path in sorted(folder.iterdir())
        if path.is_file() and not is_leftover(path.name) and not is_documentation(path.name)
        if File(path, "").extension in (*READERS, *_SQLITE, "zip") or re.fullmatch(r"\.\d{3}", path.suffix)
    ]


def _tables_in(
    file: File, settings: dict[str, Any], chosen: dict[str, Any], credentials: Credentials
) -> Iterator[Place]:
    format = file.extension
    if format in ("xlsx", "xlsm"):
        from federate.sources.xlsx_sheets import read_sheets

        settings |= {key: chosen[key] for key in chosen.keys() & {"header"}}
        sheets = [sheet.name for sheet in read_sheets(file, None) if next(sheet.rows(), None)]
        for sheet in sheets if sheets[1:] else ():
            yield Place(sheet, settings | {"sheet": sheet})
        if sheets[1:]:
            return
    elif format in ("csv", "tsv", "tab", *_TEXT):
        settings |= {key: value for key, value in chosen.items() if key != "rows"}
        found, _ = text_format(file, checked(settings, credentials))
        if found == LINES:
            # No text has this separator, so each line is one cell.
            settings |= {"format": "csv", "delimiter": "\x1f", "header": False}
        elif found != format:
            settings["format"] = found
    elif format not in READERS:
        known = ", ".join([*READERS, *_TEXT, *_SQLITE])
        raise ConfigError(f"{file.label}: the extension is not one that can be read ({known}).")
    elif format != "parquet":
        fitting = ("rows", "encoding") if format in ("json", "jsonl", "ndjson", "xml") else ("encoding",)
        settings |= {key: value for key, value in chosen.items() if key in fitting}
    yield Place(file.stem, settings)
