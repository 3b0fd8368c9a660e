"""Running numbers are compared between the inputs that share them, and nowhere else."""

import random

import pytest

from federate import dedupe

_RANDOM = random.Random(0)


def _word():
    return "".join(_RANDOM.choice("bdklmnrst") + _RANDOM.choice("aeiou") for _ in range(3))


PEOPLE = [
    {"id": str(at + 1), "name": f"{_word()} {_word()}", "city": _RANDOM.choice(["Oslo", "Leeds", "Lyon"])}
    for at in range(90)
]
FIRST, SECOND = PEOPLE[:60], PEOPLE[30:]


def shuffled(rows):
    return random.Random(len(rows)).sample(rows, len(rows))


def renumbered(rows, *columns):
    return [row | dict.fromkeys(columns or ["id"], str(at)) for at, row in enumerate(rows, 1)]


def compared(**inputs):
    """The sets of inputs within which the ids are compared, and the warnings."""
    report = dedupe(inputs).report
    return [
        set(field.columns) for field in report.fields if ["id"] in field.columns.values()
    ], report.warnings


def _with(rows, **cells):
    return [row | cells for row in rows]


def _noted(rows, seed):
    words = [row["name"] for row in PEOPLE]
    return [row | {"notes": " ".join(random.Random(seed + row["id"]).sample(words, 12))} for row in rows]


_BOILERPLATE = {
    "country": "United Kingdom of Great Britain",
    "plan": "Standard monthly subscription, renewed",
}
SHARED = {
    "shuffled and overlapping in part": (shuffled(FIRST), shuffled(SECOND)),
    "beside columns that never vary": (_with(FIRST, **_BOILERPLATE), _with(SECOND, **_BOILERPLATE)),
    "beside notes that have changed": (_noted(FIRST, "a"), _noted(SECOND, "b")),
    "many times in the first": (shuffled(FIRST[:20] * 8), FIRST),
    "padded in one": (FIRST, [row | {"id": row["id"].zfill(4)} for row in SECOND]),
    "only a constant in common": (
        [{"id": row["id"], "name": row["name"], "country": "UK"} for row in FIRST],
        [{"id": row["id"], "born": f"19{int(row['id']) + 9}-03-14", "country": "UK"} for row in SECOND],
    ),
}


@pytest.mark.parametrize("case", SHARED)
def test_a_shared_id_is_compared(case):
    a, b = SHARED[case]
    assert compared(a=a, b=b) == ([{"a", "b"}], [])


def _by_city(rows):
    return sorted(rows, key=lambda row: (row["city"], row["name"]))


OWN = {
    "sorted alike": (renumbered(_by_city(FIRST)), renumbered(_by_city(SECOND))),
    "with a blank": [[*renumbered(rows[1:]), rows[0] | {"id": ""}] for rows in (FIRST, SECOND)],
    "beside a second counter": [renumbered(rows, "id", "row") for rows in (FIRST, SECOND)],
}


@pytest.mark.parametrize("case", OWN)
def test_each_inputs_own_numbers_are_passed_over(case):
    a, b = OWN[case]
    systems, warnings = compared(a=a, b=b)
    assert not systems
    assert warnings[0].startswith("'id' only counts the rows")


def test_a_third_input_does_not_join_two_that_share_their_ids():
    systems, [warning] = compared(a=FIRST, b=SECOND, c=renumbered(shuffled(PEOPLE)))
    assert systems == [{"a", "b"}]
    assert warning.startswith("'id' of c only counts the rows")


def test_two_systems_are_kept_apart():
    other = renumbered(shuffled(PEOPLE))
    assert compared(a=FIRST, b=SECOND, c=other, d=other[:40]) == ([{"a", "b"}, {"c", "d"}], [])


@pytest.mark.parametrize("spread", [1, 7919])
def test_an_id_that_repeats_is_still_compared_within_its_input(spread):
    twice = [row | {"id": str(int(row["id"]) * spread)} for row in FIRST + FIRST[:5]]
    assert compared(a=renumbered(SECOND), b=twice)[0] == [{"b"}]
