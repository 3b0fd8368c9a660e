"""Write Morph-KGC's RML mapping and configuration for hr or crm.

Morph-KGC reads its source anew for each rule, and is fastest straight from the CSV file. Its RML functions
run in Python for each row, so a rule that hashes or reads a date gets a narrow SQL view instead.
"""

import os
from pathlib import Path

PREFIXES = """
@prefix rr: <http://www.w3.org/ns/r2rml#> .
@prefix rml: <http://semweb.mmlab.be/ns/rml#> .
@prefix ql: <http://semweb.mmlab.be/ns/ql#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix schema: <https://schema.org/> .
@prefix ex: <https://example.org/model/> .
"""


def iri(path: str) -> str:
    return f'rr:template "https://example.org/{path}"'


def literal(column: str, datatype: str = "") -> str:
    return f'rml:reference "{column}"' + (f" ; rr:datatype xsd:{datatype}" if datatype else "")


EMPLOYEE = 'rml:reference "person" ; rr:termType rr:IRI'
JOB, COMPANY, CUSTOMER = iri("job/{id}"), iri("company/{company}"), iri("crm/{id}")
PERSON = "'https://example.org/' || coalesce('person/' || sha256(tax_id), 'hr/' || id) AS person"
BORN = "strftime(strptime(born, '%d.%m.%Y'), '%Y-%m-%d') AS day"

# Subject, predicate, object, and the columns of the rule's view if it needs one.
RULES = {
    "hr": [
        (EMPLOYEE, "rdf:type", "rr:constant schema:Person", PERSON),
        (EMPLOYEE, "schema:givenName", literal("given_name"), f"{PERSON}, given_name"),
        (EMPLOYEE, "schema:familyName", literal("family_name"), f"{PERSON}, family_name"),
        (EMPLOYEE, "schema:birthDate", literal("birth_date", "date"), f"{PERSON}, birth_date"),
        (EMPLOYEE, "schema:telephone", literal("phone"), f"{PERSON}, phone"),
        (EMPLOYEE, "schema:streetAddress", literal("street"), f"{PERSON}, street"),
        (EMPLOYEE, "schema:addressLocality", literal("city"), f"{PERSON}, city"),
        (EMPLOYEE, "ex:employment", JOB, f"{PERSON}, id"),
        (JOB, "ex:employer", COMPANY, ""),
        (JOB, "ex:startYear", literal("start_year", "integer"), ""),
        (JOB, "ex:endYear", literal("end_year", "integer"), ""),
        (JOB, "ex:salary", literal("salary", "integer"), ""),
        (COMPANY, "rdf:type", "rr:constant schema:Organization", ""),
        (COMPANY, "schema:name", literal("company"), ""),
    ],
    "crm": [
        (CUSTOMER, "rdf:type", "rr:constant schema:Person", ""),
        (CUSTOMER, "schema:givenName", literal("first"), ""),
        (CUSTOMER, "schema:familyName", literal("last"), ""),
        (CUSTOMER, "schema:birthDate", literal("day", "date"), f"id, {BORN}"),
        (CUSTOMER, "schema:telephone", literal("phone"), ""),
        (CUSTOMER, "schema:email", literal("email"), ""),
        (CUSTOMER, "schema:streetAddress", literal("street"), ""),
        (CUSTOMER, "schema:addressLocality", literal("city"), ""),
    ],
}


def view(csv: Path, columns: str) -> str:
    # The columns are declared, to spare each rule the cost of sniffing the file.
    with csv.open(encoding="utf-8") as lines:
        types = dict.fromkeys(lines.readline().strip().split(","), "VARCHAR")
    rows = f"read_csv('{csv.name}', auto_detect = false, header = true, columns = {types})"
    # Morph-KGC would write a NULL as the text "None".
    return f"FROM (SELECT {columns} FROM {rows}) WHERE COLUMNS(*) IS NOT NULL"


def triples_map(csv: Path, subject: str, predicate: str, value: str, columns: str) -> str:
    file = f'rml:source "{csv.name}" ; rml:referenceFormulation ql:CSV'
    source = f'rml:query "{view(csv, columns)}"' if columns else file
    return f"""
[] a rr:TriplesMap ;
  rml:logicalSource [ {source} ] ;
  rr:subjectMap [ {subject} ] ;
  rr:predicateObjectMap [ rr:predicate {predicate} ; rr:objectMap [ {value} ] ] .
"""


def configure(source: str, csv: Path, output: Path) -> Path:
    """The file for `python -m morph_kgc FILE`, to be run in the CSV's folder."""
    mapping, configuration = output.with_suffix(".rml.ttl"), output.with_suffix(".ini")
    mapping.write_text(PREFIXES + "".join(triples_map(csv, *rule) for rule in RULES[source]))
    configuration.write_text(
        f"[CONFIGURATION]\noutput_file={output}\nnumber_of_processes={os.cpu_count()}\n"
        f"[{source}]\nmappings={mapping}\n"
    )
    return configuration
