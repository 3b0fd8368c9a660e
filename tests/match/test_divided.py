"""A divided search gives what the undivided one gives, and is refused for the same cause."""

import random
from dataclasses import replace

import pytest

from federate import Federation
from federate.building.relinking import Relinker
from federate.errors import DataError
from federate.match.columns import read_columns
from federate.match.dividing import Tile
from federate.match.limits import Limits
from federate.match.rules import find_links
from federate.partitions import parcels
from federate.partitions.memory import Budget
from federate.partitions.workers import UNBOUNDED
from tests.match.linking import ACROSS, WITHIN, record, rule, value_tables
from tests.match.test_lossless import LIMITS, THRESHOLDS, random_case
from tests.match.test_rules import EXACT, ONE_EDIT, names
from tests.partitions.divided import Divided
from tests.steward.people import replace_in


@pytest.fixture
def workers(tmp_path, monkeypatch):
    monkeypatch.setattr(parcels, "_LEAST_BYTES", 64)
    return Divided(tmp_path, Budget(1 << 40))


def search(linkmap, records, workers, pairing=WITHIN, max_group=50, limits=LIMITS[-1]):
    records = records if isinstance(records, dict) else dict(enumerate(records))
    columns = read_columns(linkmap, value_tables(linkmap, records), workers)
    return find_links(columns, pairing, max_group, linkmap.rule_window(), limits, workers)


def outcome(links):
    held = [(group.values, group.records.tolist()) for group in links.held]
    return links.a.tolist(), links.b.tolist(), links.score.tolist(), held


@pytest.mark.parametrize("seed", range(40))
def test_links_scores_and_held_groups_are_the_same(seed, workers):
    rng = random.Random(seed)
    comparisons = ["exact"] * rng.randint(0, 2) + rng.choices(list(THRESHOLDS), k=rng.randint(1, 2))
    linkmap, records, pairing = random_case(rng.sample(comparisons, len(comparisons)), rng)
    options = pairing, rng.choice([2, 4, 50]), replace(rng.choice(LIMITS), crowded=rng.choice([2, 6, 100]))
    whole = search(linkmap, records, UNBOUNDED, *options)
    assert outcome(search(linkmap, records, workers, *options)) == outcome(whole)


def test_no_values_make_no_links(workers):
    assert outcome(search(rule(EXACT, ONE_EDIT), [], workers)) == ([], [], [], [])
    assert outcome(search(rule(EXACT, ONE_EDIT), [["a", None]] * 2, workers)) == ([], [], [], [])


def test_one_surname_is_shared_evenly_among_tasks(workers, monkeypatch):
    given = names(3000)
    records = [["Smith", name] for name in [*given, given[7][1:]]] + [["Lee", "Ann"], ["Lee", "Anne"]]
    whole, spent, matches = search(rule(EXACT, ONE_EDIT), records, UNBOUNDED), [], Tile.matches

    def counted(tile, meter, **options):
        return matches(tile, meter, **options), spent.append(tile._shares().tolist().count(tile.left))

    monkeypatch.setattr(Divided, "run", lambda _, function, *given: function(*given))
    monkeypatch.setattr(Tile, "matches", lambda *given, **options: counted(*given, **options)[0])
    assert outcome(search(rule(EXACT, ONE_EDIT), records, workers)) == outcome(whole)
    assert len(whole.a) >= 2 and len(spent) == 9 and max(spent) < 1200


@pytest.mark.parametrize(
    "linkmap, records",
    [
        (rule(EXACT, {"compare": "number", "max": 1e6}), [["Smith", str(number)] for number in range(400)]),
        (rule(EXACT), [["x"]] * 40 + [["y"]] * 30),
        (rule(EXACT, EXACT), [[names(20), names(30)]]),
        (rule(EXACT, window=900), [[name] for name in names(900)]),
    ],
)
def test_a_refusal_is_the_same(linkmap, records, workers):
    messages = []
    for own in (UNBOUNDED, workers):
        with pytest.raises(DataError) as refusal:
            search(linkmap, records, own, limits=Limits(compared=100_000, kept=100, kept_per_value=1))
        messages.append(str(refusal.value))
    assert messages[0] == messages[1]


def test_a_task_may_use_what_the_others_leave_of_a_limit(workers):
    records = {record(at % 2, at): ["x" if at < 20 else str(at)] for at in range(30)}
    exactly = Limits(kept=100, kept_per_value=0)
    assert len(search(rule(EXACT), records, workers, ACROSS, limits=exactly).a) == 100
    with pytest.raises(DataError, match="make 100 pairs of records, and the limit is 99"):
        search(rule(EXACT), records, workers, ACROSS, limits=replace(exactly, kept=99))


@pytest.mark.parametrize("slots", [2, 3])
def test_a_refresh_takes_its_shortcut_only_where_it_fits(slots, demo, divided, monkeypatch):
    taken, matches = [], Relinker.matches
    Federation(demo).build()
    replace_in(demo / "data/crm.csv", "1004,Priya", "1004,Pria")
    with monkeypatch.context() as patch:
        patch.setattr(Divided, "slots", slots)
        patch.setattr(Relinker, "matches", lambda *given: taken.append(matches(*given)) or taken[-1])
        divided()
        refreshed = Federation(demo).build()
    assert {found is not None for found in taken} == {slots == 3}
    links = [
        [replace(own, pairs_compared=0) for own in one.links]
        for one in (refreshed, Federation(demo).build(full=True))
    ]
    assert links[0] == links[1]
