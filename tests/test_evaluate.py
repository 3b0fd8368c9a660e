"""Scores against a truth file, a LinkSet and the stewards' decisions."""

import json
from itertools import combinations

import numpy as np
import pytest

from federate import FederateError
from federate.evaluate.deduped import evaluate_deduped
from federate.evaluate.scoring import score_groups
from tests.steward.people import BY_PHONE, people, replace_in
from tests.support import EX, graph_federation, run, write

TABLES = {
    "hr": "id,tax,name,phone,invoice\n1,7,Ann,1,a\n2,,Bob,2,b\n3,,Cy,3,c\n",
    "crm": "id,name,phone\n1,Ann,1\n2,Al,1\n3,Bob,9\n",
}
TRUTH = "source,id,entity\nhr,1,ann\ncrm,1,ann\ncrm,2,al\nhr,2,bob\ncrm,3,bob\nhr,3,cy\n"


def counts(found):
    return found.right_pairs, found.found_pairs, found.true_pairs


def test_the_counts_are_those_of_listing_every_pair():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        found, true, sources = rng.integers(rng.integers(1, 6, 3), size=(rng.integers(1, 14), 3)).T
        sources = sources if seed % 2 else None
        pairs = [p for p in combinations(range(len(found)), 2) if sources is None or np.ptp(sources[[*p]])]
        merged, same = ({(a, b) for a, b in pairs if groups[a] == groups[b]} for groups in (found, true))
        scored = score_groups(found, true, sources, int, 100, [])
        assert counts(scored) == (len(merged & same), len(merged), len(same))
        for mistakes, wrong in ((scored.false_merges, merged - same), (scored.missed_matches, same - merged)):
            assert sum(one.pairs for one in mistakes) == len(wrong)
            assert {tuple(sorted((one.a, one.b))) for one in mistakes} <= wrong


@pytest.mark.parametrize("keyed", [True, False])
def test_ids_lead_to_records_whatever_their_iris(tmp_path, keyed):
    federation = people(tmp_path, BY_PHONE, files={"truth.csv": TRUTH + "hr,4,cy\nerp,1,cy\n"}, **TABLES)
    if not keyed:
        replace_in(tmp_path / "federation.toml", 'key = "id"', "")
    found = federation.evaluate(tmp_path / "truth.csv")
    assert counts(found) == (1, 3, 3)
    assert [(one.pairs, one.a.name, one.b.name) for one in found.false_merges] == [
        (2, f"{EX}tax/7", f"{EX}crm/2")
    ]
    assert (found.false_merges[0].a.label, found.false_merges[0].b.label) == ("Ann", "Al")
    assert "left out: erp" in found.warnings[0]
    assert "the id '4' of 'hr'" in found.warnings[1]
    assert counts(federation.evaluate(tmp_path / "truth.csv", across=True)) == (1, 2, 2)


def test_the_ids_of_a_graph_end_its_iris(tmp_path):
    files = {"truth.csv": "source,id,entity\na,x,1\nb,y,1\n"}
    federation = graph_federation(tmp_path, files, a=":x owl:sameAs :y .", b=":y :p 1 .")
    assert federation.evaluate(tmp_path / "truth.csv").f1 == 1


def test_iris_linksets_and_decisions(tmp_path):
    files = {
        "same.ttl": f"<{EX}hr/2> <http://www.w3.org/2002/07/owl#sameAs> <{EX}crm/3> .",
        "both.csv": "a,b,verdict\nex:tax/7,ex:crm/1,same\nex:crm/1,ex:crm/2,different\nex:no,ex:crm/1,same\n",
    }
    federation = people(tmp_path, BY_PHONE, files=files, **TABLES)
    federation.export("members", tmp_path / "members.csv")
    assert federation.evaluate(tmp_path / "members.csv").f1 == 1
    found = federation.evaluate(tmp_path / "same.ttl")
    assert (found.precision, found.recall, found.missed_matches[0].a.label) == (None, 0, "Bob")
    found = federation.evaluate(tmp_path / "both.csv")
    assert (counts(found), len(found.warnings)) == ((1, 2, 1), 1)

    with pytest.raises(FederateError, match="no decision"):
        federation.evaluate()
    federation.decide("ex:hr/2", "ex:crm/3", "same")
    federation.decide("ex:tax/7", "ex:crm/1", "same")
    federation.decide("ex:tax/7", "ex:crm/2", "different")
    assert counts(federation.evaluate()) == (1, 2, 2)
    done = run(tmp_path, "evaluate")
    assert "Precision  0.5000" in done.stdout
    assert "Missed matches" in done.stdout


def test_a_deduplicated_file(tmp_path):
    out = "no,_source,_key_out\n1,hr,1\n2,hr,2\n3,hr,3\n1,crm,1\n2,crm,1\n'=3,crm,2\n"
    write(tmp_path, {"out.csv": out, "truth.csv": TRUTH.replace("crm,3", "crm,=3")})
    options = "--deduped", "out.csv", "--id", "no", "--across", "--format", "json"
    found = json.loads(run(tmp_path, "evaluate", "truth.csv", *options, cwd=tmp_path).stdout)
    assert (found["precision"], found["recall"], found["warnings"]) == (2 / 3, 1, [])
    with pytest.raises(FederateError, match="--id"):
        evaluate_deduped(tmp_path / "out.csv", tmp_path / "truth.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "There is no file"),
        ("", "no pair"),
        ("x,y\n1,2\n", "no column 'entity'"),
        ("id,entity\n1,1\n", "no column 'source'"),
        ("source,id,entity\n", "no rows"),
        ("source,id,entity\nhr,1,\n", "row 1 has no entity"),
        ("source,id,entity\nhr,1,a\nhr,1,b\n", "several entities"),
        ("source,id,entity\nerp,1,a\n", "the sources are hr, crm"),
        ("source,id,entity\nhr,9,a\n", "no row names a record"),
    ],
)
def test_a_wrong_truth(tmp_path, text, message):
    federation = people(tmp_path, BY_PHONE, files={} if text is None else {"truth.csv": text}, **TABLES)
    with pytest.raises(FederateError, match=message):
        federation.evaluate(tmp_path / "truth.csv")
