import hashlib
import hmac
import io
import unicodedata

import pyoxigraph as ox
import pytest

from federate.errors import ConfigError, DataError
from tests.support import EX, HEAD, exported, write

MINT = f'BIND(IRI(CONCAT("{EX}", ?id)) AS ?s)'


def source(folder, data, mapping, settings="", name="t.csv"):
    toml = f'{HEAD}[sources.t]\npath = "{name}"\nmapping = "t.rq"\n{settings}'
    return write(folder, {"federation.toml": toml, name: data, "t.rq": mapping})


def lifted(federation):
    """Each triple's values, after a strict parse."""
    output = io.BytesIO()
    federation.lift("t", output)
    triples = ox.parse(output.getvalue(), ox.RdfFormat.N_TRIPLES)
    return sorted(tuple(term.value.removeprefix(EX) for term in triple.triple) for triple in triples)


def values(federation):
    return [triple[2] for triple in lifted(federation)]


def test_columns_become_variables_by_tarqls_conventions(tmp_path):
    mapping = f"""CONSTRUCT {{ ?s ex:first ?First_name ; ex:third ?c ; ex:fourth ?d ; ex:row ?ROWNUM }}
        FROM <file:ignored.csv> WHERE {{ {MINT} }}"""
    federation = source(tmp_path, "id,First name,,id\n1,Ann,x,y\n2,,z\n", mapping)
    assert lifted(federation) == [
        ("1", "first", "Ann"),
        ("1", "fourth", "y"),
        ("1", "row", "1"),
        ("1", "third", "x"),
        ("2", "row", "2"),
        ("2", "third", "z"),
    ]


def test_cells_are_trimmed_and_normalised_unless_verbatim(tmp_path):
    data = f"ID,name\n1,\u00a0{unicodedata.normalize('NFD', 'José')} \n2,n/a\n3,\u2003\n"
    mapping = f"CONSTRUCT {{ ?s ex:name ?name }} {{ {MINT} }}"
    assert values(source(tmp_path, data, mapping, 'missing = ["n/a"]')) == ["José"]
    verbatim = source(tmp_path, data, mapping.replace("?id", "?ID"), "verbatim = true")
    assert values(verbatim) == ["\u00a0Jose\u0301 ", "n/a"]
    with pytest.raises(ConfigError, match=r"reads \?id"):
        lifted(source(tmp_path, data, mapping, "verbatim = true"))


def test_keys_and_null_like_names_survive(tmp_path):
    keys = ["007", "9e42", "9223372036854775809", "42"]
    data = "id,name\n" + "".join(
        f"{k},{n}\n" for k, n in zip(keys, ["Null", "Nan", "NA", "None"], strict=True)
    )
    found = lifted(source(tmp_path, data, f"CONSTRUCT {{ ?s ex:name ?name }} {{ {MINT} }}"))
    assert {s: name for s, _, name in found} == dict(zip(keys, ["Null", "Nan", "NA", "None"], strict=True))


def test_every_minted_iri_is_valid_and_rows_that_mint_nothing_are_listed(tmp_path):
    forms = [unicodedata.normalize(form, "Zoë") for form in ("NFC", "NFD")]
    data = f"id,name\nΑθηνά,a\n{forms[0]},b\n{forms[1]},c\ntwo words,d\n,e\n"
    federation = source(tmp_path, data, f"CONSTRUCT {{ ?s ex:name ?name }} {{ {MINT} }}")
    assert [s for s, _, _ in lifted(federation)] == ["Zoë", "Zoë", "Αθηνά"]
    [account] = federation.build().sources
    assert (account.read, account.rejected) == (5, 2)
    space, blank = exported(federation, "problems")
    assert (space["file"], space["line"], space["rejected"]) == ("t.csv", "5", "true")
    assert "two words" in space["reason"] and "ENCODE_FOR_URI" in space["reason"]
    assert blank["line"] == "6" and "?s has no IRI" in blank["reason"]


