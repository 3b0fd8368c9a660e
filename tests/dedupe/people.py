"""A few people, some of them twice."""

import csv
import io

PEOPLE = """id,name,email,phone,city
1,Ingrid Solberg,ingrid.solberg@fjord.example,555 0141 227,Bergen
2,Marcus Oyelaran,m.oyelaran@delta.example,555 0178 903,Lagos
3,Ingrid Solbreg,ingrid.solberg@fjord.example,555 0141 227,Bergen
4,Chen Weiling,weiling@harbour.example,555 0112 648,Xiamen
5,Ingrid Solberg,ingrid.solberg@fjord.example,555 0141 227,Bergen
6,Rosa Quintanilla,rq@altiplano.example,555 0199 350,Oruro
"""
KEYS = [1, 2, 1, 4, 1, 6]


def records(text=PEOPLE):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def keys(rows):
    return [int(row["_key_out"]) for row in rows]


def partition(rows):
    """The groups, each as its rows' numbers."""
    groups = {}
    for row in rows:
        groups.setdefault(row["_key_out"], []).append(int(row["_key_in"]))
    return sorted(groups.values())
