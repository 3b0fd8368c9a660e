"""Clients of other people's servers. Each gives a whole answer or a SourceError, and never writes."""
