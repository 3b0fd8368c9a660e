"""The word indexes of a build, and of the rows that were pushed since."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import distinct, positions_in
from federate.base.records import Ids
from federate.cleaning.columns import one_array
from federate.query.labels import is_naming
from federate.query.words import WordIndex, index_words
from federate.rdf.terms import XSD_STRING
from federate.snapshot.overlay import BUILT
from federate.snapshot.stored import RECORD, StoredBuild
from federate.snapshot.tables import Tables

_LONGEST_VALUE = 300


class SearchIndex:
    """The indexes know records and not entities, so a decision leaves them as they are.

    They come in pairs: one of names, and one of all other texts.
    """

    def __init__(self, build: StoredBuild) -> None:
        self._records = np.asarray(build.tables.members.stored["record"])
        self.built = _opened(build.derived("names-and-texts", partial(self._index_built, build)))
        self._pushed: tuple[object, tuple[list[WordIndex], Ids, Ids]] | None = None

    def _index_built(self, build: StoredBuild) -> list[pa.Array]:
        query = f"""SELECT text, {RECORD} AS record, p AS predicate FROM {BUILT}
            WHERE length(text) <= {_LONGEST_VALUE}
            AND (type::VARCHAR = '{XSD_STRING}' OR type::VARCHAR LIKE '@%')"""
        said = build.cursor().sql(query).to_arrow_table()
        kept = pa.table(build.tables.identifying.stored.select(said.column_names))
        kept = kept.filter(pc.less_equal(pc.utf8_length(kept["text"]), _LONGEST_VALUE))
        said = pa.concat_tables([said, kept.cast(said.schema)])
        # A blank node is no record, and gets the place after the last.
        places = pc.index_in(said["record"], pa.array(self._records)).fill_null(len(self._records))
        return _indexed(
            build.tables, one_array(said["text"]), np.asarray(said["predicate"]), np.asarray(places)
        )

    def of_pushed(self, tables: Tables) -> tuple[list[WordIndex], Ids, Ids]:
        """The indexes of what pushed rows changed, their records, and the void built ones' positions."""
        if not (latest := self._pushed) or latest[0] != (tables.stated, tables.voided):
            voided = np.array([row.record for row in tables.voided.added], np.int64)
            rows = [
                row
                for row in {*tables.stated.added, *tables.stated.exactly("record", voided.tolist())}
                if (row.type == XSD_STRING or row.type.startswith("@"))
                and len(row.text or "") <= _LONGEST_VALUE
            ]
            texts = pa.array([row.text for row in rows], pa.string())
            predicates = np.array([row.predicate for row in rows], np.int64)
            indexes = _opened(_indexed(tables, texts, predicates, np.arange(len(rows))))
            records = np.array([row.record for row in rows], np.int64)
            latest = self._pushed = (
                (tables.stated, tables.voided),
                (indexes, records, positions_in(self._records, voided)),
            )
        return latest[1]


def _indexed(tables: Tables, texts: pa.Array, predicates: Ids, places: Ids) -> list[pa.Array]:
    naming = [node for node in distinct(predicates).tolist() if is_naming(tables.dictionary.text(node))]
    is_name = np.isin(predicates, naming)
    return [array for kept in (is_name, ~is_name) for array in index_words(texts.filter(kept), places[kept])]


def _opened(arrays: Sequence[pa.Array]) -> list[WordIndex]:
    half = len(arrays) // 2
    return [WordIndex(*arrays[:half]), WordIndex(*arrays[half:])]
