"""The properties that a learned LinkMap reads, each of which is a column to its model."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from federate.config.linkmaps import Condition, LinkMap
from federate.config.project import Project
from federate.lift.corpus import Corpus
from federate.match.literal_paths import literal_paths
from federate.match.literals import Steps, instances
from federate.match.values import Side, members
from federate.rdf.names import shortened
from federate.rdf.terms import Term
from federate.sparql import algebra as a

# Of those that are found in the data. The rarest give way.
MOST_PROPERTIES = 200


@dataclass(frozen=True)
class Properties:
    names: list[str]
    sides: list[Side]  # with a path for each name

    @classmethod
    def of(
        cls,
        project: Project,
        name: str,
        sides: Mapping[str, list[Side]],
        found: Mapping[str, Sequence[str]],
    ) -> "Properties":
        """Those that the LinkMap lists, or else the `found` ones. `sides` are all the LinkMaps'."""
        linkmap = project.config.linkmaps[name]
        if linkmap.properties:
            names = linkmap.listed([side.name for side in sides[name]])
            return cls(list(map(project.secrets.redact, names)), sides[name])
        paths = [
            a.Path("/", tuple(map(Term, steps))) if steps[1:] else Term(steps[0]) for steps in found.values()
        ]
        avoided = _matched_classes(sides)
        return cls(list(found), [replace(side, paths=paths, avoided=avoided) for side in sides[name]])

    def only(self, names: Collection[str]) -> "Properties":
        kept = [at for at, name in enumerate(self.names) if name in names]
        sides = [replace(side, paths=[side.paths[at] for at in kept]) for side in self.sides]
        return Properties([self.names[at] for at in kept], sides)

    def as_rule(self, linkmap: LinkMap) -> LinkMap:
        """With a condition for each property, so that its values are read and indexed as a rule's are."""
        return linkmap.model_copy(update={"match": [Condition(property=name) for name in self.names]})


def find_properties(
    project: Project, name: str, sides: Mapping[str, list[Side]], corpus: Corpus
) -> dict[str, Steps]:
    """By name, the ways from the LinkMap's records to literals."""
    classes, found = corpus.dictionary.find_all(_matched_classes(sides)).tolist(), Counter[Steps]()
    for side in sides[name]:
        fragments, is_avoided = corpus.sources[side.position], np.zeros(len(corpus.dictionary), bool)
        is_avoided[instances(fragments, classes)] = True
        found += literal_paths(fragments, members(corpus, side), is_avoided)
    common = sorted(found, key=lambda steps: (-found[steps], steps))[:MOST_PROPERTIES]
    return {_written(steps, project.config.all_prefixes): steps for steps in sorted(common)}


def _matched_classes(sides: Mapping[str, list[Side]]) -> list[str]:
    return sorted({iri for own in sides.values() for side in own for iri in side.classes})


def _written(steps: Steps, prefixes: Mapping[str, str]) -> str:
    """As `properties` would list it."""
    names = [shortened(iri, prefixes) for iri in steps]
    return "/".join(f"<{name}>" if name in steps and steps[1:] else name for name in names)
