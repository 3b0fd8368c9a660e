"""SPARQL as text and as a typed algebra, and Oxigraph as the reference evaluator."""
