"""From the statements in ontologies/ to shapes. One that is ill-formed is an error."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

from federate.errors import ConfigError, QueryError
from federate.rdf.terms import (
    FEDERATE,
    OWL,
    RDF,
    RDF_TYPE,
    RDFS,
    RESOURCE,
    STANDARD_PREFIXES,
    XSD,
    XSD_STRING,
    Term,
)
from federate.shacl.findings import VIOLATION
from federate.shacl.graph import SH, IllFormedError, ShapeGraph
from federate.shacl.queries import read_query
from federate.shacl.shapes import APPLIES_TO, ENTITIES, PAIRS, RECORDS, THIS, Constraint, Shape, Shapes
from federate.shacl.values import NODE_KINDS, RANGES
from federate.sparql import algebra as a
from federate.sparql.functions import check_calls, string

_TRUE = Term("true", XSD + "boolean")
_TARGETS = ("targetNode", "targetClass", "targetSubjectsOf", "targetObjectsOf")
_COUNTS = ("minCount", "maxCount", "minLength", "maxLength")
_QUALIFIED = ("qualifiedMinCount", "qualifiedMaxCount")
_NEED_PATH = ("minCount", "maxCount", "uniqueLang", "lessThan", "lessThanOrEquals")
_SEVERITIES = (VIOLATION, "Warning", "Info")
_OTHERS = (
    "target path property severity message deactivated class datatype nodeKind pattern flags languageIn in "
    "hasValue uniqueLang closed ignoredProperties node not and or xone qualifiedValueShape sparql "
    "qualifiedValueShapesDisjoint name description order group defaultValue declare prefixes optional"
)
_KNOWN = (*_TARGETS, *_COUNTS, *_QUALIFIED, *PAIRS, *RANGES, *_OTHERS.split())
UNARY_PATHS: dict[str, Literal["^", "*", "+", "?"]] = {
    "inversePath": "^",
    "zeroOrMorePath": "*",
    "oneOrMorePath": "+",
    "zeroOrOnePath": "?",
}
_DEEPEST = 64


def read_shapes(folder: Path, base: str, prefixes: Mapping[str, str] = STANDARD_PREFIXES) -> Shapes:
    """The shapes of a federation's folder. Their SPARQL may use the `prefixes` without declaring them."""
    return shapes_in(ShapeGraph.read(folder, base), base, prefixes)


def shapes_in(graph: ShapeGraph, base: str, prefixes: Mapping[str, str]) -> Shapes:
    reader = _Reader(graph, base, prefixes)
    shapes = [reader.shape(node) for node in graph.about if reader.is_root(node)]
    reader.finish()
    targeted = [shape for shape in shapes if shape.targets]
    return Shapes(graph, targeted, reader.shapes, prefixes, reader.warnings)


