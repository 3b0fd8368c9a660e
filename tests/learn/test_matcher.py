"""The learned matcher, on invented people and products whose truth is known."""

import json
import random
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest

from federate import dedupe
from federate.errors import DataError
from federate.learn.fields import Table
from federate.learn.matcher import Labels, Matcher
from federate.learn.model import Model
from federate.learn.schema.aligning import infer_fields


def word(rng):
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(rng.randint(3, 4)))


def typo(rng, text):
    at = rng.randrange(len(text))
    return text[:at] + rng.choice("aeiou") + text[at + 1 :]


def people(count, repeated, seed=0):
    """A third have the last one's family name, street, city and phone."""
    rng, rows = random.Random(seed), []
    givens, families, cities = ([word(rng) for _ in range(size)] for size in (300, 1500, 40))
    for number in range(count):
        if not number or rng.random() > 0.33:
            home = {
                "surname": rng.choice(families),
                "street": f"{rng.randint(1, 99)} {word(rng)} Road",
                "city": rng.choice(cities),
                "phone": str(rng.randrange(2 * 10**9, 10**10)),
            }
        born = f"{rng.randint(1940, 2005)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        row = {"truth": number, "first_name": rng.choice(givens), "born": born, **home}
        rows.append(row)
        if rng.random() < repeated:
            changed, lost = rng.choice(["first_name", "surname", "street"]), rng.choice(["phone", "city"])
            rows.append(row | {changed: typo(rng, row[changed]), lost: None})
    return rows


def shops(count, seed=0):
    """Two shops' words for the same products, which come in families that differ in a model number."""
    rng, left, right = random.Random(seed), [], []
    brands, nouns = ([word(rng) for _ in range(size)] for size in (15, 40))
    for number in range(count):
        if number % 3 == 0:
            brand, line, noun = rng.choice(brands), word(rng), rng.choice(nouns)
        model = rng.randrange(100, 9999)
        left.append({"truth": number, "name": f"{brand} {line} {noun} KX{model}"})
        right.append({"truth": number, "name": f"{line} kx-{model} {noun} by {brand} {rng.choice(nouns)}"})
    return left[: count * 9 // 10], right[count // 10 :]


def table(rows, name="rows", unique=False):
    return Table(name, pa.Table.from_pylist(rows).drop_columns("truth"), unique)


def learned(*tables, **options):
    return Matcher.learn(tables, infer_fields(tables), **options)


def pairs_in(groups):
    members = {}
    for row, group in enumerate(groups):
        members.setdefault(group, []).append(row)
    return {pair for rows in members.values() for pair in combinations(rows, 2)}


def f1(grouping, rows):
    found, true = pairs_in(grouping.groups.tolist()), pairs_in(row["truth"] for row in rows)
    return 2 * len(found & true) / (len(found) + len(true))


@pytest.fixture(scope="module")
def rows():
    return people(1500, 0.3)


@pytest.fixture(scope="module")
def matcher(rows):
    return learned(table(rows))


@pytest.fixture(scope="module")
def products():
    left, right = shops(450)
    tables = [table(left, "left", True), table(right, "right", True)]
    return left + right, tables, learned(*tables, within=False)


def test_duplicates_are_found_and_relatives_stay_apart(matcher, rows):
    assert f1(matcher.group(), rows) > 0.99


@pytest.mark.parametrize("count", [3, 40, 2000])
def test_a_file_without_duplicates_has_no_groups(count):
    assert not pairs_in(learned(table(people(count, 0))).group().groups.tolist())


def test_a_few_duplicates_among_many_relatives():
    rows = people(3000, 0.005)
    assert f1(learned(table(rows)).group(), rows) > 0.95


def test_useless_columns_change_little_and_count_for_little(rows):
    rng = random.Random(1)
    wide = [
        row
        | {
            "ref": str(rng.randrange(10**8)),
            "status": rng.choice(["new", "open", "closed"]),
            "created": f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
            "branch": f"B{(branch := rng.randrange(30))}",
            "branch_phone": str(5550100000 + branch * 7919),
        }
        for row in rows
    ]
    matcher = learned(table(wide))
    assert f1(matcher.group(), rows) > 0.99
    shares = dict(zip((field.name for field in matcher.model.fields), matcher.model.importance, strict=True))
    assert max(shares[name] for name in ("ref", "status", "created", "branch", "branch_phone")) < 0.02


def test_a_copied_column_counts_once(rows):
    copied = [row | {"full_name": f"{row['first_name']} {row['surname']}"} for row in rows]
    matcher = learned(table(copied))
    assert [measure.method for measure in matcher.model.measures].count("given") == 1
    assert f1(matcher.group(), rows) > 0.99


def test_sister_products_are_told_apart(products):
    rows, _, matcher = products
    assert f1(matcher.group(), rows) > 0.97


def test_many_rows_may_match_one_of_a_unique_source():
    left, right = shops(300)
    rng = random.Random(2)
    right += [row | {"name": f"{row['name']} {word(rng)}"} for row in right for _ in range(2)]
    grouping = learned(table(left, "left", True), table(right, "right"), within=False).group()
    assert f1(grouping, left + right) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_row_order_changes_neither_the_model_nor_the_groups(matcher, rows, seed):
    order = random.Random(seed).sample(range(len(rows)), len(rows))
    shuffled = learned(table([rows[at] for at in order]))
    assert shuffled.model.to_json() == matcher.model.to_json()
    groups = shuffled.group().groups[np.argsort(order)]
    assert pairs_in(groups.tolist()) == pairs_in(matcher.group().groups.tolist())


def test_a_stored_model_gives_the_same_scores_on_any_rows(products):
    _, tables, matcher = products
    model = Model.from_json(matcher.model.to_json())
    assert model.to_json() == matcher.model.to_json()
    assert (Matcher(model, tables).group().groups == matcher.group().groups).all()
    few = Matcher(
        model, [tables[0]._replace(rows=tables[0].rows[50:51]), tables[1]._replace(rows=tables[1].rows[5:6])]
    )
    whole = matcher.probabilities(np.array([50]), np.array([len(tables[0].rows) + 5]))
    assert few.probabilities(np.array([0]), np.array([1])) == whole > 0.9


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: stored.pop("passes"),
        lambda stored: stored.update(format=99),
        lambda stored: stored["measures"][0].update(method="magic"),
        lambda stored: stored["passes"][0].update(measures=[99]),
        lambda stored: stored["frequencies"][0].update(values="xx"),
        lambda stored: stored["scorings"][0]["weights"].pop(),
    ],
)
def test_a_damaged_model_is_refused(matcher, damage):
    stored = json.loads(matcher.model.to_json())
    damage(stored)
    with pytest.raises(DataError):
        Model.from_json(json.dumps(stored))


