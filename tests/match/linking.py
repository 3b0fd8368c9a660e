"""Runs a rule over records written as plain Python values."""

import pyarrow as pa

from federate.base.records import SOURCE_SHIFT
from federate.config.linkmaps import LinkMap
from federate.match.columns import read_columns
from federate.match.limits import DEFAULT_LIMITS
from federate.match.rules import Pairing, find_links

WITHIN = Pairing(within=True, unique_sources=frozenset())
ACROSS = Pairing(within=False, unique_sources=frozenset())


def record(source, number):
    return source << SOURCE_SHIFT | number


def rule(*conditions, **options):
    match = [{"property": "ex:p", **condition} for condition in conditions]
    return LinkMap.model_validate({"class": "ex:Thing", "match": match, **options})


def value_tables(linkmap, records):
    """`records` maps each id to one cell for each condition: a text, a list of texts or None."""
    schema = pa.schema({"record": pa.int64(), "text": pa.string()})
    return [
        pa.Table.from_pylist(
            [
                {"record": id_, "text": text}
                for id_, cells in records.items()
                for text in (cells[index] if isinstance(cells[index], list) else [cells[index]])
            ],
            schema,
        )
        for index in range(len(linkmap.match))
    ]


def run(linkmap, records, pairing=WITHIN, max_group=50, limits=DEFAULT_LIMITS):
    records = records if isinstance(records, dict) else dict(enumerate(records))
    columns = read_columns(linkmap, value_tables(linkmap, records))
    return find_links(columns, pairing, max_group, linkmap.rule_window(), limits)


def pairs(links):
    return list(zip(links.a.tolist(), links.b.tolist(), strict=True))