class _Reader:
    def __init__(self, graph: ShapeGraph, base: str, prefixes: Mapping[str, str]) -> None:
        self._graph, self._base, self._prefixes = graph, base, prefixes
        self.shapes, self.warnings = dict[Term, Shape](), list[str]()
        self._unread: list[Shape] = []
        kinds = [Term(SH + "ConstraintComponent")]
        kinds += graph.subjects(RDFS + "subClassOf", kinds[0])
        declared = (node for kind in kinds for node in graph.subjects(RDF_TYPE, kind))
        self._components = [node for node in declared if not node.text.startswith(SH)]

    def is_root(self, node: Term) -> bool:
        """One with a misspelt target is read too, and so refused."""
        names = (name.removeprefix(SH) for name in self._graph.about[node] if name.startswith(SH))
        return self._is_declared(node) or any(map(_resembles_target, names))

    def shape(self, node: Term, parent: Shape | None = None) -> Shape:
        if node.type != RESOURCE:
            raise IllFormedError(f"{node} is no shape")
        if node not in self.shapes:
            file = self._graph.files.get(node, "ontologies")
            unnamed = parent.label if parent else f"{file}, a shape with no name"
            self.shapes[node] = Shape(node, unnamed if node.is_blank else f"{file}, shape {node}")
            self._unread.append(self.shapes[node])
        return self.shapes[node]

    def finish(self) -> None:
        for shape in self._unread:  # which grows meanwhile
            try:
                self._read(shape)
            except IllFormedError as error:
                on = f", on {shape.path}" if isinstance(shape.path, Term) else ""
                raise ConfigError(f"{shape.label}{on}: {error}.") from None

    def _is_declared(self, node: Term) -> bool:
        types = self._graph.objects(node, RDF_TYPE)
        return Term(SH + "NodeShape") in types or Term(SH + "PropertyShape") in types

    def _all(self, node: Term, name: str) -> list[Term]:
        return self._graph.objects(node, SH + name)

    def _is_on(self, node: Term, name: str) -> bool:
        value = self._graph.one(node, name)
        if value and value.type != _TRUE.type:
            raise IllFormedError(f"sh:{name} takes true or false, not {value}")
        return value == _TRUE

    def _read(self, shape: Shape) -> None:
        graph, node = self._graph, shape.node
        if self._is_on(node, "deactivated"):
            return
        if path := graph.one(node, "path"):
            shape.path = self._path(path, 0)
        self._check_names(shape)
        severity = graph.one(node, "severity")
        shape.severity = _iri(severity, "severity").text.removeprefix(SH) if severity else VIOLATION
        if severity and severity.text.startswith(SH) and shape.severity not in _SEVERITIES:
            raise IllFormedError(f"sh:{shape.severity} is none of sh:{', sh:'.join(_SEVERITIES)}")
        shape.message = self._message(node)
        shape.places = graph.objects(node, APPLIES_TO)
        for place in shape.places:
            if place not in (RECORDS, ENTITIES) and place.type != XSD_STRING:
                raise IllFormedError(
                    "federate:appliesTo takes federate:records, federate:entities or a source's name "
                    f"in quotes, not {place}"
                )
        shape.targets = list(self._targets(node))
        for child in self._all(node, "property"):
            if not (self._all(child, "path") or self._is_on(child, "deactivated")):
                raise IllFormedError("each sh:property needs a sh:path")
            shape.properties.append(self.shape(child, shape))
        shape.constraints = [*self._on_values(shape), *self._on_shapes(shape), *self._in_sparql(shape)]
        if not shape.path and (name := next((n for n in _NEED_PATH if self._all(node, n)), None)):
            raise IllFormedError(f"sh:{name} needs a sh:path")

    def _check_names(self, shape: Shape) -> None:
        """A misspelt constraint would pass everything."""
        for predicate in self._graph.about.get(shape.node, {}):
            name = predicate.removeprefix(SH)
            if predicate.startswith(FEDERATE) and predicate != APPLIES_TO:
                raise IllFormedError(f"<{predicate}> is not known. The nearest is federate:appliesTo")
            if name in ("js", "expression"):
                raise IllFormedError(f"sh:{name} is never run. Write the constraint in SPARQL")
            if name != predicate and name not in _KNOWN:
                if nearest := get_close_matches(name, _KNOWN, 1, 0.8):
                    raise IllFormedError(f"sh:{name} is not in SHACL. The nearest is sh:{nearest[0]}")
                self.warnings.append(f"{shape.label}: sh:{name} is ignored.")

    def _message(self, node: Term) -> str | None:
        messages = self._all(node, "message")
        best = min(messages, key=lambda m: (m.type != XSD_STRING, m.type[:3] != "@en", m), default=None)
        return best.text if best else None

    def _path(self, node: Term, depth: int) -> a.Path | Term:
        if not node.is_blank:
            return _iri(node, "path")
        if depth > _DEEPEST:
            raise IllFormedError("sh:path contains itself, or nests too deep")
        is_sequence = bool(self._graph.objects(node, RDF + "first"))
        if head := node if is_sequence else self._graph.one(node, "alternativePath"):
            parts = tuple(self._path(part, depth + 1) for part in self._graph.members(head, "this path"))
            if parts:
                return a.Path("/" if is_sequence else "|", parts) if parts[1:] else parts[0]
        for name, operator in UNARY_PATHS.items():
            if inner := self._graph.one(node, name):
                return a.Path(operator, (self._path(inner, depth + 1),))
        raise IllFormedError("sh:path is neither a property nor a SHACL path")

    def _targets(self, node: Term) -> Iterator[Constraint]:
        for name in _TARGETS:
            if found := self._all(node, name):
                yield Constraint(name, tuple(t if name == "targetNode" else _iri(t, name) for t in found))
        types = self._graph.objects(node, RDF_TYPE)
        classes = [Term(RDFS + "Class"), Term(OWL + "Class")]
        classes += self._graph.subjects(RDFS + "subClassOf", classes[0])
        if any(kind in types for kind in classes):
            yield Constraint("targetClass", (node,))
        for target in self._all(node, "target"):
            yield Constraint("target", query=self._selection(target, None))

    def _on_values(self, shape: Shape) -> Iterator[Constraint]:
        graph, node = self._graph, shape.node
        for name in ("class", *PAIRS):
            yield from (Constraint(name, (_iri(value, name),)) for value in self._all(node, name))
        yield from (Constraint("hasValue", (value,)) for value in self._all(node, "hasValue"))
        if value := graph.one(node, "datatype"):
            yield Constraint("datatype", (_iri(value, "datatype"),))
        if value := graph.one(node, "nodeKind"):
            if value.text not in NODE_KINDS:
                kinds = ", ".join(kind.replace(SH, "sh:") for kind in NODE_KINDS)
                raise IllFormedError(f"sh:nodeKind takes one of {kinds}, not {value}")
            yield Constraint("nodeKind", (value,))
        for name in _COUNTS:
            if value := graph.one(node, name):
                yield Constraint(name, (_count(value, name),))
        for name in RANGES:
            if value := graph.one(node, name):
                yield Constraint(name, (_literal(value, name),))
        for name in ("in", "languageIn"):
            if value := graph.one(node, name):
                listed = graph.members(value, f"sh:{name}")
                yield Constraint(name, tuple(t if name == "in" else _text(t, name) for t in listed))
        flags = [_text(value, "flags")] if (value := graph.one(node, "flags")) else []
        for value in self._all(node, "pattern"):
            pattern = (_text(value, "pattern"), *flags)
            shape.is_unusual |= not _runs_here(pattern)
            yield Constraint("pattern", pattern)
        if self._is_on(node, "uniqueLang"):
            yield Constraint("uniqueLang")
        if self._is_on(node, "closed"):
            head = graph.one(node, "ignoredProperties")
            paths = [path for child in self._all(node, "property") for path in self._all(child, "path")]
            ignored = graph.members(head, "sh:ignoredProperties") if head else []
            yield Constraint("closed", tuple(term for term in (*paths, *ignored) if not term.is_blank))

    def _on_shapes(self, shape: Shape) -> Iterator[Constraint]:
        graph, node = self._graph, shape.node
        for name in ("node", "not", "and", "or", "xone"):
            for head in self._all(node, name):
                listed = [head] if name in ("node", "not") else graph.members(head, f"sh:{name}")
                yield Constraint(name, shapes=tuple(self.shape(member, shape) for member in listed))
        if qualified := graph.one(node, "qualifiedValueShape"):
            siblings = [
                sibling
                for parent in graph.subjects(SH + "property", node)
                for child in self._all(parent, "property")
                for sibling in self._all(child, "qualifiedValueShape")
                if sibling != qualified and self._is_on(node, "qualifiedValueShapesDisjoint")
            ]
            shapes = tuple(self.shape(member, shape) for member in (qualified, *siblings))
            for name in _QUALIFIED:
                if value := graph.one(node, name):
                    yield Constraint(name, (_count(value, name),), shapes)

    def _in_sparql(self, shape: Shape) -> Iterator[Constraint]:
        for node in self._all(shape.node, "sparql"):
            if not self._is_on(node, "deactivated"):
                yield Constraint(
                    "sparql", (node,), (), self._selection(node, shape.path), self._message(node)
                )
        for component in self._components:
            needed = [p for p in self._all(component, "parameter") if not self._is_on(p, "optional")]
            paths = [path for parameter in needed for path in self._all(parameter, "path")]
            if paths and all(self._graph.objects(shape.node, path.text) for path in paths):
                shape.is_unusual = True
                for name in ("validator", "propertyValidator" if shape.path else "nodeValidator"):
                    for validator in self._all(component, name):
                        query = read_query(self._graph, validator, shape.path, self._base, self._prefixes)
                        yield Constraint(component.text, query=query)

    def _selection(self, node: Term, path: a.Path | Term | None) -> a.Query:
        query = read_query(self._graph, node, path, self._base, self._prefixes)
        if query.form != "SELECT" or THIS not in query.select.variables:
            raise IllFormedError("its SPARQL must SELECT $this")
        return query


