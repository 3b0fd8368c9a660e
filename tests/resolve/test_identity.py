import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from federate.errors import DataError
from tests.support import EX, HEAD, exported, graph_federation, groups, people_federation, rows, run, write


def rule(name, *conditions, extra=""):
    return f'[linkmaps.{name}]\nclass = "ex:Person"\n{extra}\nmatch = [{", ".join(conditions)}]\n'


EMAIL = rule("email", '{ property = "ex:email" }')
NAME = rule("name", '{ property = "ex:name", compare = "levenshtein", max = 1 }')


def linkset(*lines):
    return {"linksets/set.csv": "a,b,verdict\n" + "".join(f"{line}\n" for line in lines)}


def refusals(federation):
    return [row["refusal"] for row in exported(federation, "links") if row["refusal"]]


def test_links_close_transitively_and_count_once(tmp_path):
    tables = {"a": "id,email\n9,x@y\n", "b": "id,email,name\n1,x@y,Ann\n", "c": "id,name,owes\n1,Anne,100\n"}
    federation = people_federation(tmp_path, tables, EMAIL + NAME)
    assert groups(federation) == [["a/9", "b/1", "c/1"]]
    total = """SELECT ?p (COUNT(*) AS ?n) (SUM(xsd:integer(?owes)) AS ?sum)
        { ?p a ex:Person ; ex:owes ?owes } GROUP BY ?p"""
    assert rows(federation, total) == [("a/9", "1", "100")]


def test_blank_values_link_nothing_and_the_build_says_so(tmp_path):
    table = 'id,phone\n1,""\n2," "\n3,---\n'
    phone = rule("phone", '{ property = "ex:phone", clean = ["digits"] }')
    federation = people_federation(tmp_path, {"a": table, "b": table}, phone)
    assert federation.build().warnings == [
        "LinkMap 'phone' links nothing: condition 1 (ex:phone) has no values."
    ]
    assert groups(federation) == []


def test_a_placeholder_value_is_held_and_named(tmp_path):
    table = "id,email\n" + "".join(f"{n},noreply@shop.example\n" for n in range(300)) + "a,x@y\nb,x@y\n"
    federation = people_federation(tmp_path, {"shop": table}, EMAIL)
    assert "noreply@shop.example" in federation.build().warnings[0]
    assert groups(federation) == [["shop/a", "shop/b"]]
    assert len(exported(federation, "held")) == 300


def by_tax_id(folder, table, settings=""):
    mapping = """CONSTRUCT { ?p a ex:Person ; ex:name ?name ; ex:job ?job . ?job ex:of ?p }
        { BIND(IRI(?tax) AS ?p) BIND(IRI(?id) AS ?job) }"""
    toml = f'{HEAD}[sources.hr]\npath = "hr.csv"\nmapping = "hr.rq"\n{settings}\n'
    toml += rule("name", '{ property = "ex:name" }', extra="within = false")
    return write(folder, {"federation.toml": toml, "hr.csv": "id,tax,name\n" + table, "hr.rq": mapping})


def test_a_placeholder_key_does_not_fuse_people(tmp_path):
    table = "".join(f"j{n},000000000,Name {n}\n" for n in range(300)) + "k1,123,Ann\nk2,123,Anne\n"
    federation = by_tax_id(tmp_path, table)
    assert any("tax = '000000000'" in warning for warning in federation.build().warnings)
    assert rows(federation, "SELECT (COUNT(*) AS ?n) { ?p a ex:Person }") == [("301",)]
    assert rows(federation, "SELECT ?name { ex:j7 ex:of/ex:name ?name }") == [("Name 7",)]
    assert len(exported(federation, "held")) == 300


def test_many_rows_about_one_person_stay_one_record(tmp_path):
    federation = by_tax_id(tmp_path, "".join(f"j{n},123,{'Ann' if n % 2 else 'Anne'}\n" for n in range(300)))
    assert rows(federation, "SELECT ?p { ?p a ex:Person }") == [("123",)]


def test_different_keys_of_a_unique_source_that_disagree_stay_apart(tmp_path):
    federation = by_tax_id(tmp_path, "j1,1,Ann\nj2,1,Bob\nj3,2,Cy\nj4,2,Cy\n", 'unique = true\nkey = "id"')
    assert rows(federation, "SELECT (COUNT(*) AS ?n) { ?p a ex:Person }") == [("3",)]
    held = exported(federation, "held")
    assert len(held) == 2 and "hr.csv, line 2; hr.csv, line 3" in held[0]["reason"]