def test_failed_casts_and_filtered_rows_are_accounted_for(tmp_path):
    mapping = f"""CONSTRUCT {{ ?s a ex:Row ; ex:born ?date ; ex:size ?number }} {{
        {MINT} FILTER(?id != "4")
        BIND(COALESCE(xsd:date(?born), xsd:date(CONCAT(?born, "-01-01"))) AS ?date)
        BIND(xsd:byte(?size) AS ?number) }}"""
    federation = source(tmp_path, "id,born,size\n1,1990,7\n2,2021-02-30,\n3,,300\n4,,\n", mapping)
    [account] = federation.build().sources
    assert (account.rejected, account.incomplete) == (1, 2)
    reasons = {(row["line"], row["reason"]) for row in exported(federation, "problems")}
    assert reasons >= {
        ("3", "?date: '2021-02-30' is not an xsd:date"),
        ("4", "?number: '300' is not an xsd:byte"),
        ("5", "the query leaves the row out"),
    }
    assert "2" not in {line for line, _ in reasons}


@pytest.mark.parametrize("key", ["?digits", "SHA256(?digits)", "federate:keyedHash(?digits)", "?hash"])
def test_a_key_that_is_empty_once_cleaned_mints_no_shared_iri(tmp_path, key):
    mapping = f"""CONSTRUCT {{ ?s ex:id ?id }} {{
        BIND(REPLACE(?phone, "[^0-9]", "") AS ?digits) BIND(MD5(?digits) AS ?hash)
        BIND(IRI(COALESCE(CONCAT("{EX}phone/", {key}), CONCAT("{EX}row/", ?id))) AS ?s) }}"""
    found = lifted(source(tmp_path, 'id,phone\n1,---\n2,---\n3," "\n4,\n5,1-2\n6,12\n', mapping))
    subjects = {row: s for s, _, row in found}
    assert [subjects[row] for row in "1234"] == ["row/1", "row/2", "row/3", "row/4"]
    assert subjects["5"] == subjects["6"]


@pytest.mark.parametrize(
    ("binds", "subjects"),
    [
        ('BIND(IRI(CONCAT(?id, "/", REPLACE(?key, "[^a-z]+", "-"))) AS ?s)', ["1/ab"]),
        ('BIND(IRI(CONCAT("p/", STRAFTER(?key, "a"))) AS ?s)', ["p/b"]),
        ('BIND(CONCAT("-", COALESCE(?none, "")) AS ?z) BIND(IRI(CONCAT(?id, ?z)) AS ?s)', ["1-", "2-"]),
    ],
)
def test_only_an_emptied_key_is_refused_and_literals_are_spared(tmp_path, binds, subjects):
    mapping = f"""CONSTRUCT {{ ?s a ex:P . ex:all ex:rest ?rest }} {{ {binds}
        BIND(REPLACE(?key, "[^a-z]", "") AS ?rest) BIND(IRI(CONCAT("q/", ?rest)) AS ?unused) }}"""
    found = lifted(source(tmp_path, "id,key,none\n1,ab,\n2,李娜,\n", mapping))
    assert [s for s, _, _ in found if s != "all"] == subjects
    assert [value for s, _, value in found if s == "all"] == ["", "ab"]


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ('IF(?cell != "NULL", xsd:date(?cell), 1/0)', "'zz:1' is not an xsd:date"),
        ('IF(?cell != "NULL", tarql:expandPrefixedName(?cell), ex:none)', "its prefix is not declared"),
        ('IF(?cell != "NULL", STRLANG(?cell, "en_US"), "")', "valid language tag"),
        ('IF(?cell != "NULL", ?cell + 1, 0)', "needs a cast"),
    ],
)
def test_a_lost_value_is_listed_only_in_the_branch_taken(tmp_path, expression, reason):
    mapping = f"CONSTRUCT {{ ?s a ex:P ; ex:p ?value }} {{ {MINT} BIND({expression} AS ?value) }}"
    [problem] = exported(source(tmp_path, "id,cell\n1,NULL\n2,zz:1\n", mapping), "problems")
    assert problem["line"] == "3" and reason in problem["reason"]


