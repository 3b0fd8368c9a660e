"""The terms that LinkSet files use."""

from federate.linksets.links import DIFFERENT, SAME, UNSURE
from federate.rdf.terms import DIFFERENT_FROM, FEDERATE, OWL, RDF, RDFS, SAME_AS, XSD

VOID = "http://rdfs.org/ns/void#"
PROV = "http://www.w3.org/ns/prov#"
DCTERMS = "http://purl.org/dc/terms/"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SSSOM = "https://w3id.org/sssom/"
ALIGNMENT = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment"  # with or without a closing #

# A predicate of our own, because another tool might merge on any standard one.
POSSIBLY_SAME_AS = FEDERATE + "possiblySameAs"
PREDICATES = {SAME: SAME_AS, DIFFERENT: DIFFERENT_FROM, UNSURE: POSSIBLY_SAME_AS}

SUBJECT, OBJECT = RDF + "subject", RDF + "object"
LABEL, COMMENT = RDFS + "label", RDFS + "comment"
VERDICT = FEDERATE + "verdict"
ATTRIBUTED_TO = PROV + "wasAttributedTo"

SSSOM_PREFIXES = {
    "linkml": "https://w3id.org/linkml/",
    "owl": OWL,
    "rdf": RDF,
    "rdfs": RDFS,
    "semapv": "https://w3id.org/semapv/vocab/",
    "skos": SKOS,
    "sssom": SSSOM,
    "xsd": XSD,
}