@pytest.mark.parametrize("tax", ["000-00-0000", "123-45-6789"])
def test_a_crowd_is_held_without_any_linkmap_and_a_hashed_key_stays_secret(tmp_path, tax):
    mapping = """CONSTRUCT { ?p ex:name ?name } { BIND(IRI(federate:keyedHash(?tax)) AS ?p) }
        CONSTRUCT { ex:all ex:has ?name } {} GROUP BY ?name"""
    toml = f'{HEAD}[sources.hr]\npath = "hr.csv"\nmapping = "hr.rq"\nkey = "tax"\nunique = true'
    table = "tax,name\n" + "".join(f"{tax},Name {n}\n" for n in range(60))
    federation = write(tmp_path, {"federation.toml": toml, "hr.csv": table, "hr.rq": mapping})
    held = exported(federation, "held")
    assert len({row["iri"] for row in held}) == 60
    assert (tax in str(held)) == (tax == "000-00-0000")


def test_blank_nodes_do_not_make_rows_disagree(tmp_path):
    settings = rule("email", '{ property = "ex:contact/ex:email" }')
    mapping = "CONSTRUCT { ex:ann a ex:Person ; ex:contact [ ex:email ?email ] } {}"
    tables = {"a": "id,email\n" + "1,x\n" * 60}
    assert people_federation(tmp_path, tables, settings, files={"a.rq": mapping}).build().records == 1


def test_the_best_match_in_a_unique_source_wins(tmp_path):
    tables = {"hr": "id,name\n1,Anna\n2,Anne\n", "crm": "id,name\n1,Anne\n"}
    federation = people_federation(tmp_path, tables, NAME, unique=["hr"])
    assert groups(federation) == [["crm/1", "hr/2"]]
    assert refusals(federation) == ["it would join two records of a unique source"]


def test_a_tie_in_a_unique_source_goes_to_review_and_no_worse_match_steps_in(tmp_path):
    tables = {
        "hr": "id,name\n1,Anne\n2,Anne\n3,Anna\n",
        "crm": "id,name,email\n1,Anne,x\n",
        "web": "id,email\n1,x\n",
    }
    federation = people_federation(tmp_path, tables, NAME + EMAIL, unique=["hr"])
    assert groups(federation) == [["crm/1", "web/1"]]
    assert refusals(federation) == ["several records of a unique source fit equally well"] * 3
    assert len(exported(federation, "held")) == 4


def test_a_linkset_outranks_unique_and_settles_a_tie(tmp_path):
    tables = {"hr": "id,name\n1,Anne\n2,Anne\n3,Bo\n4,Ed\n", "crm": "id,name\n1,Anne\n"}
    files = linkset("ex:crm/1,ex:hr/2,same", "ex:hr/3,ex:hr/4,same")
    assert groups(people_federation(tmp_path, tables, NAME, ["hr"], files)) == [
        ["crm/1", "hr/2"],
        ["hr/3", "hr/4"],
    ]


def test_an_exception_holds_against_a_bridging_record(tmp_path):
    tables = {"a": "id,email\n1,x\n", "b": "id,email\n1,x\n", "c": "id,email\n1,x\n"}
    federation = people_federation(tmp_path, tables, EMAIL, files=linkset("ex:a/1,ex:b/1,different"))
    assert groups(federation) == [["a/1", "c/1"]]
    assert refusals(federation) == ["it would join the two ends of an exception"] * 2


def test_an_exception_splits_a_shared_iri_and_references_follow_their_source(tmp_path):
    name = f"{EX}record/%s/https%%3A%%2F%%2Fexample.org%%2Fx"
    federation = graph_federation(
        tmp_path,
        linkset(f"{name % 'a'},{name % 'b'},different", f"{name % 'a'},{name % 'c'},different"),
        a=':x :name "A" .',
        b=':x :name "B" . :bill :for :x .',
        c=':x :name "C" .',
        d=":letter :for :x .",
    )
    assert rows(federation, "SELECT ?doc ?name { ?doc :for/:name ?name }") == [
        ("bill", "B"),
        ("bill", "C"),
        ("letter", "A"),
    ]
    assert federation.entity(name % "c").iri == name % "b"
    assert [record.source for record in federation.entity(":x").records] == ["a"]
    assert rows(federation, "SELECT * { ?entity owl:sameAs ?alias }") == []


