"""Lift hr or crm with maplib, in its own environment: `python maplib_lift.py SOURCE CSV OUTPUT`.

Polars computes the columns, with no Python call per row, and an OTTR template makes the triples.
"""

import sys

import polars as pl
from maplib import Model

BASE = "https://example.org/"
TEMPLATES = """
@prefix schema: <https://schema.org/> .
@prefix ex: <https://example.org/model/> .

ex:person [ ottr:IRI ?person, ? xsd:string ?given, ? xsd:string ?family, ? xsd:date ?born,
            ? xsd:string ?phone, ? xsd:string ?street, ? xsd:string ?city ] :: {
  ottr:Triple(?person, rdf:type, schema:Person),
  ottr:Triple(?person, schema:givenName, ?given),
  ottr:Triple(?person, schema:familyName, ?family),
  ottr:Triple(?person, schema:birthDate, ?born),
  ottr:Triple(?person, schema:telephone, ?phone),
  ottr:Triple(?person, schema:streetAddress, ?street),
  ottr:Triple(?person, schema:addressLocality, ?city)
} .

ex:contact [ ottr:IRI ?person, ? xsd:string ?email ] :: { ottr:Triple(?person, schema:email, ?email) } .

ex:job [ ottr:IRI ?person, ottr:IRI ?job, ottr:IRI ?employer,
         ? xsd:integer ?start_year, ? xsd:integer ?end_year, ? xsd:integer ?salary ] :: {
  ottr:Triple(?person, ex:employment, ?job),
  ottr:Triple(?job, ex:employer, ?employer),
  ottr:Triple(?job, ex:startYear, ?start_year),
  ottr:Triple(?job, ex:endYear, ?end_year),
  ottr:Triple(?job, ex:salary, ?salary)
} .

ex:company [ ottr:IRI ?employer, xsd:string ?company ] :: {
  ottr:Triple(?employer, rdf:type, schema:Organization),
  ottr:Triple(?employer, schema:name, ?company)
} .
"""
PERSON = ["person", "given", "family", "born", "phone", "street", "city"]


def hr(rows: pl.LazyFrame) -> dict[str, pl.DataFrame]:
    import polars_hash

    hashed = polars_hash.col("tax_id").chash.sha2_256()
    frame = rows.with_columns(
        pl.col("start_year", "end_year", "salary").cast(pl.Int64),
        person=pl.coalesce(f"{BASE}person/" + hashed, f"{BASE}hr/" + pl.col("id")),
        job=f"{BASE}job/" + pl.col("id"),
        # Polars has no percent-encoding, and a space is all that these names need it for.
        employer=f"{BASE}company/" + pl.col("company").str.replace_all(" ", "%20", literal=True),
        given="given_name",
        family="family_name",
        born=pl.col("birth_date").str.to_date("%Y-%m-%d"),
    ).collect()
    return {
        "person": frame.select(PERSON),
        "job": frame.select("person", "job", "employer", "start_year", "end_year", "salary"),
        "company": frame.select("employer", "company").unique(),
    }


def crm(rows: pl.LazyFrame) -> dict[str, pl.DataFrame]:
    frame = rows.with_columns(
        person=f"{BASE}crm/" + pl.col("id"),
        given="first",
        family="last",
        born=pl.col("born").str.to_date("%d.%m.%Y"),
    ).collect()
    return {"person": frame.select(PERSON), "contact": frame.select("person", "email")}


def main(source: str, csv: str, output: str) -> None:
    model = Model()
    model.add_template(TEMPLATES)
    for template, frame in {"hr": hr, "crm": crm}[source](pl.scan_csv(csv, infer_schema=False)).items():
        model.map(f"{BASE}model/{template}", frame, validate_iris=False)
    model.write(output, format="ntriples")


if __name__ == "__main__":
    main(*sys.argv[1:])
