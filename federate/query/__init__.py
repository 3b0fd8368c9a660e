"""Reading the merged view: SPARQL, entities, search and exports."""
