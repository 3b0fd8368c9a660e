"""The files that a source really has: numbered pieces are one, and a zip archive is several."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from federate.sources.files import BUFFER_BYTES, File, is_documentation, is_leftover
from federate.sources.tables import USUAL_DELIMITERS

_PIECE = re.compile(r"\.[0-9]{3}")


def unbundled(files: Iterable[File], members: str | None) -> Iterator[File]:
    """`members` is a pattern for the names to read in each archive."""
    for file in _with_pieces_joined(files):
        yield from _members(file, members) if file.extension == "zip" else [file]


def _with_pieces_joined(files: Iterable[File]) -> Iterator[File]:
    groups: dict[tuple[Path, bool], list[File]] = {}
    for file in files:
        is_piece = bool(_PIECE.fullmatch(file.path.suffix))
        groups.setdefault((file.path.with_suffix("") if is_piece else file.path, is_piece), []).append(file)
    for (whole, is_split), pieces in groups.items():
        yield _joined(whole, sorted(pieces, key=lambda piece: piece.path)) if is_split else pieces[0]


def _joined(whole: Path, pieces: list[File]) -> File:
    first, numbers = pieces[0], {int(piece.path.suffix[1:]) for piece in pieces}
    for number in range(max(numbers) + 2):
        is_needed = 0 < number < max(numbers) or Path(f"{whole}.{number:03}").exists()
        if is_needed and number not in numbers:
            raise first.error(
                f"the piece .{number:03} is missing. Name all the pieces in `path`, as in data.csv.*"
            )
    joined = File(whole, first.label.removesuffix(first.path.suffix), tuple(piece.path for piece in pieces))
    if pieces[1:] and whole.suffix[1:].lower() in USUAL_DELIMITERS and len(set(map(_top_line, pieces))) == 1:
        raise joined.error(
            "every piece starts with the same line, so joining them would make rows of headers. "
            "If each is a whole file, name them as in data-001.csv."
        )
    return joined


def _top_line(piece: File) -> bytes:
    with piece.open_stored() as stream:
        return stream.readline(BUFFER_BYTES)


def _members(archive: File, pattern: str | None) -> list[File]:
    with archive.open_zip() as opened:
        listed = sorted(name for name in opened.namelist() if not name.endswith("/"))
    if len(set(listed)) < len(listed):
        raise archive.error("the archive holds two files of one name. Pack it again.")
    names = [
        name
        for name in listed
        if not is_leftover(short := PurePosixPath(name).name)
        and (
            fnmatchcase(name, pattern) or fnmatchcase(short, pattern)
            if pattern
            else not is_documentation(short)
        )
    ]
    if not names:
        wanted = f"matches `members` ({pattern})" if pattern else "holds data"
        raise archive.error(
            f"no file in the archive {wanted}. It has: {', '.join(listed[:20]) or 'nothing'}."
        )
    return [replace(archive, label=f"{archive.label}/{name}", member=name) for name in names]
