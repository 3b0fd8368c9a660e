"""A federation with every kind of stored state. Run as a module, it writes a backup of it as a fixture."""

import io
import json
import sys
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.steward.crowd import LEARN, crowd
from tests.steward.people import replace_in
from tests.support import EX, exported, write

FIXTURES = Path(__file__).parent / "fixtures"
TAXED = """CONSTRUCT { ?who a ex:Payer ; ex:name ?name }
    { BIND(IRI(CONCAT("payer/", federate:keyedHash(?id))) AS ?who) }"""
TAX = '[sources.tax]\npath = "tax.csv"\nmapping = "tax.rq"\nkey = "id"\n'


def lived_in(folder):
    federation = crowd(
        folder, TAX + LEARN, 45, files={"tax.rq": TAXED, "tax.csv": "id,name\n11,Ann\n22,Bo\n"}
    )
    federation.decide("ex:hr/1", "ex:crm/40a", "same", author="ann", note="Zoë said so")
    federation.decide("ex:hr/20", "ex:crm/20a", "different", author="ann")
    federation.undo(federation.decide("ex:hr/2", "ex:hr/3", "same", author="ann").id, author="bo")
    federation.pin("ex:hr/21", "ex:city", "Oslo", author="ann")
    federation.erase(["ex:hr/28", "ex:hr/29"], author="ann")
    federation.admit("hr", "ex:hr/29", author="bo")
    federation.push("tax", [{"id": "33", "name": "Cy"}], author="ann")
    # Records leave, so that only the history can give their entities' IRIs.
    lines = (folder / "hr.csv").read_text().splitlines(keepends=True)
    replace_in(folder / "hr.csv", lines[23], "")
    replace_in(folder / "hr.csv", lines[6], "")
    replace_in(folder / "hr.csv", lines[17], "16,Zed,Young,1930-01-01,5550100,Tromsø\n")  # a reissued key
    replace_in(folder / "crm.csv", "\n25a,", "\n25z,")
    write(folder, {"keys.csv": "old,new\n25a,25z\n"})
    federation.rekey("crm", folder / "keys.csv")
    replace_in(folder / "tax.csv", "Ann", "Anne")
    federation.build()
    federation.rollback()
    replace_in(folder / "tax.csv", "Anne", "Ann")
    federation.decide("ex:crm/41a", "ex:crm/42a", "same", author="ann")
    federation.detach("ex:crm/24b", author="bo")
    federation.push("crm", [{"id": "new", "givenName": "Di"}], author="ann")
    federation.remove("crm", ["43a"], author="ann")
    federation.propose("ex:hr/7", "ex:hr/8", "same", author="cy")
    for name in ("ann", "gone"):
        federation.tokens.add(name, "steward")
    federation.tokens.revoke("gone")
    return federation


def inputs_of(folder):
    return {
        path.name: path.read_text()
        for path in sorted(folder.glob("*.*"))
        if path.suffix != ".log" and path.is_file()
    }


def clone(folder, target):
    return write(target, inputs_of(folder))


def state(federation):
    """All that a user can see of the ledger, as JSON values."""
    federation.export("merged", merged := io.BytesIO())
    found = {
        "members": sorted(" ".join(row.values()).replace(EX, "") for row in exported(federation, "members")),
        "merged": sorted(merged.getvalue().decode().replace(EX, "").splitlines()),
        "pinned": [row["value"] for row in exported(federation, "golden-values") if row["value"] == "Oslo"],
        "log": list(map(asdict, federation.log(limit=1000).items)),
        "changes": list(map(asdict, federation.changes().items)),
        "proposals": list(map(asdict, federation.proposals().items)),
        "reissued": [item.b.iri for item in federation.review("reissued").items],
        "erasures": [entry.author for entry in federation.erasures()],
        "tokens": list(map(asdict, federation.tokens.list())),
    }
    return json.loads(json.dumps(found))


def write_fixture(name):
    with TemporaryDirectory() as folder:
        federation = lived_in(Path(folder))
        FIXTURES.mkdir(exist_ok=True)
        federation.backup(FIXTURES / f"{name}.zip")
        stored = {"inputs": inputs_of(federation.folder), "state": state(federation)}
        (FIXTURES / f"{name}.json").write_text(json.dumps(stored, indent=1) + "\n")


if __name__ == "__main__":
    write_fixture(sys.argv[1])
