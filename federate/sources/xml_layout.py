"""Telling which elements of an XML file are its rows."""

from array import array
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from federate.errors import choices
from federate.sources.columns import comes_near
from federate.sources.files import File
from federate.sources.flattening import nested_name
from federate.sources.rdf_limits import MAX_DEPTH, TOO_DEEP
from federate.sources.xml_parsing import data_attributes, feed, local_name, new_parser

MAX_PATHS = 10_000


@dataclass(eq=False, slots=True)
class Shape:
    """All the elements that one path of names leads to."""

    path: tuple[str, ...]
    lines: "array[int]" = field(default_factory=lambda: array("I"))
    attributes: dict[str, str] = field(default_factory=dict)
    children: dict[str, "Shape"] = field(default_factory=dict)

    def __str__(self) -> str:
        return ".".join(self.path)

    @property
    def count(self) -> int:
        return len(self.lines)

    @property
    def has_fields(self) -> bool:
        return bool(self.children or data_attributes(self.attributes))

    def below(self) -> Iterator["Shape"]:
        for child in self.children.values():
            yield child
            yield from child.below()

    def names(self, name: str = "") -> Iterator[str]:
        """The variables that these elements could bind."""
        yield name or nested_name("", self.path[-1])
        yield from (nested_name(name, local_name(key)) for key in data_attributes(self.attributes))
        for key, child in self.children.items():
            yield from child.names(nested_name(name, key))

    def overlaps(self, other: "Shape") -> bool:
        return all(one == two for one, two in zip(self.path, other.path, strict=False))


def find_rows(
    file: File, encoding: str, wanted: Collection[str], path: str | None
) -> tuple[list[Shape], list[str]]:
    """The shapes of the rows, and notes on what is passed over."""
    shapes = list(_outline(file, encoding).below())
    if path:
        return _stated(file, shapes, path)
    variables = {name.casefold() for name in wanted}
    matches = {shape: len(variables.intersection(map(str.casefold, shape.names()))) for shape in shapes}
    candidates = [shape for shape in shapes if shape.has_fields or (shape.count > 1 and matches[shape])]
    if not candidates or (len(shapes) == 1 and not matches[shapes[0]]):
        return [], []

    def fit(shape: Shape) -> tuple[int, bool]:
        return matches[shape], shape.count > 1

    def is_rival(shape: Shape) -> bool:
        return fit(shape) == fit(best) or (shape.count > 1 and comes_near(matches[shape], matches[best]))

    best = max(candidates, key=fit)
    others = [shape for shape in candidates if not shape.overlaps(best)]
    if rival := next((shape for shape in others if is_rival(shape)), None):
        raise file.error(f"the rows could be '{best}' or '{rival}'. Set the source's `rows` to one of them.")
    # One around or inside the rows is in doubt only if it fits as well.
    nested = [
        shape
        for shape in candidates
        if shape is not best
        and shape.overlaps(best)
        and shape.has_fields
        and matches[shape] == matches[best] > 0
    ]
    return [best], [
        f"{file.label}: read '{best}' as the rows, and passed over {shape.count:,} of '{shape}'. "
        "Set `rows` to confirm that."
        for shape in nested + others
        if matches[shape] or shape.count > 1
    ][:3]


def _stated(file: File, shapes: list[Shape], path: str) -> tuple[list[Shape], list[str]]:
    steps = ".".join(map(local_name, path.strip("/").split("/")))
    found = [shape for shape in shapes if f".{shape}".endswith(f".{steps}")]
    is_empty = not shapes[0].children or any(
        not shape.children and f".{shape}".endswith(f".{steps.rpartition('.')[0]}") for shape in shapes
    )
    if not found and not is_empty:
        known = dict.fromkeys(shape.path[-1] for shape in shapes[:50])
        raise file.error(
            f"`rows` is '{path}', but there is no such element.{choices(steps, known, 'elements')}"
        )
    # One that lies in another is a member of that row.
    outer = [shape for at, shape in enumerate(found) if not any(map(shape.overlaps, found[:at]))]
    return outer, [
        f"{file.label}: {shape.count:,} of '{shape}' lie inside rows, and are no rows themselves. "
        "Add the parents to `rows` to confirm that."
        for shape in found
        if shape not in outer
    ][:3]


def _outline(file: File, encoding: str) -> Shape:
    parser, document, paths = new_parser(file), Shape(()), 0
    stack = [document]

    def enter(name: str, attributes: dict[str, str]) -> None:
        nonlocal paths
        children = stack[-1].children
        if (shape := children.get(name) or children.get(name := local_name(name))) is None:
            shape = children[name] = Shape((*stack[-1].path, name))
            paths += 1
            if len(stack) > MAX_DEPTH:
                raise file.error(TOO_DEEP, parser.CurrentLineNumber)
            if paths > MAX_PATHS:
                raise file.error(f"the kinds of element pass the limit of {MAX_PATHS:,}.")
        shape.lines.append(parser.CurrentLineNumber)
        if attributes:
            shape.attributes.update(attributes)
        stack.append(shape)

    parser.StartElementHandler, parser.EndElementHandler = enter, lambda _: stack.pop()
    deque(feed(file, encoding, parser), maxlen=0)
    return document
