"""SHACL: reads the shapes in ontologies/, and checks a graph against them."""

from federate.shacl.findings import VIOLATIONS, failing
from federate.shacl.reading import read_shapes
from federate.shacl.records import check_source
from federate.shacl.shapes import Shapes

__all__ = ["VIOLATIONS", "Shapes", "check_source", "failing", "read_shapes"]
