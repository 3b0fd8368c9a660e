"""Finds the classes and properties in shapes that nothing has. A misspelt one would pass everything."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from rapidfuzz.distance import OSA

from federate.errors import ConfigError
from federate.lift.mappings import Rule
from federate.rdf.terms import RDF_TYPE, RDFS, Term
from federate.shacl.graph import SH
from federate.shacl.shapes import Shape, Shapes, constraint_predicates
from federate.sparql import algebra as a
from federate.sparql.hierarchy import Hierarchy

_MOST_LISTED = 10
_LONG_NAME = 9  # characters, from which two slips still leave it recognisable


class Vocabulary(NamedTuple):
    classes: set[str]
    properties: set[str]

    def with_mappings(self, rules: Iterable[Rule]) -> "Vocabulary":
        """A mapping's terms count even while no row gives them."""
        pairs = [(triple.predicate, triple.object) for rule in rules for triple in rule.template]
        return Vocabulary(
            self.classes | {o.text for p, o in pairs if p == Term(RDF_TYPE) and isinstance(o, Term)},
            self.properties | {p.text for p, _ in pairs if isinstance(p, Term)},
        )


def check_vocabulary(
    shapes: Shapes, hierarchy: Hierarchy, is_used: Callable[[str], bool], load: Callable[[], Vocabulary]
) -> list[str]:
    """Refuses a term that is nearly one of the data's, and gives a warning of the others.

    `load` is called only if some term is not used.
    """
    every = dict.fromkeys(one for top in shapes.targeted for one in (top, *_in_order(top.below)))
    uses = [(shape, iri, is_class) for shape in every for iri, is_class in _terms(shape)]
    unused: dict[str, tuple[Shape, bool]] = {}
    for shape, iri, is_class in uses:
        below = (hierarchy.subclasses if is_class else hierarchy.subproperties).get(iri, ())
        if not (any(map(is_used, (iri, *below))) or _is_declared(shapes, iri)):
            unused.setdefault(iri, (shape, is_class))
    known, idle = load() if unused else Vocabulary(set(), set()), []
    for iri, (shape, is_class) in unused.items():
        rivals = known.classes if is_class else known.properties
        if iri in rivals:
            continue
        # All data has rdf:type, and rdfs:type is a slip for it, but dcterms:type is not.
        nearest = _nearest(iri, rivals if iri.startswith(RDFS) else rivals - {RDF_TYPE})
        # A path that names both properties tells them apart.
        if nearest and not {Term(iri), Term(nearest)} <= set(a.walk(shape.path, Term)):
            raise ConfigError(
                f"{shape.label}: no source has <{iri}>. The nearest is <{nearest}>. If it is meant, declare "
                f"it in ontologies/ as {'an rdfs:Class' if is_class else 'an rdf:Property'}."
            )
        idle.append(f"<{iri}>" + f" (the nearest is <{nearest}>)" * bool(nearest))
    more = f" and {len(idle) - _MOST_LISTED:,} more" * (len(idle) > _MOST_LISTED)
    return [f"The shapes name what no source has: {', '.join(idle[:_MOST_LISTED])}{more}."] * bool(idle)


def _in_order(shapes: Collection[Shape]) -> list[Shape]:
    return sorted(shapes, key=lambda shape: (shape.label, str(shape.path)))


def _terms(shape: Shape) -> Iterator[tuple[str, bool]]:
    """Each with whether it is a class."""
    if not any(one.name == "maxCount" and one.terms[0].text == "0" for one in shape.constraints):
        yield from ((term.text, False) for term in a.walk(shape.path, Term))
    for one in (*shape.targets, *shape.constraints):
        if one.name in ("targetClass", "class", "targetSubjectsOf", "targetObjectsOf"):
            yield from ((term.text, not one.name.endswith("Of")) for term in one.terms)
        else:
            yield from ((iri, False) for iri in sorted(constraint_predicates(one)))


def _is_declared(shapes: Shapes, iri: str) -> bool:
    return any(not predicate.startswith(SH) for predicate in shapes.graph.about.get(Term(iri), ()))


def _nearest(iri: str, known: Collection[str]) -> str | None:
    """With a slip in its name, or under another namespace. address1 is no slip for address2."""
    name = _name_in(iri)
    rivals = {one: _name_in(one) for one in known}
    near = [
        (distance, one)
        for one, its in rivals.items()
        if (distance := OSA.distance(name, its)) <= 1 + (max(len(name), len(its)) >= _LONG_NAME)
        and re.findall(r"\d+", name) == re.findall(r"\d+", its)
    ]
    return min(near)[1] if near else None


def _name_in(iri: str) -> str:
    return re.split("[/#:]", iri)[-1].casefold()