def test_a_headerless_file_and_xpath_names(tmp_path):
    mapping = """PREFIX fn: <http://www.w3.org/2005/xpath-functions#> CONSTRUCT { ?s ex:p ?loud }
        FROM <file:t.csv#header=absent> { BIND(IRI(?a) AS ?s) BIND(fn:upper-case(?b) AS ?loud) }"""
    assert lifted(source(tmp_path, "1,x\n2,y\n", mapping)) == [("1", "p", "X"), ("2", "p", "Y")]


def test_tarqls_functions(tmp_path):
    mapping = """CONSTRUCT { ?s ex:tag ?tag ; ex:kind ?class ; ex:space ?space } WHERE {
        BIND(tarql:expandPrefixedName(CONCAT("ex:", ?id)) AS ?s)
        BIND(tarql:expandPrefixedName(?kind) AS ?class) BIND(tarql:expandPrefix(?prefix) AS ?space)
        OPTIONAL { ?piece apf:strSplit (?tags "[;,]") BIND(UCASE(?piece) AS ?tag) } } OFFSET 1"""
    data = 'id,tags,kind,prefix\n1,"a; b,c;;",ex:Big,ex\n2,,nope:Big,\n3,,ex:Small,\n'
    assert lifted(source(tmp_path, data, mapping)) == [
        ("1", "kind", "Big"),
        ("1", "space", ""),
        *(("1", "tag", tag) for tag in "ABC"),
        ("3", "kind", "Small"),
    ]


def test_several_queries_blank_nodes_lookups_and_grouping(tmp_path):
    mapping = f"""PREFIX p: <{EX}>
        CONSTRUCT {{ ?s p:address [ p:country ?label ] }}
        {{ {MINT} VALUES (?code ?label) {{ ("no" "Norway") }} }}
        CONSTRUCT {{ ?country p:has p:several }} {{ BIND(IRI(?code) AS ?country) }}
        GROUP BY ?country HAVING (COUNT(*) > 1)"""
    found = lifted(source(tmp_path, "id,code\n1,no\n2,no\n3,se\n", mapping))
    addresses = {address for _, predicate, address in found if predicate == "address"}
    assert len(addresses) == 2
    assert set(found) >= {
        ("no", "has", "several"),
        *((address, "country", "Norway") for address in addresses),
    }
    assert len(found) == 5


def test_a_mapping_over_rdf_keeps_spellings_and_falls_back_to_oxigraph(tmp_path):
    data = f"@prefix : <{EX}> . :a :n 007 ; :in :b . :b :in :c ; :n 9 . :c :n 8 ."
    compiled = "CONSTRUCT { ?s ex:m ?n } { ?s ex:in+ ex:c ; ex:n ?n }"
    assert values(source(tmp_path, data, compiled, name="t.ttl")) == ["007", "9"]
    correlated = """CONSTRUCT { ?s ex:m ?n } {
        ?s ex:n ?n BIND(EXISTS { ?t ex:n ?other BIND(?other - ?n AS ?gap) FILTER(?gap > 0) } AS ?low)
        FILTER(!?low) }"""
    assert values(source(tmp_path, data, correlated, name="t.ttl")) == ["9"]


