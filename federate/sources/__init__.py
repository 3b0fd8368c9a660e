"""Adapters: each reads one kind of source into Arrow batches of strings."""

from federate.sources.columns import variable_name
from federate.sources.files import File, list_folder
from federate.sources.graphs import read_graph
from federate.sources.reading import read_source

__all__ = ["File", "list_folder", "read_graph", "read_source", "variable_name"]
