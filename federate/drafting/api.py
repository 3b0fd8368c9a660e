"""The outline of a draft: locate, read, profile and write."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from federate.config.project import FILE_NAME
from federate.drafting.credentials import Credentials
from federate.drafting.graph_mappings import graph_mapping
from federate.drafting.locating import Reading, locate
from federate.drafting.names import free_name
from federate.drafting.ontology import ontology
from federate.drafting.plan import Class, Place, Records
from federate.drafting.prefixes import Prefixes
from federate.drafting.profiling import profile
from federate.drafting.reading import read_place
from federate.drafting.settings import federation_toml
from federate.drafting.table_mappings import table_mapping
from federate.errors import ConfigError, DataError, FederateError, require_utf8
from federate.rdf.terms import is_iri

Location = str | os.PathLike[str]
# The readers speak of keys in federation.toml, which does not exist yet.
_REWORDINGS = {
    r" Check `(path|url)`, which is relative to federation\.toml\.": "",
    r"the source's `(rows|encoding|delimiter|header)`": r"the option `\1`",
    r"federation\.toml reads": "An argument reads",
}


@dataclass(frozen=True)
class Profile:
    """One table, or one class of a graph."""

    source: str
    records: int
    class_name: str
    key: str | None
    # The property of each column, and the source that some columns refer to.
    properties: dict[str, str]
    references: dict[str, str]
    is_matched: bool


@dataclass(frozen=True)
class Draft:
    folder: Path
    files: list[str]
    profiles: list[Profile]
    # The environment variables to set before a build, and what each must hold.
    variables: dict[str, str]
    notes: list[str]


def init(
    sources: Location | Iterable[Location],
    folder: Location = ".",
    *,
    base: str = "https://example.org/",
    encoding: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    rows: str | None = None,
    http_headers: Mapping[str, str] | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Draft:
    """Drafts a federation of these files, folders and URLs in the folder. It overwrites nothing."""
    given = [os.fspath(one) for one in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
    home = Path(folder).resolve()
    _check(given, home, base)
    chosen = {"encoding": encoding, "delimiter": delimiter, "header": header, "rows": rows}
    reading = Reading({key: value for key, value in chosen.items() if value is not None}, http_headers or {})
    credentials, notes, model = Credentials(), list[str](), f"{base}model/"
    # Paths are relative to the folder, and ".." leads nowhere from one that is not there.
    made = _make(home)
    try:
        places, everything = _read(
            locate(given, home, reading, credentials), home, base, credentials, notes, progress
        )
        progress("Profiling")
        classes, prefixes = profile(everything, model), Prefixes(model)
        files = _texts(home, base, places, classes, credentials, prefixes)
        _write(home, files)
    except BaseException as error:
        for path in made:
            with suppress(OSError):
                path.rmdir()
        if isinstance(error, FederateError):
            error.args = (credentials.secrets.redact(_reworded(str(error))),)
        raise
    profiles = [_profile(records, found, prefixes) for found in classes for records in found.members]
    notes = [credentials.secrets.redact(note) for note in notes]
    return Draft(home, sorted(files), profiles, credentials.variables, notes)


def _check(given: Sequence[str], folder: Path, base: str) -> None:
    if not given or not all(given):
        raise ConfigError("Name at least one file or URL, and no empty one.")
    if not (is_iri(require_utf8(base, "base")) and re.fullmatch(r"[^?#$]+://[^?#$]+/", base)):
        raise ConfigError("The base is an address that ends with a slash, such as https://example.org/.")
    if os.path.lexists(folder / FILE_NAME):
        raise ConfigError(f"{folder} already has a {FILE_NAME}. Name another folder with -C, or remove it.")


def _make(folder: Path) -> list[Path]:
    """The folders that it made, innermost first."""
    absent = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigError(f"{folder}: cannot make the folder: {error.strerror}.") from None
    return absent


def _reworded(message: str) -> str:
    for pattern, replacement in _REWORDINGS.items():
        message = re.sub(pattern, replacement, message)
    return message


def _read(
    places: Sequence[Place],
    folder: Path,
    base: str,
    credentials: Credentials,
    notes: list[str],
    progress: Callable[[str], None],
) -> tuple[list[Place], list[Records]]:
    kept, everything = [], []
    for place in places:
        progress(f"Reading {place.name}")
        found = read_place(place, folder, base, credentials, notes)
        if found is None:
            notes.append(f"{place.name}: it is empty, so it was left out.")
        else:
            kept.append(place)
            everything += found
    if not kept:
        raise DataError("There is nothing to draft from: every source is empty.")
    return kept, everything


def _texts(
    folder: Path,
    base: str,
    places: Sequence[Place],
    classes: Sequence[Class],
    credentials: Credentials,
    prefixes: Prefixes,
) -> dict[str, str]:
    """Each file by its path, with federation.toml last."""
    files: dict[str, str] = {}

    def add(part: str, stem: str, suffix: str, text: str) -> str:
        there = [*(folder / part).glob(f"*{suffix}"), *map(Path, files)]
        taken = {path.stem.lower() for path in there if path.suffix == suffix}
        files[path := f"{part}/{free_name(stem, taken, '-')}{suffix}"] = text
        return path

    mappings = {}
    for place in places:
        members = [
            (records, found) for found in classes for records in found.members if records.place is place
        ]
        is_table = bool(members) and not members[0][0].is_graph
        if rules := table_mapping(*members[0], prefixes) if is_table else graph_mapping(members, prefixes):
            declared = "".join(f"PREFIX {name}: <{iri}>\n" for name, iri in prefixes.used_in(rules).items())
            mappings[place] = add("mappings", place.name, ".rq", f"{declared}\n{rules}")
    add("ontologies", "model", ".ttl", ontology(classes, prefixes))
    return files | {
        FILE_NAME: federation_toml(base, places, classes, mappings, credentials.variables, prefixes)
    }


def _write(folder: Path, files: Mapping[str, str]) -> None:
    """All the files, or none."""
    written = []
    for name, text in files.items():
        path = folder / name
        try:
            path.parent.mkdir(exist_ok=True)
            with path.open("x", encoding="utf-8", newline="\n") as file:
                written.append(path)
                file.write(text)
        except OSError as error:
            for own in written:
                own.unlink()
            raise ConfigError(f"{path}: cannot write the file: {error.strerror}.") from None


def _profile(records: Records, found: Class, prefixes: Prefixes) -> Profile:
    columns = {column: own.iri for own in found.properties if (column := own.column_of(records))}
    return Profile(
        records.place.name,
        records.rows.num_rows,
        prefixes.short(found.iri),
        "IRI" if records.is_graph else ", ".join(records.key_columns) or None,
        {
            prefixes.path(name): prefixes.short(columns[name])
            for name in records.rows.column_names
            if name in columns
        },
        {column: target.place.name for column, target in records.references.items()},
        found.is_matchable,
    )
