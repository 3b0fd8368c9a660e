"""Zéphyrine, who is in every kind of source, and her sister, who shares her surname, phone and address."""

import sqlite3
from contextlib import closing
from unittest.mock import patch

from federate.errors import DataError
from tests.support import EX, HEAD, write

HER, SISTER = "ex:hr/zq71", "ex:hr/s2"
# Each is hers alone.
HERS = [
    *("Zéphyrine", "Zephyrine", "zq71", "cq72", "dq73", "wq74", "pq75", "zephq@mail.example"),
    *("Chief Qubit Wrangler", "sometime-q", "Qwerty Lane", "51.4242", "zephq-blog", "Qnick", "minus-q"),
]
_PERSON = "?person a ex:Person ; ex:givenName ?given ; ex:familyName ?family ; ex:phone ?phone"
_SHAPES = f"""@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix ex: <{EX}> .
ex:Shape a sh:NodeShape ; sh:targetClass ex:Person ;
    sh:property [ sh:path ex:age ; sh:pattern "^[0-9]+$" ] ."""
SETTINGS = """
[sources.hr]
path = "hr.csv"
mapping = "hr.rq"
key = "id"
[sources.crm]
path = "crm.csv"
mapping = "crm.rq"
key = "id"
[sources.desk]
url = "sqlite:///desk.db"
table = "callers"
key = "id"
mapping = "desk.rq"
live = true
[sources.web]
path = ["web.ttl", "other.ttl"]
[sources.survey]
path = "survey.csv"
mapping = "survey.rq"
key = "id"
on_violation = "quarantine"
[linkmaps.name-and-phone]
class = "ex:Person"
match = [{ property = "ex:givenName", clean = ["fold"] }, { property = "ex:phone" }]
"""


def mint(variable, path, column="id"):
    return f'BIND(IRI(CONCAT("{EX}{path}/", ?{column})) AS ?{variable})'


def household(folder):
    with closing(sqlite3.connect(folder / "desk.db")) as database:
        database.executescript(
            """CREATE TABLE callers (id TEXT PRIMARY KEY, given TEXT, family TEXT, phone TEXT, nick TEXT);
            INSERT INTO callers VALUES ('dq73', 'Zephyrine', 'Voss', '555-0100', 'Qnick'),
                ('d2', 'Marta', 'Voss', '555-0100', 'Mar')"""
        )
    prefix = f"@prefix ex: <{EX}> . @prefix web: <{EX}web/> .\n"
    files = {
        "federation.toml": HEAD + SETTINGS,
        "hr.csv": """id,given,family,phone,title,firm,start,boss,home
zq71,Zéphyrine,Voss,555-0100,Chief Qubit Wrangler,acme,sometime-q,b3,elm1
s2,Marta,Voss,555-0100,Clerk,acme,2020,zq71,elm1
b3,Boris,Ng,555-0300,Director,acme,never,,oak3
""",
        "hr.rq": f"""CONSTRUCT {{ {_PERSON} ; ex:job ?job ; ex:boss ?chief ; ex:home ?house .
            ?job ex:title ?title ; ex:employer ?employer ; ex:since ?year .
            ?employer a ex:Firm ; ex:label ?firm . ?house ex:street ?home }}
        {{ {mint("person", "hr")} {mint("job", "job")} {mint("employer", "firm", "firm")}
           {mint("chief", "hr", "boss")} {mint("house", "home", "home")}
           BIND(<http://www.w3.org/2001/XMLSchema#integer>(?start) AS ?year) }}""",
        "crm.csv": """id,given,family,phone,email
cq72,ZEPHYRINE,Voss,555-0100,ZEPHQ@mail.example
c2,Marta,Voss,555-0100,MARTA@mail.example
c3,Bo,Ng,555-0301,
""",
        "crm.rq": f"""CONSTRUCT {{ {_PERSON} ; ex:contact [ ex:email ?address ] }}
        {{ {mint("person", "crm")} BIND(LCASE(?email) AS ?address) }}""",
        "desk.rq": f"""CONSTRUCT {{ {_PERSON} ; ex:account ?account . ?account ex:nick ?nick }}
        {{ {mint("person", "desk")} {mint("account", "account")} }}""",
        "web.ttl": prefix
        + """web:wq74 a ex:Person ; ex:site <https://zephq-blog.example/> ; ex:flat _:flat ;
            ex:office [ ex:street "Qwerty Lane" ; ex:at [ ex:latitude 51.4242 ] ] .
        web:w2 a ex:Person ; ex:knows web:wq74 ; ex:flat _:flat . _:flat ex:street "Shared Row" .""",
        "other.ttl": prefix + "web:w3 a ex:Person .",
        "survey.csv": "id,age\nzq71,minus-q\ns2,unsaid\nb3,50\n",
        "survey.rq": f"CONSTRUCT {{ ?person a ex:Person ; ex:age ?age }} {{ {mint('person', 'hr')} }}",
        "ontologies/shapes.ttl": _SHAPES,
        "linksets/known.csv": "a,b,verdict\nex:web/w2,ex:hr/s2,same\nex:web/wq74,ex:hr/zq71,same\n",
    }
    return write(folder, files)


def lived_in(federation):
    """With decisions, pins, proposals, pushed rows, an earlier build and the derived indexes."""
    her = {"given": "Zephyrine", "family": "Voss", "phone": "555-0100", "email": "zephq@mail.example"}
    federation.push("crm", [{"id": "pq75", **her}])
    federation.decide("ex:crm/cq72", HER, "different", note="Is Zéphyrine two people?")
    federation.build()
    federation.decide("ex:crm/cq72", HER, "same")
    federation.decide(HER, SISTER, "different", note="Sisters")
    federation.decide("ex:crm/c3", "ex:hr/b3", "same", note="So says Zéphyrine Voss")
    federation.decide("ex:web/w3", SISTER, "different", note="Not a Voss")
    federation.pin(HER, "ex:givenName", "Zephyrine Q")
    federation.pin(SISTER, "ex:givenName", "Martha")
    federation.propose(HER, "ex:web/w3", "same", note="zephq@mail.example wrote in")
    federation.push("hr", [{"id": "n4", "given": "Nils", "boss": "zq71", "firm": "acme"}])
    federation.entities("voss")
    federation.review()
    return federation


def unfinished():
    """Within it, an erasure's build fails."""
    return patch("federate.building.running.make", side_effect=DataError("A source is down."))
