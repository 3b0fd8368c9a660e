"""A build's learned LinkMap, ready for single records."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from federate.base.arrays import Hashes
from federate.base.records import NODE_MASK, SOURCE_SHIFT, Ids
from federate.learn.candidates.key_index import Capped, KeyIndex, KeyTable
from federate.learn.matcher import Matcher
from federate.learn.rows.linked import as_tables, described
from federate.match.index import RuleIndex, Values
from federate.match.properties import Properties
from federate.rdf.dictionary import Dictionary
from federate.resolve.trained import Trained

Derived = Callable[[Callable[[], Sequence[Any]]], Sequence[Any]]
_FEW_VALUES = 100_000


class Learned:
    """Safe to share between threads: at worst, two prepare the same thing."""

    def __init__(
        self, trained: Trained, properties: Properties, built: RuleIndex, derived: Derived, is_derived: bool
    ) -> None:
        self.trained, self.names, self._built, self._derived = trained, properties.names, built, derived
        # The sources that the model knows, by position.
        self.sources = {s.position: s.name for s in properties.sides if s.name in trained.coverage}
        # Indexing the keys of many records takes longer than grouping them all.
        self.is_slow_to_start = (
            not is_derived and sum(len(one.records) for one in built.columns) > _FEW_VALUES
        )
        self._latest: tuple[RuleIndex, KeyIndex] | None = None

    def matcher(self, values: Values, records: Ids) -> Matcher:
        """With a row for each of the records, which are in order of source."""
        return Matcher(self.trained.model, as_tables(self.names, values, records, self.sources))

    def matcher_of(
        self, index: RuleIndex, records: Collection[int] | Ids, dictionary: Dictionary | None = None
    ) -> tuple[Matcher | None, Ids]:
        """Of those that have values, and each row's record. With a dictionary, in a build's order."""
        values = index.values_of(np.fromiter(records, np.int64))
        rows = described(values)
        if dictionary and (rows & NODE_MASK >= len(dictionary.texts)).any():
            nodes, position = np.unique(rows & NODE_MASK, return_inverse=True)
            places = np.argsort(dictionary.part(nodes)[1])[position]
            rows = rows[np.lexsort([places, rows >> SOURCE_SHIFT])]
        return self.matcher(values, rows) if len(rows) else None, rows

    def keys(self, index: RuleIndex) -> KeyIndex:
        latest = self._latest
        if not latest or latest[0] is not index:
            lost, added = (KeyTable.of(*self.matcher_of(i, index.replaced)) for i in (self._built, index))
            self._latest = latest = index, KeyIndex(self._built_keys, lost, added)
        return latest[1]

    def crowded(self, index: RuleIndex, matcher: Matcher) -> Hashes:
        """Those of the rows' keys that too many of all the records hold."""
        asked = Capped.of(matcher)
        return asked.keys[self.keys(index).are_crowded(asked)]

    @cached_property
    def _built_keys(self) -> KeyTable:
        def make() -> KeyTable:
            values = self._built.values_of(records := self._built.records())
            return KeyTable.of(self.matcher(values, records) if len(records) else None, records)

        return KeyTable(*map(np.asarray, self._derived(make)))