def test_schema_drift(tmp_path):
    mapping = f"CONSTRUCT {{ ?s ex:name ?name ; ex:city ?city ; ex:zip ?zip }} {{ {MINT} }}"
    federation = source(tmp_path, "id,name,city\n1,Ann,Oslo\n", mapping)
    assert any("reads ?zip" in warning for warning in federation.build().warnings)
    before = lifted(federation)

    write(tmp_path, {"t.csv": "city,id,name\nOslo,1,Ann\n"})
    assert lifted(federation) == before
    write(tmp_path, {"t.csv": "id,name,town\n1,Ann,Oslo\n"})
    with pytest.raises(DataError, match=r"Source 't': t.rq reads \?city, but t.csv has no such column"):
        federation.build()
    assert federation.query("ASK { ?s ex:city 'Oslo' }")
    write(tmp_path, {"t.csv": "id,name,city\n1,Ann,\n"})
    assert federation.build().triples == 1


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ("CONSTRUCT { ?s ex:p ?id }\nWHERE { BIND(IRI(?id) ?s) }", r"t.rq, line 2, column 23: expected 'AS'"),
        ("CONSTRUCT { ?s foaf:p ?id } {}", r"line 1, column 16: the prefix 'foaf:' is not declared"),
        ("CONSTRUCT { ?s ex:p ?id } { BIND(CONCAD(?id) AS ?s) }", "Did you mean 'CONCAT'"),
        ("CONSTRUCT { ?s ex:p ?id } { BIND(xsd:dates(?id) AS ?s) }", "not known. Did you mean .*#date'"),
        ('CONSTRUCT { ?s ex:p ?id } { BIND(REPLACE(?id, "(?=a)", "") AS ?s) }', "look-around"),
        ("SELECT * {}", "A mapping holds CONSTRUCT queries"),
        ("", "expected SELECT, CONSTRUCT"),
        ("CONSTRUCT { ?s ex:p ?id } { ?s ex:p ?id }", "a table has no triples"),
        ("CONSTRUCT { ?s ex:p ?id } { SERVICE ex:x {} }", "uses SERVICE"),
        ("CONSTRUCT { ex:a ex:p ?id } { BIND(LCASE(?id) AS ?id) }", "bind to a new name"),
        ("CONSTRUCT { ?s ex:p ?id } { BIND(IRI(?idd) AS ?s) }", "yields nothing. Did you mean 'id'"),
    ],
)
def test_a_broken_mapping_is_named(tmp_path, mapping, message):
    with pytest.raises(ConfigError, match=message):
        source(tmp_path, "id\n1\n", mapping).build()


KEYED = f'CONSTRUCT {{ ?s a ex:P }} {{ BIND(IRI(CONCAT("{EX}", federate:keyedHash(?tax))) AS ?s) }}'


def test_the_keyed_hash_is_stable_secret_and_guarded(tmp_path):
    federation = source(tmp_path / "one", "tax\n123456789\n", KEYED)
    [(digest, _, _)] = lifted(federation)
    key_file = tmp_path / "one/ledger/hash.key"
    assert digest == hmac.new(key_file.read_bytes().split()[1], b"123456789", hashlib.sha256).hexdigest()
    assert key_file.stat().st_mode & 0o077 == 0
    assert lifted(source(tmp_path / "two", "tax\n123456789\n", KEYED))[0][0] != digest

    federation.build()
    assert federation.entity(EX + digest).records
    with pytest.raises(Exception, match="is not known"):
        federation.query('SELECT (federate:keyedHash("123456789") AS ?guess) {}')
    key_file.unlink()
    with pytest.raises(DataError, match=r"ledger/hash\.key is missing"):
        federation.build()


def test_the_hash_key_can_come_from_the_environment(tmp_path, monkeypatch):
    federation = source(tmp_path, "tax\n1\n", KEYED)
    toml = tmp_path / "federation.toml"
    toml.write_text('hash_key = "${KEY}"\n' + toml.read_text())
    monkeypatch.setenv("KEY", "a long enough secret")
    assert lifted(federation)[0][0] == hmac.new(b"a long enough secret", b"1", hashlib.sha256).hexdigest()
    federation.build()
    assert not (tmp_path / "ledger/hash.key").exists()
    monkeypatch.setenv("KEY", "quite another secret")
    with pytest.raises(DataError, match="not the one that the last build used"):
        federation.build()
