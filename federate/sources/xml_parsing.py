"""Feeding an XML file to expat, which is never let near an entity."""

import io
from collections.abc import Iterator
from functools import lru_cache
from xml.parsers import expat

from federate.sources.files import File
from federate.sources.rdf_limits import xml_error
from federate.sources.text import read_blocks

# Small, so that the elements of a step are freed before the garbage collector has to trace them.
STEP_BYTES = 1 << 14
MAX_TAG_BYTES = 16 << 20


def new_parser(file: File) -> expat.XMLParserType:
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = parser.specified_attributes = True

    def refuse(name: str, *_: object) -> None:
        raise file.error(
            f"the XML entity '{name[:60]}' is refused, as entities can read files or fill the memory. "
            "Write its text in place.",
            parser.CurrentLineNumber,
        )

    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
    return parser


def feed(file: File, encoding: str, parser: expat.XMLParserType) -> Iterator[bool]:
    """Pauses after each step, and tells whether more may follow."""
    fed = parsed = 0
    try:
        for block in read_blocks(file, encoding, whole_lines=False):
            data = io.BytesIO(block.data)
            # Expat scans an unfinished tag again at each step, so the steps grow with it.
            while step := data.read(max(STEP_BYTES, fed - parsed)):
                parser.Parse(step, False)
                fed, parsed = fed + len(step), max(parsed, parser.CurrentByteIndex)
                if fed - parsed > MAX_TAG_BYTES:
                    problem = f"a tag or comment passes the limit of {MAX_TAG_BYTES >> 20} MiB. Close it."
                    raise file.error(problem, parser.CurrentLineNumber)
                yield True
        parser.Parse(b"", True)
        yield False
    except expat.ExpatError as error:
        raise xml_error(file, error) from None


@lru_cache(maxsize=1 << 12)
def local_name(name: str) -> str:
    return name.rpartition(":")[2]


def data_attributes(attributes: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in attributes.items() if not name.startswith(("xmlns", "xsi:"))}
