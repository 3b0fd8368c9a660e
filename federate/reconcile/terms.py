"""The types and properties of a federation, as a client names them."""

import re
from collections.abc import Sequence
from math import log

from federate.compiler.dataset import Statistics
from federate.errors import ConfigError, suggestion
from federate.query.model import Vocabulary
from federate.rdf.names import role_of, shortened
from federate.rdf.terms import RESOURCE, XSD_STRING
from federate.reconcile.identifiers import id_of, iri_of
from federate.snapshot.snapshot import Snapshot

LONGEST_PATH = 4
# Properties to follow from an entity, one after the other.
Path = tuple[str, ...]
Named = dict[str, str]


class Terms:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, model = snapshot, snapshot.lineage.kept(Vocabulary).model(snapshot)
        self._labels = {term.iri: term.label for term in (*model.classes, *model.properties)}
        # Commonest first.
        self.types = [term.iri for term in model.classes]
        self.properties = [term.iri for term in model.properties]

    def id(self, iri: str) -> str:
        short = shortened(iri, self._snapshot.manifest.prefixes)
        return id_of(short if self._snapshot.expand(short) == iri else iri)

    def name(self, iri: str) -> str:
        """The ontology's label, or else the words of the IRI's last part."""
        last = re.split("[/#:]", iri.rstrip("/#:"))[-1]
        words = re.sub("(?<=[a-z])(?=[A-Z0-9])|_", " ", last).strip()
        return self._labels.get(iri) or words.capitalize() or iri

    def named(self, *path: str) -> Named:
        return {"id": "/".join(map(self.id, path)), "name": " / ".join(map(self.name, path))}

    def type(self, id: str) -> str:
        if iri := self._meant(id, self.types):
            return iri
        raise ConfigError(f"No entity has the type '{id}'.{suggestion(id, map(self.id, self.types))}")

    def path(self, id: str) -> Path:
        """A property, or several with `/` between them."""
        if iri := self._meant(id, self.properties):
            return (iri,)
        steps = [self._meant(step, self.properties) for step in id.split("/", LONGEST_PATH - 1)]
        if not all(steps):
            raise ConfigError(
                f"No source has the property '{id}'.{suggestion(id, map(self.id, self.properties))}"
            )
        return tuple(filter(None, steps))

    def with_subproperties(self, iri: str) -> list[str]:
        return [iri, *self._snapshot.manifest.hierarchy.subproperties.get(iri, [])]

    def selectivity(self, iri: str) -> float:
        """From 0 where all share one value, to 1 where each has its own. A live source's is unknown."""
        known = self._statistics(iri)
        return (
            min(log(known.objects) / log(known.subjects), 1) if known.objects and known.subjects > 1 else 0.5
        )

    def is_key(self, iri: str) -> bool:
        """Dates and amounts can be all different by chance. The counts are estimates."""
        known = self._statistics(iri)
        return known.objects >= 0.7 * known.subjects > 0 and known.types.keys() <= {XSD_STRING, RESOURCE}

    def has_references(self, iri: str) -> bool:
        return RESOURCE in self._statistics(iri).types

    def _statistics(self, iri: str) -> Statistics:
        return self._snapshot.view.predicates.get(iri, Statistics())

    def _meant(self, id: str, known: Sequence[str]) -> str | None:
        """By IRI, by prefixed name, or by a last part that only one has."""
        iri = self._snapshot.expand(iri_of(id))
        # The list of properties has only the commonest.
        if iri in known or (known is self.properties and iri in self._snapshot.view.predicates):
            return iri
        alike = [] if re.search("[/#:]", id) else [iri for iri in known if role_of(iri) == role_of(id)]
        return alike[0] if len(alike) == 1 else None
