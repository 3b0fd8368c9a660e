"""The 360-degree view."""

import pytest

from tests.steward.people import record, short
from tests.support import EX, graph_federation


@pytest.fixture(scope="module")
def federation(tmp_path_factory):
    bills = "".join(f':bill{n} :to :ann ; :title "Bill {n}" .\n' for n in range(5))
    return graph_federation(
        tmp_path_factory.mktemp("view"),
        settings='[golden]\n"ex:tag" = { rule = "all" }\n',
        hr=""":ann a :Person ; :name "Ann" ; :city "Oslo" ; :phone "1", "2" ; :tag "a" ; :age 30 ;
            :boss :bob ; :motto "Ja"@nb ; :home [ :street "Elm" ] .
            :bob :name "Bob" .""",
        crm=f""":c1 a :Customer ; owl:sameAs :ann ; :name "Ann" ; :city "Bergen" ; :phone "1" ; :tag "b" ;
            :boss :c2 . :c2 owl:sameAs :bob . :bill0 :to :c1 . {bills}""",
    )


def test_each_value_has_its_sources_and_records(federation):
    entity = federation.entity(":c1")
    assert (entity.iri, entity.label) == (f"{EX}ann", "Ann")
    assert sorted(map(short, entity.types)) == ["Customer", "Person"]
    assert [(one.source, short(one.iri), one.record) for one in entity.records] == [
        ("hr", "ann", record("hr", "ann")),
        ("crm", "c1", record("crm", "c1")),
    ]
    by_text = {short(value.value): value for value in entity.values}
    assert (by_text["Ann"].sources, by_text["Bergen"].sources) == (["hr", "crm"], ["crm"])
    assert by_text["Ann"].records == [one.record for one in entity.records]
    assert (by_text["30"].datatype, by_text["Ja"].language) == (
        "http://www.w3.org/2001/XMLSchema#integer",
        "nb",
    )
    assert (by_text["bob"].kind, by_text["bob"].label) == ("iri", "Bob")


def test_only_values_that_records_disagree_on_conflict(federation):
    assert sorted(value.value for value in federation.entity(":ann").values if value.conflict) == [
        "Bergen",
        "Oslo",
    ]


def test_references_have_labels_and_count_once(federation):
    entity = federation.entity(":ann")
    assert [(short(one.subject), one.label, one.sources) for one in entity.incoming] == [
        (f"bill{n}", f"Bill {n}", ["crm"]) for n in range(5)
    ]
    [boss] = [one for one in entity.outgoing if one.property == f"{EX}boss"]
    assert (short(boss.object), boss.label, boss.sources) == ("bob", "Bob", ["hr", "crm"])


@pytest.mark.parametrize("part", ["values", "golden", "incoming", "outgoing", "links"])
def test_pages_add_up_to_the_whole(federation, part):
    whole = getattr(federation.entity(":ann"), part)
    pages = [federation.entity(":ann", limit=5, offset=offset) for offset in range(0, 20, 5)]
    assert whole and [item for page in pages for item in getattr(page, part)] == whole
    assert {getattr(page, f"{part}_total") for page in pages} == {len(whole)}
    assert all(len(page.records) == 2 for page in pages)
