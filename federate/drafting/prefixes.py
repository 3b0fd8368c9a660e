"""Short names for the IRIs in a draft."""

import re

from federate.drafting.names import free_name
from federate.drafting.plan import SCHEMA
from federate.rdf.terms import STANDARD_PREFIXES

_KNOWN = {
    "http://schema.org/": "sdo",
    "http://xmlns.com/foaf/0.1/": "foaf",
    "http://purl.org/dc/terms/": "dcterms",
    "http://purl.org/dc/elements/1.1/": "dc",
    "http://www.w3.org/2004/02/skos/core#": "skos",
    "http://www.w3.org/2006/vcard/ns#": "vcard",
    "http://www.w3.org/ns/org#": "org",
}


class Prefixes:
    def __init__(self, model: str) -> None:
        self.own = {"schema": SCHEMA, "ex": model}

    def short(self, iri: str) -> str:
        """A namespace gets its prefix when it is first met."""
        found = re.fullmatch(r"(.*[/#])(\w+)", iri)
        if not found or "$" in iri or not (found[2].isascii() or found[1] == self.own["ex"]):
            return f"<{iri}>"
        namespace, known = found[1], STANDARD_PREFIXES | self.own
        prefix = next((prefix for prefix in known if known[prefix] == namespace), None)
        if prefix is None:
            prefix = free_name(_KNOWN.get(namespace, "ns"), known)
            self.own[prefix] = namespace
        return f"{prefix}:{found[2]}"

    def path(self, path: str) -> str:
        return re.sub("<([^>]*)>", lambda step: self.short(step[1]), path)

    def used_in(self, text: str) -> dict[str, str]:
        known = self.own | STANDARD_PREFIXES
        return {prefix: iri for prefix, iri in known.items() if re.search(rf"(?<![\w?]){prefix}:\w", text)}
