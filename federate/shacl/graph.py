"""The statements in ontologies/, by subject, and the file that each subject is in."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow.compute as pc

from federate.errors import ConfigError
from federate.rdf.terms import RDF, Term
from federate.sources import list_folder, read_graph

SH = "http://www.w3.org/ns/shacl#"
NIL = Term(RDF + "nil")


class IllFormedError(Exception):
    """The reader adds the file and the shape to the message."""


class ShapeGraph:
    def __init__(self) -> None:
        self.about: dict[Term, dict[str, list[Term]]] = {}
        self.files: dict[Term, str] = {}
        self._subjects: dict[tuple[str, Term], list[Term]] = {}

    @classmethod
    def read(cls, folder: Path, base: str) -> "ShapeGraph":
        """Empty unless some file uses SHACL's vocabulary."""
        graph = cls()
        batches = [
            (file.label, batch)
            for file in list_folder(folder, "ontologies")
            for batch in read_graph(file, base=base, scope="ontologies").batches
        ]
        for label, batch in batches:
            if pc.starts_with(batch.column(1), SH.replace("http:", "https:")).true_count:
                raise ConfigError(f"{label}: SHACL's namespace is <{SH}>, with http and not https.")
        if any(pc.starts_with(batch.column(1), SH).true_count for _, batch in batches):
            for label, batch in batches:
                for s, p, o, term_type in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    graph.add(Term(s), p, Term(o, term_type), label)
        return graph

    def add(self, subject: Term, predicate: str, object_: Term, file: str) -> None:
        known = self.about.setdefault(subject, {}).setdefault(predicate, [])
        if object_ not in known:
            known.append(object_)
            self._subjects.setdefault((predicate, object_), []).append(subject)
        if predicate.startswith(SH):
            self.files.setdefault(subject, file)

    def objects(self, subject: Term, predicate: str) -> list[Term]:
        return self.about.get(subject, {}).get(predicate, [])

    def subjects(self, predicate: str, object_: Term) -> list[Term]:
        return self._subjects.get((predicate, object_), [])

    def one(self, subject: Term, name: str) -> Term | None:
        """The value of a SHACL property that can have only one."""
        found = self.objects(subject, SH + name)
        if found[1:]:
            raise IllFormedError(f"sh:{name} takes one value, not {len(found)}")
        return found[0] if found else None

    def members(self, head: Term, what: str) -> list[Term]:
        found, seen = [], set()
        while head != NIL:
            first, rest = (self.objects(head, RDF + part) for part in ("first", "rest"))
            if len(first) != 1 or len(rest) != 1 or head in seen:
                raise IllFormedError(f"{what} takes a list, which Turtle writes as ( a b )")
            seen.add(head)
            found.append(first[0])
            head = rest[0]
        return found

    def triples(self) -> Iterator[tuple[Term, Term, Term]]:
        for subject, said in self.about.items():
            yield from ((subject, Term(p), object_) for p, objects in said.items() for object_ in objects)
