"""An SSSOM file's YAML metadata: on its first lines, or in a file beside it."""

import re
import textwrap
from typing import Any

from federate.sources import File
from federate.sources.text import choose_encoding, read_blocks

SIDECAR_EXTENSIONS = (".sssom.yml", ".sssom.yaml", ".yml", ".yaml")
MAX_DEPTH = 32
# A spreadsheet saves each line as a row: with empty cells after it, and perhaps in quotes.
_PADDING = "\t,; "
_QUOTED_CELL = re.compile(r'^"((?:[^"]|"")*)"')
_PREAMBLE = re.compile(rf'(?:(?:[ ]*"?#[^\r\n]*|[{_PADDING}]*)(?:\r\n?|\n))*+')


def split_preamble(top: str) -> tuple[list[str], str]:
    """The comment lines and blank lines at the top of a file, and the line after them."""
    match = _PREAMBLE.match(top)
    assert match
    lines = re.split(r"\r\n?|\n", match[0])[:-1]
    return lines, re.split(r"[\r\n]", top[match.end() :], maxsplit=1)[0]


def sidecar_of(file: File) -> File | None:
    stem = re.sub(r"(?i)(\.sssom)?(\.\w+)?(\.gz)?$", "", file.path.name, count=1)
    for name in (stem + extension for extension in SIDECAR_EXTENSIONS):
        path = file.path.with_name(name)
        if path != file.path and path.is_file():
            return File(path, "".join([*file.label.rpartition("/")[:2], name]))
    return None


def read_metadata(file: File, preamble: list[str]) -> dict[str, Any]:
    """Every scalar in it is a string."""
    embedded = textwrap.dedent("\n".join(map(_uncommented, preamble)))
    if not embedded.strip() and (sidecar := sidecar_of(file)):
        blocks = read_blocks(sidecar, choose_encoding(sidecar, None)[0])
        return _parsed(sidecar, b"".join(block.data for block in blocks).decode())
    return _parsed(file, embedded)


def _uncommented(line: str) -> str:
    unquoted = _QUOTED_CELL.sub(lambda cell: cell[1].replace('""', '"'), line.lstrip())
    # In a YAML list or map that spans lines, a single closing comma is needed.
    padding = "" if re.search("[^,],$", unquoted) else _PADDING
    return unquoted.rstrip(padding).removeprefix("#")


def _parsed(file: File, text: str) -> dict[str, Any]:
    import yaml

    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if isinstance(event, yaml.AliasEvent) or depth > MAX_DEPTH:
                problem = "it is nested too deeply" if depth > MAX_DEPTH else "SSSOM allows no *aliases"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)  # type: ignore[arg-type]
        metadata = yaml.load(text, yaml.BaseLoader) or {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise file.error(f"the metadata is not valid YAML: {error.problem}.", line) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise file.error("the metadata holds a control character. Remove it.", line) from None
    except (ValueError, OverflowError):
        raise file.error("the metadata has a \\U escape that is no character. Correct it.") from None
    if not isinstance(metadata, dict):
        raise file.error("SSSOM metadata is made of `key: value` lines. Put free text after `comment:`.", 1)
    curie_map = metadata["curie_map"] = metadata.get("curie_map") or {}
    if not isinstance(curie_map, dict) or not all(isinstance(iri, str) for iri in curie_map.values()):
        line = text.partition("curie_map")[0].count("\n") + 1
        raise file.error("under curie_map, write one indented `prefix: IRI` on each line.", line)
    return metadata
