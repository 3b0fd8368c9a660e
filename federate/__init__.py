"""A federated RDF entity-resolution server."""
