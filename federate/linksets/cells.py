"""The cells of a delimited LinkSet."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import pyarrow.compute as pc

from federate.errors import suggestion
from federate.rdf.terms import is_iri
from federate.sources import File, variable_name
from federate.sources.parts import Table
from federate.tabular.formats import without_formula_guard

T = TypeVar("T")
# Any other word before a colon, with no // after it, is more likely a prefix that was never declared.
SCHEMES_WITHOUT_HOST = {"urn", "mailto", "tel", "tag", "did", "doi", "info", "ark", "geo", "file"}


class Prefixes(NamedTuple):
    namespaces: Mapping[str, str]
    home: str  # where the user declares another

    def iri(self, cell: str) -> str:
        text = cell
        if not text:
            raise ValueError("one end of the link is missing. Fill in both.")
        prefix, colon, local = text.partition(":")
        if text.startswith("<") and text.endswith(">"):
            text = text[1:-1].strip()
        elif colon and not local.startswith("//"):
            if prefix in self.namespaces:
                text = self.namespaces[prefix] + local
            elif prefix.lower() not in SCHEMES_WITHOUT_HOST:
                raise ValueError(
                    f"the prefix '{prefix}' of '{text}' is unknown.{suggestion(prefix, self.namespaces)} "
                    f"Add it to {self.home}, or write the whole IRI in <...>."
                )
        if not is_iri(text):
            raise ValueError(
                f"'{text}' is not an absolute IRI. Write the whole IRI or a prefixed name, "
                "with a space as %20."
            )
        return text


def column_names(table: Table) -> list[str]:
    return [variable_name(header).casefold() for header in table.headers]


def row_links(
    file: File, table: Table, columns: Sequence[str], link_of: Callable[[int, dict[str, str]], T | None]
) -> Iterator[T]:
    """`link_of` gets each row's line and trimmed cells, with "" for those that are absent."""
    names = column_names(table)
    if repeated := [name for name in columns if names.count(name) > 1]:
        raise file.error(f"there are two columns '{repeated[0]}'. Rename or remove one.")
    for batch in table.batches:
        cells = [
            pc.utf8_trim_whitespace(batch[f"c{names.index(name)}"]).fill_null("").to_pylist()
            if name in names
            else [""] * len(batch)
            for name in columns
        ]
        for line, *row in zip(batch["line"].to_pylist(), *cells, strict=True):
            try:
                if link := link_of(line, dict(zip(columns, row, strict=True))):
                    yield link
            except ValueError as problem:
                raise file.error(str(problem), line) from None


def free_text(cell: str) -> str | None:
    return without_formula_guard(cell) if cell else None
