"""Subclasses and subproperties."""

from dataclasses import dataclass, field

from federate.rdf.terms import Term
from federate.sparql.algebra import Path


@dataclass(frozen=True)
class Hierarchy:
    """By IRI, everything below it, directly or not."""

    subclasses: dict[str, list[str]] = field(default_factory=dict)
    subproperties: dict[str, list[str]] = field(default_factory=dict)

    def classes(self, iri: str) -> list[str]:
        return [iri, *self.subclasses.get(iri, [])]

    def widened(self, path: Path | Term) -> Path | Term:
        """The path with each property replaced by the choice of it and its subproperties."""
        if isinstance(path, Path):
            return path if path.operator == "!" else Path(path.operator, tuple(map(self.widened, path.parts)))
        below = self.subproperties.get(path.text)
        return Path("|", (path, *map(Term, below))) if below else path
