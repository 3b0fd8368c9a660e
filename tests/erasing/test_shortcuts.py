"""What an erasure works out once for all names or all sources equals what it would for each."""

import random

import pytest

from federate.config.project import Project
from federate.errors import DataError
from federate.ledger.traits import read_traits, traits_file
from federate.snapshot.as_built import as_built
from tests.erasing.household import unfinished
from tests.steward.people import BY_EMAIL, BY_PHONE, people, record, replace_in
from tests.support import EX, exported, rows


@pytest.mark.parametrize(("seed", "erased"), [(0, "a"), (1, "b"), (2, None)])
def test_the_withdrawal_equals_the_build_that_follows(tmp_path, seed, erased):
    """tax/0 is in two sources. With `erased`, those are two people, and that source's is the one to go."""
    chance = random.Random(seed)

    def table(source):
        taxes = ["0" * (source != "c"), *[""] * 9]
        cells = (
            f"{at},{tax},{chance.randrange(5) if tax == '' else ''},c/{chance.randrange(10)}\n"
            for at, tax in enumerate(taxes)
        )
        return "id,tax,phone,boss\n" + "".join(cells)

    federation = people(tmp_path, BY_PHONE, **{source: table(source) for source in "abc"})
    if erased:
        federation.decide(record("a", "tax/0"), record("b", "tax/0"), "different")
    name = record(erased or "a", "tax/0")
    federation.decide(name, "ex:c/1", "same")
    before = federation.snapshot()
    seen = federation.holdings(name)
    with pytest.raises(DataError), unfinished():
        federation.erase(seen)

    tables, nodes = federation.snapshot().tables, before.dictionary.find_all(seen.held.iris).tolist()
    named = before.tables.names.find("node", nodes)
    assert len(named) > 3
    assert tables.names.find("node", nodes) == {one for one in named if tables.records_of(one.meaning)}

    def statements():
        query = "SELECT ?g ?p (COUNT(*) AS ?n) { GRAPH ?g { ?s ?p ?o } } GROUP BY ?g ?p"
        members = sorted((row["source"], row["iri"]) for row in exported(federation, "members"))
        return rows(federation, query), members

    withdrawn = statements()
    federation.build()
    assert statements() == withdrawn
    for source in "abc":
        traits = read_traits(traits_file(tmp_path / "ledger", federation.snapshot().head.build, source))
        own = traits.keys_of([one.iri for one in seen.held.records if one.source == source])
        assert len(traits.keys) and not set(own) & set(traits.keys)


def test_sources_are_set_up_by_their_own_federations_latest_build(tmp_path):
    table = "id,phone,email\n1,1,a@b.example\n"
    first, second = people(tmp_path / "1", BY_PHONE, hr=table), people(tmp_path / "2", BY_EMAIL, hr=table)

    def seen(federation):
        built = as_built(Project.load(federation.folder), "hr")
        return set(built.matched.properties), built.is_unchanged

    first.build()
    second.build()
    assert [seen(first), seen(second)] == [({f"{EX}phone"}, True), ({f"{EX}email"}, True)]
    replace_in(second.folder / "federation.toml", "ex:email", "ex:phone")
    replace_in(second.folder / "hr.csv", "1,1", "1,2")
    assert seen(second) == ({f"{EX}email"}, False)
    second.build()
    assert seen(second) == ({f"{EX}phone"}, True)
