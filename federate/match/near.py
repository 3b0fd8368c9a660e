"""Pairs that a rule only just fails to link, as suggestions for a steward."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from federate.base.arrays import NO_IDS, Floats, Pairs, distinct, is_among, order_by, unpack
from federate.base.records import Ids
from federate.config.linkmaps import EDIT_DISTANCES, SIMILARITIES, Condition, Window
from federate.errors import DataError
from federate.match.columns import Column, columns_of
from federate.match.evidence import best_values
from federate.match.index import RuleIndex
from federate.match.limits import DEFAULT_LIMITS
from federate.match.pairing import Pairing
from federate.match.rules import find_links

# Jaro-Winkler gives unrelated words about a half, so its useful range is half that of the others.
SIMILARITY_MARGINS = {"jaro_winkler": 0.05, "trigram": 0.1, "token": 0.1}
# An edit more makes any two short texts near, so this share of the longer must stay untouched.
LEAST_KEPT_BY_EDITS = 0.5
LEAST_KEPT_BY_TYPO = 0.75
# A few seconds' work for each condition.
LIMITS = replace(DEFAULT_LIMITS, compared=50_000_000, kept=2_000_000, kept_per_value=2)
LAST_RESORT_WINDOW = 5


def near_misses(
    index: RuleIndex, pairing: Pairing, max_group: int, only: Ids | None = None
) -> tuple[Ids, Ids, Floats]:
    """Sorted pairs a < b that narrowly fail one condition and satisfy the rest, and their mean similarity.

    Crowds are left out, and a search that would take too long gives way to a narrower one.
    `only` keeps the pairs that involve those records.
    """
    conditions = index.linkmap.match
    loosened = {missed: rule for missed in range(len(conditions)) if (rule := _loosened(conditions, missed))}
    if not loosened:
        return NO_IDS, NO_IDS, np.zeros(0)
    if only is None:
        records = index.records()
    else:
        only = distinct(only)
        given = index.values_of(only)
        records = np.concatenate([only, *(index.candidates(given, rule) for rule in loosened.values())])
    columns = columns_of(conditions, index.values_of(records))
    found = [
        _failing(columns[missed], *_links(columns, rule, missed, pairing, max_group))
        for missed, rule in loosened.items()
    ]
    a, b = map(np.concatenate, zip(*found, strict=True))
    order = order_by(*unpack(a), *unpack(b))
    if only is not None:
        order = order[(is_among(a, only) | is_among(b, only))[order]]
    a, b = a[order], b[order]
    return a, b, np.mean([best_values(column, a, b).similarity for column in columns], axis=0)


def _with_margin(condition: Condition) -> Condition | None:
    compare, threshold = condition.compare, condition.threshold()
    if compare == "exact":
        return condition.model_copy(update={"compare": "damerau", "max": 1})
    if compare in SIMILARITIES:
        least = round(threshold - SIMILARITY_MARGINS[compare], 9)
        return condition.model_copy(update={"min": least}) if least > 0 else None
    most = threshold + 1 if compare in EDIT_DISTANCES else 2 * threshold
    # Days are whole, so the next one is always near. Other measures have no natural step from zero.
    most = max(most, 1) if compare == "date" else most
    return condition.model_copy(update={"max": most}) if most else None


def _loosened(conditions: list[Condition], missed: int) -> list[Condition] | None:
    """The rule with a margin on one condition, if that can have one."""
    wider = _with_margin(conditions[missed])
    exact = [index for index, condition in enumerate(conditions) if condition.compare == "exact"]
    if wider is None or (exact and len(conditions) == 1):
        return None
    rule = [wider if index == missed else condition for index, condition in enumerate(conditions)]
    # A typo in the only exact condition leaves nothing certain, so the others must then be equal.
    return _others_equal(rule, missed) if exact == [missed] else rule


def _others_equal(rule: list[Condition], missed: int) -> list[Condition]:
    exact = {"compare": "exact", "min": None, "max": None}
    return [own if index == missed else own.model_copy(update=exact) for index, own in enumerate(rule)]


def _attempts(rule: list[Condition], missed: int) -> Iterator[tuple[list[Condition], Window | None]]:
    """Rules and windows, from the most thorough to the cheapest."""
    yield rule, None
    if (stricter := _others_equal(rule, missed)) != rule:
        yield stricter, None
    yield rule, Window(LAST_RESORT_WINDOW, False, [list(range(len(rule)))])


def _links(
    columns: list[Column], rule: list[Condition], missed: int, pairing: Pairing, max_group: int
) -> Pairs:
    for conditions, window in _attempts(rule, missed):
        compared = [column.under(condition) for column, condition in zip(columns, conditions, strict=True)]
        # A window sorts by the first condition first, and the loosened one is the worst to sort by.
        compared.append(compared.pop(missed))
        with suppress(DataError):
            links = find_links(compared, pairing, max_group, window, LIMITS)
            return links.a, links.b
    return NO_IDS, NO_IDS


def _failing(column: Column, a: Ids, b: Ids) -> Pairs:
    """Those of the loosened rule's links that fail the condition as written, and are still alike in it."""
    best = best_values(column, a, b)
    a, b, similarity = a[~best.holds], b[~best.holds], best.similarity[~best.holds]
    if column.condition.compare in EDIT_DISTANCES:
        alike = similarity >= LEAST_KEPT_BY_EDITS
    elif column.condition.compare == "exact" and (typo := _with_margin(column.condition)):
        alike = best_values(column.under(typo), a, b).similarity >= LEAST_KEPT_BY_TYPO
    else:
        return a, b
    return a[alike], b[alike]
