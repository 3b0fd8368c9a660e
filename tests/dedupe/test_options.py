import random

import pytest

from federate import FederateError, dedupe
from tests.dedupe.people import KEYS, keys, partition, records


def crowd(count=40):
    """Each person several times, with typos and gaps."""
    draw = random.Random(1)

    def word():
        return "".join(draw.choices("abcdefghiklmnoprstu", k=8))

    def spoilt(text):
        at = draw.randrange(len(text))
        return draw.choice([text, text, text, text[:at] + "x" + text[at + 1 :], text[:at] + "zz", None])

    people = [
        {"name": f"{word()} {word()}", "firm": word(), "motto": word(), "town": word()} for _ in range(count)
    ]
    rows = [{k: spoilt(v) for k, v in person.items()} for person in people for _ in range(draw.randint(1, 6))]
    return [{"id": at, **row} for at, row in enumerate(rows)]


def beside_representatives(rows):
    return [(row, rows[row["_key_out"] - 1]) for row in rows if row["_key_in"] != row["_key_out"]]


def test_row_order_changes_nothing():
    def outcome(people):
        rows = dedupe(people, id="id").rows
        return {row["id"]: (rows[row["_key_out"] - 1]["id"], row["_score"]) for row in rows}

    people = crowd()
    assert outcome(people) == outcome(random.Random(2).sample(people, len(people)))


@pytest.mark.parametrize("threshold", [0.6, 0.85555, 1])
def test_every_score_reaches_the_threshold(threshold):
    pairs = beside_representatives(dedupe(crowd(), id="id", threshold=threshold).rows)
    assert min(row["_score"] for row, _ in pairs) >= threshold
    assert {(best["_score"], best["_key_in"] - best["_key_out"]) for _, best in pairs} == {(1, 0)}


def test_conditions_hold_against_the_representative():
    options = {
        "exact": "town",
        "min_similarity": {"firm": 0.8},
        "similarities": True,
        "representative_values": True,
    }
    pairs = beside_representatives(dedupe(crowd(), id="id", **options).rows)
    assert pairs
    for row, best in pairs:
        assert row["town"] == best["town"] == row["_clean_town"]
        assert row["firm"] is best["firm"] is None or row["_similarity_firm"] >= 0.8


@pytest.mark.parametrize(
    ("options", "groups"),
    [
        ({}, [[1, 2, 3, 4]]),
        ({"leading_digits": "place"}, [[1, 2, 4], [3]]),
        ({"trailing_digits": "place"}, [[1, 2, 3], [4]]),
    ],
)
def test_significant_digits(options, groups):
    street = "Old Quarry Road, flat"
    places = [f"12 {street} 3", f"１２ {street} 3.", f"14 {street} 3", f"12 {street} 4"]
    assert partition(dedupe([{"place": p} for p in places], threshold=0.5, **options).rows) == groups


@pytest.mark.parametrize(
    ("difference", "one", "other"),
    [
        ("case", "Marten Hollis", "MARTEN HOLLIS"),
        ("accents", "Renée Côté", "Renee Cote"),
        ("symbols", "Blue Fern", "Blue Fern!"),
        ("width", "Blue Fern", "Ｂｌｕｅ Fern"),
        ("kana", "やまだたろう", "ヤマダタロウ"),
    ],
)
def test_differences_count_only_when_respected(difference, one, other):
    def groups(**options):
        return dedupe([{"label": one}, {"label": other}], threshold=1, **options).report.groups

    assert [groups(), groups(respect=difference), groups(respect=f"label={difference}")] == [1, 2, 2]


def test_unique_and_across():
    inputs = {"a": records(), "b": records()[:2]}
    rows, report, _ = dedupe(inputs, id="id", across=True, unique=["a", "b"])
    assert [2, 8] in partition(rows)
    assert max(map(len, partition(rows))) == 2
    assert report.all_pairs == 12


def test_golden_rows_take_the_commonest_values():
    people = records()
    people[0] |= {"city": "n/a"}
    people[4] |= {"phone": None}
    people.append(people[2] | {"id": "7", "name": "Ingrid Solberg", "email": None})
    [golden] = [
        row for row in dedupe(people, id="id", keep="golden", missing="n/a").rows if row["city"] == "Bergen"
    ]
    assert golden.items() >= (records()[0] | {"id": str(golden["_key_out"])}).items()


@pytest.mark.parametrize("options", [{}, {"adaptive": True}, {"sort_by": ["name,city", "phone"]}])
def test_windows(options):
    rows, report, _ = dedupe(records(), id="id", window=3, **options)
    assert keys(rows) == KEYS
    assert 0 < report.comparisons < report.all_pairs


def test_the_result_does_not_depend_on_the_memory_limit():
    assert dedupe(crowd(), id="id", memory="8GB").rows == dedupe(crowd(), id="id").rows


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"treshold": 1}, "Did you mean 'threshold'"),
        ({"threshold": 80}, "`threshold`: .* less than or equal to 1"),
        ({"threshold": float("nan")}, "`threshold`"),
        ({"min_similarity": ["name"]}, "COLUMN=VALUE"),
        ({"kind": {"name": "emale"}}, "Did you mean 'email'"),
        ({"respect": "caps"}, "unknown difference"),
        ({"id": "id", "exact": "ID"}, "never compared"),
        ({"pass_through": "id,name,email,phone,city"}, "no column left"),
        ({"unique": "people"}, "no input 'people'"),
        ({"across": True}, "only one"),
        ({"adaptive": True}, "need a `window`"),
        ({"memory": "lots"}, "such as 500MB"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(FederateError, match=message) as caught:
        dedupe(records(), **options)
    assert caught.value.exit_code == 2


def _two_lists(ids, order):
    people = [{name: cell for name, cell in row.items() if name != "id"} for row in records()]
    people = [people[at] for at in (0, 1, 3, 5)]
    return [
        [{"id": number} | people[at] for number, at in zip(ids, own, strict=True)]
        for own in (range(4), order)
    ]


@pytest.mark.parametrize("ids", [["1", "2", "3", "4"], ["C012", "C010", "C011", "C015"]])
def test_an_id_that_only_counts_the_rows_is_passed_over(ids):
    lists = _two_lists(ids, [2, 3, 0, 1])
    rows, report, _ = dedupe(*lists)
    assert (rows, report.exact_duplicates) == (dedupe(*lists, id="id").rows, 4)
    assert "'id' only counts the rows" in report.warnings[0]
    assert "id" in [field.name for field in dedupe(*lists, kind={"id": "identifier"}).report.fields]


@pytest.mark.parametrize(
    ("ids", "order"),
    [(["1", "2", "3", "4"], [0, 1, 2, 3]), (["71", "208", "350", "944"], [2, 3, 0, 1])],
    ids=["shared by the inputs", "no running number"],
)
def test_another_id_is_compared(ids, order):
    report = dedupe(*_two_lists(ids, order)).report
    assert "id" in [field.name for field in report.fields]
    assert not report.warnings


def test_a_running_number_is_compared_where_nothing_else_is_common():
    names = [{"id": at, "name": row["name"]} for at, row in enumerate(records())]
    emails = [{"id": at, "email": row["email"]} for at, row in enumerate(records())]
    for inputs in ([names, emails], [[{"id": at} for at in range(4)]]):
        assert "id" in [field.name for field in dedupe(*inputs).report.fields]
