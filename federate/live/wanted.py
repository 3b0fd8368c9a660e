"""What a query needs of a live source, and what the source gives."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import NO_IDS
from federate.base.deadline import Deadline
from federate.lift.mappings import Rule
from federate.lift.statements import Fragment
from federate.rdf.terms import RESOURCE, Term
from federate.sparql import algebra as a


@dataclass(frozen=True)
class Wanted:
    """Statements, under the IRIs that sources give. None means any. A source may send more."""

    predicates: frozenset[str] | None = None
    subjects: frozenset[str] | None = None
    objects: frozenset[Term] | None = None
    tests: frozenset[tuple[str, Term]] = frozenset()  # comparisons that the object passes
    keys: frozenset[str] = frozenset()  # of rows about the subjects, which the build may not know
    unseen: frozenset[str] = frozenset()  # the subjects that neither the build nor an earlier reply has

    def covers(self, other: "Wanted") -> bool:
        pairs = (
            (self.predicates, other.predicates),
            (self.subjects, other.subjects),
            (self.objects, other.objects),
        )
        has_rows = self.subjects is None or other.keys <= self.keys
        return (
            has_rows
            and self.tests <= other.tests
            and all(mine is None or (theirs is not None and theirs <= mine) for mine, theirs in pairs)
        )

    def fits(self, triple: a.Triple) -> bool:
        """Whether a template's triple can give such a statement."""
        subject, predicate, object_ = triple.parts
        return (
            (self.predicates is None or isinstance(predicate, a.Var) or predicate.text in self.predicates)
            and (self.subjects is None or isinstance(subject, a.Var) or subject.text in self.subjects)
            and (self.objects is None or isinstance(object_, a.Var) or object_ in self.objects)
        )


class Reply(NamedTuple):
    sent: str
    rows: int
    nodes: pa.Array
    fragments: list[Fragment]
    keys: pa.ChunkedArray | None = None  # a table's, by row
    is_by_key: bool = False

    def subjects(self) -> list[str]:
        found = np.unique(np.concatenate([NO_IDS, *(fragment.subjects for fragment in self.fragments)]))
        return list(self.nodes.take(found).to_pylist())

    def keys_of(self, subjects: Collection[str], objects: Collection[str]) -> set[str]:
        """Those of the rows that gave one of these objects or, unless asked for by key, subjects."""
        if self.keys is None:
            return set()
        is_subject, is_object = (
            np.asarray(pc.is_in(self.nodes, pa.array(list(iris), self.nodes.type)))
            for iris in (() if self.is_by_key else subjects, objects)
        )
        found: set[str] = set()
        for fragment in self.fragments:
            assert fragment.rows is not None
            is_about = is_subject[fragment.subjects]
            if fragment.type == RESOURCE:
                is_about |= is_object[fragment.object_nodes]
            found.update(self.keys.take(fragment.rows[is_about]).drop_null().to_pylist())
        return found


class Reader(Protocol):
    def read(self, wanted: Wanted, deadline: Deadline) -> list[Reply]: ...


def narrowed(rule: Rule, template: Collection[a.Triple]) -> Rule:
    """The rule for some of its triples, without the BINDs and OPTIONALs that only the others need."""
    block, steps = rule.select.pattern, list(rule.select.pattern.steps)
    for at in reversed(range(len(steps))):
        step, later = steps[at], a.mentioned((tuple(template), block.filters, tuple(steps[at + 1 :])))
        earlier = {
            variable for one in steps[:at] if isinstance(one, a.Triple) for variable in a.in_scope(one)
        }
        if isinstance(step, a.Bind | a.Optional) and later.isdisjoint(set(a.in_scope(step)) - earlier):
            del steps[at]
    variables = tuple(dict.fromkeys(a.walk(tuple(template), a.Var)))
    select = replace(rule.select, pattern=a.Block(tuple(steps), block.filters), variables=variables, order=())
    return replace(rule, template=tuple(template), select=select)
