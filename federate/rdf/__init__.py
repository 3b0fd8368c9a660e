"""RDF terms as plain values and as Arrow columns, and the formats that they are written in."""
