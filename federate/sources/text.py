"""A file's bytes as blocks of text."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from federate.sources.files import File

BLOCK_CHARACTERS = 1 << 22
SAMPLE_BYTES = 1 << 16
MAX_EXTRA_LINES = 10_000
MAX_ROW_BYTES = 64 << 20
TOO_LONG = f"a row passes the limit of {MAX_ROW_BYTES >> 20} MiB. Check the file's format and line ends."
BINARY_SIGNATURES = {
    b"PK\x03\x04": "a zip archive or an Excel workbook",
    b"\xd0\xcf\x11\xe0": "an Excel 97-2003 workbook",
    b"PAR1\x15": "a Parquet file",
    b"SQLite format 3\0": "a SQLite database",
    b"%PDF-": "a PDF document",
}
ENCODING_REMEDY = "Save it as UTF-8 text, or set the source's `encoding`."


@dataclass(frozen=True)
class Block:
    """A stretch of a file, in UTF-8: whole lines, unless its reader needs none."""

    data: bytes
    line: int  # the number of the first


def choose_encoding(file: File, stated: str | None) -> tuple[str, list[str]]:
    """The file's encoding, and a note if that is a guess."""
    if stated:
        return stated, []
    import charset_normalizer

    # These settings turn off its judgement of the prose, which misreads short files full of symbols.
    match = charset_normalizer.from_bytes(
        _telling_sample(file),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
        steps=1,
        chunk_size=1,
        threshold=100,
    ).best()
    if match is None:
        raise file.error(f"this is not text in UTF-8, UTF-16 or Windows-1252. {ENCODING_REMEDY}")
    notes = [f"{file.label}: not UTF-8, so read as Windows-1252"] if match.encoding == "cp1252" else []
    return match.encoding, notes


def _telling_sample(file: File) -> bytes:
    """The first stretch that is not plain ASCII, cut between characters."""
    with file.open() as stream:
        sample = stream.read(SAMPLE_BYTES)
        for signature, kind in BINARY_SIGNATURES.items():
            if sample.startswith(signature):
                raise file.error(f"this is {kind}, not text. Correct its extension, or export it as CSV.")
        while sample and sample.isascii():
            sample = stream.read(SAMPLE_BYTES)
        tail = bytearray(sample[-2:])
        while not tail[-2:].isascii() and (more := stream.read(2)):
            tail += more
        return sample[:-2] + tail


def read_blocks(
    file: File, encoding: str, pair_quotes: bool = False, whole_lines: bool = True
) -> Iterator[Block]:
    """The file's text, without a byte-order mark. `pair_quotes` tries to end no block inside quotes."""
    line, is_first = 1, True
    with (
        file.open() as stream,
        io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="") as reader,  # type: ignore[type-var]
    ):
        try:
            while text := reader.read(BLOCK_CHARACTERS):
                if whole_lines:
                    text += (rest := reader.readline(MAX_ROW_BYTES + 1))
                    start = max(text.rfind(end, 0, len(text) - len(rest)) for end in "\r\n") + 1
                    if len(text) - start > MAX_ROW_BYTES:
                        raise file.error(TOO_LONG, line + count_line_ends(text[:start].encode()))
                if pair_quotes and '"' in text and text.count('"') % 2:
                    text += _until_quote_closes(file, reader)
                data, is_first = (text.lstrip("\ufeff") if is_first else text).encode(), False
                yield Block(data, line)
                line += count_line_ends(data)
        except UnicodeEncodeError as error:
            # Undecodable bytes were escaped on the way in, so that their line can be told here.
            line += count_line_ends(error.object[: error.start].encode())
            raise file.error(f"this line is not valid {encoding}. {ENCODING_REMEDY}", line) from None
        except UnicodeError:
            raise file.error(f"the file is not valid {encoding}. {ENCODING_REMEDY}") from None


def _until_quote_closes(file: File, reader: io.TextIOBase) -> str:
    lines, size = [], 0
    for line in islice(iter(partial(reader.readline, MAX_ROW_BYTES + 1), ""), MAX_EXTRA_LINES):
        if len(line) > MAX_ROW_BYTES:
            raise file.error(TOO_LONG)
        lines.append(line)
        if line.count('"') % 2 or (size := size + len(line)) > BLOCK_CHARACTERS:
            break
    return "".join(lines)


def count_line_ends(data: bytes) -> int:
    lone_returns = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
    return data.count(b"\n") + lone_returns