def _resembles_target(name: str) -> bool:
    if name in _KNOWN:
        return name.startswith("target")
    return bool(get_close_matches(name, _TARGETS, 1, 0.8))


def _runs_here(pattern: tuple[Term, ...]) -> bool:
    """Python, and so pySHACL, also has look-around and back-references."""
    try:
        check_calls(a.call("REGEX", string(""), *pattern))
    except QueryError:
        try:
            re.compile(pattern[0].text)
        except (re.error, OverflowError, RecursionError) as error:
            raise IllFormedError(f"sh:pattern {pattern[0]} is no regular expression: {error}") from None
        if pattern[1:] and set(pattern[1].text) - set("smixq"):
            raise IllFormedError(f"sh:flags takes the letters s, m, i, x and q, not {pattern[1]}") from None
        return False
    return True


def _iri(term: Term, name: str) -> Term:
    if term.type != RESOURCE or term.is_blank:
        raise IllFormedError(f"sh:{name} takes an IRI, not {'a blank node' if term.is_blank else term}")
    return term


def _literal(term: Term, name: str) -> Term:
    if term.type == RESOURCE:
        raise IllFormedError(f"sh:{name} takes a literal, not {'a blank node' if term.is_blank else term}")
    return term


def _text(term: Term, name: str) -> Term:
    return string(_literal(term, name).text)


def _count(term: Term, name: str) -> Term:
    if term.type == XSD_STRING or not re.fullmatch(r"\+?[0-9]{1,18}", term.text):
        raise IllFormedError(f"sh:{name} takes a whole number from 0, without quotes, not {term}")
    return Term(str(int(term.text)), XSD + "integer")