def test_shares_add_up_to_the_odds(matcher, products):
    for one in (matcher, products[2]):
        a, b = (end[:300] for end in one.candidates())
        bits = np.array([sum(share.bits for share in shares) for shares in one.shares(a, b)])
        assert np.allclose(1 / (1 + 2.0**-bits), one.probabilities(a, b))


def test_candidates_hold_what_comparing_all_pairs_finds():
    rows = people(500, 0.3, seed=3)
    matcher = learned(table(rows))
    assert (matcher.group(np.triu_indices(len(rows), 1)).groups == matcher.group().groups).all()


def test_the_budget_bounds_the_candidates(rows):
    grouping = learned(table(rows), budget=3000).group()
    assert grouping.compared <= 3300
    assert f1(grouping, rows) > 0.97


def test_links_give_the_groups_and_uncertain_pairs_are_outside_them(products):
    grouping = products[2].group()
    groups = grouping.groups
    assert {*zip(grouping.links.a.tolist(), grouping.links.b.tolist(), strict=True)} == pairs_in(
        groups.tolist()
    )
    assert (groups[grouping.uncertain.a] != groups[grouping.uncertain.b]).all()


def test_a_tie_in_a_unique_source_goes_to_review():
    rows = people(30, 0)
    grouping = learned(
        table([*rows, rows[0]], "staff", True), table(rows[:10], "guests"), within=False
    ).group()
    guest = len(rows) + 1
    assert len({grouping.groups[0], grouping.groups[len(rows)], grouping.groups[guest]}) == 3
    assert guest in grouping.uncertain.b
    assert grouping.groups[guest + 1] == 1


def test_a_chain_does_not_join_relatives():
    rows = people(600, 0.3, seed=4)
    home = {"surname": "quillfeather", "street": "7 Orchard Road", "city": "wexbury", "phone": "4155550123"}
    rows += [
        {"truth": -1, "first_name": "martha", "born": "1950-03-04", **home},
        {"truth": -2, "first_name": "m.", "born": None, **home},
        {"truth": -3, "first_name": "miles", "born": "1984-11-22", **home},
    ]
    groups = learned(table(rows)).group().groups
    assert groups[-1] != groups[-3]


def test_answers_move_the_next_model():
    rng = random.Random(5)
    names = [(word(rng), word(rng), word(rng)) for _ in range(150)]
    rows = [{"truth": 0, "company": f"{a} {b} {end}"} for a, b, c in names for end in (c, word(rng))]
    a = np.arange(0, 60, 2)
    found = [
        len(
            pairs_in(learned(table(rows), labels=Labels(a, a + 1, np.full(30, same))).group().groups.tolist())
        )
        for same in (False, True)
    ]
    assert found[0] < 10 and found[1] > 75