def test_links_pass_through_an_iri_that_no_source_holds(tmp_path):
    federation = graph_federation(
        tmp_path,
        linkset("ex:b,ex:hub,same"),
        one=":a owl:sameAs :hub ; :p 1 .",
        two=":b :p 2 . :c :knows :hub .",
    )
    assert groups(federation) == [["a", "b"]]
    assert rows(federation, "SELECT * { ?s owl:sameAs|:knows ?o }") == [("a", "b"), ("a", "hub"), ("c", "a")]


def test_stated_same_as_is_subject_to_max_group(tmp_path):
    crowd = "".join(f":p{n} owl:sameAs :unknown ; :n {n} .\n" for n in range(51))
    federation = graph_federation(tmp_path, one=crowd + ":a owl:sameAs :b . :b :n 0 .")
    assert f"<{EX}unknown>" in federation.build().warnings[0]
    assert groups(federation) == [["a", "b"]]


def test_a_linkset_that_names_nothing_is_reported(tmp_path):
    federation = graph_federation(
        tmp_path, linkset("ex:a,ex:typo,different", "ex:x,ex:y,same"), one=":a :p 1 ."
    )
    assert sorted(warning.partition(" name ")[0] for warning in federation.build().warnings) == [
        "linksets/set.csv: 1 exception(s)",
        "linksets/set.csv: 1 link(s)",
    ]
    assert federation.build().triples == 1


def test_blank_nodes_are_no_records(tmp_path):
    federation = graph_federation(
        tmp_path, one='_:x a :Person ; :email "x" .', two='_:x a :Person ; :email "x" .'
    )
    assert (federation.build().records, len(federation.query("SELECT * { ?p a :Person }"))) == (0, 2)
    with pytest.raises(DataError, match="Mint an IRI"):
        graph_federation(tmp_path, settings=EMAIL, one='[] a :Person ; :email "x" .').build()


def test_paths_classes_and_properties_by_source(tmp_path):
    settings = """[linkmaps.city]
        class = { one = "ex:Person", two = "ex:Client" }
        match = [{ property = { one = "ex:address/ex:zip", two = "^ex:resident/(ex:zip|ex:code)" } }]"""
    one = ':a a :Person ; :address [ :zip "1" ] . :b a :Robot ; :address [ :zip "1" ] .'
    assert groups(
        graph_federation(
            tmp_path, settings=settings, one=one, two=":c a :Client . [] :resident :c ; :code 1 ."
        )
    ) == [["a", "c"]]


PEOPLE = st.lists(
    st.tuples(st.sampled_from(["Anna", "Anne", "Ann", "Bob", ""]), st.sampled_from("xyz ")),
    min_size=2,
    max_size=6,
)


def shuffled_federation(folder, people, rng):
    tables = {}
    for name, found in zip("abc", people, strict=True):
        lines = [f"{number},{given},{email}\n" for number, (given, email) in enumerate(found)]
        tables[name] = "id,name,email\n" + "".join(rng.sample(lines, len(lines)))
    links = rng.sample(
        ["ex:a/0,ex:b/0,different", "ex:b/1,ex:c/1,same", "ex:a/0,ex:c/1,same", "ex:b/0,ex:c/1,same"], 4
    )
    return people_federation(folder, tables, NAME + EMAIL, ["a"], linkset(*links))


@settings(max_examples=15)
@given(st.tuples(PEOPLE, PEOPLE, PEOPLE), st.randoms(use_true_random=True))
def test_shuffled_rows_give_the_same_entities_and_iris(tmp_path_factory, people, rng):
    one, other = (shuffled_federation(tmp_path_factory.mktemp("rows"), people, rng) for _ in range(2))
    assert exported(one, "members") == exported(other, "members")
    assert exported(one, "links") == exported(other, "links")


def test_the_hash_seed_and_the_thread_count_change_nothing(tmp_path):
    rng = random.Random(1)
    people = [
        [(rng.choice(["Anna", "Anne", "Bob"]) + str(rng.randrange(30)), rng.randrange(90)) for _ in range(40)]
        for _ in "abc"
    ]
    found = []
    for seed, threads in (("1", "1"), ("2", "5")):
        federation = shuffled_federation(tmp_path / seed, people, rng)  # a second build would do nothing
        environment = {"PYTHONHASHSEED": seed, "OMP_NUM_THREADS": threads}
        assert run(federation.folder, "build", environment=environment).returncode == 0
        found.append((exported(federation, "members"), exported(federation, "links")))
    assert found[0] == found[1]
    assert refusals(federation)
