"""Rule LinkMaps on public, labelled data."""

import csv
from itertools import combinations

from tests.support import HEAD, exported, write


def pairs(members):
    entities = {}
    for record, entity in members:
        entities.setdefault(entity, []).append(record)
    return {pair for records in entities.values() for pair in combinations(sorted(records), 2)}


def f1(federation, data):
    with (data / "truth.csv").open(encoding="utf-8") as file:
        truth = pairs(((row["source"], row["id"]), row["entity"]) for row in csv.DictReader(file))
    members = exported(federation, "members")
    found = pairs(((row["source"], row["iri"].rpartition("/")[2]), row["entity"]) for row in members)
    return 2 * len(found & truth) / (len(found) + len(truth))


def test_dblp_acm(shared, tmp_path):
    data, files = shared / "datasets" / "dblp_acm", {}
    toml = f"""{HEAD}
        [linkmaps.title-and-year]
        class = "ex:Paper"
        match = [
          {{ property = "ex:title", clean = ["fold", "words"], compare = "trigram", min = 0.4 }},
          {{ property = "ex:year" }},
        ]
    """
    for name in ("dblp", "acm"):
        toml += f"[sources.{name}]\npath = '{data / name}.csv'\nmapping = '{name}.rq'\nunique = true\n"
        files[f"{name}.rq"] = f"""CONSTRUCT {{ ?paper a ex:Paper ; ex:title ?title ; ex:year ?year }}
            WHERE {{ BIND(IRI(CONCAT("{name}/", ?id)) AS ?paper) }}"""
    score = f1(write(tmp_path, {"federation.toml": toml, **files}), data)
    print(f"DBLP-ACM: F1 {score:.4f}")
    assert score >= 0.97


def test_oaei_persons(shared, tmp_path):
    data = shared / "datasets" / "oaei_persons1"
    toml = f"""{HEAD}
        one = "http://www.okkam.org/ontology_person1.owl#"
        two = "http://www.okkam.org/ontology_person2.owl#"
        [sources]
        person11 = {{ path = '{data}/person11.nt', unique = true }}
        person12 = {{ path = '{data}/person12.nt', unique = true }}
    """

    def near(one, two, edits):
        paths = f'{{ person11 = "{one}", person12 = "{two}" }}'
        return f'{{ property = {paths}, clean = ["alphanumeric"], compare = "levenshtein", max = {edits} }}'

    street = near("one:has_address/one:street", "two:has_address/two:street", 2)
    suburb = near("one:has_address/one:is_in_suburb/one:name", "two:has_address/two:suburb", 2)
    postcode = near("one:has_address/one:postcode", "two:has_address/two:postcode", 0)
    number, phone = (near(f"one:{name}", f"two:{name}", 1) for name in ("soc_sec_id", "phone_numer"))
    for index, match in enumerate([(street, suburb), (number, postcode), (phone, suburb), (number, street)]):
        classes = '{ person11 = "one:Person", person12 = "two:Person" }'
        toml += f"[linkmaps.rule{index}]\nclass = {classes}\nmatch = [{', '.join(match)}]\n"
    score = f1(write(tmp_path, {"federation.toml": toml}), data)
    print(f"OAEI persons: F1 {score:.4f}")
    assert score >= 0.99
