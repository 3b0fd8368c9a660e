"""Hundreds of near-copies of one row, such as a test record that was typed in again and again.

They make their own values too common to be evidence or to find a candidate by. So they are read as the
row that they copy, and are then one record.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from rapidfuzz.distance import OSA

from federate.base.arrays import Mask, pack
from federate.base.records import Ids, Nodes
from federate.config.kinds import Kind
from federate.learn.fields import Field
from federate.learn.rows.records import Column, Records
from federate.match.encoding import codes_of

LEAST_RECORDS, MOST_CROWDS = 200, 100
_SAMPLED_CELLS, _LEAST_SAMPLED = 200_000, 8
# In each field, so many of a crowd hold the copied value, which is so much more common than any slip.
_LEAST_SHARE, _LEAD = 0.2, 5
_LETTERS_PER_SLIP, _MOST_SLIPS = 4, 2
_TELLING: tuple[Kind, ...] = ("person_name", "birth_date", "email", "phone", "street", "title")
_WITHOUT_SLIPS: tuple[Kind, ...] = ("number", "point", "category", "date", "identifier")
# Another digit makes another product.
_NUMBERED: tuple[Kind, ...] = ("title", "text", "word")


class _Crowd(NamedTuple):
    source: int
    usual: tuple[int, ...]  # each field's code
    rank: tuple[int, int]


def mended(fields: Sequence[Field], records: Records) -> Records | None:
    """The same rows, with each crowd as one record. None where there is no crowd."""
    found = sorted(_crowds(fields, records), key=lambda crowd: crowd.rank)
    if not (crowds := list(dict.fromkeys((crowd.source, crowd.usual) for crowd in found))[:MOST_CROWDS]):
        return None
    codes = np.array([codes_of(values.indices) for values in records.values])
    held = [np.bincount(own + 1, records.size)[1:] for own in codes]
    is_free = np.ones(len(records), np.bool_)
    for source, usual in crowds:
        copied = np.array(usual)[:, None]
        agreeing = ((codes == copied) & (copied >= 0)).sum(0)
        at = np.flatnonzero(is_free & (records.source == source) & (2 * agreeing >= (copied >= 0).sum()))
        for field, values, own, counts, code in zip(fields, records.values, codes, held, usual, strict=True):
            at = at[_are_near(field.kind, values.dictionary, own[at], counts, code)]
        if len(at) >= LEAST_RECORDS:
            codes[:, at], is_free[at] = copied, False
    if is_free.all():
        return None
    columns = [
        Column.of(pa.DictionaryArray.from_arrays(pa.array(own, mask=own < 0), values.dictionary))
        for own, values in zip(codes[:, records.of_row], records.values, strict=True)
    ]
    return Records(columns, records.source[records.of_row], records.source_count, records.pairing)


def _crowds(fields: Sequence[Field], records: Records) -> Iterator[_Crowd]:
    # Records are in random order, so the first are a sample.
    count = min(len(records), _SAMPLED_CELLS // max(len(fields), 1))
    least = max(_LEAST_SAMPLED, LEAST_RECORDS * count / max(len(records), 1) / 2)
    codes = np.array([codes_of(values.indices[:count]) for values in records.values])
    for own in (own for own, field in zip(codes, fields, strict=True) if field.kind in _TELLING):
        keys = pack(records.source[:count], own + 1)
        found, sizes = np.unique(keys[own >= 0], return_counts=True)
        for key in found[sizes >= least]:
            at = np.flatnonzero(keys == key)
            source = records.source[at[0]]
            if records.allowed[source, source] and (usual := _usual(codes[:, at], records.size[at])):
                yield _Crowd(int(source), usual, (-len(at), int(at[0])))


def _usual(codes: Nodes, weights: Ids) -> tuple[int, ...] | None:
    """Each field's leading code, or -1 where most lack the field. None if some field has no such code."""
    usual = []
    for own in codes:
        if 2 * (is_filled := own >= 0).sum() < len(own):
            usual.append(-1)
            continue
        found, which = np.unique(own[is_filled], return_inverse=True)
        held = np.bincount(which, weights[is_filled])
        second, first = np.sort(np.append(held, 0))[-2:]
        if first < max(_LEAD * second, _LEAST_SHARE * held.sum()):
            return None
        usual.append(int(found[held.argmax()]))
    return tuple(usual)


def _are_near(kind: Kind, texts: pa.Array, codes: Nodes, held: np.ndarray, copied: int) -> Mask:
    """Whether each value is the copied one, missing, or a rare slip for it."""
    near = [-1, copied]
    if copied >= 0 and kind not in _WITHOUT_SLIPS:
        original, others = texts[copied].as_py(), np.unique(codes[codes >= 0])
        others = others[_LEAD * held[others] <= held[copied]]
        slips = min(len(original) // _LETTERS_PER_SLIP, _MOST_SLIPS)
        if kind == "street":  # where a slip in "Avenue" also keeps it from being shortened
            slips = len(original) // 2
        near += [
            code
            for code, text in zip(others.tolist(), texts.take(others).to_pylist(), strict=True)
            if OSA.distance(text, original, score_cutoff=slips) <= slips
            and (kind not in _NUMBERED or re.findall(r"\d", text) == re.findall(r"\d", original))
        ]
    return np.isin(codes, near)
