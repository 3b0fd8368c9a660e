"""Reads dirty text as clean values, for SPARQL's functions, LinkMaps and the matcher."""