@pytest.mark.parametrize("cells", [[], ["a"], [None, None], ["7", "7"], ["x y", "x y", None]])
def test_the_smallest_inputs(cells):
    rows = Table("rows", pa.table({"value": pa.array(cells, pa.string())}))
    groups = learned(rows).group(twins=True).groups.tolist()
    assert groups == [cells.index(cell) if cell else at for at, cell in enumerate(cells)]


def test_twins_and_a_placeholder_email_join_nobody():
    rng, rows = random.Random(6), people(900, 0.3, seed=6)
    twins = [row | {"truth": -1 - at, "first_name": word(rng)} for at, row in enumerate(rows[::15])]
    rows = [
        row
        | {
            "email": "office@shop.example"
            if row["truth"] % 7 == 0
            else f"{word(random.Random(row['truth']))}@mail.example"
        }
        for row in rows + [twin | {"truth": 10_000 - twin["truth"]} for twin in twins]
    ]
    assert f1(learned(table(rows)).group(), rows) > 0.98


def test_legal_forms_and_articles_count_for_nothing_and_numbers_for_much():
    names = [
        "Brightwater Tools Ltd",
        "The Brightwater Tools Co.",
        "Rocky Road II",
        "rocky road 2",
        "Rocky Road 3",
    ]
    grouping = learned(Table("rows", pa.table({"company": names}))).group(twins=True)
    assert grouping.groups.tolist() == [0, 0, 2, 2, 4]


def test_namesakes_in_other_places_are_not_duplicates():
    rng = random.Random(7)
    names = [word(rng) for _ in range(400)]
    rows = [
        {
            "truth": at,
            "name": name,
            "lat": f"{rng.uniform(-60, 60):.4f}",
            "lon": f"{rng.uniform(-170, 170):.4f}",
        }
        for at, name in enumerate(names + names[:40])
    ]
    assert not pairs_in(learned(table(rows)).group().groups.tolist())


def test_an_email_alone_finds_a_record_in_a_large_table(monkeypatch):
    monkeypatch.setattr("federate.learn.candidates.planning.FREE_PAIRS", 0)
    monkeypatch.setattr("federate.learn.comparers.measures.FEW_ROWS", 0)
    rows = [row | {"email": f"{word(random.Random(row['truth']))}@mail.example"} for row in people(1000, 0.3)]
    bills = [{"truth": row["truth"], "email": row["email"]} for row in rows[::10]]
    assert f1(learned(table(rows, "crm"), table(bills, "billing")).group(), rows + bills) > 0.98


def near_copies(row, count):
    rng = random.Random(1)
    return [
        row
        | {name: typo(rng, row[name]) for name in rng.sample(["first_name", "surname", "street", "city"], 2)}
        for _ in range(count)
    ]


def test_a_crowd_of_near_copies_is_one_group_with_true_scores(rows):
    crowded = rows + near_copies(people(1, 0, seed=5)[0] | {"truth": -1}, 3000)
    found = dedupe(crowded, id="truth").rows
    [key] = {row["_key_out"] for row in found[len(rows) :]}
    assert key > len(rows) and 0.7 < min(row["_score"] for row in found[len(rows) :]) < 1


def test_a_large_group_does_not_make_strangers_match(rows):
    crowded = rows + near_copies(people(1, 0, seed=5)[0], 300)
    found = pairs_in(learned(table(crowded)).group().groups[: len(rows)].tolist())
    assert found <= pairs_in(row["truth"] for row in rows)


def test_many_things_that_share_most_values_are_no_crowd():
    home = {"surname": "Marsh", "street": "1 Quay Road", "city": "Ayr", "phone": "2079460018"}
    tables = [table([row | home for row in people(500, 0)])]
    assert not learned(*tables, mends_crowds=True).has_mended


@pytest.mark.parametrize(
    ("column", "a", "b", "level"),
    [
        ("first_name", "Robert", "Bob", "one is part of the other"),
        ("first_name", "Robert", "Bill", "different"),
        ("email", "ilse@a-long-company.example", "karl@a-long-company.example", "different"),
        ("email", "ilse.marsh@mail.example", "ilse.marsh@post.example", "similar"),
    ],
)
def test_levels_that_spelling_alone_would_miss(column, a, b, level):
    matcher = learned(Table("t", pa.table({column: [a, b]})))
    assert matcher.shares(np.array([0]), np.array([1]))[0][1].level == level


def test_long_texts_that_share_only_a_preamble_stay_apart():
    rng = random.Random(0)
    preamble, *bodies = (" ".join(word(rng) for _ in range(200)) for _ in range(31))
    texts = [f"{preamble} {body}" for body in [*bodies, bodies[0] + " again"]]
    assert pairs_in(learned(Table("t", pa.table({"text": texts}))).group().groups.tolist()) == {(0, 30)}
