"""Finds the LinkSet files, and the reader for each."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from federate.base.disk import extension_of, format_of
from federate.errors import DataError
from federate.linksets.alignment_reader import is_alignment, read_alignment
from federate.linksets.delimited import read_delimited
from federate.linksets.links import FOLDER, LINKS
from federate.linksets.rdf_reader import read_rdf
from federate.linksets.sssom_metadata import SIDECAR_EXTENSIONS, sidecar_of
from federate.linksets.sssom_reader import is_sssom, read_sssom
from federate.sources import File, list_folder
from federate.sources.graphs import SYNTAXES
from federate.sources.tables import USUAL_DELIMITERS
from federate.sources.text import choose_encoding, read_blocks


def read_linksets(folder: Path, prefixes: Mapping[str, str], base: str) -> pa.Table:
    """The LINKS in every file under the federation's linksets/."""
    files = list_folder(folder, FOLDER)
    sidecars = {sidecar.path for file in files if not _is_yaml(file) and (sidecar := sidecar_of(file))}
    tables = [read_linkset(f.path, f.label, prefixes, base) for f in files if f.path not in sidecars]
    return pa.concat_tables([LINKS.empty_table(), *tables])


def read_linkset(path: Path, label: str, prefixes: Mapping[str, str], base: str) -> pa.Table:
    """The LINKS in one file. `label` names it in messages, and gives its extension."""
    return pa.Table.from_batches(_batches(File(path, label), prefixes, base), LINKS)


def _batches(file: File, prefixes: Mapping[str, str], base: str) -> Iterable[pa.RecordBatch]:
    if _is_yaml(file):
        raise file.error(
            "this is no LinkSet. If it is SSSOM metadata, put it beside its table and give both one name, "
            "as in NAME.sssom.yml and NAME.sssom.tsv."
        )
    format, extension, top = format_of(file.label), extension_of(file.label), _top(file)
    if format == "alignment" or (extension not in USUAL_DELIMITERS and is_alignment(top)):
        return read_alignment(file, base)
    if extension in SYNTAXES:
        return read_rdf(file, extension, base)
    if format == "sssom" or is_sssom(top):
        return read_sssom(file, top)
    if extension in USUAL_DELIMITERS:
        return read_delimited(file, extension, prefixes)
    raise file.error(
        f"a LinkSet's name ends in .{', .'.join([*USUAL_DELIMITERS, *SYNTAXES])}, unless it is SSSOM or "
        "an alignment. Save it in one of these formats, or move it away."
    )


def _is_yaml(file: File) -> bool:
    return file.label.lower().endswith(SIDECAR_EXTENSIONS)


def _top(file: File) -> str:
    """The start of the file's text. If there is none to be had, the reader will say why."""
    with suppress(DataError):
        for block in read_blocks(file, choose_encoding(file, None)[0], whole_lines=False):
            return block.data.decode()
    return ""
