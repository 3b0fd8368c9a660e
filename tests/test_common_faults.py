"""Faults that are common in tools of this kind, each from the input to what a user sees."""

import sqlite3
import tracemalloc
from contextlib import closing

import pytest

from federate.errors import DataError
from tests.match import linking
from tests.resolve.test_identity import by_tax_id, rule
from tests.steward.people import BY_EMAIL, BY_PHONE, asked, entities, people, rebuilt, replace_in
from tests.support import groups, rows


def by(column, steps):
    return rule(column, f'{{ property = "ex:{column}", clean = {steps} }}')


def test_a_placeholder_crowd_waits_in_the_review_queue_with_its_value(tmp_path):
    emails = "id,email\n" + "".join(f"{n},noreply@shop.example\n" for n in range(300))
    for federation, value in (
        (people(tmp_path / "a", BY_EMAIL, shop=emails), "noreply@shop.example"),
        (by_tax_id(tmp_path / "b", "".join(f"j{n},000000000,Name {n}\n" for n in range(300))), "000000000"),
    ):
        [item] = federation.review().items
        assert (item.kind, item.group_size) == ("held", 300) and value in item.reason
        assert groups(federation) == []


def test_names_of_other_scripts_link_only_to_their_own(tmp_path):
    federation = people(
        tmp_path,
        by("name", ["fold", "letters"]) + by("phone", ["digits"]),
        hr="id,name,phone\n1,李娜,\n2,王芳,\n3,José,\n4,किरण,\n5,करण,\n6,,０１２３\n7,,４５６\n",
        crm="id,name,phone\n1,李娜,\n3,JOSE,\n4,किरण,\n6,,0123\n",
    )
    assert groups(federation) == [[f"crm/{n}", f"hr/{n}"] for n in (1, 3, 4, 6)]


def test_one_surname_is_refused_before_its_pairs_take_memory():
    linkmap = linking.rule({}, {"compare": "number", "max": 1e6})
    records = [["Smith", str(number)] for number in range(100_000)]
    tracemalloc.start()
    try:
        with pytest.raises(DataError, match=r"10,000,000,000 pairs.*'Smith'"):
            linking.run(linkmap, records)
        assert tracemalloc.get_traced_memory()[1] < 200 * 2**20
    finally:
        tracemalloc.stop()


def test_a_tie_in_a_unique_source_is_asked_about(tmp_path):
    federation = people(tmp_path, BY_PHONE, ["hr"], hr="id,phone\n1,1\n2,1\n", crm="id,phone\n1,1\n")
    assert groups(federation) == []
    assert [kind for kind, *_ in asked(federation)] == ["held"]
    federation.decide("ex:crm/1", "ex:hr/2", "same")
    federation.build()
    assert groups(federation) == [["crm/1", "hr/2"]]


def test_three_records_and_one_invoice_are_one_person_who_owes_it_once(tmp_path):
    table = "id,phone,invoice\n1,1,i\n"
    federation = people(tmp_path, BY_PHONE, hr=table, crm=table, web=table, bills="id,sum\ni,100\n")
    replace_in(tmp_path / "bills.rq", "a ex:Person", "a ex:Invoice")
    replace_in(tmp_path / "bills.rq", "bills/", "invoice/")
    owed = (
        "SELECT (COUNT(?p) AS ?n) (SUM(xsd:integer(?s)) AS ?all) { ?p a ex:Person . [] ex:to ?p ; ex:sum ?s }"
    )
    assert ["crm/1", "hr/1", "web/1"] in groups(federation)
    assert rows(federation, owed) == [("1", "100")]


@pytest.mark.parametrize("live", ["false", "true"])
def test_a_row_stays_when_another_source_lacks_its_optional_part(tmp_path, live):
    federation = people(
        tmp_path, BY_PHONE, hr="id,name,phone\n1,Ann,1\n2,Bo,2\n3,Cy,3\n", crm="id,phone,city\n"
    )
    replace_in(
        tmp_path / "federation.toml",
        'path = "crm.csv"',
        f'url = "sqlite:///crm.db"\ntable = "t"\nlive = {live}',
    )
    with closing(sqlite3.connect(tmp_path / "crm.db")) as database:
        database.executescript(
            "CREATE TABLE t (id, phone, city); INSERT INTO t VALUES (1, 1, 'Oslo'), (2, 2, NULL)"
        )
    for part in ("?p ex:city ?city", "GRAPH <graph/crm> { ?p ex:city ?city }"):
        found = rows(federation, f"SELECT ?name ?city {{ ?p ex:name ?name OPTIONAL {{ {part} }} }}")
        assert found == [("Ann", "Oslo"), ("Bo", None), ("Cy", None)]


def test_a_rule_that_links_nothing_is_warned_of_and_explained(tmp_path):
    federation = people(tmp_path, BY_PHONE, hr="id,phone\n1,555-0100\n", crm="id,phone\n1,5550100\n")
    assert "LinkMap 'phone' links nothing" in federation.build().warnings[0]
    why = federation.explain("ex:hr/1", "ex:crm/1")
    assert why.stage == "condition" and "555-0100" in why.reason and "5550100" in why.reason


def test_columns_that_move_or_are_all_null_neither_stop_a_refresh_nor_change_an_entity(tmp_path):
    def table(header, line):
        return header + "\n" + "".join(line.format(n) + "\n" for n in range(200))

    federation = people(
        tmp_path, BY_PHONE, hr=table("id,phone,city", "{0},{0},Oslo"), crm=table("id,phone", "{0},{0}")
    )
    before = entities(federation)
    for hr in (table("city,phone,id", "Oslo,{0},{0}"), table("id,phone,city", "{0},{0},")):
        assert not rebuilt(federation, hr=hr).unchanged
        assert entities(federation) == before
    with pytest.raises(DataError, match=r"'hr'.*\?phone"):
        rebuilt(federation, hr=table("id,tel,city", "{0},{0},"))
    assert entities(federation) == before
