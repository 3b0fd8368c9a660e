"""Choosing the reader for each of a source's files."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast

from federate.config.sources import Source
from federate.errors import ConfigError, choices
from federate.sources.bundles import unbundled
from federate.sources.files import File, find_files
from federate.sources.graphs import SYNTAXES, read_graph
from federate.sources.json_files import JSON_FORMATS, read_json
from federate.sources.json_rows import in_any_case
from federate.sources.margins import without_margins
from federate.sources.parquet import read_parquet
from federate.sources.parts import Part, Table
from federate.sources.remote import read_remote
from federate.sources.tables import USUAL_DELIMITERS, read_table
from federate.sources.xml_files import is_rdf_xml, read_xml_table


@dataclass(frozen=True)
class _Request:
    source: Source
    wanted: Collection[str]
    base: str
    scope: str


def _table(file: File, format: str, request: _Request) -> Part:
    source = request.source
    return read_table(
        file,
        request.wanted,
        format=format,
        encoding=source.encoding,
        delimiter=source.delimiter,
        header=source.header,
    )


def _graph(file: File, format: str, request: _Request) -> Part:
    encoding = request.source.encoding
    return read_graph(file, base=request.base, scope=request.scope, format=format, encoding=encoding)


def _workbook(file: File, _format: str, request: _Request) -> Part:
    from federate.sources.xlsx import read_workbook

    return read_workbook(file, request.wanted, request.source.sheet, request.source.header)


def _parquet(file: File, _format: str, request: _Request) -> Part:
    return read_parquet(file, request.wanted)


def _json(file: File, format: str, request: _Request) -> Part:
    return read_json(file, format, request.wanted, request.source.rows, request.source.encoding)


def _xml(file: File, _format: str, request: _Request) -> Part:
    if not request.source.rows and is_rdf_xml(file, request.source.encoding):
        return _graph(file, "rdf", request)
    return read_xml_table(file, request.wanted, request.source.rows, request.source.encoding)


READERS: dict[str, Callable[[File, str, _Request], Part]] = {
    **dict.fromkeys(USUAL_DELIMITERS, _table),
    **dict.fromkeys(("xlsx", "xlsm"), _workbook),
    "parquet": _parquet,
    **dict.fromkeys(JSON_FORMATS, _json),
    "xml": _xml,
    **dict.fromkeys(SYNTAXES, _graph),
}


def read_source(
    source: Source,
    folder: Path,
    wanted: Collection[str],
    redact: Callable[[str], str] = str,
    *,
    scope: str,
    base: str,
    predicates: Collection[str] | None = None,
    keeps_margins: bool = False,
) -> Iterator[Part]:
    """One part for each of the source's files. Reading a part's batches may raise DataError too.

    `wanted` holds the variables that the mapping reads. `redact` hides secrets in a path. `scope`
    keeps this source's blank nodes apart from others', and relative IRIs resolve against `base`.
    An endpoint is asked only for `predicates`. With `keeps_margins`, units and totals are rows.
    """
    if not source.path:
        yield _forgiving(read_remote(scope, source, folder, wanted, predicates), source, wanted)
        return
    if source.format and source.format not in READERS:
        remedy = choices(source.format, READERS, "formats")
        raise ConfigError(f"sources.{scope}: unknown format '{redact(source.format)}'.{remedy}")
    for file in unbundled(find_files(source.path, folder, redact), source.members):
        read = partial(read_file, file, source, wanted, scope=scope, base=base)
        part = read()
        if READERS[source.format or file.extension] in (_table, _workbook) and not (
            source.verbatim or keeps_margins
        ):
            part = without_margins(cast(Table, part), cast(Callable[[], Table], read))
        yield _forgiving(part, source, wanted)


def _forgiving(part: Part, source: Source, wanted: Collection[str]) -> Part:
    is_keyed = isinstance(part, Table) and part.is_sparse
    return in_any_case(cast(Table, part), wanted) if is_keyed and wanted and not source.verbatim else part


def read_file(file: File, source: Source, wanted: Collection[str], *, scope: str, base: str) -> Part:
    format = source.format or file.extension
    if format not in READERS:
        with file.open():  # a folder is better reported as one
            raise ConfigError(
                f"{file.label}: the extension is not one that can be read ({', '.join(READERS)}). "
                "Convert the file, or set the source's `format` if it holds one of these."
                + " To leave it out, set `members`."
                * bool(file.member)
            )
    return READERS[format](file, format, _Request(source, wanted, base, scope))
